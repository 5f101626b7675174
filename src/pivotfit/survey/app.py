"""The survey's routes. A link's token is the only key, and each token opens only its owner's routes."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse, RedirectResponse
from pydantic import BaseModel, Field

from pivotfit.planning.metrics import Plan
from pivotfit.planning.tables import json_text
from pivotfit.reports.formats.html import style_sheet
from pivotfit.survey.guard import PICTURE_POLICY, Guard
from pivotfit.survey.interview import Interviewer, picture_number
from pivotfit.survey.overview import Overview
from pivotfit.survey.plans import columns, record
from pivotfit.survey.store import ConflictError, StorageError, Store, SupersededError
from pivotfit.tables.survey.content import PICTURE_TYPES
from pivotfit.tables.survey.export import read_survey
from pivotfit.tables.writing import csv_text

_HERE = Path(__file__).parent

# Stated here, since Windows takes the types of files from its registry, where .js can be plain text.
_TYPES = {
    ".css": "text/css",
    ".csv": "text/csv",
    ".db": "application/vnd.sqlite3",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
}
_STATIC = {path.name: path for path in (_HERE / "static").iterdir()}

_NOT_SAVED = "Your answer was not saved: the survey cannot reach its database. Tell the organiser if this lasts."
_NOT_SHOWN = "The survey cannot reach its database just now. Tell the organiser if this lasts."


class _Reply(BaseModel, extra="forbid", strict=True):
    question: int = Field(ge=1, lt=2**63)


class _GradedReply(_Reply):
    grade: int


class _Named(BaseModel, extra="forbid", strict=True):
    expert: str


class _LeftOut(_Named):
    left_out: bool


def create_app(store: Store, pictures: Mapping[str, Path], overview: Overview | None = None) -> FastAPI:
    """`pictures` has the files of the items, by id."""
    # Telemetry would record each path, and so each token.
    app = FastAPI(
        openapi_url=None, redirect_slashes=False, telemetry={"tracing": False, "metrics": False, "logs": False}
    )
    overview = overview or Overview(store)
    app.include_router(_expert_routes(store, overview.interviewer, pictures), prefix="/expert/{token}")
    app.include_router(_organiser_routes(store, overview), prefix="/organiser/{token}")
    app.get("/static/report.css", include_in_schema=False)(_report_style)
    app.get("/static/{name}", include_in_schema=False)(_static)
    app.add_exception_handler(404, _not_found)
    app.add_exception_handler(RequestValidationError, partial(_malformed, store))
    app.add_exception_handler(ConflictError, partial(_refused, 409))
    app.add_exception_handler(SupersededError, partial(_refused, 410))
    app.add_exception_handler(StorageError, _unavailable)
    app.add_middleware(Guard)
    return app


def _expert_routes(store: Store, interviewer: Interviewer, pictures: Mapping[str, Path]) -> APIRouter:
    async def expert_with(token: str) -> str:
        if (name := store.expert_with(token)) is None:
            raise HTTPException(404)
        return name

    owner = Depends(expert_with)
    routes = _page_routes("expert.html", owner)
    files = {picture_number(item): path for item, path in pictures.items()}

    def state_after_saving(expert: str) -> dict[str, Any]:
        try:
            return interviewer.state(expert)
        except StorageError:  # too late to say that the answer was not saved
            raise HTTPException(503, _NOT_SHOWN) from None

    @routes.get("/state")
    def state(expert: Annotated[str, owner]) -> dict[str, Any]:
        return interviewer.state(expert)

    @routes.post("/answer")
    def answer(expert: Annotated[str, owner], reply: _GradedReply) -> dict[str, Any]:
        if abs(reply.grade) >= len(store.content.scale):
            raise HTTPException(422, "That grade is not on the scale.")
        store.reply(expert, reply.question, reply.grade)
        return state_after_saving(expert)

    @routes.post("/skip")
    def skip(expert: Annotated[str, owner], reply: _Reply) -> dict[str, Any]:
        store.reply(expert, reply.question, None)
        return state_after_saving(expert)

    @routes.post("/undo")
    def undo(expert: Annotated[str, owner], reply: _Reply) -> dict[str, Any]:
        store.undo(expert, reply.question)
        return interviewer.state(expert)

    @routes.get("/pictures/{position}")
    def picture(position: int) -> Response:
        if (path := files.get(position)) and path.is_file():
            return FileResponse(path, media_type=PICTURE_TYPES[path.suffix.lower()], headers=PICTURE_POLICY)
        return _plan_picture(store, position)

    return routes


def _organiser_routes(store: Store, overview: Overview) -> APIRouter:
    async def require_organiser(token: str) -> None:
        if not store.is_organisers(token):
            raise HTTPException(404)

    def known(expert: str) -> str:
        if expert not in store.tokens:
            raise HTTPException(422, "The survey has no such expert.")
        return expert

    routes = _page_routes("organiser.html", Depends(require_organiser))

    @routes.get("/state")
    def state() -> dict[str, Any]:
        return overview.state()

    @routes.post("/new-link")
    def new_link(request: _Named) -> dict[str, str]:
        return {"token": store.replace_token(known(request.expert))}

    @routes.post("/leave-out")
    def leave_out(request: _LeftOut) -> dict[str, Any]:
        store.leave_out(known(request.expert), request.left_out)
        return overview.state()

    @routes.get("/pictures/{position}")
    def picture(position: int) -> Response:
        return _plan_picture(store, position)

    _add_downloads(routes, store, overview)
    return routes


def _add_downloads(routes: APIRouter, store: Store, overview: Overview) -> None:
    def best_plan() -> Plan:
        if (plan := overview.best_plan) is None:
            raise HTTPException(409, "There is no best plan yet.")
        return plan

    @routes.get("/objective.json")
    def objective() -> Response:
        if not (fit := overview.fits.value) or not fit.saved:
            raise HTTPException(409, "There is no objective yet.")
        return _download("objective.json", fit.saved)

    @routes.get("/plan.json")
    def plan() -> Response:
        return _download("plan.json", json_text(record(best_plan())))

    @routes.get("/plans.json")
    def plans() -> Response:
        return _download("plans.json", json_text(list(map(record, store.plans.values()))))

    @routes.get("/plan.csv")
    def plan_table() -> Response:
        return _download("plan.csv", csv_text(columns(best_plan())))

    @routes.get("/{table}.csv")
    def export(table: Literal["items", "comparisons"]) -> Response:
        return _download(f"{table}.csv", csv_text(getattr(read_survey(store.copy()), table).to_dict()))

    @routes.get("/survey.db")
    def database() -> Response:
        return _download("survey.db", store.copy())


def _plan_picture(store: Store, number: int) -> Response:
    for plan in store.plans.values():
        if plan.picture and picture_number(plan.id) == number:
            return Response(plan.picture.data, media_type=plan.picture.media_type, headers=PICTURE_POLICY)
    raise HTTPException(404)


def _download(name: str, content: str | bytes) -> Response:
    suffix = Path(name).suffix
    if suffix == ".csv" and isinstance(content, str) and not content.isascii():
        content = content.encode("utf-8-sig")  # Excel reads UTF-8 only after the mark
    return Response(
        content, media_type=_TYPES[suffix], headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )


def _page_routes(name: str, owner: Any) -> APIRouter:
    """The routes that only `owner` opens, starting with their page."""
    routes = APIRouter(dependencies=[owner])

    @routes.get("")
    def page() -> FileResponse:
        return _file(_HERE / "pages" / name)

    @routes.get("/", include_in_schema=False)
    def without_slash(token: str) -> RedirectResponse:
        return RedirectResponse(f"../{token}")  # relative, so that a proxy's prefix stays

    return routes


def _report_style() -> Response:
    return Response(style_sheet(), media_type=_TYPES[".css"])


def _static(name: str) -> FileResponse:
    if name not in _STATIC:
        raise HTTPException(404)
    return _file(_STATIC[name])


def _file(path: Path) -> FileResponse:
    return FileResponse(path, media_type=_TYPES[path.suffix])


async def _not_found(request: Request, error: Exception) -> Response:
    return PlainTextResponse("There is no survey at this address. Check that you copied the whole link.", 404)


async def _malformed(store: Store, request: Request, error: Exception) -> Response:
    """Replaces FastAPI's own reply, which repeats the input."""
    token = request.path_params["token"]
    is_organisers_route = request.url.path.startswith("/organiser/")
    if not (store.is_organisers(token) if is_organisers_route else store.expert_with(token)):
        return await _not_found(request, error)  # broken JSON is noticed first, but a wrong token still gets 404
    return JSONResponse({"detail": "The request is not of the form that this route takes."}, 422)


async def _unavailable(request: Request, error: Exception) -> Response:
    """Only the organiser is told the cause, which names the file."""
    if request.url.path.startswith("/organiser/"):
        return JSONResponse({"detail": str(error)}, 503)
    is_reply = request.url.path.endswith(("/answer", "/skip"))
    return JSONResponse({"detail": _NOT_SAVED if is_reply else _NOT_SHOWN}, 503)


async def _refused(status: int, request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, status)

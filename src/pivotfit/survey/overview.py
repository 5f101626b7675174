"""What the organiser's page shows."""

from dataclasses import asdict, replace
from typing import Any

from pivotfit.planning.metrics import Plan
from pivotfit.reports.document import Document, Section, Table
from pivotfit.survey.embedding import fragment
from pivotfit.survey.interview import Interviewer, picture_number
from pivotfit.survey.latest import Latest
from pivotfit.survey.results import KEEP_ASKING, Fit, Verdict, fit_apart
from pivotfit.survey.solving import Solver
from pivotfit.survey.store import StorageError, Store, SupersededError


class Overview:
    def __init__(self, store: Store, solver: Solver | None = None) -> None:
        self._store, self._solver = store, solver
        self._experts: list[dict[str, Any]] = []
        self.interviewer = Interviewer(store)
        self.fits = solver.fits if solver else Latest[Fit | None](self._refit, None)

    @property
    def best_plan(self) -> Plan | None:
        """The solver's. A survey that goes on without its solver has only the stored plans to choose from."""
        if self._solver:
            return self._solver.advice.plan
        return self._store.plans.get(self.fits.value.first) if self.fits.value else None

    def state(self) -> dict[str, Any]:
        """Each expert's progress now, and the latest results. It starts a refit if need be, and does not wait."""
        fault = self._catch_up()
        current = self._store.revision == (self._solver.revision if self._solver else self.fits.revision)
        fit = self.fits.value
        return {
            "experts": self._experts,
            "fault": fault,
            "refitting": not current,
            "fit": fit and {"answers": fit.answers, "verdict": asdict(self._verdict(fit)), "html": fit.html},
            "plan": self._plan(),
        }

    def _refit(self) -> Fit:
        return fit_apart(self._store.copy(), for_a_solver=False)

    def _catch_up(self) -> str | None:
        """Returns why no answer can be saved, if that is so."""
        try:
            self._experts = [self._expert(name) for name in self._store.tokens]
            self._store.check()
        except StorageError as error:
            return f"No answer can be saved. {error}"
        except SupersededError:
            return "The survey has been started again at another address, so this one takes no more answers."
        finally:
            self.fits.refresh(self._store.revision)
        return None

    def _expert(self, name: str) -> dict[str, Any]:
        history = self._store.history(name)
        replied_at = history.last_reply.replied_at if history.last_reply else None
        left_out = name in self._store.left_out
        return {"name": name, **self.interviewer.progress(history), "replied_at": replied_at, "left_out": left_out}

    def _verdict(self, fit: Fit) -> Verdict:
        verdict = self._solver.advice.verdict if self._solver and fit.objective else fit.verdict
        replies = [each["answered"] + each["skipped"] for each in self._experts if not each["left_out"]]
        if verdict.settled or not replies or min(replies) < self.interviewer.pairs:
            return verdict
        more = f"To learn more, add experts or {'levels' if self._store.content.made_up else 'items'}."
        headline = "Every pair has been asked" if verdict.headline == KEEP_ASKING or not fit.html else verdict.headline
        return replace(verdict, headline=headline, text=f"{verdict.text} {more}")

    def _plan(self) -> dict[str, Any] | None:
        if (plan := self.best_plan) is None:
            return None
        item, advice = self._store.content.items.get(plan.id), self._solver.advice if self._solver else None
        return {
            "id": plan.id,
            "label": item.label if item else "",
            "metrics": plan.metrics,
            "table": plan.table,
            "picture": picture_number(plan.id) if plan.picture else None,
            "expected_loss": advice and advice.expected_loss,
            "html": advice.html if advice else _without_solver(plan),
        }


def _without_solver(plan: Plan) -> str:
    headline = "The survey was started without its solver, so this is only the best of the plans that it has."
    metrics = Table({"Metric": list(plan.metrics), "This plan": list(plan.metrics.values())})
    return fragment(Document("", headline=headline, sections=[Section("", [metrics])]))

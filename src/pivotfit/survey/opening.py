"""Start a survey, or take it up again without changing what its answers mean."""

import sqlite3
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pivotfit.errors import InputError, Option, PivotfitWarning
from pivotfit.names import folded, listed, match_name, printable, quoted
from pivotfit.survey.changes import Change
from pivotfit.survey.store import Store
from pivotfit.tables.grades import DEFAULT_SCALE
from pivotfit.tables.items import Items
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.survey.content import Content, check_scale, content_of
from pivotfit.tables.survey.database import connect, new_token, read_content, upgrade, write_content
from pivotfit.tables.survey.export import tables_of

DEFAULT_TARGET = 50
ORGANISER = "organiser"  # stands beside the organiser's link, so no expert may have this name

_CHANGES_SHOWN = 8


@dataclass(frozen=True, kw_only=True)
class SurveyOptions:
    """What the organiser asks for. Whatever is left out stays as the database has it."""

    experts: Sequence[str] = ()
    minimize: Sequence[str] = ()
    levels: Mapping[str, Sequence[object]] | None = None  # for the stored items, where no others are given
    scale: tuple[str, ...] = ()
    target: int | None = None
    new_links: Sequence[str] = ()  # the experts, or the organiser, whose links are to be replaced


def check_options(path: Path, options: SurveyOptions) -> None:
    """Refuse what can be refused before any long work, and before there is a file to leave behind."""
    names = [_expert_name(name) for name in options.experts]
    check_scale(options.scale)
    if not path.exists():
        _require_experts(names)
        _owners(options.new_links, names)


@contextmanager
def open_survey(path: Path, items: Items | Content | None, options: SurveyOptions) -> Iterator[Store]:
    """The store of the survey in `path`, which is created if need be. A refusal changes nothing.

    With no `items`, the survey goes on with those that it has. A `Content` starts one whose plans are still to come.
    """
    if not path.exists() and not isinstance(items, Content):
        content_of(_required(items), options.minimize, options.scale)
    check_options(path, options)
    with connect(path, create=True) as database:
        with database:
            database.execute("BEGIN IMMEDIATE")
            upgrade(database)
            database.execute(
                "INSERT INTO survey (organiser_token, target, starts) SELECT ?, ?, 0 "
                "WHERE NOT EXISTS (SELECT * FROM survey)",
                (new_token(), DEFAULT_TARGET),
            )
            database.execute("UPDATE survey SET target = coalesce(?, target), starts = starts + 1", (options.target,))
            content = _update_content(database, items, options, path)
            _update_experts(database, list(map(_expert_name, options.experts)), options.new_links)
        with closing(Store(path, database, content)) as store:
            yield store


def _required(items: Items | None) -> Items:
    if items is None:
        criteria = Option("levels", {"safety": ["low", "medium", "high"]})
        raise InputError(
            "A new survey needs a table of items, a program or a solver, or criteria as in ", criteria, "."
        )
    return items


def _require_experts(names: Collection[str]) -> None:
    if not names:
        raise InputError("A new survey needs an expert. Name them, as in ", Option("experts", ["e1", "e2"]), ".")


def _expert_name(given: str) -> str:
    name = given.strip()
    if folded(name) in ("", ORGANISER) or printable(name) != name:
        raise InputError(f"An expert cannot be named {quoted(name)}. Give another name, on one line.")
    return name


def _update_content(
    database: sqlite3.Connection, items: Items | Content | None, options: SurveyOptions, path: Path
) -> Content:
    old = read_content(database)
    scale = options.scale or old.scale or DEFAULT_SCALE
    if isinstance(items, Content):
        new = replace(items, scale=scale)
    elif items is None and old.items:
        new = _resumed(database, options, path)
    else:
        items = _required(items)
        new = content_of(items, options.minimize or [name for name in old.minimize if name in items.metrics], scale)
    change = Change(old, new)
    _protect_answers(database, change, items.source if isinstance(items, Items) else "these options", path)
    if new != old:
        write_content(database, new)
        _restate_questions(database, change)
    return new


def _resumed(database: sqlite3.Connection, options: SurveyOptions, path: Path) -> Content:
    stored = tables_of(database, str(path))
    old = stored.content
    if any(item.picture for item in old.items.values()):
        raise InputError(f"The items in {path} have pictures. Give their table again, so that the pictures are found.")
    items = replace(stored.read(ReadOptions(levels=options.levels)), costs=())
    new = content_of(items, options.minimize or old.minimize, options.scale or old.scale)
    return replace(new, items={name: replace(item, values=new.items[name].values) for name, item in old.items.items()})


def _protect_answers(database: sqlite3.Connection, change: Change, source: str, path: Path) -> None:
    judged = set(database.execute("SELECT left_item, right_item FROM questions WHERE status = 'answered'"))
    if changes := list(change.of_meaning(judged)):
        more = f"; and {len(changes) - _CHANGES_SHOWN:,} more changes" if len(changes) > _CHANGES_SHOWN else ""
        shown = "; ".join(changes[:_CHANGES_SHOWN])
        problem = f"The answers in {path} would change their meaning with {source}: {shown}"
        raise InputError(f"{problem}{more}. Put that back, or start a new survey with another ", Option("db"), ".")
    if others := change.reworded(judged):
        warnings.warn(
            f"{source}: these items have another label, description or picture than the experts saw: "
            f"{listed(others)}. Their answers are kept.",
            PivotfitWarning,
            stacklevel=2,
        )


def _restate_questions(database: sqlite3.Connection, change: Change) -> None:
    """A page that is still open shows the old items. Its answer is taken only if they mean what they did."""
    asked = database.execute("SELECT rowid, left_item, right_item, status FROM questions WHERE status != 'withdrawn'")
    for row, left, right, status in asked.fetchall():
        pair = change.restated((left, right))
        if pair is None or (status == "open" and any(change.of_meaning([(left, right)]))):
            database.execute("UPDATE questions SET status = 'withdrawn' WHERE rowid = ?", (row,))
        elif pair != (left, right):
            database.execute("UPDATE questions SET left_item = ?, right_item = ? WHERE rowid = ?", (*pair, row))


def _update_experts(database: sqlite3.Connection, names: Sequence[str], new_links: Sequence[str]) -> None:
    known = {folded(name): name for (name,) in database.execute("SELECT name FROM experts")}
    for name in names:
        if folded(name) not in known:
            database.execute("INSERT INTO experts (name, token) VALUES (?, ?)", (name, new_token()))
            known[folded(name)] = name
    _require_experts(known)
    for name in _owners(new_links, list(known.values())):
        if name == ORGANISER:
            database.execute("UPDATE survey SET organiser_token = ?", (new_token(),))
        else:
            database.execute("UPDATE experts SET token = ? WHERE name = ?", (new_token(), name))


def _owners(wanted: Sequence[str], experts: Sequence[str]) -> list[str]:
    owners = [*experts, ORGANISER]
    return [owners[match_name(name, owners, "expert")] for name in wanted]

"""Start a survey, or take it up again without changing what its answers mean."""

import sqlite3
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pivotfit.errors import InputError, PivotfitWarning
from pivotfit.survey.store import Store
from pivotfit.tables.grades import DEFAULT_SCALE
from pivotfit.tables.names import folded, listed, match_name, printable, quoted
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import Items, read_items
from pivotfit.tables.sources import TableLike
from pivotfit.tables.survey.content import Content, changes_of_meaning, content_of, reworded
from pivotfit.tables.survey.database import connect, is_survey, new_token, read_content, upgrade, write_content
from pivotfit.tables.survey.export import read_survey

DEFAULT_TARGET = 50
ORGANISER = "organiser"  # stands beside the organiser's link, so no expert may have this name

_CHANGES_SHOWN = 8


@dataclass(frozen=True, kw_only=True)
class SurveyOptions:
    """What the organiser asks for. Whatever is left out stays as the database has it."""

    experts: Sequence[str] = ()
    minimize: Sequence[str] = ()
    scale: tuple[str, ...] = ()
    target: int | None = None
    new_links: Sequence[str] = ()  # the experts, or the organiser, whose links are to be replaced


@contextmanager
def open_survey(path: Path, items: Items | None, options: SurveyOptions) -> Iterator[Store]:
    """The store of the survey in `path`, which is created if need be. A refusal changes nothing.

    With no `items`, the survey goes on with those that it has.
    """
    names = [_expert_name(name) for name in options.experts]
    if not path.exists():  # refuse before there is a file to leave behind
        content_of(_required(items), options.minimize, options.scale)
        _require_experts(names)
        _owners(options.new_links, names)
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
            _update_experts(database, names, options.new_links)
        yield Store(path, database, content)


def read_survey_items(table: TableLike, options: ReadOptions, path: Path) -> Items:
    """The items, with the levels of the survey in `path` if there is one."""
    known = read_survey(path).content.columns if is_survey(path) else ()
    return read_items(table, replace(options, known=known))


def _required(items: Items | None) -> Items:
    if items is None:
        raise InputError("A new survey needs a table of items, or criteria as in --levels safety=low,medium,high.")
    return items


def _require_experts(names: Collection[str]) -> None:
    if not names:
        raise InputError("A new survey needs an expert. Name each with --expert, as in --expert e1 --expert e2.")


def _expert_name(given: str) -> str:
    name = given.strip()
    if folded(name) in ("", ORGANISER) or printable(name) != name:
        raise InputError(f"An expert cannot be named {quoted(name)}. Give another name, on one line.")
    return name


def _update_content(database: sqlite3.Connection, items: Items | None, options: SurveyOptions, path: Path) -> Content:
    old = read_content(database)
    if items is None and old.items:
        new = _resumed(old, options, path)
    else:
        items = _required(items)
        minimize = options.minimize or [metric for metric in old.minimize if metric in items.metrics]
        new = content_of(items, minimize, options.scale or old.scale or DEFAULT_SCALE)
    source = items.source if items else "these options"
    pairs = "SELECT left_item, right_item FROM questions WHERE status = ?"
    judged = {item for pair in database.execute(pairs, ("answered",)) for item in pair}
    if changes := list(changes_of_meaning(old, new, judged)):
        more = f"; and {len(changes) - _CHANGES_SHOWN:,} more changes" if len(changes) > _CHANGES_SHOWN else ""
        raise InputError(
            f"The answers in {path} would change their meaning with {source}: "
            f"{'; '.join(changes[:_CHANGES_SHOWN])}{more}. Put that back, or start a new survey with another --db."
        )
    if others := reworded(old, new, judged):
        warnings.warn(
            f"{source}: these items have another label, description or picture than the experts saw: "
            f"{listed(others)}. Their answers are kept.",
            PivotfitWarning,
            stacklevel=2,
        )
    if new != old:
        write_content(database, new)
        # A page that is still open shows the old items. Its answer is taken only if they mean what they did.
        database.executemany(
            "UPDATE questions SET status = 'withdrawn' WHERE status = 'open' AND left_item = ? AND right_item = ?",
            [pair for pair in database.execute(pairs, ("open",)) if any(changes_of_meaning(old, new, set(pair)))],
        )
        database.execute(
            "UPDATE questions SET status = 'withdrawn' "
            "WHERE left_item NOT IN (SELECT id FROM items) OR right_item NOT IN (SELECT id FROM items)"
        )
    return new


def _resumed(old: Content, options: SurveyOptions, path: Path) -> Content:
    if any(item.picture for item in old.items.values()):
        raise InputError(f"The items in {path} have pictures. Give their table again, so that the pictures are found.")
    stored = replace(old.as_items(str(path)), costs=())
    checked = content_of(stored, options.minimize or old.minimize, options.scale or old.scale)
    return replace(old, minimize=checked.minimize, scale=checked.scale)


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

"""`ask`, and the running survey that it returns."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

import pivotfit as pf
from pivotfit import checks
from pivotfit.errors import InputError, Option, Words
from pivotfit.files import expanded
from pivotfit.planning.metrics import Plan
from pivotfit.survey.app import create_app
from pivotfit.survey.made_up import criteria_items
from pivotfit.survey.opening import SurveyOptions, open_survey
from pivotfit.survey.overview import Overview
from pivotfit.survey.plans import is_optimiser, open_with_plans, optimiser_for
from pivotfit.survey.server import address_of, links, listen, serving
from pivotfit.survey.solving import Solver
from pivotfit.survey.store import Store
from pivotfit.tables.columns import describe
from pivotfit.tables.grades import scale_words
from pivotfit.tables.items import Items, read_items
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.survey.content import find_pictures
from pivotfit.tables.survey.database import is_survey
from pivotfit.tables.survey.export import SurveyTables, read_survey

# With fewer answers in all, a survey says at its start that its result will be rough.
_FEW_ANSWERS = 20

# For the best plan of a program, whose proof could take hours. A function or a command keeps its own time.
_PROGRAM_SECONDS = 30.0


class Survey:
    """A survey that is being served in the background. It comes from `ask`, and a `with` block closes it.

    Attributes:
        links: Each expert's link by name, and last the organiser's.
        notes: Sentences on how the items were read, and what the survey needs.
        db: Its database, which `learn_objective` takes at any time.
    """

    def __init__(
        self, store: Store, address: str, notes: Iterable[str], solver: Solver | None, running: ExitStack
    ) -> None:
        self.notes, self.db = tuple(notes), store.path
        self._store, self._address, self._solver, self._running = store, address, solver, running
        self._closed = False

    @property
    def links(self) -> dict[str, str]:
        return links(self._store, self._address)

    @property
    def plans(self) -> list[Plan]:
        """Every plan that the survey has made, oldest first."""
        return list(self._store.plans.values())

    def best_plan(self) -> "pf.BestPlan | None":
        """Wait for the best plan under the answers so far. It is None until an expert has preferred a side.

        Its `objective` is the one that was learned. Once the survey is closed, this is the last plan that it found.

        Raises:
            SolverError: The solver failed on those answers.
        """
        if self._solver is None:
            raise InputError("This survey has no solver. Its best item is first in learn_objective(db).ranking.")
        return self._solver.caught_up()

    def __repr__(self) -> str:
        return f"<Survey in {self.db}, {'closed' if self._closed else f'at {self._address}'}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wait(self) -> None:
        """Go on serving until Ctrl-C, or until another thread closes the survey."""
        while not self._closed:
            time.sleep(0.2)  # on Windows, waiting for a lock is deaf to Ctrl-C

    def close(self) -> None:
        """Stop serving. Every answer and plan is in the database, and `ask` takes it up again."""
        self._closed = True
        self._running.close()


def ask(
    source: Any = None,
    *,
    experts: str | Iterable[str] = (),
    db: str | os.PathLike[str] = "survey.db",
    metrics: str | Iterable[str] = (),
    minimize: str | Iterable[str] = (),
    levels: Mapping[str, Sequence[Any]] | None = None,
    unordered: str | Iterable[str] | None = None,
    grades: Sequence[str] | Mapping[str, int] | None = None,
    questions: int | None = None,
    new_links: str | Iterable[str] = (),
    plans: int | None = None,
    time_limit: float | None = None,
    column_of: Mapping[str, str] | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    public_url: str | None = None,
    id: str | None = None,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    encoding: str = "utf-8",
    decimal: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    sheet: str | None = None,
    header: bool = True,
    drop_incomplete: bool = False,
) -> Survey:
    """Serve a private web page to each expert, which asks which of two items is better.

    Whatever is left out stays as `db` has it, so `ask(db=...)` alone takes a survey up again.

    Args:
        source: A table of items; or a program, a model or a solver, as `candidate_plans` takes. That makes the plans
            to compare, and then the best plan as answers come. It is called from a background thread, and is never
            stored. With no source, pairs are made up from `levels`.
        experts: The names of those who get a link.
        db: The SQLite file that keeps the survey.
        metrics: Those of a program or a solver.
        minimize: The metrics that are costs.
        levels: Criteria in words, each with its levels from the worst.
        unordered: With no source, the criteria whose `levels` are in no order.
        grades: The words of the scale, from "similar" upwards.
        questions: The answers to ask of each expert; 50 in a new survey.
        new_links: The experts whose links are to be replaced, or "organiser".
        plans: How many plans to make before serving; 30 in a new survey.
        time_limit: Seconds for making those, and for each best plan, which gets twice that again to be examined.
            By default only a program's best plan has a limit, of 30 s.
        column_of: For a program's columns that are not named after their metrics, as in `candidate_plans`.
        host: Where to listen; "0.0.0.0" is everywhere.
        port: 0 takes any free one.
        public_url: What the links start with, behind a proxy.

    The other options say how to read a table, as in `learn_objective`.

    Returns:
        The survey, which runs in the background until it is closed or Python ends.

    Raises:
        InputError: The options cannot give a survey, or would change the meaning of its answers.
        SolverError: The solver failed before the plans were made. Those that it gave are kept.
    """
    path = expanded(db)
    options = SurveyOptions(
        experts=_names(experts),
        minimize=_names(minimize),
        levels=levels,
        scale=() if grades is None else scale_words(grades),
        target=None if questions is None else checks.whole("questions", questions, 1),
        new_links=_names(new_links),
    )
    reading = ReadOptions(
        id=id,
        columns=columns,
        ignore=ignore,
        levels=levels,
        encoding=encoding,
        decimal=decimal,
        date_order=date_order,
        sheet=sheet,
        header=header,
        drop_incomplete=drop_incomplete,
    )
    stored = read_survey(path) if is_survey(path) else None
    optimiser, items, names = None, None, _names(metrics)
    if is_optimiser(source, names):
        _refuse("a table or criteria", unordered=unordered, id=id, columns=columns, ignore=ignore, sheet=sheet)
        optimiser = optimiser_for(source, names, options, stored, column_of=column_of, encoding=encoding)
    else:
        _refuse("a program or a solver", metrics=names, plans=plans, time_limit=time_limit, column_of=column_of)
        items = _items(source, reading, None if unordered is None else _names(unordered), stored)
    folder = expanded(source).parent if isinstance(source, str | os.PathLike) else Path()
    pictures = find_pictures(items, folder) if items else {}
    time_limit = None if time_limit is None else checks.number("time_limit", time_limit, positive=True)
    count = None if plans is None else checks.whole("plans", plans, 2)
    with ExitStack() as running:
        listener = running.enter_context(listen(host, port))
        address, solver = address_of(listener, public_url), None
        if optimiser:
            store = open_with_plans(running, path, optimiser, options, stored, count, time_limit)
            solver = Solver(store, optimiser, time_limit or (None if callable(source) else _PROGRAM_SECONDS))
            running.enter_context(solver.running())
        else:
            store = running.enter_context(open_survey(path, items, options))
        overview = Overview(store, solver)
        running.enter_context(serving(create_app(store, pictures, overview), listener))
        notes = _notes(store, overview.interviewer.pairs, has_solver=solver is not None)
        return Survey(store, address, notes, solver, running.pop_all())


def _refuse(use: str, **given: object) -> None:
    if name := next((name for name, value in given.items() if value), None):
        raise InputError(Option(name), f" is only for {use}. Leave it out.")


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def _items(
    table: Any, reading: ReadOptions, unordered: Sequence[str] | None, stored: SurveyTables | None
) -> Items | None:
    """Those of a table, those made up from criteria, or None for the stored ones."""
    known = stored.content.columns if stored else ()
    if table is None and (stored.content.made_up if stored else reading.levels):
        return criteria_items(reading.levels or {}, unordered, known, answered=bool(stored and stored.has_answers))
    if unordered:
        problem = " is for criteria with no items. In a table, words have no order unless you give one with "
        raise InputError(Option("unordered"), problem, Option("levels"), ".")
    return None if table is None else read_items(table, replace(reading, known=known))


def _notes(store: Store, pairs: int, *, has_solver: bool) -> list[str]:
    content, notes = store.content, list(describe(store.content.columns))
    if has_solver:
        notes = [f"The experts compare {len(content.items):,} plans. New best plans join them as answers come."]
    elif store.plans:
        notes = ["A survey does not store its program or solver. Give it again to get new best plans."]
    if content.minimize:
        notes.append(f"Experts are told that lower is better for {', '.join(content.minimize)}.")
    elif not all(column.in_words for column in content.columns):
        told = "Experts are told that higher is better for every metric. Name the costs with "
        notes.append(Words(told, Option("minimize"), "."))
    if pairs < store.target and (most := pairs * len(store.tokens)) < _FEW_ANSWERS:
        notes.append(
            f"There {'is only one pair' if pairs == 1 else f'are only {pairs} pairs'} to ask about, so the survey "
            f"ends after {most} of the {_FEW_ANSWERS} or more answers that it takes to be sure. The result will be "
            f"rough. Add experts, or {'levels' if content.made_up else 'items'}."
        )
    return notes

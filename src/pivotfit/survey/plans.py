"""A survey's first plans, and plans as the organiser downloads them."""

import os
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pivotfit.errors import InputError, Option, PivotfitError
from pivotfit.names import folded, listed
from pivotfit.planning.metrics import Plan
from pivotfit.planning.optimiser import Optimiser
from pivotfit.planning.tables import own_table, solution_table
from pivotfit.progress import announce
from pivotfit.survey.changes import Change
from pivotfit.survey.opening import SurveyOptions, check_options, open_survey
from pivotfit.survey.store import Store
from pivotfit.tables.survey.content import Content
from pivotfit.tables.survey.export import SurveyTables

_USUAL_COUNT = 30
_TASK = "Finding plans"


def is_optimiser(source: object, metrics: Sequence[str]) -> bool:
    """Whether `source` makes plans, and so is no table. The arguments of `linprog` are told by their `metrics`."""
    if isinstance(source, str | os.PathLike):
        return Path(source).name.lower().removesuffix(".gz").endswith((".lp", ".mps"))
    is_model = any(kind.__module__.partition(".")[0] in ("highspy", "pulp", "pyomo") for kind in type(source).__mro__)
    return is_model or callable(source) or (isinstance(source, Mapping) and bool(metrics))


def optimiser_for(
    source: Any, metrics: Sequence[str], options: SurveyOptions, stored: SurveyTables | None, **reading: Any
) -> Optimiser:
    """What is not given is as the survey has it, and what is given must agree with that."""
    if stored is None or not (old := stored.content).items:
        if not metrics and not options.levels:
            raise InputError("Name the metrics that the experts are to weigh in ", Option("metrics"), ".")
        return Optimiser(source, metrics, minimize=options.minimize, levels=options.levels, **reading)
    anew = "Start a new survey with another ", Option("db"), "."
    if old.made_up:
        raise InputError(f"{stored.source} asks about criteria, and not about plans. ", *anew)
    levels: dict[str, Sequence[object]] = {column.name: column.levels for column in old.columns if column.in_words}
    if metrics and {*map(folded, [*metrics, *levels])} != {*map(folded, old.metrics)}:
        raise InputError(f"The plans in {stored.source} have the metrics {listed(old.metrics)}. ", *anew)
    given = {folded(name): words for name, words in (options.levels or {}).items()}
    levels = {name: given.pop(folded(name), words) for name, words in levels.items()}
    levels.update(given)
    optimiser = Optimiser(source, old.metrics, minimize=options.minimize or old.minimize, levels=levels, **reading)
    if changes := list(Change(old, _content(optimiser, old.scale)).of_reading()):
        raise InputError(f"When the plans in {stored.source} were made, {'; '.join(changes)}. Put that back. ", *anew)
    return optimiser


def open_with_plans(
    running: ExitStack,
    path: Path,
    optimiser: Optimiser,
    options: SurveyOptions,
    stored: SurveyTables | None,
    count: int | None,
    time_limit: float | None,
) -> Store:
    """The survey with `count` plans, each stored as it is solved. One with answers gets no more unless asked."""
    check_options(path, options)
    known = [dict(item.values) for item in stored.content.items.values()] if stored else []
    if count is None:
        count = len(known) if stored and stored.has_answers else _USUAL_COUNT
    with closing(_announced(optimiser, count, known, time_limit)) as plans:
        first = list(islice(plans, 0 if known else 1))  # a solver that cannot give one leaves no file behind
        store = running.enter_context(open_survey(path, None if known else _content(optimiser, ()), options))
        try:
            for plan in chain(first, plans):
                store.add_plan(plan)
        except PivotfitError as error:
            kept = f" The plans so far are kept in {path}, and the next start goes on from them."
            raise type(error)(*error.parts, kept) from error
    if len(store.content.items) < 2:
        lack = "Only one plan was found, so there is nothing to compare. Check that the metrics pull against each other"
        raise InputError(lack, ", and that the costs are named in ", Option("minimize"), ".")
    return store


def _announced(
    optimiser: Optimiser, count: int, known: Sequence[Any], time_limit: float | None
) -> Generator[Plan, None, None]:
    if len(known) >= count and known:
        return
    try:
        announce(_TASK)
        for done, plan in enumerate(optimiser.plans(count, known, time_limit), start=len(known)):
            announce(_TASK, done / count)
            yield plan
    finally:
        announce(_TASK, 1.0)


def _content(optimiser: Optimiser, scale: tuple[str, ...]) -> Content:
    return Content({}, tuple(optimiser.criteria.columns.values()), optimiser.minimize, scale, made_up=False)


def record(plan: Plan) -> dict[str, object]:
    return {"id": plan.id, "metrics": plan.metrics, "solution": plan.solution}


def columns(plan: Plan) -> Mapping[str, Sequence[object]]:
    """The solver's own table, or else a row for each part of the solution."""
    if plan.table:
        return own_table(plan.table)
    whole = solution_table([Plan(plan.id, {}, {**plan.metrics, **plan.solution})])
    return {"column": whole["column"], "value": whole[plan.id]}

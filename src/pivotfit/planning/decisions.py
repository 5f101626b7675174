"""`learn_from_decisions`: an objective from the plans that were approved, with nobody asked."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from pivotfit import checks
from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option, PivotfitWarning, SolverError
from pivotfit.files import expanded
from pivotfit.names import folded, listed, quoted
from pivotfit.objective.draws import Draws
from pivotfit.objective.embedding.score import Criteria
from pivotfit.objective.result import Objective
from pivotfit.objective.terms import Terms
from pivotfit.planning.best_plan import deadline_in
from pivotfit.planning.command import SolverCommand
from pivotfit.planning.inverse import PRIOR_SD, Inverse
from pivotfit.planning.optimiser import Names, Optimiser, Source, declared
from pivotfit.planning.pace import Pace
from pivotfit.planning.planner import Aim, Planner
from pivotfit.solvers.highs import OutOfTime
from pivotfit.tables.cells.ids import as_text
from pivotfit.tables.dataset import Dataset, cost_metrics
from pivotfit.tables.items import read_items
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.sources import TableLike, open_table

# An approved plan's metrics may have been rounded by this share of their ranges.
_ROUNDING = 0.005
# A weight is open if the decisions leave it this share of the spread that it had before them.
_OPEN = 0.6
# Plans that miss the optimum by this share of what they miss the ideal by were not chosen under such an objective.
_FAR = 0.5


class _Decision(NamedTuple):
    name: str
    source: Source
    metrics: Mapping[str, Any]


def learn_from_decisions(
    decisions: Sequence[tuple[Source, Mapping[str, float]]] | Mapping[str, tuple[Source, Any]] | TableLike,
    *,
    minimize: Names = (),
    maximize: Names = (),
    solver: SolverCommand | None = None,
    column_of: Mapping[str, str] | None = None,
    time_limit: float | None = None,
    random_state: int = 0,
    encoding: str = "utf-8",
    **reading: Any,
) -> Objective:
    """Learn the weighted sum of metrics under which past approved plans were nearest to optimal.

    Each past problem is solved about twenty times. The result has intervals and prices, and its `decisions` say by how
    many points each plan fell short, worst first. A warning names any weight that the decisions leave open, and any
    plan that its problem cannot give.

    Args:
        decisions: Pairs of a problem and the metrics of the plan that was approved, as `{metric: number}`. A problem is
            anything that `optimize` takes. Give a dict of such pairs to name them. Or a table with an id, a column for
            each metric, and a column "program" of LP or MPS files, whose paths start at the table's folder.
        minimize: The metrics where less is better.
        maximize: Those where more is better. So it is in the rest, unless the decisions clearly show otherwise.
        solver: For a table, the command that solves each problem. It gets the row's "program" as its last argument.
        column_of: For columns with other names, as `{"late": "total_late"}`.
        time_limit: Seconds. When they pass, the result rests on the solves made by then.
        random_state: Fixes the draws of the weights.
        encoding: That of text files.
        **reading: How to read a table: `id`, `columns`, `ignore`, `decimal` and `sheet`.
    """
    deadline, stop = deadline_in(time_limit), Event()
    rng = np.random.default_rng(checks.whole("random_state", random_state, 0))
    past, criteria, gains = _read(decisions, minimize, solver, ReadOptions(encoding=encoding, **reading))
    gains += cost_metrics(maximize, list(criteria.columns))
    if both := [name for name in gains if name in criteria.costs]:
        raise InputError(f"{quoted(both[0])} is given both as a cost and as a gain. Keep one.")
    optimisers = [Optimiser(each.source, column_of=column_of, encoding=encoding, stop=stop) for each in past]
    found: list[str] = []
    while True:
        objective, inverse = _fitted(past, optimisers, criteria, deadline, rng)
        unnamed = [(k, name) for k, name in enumerate(criteria.columns) if name not in (*criteria.costs, *gains)]
        if (cost := next((name for k, name in unnamed if inverse.is_reversed(k)), None)) is None:
            break
        found.append(cost)
        criteria = replace(criteria, costs=(*criteria.costs, cost))
    if found:
        objective.directions_found = tuple(found)
        objective.notes = (
            f"The decisions show that less is better in {listed(found)}, so it was fitted so.",
            *objective.notes,
        )
    for note in objective.notes:
        warnings.warn(note, PivotfitWarning, stacklevel=2)
    return objective


def _fitted(
    past: list[_Decision], optimisers: list[Optimiser], criteria: Criteria, deadline: float, rng: np.random.Generator
) -> tuple[Objective, Inverse]:
    approved = np.array([criteria.as_costs(_numbers(each, criteria)) for each in past])
    planners = [optimiser.planner(criteria, criteria.columns) for optimiser in optimisers]
    pace = Pace(planners, deadline, 0)
    inverse = Inverse(planners, approved, pace, rng)
    pace.left = len(past) * (inverse.rounds + 5) + 5 * len(criteria.columns)
    inverse.probe()
    impossible = [i for i, planner in enumerate(planners) if not _is_possible(planner, approved[i], inverse, pace)]
    for i in impossible:
        inverse.forget(i)
    if len(impossible) == len(past):
        raise InputError(
            "No approved plan is feasible in its program. Check the metrics' units, and ", Option("minimize"), "."
        )
    if not (inverse.excess > 1e-9 * inverse.scale).any():
        raise InputError(
            "Every approved plan is the best in every metric, so none shows a trade-off. Add decisions that do."
        )
    notes = []
    try:
        inverse.fit()
    except SolverError as error:
        inverse.settle()
        cause = "The time ran out." if isinstance(error, OutOfTime) else str(error)
        notes.append(f"Not all solves were made, so the plans may fall further short than is stated. {cause}")
    else:
        notes += [f"Solves that failed: {len(pace.failures):,}. {pace.failures[-1]}"] if pace.failures else []
    objective = _objective(inverse, criteria, past, impossible)
    objective.notes = (*_notes(inverse, criteria, past, planners, impossible), *notes)
    return objective, inverse


def _read(
    decisions: Any, minimize: Names, solver: SolverCommand | None, reading: ReadOptions
) -> tuple[list[_Decision], Criteria, tuple[str, ...]]:
    if isinstance(decisions, str | os.PathLike) or hasattr(decisions, "columns"):
        return _from_table(decisions, minimize, solver, reading)
    if solver:
        raise InputError(Option("solver"), " is for a table of decisions. In a pair, give it as the problem.")
    pairs = decisions.items() if isinstance(decisions, Mapping) else enumerate(decisions, start=1)
    past = []
    for key, pair in pairs:
        name = str(key) if isinstance(decisions, Mapping) else f"decision {key}"
        metrics = getattr(pair[1], "metrics", pair[1]) if isinstance(pair, tuple | list) and len(pair) == 2 else None
        if metrics is None or not hasattr(metrics, "items"):
            raise InputError(f"{quoted(name)} must be a pair: its program or solver, and a dict of its plan's metrics.")
        past.append(_Decision(name, pair[0], dict(metrics.items())))
    if not past:
        raise InputError("There are no decisions. Give at least one pair of a problem and its approved plan.")
    # As in a solver's answer, whatever is no number is the plan's solution.
    names = [name for name, value in past[0].metrics.items() if np.isscalar(value) and not isinstance(value, str)]
    return past, declared(names, minimize, None), ()


def _from_table(
    source: Any, minimize: Names, solver: SolverCommand | None, reading: ReadOptions
) -> tuple[list[_Decision], Criteria, tuple[str, ...]]:
    table = open_table(source, "decisions", reading)
    table.require_rows()
    files = table.require("program", "Add one with the file of each decision's problem.")
    table.require_filled(files)
    others = tuple(column for column in table.columns if column is not files)
    named = table.find(reading.id or "id")
    ids = () if named or reading.id else (replace(files, name="id"),)
    rest = replace(table, columns=(*ids, *others))
    items = read_items(rest, reading if named or reading.id else replace(reading, id="id"))
    if words := [column.name for column in items.columns if column.in_words]:
        problem = f"{table.source}: decisions take only numbers, not the words in {listed(words)}. Give "
        raise InputError(problem, Option("ignore", words), ", or turn them into numbers.")
    folder = expanded(source).parent if isinstance(source, str | os.PathLike) else Path()
    past = []
    for name, text, row in zip(items.labels, as_text(files.cells), items.values.tolist(), strict=True):
        path = folder / expanded(text)
        is_file = text.startswith("-") or os.path.exists(path)  # noqa: PTH110  (this form never raises)
        own = solver.with_argument(str(path.absolute()) if is_file else text) if solver else path
        past.append(_Decision(name, own, dict(zip(items.names, row, strict=True))))
    return past, declared(items.names, items.costs_with(minimize), None), items.gains


def _numbers(decision: _Decision, criteria: Criteria) -> dict[str, float | str]:
    given, numbers = {folded(name): value for name, value in decision.metrics.items()}, dict[str, float | str]()
    for name in criteria.columns:
        with suppress(KeyError, TypeError, ValueError):
            if np.isfinite(value := float(given[folded(name)])):
                numbers[name] = value
        if name not in numbers:
            raise InputError(
                f"The plan of {quoted(decision.name)} has no number for {quoted(name)}. Give every metric."
            )
    return numbers


def _is_possible(planner: Planner, approved: Floats, inverse: Inverse, pace: Pace) -> bool:
    """Whether a program has a plan that is as good in every metric. In doubt, it has."""
    if not planner.takes_limits:
        return True
    aim, answer = Aim(0 * approved, approved + _ROUNDING * inverse.scale), True
    with suppress(SolverError):
        answer = planner.cheapest(aim, pace.next_deadline()) is not None
    return answer


def _objective(inverse: Inverse, criteria: Criteria, past: list[_Decision], impossible: list[int]) -> Objective:
    """Its ranges are those of the approved plans and their rivals."""
    counted = [i for i in range(len(past)) if i not in impossible]
    signs = np.array([-criteria.sign(name) for name in criteria.columns])
    values = signs * np.vstack([inverse.approved[i] - inverse.leads[i] for i in counted])
    values = np.array([[float(f"{x:.12g}") for x in row] for row in values])
    plans = Dataset("the decisions", tuple(criteria.columns.values()), values, np.arange(len(values)), None)
    terms, draws = Terms.candidates(plans, criteria.costs), inverse.widened()
    weights = inverse.draws.mean(axis=0)
    points = 100 / (weights @ np.ptp(values, axis=0))
    shortfalls, influence = points * inverse.shortfalls(weights), weights * np.vstack(inverse.leads).std(axis=0)
    better = [int((inverse.leads[i] @ weights).argmax()) for i in range(len(past))]
    return Objective(
        terms,
        terms.normalised(weights),
        method="decisions",
        shares=dict(zip(criteria.columns, (influence / influence.sum()).tolist(), strict=True)),
        ranges=dict(terms.spans),
        loss=float(shortfalls.sum() / points / weights.sum()),
        decisions=tuple(
            (past[i].name, float(shortfalls[i]), inverse.rivals[i][better[i] - 1].metrics if better[i] else None)
            for i in sorted(counted, key=lambda i: -shortfalls[i])
        ),
        _draws=Draws(terms, terms.normalised(draws), "posterior"),
    )


def _notes(
    inverse: Inverse, criteria: Criteria, past: list[_Decision], planners: list[Planner], impossible: list[int]
) -> Iterator[str]:
    if impossible:
        yield (
            f"These approved plans are infeasible, and were left out: {listed(past[i].name for i in impossible)}. "
            "No solution of their programs is as good in every metric. Check their metrics and their programs."
        )
    beyond = np.flatnonzero(inverse.overshoots() > _ROUNDING)
    if names := [past[i].name for i in beyond if not planners[i].takes_limits]:
        yield (
            f"These approved plans beat the best that their solver gave: {listed(names)}. "
            "Either they are infeasible, or the solver is only roughly optimal."
        )
    draws = inverse.draws
    weights = draws.mean(axis=0)
    if inverse.shortfalls(weights).sum() > _FAR * (len(past) - len(impossible)) * weights @ inverse.excess:
        costs = f"less is better in {listed(criteria.costs)}" if criteria.costs else "more is better in every metric"
        yield (
            "The approved plans are far from optimal under any weights, so these weights mean little. "
            f"Check that {costs}, and that no metric or constraint is missing."
        )
    if names := [name for name, is_open in zip(criteria.columns, _are_open(inverse), strict=True) if is_open]:
        yield (
            f"The decisions do not determine the weight of {listed(names)}, which rests largely on a guess. "
            "Add decisions in which it was traded for another metric, or ask the experts."
        )


def _are_open(inverse: Inverse) -> Any:
    """A metric that was never given up has no highest weight. Any other is open if its ratio to every other is."""
    logs = np.log(inverse.draws)
    spreads = (logs[:, :, None] - logs[:, None, :]).std(axis=0) + np.diag(np.full(logs.shape[1], np.inf))
    return (spreads.min(axis=1) > _OPEN * PRIOR_SD) | (inverse.excess <= _ROUNDING * inverse.scale)

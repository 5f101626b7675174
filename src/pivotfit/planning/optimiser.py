"""One door to all that makes plans: a program in a file, a modelling library's model, a function or a command."""

import hashlib
import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, islice
from threading import Event
from typing import Any, TypeAlias

import numpy as np

from pivotfit import checks
from pivotfit.errors import InputError, Option
from pivotfit.names import folded, match_name, quoted
from pivotfit.objective.embedding.score import Criteria, Metrics, Score
from pivotfit.objective.result import Objective
from pivotfit.planning.best_plan import BestPlan, Solved, deadline_in
from pivotfit.planning.combined import ProgramPlanner
from pivotfit.planning.command import SolverCommand
from pivotfit.planning.files.read import ProgramLike, read_program
from pivotfit.planning.files.write import write_maximum
from pivotfit.planning.frontier import Frontier
from pivotfit.planning.function import FunctionPlanner, Solve
from pivotfit.planning.metrics import Plan, find_metrics
from pivotfit.planning.planner import Found, Planner
from pivotfit.planning.program import NamedProgram
from pivotfit.progress import announce
from pivotfit.solvers.highs import OutOfTime
from pivotfit.tables.cells.levels import is_unordered, ordered
from pivotfit.tables.columns import Column
from pivotfit.tables.dataset import cost_metrics

Source: TypeAlias = ProgramLike | Solve
Names: TypeAlias = str | Iterable[str] | None
LevelsOf: TypeAlias = Mapping[str, Sequence[object]] | None

NO_RANGES = "The objective's file is of version 1, which does not hold the ranges that the experts saw."
_TASK = "Solving for the best plan"
_MOST_PLANS = 1_000
# Experts cannot tell plans apart whose numbers all agree to this share of their usual range.
_ALIKE = 1e-3


class Optimiser:
    """The arguments are those of `candidate_plans`. Without `metrics`, it serves only an objective's criteria."""

    def __init__(
        self,
        source: Source,
        metrics: Names = None,
        *,
        minimize: Names = None,
        levels: LevelsOf = None,
        column_of: Mapping[str, str] | None = None,
        encoding: str = "utf-8",
        stop: Event | None = None,
    ) -> None:
        self._source: NamedProgram | Solve = source if callable(source) else read_program(source, encoding)
        self._column_of, self._stop = column_of or {}, stop or Event()
        self._returned: list[Found] = []
        self.name = self._source.name if isinstance(self._source, NamedProgram) else _name_of(self._source)
        self.criteria = Criteria({}, (), {}) if metrics is None and not levels else declared(metrics, minimize, levels)
        self.metrics, self.minimize = tuple(self.criteria.columns), self.criteria.costs
        if self.metrics:
            self.planner(self.criteria, self.metrics)  # so that a metric with no column is refused now

    def plans(
        self, n: int = 30, known: Iterable[Metrics] = (), time_limit: float | None = None, random_state: int = 0
    ) -> Iterator[Plan]:
        """Each new plan as soon as it is solved, until there are n with those `known`, or the time has run out."""
        planner, had = self.planner(self.criteria, self.metrics), list(known)
        frontier = Frontier(planner, checked_count(n), deadline_in(time_limit), had)
        search = frontier.search(np.random.default_rng([checks.whole("random_state", random_state, 0), len(had)]))
        try:
            for found in islice(filter(None, search), max(n - len(had), 0)):
                yield planner.plan(found, new_id(found.metrics, set()))
        except OutOfTime:
            if not frontier.plans or self._stop.is_set():
                raise
        finally:
            search.close()

    def best(
        self,
        objective: Objective,
        time_limit: float | None = None,
        gap: float | None = None,
        stay_inside: bool = False,
        write: str | os.PathLike[str] | None = None,
    ) -> BestPlan:
        """As `optimize`, but with no warnings."""
        score, start, deadline = Score.of(objective), time.monotonic(), deadline_in(time_limit)
        if (share := checks.number("gap", 0.0 if gap is None else gap)) >= 1:
            raise InputError(Option("gap"), f" is a share of the 100 points, such as 0.01 for one point, not {gap}.")
        if share and not score.full:
            raise InputError(f"{NO_RANGES} Learn it again, or leave out ", Option("gap"), ".")
        planner = self.planner_for(score, stay_inside)
        if write is not None:
            if not isinstance(planner, ProgramPlanner):
                raise InputError("A solver has no program to write. Leave out ", Option("write"), ".")
            write_maximum(write, planner.combined(planner.untied(score), deadline)[0])
        announce(_TASK)
        try:
            found = planner.best(score, deadline, share * score.full)
        finally:
            announce(_TASK, 1.0)
        plan, now = planner.plan(found, new_id(found.metrics, set()), score(found.metrics)), time.monotonic()
        solved = Solved(planner, found, share * score.full, now - start, max(deadline - now, 0.0))
        return BestPlan(
            **vars(plan),
            error=found.error,
            proven=found.proven,
            interrupted=found.interrupted,
            stay_inside=stay_inside,
            objective=objective,
            solved=solved,
        )

    def is_new(self, plan: Plan, known: Iterable[Metrics]) -> bool:
        """Whether experts could tell the plan from each of those."""
        others = list(known)
        numbers = [name for name, value in plan.metrics.items() if not isinstance(value, str)]
        values = {name: [float(each[name]) for each in (plan.metrics, *others) if name in each] for name in numbers}
        seen = {name: (min(own), max(own)) for name, own in values.items()}
        return not any(alike(plan.metrics, other, seen) for other in others)

    def stop(self) -> None:
        """From any thread, end the solves that are running. Later ones raise `SolverError`."""
        self._stop.set()

    def planner_for(self, score: Score, stay_inside: bool = False, also: Collection[str] = ()) -> Planner:
        """For an objective's criteria, the optimiser's own metrics, and the metrics `also`."""
        own, spelt = score.criteria, {folded(name): name for name in score.criteria.columns}
        if stay_inside and not score.full:
            raise InputError(f"{NO_RANGES} Learn it again, or leave out ", Option("stay_inside"), ".")
        wanted = {name: Column(name) for name in also} | dict(self.criteria.columns)
        more = {name: column for name, column in wanted.items() if folded(name) not in spelt}
        costs = (*own.costs, *(name for name in more if name in self.minimize))
        needed = [*score.metrics, *(spelt.get(folded(name), name) for name in wanted)]
        return self.planner(replace(own, columns={**own.columns, **more}, costs=costs), needed, stay_inside)

    def planner(self, criteria: Criteria, needed: Collection[str], stay_inside: bool = False) -> Planner:
        """A program must have a column for the metrics `needed`. The others are read if it has them."""
        if isinstance(self._source, NamedProgram):
            levels = {name: column.levels if column.in_words else () for name, column in criteria.columns.items()}
            columns = find_metrics(self._source, levels, needed, self._column_of)
            return ProgramPlanner(self._source, criteria, columns, stay_inside, self._stop)
        if stay_inside:
            lack = "A solver that takes only costs cannot be held to a range. Bound the metrics in it, and leave out "
            raise InputError(lack, Option("stay_inside"), ".")
        names = list(criteria.columns)
        keys = {folded(names[match_name(name, names, "metric")]): key for name, key in self._column_of.items()}
        return FunctionPlanner(self._source, self.name, criteria, keys, self._returned, self._stop)


def declared(metrics: Names, minimize: Names, levels: LevelsOf) -> Criteria:
    """The criteria as the user names them."""
    names, levels = as_list(metrics), levels or {}
    if len(set(map(folded, names))) < len(names):
        raise InputError(Option("metrics"), " names a metric twice. Give each one once.")
    names += [name for name in levels if folded(name) not in map(folded, names)]
    if len(names) < 2:
        raise InputError("A trade-off needs at least two metrics. Name them in ", Option("metrics"), ".")
    columns = {name: Column(name) for name in names}
    for name, own in levels.items():
        if is_unordered(own):
            raise InputError(f"Plans need an order. List the levels of {quoted(name)} in ", Option("levels"), ".")
        metric = names[match_name(name, names, "metric")]
        columns[metric] = ordered(metric, own)
    return Criteria(columns, cost_metrics(minimize, names), {})


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(() if names is None else names)


def checked_count(n: int) -> int:
    if checks.whole("n", n, 1) > _MOST_PLANS:
        raise InputError(Option("n"), f" must be at most {_MOST_PLANS:,}, not {n:,}.")
    return n


def alike(plan: Metrics, other: Metrics, seen: Mapping[str, tuple[float, float]]) -> bool:
    def agrees(name: str, value: float | str) -> bool:
        if isinstance(value, str):
            return value == other[name]
        low, high = seen.get(name, (0.0, 0.0))
        return abs(value - float(other[name])) <= _ALIKE * (high - low) + 1e-9 * abs(value)

    return all(agrees(name, value) for name, value in plan.items() if name in other)


def new_id(metrics: Metrics, taken: set[str]) -> str:
    """The same for the same metrics, unless it is taken."""
    digests = (hashlib.sha256(repr((k, metrics)).encode()).hexdigest() for k in count())
    name = next(name for digest in digests if folded(name := f"P-{digest[:6]}") not in taken)
    taken.add(folded(name))
    return name


def _name_of(solve: Any) -> str:
    name = solve if isinstance(solve, SolverCommand) else getattr(solve, "__name__", "<")
    return "the solver" if str(name).startswith("<") else f"the solver {quoted(name)}"

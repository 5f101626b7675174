"""`candidate_plans`: plans for the experts to compare."""

import os
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from pivotfit import checks
from pivotfit.errors import InputError, Option, PivotfitWarning, SolverError, Words
from pivotfit.names import folded, quoted
from pivotfit.objective.embedding.score import Criteria, Metrics, Score
from pivotfit.objective.result import Objective
from pivotfit.planning.best_plan import deadline_in
from pivotfit.planning.frontier import Frontier
from pivotfit.planning.metrics import Plan
from pivotfit.planning.optimiser import LevelsOf, Names, Optimiser, Source, alike, as_list, checked_count, new_id
from pivotfit.planning.pace import Job, Pace
from pivotfit.planning.planner import Found, Planner, Unbounded
from pivotfit.planning.tables import solution_table
from pivotfit.progress import announce
from pivotfit.solvers.highs import OutOfTime
from pivotfit.tables.features import read_columns
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import Items, read_items
from pivotfit.tables.sources import TableLike
from pivotfit.tables.writing import write_table

_TASK = "Finding plans"
_MOST_DRAWS = 100
_DRAWS_PER_PLAN = 4  # where solves are slow


class CandidatePlans(list[Plan]):
    """A list of plans, which `learn_objective` and `next_questions` take as their items.

    Attributes:
        source: What made them.
        proven: Whether each was solved to its optimum. If not, none of these dominates another, but other plans may.
        notes: The warnings of the search.
    """

    def __init__(self, plans: Iterable[Plan], source: str, criteria: Criteria, earlier: Items | None = None) -> None:
        super().__init__(plans)
        self.source, self.criteria, self.earlier = source, criteria, earlier
        self.proven = True
        self.notes: tuple[str, ...] = ()

    def save_solutions(self, path: str | os.PathLike[str]) -> None:
        """Write a table with a column for each plan, and a row for each entry of its solution."""
        write_table(Path(path), solution_table(self))


def candidate_plans(
    program: Source,
    metrics: Names = None,
    *,
    minimize: Names = None,
    n: int = 30,
    objective: Objective | None = None,
    random_state: int = 0,
    levels: LevelsOf = None,
    items: TableLike | Items | None = None,
    column_of: Mapping[str, str] | None = None,
    time_limit: float | None = None,
    encoding: str = "utf-8",
) -> CandidatePlans:
    """n different plans, none of which dominates another, spread over the trade-offs.

    If there are fewer, a warning says why. The plans found so far survive a solver that fails, and Ctrl-C.

    Args:
        program: An MPS or LP file, or a highspy, Pyomo or PuLP model, with a column named after each metric. Its own
            objective plays no part. Or your own solver: a `SolverCommand`, or a function that is given
            `{metric: cost}`, never 0 and negative for a gain, and returns the plan with the least total cost as
            `{metric: value}`. Any other keys are the plan's solution.
        metrics: Their names. With an `objective`, they default to its criteria.
        minimize: The metrics where less is better.
        objective: Propose instead the plans that are best under it, and under its other plausible weights. Their ids
            come from their metrics, so that they clash with none in a running survey.
        levels: Criteria in words, each with its levels from the worst. Each level has a 0/1 column, as `safety_high`.
            A solver is given a cost for each level, under a key such as "safety:high", and returns the level.
        items: With an `objective`, the table of plans that the experts have already. None of those is proposed again.
        column_of: For columns with other names, as `{"late": "total_late", "safety:high": "s3"}`.
        time_limit: Seconds, which the solves share. Without it, a hard integer program's solves get about two each.
        encoding: That of the file's names.
    """
    n, deadline = checked_count(n), deadline_in(time_limit)
    rng = np.random.default_rng(checks.whole("random_state", random_state, 0))
    search: _Spread | _Plausible
    if objective is not None:
        score = Score.of(objective)
        _refuse_other_meanings(score.criteria, minimize, levels)
        optimiser = Optimiser(program, column_of=column_of, encoding=encoding)
        planner = optimiser.planner_for(score, also=as_list(metrics) or list(score.criteria.columns))
        reading = ReadOptions(encoding=encoding, known=tuple(score.criteria.columns.values()))
        earlier = None if items is None else read_items(items, reading)
        search = _Plausible(planner, objective, earlier, n, deadline)
    elif items is not None:
        raise InputError(Option("items"), " has no effect without ", Option("objective"), ". Give both or neither.")
    else:
        named = as_list(metrics)
        optimiser = Optimiser(program, named, minimize=minimize, levels=levels, column_of=column_of, encoding=encoding)
        planner, earlier = optimiser.planner(optimiser.criteria, optimiser.metrics), None
        search = _Spread(planner, n, deadline)
    lack = _searched(search, rng, deadline)
    plans = CandidatePlans(search.chosen(), planner.name, planner.criteria, earlier)
    plans.proven = not search.pace.is_hard
    if len(plans) < n:
        plans.notes += (Words(f"Found {len(plans):,} of the {n:,} plans. ", lack),)
    if failures := [error for error in search.pace.failures if str(error) != lack]:
        plans.notes += (Words(f"Solves that failed, and were left out: {len(failures):,}. ", *failures[-1].parts),)
    for note in plans.notes:
        warnings.warn(PivotfitWarning(note), stacklevel=2)
    return plans


def _searched(search: "_Spread | _Plausible", rng: np.random.Generator, deadline: float) -> str:
    """Why there may be too few plans."""
    announce(_TASK)
    try:
        for done in search.run(rng):
            announce(_TASK, min(done, 0.99))
    except (SolverError, KeyboardInterrupt) as error:
        if not search.chosen():
            raise
        if not isinstance(error, OutOfTime):
            return Words(*error.parts) if isinstance(error, SolverError) else "Ctrl-C stopped the search."
    finally:
        announce(_TASK, 1.0)
    is_late = time.monotonic() >= deadline
    return Words("The time ran out. Raise ", Option("time_limit"), ".") if is_late else search.lack


class _Spread:
    """Plans from all over the frontier."""

    def __init__(self, planner: Planner, n: int, deadline: float) -> None:
        self._planner, self._n, self._frontier = planner, n, Frontier(planner, n, deadline)
        self.pace = self._frontier.pace

    def run(self, rng: np.random.Generator) -> Iterator[float]:
        for solves, _ in enumerate(self._frontier.search(rng)):
            yield len(self._frontier.plans) / self._n if self.pace.is_hard else solves / (2 * self._n)

    def chosen(self) -> list[Plan]:
        return [self._planner.plan(found, f"P{k}") for k, found in enumerate(self._frontier.spread_out(), start=1)]

    @property
    def lack(self) -> str:
        if self.pace.is_hard:
            return Words("The solves were cut short. For longer ones, give a generous ", Option("time_limit"), ".")
        if self._planner.takes_limits:
            return "The search met no other plan that these do not dominate."
        return "Under all the costs that were tried, the solver gave no other plan that these do not dominate."


class _Plausible:
    """The optima of the objective, and then of its draws."""

    def __init__(self, planner: Planner, objective: Objective, items: Items | None, n: int, deadline: float) -> None:
        self._planner, self._n, self._score = planner, n, Score.of(objective)
        self._draws = Score.drawn(objective, _MOST_DRAWS)
        self._known, self._ids = ([], set()) if items is None else _known_plans(self._score.criteria, items)
        self._plans: list[Plan] = []
        self._tried = 0
        self.pace = Pace([planner], deadline, 2 * n)

    def run(self, rng: np.random.Generator) -> Iterator[float]:
        for _, found in self.pace.run(self._jobs(rng)):
            seen = self._score.criteria.seen
            if found and len(self._plans) < self._n and not any(alike(found.metrics, m, seen) for m in self._known):
                self._known.append(found.metrics)
                id = new_id(found.metrics, self._ids)
                self._plans.append(self._planner.plan(found, id, self._score(found.metrics)))
            self.pace.left = 2 * (self._n - len(self._plans))
            yield max(len(self._plans) / self._n, self._tried / (1 + len(self._draws)))

    def chosen(self) -> list[Plan]:
        return self._plans

    @property
    def lack(self) -> str:
        if not self._draws:
            return "The objective's file holds no resampled weights, so only its own best plan is known."
        return f"No other plan is new and best under any of {self._tried:,} plausible objectives."

    def _jobs(self, rng: np.random.Generator) -> Iterator[tuple[None, Job]]:
        def job(score: Score) -> Job:
            def solve(deadline: float, is_hard: bool) -> Found | None:
                try:
                    found = self._planner.best(score, deadline, 0.005 * is_hard * score.full)
                except Unbounded:
                    if score is self._score:
                        raise
                    return None
                if found.interrupted:
                    raise KeyboardInterrupt
                return found

            return solve

        for score in self._score, *(self._draws[k] for k in rng.permutation(len(self._draws))):
            is_slow = self.pace.is_hard or not self._planner.takes_limits
            if len(self._plans) >= self._n or (is_slow and self._tried >= max(_DRAWS_PER_PLAN * self._n, 20)):
                return
            self._tried += 1
            yield None, job(score)


def _refuse_other_meanings(criteria: Criteria, minimize: Names, levels: LevelsOf) -> None:
    if levels:
        raise InputError("The objective has its own levels. Leave out ", Option("levels"), ".")
    benefits = {folded(name) for name in criteria.columns if name not in criteria.costs}
    for name in as_list(minimize):
        if folded(name) in benefits:
            problem = f"{quoted(name)} is no cost in the objective. Learn it again, or leave out "
            raise InputError(problem, Option("minimize"), ".")


def _known_plans(criteria: Criteria, items: Items) -> tuple[list[Metrics], set[str]]:
    """The metrics and the ids of the plans that the experts have."""
    table = read_columns(items, tuple(criteria.columns.values()), ReadOptions())
    plans: list[Metrics] = [
        {each.name: each.levels[int(x)] if each.in_words else x for each, x in zip(table.columns, row, strict=True)}
        for row in table.values.tolist()
    ]
    return plans, set(map(folded, items.ids))

"""The planner's program under a learned score: the two combined into one program, and its optimum."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from threading import Event

import numpy as np
from scipy.sparse import csc_array, eye_array

from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option
from pivotfit.lp.program import NoOptimum, Program
from pivotfit.names import listed, quoted
from pivotfit.objective.contributions import Curve
from pivotfit.objective.embedding.formulation import Block, Input, blocks
from pivotfit.objective.embedding.polyline import (
    CHORD_TOLERANCE,
    EVERYWHERE,
    Polyline,
    Span,
    is_smooth,
    needs_range,
    polyline,
    range_in,
)
from pivotfit.objective.embedding.score import Criteria, Score
from pivotfit.planning.metrics import MetricColumns, Plan, solution_of
from pivotfit.planning.planner import Aim, Found, Planner, Unbounded
from pivotfit.planning.program import NamedProgram
from pivotfit.solvers.highs import Interrupted, Model, OutOfTime, is_feasible, near_relaxation, value_range

# Weights in raw units can differ a millionfold, and HiGHS's default of 1e-7 would overlook the small ones.
TOLERANCE = 1e-9
# A limit that one solution met may be missed by this share in the next solve. So may an optimum.
_SLACK = 1e-7
_MOST_NARROWINGS = 4
_TIME_FOR_TIES = 0.15  # the share of a time limit that is kept for breaking them
_SECONDS_FOR_TIES, _SECONDS_AFTER_CTRL_C = 10.0, 2.0
_GIVE_BOUND = "Bound its column in the program, or give ", Option("stay_inside", True), "."


class ProgramPlanner(Planner):
    """The planner's program, with the columns of its metrics. Its own objective plays no part."""

    takes_limits = True

    def __init__(
        self, named: NamedProgram, criteria: Criteria, metrics: Mapping[str, MetricColumns], inside: bool, stop: Event
    ) -> None:
        self.name, self.stop = named.name, stop
        self.criteria = replace(criteria, columns={name: criteria.columns[name] for name in metrics})
        self._named, self._metrics, self._stay_inside = named, metrics, inside
        self._ranges: dict[str, Span] = {}
        self._warm: Model | None = None
        self.branches = bool(self._constraints({}).is_integer.any())

    def plan(self, found: Found, id: str, score: float | None = None) -> Plan:
        return Plan(id, found.metrics, solution_of(self._named, found.raw), score)

    def combined(
        self, score: Score, deadline: float, narrowed: Mapping[str, Span] | None = None
    ) -> tuple[NamedProgram, float]:
        """The program that maximises the score, and the most by which its chords can misjudge one plan.

        `narrowed` holds tighter ranges for some of the metrics.
        """
        spans = narrowed or {}
        if missing := [name for name in score.metrics if name not in self._metrics]:
            raise self._named.no_such_column(missing[0], "which is a metric", "Add a column that equals it.")

        def line_of(name: str, curve: Curve, interacts: bool) -> Polyline:
            if name in spans:  # chords are then equally close all over the range
                return polyline(name, curve, spans[name], None, *_GIVE_BOUND, interacts=interacts)
            span = self._range(name, curve, deadline) if interacts or needs_range(curve) else EVERYWHERE
            return polyline(name, curve, span, self.criteria.seen.get(name), *_GIVE_BOUND, interacts=interacts)

        named, error = replace(self._named, program=self._constraints(spans), sense="max"), 0.0
        given = {name: own.levels for name, own in self._metrics.items() if own.levels}
        for block in blocks(replace(score, criteria=self.criteria), given, line_of):
            named, error = _joined(named, block, [self._place[key] for key in block.inputs]), error + block.error
        return named, error

    def best(self, score: Score, deadline: float, gap: float = 0.0) -> Found:
        """With its chords made close. At the deadline, the best plan found."""
        free, now = [part.metric for part in self.untied(score).parts[len(score.parts) :]], time.monotonic()
        until = now + (deadline - now) * (1 - _TIME_FOR_TIES * bool(free and self.branches))
        combined, chord_error = self.combined(score, until)
        try:
            found = self._highest(combined.program, chord_error, score, until, gap, None)
        except Interrupted as stop:
            found = self._cut_short(stop, _negated(combined.program))
            found = replace(_judged(found, combined.program, chord_error, score), interrupted=True)
        try:
            with suppress(OutOfTime):
                for _ in range(_MOST_NARROWINGS):
                    if found.timed_out or not chord_error or found.error <= gap + 3 * CHORD_TOLERANCE * score.full:
                        break
                    narrowed = self._narrowed(combined.program, score, score(found.metrics) - chord_error, until)
                    closer, closer_error = self.combined(score, until, narrowed)
                    again = self._highest(closer.program, closer_error, score, until, gap, found)
                    if again.timed_out or again.error > found.error / 2:
                        break
                    combined, chord_error, found = closer, closer_error, again
            if self.branches:  # the proof that no tie is left can take far longer than the plan did
                seconds = _SECONDS_AFTER_CTRL_C if found.interrupted else max(time.monotonic() - now, _SECONDS_FOR_TIES)
                deadline = min(deadline, time.monotonic() + seconds)
            with suppress(OutOfTime):
                return self._undominated(score, found, free, deadline) if free else found
        except KeyboardInterrupt:
            return replace(found, interrupted=True)
        return found

    def rival(self, score: Score, start: Found, deadline: float, gap: float = 0.0) -> Found:
        combined, chord_error = self.combined(score, deadline)
        return self._highest(combined.program, chord_error, score, deadline, gap, start)

    def cheapest(self, aim: Aim, deadline: float, gap: float = 0.0, start: Found | None = None) -> Found | None:
        costs, constants = self._costs
        program = replace(self._unscored, cost=aim.weights @ costs)
        if aim.most is not None:
            limited = np.isfinite(aim.most)
            program = program.with_rows(
                costs[limited], np.full(limited.sum(), -np.inf), (aim.most - constants)[limited]
            )
        if aim.target is not None:  # the augmented Chebyshev method, with a column for the greatest excess
            target, scale = aim.target
            program = program.with_columns(np.array([-np.inf]), np.array([np.inf]))
            rows = np.column_stack([costs / scale[:, None], -np.ones(len(scale))])
            program = program.with_rows(rows, np.full(len(scale), -np.inf), (target - constants) / scale)
            program = replace(program, cost=np.append(program.cost[:-1], 1.0))
        if gap and (x := near_relaxation(program, (time.monotonic() + deadline) / 2, gap, self.stop)) is not None:
            start = Found({}, x)
        found = self._least(program, deadline, gap, start, reuse=aim.most is None and aim.target is None)
        if found is NoOptimum.UNBOUNDED:
            raise self._unbounded(list(self._metrics), deadline)
        if found is NoOptimum.INFEASIBLE and aim.most is None:
            raise self._no_plan(deadline)
        if found is NoOptimum.INFEASIBLE and aim.most is not None and aim.target is None:
            looser = replace(program, row_high=program.row_high.copy())  # rounding error can put the start just beyond
            looser.row_high[len(self._unscored.row_high) :] += _SLACK * np.maximum(np.abs(aim.most[limited]), 1)
            found = self._least(looser, deadline, gap, start)
        return found if isinstance(found, Found) else None

    @cached_property
    def _place(self) -> dict[Input, int]:
        own = self._metrics.items()
        return {
            (name, level): j for name, each in own for level, j in zip(each.levels or [""], each.columns, strict=True)
        }

    @cached_property
    def _unscored(self) -> Program:
        """With the rows that give each criterion in words one level."""
        return self.combined(Score(self.criteria, ()), math.inf)[0].program

    @cached_property
    def _costs(self) -> tuple[Floats, Floats]:
        """The matrix and the constants that give `Criteria.as_costs` of a solution."""
        costs, constants = np.zeros((len(self._metrics), len(self._named.columns))), np.zeros(len(self._metrics))
        for k, (name, own) in enumerate(self._metrics.items()):
            place, sign = (
                {level: p for p, level in enumerate(self.criteria.columns[name].levels)},
                self.criteria.sign(name),
            )
            base = place.get(own.otherwise, 0)
            costs[k, own.columns] = -sign * np.array([place[level] - base for level in own.levels] or [1])
            constants[k] = -sign * base
        return costs, constants

    def _constraints(self, narrowed: Mapping[str, Span]) -> Program:
        """The planner's program without its costs, and with the bounds that the metrics add."""
        program = self._named.program
        low, high, integer = program.low.copy(), program.high.copy(), program.is_integer.copy()
        for name, metric in self._metrics.items():
            inside = self.criteria.seen.get(name, EVERYWHERE) if self._stay_inside else EVERYWHERE
            is_binary = self.criteria.columns[name].kind != "number"
            least, most = (0.0, 1.0) if is_binary else narrowed.get(name, inside)
            own = metric.columns
            low[own], high[own] = np.maximum(low[own], least), np.minimum(high[own], most)
            integer[own] |= is_binary
        return replace(program, cost=np.zeros(len(low)), offset=0.0, low=low, high=high, integer=integer)

    def _range(self, name: str, curve: Curve, deadline: float) -> Span:
        if name not in self._ranges:
            span = range_in(self._unscored, self._picking(name, self._unscored), curve, deadline=deadline)
            if span is None:
                raise self._no_plan(deadline)
            self._ranges[name] = span
        return self._ranges[name]

    def _picking(self, name: str, program: Program) -> Floats:
        """The weights w for which w @ x is this metric."""
        return np.asarray(np.arange(len(program.cost)) == self._place[name, ""], dtype=float)

    def _least(
        self, program: Program, deadline: float, gap: float, start: Found | None, reuse: bool = False
    ) -> Found | NoOptimum:
        """Its `error` is by how much another solution may cost less. To `reuse` is to go on from the last basis."""
        if reuse and self._warm and self._warm.deadline == deadline:
            model = self._warm
            model.change_costs(program.cost)
        else:
            model = Model(program, tolerance=TOLERANCE, deadline=deadline, gap=gap, stop=self.stop)
            self._warm = model if reuse and not self.branches else self._warm
        try:
            outcome = model.attempt(None if start is None else start.raw)
        except OutOfTime as stop:
            return self._cut_short(stop, program)
        if isinstance(outcome, NoOptimum):
            return outcome
        return self._found(outcome.x, program, model.bound if gap and self.branches else math.inf)

    def _found(self, x: Floats, program: Program, bound: float) -> Found:
        metrics = {name: metric.value(x) for name, metric in self._metrics.items()}
        return Found(metrics, x, max(float(program.cost @ x) + program.offset - bound, 0.0))

    def _cut_short(self, stop: OutOfTime | Interrupted, program: Program) -> Found:
        if stop.x is None:
            raise stop
        return replace(self._found(stop.x, program, stop.bound), proven=False, timed_out=True)

    def _highest(
        self, program: Program, chord_error: float, score: Score, deadline: float, gap: float, start: Found | None
    ) -> Found:
        begin = start and replace(start, raw=start.raw[: len(self._named.columns)])
        found = self._least(_negated(program), deadline, gap, begin)
        if found is NoOptimum.INFEASIBLE:
            raise self._no_plan(deadline)
        if isinstance(found, NoOptimum):
            raise self._unbounded(score.metrics, deadline)
        return _judged(found, program, chord_error, score)

    def _narrowed(self, program: Program, score: Score, least: float, deadline: float) -> dict[str, Span]:
        """The range of each smooth metric among the plans to which `program` gives a score of at least `least`."""
        good = program.relaxation().with_rows(
            program.cost[None], np.array([least - program.offset]), np.array([np.inf])
        )
        smooth = [part.metric for part in score.parts if isinstance(part.shape, Curve) and is_smooth(part.shape)]
        return {name: span for name in smooth if (span := value_range(good, self._picking(name, good), deadline))}

    def _undominated(self, score: Score, found: Found, free: list[str], deadline: float) -> Found:
        """Improve the `free` metrics, which the score ignores in some of their range, while none gets worse."""
        costs, constants = self._costs
        x, program = found.raw[: costs.shape[1]], self._unscored
        weights = np.array([(name in free) / self.criteria.width(name) for name in self._metrics])
        low, high = program.low.copy(), program.high.copy()
        for name, own in self._metrics.items():  # a change of these could cost more than it gains
            if self.criteria.columns[name].kind == "category" or any(part.where == name for part in score.parts):
                low[own.columns] = high[own.columns] = np.round(x[own.columns])
        program = replace(program, cost=weights @ costs, low=low, high=high)
        for slack in (0.0, _SLACK * np.maximum(np.abs(costs @ x), 1)):
            limited = program.with_rows(costs, np.full(len(constants), -np.inf), costs @ x + slack)
            if isinstance(better := self._least(limited, deadline, 0.0, replace(found, raw=x)), Found):
                gain = score(better.metrics) - score(found.metrics)
                if gain >= -10 * _SLACK * (score.full or 1.0):
                    return replace(
                        found, metrics=better.metrics, raw=better.raw, error=max(found.error - max(gain, 0), 0)
                    )
        return found

    def _no_plan(self, deadline: float) -> InputError:
        """Why the program is infeasible, once the score's rows have been added."""
        with suppress(OutOfTime):
            if not is_feasible(self._named.program, deadline):
                return self._named.infeasible(deadline)
            if self._stay_inside and not is_feasible(self._constraints({}), deadline):
                lack = f"No plan of {self.name} lies within the range that the objective was learned on. Leave out "
                return InputError(lack, Option("stay_inside"), ", or learn from plans of this program.")
        return InputError(
            f"No plan of {self.name} has a score: each criterion in words needs exactly one of its 0/1 columns "
            "at 1, a square root needs a value of at least 0, and a logarithm one above 0. Check those columns."
        )

    def _unbounded(self, metrics: list[str], deadline: float) -> Unbounded:
        program, costs = self._constraints({}).relaxation(), self.criteria.costs
        names = [name for name in metrics if not self._metrics[name].levels]
        ends = {name: value_range(program, self._picking(name, program), deadline) or (0, 0) for name in names}
        endless = [name for name, (low, high) in ends.items() if math.isinf(low if name in costs else high)]
        moves = [f"{quoted(name)} can {'fall' if name in costs else 'rise'}" for name in endless or names]
        return Unbounded(
            f"{self.name} is unbounded: {listed(moves)} without end, and that counts as better. "
            "Bound it in the program, or check which metrics are costs."
        )


def _negated(program: Program) -> Program:
    return replace(program, cost=-program.cost, offset=-program.offset)


def _judged(found: Found, program: Program, chord_error: float, score: Score) -> Found:
    """With its error in the score itself, and not in the chords that `program` maximises."""
    proven = found.proven and found.error <= _SLACK * score.full
    if proven and not chord_error:
        return replace(found, error=0.0)
    ceiling = float(program.cost @ found.raw) + program.offset + found.error + chord_error
    return replace(found, error=max(ceiling - score(found.metrics), 0.0), proven=proven)


def _joined(named: NamedProgram, block: Block, inputs: list[int]) -> NamedProgram:
    """The program with one more block, whose first columns are the program's `inputs`."""
    own, new = slice(len(inputs), None), block.program
    program = named.program.with_columns(new.low[own], new.high[own], new.is_integer[own])
    added = range(len(named.columns), len(program.cost))
    placing = eye_array(len(program.cost), format="csr")[[*inputs, *added]]
    program = program.with_rows(csc_array(new.matrix @ placing), new.row_low, new.row_high)
    return replace(
        named,
        program=replace(program, cost=program.cost + new.cost @ placing, offset=program.offset + new.offset),
        columns=(*named.columns, *(f"score_{block.metric}_part{k}" for k in range(len(added)))),
        rows=(*named.rows, *(f"score_{block.metric}_row{k}" for k in range(len(new.row_low)))),
    )

"""HiGHS, with its return codes turned into results or errors."""

import math
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from threading import Event
from typing import Literal

import highspy
import numpy as np
from highspy import HighsModelStatus, HighsStatus, HighsVarType
from scipy.sparse import csc_array, csr_array, diags_array

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import Option, SolverError
from pivotfit.lp.program import NoOptimum, Program, Solution

# HiGHS drops the matrix entries under this. Its default of 1e-9 breaks kernel constraints.
SMALLEST_ENTRY = 1e-12

# `threads` is left alone: HiGHS refuses a number other than the one that the process first solved with.
_OPTIONS: dict[str, bool | float] = {
    "output_flag": False,
    "small_matrix_value": SMALLEST_ENTRY,
    "simplex_strategy": 0,  # lets a warm start take the primal simplex after a change of costs
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 0.0,
}
_NO_OPTIMUM = {HighsModelStatus.kInfeasible: NoOptimum.INFEASIBLE, HighsModelStatus.kUnbounded: NoOptimum.UNBOUNDED}

# "Unbounded" is not among these: the primal simplex also says it of a step of 1e9 that ends at a bound.
_TRUSTED = HighsModelStatus.kOptimal, HighsModelStatus.kInfeasible, HighsModelStatus.kTimeLimit

# No row can be met more closely than this share of the solution's largest value, counted up to 1e10.
_ROW_ROUNDING = 1e-14

# HiGHS's tolerances are absolute, so the largest cost, and each row's largest entry, is brought into this range.
_SMALLEST, _LARGEST = 1.0, 2.0**20

# A simplex run has stalled once it has made this many pivots for each row and column.
_PIVOTS_PER_VARIABLE = 100

# A program with no more entries than this is solved too soon for Ctrl-C to matter.
_QUICK_ENTRIES = 20_000

# How far an integer may lie from a whole number: at first, and again if a large coefficient made that matter.
_INTEGER_TOLERANCES = 1e-7, 1e-10

# A relaxation's value within this of a whole number is that number.
_WHOLE = 1e-6

# Rounding the integers may raise the optimum by this share of the size of its terms.
_ROUNDING_LOSS = 1e-7

# The search for rows that conflict only improves a message, so it gets this many seconds.
_CONFLICT_SECONDS = 5.0


class OutOfTime(SolverError):
    """The deadline came first. `x` is the best integer solution found, if any, and no solution costs under `bound`."""

    def __init__(self, x: Floats | None = None, bound: float = -math.inf, solver: str = "HiGHS") -> None:
        super().__init__(f"The time ran out before {solver} found a solution. Raise ", Option("time_limit"), ".")
        self.x, self.bound = x, bound


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended branch and bound after it had found `x`. No solution costs under `bound`."""

    def __init__(self, x: Floats, bound: float) -> None:
        super().__init__()
        self.x, self.bound = x, bound


class Model:
    """A program held by HiGHS. After a change of costs or bounds, the next solve starts from the last basis.

    Costs and rows are scaled here; the caller gives columns sensible units. `tolerance` bounds primal and dual
    infeasibility. `equilibrate=False` turns off HiGHS's own scaling, for a program that is scaled already.
    A solve raises `OutOfTime` once `time.monotonic()` passes `deadline`, or `stop` is set. With integers, a solution
    within `gap` of the least cost will do, and `bound` is then what was proven of that. A model cannot be pickled, or
    shared between threads.
    """

    def __init__(
        self,
        program: Program,
        *,
        method: Literal["choose", "simplex"] = "choose",
        tolerance: float = 1e-7,
        equilibrate: bool = True,
        deadline: float = math.inf,
        gap: float = 0.0,
        stop: Event | None = None,
    ) -> None:
        self._gap, self._stop, self.bound = gap, stop or Event(), -math.inf
        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        self._program, self._tolerance, self.deadline = program, tolerance, deadline
        self._has_integers = bool(program.is_integer.any())
        self._columns = np.arange(len(program.cost), dtype=np.int32)
        options = _OPTIONS | {
            "solver": "choose" if self._has_integers else method,  # "simplex" would solve the relaxation
            "primal_feasibility_tolerance": tolerance,
            "dual_feasibility_tolerance": tolerance,
            "simplex_iteration_limit": min(_PIVOTS_PER_VARIABLE * (sum(program.matrix.shape) + 100), 2**30),
        }
        if not equilibrate:
            options["simplex_scale_strategy"] = 0
        self._set(**options)
        self._row_scale = _scale(abs(program.matrix).max(axis=1).toarray())
        _check(self._highs.passModel(as_highs(_scaled_rows(program, self._row_scale))), "the program")
        self.change_costs(program.cost)
        self._may_be_slow = self._has_integers or program.matrix.nnz > _QUICK_ENTRIES

    def change_costs(self, cost: Floats) -> None:
        """Replace every column's cost."""
        if not np.isfinite(cost).all():  # HiGHS accepts a NaN, and then hangs
            raise SolverError("A cost is not a finite number. Check the data for extreme values.")
        self._program = replace(self._program, cost=cost)
        self._cost_scale = float(_scale(np.abs(cost).max(initial=0.0)))
        _check(self._highs.changeColsCost(len(self._columns), self._columns, cost * self._cost_scale), "the costs")

    def change_bounds(self, low: Floats, high: Floats) -> None:
        """Replace every column's bounds."""
        self._program = replace(self._program, low=low, high=high)
        _check(self._highs.changeColsBounds(len(self._columns), self._columns, low, high), "the bounds")

    def attempt(self, start: Floats | None = None) -> Solution | NoOptimum:
        """The optimum, or the proven reason why there is none. Anything else raises.

        Branch and bound begins with `start`, the first columns of a solution, if it can complete that.
        """
        if self._has_integers:
            return self._attempt_integers(start)
        status = self._run()
        if status not in _TRUSTED:
            status = self._run_from_scratch()
        if status == HighsModelStatus.kTimeLimit:
            raise OutOfTime
        if status in _NO_OPTIMUM:
            return _NO_OPTIMUM[status]
        self._require_optimal(status)
        found = self._highs.getSolution()
        return Solution(
            x=np.array(found.col_value),
            objective=self._unscaled(self._highs.getObjectiveValue()),
            duals=np.array(found.row_dual) * self._row_scale / self._cost_scale,
        )

    def solve(self) -> Solution:
        """The optimum of a program that is known to have one."""
        outcome = self.attempt()
        if isinstance(outcome, NoOptimum):
            raise SolverError(f"HiGHS found the program {outcome.value}. Check the data for extreme values.")
        return outcome

    def _attempt_integers(self, start: Floats | None) -> Solution | NoOptimum:
        for tolerance in _INTEGER_TOLERANCES:
            self._set(mip_feasibility_tolerance=tolerance, mip_abs_gap=self._gap * self._cost_scale)
            if start is not None:
                whole = self._columns[: len(start)][self._program.is_integer[: len(start)]]
                self._highs.setSolution(len(whole), whole, np.round(start[whole]))
            try:
                status = self._run()
            except KeyboardInterrupt:
                if found := self._rounded():
                    raise Interrupted(found.x, self._dual_bound()) from None
                raise
            if status in (HighsModelStatus.kUnbounded, HighsModelStatus.kUnboundedOrInfeasible):
                feasible = is_feasible(self._program, self.deadline)
                return NoOptimum.UNBOUNDED if feasible else NoOptimum.INFEASIBLE
            if status == HighsModelStatus.kInfeasible:
                return NoOptimum.INFEASIBLE
            found, bound = self._rounded(), self._dual_bound()
            if status == HighsModelStatus.kTimeLimit:
                raise OutOfTime(found.x if found else None, bound)
            self._require_optimal(status)
            if found and found.objective - bound <= self._gap + _ROUNDING_LOSS * self._size(found.x):
                self.bound = bound
                return found
            self._highs.clearSolver()
        raise SolverError(
            "HiGHS's best solution does not hold once its integers are rounded. A very large coefficient or bound "
            "lets an integer of nearly 0 act as a switch that is on. Lower such numbers to what the program needs."
        )

    def _rounded(self) -> Solution | None:
        """HiGHS's solution with its integers made whole, and the other columns solved for again."""
        found = self._highs.getSolution()
        if not found.value_valid:
            return None
        program, whole = self._program, np.round(found.col_value)
        low, high = (np.where(program.is_integer, whole, bound) for bound in (program.low, program.high))
        fixed = Model(replace(program.relaxation(), low=low, high=high))
        fixed._set(dual_feasibility_tolerance=self._tolerance)
        outcome = fixed.attempt()
        return outcome if isinstance(outcome, Solution) else None

    def _dual_bound(self) -> float:
        return self._unscaled(self._highs.getInfo().mip_dual_bound)

    def _size(self, x: Floats) -> float:
        """The size of the terms in the cost of x, with a floor for an x near 0."""
        costs = np.abs(self._program.cost)
        return float(costs @ np.abs(x) + 10 * costs.max())

    def _unscaled(self, objective: float) -> float:
        return objective / self._cost_scale + self._program.offset

    def _require_optimal(self, status: HighsModelStatus) -> None:
        if status != HighsModelStatus.kOptimal:
            raise SolverError(
                f"HiGHS stopped without an optimum ({self._highs.modelStatusToString(status).lower()}). "
                "Check the data for extreme values, or rescale it."
            )

    def _run(self) -> HighsModelStatus:
        if math.isfinite(self.deadline):
            if (left := self.deadline - time.monotonic()) <= 0:
                raise OutOfTime
            # The simplex counts the time of all earlier runs against the limit; branch and bound does not.
            self._set(time_limit=left + (0 if self._has_integers else self._highs.getRunTime()))
        if self._may_be_slow:
            _run_interruptibly(self._highs, self._stop)
        else:
            self._highs.run()
        if self._stop.is_set():
            raise OutOfTime
        return self._highs.getModelStatus()

    def _run_from_scratch(self) -> HighsModelStatus:
        """Solve from no basis by the dual simplex, which gets through where a warm start stalls or loses accuracy."""
        largest = np.abs(self._highs.getSolution().col_value).max(initial=0.0)
        reachable = max(self._tolerance, _ROW_ROUNDING * min(float(np.nan_to_num(largest)), 1e10))
        self._highs.clearSolver()
        self._set(simplex_strategy=1, primal_feasibility_tolerance=reachable)
        status = self._run()
        self._set(simplex_strategy=_OPTIONS["simplex_strategy"], primal_feasibility_tolerance=self._tolerance)
        return status

    def _set(self, **options: str | float) -> None:
        for name, value in options.items():
            _check(self._highs.setOptionValue(name, value), f"the option {name}")


def solve(program: Program) -> Solution:
    """The optimum of a program that is known to have one."""
    return Model(program).solve()


def is_feasible(program: Program, deadline: float = math.inf) -> bool:
    return isinstance(Model(replace(program, cost=np.zeros(len(program.cost))), deadline=deadline).attempt(), Solution)


def near_relaxation(program: Program, deadline: float, gap: float, stop: Event) -> Floats | None:
    """A quick solution of an integer program, if there is one that keeps the relaxation's whole numbers (RENS).

    HiGHS tries this too, but only after its cuts, which can take all of a short time limit.
    """
    try:
        relaxed = Model(program.relaxation(), deadline=deadline, stop=stop).attempt()
        if isinstance(relaxed, NoOptimum):
            return None
        ends = np.floor(relaxed.x + _WHOLE), np.ceil(relaxed.x - _WHOLE)
        binary = program.is_integer & (program.high - program.low <= 1)
        low, high = (np.where(binary, end, own) for end, own in zip(ends, (program.low, program.high), strict=True))
        outcome = Model(replace(program, low=low, high=high), deadline=deadline, gap=gap, stop=stop).attempt()
    except OutOfTime as late:
        return late.x
    return outcome.x if isinstance(outcome, Solution) else None


def value_range(program: Program, weights: Floats, deadline: float = math.inf) -> tuple[float, float] | None:
    """The least and greatest value of `weights @ x`, which may be infinite. None if the program is infeasible.

    With integers, each end has half of the time. If that runs out, it is the bound proven by then.
    """
    ends = []
    for sign in (1, -1):
        until = (time.monotonic() + deadline) / 2 if sign > 0 and program.is_integer.any() else deadline
        try:
            outcome = Model(replace(program, cost=sign * weights, offset=0.0), tolerance=1e-9, deadline=until).attempt()
        except OutOfTime as stop:
            if math.isinf(stop.bound):
                raise OutOfTime from None
            ends.append(sign * stop.bound)
            continue
        if outcome is NoOptimum.INFEASIBLE:
            return None
        ends.append(float(weights @ outcome.x) if isinstance(outcome, Solution) else -sign * math.inf)
    return ends[0], ends[1]


def conflicting_rows(program: Program, deadline: float = math.inf) -> Ints:
    """Rows of an infeasible linear program that cannot all hold within the bounds; none if the search fails."""
    highs = Model(program)._highs
    highs.setOptionValue("iis_strategy", int(highspy.IisStrategy.kIisStrategyIrreducible))
    highs.setOptionValue("iis_time_limit", float(np.clip(deadline - time.monotonic(), 0, _CONFLICT_SECONDS)))
    status, conflict = highs.getIis()
    return np.sort(np.array(conflict.row_index_ if status == HighsStatus.kOk else [], dtype=np.int64))


def as_highs(program: Program) -> highspy.HighsLp:
    matrix, lp = program.matrix, highspy.HighsLp()
    lp.num_row_, lp.num_col_ = matrix.shape
    lp.col_cost_, lp.offset_ = program.cost, program.offset
    lp.col_lower_, lp.col_upper_ = program.low, program.high
    lp.row_lower_, lp.row_upper_ = program.row_low, program.row_high
    lp.a_matrix_.start_, lp.a_matrix_.index_, lp.a_matrix_.value_ = matrix.indptr, matrix.indices, matrix.data
    if program.is_integer.any():
        lp.integrality_ = [HighsVarType.kInteger if whole else HighsVarType.kContinuous for whole in program.is_integer]
    return lp


def from_highs(lp: highspy.HighsLp) -> Program:
    """The costs are as they stand, whatever the sense. A semi-continuous column is relaxed to reach down to 0."""
    entries = lp.a_matrix_
    layout = csc_array if entries.format_ == highspy.MatrixFormat.kColwise else csr_array
    kinds = np.array([int(kind) for kind in lp.integrality_] or [0] * lp.num_col_)
    return Program(
        cost=np.array(lp.col_cost_),
        matrix=csc_array(layout((entries.value_, entries.index_, entries.start_), shape=(lp.num_row_, lp.num_col_))),
        row_low=np.array(lp.row_lower_),
        row_high=np.array(lp.row_upper_),
        low=np.where(kinds > int(HighsVarType.kInteger), np.minimum(lp.col_lower_, 0.0), lp.col_lower_),
        high=np.array(lp.col_upper_),
        offset=lp.offset_,
        integer=kinds == int(HighsVarType.kInteger),
    )


def _run_interruptibly(highs: highspy.Highs, asked_to_stop: Event) -> None:
    """Run in a second thread, so that this one can take a KeyboardInterrupt and tell HiGHS to stop.

    highspy's own handler swallows the exception, and one raised inside a callback corrupts the solver.
    """
    stop = Event()
    for moment in (highs.cbSimplexInterrupt, highs.cbIpmInterrupt, highs.cbMipInterrupt):
        moment.subscribe(lambda event: event.interrupt(stop.is_set() or asked_to_stop.is_set()))
    with ThreadPoolExecutor(1) as thread:
        try:
            running = thread.submit(highs.run)
            while not wait([running], timeout=0.1).done:  # once polars is loaded, a signal no longer ends a wait
                pass
            running.result()
        finally:
            stop.set()
    highs.clearCallbacks()  # type: ignore[no-untyped-call]


def _scale(largest: Floats) -> Floats:
    """The powers of two, exact as factors, that bring each of `largest` into the range that suits HiGHS."""
    size = np.where(np.isfinite(largest) & (largest > 0), largest, 1.0)
    return np.asarray(2.0 ** np.round(np.log2(np.clip(size, _SMALLEST, _LARGEST)) - np.log2(size)))


def _scaled_rows(program: Program, scale: Floats) -> Program:
    """The scaled constraints, with no costs yet."""
    matrix = csc_array(diags_array(scale) @ program.matrix)
    if not np.isfinite(matrix.data).all():
        raise SolverError("A constraint holds a value that is not a finite number. Check the data for extreme values.")
    low, high = program.row_low * scale, program.row_high * scale
    return replace(program, cost=np.zeros(len(program.cost)), offset=0.0, matrix=matrix, row_low=low, row_high=high)


def _check(status: HighsStatus, what: str) -> None:
    if status == HighsStatus.kError:
        raise SolverError(f"HiGHS refused {what}. Check the data for missing or extreme values.")

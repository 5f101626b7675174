"""`cost_path` and its result."""

import math
import time
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from pivotfit import checks
from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option, PivotfitWarning
from pivotfit.lp.pieces import Pieces
from pivotfit.lp.program import NoOptimum
from pivotfit.planning.breakpoints import lower_envelope
from pivotfit.planning.files.read import ProgramLike, read_program
from pivotfit.planning.program import ByColumn, NamedProgram, Sense
from pivotfit.planning.solutions import Solutions
from pivotfit.tables.options import ReadOptions


@dataclass(frozen=True, eq=False)
class CostPiece:
    """For t from `low` to `high`, `solution` is optimal and the optimum is `intercept + slope * t`.

    Where the program is unbounded, `solution` is None, `intercept` is infinite and `slope` is 0.
    """

    low: float
    high: float
    intercept: float
    slope: float
    _solutions: Solutions | None = field(default=None, repr=False)  # of the whole path
    _place: int = field(default=0, repr=False)

    @property
    def solution(self) -> Floats | None:
        """A value for each column."""
        return None if self._solutions is None else self._solutions[self._place]


@dataclass(frozen=True, eq=False)
class CostPath:
    """The optimum of a linear or integer program for every t between `bounds`."""

    pieces: tuple[CostPiece, ...]  # by ascending t
    columns: tuple[str, ...]  # the names of a solution's entries
    maximize: bool
    unproven: tuple[float, float] | None = None  # the range of t in which the time limit left better solutions possible
    direction: dict[str, float] = field(default_factory=dict)  # of the columns whose costs move
    source: str = "The program"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"direction": {}} | state)  # an older pickle has none

    @property
    def bounds(self) -> tuple[float, float]:
        return self.pieces[0].low, self.pieces[-1].high

    @property
    def breakpoints(self) -> Floats:
        """Where the optimum changes slope or turns unbounded: ascending, and strictly inside the bounds."""
        return np.setdiff1d([piece.low for piece in self.pieces], self.bounds)

    def objective(self, t: float) -> float:
        """The optimum at `t`, offset included. It is infinite where the program is unbounded."""
        piece = self._piece_at(t)
        return piece.intercept + piece.slope * t

    def solution(self, t: float) -> Floats:
        """An optimal value of each column at `t`. At a breakpoint, the solutions on both sides are optimal."""
        piece = self._piece_at(t)
        if (solution := piece.solution) is None:
            raise InputError(
                f"The program is unbounded for t between {piece.low:g} and {piece.high:g}, "
                f"so it has no solution at t={t:g}."
            )
        return solution

    def __repr__(self) -> str:
        return f"CostPath(bounds={self.bounds}, pieces={len(self.pieces)}, columns={len(self.columns)})"

    @cached_property
    def _lines(self) -> Pieces:
        return Pieces(
            "t",
            knots=np.array([self.bounds[0], *(piece.high for piece in self.pieces)]),
            intercepts=np.array([piece.intercept for piece in self.pieces]),
            slopes=np.array([piece.slope for piece in self.pieces]),
        )

    def _piece_at(self, t: float) -> CostPiece:
        if not math.isfinite(t):
            raise InputError(f"t must be a finite number, not {t}.")
        index = self._lines.index(t)
        piece = self.pieces[index]
        if index and math.isinf(piece.intercept) and t == piece.low:  # the range that has an optimum includes its ends
            return self.pieces[index - 1]
        return piece


def cost_path(
    program: ProgramLike,
    direction: ByColumn,
    *,
    bounds: tuple[float, float] = (0.0, 1.0),
    cost: ByColumn | None = None,
    sense: Sense | None = None,
    time_limit: float | None = None,
    encoding: str = "utf-8",
    **reading: Any,
) -> CostPath:
    """Optimise `(c + t * direction) @ x` for every t between `bounds`, exactly.

    Args:
        program: An MPS or LP file; a highspy, Pyomo or PuLP model; or a dict of `scipy.optimize.linprog`'s arguments
            (`c`, `A_ub`, `b_ub`, `A_eq`, `b_eq`, `bounds`, `integrality`), whose columns are x0, x1 and so on.
        direction: A number for each column, or `{column: number}` with 0 for the columns left out. Or the file
            of a table with the columns' names as its ids and one column of numbers, or a list of such dicts and files.
        bounds: The least and greatest t. Either may be infinite.
        cost: Replaces the program's c: all of it, or the columns that a dict or a table names.
        sense: "min" or "max", for a program that does not say which. The MPS files of GLPK and CPLEX do not.
        time_limit: Seconds. When they pass, a warning and `unproven` say where the path may not be the best.
        encoding: That of text files.
        **reading: How to read a table: `id`, `columns`, `ignore`, `header`, `decimal` and `sheet`.

    Raises:
        InputError: The program cannot be read, is infeasible, or is not linear.
    """
    try:
        low, high = map(float, bounds)
    except (TypeError, ValueError) as error:
        raise InputError(f"The bounds must be two numbers, the least and the greatest t, not {bounds!r}.") from error
    if not low < high:
        raise InputError(f"The bounds run from {low:g} to {high:g}. Give the lower one first.")
    named = _with_sense(read_program(program, encoding), sense)
    c, d = named.costs({} if cost is None else cost, direction, ReadOptions(encoding=encoding, **reading))
    moving = {named.columns[j]: float(d[j]) for j in np.flatnonzero(d)}
    return replace(_path(named, c, d, low, high, time_limit), direction=moving, source=named.name)


def _with_sense(named: NamedProgram, sense: Sense | None) -> NamedProgram:
    """The program in the sense that the user gives, or else in the file's, if that can be trusted."""
    if sense is not None:
        checks.choice("sense", sense, ("min", "max"))
        is_negated = named.sense_lost_by == "CPLEX" and sense == "max"
        return named.negated_to_maximum() if is_negated else replace(named, sense=sense)
    remedy = "Give ", Option("sense", "min"), " or ", Option("sense", "max"), ", or write an LP file."
    if named.sense_lost_by == "GLPK":
        raise InputError(f"{named.name} is from GLPK, whose MPS files omit the sense and any constant term. ", *remedy)
    if named.sense_lost_by == "CPLEX":
        doubt = f"{named.name} is read as a minimum, but CPLEX also writes a maximum so, with its costs negated. "
        warnings.warn(PivotfitWarning(doubt, *remedy), stacklevel=3)
    return named


def _path(named: NamedProgram, c: Floats, d: Floats, low: float, high: float, time_limit: float | None) -> CostPath:
    """The pieces in the user's sense, with an unbounded one at either end that needs it."""
    deadline = time.monotonic() + checks.seconds("time_limit", time_limit)
    maximize = named.sense == "max"
    sign = -1 if maximize else 1
    found = lower_envelope(replace(named.program, cost=sign * c), sign * d, low, high, deadline)
    unbounded = CostPiece(low, high, -sign * math.inf, 0.0)
    if found is NoOptimum.INFEASIBLE:
        raise named.infeasible(deadline)
    if isinstance(found, NoOptimum):
        return CostPath((unbounded,), named.columns, maximize)
    knots = found.knots
    pieces = [replace(unbounded, high=knots[0])] if low < knots[0] else []
    for p in range(len(found.vertices)):
        x = found.vertices[p]
        pieces.append(
            CostPiece(knots[p], knots[p + 1], float(c @ x + named.program.offset), float(d @ x), found.vertices, p)
        )
    if knots[-1] < high:
        pieces.append(replace(unbounded, low=knots[-1]))
    if found.unproven:
        start, end = found.unproven
        doubt = f"The time ran out: for t from {start:g} to {end:g}, the solutions are feasible but not proven best. "
        warnings.warn(PivotfitWarning(doubt, "Raise ", Option("time_limit"), "."), stacklevel=3)
    return CostPath(tuple(pieces), named.columns, maximize, found.unproven)

"""The exact path of a kinked program: the bases of the parametric simplex, merged into pieces."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import SolverError
from pivotfit.lp.certificate import CERTIFIED, negligible
from pivotfit.lp.kinked import KinkedProgram
from pivotfit.lp.pieces import Pieces
from pivotfit.progress import announce
from pivotfit.solvers.simplex.last_resort import is_small
from pivotfit.solvers.simplex.optimum import optimise, solve
from pivotfit.solvers.simplex.parametric import Line, alike, pivot_along, solve_along
from pivotfit.solvers.simplex.pivot_log import BasisHistory, Measure, PivotLog, Summaries

# A basis that is optimal over less than this share of the parameter's value only passes through a breakpoint.
_NO_LENGTH = 1e-12
# The slopes of a concave function fall. The perturbation can make one rise by up to this share: that is no new piece.
_NOISE = 3e-8


@dataclass(frozen=True)
class KinkedPath:
    """Pieces in ascending order, each with one of its bases."""

    pieces: Pieces
    summaries: Summaries
    measures: Floats | None
    basis: Callable[[int], Ints]  # a piece's, for `solve`


def path(program: KinkedProgram, line: Line, low: float, high: float, measure: Measure | None = None) -> KinkedPath:
    """Every piece from `low` to `high`, certified at both ends."""
    start, stop = (high, low) if line.parameter == "lam" else (low, high)  # an optimum is cheap at the sparse end
    try:
        first = solve(program, *line.point(start))
        simplex = first._simplex
        batches = pivot_along(simplex, line, start, stop, solutions=measure is not None)
        found = _joined(program, line, start, _announced(batches, line, start, stop), measure)
        simplex.load(simplex.members())
        for t, optimum in (start, first.vertex.objective), (stop, optimise(simplex, *line.point(stop)).objective):
            if abs(found.pieces.value(t) - optimum) > CERTIFIED * max(optimum, negligible(program, line.point(t)[1])):
                raise line.lost_at(t)
    except SolverError:
        if not is_small(program):
            raise
        return _joined(program, line, low, solve_along(program, line, low, high), measure)
    return found


def _announced(
    batches: Iterable[tuple[PivotLog, Floats]], line: Line, start: float, stop: float
) -> Iterator[tuple[PivotLog, Floats]]:
    """Progress is measured on a log axis."""
    task, floor = f"Tracing the path in {line.parameter}", 1e-6 * max(start, stop) * (min(start, stop) == 0)
    for logged, ends in batches:
        covered, whole = np.log((np.array([ends[-1], stop]) + floor) / (start + floor))
        announce(task, min(float(covered / whole), 0.99))
        yield logged, ends
    announce(task, 1.0)


def _joined(
    program: KinkedProgram,
    line: Line,
    start: float,
    batches: Iterable[tuple[PivotLog, Floats]],
    measure: Measure | None,
) -> KinkedPath:
    bases, ends = BasisHistory(measure), [np.array([start])]
    for logged, reached in batches:
        bases.add(logged)
        ends.append(reached)
    knots, summaries = np.concatenate(ends), bases.summaries()
    way = 1 if knots[-1] > start else -1
    pieces, chosen = _merge(line, knots[::way], summaries[::way], line.usual_loss(program))
    basis_of = np.arange(len(bases))[::way][chosen]
    described = Summaries(*summaries[basis_of].T)
    return KinkedPath(pieces, described, bases.measures(basis_of), partial(bases.members, basis_of))


def _merge(line: Line, knots: Floats, summaries: Floats, usual: float) -> tuple[Pieces, Ints]:
    """The pieces of ascending bases, and for each piece its longest basis."""
    lengths = np.diff(knots)
    # Columns in units far apart have real breakpoints at values of λ as far apart, so only C has a floor near 0.
    size = knots[1:] if knots[0] > 0 or line.parameter == "lam" else np.maximum(knots[1:], 1e-3 * knots[-1])
    kept = np.flatnonzero((lengths > _NO_LENGTH * size) | (lengths == lengths.max()))
    lines = line.objectives(summaries[kept])
    neighbours = lines[:, :-1], lines[:, 1:], knots[kept[1:] + 1], usual
    noise = (lines[1, 1:] >= np.minimum.accumulate(lines[1, :-1])) & alike(*neighbours, within=_NOISE)
    opens = np.append(True, ~(alike(*neighbours) | noise))
    longest = np.lexsort((-lengths[kept], opens.cumsum()))[opens]
    merged = np.concatenate([knots[:1], knots[kept[opens][1:]], knots[-1:]])
    return Pieces(line.parameter, merged, *lines[:, opens]), kept[longest]

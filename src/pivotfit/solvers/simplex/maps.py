"""The exact map of a kinked program: the polygons of its optimal bases in a box of (λ, C), merged into regions."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option, SolverError
from pivotfit.lp.kinked import KinkedProgram
from pivotfit.lp.polygons import Polygons, hull
from pivotfit.progress import announce
from pivotfit.solvers.simplex import envelope, working_sets
from pivotfit.solvers.simplex.core.enumeration import MOST_CORNERS, UNKNOWN, Search, enumerate_regions
from pivotfit.solvers.simplex.core.state import FINISHED, FULL
from pivotfit.solvers.simplex.core.summary import FIXED, LOSS, PENALTY
from pivotfit.solvers.simplex.core.tolerances import MAP_PIVOT
from pivotfit.solvers.simplex.engine import Simplex
from pivotfit.solvers.simplex.last_resort import is_small
from pivotfit.solvers.simplex.optimum import optimise
from pivotfit.solvers.simplex.pivot_log import BasisHistory, Measure, PivotLog, Summaries, empty_buffers

_IDLE_PIVOTS = 100_000  # a search that finds nothing for this long, beyond its way back, is lost among ties
_LONGEST = 4096
_FEW_SAMPLES, _MANY_SAMPLES, _SAMPLE_PIVOTS = 24, 192, 128
# A short search meets large regions first, so a few samples give at least the first of these shares of the true
# number of regions, and many give from the second to the third.
_ROUGH, _LEAST, _MOST = 0.25, 0.6, 0.9
_LONG_SEARCH = 50_000_000  # regions × rows; a search of that size takes over ten seconds
_PERTURBATIONS = 3  # that are tried in turn
_FEW_REGIONS = 2_000  # a map of more is too slow to find from solves alone
_SAME_PLANE = 1e-8  # of the objective: polygons whose planes are this close hold one model
_EQUAL_PLANE = 1e-10  # and these differ only by rounding
_UNCOVERED = 5e-7  # of the box: the most that the regions' areas may miss it by
_BASES_A_REGION = 4  # degenerate data has several bases to a region; the search stops at this many
_TASK = "Mapping lam and C"


@dataclass(frozen=True)
class Box:
    """Positive, ascending bounds."""

    lam: tuple[float, float]
    C: tuple[float, float]

    @property
    def area(self) -> float:
        return float(np.diff([self.lam, self.C]).prod())

    @property
    def corners(self) -> Floats:
        (left, right), (bottom, top) = self.lam, self.C
        return np.array([[left, bottom], [right, bottom], [right, top], [left, top]], float)

    def share_of(self, polygons: Polygons) -> float:
        """About how much of the box the polygons cover, on log axes."""
        covered = np.abs(Polygons(np.log(polygons.corners), polygons.starts).areas()).sum()
        return float(covered / np.diff(np.log([self.lam, self.C])).prod())

    def point(self, across: float, up: float) -> tuple[float, float]:
        """The (λ, C) at these shares of the sides, on log axes."""
        (left, right), (bottom, top) = self.lam, self.C
        return left * (right / left) ** across, bottom * (top / bottom) ** up


def _optimal_bases(
    simplex: Simplex, box: Box, solutions: bool, start: tuple[float, float] = (0.51, 0.47), length: int = _LONGEST
) -> Iterator[tuple[PivotLog, Polygons]]:
    """Every basis that is optimal on some area of the box, with its polygon, beginning at the box's point `start`."""
    point, program = box.point(*start), simplex.program
    simplex.scalars.pivot = MAP_PIVOT
    if working_sets.suits(program, point[1]):
        simplex.load(working_sets.approach(simplex, *point, simplex.members()))
    optimise(simplex, *point)
    if not simplex.at_optimum:
        raise _incomplete(1.0)
    simplex.set_costs(np.eye(4, 3))
    ties = np.random.default_rng(0).uniform(1, 2, program.shape[1])
    simplex.state.prices.cost[3, : len(ties)] = ties * (program.fixed + program.penalty)
    outline = np.column_stack([box.corners, np.zeros((4, 2))])
    moves, counters = np.array([[0, 0, 0], [0, 0, UNKNOWN]], np.int64), np.array([2, 0, 1], np.int64)
    scratch = np.empty((4 * program.shape[1], 5)), np.empty((2, 2 * MOST_CORNERS, 4))
    search, status = Search(outline, moves, np.array([point, point]), np.zeros(1, np.int64), counters, *scratch), None
    idle = found = 0  # pivots since the last polygon, and polygons
    while status != FINISHED:
        if status == FULL:
            simplex.enlarge()
        first, log = simplex.members(), empty_buffers(simplex, solutions, length)
        search = _with_room(search, len(log.swaps))
        sizes, corners = np.empty(len(log.swaps), np.int64), np.empty((4 * len(log.swaps) + MOST_CORNERS, 2))
        status, count = enumerate_regions(program.matrix, simplex.state, search, log, sizes, corners)
        lines = np.flatnonzero(sizes[:count])
        idle, found = 0 if len(lines) else idle + count, found + len(lines)
        if idle > _IDLE_PIVOTS + 2 * (simplex.scalars.pivots - idle):
            raise _incomplete(1.0, found // _BASES_A_REGION)
        if len(lines):
            yield PivotLog.of(first, log, lines), Polygons.of_sizes(corners[: sizes[lines].sum()].copy(), sizes[lines])


def _has_more_regions(simplex: Simplex, box: Box, count: int) -> bool:
    """Whether samples show that the box has over `count` regions, without searching all of it.

    A few samples settle most boxes. One that may be near the limit gets many more. Where doubt remains, a short search
    may go on and count, but a long one is refused now rather than at its end.
    """
    rough = _estimate_regions(simplex, box, _FEW_SAMPLES, count)
    if not _ROUGH * count < rough <= count:
        return rough > count
    enough = count * (_LEAST if count * simplex.program.shape[0] >= _LONG_SEARCH else _MOST)
    return _estimate_regions(simplex, box, _MANY_SAMPLES, enough) > enough


def _estimate_regions(simplex: Simplex, box: Box, samples: int, enough: float) -> float:
    """A low estimate of their number, which stops once it is over `enough`.

    A short search from each of some evenly spread points measures how densely regions lie there. The two densest
    samples count only as much as the third.
    """
    densities, estimate, task = [0.0, 0.0], 0.0, "Estimating the number of regions"
    for index, up in enumerate(np.arange(samples) * 0.618034 % 1):
        announce(task, index / samples)
        start = (1 - (index + 0.5) / samples, 0.02 + 0.96 * up)
        for logged, polygons in islice(_optimal_bases(simplex, box, False, start, _SAMPLE_PIVOTS), 1):
            densities.append(_count_models(logged) / box.share_of(polygons))
        if (estimate := float(np.minimum(densities, sorted(densities)[-3:][0]).sum()) / samples) > enough:
            break
    announce(task, 1.0)
    return estimate


def _count_models(logged: PivotLog) -> int:
    """About how many different models the bases hold, judged by their objectives at λ = C = 1."""
    return len(np.unique(logged.summaries[:, [FIXED, PENALTY, LOSS]].sum(axis=1).round(8)))


def _with_room(search: Search, lines: int) -> Search:
    """Grow the stack and the hash set, so that a batch of `lines` pivots cannot fill them."""
    depth, keys, _ = search.counters
    if (needed := depth + 5 * lines + 2 * MOST_CORNERS) > len(search.moves):
        moves, probes = np.resize(search.moves, (2 * needed, 3)), np.resize(search.probes, (2 * needed, 2))
        search = search._replace(moves=moves, probes=probes)
    if 2 * (keys + lines) > len(search.seen):
        search = search._replace(seen=_hash_set(search.seen[search.seen != 0], 8 * int(keys + lines)))
    return search


def _hash_set(keys: Ints, size: int) -> Ints:
    """The keys, placed by linear probing as `enumerate_regions` looks them up."""
    seen = np.zeros(1 << size.bit_length(), np.int64)
    at = keys & (len(seen) - 1)
    while len(keys):
        free = seen[at] == 0
        seen[at[free]] = keys[free]
        waiting = seen[at] != keys
        keys, at = keys[waiting], (at[waiting] + 1) & (len(seen) - 1)
    return seen


@dataclass(frozen=True)
class KinkedMap:
    polygons: Polygons
    planes: Floats  # (regions, 3): the objective is planes @ (1, λ, C)
    summaries: Summaries
    measures: Floats | None
    basis: Callable[[int], Ints]  # a region's, for `solve`


def map(program: KinkedProgram, box: Box, max_regions: int, measure: Measure | None = None) -> KinkedMap:
    """Find every region of the box, and check that their areas sum to its own."""
    simplex = Simplex(program)
    simplex.store_kernel()
    failures: list[SolverError] = []
    for seed in range(_PERTURBATIONS):  # where rounding rivals the perturbation, the search can lose its way
        simplex.restart(seed)
        try:
            if 4 * program.shape[0] ** 2 > max_regions and _has_more_regions(simplex, box, max_regions):
                raise _too_many(max_regions)
            return _joined(_optimal_bases(simplex, box, solutions=measure is not None), box, max_regions, measure)
        except SolverError as error:
            failures.append(error)
    if not is_small(program) or any(isinstance(error, _LargeAndIncomplete) for error in failures):
        raise failures[-1]
    announce(_TASK)
    found = envelope.over(program, box.corners, max_regions)
    parts = ((logged, Polygons(corners, np.array([0, len(corners)]))) for logged, corners in found)
    return _joined(parts, box, max_regions, measure)


def _joined(
    found: Iterable[tuple[PivotLog, Polygons]], box: Box, max_regions: int, measure: Measure | None
) -> KinkedMap:
    bases, parts, covered, models = BasisHistory(measure), [], 0.0, 0
    for logged, polygons in found:
        bases.add(logged)
        parts.append(polygons)
        models += _count_models(logged)
        if models > 1.1 * max_regions + 1000 or len(bases) > _BASES_A_REGION * max_regions + 100_000:
            raise _too_many(max_regions)
        covered += box.share_of(polygons)
        announce(_TASK, min(covered, 0.99))

    if not parts:
        raise _incomplete(1.0)
    summaries = bases.summaries()
    planes = summaries[:, [FIXED, PENALTY, LOSS]]
    polygons, basis_of = _merge(Polygons.joined(parts), planes, box)
    if len(polygons) > max_regions:
        raise _too_many(max_regions)
    if (missed := abs(polygons.areas().sum() / box.area - 1)) > _UNCOVERED:
        raise _incomplete(missed, len(polygons))
    announce(_TASK, 1.0)
    described = Summaries(*summaries[basis_of].T)
    return KinkedMap(polygons, planes[basis_of], described, bases.measures(basis_of), partial(bases.members, basis_of))


def _incomplete(missed: float, regions: int = 0) -> SolverError:
    return (_LargeAndIncomplete if regions > _FEW_REGIONS else SolverError)(
        f"The regions miss the box by {missed:.1e} of its area: the kernel is too close to singular for an exact map. "
        "Round rows that nearly repeat, raise the lower bound of lam, or trace a few paths instead."
    )


class _LargeAndIncomplete(SolverError):
    """The search found too many regions for solves alone to take over."""


def _too_many(max_regions: int) -> InputError:
    return InputError(
        "The map has about as many regions as ",
        Option("max_regions", max_regions),
        " allows, or more; their number grows as the square of the rows. Choose a smaller box, or trace a few paths.",
    )


def _same_planes(planes: Floats, polygons: Polygons, among: Ints, within: float) -> Iterator[Ints]:
    """The groups of two or more of these polygons that have one plane."""
    order = among[np.argsort(planes[among] @ np.array([1.0, math.pi / 4, math.e / 2]))]
    at = np.c_[np.ones(len(order)), polygons.corners[polygons.starts[order]]][1:]
    apart = (np.abs(np.diff(planes[order], axis=0)) * at).sum(axis=1)
    starts = np.flatnonzero(np.r_[True, apart > within * (np.abs(planes[order[1:]]) * at).sum(axis=1), True])
    for group in np.flatnonzero(np.diff(starts) > 1):
        yield order[starts[group] : starts[group + 1]]


def _merge(polygons: Polygons, planes: Floats, box: Box) -> tuple[Polygons, Ints]:
    """The regions, and for each its largest part.

    The optimum is concave, so a model that is optimal on some polygons is so on their hull. That counts once the parts
    that overlap, and fills the holes that rounding leaves among the thousands of bases of a degenerate model. But where
    planes are only nearly the same, a gap between their polygons belongs to other models.
    """
    areas, alone = polygons.areas(), np.ones(len(polygons), bool)
    hulls, largest, nothing = [], [], 1e-3 * _UNCOVERED * box.area
    uncovered = box.area - areas.sum()
    for within in _SAME_PLANE, _EQUAL_PLANE:
        for group in _same_planes(planes, polygons, np.flatnonzero(alone), within):
            corners, area = hull(polygons.take(group).corners)
            gap, holes = area - areas[group].sum(), max(uncovered, 0.0) * (within == _EQUAL_PLANE)
            if gap < nothing + 1.01 * holes:
                alone[group], uncovered = False, uncovered - gap
                hulls.append(Polygons(corners, np.array([0, len(corners)])))
                largest.append(group[areas[group].argmax()])
    singles = np.flatnonzero(alone)
    return Polygons.joined([polygons.take(singles), *hulls]), np.append(singles, largest).astype(np.int64)

"""Plans that no other dominates, spread over the trade-offs between several costs.

Each cost is scaled by its range among the plans found so far. Optima under random weights come first.
They are only the corners of the frontier, so the widest gaps between them are filled next, which reaches the flat faces
of a linear program and the hollows of an integer one. If there are still too few, the search goes through the zones
that no known plan dominates, which finds all that are left. A solver that takes only costs can give only corners.
"""

import heapq
import math
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from scipy.spatial.distance import cdist

from pivotfit.arrays import Floats
from pivotfit.objective.embedding.score import Metrics
from pivotfit.planning.pace import Job, Pace
from pivotfit.planning.planner import Aim, Found, Planner

Jobs: TypeAlias = Iterator[tuple[Any, Job]]

# Two plans are different if some scaled cost differs by this much.
_DIFFERENT = 1e-4
# Every cost gets at least this weight, so that no optimum is dominated; and this much where solves are cut short.
_LEAST_WEIGHT, _LEAST_ROUGH_WEIGHT = 1e-3, 0.03
# A hard program's solves stop within this share of the costs' ranges from their optimum.
_GAP = 0.01
# The next weights, or the widest gap, are chosen among this many random ones.
_DRAWS = 500
# Of the Dirichlet distribution of weights. Below 1, one cost often counts far more than another, as it does for people.
_CONCENTRATION = 0.5
# Each plan that is wanted allows this many zones to be found empty, and this many to be split.
_EMPTY_ZONES, _SPLITS = 10, 2_000
# A range under this share of a cost's size is rounding error.
_ROUNDING = 1e-9


class Frontier:
    """A search for n plans, of which some may be `known`. `plans` holds those that no other found dominates."""

    def __init__(self, planner: Planner, n: int, deadline: float, known: Iterable[Metrics] = ()) -> None:
        self._planner, self._n, self._k = planner, n, len(planner.criteria.columns)
        self._ideal, self._scale = np.full(self._k, np.inf), np.ones(self._k)
        self.plans = [Found(metrics) for metrics in known]
        self._values = [planner.criteria.as_costs(found.metrics) for found in self.plans]
        self._repeats = Counter[Found]()
        self.pace = Pace([planner], deadline, 3 * n // 2 + self._k)

    def search(self, rng: np.random.Generator) -> Generator[Found | None, None, None]:
        """Find more than n plans to choose from, or all that there are. After each solve it yields what is new."""
        if len(self.plans) <= self._k:
            yield from self._extremes() if self._planner.takes_limits else self._near_extremes()
        self._rescale(self._values)
        corners, gaps = self._corners(rng), self._gaps(rng)
        for start, found in self.pace.run(self._in_turn(corners, gaps) if self._planner.takes_limits else corners):
            if (new := self._add(found)) and start:
                self._rescale(self._values)
            elif start:
                self._repeats[start] += 1
            yield new
        if self._planner.takes_limits:
            yield from self._zones()

    def spread_out(self) -> list[Found]:
        """n of the plans: the one nearest the ideal, and then each time the one farthest from those taken."""
        if not self.plans:
            return []
        points = self._points()
        taken = [int(np.linalg.norm(points, axis=1).argmin())]
        distance = np.full(len(points), np.inf)
        while len(taken) < min(self._n, len(points)):
            distance = np.minimum(distance, np.linalg.norm(points - points[taken[-1]], axis=1))
            taken.append(int(distance.argmax()))
        return [self.plans[p] for p in taken]

    def _extremes(self) -> Iterator[Found | None]:
        """For each cost, the least that it can be; and then a plan with that, and the others as low as can be."""
        own = np.eye(self._k)
        solved = self.pace.run((k, self._job(Aim(own[k]), gap=0.0)) for k in range(self._k))
        alone = {k: found for k, found in solved if found}
        values = {k: self._planner.criteria.as_costs(found.metrics) for k, found in alone.items()}
        self._rescale(list(values.values()))
        aims = {k: Aim(1 / self._scale / self._k, np.where(own[k], values[k], np.inf)) for k in alone}
        yield from self._added((k, self._job(aim, alone[k])) for k, aim in aims.items())

    def _near_extremes(self) -> Iterator[Found | None]:
        """The same by costs alone. A first plan gives an idea of each metric's size."""
        yield from self._added(iter([(None, self._job(Aim(np.ones(self._k))))]))
        self._rescale(self._values[-1:])
        weights = (np.eye(self._k) + _LEAST_WEIGHT / 10) / self._scale
        yield from self._added((None, self._job(Aim(each))) for each in weights)

    def _in_turn(self, corners: Jobs, gaps: Jobs) -> Jobs:
        """The corners and then the gaps. A hard program's rough corners often repeat, so there two gaps follow each."""
        for corner in corners:
            yield corner
            yield from islice(gaps, 2 * self.pace.is_hard)
        yield from islice(gaps, max(self._n // 3, 4 * self._n // 3 - len(self.plans)))

    def _corners(self, rng: np.random.Generator) -> Jobs:
        """Optima under random weights. One plan is often best under most weights, so draws from it get rarer."""
        for solves in range(3 * self._n):
            enough = len(self.plans) >= self._n
            if (enough and self.pace.is_hard) or (
                solves >= 3 * self._n // 2 and (enough or self._planner.takes_limits)
            ):
                return
            least = _LEAST_ROUGH_WEIGHT if self.pace.is_hard else _LEAST_WEIGHT
            draws = rng.dirichlet(np.full(self._k, _CONCENTRATION), _DRAWS) + least
            best_known = (draws @ self._points().T).argmin(axis=1)
            tries = np.array([1 + self._repeats[found] for found in self.plans])
            chance = 1 / np.bincount(best_known)[best_known] / tries[best_known] ** 2
            drawn = rng.choice(_DRAWS, p=chance / chance.sum())
            start = self.plans[best_known[drawn]]
            yield start, self._job(Aim(draws[drawn] / self._scale), start)

    def _gaps(self, rng: np.random.Generator) -> Jobs:
        """Aim each time midway between two plans, where that is farthest from all plans and earlier aims."""
        aims = np.empty((0, self._k))
        while not (self.pace.is_hard and len(self.plans) >= self._n):
            points = self._points()
            middles = points[rng.integers(len(points), size=(2, _DRAWS))].mean(axis=0)
            room = cdist(middles, np.vstack([points, aims])).min(axis=1)
            if room.max() < _DIFFERENT:
                return
            aims = np.vstack([aims, middles[room.argmax()]])
            yield None, self._nearest(aims[-1], np.full(self._k, np.inf))

    def _zones(self) -> Iterator[Found | None]:
        """A zone holds the points that lie below its corner in every cost. A plan inside splits it into K."""
        whole, wanted = (math.inf,) * self._k, self._n
        zones, met, empty = [(0.0, whole)], {whole}, 0
        while zones and len(self.plans) < wanted and len(met) < _SPLITS * wanted:
            if empty >= (1 if self.pace.is_hard else _EMPTY_ZONES) * wanted:
                return
            corner = np.array(heapq.heappop(zones)[1])
            points = self._points()
            inside = points[(points < corner - _DIFFERENT).all(axis=1)]
            if not len(inside):
                [new] = self._added(iter([(None, self._nearest(np.minimum(corner, 1), corner))]))
                yield new
                if new is None:
                    empty += 1
                    continue
                inside = self._points()[-1:]
            for k, value in enumerate(inside[np.argmin(inside.max(axis=1))]):
                part = (*corner[:k], value, *corner[k + 1 :])
                if value > 2 * _DIFFERENT and part not in met:
                    met.add(part)
                    heapq.heappush(zones, (-np.minimum(part, 1).prod(), part))

    def _nearest(self, target: Floats, corner: Floats) -> Job:
        """For the plan in a zone whose greatest excess over `target` is least."""
        most, aimed = (self._ideal + self._scale * point for point in (corner - 2 * _DIFFERENT, target))
        least = _LEAST_ROUGH_WEIGHT * 3 if self.pace.is_hard else _LEAST_WEIGHT
        return self._job(Aim(least / self._scale, most, (aimed, self._scale)))

    def _job(self, aim: Aim, start: Found | None = None, gap: float = _GAP) -> Job:
        begin = start if start and start.raw is not None else None
        return lambda deadline, is_hard: self._planner.cheapest(aim, deadline, gap * is_hard, begin)

    def _added(self, jobs: Jobs) -> Iterator[Found | None]:
        return (self._add(found) for _, found in self.pace.run(jobs))

    def _add(self, found: Found | None) -> Found | None:
        """Keep a plan that is clearly better than each known one in some cost, and drop those that it dominates."""
        if found is None:
            return None
        values = self._planner.criteria.as_costs(found.metrics)
        leads = (np.reshape(self._values, (-1, self._k)) - values) / self._scale
        is_new = bool((leads > _DIFFERENT).any(axis=1).all())
        if is_new:
            kept = np.flatnonzero((leads < 0).any(axis=1))
            self.plans = [*(self.plans[p] for p in kept), found]
            self._values = [*(self._values[p] for p in kept), values]
            self._ideal = np.minimum(self._ideal, values)
        self.pace.judge(found, is_new)
        self.pace.left = 3 * (self._n - len(self.plans)) // 2 + 2
        return found if is_new else None

    def _rescale(self, values: Sequence[Floats]) -> None:
        self._ideal = np.minimum(self._ideal, np.min(values, axis=0))
        ranges, size = np.ptp(values, axis=0), np.where(self._ideal, np.abs(self._ideal), 1.0)
        self._scale = np.where(ranges > _ROUNDING * size, ranges, size)

    def _points(self) -> Floats:
        """The plans' scaled costs, with the ideal at 0."""
        return np.asarray((np.array(self._values) - self._ideal) / self._scale)

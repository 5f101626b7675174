"""The weights under which approved plans were nearest to optimal: inverse optimisation, by cutting planes.

With y_i an approved plan's costs and z any other plan of the same problem, its shortfall under the weights w is

    s_i(w) = max_z w·(y_i - z) ≥ 0.

This is Yoshizumi's loss, with y_i as the winner. The optimiser supplies the z, as it solves under the weights so far.
Shortfalls are measured against w·e, where e is each metric's range. But all the weight could then go to a metric that
was seldom given up, so e is at most a few times that by which the approved plans miss the metric's own optimum.

Those relative shortfalls are taken to follow a gamma distribution, with an unknown mean, and a shape k ≥ 1 from their
moments. N decisions then count as (d + Σ s_i / w·e)^(-kN). The logarithms of the weights, on metrics scaled by their
ranges, have a normal prior.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import partial

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import SolverError
from pivotfit.planning.pace import Job, Pace
from pivotfit.planning.planner import Aim, Found, Planner, Unbounded
from pivotfit.progress import announce

PRIOR_SD = 1.3
_TASK = "Solving the past problems"
_DRAWS, _MOVES = 500, 25
_SOLVES, _ROUNDS = 320, (6, 30)  # the solves to aim for in all, and the fewest and most for each problem
_IDLE_SOLVES = 15  # with no new plan, after which there are no more rounds
_LAST_ROUNDS = 4  # under the estimate itself
_PROBED = 5  # problems, in which each metric's own optimum is found
_LEAST_WEIGHT = 1e-4
# A mean relative shortfall under this is no closer a fit than one of 0.
_EXACT = 1e-5
# A few sloppy decisions often fit some weights exactly, by luck. So the draws, but not the estimate, add
# this much shortfall, d, to their total.
_DOUBT = 0.03
_MOST_SHAPE = 3  # beyond this, the intervals of sloppy planners were too narrow in simulations
_MOST_GAIN = 8
# A draw is a stray if its log density is this much, and 1 for each weight, below the median.
_STRAY = 5
# Plans that fall short by less than this share of the ranges leave nothing for another direction to explain.
_CLOSE = 0.005
_GAP = 0.002


class Inverse:
    """`rivals` has each problem's plans so far, and `draws` (D, K) the weights, in raw units."""

    def __init__(self, planners: Sequence[Planner], approved: Floats, pace: Pace, rng: np.random.Generator) -> None:
        self._planners, self.approved, self._pace, self._rng = planners, approved, pace, rng
        self.rivals: list[list[Found]] = [[] for _ in planners]
        self.leads: list[Floats] = [np.zeros((1, approved.shape[1])) for _ in planners]  # y_i - z, from z = y_i
        self._counted = list(range(len(planners)))
        size = np.abs(approved).mean(axis=0)
        self.scale = np.where(size > 0, size, 1.0)
        self._logs = rng.normal(0, PRIOR_SD, (_DRAWS, len(size)))
        self._solves: list[tuple[int, Floats, Floats]] = []
        self.rounds = int(np.clip(_SOLVES // len(planners), *_ROUNDS))

    @property
    def draws(self) -> Floats:
        shares = np.exp(self._logs)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True) / self.scale)

    def shortfalls(self, weights: Floats) -> Floats:
        """(..., N) of weights (..., K)."""
        starts = np.cumsum([0, *map(len, self.leads[:-1])])
        return np.asarray(np.maximum.reduceat(weights @ np.vstack(self.leads).T, starts, axis=-1))

    @property
    def excess(self) -> Floats:
        """(K,) by how much the approved plans miss each metric's own optimum, on average."""
        each = np.array([leads.max(axis=0) for leads in self.leads])
        return np.asarray(np.maximum(each.mean(axis=0), each[self._probed].mean(axis=0)))

    def overshoots(self) -> Floats:
        """(N,) the most by which an approved plan costs less than its problem's optimum, as a share of the ranges."""
        most = np.zeros(len(self.leads))
        for i, weights, lead in self._solves:
            most[i] = max(most[i], -weights @ lead / (weights @ self.scale))
        return most

    def probe(self) -> None:
        """Find the metrics' ranges and optima."""
        everyone, alone = range(len(self.leads)), np.eye(len(self.scale)) + _LEAST_WEIGHT
        self._solve([(i, 1 / self.scale) for i in everyone])
        self._solve([(i, weights / self.scale) for weights in alone for i in everyone[self._probed]])
        ranges = np.array([np.ptp(leads, axis=0) for leads in self.leads])
        usual = np.maximum(ranges[self._probed].mean(axis=0), ranges.mean(axis=0))
        self.scale = np.where(usual > 1e-9 * self.scale, usual, self.scale)

    def fit(self) -> None:
        """Solve under the draws, which shows where their spread is wrong; and at last under their mean."""
        everyone, idle = self._counted, 0
        try:
            for turn in range(self.rounds):
                announce(_TASK, turn / (self.rounds + _LAST_ROUNDS))
                self._move()
                drawn = self._rng.choice(self.draws, len(everyone))
                idle = 0 if self._solve(list(zip(everyone, drawn, strict=True))) else idle + len(everyone)
                if idle >= _IDLE_SOLVES and turn >= _ROUNDS[0]:
                    break
            for _ in range(_LAST_ROUNDS):
                self._move()
                if not self._solve([(i, self.draws.mean(axis=0)) for i in everyone]):
                    return
        finally:
            announce(_TASK, 1.0)
        self._move()

    def settle(self) -> None:
        """Bring the draws up to date, after a fit that was cut short."""
        for _ in range(8):
            self._move()

    def widened(self) -> Floats:
        """Draws that allow for a close fit being luck."""
        wider = copy(self)
        for _ in range(6):
            wider._move(_DOUBT)
        return wider.draws

    def is_reversed(self, k: int) -> bool:
        """Whether a metric that has little weight explains the plans far better with its sign turned."""
        shares = self.draws.mean(axis=0) * self.scale
        problems = self._counted[:: -(-len(self._counted) // (2 * _PROBED))]
        now = self.shortfalls(shares / self.scale)[problems].sum()
        if shares[k] > 0.5 / len(shares) or now < _CLOSE * len(problems):
            return False
        for share in np.array([0.5, 1.5]) / len(shares):
            weights = np.where(np.arange(len(shares)) == k, -share, shares) / (1 - shares[k] + share) / self.scale
            trial = Inverse(self._planners, self.approved, self._pace, self._rng)
            trial.scale, trial.leads = self.scale, list(self.leads)
            with suppress(SolverError, Unbounded):  # as a gain with no lower bound is
                trial._solve([(i, weights) for i in problems])
                if trial.shortfalls(weights)[problems].sum() < now / 2:
                    return True
        return False

    def forget(self, i: int) -> None:
        """The decision no longer counts."""
        self.leads[i] = self.leads[i][:1]
        self._counted.remove(i)

    @property
    def _probed(self) -> slice:
        return slice(None, None, -(-len(self.leads) // _PROBED))

    def _solve(self, tasks: Sequence[tuple[int, Floats]]) -> bool:
        """Whether any plan was new."""

        def solve(i: int, weights: Floats, deadline: float, is_hard: bool) -> Found | None:
            aim = Aim(weights / (np.abs(weights) @ self.scale))
            return self._planners[i].cheapest(aim, deadline, _GAP * is_hard, next(reversed(self.rivals[i]), None))

        jobs: Iterator[tuple[tuple[int, Floats], Job]] = ((task, partial(solve, *task)) for task in tasks)
        any_new = False
        for (i, weights), found in self._pace.run(jobs):
            self._pace.left -= 1
            if found:
                lead = self.approved[i] - self._planners[i].criteria.as_costs(found.metrics)
                self._solves.append((i, weights, lead))
                if (np.abs(self.leads[i] - lead) > 1e-9 * self.scale).any(axis=1).all():
                    self.leads[i], any_new = np.vstack([self.leads[i], lead]), True
                    self.rivals[i].append(found)
        return any_new

    def _move(self, doubt: float = 0.0) -> None:
        """Metropolis steps, each along the difference of two other draws, so that they suit the posterior's shape."""
        excess, n = np.minimum(_MOST_GAIN * self.excess, self.scale), len(self._counted)
        own = self.shortfalls(self.draws.mean(axis=0))[self._counted]
        shape = np.clip(own.mean() ** 2 / own.var() * (n - 3) / n, 1, _MOST_SHAPE) if own.var() else 1
        floor = _EXACT * n + doubt

        def density(logs: Floats) -> Floats:
            weights = np.exp(logs) / self.scale
            relative = self.shortfalls(weights).sum(axis=1) / np.maximum(weights @ excess, 1e-300)
            return np.asarray(-shape * n * np.log(relative + floor) - (logs**2).sum(axis=1) / (2 * PRIOR_SD**2))

        now = density(self._logs)
        near = now > np.median(now) - _STRAY - len(self.scale)  # the others' steps are too short to bring a stray back
        kept = np.where(near, np.arange(_DRAWS), self._rng.choice(np.flatnonzero(near), _DRAWS))
        self._logs, now = self._logs[kept], now[kept]
        for _ in range(_MOVES):
            one, other = (self._rng.permutation(self._logs) for _ in range(2))
            size = self._rng.choice([0.1, 0.3, 0.6], (_DRAWS, 1))
            tried = self._logs + size * (one - other)
            then = density(tried)
            taken = np.log(self._rng.random(_DRAWS)) < then - now
            self._logs[taken], now[taken] = tried[taken], then[taken]

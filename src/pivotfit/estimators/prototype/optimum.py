"""The certified optimum of a program with few columns and any number of rows, with nothing to compile.

At the optimum only about as many rows as there are columns lie on the loss's kink. Newton's method on a rounded kink
finds which rows are near it. HiGHS gets those one by one, and all the others as two sums, one for each side (Portnoy
and Koenker 1997). That is a relaxation, which is exact once no cluster of summed rows lies on both sides of the kink.
Until then, such clusters are split (Park and Klabjan 2016).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.errors import Option, SolverError
from pivotfit.lp import certificate
from pivotfit.lp.kinked import STORED, KinkedProgram, Loss, Matrix
from pivotfit.lp.program import Program
from pivotfit.solvers import highs

_NEAR_A_COLUMN, _NEAR_ROWS = 6, 60  # rows that HiGHS gets one by one, at first
_SPARE_CAPS = 8  # rows under the cap that it gets at first, beyond one for each column
_NEWTON_STEPS, _HALVINGS = 6, 8
_NARROWING = 4  # each round of Newton's method has this many times fewer rows on the rounded part
_SAMPLE = 40_000  # rows for the first rounds
_SOFT_ZERO = 1e-2  # the width over which |x| is rounded
_SETTLED = 0.1  # of the rounded width: a step that moves its rows by less is the last
_ON_KINK = 1e-11


class Optimum(NamedTuple):
    coefficients: Floats
    intercept: float
    objective: float


@dataclass(frozen=True)
class Narrow:
    """minimise  m + lam Σ|θ_k| + Σ weight_i loss(v_i - target_i),  with v_i = sign_i (θ·φ_i + b) ≤ m if `capped`

    The loss has the slope `below` up to 0, and `above` from there.
    """

    phi: Floats  # (K, n)
    sign: Floats
    target: Floats
    weight: Floats
    below: float
    above: float
    lam: float
    capped: bool

    def values(self, x: Floats) -> Floats:
        """For x = (θ, b)."""
        return np.asarray(self.sign * (x[:-1] @ self.phi + x[-1]))

    def summed(self, factors: Floats) -> Floats:
        """The sum of the rows, each times its factor."""
        signed = factors * self.sign
        return np.append(self.phi @ signed, signed.sum())

    def rows(self, rows: Ints) -> Floats:
        return np.asarray(np.vstack([self.phi.take(rows, axis=1), np.ones(len(rows))]) * self.sign[rows])

    def take(self, rows: Ints, factor: float = 1.0) -> "Narrow":
        parts = self.phi.take(rows, axis=1), self.sign[rows], self.target[rows], factor * self.weight[rows]
        return Narrow(*parts, self.below, self.above, self.lam, self.capped)


def solve(program: Narrow, start: Floats) -> Optimum:
    """The optimum, from a guess at (θ, b). Raises unless it is certified."""
    n, near = len(program.sign), _NEAR_ROWS + _NEAR_A_COLUMN * len(start)
    values = program.values(_approach(program, start, near) if n > 2 * near else start)
    residuals, kinked = values - program.target, _kinked(program)
    is_above = residuals > 0
    clusters = _apart(is_above.astype(np.int64), _least(np.abs(residuals), near if n > 2 * near else n))
    caps = _least(-values, len(start) + _SPARE_CAPS) if program.capped else np.zeros(0, np.int64)
    while True:
        claim = _relaxed(program, clusters, is_above, caps)
        if certificate.defect(kinked, program.lam, 1.0, claim) <= certificate.CERTIFIED:
            objective = certificate.objective(kinked, program.lam, 1.0, claim)
            return Optimum(claim.x[:-2], float(claim.x[-2]), objective)
        residuals = claim.values - program.target
        crossed = np.where(is_above, -residuals, residuals) > _ON_KINK
        is_above ^= crossed
        parts, count = 2 * clusters + crossed, clusters.max()
        clusters = _apart(parts, np.flatnonzero(crossed) if crossed.sum() <= near else caps[:0])
        over = np.flatnonzero(claim.values > claim.values[caps].max() + _ON_KINK) if program.capped else caps
        if clusters.max() == count and not len(over):
            raise SolverError("No certified optimum on the learned centres. Try another ", Option("random_state"), ".")
        caps = np.append(caps, over[_least(-claim.values[over], len(caps))])


def _apart(clusters: Ints, rows: Ints) -> Ints:
    """With each of these rows in a cluster of its own, and the clusters numbered from 0 without gaps."""
    clusters[rows] = clusters.max() + 1 + np.arange(len(rows))
    return np.asarray((np.bincount(clusters) > 0).cumsum()[clusters] - 1)


def _relaxed(program: Narrow, clusters: Ints, is_above: Bools, caps: Ints) -> certificate.Claim:
    """The relaxation's solution, through its dual, whose variables are the clusters' slopes and the caps' prices."""
    signed, totals = program.weight * program.sign, np.bincount(clusters, program.weight)
    sums = np.array([np.bincount(clusters, signed * row) for row in (*program.phi, 1.0)])
    # A variable is how far its cluster's slope is from that of its side, so that it is 0 for the two large ones.
    usual = np.full(len(totals), float(program.below))
    usual[clusters[is_above]] = program.above
    prices, given = np.append(np.full(len(program.phi), program.lam), 0.0), sums @ usual
    cost = np.append(np.bincount(clusters, program.weight * program.target) / totals, np.zeros(len(caps)))
    matrix = np.vstack([np.hstack([sums / totals, program.rows(caps)]), np.arange(len(cost)) >= len(totals)])
    dual = Program(
        cost=cost,
        matrix=csc_array(matrix),
        row_low=np.append(-prices - given, -np.inf),
        row_high=np.append(prices - given, 1.0),
        low=np.append((program.below - usual) * totals, np.zeros(len(caps))),
        high=np.append((program.above - usual) * totals, np.full(len(caps), np.inf)),
    )
    found = highs.Model(dual, method="simplex", tolerance=1e-9, equilibrate=False).solve()
    slopes = (usual + found.x[: len(totals)] / totals)[clusters] * program.weight
    x, cap_prices = found.duals[:-1] + 0.0, np.bincount(caps, found.x[len(totals) :], len(slopes)).astype(np.float64)
    values, gradient = program.values(x), np.append(program.summed(slopes + cap_prices), -cap_prices.sum())
    return certificate.Claim(np.append(x, max(values.max(), 0) * program.capped), values, slopes, cap_prices, gradient)


def _kinked(program: Narrow) -> KinkedProgram:
    """The program as the certificate reads it."""
    size, n = program.phi.shape
    return KinkedProgram(
        matrix=Matrix(STORED, program.phi.T, program.phi, program.sign, np.ones(size + 2), np.zeros(size + 2)),
        loss=Loss.through_zero(np.zeros(1), np.array([program.below, program.above])),
        target=program.target,
        weight=program.weight,
        copies=np.ones(n, np.int64),
        threshold=program.target,
        fixed=np.append(np.zeros(size + 1), float(program.capped)),
        penalty=np.append(np.ones(size), [0.0, 0.0]),
        free=range(size + 1),
        capped=program.capped,
    )


def _approach(program: Narrow, x: Floats, near: int) -> Floats:
    """Near the optimum, with the kink rounded over ever fewer rows. Far rows keep their slopes, and drop out."""
    n, fixed = len(program.sign), np.zeros(len(x))
    rounded = n // 3
    if n > 2 * _SAMPLE:
        stride = n // _SAMPLE
        x, rounded = _approach(program.take(np.arange(0, n, stride), stride), x, _SAMPLE // 16), n // 16
    while True:
        residuals = program.values(x) - program.target
        if len(residuals) > 4 * rounded:
            slopes, kept = (
                np.where(residuals > 0, program.above, program.below),
                np.sort(_least(abs(residuals), 3 * rounded)),
            )
            slopes[kept] = 0.0
            fixed, program, residuals = (
                fixed + program.summed(slopes * program.weight),
                program.take(kept),
                residuals[kept],
            )
        width = max(float(np.partition(np.abs(residuals), rounded)[rounded]), 1e-9)
        x = _newton(program, fixed, x, residuals, width)
        if rounded <= near // 2:
            return x
        rounded = max(rounded // _NARROWING, near // 2)


def _newton(program: Narrow, fixed: Floats, x: Floats, residuals: Floats, width: float) -> Floats:
    """Steps on the loss whose slope changes evenly between ±`width`, plus `fixed @ x`."""
    half_jump, mean_slope = (program.above - program.below) / 2, (program.above + program.below) / 2
    prices = np.append(np.full(len(x) - 1, program.lam), 0.0)

    def slopes(residuals: Floats) -> Floats:
        return np.asarray(program.weight * (mean_slope + half_jump / width * residuals.clip(-width, width)))

    def pull(x: Floats) -> Floats:
        return np.asarray(fixed + prices * x / np.hypot(x, _SOFT_ZERO))

    for _ in range(_NEWTON_STEPS):
        inner = np.flatnonzero(np.abs(residuals) < width)
        scaled = program.rows(inner) * np.sqrt(program.weight[inner] * (half_jump / width))
        hessian, gradient = scaled @ scaled.T, program.summed(slopes(residuals)) + pull(x)
        hessian += np.diag(prices / np.hypot(x, _SOFT_ZERO) + 1e-9 * hessian[-1, -1] + 1e-9)
        step = np.linalg.solve(hessian, -gradient).astype(np.float64)
        change, length, promised = program.values(step), 1.0, gradient @ step
        for _ in range(_HALVINGS):  # until the step does not pass the minimum by much
            if slopes(residuals + length * change) @ change + pull(x + length * step) @ step < -0.5 * promised:
                break
            length /= 3
        else:
            break
        x, residuals = x + length * step, residuals + length * change
        if length == 1 and np.abs(change[inner]).sum() < _SETTLED * width * len(inner):
            break
    return x


def _least(values: Floats, count: int) -> Ints:
    """The positions of the `count` smallest."""
    return np.arange(len(values)) if count >= len(values) else np.argpartition(values, count)[:count]

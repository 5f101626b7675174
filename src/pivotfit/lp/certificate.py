"""Proof that a solution of a kinked program is optimal, from primal and dual values alone."""

from dataclasses import dataclass

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.lp.kinked import KinkedProgram

# The largest relative defect of a certified optimum: a fifth of the accuracy that the manual promises.
CERTIFIED = 2e-7
_NEGLIGIBLE = 1e-3  # of the loss at x = 0, at a price of at most 1
# A reduced cost is a sum over the duals. Its rounding is under the first of these shares of their sizes, and the
# duals' own errors may reach the second.
_ROUNDING, _NOISE = 2e-15, 1e-11
_FREE = 1e-13  # a column's cost under this share of them is too near that rounding to bound its coefficient


@dataclass(frozen=True)
class Claim:
    """A primal and a dual solution, each with its product with the matrix, computed afresh."""

    x: Floats  # (p,)
    values: Floats  # (n,) a_i·x
    slopes: Floats  # (n,) the dual of each row's loss
    caps: Floats  # (n,) the dual of each a_i·x ≤ m
    gradient: Floats  # (p,) Σ_i (slopes_i + caps_i) a_i, less Σ caps in m's column


def objective(program: KinkedProgram, lam: float, C: float, claim: Claim) -> float:
    """The cost of the claim's x, with m as low as the rows allow."""
    size = np.abs(claim.x)
    size[-1] = max(claim.values.max(), 0.0) if program.capped else 0.0
    loss = 0.0 if C == np.inf else C * row_loss(program, claim.x, claim.values)
    return float((program.fixed + lam * program.penalty) @ size + loss)


def row_loss(program: KinkedProgram, x: Floats, values: Floats) -> float:
    """Σ weight·loss, less what rounding leaves to rows that sit at their kink: a large C would make that a cost."""
    losses = program.loss.of(values - program.target)
    is_rounding = losses <= _ROUNDING * (np.abs(x).sum() + np.abs(program.target))
    if program.weight @ (losses * is_rounding) <= _ROUNDING * _loss_at_zero(program):
        losses[is_rounding] = 0.0
    return float(program.weight @ losses)


def _loss_at_zero(program: KinkedProgram) -> float:
    return float(program.weight @ program.loss.of(-program.target))


def negligible(program: KinkedProgram, C: float) -> float:
    """An optimum under this is compared with it instead. The loss at x = 0 sets the size of rounding."""
    return max(_NEGLIGIBLE * min(C, 1.0) * _loss_at_zero(program), float(np.finfo(float).tiny))


def defect(program: KinkedProgram, lam: float, C: float, claim: Claim) -> float:
    """The worst of primal infeasibility, dual infeasibility and the duality gap, each relative to its own scale."""
    loss, free = program.loss, slice(program.free.start, program.free.stop)
    negative = -claim.x
    negative[free] = 0.0
    primal = negative.max() / max(np.abs(claim.x).max(), 1.0)

    if C == np.inf:
        primal = max(primal, (program.target + loss.kinks[0] - claim.values).max())
        scale, steepest, flattest = np.zeros_like(program.weight), -np.inf, 0.0
    else:
        scale = C * program.weight
        steepest, flattest = scale * loss.slopes[0], scale * loss.slopes[-1]
    cost = program.fixed + lam * program.penalty
    excess = -claim.gradient - cost
    excess[free] = np.abs(claim.gradient[free]) - cost[free]
    outside = np.abs(claim.slopes - np.clip(claim.slopes, steepest, flattest)).max()
    duals, value = np.abs(claim.slopes).sum() + np.abs(claim.caps).sum(), objective(program, lam, C, claim)
    # What a solution of this one's size could gain from the dual's infeasibility.
    priced = cost > _FREE * duals
    stray = max(excess.max(), outside, -claim.caps.min()) - _NOISE * duals
    unpriced = excess[:-2][~priced[:-2]].max(initial=0.0) - _FREE * duals  # only this bounds them, so it is stricter
    dual = max(stray, unpriced) * max(np.abs(claim.x).sum(), 1.0)
    # A far larger solution could gain more. But an optimum spends no more than `value` on any columns that have a cost.
    dual = np.maximum(dual, value * ((excess[priced] - _ROUNDING * duals) / cost[priced]).max(initial=0.0))

    # Weak duality: each row's loss is at least its slope times the residual, less the loss's convex conjugate.
    conjugate = np.full_like(scale, -np.inf)
    for kink, height in zip(loss.kinks, loss.of(loss.kinks), strict=True):
        np.maximum(conjugate, claim.slopes * kink - scale * height, out=conjugate)
    bound = -claim.slopes @ program.target - conjugate.sum()
    size = max(value, negligible(program, C))
    # No objective is negative, so 0 is a bound too: the better one for a perfect fit, whose duals are all rounding.
    gap = np.minimum(np.maximum(dual, abs(value - bound)), abs(value))
    return float(np.nan_to_num(np.maximum(primal, gap / size), nan=np.inf))

"""`method="logit"`: the conditional logit, for questions with any number of options.

At each stage of a question the winner is picked over its rivals r, which it leads by Δ[r], with the chance

    1 / (1 + Σ exp(-Δ[r] / noise))

A ranking picks its first from all the options, its second from the rest, and so on. A tie is left out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.fit import Fit, interval_errors
from pivotfit.objective.likelihood.block_newton import constrained_step, descend
from pivotfit.objective.likelihood.posterior import WEIGHT_SD
from pivotfit.objective.lp.formulation import NoWeights

# The search ends when a step promises to gain less than this share of the cost at weights of 0.
_CONVERGED = 1e-12


@dataclass(frozen=True)
class Stages:
    """The decisive answers: `leads` (n, T) of each winner over a rival, and the first row of each stage."""

    leads: Floats
    first: Ints
    stage: Ints

    @classmethod
    def of(cls, evidence: Evidence, unit: Floats | float = 1.0) -> Self:
        decisive = evidence.grade != 0
        opens = np.diff(evidence.stage[decisive], prepend=-1) != 0
        return cls(evidence.leads()[decisive] / unit, np.flatnonzero(opens), np.cumsum(opens) - 1)

    def losses(self, weights: Floats) -> Floats:
        """(stages, ...) minus the logarithm of each one's chance, under `weights` (T, ...)."""
        return np.asarray(np.logaddexp(0.0, np.logaddexp.reduceat(-(self.leads @ weights), self.first)))

    def cost(self, weights: Floats) -> float:
        """The negative log posterior of standardised weights."""
        return float(self.losses(weights).sum() + weights @ weights / (2 * WEIGHT_SD**2))

    def mode(self, floor: Floats | float = 0.0, demands: Floats | None = None) -> Floats:
        """The weights of least `cost`, with none under `floor`."""

        def newton_step(weights: Floats) -> tuple[float, Callable[[float], Floats]]:
            gradient, hessian = self.derivatives(weights)
            gradient += weights / WEIGHT_SD**2
            step = constrained_step(hessian + np.eye(len(weights)) / WEIGHT_SD**2, gradient, floor - weights, demands)
            return float(-gradient @ step), lambda length: np.maximum(weights + length * step, floor)

        start: Floats = np.zeros(self.leads.shape[1])
        return descend(start, self.cost, newton_step, _CONVERGED * self.cost(start))

    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        """The gradient and the Hessian of the sum of the `losses`."""
        rival_wins = np.exp(-(self.leads @ weights) - self.losses(weights)[self.stage])
        weighted = self.leads * rival_wins[:, None]
        expected = np.add.reduceat(weighted, self.first)
        return -expected.sum(axis=0), weighted.T @ self.leads - expected.T @ expected


def fit_logit(evidence: Evidence, demands: Floats | None = None) -> Fit:
    """The most probable weights, scaled to sum to 1. There are no grades, so each expert's one boundary is 0."""
    weights, _ = logit_mode(evidence, demands)
    spread = evidence.spread()
    raw = weights / np.where(spread > 0, spread, 1.0)
    if not raw.any():
        raise NoWeights
    boundaries = np.zeros((evidence.n_experts, 1))
    return Fit(raw, boundaries, float(interval_errors(evidence, raw, boundaries).sum())).scaled(1 / raw.sum())


def logit_mode(evidence: Evidence, demands: Floats | None) -> tuple[Floats, float]:
    """The standardised weights (T,) at the posterior's mode, and its negative logarithm."""
    spread = evidence.spread()
    live = spread > 0
    if not (live.any() and evidence.grade.any()):
        raise NoWeights
    stages, weights = Stages.of(evidence.with_terms(live), spread[live]), np.zeros(len(live))
    weights[live] = stages.mode(demands=None if demands is None else demands[:, live])
    return weights, stages.cost(weights[live])

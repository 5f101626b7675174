"""Weights of either sign, and what the likelihood would gain from further columns. Both serve the search for a form.

Pairs get the ordered probit, and questions with more options the logit. Columns must be of the order of 1.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pivotfit.arrays import Bools, Floats
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.likelihood.logit import Stages
from pivotfit.objective.likelihood.posterior import WEIGHT_SD, Parameters, Posterior, Scale

# The floor of a weight that may be negative. The prior keeps every weight far above it.
_NO_FLOOR = -100 * WEIGHT_SD

# Tests of a form turn on gains in log-likelihood of several units.
_NEAR_MODE = 1e-3


@dataclass(frozen=True, eq=False)
class Mode:
    """The most probable `weights` (T,), in units of the noise, and their negative log posterior."""

    evidence: Evidence
    weights: Floats
    cost: float
    probit: Parameters | None = None

    @classmethod
    def of(cls, evidence: Evidence, signed: Bools | bool = False, start: Parameters | None = None) -> Self:
        """The weights that are `signed` are at least 0."""
        floor = np.where(signed, 0.0, np.full(evidence.diff.shape[1], _NO_FLOOR))
        if evidence.has_many_options:
            stages = Stages.of(evidence)
            weights = stages.mode(floor)
            return cls(evidence, weights, stages.cost(weights))
        posterior = replace(_posterior(evidence), floor=floor)
        point = posterior.mode(_NEAR_MODE, start)
        return cls(evidence, point.weights, posterior.cost(point), point)

    def with_columns(self, diff: Floats, *, signed: bool = False) -> Self:
        """The mode with further columns (N, M), whose weights are at least 0 if `signed`."""
        evidence, weights = self._widened(diff)
        is_signed = signed & (np.arange(len(weights)) >= len(self.weights))
        return self.of(evidence, is_signed, self.probit and replace(self.probit, weights=weights))

    @cached_property
    def covariance(self) -> Floats:
        """(T, T) of the normal distribution that best matches the posterior here."""
        return np.asarray(np.linalg.inv(self._derivatives(self.evidence.diff[:, :0])[1]))

    def extensions(self, blocks: list[Floats]) -> list["Extension"]:
        """For each block of further columns (N, M), one Newton step from here. It needs no fit."""
        gradient, hessian = self._derivatives(np.hstack(blocks))
        size = len(self.weights)
        response = np.linalg.solve(hessian[:size, :size], hessian[:size, size:]).astype(np.float64)
        ends = np.cumsum([0, *(block.shape[1] for block in blocks)])
        found = []
        for own in map(np.arange, ends[:-1], ends[1:]):
            precision = hessian[np.ix_(size + own, size + own)] - hessian[size + own, :size] @ response[:, own]
            covariance = np.asarray(np.linalg.inv(precision))
            weights = -covariance @ gradient[size + own]
            found.append(Extension(weights, covariance, response[:, own], float(weights @ precision @ weights / 2)))
        return found

    def _widened(self, diff: Floats) -> tuple[Evidence, Floats]:
        wider = replace(self.evidence, diff=np.hstack([self.evidence.diff, diff]))
        return wider, np.pad(self.weights, (0, diff.shape[1]))

    def _derivatives(self, diff: Floats) -> tuple[Floats, Floats]:
        """In all the weights, with those of the further columns at 0 and every other parameter at its optimum."""
        evidence, weights = self._widened(diff)
        size = len(weights)
        if self.probit is None:
            gradient, hessian = Stages.of(evidence).derivatives(weights)
            return gradient + weights / WEIGHT_SD**2, hessian + np.eye(size) / WEIGHT_SD**2
        found = _posterior(evidence).derivatives(replace(self.probit, weights=weights))
        hessian = found.profile
        others = hessian[:size, size:] @ np.linalg.solve(hessian[size:, size:], hessian[size:, :size])
        return found.panel_gradient[:size], hessian[:size, :size] - others


@dataclass(frozen=True)
class Extension:
    """M further weights. The T of the mode move by `-response @ weights` to make room for them."""

    weights: Floats  # (M,)
    covariance: Floats  # (M, M)
    response: Floats  # (T, M)
    gain: float  # in log-likelihood


def _posterior(evidence: Evidence) -> Posterior:
    levels, level = np.unique(np.abs(evidence.grade), return_inverse=True)
    experts, expert = np.unique(evidence.expert, return_inverse=True)
    return Posterior(evidence.leads(), expert, level, len(experts), Scale.of(levels))

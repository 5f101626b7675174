"""Draws from the posterior of the weights, by sequential Monte Carlo (Del Moral, Doucet and Jasra 2006).

Particles start from the prior. The likelihood comes in by degrees: at each, the particles are reweighted, resampled
and moved by Metropolis steps. A particle is (log signal, weights, log widths of the grades), in units of the noise.
A weight that has a direction is held as its logarithm.

The prior gives every split of the points among the criteria the same chance.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.likelihood.logit import Stages
from pivotfit.objective.likelihood.posterior import Scale
from pivotfit.objective.likelihood.probit import Probit
from pivotfit.objective.lp.formulation import Boundaries
from pivotfit.progress import announce

PARTICLES = 500

# The signal is a typical score difference, in units of the noise. The standard deviations are of logarithms.
_USUAL_SIGNAL, _SIGNAL_SD = 4.0, 1.2
_WIDTH_SD, _OWN_WIDTH_SD = 1.0, 0.5
_LAPSE = 0.01

# Experts share their boundaries where they would have more widths than this in all.
_MOST_WIDTHS = 16

# Each degree leaves this share of the particles effective. After the last one allowed, the draws err on the wide side.
_EFFECTIVE, _MOST_DEGREES = 0.5, 40
_MOVES, _LAST_MOVES, _ACCEPTED = 5, 30, 0.3

# The log-likelihood that is lost by missing a demand by a whole share of influence.
_DEMAND_PENALTY = 1e4

_TASK = "Drawing from the posterior"


@dataclass(frozen=True, eq=False)
class Sampler:
    """`evidence` is on T columns, each in such a unit that with weights of 1 a typical score difference is 1."""

    evidence: Evidence
    signed: Bools  # (T,) the weights that have a direction
    boundaries: Boundaries
    demands: Callable[[Floats], Floats] | None = None  # from weights (D, T) to how far each misses the demands

    def draws(self, rng: np.random.Generator) -> Floats:
        """(PARTICLES, T) weights, of which those that are not `signed` may be negative."""
        x, degree, step = self._from_prior(rng), 0.0, 0.5
        fit = self._log_likelihood(x)
        for stage in range(1, _MOST_DEGREES + 1):
            announce(_TASK, degree)
            rise = _tolerable_rise(fit, 1 - degree)
            degree += rise
            chances = np.cumsum(np.exp(rise * (fit - fit.max())))
            kept = np.searchsorted(chances, (rng.random() + np.arange(PARTICLES)) / PARTICLES * chances[-1])
            is_last = degree > 1 - 1e-9 or stage == _MOST_DEGREES
            x, fit, step = self._moved(x[kept], fit[kept], degree, step, _LAST_MOVES if is_last else _MOVES, rng)
            if is_last:
                break
        announce(_TASK, 1.0)
        return self._weights(rng.permutation(x))

    def _moved(
        self, x: Floats, fit: Floats, degree: float, step: float, moves: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats, float]:
        """Crank-Nicolson proposals, which keep a normal distribution fitted to the particles, so steps are long."""
        mean, covariance = x.mean(axis=0), np.cov(x, rowvar=False)
        ridge = (len(mean) / PARTICLES) ** 2 * np.diag(covariance) + 1e-12
        root = np.linalg.cholesky(covariance + np.diag(ridge))
        y = np.linalg.solve(root, (x - mean).T).T
        rest = self._log_prior(x) + (y * y).sum(axis=1) / 2
        for _ in range(moves):
            length = np.minimum(step * np.exp(rng.uniform(-1, 1, (PARTICLES, 1))), 1.0)
            new_y = np.sqrt(1 - length**2) * y + length * rng.standard_normal(y.shape)
            new_x = mean + new_y @ root.T
            new_fit, new_rest = self._log_likelihood(new_x), self._log_prior(new_x) + (new_y * new_y).sum(axis=1) / 2
            taken = -rng.exponential(size=PARTICLES) < degree * (new_fit - fit) + new_rest - rest
            x[taken], y[taken], fit[taken], rest[taken] = new_x[taken], new_y[taken], new_fit[taken], new_rest[taken]
            step = min(step * np.exp(2 * (taken.mean() - _ACCEPTED)), 2.0)
        return x, fit, step

    def _from_prior(self, rng: np.random.Generator) -> Floats:
        signal = np.log(_USUAL_SIGNAL) + _SIGNAL_SD * rng.standard_normal((PARTICLES, 1))
        shape = PARTICLES, len(self.signed)
        weights = np.where(self.signed, signal - rng.gumbel(size=shape), np.exp(signal) * rng.standard_normal(shape))
        apart = rng.standard_normal((PARTICLES, len(self._width_root))) @ self._width_root.T
        return np.hstack([signal, weights, signal + self._usual_width + apart])

    def _log_prior(self, x: Floats) -> Floats:
        signal, weights, widths = np.split(x, [1, 1 + len(self.signed)], axis=1)
        logs, free = weights[:, self.signed] - signal, weights[:, ~self.signed] / np.exp(signal)
        apart = np.linalg.solve(self._width_root, (widths - signal - self._usual_width).T).T
        normal = np.hstack([(signal - np.log(_USUAL_SIGNAL)) / _SIGNAL_SD, free, apart])
        exponential = (logs - np.exp(logs)).sum(axis=1)
        return np.asarray(exponential - (normal * normal).sum(axis=1) / 2 - free.shape[1] * signal[:, 0])

    def _weights(self, x: Floats) -> Floats:
        weights = x[:, 1 : 1 + len(self.signed)].copy()
        weights[:, self.signed] = np.exp(weights[:, self.signed])
        return weights

    def _log_likelihood(self, x: Floats) -> Floats:
        weights = self._weights(x)
        penalty = _DEMAND_PENALTY * self.demands(weights) if self.demands else 0.0
        if self.evidence.has_many_options:
            return np.asarray(-Stages.of(self.evidence).losses(weights.T).sum(axis=0) - penalty)
        leads, cell, counts = self._distinct_answers
        widths = np.exp(x[:, 1 + len(self.signed) :]).reshape(PARTICLES, self._n_groups, self._scale.upper.shape[1])
        upper, lower = (ends.reshape(PARTICLES, -1)[:, cell] for ends in self._scale.ends(widths))
        delta = weights @ leads.T
        chance = Probit(upper - delta, lower - delta, _LAPSE, self._scale.n_grades).chance()
        return np.asarray(np.log(chance) @ counts - penalty)

    @cached_property
    def _distinct_answers(self) -> tuple[Floats, Ints, Ints]:
        """Their leads, their places among the groups' grades, and how often each was given."""
        evidence, levels = self.evidence, self._scale.levels
        cell = (evidence.expert if self._n_groups > 1 else 0) * len(levels) + np.searchsorted(
            levels, abs(evidence.grade)
        )
        side = np.where(evidence.grade, np.sign(evidence.grade) * evidence.keys, np.abs(evidence.keys)).round(9)
        _, first, counts = np.unique(np.column_stack([side, cell]), axis=0, return_index=True, return_counts=True)
        return evidence.take(first).leads(), cell[first], counts

    @cached_property
    def _scale(self) -> Scale:
        return Scale.of(np.unique(np.abs(self.evidence.grade)), equal=self.boundaries == "equal")

    @property
    def _n_groups(self) -> int:
        """Of experts who share their boundaries."""
        widths = self.evidence.n_experts * self._scale.upper.shape[1]
        return self.evidence.n_experts if self.boundaries == "expert" and 0 < widths <= _MOST_WIDTHS else 1

    @property
    def _usual_width(self) -> float:
        """Its logarithm, relative to the signal."""
        return float(np.log(1.5 / len(self._scale.levels)))

    @cached_property
    def _width_root(self) -> Floats:
        """The Cholesky factor of the prior's covariance: each group's widths scatter about the panel's."""
        groups = _WIDTH_SD**2 + _OWN_WIDTH_SD**2 * np.eye(self._n_groups)
        return np.asarray(np.kron(np.linalg.cholesky(groups), np.eye(self._scale.upper.shape[1])))


def _tolerable_rise(fit: Floats, most: float) -> float:
    """The power of the likelihood, up to `most`, under whose weights `_EFFECTIVE` of the particles count."""

    def surplus(rise: float) -> float:
        weights = np.exp(rise * (fit - fit.max()))
        return float(weights.sum() ** 2 / (weights @ weights) - _EFFECTIVE * len(fit))

    return most if surplus(most) >= 0 else float(brentq(surplus, 0.0, most))

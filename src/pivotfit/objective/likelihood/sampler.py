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

DRAWS = 500

# There are so many particles for each weight, within these bounds. Fewer than `DRAWS` are kept after several rounds.
_PARTICLES_EACH, _FEWEST_PARTICLES = 10, 125

# The signal is a typical score difference, in units of the noise. The standard deviations are of logarithms.
_USUAL_SIGNAL, _SIGNAL_SD = 6.0, 1.2
_WIDTH_SD, _OWN_WIDTH_SD = 1.0, 0.5
_LAPSE = 0.005

# Experts share their boundaries where they would have more widths than this in all.
_MOST_WIDTHS = 16

# Each degree leaves this share of the particles effective. After the last one allowed, the draws err on the wide side.
_EFFECTIVE, _MOST_DEGREES = 0.5, 40
_MOVES, _LAST_ROUNDS, _ACCEPTED = 25, 16, 0.3
_TAILS = 6  # degrees of freedom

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

    def draws(self, rng: np.random.Generator, power: float = 1.0) -> Floats:
        """(DRAWS, T) under this `power` of the likelihood. Weights that are not `signed` may be negative."""
        x, degree, step = self._from_prior(rng), 0.0, 0.5
        if not power:
            return self._weights(x)
        fit = self._log_likelihood(x)
        for _ in range(_MOST_DEGREES):
            announce(_TASK, degree)
            rise = _tolerable_rise(fit, power - degree)
            degree += rise
            chances = np.cumsum(np.exp(rise * (fit - fit.max())))
            kept = np.searchsorted(chances, (rng.random() + np.arange(len(x))) / len(x) * chances[-1])
            x, fit, step = self._moved(x[kept], fit[kept], degree, step, rng)
            if degree > power * (1 - 1e-9):
                break
        rounds = []
        for _ in range(_LAST_ROUNDS):
            x, fit, step = self._moved(x, fit, degree, step, rng)
            rounds.append(self._weights(x))
        announce(_TASK, 1.0)
        return np.vstack(rounds[::-1])[:DRAWS]

    def _moved(
        self, x: Floats, fit: Floats, degree: float, step: float, rng: np.random.Generator
    ) -> tuple[Floats, Floats, float]:
        """Crank-Nicolson proposals that keep a Student distribution fitted to the particles, so steps can be long."""
        mean, covariance = x.mean(axis=0), np.cov(x, rowvar=False)
        ridge = (len(mean) / len(x)) ** 2 * np.diag(covariance) + 1e-12
        root = np.linalg.cholesky(covariance + np.diag(ridge))
        y = np.linalg.solve(root, (x - mean).T).T
        exponent = (len(mean) + _TAILS) / 2

        def remainder(x: Floats, y: Floats) -> Floats:
            """The log prior, less the log density of that distribution."""
            return np.asarray(self._log_prior(x) + exponent * np.log(_TAILS + (y * y).sum(axis=1)))

        rest = remainder(x, y)
        for _ in range(_MOVES):
            length = np.minimum(step * np.exp(rng.uniform(-1, 1, (len(x), 1))), 1.0)
            reach = np.sqrt((_TAILS + (y * y).sum(axis=1)) / rng.chisquare(2 * exponent, len(x)))[:, None]
            new_y = np.sqrt(1 - length**2) * y + length * reach * rng.standard_normal(y.shape)
            new_x = mean + new_y @ root.T
            with np.errstate(all="ignore"):  # a proposal far out in the tails may overflow, and is not taken
                new_fit, new_rest = self._log_likelihood(new_x), remainder(new_x, new_y)
            taken = -rng.exponential(size=len(x)) < degree * (new_fit - fit) + new_rest - rest
            x[taken], y[taken], fit[taken], rest[taken] = new_x[taken], new_y[taken], new_fit[taken], new_rest[taken]
            step = min(step * np.exp(2 * (taken.mean() - _ACCEPTED)), 2.0)
        return x, fit, step

    def _from_prior(self, rng: np.random.Generator) -> Floats:
        count = min(max(_PARTICLES_EACH * len(self.signed), _FEWEST_PARTICLES), DRAWS)
        signal = np.log(_USUAL_SIGNAL) + _SIGNAL_SD * rng.standard_normal((count, 1))
        shape = count, len(self.signed)
        weights = np.where(self.signed, signal - rng.gumbel(size=shape), np.exp(signal) * rng.standard_normal(shape))
        apart = rng.standard_normal((count, len(self._width_root))) @ self._width_root.T
        return np.hstack([signal, weights, signal + self._usual_width + apart])

    def _log_prior(self, x: Floats) -> Floats:
        signal, weights, widths = x[:, :1], x[:, 1 : 1 + len(self.signed)], x[:, 1 + len(self.signed) :]
        logs, free = weights[:, self.signed] - signal, weights[:, ~self.signed] / np.exp(signal)
        apart = (widths - signal - self._usual_width) @ self._width_inverse.T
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
            return np.asarray(-self._stages.losses(weights.T).sum(axis=0) - penalty)
        leads, cell, counts = self._distinct_answers
        widths = np.exp(x[:, 1 + len(self.signed) :]).reshape(len(x), self._n_groups, self._scale.upper.shape[1])
        upper, lower = (ends.reshape(len(x), -1)[:, cell] for ends in self._scale.ends(widths))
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
    def _stages(self) -> Stages:
        return Stages.of(self.evidence)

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
    def _width_inverse(self) -> Floats:
        return np.asarray(np.linalg.inv(self._width_root))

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

"""The ordered probit of a whole panel, with the priors by which experts borrow from one another, and its mode.

A step is (panel, own). `panel` changes the weights, then the panel's widths and the lapse in proportion to their size.
`own` changes each expert's widths further (unless they are shared) and then their noise, also in proportion.
Scaling every parameter is then a straight line, and clean answers leave a long narrow valley along that line.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csc_array
from scipy.special import ndtri

from pivotfit.arrays import Floats, Ints
from pivotfit.objective.likelihood.block_newton import Derivatives, constrained_step, descend
from pivotfit.objective.likelihood.probit import Probit

# Standard deviations of the priors. That of a standardised weight is wide, and only stops clean answers from sending
# the weights to infinity. The others are of logarithms.
WEIGHT_SD = 10.0
_PANEL_WIDTH_SD = 2.0
_OWN_WIDTH_SD = 0.5  # one width of an expert, about the panel's
_OWN_SCALE_SD = 0.4  # all widths of an expert together
_NOISE_SD = 0.35
# The lapse's prior counts as this many lapses, and this many sound answers.
_LAPSES, _SOUND = 0.5, 25.0

# The search ends when a step promises to gain less log-probability than this.
_CONVERGED = 1e-7

# A panel with more answers than this, and than so many for each expert, starts from the rough mode of a sample.
_MANY_ANSWERS, _MANY_EACH = 20_000, 1000
_SAMPLED, _ROUGHLY = 0.1, 0.1


@dataclass(frozen=True)
class Scale:
    """The grades in use, and how K positive widths make their intervals."""

    levels: Ints  # (L,) the unsigned grades, ascending
    upper: Floats  # (L, K) `upper @ widths` is each level's upper end; the top level's is open
    lower: Floats  # (L, K)

    @classmethod
    def of(cls, levels: Ints, *, equal: bool = False) -> Self:
        """Each level but the top has a width, so a grade that nobody used has none. `equal` puts ends at h, 2h, …"""
        if equal:
            return cls(levels, levels[:, None].astype(float) + 1, np.where(levels == 0, -1.0, levels)[:, None])
        upper = np.tri(len(levels), len(levels) - 1)
        return cls(levels, upper, np.where(levels[:, None] == 0, -upper, np.tri(*upper.shape, k=-1)))

    @property
    def n_grades(self) -> int:
        return 2 * len(self.levels) - int(self.levels[0] == 0)

    def ends(self, widths: Floats) -> tuple[Floats, Floats]:
        """The upper and lower ends (..., L), from widths (..., K)."""
        return np.where(self.levels == self.levels[-1], np.inf, widths @ self.upper.T), widths @ self.lower.T


@dataclass(frozen=True)
class Parameters:
    """A point of the model, in units of a typical expert's noise."""

    weights: Floats  # (T,) of the standardised terms
    panel_widths: Floats  # (K,)
    lapse: float
    widths: Floats  # (E, K)
    noise: Floats  # (E,)

    def moved(self, panel: Floats, own: Floats, floor: Floats | float = 0.0) -> "Parameters":
        """The point after a step, with no weight under `floor`."""
        weights, widths, lapse = np.split(panel, [len(self.weights), -1])
        return Parameters(
            np.maximum(self.weights + weights, floor),
            self.panel_widths * _factor(widths),
            self.lapse * float(_factor(lapse)[0]),
            self.widths * _factor(widths + (own[:, :-1] if own.shape[1] > 1 else 0.0)),
            self.noise * _factor(own[:, -1]),
        )


@dataclass(frozen=True)
class Posterior:
    """The negative log posterior of N answers."""

    leads: Floats  # (N, T) the winner's standardised terms minus the loser's
    expert: Ints  # (N,)
    level: Ints  # (N,) the position of each unsigned grade in `scale.levels`
    n_experts: int
    scale: Scale
    personal: bool = True  # False: all experts have the panel's widths
    usual_weight: float = 0.0  # the centre of the weights' prior
    usual_width: float = 1.0  # the centre of the panel's widths' prior
    demands: Floats | None = None  # (D, T) `demands @ weights <= 0`
    floor: Floats | float = 0.0  # of the weights

    def mode(self, tolerance: float = _CONVERGED, start: Parameters | None = None) -> Parameters:
        """The most probable parameters."""
        others = self.scale.upper.shape[1] + 1
        demands = None if self.demands is None else np.pad(self.demands, ((0, 0), (0, others)))

        def newton_step(point: Parameters) -> tuple[float, Callable[[float], Parameters]]:
            found = self.derivatives(point)
            panel, own = found.step(np.concatenate([self.floor - point.weights, np.full(others, -0.9)]), demands)
            promised = -(found.panel_gradient @ panel + np.vdot(found.own_gradient, own))
            return float(promised), lambda length: point.moved(length * panel, length * own, self.floor)

        return descend(start or self._start(), self.cost, newton_step, tolerance)

    def cost(self, point: Parameters) -> float:
        if point.lapse >= 1:
            return np.inf
        apart = np.log(point.widths / point.panel_widths)
        squares = (
            np.sum((point.weights - self.usual_weight) ** 2) / WEIGHT_SD**2
            + np.sum(np.log(point.panel_widths / self.usual_width) ** 2) / _PANEL_WIDTH_SD**2
            + np.vdot(apart @ self._width_precision, apart)
            + np.sum(np.log(point.noise) ** 2) / _NOISE_SD**2
        )
        lapse = _LAPSES * np.log(point.lapse) + _SOUND * np.log1p(-point.lapse)
        return float(squares / 2 - lapse - np.log(self._probit(point).chance()).sum())

    def derivatives(self, point: Parameters) -> Derivatives:
        """The derivatives of `cost(point.moved(panel, own))` at a step of zero."""
        found = self._of_answers(point)
        self._add_priors(found, point)
        return found

    def _of_answers(self, point: Parameters) -> Derivatives:
        """Answers are summed for each expert and level, and the chain rule is applied to those sums."""
        gradient, hessian = self._probit(point).derivatives()
        n_terms, n_widths = len(point.weights), len(point.panel_widths)
        leads = np.divide(self.leads, -point.noise[self.expert, None], order="C")  # how the weights move both ends
        with_weights = hessian[0] + hessian[1]
        cell_cross = np.stack([self._weighted_by_cell(row, leads) for row in with_weights], axis=2)
        cell_hessian = self._by_cell(hessian.reshape(16, -1)).reshape(self.n_experts, -1, 4, 4)

        chain = np.zeros((self.n_experts, len(self.scale.levels), 4, n_widths + 2))  # to widths, lapse and noise
        widths = (point.widths / point.noise[:, None])[:, None, :]
        chain[:, :, 0, :n_widths], chain[:, :, 1, :n_widths] = self.scale.upper * widths, self.scale.lower * widths
        chain[:, :, 2, -1] = chain[:, :, 3, -2] = 1
        back = chain.reshape(self.n_experts, -1, n_widths + 2).transpose(0, 2, 1)
        first = (back @ self._by_cell(gradient).reshape(self.n_experts, -1, 1))[:, :, 0]
        second = back @ (cell_hessian @ chain).reshape(self.n_experts, -1, n_widths + 2)
        cross = back @ cell_cross.reshape(self.n_experts, -1, n_terms)

        own = [*range(n_widths if self.personal else 0), -1]
        panel = np.empty((n_terms + n_widths + 1,) * 2)
        panel[:n_terms, :n_terms] = leads.T * (with_weights[0] + with_weights[1]) @ leads
        panel[n_terms:] = np.hstack([cross[:, :-1].sum(axis=0), second[:, :-1, :-1].sum(axis=0)])
        panel[:n_terms, n_terms:] = panel[n_terms:, :n_terms].T
        return Derivatives(
            panel_gradient=np.concatenate([(gradient[0] + gradient[1]) @ leads, first[:, :-1].sum(axis=0)]),
            own_gradient=first[:, own],
            panel=panel,
            cross=np.concatenate([cross[:, own], second[:, own, :-1]], axis=2),
            own=second[:, own][:, :, own],
        )

    def _add_priors(self, found: Derivatives, point: Parameters) -> None:
        """A prior on a logarithm has, in the relative change, the logarithm's curvature less its slope."""
        weights, widths = np.arange(len(point.weights)), np.arange(len(point.panel_widths))
        shared = len(weights) + widths
        found.panel_gradient[weights] += (point.weights - self.usual_weight) / WEIGHT_SD**2
        found.panel[weights, weights] += 1 / WEIGHT_SD**2

        log_widths = np.log(point.panel_widths / self.usual_width)
        found.panel_gradient[shared] += log_widths / _PANEL_WIDTH_SD**2
        found.panel[shared, shared] += (1 - log_widths) / _PANEL_WIDTH_SD**2

        odds = point.lapse / (1 - point.lapse)
        found.panel_gradient[-1] += _SOUND * odds - _LAPSES
        found.panel[-1, -1] += _SOUND * odds**2 + _LAPSES

        found.own_gradient[:, -1] += np.log(point.noise) / _NOISE_SD**2
        found.own[:, -1, -1] += (1 - np.log(point.noise)) / _NOISE_SD**2

        if self.personal:
            slope = np.log(point.widths / point.panel_widths) @ self._width_precision
            found.own_gradient[:, :-1] += slope
            found.own[:, :-1, :-1] += self._width_precision
            found.own[:, widths, widths] -= slope
            found.cross[:, widths, shared] -= slope

    def _probit(self, point: Parameters) -> Probit:
        upper, lower = (end[self.expert, self.level] for end in self.scale.ends(point.widths))
        delta, noise = self.leads @ point.weights, point.noise[self.expert]
        return Probit((upper - delta) / noise, (lower - delta) / noise, point.lapse, self.scale.n_grades)

    def _start(self) -> Parameters:
        if len(self.level) <= max(_MANY_ANSWERS, _MANY_EACH * self.n_experts):
            return self._vague_start()
        some = np.random.default_rng(0).random(len(self.level)) < _SAMPLED
        return replace(self, leads=self.leads[some], expert=self.expert[some], level=self.level[some]).mode(_ROUGHLY)

    def _vague_start(self) -> Parameters:
        """Weights so small that no answer looks like a lapse, and widths that give each level its share."""
        counts = np.bincount(self.level, minlength=len(self.scale.levels)) + 1.0
        ends = 1.5 * ndtri(0.5 + 0.5 * np.cumsum(counts)[:-1] / counts.sum())
        widths = np.linalg.lstsq(self.scale.upper[:-1], ends)[0].clip(min=1e-3)
        weights = np.full(self.leads.shape[1], 1 / self.leads.shape[1])
        if self.demands is not None:  # the nearest weights that meet them
            weights = constrained_step(np.eye(len(weights)), -weights, 0 * weights, self.demands)
        everyone = np.tile(widths, (self.n_experts, 1))
        return Parameters(weights, widths, _LAPSES / (_LAPSES + _SOUND), everyone, np.ones(self.n_experts))

    def _by_cell(self, values: Floats) -> Floats:
        """(E · L, rows) the sums of each row of `values` (rows, N) for each expert and level."""
        n_cells = self.n_experts * len(self.scale.levels)
        return np.column_stack([np.bincount(self._cell, row, n_cells) for row in values])

    def _weighted_by_cell(self, weight: Floats, leads: Floats) -> Floats:
        """(E, L, T) the weighted sums of `leads` for each expert and level."""
        shape = self.n_experts * len(self.scale.levels), len(weight)
        sums = csc_array((weight, self._cell, np.arange(len(weight) + 1)), shape=shape) @ leads
        return np.asarray(sums).reshape(self.n_experts, len(self.scale.levels), -1)

    @cached_property
    def _cell(self) -> Ints:
        return self.expert * len(self.scale.levels) + self.level

    @cached_property
    def _width_precision(self) -> Floats:
        return np.asarray(np.linalg.inv(_OWN_WIDTH_SD**2 * np.eye(self.scale.upper.shape[1]) + _OWN_SCALE_SD**2))


def _factor(change: Floats) -> Floats:
    """1 + change, continued smoothly below -1/2 so that it stays positive."""
    return np.where(change > -0.5, 1 + change, -0.25 / np.minimum(change, -0.5))

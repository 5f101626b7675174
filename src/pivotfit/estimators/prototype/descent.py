"""Placing centres: new ones where the residuals are, and then all moved together, in single precision.

A centre's width on a feature is `unit · shared_j² · exp(size_k + own_kj)`. Normal priors keep the three parts near
their start, so a centre departs from the plain Gaussian kernel only as far as the rows give it reason to.
"""

from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np

from pivotfit.arrays import Bools, Floats
from pivotfit.estimators.prototype import lbfgs
from pivotfit.estimators.prototype.bumps import Singles, polynomial, single_bumps, slices
from pivotfit.estimators.prototype.losses import Loss

# The price of each squared departure, beside a loss that is summed over the rows.
_ON_COEFFICIENT, _ON_INTERCEPT, _ON_MOVE, _ON_OWN, _ON_SIZE, _ON_SHARED = 0.04, 1e-4, 0.2, 0.35, 0.3, 1.2
_FEW_ROWS, _FEWEST_ROWS = 400, 120  # on few rows, all prices are doubled; they rise no further below the fewest
_UNIT, _USUAL_SIZE = 0.35, 0.7
_NARROWEST = 8.0  # the largest size + own; beyond it, single precision loses the exponent
_CANDIDATES, _CANDIDATE_ROWS = 60, 4_000
_CANDIDATE_SIZES = np.log([1.0, 2.0, 4.0])
_FOR_RARER = 0.7
_TOLERANCE = 2e-4  # of the cost: a descent ends when its steps gain less


class Batch(NamedTuple):
    """Rows to descend on."""

    powers: Singles  # (1 + 2d, n) of features with mean 0 and variance 1
    targets: Singles  # (outputs, n)
    weight: Singles  # (n,) about 1

    def reading(self, features: Bools) -> "Batch":
        return self if features.all() else self._replace(powers=self.powers[np.r_[True, features, features]])


class Parameters(NamedTuple):
    coefficients: Floats  # (K, outputs)
    intercepts: Floats  # (outputs,)
    centres: Floats  # (K, d)
    own: Floats  # (K, d)
    sizes: Floats  # (K, 1)
    shared: Floats  # (d,)


@dataclass(frozen=True)
class Expansion:
    """`Σ_k coefficients_k φ_k + intercepts`, while its centres are learned. Batches hold just the features it reads."""

    parameters: Parameters
    homes: Floats  # (K, d) where each centre started
    conditions: Bools  # (K, d) whether a centre reads a feature
    features: Bools  # which of all the features these d are

    @classmethod
    def constant(cls, batch: Batch, loss: Loss) -> Self:
        d, intercepts = len(batch.powers) // 2, loss.constant(batch.targets, batch.weight)
        none = np.zeros((0, d))
        parameters = Parameters(np.zeros((0, len(intercepts))), intercepts, none, none, np.zeros((0, 1)), np.ones(d))
        return cls(parameters, none, none > 0, np.ones(d, bool))

    def __len__(self) -> int:
        return len(self.homes)

    @property
    def unit(self) -> float:
        """Of the widths."""
        return _UNIT / max(self.homes.shape[1], 1)

    @property
    def widths(self) -> Floats:
        return self.parameters.shared**2 * self.unshared(self.parameters)

    def unshared(self, parameters: Parameters) -> Floats:
        return np.asarray(
            np.exp(np.minimum(parameters.own + parameters.sizes, _NARROWEST)) * (self.unit * self.conditions)
        )

    def bumps(self, powers: Singles) -> Singles:
        return single_bumps(polynomial(self.parameters.centres, self.widths).astype(np.float32), powers)

    def values(self, phi: Singles) -> Singles:
        coefficients, intercepts = (part.astype(np.float32) for part in self.parameters[:2])
        return coefficients.T @ phi + intercepts[:, None]


def grown(model: Expansion, batch: Batch, loss: Loss, size: int, rng: np.random.Generator) -> Expansion:
    """With new centres on rows that are badly fitted, priced against the residuals as in column generation."""
    powers, targets, weight = (part[..., :_CANDIDATE_ROWS] for part in batch)
    values, old, d = model.values(model.bumps(powers)), model.parameters, len(powers) // 2
    slopes = loss.suited(values, targets, weight).total(values, targets, weight)[1]
    share = weight / weight.sum()
    slopes -= slopes.sum(axis=1, keepdims=True) * share
    odds, count = np.abs(slopes).sum(axis=0, dtype=np.float64) + 1e-9, max(_CANDIDATES, 3 * (size - len(model)))
    homes = powers[1 : 1 + d, rng.choice(len(odds), count, p=odds / odds.sum())].T.astype(np.float64)
    sizes = rng.choice(_CANDIDATE_SIZES, (count, 1))
    phi = single_bumps(polynomial(homes, model.unit * old.shared**2 * np.exp(sizes)).astype(np.float32), powers)
    phi -= (phi @ share)[:, None]
    gains, overlaps = phi @ slopes.T, (phi * weight) @ phi.T + _ON_COEFFICIENT * np.eye(count)
    # Of two classes, the rarer one is what people want rules for. `lean` is the log of the odds between them.
    lean = float(loss.constant(targets, weight)[0].clip(-1, 1)) if len(slopes) == 1 else 0.0
    taken: list[int] = []
    for _ in range(size - len(model)):
        scores = (gains**2).sum(axis=1) / overlaps.diagonal() * (1 + _FOR_RARER * lean * np.sign(gains[:, 0]))
        scores[taken] = -1
        taken.append(best := int(scores.argmax()))
        gains = gains - np.outer(overlaps[best] / overlaps[best, best], gains[best])
    parameters = old._replace(
        coefficients=np.vstack([old.coefficients, np.zeros((len(taken), len(slopes)))]),
        centres=np.vstack([old.centres, homes[taken]]),
        own=np.vstack([old.own, np.zeros((len(taken), d))]),
        sizes=np.vstack([old.sizes, sizes[taken]]),
    )
    conditions = np.vstack([model.conditions, np.ones((len(taken), d), bool)])
    return replace(model, parameters=parameters, homes=np.vstack([model.homes, homes[taken]]), conditions=conditions)


def descended(model: Expansion, batch: Batch, loss: Loss, steps: int) -> Expansion:
    """Nearer to a local minimum of the loss and the priors."""
    phi = model.bumps(batch.powers)
    values = model.values(phi)
    cost = Cost(model, batch, loss.suited(values, batch.targets, batch.weight))
    point = lbfgs.minimise(cost, cost.joined(*model.parameters), cost.curvature(phi, values), steps, _TOLERANCE)
    return replace(model, parameters=cost.split(point))


def total_loss(model: Expansion, batch: Batch, loss: Loss) -> float:
    return loss.total(model.values(model.bumps(batch.powers)), batch.targets, batch.weight)[0]


class Cost:
    """The loss and the priors, as a function of all the parameters in one vector."""

    def __init__(self, model: Expansion, batch: Batch, loss: Loss) -> None:
        self._model, self._batch, self._loss = model, batch, loss
        ends = pairwise([0, *accumulate(part.size for part in model.parameters)])
        self._layout = [(slice(*end), part.shape) for end, part in zip(ends, model.parameters, strict=True)]
        self._rest = self.joined(0, 0, model.homes, 0, _USUAL_SIZE, 1)
        # The folds ask for many centres only where the signal is strong, and coefficients large.
        on_coefficient = _ON_COEFFICIENT / len(model) ** 0.7
        self._prices = self.joined(on_coefficient, _ON_INTERCEPT, _ON_MOVE * model.unit, _ON_OWN, _ON_SIZE, _ON_SHARED)
        self._prices *= 1 + _FEW_ROWS / max(float(batch.weight.sum()), _FEWEST_ROWS)
        self._blocks = [
            (*(np.ascontiguousarray(part[..., rows]) for part in batch), np.ascontiguousarray(batch.powers[:, rows].T))
            for rows in slices(len(batch.weight), len(model))
        ]

    def joined(self, *parts: Floats | float) -> Floats:
        point = np.empty(self._layout[-1][0].stop)
        for view, part in zip(self.split(point), parts, strict=True):
            view[...] = part
        return point

    def split(self, point: Floats) -> Parameters:
        return Parameters(*[point[part].reshape(shape) for part, shape in self._layout])

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        """The value and the gradient."""
        at = self.split(point)
        unshared, d = self._model.unshared(at), len(at.shared)
        widths = at.shared**2 * unshared
        total, by_coefficient, by_intercept, moments = self._sums(at, polynomial(at.centres, widths))
        # The moments are the derivatives in the polynomial's terms; the chain rule does the rest.
        first = moments[:, 1 : 1 + d]
        about_centre = first - at.centres * moments[:, :1]
        by_width = at.centres * (first + about_centre) - moments[:, 1 + d :]
        by_own, by_shared = by_width * widths, 2 * at.shared * (by_width * unshared).sum(axis=0)
        parts = by_coefficient, by_intercept, 2 * widths * about_centre, by_own, by_own.sum(axis=1), by_shared
        departure = point - self._rest
        pull = self._prices * departure
        return total + float(departure @ pull), np.concatenate(parts, axis=None) + 2 * pull

    def _sums(self, at: Parameters, terms: Floats) -> tuple[float, Floats, Floats, Floats]:
        """The loss, and its derivatives in the coefficients, the intercepts and the terms."""
        singles, coefficients = terms.astype(np.float32), at.coefficients.astype(np.float32)
        intercepts = at.intercepts.astype(np.float32)[:, None]
        sums = []
        for powers, targets, weight, transposed in self._blocks:
            phi = single_bumps(singles, powers)
            total, slopes = self._loss.total(coefficients.T @ phi + intercepts, targets, weight)
            if len(slopes) == 1:  # the coefficients can wait until the rows are summed
                phi *= slopes
                moments = phi @ transposed
                sums.append((total, moments[:, :1], slopes.sum(axis=1), moments * at.coefficients))
            else:
                by_coefficient = phi @ slopes.T
                phi *= coefficients @ slopes
                sums.append((total, by_coefficient, slopes.sum(axis=1), phi @ transposed))
        return sums[0] if len(sums) == 1 else tuple(map(sum, zip(*sums, strict=True)))  # type: ignore[return-value]

    def curvature(self, phi: Singles, values: Singles) -> Floats:
        """About the diagonal of the Gauss-Newton Hessian. A new centre is taken to have the coefficient it will get."""
        at, widths = self._model.parameters, self._model.widths
        bends, squares = self._loss.curvature(values, self._batch.weight), phi * phi
        moments = (squares * ((at.coefficients**2 + 2).astype(np.float32) @ bends)) @ self._batch.powers.T
        mass, spread = moments[:, :1] + 1e-9, second_moments(moments, at.centres)
        of_own, of_size = 2 * (widths * spread) ** 2 / mass, np.vecdot(widths, spread)[:, None] ** 2 / mass
        of_shared = 4 * of_own.sum(axis=0) / (at.shared**2 + 0.01) + 1
        parts = squares @ bends.T, bends.sum(axis=1), 4 * widths**2 * spread, of_own, of_size, of_shared
        return self.joined(*parts) + 2 * self._prices + 0.05


def second_moments(moments: Singles, centres: Floats) -> Floats:
    """Sums of (z - centre)², from the same sums of 1, z and z²."""
    d = centres.shape[1]
    return np.maximum(moments[:, 1 + d :] - centres * (2 * moments[:, 1 : 1 + d] - centres * moments[:, :1]), 0)

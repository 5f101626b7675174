"""The smooth losses under which the centres move. Values and targets have a row for each output."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from scipy.optimize import minimize_scalar

from pivotfit.arrays import Floats
from pivotfit.estimators.prototype.bumps import Singles

_LEAST_CURVATURE = 0.01  # a row that is well fitted now may not be after a step
_TEMPERATURES = 0.05, 1.5  # the least and the most by which held-out rows may scale the logits
_SMOOTHING = 1.0  # of the mean absolute residual: the width over which the quantile loss's kink is rounded
_LEAST_NOISE = 0.01  # of the targets' spread, lest an exact fit switch the penalties off


class Loss(Protocol):
    """A negative log likelihood, so that the penalties beside it are priors."""

    @property
    def pickiness(self) -> float:
        """A factor on the prices of size, which are shares of `judged`."""

    def constant(self, targets: Singles, weight: Singles) -> Floats:
        """The values of a model without centres."""

    def suited(self, values: Singles, targets: Singles, weight: Singles) -> Self:
        """This loss, with its scale of noise taken from these rows."""

    def total(self, values: Singles, targets: Singles, weight: Singles) -> tuple[float, Singles]:
        """The weighted sum, and its derivative in each value."""

    def curvature(self, values: Singles, weight: Singles) -> Singles:
        """About the second derivative in each value."""

    def judged(self, values: Floats, targets: Floats, weight: Floats) -> Floats:
        """The loss of each held-out row."""


class LogLoss:
    """Of logits: one output for two classes, and otherwise one for each."""

    pickiness = 1.0

    def constant(self, targets: Singles, weight: Singles) -> Floats:
        share = (targets @ weight.astype(np.float64) + 0.5) / (weight.sum(dtype=np.float64) + 1.01)
        return np.asarray(np.log(share / (1 - share) if len(share) == 1 else share))

    def suited(self, values: Singles, targets: Singles, weight: Singles) -> Self:
        return self

    def total(self, values: Singles, targets: Singles, weight: Singles) -> tuple[float, Singles]:
        losses, slopes = log_losses(values, targets)
        slopes -= targets
        slopes *= weight
        return float(losses @ weight), slopes

    def curvature(self, values: Singles, weight: Singles) -> Singles:
        chances = log_losses(values, values)[1]
        return np.asarray((chances * (1 - chances) + _LEAST_CURVATURE) * weight)

    def judged(self, values: Floats, targets: Floats, weight: Floats) -> Floats:
        return np.asarray(
            log_losses(self.tempered(values, self.temperature(values, targets, weight), targets, weight), targets)[0]
        )

    def temperature(self, values: Floats, targets: Floats, weight: Floats) -> float:
        """The likeliest factor on the logits of held-out rows. It is under 1 where the fit was overconfident."""

        def cost(factor: float) -> float:
            prior = 2 * (factor - 1) ** 2  # which holds it where no held-out row is wrong
            return float(log_losses(self.tempered(values, factor, targets, weight), targets)[0] @ weight + prior)

        return float(minimize_scalar(cost, bounds=_TEMPERATURES, options={"xatol": 0.02}).x)

    def tempered(self, values: Any, factor: float, targets: Any, weight: Any) -> Floats:
        """Logits drawn towards the classes' frequencies."""
        return np.asarray(factor * values + (1 - factor) * self.constant(targets, weight)[:, None])


def log_losses(values: Any, targets: Any) -> tuple[Any, Any]:
    """Each row's loss, and the probabilities."""
    if len(values) == 1:
        values = np.maximum(values, -60)
        against = np.exp(-np.minimum(values, 60))
        against += 1
        return (np.log(against) + values * (1 - targets))[0], np.reciprocal(against)
    values = np.maximum(values - values.max(axis=0), -60)
    chances = np.exp(values)
    sums = chances.sum(axis=0)
    chances /= sums
    return np.log(sums) - (values * targets).sum(axis=0), chances


@dataclass(frozen=True)
class QuantileLoss:
    """Of the asymmetric Laplace distribution. The first output is the median, and the last the quantile asked for.

    Few rows tell where an extreme quantile lies, so the median, which all rows inform, helps to place the centres.
    """

    quantiles: Singles  # (outputs, 1)
    noise: Singles  # (outputs, 1) each one's mean loss
    pickiness = 0.4  # a share of this loss is worth about three times the likelihood that a share of a log loss is

    @classmethod
    def at(cls, quantile: float) -> Self:
        quantiles = np.array([[0.5]] if quantile == 0.5 else [[0.5], [quantile]], np.float32)
        return cls(quantiles, np.ones_like(quantiles))

    def constant(self, targets: Singles, weight: Singles) -> Floats:
        found = np.quantile(targets[0], self.quantiles[:, 0], weights=weight, method="inverted_cdf")
        return np.asarray(found, np.float64)

    def suited(self, values: Singles, targets: Singles, weight: Singles) -> Self:
        residuals, least = targets - values, _LEAST_NOISE * 2 * self.quantiles * (1 - self.quantiles)
        means = (residuals * (self.quantiles - (residuals < 0))) @ weight / weight.sum()
        return replace(self, noise=np.maximum(means[:, None], least))

    def total(self, values: Singles, targets: Singles, weight: Singles) -> tuple[float, Singles]:
        errors, tilt = values - targets, 1 - 2 * self.quantiles
        prices = weight * (0.5 / len(values) / self.noise)
        sizes = np.sqrt(errors * errors + (2 * _SMOOTHING * self.noise) ** 2)
        return float(np.vdot(sizes + tilt * errors, prices)), (errors / sizes + tilt) * prices

    def curvature(self, values: Singles, weight: Singles) -> Singles:
        return np.asarray(weight * (self.quantiles * (1 - self.quantiles) / len(values) / self.noise**2))

    def judged(self, values: Floats, targets: Floats, weight: Floats) -> Floats:
        residuals = targets - values
        levels = [
            np.quantile(own, quantile, weights=weight, method="inverted_cdf")
            for own, quantile in zip(residuals, self.quantiles, strict=True)
        ]
        residuals = residuals - levels  # as the fitted model is shifted
        losses = residuals * (self.quantiles - (residuals < 0)) / np.sqrt(self.quantiles * (1 - self.quantiles))
        return np.asarray(losses.mean(axis=0))

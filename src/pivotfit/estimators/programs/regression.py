"""The regression programs MP1 and MP2 of Yoshizumi (2015), with an intercept and an L1 penalty.

minimise  Σ weight_i loss(y_i - w·x_i - b) + λ Σ|w_j|    subject to    w ≥ 0, if positive
"""

from dataclasses import dataclass, field, replace

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError
from pivotfit.estimators.programs.formulation import Formulation, Models, stacked
from pivotfit.estimators.programs.losses import Curved, Linear
from pivotfit.estimators.programs.sample import Sample
from pivotfit.lp.kinked import KinkedProgram, Loss, Matrix
from pivotfit.solvers import simplex

# Huber's threshold for 95% efficiency under normal noise, 1.345 standard deviations, in median absolute residuals.
_HUBER_MEDIANS = 1.345 / 0.6745
# A residual under this share of the targets' spread is that of a row which the model passes through.
_PASSES_THROUGH = 1e-8
# Where least squares fits better than this share of the targets' spread, finer chords would be lost in rounding.
_FINEST = 1e-4
_CONSTANT = 1e-12  # a column whose spread is under this share of its size varies by rounding alone
_LARGEST = 1e100  # products of two such values, summed over the rows, stay finite


@dataclass(frozen=True)
class Regression:
    """Checked rows, and the model's form."""

    X: Floats
    y: Floats
    weight: Floats
    positive: bool
    fit_intercept: bool
    loss: Linear | Curved = field(default_factory=Linear)
    shrink: float = 0.0  # standard errors, by which `solve` draws a quantile's coefficients towards the median's

    def __post_init__(self) -> None:
        if max(self.X.max(), -self.X.min(), np.abs(self.y).max()) > _LARGEST:
            raise InputError(f"The data has values beyond {_LARGEST:g}, which overflow. Use larger units.")

    def formulate(self) -> Formulation:
        """Medians set the origin and the unit, so that outliers do not push the other rows into rounding."""
        sample = Sample.distinct(self.X, self.y, self.weight)
        X, y, (n, d) = self.X[sample.rows], self.y[sample.rows], (len(sample.rows), self.X.shape[1])
        centre, level = (np.median(X, axis=0), float(np.median(y))) if self.fit_intercept else (np.zeros(d), 0.0)
        unit = float(np.median(np.abs(y - level)[y != level])) if (y != level).any() else 1.0
        kinks, slopes = self.loss.segments()
        steepest = float(np.abs(slopes).max())
        matrix = Matrix.stored(X - centre, np.ones(n))
        matrix.factor[d] = self.fit_intercept
        program = KinkedProgram(
            matrix=matrix,
            loss=Loss.through_zero(kinks / unit, slopes / steepest),
            target=(y - level) / unit,
            weight=sample.weight * (steepest * unit),
            copies=sample.copies,
            threshold=np.full(n, -np.inf),
            fixed=np.zeros(d + 2),
            penalty=np.append(matrix.factor[:d] * unit, [0.0, 0.0]),
            free=range(d if self.positive else 0, d + 1),
            capped=False,
        )
        return Formulation(program, np.arange(d), unit, centre, level)

    def only(self, rows: Ints) -> "Regression":
        """These rows with the weight of all. The loss is a sum, so λ then means the same as in the whole fit."""
        weight = self.weight * np.bincount(rows, minlength=len(self.y))
        return replace(self, weight=weight * (self.weight.sum() / weight.sum()))

    def take(self, rows: Ints) -> "Regression":
        return replace(self, X=self.X[rows], y=self.y[rows], weight=self.weight[rows])

    def solve(self, lam: float) -> Models:
        """The certified optimum alone, without the ranges over which it lasts."""
        if self.shrink:
            return self._near_median(lam)
        formulation = self.formulate()
        vertex = simplex.solve(formulation.program, lam, 1.0).vertex
        return formulation.read(vertex.columns, vertex.x[None])

    def _near_median(self, lam: float) -> Models:
        """Few rows place a far quantile, so it is fitted as the median plus a difference, which pays an L1 penalty.

        By chance alone a standardised column has a slope of the loss of about √(n q(1 - q)), so that is the unit of
        its price (Belloni and Chernozhukov 2011).
        """
        median = replace(self, loss=Linear(), shrink=0.0).solve(lam)
        spread = np.sqrt(np.average(np.square(self.X - np.average(self.X, 0, self.weight)), 0, self.weight))
        spread = np.where(spread > _CONSTANT * np.abs(self.X).max(axis=0), spread, 1.0)
        rest = replace(self, X=self.X / spread, y=self.residuals(median)[0], shrink=0.0)
        total, slopes = self.weight.sum(), self.loss.segments()[1]
        chance = total * np.sqrt(-slopes[0] * slopes[-1] / max(total, np.count_nonzero(self.weight)))
        difference = rest.solve(self.shrink * chance)
        both = stacked([median, replace(difference, coefficients=difference.coefficients / spread[difference.support])])
        return Models(both.support, both.coefficients.sum(axis=0, keepdims=True), both.intercepts.sum(keepdims=True))

    def residuals(self, models: Models) -> Floats:
        """(models, rows)"""
        return self.y - models.coefficients @ self.X[:, models.support].T - models.intercepts[:, None]

    def residual_sizes(self) -> tuple[float, float]:
        """The root mean square of the least-squares residuals, which no model beats, and a bound on any residual."""
        sample = Sample.distinct(self.X, self.y, self.weight)
        X, y, share = self.X[sample.rows], self.y[sample.rows], sample.weight / sample.weight.sum()
        if self.fit_intercept:
            X, y = X - X[0], y - y[0]  # so that what is constant becomes exactly 0
            X, y = X - share @ X, y - share @ y
        reach = 2 * float(np.abs(y).max()) or 1.0
        X, y = X * np.sqrt(share)[:, None], y * np.sqrt(share)
        X /= np.where(X.any(axis=0), np.abs(X).max(axis=0), 1.0)
        least = np.linalg.norm(y - X @ np.linalg.lstsq(X, y)[0])
        return float(max(least, _FINEST * np.linalg.norm(y))) or 1.0, reach

    def natural_delta(self) -> float:
        """Huber's threshold, from the residuals of an absolute-error fit; from the targets if that fit is perfect."""
        formulation = replace(self, loss=Linear()).formulate()
        sizes = np.abs(self.residuals(formulation.fit(0.0, 1.0).model)[0])
        weight = self.weight * (sizes > _PASSES_THROUGH * formulation.unit)
        if not weight.any():
            return formulation.unit
        return _HUBER_MEDIANS * float(np.quantile(sizes, 0.5, weights=weight, method="inverted_cdf"))


def prohibitive_lam(program: KinkedProgram) -> float:
    """A λ at which every coefficient is zero: twice the fastest that any of them can lower the loss."""
    pull = (np.abs(program.matrix.by_column) @ program.weight) * program.matrix.factor[:-2]
    return 2 * float((pull / program.penalty[:-2]).max()) or 1.0

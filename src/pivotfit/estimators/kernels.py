"""Kernels: as a matrix for the simplex, and evaluated against a model's centres."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import gen_batches

from pivotfit import checks
from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.lp.kinked import POLYNOMIAL, RBF, SIGMOID, STORED, Matrix

KernelOption: TypeAlias = str | Callable[[Floats, Floats], Floats] | None

COMPILED = ("rbf", "linear", "poly", "sigmoid")
# A callable kernel is evaluated once, on all pairs; with its transpose that is 1 GiB at this many distinct rows.
MAX_CALLABLE_ROWS = 8_000
_FLAT = 0.5  # a column that varies by less than this share of its size is centred,
_ROUNDING = 1e-4  # but scaled up no further than by the inverse of this, since its rounding grows with it
BLOCK = 2**20  # kernel values computed at once in prediction


@dataclass(frozen=True)
class Kernel:
    """`function` is a name, a callable (X, Y) -> matrix, "precomputed", or None for the columns of X themselves."""

    function: KernelOption
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    @classmethod
    def checked(cls, function: Any, gamma: Any, degree: Any, coef0: Any, X: Floats, weight: Floats) -> "Kernel":
        if not callable(function):
            checks.choice("kernel", function, (*COMPILED, "precomputed", None))
        if isinstance(gamma, str):
            checks.choice("gamma", gamma, ("scale", "auto"))
            gamma = natural_gamma(X, weight) if gamma == "scale" else 1 / X.shape[1]
        if isinstance(coef0, str) or not np.isfinite(coef0):
            raise InputError(Option("coef0"), f" must be a finite number, not {coef0!r}.")
        gamma = checks.number("gamma", gamma, positive=True)
        return cls(function, gamma, checks.whole("degree", degree, 1), float(coef0))

    @property
    def reads_columns(self) -> bool:
        """Whether a model's support picks columns of X, and not centres to compare X with."""
        return self.function in (None, "precomputed")

    def between(self, X: Floats, centres: Floats) -> Floats:
        """(len(X), len(centres))"""
        values: Floats
        if not len(centres):
            return np.zeros((len(X), 0))
        if callable(self.function):
            values = np.asarray(self.function(X, centres), np.float64)
            if values.shape != (len(X), len(centres)) or not np.isfinite(values).all():
                raise InputError(
                    f"The kernel must return a finite matrix of shape {(len(X), len(centres))}, one row for each row "
                    f"of its first argument; it returned shape {values.shape}."
                )
        elif self.function == "rbf":
            values = np.exp(-self.gamma * cdist(X, centres, "sqeuclidean"))
        elif self.function == "linear":
            values = X @ centres.T
        else:
            inner = self.gamma * (X @ centres.T) + self.coef0
            values = inner**self.degree if self.function == "poly" else np.tanh(inner)
        return values

    def expand(self, X: Floats, support: Ints, centres: Floats, coefficients: Floats) -> Floats:
        """Σ_j coefficients[:, j] K(x, centre j) for each row of X, a block at a time: (len(X), len(coefficients))."""
        out = np.empty((len(X), len(coefficients)))
        for block in gen_batches(len(X), max(BLOCK // (len(support) + 1), 1)):
            values = X[block, support] if self.reads_columns else self.between(X[block], centres)
            out[block] = values @ coefficients.T
        return out

    def matrix(self, X: Floats, rows: Ints, signs: Floats, centred: bool = False) -> Matrix:
        """K among these rows of X, each row signed and each column scaled.

        Far from the origin, as with years, a column is nearly constant, and so nearly parallel to the intercept's and
        to all the others. If the intercept is free, such a column may be `centred`.
        """
        points = X[np.ix_(rows, rows)] if self.function == "precomputed" else np.ascontiguousarray(X[rows])
        if callable(self.function) and len(rows) > MAX_CALLABLE_ROWS:
            raise InputError(
                f"A callable kernel is limited to {MAX_CALLABLE_ROWS:,} distinct rows, and X has {len(rows):,}. "
                "Use a named kernel, which is computed as needed."
            )
        gamma, coef0, degree = (1.0, 0.0, 1) if self.function == "linear" else (self.gamma, self.coef0, self.degree)
        if callable(self.function) or self.function == "precomputed":
            kind, points = STORED, self.between(points, points) if callable(self.function) else points
            low, high = points.min(axis=0), points.max(axis=0)
        elif self.function in ("linear", "poly"):
            kind, (low, high) = POLYNOMIAL, _polynomial_bounds(points, gamma, coef0, degree)
        else:
            kind, high = RBF if self.function == "rbf" else SIGMOID, np.ones(len(rows))
            low = -high
        largest = np.maximum(high, -low)
        flat = centred & (high - low < _FLAT * largest)
        matrix = Matrix.scaled(kind, points, signs, np.where(flat, (high - low) / 2 + _ROUNDING * largest, largest))
        matrix.centre[:-2][flat] = ((low + high) / 2)[flat]
        return matrix._replace(gamma=gamma, coef0=coef0, degree=degree)


def _polynomial_bounds(points: Floats, gamma: float, coef0: float, degree: int) -> tuple[Floats, Floats]:
    """Of each column of (γ x·y + coef0)^degree, from a ball about the points' mean and one about the origin."""
    mean, norms = points.mean(axis=0), np.linalg.norm(points, axis=1)
    middle, reach = points @ mean, norms * np.linalg.norm(points - mean, axis=1).max()
    inner = gamma * np.clip([middle - reach, middle + reach], -norms * norms.max(), norms * norms.max()) + coef0
    with np.errstate(over="ignore"):
        values = np.vstack([inner, np.clip(0.0, *inner)]) ** degree
    if not np.isfinite(values).all():
        raise InputError("The kernel's values overflow. Scale the features, or lower ", Option("gamma"), ".")
    return values.min(axis=0), values.max(axis=0)


def natural_gamma(X: Floats, weight: Floats) -> float:
    """1 / Σ of the features' variances, which is 1 / d on standardised data."""
    centred = X - np.average(X, axis=0, weights=weight)
    spread = np.average(np.einsum("ij,ij->i", centred, centred), weights=weight)
    return float(f"{1 / spread:.12g}") if spread > 0 else 1.0  # rounded, so that the order of the rows is lost

"""How far a regression's coefficients move when its rows are resampled, and when that means anything.

Each resample gives every row a random weight, exponential with mean 1. Unlike drawing rows, that loses no rare
category, whose coefficient would then be undefined. The rows of a group, or of a stretch of time, share one weight.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.estimators.programs.formulation import Models
from pivotfit.estimators.programs.regression import Regression
from pivotfit.names import listed
from pivotfit.spreading import Work

RESAMPLES = 200
_PER_TASK = 20
_FEW = 10  # resampling says too little about a coefficient or a tail that rests on fewer rows, or on fewer groups
_COLLINEAR = 1e-7  # the least singular value of independent columns, as a share of the largest


@dataclass(frozen=True)
class Bootstrap:
    names: Sequence[str]  # of the columns
    clusters: Ints | None  # of the rows that share a weight
    level: float
    resamples: int
    seed: int
    n_jobs: int | None

    def check(self, data: Regression, lam: float) -> None:
        """Refuse rows whose intervals would be narrow for no good reason."""
        X, refusal = data.X[data.weight > 0], "There are no intervals: "
        if len(X) < (needed := max(_FEW, 2 * (X.shape[1] + data.fit_intercept))):
            raise InputError(f"{refusal}they need at least {needed:,} rows.")
        if self.clusters is not None and self.clusters.max() + 1 < _FEW:
            raise InputError(f"{refusal}they need at least {_FEW} groups, or about {_FEW**2} different times.")
        # With fewer, even the least and the greatest draw are no interval at this level.
        if self.resamples < (needed := int(np.ceil(round(2 / (1 - self.level), 6))) - 1):
            raise InputError(f"{refusal}they need at least {needed:,} resamples. Raise ", Option("resamples"), ".")
        if lam == 0 and (tied := _collinear(X, data.fit_intercept)):
            raise InputError(
                f"{refusal}the columns {listed(self.names[j] for j in tied)} are combinations of one another, so "
                "other coefficients give the same predictions. Leave some out."
            )

    def cautions(self, data: Regression, quantile: float, used: Ints) -> list[str]:
        """Where the intervals of the columns in use are too narrow."""
        X, cautions = data.X[data.weight > 0], []
        if quantile != 0.5 and len(X) * min(quantile, 1 - quantile) < _FEW:
            cautions.append(f"Few rows lie beyond the {quantile:g} quantile, so its intervals are too narrow.")
        unusual = np.count_nonzero(X != np.median(X, axis=0), axis=0)
        if rare := [self.names[j] for j in used if unusual[j] < _FEW / 2]:
            cautions.append(f"These rest on very few rows, so their intervals are too narrow: {listed(rare)}.")
        return cautions

    def draws(self, fits: Sequence[tuple[Regression, float]]) -> Floats:
        """(fits, resamples, columns + 1): the coefficients and then the intercept, for each pair of rows and λ."""
        starts = range(0, self.resamples, _PER_TASK)
        tasks = [
            (at, range(start, min(start + _PER_TASK, self.resamples))) for at in range(len(fits)) for start in starts
        ]
        rows = Work(_refit, fits, self.clusters, self.seed).spread("Resampling", tasks, self.n_jobs, "threads")
        return np.concatenate(rows).reshape(len(fits), self.resamples, -1)

    def interval(self, draws: Floats) -> Floats:
        """(..., columns, 2) from (..., resamples, columns). With few draws, Weibull's positions keep to the level."""
        tail = (1 - self.level) / 2
        if self.clusters is not None:  # few clusters understate the spread, as few rows do without Student's t
            count = self.clusters.max() + 1
            tail = stats.norm.cdf(stats.t.ppf(tail, count - 1) * np.sqrt((count + 1) / (count - 1)))
        return np.moveaxis(np.quantile(draws, [tail, 1 - tail], axis=-2, method="weibull"), 0, -1)


def parameters(model: Models, columns: int) -> Floats:
    """One model's coefficient for every column, and then its intercept."""
    row = np.append(np.zeros(columns), model.intercepts)
    row[model.support] = model.coefficients[0]
    return row


def _refit(
    fits: Sequence[tuple[Regression, float]], clusters: Ints | None, seed: int, index: int, resamples: range
) -> Floats:
    data, lam = fits[index]
    clusters, rows = np.arange(len(data.y)) if clusters is None else clusters, []
    for resample in resamples:
        factors = np.random.default_rng([seed, resample]).exponential(size=clusters.max() + 1)[clusters]
        rows.append(parameters(replace(data, weight=data.weight * factors).solve(lam), data.X.shape[1]))
    return np.array(rows)


def _collinear(X: Floats, intercept: bool) -> list[int]:
    """The columns that take part in an exact linear relation, other than those that say nothing at all."""
    X = X - X[0] if intercept else X
    varying = np.flatnonzero(X.any(axis=0))
    if not len(varying):
        return []
    _, sizes, directions = np.linalg.svd(X[:, varying] / np.linalg.norm(X[:, varying], axis=0), full_matrices=False)
    relations = directions[sizes < _COLLINEAR * sizes[0]]
    return [int(j) for j in varying[(np.abs(relations) > 1e-6).any(axis=0)]]

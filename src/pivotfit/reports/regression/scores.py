"""How well a regression predicts some rows."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from sklearn.metrics import r2_score

from pivotfit.arrays import Bools, Floats
from pivotfit.reports.kernel import evaluation
from pivotfit.standard_error import standard_error

TEST_LEVEL = evaluation.LEVEL  # --test means the same as for a classifier
_ON_THE_LINE = 1e-9  # a residual under this share of the typical target is that of a row which the model passes through


@dataclass(frozen=True)
class Scores:
    y: Floats
    predictions: Floats

    @property
    def residuals(self) -> Floats:
        return self.y - self.predictions

    @property
    def mean_absolute_error(self) -> float:
        return float(np.abs(self.residuals).mean())

    @property
    def r_squared(self) -> float | None:
        return float(r2_score(self.y, self.predictions)) if np.ptp(self.y) else None

    @property
    def reached(self) -> Bools:
        """Which rows lie at or below their prediction."""
        return self.residuals <= self._rounding

    @property
    def under(self) -> Bools:
        """Which rows lie strictly below it."""
        return self.residuals < -self._rounding

    @property
    def share_below(self) -> float:
        return float(self.reached.mean())

    @property
    def _rounding(self) -> Floats:
        sizes = np.abs(self.y)
        return np.asarray(_ON_THE_LINE * np.maximum(sizes, np.median(sizes)))

    @property
    def error_interval(self) -> tuple[float, float]:
        """Student's interval for the mean absolute error, on a log axis, since errors are positive and skewed."""
        mean = self.mean_absolute_error
        spread = (
            stats.t.ppf((1 + TEST_LEVEL) / 2, len(self.y) - 1) * standard_error(np.abs(self.residuals)) / (mean or 1.0)
        )
        return float(mean / np.exp(spread)), float(mean * np.exp(spread))

    @property
    def share_below_interval(self) -> tuple[float, float]:
        rows = len(self.y)
        low, high = stats.binomtest(round(self.share_below * rows), rows).proportion_ci(TEST_LEVEL, "wilson")
        return float(low), float(high)

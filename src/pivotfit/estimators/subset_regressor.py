"""`SubsetRegressor`: the best linear model on a few of the columns."""

import warnings
from functools import partial
from typing import Any, Self

from pivotfit import checks
from pivotfit.errors import Option, PivotfitWarning
from pivotfit.estimators.linear_model import LinearModel
from pivotfit.estimators.programs.formulation import Models
from pivotfit.estimators.programs.regression import Regression
from pivotfit.estimators.programs.subsets import best_subset


class SubsetRegressor(LinearModel):
    """The best subset of the columns, proven by branch and bound (MP3 of Yoshizumi 2015):

        minimise  Σ loss(y_i - w·x_i - b) + term_cost·(columns in use)    subject to    columns in use ≤ max_terms

    The coefficients are not shrunk, and the columns' units make no difference.

    Args:
        max_terms: The most columns in use; None sets no limit.
        term_cost: The loss that a column must save, summed over the rows.
        time_limit: The seconds after which the search stops, warns, and keeps the best subset so far; or None.

    The other options are those of `LPRegressor`, and so are `coef_`, `intercept_`, `support_` and `shift_`.

    Attributes:
        objective_: The loss plus the cost of the terms.
        optimality_gap_: The share of `objective_` by which another subset might be better; 0 once this is proven best.
    """

    def __init__(
        self,
        *,
        max_terms: int | None = None,
        term_cost: float = 0.0,
        time_limit: float | None = 60.0,
        loss: str = "absolute",
        quantile: float = 0.5,
        epsilon: float = 0.1,
        delta: float | None = None,
        segments: int | None = None,
        positive: bool = False,
        fit_intercept: bool = True,
        calibrate: bool = False,
        cv: Any = 5,
    ) -> None:
        self.max_terms = max_terms
        self.term_cost = term_cost
        self.time_limit = time_limit
        self.loss = loss
        self.quantile = quantile
        self.epsilon = epsilon
        self.delta = delta
        self.segments = segments
        self.positive = positive
        self.fit_intercept = fit_intercept
        self.calibrate = calibrate
        self.cv = cv

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None) -> Self:
        """Search, and certify the fit on the chosen columns. The arguments are those of `LPRegressor.fit`."""
        cost = checks.number("term_cost", self.term_cost)
        seconds = checks.seconds("time_limit", self.time_limit)
        data = self._regression(X, y, sample_weight)
        most = data.X.shape[1] if self.max_terms is None else checks.whole("max_terms", self.max_terms, 0)
        self._warn_of_unused_folds(groups, time, Option("calibrate", True))
        limits = min(most, data.X.shape[1]), cost, seconds
        model, objective, gap = _search(*limits, data)
        self._hold(data, model, objective)
        self.optimality_gap_ = gap
        if gap:
            stopped = f"The search stopped at its time limit of {seconds:g} s. "
            doubt = f"Another subset might be up to {100 * gap:.2g}% better. "
            remedy = "Raise ", Option("time_limit"), ", or allow fewer terms."
            warnings.warn(PivotfitWarning(stopped, doubt, *remedy), stacklevel=2)
        if self.calibrate:
            self._shift(data, partial(_fold_model, *limits), groups, time)
        return self


def _search(most: int, cost: float, seconds: float, data: Regression) -> tuple[Models, float, float]:
    """The best model found, its objective, and the share by which another might be better."""
    formulation = data.formulate()
    subset = best_subset(formulation.program, most, cost, seconds)
    return formulation.read(subset.vertex.columns, subset.vertex.x[None]), subset.objective, subset.gap


def _fold_model(most: int, cost: float, seconds: float, data: Regression) -> Models:
    """A fold chooses its own columns, or its held-out rows would have helped. The folds share one more time limit."""
    return _search(most, cost, seconds / 5, data)[0]

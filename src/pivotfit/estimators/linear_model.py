"""What the two regressors share: the options of the loss, the fitted coefficients, and prediction."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from inspect import signature
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from pivotfit import checks
from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option, PivotfitWarning
from pivotfit.estimators import conformal
from pivotfit.estimators.programs.formulation import Models
from pivotfit.estimators.programs.losses import LOSSES, Curved, losses_reading
from pivotfit.estimators.programs.regression import Regression
from pivotfit.estimators.programs.sample import sample_weights
from pivotfit.estimators.saving import Saveable
from pivotfit.estimators.seen import Sketch
from pivotfit.estimators.tuning.folds import RoutesGroups, enough_of, ranks, split
from pivotfit.estimators.validation import TakesSparse, validated, validated_with_target
from pivotfit.spreading import Work
from pivotfit.storage.estimators import RegressorRecord


class LinearModel(RoutesGroups, TakesSparse, Saveable, RegressorMixin, BaseEstimator):
    loss: str
    quantile: float
    positive: bool
    fit_intercept: bool
    # Models from before calibration have neither.
    calibrate: bool = False
    cv: Any = 5
    _recorded = ("coef_", "intercept_")

    def predict(self, X: Any) -> Floats:
        """`X @ coef_ + intercept_`"""
        check_is_fitted(self, "coef_")
        return np.asarray(validated(self, X, reset=False) @ self.coef_ + self.intercept_)

    def _regression(self, X: Any, y: Any, sample_weight: Any) -> Regression:
        checks.choice("loss", self.loss, LOSSES)
        for name in "positive", "fit_intercept", "calibrate":
            checks.choice(name, np.asarray(getattr(self, name)).tolist(), (True, False))
        X, y = validated_with_target(self, X, y, y_numeric=True)
        weight, self._seen = sample_weights(sample_weight, len(y)), Sketch.of(X)
        data = Regression(X, y.astype(np.float64), weight, bool(self.positive), bool(self.fit_intercept))
        # The absolute loss is that of the median, so another quantile takes its place.
        loss = LOSSES["quantile" if self.loss == "absolute" and self._is_set("quantile") else self.loss]
        for name in dict.fromkeys(name for other in LOSSES.values() for name in other.options):
            if name not in loss.options:
                self._warn_if_set(name, Option("loss", losses_reading(name)[0]))
        return replace(data, loss=loss.build(data, *(getattr(self, name) for name in loss.options)))

    def _is_set(self, option: str) -> bool:
        """Whether the option differs from its default. A subclass may have a constructor without it."""
        declared = signature(type(self)).parameters.get(option)
        value = getattr(self, option)
        return declared is not None and (not isinstance(value, str | Real | None) or value != declared.default)

    def _warn_if_set(self, option: str, needed: Option) -> None:
        if self._is_set(option):
            remedy = " has no effect on this model. Leave it out, or give "
            warnings.warn(PivotfitWarning(Option(option), remedy, needed, "."), stacklevel=4)

    def _makes_folds(self) -> bool:
        return self.calibrate or isinstance(getattr(self, "lam", 0), str)

    def _warn_of_unused_folds(self, groups: Any, time: Any, needed: Option) -> None:
        if not self.calibrate:
            self._warn_if_set("cv", needed)
            for name in (name for name, given in (("groups", groups), ("time", time)) if given is not None):
                warnings.warn(PivotfitWarning(f"{name} has no effect without ", needed, "."), stacklevel=4)

    def _hold(self, data: Regression, model: Models, objective: float) -> None:
        """Become the fitted estimator of this model, whose program has the optimum `objective`."""
        self.coef_ = np.zeros(data.X.shape[1])
        self.coef_[model.support] = model.coefficients[0]
        self.intercept_ = float(model.intercepts[0])
        self.support_ = np.flatnonzero(self.coef_)
        self.objective_, self.shift_ = objective, 0.0
        self.delta_ = data.loss.delta if isinstance(data.loss, Curved) and self.loss == "huber" else None
        self.approximation_error_ = _approximation_error(data, model, objective)

    def _shift(self, data: Regression, fit: Callable[[Regression], Models], groups: Any, time: Any) -> None:
        """Move the intercept so that the quantile holds on held-out rows. `fit` gives the model of a fold."""
        if self.loss not in ("absolute", "quantile"):
            raise InputError(Option("calibrate"), " needs ", Option("loss", "quantile"), f", not {self.loss!r}.")
        folds = split(self.cv, data.X, data.y, data.weight, groups, classifier=False, time=time, seed=0)
        folds = enough_of(folds, max(conformal.ENOUGH_ROWS, 20 * conformal.rows_needed(self.quantile)))
        tasks = [(fold.train,) for fold in folds]
        models = Work(_fold_model, fit, data).spread("Calibrating", tasks, getattr(self, "n_jobs", None), "threads")
        residuals = [data.take(fold.test).residuals(model)[0] for fold, model in zip(folds, models, strict=True)]
        rows, groups = np.concatenate([fold.test for fold in folds]), ranks("groups", groups, len(data.y))
        weight = data.weight[rows] / np.bincount(rows)[rows]  # repeated folds bring no new rows
        held_out_groups = None if groups is None else groups[rows]
        self.shift_ = conformal.shift(np.concatenate(residuals), self.quantile, weight, held_out_groups)
        self.intercept_ += self.shift_

    def _record(self, shared: dict[str, Any]) -> RegressorRecord:
        return RegressorRecord(**shared, coefficients=self.coef_.tolist(), intercept=float(self.intercept_))

    def _restore(self, record: RegressorRecord) -> None:
        self.coef_, self.intercept_ = np.array(record.coefficients), record.intercept


def _fold_model(fit: Callable[[Regression], Models], data: Regression, rows: Ints) -> Models:
    return fit(data.only(rows))


def _approximation_error(data: Regression, model: Models, objective: float) -> float:
    """The model's objective under the curved loss, less a lower bound on that of any model."""
    if not isinstance(data.loss, Curved):
        return 0.0
    residuals = data.residuals(model)[0]
    understated = data.weight @ (data.loss.of(residuals) - data.loss.chords(residuals))
    return max(float(understated) + data.loss.overstatement(objective, float(data.weight.sum())), 0.0)

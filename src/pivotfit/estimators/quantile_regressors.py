"""`QuantileRegressors`: prediction intervals, from a calibrated model for each quantile."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from pivotfit import checks
from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option
from pivotfit.estimators.linear_model import LinearModel
from pivotfit.estimators.regressor import LPRegressor
from pivotfit.estimators.saving import Saveable, record_of, restore
from pivotfit.estimators.tuning.folds import RoutesGroups, makes_folds
from pivotfit.estimators.validation import TakesSparse, validated, validated_with_target
from pivotfit.storage.quantiles import QuantilesRecord

_MAX_QUANTILES = 99


class QuantileRegressors(RoutesGroups, TakesSparse, Saveable, BaseEstimator):
    """One regression for each quantile, such as the two ends and the middle of a prediction interval.

    Each is moved so that it holds on held-out rows (conformalised quantile regression), and a row's predictions are
    put in order, so that the ends of an interval never cross. An `LPRegressor` with no penalty gets `shrink=1`, unless
    it has its own; on a wide table that makes the interval much narrower.

    Args:
        quantiles: The shares of new rows that should lie below each prediction; at most 99 of them.
        estimator: An `LPRegressor`, a `SubsetRegressor` or a `PrototypeRegressor`, which gives the other options; by
            default `LPRegressor()`.
        calibrate: If False, each linear model is the exact optimum on the training rows, and covers too few new ones.
        cv: The folds of the calibration, as a number or a splitter. None leaves them to `estimator`.

    Attributes:
        estimators_: The fitted regressions, in the order of `quantiles`.
    """

    # Models from before calibration predict as they did.
    calibrate: bool = False
    cv: Any = None
    ordered_: bool = False
    _recorded = ("ordered_",)

    def __init__(
        self,
        *,
        quantiles: Sequence[float] = (0.1, 0.5, 0.9),
        estimator: BaseEstimator | None = None,
        calibrate: bool = True,
        cv: Any = None,
    ) -> None:
        self.quantiles = quantiles
        self.estimator = estimator
        self.calibrate = calibrate
        self.cv = cv

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None) -> Self:
        """Fit, certify and calibrate each regression on its own. The arguments are those of `LPRegressor.fit`."""
        if np.ndim(self.quantiles) != 1 or not 0 < len(set(self.quantiles)) == len(self.quantiles):
            raise InputError(Option("quantiles"), f" must be a list of different shares, not {self.quantiles!r}.")
        if len(self.quantiles) > _MAX_QUANTILES:
            raise InputError(f"One model takes at most {_MAX_QUANTILES} quantiles, not {len(self.quantiles):,}.")
        checks.choice("calibrate", self.calibrate, (True, False))
        models = list(map(self._unfitted, self.quantiles))
        if is_linear := isinstance(models[0], LinearModel):
            X, y = validated_with_target(self, X, y, y_numeric=True)
        self.estimators_: list[Any] = [
            model.fit(X, y, sample_weight, *((groups, time) if makes_folds(model) else ())) for model in models
        ]
        if not is_linear:  # learned centres read the raw table themselves
            self.__dict__.update({name: value for name, value in vars(models[0]).items() if name.endswith("_in_")})
        self.ordered_ = True
        return self

    def predict(self, X: Any) -> Floats:
        """(rows, quantiles). Lines of different slopes cross somewhere, and there they swap their values."""
        check_is_fitted(self, "estimators_")
        if isinstance(self.estimators_[0], LinearModel):
            X = validated(self, X, reset=False)
        predictions = np.column_stack([estimator.predict(X) for estimator in self.estimators_])
        return np.sort(predictions)[:, np.argsort(np.argsort(self.quantiles))] if self.ordered_ else predictions

    def _unfitted(self, quantile: float) -> Any:
        model: Any = LPRegressor() if self.estimator is None else clone(self.estimator)
        if not (hasattr(model, "save") and hasattr(model, "quantile")):
            raise InputError(Option("estimator"), " must be an LPRegressor, a SubsetRegressor or a PrototypeRegressor.")
        if isinstance(model, LinearModel):
            if model.loss not in ("absolute", "quantile"):
                raise InputError(Option("estimator"), f" must have the quantile loss, not {model.loss!r}.")
            model.set_params(loss="quantile", calibrate=self.calibrate and quantile != 0.5)
            if isinstance(model, LPRegressor) and model.shrink is None and model.lam == 0 and not model.positive:
                model.set_params(shrink=1.0 if model.calibrate else None)
        else:
            model.set_params(calibrate=self.calibrate)
        if self.cv is not None and makes_folds(model):
            model.set_params(cv=self.cv)
        return model.set_params(quantile=quantile)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _record(self, shared: dict[str, Any]) -> QuantilesRecord:
        quantiles = [float(estimator.quantile) for estimator in self.estimators_]
        models: list[Any] = [record_of(estimator) for estimator in self.estimators_]
        return QuantilesRecord(**shared, quantiles=quantiles, models=models, ordered=self.ordered_)

    def _restore(self, record: QuantilesRecord) -> None:
        self.quantiles, self.estimators_ = tuple(record.quantiles), [restore(model) for model in record.models]
        self.estimator, self.ordered_ = clone(self.estimators_[0]), record.ordered
        self.calibrate = bool(record.options.get("calibrate"))

"""`PrototypeRegressor`: a quantile regression on a few learned centres."""

from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_array, column_or_1d

from pivotfit import checks
from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.estimators import conformal
from pivotfit.estimators.programs.formulation import CertifiedModel
from pivotfit.estimators.programs.losses import Linear, checked_quantile
from pivotfit.estimators.programs.regression import Regression
from pivotfit.estimators.prototype.descent import Expansion
from pivotfit.estimators.prototype.losses import QuantileLoss
from pivotfit.estimators.prototype.model import PrototypeModel
from pivotfit.estimators.prototype.optimum import Narrow, Optimum, solve
from pivotfit.estimators.prototype.rules import Coverage, Outcome, covered
from pivotfit.estimators.prototype.search import Search
from pivotfit.estimators.prototype.threads import one_thread
from pivotfit.estimators.prototype.training import Training, prepare
from pivotfit.estimators.quantile_path import QuantilePath
from pivotfit.estimators.sensitivity import Family, Path
from pivotfit.storage.prototypes import PrototypeRegressorRecord

_LAM = 0.02  # at the median; it falls with the loss's slopes towards the extremes
_WILD = 1e3  # spreads from the median: in the descent, a target counts as no farther out than this
_BEYOND = 20  # held-out rows that should lie beyond an extreme quantile
_LARGEST = 1e100


class PrototypeRegressor(RegressorMixin, PrototypeModel):
    """A nonlinear regression, of the median or any other quantile, on a few learned centres. It needs no tuning.

    It takes a raw table, with words and gaps, and chooses its own number of centres and its columns on held-out rows.
    Gradient descent places the centres, so they are a local optimum. Given them, `coef_` and `intercept_` are the
    certified optimum of `LPRegressor`'s program. Beyond the range of the training rows, its predictions stay level.

    Args:
        quantile: The share of new rows that should lie below the prediction.
        calibrate: Whether to shift any quantile but the median, so that it holds on held-out rows.
        max_centres: The most centres that the model may have.
        max_columns: The most raw columns that it may read.
        cv: A number of folds, or a scikit-learn splitter. By default, as many of five folds as the table needs.
        random_state: The seed. The same seed gives the same model.
        n_jobs: How many folds are fitted at once, through joblib.

    Attributes:
        coef_, intercept_, offset_: The prediction is `transform(X) @ coef_ + intercept_ + offset_`. The first two are
            the program's solution, and the last is the shift.
        lam_, objective_: The price of the coefficients, and the program's optimum.
        cv_results_: Each size that was tried, as `centres` and `columns`, with its held-out quantile `loss`, and the
            R² of its median as `score`. These scores chose the size, so they flatter it a little.
        best_index_: The entry of `cv_results_` that was chosen.
    """

    _recorded = (*PrototypeModel._recorded, "offset_")

    def __init__(
        self,
        *,
        quantile: float = 0.5,
        calibrate: bool = True,
        max_centres: int | None = None,
        max_columns: int | None = None,
        cv: Any = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.quantile = quantile
        self.calibrate = calibrate
        self.max_centres = max_centres
        self.max_columns = max_columns
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    @one_thread()
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None) -> Self:
        """Learn the centres, and certify the coefficients.

        Args:
            X: A frame, an array, a file or `Rows`.
            y: Each row's number.
            sample_weight: How much each row counts.
            groups: Rows with the same value stay on one side of each fold.
            time: If given, each fold learns from earlier rows and is judged on later ones.
        """
        quantile = checked_quantile(self.quantile)
        checks.choice("calibrate", self.calibrate, (True, False))
        given = self._given(X, _numbers(y), "number", sample_weight, groups, time)
        level, spread = _origin(given.y, given.weight)
        scaled, shifts = (given.y - level) / spread, self.calibrate and quantile != 0.5
        enough = [max(conformal.ENOUGH_ROWS, round(_BEYOND / min(quantile, 1 - quantile)))] if shifts else []
        data = prepare(given.encoded, scaled, given.weight, _tamed, given.split, *enough)
        search, model, bumps = self._search(given, data, QuantileLoss.at(quantile))
        truth, weight, pinball = search.targets[0], search.weight, Linear.quantile(quantile).of
        self._hold_search(
            search,
            [r2_score(truth, own.values[0], sample_weight=weight) if len(truth) > 1 else 0.0 for own in search.trials],
            [spread * float(np.average(pinball(truth - own.values[-1]), weights=weight)) for own in search.trials],
        )

        rows, weight = given.merged(data)
        phi = bumps.values(given.encoded[rows])
        found = _optimum(phi, scaled[rows], weight * data.unit, quantile, model)
        self.offset_ = spread * self._shift(scaled, data, search) if shifts else 0.0
        optimum = Optimum(spread * found[0], level + spread * found[1], spread * found[2] / data.unit)
        order, peaks = self._hold(given, bumps, [optimum], phi)
        self.coef_, self.intercept_, self.lam_ = self.coef_[0], optimum.intercept, _price(quantile) / data.unit
        self._coverage = self._covered(phi, given.y[rows], weight, peaks, order)
        return self

    def predict(self, X: Any) -> Floats:
        """The quantile of the target, for each row."""
        bumps, encoded = self._encoded(X)
        return np.asarray(bumps.sums(encoded, self.coef_[None])[0] + (self.intercept_ + self.offset_))

    def path(
        self,
        X: Any,
        y: Any,
        *,
        lam: tuple[float, float] | None = None,
        quantile: tuple[float, float] | None = None,
        sample_weight: Any = None,
    ) -> Path[Self]:
        """Every optimal model on this fitted model's centres, between the bounds of `lam` or of `quantile`.

        These are the program's own solutions, with no shift. For a quantile that holds on new rows, fit it on its own.
        """
        if (lam is None) == (quantile is None):
            raise InputError("A path takes bounds for one of ", Option("lam"), " and ", Option("quantile"), ".")
        data = Regression(*self._path_rows(X, y, sample_weight), False, True, Linear.quantile(self.quantile))
        if lam is not None:
            family = Family(data.formulate(), partial(copy(self)._holding, data), classifies=False)
            return Path(family, "lam", lam, 1.0)
        low, high = map(checked_quantile, checks.bounds("quantile", quantile))
        return QuantilePath(data, self.lam_, (low, high), partial(copy(self)._at_quantile, data))

    def _at_quantile(self, data: Regression, quantile: float) -> Self:
        data = Regression(data.X, data.y, data.weight, False, True, Linear.quantile(quantile))
        fitted = self._holding(data, data.formulate().fit(self.lam_, 1.0), self.lam_, 1.0)
        fitted.quantile = quantile
        return fitted

    def _holding(self, data: Regression, fit: CertifiedModel, lam: float, C: float) -> Self:
        fitted = copy(self)
        fitted.coef_, fitted.intercept_ = self._coefficients(fit), float(fit.model.intercepts[0])
        fitted.lam_, fitted.objective_, fitted.offset_, fitted.calibrate = lam, fit.objective, 0.0, False
        fitted._coverage = fitted._covered(data.X.T, data.y, data.weight, self._coverage.peaks)
        return fitted

    def _shift(self, scaled: Floats, data: Training, search: Search) -> float:
        """The quantile of the held-out residuals, with each fold's coefficients from its own program."""
        residuals, y = [], scaled[data.rows]
        for fold, model in zip(data.folds, search.chosen.models, strict=True):
            phi = model.bumps(data.powers[np.r_[True, model.features, model.features]]).astype(np.float64)
            train, test = fold.train > 0, fold.test > 0
            found = _optimum(phi.compress(train, axis=1), y[train], fold.train[train], self.quantile, model)
            residuals.append((y - found.coefficients @ phi - found.intercept)[test])
        groups = None if data.groups is None else data.groups[search.held_out]
        return conformal.shift(np.concatenate(residuals), self.quantile, search.weight, groups)

    def _targets(self, y: Any, rows: int) -> Floats:
        if len(numbers := _numbers(y)) != rows:
            raise InputError(f"X has {rows:,} rows and y has {len(numbers):,} values. Give one value for each row.")
        return numbers

    def _outcomes(self) -> list[Outcome]:
        weak = self._coverage.right <= 0.5
        return [Outcome("higher" if own > 0 else "lower", own, weak[k]) for k, own in enumerate(self.coef_)]

    def _covered(self, phi: Floats, y: Floats, weight: Floats, peaks: Floats, order: Ints | None = None) -> Coverage:
        level, spread = _origin(y, weight)
        rows, means = covered(phi, order, peaks, weight, np.array([y >= level, y <= level, (y - level) / spread]))
        return Coverage(peaks, rows, np.where(self.coef_ > 0, means[:, 0], means[:, 1]), level + spread * means[:, 2])

    def _record(self, shared: dict[str, Any]) -> PrototypeRegressorRecord:
        return PrototypeRegressorRecord(**shared, **self._fields(), offset=float(self.offset_))

    def _restore(self, record: Any) -> None:
        super()._restore(record)
        self.coef_, self.intercept_, self.offset_ = self.coef_[0], record.intercepts[0], record.offset


def _numbers(y: Any) -> Floats:
    if y is None:
        raise InputError("PrototypeRegressor requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    if y.dtype.kind in "OU" and (words := [cell for cell in y.tolist() if isinstance(cell, str)]):
        raise InputError(f"y holds text, such as {words[0]!r}. Give numbers, or use PrototypeClassifier for classes.")
    numbers: Floats = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
    if np.abs(numbers).max() > _LARGEST:
        raise InputError(f"y has values beyond {_LARGEST:g}, which overflow. Use larger units.")
    return numbers


def _origin(y: Floats, weight: Floats) -> tuple[float, float]:
    """The median, and the mean distance from it, in which the farthest rows count as nearer ones."""
    low, level, high = np.quantile(y, [0.02, 0.5, 0.98], weights=weight, method="inverted_cdf")
    spread = np.average(np.abs((y.clip(low, high) if low < high else y) - level), weights=weight)
    return float(level), float(f"{spread:.6g}") or 1.0


def _tamed(scaled: Floats) -> Floats:
    return scaled.clip(-_WILD, _WILD)[None]


def _price(quantile: float) -> float:
    return _LAM * 2 * float(np.sqrt(quantile * (1 - quantile)))


def _optimum(phi: Floats, y: Floats, weight: Floats, quantile: float, model: Expansion) -> Optimum:
    start = np.append(model.parameters.coefficients[:, -1], model.parameters.intercepts[-1])
    return solve(Narrow(phi, np.ones(len(y)), y, weight, -quantile, 1 - quantile, _price(quantile), False), start)

"""`PrototypeClassifier`: Ragona's program on a few learned centres."""

import warnings
from collections.abc import Mapping
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, PivotfitWarning
from pivotfit.estimators.calibration import Calibration
from pivotfit.estimators.decisions import Decides
from pivotfit.estimators.kernels import Kernel
from pivotfit.estimators.programs import ragona
from pivotfit.estimators.programs.formulation import CertifiedModel
from pivotfit.estimators.prototype.hinge import LAM, Teacher, classes_of, programs
from pivotfit.estimators.prototype.losses import LogLoss
from pivotfit.estimators.prototype.model import PrototypeModel
from pivotfit.estimators.prototype.rules import Coverage, Outcome, covered
from pivotfit.estimators.prototype.threads import one_thread
from pivotfit.estimators.prototype.training import prepare
from pivotfit.estimators.sensitivity import Family, Path
from pivotfit.storage.estimators import CalibrationRecord
from pivotfit.storage.prototypes import PrototypeClassifierRecord
from pivotfit.storage.values import restored, stored_labels

MAX_CLASSES = 100
_TEACHING_ROWS = 10_000


class PrototypeClassifier(Decides, ClassifierMixin, PrototypeModel):
    """A classifier on a few learned centres, each of which reads as a soft rule. It needs no tuning.

    It takes a raw table, with words and gaps, and chooses its own number of centres and its columns on held-out rows.
    Gradient descent places the centres, so they are a local optimum. Given them, `coef_` and `intercept_` are the
    certified optimum of Ragona's linear program, one class against the rest. In a column of many levels, the
    program takes each training row's target mean from other rows, so there it differs a little from `transform`.

    Args:
        max_centres: The most centres that the model may have.
        max_columns: The most raw columns that it may read.
        class_weight: "balanced", or a weight for each class. It moves the predictions, and not the probabilities.
        pos_label: The class of interest, which `threshold` is about.
        threshold: The probability from which that class is predicted.
        costs: For each class, the cost of missing one of its rows.
        cv: A number of folds, or a scikit-learn splitter. By default, as many of five folds as the table needs.
        random_state: The seed. The same seed gives the same model.
        n_jobs: How many folds are fitted at once, through joblib.

    Attributes:
        coef_, intercept_: The program's solution, for the columns of `transform`, with a row for each program.
        lam_, C_, objective_: The program's prices, and its optimum, summed over the programs.
        balance_: For each program, how many times as much a row of its class counts in it. It is 1 unless that would
            make the program give up on a rare class.
        cv_results_: Each size that was tried, as `centres` and `columns`, with its held-out log `loss` and its accuracy
            as `score`. These scores chose the size, so they flatter it a little.
        best_index_: The entry of `cv_results_` that was chosen.
    """

    costs_: Floats
    _recorded = (*PrototypeModel._recorded, "classes_", "calibration_", "costs_")

    def __init__(
        self,
        *,
        max_centres: int | None = None,
        max_columns: int | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        pos_label: Any = None,
        threshold: float | None = None,
        costs: Mapping[Any, float] | None = None,
        cv: Any = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_centres = max_centres
        self.max_columns = max_columns
        self.class_weight = class_weight
        self.pos_label = pos_label
        self.threshold = threshold
        self.costs = costs
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    @one_thread()
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None) -> Self:
        """Learn the centres, and certify the coefficients.

        Args:
            X: A frame, an array, a file or `Rows`.
            y: Each row's class.
            sample_weight: How much each row counts.
            groups: Rows with the same value stay on one side of each fold.
            time: If given, each fold learns from earlier rows and is judged on later ones.
        """
        self.classes_, codes = _labels(y)
        given = self._given(X, codes, "label", sample_weight, groups, time)
        totals = np.bincount(codes, given.weight, len(self.classes_))
        if np.count_nonzero(totals) < 2:
            only = self.classes_.tolist()[totals.argmax()]
            raise InputError(f"The data has only one class, {only!r}. A classifier needs rows of two or more.")
        self._set_rule(self._class_weights(totals.astype(np.float64)))

        loss, outputs = LogLoss(), np.eye(len(totals))[int(len(totals) == 2) :]
        data = prepare(given.encoded, codes, given.weight, lambda codes: outputs[:, codes], given.split)
        search, model, bumps = self._search(given, data, loss)
        truth, weight = data.strata[search.held_out], search.weight
        scores = [float(np.average(classes_of(trial.values) == truth, weights=weight)) for trial in search.trials]
        self._hold_search(search, scores, [trial.loss for trial in search.trials])

        batch = data.batch(data.weight, _TEACHING_ROWS).reading(model.features)
        factor = loss.temperature(search.chosen.values, search.targets, weight)
        teacher = Teacher.of(model, batch, factor)
        rows, weight = given.merged(data)
        phi = bumps.values(given.encoded[rows])
        optima, self.balance_, self.calibration_ = programs(phi, codes[rows], weight * data.unit, model, teacher)
        self.lam_, self.C_ = LAM, data.unit
        order, peaks = self._hold(given, bumps, optima, phi)
        self._coverage = self._covered(phi, codes[rows], weight, peaks, order)
        if not len(order):
            label = self.classes_.tolist()[np.argmax(self.calibration_.offsets + np.log(self.costs_))]
            empty = f"No column tells the classes apart on held-out rows, so the model always predicts {label!r}."
            warnings.warn(PivotfitWarning(empty, " Give it more rows, or other columns."), stacklevel=2)
        return self

    def predict(self, X: Any) -> Any:
        """The likeliest class, unless `threshold`, `costs` or `class_weight` ask for another rule."""
        bumps, encoded = self._encoded(X)
        weights, offsets = self.calibration_
        slopes, levels = weights.T @ self.coef_, self.intercept_ @ weights + offsets + np.log(self.costs_)
        # Single precision settles nearly every row. Only those that its rounding could turn are done again.
        leads, error = bumps.rough_sums(encoded, slopes[1:] - slopes[0], levels[1:] - levels[0])
        if len(leads) == 1:
            codes, margins = (leads[0] > 0).astype(np.intp), np.abs(leads[0])
        else:
            scores = np.vstack([np.zeros_like(leads[0]), leads]).T
            codes, margins = scores.argmax(axis=1), np.ptp(np.partition(scores, -2)[:, -2:], axis=1)
        close = np.flatnonzero(margins <= 2 * error)
        codes[close] = (bumps.sums(encoded[close], slopes).T + levels).argmax(axis=1)
        return self.classes_.take(codes)

    def path(self, X: Any, y: Any, *, lam: tuple[float, float], sample_weight: Any = None) -> Path[Self]:
        """Every optimal model on this fitted model's centres, for λ within `lam`. It needs two classes."""
        phi, codes, weight = self._path_rows(X, y, sample_weight)
        if len(self.classes_) > 2:
            raise InputError(f"A path needs two classes, not {len(self.classes_)}. Set one against the rest.")
        signs, balanced = 2.0 * codes - 1, weight * np.where(codes, self.balance_[0], 1)
        formulation = ragona.two_class(Kernel(None), phi, signs, balanced, signed=False, capped=True)
        return Path(Family(formulation, partial(copy(self)._holding, phi, codes, weight)), "lam", lam, self.C_)

    def _holding(self, phi: Floats, codes: Ints, weight: Floats, fit: CertifiedModel, lam: float, C: float) -> Self:
        fitted = copy(self)
        fitted.coef_, fitted.intercept_ = self._coefficients(fit)[None], fit.model.intercepts
        fitted.lam_, fitted.objective_ = lam, fit.objective
        logits = (phi @ self.coef_.T + self.intercept_) @ self.calibration_.weights + self.calibration_.offsets
        teacher = Teacher.of_logits(phi.T, logits.T, weight)
        fitted.calibration_ = teacher.calibration(fitted.coef_, fitted.intercept_)[0]
        fitted._coverage = fitted._covered(phi.T, codes, weight, self._coverage.peaks)
        return fitted

    def _logits(self, X: Any) -> Floats:
        bumps, encoded = self._encoded(X)
        weights, offsets = self.calibration_
        return np.asarray(bumps.sums(encoded, weights.T @ self.coef_).T + (self.intercept_ @ weights + offsets))

    def _class_weights(self, totals: Floats) -> Floats | None:
        if self.class_weight is None:
            return None
        if self.class_weight == "balanced":
            return np.asarray((totals > 0) / np.where(totals > 0, totals, 1))
        return np.asarray(compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_))

    def _targets(self, y: Any, rows: int) -> Ints:
        labels = column_or_1d(y)
        if len(labels) != rows:
            raise InputError(f"X has {rows:,} rows and y has {len(labels):,} values. Give one value for each row.")
        if len(unknown := labels[~np.isin(labels, self.classes_)].tolist()):
            raise InputError(f"The rows have the label {unknown[0]!r}, which no training row has.")
        return np.asarray(np.searchsorted(self.classes_, labels))

    def _pulls(self) -> Floats:
        """(centres, classes): what each centre adds to each class's log odds against the mean of the others."""
        logits, count = self.coef_.T @ self.calibration_.weights, len(self.classes_)
        return np.asarray((logits - logits.mean(axis=1, keepdims=True)) * count / (count - 1))

    def _outcomes(self) -> list[Outcome]:
        labels, weak = self.classes_.tolist(), self._coverage.right <= self._coverage.means
        return [Outcome(labels[own.argmax()], own.max(), weak[k]) for k, own in enumerate(self._pulls())]

    def _covered(self, phi: Floats, y: Ints, weight: Floats, peaks: Floats, order: Ints | None = None) -> Coverage:
        favoured, count = self._pulls().argmax(axis=1), len(self.classes_)
        rows, shares = covered(phi, order, peaks, weight, y == np.arange(count)[:, None])
        overall = np.bincount(y, weight, count) / weight.sum()
        return Coverage(peaks, rows, shares[np.arange(len(rows)), favoured], overall[favoured])

    def _record(self, shared: dict[str, Any]) -> PrototypeClassifierRecord:
        weights, offsets = self.calibration_
        return PrototypeClassifierRecord(
            **shared,
            **self._fields(),
            classes=stored_labels(self.classes_),
            calibration=CalibrationRecord(weights=weights.tolist(), offsets=offsets.tolist()),
            costs=self.costs_.tolist(),
        )

    def _restore(self, record: Any) -> None:
        super()._restore(record)
        self.classes_, self.costs_ = restored(record.classes), np.array(record.costs)
        self.calibration_ = Calibration(np.array(record.calibration.weights), np.array(record.calibration.offsets))


def _is_label(cell: object) -> bool:
    """Not None, NaN or pandas's NA, of which only None equals itself."""
    equal: object = cell == cell
    return cell is not None and isinstance(equal, bool | np.bool_) and bool(equal)


def _labels(y: Any) -> tuple[Any, Ints]:
    """The classes, and each row's place among them."""
    if y is None:
        raise InputError("PrototypeClassifier requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    if y.dtype == object and (gaps := np.array([not _is_label(label) for label in y.tolist()])).any():
        raise InputError(f"y has no class in {gaps.sum():,} of the rows. Fill them in, or remove those rows.")
    check_classification_targets(y)
    classes = np.unique(y)
    if len(classes) > MAX_CLASSES:
        raise InputError(f"There are {len(classes):,} classes, and the limit is {MAX_CLASSES}. Merge the rare ones.")
    return classes, np.searchsorted(classes, y)

"""What `LPClassifier` and `LPClassifierCV` share: labels in, one program for each class, and labels out."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from pivotfit import checks
from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.estimators.calibration import Calibration, calibrate
from pivotfit.estimators.decisions import Decides, is_rare
from pivotfit.estimators.kernel_model import KernelModel, warn
from pivotfit.estimators.kernels import Kernel
from pivotfit.estimators.programs import ragona
from pivotfit.estimators.programs.formulation import CertifiedModel, Formulation, Models, stacked
from pivotfit.estimators.programs.sample import sample_weights
from pivotfit.estimators.seen import Sketch
from pivotfit.estimators.tuning.folds import Fold
from pivotfit.estimators.validation import validated_with_target
from pivotfit.solvers import simplex
from pivotfit.spreading import Work
from pivotfit.storage.estimators import CalibrationRecord, ClassifierRecord
from pivotfit.storage.values import restored, stored_labels

MAX_CLASSES = 1_000
_INTERPOLATES = 50  # from about this many rows, an unpenalised kernel expansion fits any labels
_TIE_BREAK = 2e-10  # above the simplex's perturbation, and below ON_BOUNDARY


@dataclass(frozen=True)
class Labelled:
    """Checked training data, and the options that shape its programs."""

    X: Floats
    codes: Ints  # indices into `classes_`
    sample_weight: Floats
    class_weight: Floats | None  # None balances the classes
    n_classes: int
    signed: bool
    capped: bool

    @cached_property
    def by_class(self) -> Floats:
        if self.class_weight is not None:
            return self.class_weight
        sizes = np.bincount(self.codes, self.sample_weight)
        return np.asarray(sizes[sizes > 0].mean() / np.where(sizes > 0, sizes, 1))

    @cached_property
    def weight(self) -> Floats:
        """What multiplies each row's C."""
        return self.sample_weight * self.by_class[self.codes]

    @cached_property
    def totals(self) -> Floats:
        """Each class's share of the weight."""
        return np.asarray(np.bincount(self.codes, self.weight, self.n_classes) / self.weight.sum()).round(10)

    @cached_property
    def tie_breaks(self) -> Floats:
        """For each program, what gives a tie to the class of most weight; among those, to the one of most rows."""
        order = np.lexsort((-np.bincount(self.codes, self.sample_weight, self.n_classes), -self.totals))
        return _TIE_BREAK * (order[:1] if self.n_classes == 2 else -np.argsort(order)).astype(np.float64)

    @property
    def positives(self) -> range:
        """The class that each program sets against the rest."""
        return range(1, 2) if self.n_classes == 2 else range(self.n_classes)

    def only(self, rows: Ints) -> Self:
        """The other rows keep their numbers, and get no weight."""
        return replace(self, sample_weight=self.sample_weight * np.bincount(rows, minlength=len(self.X)))

    def formulate(self, kernel: Kernel, positive: int) -> Formulation:
        signs = np.where(self.codes == positive, 1.0, -1.0)
        wins_ties = self.n_classes == 2 and self.tie_breaks[0] > 0
        return ragona.two_class(kernel, self.X, signs, self.weight, self.signed, self.capped, bool(wins_ties))

    def fit(self, kernel: Kernel, positive: int, lam: float, C: float) -> CertifiedModel:
        return self.formulate(kernel, positive).fit(lam, C)

    def held_out(self, kernel: Kernel, lam: float, C: float, fold: Fold, bases: Sequence[Ints] = ()) -> Floats:
        """(rows, programs): the decision values of the fold's model on its held-out rows. `bases` are warm starts."""
        training, parts = self.only(fold.train), []
        for at, positive in enumerate(self.positives):
            formulation = training.formulate(kernel, positive)
            vertex = simplex.solve(formulation.program, lam, C, bases[at] if bases else None).vertex
            parts.append(formulation.read(vertex.columns, vertex.x[None]))
        return self.decisions(kernel, stacked(parts), self.X[fold.test]) + training.tie_breaks

    def decisions(self, kernel: Kernel, models: Models, X: Floats) -> Floats:
        """(len(X), models), of models that were fitted to these rows."""
        centres = self.X[:0] if kernel.reads_columns else self.X[models.support]
        return decided(kernel.expand(X, models.support, centres, models.coefficients) + models.intercepts)


def decided(sums: Floats) -> Floats:
    """Decision values without their rounding errors, which would settle ties differently from batch to batch."""
    return np.where(np.abs(sums) <= ragona.ON_BOUNDARY, 0.0, sums.round(11))


def winners(decisions: Floats) -> Ints:
    """The class codes that decision values predict; the last axis has one value for each program."""
    return (decisions[..., 0] > 0).astype(np.int64) if decisions.shape[-1] == 1 else decisions.argmax(axis=-1)


class KernelClassifier(Decides, ClassifierMixin, KernelModel):
    _recorded = (*KernelModel._recorded, "classes_", "tie_breaks_", "calibration_", "costs_", "pos_label_")

    # The first release had none of these, so its pickles and model files fall back on them.
    tie_breaks_: Floats | None = None
    calibration_: Calibration | None = None
    probability: bool = False
    cv: Any = 5

    def _gives_probabilities(self) -> bool:
        if self.calibration_ is None and not self._asks_for_probabilities():
            raise AttributeError("Probabilities need probability=True.")
        return True

    predict_proba = available_if(_gives_probabilities)(Decides.predict_proba)
    predict_log_proba = available_if(_gives_probabilities)(Decides.predict_log_proba)

    @property
    def coef_(self) -> Floats:
        """(programs, features): the weight of each feature, where D is linear in them."""
        if self.kernel == "linear":
            return self.dual_coef_ @ self.support_vectors_
        if self.kernel is not None:
            raise AttributeError('coef_ exists only with kernel=None or kernel="linear".')
        weights = np.zeros((len(self.intercept_), self.n_features_in_))
        weights[:, self.support_] = self.dual_coef_
        return weights

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _logits(self, X: Any) -> Floats:
        decisions = self._decisions(self._checked(X))
        if self.calibration_ is None:
            raise InputError("This model was fitted without ", Option("probability", True), ". Fit it again.")
        return decisions @ self.calibration_.weights + self.calibration_.offsets

    def _scores(self, X: Any) -> Floats:
        """Without a rule for probabilities, D(x) itself decides."""
        if self.costs_ is not None:
            return super()._scores(X)
        decisions = self._decisions(self._checked(X))
        return np.c_[np.zeros(len(decisions)), decisions] if decisions.shape[1] == 1 else decisions

    def _decisions(self, X: Floats) -> Floats:
        return self._decided(self._expansion(X))

    def _decided(self, sums: Floats) -> Floats:
        return decided(sums) + (0.0 if self.tie_breaks_ is None else self.tie_breaks_)

    def _labelled(self, X: Any, y: Any, sample_weight: Any) -> Labelled:
        """Check the training data, and note its classes and columns."""
        X, y = validated_with_target(self, X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        weight = sample_weights(sample_weight, len(y))
        if len(self.classes_) > MAX_CLASSES:
            raise InputError(f"There are {len(self.classes_):,} classes, and the limit is {MAX_CLASSES:,}.")
        if self.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise InputError(f"A precomputed kernel must be a square matrix, but X has shape {X.shape}.")
        for name in "signed", "cap_margin", "probability":
            checks.choice(name, getattr(self, name), (True, False))
        self._warn_of_unread("gamma", "gammas", "degree", "coef0")
        self.balanced_ = self.class_weight == "balanced" or (
            self._heeds_rarity() and is_rare(np.bincount(codes, weight))
        )
        data = Labelled(X, codes, weight, self._class_weights(y), len(self.classes_), self.signed, self.cap_margin)
        if len(present := np.unique(y[sample_weights(data.weight, len(y)) > 0]).tolist()) < 2:
            raise InputError(f"The data has only one class, {present[0]!r}. A classifier needs rows of two or more.")
        self._set_rule(None)  # so that a wrong option is refused before the work begins
        self.tie_breaks_, self.calibration_, self.costs_ = data.tie_breaks, None, None
        self.cv_confusion_: Ints | None = None
        self._seen = Sketch.of(X)
        return data

    def _heeds_rarity(self) -> bool:
        return bool(self.class_weight == "auto")

    def _class_weights(self, y: Any) -> Floats | None:
        given = None if self.class_weight == "auto" else self.class_weight
        return None if self.balanced_ else np.asarray(compute_class_weight(given, classes=self.classes_, y=y))

    def _asks_for_probabilities(self) -> bool:
        return self.probability or self.threshold is not None or self.costs is not None

    def _needs_probabilities(self) -> bool:
        """A balance that nobody asked for must not tilt the predictions, so the probabilities undo it."""
        return self._asks_for_probabilities() or (self.balanced_ and self.class_weight == "auto")

    def _calibrate(self, data: Labelled, folds: list[Fold], decisions: Floats) -> None:
        """From the decision values of each fold's held-out rows, one fold after another."""
        rows = np.concatenate([fold.test for fold in folds])
        weight = data.sample_weight[rows] / np.bincount(rows)[rows]  # repeated folds bring no new rows
        self.calibration_ = calibrate(decisions, data.codes[rows], weight, data.n_classes)
        self._set_rule(self._asked_weights(data))
        scores = decisions @ self.calibration_.weights + self.calibration_.offsets + np.log(np.asarray(self.costs_))
        self.cv_confusion_ = np.zeros((data.n_classes, data.n_classes), np.int64)
        np.add.at(self.cv_confusion_, (data.codes[rows], scores.argmax(axis=1)), 1)

    def _asked_weights(self, data: Labelled) -> Floats | None:
        return None if self.class_weight in (None, "auto") else data.by_class

    def _choose_kernel(self, gamma: Any, data: Labelled) -> Kernel:
        return Kernel.checked(self.kernel, gamma, self.degree, self.coef0, data.X, data.weight)

    def _fit_at(self, data: Labelled, kernel: Kernel, lam: float, C: float) -> None:
        if lam == 0 and not data.signed and self.kernel in ("rbf", "sigmoid") and len(data.X) >= _INTERPOLATES:
            harm = " and unsigned centres this kernel interpolates the labels or is singular. Raise "
            warn("With ", Option("lam", 0), harm, Option("lam"), ".")
        tasks = [(kernel, positive, lam, C) for positive in data.positives]
        if len(tasks) == 1:
            fits = [data.fit(*tasks[0])]
        else:
            fits = Work(data.fit).spread("Fitting each class", tasks, self.n_jobs, "threads")
        self._kernel = kernel
        self._hold(fits, data.X)

    def _hold(self, fits: list[CertifiedModel], X: Floats) -> None:
        super()._hold(fits, X)
        self.margin_ = np.array([fit.margin for fit in fits])

    def _with(self, kernel: Kernel, models: Models, data: Labelled) -> Self:
        """A copy that predicts with `models`, which were fitted to `data`."""
        twin = copy(self)
        twin._kernel, twin.tie_breaks_ = kernel, data.tie_breaks
        twin._take(models, data.X)
        return twin

    def _warn_if_useless(self, data: Labelled, *remedy: str | Option) -> None:
        predicted = winners(self._decisions(data.X))
        right, guess = np.average(predicted == data.codes, weights=data.weight), data.totals.max()
        if not len(self.support_):
            label = self.classes_.tolist()[predicted[0]]
            warn(f"The model is empty, and predicts {label!r} for every row. ", *remedy)
        elif right < guess - 1e-9:
            worse = f"The model gets {right:.1%} of the training rows right, and guessing one class gets {guess:.1%}. "
            warn(worse, *remedy)

    def _record(self, shared: dict[str, Any]) -> ClassifierRecord:
        if self.tie_breaks_ is not None:
            shared["tie_breaks"] = self.tie_breaks_.tolist()
        if self.calibration_ is not None:
            weights, offsets = self.calibration_
            shared["calibration"] = CalibrationRecord(weights=weights.tolist(), offsets=offsets.tolist())
        shared |= {"costs": None if self.costs_ is None else self.costs_.tolist(), "pos_label": self.pos_label_}
        return ClassifierRecord(**shared, classes=stored_labels(self.classes_), expansion=self._expansion_record())

    def _restore(self, record: ClassifierRecord) -> None:
        self._restore_expansion(record.expansion)
        self.classes_ = restored(record.classes)
        self.costs_, self.pos_label_ = None if record.costs is None else np.array(record.costs), record.pos_label
        if record.tie_breaks is not None:
            self.tie_breaks_ = np.array(record.tie_breaks)
        if saved := record.calibration:
            self.calibration_ = Calibration(np.array(saved.weights), np.array(saved.offsets))

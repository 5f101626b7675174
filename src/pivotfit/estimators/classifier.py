"""`LPClassifier`: a sparse kernel classifier at one λ and C, and its exact paths and map."""

from collections.abc import Mapping
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from pivotfit import checks
from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.estimators.classes import KernelClassifier
from pivotfit.estimators.kernels import KernelOption
from pivotfit.estimators.programs.formulation import CertifiedModel, Models
from pivotfit.estimators.sensitivity import MAX_REGIONS, Family, Map, Path, path_along
from pivotfit.estimators.tuning.folds import RoutesGroups, split
from pivotfit.estimators.validation import validated_with_target
from pivotfit.spreading import Work


class LPClassifier(RoutesGroups, KernelClassifier):
    """A classifier `D(x) = Σ c_j θ_j K(x_j, x) + b` with few centres x_j, from one linear program (Ragona 2014):

        minimise  m + lam·Σθ_j + C·Σξ_i    subject to    m ≥ c_i D(x_i) ≥ 1 - ξ_i,    m, θ, ξ ≥ 0

    c_i is +1 for `classes_[1]` and -1 for `classes_[0]`. More classes are fitted one against the rest. X is not scaled.

    Args:
        lam: The price of the coefficients; a larger one leaves fewer centres.
        C: The price of a shortfall ξ; `inf` allows none (a hard margin).
        kernel: "rbf", "linear", "poly", "sigmoid", "precomputed", a callable (X, Y) -> matrix, or None, which makes
            D linear in the columns of X, with weights of either sign. It need not be positive definite.
        gamma: As in `sklearn.svm.SVC`, but "scale" is 1 / (the sum of the features' variances).
        degree: Of the polynomial kernel.
        coef0: The constant in the polynomial and sigmoid kernels.
        signed: Whether a centre must carry its class's sign. If False, θ is free and costs `lam·|θ|`.
        cap_margin: Whether the program has m. Without it this is the 1-norm SVM.
        class_weight: None, "balanced" or {label: weight}; it multiplies C, and with probabilities it serves as `costs`.
            "auto" balances the classes, and gives probabilities, if one is rare: of two, under a fifth of the rows.
        n_jobs: How many classes or folds are fitted at once.
        probability: Whether to calibrate `predict_proba` on held-out rows. `predict` then follows the probabilities.
            The models of a path or a map have none.
        cv: The folds for the probabilities: a number, or any scikit-learn splitter.
        pos_label: The class of interest, which `threshold`, reports and explanations are about.
        threshold: Predict the class of interest from this probability on. It turns `probability` on.
        costs: In place of a threshold, {label: the cost of missing a row of that class}. The others cost 1.

    Attributes:
        support_: The centres' row numbers; with `kernel=None`, the columns in use.
        support_vectors_: The centres, as rows of X.
        dual_coef_: c_j θ_j, with a row for each program. `intercept_` and `margin_` hold b and m.
        tie_breaks_: A tiny number for each program, added to D so that a tie goes to the largest class.
        objective_: The optimum, summed over the programs.
        lam_range_: (low, high) over which this model stays optimal while C is held. `C_range_` is its like.
        balanced_: Whether the fit gave each class the same weight.
        calibration_: The map from D to probabilities, or None.
        costs_: With probabilities, `predict` takes the class whose probability times this is highest.
    """

    def __init__(
        self,
        *,
        lam: float = 0.1,
        C: float = 1.0,
        kernel: KernelOption = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        signed: bool = True,
        cap_margin: bool = True,
        class_weight: dict[Any, float] | str | None = None,
        n_jobs: int | None = None,
        probability: bool = False,
        cv: Any = 5,
        pos_label: Any = None,
        threshold: float | None = None,
        costs: Mapping[Any, float] | None = None,
    ) -> None:
        self.lam = lam
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.signed = signed
        self.cap_margin = cap_margin
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.probability = probability
        self.cv = cv
        self.pos_label = pos_label
        self.threshold = threshold
        self.costs = costs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None) -> Self:
        """Find and certify the optimum.

        A weight multiplies its row's C. `groups` and `time` shape the folds of the probabilities.
        """
        lam, C = self._prices()
        data = self._labelled(X, y, sample_weight)
        self._fit_at(data, self._choose_kernel(self.gamma, data), lam, C)
        if self._needs_probabilities():
            folds = split(self.cv, data.X, self.classes_[data.codes], data.weight, groups, classifier=True, time=time)
            work, tasks = Work(data.held_out, self._kernel, lam, C), [(fold,) for fold in folds]
            decisions = work.spread("Calibrating the probabilities", tasks, self.n_jobs, "threads")
            self._calibrate(data, folds, np.concatenate(decisions))
        self._warn_if_useless(data, "Lower ", Option("lam"), ", or raise ", Option("C"), ".")
        return self

    def path(
        self,
        X: Any,
        y: Any,
        *,
        lam: tuple[float, float] | None = None,
        C: tuple[float, float] | None = None,
        sample_weight: Any = None,
        validation: tuple[Any, Any] | None = None,
    ) -> Path[Self]:
        """Every optimal model between the bounds of `lam` or of `C`, with its errors on `validation=(X, y)`."""
        return path_along(self._family(X, y, sample_weight, validation), lam, C, self._prices())

    def map(
        self,
        X: Any,
        y: Any,
        *,
        lam: tuple[float, float],
        C: tuple[float, float],
        sample_weight: Any = None,
        validation: tuple[Any, Any] | None = None,
        max_regions: int = MAX_REGIONS,
    ) -> Map[Self]:
        """Every optimal model on a box of `lam` and `C`. There can be about 2n² of them, hence `max_regions`."""
        return Map(self._family(X, y, sample_weight, validation), lam, C, max_regions)

    def _makes_folds(self) -> bool:
        return self._asks_for_probabilities() or self.class_weight == "auto"

    def _prices(self) -> tuple[float, float]:
        return checks.number("lam", self.lam), checks.number("C", self.C, positive=True, infinite=True)

    def _family(self, X: Any, y: Any, sample_weight: Any, validation: tuple[Any, Any] | None) -> Family[Self]:
        template: Self = clone(self)
        data = template._labelled(X, y, sample_weight)
        if data.n_classes > 2:
            raise InputError(f"A path or a map needs two classes, not {data.n_classes}. Set one against the rest.")
        template._kernel, X = template._choose_kernel(self.gamma, data), data.X.copy()
        errors = None if validation is None else partial(template._errors, X, *template._validation(*validation))
        count = 0 if validation is None else len(validation[1])
        return Family(data.formulate(template._kernel, 1), partial(template._holding, X), errors, validation_rows=count)

    def _holding(self, X: Floats, fit: CertifiedModel, lam: float, C: float) -> Self:
        fitted = copy(self)
        fitted.lam, fitted.C = lam, C
        fitted._hold([fit], X)
        return fitted

    def _validation(self, X: Any, y: Any) -> tuple[Floats, Ints]:
        X, y = validated_with_target(self, X, y, reset=False)
        if len(unknown := y[~np.isin(y, self.classes_)].tolist()):
            raise InputError(f"The validation rows have the label {unknown[0]!r}, which no training row has.")
        return X, np.searchsorted(self.classes_, y)

    def _errors(self, X: Floats, held_out: Floats, codes: Ints, models: Models) -> Floats:
        sums = self._kernel.expand(held_out, models.support, self._centres(models, X), models.coefficients)
        errors: Floats = ((self._decided(sums + models.intercepts) > 0) != codes[:, None]).sum(axis=0)
        return errors

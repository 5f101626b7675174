"""`LPClassifierCV`: chooses γ, C and λ by cross-validation, with no grid over λ."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any, Self

import numpy as np
from sklearn.metrics import get_scorer
from sklearn.utils.validation import check_is_fitted

from pivotfit import checks
from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option
from pivotfit.estimators.classes import KernelClassifier, Labelled
from pivotfit.estimators.classifier import LPClassifier
from pivotfit.estimators.kernel_model import READ_BY
from pivotfit.estimators.kernels import KernelOption
from pivotfit.estimators.programs.formulation import Models
from pivotfit.estimators.tuning import results
from pivotfit.estimators.tuning.class_paths import Window
from pivotfit.estimators.tuning.classification import CrossValidation
from pivotfit.estimators.tuning.folds import Fold, RoutesGroups, split
from pivotfit.estimators.tuning.scoring import Scorer
from pivotfit.estimators.tuning.search import Search, Searched, trial_folds

_LEAST_LAM = 0.004  # times C
_FITTED = (
    *KernelClassifier._recorded,
    "_kernel",
    "support_vectors_",
    "margin_",
    "objective_",
    "lam_range_",
    "C_range_",
)
_FITTED += ("n_features_in_", "feature_names_in_", "costs_", "pos_label_", "balanced_", "_seen")
_LEARNS_A_RARE_CLASS = 0.1  # the least share of the loss that unbalanced trials must remove; chance removes less


class LPClassifierCV(RoutesGroups, KernelClassifier):
    """An `LPClassifier` that tunes itself, and then has the attributes of the model refitted on all rows.

    For each γ and C it follows every fold's λ path. The validation score is then a step function of λ, known exactly,
    and the chosen λ is the middle of its step.

    Args:
        gammas: The values of γ, which all get every fold. By default 1/16 to 256 times "scale" are tried on the first
            folds, and the best get the rest.
        Cs: The values of C to try.
        lam: (low, high), which is searched in full. By default λ falls from where no centre is left until the
            validation loss stops falling, at most to 0.004·C; beyond 4,000 rows, in jumps.
        cv: A number of folds, any scikit-learn splitter, or pairs of row numbers or boolean masks.
        scoring: Any scorer that reads predictions or decision values. By default accuracy; for a rare class ROC AUC,
            or balanced accuracy if there are more than two classes.
            The usual scores, given by name, are computed for many models at once; a function is much slower.
        select: "best" takes the highest mean score; "sparsest", the fewest centres within one standard error of it.
        max_centres: Consider only models with at most this many centres.
        class_weight: As in `LPClassifier`. "auto" balances a rare class only if a first look shows that a plain
            fit would give up on it, and no `scoring` is given.
        n_jobs: How many paths are followed at once, through joblib.

    The other options are those of `LPClassifier`.

    Attributes:
        gamma_: With `C_` and `lam_`, the choice.
        cv_results_: Arrays `gamma`, `C`, `lam_low`, `lam_high`, `mean_score`, `std_error` and `centres` (of the model
            on all rows), with an entry for each step; and `params` and the test scores under `GridSearchCV`'s names.
        best_score_: Of the folds that chose the model, so it flatters; `pivotfit.evaluate` gives a fair one.
            `best_index_`, `best_params_`, `best_estimator_`, `n_splits_` and `scorer_` are as in `GridSearchCV`.
        cv_confusion_: With probabilities, the counts of those folds' rows by their class and their prediction.
        scoring_: The score that made the choice.
        searched_: For each γ and C, the range of λ that was searched, on how many folds and rows, and why it ends.
    """

    cv_results_: dict[str, Any]
    searched_: tuple[Searched, ...]
    _recorded = (*KernelClassifier._recorded, "refit_time_")  # left out, so that equal models give equal files

    def __init__(
        self,
        *,
        gammas: Sequence[float] | None = None,
        Cs: Sequence[float] = (10.0,),
        lam: tuple[float, float] | None = None,
        cv: Any = 5,
        scoring: Any = None,
        select: str = "best",
        max_centres: int | None = None,
        kernel: KernelOption = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        signed: bool = True,
        cap_margin: bool = True,
        class_weight: dict[Any, float] | str | None = "auto",
        n_jobs: int | None = None,
        probability: bool = False,
        pos_label: Any = None,
        threshold: float | None = None,
        costs: Mapping[Any, float] | None = None,
    ) -> None:
        self.gammas = gammas
        self.Cs = Cs
        self.lam = lam
        self.cv = cv
        self.scoring = scoring
        self.select = select
        self.max_centres = max_centres
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.signed = signed
        self.cap_margin = cap_margin
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.probability = probability
        self.pos_label = pos_label
        self.threshold = threshold
        self.costs = costs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None) -> Self:
        """Tune, refit and certify.

        Args:
            X: The features, as numbers.
            y: The classes.
            sample_weight: Weights, which count in the fits and in the scores.
            groups: Each row's group, such as its patient. No group lies on both sides of a fold.
            time: Each row's date or other place in time. Each fold then trains on the past and tests on what follows.
        """
        checks.choice("select", self.select, ("best", "sparsest"))
        data = self._labelled(X, y, sample_weight)
        folds = split(self.cv, data.X, self.classes_[data.codes], data.weight, groups, classifier=True, time=time)
        vary_gamma = self.gammas is None and self._reads_gamma()
        if self.balanced_ and self.class_weight == "auto":  # balancing costs accuracy, so only where it is needed
            plain = replace(data, class_weight=np.ones(data.n_classes))
            if (
                self._search(X, y, sample_weight, plain, folds, "accuracy").gain(self._paths(plain), vary_gamma)
                > _LEARNS_A_RARE_CLASS
            ):
                data, self.balanced_, self.tie_breaks_ = plain, False, plain.tie_breaks
        self.scoring_, paths = self._scoring(data, folds), self._paths(data)
        search = self._search(X, y, sample_weight, data, folds, self.scoring_)
        tables = search.run(paths, vary_gamma)
        self.searched_, self.n_splits_ = search.searched(), len(folds)
        self.cv_results_ = results.tabulate(tables, self._reads_gamma())
        self.best_index_ = results.choose(self.cv_results_, paths[0].max_centres, self.select == "sparsest")

        table = results.table_of(tables, self.best_index_)
        self.gamma_, self.C_ = table.window.kernel.gamma, table.window.C
        self.lam_ = float(self.cv_results_["param_lam"][self.best_index_])
        self.best_score_ = float(self.cv_results_["mean_score"][self.best_index_])
        began = perf_counter()
        self._fit_at(data, table.window.kernel, self.lam_, self.C_)
        self.refit_time_ = perf_counter() - began
        if self._needs_probabilities():
            self._calibrate(data, folds, search.held_out_decisions(table, self.lam_))
        self._warn_if_useless(data, *self._remedy())
        return self

    @property
    def best_params_(self) -> dict[str, float]:
        """The choice, as options of `LPClassifier`."""
        check_is_fitted(self, "lam_")
        return {"lam": self.lam_, "C": self.C_} | ({"gamma": self.gamma_} if self._reads_gamma() else {})

    @property
    def best_estimator_(self) -> LPClassifier:
        """The refitted model."""
        return self._as_classifier(self.best_params_)

    @property
    def scorer_(self) -> Any:
        check_is_fitted(self, "lam_")
        return get_scorer(getattr(self, "scoring_", self.scoring) or "accuracy")

    def _search(self, X: Any, y: Any, sample_weight: Any, data: Labelled, folds: list[Fold], scoring: Any) -> Search:
        programs = len(data.positives)
        nothing = Models(np.zeros(0, np.int64), np.zeros((programs, 0)), np.zeros(programs))
        empty = self._as_classifier({})._with(self._paths(data)[0].kernel, nothing, data)
        scorer = Scorer.checked(scoring, X, y, None if sample_weight is None else data.sample_weight, empty)
        validation = CrossValidation(data, folds, trial_folds(folds, programs, data.weight), scorer, empty)
        return Search(validation, self.select == "sparsest" or self.max_centres is not None, self.n_jobs)

    def _heeds_rarity(self) -> bool:
        return super()._heeds_rarity() and self.scoring is None

    def _scoring(self, data: Labelled, folds: list[Fold]) -> Any:
        """Where a class is rare, the empty model's accuracy is hard to beat, so the ranking of the rows is scored."""
        if self.scoring is not None or not (self.balanced_ and self.class_weight == "auto"):
            return "accuracy" if self.scoring is None else self.scoring
        have_both = all(np.bincount(data.codes[fold.test], data.weight[fold.test], 2).all() for fold in folds)
        return "roc_auc" if data.n_classes == 2 and have_both else "balanced_accuracy"

    def _asked_weights(self, data: Labelled) -> Floats | None:
        if self.scoring == "balanced_accuracy" and self.class_weight in (None, "auto"):
            return replace(data, class_weight=None).by_class
        return super()._asked_weights(data)

    def _reads_gamma(self) -> bool:
        return self.kernel in READ_BY["gamma"]

    def _as_classifier(self, choice: dict[str, float]) -> LPClassifier:
        """With this estimator's options, and with what has been fitted so far apart from the search."""
        model = LPClassifier(**choice)  # type: ignore[arg-type]
        for name in vars(self).keys() & {*model.get_params(), *_FITTED} - (
            {"lam"} if self._needs_probabilities() else {"lam", "cv"}
        ):
            setattr(model, name, getattr(self, name))
        if self.class_weight == "auto" and not self.balanced_:
            model.class_weight = None
        return model

    def _paths(self, data: Labelled) -> list[Window]:
        gammas: Sequence[float | str] = ["scale"] if self.gammas is None else self.gammas
        for name, values in ("gammas", gammas), ("Cs", self.Cs):
            if np.ndim(values) != 1 or not len(values):
                raise InputError(Option(name), f" must be a list of one or more values, not {values!r}.")
        most = np.inf if self.max_centres is None else checks.whole("max_centres", self.max_centres, 1)
        Cs = [checks.number("Cs", C, positive=True, part="Each of ") for C in self.Cs]
        kernels = [self._choose_kernel(gamma, data) for gamma in gammas][: None if self._reads_gamma() else 1]
        required = self.lam is not None
        return [Window(kernel, C, *self._lam_bounds(data, C), most, required) for kernel in kernels for C in Cs]

    def _lam_bounds(self, data: Labelled, C: float) -> tuple[float, float]:
        """No centre with |K| ≤ 1 lowers the loss faster than C·Σ weight."""
        if self.lam is not None:
            return checks.bounds("lam", self.lam)
        weight = data.weight[data.weight > 0]
        return _LEAST_LAM * C * min(float(weight.mean()), 1.0), C * float(weight.sum())

    def _remedy(self) -> tuple[str | Option, ...]:
        if self.max_centres is not None:
            return "Raise ", Option("max_centres"), "."
        if self.lam is not None:
            return "Widen ", Option("lam"), "."
        return "Check that the features are scaled. For a rare class, try ", Option("class_weight", "balanced"), "."

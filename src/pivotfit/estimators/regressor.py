"""`LPRegressor`: a linear model under a piecewise-linear loss and an L1 penalty, and its exact path."""

import warnings
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import clone

from pivotfit import checks
from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option, PivotfitWarning
from pivotfit.estimators.linear_model import LinearModel
from pivotfit.estimators.programs.formulation import CertifiedModel
from pivotfit.estimators.programs.losses import Linear, checked_quantile
from pivotfit.estimators.programs.regression import Regression, prohibitive_lam
from pivotfit.estimators.quantile_path import QuantilePath
from pivotfit.estimators.regression_bootstrap import RESAMPLES, Bootstrap
from pivotfit.estimators.sensitivity import Family, Path
from pivotfit.estimators.tuning.folds import clusters, split
from pivotfit.estimators.tuning.regression import validation_losses
from pivotfit.standard_error import simplest_near_best, standard_error


class LPRegressor(LinearModel):
    """A linear model from one linear program (MP1 and MP2 of Yoshizumi 2015), with r_i = y_i - w·x_i - b:

        minimise  Σ loss(r_i) + lam·Σ|w_j|

    The loss is a sum over the rows, not a mean. X is not scaled.

    Args:
        loss: "absolute", "quantile", "epsilon_insensitive", or, through chords, "squared" (r²) and "huber".
        lam: The price of the coefficients, or "cv" to choose it by cross-validation over every λ.
        quantile: The share of the rows that should lie below the prediction. It turns "absolute" into "quantile";
            any other option that the loss does not read gets a warning.
        epsilon: For that loss, the size of a residual that costs nothing, in the units of y.
        delta: Where Huber's loss turns from r² to a line, in the units of y; by default 1.345 robust standard
            deviations of the residuals of an absolute-error fit.
        segments: The chords on each side of zero; by default enough to put a sum of squares within 1% of the least.
        positive: Whether w ≥ 0. The paper's form has this, and no intercept.
        fit_intercept: Whether there is a b.
        cv: With `lam="cv"` or `calibrate`, a number of folds or any scikit-learn splitter.
        select: "best" takes the least validation loss; "sparsest", the largest λ within one standard error of it.
        n_jobs: How many folds are traced at once, through joblib.
        calibrate: Whether to move the intercept so that the quantile holds on held-out rows, and not only on these.
        shrink: Draw a quantile's coefficients towards the median's, by about this many standard errors. Few rows place
            a far quantile, so that steadies it. `objective_` is then the model's loss, and no optimum.

    Attributes:
        coef_: w. `intercept_` is b, and `support_` the columns in use.
        shift_: The part of `intercept_` that `calibrate` added to the optimum.
        objective_: The program's optimum.
        lam_: The λ in use. Over `lam_range_`, which is (low, high), this model stays optimal.
        approximation_error_: The most by which another model's objective can be lower under the true, curved loss;
            0 for a loss that needs no chords.
        delta_: Huber's threshold; None for the other losses.
        cv_results_: With `lam="cv"`, arrays `lam_low`, `lam_high`, `mean_loss` and `std_error` with an entry for each
            step of the validation loss. `best_index_` is the chosen entry.
    """

    shrink: float | None = None  # for the models of earlier releases

    def __init__(
        self,
        *,
        loss: str = "absolute",
        lam: float | Literal["cv"] = 0.0,
        quantile: float = 0.5,
        epsilon: float = 0.1,
        delta: float | None = None,
        segments: int | None = None,
        positive: bool = False,
        fit_intercept: bool = True,
        cv: Any = 5,
        select: str = "best",
        n_jobs: int | None = None,
        calibrate: bool = False,
        shrink: float | None = None,
    ) -> None:
        self.loss = loss
        self.lam = lam
        self.quantile = quantile
        self.epsilon = epsilon
        self.delta = delta
        self.segments = segments
        self.positive = positive
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.select = select
        self.n_jobs = n_jobs
        self.calibrate = calibrate
        self.shrink = shrink

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None) -> Self:
        """Find and certify the optimum.

        A weight multiplies its row's loss. No fold splits one of the `groups`, and with `time` each tests later rows.
        """
        if isinstance(self.lam, str) and self.lam != "cv":
            raise InputError(Option("lam"), f" must be a number of at least 0, or 'cv', not {self.lam!r}.")
        data = self._regression(X, y, sample_weight)
        for name in "cv_results_", "best_index_":
            self.__dict__.pop(name, None)
        lam = self._tuned(data, groups, time) if isinstance(self.lam, str) else self._untuned(groups, time)
        if (data := self._shrunk(data)).shrink:
            model = data.solve(lam)
            self._hold(data, model, float(data.weight @ data.loss.of(data.residuals(model)[0])))
            self.lam_, self.lam_range_ = lam, (lam, lam)
        else:
            self._hold_fit(data, data.formulate().fit(lam, 1.0), lam)
        if self.calibrate:
            self._shift(data, partial(Regression.solve, lam=lam), groups, time)
        return self

    def path(
        self,
        X: Any,
        y: Any,
        *,
        lam: tuple[float, float] | None = None,
        sample_weight: Any = None,
        quantile: tuple[float, float] | None = None,
    ) -> Path[Self]:
        """Every optimal model between the bounds of `lam`, or of `quantile`. This estimator is left as it was.

        By default the path runs from λ = 0 to twice the λ at which the last coefficient becomes zero.
        """
        template: Self = clone(self)
        data = template._regression(X, y, sample_weight)
        data = replace(data, X=data.X.copy(), weight=data.weight.copy())
        if quantile is not None:
            if lam is not None:
                raise InputError(
                    "A path takes bounds for ", Option("lam"), " or for ", Option("quantile"), ", not both."
                )
            return template._quantile_path(data, quantile)
        formulation = data.formulate()
        if lam is None:
            lam = 0.0, 2 * formulation.fit(prohibitive_lam(formulation.program), 1.0).lam_range[0] or 1.0
        return Path(Family(formulation, partial(template._holding, data), classifies=False), "lam", lam, 1.0)

    def intervals(
        self,
        X: Any,
        y: Any,
        level: float = 0.9,
        *,
        sample_weight: Any = None,
        resamples: int = RESAMPLES,
        random_state: int = 0,
        groups: Any = None,
        time: Any = None,
    ) -> Floats:
        """Bootstrap intervals, from the rows that this model was fitted to, at its own λ.

        With a penalty they are shrunk, like the coefficients. Whole `groups`, or stretches of `time`, are resampled.

        Returns:
            A row (low, high) for each coefficient, and a last one for the intercept.

        Raises:
            InputError: If there are too few rows, or columns that are combinations of one another.
        """
        if checks.number("level", level, positive=True) >= 1:
            raise InputError(Option("level"), f" must lie between 0 and 1, such as 0.9, not {level!r}.")
        count, seed = checks.whole("resamples", resamples, 2), checks.whole("random_state", random_state, 0)
        self.predict(X)  # refuses other columns than those of the fit
        data = program_rows(self, X, y, sample_weight)
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)])
        bootstrap = Bootstrap(list(names), clusters(groups, time, len(data.y)), level, count, seed, self.n_jobs)
        bootstrap.check(data, self.lam_)
        for caution in bootstrap.cautions(data, self.quantile, self.support_):
            warnings.warn(PivotfitWarning(caution), stacklevel=2)
        shifts = np.append(np.zeros(self.n_features_in_), self.shift_ if self.calibrate else 0.0)
        return bootstrap.interval(bootstrap.draws([(data, self.lam_)])[0] + shifts)

    def _quantile_path(self, data: Regression, bounds: tuple[float, float]) -> Path[Self]:
        if self.loss not in ("quantile", "absolute"):
            raise InputError("A path over the quantile needs ", Option("loss", "quantile"), f", not {self.loss!r}.")
        low, high = map(checked_quantile, checks.bounds("quantile", bounds))
        lam = checks.number("lam", self.lam, part="On a path over the quantile, ")
        return QuantilePath(data, lam, (low, high), partial(self._at_quantile, data, lam))

    def _at_quantile(self, data: Regression, lam: float, quantile: float) -> Self:
        data = replace(data, loss=Linear.quantile(quantile))
        fitted = self._holding(data, data.formulate().fit(lam, 1.0), lam, 1.0)
        fitted.loss, fitted.quantile = "quantile", quantile
        return fitted

    def _shrunk(self, data: Regression) -> Regression:
        shrink = checks.number("shrink", self.shrink or 0)
        if shrink and (self.loss not in ("absolute", "quantile") or self.positive):
            raise InputError(Option("shrink"), " needs a quantile's loss, and coefficients of either sign.")
        return replace(data, shrink=shrink)

    def _untuned(self, groups: Any, time: Any) -> float:
        self._warn_if_set("select", Option("lam", "cv"))
        self._warn_of_unused_folds(groups, time, Option("lam", "cv"))
        return checks.number("lam", self.lam)

    def _tuned(self, data: Regression, groups: Any, time: Any) -> float:
        checks.choice("select", self.select, ("best", "sparsest"))
        folds = split(self.cv, data.X, data.y, data.weight, groups, classifier=False, time=time)
        losses = validation_losses(data, folds, self.n_jobs)
        low, high = losses.knots[:-1], losses.knots[1:]
        mean, error = losses.values.mean(axis=1), standard_error(losses.values)
        self.cv_results_ = {"lam_low": low, "lam_high": high, "mean_loss": mean, "std_error": error}
        self.best_index_ = simplest_near_best(mean, error[mean.argmin()] if self.select == "sparsest" else 0.0, -low)
        return float(losses.middles()[self.best_index_])

    def _hold_fit(self, data: Regression, fit: CertifiedModel, lam: float) -> None:
        self._hold(data, fit.model, fit.objective)
        self.lam_, self.lam_range_ = lam, fit.lam_range

    def _holding(self, data: Regression, fit: CertifiedModel, lam: float, C: float) -> Self:
        fitted = copy(self)
        fitted.lam = lam
        fitted._hold_fit(data, fit, lam)
        return fitted


def program_rows(model: LPRegressor, X: Any, y: Any, sample_weight: Any = None) -> Regression:
    """These rows under the model's loss and form. The model is left as it was."""
    template: LPRegressor = clone(model)
    return template._shrunk(template._regression(X, y, sample_weight))

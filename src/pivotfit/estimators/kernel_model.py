"""What the fitted kernel estimators share: centres, their coefficients, and the sum over them."""

import warnings
from dataclasses import asdict
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import Option, PivotfitWarning
from pivotfit.estimators.kernels import Kernel, KernelOption
from pivotfit.estimators.programs.formulation import CertifiedModel, Models, stacked
from pivotfit.estimators.saving import Saveable
from pivotfit.estimators.validation import TakesSparse, validated
from pivotfit.storage.estimators import Expansion

# The options that only some kernels read.
READ_BY = {"gamma": ("rbf", "poly", "sigmoid"), "degree": ("poly",), "coef0": ("poly", "sigmoid")}
_VISIBLE = 1e-6  # rounding beyond this is more than a certificate allows for


class KernelModel(TakesSparse, Saveable, BaseEstimator):
    kernel: KernelOption
    support_: Ints
    dual_coef_: Floats
    intercept_: Floats
    objective_: float
    lam_range_: tuple[float, float]
    C_range_: tuple[float, float]
    _kernel: Kernel
    _recorded: tuple[str, ...] = ("support_", "dual_coef_", "intercept_")

    @property
    def fitted_kernel(self) -> Kernel:
        """The kernel of the fit, with `gamma` as a number."""
        return self._kernel

    @property
    def prices(self) -> tuple[float, float]:
        """The λ and C of the fit, whether given or chosen."""
        return (self.lam_, self.C_) if hasattr(self, "lam_") else (self.lam, self.C)

    def _hold(self, fits: list[CertifiedModel], X: Floats) -> None:
        """Become the fitted estimator of these programs, one for each row of `dual_coef_`."""
        self._take(stacked([fit.model for fit in fits]), X)
        self.objective_ = sum(fit.objective for fit in fits)
        self.lam_range_ = _common([fit.lam_range for fit in fits])
        self.C_range_ = _common([fit.C_range for fit in fits])
        if (rounding := max(fit.rounding for fit in fits)) > _VISIBLE:
            cause = f"The model's terms nearly cancel, so rounding moves its values by about {rounding:.0e}"
            warn(cause, ", and its objective with them. Scale the features, or raise ", Option("lam"), ".")

    def _take(self, models: Models, X: Floats) -> None:
        self.support_, self.support_vectors_ = models.support, self._centres(models, X)
        self.dual_coef_, self.intercept_ = models.coefficients, models.intercepts

    def _warn_of_unread(self, *names: str) -> None:
        """Of those of these options that were changed, though the kernel does not read them."""
        defaults = signature(type(self)).parameters
        for name in (name for name in names if name in defaults):
            value = getattr(self, name)
            given = np.ndim(value) > 0 or value != defaults[name].default
            if given and self.kernel not in READ_BY[name.removesuffix("s")]:
                warn(Option(name), " has no effect with this ", Option("kernel"), ".")

    def _centres(self, models: Models, X: Floats) -> Floats:
        return np.empty((0, X.shape[1])) if self._kernel.reads_columns else X[models.support]

    def _checked(self, X: Any) -> Floats:
        check_is_fitted(self, "dual_coef_")
        return validated(self, X, reset=False)

    def _expansion(self, X: Floats) -> Floats:
        """D(x) of each program, (len(X), programs)."""
        return self._kernel.expand(X, self.support_, self.support_vectors_, self.dual_coef_) + self.intercept_

    def _expansion_record(self) -> Expansion:
        kernel = asdict(self._kernel)
        centres = {"support": self.support_.tolist(), "centres": self.support_vectors_.tolist()}
        sums = {"coefficients": self.dual_coef_.tolist(), "intercepts": self.intercept_.tolist()}
        return Expansion(kernel=kernel.pop("function"), **kernel, **centres, **sums)

    def _restore_expansion(self, saved: Expansion) -> None:
        self.kernel, self._kernel = saved.kernel, Kernel(saved.kernel, saved.gamma, saved.degree, saved.coef0)
        self.support_ = np.array(saved.support, dtype=np.int64)
        self.support_vectors_ = np.reshape(saved.centres, (-1, self.n_features_in_))
        self.dual_coef_, self.intercept_ = np.array(saved.coefficients), np.array(saved.intercepts)


def warn(*parts: str | Option) -> None:
    warnings.warn(PivotfitWarning(*parts), stacklevel=4)


def _common(ranges: list[tuple[float, float]]) -> tuple[float, float]:
    return max(low for low, _ in ranges), min(high for _, high in ranges)

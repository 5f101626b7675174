"""`LPOneClass`: a sparse description of where the data lies, for finding outliers."""

import math
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist, pdist
from scipy.special import logsumexp
from sklearn.base import OutlierMixin, clone
from sklearn.utils import gen_batches

from pivotfit import checks
from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.estimators.kernel_model import KernelModel, warn
from pivotfit.estimators.kernels import BLOCK, COMPILED, Kernel
from pivotfit.estimators.programs import ragona
from pivotfit.estimators.programs.formulation import CertifiedModel, Formulation
from pivotfit.estimators.programs.sample import Sample, sample_weights
from pivotfit.estimators.sensitivity import MAX_REGIONS, Family, Map, Path, path_along
from pivotfit.estimators.validation import validated
from pivotfit.storage.estimators import OneClassRecord

_OUTSIDE = 0.1  # the default prices leave about this share of the training rows with D < s
# The default λ is 2C, so that an isolated row is left outside and not given a centre of its own; but it is kept
# between these shares of the least λ at which no centre pays for the outer rows.
_LAM_SHARES = (0.3, 0.7)
# gamma="local" gives the RBF kernel the value exp(-0.35) = 0.7 at the distance within which a tenth of all pairs lie.
_NEAR, _LOCAL_GAMMA = 0.1, 0.35
_PROBES = 512  # the defaults are estimated from this many rows
_TAIL_STEPS = 3.3  # from 25% to 10% of the rows is one step, and so many more lead to 0.5%
_SIZES = 1.25, 4.0  # median distances between two rows
_ROWS_FOR_PERCENTILE = 200  # with fewer, over 2% of new rows would pass the worst 1% of these
_LEAST_GAP = 1e-4  # a b nearer to 1 than this is that of the empty model


class LPOneClass(OutlierMixin, KernelModel):
    """An outlier detector `D(x) = Σ a_j K(x_j, x) + b` with few centres, from one linear program (Ragona 2014):

        minimise  b + lam·Σa_j + C·Σξ_i    subject to    D(x_i) + ξ_i ≥ s(x_i),    a, b, ξ ≥ 0

    The program calls a point normal where D(x) ≥ s(x). X is not scaled.

    Args:
        lam: The price of the coefficients.
        C: The price of a shortfall. At most 1 / C rows have D < s, and with `inf` none.
        kernel: A name or a callable, as in `LPClassifier`, like `degree` and `coef0`.
        gamma: "local" takes γ from the distances between near rows, so that the boundary can follow curved data and
            several groups.
        support: The function s. "constant" is 1, "distance" is `gamma·‖x - mean‖²`, which suits one blob; or a callable
            X -> s. "auto" is "constant" with the RBF kernel, and else "distance".
        contamination: The share of the training rows to flag, in (0, 0.5]. It moves `offset_`, and nothing else. "auto"
            flags the rows that lie further out than the tail of the others explains; but if you give `C`, it draws
            the program's own line, D = s.

    Attributes:
        lam_: With `C_`, the values used.
        offset_: `decision_function` is `score_samples - offset_`.

    The centres and their coefficients have the names that they have in `LPClassifier`.
    """

    _recorded = (*KernelModel._recorded, "offset_", "log_scores_")
    log_scores_ = False  # as in the models of earlier releases

    def __init__(
        self,
        *,
        lam: float | str = "auto",
        C: float | str = "auto",
        kernel: str | Callable[[Floats, Floats], Floats] = "rbf",
        gamma: float | str = "local",
        degree: int = 3,
        coef0: float = 0.0,
        support: str | Callable[[Floats], Floats] = "auto",
        contamination: float | str = "auto",
    ) -> None:
        self.lam = lam
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.support = support
        self.contamination = contamination

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find and certify the optimum. `y` is ignored."""
        X, weight, formulation = self._formulate(X, sample_weight)
        self._settle(X, weight, formulation.fit(self.lam_, self.C_))
        if not len(self.support_):
            left = "" if self.support_function == "constant" else ", so only the support function judges a row"
            warn(f"The model is empty{left or ', and gives every row the same score'}. Lower ", Option("lam"), ".")
        return self

    def score_samples(self, X: Any) -> Floats:
        """The lower, the more unusual; 0 where D(x) = s(x).

        It is D - s. With the RBF kernel and s = 1, all far rows would tie at b - 1, so it is log((D - b) / (1 - b)).
        """
        return self._scores(self._checked(X))

    def decision_function(self, X: Any) -> Floats:
        """Below 0 for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Ints:
        """-1 for an outlier, else 1."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def path(
        self,
        X: Any,
        *,
        lam: tuple[float, float] | None = None,
        C: tuple[float, float] | None = None,
        sample_weight: Any = None,
    ) -> Path[Self]:
        """Every optimal model between the bounds of `lam` or of `C`. A piece's errors are its rows with D < s."""
        family, held = self._family(X, sample_weight)
        return path_along(family, lam, C, held)

    def map(
        self,
        X: Any,
        *,
        lam: tuple[float, float],
        C: tuple[float, float],
        sample_weight: Any = None,
        max_regions: int = MAX_REGIONS,
    ) -> Map[Self]:
        """Every optimal model on a box of `lam` and `C`."""
        return Map(self._family(X, sample_weight)[0], lam, C, max_regions)

    def _formulate(self, X: Any, sample_weight: Any) -> tuple[Floats, Floats, Formulation]:
        """Check the options and the data, and take the defaults from the data."""
        X = validated(self, X, copy=True)
        weight = sample_weights(sample_weight, len(X))
        for name, names in ("kernel", COMPILED), ("support", ("auto", "distance", "constant")):
            if not callable(getattr(self, name)):
                checks.choice(name, getattr(self, name), names)
        if self.contamination != "auto" and checks.number("contamination", self.contamination, positive=True) > 0.5:
            raise InputError(Option("contamination"), f" must be a share of at most 0.5, not {self.contamination!r}.")
        self._warn_of_unread("degree", "coef0", *(() if self.support_function == "distance" else ("gamma",)))
        sample = Sample.distinct(X, np.zeros(len(X)), weight)
        gamma = _local_gamma(X, sample) if self.gamma == "local" else self.gamma
        self._kernel = Kernel.checked(self.kernel, gamma, self.degree, self.coef0, X, weight)
        self._mean = np.average(X, axis=0, weights=weight)
        formulation = ragona.one_class(self._kernel, X, self._support_values(X), weight)
        self._unit = formulation.unit
        self._set_prices(X, sample)
        return X, weight, formulation

    def _set_prices(self, X: Floats, sample: Sample) -> None:
        """With s = 1, the empty model b = 1 costs 1. So the prices are kept low enough for centres to cost less."""
        constant, rows = self.support_function == "constant", float(sample.weight.sum())
        C = 1 / (rows if constant else _OUTSIDE * rows) if self.C == "auto" else self.C
        self.C_ = checks.number("C", C, positive=True, infinite=True)
        if self.lam != "auto":
            self.lam_ = checks.number("lam", self.lam)
            return
        probes = _probes(X, sample)
        values = self._kernel.between(X[sample.rows[:: len(sample.rows) // (4 * _PROBES) + 1]], probes)
        remoteness = -self._kernel.between(probes, probes).mean(axis=1) if constant else self._support_values(probes)
        outer = np.argsort(-remoteness.round(12), kind="stable")[: int(_OUTSIDE * _PROBES)]
        # A centre pays while λ is under its summed kernel value to the outer rows, times the price of their shortfall.
        price = min(self.C_, 1 / rows) if constant else self.C_
        pays = max(float(values[:, outer].mean(axis=1).max()), 0.0) * (price * _OUTSIDE * rows if constant else 1.0)
        self.lam_ = min(max(2 * price, _LAM_SHARES[0] * pays), _LAM_SHARES[1] * pays)
        if constant and self.C == "auto":  # the line is not D = s, so the outer rows need not be reached
            self.lam_ = max(self.lam_, min(2 * price, _LAM_SHARES[1] * float(values.mean(axis=1).max())))

    @property
    def support_function(self) -> str | Callable[[Floats], Floats]:
        """`support`, with "auto" settled."""
        return ("constant" if self.kernel == "rbf" else "distance") if self.support == "auto" else self.support

    def _support_values(self, X: Floats) -> Floats:
        if self.support_function == "constant":
            return np.ones(len(X))
        if isinstance(self.support, str):
            return np.asarray(self._kernel.gamma * np.square(X - self._mean).sum(axis=1))
        values = np.asarray(self.support(X), np.float64)
        if values.shape != (len(X),) or not np.isfinite(values).all():
            raise InputError(Option("support"), f" must return {len(X)} finite numbers, one a row, not {values.shape}.")
        return values

    def _scores(self, X: Floats) -> Floats:
        """Training rows on the boundary score exactly 0, so that rounding cannot change their label."""
        scores = self._log_scores(X) if self.log_scores_ else self._expansion(X)[:, 0] - self._support_values(X)
        return np.where(np.abs(scores) <= self._boundary_width, 0.0, scores)

    def _log_scores(self, X: Floats) -> Floats:
        """Summed as logarithms, since the kernel itself underflows to 0 some thirty widths from its centre."""
        logs, used = np.empty(len(X)), self.dual_coef_[0] > 0
        for block in gen_batches(len(X), max(BLOCK // len(used), 1)):
            exponents = -self._kernel.gamma * cdist(X[block], self.support_vectors_[used], "sqeuclidean")
            logs[block] = logsumexp(exponents + np.log(self.dual_coef_[0, used]), axis=1)
        return logs - math.log(1 - self.intercept_[0])

    def _settle(self, X: Floats, weight: Floats, fit: CertifiedModel) -> None:
        self._hold([fit], X)
        gap = 1 - float(self.intercept_[0])
        fades = self.kernel == "rbf" and self.support_function == "constant"
        self.log_scores_ = bool(fades and (self.dual_coef_ > 0).any() and gap > _LEAST_GAP)
        self._boundary_width = ragona.ON_BOUNDARY * self._unit / (gap if self.log_scores_ else 1.0)
        self.offset_ = 0.0
        # The lowest score that stays normal; half a boundary's width keeps it so, however it is rounded.
        if not isinstance(self.contamination, str):
            least = np.quantile(self._scores(X), self.contamination + 1e-12, weights=weight, method="inverted_cdf")
            self.offset_ = float(least) - self._boundary_width / 2
        elif self.C == "auto":
            squares = _squared_distances(X, Sample.distinct(X, np.zeros(len(X)), weight))
            size = math.sqrt(self._kernel.gamma * np.median(squares))
            self.offset_ = _fence(self._scores(X), weight, size) - self._boundary_width / 2

    def _family(self, X: Any, sample_weight: Any) -> tuple[Family[Self], tuple[float, float]]:
        template: Self = clone(self)
        X, weight, formulation = template._formulate(X, sample_weight)
        return Family(formulation, partial(template._holding, X, weight)), (template.lam_, template.C_)

    def _holding(self, X: Floats, weight: Floats, fit: CertifiedModel, lam: float, C: float) -> Self:
        fitted = copy(self)
        fitted.lam, fitted.C, fitted.lam_, fitted.C_ = lam, C, lam, C
        fitted._settle(X, weight, fit)
        return fitted

    def _record(self, shared: dict[str, Any]) -> OneClassRecord:
        shared |= {
            "support": self.support_function,
            "mean": self._mean.tolist(),
            "boundary_width": self._boundary_width,
        }
        return OneClassRecord(
            **shared, expansion=self._expansion_record(), offset=self.offset_, log_scores=self.log_scores_
        )

    def _restore(self, record: OneClassRecord) -> None:
        self._restore_expansion(record.expansion)
        if self.support_function != record.support:
            self.support = record.support
        self.offset_, self.log_scores_ = record.offset, record.log_scores
        self._mean, self._boundary_width = np.array(record.mean), record.boundary_width


def _fence(scores: Floats, weight: Floats, size: float) -> float:
    """The score below which a row lies further out than the tail of the other rows explains.

    A score falls as a squared distance. The tail of those distances is continued from its upper quartile and decile,
    which a few errors do not move. If it fades exponentially, about 0.5% of the rows pass `near`. Skewed data has a
    heavier tail, so no more than the worst 1% are flagged, unless they also pass `far`. That continues the tail as a
    power law, within some multiples of the data's own `size`.
    """
    top = scores[weight > 0].max()
    distances = np.sqrt(np.maximum(top - scores, 0))
    quartile, decile, percentile = np.quantile(distances, [0.75, 0.9, 0.99], weights=weight, method="inverted_cdf")
    near = decile + _TAIL_STEPS * (decile - quartile)
    inner, outer = quartile + size / 2, decile + size / 2  # from the middle of the data, and not from a centre
    far = decile + np.clip(outer * ((outer / inner) ** _TAIL_STEPS - 1), *np.multiply(_SIZES, size))
    places_percentile = max(weight.sum(), np.count_nonzero(weight)) >= _ROWS_FOR_PERCENTILE
    return float(top - max(near, min(percentile, far) if places_percentile else far) ** 2)


def _probes(X: Floats, sample: Sample) -> Floats:
    """Rows at even steps of the summed weight, so that neither their order nor weights for copies change them."""
    shares = np.cumsum(sample.weight) / sample.weight.sum()
    return X[sample.rows[np.searchsorted(shares, (np.arange(_PROBES) + 0.499) / _PROBES)]]


def _squared_distances(X: Floats, sample: Sample) -> Floats:
    """Between pairs of different rows. Copies of a row, even through float32, are no such pair."""
    squares = pdist(_probes(X, sample), "sqeuclidean")
    squares = squares[squares > 1e-10 * np.median(squares[squares > 0])] if squares.any() else np.ones(1)
    return np.asarray(squares)


def _local_gamma(X: Floats, sample: Sample) -> float:
    return float(f"{_LOCAL_GAMMA / np.quantile(_squared_distances(X, sample), _NEAR):.12g}")

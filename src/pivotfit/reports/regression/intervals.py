"""Bootstrap intervals in the table's units: when they mean something, and what to say of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import SolverError
from pivotfit.estimators.linear_model import LinearModel
from pivotfit.estimators.prepared import Prepared
from pivotfit.estimators.programs.losses import Linear
from pivotfit.estimators.programs.regression import Regression
from pivotfit.estimators.regression_bootstrap import RESAMPLES, Bootstrap as Resampling, parameters
from pivotfit.estimators.regressor import LPRegressor, program_rows
from pivotfit.reports.shared.cells import distinct
from pivotfit.tables.names import listed

LEVEL = 0.9

_LEAST_RESAMPLES = 19  # whose least and greatest are an interval at that level
_FEW_ROWS = 10  # resampling says too little about a coefficient or a tail that rests on fewer
_COLLINEAR = 1e-7  # the least singular value of independent columns, as a share of the largest
# The effort of the fits that nobody asked for by number. A fit's is rows × (columns + 10)², and this is some seconds.
_EFFORT = 1e9
_EFFORT_OF_CHORDS = 5  # times that of a loss with one kink
_LINE_POINTS, _BAND_POINTS = 97, 13


@dataclass(frozen=True)
class Intervals:
    bounds: Floats | None = None  # (features + 1, 2): the intercept is last
    notes: tuple[str, ...] = ()

    def text(self, place: int) -> str:
        return "" if self.bounds is None else " to ".join(distinct(self.bounds[place], 3))


@dataclass(frozen=True)
class QuantileCurves:
    """The parameters against the quantile: a line, and on a coarser grid its band."""

    quantiles: Floats
    parameters: Floats  # (quantiles, features + 1)
    band_quantiles: Floats
    band: Floats | None  # (band_quantiles, features + 1, 2)


@dataclass(frozen=True)
class Bootstrap:
    data: Prepared
    resamples: int | None  # None asks for the usual number, where that is quick
    seed: int
    n_jobs: int | None

    def intervals(self, model: LinearModel) -> Intervals:
        if not isinstance(model, LPRegressor) or self.resamples == 0:
            return Intervals()
        if obstacle := self._obstacle(model):
            return Intervals(notes=(f"There are no intervals: {obstacle}",))
        bounds = self._bounds([(program_rows(model, self.data.X, self.data.y), model.lam_)])
        if bounds is None:
            return Intervals(notes=("There are no intervals: a resample could not be solved.",))
        return Intervals(bounds[0], self._cautions(model))

    def curves(self, models: Sequence[LPRegressor], with_band: bool) -> QuantileCurves | None:
        """Between the models' own quantiles, λ is that of the nearest. The larger the table, the coarser the grid."""
        own = np.array([model.quantile for model in models])
        rows = program_rows(models[0], self.data.X, self.data.y)

        def grid(points: float) -> tuple[Floats, list[tuple[Regression, float]]]:
            quantiles = np.union1d(own, np.linspace(min(own.min(), 0.05), max(own.max(), 0.95), int(points)).round(6))
            nearest = np.abs(quantiles[:, None] - own).argmin(axis=1)
            return quantiles, [
                (replace(rows, loss=Linear.quantile(quantile)), models[at].lam_)
                for quantile, at in zip(quantiles, nearest, strict=True)
            ]

        quantiles, fits = grid(np.clip(self._affordable_fits, 5, _LINE_POINTS))
        try:
            line = np.array([parameters(data.solve(lam), len(self.data.names)) for data, lam in fits])
        except SolverError:
            return None
        band_quantiles, fits = grid(np.clip(self._affordable_fits / (self.resamples or RESAMPLES), 2, _BAND_POINTS))
        band = self._bounds(fits) if with_band else None
        return QuantileCurves(quantiles, in_table_units(self.data, line), band_quantiles, band)

    @property
    def _affordable_fits(self) -> float:
        return _EFFORT / (len(self.data.X) * (len(self.data.names) + 10) ** 2)

    def _bounds(self, fits: Sequence[tuple[Regression, float]]) -> Floats | None:
        """None if a resample fails, which must not cost the user the model."""
        resampling = Resampling((), None, LEVEL, self.resamples or RESAMPLES, self.seed, self.n_jobs)
        try:
            draws = resampling.draws(fits)
        except SolverError:
            return None
        return resampling.interval(in_table_units(self.data, draws))

    def _obstacle(self, model: LPRegressor) -> str:
        X, effort = self.data.X, _EFFORT_OF_CHORDS if model.approximation_error_ else 1
        if len(X) < (needed := max(_FEW_ROWS, 2 * (X.shape[1] + model.fit_intercept))):
            return f"they need at least {needed:,} rows."
        if self.resamples is not None and self.resamples < _LEAST_RESAMPLES:
            return f"they need at least {_LEAST_RESAMPLES} resamples."
        if self.resamples is None and self._affordable_fits < RESAMPLES * effort:
            return f"they take a while on a table of this size. Ask for them with --resamples {RESAMPLES}."
        if model.lam_ == 0 and (tied := _collinear(X, model.fit_intercept)):
            return (
                f"the columns {listed(self.data.names[j] for j in tied)} are combinations of one another, so other "
                "coefficients give the same predictions. Leave some out with --ignore."
            )
        return ""

    def _cautions(self, model: LPRegressor) -> tuple[str, ...]:
        X, cautions = self.data.X, []
        if model.lam_ > 0:
            cautions.append("The intervals hold λ fixed, and like the coefficients they are shrunk towards 0.")
        if model.loss == "quantile" and len(X) * min(model.quantile, 1 - model.quantile) < _FEW_ROWS:
            cautions.append(f"Few rows lie beyond the {model.quantile:g} quantile, so its intervals are too narrow.")
        unusual = np.count_nonzero(X != np.median(X, axis=0), axis=0)
        if rare := [self.data.names[j] for j in model.support_ if unusual[j] < _FEW_ROWS / 2]:
            cautions.append(f"These rest on very few rows, so their intervals are too narrow: {listed(rare)}.")
        return tuple(cautions)


def in_table_units(data: Prepared, parameters: Floats) -> Floats:
    """Coefficients and then the intercept, along the last axis, with the standardisation undone."""
    coefficients = parameters[..., :-1] / data.encoder.scale_
    intercepts = parameters[..., -1] - coefficients @ data.encoder.mean_
    return np.concatenate([coefficients, intercepts[..., None]], axis=-1)


def _collinear(X: Floats, intercept: bool) -> list[int]:
    """The columns that take part in an exact linear relation, other than those that say nothing at all."""
    X = X - X[0] if intercept else X
    varying = np.flatnonzero(X.any(axis=0))
    if not len(varying):
        return []
    _, sizes, directions = np.linalg.svd(X[:, varying] / np.linalg.norm(X[:, varying], axis=0), full_matrices=False)
    relations = directions[sizes < _COLLINEAR * sizes[0]]
    return [int(j) for j in varying[(np.abs(relations) > 1e-6).any(axis=0)]]

"""The figures of a regression's report. Each is None where it does not apply."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import SolverError
from pivotfit.estimators.judgement import Judgement
from pivotfit.estimators.programs import losses
from pivotfit.estimators.programs.regression import Regression
from pivotfit.estimators.regression_bootstrap import parameters
from pivotfit.estimators.regressor import LPRegressor
from pivotfit.names import listed
from pivotfit.reports.document import Figure
from pivotfit.reports.shared.figures import BLUE, FAINT, GREY, INK, PALETTE, RED, label, labels, line_look, new_figure
from pivotfit.reports.subjects.estimators.kernel import evenly_spaced
from pivotfit.reports.subjects.estimators.linear import LEVEL, Linear

if TYPE_CHECKING:
    import matplotlib.figure
    from matplotlib.axes import Axes

Drawing: TypeAlias = "matplotlib.figure.Figure"

_MOST_ROWS_TRACED = 10_000  # a path takes time as the square of the rows, far more than the fit that it is about
_DECADES = 3  # of λ, below the value at which no column is left
_MODELS_DRAWN, _STEPS_DRAWN, _BANDS_DRAWN = 150, 3_000, 300
_LINE_POINTS, _BAND_POINTS, _MOST_PANELS = 97, 13, 12


def fit(judgement: Judgement, target: str) -> Figure:
    def draw() -> Drawing:
        figure, (left, right) = new_figure(1, 2)
        left.scatter(judgement.predictions, judgement.y, s=12, color=BLUE, alpha=0.55, linewidths=0)
        left.axline((judgement.predictions[0],) * 2, slope=1, color=GREY, linewidth=1)
        left.set(xlabel="Predicted", ylabel=label(target))
        right.hist(judgement.residuals.round(12), bins=40, color=BLUE)
        right.set(xlabel="Residual", ylabel="Rows")
        return figure

    caption = "A residual is the actual value less the prediction."
    return Figure(draw, "The actual values against the predictions, and the residuals", caption, dense=True)


def bands(judgement: Judgement) -> Figure:
    """Each row's prediction interval and its actual value: in order of time, or else of the interval's middle."""
    times = judgement.rows.times

    def draw() -> Drawing:
        order = np.argsort(judgement.predictions.mean(axis=1) if times is None else times, kind="stable")
        rows = order[evenly_spaced(len(order), _BANDS_DRAWN)]
        low, high, y = (
            judgement.predictions[rows].min(axis=1),
            judgement.predictions[rows].max(axis=1),
            judgement.y[rows],
        )
        figure, [axes] = new_figure()
        axes.fill_between(np.arange(len(y)), low, high, step="mid", color=BLUE, alpha=0.2, linewidth=0)
        axes.scatter(np.arange(len(y)), y, s=9, c=np.where((y < low) | (y > high), RED, INK), linewidths=0)
        by = "their prediction" if times is None else label(judgement.rows.time_name)
        axes.set(xlabel=f"Rows, in order of {by}", ylabel=label(judgement.rows.target_name), xticks=[])
        return figure

    caption = "The band is each row's prediction interval. The actual values outside it are red."
    return Figure(draw, "The prediction intervals and the actual values", caption)


def lines(linear: Sequence[Linear]) -> Figure | None:
    """With one feature, the rows and the models themselves."""
    fitted = linear[0].fitted
    if (training := fitted.training) is None or len(fitted.names) > 1:
        return None

    def draw() -> Drawing:
        (mean, scale), (figure, [axes]) = fitted.units, new_figure()
        x = training.X[:, 0] * scale + mean
        ends = np.array([x.argmin(), x.argmax()])
        axes.scatter(x, np.asarray(training.rows.target), s=12, color=GREY, alpha=0.5, linewidths=0)
        for place, model in enumerate(each.model for each in linear):
            axes.plot(
                x[ends], model.predict(training.X[ends]), label=f"Quantile {model.quantile:g}", **line_look(place)
            )
        axes.set(xlabel=label(fitted.names[0]), ylabel=label(linear[0].target))
        if len(linear) > 1:
            figure.legend(loc="outside right upper", frameon=False, fontsize=9)
        return figure

    return Figure(draw, "The rows, and the fitted lines", dense=True)


def validation(linear: Linear) -> Figure | None:
    def draw() -> Drawing:
        results, (figure, [axes]) = linear.model.cv_results_, new_figure(height=3.0)
        lams = _window(results["lam_high"][-1], linear.model.lam_, _STEPS_DRAWN)
        steps = np.searchsorted(results["lam_low"], lams, side="right") - 1
        loss, error = results["mean_loss"][steps], results["std_error"][steps]
        axes.fill_between(lams, loss - error, loss + error, step="mid", color=FAINT, linewidth=0)
        axes.step(lams, loss, where="mid", color=BLUE)
        axes.set_ylabel("Held-out loss per row")
        _mark(axes, lams, linear.model.lam_)
        return figure

    caption = "The mean over the folds, with one standard error on each side. The dashed line is the choice."
    return (
        None if linear.validation_loss is None else Figure(draw, "The validation loss against λ", caption, dense=True)
    )


def path(linear: Linear) -> Figure | None:
    """None also if the path fails, which must not cost the user the report."""
    model, training = linear.model, linear.fitted.training
    if not isinstance(model, LPRegressor) or training is None or len(training.X) > _MOST_ROWS_TRACED:
        return None
    try:
        traced = model.path(training.X, training.rows.target)
        if not len(traced.breakpoints):
            return None
        lams = _window(traced.bounds[1], model.lam_, _MODELS_DRAWN)
        effects = np.array([traced.at(lam).coef_ for lam in lams]).T * training.X.std(axis=0)[:, None]
    except SolverError:
        return None

    def draw() -> Drawing:
        figure, [axes] = new_figure()
        used = np.flatnonzero(effects.any(axis=1))
        named, others = np.split(used[np.argsort(-np.abs(effects[used]).sum(axis=1))], [len(PALETTE)])
        for j in others:
            axes.step(lams, effects[j], where="mid", color=GREY, linewidth=0.6, alpha=0.6)
        for place, name in enumerate(labels((linear.fitted.names[j] for j in named), 24)):
            axes.step(lams, effects[named[place]], where="mid", label=name, **line_look(place))
        axes.set_ylabel("Effect of one standard deviation")
        if len(named):
            figure.legend(loc="outside right upper", frameon=False, fontsize=9)
        _mark(axes, lams, model.lam_)
        return figure

    caption = "A larger penalty λ shrinks the coefficients, and drops the columns one by one. "
    caption += (
        "The upright line is this model's λ." if model.lam_ else "This model has no penalty, so it lies to the left."
    )
    return Figure(draw, "The coefficients against λ", caption, dense=True)


def shared_places(linear: Sequence[Linear]) -> list[int]:
    """Of the parameters that any model uses, in the order of their influence, and then of the intercept."""
    influence = np.sum(
        [each.equation.scaled[:-1] * 0 if (own := each.equation.influence) is None else own for each in linear], 0
    )
    used = sorted({int(j) for each in linear for j in each.equation.used}, key=lambda j: (-influence[j], j))
    return used + [-1] * any(each.equation.has_intercept for each in linear)


def curves(linear: Sequence[Linear]) -> Figure | None:
    """Each coefficient against the quantile, uncalibrated. The larger the table, the coarser the grid."""
    first, places = linear[0], shared_places(linear)
    if not (isinstance(first.model, LPRegressor) and first.quantile and first.fitted.training and places):
        return None
    shown, names, band = places[:_MOST_PANELS], [*first.fitted.names, "Intercept"], None
    quantiles, fits = _grid(linear, np.clip(first.affordable_fits, 5, _LINE_POINTS))
    band_quantiles, band_fits = _grid(
        linear, np.clip(first.affordable_fits / first.bootstrap.resamples, 2, _BAND_POINTS)
    )
    try:
        line = first.fitted.in_table_units(
            np.array([parameters(data.solve(lam), len(names) - 1) for data, lam in fits])
        )
        if all(each.intervals[0] is not None for each in linear):
            band = first.bootstrap.interval(first.fitted.in_table_units(first.bootstrap.draws(band_fits)))
    except SolverError:
        return None

    def draw() -> Drawing:
        across = 2 if len(shown) == 4 else min(len(shown), 3)
        down = math.ceil(len(shown) / across)
        figure, panels = new_figure(down, across, height=0.5 + 2.2 * down)
        for axes, j, title in zip(panels, shown, labels((names[j] for j in shown), 24), strict=False):
            if band is not None:
                axes.fill_between(band_quantiles, *band[:, j].T, color=BLUE, alpha=0.18, linewidth=0)
            axes.step(quantiles, line[:, j], where="mid", color=BLUE, linewidth=1.3)
            own = [each.model.quantile for each in linear]
            axes.scatter(own, [each.equation.parameters[j] for each in linear], s=16, color=INK, zorder=3)
            if axes.get_ylim()[0] < 0 < axes.get_ylim()[1]:
                axes.axhline(0, color=GREY, linewidth=0.8)
            axes.set(xlabel="Quantile", xlim=(0, 1))
            axes.set_title(title, fontsize=10)
        for axes in panels[len(shown) :]:
            axes.set_visible(False)
        return figure

    caption = (
        "A coefficient that rises or falls with the quantile changes the spread of the target, not only its level."
    )
    if band is not None:
        caption += f" The band is the {LEVEL:.0%} interval at each quantile."
    if left_out := [names[j] for j in places[_MOST_PANELS:]]:
        caption += f" Not drawn: {listed(left_out)}."
    return Figure(draw, "Each coefficient against the quantile", caption)


def _grid(linear: Sequence[Linear], points: float) -> tuple[Floats, list[tuple[Regression, float]]]:
    """Quantiles, each with its rows and λ. Between the models' own quantiles, λ is that of the nearest."""
    own = np.array([each.model.quantile for each in linear])
    quantiles = np.union1d(own, np.linspace(min(own.min(), 0.05), max(own.max(), 0.95), int(points)).round(6))
    nearest = np.abs(quantiles[:, None] - own).argmin(axis=1)
    return quantiles, [
        (replace(linear[0].rows, loss=losses.Linear.quantile(quantile)), linear[at].model.lam_)
        for quantile, at in zip(quantiles, nearest, strict=True)
    ]


def _window(high: float, chosen: float, count: int) -> Floats:
    """Values of λ for a log axis, down to below the chosen one."""
    return np.geomspace(min(high / 2 / 10**_DECADES, chosen / 2 or np.inf), high, count)


def _mark(axes: "Axes", lams: Floats, chosen: float) -> None:
    axes.set(xscale="log", xlabel="λ", xlim=(lams[0], lams[-1]))
    if chosen:
        axes.axvline(chosen, color=INK, linewidth=1, linestyle="--")

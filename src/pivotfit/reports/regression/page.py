"""The report of a regression, or of one for each of several quantiles."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from pivotfit.arrays import Floats
from pivotfit.errors import SolverError
from pivotfit.estimators.regressor import LPRegressor
from pivotfit.reports.kernel.model import data_notes
from pivotfit.reports.regression import quantiles
from pivotfit.reports.regression.intervals import Bootstrap
from pivotfit.reports.regression.summary import Summary
from pivotfit.reports.shared import figures
from pivotfit.reports.shared.figures import BLUE, FAINT, GREY, INK, PALETTE, image, label, line_look, new_figure
from pivotfit.reports.shared.page import render

# A path takes time as the square of the rows, far more than the fit that the report is about.
_MOST_ROWS_TRACED = 10_000
_DECADES = 3  # of λ, below the value at which no column is left
_MODELS_DRAWN = 150
_STEPS_DRAWN = 3_000


def regression_report(summaries: Sequence[Summary], bootstrap: Bootstrap) -> str:
    first, model = summaries[0], summaries[0].model
    shared = {
        "data": first.data,
        "notes": data_notes(first.data),
        "curves": quantiles.curves_figure(summaries, bootstrap),
        "lines": _lines_figure(summaries) if len(first.data.names) == 1 else None,
    }
    if len(summaries) > 1:
        return render("regression/quantiles.html", summaries=summaries, quantiles=quantiles, **shared)
    penalised = model if isinstance(model, LPRegressor) else None
    return render(
        "regression/regression.html",
        summary=first,
        fit=_fit_figure(first),
        validation=_validation_figure(penalised) if penalised and first.validation_loss is not None else None,
        path=_path_figure(first, penalised) if penalised and len(first.data.X) <= _MOST_ROWS_TRACED else None,
        **shared,
    )


def _fit_figure(summary: Summary) -> Markup:
    scores, (figure, (left, right)) = summary.test or summary.training, new_figure(1, 2)
    left.scatter(scores.predictions, scores.y, s=12, color=BLUE, alpha=0.55, linewidths=0)
    left.axline((scores.predictions[0],) * 2, slope=1, color=GREY, linewidth=1)
    left.set(xlabel="Predicted", ylabel=label(summary.data.table.target_name))
    right.hist(scores.residuals, bins=40, color=BLUE)
    right.set(xlabel="Residual", ylabel="Rows")
    return image(figure, "The actual values against the predictions, and the residuals", "png")


def _lines_figure(summaries: Sequence[Summary]) -> Markup:
    """With one feature, the rows and the models themselves."""
    data, (figure, [axes]) = summaries[0].data, new_figure()
    x = data.encoder.unscaled(data.table)[:, 0]
    ends = np.array([x.argmin(), x.argmax()])
    axes.scatter(x, data.y, s=12, color=GREY, alpha=0.5, linewidths=0)
    for place, summary in enumerate(summaries):
        name = f"Quantile {summary.model.quantile:g}"
        axes.plot(x[ends], summary.training.predictions[ends], label=name, **line_look(place))
    axes.set(xlabel=label(data.names[0]), ylabel=label(data.table.target_name))
    if len(summaries) > 1:
        figure.legend(loc="outside right upper", frameon=False, fontsize=9)
    return image(figure, "The rows, and the fitted lines", "png")


def _validation_figure(model: LPRegressor) -> Markup:
    results, (figure, [axes]) = model.cv_results_, new_figure(height=3.0)
    lams = _window(results["lam_high"][-1], model.lam_, _STEPS_DRAWN)
    steps = np.searchsorted(results["lam_low"], lams, side="right") - 1
    loss, error = results["mean_loss"][steps], results["std_error"][steps]
    axes.fill_between(lams, loss - error, loss + error, step="mid", color=FAINT, linewidth=0)
    axes.step(lams, loss, where="mid", color=BLUE)
    axes.set_ylabel("Held-out loss per row")
    _mark(axes, lams, model.lam_)
    return image(figure, "The validation loss against λ", "png")


def _path_figure(summary: Summary, model: LPRegressor) -> Markup | None:
    """None if there is nothing to draw, or if the path fails, which must not cost the user the report."""
    X = summary.data.X
    try:
        path = model.path(X, summary.data.y)
        if not len(path.breakpoints):
            return None
        lams = _window(path.bounds[1], model.lam_, _MODELS_DRAWN)
        effects = np.array([path.at(lam).coef_ for lam in lams]).T * X.std(axis=0)[:, None]
    except SolverError:
        return None
    figure, [axes] = new_figure()
    used = np.flatnonzero(effects.any(axis=1))
    leading = used[np.argsort(-np.abs(effects[used]).sum(axis=1))]
    for j in leading[len(PALETTE) :]:
        axes.step(lams, effects[j], where="mid", color=GREY, linewidth=0.6, alpha=0.6)
    named = leading[: len(PALETTE)]
    for place, name in enumerate(figures.labels((summary.data.names[j] for j in named), 24)):
        axes.step(lams, effects[named[place]], where="mid", label=name, **line_look(place))
    axes.set_ylabel("Effect of one standard deviation")
    if len(named):
        figure.legend(loc="outside right upper", frameon=False, fontsize=9)
    _mark(axes, lams, model.lam_)
    return image(figure, "The coefficients against λ", "png")


def _window(high: float, chosen: float, count: int) -> Floats:
    """Values of λ for a log axis, down to below the chosen one."""
    return np.geomspace(min(high / 2 / 10**_DECADES, chosen / 2 or np.inf), high, count)


def _mark(axes: Axes, lams: Floats, chosen: float) -> None:
    axes.set(xscale="log", xlabel="λ", xlim=(lams[0], lams[-1]))
    if chosen:
        axes.axvline(chosen, color=INK, linewidth=1, linestyle="--")

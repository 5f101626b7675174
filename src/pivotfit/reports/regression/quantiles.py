"""Regressions of several quantiles side by side, and each coefficient against the quantile."""

import math
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from pivotfit.estimators.regressor import LPRegressor
from pivotfit.reports.regression.intervals import LEVEL, Bootstrap
from pivotfit.reports.regression.summary import Summary
from pivotfit.reports.shared.cells import counted, percent
from pivotfit.reports.shared.figures import BLUE, GREY, INK, image, labels, new_figure
from pivotfit.tables.names import listed

MOST_PANELS = 12


def outcome(summaries: Sequence[Summary]) -> str:
    """How many rows lie between the outer two predictions."""
    first, last = summaries[0], summaries[-1]
    low, high = first.test or first.training, last.test or last.training
    rows = "test rows" if first.test else "rows that they were fitted to"
    inside = np.mean(~low.under & high.reached)
    return (
        f"The predictions for the quantiles {first.quantile:g} and {last.quantile:g} enclose {percent(float(inside))} "
        f"of the {len(low.y):,} {rows}; they aim at {percent(last.model.quantile - first.model.quantile)}."
    )


def model_table(summaries: Sequence[Summary]) -> tuple[list[str], list[list[object]]]:
    """The last cell of each row is the command that gives that model alone."""
    tested = summaries[0].test is not None
    rows: list[list[object]] = [
        [
            f"{each.quantile:g}",
            len(each.model.support_),
            *(percent(scores.share_below) for scores in (each.training, each.test) if scores),
            each.command,
        ]
        for each in summaries
    ]
    return ["Quantile", "Columns", "Rows at or below", *["Test rows at or below"] * tested, "Command"], rows


def coefficient_table(summaries: Sequence[Summary]) -> tuple[list[str], list[list[str]]]:
    """A column for each quantile, with the intervals in brackets."""

    def cell(summary: Summary, place: int) -> str:
        interval = summary.intervals.text(place)
        return summary.written[place] + (f" ({interval})" if interval else "")

    names = [*summaries[0].data.names, "(intercept)"]
    rows = [[names[j], *(cell(each, j) for each in summaries)] for j in _places(summaries)]
    return ["Column", *(f"Quantile {each.quantile:g}" for each in summaries)], rows


def notes(summaries: Sequence[Summary]) -> list[str]:
    """What holds for all the models is said once."""
    every = [summary.notes(alone=False) for summary in summaries]
    shared = [note for note in every[0] if all(note in others for others in every)]
    own = [
        f"Quantile {summary.quantile:g}: {' '.join(left)}"
        for summary, each in zip(summaries, every, strict=True)
        if (left := [note for note in each if note not in shared])
    ]
    if any(summary.intervals.bounds is not None for summary in summaries):
        shared.insert(0, f"In brackets are {LEVEL:.0%} bootstrap intervals.")
    predictions = np.array([summary.training.predictions for summary in summaries])
    if crossed := int((np.diff(predictions, axis=0) < -1e-9 * np.abs(predictions).max()).any(axis=0).sum()):
        shared.append(f"The lines cross: in {counted(crossed, 'row')}, a lower quantile has the higher prediction.")
    return [*shared, *own]


def curves_figure(summaries: Sequence[Summary], bootstrap: Bootstrap) -> tuple[Markup, str] | None:
    """The figure and its caption, if the models are of quantiles, and no subsets."""
    places, names = _places(summaries), [*summaries[0].data.names, "Intercept"]
    shown = places[:MOST_PANELS]
    models = [each.model for each in summaries if isinstance(each.model, LPRegressor) and each.quantile is not None]
    with_band = all(each.intervals.bounds is not None for each in summaries)
    if not (models and shown and (curves := bootstrap.curves(models, with_band))):
        return None
    across = 2 if len(shown) == 4 else min(len(shown), 3)
    down = math.ceil(len(shown) / across)
    figure, panels = new_figure(down, across, height=0.5 + 2.2 * down)
    for axes, j, title in zip(panels, shown, labels((names[j] for j in shown), 24), strict=False):
        if curves.band is not None:
            axes.fill_between(curves.band_quantiles, *curves.band[:, j].T, color=BLUE, alpha=0.18, linewidth=0)
        axes.step(curves.quantiles, curves.parameters[:, j], where="mid", color=BLUE, linewidth=1.3)
        dots = [each.model.quantile for each in summaries], [each.parameters[j] for each in summaries]
        axes.scatter(*dots, s=16, color=INK, zorder=3)
        if axes.get_ylim()[0] < 0 < axes.get_ylim()[1]:
            axes.axhline(0, color=GREY, linewidth=0.8)
        axes.set(xlabel="Quantile", xlim=(0, 1))
        axes.set_title(title, fontsize=10)
    for axes in panels[len(shown) :]:
        axes.set_visible(False)
    caption = (
        "A coefficient that rises or falls with the quantile changes the spread of the target, not only its level."
    )
    if curves.band is not None:
        caption += f" The band is the {LEVEL:.0%} interval at each quantile."
    if left_out := [names[j] for j in places[MOST_PANELS:]]:
        caption += f" Not drawn: {listed(left_out)}."
    return image(figure, "Each coefficient against the quantile"), caption


def _places(summaries: Sequence[Summary]) -> list[int]:
    """Of the parameters that any model uses, by influence, and then of the intercept."""
    influence = np.sum([each.influence for each in summaries], axis=0)
    used = sorted({int(j) for each in summaries for j in each.model.support_}, key=lambda j: -influence[j])
    return used + [-1] * summaries[0].model.fit_intercept

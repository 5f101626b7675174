"""The figures of a learned objective."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.objective.diagnostics.trust import Trust, item_name
from pivotfit.objective.result import Objective
from pivotfit.objective.study import Study
from pivotfit.reports.shared.figures import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALETTE,
    RED,
    WIDTH,
    label,
    labels,
    new_figure,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_EXPERTS = 8  # that get a row of their own
MOST_DOTS = 1500  # in one row

_MOST_CURVES = 12
_MOST_METRICS = 25
_MOST_GRADES = 11  # in a legend, or on an axis
_PERCENT = "{x:.0%}"
_LEAD = "Winner's score minus loser's"


def answers(study: Study) -> "Figure":
    """Yoshizumi's Figure 1: a row for each expert, and within it a lane for each grade."""
    answers, rng = study.comparisons, np.random.default_rng(0)
    counts = np.bincount(answers.expert)
    experts = np.sort(np.argsort(-counts, kind="stable")[:MOST_EXPERTS])
    shown = [np.flatnonzero(answers.expert == expert) for expert in experts]
    shown = [rng.choice(own, min(len(own), MOST_DOTS), replace=False) for own in shown]
    lead, size = _leads(study), np.abs(answers.grade)
    grades = np.unique(size)
    colours = np.array(_colours(grades))
    low, high = _extent(lead[np.concatenate(shown)])
    row_height = min(0.45 + 0.13 * len(grades), 1.5) * (1.6 if len(experts) == 1 else 1)
    figure, [axes] = new_figure(height=1.1 + row_height * len(experts))
    lane_height = 0.84 / len(grades)
    for row, (expert, own) in enumerate(zip(experts, shown, strict=True)):
        lanes = row + 0.42 - lane_height * (np.arange(len(grades)) + 0.5)
        lane, boundaries = np.searchsorted(grades, size[own]), study.fit.boundaries[expert]
        edges = np.clip([-boundaries[0], *boundaries, np.inf], low, high)
        used = np.unique(lane)
        band = np.minimum(grades[used], len(boundaries))  # the logit has one boundary, whatever the grades
        starts, ends = edges[band], edges[band + 1]
        axes.barh(lanes[used], ends - starts, lane_height, starts, color=colours[used], alpha=0.16, linewidth=0)
        heights = lanes[lane] + lane_height * rng.uniform(-0.32, 0.32, len(own))
        dot = float(np.clip(400 / math.sqrt(len(own)) / 2.2, 4, 18))
        axes.scatter(np.clip(lead[own], low, high), heights, dot, colours[lane], alpha=0.75, lw=0, clip_on=False)
        axes.vlines(boundaries[boundaries <= high], row - 0.44, row + 0.44, color=INK, linewidth=1.1)
        axes.axhline(row + 0.5, color=GREY, linewidth=0.4)
    axes.axvline(0, color=GREY, linewidth=0.8, linestyle=":")
    axes.set(xlim=(low, high), ylim=(len(experts) - 0.5, -0.5), xlabel=_LEAD)
    axes.set_yticks(range(len(experts)), labels((answers.experts[expert] for expert in experts), 20))
    axes.grid(False)
    for place in _spaced(len(grades)):
        axes.plot([], [], "o", color=colours[place], label=_name(study, grades[place]))
    axes.plot([], [], "|", color=INK, markersize=11, label="boundary")
    figure.legend(loc="outside upper center", ncols=6, frameon=False, fontsize=9, handletextpad=0.1)
    return figure


def panel(study: Study) -> "Figure":
    """All answers at once, beside the spread of the experts' agreement."""
    lead, size = _leads(study), np.abs(study.comparisons.grade)
    grades = np.unique(size)
    figure, [left, right] = new_figure(1, 2, height=2.9)
    outer, inner, median = np.split(
        np.transpose([np.percentile(lead[size == grade], [5, 95, 25, 75, 50]) for grade in grades]), [2, 4]
    )
    lanes, colours = np.arange(len(grades)), _colours(grades)
    left.hlines(lanes, outer[0], outer[1], colors=colours, linewidth=1.5)
    left.barh(lanes, inner[1] - inner[0], 0.5, inner[0], color=colours, zorder=2)
    left.vlines(median[0], lanes - 0.25, lanes + 0.25, color="white", linewidth=2, zorder=3)
    left.axvline(0, color=GREY, linewidth=0.8, linestyle=":", zorder=4)
    left.set_yticks(_spaced(len(grades)), [_name(study, grades[lane]) for lane in _spaced(len(grades))])
    left.set(xlabel=_LEAD, ylim=(-0.7, len(grades) - 0.3))
    left.grid(False, axis="y")
    right.hist(list(study.agreement_by_expert().values()), bins=20, range=(0, 1), color=BLUE, rwidth=0.9)
    right.set(xlabel="Agreement with the objective", ylabel="Experts")
    right.xaxis.set_major_formatter(_PERCENT)
    right.locator_params(axis="y", integer=True)
    return figure


def curves_caption(objective: Objective, metrics: Sequence[str]) -> str:
    return " The ticks show where the items lie." * objective.has_answers + (
        f" These are the {_MOST_CURVES} metrics of most influence." * (len(metrics) > _MOST_CURVES)
    )


def curves(objective: Objective, metrics: Sequence[str]) -> "Figure":
    """The points of these numbers, on one vertical scale so that they can be compared."""
    metrics, points = metrics[:_MOST_CURVES], objective.points
    columns = min(len(metrics), 3 if len(metrics) in (5, 6, 9) else 4)
    rows = math.ceil(len(metrics) / columns)
    figure, every = new_figure(rows, columns, height=0.2 + 2.1 * rows, width=min(WIDTH, 3.4 * columns), sharey=True)
    for axes, metric, name in zip(every, metrics, labels(metrics, 24), strict=False):
        axes.plot(*zip(*sorted(points[metric].items()), strict=True), color=BLUE, linewidth=2)
        if objective.has_answers:
            items = objective.study.items
            _rug(axes, items.values[:, items.metrics.index(objective.metric_of(metric).name)])
        axes.set_xlabel(name)
        axes.locator_params(nbins=4)
    for axes in every[len(metrics) :]:
        axes.set_visible(False)
    for axes in every[::columns]:
        axes.set_ylabel("Points")
    return figure


def sizes(study: Study) -> "Figure":
    terms = [trial.terms for trial in study.sizes]
    figure, [left, right] = new_figure(1, 2, height=2.9)
    errors = [trial.agreement_error for trial in study.sizes]
    left.errorbar(terms, [trial.agreement for trial in study.sizes], errors, marker="o", capsize=3)
    left.yaxis.set_major_formatter("{x:.1%}")
    left.set_ylabel("Held-out agreement")
    right.plot(terms, [trial.loss for trial in study.sizes], marker="o")
    right.set(ylabel="Held-out mean error", ylim=(0, None))
    for axes in left, right:
        axes.axvline(study.chosen_size or 0, color=RED, linestyle="--", linewidth=1, label="chosen")
        axes.set_xlabel("Most terms")
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    right.legend(frameon=False, fontsize=9)
    return figure


def shares(objective: Objective, trust: Trust) -> "Figure":
    metrics = sorted(objective.shares, key=lambda metric: -objective.shares[metric])[:_MOST_METRICS]
    figure, [axes] = new_figure(height=0.8 + 0.27 * len(metrics))
    _dots_on_ranges(
        axes,
        metrics,
        [objective.shares[metric] for metric in metrics],
        [trust.share_intervals[metric] for metric in metrics],
        [RED if metric in trust.undetermined else BLUE for metric in metrics],
    )
    axes.set_xlim(left=0)
    axes.locator_params(axis="x", steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(_PERCENT)
    axes.set_xlabel("Share of influence")
    return figure


def ranks(trust: Trust, top: Ints) -> "Figure":
    ranks = trust.ranks
    assert ranks.chance_best is not None
    figure, [left, right] = new_figure(1, 2, height=0.8 + 0.27 * len(top), sharey=True)
    ranges = list(zip(ranks.best[top].tolist(), ranks.worst[top].tolist(), strict=True))
    names = [item_name(ranks.items[row], trust.labels[row]) if trust.labels else ranks.items[row] for row in top]
    _dots_on_ranges(left, names, ranks.rank[top].tolist(), ranges, [BLUE] * len(top))
    last = max(int(ranks.worst[top].max()), len(top))
    left.set_xlim(1 - 0.04 * last, 1.04 * last)
    left.locator_params(axis="x", nbins=6, integer=True, steps=[1, 2, 5, 10])
    left.set_xticks([1, *(tick for tick in left.get_xticks() if 1 < tick <= last)])
    left.set_xlabel("Rank")
    bars = right.barh(range(len(top)), ranks.chance_best[top], height=0.55, color=BLUE)
    right.bar_label(bars, fmt=lambda chance: f"{chance:.0%}" if chance >= 0.005 else "", padding=3, fontsize=9)
    right.set(xlim=(0, 1.12), xlabel="Chance of being best")
    right.xaxis.set_major_formatter(_PERCENT)
    right.grid(False, axis="y")
    return figure


def grade_name(grade: int, scale: Sequence[str]) -> str:
    """The word for a grade from 0 upwards, or else its number."""
    if grade < len(scale):
        return scale[grade]
    return ("similar", "better")[grade] if grade < 2 else f"grade {grade}"


def _dots_on_ranges(
    axes: "Axes",
    names: Sequence[object],
    dots: Sequence[float],
    ranges: Sequence[tuple[float, float]],
    colours: Sequence[str],
) -> None:
    rows = range(len(names))
    lows, highs = np.transpose(ranges)
    axes.hlines(rows, lows, highs, colors=colours, linewidth=7, alpha=0.35)
    axes.scatter(dots, rows, c=colours, s=28, zorder=3, clip_on=False)
    axes.set_yticks(rows, labels(names, 24))
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(False, axis="y")


def _leads(study: Study) -> Floats:
    """A similar pair has no winner, so it keeps left minus right."""
    return np.where(study.comparisons.grade < 0, -study.differences, study.differences)


def _extent(values: Floats) -> tuple[float, float]:
    """Limits that hold 0, and all values but those so far out that they would squeeze the rest."""
    low, high = np.percentile(values, [1, 99])
    reach = (high - low) / 2
    low, high = min(max(values.min(), low - reach), 0), max(min(values.max(), high + reach), 0)
    margin = 0.03 * (high - low) or 1.0
    return low - margin, high + margin


def _colours(grades: Ints) -> list[str]:
    """Grey for similar; beyond a few grades, a ramp."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    few = [GREY, BLUE, RED, GREEN, ORANGE, PALETTE[4]]
    if grades[-1] < len(few):
        return [few[grade] for grade in grades]
    return [to_hex(colormaps["viridis"](0.85 * (1 - grade / grades[-1]))) if grade else GREY for grade in grades]


def _name(study: Study, grade: int) -> str:
    return label(grade_name(grade, study.comparisons.scale), 18)


def _spaced(count: int) -> Sequence[int]:
    return range(0, count, math.ceil(count / _MOST_GRADES))


def _rug(axes: "Axes", values: Floats) -> None:
    marks = np.percentile(values, np.linspace(0, 100, min(len(values), 60)), method="nearest")
    axes.vlines(marks, 0, 0.035, transform=axes.get_xaxis_transform(), color=GREY, linewidth=0.6)

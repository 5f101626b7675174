"""How well a classifier ranks rows, whether its probabilities come true, and what another threshold would do."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.metrics import roc_curve

from pivotfit.errors import Option, Words
from pivotfit.estimators.judgement import LEVEL, Judgement
from pivotfit.names import quoted
from pivotfit.reports.document import Figure, Section, Table, Text
from pivotfit.reports.shared.cells import interval_heading, percent
from pivotfit.reports.shared.figures import BLUE, GREY, INK, PALETTE, labels, line_look, new_figure

if TYPE_CHECKING:
    import matplotlib.figure
    from matplotlib.axes import Axes

_THRESHOLDS = 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9
_MOST_THRESHOLDS = 7
_MOST_BINS, _ROWS_A_BIN = 10, 25
_CURVE_POINTS = 400


def thresholds(judgement: Judgement | None, focus: int, used: float | None) -> dict[str, Any] | None:
    """For two classes: the share of the rows that each threshold flags as the class `focus`, and how well."""
    if judgement is None or judgement.probabilities is None or used is None or not (judgement.codes == focus).any():
        return None
    own, chances = judgement.codes == focus, judgement.probabilities[:, focus]
    useful = [cut for cut in _THRESHOLDS if cut >= own.mean() / 5 and (chances > cut).any() and abs(cut - used) > 1e-3]
    cuts = sorted([*useful[: _MOST_THRESHOLDS - 1], used])
    flagged = chances > np.array(cuts)[:, None]
    hits = (flagged & own).sum(axis=1)
    return {
        "threshold": cuts,
        "flagged": flagged.mean(axis=1).tolist(),
        "recall": (hits / own.sum()).tolist(),
        "precision": [hit / count if count else None for hit, count in zip(hits, flagged.sum(axis=1), strict=True)],
        "chosen": [cut == used for cut in cuts],
    }


def caught(judgement: Judgement, focus: int, share: float) -> float:
    """How much of the class lies among this share of the rows, taken from the likeliest down."""
    own = judgement.codes == focus
    false, true, _ = roc_curve(own, judgement.ranking(focus))
    return float(np.interp(share, true * own.mean() + false * (1 - own.mean()), true))


def threshold_section(judgement: Judgement, focus: int, used: float | None) -> Section | None:
    if (found := thresholds(judgement, focus, used)) is None:
        return None
    label = judgement.classes.tolist()[focus]
    table = {
        "Above": [f"{100 * cut:.3g}%" for cut in found["threshold"]],
        "Rows flagged": list(map(percent, found["flagged"])),
        "Of the class, caught": list(map(percent, found["recall"])),
        "Of the flags, right": list(map(percent, found["precision"])),
        "Choice": ["in use" if chosen else "" for chosen in found["chosen"]],
    }
    advice = Words(
        "To move it, give ", Option("pos_label", label), " and ", Option("threshold"), ", or ", Option("costs"), "."
    )
    return Section(f"Thresholds on the probability of {quoted(label)}", [Table(table), Text(advice, aside=True)])


def figure_section(judgement: Judgement, focus: int) -> Section | None:
    if judgement.confusion.any(axis=1).sum() < 2:
        return None
    caption = "The ROC curve shows every threshold; the nearer to the top left, the better. The dot is this model's."
    title = "How well it ranks the rows"
    if judgement.probabilities is not None:
        title += ", and whether its probabilities come true"
        caption += f" Probabilities that come true lie on the diagonal, within their {interval_heading(LEVEL)}s."
    return Section(title, [Figure(lambda: _draw(judgement, focus), title, caption)])


def _draw(judgement: Judgement, focus: int) -> "matplotlib.figure.Figure":
    panels = 1 if judgement.probabilities is None else 2
    figure, every = new_figure(1, panels, height=3.9, width=4.3 * panels)
    _draw_roc(every[0], judgement, focus)
    if panels == 2:
        _draw_calibration(every[1], judgement, focus)
    for axes in every:
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8, linestyle=":")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    return figure


def _draw_roc(axes: "Axes", judgement: Judgement, focus: int) -> None:
    sizes = judgement.confusion.sum(axis=1)
    largest = np.sort(np.argsort(-sizes, kind="stable")[: min(len(PALETTE), np.count_nonzero(sizes))])
    codes = [focus] if len(sizes) == 2 else largest.tolist()
    for place, (code, name) in enumerate(zip(codes, labels(judgement.classes[codes], 20), strict=True)):
        own, flagged = judgement.codes == code, judgement.predictions == judgement.classes[code]
        false, true, _ = roc_curve(own, judgement.ranking(code))
        kept = np.unique(np.linspace(0, len(true) - 1, _CURVE_POINTS).round().astype(int))
        axes.plot(false[kept], true[kept], label=name, linewidth=1.5, **line_look(place))
        axes.plot(flagged[~own].mean(), flagged[own].mean(), "o", color=INK, markersize=5)
    axes.set(xlabel="Other rows that are flagged", ylabel="Rows of the class that are caught")
    axes.legend(frameon=False, fontsize=9, loc="lower right")


def _draw_calibration(axes: "Axes", judgement: Judgement, focus: int) -> None:
    """With more than two classes, of each row's likeliest class."""
    probabilities, count = np.asarray(judgement.probabilities), len(judgement.rows)
    codes = np.full(count, focus) if probabilities.shape[1] == 2 else probabilities.argmax(axis=1)
    chances, true = probabilities[np.arange(count), codes], judgement.codes == codes
    edges = np.quantile(chances, np.linspace(0, 1, np.clip(count // _ROWS_A_BIN, 2, _MOST_BINS) + 1)[1:-1])
    bins = np.searchsorted(edges, chances)
    for rows in (bins == each for each in np.unique(bins)):
        share, low, high = judgement.share(true, among=rows)
        axes.plot([chances[rows].mean()] * 2, [low, high], color=BLUE, linewidth=1, alpha=0.6)
        axes.plot(chances[rows].mean(), share, "o", color=BLUE, markersize=5)
    about = labels([judgement.classes[focus]], 20)[0] if probabilities.shape[1] == 2 else "the likeliest class"
    axes.set(xlabel=f"Probability of {about}", ylabel="Share that came true")

"""The report of a cost path."""

import math
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from pivotfit.arrays import Floats
from pivotfit.planning.cost_path import CostPath, CostPiece
from pivotfit.reports.planning.sweep_tables import change_table, headline, leading_columns, piece_table
from pivotfit.reports.shared.figures import BLUE, FAINT, GREY, RED, image, labels, new_figure
from pivotfit.reports.shared.page import render
from pivotfit.tables.names import listed

_MOST_PLOTTED = 4
_MOST_MARKED = 60
_MOST_TABULATED = 6


def sweep_report(path: CostPath, direction: Floats, source: str) -> str:
    solved = [piece for piece in path.pieces if math.isfinite(piece.intercept)]
    columns = leading_columns(path, direction != 0).tolist()
    return render(
        "planning/sweep.html",
        source=source,
        headline=headline(path),
        swept=listed(f"{path.columns[j]} ({direction[j]:+.4g})" for j in np.flatnonzero(direction)),
        figure=_figure(path, solved, columns[:_MOST_PLOTTED]) if solved else None,
        unbounded=len(solved) < len(path.pieces),
        pieces=piece_table(path, columns[:_MOST_TABULATED]),
        changes=change_table(path, most=30),
        columns_left_out=max(len(columns) - _MOST_TABULATED, 0),
    )


def _window(path: CostPath) -> tuple[float, float]:
    """The bounds, with an infinite one drawn in to a little beyond the last breakpoint."""
    finite = [t for t in (path.bounds[0], *path.breakpoints, path.bounds[1]) if math.isfinite(t)] or [0.0]
    margin = 0.15 * (finite[-1] - finite[0]) or abs(finite[0]) or 1.0
    low, high = path.bounds
    return low if math.isfinite(low) else finite[0] - margin, high if math.isfinite(high) else finite[-1] + margin


def _figure(path: CostPath, solved: Sequence[CostPiece], columns: Sequence[int]) -> Markup:
    """The optimum, and below it the steps of each column, on one axis of t."""
    low, high = _window(path)
    knots = np.clip([solved[0].low, *(piece.high for piece in solved)], low, high)
    figure, (top, *below) = new_figure(1 + len(columns), height=2.6 + 1.15 * len(columns), sharex=True)
    top.get_gridspec().set_height_ratios([2.2] + [1] * len(columns))  # type: ignore[union-attr]
    marked = path.breakpoints if len(path.pieces) <= _MOST_MARKED else np.empty(0)
    top.plot(knots, [path.objective(t) for t in knots], color=BLUE)
    top.plot(marked, [path.objective(t) for t in marked], "o", color=BLUE, markersize=4)
    top.set_title("Optimum", loc="left", fontsize=10)
    solutions = np.array([x[columns] for piece in solved if (x := piece.solution) is not None])
    titles = labels([path.columns[j] for j in columns], 40)
    for axes, title, values in zip(below, titles, solutions.T, strict=True):
        axes.stairs(values.round(9), knots, baseline=None, color=RED, linewidth=1.8)
        axes.margins(y=0.15)
        axes.set_title(title, loc="left", fontsize=10)
    for axes in (top, *below):
        axes.grid(visible=False, axis="x")
        for t in marked:
            axes.axvline(t, color=GREY, linewidth=0.6, linestyle=":")
        for start, end in ((low, knots[0]), (knots[-1], high)):
            axes.axvspan(start, end, color=FAINT, linewidth=0)
    figure.axes[-1].set(xlabel="t", xlim=(low, high))
    return image(figure, "The optimum and the leading columns against t")

"""The report of a cost path."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.names import listed
from pivotfit.planning.cost_path import CostPath, CostPiece
from pivotfit.reports.document import PAGE_ROWS, Document, Explanation, Figure, Finding, Section, Table
from pivotfit.reports.shared.cells import counted, distinct, number
from pivotfit.reports.shared.figures import BLUE, FAINT, GREY, RED, labels, new_figure

if TYPE_CHECKING:
    import matplotlib.figure

_DIGITS = 6  # breakpoints lie close together
_SAME = 1e-9  # values that agree to this share of their size, or absolutely, are the same to the solver
_MOST_ROWS, _MOST_COLUMNS, _MOST_CHANGES, _MOST_MARKED = 30, 4, 8, 60


def describe(path: CostPath) -> Document:
    solved = [piece for piece in path.pieces if math.isfinite(piece.intercept)]
    columns = _leading_columns(path).tolist()
    shown, left_out = columns[:_MOST_COLUMNS], len(columns[_MOST_COLUMNS:])
    caption = "Between two breakpoints one solution stays best, and the optimum is a straight line."
    caption += " Where the plot is shaded, the program is unbounded." * (len(solved) < len(path.pieces))
    figure = Figure(lambda: _figure(path, solved, shown), "The optimum and the leading columns against t", caption)
    endless = "The program is unbounded for every t in the range. A bound or a constraint is probably missing."
    order = "The swept columns come first, then those that change most often."
    order += f" That leaves out {counted(left_out, 'column')}." * bool(left_out)
    moving = listed(f"{name} ({step:+.4g})" for name, step in path.direction.items())
    return Document(
        "Where the best solution changes",
        headline=_headline(path),
        subtitle=f"{path.source}. Costs that move, per unit of t: {moving or 'none'}.",
        sections=[
            Section("", [figure if solved else Finding(endless, warning=True)]),
            Section("Pieces", [_piece_table(path, shown), Explanation(order)]),
            Section("Breakpoints", [_change_table(path)]),
        ],
        data=lambda: _data(path),
        sheets={"Pieces": lambda: _sheet(path)},
    )


def _headline(path: CostPath) -> str:
    low, high = map(number, path.bounds)
    sense = "maximum" if path.maximize else "minimum"
    found = f"The {sense} has {counted(len(path.breakpoints), 'breakpoint')} for t from {low} to {high}."
    if path.unproven is None:
        return found
    start, end = (number(t, _DIGITS) for t in path.unproven)
    return f"{found} The time ran out: from {start} to {end}, the solutions are feasible but not proven best."


def _leading_columns(path: CostPath) -> Ints:
    """The columns worth showing: the swept ones, then those that change, the most often first."""
    swept, counts = np.array([name in path.direction for name in path.columns]), np.zeros(len(path.columns))
    for _, changed, _, _ in _changes(path):
        counts[changed] += 1
    order = np.lexsort((-counts, ~swept))
    return np.asarray(order[(swept | (counts > 0))[order]])


def _piece_table(path: CostPath, columns: Sequence[int]) -> Table:
    written, pieces = _written(path), path.pieces[:PAGE_ROWS]
    values = [None if (x := piece.solution) is None else x[columns].round(9) for piece in pieces]
    table: dict[str, list[Any]] = {
        "From t": [written[piece.low] for piece in pieces],
        "To t": [written[piece.high] for piece in pieces],
        "Optimum": list(map(_line, pieces)),
    }
    for k, name in enumerate(path.columns[j] for j in columns):
        table[name + " " * (name in table)] = [None if x is None else number(x[k], 5) for x in values]
    return Table(table, most=_MOST_ROWS, total=len(path.pieces))


def _change_table(path: CostPath) -> Table | None:
    """Each step has the digits that it takes to show a change."""
    written, steps = _written(path), {}
    for t, changed, before, after in _changes(path):
        ends = zip(changed[:_MOST_CHANGES], before.round(9), after.round(9), strict=False)
        more = [f"and {len(changed) - _MOST_CHANGES:,} more"] * (len(changed) > _MOST_CHANGES)
        steps[t] = "; ".join([f"{path.columns[j]} {' → '.join(distinct([x, y], 5))}" for j, x, y in ends] + more)
    columns = {"At t": [written[t] for t in steps], "What changes": list(steps.values())}
    return Table(columns, most=_MOST_ROWS) if steps else None


def _changes(path: CostPath) -> Iterator[tuple[float, Ints, Floats, Floats]]:
    """For each breakpoint between two solutions: its t, the columns that change, and their values before and after."""
    for (_, left), (t, right) in pairwise((piece.low, piece.solution) for piece in path.pieces):
        if left is not None and right is not None:
            changed = np.flatnonzero(~np.isclose(left, right, rtol=_SAME, atol=_SAME))
            yield t, changed, left[changed], right[changed]


def _written(path: CostPath) -> dict[float, str]:
    """Each end of a piece, with the digits that tell it from its neighbours."""
    ends = [path.bounds[0], *path.breakpoints.tolist(), path.bounds[1]]
    return dict(zip(ends, distinct(ends, _DIGITS), strict=True))


def _line(piece: CostPiece) -> str:
    if np.isinf(piece.intercept):
        return "unbounded"
    return f"{number(piece.intercept, _DIGITS)} {'-' if piece.slope < 0 else '+'} {number(abs(piece.slope), _DIGITS)}·t"


def _data(path: CostPath) -> dict[str, Any]:
    pieces = [
        {name: getattr(piece, name) for name in ("low", "high", "intercept", "slope")}
        | {"solution": None if (x := piece.solution) is None else dict(zip(path.columns, x.tolist(), strict=True))}
        for piece in path.pieces
    ]
    whole = {"maximize": path.maximize, "bounds": path.bounds, "breakpoints": path.breakpoints}
    return whole | {"unproven": path.unproven, "pieces": pieces}


def _sheet(path: CostPath) -> dict[str, Any]:
    """A row for each piece. The first four headers hold a space, which keeps them apart from the columns' names."""
    headers = {"from t": "low", "to t": "high", "optimum intercept": "intercept", "optimum slope": "slope"}
    lines = {header: [getattr(piece, name) for piece in path.pieces] for header, name in headers.items()}
    rows = [[None] * len(path.columns) if (x := piece.solution) is None else x.tolist() for piece in path.pieces]
    return lines | dict(zip(path.columns, map(list, zip(*rows, strict=True)), strict=True))


def _window(path: CostPath) -> tuple[float, float]:
    """The bounds, with an infinite one drawn in to a little beyond the last breakpoint."""
    finite = [t for t in (path.bounds[0], *path.breakpoints, path.bounds[1]) if math.isfinite(t)] or [0.0]
    margin = 0.15 * (finite[-1] - finite[0]) or abs(finite[0]) or 1.0
    low, high = path.bounds
    return low if math.isfinite(low) else finite[0] - margin, high if math.isfinite(high) else finite[-1] + margin


def _figure(path: CostPath, solved: Sequence[CostPiece], columns: Sequence[int]) -> "matplotlib.figure.Figure":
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
    return figure

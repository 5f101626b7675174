"""The tables of a cost path, for the report and the terminal."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.planning.cost_path import CostPath, CostPiece
from pivotfit.reports.shared.cells import counted, distinct, number

_DIGITS = 6  # breakpoints lie close together
_SAME = 1e-9  # values that agree to this share of their size, or absolutely, are the same to the solver


def leading_columns(path: CostPath, swept: Bools) -> Ints:
    """The columns worth showing: the swept ones, then those that change, the most often first."""
    counts = np.zeros(len(path.columns))
    for _, changed, _, _ in _changes(path):
        counts[changed] += 1
    order = np.lexsort((-counts, ~swept))
    return order[(swept | (counts > 0))[order]]


def headline(path: CostPath) -> str:
    low, high = map(number, path.bounds)
    sense = "maximum" if path.maximize else "minimum"
    found = f"The {sense} has {counted(len(path.breakpoints), 'breakpoint')} for t from {low} to {high}."
    if path.unproven is None:
        return found
    start, end = (number(t, _DIGITS) for t in path.unproven)
    return f"{found} The time ran out: from {start} to {end}, the solutions are feasible but not proven best."


def piece_table(path: CostPath, columns: Sequence[int]) -> tuple[list[str], list[list[object]]]:
    """The header, and for each piece its range, its line and the values of `columns`."""
    rows: list[list[object]] = []
    written = _written(path)
    for piece in path.pieces:
        values = [None] * len(columns) if (x := piece.solution) is None else [_value(x[j]) for j in columns]
        rows.append([written[piece.low], written[piece.high], _line(piece), *values])
    return ["From t", "To t", "Optimum", *(path.columns[j] for j in columns)], rows


def change_table(path: CostPath, most: int) -> tuple[list[str], list[list[object]]]:
    """The header, and for each breakpoint up to `most` of the columns that change there."""
    rows: list[list[object]] = []
    written = _written(path)
    for t, changed, before, after in _changes(path):
        steps = [
            f"{path.columns[j]} {_value(x)} → {_value(y)}"
            for j, x, y in zip(changed[:most], before, after, strict=False)
        ]
        more = f"; and {len(changed) - most:,} more" if len(changed) > most else ""
        rows.append([written[t], "; ".join(steps) + more])
    return ["At t", "What changes"], rows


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


def _value(x: float) -> str:
    return number(round(x, 9), 5)  # the solver may give 1e-15 for 0


def _line(piece: CostPiece) -> str:
    if np.isinf(piece.intercept):
        return "unbounded"
    return f"{number(piece.intercept, _DIGITS)} {'-' if piece.slope < 0 else '+'} {number(abs(piece.slope), _DIGITS)}·t"

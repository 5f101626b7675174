"""Columns that mark a question's options: as chosen, by rank, or as on offer."""

import numpy as np
import polars as pl

from pivotfit.arrays import Bools, Ints
from pivotfit.errors import Option
from pivotfit.names import folded, quoted
from pivotfit.tables.cells.ids import as_text
from pivotfit.tables.cells.levels import YES_NO, level_key
from pivotfit.tables.cells.numbers import read_numbers
from pivotfit.tables.problems import Problems
from pivotfit.tables.table import RawColumn, Table, warn

UNAVAILABLE = ("unavailable", "not available", "unavail")
_AVAILABLE = ("available", "availability", "avail", "avl", "av", "offered", "on offer", "in choice set")
AVAILABILITY = (*_AVAILABLE, "is available", "available?", "offered?", *UNAVAILABLE)

_MARKS = YES_NO | {"x": 1, "chosen": 1, "not chosen": 0, "available": 1} | dict.fromkeys(UNAVAILABLE, 0)
_FEW_SLIPS = 0.05  # if more of the chosen options are "not available", that is a metric, such as being in stock


def holds_marks(column: RawColumn) -> bool:
    cells = as_text(column.cells).filter(~column.gaps).unique().head(10)
    return bool(len(cells)) and all(level_key(cell) in _MARKS for cell in cells)


def read_marks(table: Table, column: RawColumn, meaning: str = "was chosen") -> Bools:
    """A gap says no."""
    text = as_text(column.cells).set(pl.Series(column.gaps), "no")
    marks = {cell: _MARKS.get(level_key(cell), -1) for cell in text.unique()}
    marked: Ints = text.replace_strict(marks, return_dtype=pl.Int64).to_numpy()
    if (unknown := marked < 0).any():
        problem = f"{quoted(text[int(unknown.argmax())])} does not say whether this option {meaning}."
        raise table.faults(column, unknown, problem, " Write yes or no, or 1 or 0.")
    return marked > 0


def read_ranks(table: Table, column: RawColumn, *, is_choice: bool) -> Ints:
    """Ranks from 0, of a column of ranks or of marks for the chosen options. An empty cell comes last."""
    if is_choice:
        return np.where(read_marks(table, column), 0, 1)
    problems = Problems(table.source)
    ranks = read_numbers(table, [column], None, problems)[:, 0]
    problems.check()
    if 0 < np.sum(ranks == 0) != np.sum(ranks == 1):  # ranks that start from 0 have as many of each
        where = f"{table.source}, row {table.rows[ranks == 0][0]}, column {quoted(column.name)}"
        warn(f"{where}: the rank 0 counts as the best. If it means that an option was not ranked, empty those cells.")
    return np.unique(np.nan_to_num(ranks, nan=np.inf), return_inverse=True)[1]


def read_availability(table: Table, column: RawColumn, chosen: Bools, *, is_declared: bool) -> Bools | None:
    """Which options were on offer. None if the column has only such a name, and is a metric."""
    if not (is_declared or holds_marks(column)):
        return None
    offered: Bools = read_marks(table, column, "was on offer") != (folded(column.name) in UNAVAILABLE)
    if not (absent := chosen & ~offered).any():
        return offered
    if not is_declared and absent.sum() > max(1, _FEW_SLIPS * chosen.sum()):
        return None
    problem = "this option was chosen, but was not on offer. Correct it, or, if this column is a metric, list it in "
    raise table.faults(column, absent, problem, Option("columns"), ".")

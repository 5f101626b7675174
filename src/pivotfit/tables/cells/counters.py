"""Columns that only number or name the rows. In a sorted table a model would learn the answer from one."""

import re

import numpy as np
import polars as pl

from pivotfit.arrays import Floats, Ints
from pivotfit.names import folded
from pivotfit.tables.cells.dates import DATE
from pivotfit.tables.cells.levels import holds_words
from pivotfit.tables.table import ROW_LABELS, RawColumn

ROW_NAMES = (
    ROW_LABELS,
    "rownames",
    "row names",
    "row.names",
    "rowname",
    "row id",
    "rowid",
    "row number",
    "row no",
    "#",
)

_NUMBERED = "resp|respondent|obs|q|ques|question|task|set|alt|option|profile|concept|card|product|item|choice|user|row"
_ID_NAME = re.compile(
    rf"(^|[\W_])(?i:id|uuid)$|[a-z](Id|ID)$|^(?i:id)[\W_]|^(?i:({_NUMBERED})(id|[\W_]?(no|nr|num|number|idx|index)))$"
)
_YEARS = (1800, 2200)


def has_row_name(column: RawColumn) -> bool:
    """Whether the name alone says that the column labels the rows."""
    return folded(column.name) in map(folded, ROW_NAMES)


def has_id_name(column: RawColumn) -> bool:
    """Whether the name says that the values only identify something, as customer_id and profileID do."""
    return bool(_ID_NAME.search(column.name))


def is_id(column: RawColumn, *, first: bool) -> bool:
    """Whether nearly every row has its own value, under a name such as customer_id, or as a code that comes first."""
    cells = column.cells
    if has_id_name(column):
        return cells.n_unique() >= 0.9 * len(cells) and (holds_words(column) or _whole_numbers(column) is not None)
    if not first or len(cells) < 5 or not holds_words(column) or cells.n_unique() < len(cells):
        return False
    is_code = cells.str.contains(r"^\p{L}\S*$").all() and not cells.str.contains(DATE).any()
    return is_code or folded(column.name) == "name"


def counts_rows(column: RawColumn, *, first: bool) -> bool:
    """Whether the column numbers the rows, in more of them than measurements would by chance.

    The first column may also skip numbers, as it does once some rows have been taken out.
    """
    numbers = _whole_numbers(column)
    if numbers is None or _YEARS[0] <= numbers.min() <= numbers.max() <= _YEARS[1]:
        return False
    n, span = len(numbers), np.ptp(numbers) + 1
    if span > 10 * n or len(np.unique(numbers)) < n:
        return False
    rising = bool((np.diff(numbers) > 0).all())
    if span == n:
        return n >= (5 if rising else 12)
    evenly_spaced = np.ptp(np.diff(np.sort(numbers))) == 0  # as the doses of an experiment are
    return bool(first and not evenly_spaced and n >= 30 and (span <= 3 * n or (rising and numbers[0] < 10)))


def counts_upwards(column: RawColumn, *, first: bool) -> bool:
    """Whether the column numbers the rows in their own order. The same numbers in another order may be ranks."""
    return counts_rows(column, first=first) and column.cells.cast(pl.Float64).is_sorted()


def counts_within(column: RawColumn, group: Ints) -> bool:
    """Whether the column goes up by 1 from each row of a group to its next, as an expert's questions do."""
    if (numbers := _whole_numbers(column)) is None:
        return False
    order = np.argsort(group, kind="stable")
    steps = np.diff(numbers[order])[np.diff(group[order]) == 0]
    return len(steps) >= 4 and bool((steps == 1).all())


def _whole_numbers(column: RawColumn) -> Floats | None:
    for cells in column.cells.head(20), column.cells:  # the first few rule out most columns
        numbers = cells.cast(pl.Float64, strict=False).to_numpy()
        if not (np.isfinite(numbers).all() and (numbers % 1 == 0).all()):
            return None
    return numbers

"""Find the table in a grid of text cells: below any title, above any totals or notes, without empty lines."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median_high

import numpy as np
import polars as pl

from pivotfit.arrays import Ints
from pivotfit.errors import InputError, Option
from pivotfit.names import folded, quoted
from pivotfit.tables.options import ReadOptions, check_size
from pivotfit.tables.table import GAP_WORDS, ROW_LABELS, RawColumn, first, warn, without_empty_rows

HEAD_ROWS = 100  # the header is looked for this far down

NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)?")
_TOTAL = re.compile(r"(grand )?(totals?|sum):?")

Row = Sequence[str | None]


def locate(
    source: str, grid: Sequence[RawColumn], options: ReadOptions, *, quotes_labels: bool = False
) -> tuple[tuple[RawColumn, ...], Ints]:
    """The named columns of `grid`, and the number of each row, counted from 1 as a spreadsheet does.

    `quotes_labels` says that the first cell of every row is in quotes, as R writes its row labels.
    """
    unnamed, rows = without_empty_rows(grid, np.arange(len(grid[0].cells) if grid else 0) + 1)
    if not len(rows):
        raise InputError(f"{source} is empty. It needs a row of column names, with the data below.")
    if not options.header:
        check_size(source, len(rows), 0)
        named = (replace(column, name=f"column {place}") for place, column in enumerate(unnamed, start=1))
        return tuple(column for column in named if not column.is_empty), rows
    head = list(zip(*(column.cells.head(HEAD_ROWS).to_list() for column in unnamed), strict=True))
    top = _header_position(head)
    if _is_data(head[top], head[top + 1 :]):
        remedy = "Add a row of column names above it, or say that there is none with "
        raise InputError(f"{source}, row {rows[top]}: this looks like data. {remedy}", Option("header", False), ".")
    names: Row = head[top]
    bodies = [column.take(slice(top + 1, None)) for column in unnamed]
    if _is_one_short(names, bodies, options):
        names = _above_row_labels(f"{source}, row {rows[top]}", names, bodies[0], quotes_labels)
    rows = rows[top + 1 :]
    columns: list[RawColumn] = []
    for place, (name, body) in enumerate(zip(names, bodies, strict=True), start=1):
        if name:
            columns.append(replace(body, name=" ".join(name.split())))
        elif body.is_empty:
            continue
        elif f"column {place}" in map(folded, options.ignore):
            columns.append(replace(body, name=f"column {place}"))
        elif not columns:
            columns.append(replace(body, name=ROW_LABELS))
        else:
            stray = first(body.cells.is_not_null())
            where = f"{source}, row {rows[stray]}: {quoted(body.cells[stray])} stands in column {place}"
            remedy = "Quote a cell that holds the separator, name the column, or leave it out with "
            raise InputError(f"{where}, which has no name. {remedy}", Option("ignore", f"column {place}"), ".")
    check_size(source, len(rows), len(columns))
    return _without_footer(source, columns, rows)


def _without_footer(source: str, columns: list[RawColumn], rows: Ints) -> tuple[tuple[RawColumn, ...], Ints]:
    if notes := _count_notes(columns):
        which = f"row {rows[-1]}, which holds" if notes == 1 else f"rows {rows[-notes]} to {rows[-1]}, which hold"
        warn(f"{source}: left out {which} only a note: {quoted(columns[0].cells[-notes])}.")
        columns, rows = [column.take(slice(-notes)) for column in columns], rows[:-notes]
    if len(rows) > 2 and _ends_in_totals(columns):
        warn(f"{source}: left out row {rows[-1]}, which holds totals.")
        columns, rows = [column.take(slice(-1)) for column in columns], rows[:-1]
    return tuple(columns), rows


def usual_width(widths: Sequence[int]) -> int:
    """The width of a row of data. Titles and notes stand at the top, so the lower half decides."""
    return median_high(widths[len(widths) // 2 :])


def _header_position(head: Sequence[Row]) -> int:
    """The first row as full as the data, unless that is data itself below a header with gaps."""
    widths = [sum(cell is not None for cell in row) for row in head]
    usual = usual_width(widths)
    full = next(position for position, width in enumerate(widths) if width >= usual)
    if full and _numbers_in(head[full]) and not _numbers_in(head[full - 1]) and widths[full - 1] > usual / 2:
        return full - 1
    return full


def _numbers_in(row: Row) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in row if cell and NUMBER.fullmatch(cell)]


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether the first row is like those below it. Numbers can name columns too, as years or a matrix's ids do."""
    numbers, filled = _numbers_in(row), sum(cell is not None for cell in row)
    if {*row[1:]} - {None} == {cells[0] for cells in below} and len(below) > 1:
        return False
    rising = all(a < b for a, b in pairwise(numbers))
    if len(numbers) == filled or (len(numbers) > filled / 2 and not rising):
        return True
    below = [cells for cells in below if cells != row]  # files that were joined repeat their header
    among_numbers = repeated_words = 0
    for cell, *cells in zip(row, *below, strict=True):
        own, others = _numbers_in([cell]), _numbers_in(cells)
        holds_numbers = 2 * len(others) > len(cells) - cells.count(None)
        if holds_numbers and not own and cell not in (None, *GAP_WORDS):
            return False  # a word above numbers is a name
        if holds_numbers and own:
            among_numbers += min(others) - np.ptp(others) <= own[0] <= max(others) + np.ptp(others)
        repeated_words += cell is not None and not own and cell in cells
    if not numbers:
        return repeated_words > max(1, filled / 2)
    counts_columns = len(numbers) > 1 and numbers[0] in (0, 1) and {*np.diff(numbers)} == {1}
    return repeated_words > 0 or (2 * among_numbers > len(numbers) and not counts_columns)


def _is_one_short(names: Row, bodies: Sequence[RawColumn], options: ReadOptions) -> bool:
    """Whether the names start at the first column, and most rows have one cell more than there are names."""
    width = max((place for place, body in enumerate(bodies, start=1) if not body.is_empty), default=0)
    if width < 2 or not all(names[: width - 1]) or any(names[width - 1 :]):
        return False
    last = bodies[width - 1].cells
    return 2 * last.null_count() < len(last) and f"column {width}" not in map(folded, options.ignore)


def _above_row_labels(where: str, names: Row, labels: RawColumn, quotes_labels: bool) -> Row:
    """The names moved one column to the right, if the first column is plainly R's row labels, which have no name."""
    cells = labels.cells
    counts = cells.to_list() == [*map(str, range(1, len(cells) + 1))] and folded(names[0]) != "id"
    if cells.n_unique() < len(cells) or not (quotes_labels or (counts and len(cells) > 2)):
        raise InputError(
            f"{where}: the header has one name fewer than the rows have cells. If the first column labels the rows, "
            'put a name such as "id" before the others. Otherwise add the missing name, or quote the cells that hold '
            "the separator."
        )
    warn(f"{where}: the header is one name short, so the first column is taken for row labels, as R writes them.")
    return (None, *names[:-1])


def _count_notes(columns: Sequence[RawColumn]) -> int:
    """How many rows at the end have only a first cell, with more words than any above them or with none at all."""
    if len(columns) < 3 or not len(columns[0].cells) or any(column.cells[-1] is not None for column in columns[1:]):
        return 0
    others = np.logical_or.reduce([column.cells.is_not_null().to_numpy() for column in columns[1:]])
    end = len(others) - int(others[::-1].argmax())
    words = columns[0].cells.str.count_matches(r"\S*\w\S*").fill_null(0).to_numpy()
    is_note = (words[end:] > words[:end].max()) | (words[end:] == 0)
    return len(is_note) if is_note.all() else 0


def _ends_in_totals(columns: Sequence[RawColumn]) -> bool:
    if not any(_TOTAL.fullmatch(folded(column.cells[-1])) for column in columns):
        return False
    values = (column.cells.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy() for column in columns)
    return any(np.isclose(column[:-1].sum(), column[-1], rtol=1e-3) for column in values)

"""A table with named columns, which can point at the user's own rows."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pivotfit.arrays import Bools, Ints
from pivotfit.errors import InputError, Option, PivotfitWarning
from pivotfit.names import folded, listed, quoted
from pivotfit.tables.cells.ids import as_text

ROW_LABELS = "Unnamed: 0"  # a first column without a name, as pandas and R write their row labels

UNCALCULATED = "#UNCALCULATED"  # in place of a workbook's formula that has no result
_ERROR = (  # in Excel's and LibreOffice's words
    rf"^({UNCALCULATED}|#N/A|#DIV/0!|#[A-Z_]{{3,12}}[!?]|#GETTING_DATA|#NV|Err:[0-9]{{3}})$"
)
GAP_WORDS = ["NA", "N/A", "n/a", "N/a", "NaN", "nan", "NAN", "<NA>", "NULL", "null", "?"]


@dataclass(frozen=True, eq=False)
class RawColumn:
    name: str
    cells: pl.Series  # numbers, or trimmed text; null where empty
    originals: NDArray[Any] | None = None  # a frame's own values, where `cells` has turned them into text
    numbers: pl.Series | None = None  # where `cells` has turned numbers into text, those numbers; null elsewhere
    origins: NDArray[np.object_] | None = None  # the column that each cell came from, where several were stacked

    def take(self, rows: Bools | Ints | slice) -> "RawColumn":
        def part(series: pl.Series) -> pl.Series:
            return series.filter(rows) if not isinstance(rows, slice) and rows.dtype == bool else series[rows]

        originals, origins = (None if array is None else array[rows] for array in (self.originals, self.origins))
        return RawColumn(
            self.name, part(self.cells), originals, None if self.numbers is None else part(self.numbers), origins
        )

    @cached_property
    def gaps(self) -> Bools:
        """The cells that are empty, or hold a word for no value such as NA."""
        if self.cells.dtype != pl.String and not self.cells.has_nulls():
            return np.zeros(len(self.cells), dtype=bool)
        gaps = self.cells.is_in(GAP_WORDS).fill_null(True) if self.cells.dtype == pl.String else self.cells.is_null()
        return gaps.to_numpy()

    @property
    def typed(self) -> pl.Series:
        """A column of text without the cells that were stored as numbers."""
        return self.cells if self.numbers is None else self.cells.set(self.numbers.is_not_null(), None)

    @property
    def is_empty(self) -> bool:
        return self.cells.null_count() == len(self.cells)

    def as_written(self) -> NDArray[np.object_]:
        """The values as Python objects, in the type that the user gave."""
        return (self.cells.to_numpy() if self.originals is None else self.originals).astype(object)


@dataclass(frozen=True, eq=False)
class Table:
    source: str  # what messages call it
    columns: tuple[RawColumn, ...]
    rows: Ints  # the user's number for each row
    semicolons: bool = False  # these suggest a language in which "1.234" is over a thousand

    @cached_property
    def _named(self) -> dict[str, list[RawColumn]]:
        named: dict[str, list[RawColumn]] = {}
        for column in self.columns:
            named.setdefault(folded(column.name), []).append(column)
        return named

    def has(self, name: str) -> bool:
        return folded(name) in self._named

    def find(self, *names: str) -> RawColumn | None:
        """The column with the first of `names` that the table has."""
        for name in names:
            match self._named.get(folded(name), []):
                case [column]:
                    return column
                case [one, other, *_]:
                    raise InputError(
                        f"{self.source}: two columns have one name, {quoted(one.name)} and {quoted(other.name)}. "
                        "Rename or remove one."
                    )
        return None

    def require(self, name: str, *remedy: str | Option) -> RawColumn:
        if column := self.find(name):
            return column
        raise self.lacks(f"no column named {quoted(name)}", *remedy)

    def lacks(self, what: str, *remedy: str | Option) -> InputError:
        has_rows = len(self.rows) > 0
        found = listed(column.name + " [empty]" * (has_rows and column.is_empty) for column in self.columns) or "none"
        return InputError(f"{self.source} has {what} (its columns: {found}).", " " if remedy else "", *remedy)

    def require_rows(self) -> None:
        if not len(self.rows):
            raise InputError(f"{self.source} has no rows of data. Add some below the header.")

    def require_calculated(self, column: RawColumn) -> None:
        """Refuse a spreadsheet's errors, which would otherwise pass for words."""
        if column.cells.dtype != pl.String or not (failed := column.cells.str.contains(_ERROR).fill_null(False)).any():
            return
        cell = column.cells[first(failed)]
        problem = f"the cell holds the error {cell}. Correct it, or empty the cell."
        if cell == UNCALCULATED:
            problem = "this formula was never calculated. Open the workbook in a spreadsheet, recalculate and save it."
        raise self.faults(column, failed.to_numpy(), problem)

    def require_filled(self, column: RawColumn) -> None:
        self.require_calculated(column)
        if column.cells.has_nulls():
            empty = column.cells.is_null().to_numpy()
            raise self.faults(column, empty, "the cell is empty. Fill it in or remove the row.")

    def fault(self, column: RawColumn, position: int, *problem: str | Option) -> InputError:
        name = column.name if column.origins is None else column.origins[position]
        return InputError(f"{self.source}, row {self.rows[position]}, column {quoted(name)}: ", *problem)

    def faults(self, column: RawColumn, cells: Bools, *problem: str | Option) -> InputError:
        """`problem` is that of the first of `cells`. The rows of the others follow it."""
        position, *others = np.flatnonzero(cells).tolist()
        rows = np.setdiff1d(self.rows[others], self.rows[position])
        also = f" See also row{'s' * (len(rows) > 1)} {listed(rows.tolist(), 5)}." if len(rows) else ""
        return self.fault(column, position, *problem, also)

    def take(self, rows: Bools | Ints) -> "Table":
        return replace(self, columns=tuple(column.take(rows) for column in self.columns), rows=self.rows[rows])

    def distinct(self, column: RawColumn) -> tuple[list[str], Ints]:
        """The column's different values in order of appearance, and each row's index among them."""
        self.require_filled(column)
        values = column.cells.unique(maintain_order=True)
        order = values.arg_sort().to_numpy().astype(np.int64)
        return as_text(values).to_list(), order[values.gather(order).search_sorted(column.cells).to_numpy()]


def shown_name(name: str) -> str:
    return "the first column" if name == ROW_LABELS else name


def first(mask: pl.Series) -> int:
    """The position of the first true value."""
    return int(mask.arg_true()[0])


def trimmed(text: pl.Series) -> pl.Series:
    """`text` without surrounding spaces, and null where nothing is left."""
    text = text.str.strip_chars()
    blank = text == ""
    return text.set(blank.fill_null(False), None) if blank.any() else text


def without_empty_rows(columns: Sequence[RawColumn], rows: Ints) -> tuple[tuple[RawColumn, ...], Ints]:
    if not columns or not all(column.cells.has_nulls() for column in columns):
        return tuple(columns), rows
    keep = np.logical_or.reduce([column.cells.is_not_null().to_numpy() for column in columns])
    return tuple(column.take(keep) for column in columns), rows[keep]


def warn(*message: str | Option) -> None:
    warnings.warn(PivotfitWarning(*message), stacklevel=2)

"""Numbers as people write them: with either decimal mark, grouped thousands, per cent, a currency, or yes and no."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pivotfit.arrays import Floats
from pivotfit.errors import Option
from pivotfit.names import quoted
from pivotfit.tables.problems import Problems
from pivotfit.tables.table import RawColumn, Table, first

_OTHER_MARK = {".": ",", ",": "."}
_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_OTHER_FORMS = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.,+-%"} | {"−": "-", "–": "-"}  # full width
_WITNESSES = 1000  # cells of each unread column that may show the decimal mark
_LARGEST = 1e150  # sums of squares must not overflow


def read_numbers(table: Table, columns: Sequence[RawColumn], decimal: str | None, problems: Problems) -> Floats:
    """The values of `columns`, shape (rows, columns), stored column by column. A gap is NaN."""
    values = np.empty((len(table.rows), len(columns)), order="F")
    written: dict[int, pl.Series] = {}
    for place, column in enumerate(columns):
        if column.cells.dtype == pl.String:
            written[place] = column.typed
        else:
            values[:, place] = column.cells.cast(pl.Float64).to_numpy()
    points_are_decimal = decimal == "." or (decimal is None and not table.semicolons)
    if not (points_are_decimal and _read_plain(written, values)):
        readings = {place: _Readings.of(cells) for place, cells in written.items()}
        for place, own in readings.items():
            mark = decimal or _decimal_mark(table, columns[place], own, list(readings.values()), problems)
            chosen = own.by_mark[mark]
            values[:, place] = (chosen if decimal else chosen.fill_null(own.by_mark[_OTHER_MARK[mark]])).to_numpy()
    for column, own_values in zip(columns, values.T, strict=True):
        if column.numbers is not None:
            np.copyto(own_values, column.numbers.to_numpy(), where=column.numbers.is_not_null().to_numpy())
        if not (sound := np.abs(own_values) < _LARGEST).all() and (bad := ~sound & ~column.gaps).any():
            row = int(bad.argmax())
            problems.add(table.faults(column, bad, _problem(column, row, own_values[row], decimal)))
    return values


def are_numbers(text: pl.Series) -> pl.Series:
    """Which cells are numbers with either decimal mark. Yes and no do not count."""
    point, comma = _Readings.of(text).by_mark.values()
    return (point.is_not_null() | comma.is_not_null()) & ~text.str.to_lowercase().is_in(list(_FLAGS))


def _read_plain(written: Mapping[int, pl.Series], values: Floats) -> bool:
    """The usual case, and the fast one: fill in `values` if every cell is a number as a program writes it."""
    for place, cells in written.items():
        plain = cells.cast(pl.Float64, strict=False)
        if plain.null_count() > cells.null_count():
            return False
        values[:, place] = plain.to_numpy()
    return True


@dataclass(frozen=True)
class _Readings:
    """A column read with each decimal mark in turn; null where a cell makes no sense that way."""

    cells: pl.Series
    by_mark: dict[str, pl.Series]

    @classmethod
    def of(cls, cells: pl.Series) -> "_Readings":
        tidy = cells.str.to_lowercase().replace(_FLAGS).str.replace_many(_OTHER_FORMS)
        tidy = tidy.str.replace(r"^\(([^()+-]+)\)$|^([^()+-]+)-$", "-${1}${2}")  # as accounts write a negative number
        if len(currencies := tidy.str.extract(r"(\p{Sc})").drop_nulls().unique()) == 1:
            sign = re.escape(currencies[0]) if currencies[0].isascii() else currencies[0]
            tidy = tidy.str.replace(rf"^([+-]?){sign}\s?|\s?{sign}$", "${1}")
        return cls(cells, {mark: _parse(tidy, mark) for mark in _OTHER_MARK})

    def only_with(self, mark: str) -> pl.Series:
        """The cells that make sense with this decimal mark and not with the other."""
        return self.cells.filter(self.by_mark[mark].is_not_null() & self.by_mark[_OTHER_MARK[mark]].is_null())


def _parse(cells: pl.Series, mark: str) -> pl.Series:
    gap = rf"[{_OTHER_MARK[mark]}\s'’]"
    whole = rf"[1-9][0-9]{{0,2}}({gap}[0-9]{{3}})+|[0-9]*"
    whole += r"|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" * (mark == ".")  # lakhs and crores
    valid = cells.str.contains(rf"^[+-]?({whole})([{mark}][0-9]*)?(e[+-]?[0-9]+)?\s?%?$")
    number = cells.str.replace_all(f"{gap}|%", "").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return pl.select(pl.when(valid).then(number / pl.when(cells.str.ends_with("%")).then(100).otherwise(1))).to_series()


def _decimal_mark(
    table: Table, column: RawColumn, own: _Readings, every: Sequence[_Readings], problems: Problems
) -> str:
    """The mark by which to read cells such as 1,234, which make sense both ways. The other cells must settle it."""
    doubtful = (own.by_mark["."] != own.by_mark[","]).fill_null(False)
    if not doubtful.any():
        return "."
    position = first(doubtful)
    cell = column.cells[position]
    proven = _proven_marks([own]) or _proven_marks(every)
    if not proven and not table.semicolons and not own.cells.filter(doubtful).str.contains(",", literal=True).any():
        return "."
    unread = (_Readings.of(other.typed.head(_WITNESSES)) for other in table.columns if other.cells.dtype == pl.String)
    if len(proven := proven or _proven_marks([*unread])) == 1:
        return proven[0]
    point, comma = (own.by_mark[mark][position] for mark in ".,")
    doubt = f"{quoted(cell)} is ambiguous: it is {point:g} with a decimal point and {comma:g} with a decimal comma."
    problems.add(table.fault(column, position, doubt, " Say ", Option("decimal", "."), " or ", Option("decimal", ",")))
    return "."


def _proven_marks(columns: Sequence[_Readings]) -> list[str]:
    return [mark for mark in _OTHER_MARK if any(len(readings.only_with(mark)) for readings in columns)]


def _problem(column: RawColumn, row: int, value: float, decimal: str | None) -> str:
    cell = column.cells[row]
    if not np.isnan(value) or str(cell).lower().lstrip("+-") in ("inf", "infinity"):
        return f"{quoted(cell)} is too large. Use a finite number below {_LARGEST:g}."
    mark = f' with the decimal mark "{decimal}"' if decimal else ""
    return f"{quoted(cell)} is not a number{mark}. Write a plain number, without a unit, or remove the row."

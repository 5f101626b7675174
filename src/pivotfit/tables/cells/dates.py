"""Dates in their usual spellings."""

from datetime import UTC, datetime

import numpy as np
import polars as pl
from dateutil.parser import parse, parserinfo
from numpy.typing import NDArray

from pivotfit.errors import Option
from pivotfit.names import quoted
from pivotfit.tables.cells.ids import as_text
from pivotfit.tables.options import DateOrder
from pivotfit.tables.table import RawColumn, Table, first

_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?"
    r"|dec(ember)?)\.?"
)
_DAY = r"\d\d?(st|nd|rd|th)?"
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_SPELLINGS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})\b",
    r"(19|20)\d\d[-/](0[1-9]|1[0-2])$",
    rf"{_DAY}[-. /]*{_MONTH}[-, /]*\d{{2,4}}\b",
    rf"{_MONTH}[- ]+{_DAY},? \d{{4}}",
    rf"{_MONTH}[- ]\d{{4}}$",
)
_WHOLE_DATE = rf"(?i)^{_WEEKDAY}({'|'.join(_SPELLINGS)})"
DATE = rf"{_WHOLE_DATE}|^\d\d?:\d\d|^\d\d?[-. ]+{_MONTH}$"  # also a time of day, or a date with no year

_DAY_AND_MONTH = rf"(?i)^{_WEEKDAY}(?<one>\d\d?)[-/.](?<other>\d\d?)[-/.]\d"
_ISO = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?$"
_FIRST_DAY = datetime(2000, 1, 1)  # gives "March 2024" its day
_SAMPLE = 1000
_SHORT_YEARS = r"^(?<one>\d\d)[-/.]\d\d?[-/.](?<last>\d\d)\b"
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}


class _FixedCentury(parserinfo):  # type: ignore[misc]
    """Years of two digits lie from 1950 to 2049. dateutil's own span moves with today's date."""

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year >= 100 else 1950 + (year - 50) % 100


_CALENDAR = _FixedCentury()


def holds_dates(raw: RawColumn) -> bool:
    """Whether most of the first cells are dates with a year."""
    if raw.cells.dtype != pl.String:
        return False
    sample = raw.cells.filter(~raw.gaps).head(_SAMPLE)
    return 2 * sample.str.contains(_WHOLE_DATE).sum() > len(sample)


def date_order(table: Table, raw: RawColumn, given: DateOrder | None = None) -> DateOrder | None:
    """Whether dates such as 01/02/2024 start with the day. None if no cell depends on it.

    Unless it is `given`, a day above 12 must show it.
    """
    parts = as_text(raw.cells).str.extract_groups(_DAY_AND_MONTH).struct
    one, other = (parts.field(name).cast(pl.Int64) for name in ("one", "other"))
    if given or not (differ := one != other).any():
        return given
    _require_year_last(table, raw)
    if (one > 12).any() or (other > 12).any():
        return "dmy" if (one > 12).sum() >= (other > 12).sum() else "mdy"
    doubt = f"the day and the month of {quoted(raw.cells[first(differ)])} cannot be told apart. Say "
    day_first, month_first = Option("date_order", "dmy"), Option("date_order", "mdy")
    codes = ". If these are codes, say ", Option("levels", {raw.name: "unordered"}), "."
    raise table.fault(raw, first(differ), doubt, day_first, " if the day comes first, or else ", month_first, *codes)


def _require_year_last(table: Table, raw: RawColumn) -> None:
    """24-01-31 starts with its year if the last number runs through the days of a month, and the first does not."""
    parts = as_text(raw.cells).str.extract_groups(_SHORT_YEARS).struct.unnest().cast(pl.Int64)
    one, last = (own.drop_nulls() for own in parts)
    if last.is_between(1, 31).all() and last.n_unique() > max(2 * one.n_unique(), 12):
        row = first(parts["one"].is_not_null())
        problem = f"{quoted(raw.cells[row])} seems to start with its year. Write it as 2024-03-31, or else say "
        raise table.fault(raw, row, problem, Option("date_order", "dmy"), " or ", Option("date_order", "mdy"), ".")


def read_dates(table: Table, raw: RawColumn, order: DateOrder | None = None) -> NDArray[np.datetime64]:
    """Each cell's moment, or NaT for a gap. One with a time zone is given in UTC."""
    table.require_calculated(raw)
    order, cells = date_order(table, raw, order), as_text(raw.cells)
    spellings = cells.filter(~raw.gaps).unique(maintain_order=True)
    kinds = (spellings.str.contains(pattern) for pattern in (_WHOLE_DATE, _ISO))
    months = spellings.str.extract_groups(_DAY_AND_MONTH).struct.field("other" if order == "dmy" else "one")
    moments = []
    for cell, is_date, is_iso, month in zip(spellings, *kinds, months.cast(pl.Int64), strict=True):
        if (
            not is_date
            or (month or 0) > 12
            or (moment := _moment(cell, is_iso, bool(month) and order == "dmy")) is None
        ):
            like = {"dmy": " with the day first", "mdy": " with the month first", None: ""}[order if month else None]
            problem = f"{quoted(cell)} is not a date{like}. Write it as 2024-03-31, or empty the cell."
            raise table.faults(raw, (cells == cell).fill_null(False).to_numpy(), problem)
        moments.append(moment)
    known = pl.Series(moments, dtype=pl.Datetime("us"))
    return cells.replace_strict(spellings, known, default=None, return_dtype=known.dtype).to_numpy()


def _moment(cell: str, is_iso: bool, day_first: bool) -> datetime | None:
    try:  # the standard library reads its one spelling a hundred times as fast
        if is_iso:
            moment = datetime.fromisoformat(cell)
        else:
            moment = parse(cell, _CALENDAR, default=_FIRST_DAY, dayfirst=day_first, tzinfos=_offset)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError, KeyError):
        return None


def _offset(zone: str | None, seconds: int | None) -> int | None:
    """A name that is not among the zones raises KeyError."""
    return _ZONES[zone] * 3600 if zone and seconds is None else seconds

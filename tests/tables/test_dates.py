from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pivotfit import InputError, read_rows
from pivotfit.tables.cells.dates import holds_dates, read_dates
from pivotfit.tables.options import DEFAULTS
from pivotfit.tables.sources import open_table

DAYS = [date(2024, 2, 1), date(2024, 3, 31), date(2023, 12, 5)]


def column(cells):
    table = open_table(cells if hasattr(cells, "columns") else {"day": cells}, "data", DEFAULTS, every_row=True)
    return table, table.columns[0]


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%d %b %Y", "%d-%b-%y", "%d%b%Y"),
        *("%B %d, %Y", "%a, %d %B %Y", "%Y-%m-%dT00:00:00Z", "%m/%d/%Y 12:00 AM", "%A %d/%m/%Y"),
    ],
)
def test_every_spelling_gives_the_same_days(spelling):
    table, raw = column([*(day.strftime(spelling) for day in DAYS), None, "NA"])
    assert holds_dates(raw)
    assert read_dates(table, raw).astype("datetime64[D]").tolist() == [*DAYS, None, None]


@pytest.mark.parametrize("frame", [pd.DataFrame({"day": pd.to_datetime([*DAYS, None])}), pl.DataFrame([[*DAYS, None]])])
def test_the_dates_of_a_frame(frame):
    assert read_dates(*column(frame)).astype("datetime64[D]").tolist() == [*DAYS, None]


def test_time_zones_and_months():
    noon = datetime(2024, 1, 1, 12, tzinfo=UTC)
    cells = [noon.astimezone(timezone(timedelta(hours=2))).isoformat(), "March 2024", "2024-05"]
    expected = np.array(["2024-01-01T12", "2024-03-01", "2024-05-01"], dtype="datetime64[us]")
    assert (read_dates(*column(cells)) == expected).all()


def test_day_and_month_are_never_guessed():
    found = column(["01/01/2024", "01/02/2024"])
    with pytest.raises(InputError, match=r'row 1, column "day": the day and the month of "01/02/2024".*date_order'):
        read_dates(*found)
    assert [str(read_dates(*found, order)[1])[:10] for order in ("dmy", "mdy")] == ["2024-02-01", "2024-01-02"]


@pytest.mark.parametrize("cell", ["01/13/2024", "31/02/2024", "soon", "7"])
def test_a_cell_that_is_no_date_is_named(cell):
    with pytest.raises(InputError, match=f'row 2, column "day": "{cell}" is not a date'):
        read_dates(*column(["13/01/2024", "14/01/2024", cell]))


@pytest.mark.parametrize(
    "cells", [["2. Marketing", "3. Decor"], ["1.2.3", "1.2.4"], ["May", "June"], ["12:30"], [2024]]
)
def test_what_only_looks_like_a_date(cells):
    assert not holds_dates(column(cells)[1])


def as_feature(cells, **options):
    return read_rows({"c": cells}, kind="none", **options).cells("c")


def test_a_year_of_two_digits_does_not_depend_on_today():
    assert as_feature(["31/12/68", "13/01/50", "13/01/49"]) == ["1968-12-31", "1950-01-13", "2049-01-13"]


def test_named_time_zones_become_utc():
    assert as_feature(["2024-01-31 10:00 EST", "2024-01-31 10:00 GMT"]) == [
        "2024-01-31 15:00:00",
        "2024-01-31 10:00:00",
    ]


@pytest.mark.parametrize("cell", ["0001-01-01T00:00:00+02:00", "2024-01-31 10:00 +99:00", "2024-01-31 10:00 IST"])
def test_a_moment_that_cannot_be_placed_is_refused(cell):
    with pytest.raises(InputError, match="is not a date"):
        as_feature([cell, "2024-01-01"])


def test_a_short_year_in_front_is_not_taken_for_the_day():
    with pytest.raises(InputError, match="start with its year"):
        as_feature([f"24-01-{day:02}" for day in range(1, 32)])


def test_versions_that_look_like_dates_can_be_declared_codes():
    versions = ["1.2.10", "1.3.11"] * 3
    with pytest.raises(InputError, match="unordered"):
        as_feature(versions)
    assert as_feature(versions, levels={"c": "unordered"}) == versions

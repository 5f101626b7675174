"""What a cell means: NA as a level, codes, booleans, mixed types, errors, and our own apostrophe."""

import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from pivotfit import InputError, read_rows
from pivotfit.tables.cells.labels import read_labels, without_label
from pivotfit.tables.cells.levels import column_of, declared, positions
from pivotfit.tables.options import DEFAULTS, ReadOptions
from pivotfit.tables.panel import read_items
from pivotfit.tables.sources import open_table
from pivotfit.tables.writing import write_table

pytestmark = pytest.mark.filterwarnings("error")


def column(cells):
    table = open_table({"x": cells}, "data", DEFAULTS, every_row=True)
    return table, table.columns[0]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["EU", "APAC"] * 20 + ["NA"] * 2, ("APAC", "EU", "NA")),
        (["Europe", "Asia", "NA"] * 9, ("Asia", "Europe", "NA")),
        (["yes", "no", "n/a"] * 9, ("n/a", "no", "yes")),
        (["male", "female"] * 20 + ["NA"], ("female", "male")),
        (["01", "10", "02"] * 3, ("01", "02", "10")),
        (["01", "2A", "75"] * 3, ("01", "75", "2A")),
        (["02134", "90210", "10001"] * 3, ("02134", "10001", "90210")),
        ([f"{k}. {name}" for k, name in enumerate(["Sales", "Marketing", "Decor", "Legal", "IT", "Mayor"])] * 2, 6),
        (["1st", "2nd", "3rd", "4th", "5th", "6th", "7th", "8th", "9th"] * 2, 9),
        (["07", *map(str, range(20))], ()),
        (["0", "0.5", "10"], ()),
        (["1", "NA", "NA", "NA", "2"], ()),
    ],
)
def test_the_levels_of_a_column(cells, levels):
    found = column_of(*column(cells)).levels
    assert (len(found) if isinstance(levels, int) else found) == levels


def test_an_item_in_north_america_has_no_gap():
    items = read_items({"id": list("abcd"), "region": ["NA", "EU", "EU", "APAC"]})
    assert items.cells("region") == ["NA", "EU", "EU", "APAC"]


def test_declared_levels_win():
    found = column(["Europe", "Asia"] * 20 + ["NA"])
    assert declared(*found, "unordered").levels == ("Asia", "Europe", "NA")
    assert not without_label(*found, declared(*found, ["Asia", "Europe", "NA"])).any()
    found = column(["EU", "APAC", "NA"])
    assert without_label(*found, declared(*found, ["EU", "APAC"])).tolist() == [False, False, True]


def test_many_rows_never_lose_their_class_in_silence():
    assert not without_label(*column(["EU", "APAC", "NA"] * 5)).any()
    assert without_label(*column(["ill", "well"] * 20 + ["NA", None])).sum() == 2
    with pytest.raises(InputError, match=r"\"NA\" stands in 5 of 15 rows.*'well', 'NA'\]"):
        without_label(*column(["ill", "well", "NA"] * 5))


def test_codes_that_pandas_took_for_numbers_find_their_levels():
    codes = column_of(*column(["01", "02", "10"] * 2))
    assert positions(column([10, 1])[1], codes)[0].tolist() == [2, 0]


def test_too_many_levels_name_the_limit():
    found = column([f"brand {k}" for k in range(101)] * 3)
    with pytest.raises(InputError, match="101 different values, where the limit for a category is 100"):
        column_of(*found)
    assert len(column_of(*found, most_levels=101).levels) == 101


@pytest.mark.parametrize("cells", [["True", "FALSE"], [np.True_, False], pd.array([True, False], dtype="boolean")])
def test_booleans_come_back_as_booleans(cells):
    labels = read_labels(*column(cells))
    assert (labels.dtype, labels.tolist()) == (bool, [True, False])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([np.int64(50), 50.9], [50, 50.9]),
        ([np.int8(1), 300], [1, 300]),
        ([np.float32(0.5), 0.1], [0.5, 0.1]),
        ([True, 2.5], [1, 2.5]),
        ((1, Decimal("2.5")), [1, 2.5]),
        (pd.Series([1, 2], dtype="Int64"), [1, 2]),
        (pd.Series([1, 2], dtype="category"), [1, 2]),
        (pd.Series(["1", "2"], dtype="string"), [1, 2]),
        (range(2), [0, 1]),
        (7, [7, 7]),
    ],
)
def test_mixed_types_keep_their_values(cells, values):
    assert read_items({"id": ["a", "b"], "x": cells}).cells("x") == values
    if isinstance(cells, list):
        assert read_items([{"id": k, "x": cell} for k, cell in enumerate(cells)]).cells("x") == values


def test_our_own_apostrophe_is_not_data(tmp_path):
    grades = ["+", "-", "'+", "+"]
    write_table(path := tmp_path / "a.csv", {"id": ["-A1", "=b", "@c", "'d"], "-A1": [1, 2, 3, 5], "note ": grades})
    items = read_items(path, ReadOptions(ignore="note"))
    assert (items.ids.tolist(), items.names) == (["-A1", "=b", "@c", "'d"], ("-A1",))
    assert open_table(path, "data", DEFAULTS).columns[2].cells.to_list() == grades


def edited(old, new, before, after):
    with zipfile.ZipFile(old) as source, zipfile.ZipFile(new, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(before, after))
    return new


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#BLOCKED!"])
def test_a_newer_error_names_its_cell(tmp_path, error):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["id", "a", "b"])
        sheet.write_column(0, 1, ["x", 1])
        sheet.write_formula(2, 1, "=1/0", None, "#DIV/0!")
    with pytest.raises(InputError, match=f'row 3, column "x": the cell holds the error {error}'):
        read_items(edited(path, tmp_path / "b.xlsx", b"#DIV/0!", error.encode()))


def test_an_error_in_an_older_or_an_open_workbook_is_no_gap(tmp_path):
    samples = Path(__file__).parents[1] / "samples"
    number = b'office:value-type="float" office:value="4"><text:p>4<'
    error = b'table:formula="of:=1/0" office:value-type="string" office:string-value=""><text:p>#DIV/0!<'
    for path in samples / "error.xls", edited(samples / "items.ods", tmp_path / "a.ods", number, error):
        with pytest.raises(InputError, match=r"row \d, column .*: the cell holds the error #DIV/0!"):
            read_items(path, ReadOptions(drop_incomplete=True))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0", "1", "2", "3+"] * 3, ["0", "1", "2", "3+"]),
        (["1", "2", "3", "4 or more"] * 3, ["1", "2", "3", "4 or more"]),
        (["1,23,456", "12,34,567.5", "900", "1,200"], [123_456, 1_234_567.5, 900, 1200]),
        (np.ma.array([1.5, 2.5, 3.5, 4.5], mask=[0, 1, 0, 0]), [1.5, None, 3.5, 4.5]),
    ],
)
def test_bands_lakhs_and_masked_numbers(cells, expected):
    assert read_rows({"c": cells, "x": 0.5}, kind="none").cells("c")[:4] == expected


def test_read_rows_keeps_what_a_categorical_type_declares():
    size = pd.Categorical(["S", "L", "M"] * 4, ["S", "M", "L"], ordered=True)
    frame = pd.DataFrame({"zone": pd.Categorical([1, 2, 10] * 4), "size": size, "y": pd.Categorical([0, 1] * 6)})
    rows = read_rows(frame)
    assert [(own.kind, own.levels) for own in rows.columns] == [
        ("category", ("1", "2", "10")),
        ("ordered", ("S", "M", "L")),
    ]
    assert rows.target.tolist() == [0, 1] * 6

"""Files as people save them give the clean file's result."""

from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from pivotfit import InputError, PivotfitWarning
from pivotfit.tables import options, sources
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import read_comparisons, read_items

IDS, METRICS = ["007", "NA", "café"], ("cost", "late time")
VALUES = [[1234.5, 3.0], [-2.25, 4.0], [0.125, 5.0]]
CLEAN = "id,cost,late time\n007,1234.5,3\nNA,-2.25,4\ncafé,0.125,5\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
COLUMNS = {"id": IDS, "cost": [1234.5, -2.25, 0.125], "late time": [3, 4, 5]}


@pytest.fixture
def read(tmp_path):
    def read(text, name="items.csv", **given):
        path = tmp_path / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_items(path, ReadOptions(**given))

    return read


def assert_clean(items):
    assert (items.ids.tolist(), items.metrics, items.values.tolist()) == (IDS, METRICS, VALUES)


def workbook(path, sheets, top=0, left=0):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(top + number, left, row)
    return path


FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "grouped by points": EUROPEAN.replace("1234", "1.234"),
    "grouped by spaces": EUROPEAN.replace("1234", "1\u202f234"),
    "grouped by commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "per cent": CLEAN.replace("0.125", "12.5%"),
    "minus sign": CLEAN.replace("-", "−"),
    "full-width digits": CLEAN.replace("1234.5", "\uff11\uff12\uff13\uff14\uff0e\uff15"),
    "negative in brackets": CLEAN.replace("-2.25", "(2.25)"),
    "trailing minus": CLEAN.replace("-2.25", "2.25-"),
    "currency": CLEAN.replace("1234.5", "€1234.5").replace("-2.25", "-€2.25"),
    "title": "Plans, week 3\n\n" + CLEAN,
    "padded title": "Plans;;\n;;\n" + EUROPEAN,
    "details": "Exported,today\nBy,planner\n\n" + CLEAN,
    "group names": ",money,time\n" + CLEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "empty columns": "," + CLEAN.replace(",", ",,").replace("\n", ",,\n,"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes after spaces": CLEAN.replace(",late time", ', "late time"'),
    "row labels": ",id,cost,late time\n0,007,1234.5,3\n1,NA,-2.25,4\n2,café,0.125,5\n",
    "unnamed ids": CLEAN.removeprefix("id"),
    "ids under another name": CLEAN.replace("id", "plan"),
    "header in capitals": CLEAN.replace("id", " ID "),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(read, form):
    assert_clean(read(FORMS[form]))


def test_a_wider_row_far_down_is_noticed(read):
    text = "id,x\n" + "".join(f"p{k},{k}.5\n" for k in range(200))
    assert len(read(text + "q,1" + "," * 20 + "\n").ids) == 201
    with pytest.raises(InputError, match='row 202: "234" stands in column 3'):
        read(text + "q,1,234,5,6,7,8\n")


def test_rows_are_numbered_as_in_a_spreadsheet(read):
    text = 'Title\n\nid,description,x\na,"two\nlines",1\n\nb,,2\n'
    items = read(text)
    assert items.rows.tolist() == [4, 6]
    assert items.texts == {"description": ["two\nlines", ""]}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_an_encoding_is_named_and_never_guessed(read, encoding):
    with pytest.raises(InputError, match="name its encoding"):
        read(CLEAN.encode(encoding))
    assert_clean(read(CLEAN.encode(encoding), encoding=encoding))


def test_totals_are_left_out_with_a_warning(read):
    with pytest.warns(PivotfitWarning, match="row 5, which holds totals"):
        assert_clean(read(CLEAN + "Total,1232.375,12\n"))
    assert read(CLEAN + "Total,1,1\n").ids[-1] == "Total"


@pytest.mark.parametrize(
    ("footer", "message"),
    [
        ("\nSource: the March survey\n", "row 6, which holds only a note"),
        ("```\n", "row 5, which holds only a note"),
        ("Costs in euros,,\nTimes in days,,\n", "rows 5 to 6, which hold only a note"),
    ],
)
def test_notes_below_the_table_are_left_out_with_a_warning(read, footer, message):
    with pytest.warns(PivotfitWarning, match=message):
        assert_clean(read(CLEAN + footer))


def test_a_last_item_without_values_is_no_note(read):
    with pytest.raises(InputError, match='row 5, column "cost": the value is missing'):
        read(CLEAN + "bar,,\n")


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ('id,x\na,"1,234"\nb,7\n', 1234, 1.234),
        ("id;x\na;1.234\nb;7\n", 1.234, 1234),
        ("id;x\na;1,234\nb;7\n", 1234, 1.234),
    ],
)
def test_an_ambiguous_number_needs_the_decimal_mark(read, text, point, comma):
    with pytest.raises(InputError, match=r'row 2, column "x": "1.234" is ambiguous.*decimal='):
        read(text)
    assert [read(text, decimal=mark).values[0, 0] for mark in ".,"] == [point, comma]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("id,x\na,1.234\nb,7\n", 1.234),
        ("id;x;y\na;1,234;0,5\nb;7;1\n", 1.234),
        ("id;x;y\na;1.234;0.5\nb;7;1\n", 1.234),
        ("id;x\na;1.234\nb;2.345,5\n", 1234),
        ('id,x\na,"1,234"\nb,"1,234,567"\n', 1234),
        ('id,x\na,"1,234"\nb,0.5\n', 1234),
        ('id,x,y\na,"1,234",67.5\nb,7,1\n', 1234),
        ("id;x;y\na;1.234;67,5\nb;7;1\n", 1234),
        ("id,x\na,TRUE\nb,no\n", 1),
    ],
)
def test_other_cells_settle_a_number(read, text, value):
    assert read(text).values[0, 0] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("id,x\n", "no rows"),
        ("a,5,2\nb,3,4\n", "row 1: this looks like data"),
        ("x,y\n1,2\n", "no column of ids"),
        ("id,x,X\na,1,2\n", 'two columns have one name, "x" and "X"'),
        ("id,x\na,1\na,2\n", 'row 3, column "id": "a" is also the id in row 2'),
        ("id,x\na,1\nA,2\n", "differs only in case"),
        ("id,x\na,1\n,2\n", 'row 3, column "id": the cell is empty'),
        ("id,x,y\na,1,2\nb,,3\nc,1,1\n", 'row 3, column "x": the value is missing'),
        ("id,x\na,1\nb,n/a\n", 'row 3, column "x": the value is missing ("n/a")'),
        ("id,x\na,1\nb,NaN\n", "is missing"),
        ("id,x,remarks\na,1,ok\nb,2,ok\nc,3,ask\n", "free text"),
        ("id,x\na,1\nb,inf\n", "too large"),
        ('id,x,y,z\na,"1,234",0.5,"0,5"\n', "ambiguous"),
        ("id,x,notes\na,1,fine\nb,2,poor\n", "ignore='notes'"),
        ("id,x\na,1\nb,1,234\nc,3\nd,4\n", 'row 3: "234" stands in column 3, which has no name'),
        ('id,x\na,1\n5" pipe,2\nc,3\n', "line 3: a quotation mark"),
        ('id,x\na,1\n"b,2\nc,3\n', "line 3: a quotation mark"),
        ("id,x\n" + "a,1\n" * 3 + "\x1b[2J,\x1b[2J\n", "is also the id"),
    ],
)
def test_a_bad_file_gets_its_cause(read, text, message):
    with pytest.raises(InputError) as error:
        read(text)
    assert message in str(error.value)
    assert "items.csv" in str(error.value)


def test_columns_are_chosen_and_ignored_by_name(read):
    text = "key,x,notes,y,x\n1,1,fine,2,0\n2,3,poor,4,0\n"
    assert read(text, id="KEY", columns=["Y"]).metrics == ("y",)
    assert read(text, id="key", ignore=["notes", "x"]).metrics == ("y",)
    with pytest.raises(InputError, match='no column "z" to ignore'):
        read(text, id="key", ignore=["z"])


def test_an_empty_metric_is_left_out_with_a_warning(read):
    with pytest.warns(PivotfitWarning, match="no values: y"):
        assert read("id,x,y\na,1,\nb,2,\n").metrics == ("x",)


def test_a_workbook_keeps_text_and_every_digit(tmp_path):
    rows = [["Title"], [], ["id", "x", "y"], ["007", 1.2345678901e-12, True], [8, "2,5", False]]
    items = read_items(workbook(tmp_path / "a.XLSX", {"one": rows}, top=1, left=1))
    assert items.ids.tolist() == ["007", "8"]
    assert items.values.tolist() == [[1.2345678901e-12, 1], [2.5, 0]]
    assert items.rows.tolist() == [5, 6]


@pytest.mark.parametrize("name", ["items.xls", "items.ods"])
def test_other_kinds_of_workbook(name):
    items = read_items(Path(__file__).parents[1] / "samples" / name, ReadOptions())
    assert_clean(items)
    assert items.rows.tolist() == [4, 5, 6]


def test_sheets_are_found_by_name(tmp_path):
    table = [["id", "x"], ["a", 1], ["b", 2]]
    sheets = {"Comparisons": [["winner", "loser"], ["b", "a"]], "Items": table, "old": table[:2]}
    path = workbook(tmp_path / "a.xlsx", sheets)
    assert read_comparisons(path, read_items(path)).left.tolist() == [1]
    assert len(read_items(path, ReadOptions(sheet="OLD")).ids) == 1
    with pytest.warns(PivotfitWarning, match='read the sheet "new", not old'):
        read_items(workbook(tmp_path / "b.xlsm", {"blank": [], "new": table, "old": table}))


def test_frames_and_parquet(tmp_path):
    pl.DataFrame(COLUMNS).write_parquet(path := tmp_path / "a [1].parquet")
    pandas = pd.DataFrame(COLUMNS)
    typed = pandas.astype({"id": "category", "cost": "Float64", "late time": "Int64"})
    gaps = pandas.reindex([0, 9, 1, 2])
    for table in (
        path,
        pandas,
        pandas.set_index("id"),
        pandas.astype(object),
        typed,
        gaps,
        COLUMNS,
        pl.LazyFrame(COLUMNS),
    ):
        assert_clean(read_items(table))


def test_a_frame_keeps_its_ids_and_counts_rows_from_zero():
    items = read_items(pd.DataFrame({"id": [7, 8], "x": [1, 2]}))
    assert [(type(item), item) for item in items.ids] == [(int, 7), (int, 8)]
    with pytest.raises(InputError, match='row 1, column "x": the value is missing'):
        read_items(pd.DataFrame({"id": [7, 8], "x": pd.array([1, None])}))
    with pytest.raises(InputError, match="two columns have one name"):
        read_items(pd.DataFrame([["a", 1, 2]], columns=["id", "x", "x"]))
    with pytest.raises(InputError, match="must be a path"):
        read_items([[1, 2]])


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_damaged_file_is_named(read, name):
    with pytest.raises(InputError, match="damaged"):
        read(CLEAN, name)


@pytest.mark.parametrize(
    ("module", "limit"), [(options, "MAX_ROWS"), (options, "MAX_COLUMNS"), (sources, "MAX_FILE_BYTES")]
)
def test_limits(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match="which is the limit"):
        read(CLEAN)


def test_the_decimal_mark_applies_to_text_and_not_to_real_numbers(tmp_path):
    rows = [["id", "x", "y"], ["a", "4.371", "1,500"], ["b", 4.371, 2]]
    for table in workbook(tmp_path / "a.xlsx", {"one": rows}), pd.DataFrame(rows[1:], columns=rows[0]):
        with pytest.raises(InputError, match="ambiguous"):
            read_items(table)
        assert read_items(table, ReadOptions(decimal=",")).values.tolist() == [[4371, 1.5], [4.371, 2]]


def test_ids_too_long_for_numpy():
    assert read_items({"id": [2**70, 1], "x": [2**70, 1]}).ids.tolist() == [2**70, 1]

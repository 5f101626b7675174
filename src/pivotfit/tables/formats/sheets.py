"""The sheets of each kind of workbook, as rows of Python values. A cell with an error holds that error's text."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from io import BytesIO, StringIO
from itertools import islice
from typing import Any, NamedTuple, TypeAlias
from xml.etree import ElementTree
from zipfile import ZipFile

from pivotfit.tables.options import MAX_COLUMNS
from pivotfit.tables.table import UNCALCULATED

Rows: TypeAlias = Iterator[Sequence[Any]]

_TABLE, _OFFICE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}" for part in ("table", "office", "text", "style")
)


class Sheet(NamedTuple):
    name: str
    is_visible: bool
    rows: Callable[[], Rows]


def sheets_of(data: bytes) -> list[Sheet]:
    if not data.startswith(b"PK"):
        return _xls_sheets(data)
    with ZipFile(BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():
            return _ods_sheets(ElementTree.fromstring(archive.read("content.xml")))
        # openpyxl reports this flag as set where the file has none.
        is_stale = any(b'fullCalcOnLoad="%s"' % yes in archive.read("xl/workbook.xml") for yes in (b"1", b"true"))
    sheets = _xlsx(data, results=True).worksheets
    return [Sheet(own.title, own.sheet_state == "visible", partial(_xlsx_rows, data, own, is_stale)) for own in sheets]


def _xlsx(data: bytes, *, results: bool) -> Any:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # of styles and drawings, which are not read
        return openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=results, keep_links=False)


def _xlsx_rows(data: bytes, sheet: Any, is_stale: bool) -> Rows:
    """A program that cannot calculate stores no result, or stores 0 and asks for a calculation on opening."""
    sheet.reset_dimensions()  # some programs state too few rows
    rows, doubtful = [], []
    for row, cells in enumerate(sheet.rows):
        rows.append([cell.value for cell in cells])
        doubtful += [
            (row, place)
            for place, cell in enumerate(cells)
            if not cell.value and cell.data_type == "n" and (is_stale if cell.value == 0 else hasattr(cell, "row"))
        ]
    if doubtful:
        written = _xlsx(data, results=False)[sheet.title]
        written.reset_dimensions()
        formulas = {(c.row - 1, c.column - 1) for cells in written.rows for c in cells if c.data_type == "f"}
        calculated_columns = {place for row, place in formulas if rows[row][place]}
        for row, place in formulas.intersection(doubtful):
            if rows[row][place] is None or place not in calculated_columns:
                rows[row][place] = UNCALCULATED
    return iter(rows)


def _xls_sheets(data: bytes) -> list[Sheet]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, logfile=StringIO())
    meanings: dict[int, Callable[[Any], Any]] = {
        xlrd.XL_CELL_ERROR: xlrd.error_text_from_code.get,
        xlrd.XL_CELL_BOOLEAN: bool,
        xlrd.XL_CELL_DATE: partial(xlrd.xldate_as_datetime, datemode=book.datemode),
    }

    def rows(sheet: Any) -> Rows:
        for cells in sheet.get_rows():
            yield [meanings[cell.ctype](cell.value) if cell.ctype in meanings else cell.value for cell in cells]

    return [Sheet(sheet.name, not sheet.visibility, partial(rows, sheet)) for sheet in book.sheets()]


def _ods_sheets(content: ElementTree.Element) -> list[Sheet]:
    """The readers of this format that are kept up give an error as an empty cell, so its XML is read here."""
    hidden = {style.get(f"{_STYLE}name") for style in content.iterfind(f".//*[@{_TABLE}display='false']/..")}
    return [
        Sheet(
            table.attrib[f"{_TABLE}name"], table.get(f"{_TABLE}style-name", "") not in hidden, partial(_ods_rows, table)
        )
        for table in content.iterfind(f".//{_OFFICE}spreadsheet/{_TABLE}table")
    ]


def _ods_rows(table: ElementTree.Element) -> Rows:
    def cells(row: ElementTree.Element) -> list[Any]:
        runs = ((_ods_value(cell), cell.get(f"{_TABLE}number-columns-repeated")) for cell in row)
        return [*islice(_repeated(runs), MAX_COLUMNS + 1)]

    runs = ((cells(row) or None, row.get(f"{_TABLE}number-rows-repeated")) for row in table.iter(f"{_TABLE}table-row"))
    return (row or () for row in _repeated(runs))


def _repeated(runs: Iterator[tuple[Any, str | None]]) -> Iterator[Any]:
    """Each value as often as its count says, without the empty ones that pad a sheet to its full size."""
    empty = 0
    for value, count in runs:
        if value is None:
            empty += int(count or 1)
        else:
            yield from (None for _ in range(empty))
            yield from (value for _ in range(int(count or 1)))
            empty = 0


def _ods_value(cell: ElementTree.Element) -> Any:
    kind, text = cell.get(f"{_OFFICE}value-type"), "\n".join("".join(p.itertext()) for p in cell.iterfind(f"{_TEXT}p"))
    is_formula = f"{_TABLE}formula" in cell.attrib
    if "error" in cell.attrib.values() or (is_formula and text.startswith(("#", "Err:")) and text.strip("#")):
        return text or "#VALUE!"
    if kind in ("float", "percentage", "currency"):
        return float(cell.attrib[f"{_OFFICE}value"])
    if kind == "boolean":
        return cell.get(f"{_OFFICE}boolean-value") == "true"
    stored = cell.get(f"{_OFFICE}date-value") or cell.get(f"{_OFFICE}string-value")
    return stored or text or (UNCALCULATED if is_formula and kind is None else None)

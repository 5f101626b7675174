"""Write tables that a spreadsheet opens without running anything."""

import re
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from pivotfit.errors import InputError
from pivotfit.files import check_table_name, write_bytes, write_text
from pivotfit.names import CONTROLS, FORMULA, printable

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 2**20, 2**14, 2**15 - 1  # Excel's limits
_WIDEST_COLUMN = 430  # pixels

Columns: TypeAlias = Mapping[str, Any]


def csv_text(columns: Mapping[str, Any], separator: str = ",") -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front; controls are spelt out."""
    frame = _frame(columns)
    frame.columns = _inert(pl.Series(frame.columns)).to_list()
    guarded = frame.with_columns(_inert(cells) for cells in frame if cells.dtype == pl.String)
    return guarded.write_csv(separator=separator)


def write_table(path: Path, columns: Columns, sheets: Mapping[str, Columns] | None = None) -> None:
    """CSV, unless the name ends in .tsv, .parquet or .xlsx. A workbook gets `sheets` in place of `columns`."""
    check_table_name(path)
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        _frame(columns).write_parquet(buffer := BytesIO())
        write_bytes(path, buffer.getvalue())
    elif suffix == ".xlsx":
        write_bytes(path, _workbook(path, sheets or {"Table": columns}))
    else:
        text = csv_text(columns, "\t" if suffix == ".tsv" else ",")
        write_text(path, text if text.isascii() else "\ufeff" + text)  # Excel reads UTF-8 only after this mark


def _frame(columns: Mapping[str, Any]) -> pl.DataFrame:
    plain = {
        name: values.tolist() if isinstance(values, np.ndarray) and values.dtype == object else values
        for name, values in columns.items()
    }
    return pl.DataFrame(plain, strict=False)


def _workbook(path: Path, sheets: Mapping[str, Columns]) -> bytes:
    """Text is written as text, so none of it becomes a formula, a link or a number."""
    import xlsxwriter

    frames = {name: _frame(columns) for name, columns in sheets.items()}
    if any(frame.height >= _SHEET_ROWS or frame.width > _SHEET_COLUMNS for frame in frames.values()):
        raise InputError(f"{path}: the table is too large for a sheet. Write it as .csv or .parquet.")
    with xlsxwriter.Workbook(buffer := BytesIO(), {"in_memory": True}) as book:
        for name, frame in frames.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(str, _write_text)
            sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
            for place, cells in enumerate(frame):
                sheet.write_column(1, place, map(_for_sheet, cells))
            sheet.autofit(_WIDEST_COLUMN)
            sheet.freeze_panes(1, 0)
    return buffer.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, style: object = None) -> Any:
    return sheet.write_string(row, column, _without_controls(text)[:_CELL_CHARACTERS], style)


def _for_sheet(cell: object) -> object:
    """A sheet has no infinity, and a whole number of over 15 digits, such as an id, would lose some."""
    if isinstance(cell, int | float) and abs(cell) < (np.inf if isinstance(cell, float) else 10**15):
        return cell
    return None if cell is None or cell != cell else str(cell)


def _without_controls(text: str) -> str:
    return re.sub(f"[{CONTROLS}]", lambda found: printable(found[0]), text)


def _inert(text: pl.Series) -> pl.Series:
    if text.str.contains(f"[{CONTROLS}]").any():
        text = pl.Series(text.name, [cell and _without_controls(cell) for cell in text])
    is_number = text.str.contains(r"^[+-][0-9]+(\.[0-9]+)?$").fill_null(True)
    return text.zip_with(is_number, text.str.replace(rf"^({FORMULA}|[\t\r])", "'${1}"))

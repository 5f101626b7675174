"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import Any

import polars as pl

from pivotfit.errors import InputError, Option
from pivotfit.names import folded, listed, match_name, quoted
from pivotfit.tables.formats.grid import HEAD_ROWS, locate
from pivotfit.tables.formats.sheets import Sheet, sheets_of
from pivotfit.tables.options import ReadOptions, check_size
from pivotfit.tables.table import RawColumn, Table, trimmed, warn

_MOST_CELLS = 50_000_000  # a small file can say that a cell comes a billion times


def read_workbook(path: Path, source: str, role: str, options: ReadOptions) -> Table:
    data = path.read_bytes()
    with _explaining_damage(source):
        sheets = sheets_of(data)
        name, rows = _chosen_sheet(sheets, source, role, options.sheet)
    if len(sheets) > 1:
        source = f"{source}, sheet {quoted(name)}"
    return Table(source, *locate(source, [_column(cells) for cells in zip_longest(*rows)], options))


def sheet_names(path: Path, source: str) -> list[str]:
    data = path.read_bytes()
    with _explaining_damage(source):
        return [sheet.name for sheet in sheets_of(data)]


@contextmanager
def _explaining_damage(source: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, Warning):
        raise
    except Exception as error:  # on a damaged file, the readers raise whatever they stumble on
        raise InputError(
            f"{source} cannot be read as a workbook: it is damaged, has a password, or is another kind of file. "
            "Save it again as .xlsx or, if it is text, end its name in .csv."
        ) from error


def _chosen_sheet(sheets: list[Sheet], source: str, role: str, wanted: str | None) -> tuple[str, list[Sequence[Any]]]:
    """The sheet that the user named, else the one named for the table's role, else the first with a table."""
    names = [sheet.name for sheet in sheets]
    if wanted := wanted or next((name for name in names if len(names) == 1 or folded(name) == role), None):
        sheet = sheets[match_name(wanted, names, f"sheet of {source}")]
        return sheet.name, _rows(sheet, source)
    visible = {sheet.name: _rows(sheet, source) for sheet in sheets if sheet.is_visible}
    widths = {name: [sum(cell not in (None, "") for cell in row) for row in rows] for name, rows in visible.items()}
    filled = [name for name in visible if any(widths[name])] or [*visible][:1]
    chosen = next((name for name in filled if sum(width > 1 for width in widths[name]) > 1), filled[0])
    if others := listed(name for name in filled if name != chosen):
        warn(f"{source}: read the sheet {quoted(chosen)}, not {others}. Choose another with ", Option("sheet"), ".")
    return chosen, visible[chosen]


def _rows(sheet: Sheet, source: str) -> list[Sequence[Any]]:
    rows: list[Sequence[Any]] = []
    width = 0
    for row in sheet.rows():
        while len(row) > width and row[-1] is None:  # cells that have only a format
            row = row[:-1]
        rows.append(row)
        width = max(width, len(row))
        check_size(source, len(rows) - HEAD_ROWS, width)
        if len(rows) * width > _MOST_CELLS:
            raise InputError(f"{source} has more than {_MOST_CELLS:,} cells, which is the limit. Save it as CSV.")
    return rows


def _column(cells: Sequence[Any]) -> RawColumn:
    """Numbers are kept beside their text, since no decimal mark applies to them."""
    numbers = [cell if type(cell) in (int, float) else None for cell in cells]
    text = [None if cell is None else _as_text(cell) for cell in cells]
    return RawColumn("", trimmed(pl.Series(text, dtype=pl.String)), numbers=pl.Series(numbers, dtype=pl.Float64))


def _as_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).lower().removesuffix(" 00:00:00")

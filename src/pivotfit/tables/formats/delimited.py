"""CSV and TSV files."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import polars as pl

from pivotfit.errors import InputError, Option
from pivotfit.names import FORMULA, quoted
from pivotfit.tables.formats.grid import HEAD_ROWS, NUMBER, locate, usual_width
from pivotfit.tables.options import MAX_ROWS, ReadOptions, check_size
from pivotfit.tables.table import RawColumn, Table, trimmed

_SEPARATORS = "\t;,|"  # in order of trust: commas also stand inside numbers and names
_HEAD_CHARACTERS = 2**20
_SPARE_COLUMNS = 3


def read_delimited(path: Path, source: str, options: ReadOptions) -> Table:
    text = read_text(path, source, options.encoding)
    separator, width = _separator(text[:_HEAD_CHARACTERS], source)
    quotes_labels = all(line.startswith('"') for line in text[:_HEAD_CHARACTERS].split("\n")[:-1][:HEAD_ROWS] if line)
    # polars takes a quote as one only right after the separator, and people type a space between them.
    mark = re.escape(separator)
    data = re.sub(rf'{mark}  *"(?=[^"{mark}\n])', f'{separator}"', text).encode()
    del text
    cells = _cells(data, source, separator, width)
    for place, own in enumerate(cells):  # in place, so that a large file is not held twice
        cells[place] = trimmed(_unguarded(own))
    located = locate(source, [RawColumn("", own) for own in cells], options, quotes_labels=quotes_labels)
    return Table(source, *located, semicolons=separator == ";")


def read_text(path: Path, source: str, encoding: str) -> str:
    remedy = "Save it as CSV UTF-8, or name its encoding, as in ", Option("encoding", "cp1252"), " or utf-16."
    try:
        text = path.read_text(encoding=encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"There is no encoding named {quoted(encoding)}. Try utf-8, cp1252 or utf-16.") from None
    except UnicodeError:
        raise InputError(f"{source} is not {encoding} text. ", *remedy) from None
    if "\0" in text:
        raise InputError(f"{source} is not {encoding} text: it holds zero bytes. ", *remedy)
    return text


def _unguarded(cells: pl.Series) -> pl.Series:
    """Without the apostrophe that keeps a spreadsheet from running text."""
    return cells.str.replace(f"^'({FORMULA})", "${1}") if cells.str.starts_with("'").any() else cells


def _separator(head: str, source: str) -> tuple[str, int]:
    """The separator that splits the first rows most evenly, and the most cells that it gives one of them."""
    widths = {separator: _widths(head, separator) for separator in _SEPARATORS}
    separator = max(widths, key=lambda candidate: _regularity(widths[candidate] or []))
    if None in widths.values() and not _regularity(widths[separator] or []):
        raise InputError(
            f"{source} has a cell of more than {csv.field_size_limit():,} characters, which is the limit, or a "
            "quotation mark that is never closed. Shorten that cell, or close the quotation."
        )
    if _is_spaced(head):
        raise InputError(f"{source} has its columns separated by spaces. Save it with commas or tabs between them.")
    return separator, max(widths[separator] or [1])


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return (row for row in rows if "".join(row).strip())


def _widths(head: str, separator: str) -> list[int] | None:
    """The number of cells in each of the first rows that are not blank; None if a cell has no end."""
    try:
        return [len(row) for row in islice(_rows(head, separator), HEAD_ROWS)]
    except csv.Error:
        return None


def _regularity(widths: list[int]) -> float:
    """The share of rows that a separator splits into the usual number of cells."""
    if not widths or (usual := usual_width(widths)) == 1:
        return 0.0
    return widths.count(usual) / len(widths)


def _is_spaced(head: str) -> bool:
    """Whether only spaces part the cells of the lower rows, some of which are numbers or all of which are as many."""
    lines = [line.strip() for line in head.split("\n")[:HEAD_ROWS] if line.strip()]
    rows = [re.findall(r'"[^"]*"|[^ ]+', line) for line in lines[len(lines) // 2 :]]
    if not rows or any(separator in lines[0] for separator in _SEPARATORS):
        return False
    has_separator = (set(cell) & set(_SEPARATORS) and not NUMBER.fullmatch(cell) for row in rows for cell in row)
    is_even = len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
    return is_even and " " in lines[0] and not any(has_separator)


def _cells(data: bytes, source: str, separator: str, width: int) -> list[pl.Series]:
    """Every cell as text. `width` is that of the first rows; spare columns show where a later one is wider."""
    check_size(source, 0, width)
    header = separator.join(map(str, range(width + _SPARE_COLUMNS))).encode() + b"\n"
    most = MAX_ROWS + HEAD_ROWS + 1
    try:
        frame = pl.read_csv(
            header + data, separator=separator, infer_schema=False, n_rows=most, truncate_ragged_lines=True
        )
    except pl.exceptions.PolarsError as error:
        mark = re.escape(separator.encode())
        sound = re.match(rb'(?:(?:"(?:[^"]|"")*+"|[^"\n%s]*+)[\n%s])*+' % (mark, mark), data)
        line = data.count(b"\n", 0, sound.end() if sound else 0) + 1
        raise InputError(
            f"{source}, line {line}: a quotation mark is not closed, or stands inside a cell. "
            'Put such a cell in quotes and double its own, as in "5"" pipe".'
        ) from error
    return frame.get_columns()

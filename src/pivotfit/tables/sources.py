"""Open whatever a user hands over as a table."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import polars as pl
from narwhals.typing import IntoFrame

from pivotfit.errors import InputError
from pivotfit.files import expanded
from pivotfit.names import folded, printable, quoted
from pivotfit.tables.declarations import with_declarations
from pivotfit.tables.formats.delimited import read_delimited, read_text
from pivotfit.tables.formats.frames import by_column, read_frame, read_records
from pivotfit.tables.formats.signatures import check_format
from pivotfit.tables.formats.workbook import read_workbook, sheet_names
from pivotfit.tables.options import MAX_FILE_BYTES, MAX_WORKBOOK_BYTES, WORKBOOK_SUFFIXES, ReadOptions, check_size
from pivotfit.tables.table import ROW_LABELS, Table


class Plan(Protocol):
    """An item that is an object. Its id is its `id` or its `name`, if it has one."""

    @property
    def metrics(self) -> Mapping[str, Any]: ...


TableLike: TypeAlias = str | os.PathLike[str] | IntoFrame | Mapping[str, Any] | Sequence[Mapping[str, Any] | Plan]

_PARQUET = (".parquet", ".pq")
_JSON = (".jsonl", ".ndjson", ".json")


def open_table(table: TableLike | Table, role: str, options: ReadOptions, *, every_row: bool = False) -> Table:
    """`role`, such as "items", names a frame in messages and picks a workbook's sheet.

    `every_row` keeps a frame's empty rows, for a result that must line up with it.
    """
    if isinstance(table, Table):
        return table
    source = printable(table) if isinstance(table, str | os.PathLike) else f"The {role} table"
    try:
        if isinstance(table, str | os.PathLike):
            return _read_file(expanded(table), role, options)
        return read_frame(_as_frame(table), source, every_row=every_row)
    except UnicodeEncodeError as error:
        broken = quoted(error.object)
        raise InputError(f"{source} has broken text in {broken}. Read its file with the right encoding.") from None


def has_sheet(table: TableLike, name: str) -> bool:
    if not isinstance(table, str | os.PathLike) or (path := expanded(table)).suffix.lower() not in WORKBOOK_SUFFIXES:
        return False
    _check_file(path, "items")
    return name in map(folded, sheet_names(path, printable(path)))


def _as_frame(table: object) -> object:
    if isinstance(table, list | tuple) and all(isinstance(getattr(row, "metrics", None), Mapping) for row in table):
        ids = (
            getattr(plan, "id", None) or getattr(plan, "name", None) or f"plan{k}" for k, plan in enumerate(table, 1)
        )
        criteria = getattr(table, "criteria", None)  # candidate plans know their costs and the order of their levels
        table = [{"id": name, **plan.metrics} for name, plan in zip(ids, table, strict=True)]
        if criteria and table:
            return with_declarations(by_column(table), criteria.columns.values(), criteria.costs)
    is_records = isinstance(table, list | tuple) and all(isinstance(row, Mapping) for row in table)
    return by_column(table) if is_records else table  # type: ignore[arg-type]


def _check_file(path: Path, role: str) -> None:
    source, is_workbook = printable(path), path.suffix.lower() in WORKBOOK_SUFFIXES
    limit = MAX_WORKBOOK_BYTES if is_workbook else MAX_FILE_BYTES
    if path.is_dir():
        raise InputError(f"{source} is a folder. Name the file that holds the {role}.")
    if path.stat().st_size > limit:
        raise InputError(f"{source} is larger than {limit // 2**20:,} MiB, which is the limit. Use a sample of it.")
    check_format(path, source)


def _read_file(path: Path, role: str, options: ReadOptions) -> Table:
    source, suffix = printable(path), path.suffix.lower()
    _check_file(path, role)
    if suffix in _JSON:
        return _read_json(path, source, options.encoding)
    if suffix in WORKBOOK_SUFFIXES:
        return read_workbook(path, source, role, options)
    if suffix in _PARQUET:
        return _read_parquet(path, source)
    return read_delimited(path, source, options)


def _read_json(path: Path, source: str, encoding: str) -> Table:
    """An object for each row: one on each line, or all in one list. Rows are numbered from 1."""
    text = read_text(path, source, encoding)
    numbered = [(1, text)] if text.lstrip().startswith("[") else enumerate(text.split("\n"), start=1)
    records: list[object] = []
    for number, line in numbered:
        try:
            value = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError) as error:
            where = f"{source}, line {number + getattr(error, 'lineno', 1) - 1}"
            raise InputError(f"{where}: this is not a whole JSON object. Write one object on each line.") from None
        records += value if isinstance(value, list) else [value]
    return read_records(records, source)


def _read_parquet(path: Path, source: str) -> Table:
    try:
        scan = pl.scan_parquet(path, glob=False)
        check_size(source, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{source} is damaged, or is not a Parquet file. Export it again.") from error
    return read_frame(frame.rename({"__index_level_0__": ROW_LABELS}, strict=False), source, first_row=1)

"""pandas and polars frames, any other that narwhals knows, and dicts of columns."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pivotfit.errors import InputError
from pivotfit.tables.options import MAX_LEVELS, check_size
from pivotfit.tables.table import ROW_LABELS, RawColumn, Table, trimmed, without_empty_rows

_TOO_WIDE_FOR_NUMPY = (pl.Int128, pl.UInt128)


def read_frame(frame: Any, source: str, first_row: int = 0, *, every_row: bool = False) -> Table:
    """A frame's rows are numbered by position, from `first_row`. Empty ones are dropped unless `every_row`."""
    if isinstance(frame, Mapping):
        columns = _from_dict(frame, source)
    elif nw.dependencies.is_pandas_dataframe(frame):
        check_size(source, *frame.shape)
        # narwhals refuses repeated names, which deserve a message of ours, and it hides the index.
        columns = [_from_array(name, np.asarray(series.array)) for name, series in frame.items()]
        if frame.index.nlevels == 1 and frame.index.name not in frame.columns and _has_labels(frame.index):
            columns.insert(0, _from_array(ROW_LABELS, np.asarray(frame.index)))
    else:
        frame = nw.from_native(frame, pass_through=True)
        if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
            kind = type(frame).__name__
            raise InputError(f"{source} must be a path, a pandas or polars frame, or a dict of columns, not {kind}.")
        frame = (frame.collect() if isinstance(frame, nw.LazyFrame) else frame).to_polars()
        check_size(source, *frame.shape)
        columns = [_from_series(series.name, series) for series in frame]
    rows = np.arange(first_row, first_row + (len(columns[0].cells) if columns else 0))
    return Table(source, tuple(columns), rows) if every_row else Table(source, *without_empty_rows(columns, rows))


def read_records(records: Sequence[Any], source: str) -> Table:
    """Rows that JSON gave, numbered from 1. They need not all have every key."""
    for row, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise InputError(f'{source}, row {row}: expected an object with a key for each column, as {{"id": "a"}}.')
    if not any(records):
        raise InputError(f"{source} is empty. It needs an object for each row.")
    return read_frame(by_column(records), source, first_row=1)


def by_column(records: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for record in records for name in record)
    check_size("The table", len(records), len(names))
    return {name: [record.get(name) for record in records] for name in names}


def typed_levels(frame: Any) -> dict[str, Any]:
    """The levels that a pandas frame's categorical types declare, where its cells do not show them."""
    dtypes = frame.dtypes.items() if nw.dependencies.is_pandas_dataframe(frame) else ()
    return {
        name: list(dtype.categories) if dtype.ordered and 1 < len(dtype.categories) <= MAX_LEVELS else "unordered"
        for name, dtype in dtypes
        if isinstance(name, str) and dtype == "category" and (dtype.ordered or dtype.categories.dtype.kind in "iuf")
    }


def _from_dict(columns: Mapping[Any, Any], source: str) -> list[RawColumn]:
    """A single value stands for a whole column of it."""
    many = {
        name: _from_values(name, values)
        for name, values in columns.items()
        if isinstance(values, Iterable) and not isinstance(values, str | bytes) and getattr(values, "ndim", 1) > 0
    }
    length, *others = {len(column.cells) for column in many.values()} or {1}
    if others or any(isinstance(values, Mapping) or getattr(values, "ndim", 1) > 1 for values in columns.values()):
        raise InputError(f"{source} needs the same number of plain values in each column.")
    check_size(source, length, len(columns))
    return [many.get(name) or _from_values(name, [value] * length) for name, value in columns.items()]


def _from_values(name: object, values: Any) -> RawColumn:
    if isinstance(values, pl.Series):
        return _from_series(name, values)
    if np.ma.isMaskedArray(values):
        values = values.tolist()  # with None for each gap
    if hasattr(values, "__array__") and getattr(values, "ndim", 1) == 1:
        return _from_array(name, np.asarray(getattr(values, "array", values)))
    return _from_objects(name, np.fromiter(values, dtype=object))


def _has_labels(index: Any) -> bool:
    return index.name is not None or index.dtype.kind not in "iu"


def _from_array(name: object, values: NDArray[Any]) -> RawColumn:
    if values.dtype.kind in "biuf":
        return _from_series(name, pl.Series(values))
    if values.dtype.kind == "M":
        return _from_series(name, pl.Series(values.astype("datetime64[us]")))
    return _from_objects(name, values)


def _from_series(name: object, series: pl.Series) -> RawColumn:
    name, dtype = str(name).strip(), series.dtype
    if dtype.is_float():
        return RawColumn(name, series.fill_nan(None) if np.isnan(series.to_numpy()).any() else series)
    if (dtype.is_integer() and dtype not in _TOO_WIDE_FOR_NUMPY) or dtype == pl.Boolean:
        return RawColumn(name, series)
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return RawColumn(name, trimmed(series.cast(pl.String)))
    if dtype in (pl.Date, pl.Datetime):
        return RawColumn(name, series.dt.to_string("iso").str.replace(r"( 00:00:00)?\.0+$", ""))
    return _from_objects(name, np.fromiter(series.to_list(), dtype=object))


def _from_objects(name: object, values: NDArray[Any]) -> RawColumn:
    """Python's and NumPy's values, of any mix of types. No value takes the type of another."""
    name, cells = str(name).strip(), values.tolist()
    if {*map(type, cells)} <= {str}:
        return RawColumn(name, trimmed(pl.Series(cells, dtype=pl.String)), values)
    cells = [None if _is_missing(cell) else cell for cell in cells]
    kinds = {*map(type, cells)} - {type(None)}
    if kinds and kinds <= {bool, np.bool_}:
        return RawColumn(name, pl.Series([None if cell is None else bool(cell) for cell in cells]), values)
    fractional = {kind for kind in kinds if issubclass(kind, Real | Decimal) and not issubclass(kind, Integral)}
    whole = {kind for kind in kinds if issubclass(kind, Integral) and not issubclass(kind, bool)}
    if kinds and kinds == fractional | whole and all(abs(cell) <= 2**53 for cell in cells if type(cell) in whole):
        numbers = pl.Series(np.array(cells, dtype=float)).fill_nan(None)
        return RawColumn(name, numbers if fractional else numbers.cast(pl.Int64), values)
    text = pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    numbers = pl.Series([float(cell) if type(cell) in fractional else None for cell in cells], dtype=pl.Float64)
    return RawColumn(name, trimmed(text), values, numbers)


def _is_missing(cell: object) -> bool:
    return cell != cell if isinstance(cell, Real | Decimal) else type(cell).__name__ in ("NAType", "NaTType")

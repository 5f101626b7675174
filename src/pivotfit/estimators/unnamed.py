"""Arrays, whose columns have no names, as tables."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array

from pivotfit.errors import InputError, Option
from pivotfit.estimators.validation import dense
from pivotfit.names import listed
from pivotfit.tables.columns import Column
from pivotfit.tables.dataset import Dataset
from pivotfit.tables.features import Rows, read_features
from pivotfit.tables.options import DEFAULTS, ReadOptions
from pivotfit.tables.sources import open_table
from pivotfit.tables.table import Table

_ARRAY = "X"  # what messages call a table without names


def has_names(X: Any, names: Sequence[str] = ()) -> bool:
    """A frame's columns that are only numbered have no names, unless the model knows them by those numbers."""
    if isinstance(X, list | tuple):
        return bool(X) and all(isinstance(row, Mapping) for row in X)
    if isinstance(X, Dataset):
        return X.source != _ARRAY
    if isinstance(X, Table | str | os.PathLike) or (isinstance(X, Mapping) and not hasattr(X, "shape")):
        return True
    labels = list(X.collect_schema() if hasattr(X, "collect_schema") else getattr(X, "columns", ()))
    return any(isinstance(label, str) for label in labels) or (bool(names) and set(names) <= set(map(str, labels)))


def from_array(X: Any, names: Sequence[str] | None, *, as_text: bool) -> Rows | Table:
    """An array has exactly the model's columns, or is laid out as the file without a header that it was fitted to."""
    if isinstance(X, Rows):
        return X
    cells = X if hasattr(X, "toarray") else np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    has_words = cells.dtype.kind in "UM" or (cells.dtype == object and any(isinstance(c, str) for c in cells.flat))
    if (as_text or has_words) and isinstance(cells, np.ndarray):
        cells = check_array(cells, dtype=None, ensure_all_finite=False)
    else:
        cells = dense(check_array(cells, dtype=np.float64, accept_sparse="csr", ensure_all_finite="allow-nan"))
    width = cells.shape[1]
    given = [f"x{place}" for place in range(width)] if names is None else names
    if len(given) != width and not set(names or ()) <= set(given := [f"column {place + 1}" for place in range(width)]):
        raise InputError(
            f"X has {width} features, but TableEncoder is expecting {len(names or ())} features as input. "
            f"Give a frame, or a column for each of: {listed(names or ())}."
        )
    if not (as_text or has_words):
        return Rows(_ARRAY, tuple(map(Column, given)), cells, np.arange(len(cells)), None)
    columns = {name: own.tolist() if own.dtype == object else own for name, own in zip(given, cells.T, strict=True)}
    return replace(open_table(columns, "data", DEFAULTS, every_row=True), source=_ARRAY)


def by_position(table: Table, names: Sequence[str], options: ReadOptions) -> Table:
    """A file's features, in their order, under the names of a model that was fitted on an array."""
    given = read_features(table, options, kind="none").names
    if len(given) != len(names):
        counts = f"The model has {len(names):,} columns without names, and {table.source} has {len(given):,}. "
        raise InputError(counts, "Choose them with ", Option("columns"), " or ", Option("ignore"), ".")
    renamed = (replace(table.require(own), name=name) for own, name in zip(given, names, strict=True))
    return replace(table, columns=(*(raw for raw in table.columns if raw.name not in (*given, *names)), *renamed))

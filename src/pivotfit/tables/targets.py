"""The column to predict: which it is, and whether a classifier can learn its classes."""

from collections.abc import Collection
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pivotfit.errors import InputError, Option
from pivotfit.names import folded, listed, quoted
from pivotfit.tables.cells.counters import ROW_NAMES
from pivotfit.tables.dataset import Dataset
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.table import RawColumn, Table

TARGET_COLUMNS = ("label", "class", "target")

_FEW_CLASSES = 20  # beyond this, a column in which most values differ is taken for a measurement or an id

TargetKind = Literal["label", "number", "none"]


def default_target(table: Table, options: ReadOptions, taken: Collection[RawColumn | None]) -> RawColumn:
    spoken_for = {folded(name) for name in (*options.ignore, *options.columns, *ROW_NAMES)}
    free = [c for c in table.columns if c not in taken and not c.is_empty and folded(c.name) not in spoken_for]
    if not free:
        raise table.lacks("no column left to predict", "Name one with ", Option("target"), ".")
    return next((column for column in free if folded(column.name) in TARGET_COLUMNS), free[-1])


def as_classes(source: str, name: str | None, labels: Any) -> NDArray[Any]:
    """Labels that a classifier can learn."""
    if not (labels.dtype.kind in "biu" or (labels.dtype.kind == "f" and (labels % 1 == 0).all())):
        labels = labels.astype(str).astype(object)  # scikit-learn takes neither dates nor fractions for classes
    classes, where = pl.Series(labels.tolist()).unique(), f"{source}, column {quoted(name)}"
    if len(classes) == 1:
        only = f"{where}: the only class is {quoted(classes[0])}. Add rows of another, or check "
        raise InputError(only, Option("target"), ".")
    if len(classes) > max(_FEW_CLASSES, len(labels) / 2):
        many = f"{where}: {len(classes):,} different values in {len(labels):,} rows are too many for classes. "
        raise InputError(many, "Name the classes' column with ", Option("target"), ", or fit a regression.")
    return np.asarray(labels)


def spelt_like(table: Dataset, labels: Any, known: Any) -> NDArray[Any]:
    """The `labels` of a second table, spelt as the `known` ones are."""
    classes = np.unique(known)
    places = {_spelling(label): place for place, label in enumerate(classes)}
    codes = []
    for row, label in zip(table.rows, labels, strict=True):
        if _spelling(label) not in places:
            raise InputError(f"{table.source}, row {row}: unknown class {quoted(label)}. Expected: {listed(classes)}.")
        codes.append(places[_spelling(label)])
    return np.asarray(classes[codes])


def _spelling(label: object) -> str:
    return folded(label).removeprefix("+").removesuffix(".0")

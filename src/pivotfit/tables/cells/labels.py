"""The classes in a classifier's target column."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pivotfit.arrays import Bools
from pivotfit.errors import Option
from pivotfit.names import listed, quoted
from pivotfit.tables.cells.ids import as_text, keys_of
from pivotfit.tables.cells.levels import MANY_GAPS, gaps_among_words, positions
from pivotfit.tables.columns import Column
from pivotfit.tables.table import RawColumn, Table, first, warn

_RARE = 0.05  # a class of one row looks like a typing error if at most this share of the rows are such


def without_label(table: Table, raw: RawColumn, declared: Column | None = None) -> Bools:
    """The rows that have no class. NA is itself a class among codes, beside one other class, or if declared."""
    empty: Bools = raw.cells.is_null().to_numpy()
    if declared:
        places, unknown = positions(raw, declared)
        if unknown.any():
            problem = f"unknown class {quoted(raw.cells[int(unknown.argmax())])}. Expected one of: "
            raise table.faults(raw, unknown, problem, f"{listed(declared.levels)}.")
        return np.isnan(places)
    classes = as_text(raw.cells).filter(~raw.gaps).unique(maintain_order=True).to_list()
    gaps = empty if len(classes) == 1 else gaps_among_words(raw)
    if classes and (written := gaps & ~empty).sum() >= max(MANY_GAPS * len(gaps), 3):
        word = raw.cells[int(written.argmax())]
        as_class, as_gap = (Option("levels", {raw.name: own}) for own in ([*classes, word], classes))
        doubt = f"{quoted(word)} stands in {written.sum():,} of {len(gaps):,} rows. If it is a class, say "
        raise table.fault(raw, int(written.argmax()), doubt, as_class, "; to leave those rows out, ", as_gap, ".")
    return gaps


def read_labels(table: Table, raw: RawColumn) -> NDArray[Any]:
    """Labels as they stand, except that a file's whole numbers become integers, and its true and false booleans."""
    cells = raw.cells
    if cells.dtype != pl.String:
        return cells.to_numpy()
    if (words := cells.str.to_lowercase()).is_in(["true", "false"]).all():
        return (words == "true").to_numpy()
    cells = cells.str.replace(r"^−([0-9])", "-${1}")
    whole = cells.cast(pl.Int64, strict=False)
    if not whole.has_nulls() and (whole.cast(pl.String) == cells).all():
        return whole.to_numpy()
    # 1 and 1.0 are one class, as are Yes and yes; each goes by its first spelling.
    keys = keys_of(cells).str.normalize("NFKC").str.replace(r"^\+?(-?[0-9]+)([.,]0+)?$", "${1}")
    labels = pl.DataFrame({"label": cells, "key": keys}).select(pl.col("label").first().over("key")).to_series()
    if (respelt := labels != cells).any():
        row = first(respelt)
        warn(f"{table.source}, row {table.rows[row]}: took {quoted(cells[row])} to be the class {quoted(labels[row])}.")
    if 0 < (lone := labels.is_unique()).sum() <= _RARE * len(labels):
        row = first(lone)
        warn(f"{table.source}, row {table.rows[row]}: no other row is {quoted(labels[row])}. Check its spelling.")
    return labels.to_numpy()

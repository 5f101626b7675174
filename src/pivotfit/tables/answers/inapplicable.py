"""Metrics that only some options have, as a car has no waiting time.

Such a metric is 0 for the others. That assumes nothing, since their constants would absorb any other number.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from pivotfit.names import folded, listed, quoted
from pivotfit.tables.cells.ids import as_text, keys_of
from pivotfit.tables.cells.levels import YES_NO, holds_words, level_key
from pivotfit.tables.table import RawColumn, Table

Inapplicable = Mapping[str, Sequence[str]]  # by metric, the options that do not have it

_FEWEST_ROWS = 3  # an option's gaps in fewer rows than this are only gaps


def has_zero(column: RawColumn) -> bool:
    """Whether it holds numbers, or yes and no."""
    return not holds_words(column) or {*map(level_key, column.cells.filter(~column.gaps).unique())} <= YES_NO.keys()


def find_inapplicable(metrics: Sequence[RawColumn], names: RawColumn) -> dict[str, list[str]]:
    """The options for which a metric has a gap in every row."""
    found, text = {}, as_text(names.cells)
    for column in metrics:
        if column.gaps.any() and not column.gaps.all() and has_zero(column):
            by_option = pl.DataFrame({"name": text, "key": keys_of(text), "gap": column.gaps}).group_by("key")
            lacks = by_option.agg(pl.first("name"), pl.col("gap").all() & (pl.len() >= _FEWEST_ROWS)).filter("gap")
            found[column.name] = lacks["name"].sort().to_list()
    return {metric: options for metric, options in found.items() if options}


def is_inapplicable(known: Inapplicable, metric: str, option: str) -> bool:
    return any(folded(name) == folded(metric) and level_key(option) in map(level_key, known[name]) for name in known)


def with_zeros(table: Table, names: RawColumn, known: Inapplicable) -> Table:
    """`table` has a row for each option that `names` names. Its other gaps stay."""
    text = as_text(names.cells).fill_null("")
    options = text.unique().to_list() if known else []

    def filled(column: RawColumn) -> RawColumn:
        lacking = [option for option in options if is_inapplicable(known, column.name, option)]
        if not lacking or not np.any(gaps := column.gaps & text.is_in(lacking).to_numpy()):
            return column
        zero = pl.Series([0]).cast(column.cells.dtype)
        return replace(column, cells=column.cells.zip_with(pl.Series(~gaps), zero), originals=None)

    return replace(table, columns=tuple(map(filled, table.columns)))


def notes_on(known: Inapplicable) -> list[str]:
    return [f"Took {quoted(metric)} to be 0 where there is none: for {listed(own)}." for metric, own in known.items()]

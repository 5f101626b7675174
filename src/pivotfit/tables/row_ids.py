"""Columns that name the rows or their groups, and so are no features."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pivotfit.arrays import Bools, Ints
from pivotfit.errors import Option
from pivotfit.names import folded, listed, quoted
from pivotfit.tables.cells.counters import counts_rows, has_id_name, has_row_name, is_id
from pivotfit.tables.cells.ids import keys_of
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.table import RawColumn, Table, warn

_MANY_GROUPS = 20  # an id column with fewer values, such as region_id, is a category
# Those whom a table follows over several rows. The last few may also be amounts, so they need a word such as "number".
_SOMEONE = "patient|subject|participant|respondent|person|individual|customer|client|user|member|student|employee"
_SOMETHING = "cust|pat|subj|account|acct|policy|household|device|machine|serial"
_NUMBER = "id|no|nr|nbr|num|number|code|key|ref|name"
_NAMES_SOMEONE = re.compile(rf"({_SOMEONE})({_NUMBER})?|({_SOMETHING})({_NUMBER})|mrn|ssn|email")


def without_counters(table: Table, raws: list[RawColumn]) -> list[RawColumn]:
    leading = table.columns[0]
    counters = [raw for raw in raws if is_id(raw, first=raw is leading) or counts_rows(raw, first=raw is leading)]
    if not counters:
        return raws
    names = listed(quoted(raw.name) for raw in counters)
    if len(counters) == len(raws):
        warn(f"{table.source}: {names} may only number the rows, but there is no other feature. Check the table.")
        return raws
    doubt = f"{table.source}: left out {names}, which only tells the rows apart."
    warn(doubt, " To use such a column, list the features in ", Option("columns"), ".")
    return [raw for raw in raws if raw not in counters]


def repeated_ids(
    table: Table, ids: RawColumn | None, taken: Collection[RawColumn | None], options: ReadOptions
) -> RawColumn | None:
    """The ids, if they repeat. Or else a column such as patient or shop_id that does, unless it is spoken for."""
    if ids and (options.id or not has_row_name(ids)) and ids.cells.drop_nulls().is_duplicated().any():
        return ids
    spoken_for = {folded(name) for name in (*options.columns, *(options.levels or ()))}
    free = (raw for raw in table.columns if raw not in taken and folded(raw.name) not in spoken_for)
    named = (
        raw for raw in free if has_id_name(raw) or _NAMES_SOMEONE.fullmatch(re.sub(r"[\W_]", "", raw.name.lower()))
    )
    return next((raw for raw in named if _MANY_GROUPS <= raw.cells.n_unique() < 0.9 * len(raw.cells)), None)


def group_codes(group: RawColumn, kept: Bools | slice) -> tuple[Ints, NDArray[np.object_]]:
    """Each kept row's group, counted from 0, and each group's label. A row with no group is one of its own."""
    keys = keys_of(group.cells)
    codes = keys.rank("dense").cast(pl.Int64).fill_null(0).to_numpy()
    codes = np.where(codes > 0, codes, -np.arange(len(codes)))[kept]
    _, firsts, codes = np.unique(codes, return_index=True, return_inverse=True)
    return codes, keys.to_numpy()[kept][firsts]

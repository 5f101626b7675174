"""Columns such as "direction of cost" and "order of safety", by which a table of items says what its metrics mean."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from pivotfit.errors import InputError
from pivotfit.names import folded, quoted
from pivotfit.tables.cells.ids import as_text
from pivotfit.tables.cells.levels import UNORDERED, declared, level_key, ordered
from pivotfit.tables.cells.numbers import read_numbers
from pivotfit.tables.columns import Column
from pivotfit.tables.problems import Problems
from pivotfit.tables.table import RawColumn, Table

DIRECTION, ORDER = "direction of", "order of"
KIND, MADE_UP = "kind of item", "made up"  # a column, and its word for items that only served as questions
_LOWER, _HIGHER = "lower is better", "higher is better"


def with_declarations(
    table: Mapping[str, Sequence[Any]], columns: Iterable[Column], costs: Collection[str]
) -> dict[str, Sequence[Any]]:
    """The table, whose cells hold levels as words, and then what `read_items` needs to give it the same meaning."""
    known, full = {folded(column.name): column for column in columns}, dict(table)
    for name, cells in table.items():
        column = known.get(folded(name), Column(name))
        if column.kind == "ordered":
            ranks = {level_key(level): rank for rank, level in enumerate(column.levels, start=1)}
            full[f"{ORDER} {name}"] = [ranks[level_key(cell)] for cell in cells]
        elif column.kind == "category":  # else codes would be read as numbers
            full[f"{ORDER} {name}"] = [UNORDERED] * len(cells)
        if folded(name) in map(folded, costs):
            full[f"{DIRECTION} {name}"] = [_LOWER] * len(cells)
    return full


def declarations(table: Table, prefix: str) -> dict[str, RawColumn]:
    """By the metric that they speak of."""
    return {raw.name: found for raw in table.columns if (found := table.find(f"{prefix} {raw.name}"))}


def made_up_mark(table: Table) -> RawColumn | None:
    """The column which says that no item is a real one."""
    column = table.find(KIND)
    return column if column and _words(column) == {MADE_UP} else None


def is_cost(table: Table, direction: RawColumn) -> bool:
    said = _words(direction)
    if len(said) > 1 or not said <= {_LOWER, _HIGHER}:
        where = f"{table.source}, column {quoted(direction.name)}"
        raise InputError(f"{where}: write {quoted(_LOWER)} in every row, or {quoted(_HIGHER)} in every row.")
    return _LOWER in said


def levels_by_rank(table: Table, raw: RawColumn, order: RawColumn) -> Column:
    if _words(order) == {UNORDERED}:
        return declared(table, raw, UNORDERED)
    problems = Problems(table.source)
    ranks = read_numbers(table, [order], None, problems)[:, 0]
    problems.check()
    ranked = pl.DataFrame({"level": as_text(raw.cells), "rank": ranks}).drop_nulls().drop_nans()
    rows = ranked.unique(maintain_order=True).rows()
    spellings = {(rank, level_key(level)): level for level, rank in reversed(rows)}
    if not spellings or any(len(set(own)) < len(own) for own in zip(*spellings, strict=True)):
        where = f"{table.source}, column {quoted(order.name)}"
        raise InputError(f"{where}: give each level of {quoted(raw.name)} one number of its own, from 1 for the worst.")
    levels = [spellings[place] for place in sorted(spellings)]
    return ordered(raw.name, levels) if len(levels) > 1 else Column(raw.name, "ordered", tuple(levels))


def _words(column: RawColumn) -> set[str]:
    return {folded(cell) for cell in column.cells.drop_nulls().unique()}

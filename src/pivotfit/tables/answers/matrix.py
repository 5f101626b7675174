"""A square matrix with a row and a column for each item: AHP's ratios such as 3 and 1/3, or counts of wins."""

from dataclasses import replace

import numpy as np
import polars as pl

from pivotfit.arrays import Floats, Ints
from pivotfit.tables.answers.comparisons import Pairs
from pivotfit.tables.answers.option_items import find_items, named_items, warn_of_no_metrics
from pivotfit.tables.answers.outcomes import read_counts
from pivotfit.tables.answers.roles import Roles
from pivotfit.tables.cells.dates import DATE
from pivotfit.tables.cells.ids import as_text
from pivotfit.tables.cells.levels import level_key
from pivotfit.tables.cells.numbers import read_numbers
from pivotfit.tables.items import Items
from pivotfit.tables.options import MAX_GRADE, ReadOptions
from pivotfit.tables.problems import Problems
from pivotfit.tables.table import RawColumn, Table

_ROUNDING = 0.15  # how far the product of two opposite ratios may be from 1, as 0.1 × 9 is


def find_matrix(roles: Roles) -> list[RawColumn]:
    """The column of the rows' names, and then the columns named after them. Each expert may have such rows."""
    columns = [column for column in roles.table.columns if column not in roles.used and roles.is_free(column)]
    if len(columns) < 3 or len(roles.table.rows) % (len(columns) - 1):
        return []
    header = {level_key(column.name) for column in columns[1:]}
    for names in columns[0].cells.head(len(columns)), columns[0].cells:  # the first few rule out other layouts
        if not (keys := {*map(level_key, as_text(names).unique())}) <= header:
            return []
    return columns if keys == header else []


def read_matrix(roles: Roles, expert: Ints, items: Items | None, options: ReadOptions) -> tuple[Items, Pairs, str]:
    """The items, the pairs, and what the cells were taken for."""
    table, (names, *columns) = roles.table, find_matrix(roles)
    roles.use(names, *columns)
    is_alone, items = items is None, items or named_items(table, [names])
    item_of_row = find_items(table, names, items)
    keys = [level_key(column.name) for column in columns]
    own_column = np.array([keys.index(level_key(name)) for name in as_text(names.cells)])
    row_of = np.full((expert.max() + 1, len(columns)), -1)  # by expert and column
    row_of[expert, own_column] = rows = np.arange(len(expert))
    if (again := row_of[expert, own_column] != rows).any() or row_of.min() < 0:
        problem = 'each expert needs one row for each item. Say whose each row is in a column "expert".'
        raise table.fault(names, int(again.argmax()), problem)
    row, column = np.nonzero(own_column[:, None] != np.arange(len(columns)))  # the cells off the diagonal
    mirror = row_of[expert[row], column]  # the row that compares the same two items the other way round
    pairs = Pairs(row, item_of_row[row], item_of_row[mirror], np.ones_like(row))

    columns = [_without_dashes(own) for own in columns]
    values = _fractions(table, columns, options.decimal)
    ratio, opposite = values[row, column], values[mirror, own_column[row]]
    has_diagonal = (values[rows, own_column] == 1).all()
    if not has_diagonal and (np.nan_to_num(ratio) % 1 == 0).all() and not np.isnan(ratio + opposite).all():
        if is_alone:
            warn_of_no_metrics(table)
        counts = read_counts(table, columns, blank_is_zero=True)[row, column]
        return items, pairs.repeated(table.source, counts), "how often its row's item beat its column's"
    for bad, problem in (
        ((ratio < 1 / MAX_GRADE) | (ratio > MAX_GRADE), f"a ratio must lie between 1/{MAX_GRADE} and {MAX_GRADE}."),
        (np.abs(ratio * opposite - 1) > _ROUNDING, "this is not 1 over the ratio of the same two items the other way."),
    ):
        if bad.any():
            raise table.fault(columns[column[bad][0]], row[bad][0], problem, " Correct it, or empty the cell.")
    # Each pair counts once, by its ratio above 1 if that is there, since 1/7 is often rounded.
    once = ~np.isnan(ratio) & (np.isnan(opposite) | (ratio > opposite) | ((ratio == opposite) & (row < mirror)))
    times = np.maximum(ratio, 1 / ratio)[once]
    grade = np.sign(np.log(ratio[once])) * np.maximum(np.round(times) - 1, times > 1)
    scale = ("equal", *(f"{k + 2} times" for k in range(int(np.abs(grade).max(initial=0)))))
    pairs = replace(pairs.take(once), grade=grade.astype(np.int64), scale=scale)
    if is_alone:
        pairs = replace(pairs, priorities=_priorities(items, pairs, ratio[once]))
    return items, pairs, "how many times better its row's item is than its column's"


def _priorities(items: Items, pairs: Pairs, ratio: Floats) -> dict[str, float]:
    """The p of sum 1 whose log(p[left] / p[right]) lie nearest to log(ratio), by least squares.

    For one full matrix these are the geometric means of its rows.
    """
    each = np.eye(len(items.ids))
    logarithms = np.linalg.lstsq(each[pairs.left] - each[pairs.right], np.log(ratio), rcond=None)[0]
    priorities = np.exp(logarithms) / np.exp(logarithms).sum()
    return {str(items.ids[k]): float(priorities[k]) for k in np.argsort(-priorities, kind="stable")}


def _without_dashes(column: RawColumn) -> RawColumn:
    """People put a dash on the diagonal."""
    if column.cells.dtype != pl.String:
        return column
    return replace(column, cells=column.cells.replace(["-", "–", "—", "x", "X"], None))


def _fractions(table: Table, columns: list[RawColumn], decimal: str | None) -> Floats:
    """The cells as numbers, of which some are written as 1/3."""
    problems, parts = Problems(table.source), []
    for column in columns:
        text = as_text(column.cells)
        if (dates := text.str.contains(DATE).fill_null(False).to_numpy()).any():
            problem = "a spreadsheet has turned this ratio into a date. Type it as =1/3 or 0.33."
            raise table.faults(column, dates, problem)
        halves = text.str.replace("^[='] ?", "").str.splitn("/", 2).struct.unnest()
        above, below = (half.str.strip_chars() for half in halves)
        numerator = replace(column, cells=above) if column.cells.dtype == pl.String else column
        parts += [numerator, RawColumn(column.name, below.fill_null("1"))]
    numbers = read_numbers(table, parts, decimal, problems)
    problems.check()
    with np.errstate(divide="ignore", invalid="ignore"):
        return numbers[:, ::2] / numbers[:, 1::2]

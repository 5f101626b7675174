"""The items behind the options: those of a table of items, or made from the answers themselves."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import polars as pl

from pivotfit.arrays import Ints
from pivotfit.errors import InputError
from pivotfit.names import folded, listed, quoted
from pivotfit.tables.answers.comparisons import LEFT_OUT
from pivotfit.tables.answers.inapplicable import find_inapplicable, notes_on, with_zeros
from pivotfit.tables.answers.roles import are_anonymous
from pivotfit.tables.cells.counters import counts_upwards, counts_within, has_row_name
from pivotfit.tables.cells.ids import IdIndex, as_text, keys_of
from pivotfit.tables.cells.levels import UNORDERED, are_few, holds_text
from pivotfit.tables.columns import Column
from pivotfit.tables.items import TEXT_COLUMNS, Items, holds_ids, items_of
from pivotfit.tables.options import MAX_LEVELS, ReadOptions
from pivotfit.tables.problems import Problems
from pivotfit.tables.table import RawColumn, Table, warn

OPTION = "option"  # the category that the options' own names become
_MANY_QUESTIONS = 10  # in fewer, a metric may run 1, 2, 3 by chance


def find_items(table: Table, column: RawColumn, items: Items) -> Ints:
    """The position among `items` of each id in `column`, or LEFT_OUT."""
    table.require_filled(column)
    positions = (items.index or IdIndex(pl.Series([str(item).strip() for item in items.ids]))).positions(column.cells)
    unknown = positions < 0
    if items.incomplete is not None:
        unknown &= items.incomplete.positions(column.cells) < 0
    if not unknown.any():
        return np.where(positions < 0, LEFT_OUT, positions)
    name, *others = as_text(column.cells).filter(unknown).unique(maintain_order=True)
    known = [str(item) for item in items.ids[:10_000]]
    padded = [item for item in known if item.lstrip("0") == name.lstrip("0")]  # a spreadsheet turns 007 into 7
    close = padded or get_close_matches(name[:100], known, 1)
    hint = f" (the nearest id is {quoted(close[0])})" if close else ""
    more = f" Also unknown: {listed(others, 5)}." if others else ""
    raise table.faults(column, unknown, f"unknown item {quoted(name)}{hint}. Correct it, or add it to the items.{more}")


def named_items(table: Table, columns: Sequence[RawColumn]) -> Items:
    """Items that have only their names, so that each gets a score of its own."""
    cells = pl.concat([as_text(column.cells).rename("") for column in columns]).drop_nulls()
    names = cells.filter(keys_of(cells).is_first_distinct()).sort()
    if len(names) > MAX_LEVELS:
        raise InputError(f"{table.source} names over {MAX_LEVELS} items, and no metrics. Give a table of items first.")
    places = np.arange(len(names))
    column, ids = Column(OPTION, "category", tuple(names)), names.to_numpy().astype(object)
    return Items(table.source, (column,), places[:, None].astype(float), places + 1, ids, index=IdIndex(names))


def warn_of_no_metrics(table: Table) -> None:
    warn(f"{table.source} has no metrics, so each item gets its own score. For weights, give a table of items first.")


def made_up_items(
    table: Table, question: Ints, names: RawColumn | None, taken: Sequence[RawColumn], options: ReadOptions
) -> tuple[Items, Ints]:
    """An item for each row of a table of options, and each row's position among them, or LEFT_OUT.

    `names` says which option each row is. It may be a column of the table, and the others that are `taken` have a role.
    """
    spoken_for = {column.name for column in (*taken, *([names] if names else []))}
    others = [column for column in table.columns if column.name not in spoken_for and not has_row_name(column)]
    wanted = {*map(folded, (*options.columns, *options.traits))}
    # What is the same for all of a question's options, such as the respondent's age, cannot explain the choice.
    _, starts, question = np.unique(question, return_index=True, return_inverse=True)
    constant = [column for column in others if is_constant(column, starts[question])]
    traits = [column.name for column in constant if folded(column.name) in map(folded, options.traits)]
    declared = wanted | {*map(folded, options.levels or ())}
    ids = [column for column in others if _identifies(table, column, question) and folded(column.name) not in declared]
    unread = [column for column in constant if folded(column.name) not in wanted] + ids
    metrics = [column for column in others if column not in unread and not _only_describes(column, names, wanted)]

    labels = "row " + pl.Series(table.rows).cast(pl.String)
    category = None
    if names:
        labels = labels + ", " + as_text(names.cells).fill_null("")
        category, options = _as_category(names, others, options)
    elif not table.has(OPTION):
        options = replace(options, ignore=[name for name in options.ignore if folded(name) != OPTION])
    inapplicable = find_inapplicable(metrics, category) if category else {}
    table = with_zeros(table, category, inapplicable) if category else table
    metrics += [category] if category else []
    if all(column.name in traits for column in metrics):
        raise table.lacks("no metric in which a question's options differ", "Add one, or give a table of items first.")
    columns = [column for column in table.columns if not names or column.name != names.name]
    offered = replace(table, columns=(*columns, category) if category else tuple(columns))
    listed_names = [*options.columns, *traits, *([category.name] if category else [])]
    options = replace(options, columns=listed_names if options.columns else [column.name for column in metrics])
    items, kept = items_of(offered, labels.to_numpy().astype(object), [], options, Problems(table.source))
    on_ids = [f"Not metrics, since they are ids: {listed(column.name for column in ids)}."] if ids else []
    items = replace(
        items,
        made_up=True,
        traits=tuple(traits),
        option_names=as_text(names.cells).filter(kept).to_numpy() if names else None,
        option_column=names.name if names and category and category.name == OPTION else None,
        inapplicable=inapplicable,
        notes=(*items.notes, *on_ids, *notes_on(inapplicable)),
    )
    return items, np.where(kept, np.cumsum(kept) - 1, LEFT_OUT)


def is_constant(column: RawColumn, first_of_question: Ints) -> bool:
    return column.cells.eq_missing(column.cells.gather(first_of_question)).all()


def _identifies(table: Table, column: RawColumn, question: Ints) -> bool:
    """Whether it is named as ids are, or counts a long table's rows or each question's options."""
    if holds_ids(column) or folded(column.name) == "id":
        return True
    if column.origins is not None:
        return False
    if column is table.columns[0] and counts_upwards(column, first=True):
        return True
    if question.max() < _MANY_QUESTIONS or not counts_within(column, question):
        return False
    numbers = column.cells.cast(pl.Float64).to_numpy()
    return counts_upwards(column, first=False) or np.sum(numbers == 1) == question.max() + 1 == np.sum(numbers <= 1)


def _as_category(
    names: RawColumn, others: Sequence[RawColumn], options: ReadOptions
) -> tuple[RawColumn | None, ReadOptions]:
    """The category that gives each option a constant, if it is to have one; and the options in terms of it."""
    name = names.name if any(folded(column.name) == OPTION for column in others) else OPTION
    aliases = {folded(name), folded(names.name)}
    levels = {key: own for key, own in (options.levels or {}).items() if folded(key) not in aliases}
    declared = [own for key, own in (options.levels or {}).items() if folded(key) in aliases]
    is_asked_for = bool(declared or aliases & {*map(folded, (*options.columns, *options.traits))})
    is_used = (is_asked_for or _have_own_names(names)) and not aliases & {*map(folded, options.ignore)}
    columns, ignore = ([key for key in own if folded(key) not in aliases] for own in (options.columns, options.ignore))
    if is_used:
        levels[name] = declared[0] if declared else UNORDERED
        columns += [name] if options.columns else []
    cells = as_text(names.cells).str.replace(r"^([0-9]+)\.0$", "${1}")
    category = replace(names, name=name, cells=cells) if is_used else None
    return category, replace(options, columns=columns, ignore=ignore, levels=levels)


def _have_own_names(names: RawColumn) -> bool:
    """Whether the same few names come again in other questions, and are more than places."""
    different = as_text(names.cells).drop_nulls().unique()
    return are_few(len(different), len(names.cells)) and not are_anonymous(different)


def _only_describes(column: RawColumn, names: RawColumn | None, wanted: Collection[str]) -> bool:
    """Whether a column such as "label" only says which option a row is. With "organic" and "none", it is a metric."""
    name, different = folded(column.name), column.cells.n_unique()
    if name in wanted or not any(name in own for own in TEXT_COLUMNS.values()):
        return False
    if name not in TEXT_COLUMNS["label"] or not (holds_text(column) or name == "label"):
        return holds_text(column)
    together = pl.DataFrame({"text": column.cells, "option": names.cells}).n_unique() if names else 0
    is_a_name = names is not None and together == different == names.cells.n_unique() and _have_own_names(names)
    return is_a_name or not are_few(different, len(column.cells))

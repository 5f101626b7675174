"""The items that experts compare."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pivotfit.arrays import Bools
from pivotfit.errors import InputError, Option
from pivotfit.names import folded, listed, quoted
from pivotfit.tables.cells.counters import ROW_NAMES, counts_rows, counts_upwards, has_id_name, has_row_name, is_id
from pivotfit.tables.cells.ids import IdIndex, as_text
from pivotfit.tables.cells.levels import UNORDERED, YES_NO, declared, holds_text, holds_words, level_key
from pivotfit.tables.cells.values import chosen, declared_levels, described, gap_error, gaps_in, read_values
from pivotfit.tables.columns import Column, describe
from pivotfit.tables.dataset import Dataset, cost_metrics
from pivotfit.tables.declarations import DIRECTION, ORDER, declarations, is_cost, levels_by_rank, made_up_mark
from pivotfit.tables.options import DEFAULTS, ReadOptions
from pivotfit.tables.problems import Problems
from pivotfit.tables.sources import TableLike, open_table
from pivotfit.tables.table import RawColumn, Table, shown_name, warn

TEXT_COLUMNS = {"label": ("label", "name", "title"), "description": ("description",), "picture": ("picture", "image")}
_MOST_TYPED = 100_000  # items whose cells are kept as text; a survey takes no more


@dataclass(frozen=True, eq=False)
class Items(Dataset):
    ids: NDArray[np.object_]
    _: KW_ONLY
    texts: Mapping[str, Sequence[str]] = field(default_factory=dict)  # any of "label", "description", "picture"
    typed: Mapping[str, Iterable[str | None]] = field(default_factory=dict, repr=False)  # by metric, for `as_typed`
    costs: tuple[str, ...] = ()  # the metrics that the table itself declares to be costs
    gains: tuple[str, ...] = ()  # those of which it declares that higher is better
    made_up: bool = False  # these are only the options of questions, so their ranking is of no interest
    traits: tuple[str, ...] = ()  # the columns that describe who chooses, and so count only in interactions
    option_column: str | None = None  # the user's name for the column that became the category "option"
    option_names: NDArray[np.object_] | None = field(default=None, repr=False)  # (n,) which option each item is
    inapplicable: Mapping[str, list[str]] = field(default_factory=dict)  # by metric, the options that lack it
    index: IdIndex | None = field(default=None, repr=False)  # of `ids`, where reading has built it already
    incomplete: IdIndex | None = field(default=None, repr=False)  # of the items that were left out for their gaps

    @property
    def metrics(self) -> tuple[str, ...]:
        return self.names

    @property
    def labels(self) -> list[str]:
        """What to call each item: its label, or else its id."""
        labels = self.texts.get("label") or [""] * len(self.ids)
        return [label or str(item) for label, item in zip(labels, self.ids, strict=True)]

    def as_typed(self, metric: str) -> list[str]:
        """Each item's value as its table shows it, such as $1,200 or Yes."""
        plain = [f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in self.cells(metric)]
        return [typed or text for typed, text in zip(self.typed.get(metric, plain), plain, strict=True)]

    def costs_with(self, minimize: str | Iterable[str] | None) -> tuple[str, ...]:
        """The costs that the table declares, together with those that `minimize` names."""
        return cost_metrics([*self.costs, *cost_metrics(minimize, self.names)], self.names)


def read_items(table: TableLike | Table | Items, options: ReadOptions = DEFAULTS) -> Items:
    if isinstance(table, Items):
        return table
    found = open_table(table, "items", options)
    found.require_rows()
    if any(all(map(found.has, names)) for names in (("left", "right", "grade"), ("winner", "loser"))):
        raise InputError(f"{found.source} holds comparisons. Give the table of items first.")
    ids, leading = id_column(found, options), found.columns[0]
    if ids is None and not (is_id(leading, first=True) or counts_upwards(leading, first=True)):
        raise found.lacks("no column of ids", 'Name that column "id", or give its name with ', Option("id"), ".")
    ids, problems = ids or leading, Problems(found.source)
    with problems.collecting():
        found.require_filled(ids)
        index = IdIndex(ids.cells)
        _require_distinct(found, ids, index)
    mark = made_up_mark(found)
    items, kept = items_of(found, ids.as_written(), [ids, mark] if mark else [ids], options, problems)
    items = replace(items, made_up=mark is not None)
    if kept.all():
        return replace(items, index=index)
    return replace(items, index=IdIndex(ids.cells.filter(kept)), incomplete=IdIndex(ids.cells.filter(~kept)))


def id_column(table: Table, options: ReadOptions) -> RawColumn | None:
    """The column named as the ids, else the row labels, else a first column of text."""
    if options.id is not None:
        return table.require(options.id, "Check ", Option("id"), ".")
    named = table.find("id", "item", "item id", *ROW_NAMES)
    return named or next((column for column in table.columns[:1] if holds_text(column)), None)


def items_of(
    table: Table, ids: NDArray[np.object_], taken: Sequence[RawColumn], options: ReadOptions, problems: Problems
) -> tuple[Items, Bools]:
    """An item for each row, with the columns that are not `taken` as its metrics; and which rows were kept."""
    texts = _text_columns(table, taken, options)
    directions, orders = declarations(table, DIRECTION), declarations(table, ORDER)
    raws = chosen(table, options, [*taken, *texts.values(), *directions.values(), *orders.values()])
    raws = raws if options.columns else _without_counters(table, raws, options)
    in_words = _columns_in_words(table, raws, orders, options)
    kept = _complete_rows(table, raws, in_words, options, problems)
    notes = [] if kept.all() else [f"Left out the items with gaps, {np.sum(~kept):,} in all: {listed(ids[~kept], 5)}."]
    numbering = [raw for raw in table.columns if has_row_name(raw) or (raw in texts.values() and not holds_text(raw))]
    if names := [raw.name for raw in numbering if raw not in (*taken, *raws) and not raw.is_empty]:
        notes.append(f"Not metrics, since they name the rows: {listed(map(shown_name, names))}.")
    if not kept.all():
        table, raws = table.take(kept), [raw.take(kept) for raw in raws]
    columns = described(table, raws, in_words, problems)
    values = read_values(table, columns, options.decimal, problems)
    problems.check()
    keeps_text = len(values) <= _MOST_TYPED
    declared_costs = {raw.name: is_cost(table, directions[raw.name]) for raw in raws if raw.name in directions}
    items = Items(
        table.source,
        tuple(columns.values()),
        values,
        table.rows,
        ids[kept],
        notes=(*describe([*columns.values()]), *notes),
        texts={role: as_text(raw.cells).filter(kept).fill_null("").to_list() for role, raw in texts.items()},
        typed={raw.name: raw.typed for raw in raws if keeps_text and raw.cells.dtype == pl.String},
        costs=tuple(name for name, is_lower in declared_costs.items() if is_lower),
        gains=tuple(name for name, is_lower in declared_costs.items() if not is_lower),
    )
    return items, kept


def _columns_in_words(
    table: Table, raws: Sequence[RawColumn], orders: Mapping[str, RawColumn], options: ReadOptions
) -> dict[str, Column]:
    """Those whose levels the user, the table itself, or an earlier reading of it has declared."""
    found, known = declared_levels(table, options), {folded(column.name): column for column in options.known}
    for raw in (raw for raw in raws if raw.name not in found):
        earlier = known.get(folded(raw.name), Column(raw.name))
        if raw.name in orders:
            found[raw.name] = levels_by_rank(table, raw, orders[raw.name])
        elif earlier.kind == "ordered":
            found[raw.name] = replace(earlier, name=raw.name)
        elif earlier.kind == "category":
            found[raw.name] = declared(table, raw, UNORDERED)
    return found


def _require_distinct(table: Table, ids: RawColumn, index: IdIndex) -> None:
    if repeat := index.repeat():
        one, other = repeat
        earlier, later = ids.cells[one], ids.cells[other]
        how = "is also the id" if earlier == later else f"differs only in case or form from {quoted(earlier)}"
        raise table.fault(
            ids, other, f"{quoted(later)} {how} in row {table.rows[one]}. Give each item an id of its own."
        )


def _text_columns(table: Table, taken: Sequence[RawColumn], options: ReadOptions) -> dict[str, RawColumn]:
    """A `label` may hold numbers. Under the other names, numbers are a metric, as is any column listed as one."""
    metrics = {*map(folded, (*(options.levels or ()), *options.columns))}
    named = {role: table.find(*names) for role, names in TEXT_COLUMNS.items()}
    return {
        role: raw
        for role, raw in named.items()
        if raw and raw not in taken and folded(raw.name) not in metrics
        if holds_text(raw) or folded(raw.name) == "label"
    }


def holds_ids(raw: RawColumn) -> bool:
    """Whether the column is named as ids are. Yes and no under "photo ID" are a metric, and so are fractions."""
    if not has_id_name(raw) or raw.cells.dtype == pl.Boolean:
        return False
    cells = as_text(raw.cells).drop_nulls().unique().head(1000)
    return not ({*map(level_key, cells)} <= YES_NO.keys() or cells.str.contains(r"^[0-9]*\.[0-9]*[1-9]$").any())


def _without_counters(table: Table, raws: list[RawColumn], options: ReadOptions) -> list[RawColumn]:
    """A counter that comes first is left out. Elsewhere or out of order it may be a metric, such as a rank."""
    if len(raws) == 1:
        return raws
    kept, declared_words = [], {*map(folded, options.levels or ())}
    for raw in raws:
        first, where = raw is table.columns[0], f"{table.source}: the column {quoted(raw.name)}"
        if folded(raw.name) not in declared_words and (holds_ids(raw) or (first and counts_upwards(raw, first=True))):
            doubt = f"{where} only tells the rows apart, so it is left out."
            warn(doubt, " To use it, list all the metrics in ", Option("columns"), ".")
            continue
        if counts_rows(raw, first=True) if first else counts_upwards(raw, first=False):
            ignore = Option("ignore", raw.name)
            warn(f"{where} is used as a metric. If it only numbers the rows, leave it out with ", ignore, ".")
        kept.append(raw)
    return kept


def _complete_rows(
    table: Table, raws: Sequence[RawColumn], in_words: Mapping[str, Column], options: ReadOptions, problems: Problems
) -> Bools:
    """The rows to keep. A gap is a problem, unless the user has asked to leave out such rows."""
    kept = np.ones(len(table.rows), dtype=bool)
    for raw in raws:
        gaps = gaps_in(raw, in_words.get(raw.name))
        if options.drop_incomplete:
            kept &= ~gaps
        elif gaps.any():
            rows = "Fill it in, leave out such items and their answers with ", Option("drop_incomplete", True)
            column = ", or the column with ", Option("ignore", raw.name), "."
            is_word = holds_words(raw) and raw.cells[int(gaps.argmax())] == "NA"
            level = (" If NA is a level, list it in ", Option("levels"), ".") if is_word else ()
            problems.add(gap_error(table, raw, gaps, *rows, *column, *level))
    if not kept.any():
        raise InputError(
            f"{table.source}: every item has a gap. Leave out the sparse columns with ", Option("ignore"), "."
        )
    return kept

"""Tables of features, to fit an estimator or to apply a saved model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.names import folded, listed, quoted
from pivotfit.tables.cells.counters import ROW_NAMES, has_row_name
from pivotfit.tables.cells.dates import date_order, holds_dates, read_dates
from pivotfit.tables.cells.ids import as_text
from pivotfit.tables.cells.labels import read_labels, without_label
from pivotfit.tables.cells.levels import MANY_GAPS, level_key, places_of, positions
from pivotfit.tables.cells.values import chosen, declared_levels, described, gap_error, gaps_in, read_values
from pivotfit.tables.columns import Column, describe
from pivotfit.tables.dataset import Dataset
from pivotfit.tables.formats.frames import typed_levels
from pivotfit.tables.items import id_column
from pivotfit.tables.options import DEFAULTS, DateOrder, ReadOptions
from pivotfit.tables.problems import Problems
from pivotfit.tables.row_ids import group_codes, repeated_ids, without_counters
from pivotfit.tables.sources import TableLike, open_table
from pivotfit.tables.table import RawColumn, Table, shown_name, warn
from pivotfit.tables.targets import TargetKind, as_classes, default_target, spelt_like

MAX_CATEGORY_LEVELS = 100_000

_NEEDED = "The model needs it: add or rename that column."
_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64("1970-01-01T00:00:00")


@dataclass(frozen=True)
class DateColumn(Column):
    """Its values are days since 1970, whose fraction is the time of day."""

    order: DateOrder | None = None

    def cell(self, value: float) -> str | None:
        if np.isnan(value):
            return None
        return str(_EPOCH + np.timedelta64(round(value * 86_400), "s")).replace("T", " ").removesuffix(" 00:00:00")


@dataclass(frozen=True, eq=False)
class Rows(Dataset):
    """A table that has been read and checked, as `read_rows` returns it. `rows[positions]` gives some of its rows.

    Attributes:
        names: The features' columns.
        values: (rows, columns): numbers, positions among a column's levels, or days since 1970. A gap is NaN.
        target: Each row's number or class, or None.
        groups: A code for each row's group, or None. A group's rows belong on one side of any split.
        times: Numbers that put the rows in order of time, or None.
        notes: Sentences that say how the table was read.
    """

    target_name: str | None = None
    target: NDArray[Any] | None = None  # (n,) numbers, or labels as the user wrote them
    target_kind: TargetKind = "none"
    without_target: int = 0  # rows that were left out for having none
    groups: Ints | None = None
    times: Floats | None = None
    group_name: str | None = None
    group_labels: NDArray[np.object_] | None = None  # for each code of `groups`
    time_name: str | None = None

    def take(self, rows: Ints | Bools | slice) -> Self:
        """These rows alone."""
        per_row = {name: getattr(self, name) for name in ("values", "rows", "ids", "target", "groups", "times")}
        return replace(self, **{name: own[rows] for name, own in per_row.items() if own is not None})

    def __getitem__(self, rows: Any) -> Self:
        return self.take(rows[0] if isinstance(rows, tuple) else rows)  # scikit-learn asks for rows[positions, ...]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)


def read_rows(
    table: TableLike,
    *,
    target: str | None = None,
    kind: TargetKind = "label",
    group: str | None = None,
    time: str | None = None,
    like: Rows | None = None,
    id: str | None = None,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    levels: Mapping[str, Sequence[object]] | None = None,
    header: bool = True,
    encoding: str = "utf-8",
    decimal: str | None = None,
    sheet: str | None = None,
    date_order: DateOrder | None = None,
) -> Rows:
    """Read a file or a frame into features and a target, as the commands do.

    Args:
        table: A path, a frame or a dict of columns.
        target: The column to predict. By default it is the one named label, class or target, or else the last.
        kind: Whether the target is a "label" or a "number". With "none" there is a target only if one is named.
        group: A column whose equal values mark rows that belong together. By default it is a column of ids
            that repeat, such as patient_id, and "none" turns that off.
        time: A column of dates or numbers that puts the rows in order. Dates are also a feature, unless ignored.
        like: Training rows, whose columns, levels and classes this second table must have.
        id: The column that names the rows.
        columns: The only features to use.
        ignore: Columns to leave out.
        levels: For a column, its levels from the lowest, or "unordered" for numbers that are codes.
        header: Whether the file's first row holds the names.
        encoding: Of a text file.
        decimal: "." or ",", where the numbers do not show it.
        sheet: Of a workbook.
        date_order: "dmy" or "mdy", where the dates do not show it.
    """
    about_file: dict[str, Any] = {"header": header, "encoding": encoding, "decimal": decimal, "sheet": sheet}
    levels = {name: own for name, own in typed_levels(table).items() if name != target} | dict(levels or {})
    options = ReadOptions(id=id, columns=columns, ignore=ignore, levels=levels, date_order=date_order, **about_file)
    if like is not None:
        rows = read_like(table, like, options)
        return replace(rows, target=spelt_like(rows, rows.target, like.target)) if like.target_kind == "label" else rows
    rows = read_features(table, options, target=target, kind=kind, group=group, time=time)
    return replace(rows, target=as_classes(rows.source, rows.target_name, rows.target)) if kind == "label" else rows


def read_features(
    table: TableLike | Table,
    options: ReadOptions = DEFAULTS,
    *,
    target: str | None = None,
    kind: TargetKind = "label",
    group: str | None = None,
    time: str | None = None,
) -> Rows:
    """The arguments are those of `read_rows`."""
    found = open_table(table, "data", options)
    found.require_rows()
    ids = found.require(options.id, "Check ", Option("id"), ".") if options.id else found.find("id", *ROW_NAMES)
    by_default, group = group is None, None if group == "none" and not found.has(group) else group
    outcome, grouping, timing = (
        None if name is None else found.require(name, "Check ", Option(option), ".")
        for option, name in (("target", target), ("group", group), ("time", time))
    )
    if outcome is None and kind != "none":
        outcome = default_target(found, options, [ids, grouping, timing])
    asked = {folded(name) for name in options.columns}
    if by_default:
        grouping = repeated_ids(found, ids, [outcome, timing], options)
    listed_by_user = ids and not options.id and folded(ids.name) in asked and has_row_name(ids)
    splitting = [raw for raw in (grouping, timing) if raw and folded(raw.name) not in asked and not holds_dates(raw)]
    raws = chosen(found, options, [None if listed_by_user else ids, outcome, *splitting])
    if not options.columns:
        raws = without_counters(found, raws)
    problems, known = Problems(found.source), declared_levels(found, options, MAX_CATEGORY_LEVELS)
    for raw in (raw for raw in raws if raw.name not in known and holds_dates(raw)):
        known[raw.name] = DateColumn(raw.name, order=date_order(found, raw, options.date_order))
    columns = described(found, raws, known, problems, MAX_CATEGORY_LEVELS)
    unlabelled = outcome.gaps if outcome else None
    if outcome and kind != "number":
        unlabelled = without_label(found, outcome, known.get(outcome.name))
    rows = _read(found, columns, ids, outcome, unlabelled, kind, options, problems)
    rows = replace(rows, **_splitting(found, rows, grouping, timing, options))
    naming = (
        raw for raw in found.columns if (raw in (ids, grouping) or has_row_name(raw)) and raw not in (*raws, outcome)
    )
    dates = [column.name for column in rows.columns if isinstance(column, DateColumn)]
    others = {"Read as dates": dates, "Not features, since they name the rows": [shown_name(r.name) for r in naming]}
    read_as = describe([column for column in rows.columns if column.name not in dates])
    return replace(rows, notes=(*read_as, *(f"{k}: {listed(own)}." for k, own in others.items() if own), *rows.notes))


def read_like(table: TableLike, like: Rows, options: ReadOptions = DEFAULTS) -> Rows:
    """A second table, such as a test set, with the columns and the target of `like`."""
    found = open_table(table, "data", options)
    found.require_rows()
    problems = Problems(found.source)
    columns = _matched(found, like.columns, problems)
    outcome = None if like.target_name is None else found.require(like.target_name, "Add the true values.")
    ids = found.find(options.id) if options.id else found.find("id", *ROW_NAMES)
    classes = [] if like.target is None or like.target_kind == "number" else np.unique(like.target).astype(str).tolist()
    unlabelled = outcome.gaps & ~as_text(outcome.cells).is_in(classes).fill_null(False).to_numpy() if outcome else None
    rows = _read(found, columns, ids, outcome, unlabelled, like.target_kind, options, problems, lenient=True)
    grouping, timing = (None if name is None else found.find(name) for name in (like.group_name, like.time_name))
    order = next(
        (own.order for own in like.columns if isinstance(own, DateColumn) and own.name == like.time_name), None
    )
    return replace(
        rows, **_splitting(found, rows, grouping, timing, replace(options, date_order=options.date_order or order))
    )


def read_columns(
    table: TableLike | Table | Dataset,
    columns: Sequence[Column | str],
    options: ReadOptions = DEFAULTS,
    *,
    lenient: bool = False,
    unread: Collection[str] = (),
) -> Rows:
    """The columns that a model needs, in its order; a name alone stands for numbers. The table may have others.

    A gap or an unknown level is refused. If `lenient`, a category gains the new words as further levels, and anything
    else becomes NaN. The table need not have the `unread` columns, whose values mean nothing.
    """
    wanted = tuple(Column(column) if isinstance(column, str) else column for column in columns)
    if isinstance(table, Dataset) and (rows := _selected(table, wanted, lenient)) is not None:
        return rows
    found = _as_table(table) if isinstance(table, Dataset) else open_table(table, "items", options, every_row=True)
    ids = None if isinstance(table, Dataset) else id_column(found, options)
    is_feature = ids and not options.id and folded(ids.name) in map(folded, [*unread, *(own.name for own in wanted)])
    if unread:
        skipped, empty = set(map(folded, unread)), pl.Series(dtype=pl.Float64).clear(len(found.rows))
        others = (raw for raw in found.columns if folded(raw.name) not in skipped)
        found = replace(found, columns=(*others, *(RawColumn(name, empty) for name in unread)))
    problems = Problems(found.source)
    matched = _matched(found, wanted, problems)
    for raw, column in matched.items():
        if not lenient and (gaps := gaps_in(raw, column)).any():
            problems.add(gap_error(found, raw, gaps, "Fill it in or remove the row."))
    wanted, values = _values(found, matched, options, problems, lenient)
    if isinstance(table, Dataset):
        return Rows(found.source, wanted, values, found.rows, table.ids)
    return Rows(found.source, wanted, values, found.rows, ids.as_written() if ids and not is_feature else None)


def _selected(table: Dataset, wanted: tuple[Column, ...], lenient: bool) -> Rows | None:
    """Those columns of a table that is already read, unless one was read as something else."""
    places = {name: place for place, name in enumerate(table.names)}
    if not all(column.name in places for column in wanted):
        return None
    order = [places[column.name] for column in wanted]
    values = table.values if order == list(range(len(places))) else table.values[:, order]
    columns = [table.columns[place] for place in order]
    for place, (own, column) in enumerate(zip(tuple(columns), wanted, strict=True)):
        if own == column or (isinstance(own, DateColumn) and isinstance(column, DateColumn)):
            continue
        if not (lenient and own.kind == column.kind == "category"):
            return None
        if own.levels[: len(column.levels)] != column.levels:
            columns[place], moved = _with_levels(column, own.levels)
            values = values.copy() if values is table.values else values
            values[:, place] = np.append(moved, np.nan)[np.nan_to_num(values[:, place], nan=-1).astype(np.int64)]
    if isinstance(table, Rows):
        return replace(table, columns=tuple(columns), values=values)
    return Rows(table.source, tuple(columns), values, table.rows, table.ids)


def _with_levels(column: Column, words: Sequence[str]) -> tuple[Column, Ints]:
    """The category with those of `words` that are new as further levels, and the position of each word."""
    places, levels = places_of(column), list(column.levels)
    moved = []
    for word in words:
        moved.append(places.setdefault(level_key(word), len(levels)))
        if moved[-1] == len(levels):
            levels.append(word)
    return replace(column, levels=tuple(levels)), np.array(moved, dtype=np.int64)


def _as_table(dataset: Dataset) -> Table:
    """The cells again, to be read against other levels."""
    raws = (RawColumn(name, pl.Series(dataset.cells(name))) for name in dataset.names)
    return Table(dataset.source, tuple(raws), dataset.rows)


def _matched(table: Table, columns: Sequence[Column], problems: Problems) -> dict[RawColumn, Column]:
    if missing := [column.name for column in columns if not table.has(column.name)]:
        problems.add(table.lacks(f"no column named {listed(map(quoted, missing))}", _NEEDED))
    found = {table.require(column.name): column for column in columns if column.name not in missing}
    return described(table, [*found], {raw.name: column for raw, column in found.items()}, problems)


def _values(
    table: Table, columns: Mapping[RawColumn, Column], options: ReadOptions, problems: Problems, lenient: bool
) -> tuple[tuple[Column, ...], Floats]:
    """The columns, with any new words if `lenient`, and their values. This raises the problems."""
    apart: dict[RawColumn, tuple[Column, Floats]] = {}
    for raw, column in columns.items():
        with problems.collecting():
            if isinstance(column, DateColumn):
                apart[raw] = column, (read_dates(table, raw, options.date_order or column.order) - _EPOCH) / _DAY
            elif lenient and column.kind == "category":
                apart[raw] = _with_new_words(table, raw, column)
    rest = {raw: column for raw, column in columns.items() if raw not in apart and not isinstance(column, DateColumn)}
    values = read_values(table, rest, options.decimal, problems, lenient=lenient)
    problems.check()
    if not apart:
        return tuple(columns.values()), values
    read = apart | {raw: (column, own) for (raw, column), own in zip(rest.items(), values.T, strict=True)}
    return tuple(read[raw][0] for raw in columns), np.array([read[raw][1] for raw in columns]).T


def _with_new_words(table: Table, raw: RawColumn, column: Column) -> tuple[Column, Floats]:
    values, unknown = positions(raw, column)
    if not unknown.any():
        return column, values
    cells = as_text(raw.cells).filter(unknown)
    words = cells.unique(maintain_order=True)
    problem = f"the training rows had no level {listed(map(quoted, words), 5)}, so it counts as unknown."
    warn(*table.faults(raw, unknown, problem).parts)
    column, moved = _with_levels(column, words.to_list())
    values = values.copy()
    values[unknown] = cells.replace_strict(words, moved).to_numpy()
    return column, values


def _read(
    table: Table,
    columns: dict[RawColumn, Column],
    ids: RawColumn | None,
    outcome: RawColumn | None,
    gaps: Bools | None,
    kind: TargetKind,
    options: ReadOptions,
    problems: Problems,
    *,
    lenient: bool = False,
) -> Rows:
    """The rows that have a target, which are those outside `gaps`."""
    n_rows, notes = len(table.rows), []
    if outcome:
        table.require_calculated(outcome)
    if outcome and gaps is not None and gaps.any():
        if gaps.all():
            raise InputError(f"{table.source}, column {quoted(outcome.name)}: no row has a target. Fill them in.")
        notes = [
            f"Left out the rows with no {quoted(outcome.name)}, {gaps.sum():,} in all: {listed(table.rows[gaps], 5)}."
        ]
        if gaps.mean() >= MANY_GAPS:
            warn(f"{table.source}: {gaps.mean():.0%} of the rows have no {quoted(outcome.name)}, and were left out.")
        table, ids, outcome = table.take(~gaps), ids and ids.take(~gaps), outcome.take(~gaps)
        columns = {raw.take(~gaps): column for raw, column in columns.items()}
    # A target of numbers is read with the features, since all columns share one decimal mark.
    number = {outcome: Column(outcome.name)} if outcome and kind == "number" else {}
    read, values = _values(table, columns | number, options, problems, lenient)
    target: Floats | None = values[:, -1] if number else read_labels(table, outcome) if outcome else None
    return Rows(
        table.source,
        read[: len(columns)],
        np.ascontiguousarray(values[:, : len(columns)]),
        table.rows,
        ids.as_written() if ids else None,
        outcome.name if outcome else None,
        target,
        kind,
        n_rows - len(table.rows),
        notes=tuple(notes),
    )


def _splitting(
    table: Table, rows: Rows, group: RawColumn | None, time: RawColumn | None, options: ReadOptions
) -> dict[str, Any]:
    """The fields of `Rows` that say how those of the table's rows may be split."""
    fields: dict[str, Any] = {}
    kept = np.isin(table.rows, rows.rows) if rows.without_target else slice(None)
    if group:
        codes, labels = group_codes(group, kept)
        fields |= {"group_name": group.name, "groups": codes, "group_labels": labels}
    if time:
        column = DateColumn(time.name) if holds_dates(time) else Column(time.name)
        times = _values(table, {time: column}, options, Problems(table.source), lenient=False)[1][:, 0]
        if np.isnan(times[kept]).any():
            raise gap_error(table, time, np.isnan(times), "Fill it in or remove the row.")
        fields |= {"time_name": time.name, "times": times[kept]}
    return fields

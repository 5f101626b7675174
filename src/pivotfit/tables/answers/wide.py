"""A row for each question, with a column for each metric of each option: price_A, price_B, choice."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import polars as pl

from pivotfit.arrays import Bools
from pivotfit.errors import Option
from pivotfit.names import folded, quoted
from pivotfit.tables.answers.comparisons import Pairs
from pivotfit.tables.answers.inapplicable import has_zero, is_inapplicable
from pivotfit.tables.answers.marks import AVAILABILITY, UNAVAILABLE, read_availability, read_ranks
from pivotfit.tables.answers.option_items import OPTION, made_up_items
from pivotfit.tables.answers.outcomes import chosen_options, two_sided, win_columns
from pivotfit.tables.answers.pairs import pick_one, placed
from pivotfit.tables.answers.roles import USUAL_NAMES, Roles, are_anonymous, place_of
from pivotfit.tables.cells.ids import as_text
from pivotfit.tables.cells.levels import level_key
from pivotfit.tables.columns import Column
from pivotfit.tables.items import Items
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.table import RawColumn, Table

# Where a name may part into a metric and an option: at a separator, before a number, or before a capital.
_JOINT = re.compile(r"[\s_.:(\[-]+|(?<=[^\W\d_])(?=\d)|(?<=[a-z])(?=[A-Z])")
_VERDICTS = (*USUAL_NAMES["rank"], *USUAL_NAMES["choice"])  # as in rank_A and rank_B


@dataclass(frozen=True)
class Wide:
    options: tuple[str, ...]
    columns: dict[str, dict[str, RawColumn]]  # by metric, then by option

    def has(self, metric: str) -> bool:
        return _has(self.columns, metric)


def find_wide(roles: Roles) -> Wide | None:
    """The way to part the columns' names that explains the choices best, and then the most columns."""
    choice, sides = roles.choice(), roles.sides()
    taken = [choice, *sides, *win_columns(roles, [side.name for side in sides]), *roles.given.values()]
    columns = [column for column in roles.table.columns if column not in taken]
    cells = as_text(choice.cells).drop_nulls().unique().head(1000) if choice else ()
    chosen = {level_key(name) for cell in cells for name in (cell, roles.option_named(cell))}
    is_coded = bool(chosen) and all(key.isdigit() for key in chosen)

    def merit(wide: Wide) -> tuple[int, bool, bool, int, bool, int]:
        whole = sum(len(own) for own in wide.columns.values() if len(own) == len(wide.options))
        counts = [sum(option in own for own in wide.columns.values()) for option in wide.options]
        if not are_anonymous(wide.options) and min(counts) > 1:  # named options need not have the same metrics
            whole = sum(counts)
        matches, n_options = len(chosen & {*map(level_key, wide.options)}), len(wide.options)
        are_options = not {*map(folded, wide.options)} & {*AVAILABILITY}
        return matches, are_anonymous(wide.options), are_options, whole, n_options == len(chosen), -n_options

    candidates = [wide for suffixes in (True, False) for wide in _candidates(columns, chosen, suffixes=suffixes)]
    best = max(candidates, key=merit, default=None)
    if best is None:
        return None
    matches, anonymous, *_ = merit(best)
    if any(folded(metric) in _VERDICTS for metric in best.columns) or (choice and (matches or anonymous)):
        return best
    if len(best.options) > 2:
        return best if is_coded and not sides else None  # reading it then asks what the codes stand for
    is_graded = roles.find("grade") or win_columns(roles, best.options)
    return best if (is_graded and anonymous) or (choice and not sides) else None


def wide_with(roles: Roles, metrics: Sequence[Column]) -> Wide | None:
    """The way to part the columns' names that has most of a model's options, and then of its `metrics`."""
    names = [metric.name for metric in metrics]
    lacking = {folded(name) for name in names if not roles.table.has(name)}
    known = {level_key(level) for metric in metrics if metric.name == OPTION for level in metric.levels}

    def merit(wide: Wide) -> tuple[int, int, int]:
        is_known = [level_key(roles.option_named(name)) in known for name in wide.options]
        whole = [name for name, own in wide.columns.items() if len(own) == len(wide.options)]
        n_options = len(wide.options)
        return (
            n_options if are_anonymous(wide.options) else sum(is_known),
            len(lacking & {*map(folded, whole)}),
            n_options,
        )

    columns = [column for column in roles.table.columns if not _has(names, column.name)]
    candidates = (wide for suffixes in (True, False) for wide in _candidates(columns, known, suffixes=suffixes))
    return max((wide for wide in candidates if _has_any(wide, lacking)), key=merit, default=None)


def _has_any(wide: Wide, metrics: Collection[str]) -> bool:
    return any(len(own) > 1 and folded(name) in metrics for name, own in wide.columns.items())


@dataclass(frozen=True)
class Stack:
    """A wide table's options, with a row for each one that was on offer."""

    table: Table  # the metrics, and the columns that all options of a question share
    names: RawColumn
    offered: Bools  # (questions, options)


def read_wide(roles: Roles, wide: Wide, options: ReadOptions) -> tuple[Items, Pairs]:
    table, n_options = roles.table, len(wide.options)
    sides = sides if len(sides := roles.sides()) == n_options else []
    verdicts = () if roles.given.keys() & {"choice", "winner", "grade"} else _VERDICTS
    verdict = next((metric for metric in wide.columns if folded(metric) in verdicts), None)
    names = [roles.option_named(name) for name in wide.options]
    chosen, choice = np.zeros((len(table.rows), n_options), dtype=bool), roles.choice()
    is_pick = choice and not verdict and not roles.find("grade") and options.grades is None
    if choice and is_pick and _availability(roles, wide, options):
        chosen = chosen_options(table, roles.decoded(choice), names, sides)[:, None] == np.arange(n_options)
    stack = stacked(
        roles, replace(wide, columns={m: own for m, own in wide.columns.items() if m != verdict}), chosen, options
    )
    row, _ = np.nonzero(stack.offered)
    ignore = [name for name in options.ignore if folded(name) == OPTION]
    items, positions = made_up_items(stack.table, row, stack.names, [], replace(options, ignore=ignore))
    roles.use(*map(table.find, items.traits))

    if verdict is not None:
        roles.use(*(own := _of_each_option(table, wide, verdict)))
        column = _stacked(own[0].name, own, stack.offered)
        ranks = read_ranks(stack.table, column, is_choice="rank" not in folded(column.name))
        return items, Pairs.from_ranks(table, row, positions, ranks, row)
    shown = np.zeros(stack.offered.shape, dtype=np.int64)
    shown[stack.offered] = positions
    if n_options > 2:
        return items, pick_one(roles, names, sides, shown, stack.offered)
    pairs = placed(two_sided(roles, names, sides, options), shown)
    return items, pairs.take(stack.offered[pairs.position].sum(axis=1) == 2)  # one option alone is no question


def stacked(roles: Roles, wide: Wide, chosen: Bools, options: ReadOptions) -> Stack:
    """`chosen` (questions, options) marks the options that must have been on offer."""
    table, columns = roles.table, dict(wide.columns)
    sides = sides if len(sides := roles.sides()) == len(wide.options) else []
    roles.use(*sides, *(column for own in columns.values() for column in own.values()))
    offered = np.ones_like(chosen)
    if name := _availability(roles, wide, options):
        # An option with no such column is always on offer.
        always = RawColumn(name, pl.repeat(int(folded(name) not in UNAVAILABLE), len(chosen), eager=True))
        marks = _stacked(name, [columns[name].get(option, always) for option in wide.options], offered)
        every = replace(table, rows=np.repeat(table.rows, len(wide.options)))
        found = read_availability(every, marks, chosen.ravel(), is_declared=bool(roles.availability))
        if found is not None:
            offered = found.reshape(chosen.shape)
            roles.notes.append(f"Took out the options that {quoted(name)} says were not on offer: {np.sum(~found):,}.")
            del columns[name]
    metrics = _metrics(roles, replace(wide, columns=columns), options)
    is_bare = [not any(option in columns[metric] for metric in metrics) for option in wide.options]  # as "none" is
    offered = offered & (_filled([*metrics.values()], *offered.shape) | is_bare)
    row, option = np.nonzero(offered)
    names = RawColumn(OPTION, pl.Series([roles.option_named(name) for name in wide.options]).gather(option))
    own = [_stacked(metric, columns, offered) for metric, columns in metrics.items()]
    shared = [table.require(name).take(row) for name in options.traits if table.has(name) and not _has(metrics, name)]
    one_row_each = replace(table, columns=(*own, *shared), rows=table.rows[row])
    return Stack(one_row_each, _stacked(OPTION, sides, offered) if sides else names, offered)


def _availability(roles: Roles, wide: Wide, options: ReadOptions) -> str | None:
    """What the columns such as av_car and av_bus start with."""
    if roles.availability and not wide.has(roles.availability):
        raise roles.table.lacks(f"no {quoted(roles.availability)} for its options", "Check ", Option("roles"), ".")
    names = [folded(roles.availability)] if roles.availability else AVAILABILITY
    other_use = (*options.columns, *options.ignore, *(options.levels or ()))
    return next((name for name in wide.columns if folded(name) in names and not _has(other_use, name)), None)


def _has(names: Iterable[str], name: str) -> bool:
    return folded(name) in map(folded, names)


def _candidates(columns: Sequence[RawColumn], known: Collection[str], *, suffixes: bool) -> Iterator[Wide]:
    """A layout for each set of options that some metric has, alone and with those whose keys are `known`."""
    by_metric: dict[str, dict[str, RawColumn]] = defaultdict(dict)
    spelling: dict[str, str] = {}
    for column in columns:
        name = column.name.rstrip(")]")
        for joint in _JOINT.finditer(name):
            parts = name[: joint.start()], name[joint.end() :]
            if all(parts):
                metric, option = (
                    spelling.setdefault(folded(part), part) for part in (parts if suffixes else parts[::-1])
                )
                by_metric[metric][option] = column
    sets = [tuple(own) for own in by_metric.values()]
    every = dict.fromkeys(option for own in sets for option in own)
    if named := {option for option in every if level_key(option) in known}:
        sets += [
            tuple(option for option in every if option in named or option in own) for own in sets if named & {*own}
        ]
    sets += [tuple(option for option in own if place_of(option) is not None) for own in sets]
    for names in {frozenset(names): names for names in reversed(sets) if len(names) > 1}.values():
        if are_anonymous(names):
            names = tuple(sorted(names, key=lambda name: place_of(name) or 0))
        shared = {metric: {o: own[o] for o in names if o in own} for metric, own in by_metric.items()}
        yield Wide(names, {metric: own for metric, own in shared.items() if own})


def _metrics(roles: Roles, wide: Wide, options: ReadOptions) -> dict[str, list[RawColumn]]:
    """Each metric's column for every option, without the metrics that the user leaves out."""
    table = roles.table
    ignored, wanted = {*map(folded, options.ignore)}, {*map(folded, options.columns)}
    known = {OPTION, *map(folded, wide.columns), *(folded(column.name) for column in table.columns)}
    if unknown := sorted(ignored - known):
        raise table.lacks(f"no column {quoted(unknown[0])} to ignore", "Check its spelling.")
    metrics = {}
    for metric, own in wide.columns.items():
        if ignored & {folded(metric), *(folded(column.name) for column in own.values())}:
            continue
        if not wanted or folded(metric) in wanted:
            metrics[metric] = _of_each_option(table, wide, metric, _may_lack(roles, wide, metric, options))
    return metrics


def _may_lack(roles: Roles, wide: Wide, metric: str, options: ReadOptions) -> list[str]:
    """The options that need no column of this metric. They must have constants, and its name must be no slip."""
    names, own = {option: roles.option_named(option) for option in wide.options}, wide.columns[metric]
    if options.inapplicable is not None:
        return [option for option, name in names.items() if is_inapplicable(options.inapplicable, metric, name)]
    has_constants = _has(options.levels or (), OPTION) or not are_anonymous(names.values())
    elsewhere = [other for other, theirs in wide.columns.items() if not own.keys() & theirs.keys()]
    if not has_constants or _has(options.ignore, OPTION) or get_close_matches(metric, elsewhere, 1, 0.75):
        return []
    return [*names] if all(map(has_zero, own.values())) else []


def _of_each_option(table: Table, wide: Wide, metric: str, may_lack: Sequence[str] = ()) -> list[RawColumn]:
    own = wide.columns[metric]
    if absent := [option for option in wide.options if option not in own and option not in may_lack]:
        remedy = "Add that column, with 0 where it does not apply, or leave the metric out with "
        lack = f"no {quoted(metric)} for the option {quoted(absent[0])}"
        raise table.lacks(lack, remedy, Option("ignore", metric), ".")
    empty = RawColumn(metric, next(iter(own.values())).cells.clear(len(table.rows)))
    return [own.get(option, empty) for option in wide.options]


def _filled(metrics: Sequence[Sequence[RawColumn]], n_rows: int, n_options: int) -> Bools:
    """(rows, options) An option with no value at all was not on offer, provided that two others were."""
    blank = np.full((n_rows, n_options), bool(metrics))
    for own in metrics:
        blank &= np.column_stack([column.gaps for column in own])
    offered: Bools = ~blank | (np.sum(~blank, axis=1, keepdims=True) < 2)
    return offered


def _stacked(name: str, columns: Sequence[RawColumn], offered: Bools) -> RawColumn:
    """The cells of the options' `columns` that are `offered` (questions, options), a question at a time."""
    row, option = np.nonzero(offered)
    origins = np.repeat(np.array([column.name for column in columns], dtype=object), len(columns[0].cells))
    numbers = None
    if len({column.cells.dtype for column in columns}) == 1 and all(column.numbers is None for column in columns):
        series = [column.cells for column in columns]
    else:
        series = [as_text(column.cells) for column in columns]
        numbers = pl.concat([_true_numbers(column).rename("") for column in columns])
    return RawColumn(name, pl.concat([own.rename("") for own in series]), None, numbers, origins).take(
        option * len(offered) + row
    )


def _true_numbers(column: RawColumn) -> pl.Series:
    """The cells that were never text, to which no decimal mark applies."""
    if column.cells.dtype != pl.String:
        return column.cells.cast(pl.Float64)
    return (
        column.cells.cast(pl.Float64, strict=False).clear(len(column.cells))
        if column.numbers is None
        else column.numbers
    )

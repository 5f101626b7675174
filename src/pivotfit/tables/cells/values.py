"""From the columns of a table to one matrix of numbers."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from pivotfit.arrays import Bools, Floats
from pivotfit.errors import InputError, Option
from pivotfit.names import folded, listed, quoted
from pivotfit.tables.cells.counters import has_row_name
from pivotfit.tables.cells.ids import as_text
from pivotfit.tables.cells.levels import column_of, declared, gaps_among_words, positions
from pivotfit.tables.cells.numbers import read_numbers
from pivotfit.tables.columns import Column
from pivotfit.tables.options import MAX_LEVELS, ReadOptions
from pivotfit.tables.problems import Problems
from pivotfit.tables.table import RawColumn, Table, warn


def chosen(table: Table, options: ReadOptions, taken: Iterable[RawColumn | None]) -> list[RawColumn]:
    """The metrics or features: the columns that the user chose, or else all that have no other use."""
    left_out = {folded(column.name) for column in taken if column}
    for name in options.ignore:
        # "column 4" means one without a name, and may be meant for the command's other table.
        if not table.has(name) and not folded(name).removeprefix("column ").isdigit():
            raise table.lacks(f"no column {quoted(name)} to ignore", "Check its spelling.")
        left_out.add(folded(name))
    offered = [*map(table.require, options.columns)] or [c for c in table.columns if not has_row_name(c)]
    columns = [table.require(name) for name in dict.fromkeys(c.name for c in offered) if folded(name) not in left_out]
    if empty := [column.name for column in columns if column.gaps.all()]:
        warn(f"{table.source}: left out columns that have no values: {listed(empty)}.")
    if len(empty) == len(columns):
        raise table.lacks("no column of values to use", "Add one, or check ", Option("ignore"), ".")
    return [column for column in columns if column.name not in empty]


def declared_levels(table: Table, options: ReadOptions, most_levels: int = MAX_LEVELS) -> dict[str, Column]:
    """The columns whose levels the user has declared, by the table's own names for them."""
    named = {table.require(name, "Check ", Option("levels"), "."): own for name, own in (options.levels or {}).items()}
    return {raw.name: declared(table, raw, levels, most_levels) for raw, levels in named.items()}


def described(
    table: Table,
    raws: Sequence[RawColumn],
    known: Mapping[str, Column],
    problems: Problems,
    most_levels: int = MAX_LEVELS,
) -> dict[RawColumn, Column]:
    """What each column holds. One that cannot be used is left out, and added to the problems."""
    columns = {}
    for raw in raws:
        with problems.collecting():
            table.require_calculated(raw)
            columns[raw] = known.get(raw.name) or column_of(table, raw, most_levels)
    return columns


def read_values(
    table: Table, columns: Mapping[RawColumn, Column], decimal: str | None, problems: Problems, *, lenient: bool = False
) -> Floats:
    """(rows, columns), with NaN for a gap. An unknown level is a problem, or if `lenient` a gap with a warning."""
    is_number = np.array([column.kind == "number" for column in columns.values()], dtype=bool)
    values = numbers = read_numbers(table, [r for r in columns if columns[r].kind == "number"], decimal, problems)
    if not is_number.all():
        values = np.empty((len(table.rows), len(columns)), order="F")
        values[:, is_number] = numbers
    for place, (raw, column) in enumerate(columns.items()):
        if column.kind == "number":
            continue
        values[:, place], unknown = positions(raw, column)
        if unknown.any():
            words = as_text(raw.cells).filter(unknown).unique(maintain_order=True)
            problem = f"unknown level {listed(map(quoted, words), 5)}. Expected one of: {listed(column.levels)}."
            error = table.faults(raw, unknown, problem)
            if lenient:
                warn(*error.parts, " It counts as a missing value.")
            else:
                problems.add(error)
    values.flags.writeable = False
    return values


def gaps_in(raw: RawColumn, column: Column | None) -> Bools:
    """The cells with no value. A word such as NA is a value where it is one of the levels."""
    if column is None:
        return gaps_among_words(raw)
    return raw.gaps & np.isnan(positions(raw, column)[0]) if column.levels and raw.gaps.any() else raw.gaps


def gap_error(table: Table, raw: RawColumn, gaps: Bools, *remedy: str | Option) -> InputError:
    cell = raw.cells[int(gaps.argmax())]
    return table.faults(raw, gaps, f"the value is missing{'' if cell is None else f' ({quoted(cell)})'}. ", *remedy)

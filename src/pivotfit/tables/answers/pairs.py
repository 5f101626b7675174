"""A row for each question, which names its items: left and right, winner and loser, or option_1 to option_4."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pivotfit.arrays import Bools, Ints
from pivotfit.names import quoted
from pivotfit.tables.answers.comparisons import Pairs
from pivotfit.tables.answers.option_items import find_items, named_items, warn_of_no_metrics
from pivotfit.tables.answers.outcomes import TIE, chosen_options, read_grades, two_sided
from pivotfit.tables.answers.roles import Roles
from pivotfit.tables.items import Items
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.problems import Problems
from pivotfit.tables.table import RawColumn


def read_pairs(roles: Roles, items: Items | None, options: ReadOptions) -> tuple[Items, Pairs]:
    table, problems = roles.table, Problems(roles.table.source)
    sides = roles.sides()
    if winner_first := bool(roles.winner_and_loser()) and (not sides or "loser" in roles.given):
        sides = roles.winner_and_loser()
    roles.use(*sides, *roles.winner_and_loser())
    if items is None:
        items = named_items(table, sides)
        warn_of_no_metrics(table)
    offered = np.column_stack([side.cells.is_not_null().to_numpy() | (len(sides) == 2) for side in sides])
    shown = np.zeros(offered.shape, dtype=np.int64)
    for place, (side, rows) in enumerate(zip(sides, offered.T, strict=True)):
        with problems.collecting():
            own = (table, side) if rows.all() else (table.take(rows), side.take(rows))
            shown[rows, place] = find_items(*own, items)
    names = [side.name for side in sides]
    with problems.collecting():
        if winner_first:
            pairs = _margins(roles, options)
        elif len(sides) == 2:
            pairs = two_sided(roles, names, sides, options)
        else:
            pairs = pick_one(roles, names, sides, shown, offered)
    problems.check()
    return items, (placed(pairs, shown) if len(sides) == 2 else pairs)


def placed(pairs: Pairs, shown: Ints) -> Pairs:
    """`pairs` between the two items that `shown` (rows, 2) has for each row."""
    return replace(pairs, left=shown[pairs.position, 0], right=shown[pairs.position, 1])


def pick_one(roles: Roles, names: Sequence[str], sides: Sequence[RawColumn], shown: Ints, offered: Bools) -> Pairs:
    """The pairs of a table in which each row chooses among the items `shown` (rows, options) that are `offered`."""
    table, choice = roles.table, roles.choice()
    if choice is None:
        raise table.lacks("no column that names the chosen option", 'Name that column "choice".')
    roles.use(choice)
    picked = chosen_options(table, roles.decoded(choice), names, sides)
    if (absent := (picked != TIE) & ~offered[np.arange(len(picked)), picked]).any():
        cell = quoted(choice.cells[int(absent.argmax())])
        raise table.faults(choice, absent, f"{cell} is chosen, but has no values. Fill them in or remove the row.")
    row, option = np.nonzero(offered)
    return Pairs.from_ranks(table, row, shown[offered], (option != picked[row]).astype(np.int64), row)


def _margins(roles: Roles, options: ReadOptions) -> Pairs:
    """By how much each winner won: by 1, unless there is a grade."""
    table, column = roles.table, roles.find("grade")
    rows = np.arange(len(table.rows))
    if column is None:
        return Pairs(rows, rows, rows, np.ones_like(rows))
    roles.use(column)
    grades, scale = read_grades(table, column, options)
    if (lost := grades < 0).any():
        cell = quoted(column.cells[int(lost.argmax())])
        raise table.faults(column, lost, f"the grade {cell} says that the winner lost. Swap the items or correct it.")
    return Pairs(rows, rows, rows, grades, scale)

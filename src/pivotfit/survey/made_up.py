"""Questions made up from criteria alone: two options that differ in two criteria, and are alike in all else.

Each option is an item with every other criterion at its first level. The objective is a sum, so the level at which
the two are alike has no bearing on the answer, and the experts are not shown it.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, permutations, product

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.names import folded, match_name, quoted
from pivotfit.tables.cells.levels import is_unordered, ordered
from pivotfit.tables.columns import Column
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import Items, read_items

MAX_CRITERIA = 20
MAX_LEVELS = 10


def criteria_items(
    levels: Mapping[str, Sequence[object]], unordered: Collection[str] | None, stored: Sequence[Column], answered: bool
) -> Items:
    """The items for these criteria, on top of those that a survey has `stored`, which keep their order and spelling.

    Until the survey is `answered`, a list of two or more criteria drops the stored ones that it leaves out.
    """
    listed = {folded(name): ordered(name, words) for name, words in levels.items() if not is_unordered(words)}
    criteria = {folded(old.name): old for old in stored if answered or len(listed) < 2 or folded(old.name) in listed}
    if unordered is None:
        unordered = [column.name for column in criteria.values() if column.kind == "category"]
    for key, column in listed.items():
        criteria[key] = replace(criteria.get(key, column), levels=column.levels)
    for name in (said_unordered := [name for name, words in levels.items() if is_unordered(words)]):
        if folded(name) not in criteria:
            problem = f"With no table of items, list the levels of {quoted(name)}, and name it in "
            raise InputError(problem, Option("unordered"), ".")
    return made_up_items({each.name: each.levels for each in criteria.values()}, [*unordered, *said_unordered])


def made_up_items(levels: Mapping[str, Sequence[object]], unordered: Collection[str] = ()) -> Items:
    """Every option that leaves the first level of at most two criteria. `levels` lists each from the worst."""
    names = list(levels)
    if not 2 <= len(names) <= MAX_CRITERIA:
        raise InputError(
            f"With no table of items, give 2 to {MAX_CRITERIA} criteria, each with ", Option("levels"), "."
        )
    for name, words in levels.items():
        if not 2 <= len(words) <= MAX_LEVELS:
            raise InputError(f"Give {quoted(name)} 2 to {MAX_LEVELS} levels, not {len(words)}.")
    changes = [
        dict(zip(changed, words, strict=True))
        for count in (0, 1, 2)
        for changed in combinations(names, count)
        for words in product(*(levels[name][1:] for name in changed))
    ]
    ids = [", ".join(f"{name}: {word}" for name, word in change.items()) or "first levels" for change in changes]
    table = {name: [change.get(name, words[0]) for change in changes] for name, words in levels.items()}
    items = read_items({"id": ids} | table, ReadOptions(id="id", columns=names, levels=levels))
    categories = {match_name(name, names, "criterion") for name in unordered}
    columns = [replace(each, kind="category") if k in categories else each for k, each in enumerate(items.columns)]
    return replace(items, source="the criteria", columns=tuple(columns), made_up=True)


def trade_offs(columns: Sequence[Column], values: Floats, costs: Collection[str]) -> Ints:
    """(pairs, 2) the rows of `made_up_items` that differ in two criteria, where neither is sure to be the better.

    If every criterion has just a worse and a better level, those tell only the differences between the weights. Then
    the pairs that differ in one criterion are asked too, since their grades tell each weight's size.
    """
    pairs = []
    if all(column.kind == "ordered" and len(column.levels) == 2 for column in columns):
        changed = np.count_nonzero(values, axis=1)
        pairs.append(np.column_stack(np.broadcast_arrays(changed.argmin(), np.flatnonzero(changed == 1))))
    for one, other in combinations(range(len(columns)), 2):
        rows = np.flatnonzero(~np.delete(values, [one, other], axis=1).any(axis=1))
        row_of = np.empty((len(columns[one].levels), len(columns[other].levels)), dtype=np.int64)
        row_of[values[rows, one].astype(int), values[rows, other].astype(int)] = rows
        a, b = np.array(list(combinations(range(row_of.shape[0]), 2))).T
        c, d = np.array(list(permutations(range(row_of.shape[1]), 2))).T
        if columns[one].kind == columns[other].kind == "ordered":
            agree = (columns[one].name in costs) == (columns[other].name in costs)
            c, d = c[(c > d) == agree], d[(c > d) == agree]
        pairs.append(np.column_stack([row_of[np.ix_(a, c)].ravel(), row_of[np.ix_(b, d)].ravel()]))
    return np.concatenate(pairs)

"""Plans as tables: their metrics for the experts, and their solutions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from pydantic_core import to_json

from pivotfit.names import folded
from pivotfit.objective.embedding.score import Criteria
from pivotfit.planning.metrics import Plan
from pivotfit.tables.declarations import with_declarations
from pivotfit.tables.panel import Items

Table: TypeAlias = dict[str, list[Any]]

# Experts read the numbers, so they keep this many digits of a metric's range, and at least their whole part.
_DIGITS = 5


def items_table(plans: Sequence[Plan], criteria: Criteria, earlier: Items | None) -> Mapping[str, Sequence[Any]]:
    """Below any `earlier` items, and with the columns that tell `ask` and `learn` the costs and the order of levels."""
    table = metric_table(plans, criteria)
    return with_declarations(_joined(earlier, table) if earlier else table, criteria.columns.values(), criteria.costs)


def metric_table(plans: Sequence[Plan], criteria: Criteria) -> Table:
    """A row for each plan, with yes or no in the objective's words."""
    table: Table = {"id": [plan.id for plan in plans]}
    for name, column in criteria.columns.items():
        values: list[Any] = [plan.metrics[name] for plan in plans]
        if column.kind == "yes_no":
            table[name] = [column.cell(round(value)) for value in values]
        else:
            table[name] = values if column.in_words or not values else _rounded(values)
    return table


def solution_table(plans: Sequence[Plan]) -> Table:
    """A row for each column of the program, or each key of a solver's answer, and a column for each plan."""
    keys = list(dict.fromkeys(key for plan in plans for key in plan.solution))
    return {"column": list(map(str, keys))} | {plan.id: [_cell(plan.solution.get(k)) for k in keys] for plan in plans}


def own_table(rows: Sequence[Sequence[str]]) -> Table:
    """A solver's table by column. Its header may repeat a name, as a roster does its weekdays."""
    header, *body = rows
    return {name + " " * header[:k].count(name): [row[k] for row in body] for k, name in enumerate(header)}


def json_text(value: object) -> str:
    """A solver's solution may hold anything: arrays become lists, and what JSON has no form for becomes text."""

    def plain(other: object) -> object:
        return other.tolist() if isinstance(other, np.ndarray | np.generic) else str(other)

    return to_json(value, inf_nan_mode="null", bytes_mode="base64", fallback=plain).decode()


def _cell(value: object) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    return value if value is None or isinstance(value, int | float | str) else json_text(value)


def _rounded(values: list[float]) -> list[Any]:
    size = max(values) - min(values) or abs(values[0]) or 1.0
    return _whole([round(value, max(_DIGITS - math.ceil(math.log10(size)), 0)) for value in values])


def _whole(values: list[Any]) -> list[Any]:
    """A column of whole numbers as integers, so that the experts see 4 and not 4.0."""
    is_whole = all(isinstance(value, int | float) and value % 1 == 0 for value in values)
    return list(map(int, values)) if is_whole else values


def _joined(items: Items, new: Table) -> Table:
    old: Table = {"id": list(map(str, items.ids))} | {role: list(texts) for role, texts in items.texts.items()}
    old |= {name: items.cells(name) for name in items.metrics}
    added = {folded(name): values for name, values in new.items()}
    return {name: _whole(values + added.get(folded(name), [None] * len(new["id"]))) for name, values in old.items()}

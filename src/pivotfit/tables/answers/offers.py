"""A table of choices that is to be predicted: which options each question offers. It needs no answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.tables.answers.experts import read_experts
from pivotfit.tables.answers.long import is_constant, on_offer, questions_of, require_different_options
from pivotfit.tables.answers.option_items import OPTION
from pivotfit.tables.answers.outcomes import read_counts
from pivotfit.tables.answers.roles import Roles
from pivotfit.tables.answers.wide import stacked, wide_with
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.table import RawColumn, Table


@dataclass(frozen=True)
class Offers:
    """n options that are on offer."""

    table: Table  # a row for each, with its metrics
    names: RawColumn | None
    question: Ints  # (n,) from 0
    numbers: RawColumn | None  # the user's own name for each one's question
    counts: Ints  # (n,) how many choosers each one's question stands for
    shape: tuple[int, ...]  # of the user's table: (rows,) if it is long, and (rows, options) if it is wide
    places: Ints  # (n,) in that shape, flattened
    has_questions: bool = True  # False for a plain list of items, which is taken for one question

    def laid_out(self, values: Floats) -> Floats:
        """`values` (n,) in the shape of the user's table, with 0 for an option that is not on offer."""
        laid = np.zeros(self.shape)
        laid.flat[self.places] = values
        return laid


def read_offers(table: Table, metrics: Sequence[str], options: ReadOptions) -> Offers:
    """`metrics` are the model's. A role whose column the table lacks is left to the usual names."""
    table.require_rows()
    given = options.roles or {}
    kept = {role: name for role, name in given.items() if table.has(name)}
    options = replace(options, roles=kept, columns=metrics, traits=[name for name in metrics if table.has(name)])
    roles = Roles(table, options)
    if wide := wide_with(roles, metrics):
        if "available" in given and wide.has(given["available"]):
            roles.availability = given["available"]
        stack = stacked(roles, wide, np.zeros((len(table.rows), len(wide.options)), dtype=bool), options)
        row, numbers = np.nonzero(stack.offered)[0], roles.find("question")
        counts = _counts(roles, np.arange(len(table.rows)))[row]
        shown, places = _with_names(stack.table, stack.names), np.flatnonzero(stack.offered)
        return Offers(shown, stack.names, row, numbers and numbers.take(row), counts, stack.offered.shape, places)

    numbers, names, who = roles.find("question"), roles.find("option"), roles.find("expert")
    starts, question = questions_of(roles, read_experts(table, who)[1])
    if names and (numbers or who or "question" in given):
        require_different_options(table, question, names)
    rows = np.flatnonzero(on_offer(roles, np.zeros(len(question), dtype=bool), options))
    numbers, names = numbers or who, names and roles.decoded(names).take(rows)
    return Offers(
        _with_names(table.take(rows), names),
        names,
        question[rows],
        numbers and numbers.take(rows),
        _counts(roles, starts[question])[rows],
        question.shape,
        rows,
        has_questions=numbers is not None,
    )


def _with_names(table: Table, names: RawColumn | None) -> Table:
    """With the options' names as the category that holds their constants."""
    if names is None:
        return table
    others = tuple(column for column in table.columns if column.name != names.name)
    is_taken = replace(table, columns=others).has(OPTION)
    return replace(table, columns=(*others, names if is_taken else replace(names, name=OPTION)))


def _counts(roles: Roles, first_of_question: Ints) -> Ints:
    count = roles.given.get("count")
    if count is None or not is_constant(count, first_of_question):
        return np.ones_like(first_of_question)
    return read_counts(roles.table, [count])[:, 0]

"""A table of choices that is to be predicted: which options each question offers. It needs no answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.tables.answers.experts import read_experts
from pivotfit.tables.answers.inapplicable import with_zeros
from pivotfit.tables.answers.long import on_offer, questions_of, require_different_options
from pivotfit.tables.answers.option_items import OPTION, is_constant
from pivotfit.tables.answers.outcomes import read_counts
from pivotfit.tables.answers.roles import Roles
from pivotfit.tables.answers.wide import stacked, wide_with
from pivotfit.tables.columns import Column
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.table import RawColumn, Table


@dataclass(frozen=True)
class Offers:
    """n options that are on offer."""

    table: Table  # a row for each, with its metrics
    names: RawColumn | None
    question: Ints  # (n,) from 0
    labels: dict[str, RawColumn]  # the user's columns for the "expert" and the "question"; none in a list of items
    counts: Ints  # (n,) how many choosers each one's question stands for
    offered: Bools  # which of the user's options these are: (rows,) if the table is long, or else (rows, options)

    @property
    def has_questions(self) -> bool:
        """False for a plain list of items, which is taken for one question."""
        return bool(self.labels) or self.offered.ndim == 2

    def laid_out(self, values: Floats) -> Floats:
        """`values` (n,) in the shape of the user's table, with 0 for an option that is not on offer."""
        laid = np.zeros(self.offered.shape)
        laid[self.offered] = values
        return laid


def read_offers(table: Table, columns: Sequence[Column], options: ReadOptions) -> Offers:
    """`columns` are the model's. A role whose column the table lacks is left to the usual names."""
    table.require_rows()
    given, metrics = options.roles or {}, [column.name for column in columns]
    kept = {role: name for role, name in given.items() if table.has(name)}
    options = replace(options, roles=kept, columns=metrics, traits=[name for name in metrics if table.has(name)])
    roles = Roles(table, options)
    labels = {role: column for role in ("expert", "question") if (column := roles.find(role))}
    names: RawColumn | None
    if wide := wide_with(roles, columns):
        if "available" in given and wide.has(given["available"]):
            roles.availability = given["available"]
        stack = stacked(roles, wide, np.zeros((len(table.rows), len(wide.options)), dtype=bool), options)
        starts = question = np.arange(len(table.rows))
        offered, rows = stack.offered, np.nonzero(stack.offered)[0]
        shown, names = stack.table, stack.names
    else:
        starts, question = questions_of(roles, read_experts(table, labels.get("expert"))[1])
        if (named := roles.find("option")) and (labels or "question" in given):
            require_different_options(table, question, named)
        offered = on_offer(roles, np.zeros(len(question), dtype=bool), options)
        rows = np.flatnonzero(offered)
        shown, names = table.take(rows), named and roles.decoded(named).take(rows)
    labels = {role: column.take(rows) for role, column in labels.items()}
    counts = _counts(roles, starts[question])[rows]
    shown = with_zeros(shown, names, options.inapplicable or {}) if names else shown
    return Offers(_with_names(shown, names), names, question[rows], labels, counts, offered)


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

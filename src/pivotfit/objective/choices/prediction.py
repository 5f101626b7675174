"""The logit's chances for the options of new questions, and the market shares that follow."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.tables.answers.offers import Offers, read_offers
from pivotfit.tables.cells.ids import as_text
from pivotfit.tables.features import read_columns
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.sources import TableLike, open_table
from pivotfit.tables.table import Table

if TYPE_CHECKING:
    from pivotfit.objective.result import Objective


@dataclass(frozen=True, eq=False)
class ChoicePrediction:
    """Each array has an entry for each of the options that are on offer."""

    offers: Offers
    scores: Floats
    chances: Floats
    names: list[str] | None

    @classmethod
    def of(cls, objective: "Objective", table: TableLike | Table, options: ReadOptions) -> Self:
        return cls._of_offers(objective, _offers(objective, table, options), options)

    @classmethod
    def _of_offers(cls, objective: "Objective", offers: Offers, options: ReadOptions) -> Self:
        assert objective.noise
        rows = read_columns(offers.table, objective.columns_in_use, options)
        scores, names = objective.score(rows), None
        if offers.names:
            names = as_text(offers.names.cells).fill_null("").to_list()
        elif not offers.has_questions:
            names = list(map(str, offers.table.rows if rows.ids is None else rows.ids))
        return cls(offers, scores, chances(scores / objective.noise, offers.question), names)

    @cached_property
    def shares(self) -> dict[str, float]:
        """Each option's mean chance over the choosers, the greatest first. Empty if the options have no names."""
        if self.names is None:
            return {}
        names, option = np.unique(self.names, return_inverse=True)
        totals = np.bincount(option, self.chances * self.offers.counts)
        return {str(names[k]): float(totals[k] / totals.sum()) for k in np.argsort(-totals, kind="stable")}

    @property
    def columns(self) -> dict[str, list[Any]]:
        offers, best = self.offers, np.zeros(self.offers.question.max() + 1)
        np.maximum.at(best, offers.question, self.chances)
        columns = {
            "row": offers.table.rows.tolist(),
            **{role: column.as_written().tolist() for role, column in offers.labels.items()},
            "option": self.names,
            "score": self.scores.tolist(),
            "probability": self.chances.tolist(),
            "most likely": (self.chances == best[offers.question]).tolist(),
        }
        return {name: cells for name, cells in columns.items() if cells is not None}


def predict_choices(objective: "Objective", table: TableLike | Table, options: ReadOptions) -> ChoicePrediction | None:
    """None unless the objective is a logit and the table holds questions."""
    if objective.choices is None or not (offers := _offers(objective, table, options)).has_questions:
        return None
    return ChoicePrediction._of_offers(objective, offers, options)


def chances(utilities: Floats, question: Ints) -> Floats:
    """exp(utility), over its sum for the options of the same question."""
    best = np.full(question.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, question, utilities)
    odds = np.exp(utilities - best[question])
    return np.asarray(odds / np.bincount(question, odds)[question])


def _offers(objective: "Objective", table: TableLike | Table, options: ReadOptions) -> Offers:
    if (model := objective.choices) is None:
        raise InputError("Chances of being chosen need the logit. Learn it with ", Option("method", "logit"), ".")
    found = open_table(table, "choices", options, every_row=True)
    for role, name in (options.roles or {}).items():
        if role != "available":
            found.require(name, "Check ", Option("roles"), ".")
    options = replace(options, roles=model.roles | dict(options.roles or {}), codes=options.codes or model.codes)
    offers = read_offers(found, objective.columns, replace(options, inapplicable=model.inapplicable))
    if not len(offers.question):
        raise InputError(f"{found.source} has no option that is on offer. Check the column of availability.")
    return offers

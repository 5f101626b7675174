"""The score as a points table: no entry is under 0, and the best possible item has 100."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import InputError
from pivotfit.objective.terms import Terms
from pivotfit.tables.columns import Column
from pivotfit.tables.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Points:
    """Of `weights` (..., T) on `terms`."""

    terms: Terms
    weights: Floats

    def table(self) -> dict[str, dict[str | float, Any]]:
        """For each criterion, the points (...) of its levels or of its listed values."""
        table: dict[str, dict[str | float, Any]] = {}
        for name, worth in self._worth.items():
            column = self.terms.column(name)
            keys: list[str | float] = list(column.levels or self._listed[column.name].tolist())
            points = np.moveaxis(self.scale[..., None] * worth, -1, 0)
            table[name] = dict(zip(keys, points.tolist() if points.ndim == 1 else points, strict=True))
            if name != column.name and not column.levels:  # an interaction is straight
                table[name] = {key: table[name][key] for key in (keys[0], keys[-1])}
        return table

    def of_items(self, items: Dataset) -> dict[str, Floats]:
        """For each criterion, the points (..., n) that it gives each row."""
        parts = {}
        for name, worth in self._worth.items():
            column = self.terms.column(name)
            x = items.values[:, items.names.index(column.name)]
            if column.levels:
                parts[name] = worth[..., x.astype(np.int64)]
            else:
                scores = self.terms.contribution(name, np.r_[self._listed[column.name][0], x], self.weights)
                parts[name] = worth[..., :1] + scores[..., 1:] - scores[..., :1]
        for term in self.terms.terms:
            if term.when:
                parts[term.name] = parts[term.name] * term.when.holds(items)
        return {name: self.scale[..., None] * part for name, part in parts.items()}

    @cached_property
    def scale(self) -> Floats:
        """(...) the points for one unit of score. The best item is sought at each mix of the levels in conditions."""
        conditions = {term: term.when for term in self.terms.terms if term.when}
        counts = {when.column.name: len(when.column.levels) for when in conditions.values()}
        blank = {name: np.zeros((*self.weights.shape[:-1], len(x))) for name, x in self._listed.items()}
        totals = []
        for levels in product(*map(range, counts.values())):
            level_of = dict(zip(counts, levels, strict=True))
            worth = {name: self._worth.get(name, 0.0) + nothing for name, nothing in blank.items()}
            for term, when in conditions.items():
                if when.by_level[level_of[when.column.name]]:
                    worth[term.metric] = worth[term.metric] + self._worth[term.name]
            best = [own[..., level_of[name]] if name in level_of else own.max(axis=-1) for name, own in worth.items()]
            totals.append(np.sum(best, axis=0))
        return np.asarray(100 / np.max(totals, axis=0))

    @cached_property
    def _worth(self) -> dict[str, Floats]:
        """(..., listed) above the criterion's worst. An interaction's worst goes to the levels of its condition."""
        terms = self.terms
        listed = {name: self._listed[terms.column(name).name] for name in terms.metrics}
        worth = {name: terms.contribution(name, x, self.weights) for name, x in listed.items()}
        for term in terms.terms:
            if term.when and term.when.column.name in worth:
                worth[term.when.column.name] += worth[term.name].min(axis=-1, keepdims=True) * term.when.by_level
        return {name: own - own.min(axis=-1, keepdims=True) for name, own in worth.items()}

    @cached_property
    def _listed(self) -> dict[str, Floats]:
        return {column.name: listed_values(self.terms, column) for column in self.terms.columns}


def listed_values(terms: Terms, column: Column) -> Floats:
    """All levels; or a number's ends, with enough values between them that straight lines give the rest."""
    if column.levels:
        return np.arange(len(column.levels), dtype=np.float64)
    if column.name not in terms.spans:
        raise InputError("The saved model is too old to hold the metrics' ranges, which points need. Refit it.")
    low, high = terms.spans[column.name]
    inner = [x for term in terms.terms if term.metric == column.name for x in term.transform.bends(low, high)]
    return np.unique([low, high, *(x for x in inner if low < x < high)])

"""Rivals to an objective's form: each adds one interaction, one product of two numbers, or bends in the numbers.

All are measured against one fit of the likelihood, in which every weight may have either sign.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, permutations
from typing import Self

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.names import quoted
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.likelihood.laplace import Mode
from pivotfit.objective.terms import Condition, Term, Terms
from pivotfit.objective.transforms import Transform
from pivotfit.tables.columns import Column
from pivotfit.tables.panel import Comparisons, Items

# A sample of so many questions stands for a larger panel.
MOST_QUESTIONS = 5_000

# No rival is tried for an objective with more weights, or on a criterion with more levels.
MOST_WEIGHTS, _MOST_LEVELS = 300, 12

# The rivals on the criteria of most influence are tried, up to so many columns in all.
_MOST_COLUMNS = 250

_BENDS = (0.25, 0.5, 0.75)  # quantiles of the items


@dataclass(frozen=True)
class Rival:
    values: Callable[[Ints], Floats]  # its columns, for these rows of the items
    words: str  # what it supposes
    term: Term | None = None  # if an objective can hold it


@dataclass(frozen=True, eq=False)
class Baseline:
    """The `mode` on the columns of `terms`, each divided by its `spread`, for the pairs of items `left` and `right`."""

    terms: Terms
    items: Items
    left: Ints
    right: Ints
    spread: Floats
    mode: Mode

    @classmethod
    def of(cls, terms: Terms, items: Items, comparisons: Comparisons, evidence: Evidence) -> Self:
        rows = evidence.sample(MOST_QUESTIONS)
        sample = evidence.take(rows)
        spread = sample.spread()
        mode = Mode.of(replace(sample, diff=sample.diff / np.where(spread > 0, spread, 1.0)))
        return cls(terms, items, comparisons.left[rows], comparisons.right[rows], spread, mode)

    def differences(self, values: Callable[[Ints], Floats]) -> tuple[Floats, Floats]:
        """The answers on further columns: standardised, and the spread that they were divided by."""
        diff = values(self.left) - values(self.right)
        spread = np.sqrt(np.mean(diff**2, axis=0))
        return diff / np.where(spread > 0, spread, 1.0), spread

    def rivals(self) -> list[Rival]:
        terms = self.terms
        weights = np.abs(self.mode.weights[: len(self.spread)])
        share = dict(zip(terms.metrics, terms.shares(weights, self.mode.evidence).tolist(), strict=True))
        columns = [column for column in terms.columns_in_use if len(column.levels) <= _MOST_LEVELS]
        columns.sort(key=lambda column: -share[column.name])
        bends = {c.name: bend for c in columns[: _MOST_COLUMNS // 25] if (bend := self._bend(c))}
        rivals = list(bends.values())
        if len(bends) > 1:
            rivals.append(Rival(partial(_side_by_side, list(rivals)), "every number may bend"))
        room = _MOST_COLUMNS - sum(rival.values(self.left[:1]).shape[1] for rival in rivals)
        for pair in sorted(combinations(columns[:25], 2), key=lambda pair: -share[pair[0].name] * share[pair[1].name]):
            own = self._of_pair(*pair)
            if (room := room - sum(rival.term.width if rival.term else 1 for rival in own)) < 0:
                break
            rivals += own
        return rivals

    def _of_pair(self, one: Column, other: Column) -> list[Rival]:
        words = f"{quoted(one.name)} and {quoted(other.name)} interact"
        if not (one.levels or other.levels):
            return [Rival(partial(_product, self._values(one), self._values(other)), words)]
        found = (term for pair in permutations((one, other)) for term in interactions_of(self.terms, *pair))
        return [Rival(partial(term.values, self.items), words, term) for term in found if term not in self.terms.terms]

    def _bend(self, column: Column) -> Rival | None:
        if column.levels:
            return None
        x, (low, high) = self._values(column), self.terms.spans[column.name]
        knots = np.unique(np.quantile(x[:: 1 + len(x) // MOST_QUESTIONS], _BENDS, method="nearest"))
        knots = knots[(knots > low) & (knots < high)]
        words = f"{quoted(column.name)} may bend"
        return Rival(lambda rows: np.maximum(x[rows, None] - knots, 0.0), words) if len(knots) else None

    def _values(self, column: Column) -> Floats:
        return self.items.values[:, self.items.names.index(column.name)]


def interactions_of(terms: Terms, metric: Column, gate: Column) -> Iterator[Term]:
    """`metric` counts for more at one level of the category `gate`, or from one of its levels on to its best."""
    if metric.kind == "category":
        return
    conditions: list[tuple[str, ...]]
    if gate.kind == "category":
        conditions = [(level,) for level in gate.levels[len(gate.levels) <= 2 :]]
    else:
        steps = range(1, len(gate.levels))
        conditions = [gate.levels[:step] if gate.name in terms.costs else gate.levels[step:] for step in steps]
    is_cost = metric.name in terms.costs
    worst = ends_of(terms, metric)[is_cost]
    for levels in conditions:
        yield Term(metric.name, steps_of(metric), is_cost, Condition(gate, levels), worst)


def steps_of(column: Column) -> Transform:
    """The transform of a metric inside an interaction."""
    return Transform("ordered", levels=column.levels) if column.in_words else Transform("linear")


def ends_of(terms: Terms, column: Column) -> tuple[float, float]:
    return (0.0, len(column.levels) - 1.0) if column.levels else terms.spans[column.name]


def _product(x: Floats, y: Floats, rows: Ints) -> Floats:
    """From the first item's values, which keeps it apart from the two numbers themselves."""
    return np.asarray((x[rows] - x[0]) * (y[rows] - y[0]))[:, None]


def _side_by_side(rivals: list[Rival], rows: Ints) -> Floats:
    return np.hstack([rival.values(rows) for rival in rivals])

"""The terms of an objective, the paper's (24). A term is a transform of a metric, and has one column or several.

A criterion is a metric, or an interaction: a term that counts only at some levels of another metric.
Where a method takes `weights` of shape (..., T), it takes one vector or a stack.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.names import quoted
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.transforms import Transform
from pivotfit.tables.columns import Column
from pivotfit.tables.dataset import Dataset

Ranges: TypeAlias = Mapping[str, tuple[float, float]]

# Two transforms whose correlation is this close to 1 are the same on these items, as x and x² are on a flag.
_SAME = 1e-12

_ALL = slice(None)


@dataclass(frozen=True)
class Condition:
    """An item is at one of these `levels` of a column in words, or of a yes/no."""

    column: Column
    levels: tuple[str, ...]

    def __str__(self) -> str:
        others = [level for level in self.column.levels if level not in self.levels]
        if len(others) == 1 and len(self.levels) > 2:
            return f"{self.column.name} is not {others[0]}"
        return f"{self.column.name} is {' or '.join(self.levels)}"

    @cached_property
    def by_level(self) -> Bools:
        return np.array([level in self.levels for level in self.column.levels])

    def holds(self, table: Dataset, rows: Ints | slice = _ALL) -> Bools:
        return self.by_level[table.values[rows, table.names.index(self.column.name)].astype(np.int64)]


@dataclass(frozen=True)
class Term:
    """An interaction counts only `when` its condition holds, and is 0 at the metric's value `origin`.

    Weights are never negative, so a term of `either_sign` has each column twice, the second time negated.
    """

    metric: str
    transform: Transform
    is_cost: bool
    when: Condition | None = None
    origin: float = 0.0
    either_sign: bool = False

    @property
    def name(self) -> str:
        """Of its criterion."""
        return self.metric if self.when is None else f"{self.metric} where {self.when}"

    @property
    def width(self) -> int:
        return self.transform.width * (1 + self.either_sign)

    @property
    def is_signed(self) -> bool:
        """Whether it has a direction, so that each weight means something by itself."""
        return not (self.either_sign or (self.transform.levels and self.transform.name == "category"))

    def columns(self, x: Floats) -> Floats:
        """(n, width) the transform of the raw values, and then the sign of a cost, where any condition holds."""
        columns = self.transform.columns(x)
        if self.when:
            columns = columns - self.transform.columns(np.array([self.origin]))
        if self.either_sign:
            return np.hstack([columns, -columns])
        return -columns if self.is_cost else columns

    def coefficients(self, weights: Floats) -> Floats:
        """(..., transform.width) of the transform's own columns, with their signs."""
        if self.either_sign:
            return weights[..., : self.transform.width] - weights[..., self.transform.width :]
        return -weights if self.is_cost else weights

    def worth(self, weights: Floats) -> Floats:
        """(..., levels) what each level of a criterion in words adds to the score, from its own weights."""
        return weights @ self.columns(np.arange(len(self.transform.levels), dtype=np.float64)).T

    def size(self, weights: Floats) -> Floats:
        """(...) its weight: a shape's steepest slope, or the best level less the worst."""
        if self.transform.levels:
            return np.asarray(np.ptp(self.worth(weights), axis=-1))
        return np.asarray(np.abs(self.coefficients(weights)).sum(axis=-1))

    def values(self, table: Dataset, rows: Ints | slice = _ALL) -> Floats:
        """(rows, width) from a table that has its columns. A value outside the transform's domain is refused."""
        x = table.values[rows, table.names.index(self.metric)]
        columns = self.columns(x)
        if not np.isfinite(columns).all():
            row = int(np.isfinite(columns).all(axis=1).argmin())
            raise InputError(
                f"{table.source}, row {table.rows[rows][row]}, column {quoted(self.metric)}: the transform "
                f"{quoted(self.transform.name)} takes only {self.transform.domain}, not {x[row]:g}. "
                "Correct the value, or fit this metric without that transform."
            )
        return columns * self.when.holds(table, rows)[:, None] if self.when else columns

    def scores(self, table: Dataset, weights: Floats) -> Floats:
        """(..., n) `weights @ values(table).T`. Levels are looked up, so memory does not grow with their number."""
        if not self.transform.levels:
            return weights @ self.values(table).T
        worth = self.worth(weights)[..., table.values[:, table.names.index(self.metric)].astype(np.int64)]
        return worth * self.when.holds(table) if self.when else worth


@dataclass(frozen=True)
class Terms:
    """Some terms on the metrics `columns`. Their T columns stand side by side, in the terms' order.

    `spans` has each number's least and greatest value among the items. `traits` are the columns that describe who
    chooses: they are the same for all of a question's options, and so count only in interactions.
    """

    columns: tuple[Column, ...]
    terms: tuple[Term, ...]
    spans: Ranges
    traits: tuple[str, ...] = ()

    @classmethod
    def candidates(
        cls,
        items: Dataset,
        costs: Sequence[str],
        wanted: Sequence[Sequence[str | Callable[[Any], Any]]] | None = None,
        *,
        concave_only: bool = False,
    ) -> Self:
        """`wanted` holds the transforms of each metric, which only numbers take. By default they are linear."""
        terms: list[Term] = []
        spans = spans_of(items.columns, items.values)
        for k, column in enumerate(items.columns):
            x, is_cost = items.values[:, k], column.name in costs
            own = [Term(column.name, each, is_cost) for each in _transforms(column, x, wanted[k] if wanted else ())]
            if column.kind == "category" and is_cost:
                problem = f"{quoted(column.name)} is a category, so it has no order to minimize. Give it one with "
                raise InputError(problem, Option("levels"), ", or take it out of ", Option("minimize"), ".")
            if concave_only and not column.levels:
                own = [term for term in own if _is_concave(term, *spans[column.name])]
            terms += own or [Term(column.name, Transform("linear"), is_cost)]
        return cls(items.columns, tuple(terms), spans)

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def metrics(self) -> tuple[str, ...]:
        """The K criteria: the columns but the traits, and then the interactions."""
        own = (column.name for column in self.columns if column.name not in self.traits)
        return (*own, *(term.name for term in self.interactions))

    @property
    def interactions(self) -> list[Term]:
        return [term for term in self.terms if term.when]

    @property
    def costs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(term.metric for term in self.terms if term.is_cost))

    @property
    def columns_in_use(self) -> tuple[Column, ...]:
        used = {term.metric for term in self.terms} | {term.when.column.name for term in self.terms if term.when}
        return tuple(column for column in self.columns if column.name in used)

    def column(self, criterion: str) -> Column:
        """The column whose levels or values earn the criterion's points."""
        metric = next((term.metric for term in self.interactions if term.name == criterion), criterion)
        return self._by_name[metric]

    @property
    def term_of(self) -> Ints:
        """(T,) the term that each column belongs to."""
        return np.repeat(np.arange(len(self)), [term.width for term in self.terms])

    @property
    def metric_of_term(self) -> Ints:
        place = {metric: k for k, metric in enumerate(self.metrics)}
        return np.array([place[term.name] for term in self.terms], dtype=np.int64)

    @property
    def metric_of(self) -> Ints:
        """(T,) the criterion that each column belongs to."""
        return self.metric_of_term[self.term_of]

    def named(self, columns: Bools) -> list[str]:
        """The criteria that own any of these columns."""
        return [self.metrics[k] for k in np.unique(self.metric_of[columns])]

    def take(self, terms: Bools) -> Self:
        return replace(self, terms=tuple(term for term, kept in zip(self.terms, terms, strict=True) if kept))

    def in_use(self, weights: Floats) -> tuple[Self, Floats]:
        """The interactions and the other terms that have weight, and their part of `weights` (T,)."""
        kept = (np.bincount(self.term_of, weights) > 0) | [term.when is not None for term in self.terms]
        return self.take(kept), weights[kept[self.term_of]]

    def without_functions(self) -> Self:
        """The same layout of columns, which can be pickled but no longer evaluated."""
        return replace(self, terms=tuple(replace(t, transform=replace(t.transform, function=None)) for t in self.terms))

    def paired(self, weights: Floats) -> Iterator[tuple[Term, Floats]]:
        """Each term with a view of its own part of `weights` (..., T)."""
        ends = np.cumsum([term.width for term in self.terms])
        return zip(self.terms, np.split(weights, ends[:-1], axis=-1), strict=True)

    def values(self, table: Dataset, rows: Ints | slice = _ALL) -> Floats:
        """(rows, T) from a table that has the columns in use."""
        if self._signs is not None and table.names == self.metrics:
            return table.values[rows] * self._signs
        return np.hstack([term.values(table, rows) for term in self.terms])

    def scores(self, table: Dataset, weights: Floats) -> Floats:
        """(..., n) `weights @ values(table).T`, without that matrix."""
        if self._signs is not None and table.names == self.metrics:
            return weights * self._signs @ table.values.T
        return np.asarray(sum(term.scores(table, own) for term, own in self.paired(weights)))

    def contribution(self, criterion: str, x: Floats, weights: Floats) -> Floats:
        """(..., n) what these raw values of one criterion add to the score, where any condition holds."""
        parts = [own @ term.columns(x).T for term, own in self.paired(weights) if term.name == criterion]
        return np.asarray(sum(parts, np.zeros((*weights.shape[:-1], len(x)))))

    def term_weights(self, weights: Floats) -> Floats:
        """(..., terms)"""
        return np.stack([term.size(own) for term, own in self.paired(weights)], axis=-1)

    def criterion_weights(self, weights: Floats) -> Floats:
        """(..., K) with sum 1."""
        return _parts(self._by_criterion(self.term_weights(weights)))

    def normalised(self, weights: Floats) -> Floats:
        """(..., T) scaled so that the terms' weights sum to 1."""
        return np.asarray(weights / self.term_weights(weights).sum(axis=-1, keepdims=True))

    def shares(self, weights: Floats, evidence: Evidence) -> Floats:
        """(..., K) each criterion's share of influence, in `evidence` on these columns.

        A number's influence is Σ weight × spread over its columns. That of words is the spread of the differences
        in their worth, which is the same under any coding.
        """
        influence = []
        parts = self.paired(weights), self.paired(evidence.diff), self.paired(evidence.spread())
        for (term, own), (_, diff), (_, spread) in zip(*parts, strict=True):
            if term.transform.levels or term.either_sign:
                variance = (own @ (diff.T @ diff / len(diff)) * own).sum(axis=-1)
                influence.append(np.sqrt(np.maximum(variance, 0.0)))
            else:
                influence.append(own @ spread)
        return _parts(self._by_criterion(np.stack(influence, axis=-1)))

    def equal_shares(self, evidence: Evidence) -> Floats:
        """(T,) a guess that needs no answers: equal shares and steps. Categories and interactions get 0."""
        spread = evidence.spread()
        weights = np.divide(1.0, spread, out=np.zeros(len(spread)), where=spread > 0)
        for term, own in self.paired(weights):
            if term.transform.levels or term.when:
                own[:] = term.is_signed and not term.when
        shares = self.shares(weights, evidence)[self.metric_of]
        return np.divide(weights, shares, out=np.zeros(len(spread)), where=shares > 0)

    def _by_criterion(self, amounts: Floats) -> Floats:
        return np.asarray(amounts @ (self.metric_of_term[:, None] == np.arange(len(self.metrics))))

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def _signs(self) -> Floats | None:
        """(K,) where the terms are just the metrics themselves."""
        plain = [(column.name, Transform("linear")) for column in self.columns]
        is_plain = [(term.name, term.transform) for term in self.terms] == plain
        return np.array([-1.0 if term.is_cost else 1.0 for term in self.terms]) if is_plain else None


def spans_of(columns: Sequence[Column], values: Floats) -> Ranges:
    """The least and the greatest of `values` (n, K), in each column of numbers."""
    ends = zip(values.min(axis=0).tolist(), values.max(axis=0).tolist(), strict=True)
    return {column.name: span for column, span in zip(columns, ends, strict=True) if not column.levels}


def _parts(amounts: Floats) -> Floats:
    total = amounts.sum(axis=-1, keepdims=True)
    return np.asarray(amounts / np.where(total > 0, total, 1.0))


def _transforms(column: Column, x: Floats, wanted: Sequence[str | Callable[[Any], Any]]) -> list[Transform]:
    if column.in_words:
        return [Transform(column.kind, levels=column.levels)]
    return _distinct([Transform.of(choice, x) for choice in wanted], x) if column.kind == "number" else []


def _is_concave(term: Term, low: float, high: float) -> bool:
    """Whether no column bends upwards between these values. One that is not finite there is refused later."""
    columns = term.columns(np.linspace(low, high, 201))
    with np.errstate(invalid="ignore"):
        return not (np.diff(columns, 2, axis=0) > _SAME * np.abs(columns).max(axis=0)).any()


def _distinct(transforms: Sequence[Transform], x: Floats) -> list[Transform]:
    """The transforms without those that repeat an earlier one, and with a name each."""
    kept: list[Transform] = []
    for transform in transforms:
        if not any(_coincide(transform, earlier, x) for earlier in kept):
            kept.append(transform)
    names = [transform.name for transform in kept]
    return [
        replace(each, name=f"{each.name}_{place}") if each.function and names.count(each.name) > 1 else each
        for place, each in enumerate(kept, start=1)
    ]


def _coincide(one: Transform, other: Transform, x: Floats) -> bool:
    if one == other or one.width > 1 or other.width > 1:
        return one == other
    with np.errstate(all="ignore"):
        first, second = (column - column.mean() for column in (one.columns(x)[:, 0], other.columns(x)[:, 0]))
        return bool(first @ second > (1 - _SAME) * np.linalg.norm(first) * np.linalg.norm(second))

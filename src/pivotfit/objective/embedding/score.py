"""An objective, or one of its draws, as an optimiser needs it: a sum of parts over a plan's metrics."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import InputError
from pivotfit.objective.contributions import Conditional, Curve, Levels
from pivotfit.objective.embedding.polyline import Span, is_smooth, spread
from pivotfit.tables.columns import Column

if TYPE_CHECKING:
    from pivotfit.objective.result import Objective

Metrics: TypeAlias = dict[str, float | str]  # a number, 1 for yes and 0 for no, or a level

# A metric that the score leaves free gets this share of it. That is ten times the gap at which most solvers stop.
TIE_BREAK = 1e-3


@dataclass(frozen=True)
class Criteria:
    """What plans are judged by."""

    columns: Mapping[str, Column]
    costs: tuple[str, ...]  # the metrics where less is better
    seen: Mapping[str, Span]  # the range of each number among the items that the experts compared

    @classmethod
    def of(cls, objective: "Objective") -> Self:
        from pivotfit.objective.result import Objective

        if not isinstance(objective, Objective):
            raise InputError(f"Expected an objective from learn_objective or load, not {type(objective).__name__}.")
        columns = {column.name: column for column in objective.columns}
        yes_no = {name: (0.0, 1.0) for name, column in columns.items() if column.kind == "yes_no"}
        return cls(columns, objective.minimize, objective.ranges | yes_no)

    def sign(self, metric: str) -> float:
        return -1.0 if metric in self.costs else 1.0

    def width(self, metric: str) -> float:
        """The size of a number's usual changes."""
        low, high = self.seen.get(metric, (0.0, 0.0))
        return high - low or abs(high) or 1.0

    def as_costs(self, metrics: Metrics) -> Floats:
        """A number for each metric, in which less is better. An ordered level counts as its place."""
        values = ((self.columns[name], metrics[name]) for name in self.columns)
        return np.array([-self.sign(c.name) * (c.levels.index(x) if isinstance(x, str) else x) for c, x in values])


@dataclass(frozen=True)
class Part:
    """`shape(metric)`. An interaction counts only in plans whose metric `where` has one of the values `holds`."""

    criterion: str
    metric: str
    shape: Curve | Levels
    where: str | None = None
    holds: tuple[str | float, ...] = ()

    def __call__(self, metrics: Mapping[str, float | str]) -> float:
        if self.where is not None and metrics[self.where] not in self.holds:
            return 0.0
        x = metrics[self.metric]
        return self.shape.worth[str(x)] if isinstance(self.shape, Levels) else float(self.shape(np.array([x]))[0])

    def times(self, factor: float) -> Self:
        if isinstance(shape := self.shape, Levels):
            return replace(self, shape=replace(shape, worth={level: factor * x for level, x in shape.worth.items()}))
        scaled = Curve(
            knots=shape.knots,
            slopes=tuple(factor * slope for slope in shape.slopes),
            intercept=factor * shape.intercept,
            smooth={name: factor * times for name, times in shape.smooth.items()},
            functions=tuple((factor * times, function) for times, function in shape.functions),
        )
        return replace(self, shape=scaled)


@dataclass(frozen=True)
class Score:
    """Call it on a plan's metrics. Higher is better."""

    criteria: Criteria
    parts: tuple[Part, ...]

    @classmethod
    def of(cls, objective: "Objective") -> Self:
        criteria = Criteria.of(objective)
        return cls(criteria, _parts(criteria, objective.contributions, objective.conditional_contributions))

    @classmethod
    def drawn(cls, objective: "Objective", most: int, n_jobs: int | None = None) -> list[Self]:
        """Scores that the answers could as well have given. A saved objective may hold none."""
        criteria, draws = Criteria.of(objective), objective.draws(n_jobs=n_jobs)
        if draws is None:
            return []
        each = ((draws.contributions(k), draws.conditional_contributions(k)) for k in range(min(most, len(draws))))
        return [cls(criteria, _parts(criteria, *own)) for own in each]

    def __call__(self, metrics: Mapping[str, float | str]) -> float:
        return sum((part(metrics) for part in self.parts), 0.0)

    def plus(self, parts: Iterable[Part]) -> Self:
        return replace(self, parts=(*self.parts, *parts))

    @property
    def metrics(self) -> list[str]:
        """Those that it depends on."""
        return list(dict.fromkeys(name for part in self.parts for name in (part.metric, part.where) if name))

    @cached_property
    def full(self) -> float:
        """The score from the worst of everything that the experts saw to the best: 100 points. 0 if not known."""
        seen = self.criteria.seen
        if any(isinstance(part.shape, Curve) and part.metric not in seen for part in self.parts):
            return 0.0
        return sum(
            float(np.ptp(list(shape.worth.values()))) if isinstance(shape, Levels) else spread(shape, seen[metric])
            for metric, shape in ((part.metric, part.shape) for part in self.parts)
        )

    def tie_breaks(self, metrics: Iterable[str]) -> list[Part]:
        """A slight reward for each of these metrics that could get worse, somewhere, at little or no cost."""
        least = TIE_BREAK * (self.full or 1.0)
        slight = (self.unit_part(metric).times(least) for metric in metrics)
        return [part for part in slight if self.criteria.columns[part.metric].kind != "category" and self._lacks(part)]

    def unit_part(self, metric: str) -> Part:
        """An even rise by 1 from a metric's worst to its best, where it is 0."""
        column, sign = self.criteria.columns[metric], self.criteria.sign(metric)
        if column.in_words:
            worth = np.linspace(-1, 0, len(column.levels))[:: int(sign)].tolist()
            return Part(metric, metric, Levels(dict(zip(column.levels, worth, strict=True)), ordered=True))
        slope, best = sign / self.criteria.width(metric), self.criteria.seen.get(metric, (0.0, 0.0))[sign > 0]
        return Part(metric, metric, Curve((), (slope,), -slope * best, {}))

    def _lacks(self, slight: Part) -> bool:
        own = [part for part in self.parts if part.metric == slight.metric]
        if len(own) != 1 or own[0].where is not None:  # an interaction may cancel the metric's own part
            return True
        shape = own[0].shape
        return not (isinstance(shape, Curve) and is_smooth(shape)) and _least_step(shape) < _least_step(slight.shape)


def _least_step(shape: Curve | Levels) -> float:
    steps = np.diff(list(shape.worth.values())) if isinstance(shape, Levels) else np.array(shape.slopes)
    return float(np.abs(steps).min(initial=np.inf))


def _parts(
    criteria: Criteria, main: Mapping[str, Curve | Levels], interactions: Mapping[str, Conditional]
) -> tuple[Part, ...]:
    parts = [Part(metric, metric, shape) for metric, shape in main.items()]
    for name, each in interactions.items():
        where = criteria.columns[each.where]
        holds = tuple(level if where.in_words else float(where.levels.index(level)) for level in each.levels)
        parts.append(Part(name, each.metric, each.part, each.where, holds))
    return tuple(parts)

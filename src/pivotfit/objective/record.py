"""An objective as it is saved. It holds no expert's answers."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from pivotfit.arrays import Floats
from pivotfit.errors import InputError
from pivotfit.names import listed, quoted
from pivotfit.objective.choices.model import ChoiceModel
from pivotfit.objective.draws import Draws
from pivotfit.objective.form.rivals import steps_of
from pivotfit.objective.likelihood.fit import GradeModel
from pivotfit.objective.terms import Condition, Term, Terms
from pivotfit.objective.transforms import NAMES, PIECEWISE_NAMES, Transform
from pivotfit.storage.envelope import ModelRecord, Record, require
from pivotfit.tables.columns import Column

Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Origin: TypeAlias = Literal["lp", "likelihood", "logit", "decisions"]
Decision: TypeAlias = tuple[str, float, dict[str, float | str] | None]

# The weights sum to 1 but for rounding, or for a file whose digits were shortened.
_SUM_TOLERANCE = 1e-4


class FactsRecord(Record):
    """The attributes of `Objective` that are saved as they are. The keys of `shares` are all the criteria, in order."""

    method: Origin
    minimize: tuple[str, ...]
    shares: dict[str, Share]
    boundaries: dict[str, tuple[NonNegativeFloat, ...]]
    agreement: dict[str, Share]
    loss: NonNegativeFloat
    optimality_gap: Share
    notes: tuple[str, ...]
    grade_model: GradeModel | None
    directions_found: tuple[str, ...] = ()
    noise: PositiveFloat | None = None
    decisions: tuple[Decision, ...] = ()
    choices: ChoiceModel | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        model = self.grade_model
        require(set(self.directions_found) <= set(self.minimize) <= set(self.shares), "a metric to minimize is unknown")
        require(not self.choices or self.noise is not None, "the logit has no noise")
        require((model is None) != (self.method == "likelihood"), "the grade model does not suit the method")
        require(not model or _is_sound(model, len(self.boundaries)), "the grade model's parts do not fit together")
        return self


class InteractionRecord(Record):
    """The term counts only if the column `where` is at one of `levels`, and is 0 at its metric's value `origin`."""

    where: str
    levels: tuple[str, ...] = Field(min_length=1)
    origin: float
    either_sign: bool


class ShapeRecord(Record):
    """`transform` is the name of one, or the coding of a column in words."""

    metric: str
    transform: str
    knots: tuple[float, ...]
    interaction: InteractionRecord | None = None


class TermRecord(ShapeRecord):
    """`weights` has one entry and a further one for each knot; one for each step up; or one for each level."""

    weights: tuple[NonNegativeFloat, ...]


class RangeRecord(Record):
    items: tuple[float, float]
    compared: tuple[float, float]


class BestItemRecord(Record):
    label: str
    metrics: dict[str, float | str]


class DrawsRecord(Record):
    terms: tuple[ShapeRecord, ...]
    weights: tuple[tuple[NonNegativeFloat, ...], ...]
    source: str = "resamples"


class IntervalsRecord(Record):
    level: Annotated[float, Field(gt=0, lt=1)]
    weights: dict[str, tuple[Share, Share]]


class ObjectiveRecord(ModelRecord):
    """Each version only adds fields, whose defaults are what the older ones meant.

    Version 1 ends at `intervals`. Version 3 adds interactions, the source of the draws, and the last three facts.
    """

    kind: ClassVar[str] = "objective"
    version: ClassVar[int] = 3

    terms: tuple[TermRecord, ...]
    facts: FactsRecord
    intervals: tuple[IntervalsRecord, ...]
    columns: tuple[Column, ...] = ()
    ranges: dict[str, RangeRecord] = Field(default_factory=dict)
    best_item: BestItemRecord | None = None
    resampled: DrawsRecord | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.columns:  # the metrics of version 1 are all numbers
            object.__setattr__(self, "columns", tuple(map(Column, self.facts.shares)))
        require(all(map(_has_sound_levels, self.columns)), "a column's levels do not suit its kind")
        terms, numbers = self._terms(self.terms), {column.name for column in self.columns if not column.levels}
        require(terms.metrics == tuple(self.facts.shares), "the columns are not the metrics")
        has_ranges = bool(self.ranges or self.resampled or terms.interactions)
        require(not has_ranges or set(self.ranges) == numbers, "the ranges are not those of the numbers")
        for own in self.ranges.values():
            require(own.items[0] <= own.compared[0] <= own.compared[1] <= own.items[1], "a range is out of order")
        for saved in self.intervals:
            require(set(saved.weights) == set(terms.metrics), "the intervals are not those of the metrics")
        if self.best_item:
            require(_is_item(self.best_item.metrics, self.columns), "the best item does not suit the columns")
        widths = [len(term.weights) for term in self.terms]
        require(bool(widths) and widths == [term.width for term in terms.terms], "the weights do not suit the terms")
        require(abs(terms.term_weights(self._weights()).sum() - 1) <= _SUM_TOLERANCE, "the weights do not sum to 1")
        if drawn := self.resampled:
            own_terms = self._terms(drawn.terms)
            suits = own_terms.metrics == terms.metrics and {*map(len, drawn.weights)} == {len(own_terms.term_of)}
            require(suits and all(map(any, drawn.weights)), "the resampled weights do not suit their terms")
        return self

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Self:
        """From the fields of an `Objective`."""
        terms, best, draws = fields["_terms"], fields["best_item"], fields["_draws"]
        facts = {name: fields[name] for name in FactsRecord.model_fields if name != "grade_model"}
        pairs = terms.paired(fields["_weights"])
        return cls(
            terms=tuple(TermRecord(**dict(_shape_record(term)), weights=tuple(own.tolist())) for term, own in pairs),
            facts=FactsRecord(**facts, grade_model=fields["_grade_model"]),
            intervals=tuple(IntervalsRecord(level=level, weights=ends) for level, ends in fields["_intervals"].items()),
            columns=terms.columns,
            ranges={m: RangeRecord(items=terms.spans[m], compared=seen) for m, seen in fields["ranges"].items()},
            best_item=BestItemRecord(label=fields["best_label"] or "", metrics=best) if best else None,
            resampled=_draws_record(draws) if draws else None,
        )

    def fields(self) -> dict[str, Any]:
        """Those of the `Objective`."""
        facts, best, drawn = dict(self.facts), self.best_item, self.resampled
        return {
            "_terms": self._terms(self.terms),
            "_weights": self._weights(),
            "_grade_model": facts.pop("grade_model"),
            "_draws": drawn and Draws(self._terms(drawn.terms), np.array(drawn.weights), drawn.source),
            "_intervals": {saved.level: saved.weights for saved in self.intervals},
            "ranges": {metric: saved.compared for metric, saved in self.ranges.items()},
            "best_item": best and best.metrics,
            "best_label": best and best.label,
            **facts,
        }

    def _weights(self) -> Floats:
        return np.concatenate([term.weights for term in self.terms])

    def _terms(self, shapes: Iterable[ShapeRecord]) -> Terms:
        columns = {column.name: column for column in self.columns}
        terms = tuple(_term(shape, columns, shape.metric in self.facts.minimize) for shape in shapes)
        require(len({(term.name, term.transform.name) for term in terms}) == len(terms), "a term is repeated")
        traits = tuple(name for name in columns if name not in self.facts.shares)
        require(not any(term.name in traits for term in terms), "a term's metric has no share")
        return Terms(self.columns, terms, {metric: saved.items for metric, saved in self.ranges.items()}, traits)


def _term(shape: ShapeRecord, columns: Mapping[str, Column], is_cost: bool) -> Term:
    require(shape.metric in columns, "a term's metric is unknown")
    column, saved = columns[shape.metric], shape.interaction
    allowed = (steps_of(column).name,) if saved else (column.kind,) if column.in_words else NAMES
    require(shape.transform in allowed, f"the transform is not one of {listed(allowed)}")
    require(not shape.knots or shape.transform in PIECEWISE_NAMES, "the knots do not suit the transform")
    transform = Transform(shape.transform, shape.knots, levels=column.levels if column.in_words else ())
    if saved is None:
        return Term(shape.metric, transform, is_cost)
    gate = columns.get(saved.where, Column(saved.where))
    require(gate != column and set(saved.levels) < set(gate.levels), "an interaction's levels do not suit its column")
    when = Condition(gate, saved.levels)
    return Term(shape.metric, transform, is_cost and not saved.either_sign, when, saved.origin, saved.either_sign)


def _shape_record(term: Term) -> ShapeRecord:
    transform, interaction = term.transform, None
    if transform.function is not None:
        raise InputError(
            f"The transform {quoted(transform.name)} of {quoted(term.metric)} is a Python function, which cannot be "
            f"saved. Add its values to the items as a column, or use one of: {listed(NAMES)}."
        )
    if when := term.when:
        interaction = InteractionRecord(
            where=when.column.name, levels=when.levels, origin=term.origin, either_sign=term.either_sign
        )
    return ShapeRecord(metric=term.metric, transform=transform.name, knots=transform.knots, interaction=interaction)


def _draws_record(draws: Draws) -> DrawsRecord | None:
    """None if some draw uses a caller's function: the others alone would understate the doubt."""
    kept = np.array([term.transform.function is None for term in draws.terms.terms])
    columns = kept[draws.terms.term_of]
    if draws.weights[:, ~columns].any():
        return None
    return DrawsRecord(
        terms=tuple(map(_shape_record, draws.terms.take(kept).terms)),
        weights=tuple(map(tuple, draws.weights[:, columns].tolist())),
        source=draws.source,
    )


def _has_sound_levels(column: Column) -> bool:
    count = len(set(column.levels))
    return count == len(column.levels) and {"number": count == 0, "yes_no": count == 2}.get(column.kind, count > 0)


def _is_item(metrics: Mapping[str, float | str], columns: tuple[Column, ...]) -> bool:
    return list(metrics) == [column.name for column in columns] and all(
        metrics[c.name] in c.levels if c.in_words else isinstance(metrics[c.name], float) for c in columns
    )


def _is_sound(model: GradeModel, n_experts: int) -> bool:
    def ascends(values: tuple[float, ...]) -> bool:
        return len(values) == len(model.grades) and bool(np.all(np.diff(values) > 0))

    return (
        len(model.lower_ends) == len(model.noise) == n_experts
        and all(map(ascends, (model.grades, model.typical_lower_ends, *model.lower_ends)))
        and min(model.grades, default=-1) >= 0
        and max(model.grades) > 0
        and min((model.typical_noise, *model.noise)) > 0
        and 0 <= model.lapse <= 1
    )

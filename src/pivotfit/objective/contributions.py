"""What each criterion adds to the score, in a form that an optimiser can use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pivotfit.arrays import Floats
from pivotfit.objective.terms import Term, Terms
from pivotfit.objective.transforms import Transform

# Slopes that differ by less than this share of the steepest are equal but for rounding.
_SAME_SLOPE = 1e-12


@dataclass(frozen=True)
class Curve:
    """A number's part of the score, with the sign of a cost. Call it on raw values.

    It is `intercept + slopes[0]·x` up to `knots[0]`, and goes on with `slopes[j + 1]` after `knots[j]`. To that come
    the `smooth` transforms ("square", "sqrt" and "log") and the caller's `functions`, each with its coefficient.
    """

    knots: tuple[float, ...]
    slopes: tuple[float, ...]
    intercept: float
    smooth: Mapping[str, float]
    functions: tuple[tuple[float, Callable[[Any], Any]], ...] = ()

    def __call__(self, x: ArrayLike) -> Floats:
        """Not finite outside a transform's domain."""
        flat = np.asarray(x, dtype=np.float64).ravel()
        bends = np.maximum(flat[:, None] - np.array(self.knots), 0.0) @ np.diff(self.slopes)
        others = [(times, Transform(name)) for name, times in self.smooth.items()]
        others += [(times, Transform("function", function=function)) for times, function in self.functions]
        curved = sum(times * transform.columns(flat)[:, 0] for times, transform in others)
        return np.reshape(self.intercept + self.slopes[0] * flat + bends + curved, np.shape(x))

    @property
    def is_concave(self) -> bool:
        """Whether each of its parts is known to be, so that maximising it needs no binaries."""
        rises = np.diff(self.slopes) > _SAME_SLOPE * np.abs(self.slopes).max()
        smooth = all((times < 0) == (name == "square") for name, times in self.smooth.items())
        return smooth and not rises.any() and not self.functions


@dataclass(frozen=True)
class Levels:
    """The part of the score at each level of a criterion in words."""

    worth: Mapping[str, float]
    ordered: bool


Contribution: TypeAlias = Curve | Levels


@dataclass(frozen=True)
class Conditional:
    """An interaction: the score gains `part` of `metric` if the item's level of `where` is one of `levels`.

    `where` is in words or a yes/no. A `part` that is a curve is a straight line.
    """

    metric: str
    where: str
    levels: tuple[str, ...]
    part: Contribution


def contributions(terms: Terms, weights: Floats) -> dict[str, Contribution]:
    """Of each metric that has weight, apart from its interactions."""
    by_metric: dict[str, list[tuple[Term, Floats]]] = {}
    for term, own in terms.paired(weights):
        if own.any() and not term.when:
            by_metric.setdefault(term.metric, []).append((term, own))
    return {metric: _contribution(own) for metric, own in by_metric.items()}


def conditional_contributions(terms: Terms, weights: Floats) -> dict[str, Conditional]:
    return {
        term.name: Conditional(term.metric, term.when.column.name, term.when.levels, _contribution([(term, own)]))
        for term, own in terms.paired(weights)
        if term.when
    }


def _contribution(terms: Sequence[tuple[Term, Floats]]) -> Contribution:
    """The sum of one criterion's terms, each given with its weights."""
    first, weights = terms[0]
    if levels := first.transform.levels:
        worth = (first.worth(weights) + 0.0).tolist()
        return Levels(dict(zip(levels, worth, strict=True)), first.is_signed)
    signed = [(term.transform, term.coefficients(own)) for term, own in terms]
    straight = [(shape, own) for shape, own in signed if shape.is_straight]
    curved = [(shape, float(own[0])) for shape, own in signed if not shape.is_straight]
    knots = sorted({knot for shape, own in straight for knot, bend in zip(shape.knots, own[1:], strict=True) if bend})
    starts = np.array([-np.inf, *knots])
    slopes = sum((shape.slopes_after(starts) @ own for shape, own in straight), np.zeros(len(starts)))
    anchor = np.array(knots[:1] or [0.0])  # a point on the first piece
    at_anchor = sum(float(term.columns(anchor)[0] @ own) for term, own in terms if term.transform.is_straight)
    return Curve(
        knots=tuple(knots),
        slopes=tuple(slopes.tolist()),
        intercept=float(at_anchor - slopes[0] * anchor[0]),
        smooth={shape.name: times for shape, times in curved if shape.function is None},
        functions=tuple((times, shape.function) for shape, times in curved if shape.function is not None),
    )

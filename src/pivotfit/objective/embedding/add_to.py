"""`Objective.add_to`: the score inside the planner's own model."""

import math
import warnings
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from pivotfit.errors import InputError, Option, PivotfitWarning
from pivotfit.lp.program import Program
from pivotfit.names import folded, listed, match_name, quoted
from pivotfit.objective.contributions import Curve
from pivotfit.objective.embedding.formulation import Input, blocks
from pivotfit.objective.embedding.libraries import Library, library_of
from pivotfit.objective.embedding.polyline import (
    CHORD_TOLERANCE,
    EVERYWHERE,
    Polyline,
    Span,
    needs_range,
    on_integers,
    polyline,
    spread,
)
from pivotfit.objective.embedding.score import Score
from pivotfit.tables.columns import Column

if TYPE_CHECKING:
    from pivotfit.objective.result import Objective

_GIVE_RANGE = "Bound it in the model, or give its range in ", Option("ranges"), "."


def add_to(objective: "Objective", model: Any, metrics: Mapping[str, Any], ranges: Mapping[str, Span] | None) -> Any:
    """The expression to maximise. If anything fails, the model is left as it was."""
    library, score = library_of(model), Score.of(objective)
    given = {folded(metric): expression for metric, expression in metrics.items()}
    spans = {folded(metric): _checked_range(metric, span) for metric, span in (ranges or {}).items()}
    if missing := [metric for metric in score.metrics if folded(metric) not in given]:
        raise InputError(f"The objective needs a variable or expression for: {listed(missing)}. Add it to the dict.")
    columns = {name: column for name, column in score.criteria.columns.items() if folded(name) in given}
    inputs = {key: own for name, each in columns.items() for key, own in _inputs(each, given[folded(name)]).items()}
    levels = {name: tuple(level for m, level in inputs if m == name) for name, c in columns.items() if c.in_words}

    def line_of(metric: str, curve: Curve, interacts: bool) -> Polyline:
        span = spans.get(folded(metric), (0.0, 1.0) if columns[metric].kind == "yes_no" else None)
        return _line(metric, curve, interacts, inputs[metric, ""], library, span, score.criteria.seen.get(metric))

    every = list(blocks(score.plus(score.tie_breaks(columns)), levels, line_of))
    try:
        total = sum(_add_block(library, block.program, [inputs[key] for key in block.inputs]) for block in every)
    except BaseException:
        library.finish(keep=False)
        raise
    library.finish(keep=True)
    return total


def _checked_range(metric: str, span: Any) -> Span:
    if np.shape(span) != (2,) or not all(isinstance(end, Real) for end in span) or not span[0] <= span[1]:
        raise InputError(Option("ranges"), f" gives {quoted(metric)} {span!r}. Give its least and greatest value.")
    return float(span[0]), float(span[1])


def _inputs(column: Column, given: Any) -> dict[Input, Any]:
    metric, levels = quoted(column.name), column.levels
    if not column.in_words:
        if given is None or type(given) in (str, dict, list, tuple):  # PuLP's expressions are dicts of a kind
            raise InputError(f"{metric} is a number. Give a variable or a linear expression, not {quoted(given)}.")
        return {(column.name, ""): given}
    if not hasattr(given, "keys") or not all(isinstance(key, str) for key in given.keys()):  # noqa: SIM118
        raise InputError(f"{metric} has the levels {listed(levels)}. Give a dict of a 0/1 variable for each.")
    return {(column.name, levels[match_name(key, levels, f"level of {metric}")]): own for key, own in given.items()}


def _line(
    metric: str, curve: Curve, interacts: bool, expression: Any, library: Library, span: Span | None, seen: Span | None
) -> Polyline:
    if isinstance(expression, Real):
        return polyline(metric, curve, (float(expression), float(expression)), seen, *_GIVE_RANGE)
    if not (interacts or needs_range(curve) or (library.only_integers and curve.knots)):
        return polyline(metric, curve, EVERYWHERE, seen)
    if span is None or library.only_integers:  # there it also checks the expression
        bounds = library.range_of(expression, curve)
        span = span or bounds
    line = polyline(metric, curve, span, seen, *_GIVE_RANGE, interacts=interacts)
    if line.error > (10 * CHORD_TOLERANCE * spread(curve, seen) if seen else 0.0):
        stated = (
            f"The chords of {quoted(metric)} run from {line.points[0]:.6g} to {line.points[-1]:.6g}, and miss its "
            f"score by up to {line.error:.2g}. For closer chords, give a narrower range in "
        )
        warnings.warn(PivotfitWarning(stated, Option("ranges"), "."), stacklevel=6)
    return on_integers(line, curve) if library.only_integers else line


def _add_block(library: Library, block: Program, inputs: list[Any]) -> Any:
    """Add the block's own columns and its rows to the model, and return its score."""
    own = range(len(inputs), len(block.cost))
    columns = inputs + [library.variable(float(block.low[j]), float(block.high[j]), block.is_integer[j]) for j in own]

    def plain(value: float) -> float:
        return int(value) if library.only_integers and value.is_integer() else value

    def total(weights: list[float]) -> Any:
        return sum(plain(weight) * column for weight, column in zip(weights, columns, strict=True) if weight)

    for row, *ends in zip(block.matrix.toarray(), block.row_low.tolist(), block.row_high.tolist(), strict=True):
        activity, (low, high) = total(row.tolist()), map(plain, ends)
        if not isinstance(activity, Real):
            library.constrain(
                activity == low if low == high else activity >= low if math.isinf(high) else activity <= high
            )
    return total(block.cost.tolist()) + float(block.offset)

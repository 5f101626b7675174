"""A metric's curve as straight segments: exact where it is piecewise linear, and by chords where it is smooth."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option
from pivotfit.lp.program import Program
from pivotfit.names import quoted
from pivotfit.objective.contributions import Curve
from pivotfit.solvers.highs import OutOfTime, value_range

Span: TypeAlias = tuple[float, float]
EVERYWHERE: Span = -math.inf, math.inf

# Over the range that the experts saw, chords keep within this share of the curve's rise or fall there.
CHORD_TOLERANCE = 1e-4
_MOST_CHORDS = 256
# Where along a chord its error is measured, and a factor that covers a peak between two of those places.
_PROBES, _PROBE_MARGIN = np.linspace(0, 1, 17), 1.05
# For an unbounded metric, chords reach this many times the known range beyond it. The outermost one then goes on.
_REACH = 100
# A binary that switches a range of more units than this lets whole units through, within a solver's tolerance.
_WIDEST = 1e8
# A logarithm falls without end towards 0, so its chords begin at this share of the least value seen.
_LOG_FLOOR = 1e-4
# A knot within this share of the usual range from an end of the metric's is that end, but for rounding.
_SAME_POINT = 1e-8


@dataclass(frozen=True)
class Polyline:
    """Straight between `points`. Where it has a slope before or after them, it goes on without end."""

    points: Floats
    values: Floats
    unit: float  # about the range of the metric's usual values
    slope_before: float | None = None
    slope_after: float | None = None
    error: float = 0.0  # the most by which it differs from the curve between the points


def is_smooth(curve: Curve) -> bool:
    return bool(curve.smooth or curve.functions)


def needs_range(curve: Curve) -> bool:
    return is_smooth(curve) or not curve.is_concave


def range_in(
    program: Program, weights: Floats, curve: Curve, constant: float = 0.0, deadline: float = math.inf
) -> Span | None:
    """Bounds on the metric `weights @ x + constant`, or None if the program is infeasible.

    The relaxation's are quick and will do, unless they reach a value that has no score and cannot simply be cut off.
    """
    span = value_range(program.relaxation(), weights, deadline)
    if span and program.is_integer.any() and (curve.functions or curve.smooth.get("log", 0) < 0):
        ends = np.array([end + constant for end in span if math.isfinite(end)])
        if not np.isfinite(curve(ends)).all():
            now = time.monotonic()
            with suppress(OutOfTime):
                span = value_range(program, weights, now + (deadline - now) / 4)
    return span and (span[0] + constant, span[1] + constant)


def polyline(
    metric: str, curve: Curve, span: Span, seen: Span | None, *remedy: str | Option, interacts: bool = False
) -> Polyline:
    """The curve over `span`. `remedy` says how the caller's user can bound a metric."""
    low, high = _within_domain(metric, curve, span, seen, remedy)
    known = [*curve.knots, *(seen or ())]
    unit = (float(np.ptp(known)) or abs(known[0]) or 1.0) if known else math.inf
    if (interacts or not curve.is_concave) and not high - low < _WIDEST * unit:
        lack = "no lower bound" if math.isinf(low) else "no upper bound" if math.isinf(high) else ""
        raise InputError(
            f"The {'interaction' if interacts else 'shape'} of {quoted(metric)} needs its least and greatest value, "
            f"and it has {lack or f'a range too wide to solve over, {low:g} to {high:g}'}. ",
            *remedy,
            " Or learn the objective with ",
            Option("interactions", ()) if interacts else Option("concave_only", True),
            ".",
        )
    points = _apart([x for x in (low, *curve.knots, high) if low <= x <= high and math.isfinite(x)], unit)
    if is_smooth(curve) and low < high:
        points, error = _chords(curve, _apart(_first_points(points, low, high, seen), unit), seen)
        slopes = np.diff(curve(points)) / np.diff(points)
    else:
        points, error, slopes = points if len(points) else np.zeros(1), 0.0, np.array(curve.slopes)
    if not np.isfinite([error, *curve(points)]).all():
        raise InputError(
            f"The transform of {quoted(metric)} is not defined for all its values, {low:g} to {high:g}. ", *remedy
        )
    before, after = (float(slopes[k]) if math.isinf(end) else None for k, end in ((0, low), (-1, high)))
    return Polyline(points, curve(points), unit, before, after, error)


def on_integers(line: Polyline, curve: Curve) -> Polyline:
    """The same for a metric that takes only whole numbers, with whole numbers as its points."""
    near = np.concatenate([np.floor(line.points), np.ceil(line.points)])
    points = np.unique(np.clip(near, math.ceil(line.points[0]), math.floor(line.points[-1])))
    return replace(line, points=points, values=curve(points), unit=1.0)


def _apart(values: Floats | list[float], unit: float) -> Floats:
    """In order, and without those that differ from the next only by rounding error. The ends stay."""
    points = np.unique(values)
    if len(points) <= 2:
        return points
    least = _SAME_POINT * min(unit, points[-1] - points[0])
    clear = (np.diff(points)[1:] > least) & (points[1:-1] - points[0] > least)
    return np.asarray(points[np.array([True, *clear, True])])


def spread(curve: Curve, span: Span) -> float:
    """How much the curve rises or falls over a finite span."""
    return float(np.ptp(curve(np.linspace(*span, len(_PROBES)))))


def _within_domain(metric: str, curve: Curve, span: Span, seen: Span | None, remedy: tuple[str | Option, ...]) -> Span:
    """The part of the span that has a score: from 0 under a square root, and above 0 under a logarithm."""
    low, high = span
    if curve.smooth.get("log") and low <= 0:
        if curve.smooth["log"] < 0:
            raise InputError(f"{quoted(metric)} can be 0, where its logarithm makes the score infinite. ", *remedy)
        low = _LOG_FLOOR * (seen[0] if seen else min(high, 1.0) if high > 0 else 1.0)
    elif curve.smooth.get("sqrt"):
        low = max(low, 0.0)
    if high < low and not math.isclose(low, high, abs_tol=1e-9):
        raise InputError(f"{quoted(metric)} is at most {high:g} in the model, where its transform gives no score.")
    return (low, low) if math.isclose(low, high, abs_tol=1e-9) else (low, high)


def _first_points(points: Floats, low: float, high: float, seen: Span | None) -> Floats:
    """The knots, the ends of what the experts saw, and a finite end on either side."""
    known = np.append(points, seen or (0.0,))
    reach = _REACH * (np.ptp(known) or 1.0)
    return np.unique(np.clip([known.min() - reach, *known, known.max() + reach], low, high))


def _chords(curve: Curve, points: Floats, seen: Span | None) -> tuple[Floats, float]:
    """Halve the worst chords until all are close enough. Those far from what the experts saw may be coarser."""
    core = seen if seen and seen[0] < seen[1] else (float(points[0]), float(points[-1]))
    unit, (least, most) = spread(curve, core) or 1.0, np.sort(curve(np.array(core)))
    while True:
        along = curve((points[:-1, None] + np.diff(points)[:, None] * _PROBES).ravel()).reshape(-1, len(_PROBES))
        with np.errstate(invalid="ignore"):  # a value outside the domain leaves the error not finite
            errors = np.abs(along - along[:, :1] * (1 - _PROBES) - along[:, -1:] * _PROBES).max(axis=1)
            distance = np.abs(along - np.clip(along, least, most)).min(axis=1)
            urgency = errors / unit / (1 + distance / unit) ** 2
        count = min(int(np.sum(urgency > CHORD_TOLERANCE)), _MOST_CHORDS - len(errors))
        if count <= 0 or not np.isfinite(errors).all():
            return points, _PROBE_MARGIN * float(errors.max())
        worst = np.argsort(-urgency)[:count]
        points = np.union1d(points, (points[worst] + points[worst + 1]) / 2)

"""What one metric is worth in units of another."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import InputError, PivotfitWarning
from pivotfit.names import listed, match_name, quoted
from pivotfit.objective.draws import checked_level, interval

Price: TypeAlias = tuple[float, float, float]
# By criterion, then by level (a word) or value (a number).
Points: TypeAlias = Mapping[str, Mapping[Any, float]]
ResampledPoints: TypeAlias = Mapping[str, Mapping[Any, Floats]]

# A unit's worth must lie this many standard deviations above 0.
_CLEARANCE = 2.0


def prices(
    points: Points, drawn: ResampledPoints, unit: str, level: float, categories: Collection[str]
) -> dict[str, Price]:
    """(price, low, high) of one unit of each number, of each order of levels, and of each step between levels.

    A curved metric is priced by its average over its range. If the worth of `unit` may be nothing, there is a warning,
    and the intervals run from 0 to infinity.
    """
    numbers = [name for name, own in points.items() if _is_number(own)]
    level, unit = checked_level(level), price_unit(unit, list(points), numbers)
    worths: dict[str, Floats] = {}
    for name, own in points.items():
        worths |= _worths(name, {key: np.r_[value, drawn[name][key]] for key, value in own.items()}, name in categories)
    base = worths[unit]
    if _is_sure(base, level):
        return {name: _ratio(worth, base, level) for name, worth in worths.items()}
    sure = [quoted(name) for name in numbers if _is_sure(worths[name], level)]
    advice = f"Give prices in {listed(sure, 3)}, or collect more answers." if sure else "Collect more answers."
    warnings.warn(
        PivotfitWarning(f"The weight of {quoted(unit)} is too uncertain for a price: it may be 0. {advice}"),
        stacklevel=3,
    )
    return {name: (float(worth[0] / base[0]) if base[0] else np.nan, 0.0, np.inf) for name, worth in worths.items()}


def price_unit(unit: str, metrics: Sequence[str], numbers: Sequence[str]) -> str:
    """The one of `metrics` that `unit` names, which must be among the `numbers`."""
    name = metrics[match_name(unit, metrics, "metric")]
    if name not in numbers:
        advice = f"Choose from: {listed(numbers)}." if numbers else "No metric here is a number, so read the points."
        raise InputError(f"Prices need a unit that is a number, and {quoted(name)} is in words. {advice}")
    return name


def worst_first(points: Mapping[Any, float]) -> list[Any]:
    """One criterion's levels by their points, or a number's values from its worse end. Ties keep that direction."""
    keys = list(points)
    if points[keys[0]] > points[keys[-1]]:
        keys.reverse()
    return keys if _is_number(points) else sorted(keys, key=points.__getitem__)


def _is_number(points: Mapping[Any, object]) -> bool:
    """Whether these are the points of a number, and not of levels."""
    return not any(isinstance(key, str) for key in points)


def _worths(name: str, points: Mapping[Any, Floats], is_category: bool) -> dict[str, Floats]:
    """The points that each priced change gains. Each array holds the estimate, and then the draws."""
    if _is_number(points):
        low, high = min(points), max(points)
        rise = (points[high] - points[low]) / (high - low or 1.0)
        return {name: rise * np.sign(rise[0] or rise.mean())}
    levels = worst_first({level: own[0] for level, own in points.items()})
    steps = {f"{name}: {worse} to {better}": points[better] - points[worse] for worse, better in pairwise(levels)}
    if is_category:
        return steps
    return {name: points[levels[-1]] - points[levels[0]], **(steps if len(steps) > 1 else {})}


def _is_sure(worth: Floats, level: float) -> bool:
    is_clear = min(worth[0], worth[1:].mean()) > _CLEARANCE * worth[1:].std(ddof=1)
    return bool(is_clear and interval(worth[0], worth[1:], level)[0] > 0)


def _ratio(worth: Floats, base: Floats, level: float) -> Price:
    """A draw in which the unit is worth nothing lies far out in the tail."""
    ratios = worth / np.maximum(base, 1e-9 * base[0])
    least = -np.inf if (worth < -1e-9).any() else 0.0  # two levels of a category could change places
    return float(ratios[0]) + 0.0, *interval(float(ratios[0]), ratios[1:], level, (least, np.inf))

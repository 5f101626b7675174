"""What divides the camps: a criterion that one weighs more than another, or of which they want other levels."""

from collections.abc import Iterator, Mapping
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from pivotfit.arrays import Floats
from pivotfit.tables.columns import Column

# A camp's own preference between two levels is stated if it lies so many standard deviations from none.
_CLEAR = 2.0


class Difference(NamedTuple):
    """The two camps that are most clearly apart on a criterion. It has the greater share in the first."""

    more: str
    less: str


class Dispute(NamedTuple):
    """`camp` prefers `level` to `other_level`, and `other_camp` the reverse. A number's levels are its two ends."""

    camp: str
    level: str | float
    other_camp: str
    other_level: str | float


class _Gap(NamedTuple):
    z: float
    camps: tuple[str, str]
    dispute: Dispute | None = None


def dividing(
    columns: tuple[Column, ...],
    shares: Mapping[str, Mapping[str, Floats]],
    points: Mapping[str, Mapping[str, Mapping[Any, Floats]]],
    level: float,
) -> tuple[dict[str, Difference], dict[str, Dispute]]:
    """The metrics on which two camps lie further apart than their draws explain, the clearest first.

    `shares` and `points` hold draws, by camp and metric. By Bonferroni's bound, the chance of naming any metric wrongly
    is at most 1 - `level`.
    """
    pairs, found, disputes = [*permutations(shares, 2)], {}, {}
    for column in columns:
        name = column.name
        gaps = [_Gap(_z(shares[a][name], shares[b][name]), (a, b)) for a, b in pairs]
        if all(name in own for own in points.values()):  # a chooser's trait has no points of its own
            gaps += [gap for a, b in pairs for gap in _between_levels(column, a, b, points[a][name], points[b][name])]
        needed = -ndtri((1 - level) / len(columns) / len(gaps))
        if real := sorted((gap for gap in gaps if gap.z > needed), key=lambda gap: -gap.z):
            found[name] = real[0]
        if dispute := next((gap.dispute for gap in real if gap.dispute), None):
            disputes[name] = dispute
    differences = {
        name: Difference(*sorted(found[name].camps, key=lambda camp: -shares[camp][name].mean()))
        for name in sorted(found, key=lambda name: -found[name].z)
    }
    return differences, disputes


def _between_levels(
    column: Column, camp: str, other: str, ours: Mapping[Any, Floats], theirs: Mapping[Any, Floats]
) -> Iterator[_Gap]:
    """Any two levels of a category. In an order, the share says how much the ends differ, and only not which way."""
    keys = list(ours)
    for one, two in combinations(keys, 2) if column.kind == "category" else [(keys[0], keys[-1])]:
        lead, their_lead = ours[one] - ours[two], theirs[one] - theirs[two]
        is_reversed = min(_z(lead), -_z(their_lead)) > _CLEAR
        if is_reversed or column.kind == "category":
            yield _Gap(_z(lead, their_lead), (camp, other), Dispute(camp, one, other, two) if is_reversed else None)


def _z(draws: Floats, others: Floats | None = None) -> float:
    """By how many standard deviations the draws lie above the others, or above 0."""
    mean, variance = (0.0, 0.0) if others is None else (others.mean(), others.var(ddof=1))
    return float((draws.mean() - mean) / np.sqrt(draws.var(ddof=1) + variance + np.finfo(float).eps))

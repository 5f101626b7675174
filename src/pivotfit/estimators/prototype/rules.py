"""Centres in the table's own units and words, as soft rules.

A centre covers the rows on which its φ is at least half the highest that it reaches on the training rows. In the same
way, a condition holds where it leaves φ at least half of what the column's best value would.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.encoding import TableEncoder
from pivotfit.estimators.prototype.bumps import Axes, Bumps
from pivotfit.names import listed, shortened
from pivotfit.storage.encoding import EncodedColumn
from pivotfit.tables.features import Rows

_HALF = math.log(2)  # added to the exponent, it halves φ
_COMMON, _USUAL = math.asinh(0.75), math.asinh(1)  # z at 1.5 and at 2 standard deviations from the median
_SHOWN, _SLIGHT = 3, 0.3  # a sentence has up to this many weak conditions, if they have this share of a strong one


class Outcome(NamedTuple):
    """What a centre speaks for, by how much where φ is 1, and whether it only corrects other centres."""

    label: Any
    effect: float
    corrects: bool


class Coverage(NamedTuple):
    """For each centre."""

    peaks: Floats  # the highest φ of a training row
    rows: Floats  # that it covers
    right: Floats  # the share of them that are of its class; for a regression, that lie on its side of the median
    means: Floats  # the mean of their targets; for classes, the share of its class among all the rows


@dataclass(frozen=True)
class Condition:
    """What a centre asks of one column.

    Attributes:
        column: The raw column, or a part of a date, such as "joined month".
        words: The condition as a person would say it.
        value: Where in the column the centre lies: a number in the table's units, or a level.
        low, high: For a number, the range in which the condition holds. An open end is None.
        levels: For a column of words, those for which it holds.
        strength: By how much the column's usual values move log φ. At 0.7 they halve it.
    """

    column: str
    words: str
    value: float | str
    low: float | None
    high: float | None
    levels: tuple[str, ...]
    strength: float


@dataclass(frozen=True)
class Rule:
    """One centre. The nearer a row is to all its conditions, the more it counts; the model adds up all its rules.

    Attributes:
        conditions: The strongest first.
        outcome: The class that it speaks for. In a regression, "higher" or "lower".
        effect: What it adds at its strongest: to the log of that class's odds, or to the prediction.
        rows: How many rows it covers.
        right: The share of those that are of its class. In a regression, that are above the median, or below it.
        mean: In a regression, the mean of their targets. For classes, the share of its class among all the rows.
        corrects: Whether it only corrects other rules: alone, it was right no more often than chance in training.
        nearest: The row that fits it best, if rows were given: its "row" number or "id", and its cells.
    """

    conditions: tuple[Condition, ...]
    outcome: Any
    effect: float
    rows: int
    right: float
    mean: float
    corrects: bool
    nearest: dict[str, Any] | None

    @property
    def leading(self) -> tuple[Condition, ...]:
        """The conditions that its sentence spells out: all that can halve its strength, or else the first few."""
        least = _SLIGHT * min(self.conditions[0].strength, 2 * _HALF)
        count = sum(own.strength >= (least if at < _SHOWN else _HALF) for at, own in enumerate(self.conditions))
        return self.conditions[:count]

    @property
    def words(self) -> str:
        """The conditions, as a phrase."""
        weaker = len(self.conditions) - len(self.leading)
        return ", ".join(own.words for own in self.leading) + (f" (and {weaker} weaker)" if weaker else "")

    def __str__(self) -> str:
        return f"{self.words} → {self.outcome}" + " (only corrects other rules)" * self.corrects


def covered(phi: Floats, order: Ints | None, peaks: Floats, weight: Floats, measures: Any) -> tuple[Floats, Floats]:
    """How many rows each centre covers, and their means of `measures`. `order` picks the centres' rows of `phi`."""
    weighted = np.vstack([weight, measures * weight]).astype(np.float32).T
    sums = np.zeros((len(peaks), weighted.shape[1]))
    for start in range(0, len(weight), 8192):
        rows = slice(start, start + 8192)
        sums += (phi[slice(None) if order is None else order, rows] >= peaks[:, None] / 2).astype(
            np.float32
        ) @ weighted[rows]
    return sums[:, 0], sums[:, 1:] / np.where(sums[:, :1] > 0, sums[:, :1], 1)


def described(
    bumps: Bumps,
    encoder: TableEncoder,
    coverage: Coverage,
    outcomes: Sequence[Outcome],
    nearest: Rows | None,
) -> list[Rule]:
    cells = {} if nearest is None else nearest.row_names() | {name: nearest.cells(name) for name in nearest.names}
    return [
        Rule(
            tuple(sorted(_conditions(bumps, encoder, k), key=lambda own: -own.strength)),
            outcome,
            float(effect * coverage.peaks[k]),
            round(float(coverage.rows[k])),
            min(float(coverage.right[k]), 1.0),
            float(coverage.means[k]),
            bool(corrects),
            {name: column[k] for name, column in cells.items()} or None,
        )
        for k, (outcome, effect, corrects) in enumerate(outcomes)
    ]


def centres(bumps: Bumps, encoder: TableEncoder) -> pl.DataFrame:
    rows = [{own.column: own.value for own in _conditions(bumps, encoder, k)} for k in range(len(bumps))]
    names = [name for name, _, _ in _subjects(encoder) if any(name in row for row in rows)]
    return pl.DataFrame({name: [row.get(name) for row in rows] for name in names})


def _subjects(encoder: TableEncoder) -> Iterator[tuple[str, EncodedColumn, int]]:
    """What a condition can be about, with the position of its first feature."""
    start = 0
    for column in encoder.encoding_:
        for part in column.parts or [column]:
            yield f"{column.name} {part.name}" if column.parts else column.name, part, start
            if part.marks_gaps:
                yield f"{column.name} missing", _GAP, start + 1
            start += part.width


_GAP = EncodedColumn(name="gap", kind="yes_no", levels=("no", "yes"), fill=0.0, indicators=())


def _conditions(bumps: Bumps, encoder: TableEncoder, k: int) -> Iterator[Condition]:
    for name, column, start in _subjects(encoder):
        ends = start, start + (column.width if column.levels else 1)
        own = np.flatnonzero((bumps.features >= ends[0]) & (bumps.features < ends[1]) & (bumps.widths[k] > 0))
        if not len(own):
            continue
        axes = replace(bumps.take(own), features=bumps.features[own] - start)
        if column.levels:
            yield _of_levels(name, column, axes, bumps.centres[k, own], bumps.widths[k, own])
        else:
            yield _of_number(name, axes, float(bumps.centres[k, own[0]]), float(bumps.widths[k, own[0]]))


def _of_levels(name: str, column: EncodedColumn, axes: Axes, centre: Floats, widths: Floats) -> Condition:
    exponents = widths @ (axes.place(column.lookup()[:-2]) - centre[:, None]) ** 2
    exponents -= exponents.min()
    order: Ints = exponents.argsort(kind="stable")
    count = int(np.sum(exponents <= min(_HALF, exponents.max() / 2)))
    held, others = ([column.levels[at] for at in part] for part in (np.sort(order[:count]), np.sort(order[count:])))
    words = _either(held) if len(held) <= max(len(others), 1) or not others else f"not {_either(others)}"
    strength = float(exponents.max() if len(exponents) <= 2 else np.quantile(exponents, 0.9))
    return Condition(name, f"{shortened(name)}: {words}", column.levels[order[0]], None, None, tuple(held), strength)


def _either(levels: list[str]) -> str:
    return " or ".join(map(shortened, levels)) if len(levels) <= 3 else listed(levels, 3)


def _of_number(name: str, axes: Axes, centre: float, width: float) -> Condition:
    first, last = axes.place(np.array([axes.low, axes.high]))[0]
    usual = np.clip([-_COMMON, _COMMON], first, last)
    best = float(np.clip(centre, *usual))
    strength = width * float(((usual - centre) ** 2).max() - (best - centre) ** 2)
    # A slight condition never halves φ. It is taken to hold where it does under half of what it can.
    best = float(np.clip(centre, first, last))
    reach = math.sqrt((best - centre) ** 2 + min(_HALF, strength / 2) / width)
    low, value, high = axes.units(np.array([[centre - reach], [centre], [centre + reach]]))[:, 0].tolist()
    is_from, is_to = centre - reach > first, centre + reach < last
    if is_from and is_to:  # but an end far out in the tail tells the reader nothing
        is_from, is_to = (
            (True, True) if abs(centre) > _USUAL else (centre - reach > -2 * _USUAL, centre + reach < 2 * _USUAL)
        )
    step = min((high - low) / 2, float(axes.scale[0]) / 2) or float(axes.scale[0])
    if is_from == is_to and abs(high + low - 2 * value) <= 0.3 * (high - low):
        words = f"near {_round(value, step)} (± {_round((high - low) / 2, step)})"
    elif is_from == is_to:
        words = f"from {_round(low, step)} to {_round(high, step)}"
    else:
        words = f"above {_round(low, step)}" if is_from else f"below {_round(high, step)}"
    ends = low if is_from or not is_to else None, high if is_to or not is_from else None
    return Condition(name, f"{shortened(name)} {words}", value, *ends, (), strength)


def _round(value: float, step: float) -> str:
    """With the digits that tell values apart which differ by a fraction of `step`."""
    digits = -math.floor(math.log10(step / 2))
    return f"{round(value, digits) + 0.0:,.{max(digits, 0)}f}" if abs(digits) < 9 else f"{value:.3g}"

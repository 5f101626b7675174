"""The features of one column: what is learned of it from the training rows, and how other rows then get theirs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.names import listed, shortened
from pivotfit.storage.encoding import MISSING, EncodedColumn
from pivotfit.tables.columns import Column
from pivotfit.tables.features import DateColumn

FOLDS = 5  # of the cross-fitted target means
_ENOUGH = 5  # rows give a level a feature of its own; in a small table, a fiftieth of the rows do
_ROWS_AN_HOUR = 25  # with fewer, the hours of a date get target means
_FEW_ROWS = 20  # in a smaller table no level is rare
_MEDIAN_ROWS = 50_000  # at least so many evenly spaced rows give a large table's medians
DAYS_A_YEAR = 365.2425
HOUR_SLACK = 1e-6  # of an hour, since 07:00 is no exact fraction of a day

_CALENDAR = {
    "month": ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
    "hour": tuple(f"{hour:02}" for hour in range(24)),
}


@dataclass(frozen=True)
class Policy:
    """How the columns of one table are to be encoded. The options are those of `TableEncoder`."""

    targets: Floats | None  # (rows, k): the number to predict, or 0/1 for each class
    max_levels: int
    reference: bool
    centre: bool
    mark_gaps: bool

    def learn(self, column: Column, values: Floats) -> EncodedColumn:
        if isinstance(column, DateColumn):
            return self._date(column, values)
        if column.kind == "category":
            return self._category(*_seen_levels(column, values))
        sample = values[:: max(len(values) // _MEDIAN_ROWS, 1)]
        known = values[~np.isnan(values)] if np.isnan(sample).all() else sample[~np.isnan(sample)]
        if column.levels:
            usual = np.bincount(known.astype(np.int64), minlength=1).argmax()
            average = float(known.mean()) if len(known) else 0.0
            return EncodedColumn.of(column, fill=float(usual), indicators=(), unknown=(average,))
        marks = self.mark_gaps and int(np.isnan(sample).sum()) >= _ENOUGH
        fill = np.median(known) if len(known) else 0
        return EncodedColumn.of(column, fill=float(fill), indicators=(), marks_gaps=marks)

    def _category(self, column: Column, codes: Ints) -> EncodedColumn:
        """A code past the last level is a gap that counts as unknown."""
        size = len(column.levels)
        counts = np.bincount(codes, minlength=size)[:size]
        usual = int(counts.argmax())
        if self.targets is not None and size > self.max_levels:
            means = target_means(codes, self.targets, size, self.targets.mean(axis=0))
            table, unknown = tuple(map(tuple, means.tolist())), tuple(self.targets.mean(axis=0).tolist())
            return EncodedColumn.of(column, fill=float(usual), indicators=(), means=table, unknown=unknown)
        least = 1 if len(codes) < _FEW_ROWS else np.clip(len(codes) // 50, 2, _ENOUGH)
        largest = np.argsort(-counts, kind="stable")[: self.max_levels]
        common = sorted({usual, *largest[counts[largest] >= least].tolist()})
        rare = tuple(np.setdiff1d(range(size), common).tolist())
        if self.targets is None:  # a detector should find a new word as odd as a rare one
            unknown = (0.0,) * len(common) + (1.0,) * bool(rare)
            return EncodedColumn.of(column, fill=float(usual), indicators=tuple(common), pooled=rare, unknown=unknown)
        pooled, averaged = (rare, ()) if counts[list(rare)].sum() >= least else ((), rare)
        # Without an intercept, the level that had no feature would be forced to a coefficient of 0.
        kept = len(common) + bool(pooled)
        drops_usual = kept > 1 and (self.reference or (kept == 2 and self.centre))
        indicators = tuple(at for at in common if not (drops_usual and at == usual))
        sizes = [*counts[list(indicators)], *[counts[list(pooled)].sum()] * bool(pooled)]
        shares = tuple((np.array(sizes) / max(counts[[*common, *pooled]].sum(), 1)).tolist())
        return EncodedColumn.of(
            column, fill=float(usual), indicators=indicators, pooled=pooled, averaged=averaged, unknown=shares
        )

    def _date(self, column: DateColumn, days: Floats) -> EncodedColumn:
        """The year as a trend and, given a target, each part of the calendar that the rows go through in full."""
        known = np.unique(days[~np.isnan(days)])
        known = known if len(known) else np.zeros(1)
        span, step = np.ptp(known), np.diff(known).min(initial=np.inf)
        year = self.learn(Column("year"), date_part("year", days))
        if not self.reference:  # a trend goes on in a straight line, but a kernel has nothing beyond its rows
            year = year.model_copy(update={"limits": tuple(date_part("year", known[[0, -1]]).tolist())})
        parts = [year]
        policy = replace(self, max_levels=min(self.max_levels, max(len(days) // _ROWS_AN_HOUR, 12)))
        for name, repeats in ("month", span >= 300), ("weekday", span >= 14 and step < 28), ("hour", span >= 2):
            if repeats and self.targets is not None and len(np.unique(date_part(name, known))) > 1:
                levels = _CALENDAR[name]
                codes = np.nan_to_num(date_part(name, days), nan=len(levels)).astype(np.int64)
                parts.append(policy._category(Column(name, "category", levels), codes))
        fill = float(known[len(known) // 2])
        return EncodedColumn.of(column, fill=fill, indicators=(), parts=tuple(parts), date_order=column.order)


def _seen_levels(column: Column, values: Floats) -> tuple[Column, Ints]:
    """The category with only the levels that these rows have, a gap among them, and each row's position there."""
    levels = column.levels if MISSING in column.levels else (*column.levels, MISSING)
    codes = np.nan_to_num(values, nan=levels.index(MISSING)).astype(np.int64)
    seen = np.bincount(codes) > 0
    return Column(column.name, "category", tuple(levels[at] for at in np.flatnonzero(seen))), (seen.cumsum() - 1)[codes]


def target_means(codes: Ints, targets: Floats, size: int, overall: Floats) -> Floats:
    """(size, k): each level's mean, drawn towards `overall` by as much as chance explains the levels' differences.

    This is the one-way random-effects estimate, with both variances from the analysis of variance.
    """
    known = codes < size
    codes, centred = codes[known], targets[known] - overall
    counts = np.bincount(codes, minlength=size)[:, None]
    sums = np.column_stack([np.bincount(codes, each, size) for each in centred.T])
    rows, levels = len(codes), np.count_nonzero(counts)
    if not 1 < levels < rows:
        return np.tile(overall, (size, 1))
    explained = (sums**2 / np.maximum(counts, 1)).sum(axis=0)
    within = np.maximum(np.square(centred).sum(axis=0) - explained, 0) / (rows - levels)
    between = np.maximum(explained - (levels - 1) * within, 0) / (rows - np.square(counts).sum() / rows)
    return np.asarray(overall + between * sums / np.maximum(between * counts + within, np.finfo(float).tiny))


def date_part(name: str, days: Floats) -> Floats:
    """From days since 1970: the year with its fraction, or the position of the month, the weekday or the hour."""
    if name == "year":
        return 1970 + days / DAYS_A_YEAR
    hours = np.floor(days * 24 + HOUR_SLACK)
    whole = np.floor(hours / 24)
    if name == "month":
        months = np.nan_to_num(whole).astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
        return np.where(np.isnan(days), np.nan, months % 12)
    return np.asarray((whole + 3) % 7 if name == "weekday" else hours % 24)


@dataclass(frozen=True)
class Coder:
    """Applies a column's encoding, and keeps its table of features at hand."""

    column: EncodedColumn

    @cached_property
    def _lookup(self) -> Floats:
        return self.column.lookup()

    @cached_property
    def _parts(self) -> list["Coder"]:
        return [Coder(part) for part in self.column.parts]

    def __call__(self, values: Floats, held_out: tuple[Floats, Ints] | None = None) -> Floats:
        """(rows, features). With the rows' targets and folds in `held_out`, a mean comes from the other folds."""
        column = self.column
        if column.parts:
            return np.hstack([part(date_part(part.column.name, values), held_out) for part in self._parts])
        gaps = np.isnan(values)
        if not column.levels:
            numbers: Any = np.where(gaps, column.fill, values)
            numbers = numbers.clip(*column.limits) if column.limits else numbers
            return np.column_stack([numbers, gaps]) if column.marks_gaps else numbers[:, None]
        size = len(column.levels)
        gap = column.levels.index(MISSING) if column.knows_gaps else size
        codes = np.where(gaps, gap, np.minimum(values, size)).astype(np.int64)
        features = self._lookup[codes]
        if held_out and column.means:
            targets, folds = held_out
            for fold in range(FOLDS):
                own, rest = (folds == fold) & (codes < size), folds != fold
                features[own] = target_means(codes[rest], targets[rest], size, targets.mean(axis=0))[codes[own]]
        return features


def described(column: EncodedColumn) -> str | None:
    name = shortened(column.name)
    if column.parts:
        return f"Encoded {name} as its {listed(part.name for part in column.parts)}."
    if column.kind == "ordered":
        return f"Encoded {name} as steps from 0 ({shortened(column.levels[0])}) to {len(column.levels) - 1}."
    if column.means:
        return f"Encoded {name} as the target's mean in each of its {len(column.levels):,} levels."
    if column.kind != "category":
        return None
    but = "" if column.fill in column.indicators else f" but {shortened(column.levels[int(column.fill)])}"
    rare = listed((column.levels[at] for at in (*column.pooled, *column.averaged)), 5)
    fate = "share one" if column.pooled else "count as the average level"
    return f"Encoded {name} as a 0/1 column for each level{but}." + (
        f" Its rare levels {fate}: {rare}." if rare else ""
    )


def filling(column: EncodedColumn) -> str:
    if column.parts or column.unknown is not None:
        return "the average " + ("date" if column.parts else "level")
    return shortened(column.levels[int(column.fill)]) if column.levels else f"{column.fill:.10g}"

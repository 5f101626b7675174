"""The rows that the centres are learned from, and their folds.

Each distinct row comes once, in an order that the data alone decides. So a weight of 2 and a repeated row give the
same model, and a row's copy does not vouch for it from another fold.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.programs.sample import Sample
from pivotfit.estimators.prototype.bumps import Axes, Singles, powers
from pivotfit.estimators.prototype.descent import Batch
from pivotfit.estimators.tuning.folds import ranks, split

MOST_ROWS = 60_000  # that place the centres; the program takes all
_MOST_CELLS = 2**23  # likewise, for a wide table
_FOLDS = 5
_ENOUGH_ROWS, _ENOUGH_RARE = 800, 200  # held out in all, and outside the largest class, before no more folds are run
_REPEATS = 4  # with this many rows to each distinct one, the table counts cases, and copies are separate draws


class Split(NamedTuple):
    """The options that make the folds."""

    cv: Any
    groups: Any
    time: Any
    seed: int


class Fold(NamedTuple):
    """The weight of every row on each side."""

    train: Floats
    test: Floats


@dataclass(frozen=True)
class Training:
    rows: Ints  # of the user's
    powers: Singles  # (1 + 2d, n) of (z - mean) / spread
    targets: Singles  # (outputs, n)
    weight: Floats  # (n,) on the scale at which a row counts as one observation
    strata: Ints  # (n,) the class, or 0
    luck: Floats  # (n,) uniform, which decides the rows of a sample
    folds: list[Fold]
    axes: Axes
    mean: Floats  # (d,)
    spread: Floats  # (d,)
    unit: float  # what the user's weights are multiplied by to count as observations
    counts: Ints | None  # (n,) the cases that each row stands for, in a table of few patterns
    groups: Ints | None  # (n,)

    def batch(self, weight: Floats, most: int) -> Batch:
        """Up to `most` of the rows that have weight, in an order of which every start is a sample too."""
        rows, weight = sampled(weight, self.strata, self.luck, most)
        return Batch(self.powers.take(rows, axis=1), self.targets.take(rows, axis=1), weight.astype(np.float32))


def prepare(encoded: Floats, y: Any, weight: Floats, targets: Any, how: Split, enough: int = _ENOUGH_ROWS) -> Training:
    """`y` holds class codes or numbers, and `targets` turns some of them into the outputs' targets."""
    rng, classifies = np.random.default_rng(how.seed), y.dtype.kind == "i"
    strata = y if classifies else np.zeros(len(y), np.int64)
    most = min(MOST_ROWS, max(_MOST_CELLS // encoded.shape[1], 5_000))
    drawn, drawn_weight = np.flatnonzero(weight), weight[weight > 0]
    if len(drawn) > most:
        drawn, drawn_weight = sampled(weight, strata, rng.random(len(y)), most)
    sample, places = distinct(encoded[drawn], y[drawn], drawn_weight)
    rows = drawn[sample.rows]
    merged, counts = sample.weight, _counts(sample, encoded[rows])
    cases = len(rows) if counts is None else counts.sum()
    scaled = merged * _to_observations(merged, strata[rows], cases, len(drawn) < int(np.count_nonzero(weight)))

    if how.cv is None and how.groups is None and how.time is None:
        folds = _dealt(scaled, strata[rows], counts, rng)
    else:
        share = np.zeros(len(y))  # of its distinct row's weight
        share[drawn], place = drawn_weight / merged[places], np.zeros(len(y), np.int64)
        place[drawn] = places
        parts = split(_number(how), encoded, y, weight, how.groups, classifier=classifies, time=how.time, seed=how.seed)
        sides = ([np.bincount(place[own], share[own], len(rows)).round(12) * scaled for own in part] for part in parts)
        folds = [Fold(train, test) for train, test in sides if train.any() and test.any()][::-1]
    if how.cv is None:
        folds = _enough(folds, strata[rows], np.ones(len(rows)) if counts is None else counts, enough)

    groups = ranks("groups", how.groups, len(y))
    axes = Axes.of(encoded[rows], merged)
    z = axes.place(encoded[rows])
    mean = np.average(z, axis=1, weights=merged)
    spread = np.sqrt(np.average((z - mean[:, None]) ** 2, axis=1, weights=merged))
    # A rare level would otherwise lie far from every other row.
    is_binary = ((z == z.min(axis=1, keepdims=True)) | (z == z.max(axis=1, keepdims=True))).all(axis=1)
    spread = np.maximum(spread, np.ptp(z, axis=1) * np.where(is_binary, 0.4, 0.02))
    return Training(
        rows,
        powers(((z - mean[:, None]) / spread[:, None]).astype(np.float32)),
        targets(y[rows]).astype(np.float32),
        scaled,
        strata[rows],
        rng.random(len(rows)),
        folds or [Fold(scaled, scaled)],  # too few rows to hold any out
        axes,
        mean,
        spread,
        float(f"{cases * np.count_nonzero(weight) / len(drawn) / weight.sum():.12g}"),
        counts,
        None if groups is None else groups[rows],
    )


def sampled(weight: Floats, strata: Ints, luck: Floats, most: int) -> tuple[Ints, Floats]:
    """Rows in random order, with weights that make up for the rest (priority sampling, Duffield et al. 2007).

    The classes get equal shares, so a rare class keeps all its rows. Its rows keep their weights, too.
    """
    rows = np.flatnonzero(weight)
    if len(rows) <= most:
        rows = rows[luck[rows].argsort()]
        return rows, weight[rows]
    chance = weight[rows] / np.bincount(strata, weight)[strata[rows]]
    priority = chance / (1 - luck[rows])
    order = np.argpartition(-priority, most)
    taken = np.sort(order[:most])
    taken = taken[(luck[rows[taken]] * 1e6 % 1).argsort()]  # the last digits are independent of who was taken
    inflation, rows = np.maximum(priority[order[most]] / chance[taken], 1), rows[taken]
    counts = np.bincount(strata[rows])
    least = (np.bincount(strata[rows], inflation)[counts > 0] / counts[counts > 0]).min()
    return rows, weight[rows] * inflation / least


def distinct(encoded: Floats, y: Any, weight: Floats) -> tuple[Sample, Ints]:
    """The distinct rows, and the place of each row among them."""
    whole = np.ascontiguousarray(np.column_stack([y, encoded]) + 0.0)
    _, rows, places, copies = np.unique(whole.view(f"V{whole.strides[0]}")[:, 0], True, True, True)
    return Sample(rows, np.bincount(places, weight).astype(np.float64), copies), places


def _counts(sample: Sample, encoded: Floats) -> Ints | None:
    """How many cases each distinct row stands for, if the table has few patterns and many cases of each."""
    if sample.copies.sum() >= _REPEATS * len(encoded):
        return sample.copies
    if (sample.weight % 1 == 0).all() and _REPEATS * len(encoded) <= sample.weight.sum() < 2**53:
        # Whole weights are counts if the same features come with different targets, as in a contingency table.
        return sample.weight.astype(np.int64) if len(np.unique(encoded, axis=0)) <= 0.75 * len(encoded) else None
    return None


def _to_observations(weight: Floats, strata: Ints, cases: float, is_sample: bool) -> float:
    """The factor that makes the mean weight of a case 1. In a sample, that is a case of the lightest class."""
    if not is_sample:
        return cases / float(weight.sum())
    counts = np.bincount(strata)
    return cases / len(weight) / float((np.bincount(strata, weight)[counts > 0] / counts[counts > 0]).min())


def _number(how: Split) -> Any:
    if how.cv is None and how.groups is not None:
        return max(min(_FOLDS, len(set(np.asarray(how.groups).ravel().tolist()))), 2)
    return how.cv


def _dealt(weight: Floats, strata: Ints, counts: Ints | None, rng: np.random.Generator) -> list[Fold]:
    """Each class's rows go to the folds in turn. The only row of a class is never held out."""
    if counts is not None:
        shares = rng.multinomial(counts, np.full(_FOLDS, 1 / _FOLDS)).T / counts
    else:
        turns = np.lexsort((rng.random(len(weight)), strata)).argsort() % _FOLDS
        shares = (turns == np.arange(_FOLDS)[:, None]) & (np.bincount(strata)[strata] > 1)
    return [Fold(weight * (1 - share), weight * share) for share in shares if share.any() and (share < 1).any()]


def _enough(folds: list[Fold], strata: Ints, counts: Any, enough: int) -> list[Fold]:
    is_rare = strata != np.bincount(strata, counts).argmax() if strata.any() else np.ones(len(strata), bool)
    held_out = rare = 0.0
    for number, fold in enumerate(folds, start=1):
        cases = counts * fold.test / np.maximum(fold.train + fold.test, 1e-300)
        held_out, rare = held_out + cases.sum(), rare + cases[is_rare].sum()
        if round(held_out) >= 0.99 * enough and rare >= _ENOUGH_RARE:
            return folds[:number]
    return folds

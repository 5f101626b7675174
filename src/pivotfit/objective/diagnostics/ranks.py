"""How far the items' ranks move as the weights do."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.progress import announce

# No more ranks than this are held at once, unless that would leave fewer draws than this.
_MOST_RANKS, _FEWEST_DRAWS = 30_000_000, 30
_MOST_SCORES = 1_000_000

# Scores closer than this share of their range are tied; the solvers are no more accurate.
TIED = 1e-7


@dataclass(frozen=True, eq=False)
class Ranks:
    """Arrays in the order of the items' table. Rank 1 is the top, and tied items share the better rank."""

    items: tuple[Hashable, ...]
    rank: Ints  # under the learned weights
    best: Ints  # with `worst`, the range that holds the rank in the given share of the draws
    worst: Ints
    chance_best: Floats | None  # the share of the draws in which the item is top; None with too few answers


def rank_ranges(
    items: tuple[Hashable, ...], rank: Ints, draws: Floats, scores_of: Callable[[Floats], Floats], level: float
) -> Ranks:
    """Over the weights `draws` (draws, T). Items that tie for the top of a draw share it."""
    draws = draws[: max(_MOST_RANKS // len(rank), _FEWEST_DRAWS)]
    ranks, wins = np.empty((len(draws), len(rank)), dtype=np.int32), np.zeros(len(rank))
    step = max(_MOST_SCORES // len(rank), 1)
    for start in range(0, len(draws), step):
        for number, scores in enumerate(scores_of(draws[start : start + step]), start):
            ranks[number] = ranks_of(scores)
            top = ranks[number] == 1
            wins[top] += 1 / top.sum()
        announce("Ranking the items", min(start + step, len(draws)) / len(draws))
    ranks.sort(axis=0)
    outside = int(len(ranks) * (1 - level) / 2 + 1e-9)
    best, worst = np.minimum(ranks[outside], rank), np.maximum(ranks[-1 - outside], rank)
    return Ranks(items, rank, best, worst, wins / len(ranks))


def ranks_of(scores: Floats) -> Ints:
    """One more than the number of clearly higher scores."""
    order = np.argsort(-scores)
    descending = scores[order]
    ranks = np.empty(len(scores), dtype=np.int64)
    ranks[order] = 1 + np.searchsorted(-descending, -descending - TIED * np.ptp(scores))
    return ranks

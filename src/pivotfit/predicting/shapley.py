"""Shapley values against one baseline row: a column's mean effect as it joins the others in taking the row's values."""

from collections.abc import Callable
from math import comb

import numpy as np

from pivotfit.arrays import Bools, Floats
from pivotfit.errors import InputError
from pivotfit.progress import announce
from pivotfit.tables.features import Rows

MAX_COLUMNS = 1_000  # the work and the memory grow with their square
EXACT_COLUMNS = 8  # up to so many, every subset of the columns is tried
_SUBSETS = 512  # with more, about so many are, along random orders of the columns and their reverses,
_LEAST_ORDERS = 4  # but along no fewer orders than this
_BLOCK_CELLS = 2**21


def shapley_values(score: Callable[[Rows], Floats], rows: Rows, baseline: Floats, used: Bools) -> Floats:
    """(rows, columns, outputs), which add up over the columns to `score(rows)` less the baseline's score.

    `score` gives (rows, outputs), and reads only the `used` columns. Along sampled orders, the values are still exact
    if no more than two columns act together.
    """
    if used.sum() > MAX_COLUMNS:
        raise InputError(f"The model reads {used.sum():,} columns, and at most {MAX_COLUMNS:,} can be explained.")
    subsets, weights = _design(int(used.sum()))
    taken = np.zeros((len(subsets), len(used)), dtype=bool)
    taken[:, used] = subsets
    step, blocks = max(_BLOCK_CELLS // max(taken.size, 1), 1), []
    for start in range(0, len(rows), step):
        announce("Explaining", start / len(rows))
        own = rows.values[start : start + step]
        mixed = np.where(taken, own[:, None], baseline).reshape(len(own) * len(taken), len(used))
        scores = score(with_values(rows, mixed)).reshape(len(own), len(taken), -1)
        blocks.append(weights @ (scores - scores[:, :1]))
    announce("Explaining", 1)
    parts = np.zeros((len(rows), len(used), blocks[0].shape[-1]))
    parts[:, used] = np.concatenate(blocks)
    parts[rows.values == baseline] = 0  # and not a rounding error
    return parts


def with_values(rows: Rows, values: Floats) -> Rows:
    """Other rows with the same columns."""
    return Rows(rows.source, rows.columns, values, np.arange(len(values)), None)


def _design(count: int) -> tuple[Bools, Floats]:
    """Subsets of the columns, and for each column the weight of each subset's score."""
    if count <= EXACT_COLUMNS:
        subsets = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)
        others = subsets.sum(axis=1) - subsets.T
        shares = np.array([1 / (count * comb(count - 1, size)) for size in range(count)])
        return subsets, np.where(subsets.T, 1, -1) * shares[others]
    rng = np.random.default_rng(0)
    ranks = np.array([rng.permutation(count) for _ in range(max(_SUBSETS // (2 * count), _LEAST_ORDERS))])
    ranks = np.r_[ranks, count - 1 - ranks][:, None]  # (orders, 1, columns): when each column joins
    sizes = np.arange(count + 1)[:, None]
    steps = (ranks + 1 == sizes) * 1.0 - (ranks == sizes)
    return (ranks < sizes).reshape(-1, count), steps.reshape(-1, count).T / len(ranks)

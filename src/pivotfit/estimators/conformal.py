"""Quantiles that hold on new rows: conformalised quantile regression (Romano, Patterson and Candès 2019).

A fitted quantile hugs its own rows. So it is moved by that same quantile of its residuals on held-out rows.
"""

import math
from typing import Any

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option

ENOUGH_ROWS = 2_000  # held-out residuals, which place the 0.05 quantile to within half a point


def rows_needed(quantile: float) -> int:
    """A new row lies beyond all of n others with the chance 1 / (n + 1), so fewer than these promise nothing."""
    return math.ceil(round(1 / min(quantile, 1 - quantile), 6)) - 1


def shift(residuals: Floats, quantile: float, weight: Floats | None = None, groups: Any = None) -> float:
    """What to add to the predictions, given the held-out rows' `y - prediction`, and the group of each if any.

    For an upper quantile q of n rows this is the ⌈q(n + 1)⌉th least residual, and a lower one is its mirror image.
    """
    weight = np.ones(len(residuals)) if weight is None else weight
    rows = max(float(weight.sum()), float(np.count_nonzero(weight)))  # a weight may stand for copies
    if rows < rows_needed(quantile):
        raise InputError(
            f"The quantile {quantile:g} needs at least {rows_needed(quantile):,} held-out rows to hold on new ones, "
            f"and there are {rows:,.0f}. Ask for one nearer to 0.5, or for the uncalibrated one with ",
            Option("calibrate", False),
            ".",
        )
    draws, side = rows if groups is None else len(np.unique(groups)), 1.0 if quantile >= 0.5 else -1.0
    level = min(max(quantile, 1 - quantile) * (draws + 1) / draws, 1.0) - 1e-12
    return side * float(np.quantile(side * residuals, level, weights=weight, method="inverted_cdf"))

"""Simulated customers of a telephone company, who leave for one of two reasons."""

import numpy as np
import polars as pl
from scipy.special import expit

_ROWS = 2_000
_WHIM = 0.02  # the chance of leaving for no reason


def customers() -> pl.DataFrame:
    """The same on every call. The region and the months are of no use, and some of the months are missing."""
    rng = np.random.default_rng(0)
    minutes, complaints = rng.normal(180, 55, _ROWS).clip(0).round(), rng.poisson(1.7, _ROWS)
    is_flat = rng.random(_ROWS) < 0.35
    pays_too_much = expit((minutes - 240) / 6) * ~is_flat
    is_fed_up = expit((complaints - 3.5) * 5)
    leaves = rng.random(_ROWS) > (1 - pays_too_much) * (1 - is_fed_up) * (1 - _WHIM)
    months = np.where(rng.random(_ROWS) < 0.03, np.nan, rng.integers(1, 96, _ROWS))
    return pl.DataFrame(
        {
            "id": [f"C{number:04}" for number in range(1, _ROWS + 1)],
            "region": rng.choice(["north", "east", "south", "west"], _ROWS),
            "months": pl.Series(months, nan_to_null=True).cast(int),
            "tariff": np.where(is_flat, "flat", "metered"),
            "minutes": minutes.astype(int),
            "complaints": complaints,
            "outcome": np.where(leaves, "leaves", "stays"),
        }
    )

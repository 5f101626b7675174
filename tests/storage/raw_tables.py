"""A simulated table with everything that real ones have: a counter, years, words, yes and no, and gaps."""

import numpy as np
import pandas as pd

LEVELS = "--levels", "size=small,medium,large"


def orders(rows=90, seed=0):
    rng = np.random.default_rng(seed)
    size, site = rng.integers(3, size=rows), rng.choice(3, rows, p=[0.25, 0.5, 0.25])
    rush, year, weight = rng.integers(2, size=rows), rng.integers(2001, 2024, rows), rng.normal(50, 9, rows).round(2)
    cost = 3.1416 * (year - 2000) + 0.5 * weight + 4 * size + np.array([7, 0, -9])[site] + 11 * rush
    table = pd.DataFrame(
        {
            "rownames": np.arange(1, rows + 1),
            "year": year,
            "weight": weight,
            "size": np.array(["small", "medium", "large"])[size],
            "site": np.array(["east", "north", "süd"])[site],
            "rush": np.array(["No", "Yes"])[rush],
            "cost": cost + rng.normal(size=rows),
            "grade": np.array(["low", "mid", "top"])[np.searchsorted([60, 80], cost)],
        }
    )
    for place, name in enumerate(["weight", "size", "site", "rush"]):
        table.loc[[place, place + 10], name] = np.nan
    return table


def shipments(rows=150, seed=0):
    """Orders that also have a time, a column of many levels, a rare level, and a number with many gaps."""
    table, rng = orders(rows, seed), np.random.default_rng(seed)
    sent, carrier = pd.to_datetime(rng.integers(438_000, 455_000, rows), unit="h"), rng.integers(30, size=rows)
    table["cost"] += 9 * (sent.day_of_week > 4) + 2 * sent.month + 20 * np.sin(carrier)
    table.loc[20:29, "weight"], table.loc[40, "site"] = np.nan, "island"
    return table.assign(sent=sent, carrier=[f"c{number}" for number in carrier])

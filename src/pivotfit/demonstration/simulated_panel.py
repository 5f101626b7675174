"""A simulated panel: three experts compare weekly production plans."""

import numpy as np
import polars as pl

from pivotfit.tables.grades import DEFAULT_SCALE

# What a unit of each metric is worth to the simulated experts; a cost is negative.
TRUE_WORTH = {"throughput": 0.009, "cost": -0.3, "late_orders": -1.5, "overtime_hours": -0.03, "changeovers": -0.08}

# The leads at which each expert begins to say "better" and "far better".
_BOUNDARIES = {"planner": (1.0, 4.0), "foreman": (2.5, 6.5), "controller": (0.5, 7.5)}
_NOISE = 1.0
_PLANS = 40
_ANSWERS_EACH = 60


def simulate() -> tuple[pl.DataFrame, pl.DataFrame, tuple[str, ...]]:
    """The items, the comparisons and the metrics that are costs; the same on every call."""
    rng = np.random.default_rng(2)
    items = _plans(rng)
    score = items.select(list(TRUE_WORTH)).to_numpy() @ np.array(list(TRUE_WORTH.values()))
    pairs = np.transpose(np.triu_indices(_PLANS, 1))
    answers = []
    for expert, boundaries in _BOUNDARIES.items():
        for left, right in rng.permuted(rng.choice(pairs, _ANSWERS_EACH, replace=False), axis=1).tolist():
            felt = score[left] - score[right] + rng.normal(0, _NOISE)
            word = DEFAULT_SCALE[np.searchsorted(boundaries, abs(felt))]
            answers.append(
                (expert, items["id"][left], items["id"][right], word if felt > 0 else word.replace("better", "worse"))
            )
    comparisons = pl.DataFrame(answers, schema=["expert", "left", "right", "grade"], orient="row")
    return items, comparisons, tuple(metric for metric, worth in TRUE_WORTH.items() if worth < 0)


def _plans(rng: np.random.Generator) -> pl.DataFrame:
    """Overtime buys throughput and costs money; changeovers cost throughput and save late orders."""
    overtime, changeovers = rng.integers(0, 80, _PLANS), rng.integers(8, 30, _PLANS)
    return pl.DataFrame(
        {
            "id": [f"plan-{number:02}" for number in range(1, _PLANS + 1)],
            "throughput": rng.normal(4200 + 3 * overtime - 4 * changeovers, 120).round().astype(int),
            "cost": rng.normal(180 + 0.1 * overtime, 9).round(1),
            "late_orders": rng.poisson(11 - 0.2 * changeovers),
            "overtime_hours": overtime,
            "changeovers": changeovers,
        }
    )

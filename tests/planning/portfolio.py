"""A small integer program whose plans can be listed, and simulated answers about them."""

import warnings
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

import pivotfit as pf

METRICS = ["value", "jobs", "risk"]
PRICE, GIVES = np.random.default_rng(1).integers(5, 30, 8), np.random.default_rng(2).integers(1, 40, (3, 8))
BUDGET = int(PRICE.sum() // 2)
_ALL = np.array(list(product((0, 1), repeat=8)))
CHOICES = _ALL[(_ALL @ PRICE <= BUDGET) & (_ALL.sum(axis=1) >= 1)]
PLANS = pd.DataFrame(CHOICES @ GIVES.T, columns=METRICS).astype(float)

SHAPES = {
    "linear": (None, lambda p: p.value + p.jobs - 1.5 * p.risk),
    "concave": ({"value": ["concave"], "risk": ["convex"]}, lambda p: 20 * p.value**0.5 + p.jobs - p.risk**2 / 60),
    "binaries": ({"value": ["convex"], "risk": ["concave"]}, lambda p: p.value**2 / 99 + p.jobs - 25 * p.risk**0.5),
    "chords": (
        {"value": ["log"], "jobs": ["sqrt"], "risk": ["square"]},
        lambda p: 80 * np.log(p.value) + 20 * p.jobs**0.5 - p.risk**2 / 60,
    ),
    "chords and binaries": (
        {"value": ["square"], "jobs": [np.cbrt], "risk": ["log"]},
        lambda p: p.value**2 / 150 + 30 * np.cbrt(p.jobs) - 70 * np.log(p.risk),
    ),
}


def lp_text():
    def total(amounts):
        return " + ".join(f"{amount} take{j}" for j, amount in enumerate(amounts))

    rows = [f" budget: {total(PRICE)} <= {BUDGET}", f" some: {total([1] * 8)} >= 1"]
    rows += [f" {total(amounts)} - {metric} = 0" for metric, amounts in zip(METRICS, GIVES, strict=True)]
    return "\n".join(["Minimize", " 5 value", "Subject To", *rows, "Binaries", *(f" take{j}" for j in range(8)), "End"])


def solve(costs):
    """The same problem, as a planner's own solver."""
    best = int((PLANS @ pd.Series(costs)).argmin())
    return {**PLANS.iloc[best], "take": CHOICES[best].tolist()}


def undominated(metrics=METRICS):
    gains = (PLANS * [1, 1, -1])[metrics].to_numpy()
    beaten = [((gains >= row).all(axis=1) & (gains > row).any(axis=1)).any() for row in gains]
    return set(map(tuple, PLANS[metrics][~np.array(beaten)].to_numpy()))


def hard_rows(metric, seed=0):
    """Sums that branch and bound cannot settle, whose misses add up to `metric`; and their binaries."""
    sizes = np.random.default_rng(seed).integers(100, size=(5, 45))
    rows = [
        " + ".join(f"{size} x{j}" for j, size in enumerate(row)) + f" + over{i} - under{i} = {row.sum() // 2}"
        for i, row in enumerate(sizes)
    ]
    rows.append(" + ".join(f"over{i} + under{i}" for i in range(5)) + f" - {metric} = 0")
    return "\n".join([*rows, "Binaries", *(f"x{j}" for j in range(45))])


def learned(items, truth, n_answers=150, noise=0.05, **options):
    """An objective from one simulated expert, for whom the items are worth `truth`."""
    rng, worth = np.random.default_rng(0), np.asarray(truth, dtype=float)
    left = rng.integers(len(items), size=n_answers)
    right = (left + rng.integers(1, len(items), size=n_answers)) % len(items)
    felt = (worth[left] - worth[right]) / worth.std() + rng.normal(0, noise, n_answers)
    ids = np.array([f"p{k}" for k in range(len(items))])
    grade = np.sign(felt).astype(int) * np.digitize(np.abs(felt), [0.2, 1])
    with warnings.catch_warnings(action="ignore"):
        return pf.learn_objective(
            items.assign(id=ids), {"left": ids[left], "right": ids[right], "grade": grade}, **options
        )


@cache
def objective_of(shape):
    transforms, truth = SHAPES[shape]
    return learned(PLANS, truth(PLANS), minimize=["risk"], transforms=transforms)


def shortfall(objective, metrics):
    """By what share of the scores' range the plan with these metrics falls short of the best of all."""
    scores, found = objective.score(PLANS), (PLANS - pd.Series(metrics)).abs().max(axis=1) < 1e-5
    assert found.any()
    return (scores.max() - scores[found][0]) / np.ptp(scores)

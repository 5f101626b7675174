"""Fits that a few extreme answers could take over."""

from pathlib import Path

import numpy as np
import pytest
from objective.reference import Panel

import pivotfit as pf

pytestmark = pytest.mark.filterwarnings("ignore:The answers set no limit")

CASES = Path(__file__).parent
COSTS = ["m0", "m1", "m2"]


def skewed_plans(seed):
    """Simulated plans whose first cost is skewed, and hurts more and more."""
    rng = np.random.default_rng(seed)
    values = np.column_stack([rng.lognormal(3, 1.3, 40), rng.uniform(0, 100, (40, 2))]).round()
    score = -(0.005 * values[:, 0] ** 2 + values @ [0.05, 0.5, 0.2])
    left, right = rng.integers(40, size=(2, 110))
    felt = score[left] - score[right] + rng.normal(0, 2, 110)
    return Panel(values, np.arange(110) % 2, left, right, np.sign(felt).astype(int) * np.digitize(abs(felt), [4, 20]))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("max_terms", [None, 2])
def test_more_shapes_give_no_much_worse_fit_and_no_veto(seed, max_terms):
    panel = skewed_plans(seed)
    linear = panel.learn(minimize=COSTS, max_terms=max_terms).study.agreement
    for transforms in ["concave", "convex"], ["linear", "square"]:
        objective = panel.learn(minimize=COSTS, transforms=transforms, max_terms=max_terms)
        assert objective.study.agreement > linear - 0.04
        assert "veto" not in " ".join(objective.notes)


def test_a_hinge_on_a_few_plans_does_not_take_all_the_weight():
    costs = ["cost", "late", "overtime", "changeovers", "stock"]
    tables = CASES / "plans.csv", CASES / "plan_answers.csv"
    objective = pf.learn_objective(*tables, minimize=costs, transforms=["concave", "convex"])
    assert objective.study.agreement > 0.98
    assert len({round(score, 6) for _, score in objective.ranking}) > 40


def test_metrics_that_cancel_in_many_answers_are_no_veto():
    items = {"id": list("ABCD"), "taste": [3, 1, 2, 4], "size": [1, 3, 1, 0]}
    counts = [2, 38, 1, 30, 25]
    answers = {"winner": np.repeat(list("ABDBA"), counts), "loser": np.repeat(list("BABCC"), counts)}
    objective = pf.learn_objective(items, answers)
    assert objective.notes == ()
    assert objective.ranking[0][0] == "B"


def test_a_fit_that_ties_many_items_says_so():
    items = {"id": list("abcdefgh"), "flag": [1, 1, 0, 0, 0, 0, 0, 0], "size": [2, 7, 1, 8, 4, 9, 3, 6]}
    with pytest.warns(pf.PivotfitWarning, match="same score to 6 of the 8 items"):
        pf.learn_objective(items, {"winner": list("abab"), "loser": list("cdef")}, max_terms=1)


def test_a_flag_that_two_answers_favour_is_not_yet_a_veto():
    items = {"id": list("abcdef"), "flag": [1, 0, 0, 0, 0, 0], "size": [4, 9, 7, 2, 8, 1]}
    answers = {"left": list("aabbccf"), "right": list("becdfde"), "grade": [2, 2, 2, 1, 2, 1, -2]}
    objective = pf.learn_objective(items, answers)
    assert objective.weights["size"] > 0
    assert objective.notes == (
        'The answers set no limit on how much "flag" counts at its extreme, so its weight there may be too low.',
    )

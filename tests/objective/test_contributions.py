"""What an optimiser reads from an objective: curves, ranges and resampled weights."""

from pathlib import Path

import numpy as np
import pytest
from objective.reference import judged

import pivotfit as pf

VALUES = np.random.default_rng(0).uniform(1, 10, (60, 2))
GAIN, COST = VALUES.T
BENT_DOWN = judged(VALUES, np.minimum(GAIN, 5) + np.log(GAIN) - np.maximum(COST, 6) - COST**2 / 40, 200, 0.1)
BENT_UP = judged(VALUES, np.maximum(GAIN, 6) + GAIN**2 / 40 - np.minimum(COST, 5) - np.log(COST), 200, 0.1)
ALL = ["linear", "square", "sqrt", "log", "concave", "convex"]


@pytest.mark.parametrize("panel", [BENT_DOWN, BENT_UP])
@pytest.mark.parametrize("transforms", [ALL, ["concave", "convex"], [np.cbrt, "square"]])
def test_the_curves_sum_to_the_score(panel, transforms):
    objective = panel.learn(minimize="m1", transforms=transforms, max_terms_per_metric=6)
    parts = [curve(panel.items[metric]) for metric, curve in objective.contributions.items()]
    assert sum(parts) == pytest.approx(objective.score(panel.items), abs=1e-12)


def test_the_slopes_are_those_between_the_points():
    objective = BENT_DOWN.learn(minimize="m1", transforms=["concave", "convex"])
    gain, cost = objective.contributions.values()
    assert all([gain.is_concave, cost.is_concave, gain.knots])
    x = np.array([GAIN.min(), *gain.knots, GAIN.max()])
    points = np.array([objective.points["m0"][value] for value in x])
    unit = 100 / np.ptp(gain(GAIN)[:, None] + cost(COST))
    assert np.diff(points) / np.diff(x) == pytest.approx(unit * np.array(gain.slopes))


def test_learning_can_keep_to_shapes_that_need_no_binaries():
    free, limited = (BENT_UP.learn(minimize="m1", transforms=ALL, concave_only=only) for only in (False, True))
    assert not any(curve.is_concave for curve in free.contributions.values())
    assert all(curve.is_concave for curve in limited.contributions.values())
    assert BENT_UP.learn(minimize="m1", transforms="square", concave_only=True).terms == {
        "m0": ["linear"],
        "m1": ["square"],
    }


def test_scoring_names_the_metrics_outside_the_range_that_the_experts_saw():
    items = {"id": list("abcd"), "x": [1, 2, 3, 50], "y": [3, 1, 2, 2]}
    objective = pf.learn_objective(items, {"winner": list("cca"), "loser": list("abb")})
    assert objective.ranges == {"x": (1, 3), "y": (1, 3)}
    with pytest.warns(pf.PivotfitWarning, match=r'less sure: "x" \(they saw 1 to 3; 50 in row 3\)\.$'):
        objective.score(items)


def test_a_file_keeps_the_resampled_weights_only_once_they_are_computed(tmp_path):
    objective, path = BENT_DOWN.learn(minimize="m1", method="logit"), tmp_path / "model.json"
    objective.save(path)
    assert pf.load(path).draws() is None
    with pytest.raises(pf.InputError, match="no draws"):
        pf.load(path).prices("m0")
    computed = [objective.draws().contributions(k) for k in range(len(objective.draws()))]
    objective.save(path)
    loaded = pf.load(path).draws()
    assert [loaded.contributions(k) for k in range(len(loaded))] == computed
    assert len(computed) >= 100
    assert pf.load(path).prices("m0") == objective.prices("m0")
    assert pf.load(path).best_label == objective.ranking[0][0]


def test_a_file_of_version_1_says_what_it_lacks_and_can_be_saved_again(tmp_path):
    old = pf.load(Path(__file__).parents[1] / "samples" / "objective-v1.json")
    old.save(tmp_path / "model.json")
    for objective in old, pf.load(tmp_path / "model.json"):
        assert (objective.ranges, objective.best_item, objective.formula) == ({}, None, old.formula)
        with pytest.raises(pf.InputError, match="Refit"):
            _ = objective.points

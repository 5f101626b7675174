import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from objective.reference import simulate

import pivotfit as pf

SAMPLE = Path(__file__).parents[1] / "samples" / "objective-v1.json"
FUNCTIONS = {"sqrt": np.sqrt, "log": np.log, "min": np.minimum, "max": np.maximum}
SHAPES = {"m0": "concave", "m1": "convex", "m2": "log"}


def test_loss_shares_agreement_and_ranking_follow_their_definitions():
    panel = simulate()
    objective = panel.learn()
    weights = np.array(list(objective.weights.values()))
    scores = panel.values @ weights
    lead, errors = panel.leads(scores), []
    for delta, expert, grade in zip(lead, panel.expert, np.abs(panel.grade), strict=True):
        own = objective.boundaries[f"e{expert}"]
        edges = [-own[0], *own, np.inf]
        errors.append(max(edges[grade] - delta, delta - edges[grade + 1], 0))
    assert objective.loss == pytest.approx(sum(errors))
    assert [conflict.error for conflict in objective.conflicts] == pytest.approx(
        sorted((e for e in errors if e > 1e-6), reverse=True)
    )
    influence = weights * np.r_[panel.leads(panel.values), -panel.leads(panel.values)].std(axis=0)
    assert list(objective.shares.values()) == pytest.approx(influence / influence.sum())
    assert objective.agreement["e1"] == pytest.approx(
        np.mean(np.sign(lead[(panel.expert == 1) & (panel.grade != 0)]) + 1) / 2
    )
    assert [item for item, _ in objective.ranking] == [f"s{i}" for i in np.argsort(-scores)]


def test_a_reversed_answer_is_named_by_its_row_in_the_file(tmp_path):
    panel = simulate(noise=0)
    wrong = int(np.abs(panel.grade).argmax())
    panel.grade[wrong] *= -1
    pl.DataFrame(panel.answers).write_csv(tmp_path / "answers.csv")
    worst = pf.learn_objective(panel.items, tmp_path / "answers.csv").conflicts[0]
    assert (worst.row, worst.left, worst.grade) == (wrong + 2, f"s{panel.left[wrong]}", panel.grade[wrong])


def test_no_decisive_answer_is_refused():
    panel = simulate()
    with pytest.raises(pf.InputError, match="no decisive answer"):
        replace(panel, grade=0 * panel.grade).learn()


def test_values_too_large_to_square_are_refused():
    panel = simulate()
    with pytest.raises(pf.InputError, match='column "m1": the values are too large'):
        replace(panel, values=panel.values * [1, 1e100, 1]).learn(transforms="square")


@pytest.mark.parametrize("transforms", [None, "square", "sqrt", SHAPES])
def test_the_formula_gives_the_scores(transforms):
    panel = simulate((-0.5, 0.3, 0.2))
    if transforms is SHAPES:
        panel.values[:, :2] -= 5
    objective = panel.learn(minimize="m0", transforms=transforms)
    assert eval(str(objective), FUNCTIONS | panel.items) == pytest.approx(objective.score(panel.items), abs=1e-4)


def test_names_in_the_formula_are_distinct_identifiers():
    panel = simulate(np.full(5, 0.2))
    names = ["cost (€)", "cost", "2); exit(", "lambda", "größe"]
    items = {"id": panel.items["id"], **dict(zip(names, panel.values.T, strict=True))}
    formula = pf.learn_objective(items, panel.answers).formula
    assert [part.split("*")[1] for part in formula.split(" + ")] == ["cost_", "cost", "x_2_exit", "lambda_", "größe"]


def test_scoring_needs_only_the_metrics_in_use_in_any_order():
    panel = simulate()
    objective = panel.learn(max_terms=2)
    assert objective.score({"m1": [3.0], "note": ["new"], "m0": [2.0]}) == pytest.approx(
        [3 * objective.weights["m1"] + 2 * objective.weights["m0"]]
    )


@pytest.mark.parametrize("method", ["lp", "likelihood"])
def test_a_saved_model_is_the_same_and_holds_no_answers(method, tmp_path):
    panel, path = simulate((0.5, -0.3, 0.2), n=60), tmp_path / "model.json"
    objective = panel.learn(minimize="m1", transforms=SHAPES, method=method)
    intervals = objective.intervals(0.8)
    objective.save(path)
    loaded = pf.load(path)
    for name in ("weights", "term_weights", "shares", "boundaries", "agreement", "loss", "formula", "minimize"):
        assert getattr(loaded, name) == getattr(objective, name)
    assert np.array_equal(loaded.score(panel.items), objective.score(panel.items))
    assert loaded.intervals(0.8) == intervals
    assert np.array([*loaded.intervals(0.9).values()]) == pytest.approx(np.array([*objective.intervals(0.9).values()]))
    assert '"s1"' not in path.read_text()
    for needs_answers in (loaded.trust, lambda: loaded.conflicts):
        with pytest.raises(pf.InputError, match="Refit"):
            needs_answers()


def test_the_stored_sample_opens():
    objective, item = pf.load(SAMPLE), {"m0": np.array([4.0]), "m1": np.array([7.0]), "m2": np.array([2.0])}
    assert objective.terms == {metric: [name] for metric, name in SHAPES.items()}
    assert objective.score(item) == pytest.approx(eval(objective.formula, FUNCTIONS | item), abs=1e-5)
    assert all(low <= objective.weights[metric] <= high for metric, (low, high) in objective.intervals().items())
    assert sum(objective.grade_probabilities(item, item, expert="e0").values()) == pytest.approx([1])


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model["terms"].pop(),
        lambda model: model["terms"][0].update(transform="eval"),
        lambda model: model["terms"][0].update(metric="other"),
        lambda model: model["terms"][0]["knots"].pop(),
        lambda model: model["facts"].update(minimize=["other"]),
        lambda model: model["facts"]["grade_model"]["noise"].pop(),
        lambda model: model["intervals"][0]["weights"].pop("m0"),
    ],
)
def test_a_damaged_model_is_refused(damage, tmp_path):
    stored = json.loads(SAMPLE.read_text())
    damage(stored["model"])
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(pf.InputError, match="is damaged"):
        pf.load(tmp_path / "model.json")


def test_learning_loads_neither_numba_nor_scikit_learn():
    script = (
        "import sys, pivotfit as pf;"
        "pf.learn_objective({'id': ['a', 'b'], 'x': [1, 0]}, {'winner': ['a'], 'loser': ['b']});"
        "print(sorted({'numba', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_items_that_tie_are_ranked_in_the_order_of_their_table():
    items = {"id": list("abcdef"), "x": [0.3, 0.1 + 0.2, 0.3, 1.0, 0.0, 0.1 + 0.2]}
    objective = pf.learn_objective(items, {"winner": ["d", "a"], "loser": ["a", "e"]})
    assert [item for item, _ in objective.ranking] == list("dabcfe")


def test_a_lone_surrogate_is_named():
    with pytest.raises(pf.InputError, match='The items table has broken text in "b'):
        pf.learn_objective({"id": ["a", "b\udc80"], "x": [1, 2]}, {"winner": ["a"], "loser": ["a"]})

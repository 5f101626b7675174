"""Criteria in words, on simulated bids whose true points are known."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from objective.reference import judged

import pivotfit as pf
from pivotfit.objective.study import Study

LEVELS = {"safety": ["low", "medium", "high"]}
POINTS = {
    "cost": {80.0: 40, 130.0: 0},
    "safety": {"low": 0, "medium": 24, "high": 30},
    "region": {"local": 12, "national": 20, "overseas": 0},
    "certified": {"no": 0, "yes": 10},
}
METHODS = ["lp", "likelihood", "logit"]
SAMPLE = Path(__file__).parents[1] / "samples" / "objective-v2.json"


def bids(n=400, noise=0.15):
    rng = np.random.default_rng(0)
    items = {"id": [f"s{i}" for i in range(60)], "cost": rng.permutation(np.linspace(80, 130, 60))}
    items |= {name: rng.permutation(np.resize(list(POINTS[name]), 60)) for name in list(POINTS)[1:]}
    return items, judged(np.zeros((60, 1)), totals(POINTS, items), n, noise)


def totals(points, items):
    words = [[points[name][level] for level in items[name]] for name in points if name != "cost"]
    return np.interp(items["cost"], *zip(*points["cost"].items(), strict=True)) + np.sum(words, axis=0)


def learn(items, panel, **options):
    return pf.learn_objective(items, panel.answers, **{"minimize": "cost", "levels": LEVELS} | options)


def flat(points):
    return {(name, level): value for name, own in points.items() for level, value in own.items()}


@pytest.mark.parametrize("method", METHODS)
def test_the_points_are_the_true_ones_and_add_up_to_the_score(method):
    items, panel = bids()
    objective = learn(items, panel, method=method)
    assert flat(objective.points) == pytest.approx(flat(POINTS), abs=3)
    assert sum(max(own.values()) for own in objective.points.values()) == pytest.approx(100)
    assert np.corrcoef(totals(objective.points, items), objective.score(items))[0, 1] == pytest.approx(1, abs=1e-12)
    assert sum(objective.weights.values()) == pytest.approx(1)
    assert objective.weights["region"] == pytest.approx(max(objective.contributions["region"].worth.values()))
    assert eval(objective.formula, items | {"certified": items["certified"] == "yes"}) == pytest.approx(
        objective.score(items), abs=1e-4
    )


def test_the_fit_is_the_optimum_of_the_program_on_coded_columns():
    items, panel = bids(120)
    steps = [np.isin(items["safety"], LEVELS["safety"][k:]) for k in (1, 2)]
    coded = np.column_stack([-items["cost"], *steps, *(items["region"] == r for r in POINTS["region"])])
    coded = np.column_stack([coded, items["certified"] == "yes"])
    objective = learn(items, panel)
    gap = panel.leads(objective.score(items))[panel.grade != 0].mean()
    assert objective.loss / gap == pytest.approx(panel.optimum(coded), rel=1e-6)


def test_a_share_is_the_spread_of_a_criterions_worth_under_any_coding():
    items, panel = bids()
    objective = learn(items, panel)
    worth = {name: np.array([objective.points[name][x] for x in items[name]]) for name in list(POINTS)[1:]}
    worth = {"cost": items["cost"] * objective.points["cost"][80] / 50} | worth
    spread = np.array([np.sqrt(np.mean(panel.leads(own) ** 2)) for own in worth.values()])
    assert list(objective.shares.values()) == pytest.approx(spread / spread.sum())
    assert learn(items, panel, levels=None).shares == pytest.approx(objective.shares, abs=1e-3)


def test_minimize_reverses_an_order_and_is_refused_for_a_category():
    items, panel = bids(120)
    backwards = learn(items, panel, levels={"safety": LEVELS["safety"][::-1]}, minimize=["cost", "safety"])
    assert flat(backwards.points) == pytest.approx(flat(learn(items, panel).points), abs=1e-3)
    assert eval(backwards.formula, items | {"certified": items["certified"] == "yes"}) == pytest.approx(
        backwards.score(items), abs=1e-4
    )
    with pytest.raises(pf.InputError, match='"region" is a category, so it has no order'):
        learn(items, panel, minimize="region")


@pytest.mark.parametrize("method", METHODS)
def test_a_criterion_counts_as_one_term(method):
    objective = learn(*bids(200), method=method, max_terms=3)
    assert objective.terms == {"cost": ["linear"], "safety": ["ordered"], "region": ["category"], "certified": []}


def test_only_numbers_take_transforms():
    items, panel = bids(120)
    assert learn(items, panel, transforms="log").terms["certified"] == ["linear"]
    with pytest.raises(pf.InputError, match='"safety" is in words'):
        learn(items, panel, transforms={"safety": "log"})


@pytest.mark.parametrize("method", METHODS)
def test_demands_hold_for_criteria_in_words(method):
    objective = learn(*bids(), method=method, share_order=[("safety", "cost", 2)], min_share={"region": 0.3})
    assert objective.shares["safety"] == pytest.approx(2 * objective.shares["cost"], abs=1e-6)
    assert objective.shares["region"] == pytest.approx(0.3, abs=1e-6)
    assert sum(objective.weights.values()) == pytest.approx(1)


def test_the_papers_normalization_spends_no_weight_on_a_whole_category():
    items, panel = bids()
    objective = learn(items | {"cost": items["cost"] / 50}, panel, normalization="sum")
    assert objective.points["region"] == pytest.approx(POINTS["region"], abs=4)


def test_a_level_that_nobody_compared_is_named():
    items, panel = bids(120)
    more = {name: [*column, "lunar" if name in ("id", "region") else column[0]] for name, column in items.items()}
    with pytest.warns(pf.PivotfitWarning, match='No answer compares "lunar" with another level of "region"'):
        assert learn(more, panel).points["region"]["lunar"] == 0


@pytest.mark.filterwarnings("ignore:A weighted sum")
def test_the_probit_gives_the_probabilities_of_columns_coded_by_hand():
    items, panel = bids(200)
    by_hand = {name: items[name] for name in items if name != "region"}
    by_hand |= {level: 1.0 * (items["region"] == level) for level in POINTS["region"]}
    found = []
    for table in items, by_hand:
        backwards = {name: column[::-1] for name, column in table.items()}
        found.append(list(learn(table, panel, method="likelihood").grade_probabilities(table, backwards).values()))
    assert np.array(found[0]) == pytest.approx(np.array(found[1]), abs=1e-4)


def test_a_task_gives_the_objective_of_some_answers_and_refits_with_new_terms():
    items, panel = bids(200)
    options = {"minimize": "cost", "levels": LEVELS, "transforms": ["linear", lambda x: x**3], "max_terms": 3}
    task, own = Study.read(items, panel.answers, **options), panel.expert == 1
    alone = pf.learn_objective(items, {key: np.asarray(x)[own] for key, x in panel.answers.items()}, **options)
    assert pf.Objective.of(task.take(own)).weights == pytest.approx(alone.weights)
    assert list(pf.Objective.of(task.take(own)).boundaries) == ["e1"]
    weights = pickle.loads(pickle.dumps(task.refit))(task.evidence.take(own))
    assert task.candidates.criterion_weights(weights) == pytest.approx(list(alone.weights.values()))


def test_a_saved_model_keeps_its_levels_and_refuses_a_new_one(tmp_path):
    items, panel = bids(120)
    objective = learn(items, panel)
    objective.save(tmp_path / "model.json")
    loaded = pf.load(tmp_path / "model.json")
    for name in ("points", "weights", "formula", "ranges", "best_item", "contributions"):
        assert getattr(loaded, name) == getattr(objective, name)
    best = int(objective.score(items).argmax())
    assert loaded.best_item == {name: items[name][best] for name in POINTS} | {"certified": 1}
    with pytest.raises(pf.InputError, match="lunar"):
        loaded.score(items | {"region": ["lunar"] * 60})


def test_the_stored_sample_opens():
    bid = {"cost": np.array([100.0]), "safety": np.array(["medium"]), "region": np.array(["local"])}
    objective = pf.load(SAMPLE)
    score = eval(objective.formula, bid | {"certified": 1, "max": np.maximum})
    assert objective.score(bid | {"certified": ["yes"]}) == pytest.approx(score, abs=1e-4)
    assert objective.points["safety"] == pytest.approx(POINTS["safety"], abs=3)


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model["columns"].pop(),
        lambda model: model["columns"][1]["levels"].pop(),
        lambda model: model["columns"][1].update(kind="number"),
        lambda model: model["ranges"]["cost"]["items"].reverse(),
        lambda model: model["best_item"]["metrics"].update(region="lunar"),
        lambda model: model["resampled"]["weights"][3].pop(),
        lambda model: model["resampled"]["terms"][0].update(metric="other"),
    ],
)
def test_a_damaged_part_of_version_2_is_refused(damage, tmp_path):
    stored = json.loads(SAMPLE.read_text())
    damage(stored["model"])
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(pf.InputError, match="is damaged"):
        pf.load(tmp_path / "model.json")


def test_codes_that_have_no_order_get_the_points_of_their_words():
    items, panel = bids()
    codes = {"local": 10, "national": 2, "overseas": 7}
    coded = items | {"region": [codes[region] for region in items["region"]]}
    points = learn(coded, panel, levels=LEVELS | {"region": "unordered"}).points["region"]
    expected = learn(items, panel).points["region"]
    assert points == pytest.approx({str(code): expected[word] for word, code in codes.items()}, abs=1e-5)


def test_levels_in_the_wrong_order_are_named():
    items, panel = bids()
    with pytest.warns(pf.PivotfitWarning, match='put "medium" above "low", against the order of "safety"'):
        learn(items, panel, levels={"safety": ["medium", "low", "high"]})


def test_levels_that_no_answer_links_are_named():
    items = {"id": list("pqrs"), "colour": ["red", "blue", "green", "grey"], "size": [1, 2, 2, 1]}
    answers = {"winner": list("pprr"), "loser": list("qqss")}
    with pytest.warns(pf.PivotfitWarning) as caught:
        pf.learn_objective(items, answers, columns=["colour"])
    assert any("do not say how these groups stand to each other" in str(each.message) for each in caught)


def test_a_scale_that_fits_better_turned_round_is_named():
    items, panel = bids()
    answers = panel.answers | {"grade": 3 - np.clip(panel.answers["grade"], -2, 2)}
    with pytest.warns(pf.PivotfitWarning) as caught:
        pf.learn_objective(items, answers, minimize="cost", levels=LEVELS, grades="1-5")
    assert any("fit better with the scale turned round" in str(each.message) for each in caught)
    turned = pf.learn_objective(items, answers, minimize="cost", levels=LEVELS, grades="5-1")
    assert flat(turned.points) == pytest.approx(flat(POINTS), abs=3)

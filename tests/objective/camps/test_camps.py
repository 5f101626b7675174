"""Camps, on simulated committees whose true camps and points are known."""

import json
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import norm

import pivotfit as pf
from pivotfit.objective.camps.mixture import Mixture, camps_are_likely
from pivotfit.objective.study import Study

SAMPLES = [Path(__file__).parents[2] / "samples" / f"camps-v{version}.json" for version in (1, 2)]
OPTIONS = {"minimize": "cost", "levels": {"safety": ["low", "medium", "high"]}}
THRIFTY, CAREFUL = np.array([60, 15, 25]), np.array([15, 60, 25])


def committee(camps, answers=20, seed=0, noise=(5, 5), boldness=(0.7, 1.4)):
    """`camps` lists the points of cost, safety and speed, with how many experts hold them."""
    rng = np.random.default_rng(seed)
    parts = np.column_stack([rng.permutation(np.linspace(0, 1, 40)), np.arange(40) % 3 / 2, rng.random(40)])
    items = pd.DataFrame({"id": [f"bid{k}" for k in range(40)], "cost": 150 - 50 * parts[:, 0], "speed": parts[:, 2]})
    items["safety"] = np.array(OPTIONS["levels"]["safety"])[np.arange(40) % 3]
    tables = []
    for camp, (points, count) in enumerate(camps):
        for expert in range(count):
            left = rng.integers(40, size=answers)
            right = (left + rng.integers(1, 40, answers)) % 40
            felt = (parts[left] - parts[right]) @ points + rng.normal(0, noise[expert % 2], answers)
            grade = np.sign(felt) * np.digitize(abs(felt), boldness[expert // 2 % 2] * np.array([5, 22]))
            sides = {"left": items.id.to_numpy()[left], "right": items.id.to_numpy()[right]}
            who = {"expert": f"t{camp}e{expert}", "team": f"t{camp}"}
            tables.append(pd.DataFrame({**who, **sides, "grade": grade.astype(int)}))
    return items, pd.concat(tables, ignore_index=True)


@pytest.fixture(scope="module")
def tables():
    return committee([(THRIFTY, 7), (CAREFUL, 5)])


@pytest.fixture(scope="module")
def camps(tables):
    return pf.learn_camps(*tables, **OPTIONS)


def test_the_cost_is_the_likelihood_and_the_gradient_is_its_own(tables):
    evidence = Study.read(*tables, **OPTIONS).evidence
    mixture, point = Mixture.of(evidence), np.random.default_rng(1).uniform(0.1, 1, 2 * 4 + 2 + 2)
    sizes, (signal, unit) = np.exp(point[8:10]) / np.exp(point[8:10]).sum(), np.exp(point[10:])
    likelihood = np.zeros(12)
    for size, weights in zip(sizes, point[:8].reshape(2, 4), strict=True):
        delta = mixture.leads @ weights
        delta *= signal / np.sqrt(np.mean(delta**2))
        chance = 0.98 * (norm.cdf(unit * mixture.upper - delta) - norm.cdf(unit * mixture.lower - delta)) + 0.02 / 5
        likelihood += [size * chance[evidence.expert == expert].prod() for expert in range(12)]
    cost, gradient = mixture.cost(point)
    assert cost == pytest.approx(-np.log(likelihood).sum() / len(evidence))
    assert gradient == pytest.approx(approx_fprime(point, lambda x: mixture.cost(x)[0]), abs=1e-5)


def test_two_camps_are_found_and_each_gets_its_members_objective(camps, tables):
    items, answers = tables
    assert camps.membership == {expert: "AB"[int(expert[1])] for expert in answers.expert}
    assert min(camps.certainty.values()) > 0.99
    alone = pf.learn_objective(items, answers[answers.team == "t1"], **OPTIONS)
    assert camps.objectives["B"].weights == pytest.approx(alone.weights, abs=1e-6)


def test_the_comparison_names_the_real_differences_and_the_compromise(camps, tables):
    comparison = camps.compare()
    assert comparison.differences == {"cost": ("A", "B"), "safety": ("B", "A")}
    assert comparison.held_out.camps_help
    for camp, truth in ("A", THRIFTY), ("B", CAREFUL):
        points, low, high = comparison.points[camp]["safety"]["high"]
        assert points == pytest.approx(truth[1], abs=6)
        assert low < points < high

    scores, ids = camps.score(tables[0]), list(tables[0].id)
    loss = {item: max((s.max() - s[row]) / np.ptp(s) for s in scores.values()) for row, item in enumerate(ids)}
    assert comparison.compromise == min(loss, key=loss.get)
    assert max(comparison.compromise_losses.values()) == pytest.approx(min(loss.values()))
    assert comparison.best_items == {camp: ids[own.argmax()] for camp, own in scores.items()}


@pytest.mark.parametrize("seed", range(3))
def test_experts_who_differ_only_in_care_and_boldness_are_one_camp(seed):
    tables = committee([(THRIFTY, 12)], answers=60, seed=seed, noise=(3, 15), boldness=(0.4, 2.0))
    assert set(pf.learn_camps(*tables, **OPTIONS).membership.values()) == {"A"}


def test_a_forced_split_claims_no_difference():
    with pytest.warns(pf.PivotfitWarning) as caught:
        camps = pf.learn_camps(*committee([(THRIFTY, 12)]), n=2, **OPTIONS)
    assert "may be chance" in " ".join(str(warning.message) for warning in caught)
    comparison = camps.compare()
    assert comparison.differences is None
    assert comparison.held_out is None or not comparison.held_out.camps_help


def test_camps_can_be_named_by_a_column(tables, camps):
    named = pf.learn_camps(*tables, by="team", **OPTIONS)
    assert set(named.membership.items()) == {(expert, expert[:2]) for expert in tables[1].expert}
    assert named.objectives["t0"].formula == camps.objectives["A"].formula


def test_a_large_panel_is_screened_on_a_sample():
    for sizes, likely in ((500, 300), True), ((800, 0), False):
        tables = committee(zip((THRIFTY, CAREFUL), sizes, strict=True), answers=10)
        assert camps_are_likely(Study.read(*tables, **OPTIONS).evidence) == likely


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 13}, "more camps than"),
        ({"n": 0}, "at least 1"),
        ({"n": 2, "by": "team"}, "not both"),
        ({"by": "x"}, '"x"'),
    ],
)
def test_bad_options(tables, options, message):
    with pytest.raises(pf.InputError, match=message):
        pf.learn_camps(*tables, **options, **OPTIONS)


def test_saved_camps_score_as_they_did(camps, tables, tmp_path):
    camps.save(tmp_path / "camps.json")
    for path in tmp_path / "camps.json", *SAMPLES:
        loaded = pf.load(path)
        assert loaded.membership == camps.membership
        for camp, scores in loaded.score(tables[0]).items():
            assert scores == pytest.approx(camps.objectives[camp].score(tables[0]), rel=1e-3)
    with pytest.raises(pf.InputError, match="Learn them again"):
        loaded.compare()


def test_the_command_its_report_and_its_model(run, page, tables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables[0].assign(label="<b>" + tables[0].id).to_csv("items.csv", index=False)
    tables[1].to_csv("answers.csv", index=False)
    learn = "learn", "items.csv", "answers.csv", "--minimize", "cost", "--levels", "safety=low,medium,high"
    assert "--camps" in run(*learn).out

    outputs = "--report", "camps.html", "--save", "camps.json", "--output", "camps.xlsx"
    result = json.loads(run(*learn, "--camps", "auto", "--json", *outputs).out)
    assert [len(camp["members"]) for camp in result["camps"]] == [7, 5]
    assert result["compromise"] == result["items"][0]["id"]
    predicted = json.loads(run("predict", "camps.json", "items.csv", "--json").out)["predictions"]
    assert min(predicted, key=lambda row: row["worst_loss"])["id"] == result["compromise"]

    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "camps.html").as_uri())
    assert f"<b>{result['compromise']}" in page.locator(".answer").inner_text()
    points = page.locator(".scroll", has_text="Level")
    assert points.evaluate("box => box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert 'By "team", the experts form 2 camps, of 7 and 5' in run(*learn, "--by", "team", "--no-trust").out


def test_experts_with_few_answers_each_give_no_confident_difference():
    camps = pf.learn_camps(*committee([(THRIFTY, 150), (CAREFUL, 150)], answers=2, noise=(25, 25)), n=2, **OPTIONS)
    comparison = camps.compare()
    assert (comparison.differences, comparison.shares["A"]["cost"].low) == (None, None)


@pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")
@pytest.mark.parametrize("others", [0, 5])
def test_an_expert_who_answers_backwards_is_no_camp_and_is_judged_within_one(others):
    items, answers = committee([(THRIFTY, 7), (CAREFUL, others)], answers=40)
    answers.loc[answers.expert == "t0e0", "grade"] *= -1
    camps = pf.learn_camps(items, answers, **OPTIONS)
    assert len(camps.objectives) == 1 + bool(others)
    assert len({camps.membership[f"t0e{k}"] for k in range(1, 7)}) == 1
    assert camps.compare().unusual_experts == {"t0e0": "different" if others else "backwards"}


BIDS = pd.DataFrame({"id": [f"bid{k}" for k in range(36)], "cost": np.random.default_rng(0).uniform(100, 150, 36)})
BIDS["size"] = np.random.default_rng(1).uniform(0, 1, 36)
BIDS["region"], BIDS["certified"] = ["north", "east", "south"] * 12, np.arange(36) % 2 == 0
NORTH = BIDS.region.map({"north": 1, "east": 0, "south": -1})


def camps_of(*gains, items=BIDS):
    """Six experts for each of these utilities, which come on top of the cost."""
    rng, tables = np.random.default_rng(0), []
    for camp, gain in enumerate(gains):
        utility, left = np.asarray(gain - 0.6 * items.cost), rng.integers(36, size=180)
        right = (left + rng.integers(1, 36, 180)) % 36
        felt = utility[left] - utility[right] + rng.normal(0, 5, 180)
        sides = {"left": items.id.to_numpy()[left], "right": items.id.to_numpy()[right]}
        grades = (np.sign(felt) * np.digitize(abs(felt), [5, 25])).astype(int)
        tables.append(pd.DataFrame({"expert": [f"t{camp}e{k % 6}" for k in range(180)], **sides, "grade": grades}))
    with warnings.catch_warnings(action="ignore", category=pf.PivotfitWarning):
        camps = pf.learn_camps(items, pd.concat(tables, ignore_index=True), minimize="cost")
    return camps, [camps.membership[f"t{camp}e0"] for camp in range(len(gains))]


def test_camps_that_want_opposite_levels_are_said_to_differ():
    camps, (northern, southern) = camps_of(30 * NORTH, -30 * NORTH)
    comparison, text = camps.compare(), str(pf.report(camps))
    assert list(comparison.differences) == ["region"]
    dispute = comparison.disputes["region"]
    assert {dispute[:2], dispute[2:]} == {(northern, "north"), (southern, "south")}
    assert not comparison.unusual_experts
    assert all(words in text for words in ("region: north", "region: south", "the reverse"))
    assert "backwards" not in text


def test_each_camp_has_its_own_directions():
    camps, (large, small) = camps_of(50 * BIDS["size"], -50 * BIDS["size"])
    assert [camps.objective(camp).minimize for camp in (large, small)] == [("cost",), ("cost", "size")]
    report = pf.report(camps, prices_in="cost")
    assert f'Camp {large} wants more "size", and camp {small} wants less.' in str(report)
    prices = [row["price"] for row in report.to_dict()["prices"] if row["criterion"] == "size"]
    assert prices == pytest.approx([50 / 0.6] * 2, rel=0.2)


def test_each_camp_has_its_own_interactions(tmp_path):
    camps, (picky, plain) = camps_of(60 * BIDS["size"] * BIDS.certified, 30 * NORTH)
    assert (camps.objective(picky).interactions, camps.objective(plain).interactions) == ([("size", "certified")], [])
    assert camps.compare().held_out.camps > 0.95
    camps.save(tmp_path / "camps.json")
    for own in camps, pf.load(tmp_path / "camps.json"):
        assert "size where certified is True" in str(pf.report(own))
        assert own.score(BIDS)[picky] == pytest.approx(camps.objective(picky).study.scores)


def test_one_camp_has_no_compromise_and_its_tie_is_stated():
    items = BIDS.copy()
    items.loc[:1, ["cost", "size", "region", "certified"]] = [90.0, 1.0, "north", True]
    camps, _ = camps_of(30 * items["size"], items=items)
    report = pf.report(camps)
    assert 'These items tie for the best: "bid0", "bid1".' in str(report)
    assert (report.to_dict()["compromise"], "compromise" in report.to_html()) == (None, False)


def test_the_points_run_from_the_worst_level(camps):
    assert re.search(r"cost +150 .*\n +100 ", str(pf.report(camps, trust=False)))


def test_a_camp_is_found_by_name(camps):
    assert camps.objective("b") is camps.objectives["B"]
    with pytest.raises(pf.InputError, match="Choose from: A, B"):
        camps.objective("C")

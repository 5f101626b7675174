"""The diagnostics of criteria in words, of prices, and of questions with many options."""

import numpy as np
import pytest
from objective.panels import LEVELS, POINTS_PER_COST, TRUE_POINTS, choices, suppliers, tables

import pivotfit as pf
from pivotfit.objective.diagnostics.prices import prices
from pivotfit.objective.diagnostics.resampling import bootstrap, held_out_agreement

pytestmark = pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")


@pytest.fixture(scope="module")
def scorecard():
    return pf.learn_objective(*suppliers()[:2], minimize="cost", levels=LEVELS)


def test_a_criterion_is_one_thing_and_its_intervals_hold_the_true_points(scorecard):
    trust = scorecard.trust(0.99)
    assert set(trust.intervals) == set(trust.share_intervals) == {"cost", *TRUE_POINTS}
    assert trust.undetermined == trust.unusual_experts == {}
    for name, own in TRUE_POINTS.items():
        for level, true in own.items():
            low, high = trust.point_intervals[name][level]
            assert low <= true <= high + 1e-9
            assert high - low < 12


@pytest.mark.usefixtures("few_resamples")
def test_a_level_that_nobody_saw_is_flagged():
    levels = LEVELS | {"safety": ["low", "fair", "medium", "high"]}
    trust = pf.learn_objective(*suppliers(80)[:2], minimize="cost", levels=levels).trust()
    assert trust.undetermined == {"safety": "unseen level"}


def test_each_step_has_its_true_price(scorecard):
    found = scorecard.prices("cost", 0.99)
    steps = {"safety": 30, "safety: low to medium": 22, "support: email to on site": 15, "region: overseas to local": 9}
    for step, points in steps.items():
        assert found[step][1] < points / POINTS_PER_COST < found[step][2]
    assert found["cost"] == (1, 1, 1)
    assert "region" not in found
    assert found["safety"][0] == pytest.approx(scorecard.weights["safety"] / scorecard.weights["cost"])
    with pytest.raises(pf.InputError, match=r"is in words\. Choose from: cost"):
        scorecard.prices("safety")


def test_a_saved_objective_gives_the_same_prices(scorecard, tmp_path):
    expected = scorecard.prices("cost")
    scorecard.save(tmp_path / "objective.json")
    found = pf.load(tmp_path / "objective.json").prices("cost")
    assert np.array(list(found.values())) == pytest.approx(np.array(list(expected.values())), rel=1e-3)


def test_the_ends_of_a_price_are_quantiles_of_the_drawn_prices():
    a, b = np.random.default_rng(0).multivariate_normal([60, 40], [[30, -10], [-10, 50]], 99).T
    points = {"a": {0.0: 0.0, 2.0: 60.0}, "b": {0.0: 40.0, 1.0: 0.0}}
    price, *ends = prices(points, {"a": {0.0: 0 * a, 2.0: a}, "b": {0.0: b, 1.0: 0 * b}}, "b", 0.8, ())["a"]
    assert price == 0.75
    assert ends == pytest.approx(np.sort(a / 2 / b)[[9, 89]])


@pytest.mark.parametrize("n_answers", [4, 40])
def test_a_unit_that_may_have_no_weight_gives_no_price(n_answers):
    objective = pf.learn_objective(*tables(n_answers=n_answers, noise=0.6)[:2])
    with pytest.warns(pf.PivotfitWarning, match='"m0" is too uncertain for a price'):
        assert objective.prices("m0")["m2"][1:] == (0, np.inf)


def test_choices_get_intervals_and_held_out_agreement():
    objective = pf.learn_objective(choices(), minimize="price")
    trust, (_, low, high) = objective.trust(), objective.prices("price", 0.99)["quality"]
    assert 1.2 < low < 2 < high < 3
    assert trust.held_out_chance == 0.25
    assert trust.held_out == pytest.approx(objective.study.agreement, abs=0.02)
    assert (trust.unusual_experts, trust.labels) == ({}, None)
    assert "best" not in str(trust)


def test_questions_are_resampled_and_held_out_whole():
    evidence, seen = pf.learn_objective(choices(40), minimize="price").study.evidence, []

    def refit(part):
        seen.append(np.bincount(part.question).tolist())
        return np.ones(2)

    bootstrap(evidence, np.ones(2), refit, None, np.random.default_rng(0))
    held_out_agreement(evidence, np.ones(2), refit, None, np.random.default_rng(0))
    assert seen == [[3] * 40] * 100 + [[3] * 32] * 5

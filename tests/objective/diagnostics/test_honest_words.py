"""Each reassuring sentence is earned, and a diagnostic that fails takes nothing else with it."""

from itertools import combinations

import numpy as np
import pytest
from objective.panels import item_table, tables
from scipy.stats import binomtest

import pivotfit as pf
from pivotfit.objective.diagnostics import assessment, consistency
from pivotfit.objective.diagnostics.consistency import FeasibleSet
from pivotfit.objective.evidence import Evidence

pytestmark = pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")


def duel(wins, losses, easy=0):
    """A against B, and both against C, which always loses."""
    items = {"id": ["A", "B", "C"], "isA": [1, 0, 0], "isB": [0, 1, 0]}
    pairs = ["AB"] * wins + ["BA"] * losses + ["AC", "BC"] * easy
    return pf.learn_objective(items, {"winner": [p[0] for p in pairs], "loser": [p[1] for p in pairs]}).trust()


@pytest.mark.parametrize(("wins", "losses"), [(7, 3), (8, 2), (14, 6)])
@pytest.mark.usefixtures("few_resamples")
def test_a_lead_that_could_be_luck_is_not_settled(wins, losses):
    trust, expected = duel(wins, losses), binomtest(wins, wins + losses).pvalue
    assert trust.held_out_p == pytest.approx(expected)
    assert not trust.settled
    assert "Too few answers to tell" in str(trust)
    assert f"(p = {expected:.2f})" in str(trust)


def test_easy_answers_about_others_do_not_settle_seven_to_three():
    assert not duel(7, 3, easy=10).settled
    assert duel(70, 30).settled


@pytest.mark.usefixtures("few_resamples")
def test_a_top_that_ties_is_not_settled():
    _, rows, values = tables()
    trust = pf.learn_objective(item_table(np.r_[values, [[5, 5, 5]] * 2]), rows).trust()
    assert trust.top_stability == pytest.approx(1)
    assert not trust.settled
    assert '"i30", "i31" tie for best, so the top is not settled' in trust.verdict.text


def test_a_winner_that_rests_on_a_wrong_shape_is_not_settled():
    rng = np.random.default_rng(0)
    values = np.r_[rng.uniform(0, 0.7, (28, 2)), [[1.6, 0.3], [0.75, 0.75]]]
    score = np.minimum(values[:, 0], 0.4) + 0.5 * values[:, 1]  # the first metric stops mattering
    left, right = rng.integers(30, size=(2, 150))
    left, right = (
        left[(left != right) & (left < 28) & (right < 28)],
        right[(left != right) & (left < 28) & (right < 28)],
    )
    felt = score[left] - score[right] + rng.normal(0, 0.02, len(left))
    rows = {"left": [f"i{k}" for k in left], "right": [f"i{k}" for k in right], "grade": (felt / 0.15).astype(int)}
    objective = pf.learn_objective(item_table(values), rows)
    trust = objective.trust()
    assert (objective.ranking[0][0], score.argmax()) == ("i28", 29)
    assert trust.top_stability_with_bends < 0.2
    assert not trust.settled
    assert "rests on the shapes" in str(trust)
    assert 'in the running: "i29"' in str(trust)


@pytest.mark.usefixtures("few_resamples")
def test_the_intervals_include_the_choice_of_terms():
    items, rows, values = tables(n_answers=60, noise=0.4)
    items["twin"] = values[:, 2] + np.random.default_rng(0).normal(0, 0.1, 30)
    objective = pf.learn_objective(items, rows, max_terms=2)
    left_out = min("m2", "twin", key=objective.weights.get)
    assert objective.weights[left_out] == 0
    assert objective.intervals()[left_out][1] > 0.2


@pytest.mark.usefixtures("few_resamples")
def test_equal_weights_that_predict_as_well_are_said_to():
    _, rows, values = tables()
    left, right = ([int(name[1:]) for name in rows[side]] for side in ("left", "right"))
    felt = (values[left] - values[right]).sum(axis=1) + np.random.default_rng(0).normal(0, 0.5, 120)
    trust = pf.learn_objective(item_table(values), rows | {"grade": np.sign(felt)}).trust()
    assert trust.beats_equal is False
    assert "Equal weights predict as well" in str(trust)
    assert "predict as well" not in str(pf.learn_objective(item_table(values), rows).trust())


@pytest.mark.usefixtures("few_resamples")
def test_experts_with_few_answers_are_not_cleared():
    items, rows, _ = tables()
    trust = pf.learn_objective(items, rows | {"expert": np.arange(120) % 12}).trust()
    assert trust.not_tested["different"] == "It needs 16 answers from an expert, and none gave so many."
    assert "Not tested: whether anyone has other priorities" in str(trust)
    assert not any("Nobody" in line and "priorities" in line for line in str(trust).splitlines())
    alone = str(pf.learn_objective(items, rows | {"expert": ["e"] * 120}).trust())
    assert "Not tested: whether the experts agree. It needs decisive answers from two experts" in alone
    assert "Nobody" not in alone


@pytest.mark.usefixtures("few_resamples")
def test_a_panel_of_two_minds_is_not_averaged_in_silence():
    items, rows, values = tables(n_answers=180)
    expert = np.arange(180) % 12
    diff = values[[int(name[1:]) for name in rows["left"]]] - values[[int(name[1:]) for name in rows["right"]]]
    grade = np.where(expert < 7, rows["grade"], (1.5 * diff[:, 0]).astype(int).clip(-2, 2))
    trust = pf.learn_objective(items, rows | {"expert": expert, "grade": grade}).trust()
    assert trust.camps_likely
    assert not trust.settled
    assert "--camps auto" in str(trust)
    assert "Nobody" not in str(trust)


def test_consistency_is_decided_on_panels_where_it_was_barely_infeasible():
    """Rounded metrics and the boundaries of Yoshizumi's experiment left HiGHS without a verdict on 3% of these."""
    boundaries, expert = np.array([[2, 4, 6, 8], [1, 2, 4, 8], [4, 6, 7, 8]]), np.repeat([0, 1, 2], [60, 36, 24])
    for seed in range(45):
        rng = np.random.default_rng(seed)
        values = rng.normal(10, 8, (240, 10))
        clean = (values[:120] - values[120:]).mean(axis=1)
        for felt, kept in (clean + rng.normal(0, 1, 120), values.round(3)), (clean, values):
            grade = (np.sign(felt) * (np.abs(felt)[:, None] > boundaries[expert]).sum(axis=1)).astype(int)
            found = FeasibleSet.of(Evidence(kept[:120] - kept[120:], expert, grade, 3), "expert")
            assert (found is not None) == (felt is clean)


@pytest.mark.usefixtures("few_resamples")
def test_a_large_panel_is_called_inconsistent_only_if_it_is(monkeypatch):
    monkeypatch.setattr(consistency, "_MOST_ANSWERS", 30)
    assert "at most 30" in pf.learn_objective(*tables(n_answers=40, noise=0)[:2]).trust().not_tested["consistency"]


def fail(*_, **__):
    raise pf.SolverError("HiGHS stopped.")


@pytest.mark.usefixtures("few_resamples")
def test_diagnostics_that_fail_are_not_tested(monkeypatch):
    objective = pf.learn_objective(*tables(n_answers=40, noise=0)[:2])
    whole = objective.trust()
    monkeypatch.setattr(FeasibleSet, "_lowest", fail)
    assert "Not tested: which of the leading items" in pf.report(objective).to_html()
    for name in "screen_experts", "undetermined", "worst_challenge":
        monkeypatch.setattr(assessment, name, fail)
    trust = pf.learn_objective(*tables(n_answers=40, noise=0)[:2]).trust()
    assert not trust.settled
    assert set(trust.not_tested) == {"consistency", "experts", "metrics", "shapes"}
    assert (trust.intervals, trust.held_out) == (whole.intervals, whole.held_out)
    assert str(trust).count("Not tested") == 4
    assert "Nobody" not in str(trust)


@pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")
@pytest.mark.parametrize("experts", [1, 25])
def test_asking_the_same_few_pairs_again_settles_the_winner_but_not_the_weights(experts):
    """Every weight of taste from 0.34 to 0.66 gives these answers."""
    items = {"id": list("abcde"), "taste": [9, 6, 0, 3, 1], "size": [9, 3, 6, 0, 0]}
    pairs = list(combinations("abcde", 2)) * 25
    winners, losers = zip(*pairs, strict=True)
    answers = {"expert": np.arange(len(pairs)) // 10 % experts, "winner": winners, "loser": losers}
    trust = pf.learn_objective(items, answers).trust()
    low, high = trust.intervals["taste"]
    assert high - low > 0.1
    assert trust.settled

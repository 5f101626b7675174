"""The draws behind every interval."""

import tracemalloc

import numpy as np
import pytest
from objective.panels import LEVELS, grade_of, item_table, suppliers, tables, true_weights
from scipy.special import ndtr

import pivotfit as pf
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.likelihood import sampler

pytestmark = pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")


def test_the_sampler_agrees_with_a_weighted_sample_of_the_prior():
    rng = np.random.default_rng(0)
    diff = rng.normal(size=(12, 3))
    grade = np.sign(diff @ [2, 1, -1] + rng.normal(size=12)).astype(int)
    evidence, signed = Evidence(diff, np.zeros(12, int), grade, 1), np.array([True, True, False])
    drawn = sampler.Sampler(evidence, signed, "expert").draws(rng)

    signal = sampler._USUAL_SIGNAL * np.exp(sampler._SIGNAL_SD * rng.normal(size=(200_000, 1)))
    prior = signal * np.c_[rng.exponential(size=(200_000, 2)), rng.normal(size=200_000)]
    likelihood = ((1 - sampler._LAPSE) * ndtr(prior @ evidence.leads().T) + sampler._LAPSE / 2).prod(axis=1)
    expected = prior[rng.choice(len(prior), 5000, p=likelihood / likelihood.sum())]
    found, expected = (np.quantile(w / abs(w).sum(axis=1)[:, None], [0.1, 0.5, 0.9], axis=0) for w in (drawn, expected))
    assert found == pytest.approx(expected, abs=0.04)


@pytest.mark.slow
@pytest.mark.parametrize(("n_items", "n_answers", "n_terms", "widest"), [(4, 150, 3, 0.5), (30, 20, 8, 0.2)])
def test_few_items_or_answers_give_intervals_that_hold_and_say_something(n_items, n_answers, n_terms, widest):
    covered, widths = [], []
    for seed in range(6):
        objective = pf.learn_objective(*tables(n_items, n_answers, n_terms, noise=0.1, seed=seed)[:2])
        low, high = np.transpose([*objective.intervals().values()])
        covered += [*((low <= true_weights(n_terms)) & (true_weights(n_terms) <= high))]
        widths += [*(high - low)]
        assert objective.draws().source == "posterior"
    assert np.mean(covered) >= 0.8
    assert np.median(widths) < widest


@pytest.mark.usefixtures("few_resamples")
@pytest.mark.parametrize(("cause", "n"), [("items", 10), ("items", 20), ("experts", 10)])
def test_answers_that_are_alike_widen_the_draws(cause, n):
    """Items have merits that no metric records, or each of many experts has a taste of their own."""
    widths = []
    for size in 0, 0.4:
        rng = np.random.default_rng(0)
        values, expert, left = rng.normal(size=(n, 2)), np.arange(900) % 30, rng.integers(n, size=900)
        right = (left + rng.integers(1, n, 900)) % n
        taste = 0.5 + size * (cause == "experts") * rng.normal(size=(30, 1)) * [1, -1]
        merit = size * (cause == "items") * rng.normal(size=n)
        felt = ((values[left] - values[right]) * taste[expert]).sum(axis=1) + merit[left] - merit[right]
        answers = {"expert": expert, "left": left, "right": right, "grade": grade_of(rng.normal(felt, 0.3), 0)}
        items = item_table(values) | {"id": np.arange(n)}
        widths.append(np.ptp(pf.learn_objective(items, answers).draws().weights[:, 0]))
    assert widths[1] > 2 * widths[0]


@pytest.mark.usefixtures("few_resamples")
@pytest.mark.parametrize("n_answers", [30, 200])
def test_the_seed_changes_an_interval_and_names_do_not(n_answers):
    items, answers, _ = suppliers(n_answers)
    expected = pf.learn_objective(items, answers, minimize="cost", levels=LEVELS).intervals()
    renamed = {{"cost": "zcost", "region": "area"}.get(name, name): items[name] for name in ("id", *reversed(items))}
    found = pf.learn_objective(renamed, answers, minimize="zcost", levels=LEVELS).intervals()
    assert [*found["zcost"], *found["area"]] == pytest.approx([*expected["cost"], *expected["region"]], abs=1e-4)
    reseeded = pf.learn_objective(items, answers, minimize="cost", levels=LEVELS, random_state=1).intervals()
    assert reseeded["region"] != pytest.approx(expected["region"], abs=1e-4)


def test_the_posterior_meets_the_demands():
    objective = pf.learn_objective(*tables(n_answers=30)[:2], min_share={"m0": 0.3})
    assert objective.trust().share_intervals["m0"][0] > 0.295


def test_one_answer_gives_wide_points_and_no_chances():
    items, answers, _ = suppliers()
    first = {name: [cells[answers["grade"].index("better")]] for name, cells in answers.items()}
    trust = pf.learn_objective(items, first, minimize="cost", levels=LEVELS).trust()
    assert np.ptp(trust.point_intervals["safety"]["high"]) > 30
    assert trust.ranks.chance_best is None


@pytest.mark.parametrize(("shape", "low"), [("log", 0.01), ("sqrt", 0), ("square", -30), ("concave", 1)])
def test_straight_lines_between_listed_values_give_the_totals(shape, low):
    _, answers, values = tables()
    x = np.interp(values[:, 2].argsort().argsort() ** 3, [0, 29**3], [low, 1000])
    items = item_table(np.c_[values[:, :2], x])
    objective = pf.learn_objective(items, answers, transforms={"m2": shape})
    total = sum(np.interp(items[name], [*own], [*own.values()]) for name, own in objective.points.items())
    assert total == pytest.approx(sum(objective.item_points().values()), abs=0.4)
    assert len(objective.points["m2"]) < 30


def test_memory_follows_the_rows_and_not_the_levels():
    rng, n = np.random.default_rng(0), 50_000
    words = {name: np.array([f"{name}{k}" for k in range(50)])[rng.integers(50, size=n)] for name in "ab"}
    items = {"id": np.arange(n), "x": rng.normal(size=n), **words}
    left, right = np.arange(1000).reshape(2, -1)
    answers = {
        "left": left,
        "right": right,
        "grade": np.sign(items["x"][left] - items["x"][right] + rng.normal(size=500)),
    }
    tracemalloc.start()
    pf.learn_objective(items, answers).score(items)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * 100 * 8 / 2


def test_a_fit_that_cannot_fit_in_memory_is_refused():
    items = {"id": np.arange(400)} | {name: [f"{name}{k % 100}" for k in range(400)] for name in "abcdefghi"}
    answers = {"winner": np.arange(120_000) % 399, "loser": np.full(120_000, 399)}
    with pytest.raises(pf.InputError, match="The limit is then 111,111 pairs"):
        pf.learn_objective(items, answers)
    many = {name: np.resize(cells, 30_000) for name, cells in items.items()} | {"id": np.arange(30_000)}
    with pytest.raises(pf.InputError, match="Use a sample of the items"):
        pf.next_questions(many)


def test_few_answers_on_hundreds_of_weights_get_the_prior():
    objective = pf.learn_objective(*tables(n_answers=10, n_terms=260)[:2], method="logit")
    assert (objective.draws().source, len(objective.draws())) == ("prior", 500)

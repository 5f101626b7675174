"""Criteria that interact are found, can be declared, and are the same in the points, the formula and the file."""

import json
from pathlib import Path

import numpy as np
import pytest
from objective.panels import LEVELS, grade_of, suppliers
from scipy.optimize import minimize
from scipy.special import logsumexp

import pivotfit as pf

SAMPLE = Path(__file__).parents[2] / "samples/objective-v3.json"

# What each adds to a supplier's true points.
EXTRAS = {
    "support": lambda x: 25 * (x["safety"] == "high") * (x["support"] == "on site"),
    "cost": lambda x: 0.8 * (130 - x["cost"]) * (x["safety"] != "low"),
    "substitutes": lambda x: -20 * (x["safety"] == "low") * (x["support"] == "none"),
    "by region": lambda x: 0.8 * (130 - x["cost"]) * (x["region"] == "local"),
    "yes or no": lambda x: 0.8 * (130 - x["cost"]) * (x["audited"] == "no"),
    "none": lambda _: 0,
}
PAIRS = {
    "support": {"support", "safety"},
    "cost": {"cost", "safety"},
    "substitutes": {"support", "safety"},
    "by region": {"cost", "region"},
    "yes or no": {"cost", "audited"},
}


def panel(extra, seed=0, n_items=60, n_answers=300):
    """(items, answers, the items' true points)"""
    rng = np.random.default_rng(seed)
    words = LEVELS | {"region": ["local", "national", "overseas"], "audited": ["no", "yes"]}
    x = {name: rng.choice(levels, n_items) for name, levels in words.items()} | {"cost": rng.uniform(80, 130, n_items)}
    worth = 0.5 * (130 - x["cost"]) + 15 * (x["safety"] != "low") + 8 * (x["safety"] == "high")
    worth += 9 * (x["support"] != "none") + 7 * (x["region"] == "national") + 45 * (x["audited"] == "yes")
    worth += extra(x)
    left = rng.integers(n_items, size=n_answers)
    right, expert = (left + rng.integers(1, n_items, n_answers)) % n_items, np.arange(n_answers) % 3
    grade = grade_of((worth[left] - worth[right] + rng.normal(0, 3, n_answers)) / 30, expert)
    return {"id": np.arange(n_items), **x}, {"expert": expert, "left": left, "right": right, "grade": grade}, worth


def learn(items, answers, **options):
    return pf.learn_objective(items, answers, minimize="cost", levels=LEVELS, **options)


def by_hand(objective, items):
    """Each item's total, from the points table and the words in its criteria's names."""
    total = 0
    for name, points in objective.points.items():
        metric, _, condition = name.partition(" where ")
        x = items[metric]
        own = np.interp(x, [*points], [*points.values()]) if x.dtype == float else np.array([points[v] for v in x])
        where, _, levels = condition.partition(" is ")
        total += own * np.isin(items[where], levels.split(" or ")) if condition else own
    return total


def assert_all_agree(objective, items, tmp_path):
    scores, total = objective.score(items), by_hand(objective, items)
    assert total == pytest.approx(np.polyval(np.polyfit(scores, total, 1), scores))
    assert total == pytest.approx(sum(objective.item_points().values()))
    assert 0 <= total.min() < total.max() <= 100 + 1e-9
    assert eval(objective.formula, items | {"audited": items["audited"] == "yes"}) == pytest.approx(scores, abs=1e-4)

    def part(own, x):
        return (
            np.array([own.worth[v] for v in x]) if hasattr(own, "worth") else own(x == "yes" if x.dtype != float else x)
        )

    parts = [part(own, items[metric]) for metric, own in objective.contributions.items()]
    for own in objective.conditional_contributions.values():
        parts.append(part(own.part, items[own.metric]) * np.isin(items[own.where], own.levels))
    assert sum(parts) == pytest.approx(scores)
    objective.save(tmp_path / "objective.json")
    loaded = pf.load(tmp_path / "objective.json")
    assert loaded.score(items) == pytest.approx(scores)
    assert (loaded.points, loaded.interactions) == (objective.points, objective.interactions)


@pytest.mark.parametrize("method", ["lp", "likelihood", "logit"])
@pytest.mark.parametrize("kind", PAIRS)
def test_a_real_interaction_is_found(kind, method, tmp_path):
    items, answers, worth = panel(EXTRAS[kind])
    objective = learn(items, answers, method=method)
    assert [set(pair) for pair in objective.interactions] == [PAIRS[kind]]
    assert np.corrcoef(objective.score(items), worth)[0, 1] > (0.985 if method == "logit" else 0.997)
    assert_all_agree(objective, items, tmp_path)
    assert learn(items, answers, method=method, interactions=()).interactions == []


@pytest.mark.parametrize("bend", [0, 0.03])
def test_none_is_invented_even_where_a_number_bends(bend):
    for seed in range(6):
        assert not learn(*panel(lambda x: -bend * (x["cost"] - 80) ** 2, seed, n_items=20)[:2]).interactions


@pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")
@pytest.mark.parametrize("options", [{}, {"normalization": "sum"}, {"max_share": {"cost": 0.3}}, {"max_terms": 6}])
@pytest.mark.parametrize("pair", [("support", "safety"), ("region", "cost"), ("safety", "region"), ("audited", "cost")])
def test_a_declared_pair_is_used_whatever_the_evidence(pair, options, tmp_path):
    items, answers, _ = panel(EXTRAS["none"], n_answers=120)
    objective = learn(items, answers, interactions=[pair], **options)
    assert [set(found) for found in objective.interactions] == [set(pair)]
    assert_all_agree(objective, items, tmp_path)


def test_no_better_level_scores_less_where_criteria_stand_in_for_each_other():
    items, answers, _ = panel(EXTRAS["substitutes"])
    safety, support = np.meshgrid(LEVELS["safety"], LEVELS["support"])
    grid = {name: x[:1].repeat(9) for name, x in items.items()} | {"safety": safety.ravel(), "support": support.ravel()}
    scores = learn(items, answers).score(grid).reshape(3, 3)
    assert min(np.diff(scores, axis=0).min(), np.diff(scores, axis=1).min()) > -1e-9


def test_the_best_possible_item_has_100_points():
    for extra in EXTRAS.values():
        items, answers, _ = panel(extra)
        axes = {
            name: np.unique(x) if x.dtype != float else [x.min(), x.max()] for name, x in items.items() if name != "id"
        }
        every = {name: x.ravel() for name, x in zip(axes, np.meshgrid(*axes.values()), strict=True)}
        assert by_hand(learn(items, answers), every).max() == pytest.approx(100)


def test_a_choosers_trait_has_a_free_sign_for_each_option(tmp_path):
    rng, n = np.random.default_rng(0), 600
    cost, income = rng.uniform(5, 30, (n, 3)), rng.uniform(1, 5, (n, 1))
    constants = np.broadcast_to(np.eye(3)[:, 1:], (n, 3, 2))
    design = np.dstack([cost, constants, constants * income[:, :, None]])
    chosen = (design @ [-0.1, -1, 1, 0.5, -0.4] + rng.gumbel(size=(n, 3))).argmax(axis=1)
    columns = {"question": np.arange(n)[:, None], "mode": np.array(["bus", "car", "rail"]), "cost": cost}
    columns |= {"income": income, "choice": np.eye(3, dtype=int)[chosen]}
    table = {name: np.broadcast_to(x, (n, 3)).ravel() for name, x in columns.items()}
    beta = minimize(lambda b: (logsumexp(design @ b, axis=1) - (design @ b)[np.arange(n), chosen]).sum(), np.zeros(5)).x

    objective = pf.learn_objective(table, minimize="cost", roles={"option": "mode"}, interactions=[("mode", "income")])
    slopes = {own.levels: own.part.slopes[0] / objective.noise for own in objective.conditional_contributions.values()}
    assert slopes == pytest.approx({("car",): beta[3], ("rail",): beta[4]}, rel=0.01)
    assert objective.notes == ()
    objective.intervals()
    objective.save(tmp_path / "objective.json")
    for own in objective, pf.load(tmp_path / "objective.json"):
        assert [*own.points] == [*own.weights] == [*own.shares] == [*own.intervals()]
        assert "income" not in {*own.points, *own.prices("cost")}


@pytest.mark.parametrize(
    ("interactions", "message"),
    [
        ([("cost", "size")], "both numbers"),
        ([("cost", "cost")], "with itself"),
        ([("cost", "safty")], "safty"),
        (("cost", "safety"), "pairs of metrics"),
        ("all", "pairs of metrics"),
    ],
)
def test_a_bad_pair_is_refused(interactions, message):
    items, answers, _ = suppliers(40)
    with pytest.raises(pf.InputError, match=message):
        learn(items | {"size": np.arange(16) % 5 * 1.5}, answers, interactions=interactions)


@pytest.mark.usefixtures("few_resamples")
@pytest.mark.parametrize("as_numbers", [False, True])
def test_a_winner_that_rests_on_criteria_not_interacting_is_not_settled(as_numbers):
    """Either strength is enough, so the item that is best in one beats the one that is good in both."""
    rng = np.random.default_rng(0)
    x = np.r_[rng.integers(0, 2, (40, 2)), [[1, 1], [1, 0]]]
    price = np.r_[rng.uniform(3, 10, 40), 2, 1]
    worth = 6 * x.max(axis=1) - price
    left, right = rng.integers(40, size=(2, 300))
    left, right = left[left != right], right[left != right]
    answers = {"left": left, "right": right, "grade": grade_of(rng.normal(worth[left] - worth[right], 0.5) / 4, 0)}
    columns = x + rng.uniform(0, 0.1, x.shape) if as_numbers else np.array(["no", "yes"])[x]
    items = {"id": np.arange(42), "a": columns[:, 0], "b": columns[:, 1], "price": price}
    objective = pf.learn_objective(items, answers, minimize="price", interactions="auto" if as_numbers else ())
    trust = objective.trust()
    assert (objective.ranking[0][0], worth.argmax()) == (40, 41)
    assert trust.top_stability > 0.8
    assert trust.top_stability_with_bends < 0.5
    assert not trust.settled
    assert 'in the running: "41"' in trust.verdict.text


def test_the_stored_sample_opens():
    objective, items = pf.load(SAMPLE), panel(EXTRAS["support"])[0]
    assert objective.interactions == [("safety", "support")]
    assert (objective.directions_found, objective.draws().source) == (("cost",), "resamples")
    assert eval(objective.formula, items | {"audited": items["audited"] == "yes"}) == pytest.approx(
        objective.score(items), abs=1e-4
    )
    price, low, high = objective.prices("cost")["safety where support is on site"]
    assert low < price < high
    assert price == pytest.approx(25 / 0.5, rel=0.2)


@pytest.mark.parametrize("damage", [{"where": "cost"}, {"where": "safety"}, {"levels": ["x"]}, {"either_sign": True}])
def test_a_damaged_interaction_is_refused(damage, tmp_path):
    stored = json.loads(SAMPLE.read_text())
    stored["model"]["terms"][-1]["interaction"].update(damage)
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(pf.InputError, match="is damaged"):
        pf.load(tmp_path / "model.json")

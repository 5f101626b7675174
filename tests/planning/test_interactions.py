"""Interactions, directions that were found, and camps, by every route to a plan."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from planning.portfolio import learned
from planning.test_add_to import LINEAR, with_cp_sat

import pivotfit as pf

LEVELS = {"quality": ["low", "medium", "high"], "support": ["none", "email", "site"]}
ALL = pd.DataFrame(product(*LEVELS.values(), (0, 1), (0, 2, 4, 6)), columns=[*LEVELS, "green", "speed"])
HIGH, SUPPORT = ALL.quality == "high", ALL.support.map(LEVELS["support"].index)
TRUTHS = {
    ("support", "quality"): 15 * HIGH * SUPPORT + 2 * ALL.speed + 4 * ALL.green,
    ("speed", "quality"): 6 * HIGH * ALL.speed + 3 * SUPPORT + 4 * ALL.green,
    ("speed", "green"): 6 * (1 - ALL.green) * ALL.speed + 3 * SUPPORT + 9 * ALL.green + 5 * HIGH,
}

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::pivotfit.PivotfitWarning")
every_case = pytest.mark.parametrize(("pair", "premium"), list(product(TRUTHS, (10, 60))), ids=str)


def plans(premium):
    """High quality costs `premium`."""
    cost = premium * HIGH + 8 * (ALL.quality == "medium") + 5 * SUPPORT + 3 * ALL.green + 3 * ALL.speed
    return ALL.assign(cost=cost, green=ALL.green.map({0: "no", 1: "yes"}))


@cache
def objective_with(pair):
    items = plans(0).assign(cost=np.random.default_rng(0).integers(0, 60, len(ALL)))
    objective = learned(items, TRUTHS[pair] - items.cost, 400, minimize=["cost"], levels=LEVELS, interactions=[pair])
    assert objective.conditional_contributions
    return objective


def best_score(pair, premium):
    return pytest.approx(objective_with(pair).score(plans(premium)).max())


def score_of(pair, metrics):
    return objective_with(pair).score([metrics | {"green": "yes" if metrics["green"] else "no"}])[0]


@every_case
def test_a_program(saved, tmp_path, pair, premium):
    total = f"{premium} quality_high + 8 quality_medium + 5 support_email + 10 support_site + 3 green + 3 speed"
    file = saved(f"Minimize\n 0 cost\nSubject To\n {total} - cost = 0\nBounds\n speed <= 6\nEnd")
    plan = pf.optimize(objective_with(pair), file, write=tmp_path / "out.lp")
    assert plan.score == pytest.approx(score_of(pair, plan.metrics))
    assert plan.score == best_score(pair, premium)
    assert pf.cost_path(tmp_path / "out.lp", {}).objective(0) == pytest.approx(plan.score, rel=0.02, abs=0.02)


@every_case
@pytest.mark.parametrize("make", [*LINEAR, with_cp_sat], ids=lambda make: make.__name__)
def test_add_to(make, pair, premium):
    library = make()
    medium, high, email, site, green, two, four = map(library.binary, "abcdefg")
    words = {"quality": {"medium": medium, "high": high}, "support": {"email": email, "site": site}}
    numbers = {"green": green, "speed": 2 * two + 4 * four}
    numbers["cost"] = premium * high + 8 * medium + 5 * email + 10 * site + 3 * green + 3 * numbers["speed"]
    library.maximize(objective_with(pair).add_to(library.model, words | numbers))
    found = {name: round(library.value(each)) for name, each in numbers.items()}
    for name, own in words.items():
        found[name] = next((level for level in own if library.value(own[level]) > 0.5), LEVELS[name][0])
    assert score_of(pair, found) == best_score(pair, premium)


@every_case
def test_a_function(pair, premium):
    table = plans(premium).assign(green=ALL.green)

    def solve(costs):
        total = sum(table[m].map(lambda x, m=m: costs[f"{m}:{x}"] if m in LEVELS else costs[m] * x) for m in table)
        return table.iloc[total.argmin()]

    assert pf.optimize(objective_with(pair), solve).score == best_score(pair, premium)


def test_the_report_gives_an_interaction_its_points_and_its_range(saved):
    total = "10 quality_high + 8 quality_medium + 5 support_email + 10 support_site + 3 green + 3 speed"
    text, objective = (
        f"Minimize\n 0 cost\nSubject To\n {total} - cost = 0\n{{}}End",
        objective_with(("speed", "quality")),
    )
    with pytest.raises(pf.InputError, match=r'interaction of "speed".*no upper bound'):
        pf.optimize(objective, saved(text.format("")))
    report = pf.report(pf.optimize(objective, saved(text.format("Bounds\n speed <= 6\n"))), price_ranges=True)
    for name in objective.conditional_contributions:
        low, high = report.to_dict()["price_ranges"][name]
        assert low <= objective.weights[name] <= (high or np.inf)
        assert str(report).count(name) == 2


def test_a_cost_that_nobody_named_is_minimised(saved):
    items = pd.DataFrame(product(range(10, 101, 15), range(1, 31, 4)), columns=["gain", "late"])
    objective = learned(items, items.gain - 2 * items.late)
    file = saved("Minimize\n 0 gain\nSubject To\n gain - 4 late <= 20\n gain <= 60\n late <= 29\nEnd")
    assert pf.optimize(objective, file).metrics == {"gain": 60, "late": 10}


def test_one_camp_from_the_command_line(run, result, saved, tmp_path):
    rng = np.random.default_rng(0)
    items = pd.DataFrame({"id": range(20), "a": rng.uniform(0, 9, 20), "b": rng.uniform(0, 9, 20)})
    answers = [
        (f"e{expert}", *sorted(rng.choice(20, 2, replace=False), key=lambda k: -items["ab"[expert % 2]][k]))
        for expert in range(6)
        for _ in range(25)
    ]
    camps = pf.learn_camps(items, pd.DataFrame(answers, columns=["expert", "winner", "loser"]), n=2)
    camps.save(tmp_path / "camps.json")
    arguments = "optimize", tmp_path / "camps.json", saved("Minimize\n 0 a\nSubject To\n a + b <= 8\nEnd"), "--no-trust"
    assert "Give --camp one of" in run(*arguments).err
    assert sorted(result(*arguments, "--camp", name)["metrics"]["a"] for name in camps.objectives) == [0, 8]

"""Simulated planners, whose prices are known."""

import shlex
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest

import pivotfit as pf

NAMES, PRICES = ["cost", "late", "service"], np.array([1.0, 40.0, -300.0])
COSTS = {"minimize": ["cost", "late"]}

pytestmark = pytest.mark.filterwarnings("error::pivotfit.PivotfitWarning")


class Menu:
    """A problem whose plans are listed, on the surface of a ball."""

    def __init__(self, seed):
        directions = np.abs(np.random.default_rng(seed).normal(size=(60, 3)))
        self.plans = [2000, 20, 5] + directions / np.linalg.norm(directions, axis=1, keepdims=True) * [-500, -10, 2]

    def __call__(self, costs):
        return self.best([costs[name] for name in NAMES])

    def best(self, prices):
        return dict(zip(NAMES, self.plans[(self.plans @ prices).argmin()].tolist(), strict=True))

    def lp_text(self):
        rows = [
            " + ".join(f"{x} p{j}" for j, x in enumerate(own)) + f" - {m} = 0"
            for m, own in zip(NAMES, self.plans.T, strict=True)
        ]
        one = " + ".join(f"p{j}" for j in range(len(self.plans))) + " = 1"
        return "\n".join(["Minimize", " 0 cost", "Subject To", *rows, one, "End"])


def decisions(n=12, jitter=0.0, seed=0):
    rng = np.random.default_rng(seed)
    return [
        (menu, menu.best(PRICES * np.exp(rng.normal(0, jitter, 3)))) for menu in map(Menu, rng.integers(10**6, size=n))
    ]


def test_exact_decisions_are_optimal_under_the_objective(tmp_path):
    past = decisions()
    pf.learn_from_decisions(past, **COSTS).save(tmp_path / "objective.json")
    objective = pf.load(tmp_path / "objective.json")
    assert all(pf.optimize(objective, menu).metrics == plan for menu, plan in past)
    assert [(points, better) for _, points, better in objective.decisions] == [(0, None)] * len(past)
    price, low, high = objective.prices("cost")["late"]
    assert low < 40 < high
    assert price == pytest.approx(40, rel=0.15)


def test_a_plans_report_does_not_speak_of_experts():
    objective, far = pf.learn_from_decisions(decisions(5, 0.2), **COSTS), Menu(1)
    far.plans[:, 0] += 900
    with pytest.warns(pf.PivotfitWarning, match="outside the range of the past decisions.*Have it checked"):
        plans = [pf.optimize(objective, menu) for menu in (Menu(1), far)]
    for text in (str(pf.report(plan)) for plan in plans):
        assert "Past decisions" in text
        assert "expert" not in text
        assert "answers" not in text


@pytest.mark.slow
def test_intervals_cover():
    covered = []
    for seed in range(25):
        intervals = pf.learn_from_decisions(decisions(15, 0.25, seed), **COSTS).intervals()
        covered += [intervals[m][0] <= w <= intervals[m][1] for m, w in zip(NAMES, abs(PRICES) / 341, strict=True)]
    assert np.mean(covered) >= 0.8


def test_the_decision_that_fits_worst_is_named():
    past = {f"week {k}": pair for k, pair in enumerate(decisions())}
    menu = past["week 5"][0]
    past["week 5"] = menu, menu.best([1, 0.1, -0.1])
    objective = pf.learn_from_decisions(past, **COSTS)
    name, points, better = objective.decisions[0]
    assert (name, better) == ("week 5", pf.optimize(objective, menu).metrics)
    scores = objective.score([better, past["week 5"][1]])
    assert points == pytest.approx(
        -np.diff(scores)[0] * 100 / sum(objective.weights[m] * np.ptp(objective.ranges[m]) for m in NAMES)
    )
    assert "week 5" in str(pf.report(objective))


@pytest.mark.parametrize("spare", [0, 1], ids=["never varies", "never given up"])
def test_a_weight_that_is_not_determined_is_named_and_spoils_no_other(spare):
    def with_accidents(menu):
        def solve(costs):
            risky = spare and costs["accidents"] < 50 * costs["cost"]
            plan = menu(costs)
            return plan | {"accidents": int(risky), "cost": plan["cost"] - 50 * risky}

        return solve

    past = [(with_accidents(menu), plan | {"accidents": 0}) for menu, plan in decisions(20, jitter=0.15)]
    with pytest.warns(pf.PivotfitWarning, match="do not determine the weight of accidents, which"):
        objective = pf.learn_from_decisions(past, minimize=["cost", "late", "accidents"])
    assert objective.weights["late"] / objective.weights["cost"] == pytest.approx(40, rel=0.25)


def test_a_cost_that_nobody_named_is_found():
    with pytest.warns(pf.PivotfitWarning, match="less is better in late"):
        objective = pf.learn_from_decisions(decisions(jitter=0.1), minimize="cost")
    assert (objective.minimize, objective.directions_found) == (("cost", "late"), ("late",))
    assert objective.weights["late"] / objective.weights["cost"] == pytest.approx(40, rel=0.2)
    with warnings.catch_warnings(action="ignore"):
        assert pf.learn_from_decisions(decisions(), minimize="cost", maximize="late").minimize == ("cost",)


def test_a_plan_that_beats_its_solver_is_named():
    past = decisions()
    past[2][1]["cost"] -= 300
    with pytest.warns(pf.PivotfitWarning, match="beat the best that their solver gave: decision 3. "):
        pf.learn_from_decisions(past, **COSTS)


@pytest.mark.filterwarnings("default::pivotfit.PivotfitWarning")
def test_the_command_reads_a_table_and_leaves_out_an_infeasible_plan(run, result, tmp_path):
    past = decisions(8)
    for k, (menu, _) in enumerate(past):
        (tmp_path / f"week{k}.lp").write_text(menu.lp_text())
    table = pd.DataFrame([{"program": f"week{k}.lp", **plan} for k, (_, plan) in enumerate(past)]).round(3)
    table.loc[3, "late"] = 1.5
    table.to_csv(tmp_path / "decisions.csv", index=False)
    found = result("infer", tmp_path / "decisions.csv", "--minimize", "cost,late", "--save", tmp_path / "o.json")
    assert found["weights"]["late"] / found["weights"]["cost"] == pytest.approx(40, rel=0.2)
    assert len(found["decisions"]) == 7
    assert "infeasible, and were left out: week3.lp." in pf.load(tmp_path / "o.json").notes[0]
    assert run("optimize", tmp_path / "o.json", tmp_path / "week0.lp").code == 0


@pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")
def test_a_solver_gets_each_problem_as_its_last_argument(result, tmp_path):
    (tmp_path / "solve.py").write_text(
        "import sys; c = eval(input()); n = int(sys.argv[1])\n"
        "print('{\"a\": %d, \"b\": %d}' % ((n, 0) if c['a'] * n < c['b'] * 10 else (0, 10)))"
    )
    (tmp_path / "decisions.csv").write_text("id,program,a,b\nmay,18,18,0\njune,22,0,10\n")
    solver = shlex.join([sys.executable, "-S", str(tmp_path / "solve.py")])
    found = result("infer", tmp_path / "decisions.csv", "--minimize", "a,b", "--solver", solver)
    assert 1.8 < found["weights"]["b"] / found["weights"]["a"] < 2.2


@pytest.mark.parametrize(
    ("past", "message"),
    [
        ([], "no decisions"),
        ([Menu(0)], '"decision 1" must be a pair'),
        ([*decisions(1), (Menu(0), {"cost": 1, "late": 2})], '"decision 2" has no number for "service"'),
        ([(lambda costs: {"cost": 1, "late": 2}, {"cost": 1, "late": 2})], "none shows a trade-off"),
        (pd.DataFrame({"cost": [1], "late": [2]}), 'no column named "program"'),
    ],
)
def test_errors_name_the_cause(past, message):
    with pytest.raises(pf.InputError, match=message):
        pf.learn_from_decisions(past, **COSTS)


def test_intervals_hold_when_two_sloppy_decisions_fit_some_weights_exactly():
    rng, names, held = np.random.default_rng(0), list("abcd"), []

    def cheapest(plans, costs):
        return dict(zip(names, plans[np.argmin(plans @ [costs[name] for name in names])], strict=True))

    for _ in range(10):
        true, decisions = rng.dirichlet([2] * 4), []
        for directions in np.abs(rng.normal(size=(2, 60, 4))):
            solve = partial(cheapest, 10 - 10 * directions / np.linalg.norm(directions, axis=1, keepdims=True))
            decisions.append((solve, solve(dict(zip(names, true * rng.lognormal(0, 0.3, 4), strict=True)))))
        with warnings.catch_warnings(action="ignore"):
            intervals = pf.learn_from_decisions(decisions, minimize=names).intervals().values()
        held += [low <= weight <= high for weight, (low, high) in zip(true, intervals, strict=True)]
    assert np.mean(held) >= 0.8

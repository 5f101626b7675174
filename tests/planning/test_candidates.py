import csv
import json
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planning.portfolio import METRICS, PLANS, hard_rows, learned, lp_text, undominated

import pivotfit as pf
from pivotfit.tables.panel import read_items

SCHEDULE = Path(__file__).parents[2] / "examples" / "schedule.lp"
LINE = "Minimize\n 0 a\nSubject To\n a + 1000 b >= 1000\n{}\nEnd"


def points(plans):
    return [tuple(plan.metrics.values()) for plan in plans]


def test_plans_are_different_and_not_dominated(saved):
    plans = pf.candidate_plans(saved(lp_text()), METRICS, minimize="risk", n=6)
    assert len(set(points(plans))) == len({plan.id for plan in plans}) == 6
    assert set(points(plans)) <= undominated()
    assert all(plan.solution["risk"] == plan.metrics["risk"] and "take0" in plan.solution for plan in plans)


def test_a_small_frontier_is_found_whole(saved):
    expected = undominated(["value", "risk"])
    with pytest.warns(pf.PivotfitWarning, match=f"Found {len(expected)} of the 25 plans"):
        plans = pf.candidate_plans(saved(lp_text()), ["value", "risk"], minimize=["risk"], n=25)
    assert sorted(points(plans)) == sorted(expected)


def test_a_flat_frontier_is_covered_evenly_in_any_units(saved):
    found = np.array(points(pf.candidate_plans(saved(LINE.format("")), ["a", "b"], minimize=["a", "b"], n=9)))
    assert found @ [1, 1000] == pytest.approx(1000)
    assert np.diff(np.sort([0, *found[:, 1], 1])).max() < 0.2


def test_levels_are_traded_like_numbers(saved):
    file = saved("Minimize\n 0 cost\nSubject To\n 5 safety_medium + 6 safety_high - cost = 0\nEnd")
    plans = pf.candidate_plans(file, ["cost"], minimize="cost", levels={"safety": ["low", "medium", "high"]}, n=3)
    assert sorted(points(plans)) == [(0, "low"), (5, "medium"), (6, "high")]


def test_the_time_limit_keeps_the_plans_found(saved, monkeypatch):
    clock = count(step=100)
    monkeypatch.setattr("time.monotonic", lambda: next(clock))
    with pytest.warns(pf.PivotfitWarning, match="Found 2 of the 9 plans. The time ran out"):
        pf.candidate_plans(saved(LINE.format("")), ["a", "b"], minimize=["a", "b"], n=9, time_limit=650)


def test_a_hard_program_gives_plans_without_proofs(saved):
    spent = " + ".join(f"{j} x{j}" for j in range(45))
    file = saved(f"Minimize\n 0 miss\nSubject To\n {spent} - spent = 0\n{hard_rows('miss')}\nEnd")
    plans = pf.candidate_plans(file, ["miss", "spent"], minimize=["miss", "spent"], n=4, time_limit=6)
    found = np.array(sorted(points(plans)))
    assert (len(plans), plans.proven) == (4, False)
    assert (np.diff(found, axis=0) * [1, -1] > 0).all()
    assert "cut short" in str(pf.report(plans))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("", {"minimize": ["a"]}, '"b" can rise without end'),
        (" a + b <= 0", {}, "infeasible"),
        ("", {"metrics": ["a"]}, "at least two metrics"),
        ("", {"metrics": ["a", "b", "A"]}, "twice"),
        ("", {"metrics": ["a", "b", "c"]}, 'no column "c"'),
        ("", {"minimize": ["c"]}, '"c"'),
        ("", {"levels": {"b": ["unordered"]}}, 'need an order. List the levels of "b"'),
        ("", {"n": 0}, "n must be"),
        ("", {"n": 5000}, "at most 1,000"),
        ("", {"items": PLANS}, "no effect without objective"),
    ],
)
def test_errors_name_the_cause(saved, rows, options, message):
    with pytest.raises(pf.InputError, match=message):
        pf.candidate_plans(saved(LINE.format(rows)), **{"metrics": ["a", "b"], "minimize": ["a", "b"]} | options)


@pytest.mark.filterwarnings("ignore:.*outside the range")
def test_proposals_are_best_under_plausible_weights(saved):
    objective = learned(PLANS, PLANS @ [1, 1, -1.5], n_answers=8, noise=1.5, minimize=["risk"])
    plans = pf.candidate_plans(saved(lp_text()), METRICS, minimize=["risk"], n=2, objective=objective)
    optima = set()
    for k in range(100):
        scores = sum(part(PLANS[m].to_numpy()) for m, part in objective.draws().contributions(k).items())
        optima |= set(map(tuple, PLANS[scores > scores.max() - 1e-9].to_numpy()))
    assert plans[0].score == pytest.approx(objective.score(PLANS).max())
    assert set(points(plans[1:])) <= optima & undominated()
    more = pf.candidate_plans(saved(lp_text()), n=1, objective=objective, items=plans[:1])
    assert points(more) == points(plans[1:])
    assert len({plan.id for plan in plans + more}) == 2


def test_the_commands_close_the_loop(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program, names = SCHEDULE.with_name("plan.lp"), "cost,late_orders,changeovers"
    made = run("plans", program, "--metrics", names, "--minimize", names, "-n", 12, "--output", "plans.csv")
    assert made.code == 0
    table, solutions = pd.read_csv("plans.csv"), pd.read_csv("plans-solutions.csv", index_col=0)
    assert solutions.loc["cost"].to_numpy() == pytest.approx(table.cost, abs=1e-3)
    loss = dict(zip(table.id, table[names.split(",")] @ [1, 5, 0.3], strict=True))
    with Path("answers.csv").open("w", newline="") as file:
        pairs = [sorted((a, b), key=loss.get) for k, a in enumerate(loss) for b in list(loss)[k + 1 : k + 3]]
        csv.writer(file).writerows([("winner", "loser"), *pairs])
    assert run("learn", "plans.csv", "answers.csv", "--save", "objective.json").code == 0
    assert pf.load("objective.json").minimize == tuple(names.split(","))  # the table says so

    assert (
        run("plans", program, "--objective", "objective.json", "--items", "plans.csv", "--output", "more.csv").code == 0
    )
    more = pd.read_csv("more.csv")
    pd.testing.assert_frame_equal(more[:12], table, check_dtype=False)
    assert more.id.is_unique

    outputs = "--report", "plan.html", "--output", "plan.csv", "--write", "combined.mps"
    result = json.loads(run("optimize", "objective.json", program, "--json", *outputs).out)
    assert result["points_above_best_item"] >= -1e-3
    assert 0 < result["certainty"]["share_best"] <= 1
    assert list(result["price_ranges"]) == names.split(",")
    assert dict(pd.read_csv("plan.csv").to_numpy()) == result["solution"]
    assert "The best plan has cost" in Path("plan.html").read_text("utf-8")
    assert "is a program" in run("optimize", program, "objective.json").err


def test_new_plans_join_a_table_of_codes_and_yes_or_no(run, saved, tmp_path):
    rng, more = np.random.default_rng(0), tmp_path / "more.csv"
    items = pd.DataFrame({"cost": rng.integers(5, 30, 12), "stars": [1, 2, 3] * 4, "zone": [7, 8] * 6})
    items["green"] = ["no", "no", "yes"] * 2 + ["yes", "no", "no"] * 2
    options = {"minimize": ["cost"], "levels": {"stars": [1, 2, 3], "zone": "unordered"}}
    objective = learned(items, 3 * items.stars + items.zone + 2 * (items.green == "yes") - items.cost, **options)
    objective.save(tmp_path / "objective.json")
    items.assign(id=list("abcdefghijkl")).to_csv(tmp_path / "items.csv", index=False)
    program = saved("Minimize\n 0 cost\nSubject To\n cost - stars_2 - 2 stars_3 - 5 zone_8 - green = 2\nEnd")
    inputs = "--objective", tmp_path / "objective.json", "--items", tmp_path / "items.csv"
    assert run("plans", program, *inputs, "-n", 1, "--output", more).code == 0
    joined = read_items(more)
    assert (joined.columns, joined.costs) == (objective.columns, ("cost",))
    assert [joined.cells(name)[-1] for name in joined.names] == [5, "3", "7", "yes"]

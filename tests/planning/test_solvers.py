"""The planner's own solver, as a function and as a command, against the list of all plans."""

import json
import os
import shlex
import sys
import threading
import time
from itertools import count

import numpy as np
import pandas as pd
import pytest
from planning.portfolio import METRICS, PLANS, SHAPES, learned, objective_of, shortfall, solve, undominated

import pivotfit as pf
from pivotfit.planning.optimiser import Optimiser

pytestmark = pytest.mark.filterwarnings("ignore:The plan lies outside", "ignore:Found")

CIRCLE = """
import json, sys
costs = json.load(sys.stdin)
size = (costs["a"] ** 2 + costs["b"] ** 2) ** 0.5
print("solving {a}")
print(json.dumps({"a": 9 - 9 * costs["a"] / size, "b": 9 - 9 * costs["b"] / size, "rows": [{"x": 1}]}, indent=1))
print("done")
print('{"level": "info", "a": "is solved"}')
"""


@pytest.fixture
def script(tmp_path):
    def script(text):
        (path := tmp_path / "my solver.py").write_text(text)
        return shlex.join([sys.executable, "-S", str(path)])

    return script


def plans_of(solver, n=6, **options):
    return pf.candidate_plans(solver, METRICS, minimize="risk", n=n, **options)


def test_a_function_gives_plans_that_nothing_dominates():
    asked = []
    plans = plans_of(lambda costs: asked.append(costs) or solve(costs), n=4)
    assert len({tuple(plan.metrics.values()) for plan in plans} & undominated()) == 4
    assert all(costs["value"] < 0 and costs["jobs"] < 0 < costs["risk"] for costs in asked)
    assert all(list(plan.solution) == ["take"] for plan in plans)


@pytest.mark.filterwarnings("ignore:.*outside the range")
def test_a_function_gives_the_best_plan_and_its_loss_in_21_solves():
    objective, asked = learned(PLANS, SHAPES["linear"][1](PLANS), n_answers=12, noise=0.7, minimize=["risk"]), []
    plan = pf.optimize(objective, lambda costs: asked.append(costs) or solve(costs))
    assert shortfall(objective, plan.metrics) < 1e-9
    found = pf.report(plan).to_dict()
    assert len(asked) == 21
    weights = np.array([[own.slopes[0] for own in objective.draws().contributions(k).values()] for k in range(100)])
    gains = (PLANS - pd.Series(plan.metrics)).to_numpy() @ weights.T
    losses = 100 * gains.max(axis=0) / (np.abs(weights) @ [np.ptp(objective.ranges[m]) for m in METRICS])
    assert 2 / 3 < found["certainty"]["expected_loss"] / np.mean(losses) < 3 / 2  # it rests on 20 of the 100
    assert "price_ranges=True" in found["not_tested"]["price_ranges"]


def test_a_metric_without_weight_still_has_a_cost():
    objective, asked = learned(PLANS, PLANS.value + PLANS.jobs + 0.2 * PLANS.risk, minimize=["risk"]), []
    assert objective.weights["risk"] == 0
    pf.optimize(objective, lambda costs: asked.append(costs) or solve(costs))
    assert asked[0]["risk"] * np.ptp(objective.ranges["risk"]) == pytest.approx(0.1)  # points


@pytest.mark.parametrize("shape", ["concave", "binaries", "chords"])
def test_a_curved_score_is_approached_and_not_called_proven(shape):
    with pytest.warns(pf.PivotfitWarning, match='not proven best.*"value".*add_to'):
        plan = pf.optimize(objective_of(shape), solve)
    assert not plan.proven
    assert shortfall(objective_of(shape), plan.metrics) < 0.05
    assert "another plan may score more" in str(pf.report(plan))


def test_levels_have_a_cost_each():
    price = {"low": 0, "medium": 20, "high": 70}

    def choose(costs):
        assert all(costs.values())
        level = min(price, key=lambda level: costs["cost"] * price[level] + costs[f"safety:{level}"])
        return {"Cost": price[level], "safety": level.upper()}

    plans = pf.candidate_plans(choose, ["cost"], minimize="cost", levels={"safety": list(price)}, n=3)
    assert {plan.metrics["safety"]: plan.metrics["cost"] for plan in plans} == price
    items = pd.DataFrame({"cost": np.arange(30) * 7 % 75, "safety": list(price) * 10})
    truth = np.tile([0, 40, 50], 10) - items.cost
    objective = learned(items, truth, minimize=["cost"], levels={"safety": list(price)})
    assert pf.optimize(objective, choose).metrics == {"cost": 20, "safety": "medium"}


def test_a_rough_solver_gives_plans_of_which_none_dominates_another():
    rng = np.random.default_rng(0)
    plans = plans_of(
        lambda costs: solve({m: c + rng.normal() * max(map(abs, costs.values())) for m, c in costs.items()})
    )
    costs = np.array([list(plan.metrics.values()) for plan in plans]) * [-1, -1, 1]
    assert all((costs <= row).all(axis=1).sum() == 1 for row in costs)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "must return a dict with a value for each of value, jobs, risk"),
        ({"value": 1, "risk": 2}, 'no "jobs". It has only: value, risk'),
        ({"value": 1, "jobs": float("nan"), "risk": 2}, '"jobs" the value "nan"'),
        ({"value": 1, "jobs": None, "risk": 2}, "a finite number"),
    ],
)
def test_a_wrong_answer_is_named(answer, message):
    with pytest.raises(pf.SolverError, match=message):
        plans_of(lambda costs: answer)


@pytest.mark.parametrize(
    ("fails", "error", "message"),
    [
        (lambda k: k % 3 == 2, KeyError, "Solves that failed.*KeyError"),
        (lambda k: k > 3, KeyError, "Found [23] of the 4 plans. The solver .* failed with KeyError"),
        (lambda k: k > 3, KeyboardInterrupt, "Found [23] of the 4 plans. Ctrl-C"),
    ],
)
def test_no_finished_plan_is_lost(fails, error, message):
    calls = count()

    def flaky(costs):
        if fails(next(calls)):
            raise error
        return solve(costs)

    with pytest.warns(pf.PivotfitWarning, match=message):
        assert len(plans_of(flaky, n=4)) >= 2


def test_ctrl_c_keeps_the_best_of_a_curved_scores_plans():
    asked, objective = [], objective_of("binaries")

    def interrupted(costs):
        if len(asked) == 2:
            raise KeyboardInterrupt
        asked.append(solve(costs))
        return asked[-1]

    with pytest.warns(pf.PivotfitWarning, match="Ctrl-C|not proven"):
        plan = pf.optimize(objective, interrupted)
    assert (plan.proven, plan.interrupted) == (False, True)
    assert plan.score == pytest.approx(max(objective.score([{m: each[m] for m in METRICS} for each in asked])))


def test_solves_that_prove_nothing_do_not_make_a_plan_sure():
    with pytest.warns(pf.PivotfitWarning, match="not proven"):
        sure = pf.optimize(objective_of("binaries"), solve).certainty(solves=3)
    assert not sure.enough
    assert np.isnan(sure.share_best)


def test_a_function_that_hangs_is_left_behind():
    calls, release = count(), threading.Event()
    with pytest.warns(pf.PivotfitWarning, match="The time ran out"):
        plans = plans_of(lambda costs: (next(calls) < 3 or release.wait()) and solve(costs), time_limit=1)
    release.set()
    assert len(plans) >= 2


@pytest.mark.parametrize("option", [{"stay_inside": True}, {"write": "plan.lp"}])
def test_what_needs_a_program_is_refused(option):
    with pytest.raises(pf.InputError, match=f"[Ll]eave out {min(option)}"):
        pf.optimize(objective_of("linear"), solve, **option)


@pytest.mark.parametrize(
    "table", [[["a", "a"], [1, "<b>"]], [{"a": 1, "b": "<b>"}], pd.DataFrame({"a": [1], "b": ["<b>"]})]
)
def test_a_plan_keeps_its_table_and_picture(tmp_path, table):
    (picture := tmp_path / "plan.svg").write_text("<svg/>")
    plan = pf.optimize(objective_of("linear"), lambda costs: solve(costs) | {"table": table, "picture": picture})
    picture.unlink()
    assert (plan.table[1], plan.picture) == (["1", "<b>"], ("image/svg+xml", b"<svg/>"))
    page = pf.report(plan, trust=False).to_html()
    assert "data:image/svg+xml;base64,PHN2Zy8+" in page
    assert "&lt;b&gt;" in page


@pytest.mark.filterwarnings("ignore:A weighted sum")
def test_plans_tell_the_learner_their_costs_and_the_order_of_their_levels():
    made = iter([(9, "top"), (5, "mid"), (1, "low")] * 9)
    plans = pf.candidate_plans(
        lambda _: dict(zip(["cost", "safety"], next(made), strict=True)),
        "cost",
        minimize="cost",
        levels={"safety": ["low", "mid", "top"]},
        n=3,
    )
    objective = pf.learn_objective(plans, [{"winner": plans[0].id, "loser": plan.id} for plan in plans[1:]])
    assert objective.minimize == ("cost",)
    assert [(each.name, each.levels) for each in objective.columns] == [("cost", ()), ("safety", ("low", "mid", "top"))]
    assert objective.score(plans).argmax() == 0


def test_a_solution_is_kept_though_the_solver_fills_its_arrays_again():
    array, lists = np.zeros(8), {"take": [[]]}

    def reusing(costs):
        plan = solve(costs)
        array[:] = lists["take"][0][:] = plan["take"]
        return plan | {"array": array, "lists": lists}

    for plan in plans_of(reusing, n=3):
        assert plan.solution["array"].tolist() == plan.solution["lists"]["take"][0] == plan.solution["take"]


def test_a_solution_keyed_by_tuples_is_reported_and_saved(tmp_path):
    def keyed(costs):
        return solve(costs) | {"works": {("Ann", 3): np.int64(1)}, "nodes": np.int64(4), "hours": np.arange(2)}

    assert '{"Ann,3":1}' in str(pf.report(pf.optimize(objective_of("linear"), keyed), trust=False))
    plans_of(keyed, n=2).save_solutions(tmp_path / "solutions.csv")
    assert list(pd.read_csv(tmp_path / "solutions.csv").P1[1:]) == ['{"Ann,3":1}', "4", "[0,1]"]


def test_a_better_plan_that_a_rough_solver_gives_later_is_not_lost():
    calls, objective = count(), objective_of("linear")
    plan = pf.optimize(objective, lambda costs: solve(costs) if next(calls) else PLANS.iloc[0].to_dict())
    assert "the solver stops short of the optimum" in str(pf.report(plan, trust=False))
    report = pf.report(plan)
    assert "A later solve gave a plan that scores" in str(report)
    assert not report.to_dict()["proven"]
    assert shortfall(objective, report.to_dict()["better_plan"]["metrics"]) < 1e-9


def test_plans_come_one_by_one_and_go_on_after_a_restart():
    calls = count()
    optimiser = Optimiser(lambda costs: next(calls) >= 0 and solve(costs), METRICS, minimize="risk")
    first = next(optimiser.plans(4))
    assert next(calls) == 1
    rest = list(optimiser.plans(4, known=[first.metrics]))
    assert len({plan.id for plan in [first, *rest]}) == 4
    assert not optimiser.is_new(first, [first.metrics])
    assert optimiser.is_new(first, [plan.metrics for plan in rest])


def test_the_commands_take_a_command(run, result, script, tmp_path):
    solver, table = ("--solver", script(CIRCLE)), tmp_path / "plans.csv"
    assert run("plans", *solver, "--metrics", "a,b", "--minimize", "a,b", "-n", 6, "--output", table).code == 0
    plans = pd.read_csv(table)[["a", "b"]]
    assert np.hypot(9 - plans.a, 9 - plans.b).to_numpy() == pytest.approx(9, abs=1e-3)
    assert json.loads(pd.read_csv(tmp_path / "plans-solutions.csv").P1[0]) == [{"x": 1}]
    objective = learned(plans, -plans.a - 2 * plans.b, minimize=["a", "b"])
    objective.save(tmp_path / "objective.json")
    weights = np.array(list(objective.weights.values()))
    found = result("optimize", tmp_path / "objective.json", *solver, "--no-trust")
    assert list(found["metrics"].values()) == pytest.approx(9 - 9 * weights / np.hypot(*weights))
    assert "either a program" in run("optimize", tmp_path / "objective.json").err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("raise SystemExit('no licence')", "failed with exit code 1: no licence."),
        ("print('infeasible')", "must print the plan as a JSON object. Its output ends: infeasible."),
        ("print('{\"a\": 1}')", 'a plan with no "b"'),
        ("import time; time.sleep(60)", "no plan in 1 s. Make it stop sooner, or raise --solver-time-limit."),
    ],
)
def test_a_command_that_fails_is_named(run, script, text, message):
    result = run(
        "plans", "--solver", script(text), "--metrics", "a,b", "--solver-time-limit", 1 if "sleep" in text else 60
    )
    assert (result.code, result.out) == (1, "")
    assert message in result.err


@pytest.mark.parametrize(
    ("command", "message"),
    [("", "empty"), ("solve 'x", "quotation"), ("solve > x", "no shell"), ("./absent", "cannot be run")],
)
def test_a_command_that_cannot_run_is_named(command, message):
    with pytest.raises(pf.InputError, match=message):
        plans_of(pf.SolverCommand(command))


@pytest.mark.skipif(sys.platform == "win32", reason="there are no process groups")
def test_stopping_ends_a_command_and_what_it_started(script, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    text = f"import os, time\nheld = open({str(pipe)!r}, 'w')\n"
    text += "if not os.fork(): print(file=held, flush=True)\ntime.sleep(60)"
    optimiser, start = Optimiser(pf.SolverCommand(script(text)), ["a", "b"]), time.monotonic()

    def stop():
        with pipe.open() as held:
            held.readline()
            optimiser.stop()
            held.read()  # ends only when both processes have

    (stopping := threading.Thread(target=stop)).start()
    with pytest.raises(pf.SolverError):
        next(optimiser.plans())
    stopping.join()
    assert time.monotonic() - start < 50

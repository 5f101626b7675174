"""From a solver to the experts' plan, in one call or one command."""

import io
import json
import shlex
import shutil
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import pivotfit as pf
from pivotfit.tables.survey.export import read_survey

ROOT = Path(__file__).parents[2]
METRICS = ["cost", "late", "waste"]
PRICES = np.array([0.5, 0.3, 0.2])

# Simulated plans on a sphere, so that each is the best under some prices. The script also runs as a command.
SOLVER = """
import json, math, sys

ANGLES = [math.pi * step / 48 for step in range(25)]
POINTS = [(math.cos(a) * math.cos(b), math.cos(a) * math.sin(b), math.sin(a)) for a in ANGLES for b in ANGLES]
PLANS = [dict(zip(["cost", "late", "waste"], (round(100 * (1 - x), 1) for x in point))) for point in POINTS]

def solve(costs):
    number = min(range(len(PLANS)), key=lambda k: sum(costs[name] * PLANS[k][name] for name in costs))
    return PLANS[number] | {"number": number, "table": [["day", "day", "<b>who</b>"], ["Mon", "=Tue", number]]}

if __name__ == "__main__":
    plan = solve(json.load(sys.stdin))
    with open("plan.svg", "w") as drawing:
        drawing.write(f'<svg xmlns="http://www.w3.org/2000/svg" width="{plan["number"] + 1}" height="9"/>')
    print(json.dumps(plan | {"picture": "plan.svg"}))
"""
exec(SOLVER, script := {"__name__": "solver"})
solve, PLANS = script["solve"], script["PLANS"]
NEW = {"experts": "e1", "metrics": METRICS, "minimize": METRICS, "plans": 12}


def points_lost(metrics):
    totals = [PRICES @ [plan[name] for name in METRICS] for plan in (metrics, *PLANS)]
    return totals[0] - min(totals)


def test_from_a_function_to_the_experts_plan(serve, tmp_path):
    survey = serve(solve, **NEW)
    first = [plan.id for plan in survey.running.plans]
    assert len(set(first)) == 12
    assert survey.running.best_plan() is None
    assert survey.get("organiser", "plan.json").status_code == 409
    survey.answer("e1", 2, -PRICES)
    assert not survey.results()["fit"]["verdict"]["settled"]

    survey.answer("e1", 38, -PRICES)
    best, state = survey.running.best_plan(), survey.results()
    assert points_lost(best.metrics) < 0.5
    assert state["fit"]["verdict"]["headline"] == "More answers no longer pay"
    assert 0 <= state["plan"]["expected_loss"] < 0.5
    assert best.id not in first
    assert best.id in read_survey(tmp_path / "survey.db").content.items
    assert not any(
        text in state["fit"]["html"] + state["plan"]["html"] for text in ("ranks first", "stay_inside", "--")
    )

    assert survey.get("organiser", "plan.json").json() == {
        "id": best.id,
        "metrics": best.metrics,
        "solution": best.solution,
    }
    assert survey.get("organiser", "plan.csv").text.splitlines()[1] == f"Mon,'=Tue,{best.solution['number']}"
    (tmp_path / "objective.json").write_bytes(survey.get("organiser", "objective.json").content)
    assert pf.optimize(pf.load(tmp_path / "objective.json"), solve).metrics == best.metrics
    for route in "plan.json", "plans.json", "plan.csv", "objective.json", "survey.db":
        assert survey.get("e1", route).status_code == 404

    plans, answers = survey.get("organiser", "plans.json").json(), survey.exported()
    survey = serve(None)
    assert (survey.get("organiser", "plans.json").json(), survey.exported()) == (plans, answers)
    assert "without its solver" in survey.results()["plan"]["html"]
    assert points_lost(survey.get("organiser", "plan.json").json()["metrics"]) < 0.5


@pytest.mark.slow
def test_a_command_in_a_browser_and_after_kill_9(page, start, tmp_path):
    (tmp_path / "solve.py").write_text(SOLVER)
    solver, names = ["--solver", shlex.join([sys.executable, "-S", "solve.py"])], ",".join(METRICS)
    survey = start(*solver, "--metrics", names, "--minimize", names, "--plans", 8, "--expert", "e1", items=None)
    page.goto(survey.links["e1"])
    expect(page.locator("#tables th")).to_have_text(["day", "day", "<b>who</b>"] * 2)
    for side in range(2):
        number = int(page.locator("#tables td:last-child").nth(side).inner_text())
        expect(page.locator("#cards img").nth(side)).to_have_js_property("naturalWidth", number + 1)
        shown = page.locator(f".value.{['left', 'right'][side]} b").all_inner_texts()
        assert list(map(float, shown)) == list(PLANS[number].values())
    answers, plans = survey.answer("e1", 10, -PRICES), survey.get("organiser", "plans.json").json()
    survey.stop(signal.SIGKILL)
    assert b"solve.py" not in (tmp_path / "survey.db").read_bytes()

    survey = start(*solver, "--port", survey.port, items=None)
    assert survey.exported() == answers
    assert survey.get("organiser", "plans.json").json()[: len(plans)] == plans
    page.goto(survey.links["organiser"])
    expect(page.locator("#plan")).to_be_visible(timeout=120_000)
    with page.expect_download() as download:
        page.get_by_role("link", name="The plan as JSON").click()
    number = json.loads(download.value.path().read_text())["solution"]["number"]
    expect(page.locator("#plan-view img")).to_have_js_property("naturalWidth", number + 1)
    assert "Traceback" not in survey.stop(signal.SIGTERM)


@pytest.mark.slow
def test_a_program_in_a_file(serve, tmp_path):
    names = ["cost", "late", "overtime"]
    survey = serve(ROOT / "examples" / "schedule.lp", experts="e1", metrics=names, minimize=names, plans=10)
    survey.answer("e1", 12, np.array([-0.01, -2, -0.5]))
    best = survey.running.best_plan()
    assert best.proven
    expected_loss = survey.results()["plan"]["expected_loss"]
    rows = pl.read_csv(io.BytesIO(survey.get("organiser", "plan.csv").content)).rows()
    assert dict(rows) == pytest.approx(best.solution)
    survey.running.close()
    assert survey.running.best_plan() is best
    assert best.certainty().expected_loss == pytest.approx(expected_loss)


def test_a_loss_from_unproven_solves_is_not_stated_as_a_fact(serve, monkeypatch):
    unproven = pf.Certainty(np.nan, 0.0, 100, expected_loss=0.0, solves=20, unproven=9.0, inside=True, enough=False)
    monkeypatch.setattr(pf.BestPlan, "certainty", lambda *_, **__: unproven)
    survey = serve(solve, **NEW)
    survey.answer("e1", 20, -PRICES)
    state = survey.results()
    assert not state["fit"]["verdict"]["settled"]
    assert "the loss may be higher" in state["fit"]["verdict"]["text"]
    assert "expected loss" not in state["plan"]["html"]


def test_experts_go_on_while_the_solver_hangs_or_fails(serve, caplog):
    working, hanging, released = [True], threading.Event(), threading.Event()

    def unreliable(costs):
        if not working:
            hanging.set()
            released.wait()
            raise RuntimeError("no licence")
        return solve(costs)

    survey = serve(unreliable, **NEW)
    working.clear()
    survey.answer("e1", 3, -PRICES)
    assert hanging.wait(120)
    survey.answer("e1", 5, -PRICES)
    released.set()
    with pytest.raises(pf.SolverError, match="no licence"):
        survey.running.best_plan()
    assert "no licence" in survey.results()["fit"]["verdict"]["text"]
    assert [record.exc_info for record in caplog.records] == [False]
    working.append(True)
    survey.answer("e1", 1, -PRICES)
    assert survey.running.best_plan().metrics in PLANS


def test_plans_that_were_finished_before_a_failure_are_kept(serve, tmp_path):
    def tiring(costs):
        if next(calls) >= 5:
            raise RuntimeError("no licence")
        return solve(costs)

    calls = iter(range(5, 1000))
    with pytest.raises(pf.SolverError, match="no licence"):
        serve(tiring, **NEW)
    assert not list(tmp_path.iterdir())
    calls = iter(range(1000))
    with pytest.raises(pf.SolverError, match="plans so far are kept"):
        serve(tiring, **NEW)
    kept = list(read_survey(tmp_path / "survey.db").content.items)
    plans = [plan.id for plan in serve(solve, plans=12).running.plans]
    assert (len(kept), plans[:5], len(plans)) == (5, kept, 12)


def test_a_plan_that_the_solver_can_no_longer_make_is_not_offered(serve):
    survey = serve(solve, **NEW)
    survey.answer("e1", 10, -PRICES)
    survey = serve(lambda costs: {name: solve(costs)[name] + 110 for name in METRICS})
    best, state = survey.running.best_plan(), survey.results()
    assert min(best.metrics.values()) >= 110
    assert "its problem has changed" in state["plan"]["html"]
    assert not state["fit"]["verdict"]["settled"]
    survey.answer("e1", 1, -PRICES)  # the question that was open
    assert any(best.id in answer for answer in survey.answer("e1", 2, -PRICES))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": ["cost", "late"]}, "have the metrics cost, late, waste"),
        ({"minimize": ["cost", "late"]}, 'lower was better for "waste"'),
        ({"source": None, "plans": 20}, "plans is only for a program or a solver"),
    ],
)
def test_other_metrics_or_directions_are_refused(serve, options, message):
    serve(solve, **NEW)
    with pytest.raises(pf.InputError, match=message):
        serve(**{"source": solve} | options)


def test_a_solver_with_one_plan_is_refused(serve):
    with pytest.raises(pf.InputError, match="nothing to compare"):
        serve(lambda costs: PLANS[0], **NEW)


def test_the_sample_of_format_3_goes_on(serve, tmp_path):
    shutil.copyfile(ROOT / "tests" / "samples" / "survey-v3.db", tmp_path / "survey.db")
    survey = serve(None)
    plan = survey.running.plans[0]
    assert plan.metrics == PLANS[plan.solution["number"]]
    assert (plan.table[0], plan.picture.media_type) == (["day", "day", "<b>who</b>"], "image/svg+xml")
    survey.answer("e1", 1, -PRICES)
    assert len(survey.exported()) == 21
    assert pf.learn_objective(tmp_path / "survey.db").minimize == tuple(METRICS)

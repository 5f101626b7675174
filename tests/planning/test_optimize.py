import json
import math
import pickle
import shutil
import signal
import subprocess
import warnings
from contextlib import nullcontext
from itertools import count
from pathlib import Path

import highspy
import numpy as np
import pandas as pd
import pytest
from planning.portfolio import PLANS, SHAPES, hard_rows, learned, lp_text, objective_of, shortfall, solve
from scipy.optimize import minimize_scalar

import pivotfit as pf

ROOT = Path(__file__).parents[2]
GRID = pd.DataFrame([(gain, late) for gain in range(10, 101, 15) for late in range(1, 31, 4)], columns=["gain", "late"])
# Each unit of gain beyond 20 makes a quarter of an order late.
TRADE = "Minimize\n 0 gain\nSubject To\n link: gain - 4 late <= 20\n{}\nEnd\n"
HARD = TRADE.format(" gain = 50\n" + hard_rows("late")).replace("<= 20", "<= 50")

pytestmark = pytest.mark.filterwarnings("ignore:The plan lies outside")


def score_of(parts, metrics):
    return sum(float(part(metrics[name])) for name, part in parts.items())


def on_grid(truth, **options):
    return learned(GRID, truth, minimize=["late"], **options)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_plan_is_the_best_of_all(saved, shape):
    objective = objective_of(shape)
    plan = pf.optimize(objective, saved(lp_text()))
    assert shortfall(objective, plan.metrics) < 1e-9
    assert plan.score == pytest.approx(objective.score([plan])[0])
    assert (plan.error > 0) == shape.startswith("chords")
    assert plan.error < 1e-3 * np.ptp(objective.score(PLANS))
    assert {plan.solution[f"take{j}"] for j in range(8)} == {0, 1}


@pytest.mark.parametrize("bounds", ["", "Bounds\n late <= 1e7\n gain <= 1e9"])
def test_chords_keep_within_their_stated_error_whatever_the_bounds(saved, bounds):
    objective = on_grid(20 * GRID.gain**0.5 - GRID.late**2 / 5, transforms={"gain": ["sqrt"], "late": ["square"]})
    parts = objective.contributions
    best = minimize_scalar(lambda late: -score_of(parts, {"gain": 20 + 4 * late, "late": late}), bounds=(0, 99))
    plan = pf.optimize(objective, saved(TRADE.format(bounds)))
    assert -1e-9 <= -best.fun - plan.score <= plan.error < 1e-3 * np.ptp(objective.score(GRID))


@pytest.mark.parametrize("is_program", [True, False])
def test_a_plan_can_be_pickled_and_then_examined(saved, is_program):
    plan = pf.optimize(objective_of("linear"), saved(lp_text()) if is_program else solve)
    copy = pickle.loads(pickle.dumps(plan))
    assert (copy.metrics, copy.solution) == (plan.metrics, plan.solution)
    assert copy.certainty(solves=2) == plan.certainty(solves=2)


def test_a_metric_without_weight_is_not_left_slack(saved):
    objective = on_grid(GRID.gain + 0.3 * GRID.late)
    assert objective.weights["late"] == 0
    plan = pf.optimize(objective, saved(TRADE.format("Bounds\n gain <= 60\n -inf <= late <= 500")))
    assert plan.metrics == {"gain": 60, "late": 10}
    assert plan.price_ranges()["late"] == pytest.approx((0, 4))


@pytest.mark.parametrize("name", ["out.lp", "out.mps"])
def test_a_written_program_leaves_no_metric_slack(saved, tmp_path, name):
    objective = on_grid(GRID.gain + 0.3 * GRID.late)
    pf.optimize(objective, saved(TRADE.format("Bounds\n gain <= 60\n -inf <= late <= 500")), write=tmp_path / name)
    for push in (-1e-6, 1e-6):
        path = pf.cost_path(tmp_path / name, {"late": push})
        assert path.solution(1)[path.columns.index("late")] == pytest.approx(10)


def test_a_plan_outside_the_range_is_not_called_sure(saved):
    objective, file = on_grid(GRID.gain - 2 * GRID.late), saved(TRADE.format("Bounds\n gain <= 120"))
    plan = pf.optimize(objective, file)
    sure = plan.certainty(solves=2)
    assert (sure.inside, sure.enough) == (False, False)
    report = pf.report(plan, price_ranges=False)
    assert json.loads(report.to_json())["certainty"]["share_best"] is None
    sentences = str(report)
    assert "not sure" in sentences
    assert "%" not in sentences
    assert "gain little" not in sentences
    held = str(pf.report(pf.optimize(objective, file, stay_inside=True)))
    assert "stay_inside=True held every metric" in held
    assert "cannot match" not in held


def test_outside_the_experts_range_and_staying_inside(saved):
    objective, file = on_grid(GRID.gain - 2 * GRID.late), saved(TRADE.format("Bounds\n gain <= 120"))
    with pytest.warns(pf.PivotfitWarning, match='"gain" is 120, not 10 to 100'):
        assert pf.optimize(objective, file).outside == {"gain": (10, 100)}
    inside = pf.optimize(objective, file, stay_inside=True)
    assert (inside.metrics, inside.outside) == ({"gain": 100, "late": 20}, {})


@pytest.mark.parametrize("shape", ["linear", "binaries"])
def test_price_ranges_agree_with_enumeration(saved, shape):
    objective = objective_of(shape)
    plan = pf.optimize(objective, saved(lp_text()))
    gains = {m: part(PLANS[m].to_numpy()) - part(plan.metrics[m]) for m, part in objective.contributions.items()}
    for metric, ends in plan.price_ranges().items():
        own = gains[metric]
        rest = sum(gains.values()) - own
        low = max([0, *(-rest[own < -1e-9] / own[own < -1e-9])])
        high = min([math.inf, *(-rest[own > 1e-9] / own[own > 1e-9])])
        assert ends == pytest.approx(np.array([low, high]) * objective.weights[metric], rel=1e-6)


def test_a_price_range_ends_where_the_program_turns_unbounded(saved):
    objective = on_grid(GRID.gain - 6 * GRID.late)
    ranges = pf.optimize(objective, saved(TRADE.format(""))).price_ranges()
    assert ranges["late"] == pytest.approx((4 * objective.weights["gain"], math.inf), rel=1e-5)


@pytest.mark.slow
def test_certainty_agrees_with_enumeration_and_survives_saving(saved, tmp_path):
    objective = learned(PLANS, SHAPES["linear"][1](PLANS), n_answers=25, noise=0.7, minimize=["risk"])
    resamples = [objective.draws().contributions(k) for k in range(100)]
    objective.save(tmp_path / "objective.json")
    plan = pf.optimize(pf.load(tmp_path / "objective.json"), saved(lp_text()))
    losses = []
    for parts in resamples:
        full = sum(np.ptp(part(np.array(objective.ranges[m]))) for m, part in parts.items())
        best = sum(part(PLANS[m].to_numpy()) for m, part in parts.items()).max()
        losses.append(100 * (best - score_of(parts, plan.metrics)) / full)
    found = plan.certainty(solves=100)
    assert 0 < found.share_best < 1
    assert found.share_best == np.mean(np.array(losses) < 1e-7)
    assert found.expected_loss == pytest.approx(np.mean(losses), rel=1e-4)
    assert (found.worst_loss, found.resamples) == (pytest.approx(max(losses), rel=1e-4), len(losses))


def test_a_file_of_version_1_gives_the_plan_and_says_what_it_cannot_tell(run, saved):
    text = "Minimize\n 0 m0\nSubject To\n m0 + m1 + m2 <= 9\nEnd"
    arguments = "optimize", ROOT / "tests/samples/objective-v1.json", saved(text)
    result = run(*arguments, "--json")
    found = json.loads(result.out)
    assert found["score"] == pytest.approx(pf.load(arguments[1]).score([found["metrics"]])[0])
    assert "no resampled weights" in found["not_tested"]["certainty"]
    assert "does not hold the ranges" in result.err
    assert "leave out --stay-inside" in run(*arguments, "--stay-inside").err


@pytest.fixture(scope="module")
def in_words():
    rng = np.random.default_rng(0)
    safety, site = rng.integers(3, size=40), rng.integers(2, size=40)
    items = pd.DataFrame({"cost": rng.integers(0, 90, 40), "site": np.array(["far", "near"])[site]})
    items["safety"] = np.array(["low", "medium", "high"])[safety]
    truth = np.array([0, 40, 50])[safety] + 20 * site - items.cost
    return learned(items, truth, minimize=["cost"], levels={"safety": ["low", "medium", "high"]})


@pytest.mark.parametrize(
    ("medium", "high", "low", "column_of"),
    [
        ("safety_medium", "safety_high", "+ 0 safety_low", None),
        ("Safety[Medium]", "safety(high)", "", None),
        ("safety_medium", "s3", "", {"safety:high": "s3"}),
    ],
)
def test_levels_are_columns_of_0_or_1(saved, in_words, medium, high, low, column_of):
    text = f"Minimize\n 0 cost\nSubject To\n 20 {medium} + 60 {high} {low} + 5 site_near - cost = 0\nEnd"
    plan = pf.optimize(in_words, saved(text), column_of=column_of)
    assert plan.metrics == {"cost": 25, "site": "near", "safety": "medium"}
    assert plan.score == pytest.approx(in_words.score([plan])[0])


@pytest.mark.parametrize(("price", "best"), [(10, {"cost": 15, "green": 1}), (40, {"cost": 5, "green": 0})])
@pytest.mark.parametrize("stay_inside", [False, True])
def test_yes_or_no_is_one_column_of_0_or_1(saved, price, best, stay_inside):
    items = pd.DataFrame(
        [(cost, green) for cost in range(5, 60, 6) for green in ("no", "yes")], columns=["cost", "green"]
    )
    objective = learned(items, 25.0 * (items.green == "yes") - items.cost, minimize=["cost"])
    text = f"Minimize\n 0 cost\nSubject To\n cost - {price} green = 5\n green <= 1.5\nEnd"
    plan = pf.optimize(objective, saved(text), stay_inside=stay_inside)
    assert plan.metrics == best
    sure = plan.certainty(solves=5)
    assert (sure.share_best, sure.worst_loss) == (1, 0)


def test_an_unknown_level_does_not_pass_for_the_one_without_a_column(saved, in_words):
    text = (
        "Minimize\n 0 cost\nSubject To\n safety_medium + safety_high + site_near - cost = 0\nBinaries\n safety_top\nEnd"
    )
    with pytest.raises(pf.InputError, match='"safety_top" looks like a level'):
        pf.optimize(in_words, saved(text))


@pytest.mark.parametrize("site", ["near", ["near", "far"] * 5], ids=["no weight", "weight"])
def test_a_level_that_nobody_saw_is_left_out_with_a_warning(saved, site):
    items = pd.DataFrame({"cost": np.arange(10) ** 1.2, "site": site})
    objective = learned(items, 3 * (items.site == "near") - items.cost, minimize=["cost"])
    rows = "cost - 4 site_near - 6 site_far = 1\n site_near + site_far + site_moon = 1"
    text = f"Minimize\n 0 cost\nSubject To\n {rows}\nBinaries\n site_near site_far site_moon\nEnd"
    with pytest.warns(pf.PivotfitWarning, match="Only plans with a known level"):
        assert pf.optimize(objective, saved(text)).metrics == {"cost": 5, "site": "near"}


def test_levels_without_columns(saved, in_words):
    with pytest.raises(pf.InputError, match='no column "safety_low", for a level of "safety"'):
        pf.optimize(in_words, saved("Minimize\n 0 cost\nSubject To\n safety_high + site_near - cost = 0\nEnd"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TRADE.format(" a: gain >= 99\n b: late <= 2"), {}, "infeasible.*rows: link, a, b"),
        (TRADE.format(""), {}, 'unbounded: "gain" can rise without end'),
        (TRADE.format("Generals\n gain"), {}, 'unbounded: "gain" can rise without end'),
        (TRADE.format("").replace("late", "lateness"), {}, 'no column "late", which is a metric.*lateness.*column_of'),
        (TRADE.format(""), {"column_of": {"lat": "late"}}, 'column_of names "lat"'),
        (TRADE.format(" gain >= 200"), {"stay_inside": True}, "within the range that the objective was learned on"),
        (TRADE.format(" gain <= 50"), {"write": "plan.txt"}, "must end in .lp or .mps"),
    ],
)
def test_errors_name_the_cause(saved, text, options, message):
    with pytest.raises(pf.InputError, match=message):
        pf.optimize(on_grid(GRID.gain - 2 * GRID.late), saved(text), **options)


def test_a_shape_that_needs_binaries_needs_a_range(saved):
    objective = on_grid(GRID.gain - 20 * GRID.late**0.5, transforms={"late": ["concave"]})
    file = saved(TRADE.format(" gain <= 90"))
    with pytest.raises(pf.InputError, match=r'shape of "late".*no upper bound.*stay_inside.*concave_only'):
        pf.optimize(objective, file)
    assert pf.optimize(objective, file, stay_inside=True).metrics["gain"] <= 90


def test_a_huge_bound_is_still_a_bound(saved):
    shape = "binaries"
    text = lp_text().replace("risk = 0", "risk <= 0").replace("Binaries", "Bounds\n -inf <= risk <= 1e9\nBinaries")
    plan = pf.optimize(objective_of(shape), saved(text))
    assert shortfall(objective_of(shape), plan.metrics) < 1e-9
    with pytest.raises(pf.InputError, match="range too wide"):
        pf.optimize(objective_of(shape), saved(text.replace("1e9", "1e15")))


def test_a_cost_under_a_logarithm_must_not_reach_0(saved):
    objective = on_grid(GRID.gain - 20 * np.log(GRID.late), transforms={"late": ["log"]})
    with pytest.raises(pf.InputError, match='"late" can be 0'):
        pf.optimize(objective, saved(TRADE.format(" late <= 30")))


def test_a_gap_ends_a_hard_solve(result, saved, tmp_path):
    objective = on_grid(GRID.gain - 2 * GRID.late)
    objective.save(tmp_path / "objective.json")
    found = result("optimize", tmp_path / "objective.json", saved(HARD), "--gap", "60%", "--no-trust")
    full = sum(objective.weights[m] * np.ptp(objective.ranges[m]) for m in GRID)
    assert not found["proven"]
    assert found["error"] == pytest.approx(objective.weights["late"] * found["metrics"]["late"])
    assert found["error"] <= 0.6 * full


@pytest.mark.parametrize("truth", [20 * np.log(GRID.late), -20 * np.log(GRID.late)], ids=["gain", "cost"])
def test_the_time_limit_covers_the_solves_for_ranges(saved, truth):
    """Only branch and bound could show that this metric stays above 0."""
    is_cost = bool(truth.iloc[-1] < 0)
    objective = learned(GRID, GRID.gain + truth, minimize=["late"] * is_cost, transforms={"late": ["log"]})
    file = saved(HARD.replace("gain = 50", "gain = 50\n late <= 500"))
    with (
        warnings.catch_warnings(action="ignore"),
        pytest.raises(pf.InputError, match="can be 0") if is_cost else nullcontext(),
    ):
        assert pf.optimize(objective, file, time_limit=2).metrics["late"] > 0


def test_a_plan_that_is_not_proven_says_so(saved):
    file = saved(HARD)
    objective = on_grid(GRID.gain - 2 * GRID.late)
    with pytest.warns(pf.PivotfitWarning, match="not proven best"):
        plan = pf.optimize(objective, file, time_limit=1)
    assert not plan.proven
    assert plan.error == pytest.approx(objective.weights["late"] * plan.metrics["late"])  # the bound is still at 0
    with pytest.raises(pf.InputError, match="not proven"):
        plan.price_ranges()


@pytest.fixture
def ctrl_c(monkeypatch):
    """Pressed once, as soon as branch and bound has a solution."""
    presses, run = iter([signal.SIGINT]), highspy.Highs.run

    def pressing(highs):
        highs.cbMipImprovingSolution.subscribe(lambda _: [signal.raise_signal(each) for each in presses])
        return run(highs)

    monkeypatch.setattr(highspy.Highs, "run", pressing)


@pytest.mark.filterwarnings("default:Ctrl-C")
def test_ctrl_c_gives_the_best_plan_so_far(run, saved, tmp_path, ctrl_c):
    objective = on_grid(GRID.gain - 2 * GRID.late)
    objective.save(tmp_path / "objective.json")
    result = run("optimize", tmp_path / "objective.json", saved(HARD), "--json", "--output", tmp_path / "plan.csv")
    found = json.loads(result.out)
    assert (found["proven"], found["interrupted"], found["certainty"]) == (False, True, None)
    assert found["error"] >= objective.weights["late"] * found["metrics"]["late"] - 1e-9 > 0
    assert "Ctrl-C stopped the solve, so the plan is not proven best" in result.err
    assert (tmp_path / "plan.csv").exists()


def test_certainty_rests_on_the_resamples_solved_in_time(saved, monkeypatch):
    objective = on_grid(GRID.gain - 2 * GRID.late, n_answers=30)
    objective.draws()
    plan, clock = pf.optimize(objective, saved(TRADE.format(" gain <= 90"))), count(step=100)
    monkeypatch.setattr("time.monotonic", lambda: next(clock))
    assert plan.certainty(time_limit=1250).solves == 12
    with pytest.raises(pf.InputError, match="ran out after 3 of 20 solves"):
        plan.certainty(time_limit=350)


@pytest.mark.parametrize(("name", "sign"), [("out.lp", 1), ("out.mps", -1)])
@pytest.mark.parametrize("shape", ["linear", "binaries"])
def test_the_written_program_has_the_same_optimum(saved, tmp_path, shape, name, sign):
    text = lp_text().replace("take1", "take[a,1]").replace("take2", "take(a,1)")
    plan = pf.optimize(objective_of(shape), saved(text), write=tmp_path / name)
    assert sign * pf.cost_path(tmp_path / name, {}).objective(0) == pytest.approx(plan.score, rel=1e-7)
    if shutil.which("glpsol"):
        kind, report = "--lp" if sign > 0 else "--freemps", tmp_path / "report.txt"
        subprocess.run(["glpsol", kind, tmp_path / name, "-o", report], check=True, capture_output=True)
        line = next(line for line in report.read_text().splitlines() if line.startswith("Objective"))
        assert sign * float(line.split()[-2]) == pytest.approx(plan.score, rel=1e-6)

import json
from pathlib import Path

import polars as pl
import pytest

import pivotfit as pf

PLAN = Path(__file__).parents[3] / "examples" / "plan.lp"
LATENESS = ("--cost", "late_orders=0", "--direction", "late_orders=-1")


def test_json_table_and_terminal_give_the_path(run, tmp_path):
    path = pf.cost_path(PLAN, {"late_orders": -1}, cost={"late_orders": 0}, bounds=(-1, 2))
    arguments = ("sweep", PLAN, *LATENESS, "--bounds", "-1:2")
    result = json.loads(run(*arguments, "--json", "--output", tmp_path / "pieces.csv").out)
    assert result["breakpoints"] == list(path.breakpoints)
    assert result["breakpoints"][1] == pytest.approx(2 * 0.15)  # a van costs 2, and saves one late order
    assert result["pieces"][0] == {"low": -1, "high": 0, "intercept": None, "slope": 0, "solution": None}
    assert list(result["pieces"][-1]["solution"].values()) == list(path.solution(2))
    assert pl.read_csv(tmp_path / "pieces.csv").row(-1)[4:] == pytest.approx(path.solution(2))
    printed = run(*arguments).out
    assert "unbounded" in printed
    assert "by_van 0 → 3" in printed


def test_a_small_step_gets_the_digits_that_show_it():
    report = pf.report(pf.cost_path({"c": [1], "bounds": (2500.5, 2500.51)}, [-2]))
    assert "x0 2500.5 → 2500.51" in str(report)


def test_pulp_states_the_sense_in_a_comment(run):
    bakery = Path(__file__).parents[2] / "planning" / "samples" / "bakery.mps"
    result = json.loads(run("sweep", bakery, "--direction", "bread=1", "--bounds", "0:4", "--json").out)
    assert (result["maximize"], result["breakpoints"]) == (True, [0.5])
    assert [(piece["intercept"], piece["slope"]) for piece in result["pieces"]] == [(50, 0), (40, 20)]


def test_a_direction_from_a_table(run, tmp_path):
    (tmp_path / "direction.csv").write_text("value;column;note\n-0,5;late_orders;a\n0,01;cost;b\n")
    by_pairs = run("sweep", PLAN, "--direction", "late_orders=-0.5, cost=0.01", "--json")
    assert json.loads(by_pairs.out)["breakpoints"]
    reading = "--id", "column", "--ignore", "note"
    assert run("sweep", PLAN, "--direction", tmp_path / "direction.csv", *reading, "--json") == by_pairs


@pytest.mark.parametrize(("bounds", "plots"), [("-inf:inf", 1), ("-1:0", 1), ("-2:-1", 0)])
def test_the_report_keeps_names_as_text(run, tmp_path, bounds, plots):
    program = tmp_path / "plan.mps"
    program.write_text("NAME\nROWS\n N o\n G r\nCOLUMNS\n <b>$x^$ o 0 r 1\n y o 1 r 1\nRHS\n rhs r 1\nENDATA\n")
    result = run("sweep", program, "--direction", "<b>$x^$=1", "--bounds", bounds, "--report", tmp_path / "r.html")
    assert result.code == 0
    html = (tmp_path / "r.html").read_text()
    assert "&lt;b&gt;$x^$" in html
    assert "<b>" not in html
    assert html.count("<figure") == plots


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--direction", "late_order=1"), "Its columns include: late_orders"),
        (("--direction", "late_orders"), "takes NAME=VALUE"),
        (("--direction", "cost=much"), "Give a number"),
        (("--direction", "cost=1,cost=2"), "twice"),
        (("--direction", "cost=1", "--bounds", "2:1"), "lower one first"),
        (("--direction", "cost=1", "--bounds", "2"), "as in --bounds 0:2"),
        (("--direction", "cost=1", "--report", PLAN), "also an input"),
    ],
)
def test_bad_options(run, arguments, message):
    result = run("sweep", PLAN, *arguments)
    assert (result.code, result.out) == (1, "")
    assert message in result.err

from pathlib import Path

import numpy as np
import pytest
from markupsafe import Markup

import pivotfit as pf
from pivotfit import learn_objective
from pivotfit.demonstration.simulated_panel import simulate
from pivotfit.reports.shared.cells import number


@pytest.mark.parametrize(
    ("value", "text"), [(0.123456, "0.1235"), (-0.0, "0"), (9999.7, "10,000"), (1.5e-9, "1.5e-09"), (np.inf, "∞")]
)
def test_numbers(value, text):
    assert number(value) == text


def test_the_report_stays_small_with_many_experts():
    rng = np.random.default_rng(0)
    values, (left, right) = rng.normal(size=(300, 2)), rng.integers(0, 300, (2, 6000))
    felt = (values[left] - values[right]).sum(axis=1) + rng.normal(size=6000)
    objective = learn_objective(
        {"id": range(300), "x": values[:, 0], "y": values[:, 1]},
        {"expert": np.arange(6000) % 1500, "left": left, "right": right, "grade": np.clip(felt.astype(int), -2, 2)},
    )
    html = pf.report(objective, trust=False).to_html()
    assert "All 1,500 experts" in html
    assert len(html) < 1_000_000


def test_the_report_shows_the_choice_of_terms():
    items, comparisons, costs = simulate()
    objective = learn_objective(items, comparisons, minimize=costs[:2], columns=costs[:2], max_terms="auto")
    html = pf.report(objective, trust=False).to_html()
    assert "Cross-validation chose a limit of 2 terms" in html
    assert objective.formula in Markup(html).striptags()


def test_graded_answers_under_the_logit_make_a_report():
    items, answers, costs = simulate()
    objective = learn_objective(items, answers, minimize=costs, method="logit")
    assert objective.ranking[0][0] in pf.report(objective, trust=False).to_html()


def test_one_answer_makes_a_report():
    objective = learn_objective({"id": ["a", "b"], "x": [2, 1]}, {"winner": ["a"], "loser": ["b"]})
    assert "1 answer by 1 expert about 2 items" in pf.report(objective).to_html()


def test_python_gets_the_commands_json(result):
    tables = [Path(__file__).parents[2] / "examples" / name for name in ("items.csv", "comparisons.csv")]
    costs = simulate()[2]
    found = pf.report(learn_objective(*tables, minimize=costs), prices_in="cost").to_dict()
    assert found == result("learn", *tables, "--minimize", ",".join(costs), "--prices-in", "cost")
    assert found["contributions"]["cost"]["slopes"] == pytest.approx([-found["weights"]["cost"]])
    assert (found["terms"]["cost"], found["best_item"].keys()) == (["linear"], found["ranges"].keys())


@pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")
def test_with_too_few_answers_no_item_gets_a_chance_of_being_best():
    items, answers, costs = simulate()
    report = pf.report(learn_objective(items, answers[:4], minimize=costs))
    assert "hance of being best" not in str(report) + report.to_html()
    assert {row["chance_best"] for row in report.to_dict()["ranking"]} == {None}


def test_a_saved_objective_reports_what_it_holds(tmp_path):
    items, answers, costs = simulate()
    objective = learn_objective(items, answers, minimize=costs)
    fitted = pf.report(objective).to_dict()
    objective.save(tmp_path / "objective.json")
    report = pf.report(pf.load(tmp_path / "objective.json"))
    assert report.to_dict().items() <= fitted.items()
    assert "90% interval" in report.to_html()

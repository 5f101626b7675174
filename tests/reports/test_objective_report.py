import numpy as np
import pytest

from pivotfit import learn_objective
from pivotfit.cli.commands.demo.simulated_panel import simulate
from pivotfit.reports.objective.page import objective_report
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
    html = objective_report(objective, None)
    assert "All 1,500 experts" in html
    assert len(html) < 1_000_000


def test_the_report_shows_the_choice_of_terms():
    items, comparisons, costs = simulate()
    objective = learn_objective(items, comparisons, minimize=costs[:2], columns=costs[:2], max_terms="auto")
    html = objective_report(objective, None)
    assert "Cross-validation chose a limit of 2 terms" in html
    assert objective.formula in html.striptags()


def test_graded_answers_under_the_logit_make_a_report():
    items, answers, costs = simulate()
    objective = learn_objective(items, answers, minimize=costs, method="logit")
    assert objective.ranking[0][0] in objective_report(objective, None)


def test_one_answer_makes_a_report():
    objective = learn_objective({"id": ["a", "b"], "x": [2, 1]}, {"winner": ["a"], "loser": ["b"]})
    assert "1 answer by 1 expert about 2 items" in objective_report(objective, objective.trust())

"""A cost that nobody named is found on clear evidence, and only then."""

import numpy as np
import pytest
from objective.panels import choices, grade_of, item_table, tables

import pivotfit as pf

pytestmark = pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")


@pytest.mark.parametrize("options", [{}, {"method": "likelihood"}, {"transforms": "convex"}])
def test_an_unnamed_cost_gives_the_objective_that_naming_it_gives(options):
    items, answers, _ = tables()
    items["m1"] = -items["m1"]
    with pytest.warns(pf.PivotfitWarning, match='clearly prefer less of "m1", so it is fitted as a cost'):
        found = pf.learn_objective(items, answers, **options)
    named = pf.learn_objective(items, answers, minimize="m1", **options)
    assert (found.formula, found.minimize) == (named.formula, ("m1",))
    assert (found.directions_found, named.directions_found) == (("m1",), ())


def test_a_cost_is_found_among_choices():
    assert pf.learn_objective(choices()).formula == pf.learn_objective(choices(), minimize="price").formula


def test_many_costs_are_found_together_from_few_answers():
    _, answers, values = tables(n_answers=30, n_terms=5, noise=0.1)
    objective = pf.learn_objective(item_table(-values), answers)
    assert {"m2", "m3", "m4"} <= set(objective.directions_found)


def test_a_direction_that_is_given_holds_and_the_answers_objection_is_told():
    items, answers, _ = tables()
    for name, options, sign in ("less", {"maximize": "m1"}, -1), ("more", {"minimize": "m1"}, 1):
        objective = pf.learn_objective(items | {"m1": sign * items["m1"]}, answers, **options)
        assert objective.weights["m1"] == 0
        assert f'winners have {name} of "m1"' in objective.notes[0]


def test_a_metric_that_only_goes_with_losing_is_not_reversed():
    """Plans with more overtime have less lateness, which matters more. So winners have more overtime, a true cost."""
    rng = np.random.default_rng(0)
    late = rng.uniform(0, 10, 40)
    overtime = 10 - late + rng.normal(0, 1, 40)
    left, right = np.arange(200) % 40, (np.arange(200) % 40 + rng.integers(1, 40, 200)) % 40
    worth = -late - 0.01 * overtime
    answers = {"left": left, "right": right, "grade": grade_of(rng.normal(worth[left] - worth[right], 1) / 4, 0)}
    items = {"id": np.arange(40), "late": late, "overtime": overtime}
    assert pf.learn_objective(items, answers, minimize=["late", "overtime"]).notes == ()


def test_an_idle_metric_is_seldom_reversed():
    found = 0
    for seed in range(30):
        items, answers, _ = tables(seed=seed, n_answers=60)
        idle = {"idle": np.random.default_rng([seed, 1]).normal(size=30)}
        found += bool(pf.learn_objective(items | idle, answers).directions_found)
    assert found <= 1


def test_directions_that_contradict_each_other_are_refused():
    items, answers, _ = tables()
    with pytest.raises(pf.InputError, match="declared to be a cost"):
        pf.learn_objective(items, answers, minimize="m0", maximize="M0")
    with pytest.raises(pf.InputError, match="no order to maximize"):
        pf.learn_objective(items | {"site": ["north", "south", "east"] * 10}, answers, maximize="site")

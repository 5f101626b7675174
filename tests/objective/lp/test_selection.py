import itertools
import math

import numpy as np
import pytest
from objective.reference import judged, simulate

import pivotfit as pf

SHAPES = {"linear": np.asarray, "square": np.square, "sqrt": np.sqrt}


def shaped(functions, idle=0, n=300, noise=0.05):
    values = np.random.default_rng(0).uniform(0, 20, (200, len(functions) + idle))
    parts = [function(values[:, k]) for k, function in enumerate(functions)]
    return judged(values, sum(part / part.std() for part in parts), n, noise)


def value_of(panel, objective, normalization, cost):
    loss = panel.loss_at_unit_gap(objective) if normalization == "gap" else objective.loss
    return loss + cost * sum(map(len, objective.terms.values()))


@pytest.mark.parametrize(
    ("normalization", "limit", "cost"), [("gap", 2, 0), ("sum", 2, 0), ("gap", 4, 2), ("sum", 4, 3)]
)
def test_limits_and_costs_match_enumeration(normalization, limit, cost):
    panel = simulate((0.4, 0.3, 0.2, 0.1), n=60)
    subsets = [list(s) for size in range(1, limit + 1) for s in itertools.combinations(range(4), size)]
    best = min(panel.optimum(panel.values[:, s], normalization) + cost * len(s) for s in subsets)
    objective = panel.learn(normalization=normalization, max_terms=limit, term_cost=cost)
    assert value_of(panel, objective, normalization, cost) == pytest.approx(best, rel=1e-6)
    assert objective.optimality_gap == 0


@pytest.mark.parametrize("most", [1, 2])
def test_the_limit_for_each_metric_matches_enumeration(most):
    panel = shaped([np.log1p, lambda x: x**1.5], n=60, noise=0.2)
    first, second = (np.column_stack([shape(x) for shape in SHAPES.values()]) for x in panel.values.T)
    choices = itertools.product(itertools.combinations(range(3), 1), itertools.combinations(range(3), most))
    best = min(panel.optimum(np.hstack([first[:, a], second[:, b]])) for a, b in choices)
    objective = panel.learn(transforms=list(SHAPES), max_terms_per_metric={"m1": most})
    assert panel.loss_at_unit_gap(objective) == pytest.approx(best, rel=1e-6)


def test_the_true_transforms_are_found_and_a_cost_is_negated_afterwards():
    panel = shaped([np.sqrt, lambda x: -(x**2), np.asarray], idle=1)
    objective = panel.learn(minimize="m1", transforms=list(SHAPES), max_terms=3)
    assert objective.terms == {"m0": ["sqrt"], "m1": ["square"], "m2": ["linear"], "m3": []}
    assert objective.weights["m1"] == objective.term_weights["m1"]["square"]


def test_the_first_transform_wins_a_tie_and_keeps_its_centre():
    panel = simulate(n=15, noise=0)
    assert panel.learn(transforms=list(SHAPES)).weights == pytest.approx(panel.learn().weights)


def test_a_piecewise_shape_is_one_term_and_follows_the_truth():
    truths = [lambda x: np.minimum(x, 8), lambda x: np.maximum(x, 12)]
    objective = shaped(truths, idle=1).learn(transforms=["concave", "convex"], max_terms=2)
    assert objective.terms == {"m0": ["concave"], "m1": ["convex"], "m2": []}
    for truth, (x, y) in zip(truths, objective.study.curves().values(), strict=True):
        assert np.corrcoef(truth(x), y)[0, 1] > 0.99


@pytest.mark.parametrize("function", [np.cbrt, lambda x: x ** (1 / 3), math.cbrt])
def test_a_function_may_take_arrays_or_numbers_but_is_not_saved(function, tmp_path):
    panel = shaped([np.cbrt, np.asarray], n=100)
    objective = panel.learn(transforms={"m0": ["square", function]})
    assert panel.loss_at_unit_gap(objective) == pytest.approx(
        panel.optimum(np.column_stack([np.cbrt(panel.values[:, 0]), panel.values[:, 1]])), abs=1e-6
    )
    with pytest.raises(pf.InputError, match="Python function, which cannot be saved"):
        objective.save(tmp_path / "model.json")


def test_a_value_outside_the_domain_is_refused_by_metric_and_row():
    panel = simulate()
    objective = panel.learn(transforms={"m1": "log"})
    panel.values[7, 1] = 0
    for attempt in (lambda: objective.score(panel.items), lambda: panel.learn(transforms=["linear", "log"])):
        with pytest.raises(pf.InputError, match='row 7, column "m1": the transform "log" takes only values above 0'):
            attempt()


def test_demands_on_shares_hold_at_the_constrained_optimum():
    panel = simulate((0.5, 0.3, 0.2, 0.0))
    objective = panel.learn(min_share={"m3": 0.1}, max_share={"m0": 0.35}, share_order=[("m2", "m1")])
    influence = np.diag(np.sqrt((panel.leads(panel.values) ** 2).mean(axis=0)))
    total = influence.sum(axis=0)
    demands = [0.1 * total - influence[3], influence[0] - 0.35 * total, influence[1] - influence[2]]
    assert panel.loss_at_unit_gap(objective) == pytest.approx(panel.optimum(demands=demands), rel=1e-6)
    assert objective.shares["m0"] == pytest.approx(0.35)
    assert objective.shares["m3"] > 0.1 - 1e-7
    assert objective.shares["m2"] == pytest.approx(objective.shares["m1"])


def test_a_least_share_forces_a_metric_in():
    objective = simulate((0.6, 0.3, 0.1, 0.0)).learn(min_share={"m3": 0.1}, max_terms=2)
    assert [metric for metric, names in objective.terms.items() if names] == ["m0", "m3"]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"min_share": {"m0": 0.6, "m1": 0.6}}, '"m0" has a share of at least 60%; "m1" has a share of at least 60%'),
        (
            {"min_share": {"m0": 0.6}, "share_order": [("m1", "m0")]},
            '"m0" has a share of at least 60%; "m1" has at least the share of "m0"',
        ),
        (
            {"min_share": {"m0": 0.1, "m1": 0.1}, "max_terms": 1},
            '"m0" has a share of at least 10%; "m1" has a share of at least 10%; the number of terms is at most 1',
        ),
    ],
)
def test_only_the_contradictory_demands_are_named(options, named):
    with pytest.raises(pf.InputError) as caught:
        simulate().learn(max_share={"m2": 0.5}, **options)
    assert str(caught.value) == f"These demands cannot all hold: {named}. Relax one of them."


def test_the_time_limit_leaves_a_true_gap():
    panel = simulate(np.full(8, 1 / 8))
    with pytest.warns(pf.PivotfitWarning, match="time limit"):
        hurried = panel.learn(max_terms=3, time_limit=0)
    found, best = (panel.loss_at_unit_gap(each) for each in (hurried, panel.learn(max_terms=3)))
    assert found * (1 - hurried.optimality_gap) <= best <= found + 1e-6


def test_cross_validation_finds_the_number_of_terms():
    objective = simulate((0.5, 0.3, 0.2, 0, 0), n=200, noise=0.1).learn(max_terms="auto")
    assert [metric for metric, names in objective.terms.items() if names] == ["m0", "m1", "m2"]
    assert [trial.terms for trial in objective.study.sizes] == [1, 2, 3, 4, 5]


def test_the_likelihood_takes_the_terms_that_the_lp_chooses():
    panel, options = shaped([np.sqrt, np.square], idle=1), {"transforms": list(SHAPES), "max_terms": 2}
    assert panel.learn(method="likelihood", **options).terms == panel.learn(**options).terms


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"normalization": "max"}, "one of 'gap', 'sum'"),
        ({"minimize": ["price"]}, 'no metric named "price"'),
        ({"transforms": ["cube"]}, 'no transform named "cube"'),
        ({"transforms": {"m0": []}}, "is empty"),
        ({"max_terms": 0}, "at least 1"),
        ({"max_terms": 2.5}, "whole number"),
        ({"max_terms_per_metric": 0}, "cannot all hold"),
        ({"term_cost": math.nan}, "number of at least 0"),
        ({"min_share": {"m0": 20}}, "from 0 to 1"),
        ({"share_order": ["m0", "m1"]}, "two or more metrics"),
        ({"share_order": [("m0", "m1", 0)]}, "A factor in share_order must be a number above 0"),
        ({"share_order": [3]}, "two or more metrics"),
        ({"method": "logit", "min_share": {"m0": 0.6, "m1": 0.6}}, "cannot all hold"),
        ({"max_terms": "auto", "min_share": {"m0": 0.6, "m1": 0.6}}, "cannot all hold"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(pf.InputError, match=message):
        simulate().learn(**options)

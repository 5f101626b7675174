"""`Objective.add_to` in each real library, against the list of all plans."""

from types import SimpleNamespace

import highspy
import numpy as np
import pandas as pd
import pulp
import pyomo.environ as pyo
import pytest
from ortools.sat.python import cp_model
from planning.portfolio import (
    BUDGET,
    CHOICES,
    GIVES,
    METRICS,
    PLANS,
    PRICE,
    SHAPES,
    learned,
    objective_of,
    shortfall,
    undominated,
)

import pivotfit as pf
from pivotfit.planning.files.read import read_program

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:The chords")


def with_highspy():
    model = highspy.Highs()
    model.silent()
    model.setOptionValue("mip_rel_gap", 0)
    return SimpleNamespace(
        model=model,
        binary=lambda name: model.addBinary(name=name),
        positive=lambda name: model.addVariable(name=name),
        require=model.addConstr,
        maximize=model.maximize,
        value=model.val,
    )


def with_pyomo():
    model = pyo.ConcreteModel()
    model.rows = pyo.ConstraintList()

    def variable(name, domain):
        model.add_component(name, pyo.Var(domain=domain))
        return model.component(name)

    def maximize(score):
        model.score = pyo.Objective(expr=score, sense=pyo.maximize)
        pyo.SolverFactory("appsi_highs").solve(model, options={"mip_rel_gap": 0})

    return SimpleNamespace(
        model=model,
        binary=lambda name: variable(name, pyo.Binary),
        positive=lambda name: variable(name, pyo.NonNegativeReals),
        require=model.rows.add,
        maximize=maximize,
        value=pyo.value,
    )


def with_pulp():
    model = pulp.LpProblem("plan", pulp.LpMaximize)

    def maximize(score):
        model.setObjective(score)
        model.solve(pulp.HiGHS(msg=False, gapRel=0))

    return SimpleNamespace(
        model=model,
        binary=lambda name: pulp.LpVariable(name, cat="Binary"),
        positive=lambda name: pulp.LpVariable(name, 0),
        require=model.addConstraint,
        maximize=maximize,
        value=pulp.value,
    )


def with_cp_sat():
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.catch_sigint_signal = False  # it would leave later tests without Python's handler of Ctrl-C

    def maximize(score):
        model.maximize(score)
        assert solver.solve(model) == cp_model.OPTIMAL

    return SimpleNamespace(
        model=model,
        binary=model.new_bool_var,
        positive=lambda name: model.new_int_var(0, 1000, name),
        require=model.add,
        maximize=maximize,
        value=solver.float_value,
    )


LINEAR = with_highspy, with_pyomo, with_pulp
only_linear = pytest.mark.parametrize("library", LINEAR, indirect=True)


@pytest.fixture(params=[*LINEAR, with_cp_sat])
def library(request):
    return request.param()


def portfolio(library):
    """Each metric as an expression."""
    take = [library.binary(f"take{j}") for j in range(8)]

    def total(amounts):
        return sum(amount * chosen for amount, chosen in zip(amounts.tolist(), take, strict=True))

    library.require(total(PRICE) <= BUDGET)
    library.require(sum(take) >= 1)
    return dict(zip(METRICS, map(total, GIVES), strict=True))


@pytest.mark.parametrize("shape", SHAPES)
def test_the_maximum_is_the_best_of_all_plans(library, shape):
    objective, metrics = objective_of(shape), portfolio(library)
    ranges = {"risk": (GIVES[2].min(), GIVES[2].sum())} if shape == "chords and binaries" else None
    score = objective.add_to(library.model, metrics, ranges=ranges)
    library.maximize(score)
    found = {metric: library.value(expression) for metric, expression in metrics.items()}
    assert shortfall(objective, found) < 1e-9
    assert library.value(score) == pytest.approx(objective.score([found])[0], rel=1e-3 if "chords" in shape else 1e-7)


def test_two_objectives_in_one_model_and_a_constant_metric(library):
    objective, metrics = objective_of("binaries"), portfolio(library)
    scores = objective.add_to(library.model, metrics), objective.add_to(library.model, metrics | {"risk": 40})
    library.maximize(sum(scores))
    found = {metric: library.value(expression) for metric, expression in metrics.items()}
    assert list(map(library.value, scores)) == pytest.approx(objective.score([found, found | {"risk": 40.0}]))


@only_linear
def test_an_unbounded_metric_needs_a_range_only_for_binaries(library):
    metrics, risk = portfolio(library), library.positive("risk")
    library.require(risk >= metrics["risk"])
    metrics["risk"] = risk
    with pytest.raises(pf.InputError, match=r'shape of "risk".*no upper bound.*ranges'):
        objective_of("binaries").add_to(library.model, metrics)
    with pytest.warns(pf.PivotfitWarning, match='chords of "risk"'):
        library.maximize(objective_of("chords").add_to(library.model, metrics))
    assert shortfall(objective_of("chords"), {m: library.value(each) for m, each in metrics.items()}) < 1e-9


def test_levels(library):
    safety, cost = np.arange(30) % 3, np.arange(30) * 7 % 60 + 0.5
    items = pd.DataFrame({"cost": cost, "safety": np.array(["low", "medium", "high"])[safety]})
    truth = np.array([0, 40, 50])[safety] - cost
    objective = learned(items, truth, minimize=["cost"], levels={"safety": ["low", "medium", "high"]})
    medium, high = library.binary("medium"), library.binary("high")
    metrics = {"cost": 20 * medium + 45 * high, "safety": {"Medium": medium, "high": high}}
    library.maximize(score := objective.add_to(library.model, metrics))
    assert library.value(score) == pytest.approx(objective.score([{"cost": 20, "safety": "medium"}])[0])
    for wrong, message in ({"high": high}, "low, medium"), ({"top": high}, '"top"'), (high, "Give a dict"):
        with pytest.raises(pf.InputError, match=message):
            objective.add_to(library.model, metrics | {"safety": wrong})


def test_a_metric_without_weight_is_not_left_slack(library):
    objective = learned(PLANS, PLANS.value + PLANS.jobs + 0.2 * PLANS.risk, minimize=["risk"])
    assert objective.weights["risk"] == 0
    metrics, risk = portfolio(library), library.positive("risk")
    library.require(risk >= metrics["risk"])
    library.maximize(objective.add_to(library.model, metrics | {"risk": risk}) + 1e-7 * risk)
    assert library.value(risk) == pytest.approx(library.value(metrics["risk"]))
    assert shortfall(objective, {m: library.value(each) for m, each in metrics.items()}) < 1e-9


@only_linear
@pytest.mark.parametrize("beyond", [1e-13, 1e-10, 1e-7])
def test_a_range_may_end_a_rounding_error_past_a_knot(library, beyond):
    objective, metrics = objective_of("binaries"), portfolio(library)
    knot = objective.contributions["value"].knots[-1]
    metrics["jobs"] = metrics["jobs"] + 1e-11 * library.binary("tiny")
    score = objective.add_to(library.model, metrics, ranges={"value": (0, knot + beyond)})
    library.maximize(score)
    assert library.value(score) == pytest.approx(objective.score(PLANS[PLANS.value <= knot]).max())


@only_linear
def test_a_failure_leaves_the_model_as_it_was(library):
    metrics = portfolio(library)
    library.maximize(metrics["value"])
    before = read_program(library.model)
    with pytest.raises(TypeError):
        objective_of("binaries").add_to(library.model, metrics | {"risk": object()}, ranges={"risk": (0, 200)})
    after = read_program(library.model)
    assert (after.columns, after.rows) == (before.columns, before.rows)


def test_cp_sat_takes_a_shape_only_of_whole_numbers():
    library = with_cp_sat()
    metrics = portfolio(library)
    with pytest.raises(pf.InputError, match="whole numbers"):
        objective_of("binaries").add_to(library.model, metrics | {"risk": 0.5 * metrics["risk"]})
    assert len(library.model.proto.variables) == 8
    with pytest.raises(pf.InputError, match="add_to"):
        pf.optimize(objective_of("linear"), library.model)


@only_linear
@pytest.mark.filterwarnings("ignore:The plan lies outside")
def test_a_model_is_taken_as_it_is(library):
    metrics = portfolio(library)
    for name, total in metrics.items():
        library.require(library.positive(name) - total + 3 == 3)
    objective = objective_of("binaries")
    assert shortfall(objective, pf.optimize(objective, library.model).metrics) < 1e-9
    plans = pf.candidate_plans(library.model, METRICS, minimize="risk", n=3)
    assert {tuple(plan.metrics.values()) for plan in plans} <= undominated()
    library.maximize(metrics["value"] + 7)
    assert pf.cost_path(library.model, {"risk": -1}).objective(1) == pytest.approx((PLANS.value - PLANS.risk).max() + 7)


def test_pyomo_expressions_serve_as_metrics_and_fixed_variables_stay_fixed():
    library = with_pyomo()
    for name, total in portfolio(library).items():
        library.model.add_component(name, pyo.Expression(expr=total))
    library.model.take0.fix(1)
    plan = pf.optimize(objective_of("linear"), library.model, stay_inside=True)
    assert plan.score == pytest.approx(objective_of("linear").score(PLANS[CHOICES[:, 0] == 1]).max())
    library.model.curved = pyo.Constraint(expr=library.model.take1 * library.model.take2 <= 0)
    with pytest.raises(pf.InputError, match='"curved" is not linear'):
        pf.optimize(objective_of("linear"), library.model)


@pytest.mark.parametrize(
    ("model", "metrics", "ranges", "message"),
    [
        ("plan.lp", METRICS, None, "takes a highspy.Highs"),
        (highspy.Highs(), ["value"], None, "expression for: jobs, risk"),
        (highspy.Highs(), METRICS, {"risk": (5, 1)}, "least and greatest"),
    ],
)
def test_bad_arguments(model, metrics, ranges, message):
    with pytest.raises(pf.InputError, match=message):
        objective_of("linear").add_to(model, dict.fromkeys(metrics, 1), ranges=ranges)

"""The conditional logit against its formula, minimised by scipy; and demands under both likelihoods."""

import itertools

import numpy as np
import pytest
from objective.panels import simulated
from objective.reference import simulate
from scipy.optimize import minimize
from scipy.special import logsumexp

import pivotfit as pf
from pivotfit.objective.fit import hits
from pivotfit.objective.likelihood.block_newton import constrained_step
from pivotfit.objective.likelihood.fit import fit_likelihood
from pivotfit.objective.study import Study


def questions(truth, n=200, ranked=False):
    """A long table of four options a question, and their values (n, 4, K) from the best to the worst."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n, 4, len(truth)))
    rank = np.argsort(np.argsort(-(values @ truth + rng.gumbel(size=(n, 4)))))
    table = {"question": np.repeat(np.arange(n), 4)} | {f"m{k}": values[..., k].ravel() for k in range(len(truth))}
    table |= {"rank": rank.ravel() + 1} if ranked else {"choice": 1 * (rank.ravel() == 0)}
    return table, np.take_along_axis(values, np.argsort(rank)[..., None], axis=1)


def reference(values, stages=1, rows=()):
    """The weights of greatest likelihood with `rows @ w >= 0`, and minus its logarithm."""

    def cost(w):
        return sum((logsumexp(values[:, j:] @ w, axis=1) - values[:, j] @ w).sum() for j in range(stages))

    constraints = [{"type": "ineq", "fun": row.__matmul__} for row in rows]
    start, bounds = np.ones(values.shape[2]), [(0, None)] * values.shape[2]
    found = minimize(cost, start, method="SLSQP", bounds=bounds, constraints=constraints, options={"ftol": 1e-10})
    return found.x / found.x.sum(), found.fun


@pytest.mark.filterwarnings("ignore:Other things being equal")
@pytest.mark.parametrize("ranked", [False, True])
def test_many_options_get_the_weights_of_greatest_likelihood(ranked):
    table, values = questions([1.5, 0.7, -0.5], ranked=ranked)
    objective = pf.learn_objective(table, maximize="m2")
    weights = np.array(list(objective.weights.values()))
    assert objective.method == "logit"
    assert weights == pytest.approx(reference(values, 3 if ranked else 1)[0], abs=1e-3)
    assert weights[2] == 0
    assert objective.study.agreement == pytest.approx(np.mean((values @ weights).argmax(axis=1) == 0))


def test_the_method_is_the_lp_for_pairs_or_when_asked_for():
    table, _ = questions([1.0, 1.0], n=30)
    assert [pf.learn_objective(table, method=each).method for each in ("lp", "likelihood")] == ["lp", "logit"]
    assert simulate().learn().method == "lp"


def test_a_demand_gives_the_constrained_optimum():
    table, values = questions([1.5, 0.7, 0.3])
    objective = pf.learn_objective(table, share_order=[("m2", "m1", 2)])
    spread = np.sqrt(np.mean((values[:, :1] - values[:, 1:]) ** 2, axis=(0, 1)))
    assert list(objective.weights.values()) == pytest.approx(reference(values, rows=[spread * [0, -2, 1]])[0], abs=1e-3)


def test_the_choice_of_terms_matches_enumeration():
    table, values = questions([0.6, 1.0, 0.5, 0.55], n=100)
    best = min(itertools.combinations(range(4), 2), key=lambda terms: reference(values[..., terms])[1])
    assert list(pf.learn_objective(table, max_terms=2).contributions) == [f"m{k}" for k in best]


def test_cross_validation_finds_the_number_of_terms():
    table, _ = questions([1.5, 0, 1.0, 0])
    assert list(pf.learn_objective(table, max_terms="auto").contributions) == ["m0", "m2"]


def test_a_question_that_is_taken_twice_counts_as_two():
    evidence = Study.read(questions([1.0], n=5, ranked=True)[0]).evidence
    taken = evidence.take(evidence.rows_of(np.array([3, 3, 0])))
    assert taken.question.tolist() == np.repeat([0, 1, 2], 6).tolist()
    assert taken.stage.tolist() == np.repeat(np.arange(9), [3, 2, 1] * 3).tolist()
    assert hits(np.zeros(18), taken).tolist() == [0.25] * 3


@pytest.mark.parametrize("seed", range(5))
def test_a_constrained_step_is_that_of_scipy(seed):
    rng = np.random.default_rng(seed)
    root, gradient, demands = rng.normal(size=(8, 5)), 5 * rng.normal(size=5), rng.normal(size=(2, 5))
    hessian, lowest = root.T @ root, -rng.random(5)
    expected = minimize(
        lambda step: step @ hessian @ step / 2 + gradient @ step,
        lowest,
        bounds=[(low, None) for low in lowest],
        constraints={"type": "ineq", "fun": lambda step: demands @ (lowest - step)},
        options={"ftol": 1e-12},
    )
    assert constrained_step(hessian, gradient, lowest, demands) == pytest.approx(expected.x, abs=1e-5)


def test_the_probit_under_a_binding_demand_is_the_fit_of_the_merged_terms():
    evidence = simulated([300, 300], noise=0.4)
    spread = evidence.spread()
    found = fit_likelihood(evidence, demands=np.array([[-1.0, 2.0, 0.0]])).weights
    basis = np.array([[2 / spread[0], 0], [1 / spread[1], 0], [0, 1]])
    merged = basis @ fit_likelihood(type(evidence)(evidence.diff @ basis, evidence.expert, evidence.grade, 2)).weights
    assert found == pytest.approx(merged / merged.sum(), abs=1e-3)


@pytest.mark.parametrize("method", ["lp", "likelihood", "logit"])
def test_all_kinds_of_demand_hold_and_a_slack_one_changes_nothing(method):
    panel = simulate((0.5, 0.3, 0.2, 0.0))
    demands = {"min_share": {"m3": 0.25}, "max_share": {"m0": 0.35}, "share_order": [("m2", "m1", 1.5)]}
    shares = panel.learn(method=method, **demands).shares
    assert [shares["m3"], shares["m0"], shares["m2"]] == pytest.approx([0.25, 0.35, 1.5 * shares["m1"]], abs=1e-6)
    slack = panel.learn(method=method, share_order=[("m0", "m2", 1.1)])
    assert slack.weights == pytest.approx(panel.learn(method=method).weights, abs=1e-4)

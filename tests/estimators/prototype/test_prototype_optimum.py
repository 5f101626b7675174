"""The solver for programs with few columns, against HiGHS on the whole program."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from pivotfit.errors import SolverError
from pivotfit.estimators.prototype import optimum
from pivotfit.estimators.prototype.optimum import Narrow, solve


def bumps(rng, rows, count):
    X, centres = rng.normal(size=(rows, 2)), rng.normal(size=(count, 1, 2))
    return X, np.exp(-rng.choice([0.05, 1, 8], (count, 1)) * ((X - centres) ** 2).sum(axis=2))


def reference(program):
    n, count = len(program.sign), len(program.phi)
    rows, eye, ones = program.rows(np.arange(n)).T, sparse.eye_array(n), np.ones((n, 1))
    prices = np.append(np.full(count, program.lam), 0)
    cost = np.r_[prices, prices, 1, -program.below * program.weight, program.above * program.weight]
    equal = sparse.hstack([rows, -rows, 0 * ones, eye, -eye])
    caps = {"A_ub": sparse.hstack([rows, -rows, -ones, 0 * eye, 0 * eye]), "b_ub": np.zeros(n)}
    return linprog(cost, A_eq=equal, b_eq=program.target, **caps if program.capped else {}).fun


def hinge(seed, rows, level):
    rng = np.random.default_rng(seed)
    X, phi = bumps(rng, rows, 7)
    signs = np.where(X[:, 0] * X[:, 1] + rng.normal(size=rows) * 0.5 > level, 1.0, -1.0)
    return Narrow(phi, signs, np.ones(rows), rng.uniform(0.5, 2, rows), -1, 0, 0.1, capped=True)


@pytest.mark.parametrize(("rows", "level"), [(5, 0), (150, 0), (700, 0), (700, 1), (700, 3), (700, 99)])
@pytest.mark.parametrize("start", [0, 30])
def test_the_hinge_optimum_is_highs(rows, level, start):
    program = hinge(rows, rows, level)
    found = solve(program, start * np.random.default_rng(0).normal(size=8))
    values = program.values(np.append(found.coefficients, found.intercept))
    cost = values.max() + 0.1 * np.abs(found.coefficients).sum() + program.weight @ (1 - values).clip(0)
    assert cost == pytest.approx(found.objective, rel=1e-9)
    assert cost == pytest.approx(reference(program), rel=1e-6)


@pytest.mark.parametrize("quantile", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("targets", ["smooth", "whole", "mostly zero", "exact"])
def test_the_quantile_optimum_is_highs(quantile, targets):
    rng = np.random.default_rng(1)
    X, phi = bumps(rng, 600, 6)
    y = X[:, 0] ** 2 + rng.standard_t(2, 600)
    y = {"smooth": y, "whole": y.round(), "mostly zero": y * (y > 3), "exact": 3 * phi[0] - 1}[targets]
    program = Narrow(phi, np.ones(600), y, np.ones(600), -quantile, 1 - quantile, 0.02, capped=False)
    assert solve(program, np.zeros(7)).objective == pytest.approx(reference(program), rel=1e-6)


def test_a_start_from_a_sample_leads_to_the_same_optimum(monkeypatch):
    program = hinge(3, 20_000, 0)
    whole = solve(program, np.zeros(8))
    monkeypatch.setattr(optimum, "_SAMPLE", 4_000)
    assert solve(program, np.zeros(8)).objective == pytest.approx(whole.objective, rel=1e-6)


def test_an_answer_that_is_not_certified_is_refused(monkeypatch):
    monkeypatch.setattr(optimum.certificate, "defect", lambda *_: 1.0)
    with pytest.raises(SolverError, match="No certified optimum"):
        solve(hinge(0, 100, 0), np.zeros(8))

"""Everyday columns whose kernel is nearly singular, and the last resort of HiGHS."""

import re
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from estimators.ragona_lp import rbf, rings, two_class_cost, two_class_optimum

import pivotfit as pf
from pivotfit.estimators.kernels import Kernel
from pivotfit.solvers.simplex.engine import Simplex
from pivotfit.solvers.simplex.products import Products

pytestmark = pytest.mark.filterwarnings("ignore:The model is empty")

SAMPLES = Path(__file__).parents[2] / "samples"
BOX = {"lam": (0.1, 10), "C": (0.1, 10)}
Y = np.arange(24) % 2
exact = np.vectorize(Fraction, otypes=[object])


def everyday(kind, seed):
    """Simulated rows, the options of a classifier, and its kernel."""
    rng = np.random.default_rng(seed)
    if kind == "float32 copies":
        X = rng.normal(size=(12, 4))
        X = np.r_[X, X.astype(np.float32)]
        return X, {"gamma": 0.25}, rbf(X, 0.25)
    if kind == "years":
        X = np.c_[rng.integers(1990, 2025, 24), rng.integers(0, 2, (24, 2))].astype(float)
        return X, {"kernel": "linear"}, X @ X.T
    X = rng.normal([170, 70], [10, 12], (24, 2)).round()
    return X, {"kernel": "poly", "gamma": 1e-4}, (1e-4 * X @ X.T) ** 3


def assert_all_jobs_reach_highs(X, y, options, K):
    model, centred = pf.LPClassifier(**options), K - K.mean(axis=0)  # HiGHS needs that, and b makes up for it
    plane, path = model.map(X, y, **BOX), model.path(X, y, lam=BOX["lam"])
    for lam in 0.1, 0.7, 10:
        best = pytest.approx(two_class_optimum(centred, y, lam, 1.0), rel=1e-6)
        assert path.objective(lam) == best
        assert plane.objective(lam, 1.0) == best
        assert two_class_cost(pf.LPClassifier(lam=lam, **options).fit(X, y), X, y, lam, 1.0) == best


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["years", "heights and weights", "float32 copies"])
def test_everyday_columns(kind, seed):
    X, options, K = everyday(kind, seed)
    assert_all_jobs_reach_highs(X, Y, options, K)


@pytest.mark.parametrize("seed", range(3))
def test_a_path_in_C_with_a_lam_of_zero(seed):
    X, y = np.random.default_rng(seed).normal(size=(12, 4)), Y[:12]
    path = pf.LPClassifier(lam=0, gamma=0.25).path(X, y, C=(0.01, 100))
    for C in 0.01, 0.3, 100:
        assert path.objective(C) == pytest.approx(two_class_optimum(rbf(X, 0.25), y, 0.0, C), rel=1e-6)


def test_highs_takes_over_where_no_descent_ends(monkeypatch):
    monkeypatch.setattr(Simplex, "descend", lambda *_: False)
    X, y = rings(8)
    assert_all_jobs_reach_highs(X, y, {"gamma": 0.7}, rbf(X, 0.7))


def sample(name):
    table = np.loadtxt(SAMPLES / name, delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1]


@pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")
def test_the_search_for_a_range_ends_among_ties():
    model = pf.LPClassifier(gamma=0.7145447628840305, lam=0, C=1e-8).fit(*sample("hang.csv"))
    assert model.lam_range_[0] == 0
    assert model.C_range_[0] <= 1e-8 <= model.C_range_[1]


def test_rows_near_1000_reach_the_best_known_optimum():
    X, y = sample("near_1000.csv")
    assert two_class_cost(pf.LPClassifier(kernel="linear", lam=1, C=10).fit(X, y), X, y, 1, 10) <= 83.666446


def test_products_with_centred_columns_keep_their_digits():
    rng = np.random.default_rng(0)
    X, times, rows = rng.integers(10_000, 10_003, (30, 2)).astype(float), rng.normal(size=30), np.arange(30)
    matrix = Kernel("linear").matrix(X, rows, np.ones(30), centred=True)
    entries = (exact(X @ X.T) - exact(matrix.centre[:30])) * exact(matrix.factor[:30])
    down, across = (entries @ exact(times)).astype(float), (exact(times) @ entries).astype(float)
    for products in Products(matrix), Products(Products(matrix).stored()):
        assert products.of_columns(rows, times, rows) == pytest.approx(down, abs=1e-14)
        assert products.of_rows(rows, times, np.arange(32))[:30] == pytest.approx(across, abs=1e-14)


def test_a_model_has_its_objective_in_exact_arithmetic_or_says_how_far_rounding_moves_it():
    outcomes = set()
    for seed in range(12):
        X = 1000 + np.random.default_rng(seed).normal(size=(24, 1 + seed % 3))
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                model = pf.LPClassifier(lam=1, kernel="poly", gamma=0.02, cap_margin=False).fit(X, Y)
            except pf.SolverError:
                continue
        stated = re.search(r"moves its values by about (\S+),", " ".join(str(each.message) for each in caught))
        kernel, theta = (Fraction(0.02) * exact(X) @ exact(model.support_vectors_).T) ** 3, exact(model.dual_coef_[0])
        margins = (2 * Y - 1) * (kernel @ theta + Fraction(model.intercept_[0]))
        cost = float(np.abs(theta).sum() + np.maximum(1 - margins, 0).sum())
        assert model.objective_ == pytest.approx(cost, abs=len(X) * (float(stated[1]) if stated else 1e-6))
        outcomes.add(bool(stated))
    assert outcomes == {False, True}


@pytest.mark.parametrize("seed", range(4))
def test_a_huge_C_does_not_turn_rounding_into_a_cost(seed):
    """The kernel separates these rows, so the optimum is λ times that of a hard margin at λ = 1."""
    X, y = rings(20, seed)
    per_lam = two_class_optimum(rbf(X, 2.0), y, 1.0, np.inf, capped=False)
    model, best = pf.LPClassifier(lam=1e-6, C=1e8, gamma=2.0, cap_margin=False), pytest.approx(1e-6 * per_lam, rel=1e-6)
    assert model.fit(X, y).objective_ == best
    assert model.path(X, y, lam=(1e-7, 1e-5)).objective(1e-6) == best
    assert model.path(X, y, C=(1e-6, 1e9)).objective(1e8) == best
    assert model.map(X, y, lam=(1e-7, 1e-5), C=(1e7, 1e9)).objective(1e-6, 1e8) == best

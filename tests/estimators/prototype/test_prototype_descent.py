"""The parts of the descent, against their formulas."""

import numpy as np
import pytest

from pivotfit.estimators.prototype import lbfgs, pruning
from pivotfit.estimators.prototype.bumps import Axes, Bumps, powers
from pivotfit.estimators.prototype.descent import Batch, Cost, Expansion, descended, grown, total_loss
from pivotfit.estimators.prototype.losses import LogLoss, QuantileLoss
from pivotfit.estimators.prototype.training import sampled


def batch_of(kind, rows=300):
    """Only the second and the fourth feature matter."""
    rng = np.random.default_rng(0)
    z = rng.normal(size=(4, rows))
    signal = z[1] ** 2 + z[3] + 0.2 * rng.normal(size=rows)
    targets = {"two": [signal > 1], "three": np.eye(3)[:, np.digitize(signal, [0, 1.5])], "quantile": [signal]}[kind]
    batch = Batch(*(np.asarray(part, np.float32) for part in (powers(z), targets, rng.uniform(0.5, 1.5, rows))))
    return batch, QuantileLoss.at(0.8) if kind == "quantile" else LogLoss()


def fitted(batch, loss, size, steps):
    model = grown(Expansion.constant(batch, loss), batch, loss, size, np.random.default_rng(0))
    return descended(model, batch, loss, steps)


@pytest.mark.parametrize(("kind", "rows"), [("two", 300), ("three", 300), ("quantile", 300), ("two", 30_000)])
def test_the_gradient_is_the_slope_of_the_cost(kind, rows):
    batch, loss = batch_of(kind, rows)
    model = fitted(batch, loss, 3, 2)
    cost = Cost(model, batch, loss)
    point = cost.joined(*model.parameters)
    gradient = cost(point)[1]
    slopes = [(cost(point + step)[0] - cost(point - step)[0]) / 0.02 for step in 0.01 * np.eye(len(point))]
    assert slopes == pytest.approx(gradient, abs=0.005 * np.abs(gradient).max())


def test_lbfgs_finds_the_minimum_of_a_badly_scaled_quadratic():
    rng = np.random.default_rng(0)
    factor = rng.normal(size=(30, 8)) * np.geomspace(1, 1e3, 8)
    hessian, best = factor.T @ factor, rng.normal(size=8)

    def cost(x):
        return 1 + (x - best) @ hessian @ (x - best) / 2, hessian @ (x - best)

    assert lbfgs.minimise(cost, np.zeros(8), hessian.diagonal(), 60, 1e-14) == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("kind", ["two", "three", "quantile"])
def test_pruning_keeps_the_columns_that_matter(kind):
    batch, loss = batch_of(kind)
    narrow = pruning.with_columns(fitted(batch, loss, 4, 30), batch, loss, np.arange(4), 2)
    assert narrow.features.tolist() == [False, True, False, True]


def test_a_centre_makes_up_for_its_twin():
    batch, loss = batch_of("two")
    model = fitted(batch, loss, 2, 30)
    old, twice = model.parameters, [0, 1, 1]
    halves = old.coefficients[twice] * [[1], [0.5], [0.5]]
    parameters = old._replace(
        coefficients=halves, centres=old.centres[twice], own=old.own[twice], sizes=old.sizes[twice]
    )
    twins = Expansion(parameters, model.homes[twice], model.conditions[twice], model.features)
    pruned = pruning.with_centres(twins, batch, loss, 2)
    assert total_loss(pruned, batch, loss) == pytest.approx(total_loss(model, batch, loss), rel=0.02)


def test_bumps_follow_their_formula_and_the_rough_sums_keep_their_bound():
    rng = np.random.default_rng(0)
    X = rng.standard_cauchy((3_000, 3)) * [1e-6, 1, 1e5] + [0, 1.7e9, 0]
    axes = Axes.of(X[:1_000], np.ones(1_000))
    bumps = Bumps(*axes.parts(), rng.normal(size=(5, 3)), rng.exponential(3, (5, 3)))
    z = np.arcsinh((X.clip(axes.low, axes.high) - axes.origin) / axes.scale)
    phi = np.exp(-(bumps.widths[:, None] * (z - bumps.centres[:, None]) ** 2).sum(axis=2))
    assert bumps.values(X) == pytest.approx(phi, abs=1e-12)
    coefficients = 20 * rng.normal(size=(2, 5))
    rough, bound = bumps.rough_sums(X, coefficients, np.array([1.0, -2.0]))
    assert np.abs(rough - coefficients @ phi - [[1], [-2]]).max() < bound < 1


def test_a_sample_keeps_a_rare_class_and_its_true_share():
    rng = np.random.default_rng(0)
    strata = (np.arange(100_000) < 200).astype(int)
    rows, weight = sampled(np.ones(100_000), strata, rng.random(100_000), 5_000)
    assert len(rows) == 5_000
    assert weight[strata[rows] == 1].tolist() == [1.0] * 200
    assert weight[strata[rows] == 0].sum() == pytest.approx(99_800, rel=0.05)
    assert 20 < strata[rows[:1_000]].sum() < 60

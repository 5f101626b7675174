"""`PrototypeRegressor`, as a user meets it. All data is simulated."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import QuantileRegressor
from sklearn.metrics import mean_pinball_loss

import pivotfit as pf


def waves(rows, seed):
    """The noise grows with the second column, and the third is useless."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, 3))
    median, noise = 500 + 100 * np.sin(2 * X[:, 0]), 10 * (2.5 + X[:, 1])
    return X, median + noise * rng.normal(size=rows), median, noise


@pytest.fixture(scope="module")
def upper():
    return pf.PrototypeRegressor(quantile=0.9).fit(*waves(1_000, 0)[:2])


def test_the_median_is_near_the_true_one_despite_wild_targets():
    X, y, _, _ = waves(1_000, 0)
    y[:5] = 1e12
    model = pf.PrototypeRegressor().fit(X, y)
    X, _, median, _ = waves(5_000, 1)
    assert np.abs(model.predict(X) - median).mean() < 6
    assert "x2" not in model.columns_


def test_a_quantile_holds_on_new_rows_and_follows_the_noise(upper):
    X, y, median, noise = waves(20_000, 1)
    found = upper.predict(X)
    assert np.mean(y <= found) == pytest.approx(0.9, abs=0.025)
    assert mean_pinball_loss(y, found, alpha=0.9) < 1.1 * mean_pinball_loss(y, median + 1.2816 * noise, alpha=0.9)


@pytest.mark.slow
@pytest.mark.parametrize("quantile", [0.05, 0.9])
def test_a_quantile_of_a_small_table_holds_on_average(quantile):
    X, y, _, _ = waves(20_000, 99)
    models = [pf.PrototypeRegressor(quantile=quantile).fit(*waves(120, seed)[:2]) for seed in range(30)]
    assert np.mean([y <= model.predict(X) for model in models]) == pytest.approx(quantile, abs=0.025)


@pytest.mark.filterwarnings("ignore:.*had no level")
def test_a_quantile_holds_though_each_level_of_a_column_has_few_rows():
    rng, covered = np.random.default_rng(0), []
    for _ in range(3):
        town, x = rng.integers(150, size=3_300), rng.normal(size=3_300)
        X = pd.DataFrame({"town": [f"t{k}" for k in town], "x": x})
        y = x + 2 * rng.normal(size=150)[town] + rng.normal(size=3_300)
        model = pf.PrototypeRegressor(quantile=0.9, max_centres=2).fit(X[:300], y[:300])
        covered.append(np.mean(y[300:] <= model.predict(X[300:])))
    assert np.mean(covered) == pytest.approx(0.9, abs=0.035)


def test_the_coefficients_are_the_programs_optimum(upper):
    X, y, _, _ = waves(1_000, 0)
    phi = upper.transform(X)
    assert upper.predict(X) == pytest.approx(phi @ upper.coef_ + upper.intercept_ + upper.offset_)
    for model in upper, QuantileRegressor(quantile=0.9, alpha=upper.lam_ / len(y)).fit(phi, y):
        loss = len(y) * mean_pinball_loss(y, phi @ model.coef_ + model.intercept_, alpha=0.9)
        assert loss + upper.lam_ * np.abs(model.coef_).sum() == pytest.approx(upper.objective_, rel=1e-6)


def test_both_paths_pass_through_the_model(upper):
    X, y, _, _ = waves(1_000, 0)
    over_lam, over_quantile = upper.path(X, y, lam=(0, 500)), upper.path(X, y, quantile=(0.5, 0.95))
    for same in over_lam.at(upper.lam_), over_quantile.at(0.9):
        assert same.objective_ == pytest.approx(upper.objective_, rel=1e-6)
    assert not over_lam.at(500).coef_.any()
    assert np.mean(y <= over_quantile.at(0.6).predict(X)) == pytest.approx(0.6, abs=0.02)
    with pytest.raises(pf.InputError, match="one of lam and quantile"):
        upper.path(X, y)


def test_the_file_gives_the_same_model(upper, tmp_path):
    X, y, _, _ = waves(100, 1)
    upper.save(tmp_path / "m.json")
    loaded = pf.load(tmp_path / "m.json")
    assert np.array_equal(loaded.predict(X), upper.predict(X))
    assert loaded.rules(X, y) == upper.rules(X, y)


def test_a_rule_gives_the_mean_of_its_rows(upper):
    X, y, _, _ = waves(1_000, 0)
    for rule, phi, coefficient in zip(upper.rules(), upper.transform(X).T, upper.coef_, strict=True):
        assert rule.mean == pytest.approx(y[phi >= phi.max() / 2].mean(), rel=1e-5)
        assert rule.effect == pytest.approx(coefficient * phi.max())


def test_beyond_the_training_rows_the_prediction_stays_level(upper):
    assert upper.predict([[3, 0, 0]]) == upper.predict([[1e9, 0, 0]])


def test_a_constant_target_and_a_single_row_give_that_value():
    assert pf.PrototypeRegressor().fit(waves(50, 0)[0], np.full(50, 7.0)).predict([[0, 0, 0]]) == pytest.approx([7])
    assert pf.PrototypeRegressor().fit([[1.0]], [7.0]).predict([[2.0]]) == pytest.approx([7])


def test_a_quantile_that_too_few_rows_cannot_hold_is_refused():
    X, y, _, _ = waves(30, 0)
    with pytest.raises(pf.InputError, match="at least 99 held-out rows"):
        pf.PrototypeRegressor(quantile=0.99, max_centres=1).fit(X, y)
    assert pf.PrototypeRegressor(quantile=0.99, max_centres=1, calibrate=False).fit(X, y).offset_ == 0

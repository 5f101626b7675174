"""Quantiles and prediction intervals on new rows."""

import numpy as np
import pytest

import pivotfit as pf
from pivotfit.estimators.conformal import shift


def sales(rows, seed, columns=30):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, 3 * X[:, 0] + np.exp(X[:, 1] / 3) * rng.standard_t(4, rows)


@pytest.mark.parametrize("rows", [19, 20, 39, 100])
def test_the_shift_is_the_order_statistic_of_split_conformal_prediction(rows):
    residuals = np.random.default_rng(0).normal(size=rows)
    rank = -(-95 * (rows + 1) // 100)
    assert (shift(residuals, 0.05), shift(residuals, 0.95)) == tuple(np.sort(residuals)[[rows - rank, rank - 1]])


def test_an_interval_holds_on_new_rows_of_a_wide_table_and_never_crosses():
    new, truth = sales(4000, 99)
    covered = {True: [], False: []}
    for seed in range(4):
        for calibrate, shares in covered.items():
            model = pf.QuantileRegressors(quantiles=[0.95, 0.05], calibrate=calibrate).fit(*sales(200, seed))
            high, low = model.predict(new).T
            shares.append(np.mean((low <= truth) & (truth <= high)))
            assert (np.diff(model.predict(100 * new)) <= 0).all()
    assert np.mean(covered[False]) < 0.8 < 0.88 < np.mean(covered[True]) < 0.94


@pytest.mark.parametrize(
    "model", [pf.LPRegressor(quantile=0.9), pf.SubsetRegressor(quantile=0.9, max_terms=2)], ids=str
)
def test_calibration_moves_only_the_intercept(model):
    X, y = sales(100, 0, columns=6)
    exact = model.set_params(calibrate=False).fit(X, y).predict(X)
    assert model.set_params(calibrate=True).fit(X, y).predict(X) == pytest.approx(exact + model.shift_)
    assert model.shift_ > 0


def test_shrinking_narrows_an_interval_in_any_units_and_keeps_a_real_spread():
    (X, y), (new, _), units = sales(200, 0), sales(500, 1), np.geomspace(1e-3, 1e3, 30)

    def widths(shrink, units=1):
        model = pf.QuantileRegressors(quantiles=[0.05, 0.95], estimator=pf.LPRegressor(shrink=shrink))
        return np.ptp(model.fit(X * units, y).predict(new * units), axis=1)

    assert widths(None).mean() < 0.85 * widths(0).mean()
    assert widths(None, units) == pytest.approx(widths(None))
    x = np.linspace(0, 1, 2000)[:, None]
    fanned = pf.LPRegressor(quantile=0.9, shrink=1).fit(x, x[:, 0] * np.random.default_rng(0).normal(size=2000))
    assert fanned.coef_[0] == pytest.approx(1.28, abs=0.15)


def test_with_groups_the_interval_holds_on_new_groups():
    """Each patient's level can be read off their own features, but not off another's."""
    rng, patients = np.random.default_rng(0), np.arange(2400) // 8
    X, y = rng.normal(size=(300, 25))[patients], rng.normal(size=300)[patients] + rng.normal(0, 0.1, 2400)
    old = patients < 60

    def covered(**groups):
        low, high = pf.QuantileRegressors(quantiles=[0.1, 0.9]).fit(X[old], y[old], **groups).predict(X[~old]).T
        return np.mean((low <= y[~old]) & (y[~old] <= high))

    assert covered() < 0.7 < 0.75 < covered(groups=patients[old])


def test_a_quantile_that_too_few_rows_cannot_promise_is_refused():
    with pytest.raises(pf.InputError, match="at least 99 held-out rows"):
        pf.QuantileRegressors(quantiles=[0.01, 0.99]).fit(*sales(50, 0, columns=2))


@pytest.mark.parametrize(("rows", "message"), [(8, "at least 10 rows"), (40, "x0, x1 are combinations")])
def test_coefficients_of_collinear_columns_get_no_intervals(rows, message):
    x = np.arange(rows, dtype=float)
    X, y = np.c_[x, 2 * x], x + np.cos(x)
    with pytest.raises(pf.InputError, match=message):
        pf.LPRegressor().fit(X, y).intervals(X, y)


def test_copies_within_a_group_do_not_narrow_a_coefficients_interval():
    X, y = sales(60, 0, columns=2)
    rows = np.arange(600) // 10
    model = pf.LPRegressor().fit(X, y)
    alone, copied, grouped = (
        np.ptp(model.intervals(X[own], y[own], resamples=60, groups=groups), axis=1).mean()
        for own, groups in ((np.arange(60), None), (rows, None), (rows, rows))
    )
    assert copied < 0.6 * alone < grouped < 1.6 * alone

import numpy as np
import pandas as pd
import pytest
from estimators.regression_lp import LINEAR_LOSSES, cost, optimum, simulated
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from joblib import parallel_config
from scipy.optimize import minimize
from sklearn.linear_model import Lasso, LinearRegression, QuantileRegressor
from sklearn.model_selection import GroupKFold, KFold
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency

import pivotfit as pf

EVERY_LOSS = ["absolute", "quantile", "epsilon_insensitive", "squared", "huber"]
EXACT = {"epsilon_insensitive": {"epsilon": 0}}


@pytest.mark.parametrize("estimator", [pf.LPRegressor(), pf.SubsetRegressor(max_terms=2)])
def test_column_names_and_saving(estimator, tmp_path):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
    X, y = simulated()
    frame = pd.DataFrame(X, columns=list("abcde"))
    estimator.fit(frame, y).save(tmp_path / "model.json")
    loaded = pf.load(tmp_path / "model.json")
    assert np.array_equal(loaded.predict(frame), estimator.predict(frame))
    assert loaded.objective_ == estimator.objective_


@pytest.mark.parametrize("name", LINEAR_LOSSES)
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("fit_intercept", [False, True])
def test_fits_and_paths_equal_highs(name, positive, fit_intercept):
    (options, lines), (X, y) = LINEAR_LOSSES[name], simulated()
    weight, form = np.arange(60) % 4 / 2, {"positive": positive, "fit_intercept": fit_intercept}
    path = pf.LPRegressor(**options, **form).path(X, y, sample_weight=weight)
    for lam in 0, *np.geomspace(0.1, 0.9 * path.bounds[1], 4):
        best = optimum(X, y, lines, lam, weight, **form)
        assert path.objective(lam) == pytest.approx(best)
        for model in pf.LPRegressor(lam=lam, **options, **form).fit(X, y, weight), path.at(lam):
            assert model.objective_ == pytest.approx(best)
            assert cost(model, X, y, lines, lam, weight) == pytest.approx(best)
            assert fit_intercept or model.intercept_ == 0
            assert not positive or model.coef_.min() >= 0


@settings(max_examples=40)
@given(
    arrays(np.float64, st.tuples(st.integers(1, 9), st.integers(2, 7)), elements=st.integers(-2, 2)),
    st.sampled_from(list(LINEAR_LOSSES)),
    st.booleans(),
    st.booleans(),
)
def test_degenerate_programs_equal_highs(table, name, positive, fit_intercept):
    (options, lines), X, y = LINEAR_LOSSES[name], table[:, 1:], table[:, 0]
    form = {"positive": positive, "fit_intercept": fit_intercept}
    path = pf.LPRegressor(**options, **form).path(X, y, lam=(0, 5))
    for lam in 0, 0.3, 1:
        best = optimum(X, y, lines, lam, **form)
        assert path.objective(lam) == pytest.approx(best, abs=1e-7)
        assert cost(path.at(lam), X, y, lines, lam) == pytest.approx(best, abs=1e-7)


@pytest.mark.parametrize("quantile", [0.1, 0.5, 0.9])
def test_agrees_with_quantile_regressor(quantile):
    X, y = simulated(61)
    peer = QuantileRegressor(quantile=quantile, alpha=0.02).fit(X, y)
    model = pf.LPRegressor(loss="quantile", quantile=quantile, lam=0.02 * len(y)).fit(X, y)
    assert model.coef_ == pytest.approx(peer.coef_, abs=1e-7)
    assert model.intercept_ == pytest.approx(peer.intercept_)


def test_more_segments_approach_least_squares():
    X, y = simulated()
    peer, distances = LinearRegression().fit(X, y), []
    least = ((y - peer.predict(X)) ** 2).sum()
    for segments in 2, 8, 32, 512:
        model = pf.LPRegressor(loss="squared", segments=segments).fit(X, y)
        assert 0 <= ((y - model.predict(X)) ** 2).sum() - least <= model.approximation_error_
        distances.append(np.abs(model.coef_ - peer.coef_).max())
    assert distances == sorted(distances, reverse=True)
    assert distances[-1] < 1e-3
    assert model.approximation_error_ < 1e-4 * least
    assert pf.LPRegressor(loss="squared").fit(X, y).approximation_error_ < 0.01 * least


def test_the_penalised_squared_loss_approaches_the_lasso():
    X, y = simulated()
    path = pf.LPRegressor(loss="squared", segments=200).path(X, y, lam=(5, 500))
    for lam in 5, 50, 500:
        assert path.at(lam).coef_ == pytest.approx(Lasso(alpha=lam / 120, tol=1e-10).fit(X, y).coef_, abs=0.01)


@pytest.mark.parametrize("delta", [None, 0.1, 1e6])
def test_huber_is_within_its_bound(delta):
    X, y = simulated()
    model = pf.LPRegressor(loss="huber", delta=delta).fit(X, y)

    def huber(w):
        r = np.abs(y - X @ w[1:] - w[0])
        return np.where(r < model.delta_, r**2, 2 * model.delta_ * r - model.delta_**2).sum()

    ours = np.r_[model.intercept_, model.coef_]
    least = minimize(huber, ours).fun
    assert huber(ours) - least <= model.approximation_error_ < 0.02 * least


def test_a_range_is_a_piece_of_the_path():
    X, y = simulated()
    path = pf.LPRegressor().path(X, y)
    for piece in path.pieces[:-1]:
        model = pf.LPRegressor(lam=(piece.low + piece.high) / 2).fit(X, y)
        assert model.lam_range_ == pytest.approx((piece.low, piece.high))
        assert len(model.support_) == piece.centres
    assert path.pieces[-1].centres == 0
    assert path.at(path.bounds[1]).lam_range_ == pytest.approx((path.bounds[1] / 2, np.inf))


@pytest.mark.parametrize("loss", ["absolute", "quantile", "squared", "huber"])
@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_units_make_no_difference(loss, unit):
    X, y = simulated(61)
    stretched = (X + 1000) * [1e-10, 1e10, 1, 1e-4, 1e6]
    expected = pf.LPRegressor(loss=loss).fit(X, y).predict(X)
    assert pf.LPRegressor(loss=loss).fit(stretched, y * unit).predict(stretched) / unit == pytest.approx(expected)


def test_a_path_over_columns_in_wild_units():
    X, y = simulated()
    X *= [1e-4, 1e4, 1, 1e-2, 1e2]
    path = pf.LPRegressor().path(X, y)
    for lam in np.geomspace(1e-5, 1e5, 6):
        assert path.objective(lam) == pytest.approx(optimum(X, y, lam=lam))


@pytest.mark.parametrize("loss", ["absolute", "squared"])
def test_a_path_reaches_the_unpenalised_fit_over_collinear_columns_in_any_units(loss):
    X, y = simulated()
    plain = pf.LPRegressor(loss=loss).fit(X, y).objective_
    for columns in np.c_[X, 3 * X[:, 0], X[:, 1] + X[:, 2]], X * [1e-7, 1e7, 1, 1e-3, 1e3]:
        assert pf.LPRegressor(loss=loss).path(columns, y).objective(0) == pytest.approx(plain)


@pytest.mark.parametrize("loss", ["absolute", "huber"])
@pytest.mark.parametrize("size", [1e6, 1e15])
def test_the_size_of_an_outlier_makes_no_difference(loss, size):
    X, y = simulated(61)
    mild, wild, model = np.r_[100, -100, y[2:]], np.r_[size, -size, y[2:]], pf.LPRegressor(loss=loss, lam=3.0)
    coefficients, lam_range = model.fit(X, mild).coef_, model.lam_range_
    assert model.fit(X, wild).coef_ == pytest.approx(coefficients)
    assert model.lam_range_ == pytest.approx(lam_range)
    assert model.path(X, wild).breakpoints == pytest.approx(model.path(X, mild).breakpoints)


@pytest.mark.parametrize("loss", EVERY_LOSS)
@pytest.mark.parametrize("lam", [0, "cv"])
def test_perfect_fits(loss, lam):
    X, _ = simulated(30)
    X = np.c_[X, X[:, 0], X[:, 1] - X[:, 2], np.full(30, 0.1)]
    model = pf.LPRegressor(loss=loss, lam=lam, **EXACT.get(loss, {}))
    for target in X[:, 0] * 2 - X[:, 3] + 1, np.full(30, 0.7):
        assert model.fit(X, target).predict(X) == pytest.approx(target)
        assert model.coef_[-1] == 0


@pytest.mark.parametrize("loss", EVERY_LOSS)
def test_more_columns_than_rows(loss):
    X, y = simulated(20, 50)
    path = pf.LPRegressor(loss=loss, **EXACT.get(loss, {})).path(X, y)
    assert path.at(0).predict(X) == pytest.approx(y)
    assert max(piece.centres for piece in path.pieces) < 20


@pytest.mark.parametrize("loss", ["absolute", "squared"])
def test_cross_validation_equals_refitting_each_fold(loss):
    X, y = simulated(60, 8)
    weight = np.random.default_rng(0).uniform(0.5, 2, 60)
    form = {"loss": loss, "segments": 300 if loss == "squared" else None}
    model = pf.LPRegressor(lam="cv", cv=3, **form).fit(X, y, weight)
    results, power = model.cv_results_, 1 + (loss == "squared")
    middles = (results["lam_low"] + results["lam_high"]) / 2
    for step in np.linspace(0, len(middles) - 1, 8, dtype=int):
        losses = []
        for train, test in KFold(3).split(X):
            lam = middles[step] * weight[train].sum() / weight.sum()
            fold = pf.LPRegressor(lam=lam, **form).fit(X[train], y[train], weight[train])
            losses.append(np.average(np.abs(y[test] - fold.predict(X[test])) ** power, weights=weight[test]))
        assert results["mean_loss"][step] == pytest.approx(np.mean(losses), rel=1e-9 if power == 1 else 0.01)
    assert results["mean_loss"][model.best_index_] == results["mean_loss"].min()
    assert results["lam_low"][model.best_index_] < model.lam_ < results["lam_high"][model.best_index_]


def test_cross_validation_with_groups_workers_and_the_sparsest_choice():
    X, y = simulated(90, 12)
    options, groups = {"lam": "cv", "cv": GroupKFold(3)}, np.arange(90) % 9
    best = pf.LPRegressor(**options).fit(X, y, groups=groups)
    with parallel_config(backend="loky"):
        assert pf.LPRegressor(**options, n_jobs=2).fit(X, y, groups=groups).lam_ == best.lam_
    sparsest = pf.LPRegressor(**options, select="sparsest").fit(X, y, groups=groups)
    assert sparsest.lam_ > best.lam_
    assert {0, 1} <= set(sparsest.support_)
    assert not hasattr(sparsest.set_params(lam=1, cv=5, select="best").fit(X, y), "cv_results_")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "l2"}, "loss must be one of"),
        ({"lam": -1}, "lam must be a number of at least 0"),
        ({"lam": "auto"}, "or 'cv'"),
        ({"lam": "cv", "cv": 100}, "cannot be split"),
        ({"loss": "quantile", "quantile": 90}, "between 0 and 1"),
        ({"loss": "huber", "delta": 0}, "delta must be a number above 0"),
        ({"loss": "squared", "segments": 10**6}, "at most 10,000"),
        ({"positive": "no"}, "positive must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(pf.InputError, match=message):
        pf.LPRegressor(**options).fit(*simulated())

import warnings

import numpy as np
import pytest
import sklearn
from estimators.regression_lp import cost, optimum, simulated
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.model_selection import GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pivotfit as pf


def pinball(quantile):
    return [(quantile, 0), (quantile - 1, 0)]


@pytest.mark.parametrize("lam", [0, 4])
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("fit_intercept", [False, True])
def test_the_path_over_the_quantile_equals_highs(lam, positive, fit_intercept):
    (X, y), weight = simulated(), np.arange(60) % 4 / 2
    form = {"positive": positive, "fit_intercept": fit_intercept}
    path = pf.LPRegressor(loss="quantile", lam=lam, **form).path(X, y, quantile=(0.01, 0.99), sample_weight=weight)
    assert (path.parameter, path.bounds) == ("quantile", (0.01, 0.99))
    for quantile in 0.01, 0.23, 0.5, 0.81, 0.99:
        best, model = optimum(X, y, pinball(quantile), lam, weight, **form), path.at(quantile)
        assert path.objective(quantile) == pytest.approx(best)
        assert cost(model, X, y, pinball(quantile), lam, weight) == pytest.approx(best)
        assert (model.loss, model.quantile, model.lam_) == ("quantile", quantile, lam)


@settings(max_examples=40)
@given(
    arrays(np.float64, st.tuples(st.integers(1, 9), st.integers(2, 5)), elements=st.integers(-2, 2)),
    st.sampled_from([0, 0.3]),
    st.booleans(),
)
def test_degenerate_paths_equal_highs(table, lam, fit_intercept):
    X, y = table[:, 1:], table[:, 0]
    path = pf.LPRegressor(lam=lam, fit_intercept=fit_intercept).path(X, y, quantile=(0.05, 0.95))
    for quantile in 0.05, 0.5, 0.7:
        best = optimum(X, y, pinball(quantile), lam, fit_intercept=fit_intercept)
        assert path.objective(quantile) == pytest.approx(best, abs=1e-7)


def test_the_model_changes_at_the_breakpoints_and_nowhere_else():
    X, y = simulated(40)
    path, before = pf.LPRegressor(loss="quantile", lam=3).path(X + 2000, y * 1e6, quantile=(0.1, 0.9)), None
    for piece in path.pieces:
        first, last = (path.at(piece.low + share * (piece.high - piece.low)) for share in (0.01, 0.99))
        assert first.coef_ == pytest.approx(last.coef_)
        assert len(first.support_) == piece.centres
        assert before is None or not np.allclose(before.predict(X + 2000), first.predict(X + 2000), rtol=1e-9)
        before = last


def test_a_path_of_a_constant_steps_through_the_sorted_targets():
    path = pf.LPRegressor().path(np.zeros((5, 1)), [3.0, 1, 4, 9, 5], quantile=(0.1, 0.9))
    assert path.breakpoints == pytest.approx([0.2, 0.4, 0.6, 0.8])
    assert [path.at(q).intercept_ for q in (0.1, 0.3, 0.5, 0.7, 0.9)] == pytest.approx([1, 3, 4, 5, 9])
    with pytest.raises(pf.InputError, match=r"quantile=0\.95 lies outside"):
        path.at(0.95)


@pytest.mark.parametrize(
    ("options", "bounds", "message"),
    [
        ({}, {"quantile": (0, 0.5)}, "above 0"),
        ({}, {"quantile": (2, 98)}, "between 0 and 1"),
        ({}, {"quantile": 0.5}, "pair of bounds"),
        ({}, {"quantile": (0.1, 0.9), "lam": (0, 1)}, "not both"),
        ({"loss": "huber"}, {"quantile": (0.1, 0.9)}, "needs loss='quantile'"),
        ({"lam": "cv"}, {"quantile": (0.1, 0.9)}, "lam must be a number"),
    ],
)
def test_bad_paths_are_refused(options, bounds, message):
    with pytest.raises(pf.InputError, match=message):
        pf.LPRegressor(**options).path(*simulated(), **bounds)


@pytest.mark.parametrize("estimator", [pf.LPRegressor, pf.SubsetRegressor])
def test_a_quantile_alone_selects_its_loss(estimator):
    X, y = simulated()
    with warnings.catch_warnings(action="error"):
        model = estimator(quantile=0.9).fit(X, y)
    assert model.objective_ == pytest.approx(optimum(X, y, pinball(0.9)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "squared", "quantile": 0.9}, "quantile has no effect.*loss='quantile'"),
        ({"epsilon": 2}, "epsilon has no effect.*loss='epsilon_insensitive'"),
        ({"loss": "squared", "delta": 1.0}, "delta has no effect.*loss='huber'"),
        ({"quantile": 0.9, "segments": 4}, "segments has no effect"),
        ({"cv": KFold(3)}, "cv has no effect.*lam='cv'"),
        ({"cv": [(np.arange(30), np.arange(30, 60)), (np.arange(20), np.arange(20, 60))]}, "cv has no effect"),
        ({"lam": 1, "select": "sparsest"}, "select has no effect"),
    ],
)
def test_an_option_without_effect_gets_a_warning(options, message):
    with pytest.warns(pf.PivotfitWarning, match=message):
        pf.LPRegressor(**options).fit(*simulated())


def test_groups_without_tuning_get_a_warning():
    with pytest.warns(pf.PivotfitWarning, match="groups has no effect"):
        pf.LPRegressor().fit(*simulated(), groups=np.arange(60) % 3)


def test_folds_as_masks_and_routed_groups():
    (X, y), groups = simulated(), np.arange(60) % 3
    X = StandardScaler().fit_transform(X)
    expected = pf.LPRegressor(lam="cv", cv=GroupKFold(3)).fit(X, y, groups=groups).lam_
    masks = [(groups != group, groups == group) for group in range(3)]
    assert pf.LPRegressor(lam="cv", cv=masks).fit(X, y).lam_ == pytest.approx(expected)
    with sklearn.config_context(enable_metadata_routing=True):
        routed = make_pipeline(StandardScaler(), pf.LPRegressor(lam="cv", cv=GroupKFold(3))).fit(X, y, groups=groups)
    assert routed[-1].lam_ == pytest.approx(expected)


@pytest.mark.parametrize("estimator", [pf.LPRegressor(lam=1), pf.SubsetRegressor(max_terms=2), pf.QuantileRegressors()])
def test_sparse_input_gives_the_dense_model(estimator):
    X, y = simulated()
    X[X < 2] = 0
    expected = estimator.fit(X, y).predict(X)
    assert estimator.fit(sparse.csc_array(X), y).predict(sparse.coo_matrix(X)) == pytest.approx(expected)


def test_several_quantiles_are_saved_as_one(tmp_path):
    X, y = simulated()
    several = pf.QuantileRegressors(quantiles=[0.2, 0.9], estimator=pf.LPRegressor(lam=2)).fit(X, y)
    several.save(tmp_path / "m.json")
    loaded = pf.load(tmp_path / "m.json")
    alone = [pf.LPRegressor(quantile=quantile, lam=2, calibrate=True).fit(X, y).predict(X) for quantile in (0.2, 0.9)]
    assert np.array_equal(loaded.predict(X), np.sort(np.transpose(alone)))
    assert np.array_equal(sklearn.clone(loaded).fit(X, y).predict(X), loaded.predict(X))


def test_intervals_are_as_wide_as_the_asymptotic_formula_says():
    """A quantile's coefficient has the variance q(1 - q) / (n f²), where f is the density of the noise there."""
    rng, rows = np.random.default_rng(0), 1500
    X = rng.normal(size=(rows, 3))
    y = X @ [1.0, -2.0, 0.0] + rng.uniform(size=rows)
    model = pf.LPRegressor(quantile=0.7).fit(X, y)
    low, high = model.intervals(X, y, resamples=100).T
    assert np.mean(high - low) == pytest.approx(2 * 1.645 * np.sqrt(0.7 * 0.3 / rows), rel=0.25)
    assert (low + high) / 2 == pytest.approx([1, -2, 0, 0.7], abs=0.04)


def test_intervals_depend_on_the_seed_and_not_on_the_jobs():
    X, y = simulated()
    one, two = (pf.LPRegressor(n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    assert np.array_equal(one.intervals(X, y, resamples=30), two.intervals(X, y, resamples=30))
    assert not np.array_equal(one.intervals(X, y, resamples=30), one.intervals(X, y, resamples=30, random_state=1))
    with pytest.raises(ValueError, match="features"):
        one.intervals(X[:, :2], y)

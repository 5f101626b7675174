import pickle
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from estimators.ragona_lp import rbf, rings, toy, two_class_cost, two_class_optimum
from hypothesis import given, strategies as st
from scipy.sparse import eye_array
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.metrics.pairwise import laplacian_kernel, pairwise_kernels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pivotfit as pf

pytestmark = pytest.mark.filterwarnings("ignore:The model", "ignore:.* has no effect")


def test_the_papers_printed_solution():
    model = pf.LPClassifier(lam=10, C=np.inf, gamma=0.6).fit(*toy())
    assert model.objective_ == pytest.approx(2657.5, abs=0.1)
    assert model.support_.tolist() == [1, 5, 8]
    assert np.abs(model.dual_coef_[0]) == pytest.approx([81.87, 90.57, 89.04], abs=0.01)
    assert (model.margin_[0], model.intercept_[0]) == pytest.approx((42.65, -62.53), abs=0.01)
    assert model.lam_range_ == pytest.approx((0.12146, np.inf), rel=1e-4)


@pytest.mark.parametrize("capped", [True, False])
@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid", laplacian_kernel, None])
def test_every_program_reaches_the_optimum_of_highs(kernel, signed, capped):
    X, y = rings(50, features=3)
    X[:, 0] += y
    model = pf.LPClassifier(lam=0.3, C=2, kernel=kernel, gamma=0.4, coef0=0.5, signed=signed, cap_margin=capped)
    model.fit(X, y)
    K = X if kernel is None else kernel(X) if callable(kernel) else None
    if K is None:
        K = pairwise_kernels(X, metric=kernel, filter_params=True, gamma=0.4, coef0=0.5, degree=3)
    best = two_class_optimum(K, y, 0.3, 2, signed and kernel is not None, capped)
    assert model.objective_ == pytest.approx(best, rel=1e-8)
    assert two_class_cost(model, X, y, 0.3, 2) == pytest.approx(best, rel=1e-8)


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.booleans()), min_size=2, max_size=16),
    st.sampled_from([0.01, 0.5, 1.0, 50.0]),
    st.sampled_from([0.01, 0.5, 1.0, 2.0]),
    st.sampled_from([0.25, 1.0, 10.0]),
)
def test_small_degenerate_programs(rows, gamma, lam, C):
    table = np.array([*rows, (0, 0, True), (1, 1, False)], float)
    X, y = table[:, :2], table[:, 2]
    model = pf.LPClassifier(lam=lam, C=C, gamma=gamma).fit(X, y)
    assert two_class_cost(model, X, y, lam, C) == pytest.approx(two_class_optimum(rbf(X, gamma), y, lam, C), rel=1e-7)


def test_a_precomputed_kernel_gives_the_same_model():
    X, y = rings(60)
    K = rbf(X, 0.5)
    named, given = pf.LPClassifier(gamma=0.5).fit(X, y), pf.LPClassifier(kernel="precomputed").fit(K, y)
    assert given.support_.tolist() == named.support_.tolist()
    assert given.decision_function(K[:7]) == pytest.approx(named.decision_function(X[:7]))


@pytest.mark.parametrize("kernel", [None, "linear"])
def test_a_linear_model_has_feature_weights(kernel):
    X, y = rings(60)
    X = X * [1e3, 1] + [5e3, 0] + y[:, None] * [2e3, 1]
    model = pf.LPClassifier(kernel=kernel).fit(X, y)
    assert X @ model.coef_[0] + model.intercept_ == pytest.approx(model.decision_function(X), abs=1e-6)
    assert not hasattr(pf.LPClassifier().fit(X, y), "coef_")


def test_the_unpenalised_hard_margin_of_the_papers_4():
    X, y = rings(40)
    X += 8 * y[:, None]
    model = pf.LPClassifier(lam=0, C=np.inf, kernel=None).fit(X, y)
    assert model.objective_ == pytest.approx(two_class_optimum(X, y, 0, np.inf, signed=False))


@pytest.mark.parametrize("C", [1e3, 1e6, 1e10])
def test_a_huge_C_gives_the_hard_margin(C):
    hard = two_class_optimum(rbf(toy()[0], 0.6), toy()[1], 0.01, np.inf)
    assert pf.LPClassifier(lam=0.01, C=C, gamma=0.6).fit(*toy()).objective_ == pytest.approx(hard, rel=1e-6)


def test_an_unpenalised_rbf_expansion_warns():
    with pytest.warns(pf.PivotfitWarning, match="interpolates"), suppress(pf.SolverError):
        pf.LPClassifier(lam=0, signed=False, gamma=20.0).fit(*rings(60))


def test_weights_multiply_C():
    X, y = rings(50)
    weight = np.random.default_rng(0).uniform(0.1, 3, 50)
    model = pf.LPClassifier(gamma=0.5, class_weight={0: 3}).fit(X, y, sample_weight=weight)
    best = two_class_optimum(rbf(X, 0.5), y, 0.1, 1, weight=weight * np.where(y == 0, 3, 1))
    assert model.objective_ == pytest.approx(best, rel=1e-8)


def test_the_order_of_the_rows_changes_nothing_where_optima_tie():
    X = np.array([(i, j) for i in range(6) for j in range(6)], float)
    y, order = (X // 2).sum(axis=1) % 2, np.random.default_rng(0).permutation(36)
    first, second = pf.LPClassifier().fit(X, y), pf.LPClassifier().fit(X[order], y[order])
    assert first.decision_function(X + 0.3) == pytest.approx(second.decision_function(X + 0.3), abs=1e-10)


@pytest.mark.parametrize("name", ["lam", "C"])
@pytest.mark.parametrize("point", [{"lam": 0.2, "C": 1.5}, {"lam": 30.0, "C": 1.0}])
def test_a_model_is_optimal_at_the_ends_of_its_range_and_not_beyond(name, point):
    X, y = rings(50)
    model, K = pf.LPClassifier(gamma=0.5, **point).fit(X, y), rbf(X, 0.5)
    ends = list(zip(getattr(model, f"{name}_range_"), (0.98, 1.02), strict=True))
    for end, step in [(end, step) for end, step in ends if 0 < end < np.inf]:
        at, beyond = point | {name: end}, point | {name: end * step}
        assert two_class_cost(model, X, y, **at) == pytest.approx(two_class_optimum(K, y, **at), rel=1e-8)
        assert two_class_cost(model, X, y, **beyond) > two_class_optimum(K, y, **beyond) * (1 + 1e-8)
    assert ends[0][0] <= point[name] <= ends[1][0]


def test_a_hard_margin_tells_the_least_C_that_gives_it():
    assert pf.LPClassifier(lam=0.12, C=np.inf, gamma=0.6).fit(*toy()).C_range_ == pytest.approx((30.5888, np.inf), 1e-5)


def test_several_named_classes_are_each_set_against_the_rest():
    iris = load_iris(as_frame=True)
    X, y = iris.data, pd.Series(iris.target_names[iris.target])
    model = pickle.loads(pickle.dumps(pf.LPClassifier(n_jobs=2).fit(X, y)))
    for column, name in enumerate(model.classes_):
        alone = pf.LPClassifier().fit(X, y == name)
        assert model.decision_function(X)[:, column] == pytest.approx(alone.decision_function(X))
    assert model.score(X, y) > 0.95


def test_probabilities_come_from_calibration():
    X, y = rings(200)
    model = CalibratedClassifierCV(make_pipeline(StandardScaler(), pf.LPClassifier())).fit(X, y)
    assert model.predict_proba([[0, 0], [2, 1]])[:, 1] == pytest.approx([0, 1], abs=0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lam": -1}, "lam must be a number of at least 0"),
        ({"lam": np.nan}, "lam must be"),
        ({"C": 0}, "C must be a number above 0, or inf"),
        ({"gamma": "wide"}, "gamma must be one of"),
        ({"kernel": "RBF"}, "kernel must be one of"),
        ({"kernel": "precomputed"}, "square matrix"),
        ({"kernel": lambda X, Y: np.ones(3)}, "must return a finite matrix"),
        ({"kernel": "linear", "C": np.inf}, "does not separate the classes"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(pf.InputError, match=message):
        pf.LPClassifier(**options).fit(*rings(30))


def test_contradictory_labels_have_no_hard_margin():
    X, y = rings(30)
    with pytest.raises(pf.InputError, match="Give a finite C"):
        pf.LPClassifier(C=np.inf).fit(np.r_[X, X[:1]], np.r_[y, 1 - y[:1]])


def test_one_class_is_refused():
    with pytest.raises(pf.InputError, match="only one class, 'a'"):
        pf.LPClassifier().fit(np.eye(3), ["a"] * 3)


@pytest.mark.parametrize(
    ("counts", "options", "winner"),
    [
        ([9, 11], {"C": 1e-3}, 1),
        ([11, 9], {"C": 1e-3}, 0),
        ([9, 11], {"C": 1e-3, "class_weight": "balanced"}, 1),
        ([5, 7, 8], {}, 2),
        ([5, 8, 7], {}, 1),
        ([5, 8, 7], {"class_weight": {0: 2}}, 0),
    ],
)
def test_a_tie_goes_to_the_largest_class(counts, options, winner, tmp_path):
    X, y = rings(20)[0], np.repeat(range(len(counts)), counts)
    with pytest.warns(pf.PivotfitWarning, match=f"empty, and predicts {winner}"):
        model = pf.LPClassifier(lam=100, **options).fit(X, y)
    decisions = model.decision_function(X)
    assert set(model.predict(X)) == set(decisions > 0 if len(counts) == 2 else decisions.argmax(axis=1)) == {winner}
    model.save(tmp_path / "model.json")
    assert pf.load(tmp_path / "model.json").decision_function(X).tolist() == decisions.tolist()


def test_a_model_of_the_first_release_gives_a_tie_to_the_first_class(tmp_path):
    X, y = rings(20)[0], np.repeat([0, 1, 2], [5, 7, 8])
    with pytest.warns(pf.PivotfitWarning, match="empty"):
        model = pf.LPClassifier(lam=100).fit(X, y)
    del model.tie_breaks_, model.calibration_
    model.save(tmp_path / "model.json")
    assert set(model.predict(X)) == set(pf.load(tmp_path / "model.json").predict(X)) == {0}


def test_a_path_counts_ties_as_its_models_predict_them():
    X, y = rings(20)[0], np.repeat([0, 1], [9, 11])
    (piece,) = pf.LPClassifier(C=1e-3).path(X, y, lam=(1, 2), validation=(X, y)).pieces
    assert (piece.training_errors, piece.validation_errors) == (9, 9)


@pytest.mark.parametrize("options", [{"degree": 2}, {"coef0": 1}, {"gamma": 1, "kernel": "linear"}])
def test_an_option_that_the_kernel_does_not_read_gets_a_warning(options):
    X, y = rings(30)
    with pytest.warns(pf.PivotfitWarning, match=f"{next(iter(options))} has no effect"):
        pf.LPClassifier(**options).fit(X + y[:, None], y)


@pytest.mark.parametrize("model", [pf.LPClassifier(), pf.LPClassifierCV(cv=2), pf.LPOneClass()], ids=repr)
def test_the_sparse_output_of_an_encoder_gives_the_model_of_the_dense_one(model):
    words = np.random.default_rng(0).choice(list("abcd"), (40, 3))
    sparse, dense = (
        make_pipeline(OneHotEncoder(sparse_output=each), clone(model)).fit(words, words[:, 0] < "c")
        for each in (True, False)
    )
    assert sparse.decision_function(words).tolist() == dense.decision_function(words).tolist()


def test_a_sparse_table_too_large_to_make_dense_is_refused():
    with pytest.raises(pf.InputError, match="20,000 rows by 20,000 columns"):
        pf.LPClassifier().fit(eye_array(20_000), np.arange(20_000) % 2)

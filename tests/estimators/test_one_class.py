import numpy as np
import pytest
from estimators.ragona_lp import one_class_optimum, rbf, rings
from sklearn.datasets import make_circles
from sklearn.metrics import roc_auc_score
from sklearn.svm import OneClassSVM

import pivotfit as pf

X = rings(60)[0]
SUPPORTS = [
    ("distance", 0.8 * ((X - X.mean(axis=0)) ** 2).sum(axis=1)),
    ("constant", np.ones(60)),
    (lambda Z: 1e4 * np.abs(Z[:, 0]), 1e4 * np.abs(X[:, 0])),
]


def cost(model, values, lam, C):
    sums = rbf(X, 0.8)[:, model.support_] @ model.dual_coef_[0] + model.intercept_[0]
    clear = np.abs(sums - values) > 1e-6 * values.max()
    assert (np.sign(model.score_samples(X)) == np.sign(sums - values))[clear].all()
    return model.intercept_[0] + lam * model.dual_coef_.sum() + C * np.maximum(values - sums, 0).sum()


@pytest.mark.parametrize(("support", "values"), SUPPORTS)
def test_fit_paths_and_map_reach_the_optimum_of_highs(support, values):
    estimator = pf.LPOneClass(lam=0.03, C=0.1, gamma=0.8, support=support)
    in_lam, in_C = estimator.path(X, lam=(0.001, 1)), estimator.path(X, C=(0.001, 1))
    plane = estimator.map(X, lam=(0.001, 1), C=(0.001, 1))
    assert estimator.fit(X).objective_ == pytest.approx(one_class_optimum(rbf(X, 0.8), values, 0.03, 0.1))
    for t in np.geomspace(0.001, 1, 6):
        for lam, C, path in (t, 0.1, in_lam), (0.03, t, in_C):
            best = pytest.approx(one_class_optimum(rbf(X, 0.8), values, lam, C))
            assert [path.objective(t), cost(path.at(t), values, lam, C)] == [best, best]
            assert [plane.objective(lam, C), cost(plane.at(lam, C), values, lam, C)] == [best, best]


def test_without_centres_the_region_is_the_smallest_ball_about_the_mean():
    model = pf.LPOneClass(lam=100, C=np.inf, gamma=0.8, support="distance").fit(X)
    assert len(model.support_) == 0
    assert model.intercept_[0] == pytest.approx(SUPPORTS[0][1].max())
    assert (model.predict(X) == 1).all()
    assert model.lam_range_[1] == model.C_range_[1] == np.inf


def test_a_piece_counts_the_rows_outside():
    path = pf.LPOneClass(C=0.1).path(X, lam=(0.01, 1))
    for piece in path.pieces:
        assert piece.training_errors == (path.at((piece.low + piece.high) / 2).predict(X) == -1).sum()


@pytest.mark.parametrize("unit", [1e-4, 1.0, 1e5])
def test_the_defaults_flag_stray_training_rows_in_any_unit(unit):
    points = unit * np.r_[rings(300)[0], [[6, 6], [-7, 1]]]
    model = pf.LPOneClass()
    labels = model.fit_predict(points)
    assert labels[-2:].tolist() == [-1, -1]
    assert (labels == -1).mean() <= 0.02
    assert len(model.support_) > 0
    assert [model.predict(point[None])[0] for point in points] == labels.tolist()


def test_the_farther_a_row_the_lower_it_scores(tmp_path):
    points = np.random.default_rng(0).normal(size=(500, 3))
    points[:6, 0] = np.geomspace(1e4, 30, 6)
    model = pf.LPOneClass(contamination=0.004).fit(points)
    assert np.flatnonzero(model.predict(points) == -1).tolist() == [0, 1]
    far = np.geomspace(5, 1e12, 40)[:, None] * np.ones(3)
    assert (np.diff(model.score_samples(far)) < 0).all()
    assert model.predict(far[-1:]) == -1
    model.save(tmp_path / "model.json")
    assert pf.load(tmp_path / "model.json").decision_function(far).tolist() == model.decision_function(far).tolist()


@pytest.mark.parametrize("shape", [(60, 2), (600, 1), (600, 6)], ids=str)
@pytest.mark.parametrize("draw", ["normal", "uniform", "exponential"])
def test_by_default_clean_rows_pass_and_planted_errors_do_not(draw, shape):
    clean, new = (
        getattr(np.random.default_rng(seed), draw)(size=(rows, shape[1])) for seed, rows in enumerate([shape[0], 3000])
    )
    model = pf.LPOneClass().fit(clean)
    assert max((model.predict(rows) == -1).mean() for rows in (clean, new)) <= 0.02
    errors = len(clean) // 20
    clean[:errors, 0] += clean[:, 0].std() * np.geomspace(15, 1000, errors)
    assert (pf.LPOneClass().fit_predict(clean)[:errors] == -1).all()


def test_contamination_moves_only_the_offset():
    plain, strict = pf.LPOneClass().fit(X), pf.LPOneClass(contamination=0.4).fit(X)
    assert strict.score_samples(X) == pytest.approx(plain.score_samples(X))
    assert (strict.predict(X) == -1).sum() == 24


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"contamination": 0.7}, "at most 0.5"),
        ({"support": lambda Z: Z}, "one a row"),
        ({"support": "ball"}, "support must be one of"),
        ({"kernel": None}, "kernel must be one of"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(pf.InputError, match=message):
        pf.LPOneClass(**options).fit(X)


def test_the_defaults_find_outliers_in_a_hole():
    points, inside = make_circles(400, noise=0.08, factor=0.4, random_state=0)
    model = pf.LPOneClass().fit(points[:200][inside[:200] == 0])
    assert roc_auc_score(inside[200:] == 0, model.score_samples(points[200:])) > 0.97


def test_the_defaults_match_the_one_class_svm_on_one_class_of_banana(shared_data):
    table = np.loadtxt(shared_data / "classes" / "banana.csv", delimiter=",", skiprows=1)
    for label in -1, 1:
        points, normal = table[:, :2], table[:, 2] == label
        fitted = (model.fit(points[normal][:600]) for model in (pf.LPOneClass(), OneClassSVM(nu=0.1)))
        ours, peer = (roc_auc_score(normal[2000:], model.score_samples(points[2000:])) for model in fitted)
        assert ours > peer - 0.03


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"gamma": "scale"}, {"C": 0.5}, {"C": 1e-4}, {"C": np.inf}], ids=str)
@pytest.mark.parametrize("shape", [(8, 2), (60, 30), (200, 1)], ids=str)
def test_a_constant_support_has_centres_by_default(shape, options):
    points = np.random.default_rng(0).normal(size=shape)
    model = pf.LPOneClass(support="constant", **options).fit(points)
    assert model.predict(points[:1] + 20) == -1
    assert (model.predict(points) == 1).mean() > 0.7


def test_an_empty_detector_gets_a_warning():
    with pytest.warns(pf.PivotfitWarning, match="empty, and gives every row the same score"):
        pf.LPOneClass(lam=10, C=1).fit(X)

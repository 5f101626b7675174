import numpy as np
import pytest
from scipy.special import softmax
from sklearn.base import clone
from sklearn.metrics import confusion_matrix, log_loss
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_predict

import pivotfit as pf
from pivotfit.estimators.calibration import calibrate


def simulated(rows, classes, seed):
    """Points, their classes, and the true probabilities."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    chances = softmax(X @ [[2, -1, 0, 1], [0, 1, -2, 2]] @ np.eye(4, classes) + np.arange(classes) / 2, axis=1)
    return X, (rng.random((rows, 1)) > chances.cumsum(axis=1)).sum(axis=1), chances


@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_are_near_the_true_ones_and_are_saved(classes, tmp_path):
    (X, y, _), (new, labels, chances) = simulated(300, classes, 0), simulated(3000, classes, 1)
    tuned = pf.LPClassifierCV(gammas=[0.1], cv=3, probability=True).fit(X, y)
    given = tuned.predict_proba(new)
    assert log_loss(labels, given) < log_loss(labels, chances) + 0.05 * classes
    assert given.mean(axis=0) == pytest.approx(chances.mean(axis=0), abs=0.05)
    assert np.exp(tuned.predict_log_proba(new)) == pytest.approx(given)
    held_out = cross_val_predict(pf.LPClassifier(**tuned.best_params_), X, y, cv=3, method="decision_function")
    likeliest = tuned.calibration_.probabilities(held_out.reshape(300, -1)).argmax(axis=1)
    assert tuned.cv_confusion_.tolist() == confusion_matrix(y, likeliest).tolist()
    assert tuned.predict(new).tolist() == given.argmax(axis=1).tolist()
    assert clone(tuned.best_estimator_).fit(X, y).predict_proba(new) == pytest.approx(given, abs=1e-6)
    for model in tuned, tuned.best_estimator_:
        model.save(tmp_path / "model.json")
        assert pf.load(tmp_path / "model.json").predict_proba(new).tolist() == given.tolist()


def test_calibration_recovers_a_known_softmax():
    rng = np.random.default_rng(0)
    decisions = rng.normal(size=(20_000, 3))
    chances = softmax(decisions * [1, 2, 3] + [1, 0, -1], axis=1)
    codes = (rng.random((20_000, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    assert np.abs(calibrate(decisions, codes, np.ones(20_000), 3).probabilities(decisions) - chances).mean() < 0.005


def test_few_rows_without_an_error_give_no_certainty():
    decisions, codes = np.repeat([[-1.0], [1.0]], 4, axis=0), np.repeat([0, 1], 4)
    chances = calibrate(decisions, codes, np.ones(8), 2).probabilities(decisions)
    assert chances[-1, 1] == pytest.approx(5 / 6, abs=0.01)


def test_an_empty_model_gives_the_shares_of_the_classes():
    X, y, _ = simulated(200, 4, 0)
    cv = RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0)
    with pytest.warns(pf.PivotfitWarning, match="empty"):
        tuned = pf.LPClassifierCV(gammas=[1], lam=(1e4, 1e5), cv=cv, probability=True).fit(X, y)
    assert tuned.predict_proba(X[:1])[0] == pytest.approx(np.bincount(y) / 200, abs=0.02)


def test_there_are_no_probabilities_unless_asked_for():
    X, y, _ = simulated(40, 2, 0)
    tuned = pf.LPClassifierCV(gammas=[0.1], cv=2, probability=True).fit(X, y)
    assert not hasattr(tuned.set_params(probability=False).fit(X, y), "predict_proba")
    assert not hasattr(tuned.best_estimator_, "predict_proba")
    with pytest.raises(pf.InputError, match="Fit it again"):
        tuned.set_params(probability=True).predict_proba(X)

"""Thresholds, costs and rare classes, for every classifier."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import pivotfit as pf

MODELS = [
    pf.LPClassifier(kernel=None, probability=True),
    pf.LPClassifierCV(kernel=None, probability=True),
    pf.PrototypeClassifier(),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


def loans(rows, seed, level=-0.5):
    """Features, labels, and each row's true chance of being bad."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    chances = expit(level + X @ [1.0, -0.7, 0.0])
    return X, np.where(rng.random(rows) < chances, "bad", "good"), chances


X, y, _ = loans(200, 0)
NEW = loans(500, 1)[0]


@each_model
@pytest.mark.parametrize(
    ("options", "cut"),
    [
        ({}, 0.5),
        ({"pos_label": "bad", "threshold": 0.2}, 0.2),
        ({"pos_label": "GOOD", "threshold": 0.4}, 0.6),
        ({"costs": {"bad": 3}}, 0.25),
        ({"class_weight": "balanced"}, np.mean(y == "bad")),
    ],
    ids=str,
)
def test_predictions_follow_the_probabilities_and_the_saved_rule(model, options, cut, tmp_path):
    clone(model).set_params(**options).fit(X, y).save(tmp_path / "m.json")
    loaded = pf.load(tmp_path / "m.json")
    is_bad = loaded.predict_proba(NEW)[:, 0] > cut
    assert 0 < is_bad.mean() < 1
    assert (loaded.predict(NEW) == "bad").tolist() == (loaded.decision_function(NEW) < 0).tolist() == is_bad.tolist()


@each_model
def test_a_threshold_changes_no_probability(model):
    plain, moved = (clone(model).set_params(pos_label="bad", threshold=cut).fit(X, y) for cut in (None, 0.1))
    assert np.array_equal(plain.predict_proba(NEW), moved.predict_proba(NEW))


def test_among_three_classes_the_least_expected_cost_wins():
    model = pf.LPClassifier(costs={0: 5, 2: 2}).fit(X, np.digitize(X[:, 0] + X[:, 2], [-1, 1]))
    expected_costs = model.predict_proba(NEW) @ ((1 - np.eye(3)) * [[5], [1], [2]])
    assert model.predict(NEW).tolist() == expected_costs.argmin(axis=1).tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "model", [pf.LPClassifierCV(gammas=[0.05]), pf.LPClassifierCV(kernel=None), MODELS[2]], ids=str
)
def test_a_rare_class_is_ranked_and_gets_its_true_share_by_default(model):
    (rows, labels, _), (new, truth, chances) = loans(600, 0, level=-3.4), loans(5000, 1, level=-3.4)
    found = clone(model).fit(rows, labels).predict_proba(new)[:, 0]
    assert roc_auc_score(truth == "bad", found) > roc_auc_score(truth == "bad", chances) - 0.06
    assert found.mean() == pytest.approx(np.mean(labels == "bad"), abs=0.015)


def test_a_rare_class_that_a_plain_fit_finds_is_not_balanced():
    labels = X[:, 0] > 1.2
    found, plain = (pf.LPClassifierCV(gammas=[0.1], class_weight=weight).fit(X, labels) for weight in ("auto", None))
    assert np.array_equal(found.decision_function(NEW), plain.decision_function(NEW))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 0.2}, 'for "bad" or "good"'),
        ({"threshold": 1, "pos_label": "bad"}, "between 0 and 1"),
        ({"threshold": 0.2, "costs": {"bad": 2}}, "Costs set the threshold"),
        ({"pos_label": "ugly"}, "no class"),
        ({"costs": {"bad": 0}}, "above 0"),
        ({"costs": [1, 2]}, "cost of missing"),
    ],
)
def test_a_rule_that_is_unclear_is_refused(options, message):
    with pytest.raises(pf.InputError, match=message):
        pf.LPClassifierCV(**options).fit(X, y)


@pytest.mark.filterwarnings("error")
def test_two_rare_classes_beside_a_common_one_are_ranked_by_default():
    def payments(rows, seed):
        features, labels, _ = loans(rows, seed, level=-3.6)
        errors = np.random.default_rng(seed + 9).random(rows) < expit(1.5 * features[:, 2] - 4)
        return features, np.where(errors, "error", labels)

    (rows, labels), (new, truth) = payments(500, 0), payments(4000, 1)
    model = pf.LPClassifierCV(kernel=None).fit(rows, labels)
    found = model.predict_proba(new)
    assert min(roc_auc_score(truth == label, found[:, at]) for at, label in enumerate(["bad", "error"])) > 0.72
    assert found.mean(axis=0) == pytest.approx(np.unique(labels, return_counts=True)[1] / 500, abs=0.02)
    assert "in the fifth that it rates likeliest" in " ".join(str(pf.report(model, new, truth)).split())


def test_a_rare_class_beside_two_that_are_easy_to_tell_apart_is_ranked_too():
    (rows, labels, _), (new, truth, _) = loans(500, 0, level=-3.6), loans(4000, 1, level=-3.6)
    labels = np.where((labels == "good") & (rows[:, 2] > 0), "prime", labels)
    model, peer = pf.LPClassifierCV(kernel=None).fit(rows, labels), LogisticRegression().fit(rows, labels)
    own, other = (roc_auc_score(truth == "bad", each.predict_proba(new)[:, 0]) for each in (model, peer))
    assert own > max(other - 0.05, 0.6)
    assert np.mean((model.predict(new) == "prime") == (new[:, 2] > 0)) > 0.93

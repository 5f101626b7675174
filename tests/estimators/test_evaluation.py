"""`evaluate` and `hold_out`: scores that foretell new rows, and intervals that hold them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pivotfit as pf
from pivotfit.estimators.judgement import Judgement

pytestmark = pytest.mark.filterwarnings("ignore:No column tells|The model is empty")


def visits(patients=60, each=5):
    """A patient's visits are alike, and their label has nothing to do with them."""
    rng, rows = np.random.default_rng(0), np.arange(patients * each) // each
    table = pd.DataFrame(rng.normal(size=(patients, 4))[rows] + rng.normal(0, 0.05, (len(rows), 4))).add_prefix("x")
    return table.assign(id=[f"P{row}" for row in rows], label=np.where(rows % 2, "yes", "no"))


@pytest.mark.parametrize("test", [None, 0.4])
@pytest.mark.parametrize("model", [pf.LPClassifier(gamma=2, C=10), pf.PrototypeClassifier()], ids=str)
def test_ids_that_repeat_stay_on_one_side(model, test):
    found = pf.evaluate(model, visits(), test=test)
    assert found.interval[0] < 0.5
    assert np.ptp(found.interval) > 0.2  # 60 patients, and not 300 visits


def test_without_groups_the_same_patients_would_flatter():
    assert pf.evaluate(pf.LPClassifier(gamma=2, C=10), visits(), groups="none").score > 0.9


def test_the_readers_options_pass_through():
    found = pf.evaluate(pf.LPClassifier(), visits().rename(columns={"id": "who"}), id="who", ignore=["x3"], test=0.3)
    data = pf.report(found).to_dict()
    assert (data["features"], data["test"]["group"]) == (["x0", "x1", "x2"], "who")


def test_with_time_the_past_predicts_the_future():
    walk = pd.DataFrame(np.random.default_rng(1).normal(size=(410, 4)).cumsum(axis=0)).add_prefix("x")
    days = walk.assign(day=np.arange(410) * 7, label=walk.x0.shift(-10) > walk.x0)[:400].sample(frac=1, random_state=0)
    model = pf.LPClassifier(gamma=2, C=10)
    assert pf.evaluate(model, days, time="day").score < 0.65 < 0.8 < pf.evaluate(model, days.drop(columns="day")).score
    training, test = pf.hold_out(pf.read_rows(days, time="day"), 0.25)
    assert (len(test), training.times.max() < test.times.min()) == (100, True)


def test_the_score_is_that_of_a_search_repeated_in_every_fold():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 8)), rng.integers(2, size=60)
    model = make_pipeline(StandardScaler(), pf.LPClassifierCV(gammas=[0.05, 0.5], cv=StratifiedKFold(3)))
    found = pf.evaluate(model, X, y, folds=3, seed=2)
    nested = cross_val_predict(model, X, y, cv=StratifiedKFold(3, shuffle=True, random_state=2))
    assert found.score == np.mean(nested == y)
    assert found.model.predict(X).tolist() == model.fit(X, y).predict(X).tolist()


@pytest.mark.parametrize(
    ("model", "measure", "expected"),
    [
        (pf.LPRegressor(), "mean absolute error", 0.8),
        (pf.LPRegressor(quantile=0.8), "share below", 0.8),
        (pf.QuantileRegressors(quantiles=[0.8]), "share below", 0.8),
        (pf.QuantileRegressors(quantiles=[0.2, 0.8]), "coverage", 0.6),
    ],
    ids=str,
)
def test_each_regression_has_its_own_measure(model, measure, expected):
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    found = pf.evaluate(model, {"x": x, "price": x + noise}, "price")
    assert found.measure == measure
    assert found.interval[0] < expected < found.interval[1] < expected + 0.15


def test_a_large_table_holds_out_only_as_many_folds_as_it_needs():
    x, noise = np.random.default_rng(0).normal(size=(2, 6000))
    assert (
        pf.report(pf.evaluate(pf.LPRegressor(), x[:, None], x + noise), resamples=0).to_dict()["held_out"]["rows"]
        == 1200
    )


def test_arrays_can_be_tested_on_a_pair_and_gaps_in_y_are_refused():
    X, y = visits().iloc[:, :4].to_numpy(), visits().label.to_numpy()
    found = pf.evaluate(pf.LPClassifier(), X[:200], y[:200], test=(X[200:], y[200:]))
    assert found.score == found.model.score(X[200:], y[200:])
    with pytest.raises(pf.InputError, match="y has no value in 1 of the rows"):
        pf.evaluate(pf.LPClassifier(), X, [None, *y[1:]])
    with pytest.raises(pf.InputError, match="one number a row"):
        pf.evaluate(pf.LPRegressor(), X, y)


def test_folds_that_fail_cost_the_score_and_not_the_model():
    found = pf.evaluate(pf.LPClassifier(), [[0.0], [1.0], [2.0], [9.0]], ["a", "a", "a", "b"])
    assert found.score is None
    assert found.model.predict([[0.0]]).tolist() == ["a"]
    assert "The folds gave no score" in str(pf.report(found))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (slice(100, None), {}, "training rows too"),
        (slice(152, None), {}, '1 of its values of "id"'),
        (slice(155, None), {"time": "x0"}, 'not all come after the training rows in "x0"'),
    ],
)
def test_a_test_table_that_overlaps_gets_a_warning(rows, options, message):
    training = pf.read_rows(visits()[:152], **options)
    with pytest.warns(pf.PivotfitWarning, match=message):
        pf.hold_out(training, pf.read_rows(visits()[rows], like=training))


@pytest.mark.parametrize("together", [1, 10])
def test_the_intervals_hold_their_level_where_rows_err_together(together):
    rng, groups, hits = np.random.default_rng(0), np.arange(400) // together, []
    rows = replace(pf.read_rows({"x": np.cos(range(400))}, kind="none"), groups=groups if together > 1 else None)
    for _ in range(200):
        truth, noise = rng.integers(2, size=400)[groups], rng.normal(size=400)[groups]
        scores = 2 * truth - 1 + noise
        classes = Judgement(
            "test", replace(rows, target=truth), 1 * (scores > 0), np.arange(2), np.c_[0 * scores, scores]
        )
        errors = Judgement("test", replace(rows, target=noise), np.zeros(400))
        found = classes.accuracy, classes.roc_auc(1), errors.error
        hits.append([low <= true <= high for (_, low, high), true in zip(found, (0.8413, 0.9214, 0.7979), strict=True)])
    assert classes.roc_auc(1).value == pytest.approx(roc_auc_score(truth, scores))
    assert np.mean(hits, axis=0) == pytest.approx(0.955, abs=0.04)


def test_a_target_that_was_left_in_x_is_refused():
    table = visits()
    for model, y in (pf.LPClassifier(), table.label), (pf.LPRegressor(), np.exp(table.x0)):
        with pytest.raises(pf.InputError, match=f'X holds the target "{y.name}"'):
            pf.evaluate(model, table, y)
    assert pf.evaluate(pf.LPRegressor(), table[:-1], table.x0[1:], test=0.3).score > 0.01  # the next row's value


def test_python_has_the_limits_of_the_command():
    with pytest.raises(pf.InputError, match="at most 99 quantiles"):
        pf.QuantileRegressors(quantiles=np.linspace(0.1, 0.9, 100)).fit([[0], [1]], [0, 1])
    with pytest.raises(pf.InputError, match="a share as a number"):
        pf.evaluate(pf.LPClassifier(), visits(), test="25%")


@pytest.mark.parametrize("name", ["patient", "Subject", "MRN", "customer_no", "Account Number", "subjectid", "user"])
def test_a_column_that_names_people_is_a_group_by_default(name):
    table = visits().drop(columns="id")
    table.insert(2, name, np.arange(300) // 5 * 917 + 1000)
    rows = pf.read_rows(table)
    assert (rows.group_name, name in rows.names) == (name, False)
    assert pf.read_rows(table.rename(columns={name: "customers"})).groups is None

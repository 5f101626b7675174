"""`pf.report` of estimators, bare and in pipelines."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pivotfit as pf

MACHINES = Path(__file__).parents[2] / "examples" / "machines.csv"
RNG = np.random.default_rng(0)
X = pd.DataFrame({"year": RNG.uniform(1990, 2020, 120), "<b>$x^$</b>": RNG.normal(size=120)})
NUMBERS = pd.Series((X.year - 2005) / 8 + X.iloc[:, 1] + RNG.normal(0, 0.5, 120), name="price")
LABELS = pd.Series(np.where(NUMBERS > 0, "<b>$up$</b>", "_plain"), name="trend")
ESTIMATORS = [
    pf.LPClassifier(kernel=None),
    pf.LPClassifierCV(gammas=[0.1], cv=2, probability=True),
    pf.LPOneClass(contamination=0.1),
    pf.LPRegressor(quantile=0.7),
    pf.SubsetRegressor(max_terms=1),
    pf.QuantileRegressors(quantiles=[0.2, 0.8]),
    pf.PrototypeClassifier(),
    pf.PrototypeRegressor(),
]


def name(estimator):
    return type(estimator).__name__


def target(estimator):
    return LABELS if is_classifier(estimator) else NUMBERS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("estimator", "before"),
    [*product(ESTIMATORS, [None, pf.TableEncoder()]), *product(ESTIMATORS[2::2], [StandardScaler(), PCA()])],
    ids=name,
)
def test_every_model_reports_itself_with_and_without_rows(estimator, before, tmp_path):
    model, y = clone(make_pipeline(before, estimator) if before else estimator), target(estimator)
    model.fit(X[:80], y[:80])
    for rows in (), (X[:80], y[:80]), (X[80:], y[80:]):
        report = pf.report(model, *rows, resamples=0)
        assert len(str(report)) > 100
        assert json.loads(report.to_json())["features"]
    report.save(tmp_path / "rows.csv")
    assert len(pd.read_csv(tmp_path / "rows.csv")) == 40
    if not isinstance(before, PCA):
        pf.save(model, tmp_path / "m.json")
        assert str(pf.report(pf.load(tmp_path / "m.json"), *rows)).split("\n")[0] == str(report).split("\n")[0]


@pytest.mark.parametrize("estimator", [ESTIMATORS[1], ESTIMATORS[2], ESTIMATORS[5]], ids=name)
def test_users_text_stays_text_on_a_page(estimator):
    evaluation = pf.evaluate(estimator, X, target(estimator), test=None if name(estimator) == "LPOneClass" else 0.3)
    page = pf.report(evaluation, resamples=0).to_html()
    assert ("<b>$" in page, "&lt;b&gt;$" in page, page.count("<figure") >= 2) == (False, True, True)


@pytest.mark.parametrize("estimator", [pf.LPClassifier(), pf.LPRegressor()], ids=name)
def test_training_rows_are_recognised_and_promise_nothing(estimator):
    y = target(estimator)
    model = clone(estimator).fit(X[:80], y[:80])
    for rows, seen in (slice(80), True), (slice(None, None, -1), True), (slice(80, None), False):
        report = pf.report(model, X[rows], y[rows], resamples=0)
        assert ("expect less on new ones" in str(report), report.to_dict()["held_out"] is None) == (seen, seen)


def test_the_folds_that_chose_a_model_are_not_its_headline():
    model = clone(ESTIMATORS[1]).fit(X, LABELS)
    assert "%" not in pf.report(model).document.headline


def test_a_pipelines_equation_and_intervals_are_in_the_tables_units():
    bare, scaled = (
        model.fit(X, NUMBERS) for model in (pf.LPRegressor(), make_pipeline(StandardScaler(), pf.LPRegressor()))
    )
    found = pf.report(scaled, X, NUMBERS, resamples=20).to_dict()
    assert [*found["coefficients"].values(), found["intercept"]] == pytest.approx([*bare.coef_, bare.intercept_])
    assert found["intervals"]["year"] == pytest.approx(bare.intervals(X, NUMBERS, resamples=20)[0], rel=0.1)


def test_python_gets_the_commands_json(result):
    ours = pf.report(pf.evaluate(pf.PrototypeClassifier(), MACHINES, "outcome", test=0.25)).to_dict()
    theirs = result("classify", MACHINES, "--target", "outcome", "--test", "25%")
    assert ours | {"command": ""} == theirs | {"command": ""}

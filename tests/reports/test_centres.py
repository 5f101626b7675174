"""The sections on learned centres. All data is simulated."""

import json

import numpy as np
import pandas as pd
import pytest

import pivotfit as pf
from pivotfit.reports.subjects import centres


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"$load$": rng.uniform(0, 100, 900).round(1), "site": rng.choice(["<b>", "dry", "wet"], 900)})
    return X, X["$load$"] * (X.site == "<b>") + rng.normal(0, 3, 900)


def test_a_classifiers_report_states_its_rules_on_the_rows_given(table, tmp_path):
    X, y = table[0], np.where(table[1] > 50, "fails", "holds")
    model = pf.PrototypeClassifier(cv=2, max_centres=2).fit(X[:500], y[:500])
    rules, found = model.rules(X[500:], y[500:]), centres.data(model, X[500:], y[500:], training=X[:500])
    assert [(own["rule"], own["rows"]) for own in found["rules"]] == [(str(rule), rule.rows) for rule in rules]
    assert found["rules"][0]["nearest"] == model.rules(X[:500])[0].nearest
    assert centres.sheet(model)["condition"] == [own.words for rule in rules for own in rule.conditions]
    report = pf.report(model, X[500:], y[500:])
    json.dumps(report.to_dict())
    report.save(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("local optimum", "&lt;b&gt;", "How the size was chosen", "Speaks for"))
    assert "<b>" not in page[page.index("Speaks for") :].split("</table>")[0]


def test_a_regressions_rules_say_what_they_add(table):
    model = pf.PrototypeRegressor(cv=2, max_centres=2).fit(*table)
    rules = centres.sections(model)[0].blocks[1].columns
    assert [float(cell) for cell in rules["Adds"]] == pytest.approx([rule.effect for rule in model.rules()], rel=0.01)


def test_a_model_without_centres_says_so():
    model = pf.PrototypeRegressor().fit(np.ones((9, 1)), np.arange(9.0))
    assert "no centres" in centres.sections(model)[0].blocks[0].text

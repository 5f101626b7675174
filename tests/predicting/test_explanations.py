from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from storage.raw_tables import orders, shipments

import pivotfit as pf

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3))


def encoded(estimator, table, y):
    return make_pipeline(pf.TableEncoder(), estimator).fit(table, y)


def test_the_parts_are_shapley_values_by_their_definition():
    model, row = encoded(pf.LPClassifier(), X, X.prod(axis=1) > 0), X[0]
    expected = np.zeros(3)
    for order in permutations(range(3)):
        steps = [np.where(np.isin(range(3), order[:size]), row, np.median(X, axis=0)) for size in range(4)]
        expected[list(order)] += np.diff(model.decision_function(np.array(steps))) / 6
    assert pf.explain(model, X[:1]).row(0) == pytest.approx(expected)


@pytest.mark.parametrize("columns", [3, 12])
def test_a_linear_models_parts_are_its_terms(columns):
    table, slopes = RNG.normal(size=(40, columns)), np.arange(columns)
    parts = pf.explain(encoded(pf.LPRegressor(), table, table @ slopes), table)
    assert parts.to_numpy() == pytest.approx(slopes * (table - np.median(table, axis=0)), abs=1e-7)


@pytest.mark.parametrize(
    ("model", "target", "value"),
    [
        (pf.PrototypeRegressor(max_centres=4), "cost", lambda said: said["prediction"]),
        (make_pipeline(pf.TableEncoder(), pf.QuantileRegressors()), "cost", lambda said: None),
        (make_pipeline(pf.TableEncoder(), pf.LPOneClass()), "cost", lambda said: said["decision"]),
        (pf.PrototypeClassifier(max_centres=4), "grade", lambda said: said.filter(like="decision").max(axis=1)),
    ],
)
def test_the_parts_add_up_to_the_value(model, target, value):
    table = shipments().drop(columns=["cost", "grade"])
    said = pd.DataFrame(pf.predict(model.fit(table, shipments()[target]), table[:25], explain=True))
    expected = said["prediction 0.5"] if "prediction 0.5" in said else value(said)
    assert list(said.filter(like="part ").sum(axis=1) + said.baseline) == pytest.approx(list(expected))


def test_a_frame_gets_its_own_columns_and_index():
    table = orders().dropna().drop(columns="grade")
    model = encoded(pf.SubsetRegressor(max_terms=1), table.drop(columns="cost"), table.cost)
    parts = pf.explain(model, table)
    assert (list(parts), list(parts.index)) == (list(table), list(table.index))
    assert [name for name in parts if parts[name].any()] == ["year"]


def test_a_risk_factor_is_positive_for_the_class_of_interest():
    table, y = pd.DataFrame({"debt": np.arange(40.0) ** 2}), np.repeat(["good", "bad"], 20)
    model = encoded(pf.LPClassifier(kernel=None, pos_label="bad"), table, y)
    assert pf.explain(model, table[-1:]).debt.item() > 0 > pf.explain(model, table[-1:], of="good").debt.item()
    with pytest.raises(pf.InputError, match="no class"):
        pf.explain(model, table, of="ugly")


def test_the_words_are_in_the_users_units():
    table = pd.DataFrame({"area": [50, 60, 70, 80, 95] * 2, "roof": ["tile"] * 7 + ["slate"] * 3})
    model = encoded(pf.LPRegressor(), table, 1000.5 * table.area + 300 * (table.roof == "slate") * 10)
    said = pf.predict(model, {"area": [90, 70], "roof": ["slate", "tile"]}, explain=True)
    assert said["why"] == [
        "area is 90 (typically 70): +20,010; roof is slate (typically tile): +3000",
        "nothing sets it apart",
    ]


def test_an_objective_is_explained_against_its_best_item():
    items = pd.DataFrame(RNG.uniform(size=(6, 2)), columns=["speed", "safety"]).assign(id=list("abcdef"))
    true = items.speed + items.safety
    answers = [
        {"winner": items.id[i], "loser": items.id[j]} for i, j in np.argwhere(true.values[:, None] > true.values)
    ]
    scores = (objective := pf.learn_objective(items, answers)).score(items)
    assert list(pf.explain(objective, items).sum(axis=1)) == pytest.approx(scores - scores.max())

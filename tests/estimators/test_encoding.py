import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from storage.raw_tables import orders, shipments

import pivotfit as pf

RNG = np.random.default_rng(0)


def regression(table, y, **options):
    return make_pipeline(pf.TableEncoder(**options), pf.LPRegressor()).fit(table, y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_keeps_scikit_learns_conventions():
    check_estimator(pf.TableEncoder())


def test_each_feature_knows_its_raw_column():
    table = orders().drop(columns=["cost", "grade"]).dropna()
    encoder = pf.TableEncoder(levels={"size": ["small", "medium", "large"]}).fit(table, orders().dropna().cost)
    assert encoder.names_ == ("year", "weight", "size", "site", "rush")
    assert list(encoder.get_feature_names_out()[2:]) == ["size", "site=east", "site=süd", "rush"]
    assert encoder.owners_.tolist() == [0, 1, 2, 3, 3, 4]
    assert np.array_equal(encoder.only(["site"]).transform(table[["site"]]), encoder.transform(table)[:, 3:5])


def test_a_level_that_one_row_has_gets_no_coefficient():
    roof, area = np.array(["tile", "slate"] * 50 + ["gold"]), RNG.uniform(50, 150, 101)
    price = 1000 * area + 5000 * (roof == "slate") - 600_000 * (roof == "gold")
    model = regression({"roof": roof, "area": area}, price)
    assert model.predict({"roof": ["gold"], "area": [100]}) == pytest.approx(102_500)


def test_rare_levels_share_a_feature():
    roof = np.array(["tile"] * 95 + [*"abcde"])
    model = regression({"roof": roof}, 10.5 * (roof != "tile"))
    assert list(model[0].get_feature_names_out()) == ["roof=(rare)"]
    assert model.predict({"roof": ["tile", "a", "e"]}) == pytest.approx([0, 10.5, 10.5])


def test_an_unseen_level_is_the_average_one_and_a_gap_is_its_own():
    site = np.array(["a"] * 50 + ["b"] * 30 + [None] * 20)
    model = regression({"site": site.tolist()}, np.repeat([0.5, 10.5, 50.5], [50, 30, 20]))
    with pytest.warns(pf.PivotfitWarning, match='no level "new"'):
        assert model.predict({"site": ["a", None, "new"]}) == pytest.approx([0.5, 50.5, 13.5])


def test_many_levels_give_target_means():
    codes, effects = RNG.integers(400, size=8000), RNG.normal(size=400)
    table = pl.DataFrame({"shop": [f"s{code}" for code in codes]})
    model = regression(table, effects[codes] + RNG.normal(size=8000))
    assert model[0].owners_.tolist() == [0]
    assert np.sqrt(np.mean((model.predict(table) - effects[codes]) ** 2)) < 0.25  # the least possible is 0.22


@pytest.mark.parametrize("grouped", [False, True])
def test_a_rows_own_target_stays_out_of_its_mean(grouped):
    codes = np.arange(3000) % 500
    y = RNG.integers(2, size=500)[codes] if grouped else RNG.integers(2, size=3000)
    table = {"person": [f"p{code}" for code in codes], "y": y}
    rows = pf.read_rows(table, group="person" if grouped else None, columns=["person"], target="y")
    means = pf.TableEncoder().fit_transform(rows, rows.target)[:, 0]
    assert abs(means[y == 1].mean() - means[y == 0].mean()) < 0.05


def test_a_date_gives_its_trend_month_and_weekday():
    days = pd.date_range("2021-01-01", periods=900)
    y = 0.01 * np.arange(900) + 5 * (days.month == 12) + 3 * (days.day_of_week == 6)
    model = regression({"day": days[:800].strftime("%d/%m/%Y").tolist()}, y[:800])
    assert model.predict(pd.DataFrame({"day": days[800:]})) == pytest.approx(y[800:])
    assert model.predict({"day": ["02/04/2023"]}) == pytest.approx(
        y[days == "2023-04-02"]
    )  # the day is first, as it was


def test_robust_scaling_ignores_one_huge_error():
    X = np.r_[RNG.normal(size=999), 1e9][:, None]
    assert pf.TableEncoder(scale="robust").fit(X).scale_ == pytest.approx(1, abs=0.15)


def test_rows_that_were_read_once_can_be_split():
    rows = pf.read_rows(shipments(), target="cost", kind="number", ignore=["grade"])
    model = make_pipeline(pf.TableEncoder(), pf.LPRegressor(lam=0.5))
    assert cross_val_score(model, rows, rows.target, cv=2).min() > 0.3


def test_a_matrix_past_the_limit_is_refused_but_a_saved_model_predicts_in_blocks(monkeypatch, tmp_path):
    table = shipments().drop(columns="cost")
    expected = (model := regression(table, shipments().cost)).predict(table)
    pf.save(model, tmp_path / "m.json")
    monkeypatch.setattr("pivotfit.estimators.encoding.MAX_CELLS", 2000)
    monkeypatch.setattr("pivotfit.estimators.applying._BLOCK_CELLS", 2000)
    with pytest.raises(pf.InputError, match="limit of 2,000 cells"):
        regression(table, shipments().cost)
    assert pf.load(tmp_path / "m.json").predict(table) == pytest.approx(expected)
    assert pf.predict(model, table)["prediction"] == pytest.approx(expected)


def test_ids_that_repeat_are_left_out_unless_they_are_declared():
    table = {"shop_id": np.arange(90) % 30, "x": RNG.normal(size=90)}
    with pytest.warns(pf.PivotfitWarning, match='Left out "shop_id"'):
        assert pf.TableEncoder().fit(table).names_ == ("x",)
    assert pf.TableEncoder(levels={"shop_id": "unordered"}).fit(table).names_ == ("shop_id", "x")


def test_a_categorical_type_declares_its_levels():
    size = pd.Categorical(["small", "large", "medium"], categories=["small", "medium", "large"], ordered=True)
    encoder = pf.TableEncoder(scale=False)
    features = encoder.fit_transform(pd.DataFrame({"size": size, "zone": pd.Categorical([10, 20, 35])}))
    assert features.tolist() == [[0, 1, 0, 0], [2, 0, 1, 0], [1, 0, 0, 1]]

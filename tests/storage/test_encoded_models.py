import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from storage.raw_tables import LEVELS, orders

import pivotfit as pf

SAMPLES = Path(__file__).parents[1] / "samples"
JOBS = {
    "regress": ["regress", "--target", "cost", "--ignore", "grade", "--resamples", 0],
    "unscaled": ["regress", "--target", "cost", "--ignore", "grade", "--resamples", 0, "--no-scale"],
    "classify": ["classify", "--target", "grade", "--ignore", "cost", "--lam", 0.3],
    "detect": ["detect", "--ignore", "cost,grade"],
}


@pytest.fixture
def saved(run, tmp_path):
    def saved(job):
        orders().to_csv(tmp_path / "orders.csv", index=False)
        result = run(JOBS[job][0], tmp_path / "orders.csv", *JOBS[job][1:], *LEVELS, "--save", tmp_path / "m.json")
        assert result.code == 0, result.err
        return pf.load(tmp_path / "m.json")

    return saved


def test_the_encoding_is_that_of_scikit_learns_transformers(saved):
    def steps(*levels):
        gaps = {"handle_unknown": "use_encoded_value", "unknown_value": np.nan}
        return make_pipeline(OrdinalEncoder(categories=[list(levels)], **gaps), SimpleImputer(), StandardScaler())

    peer = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["year", "weight"]),
        (steps("small", "medium", "large"), ["size"]),
        (OneHotEncoder(sparse_output=False), ["site"]),
        (steps("No", "Yes"), ["rush"]),
    ).fit(orders())
    encoder = saved("classify")["scale"]
    assert encoder.transform(orders(seed=1)) == pytest.approx(peer.transform(orders(seed=1)))
    assert list(encoder.get_feature_names_out()[3:6]) == ["site=east", "site=north", "site=süd"]


@pytest.mark.parametrize("job", JOBS)
def test_a_loaded_model_takes_the_table_in_any_form(saved, run, tmp_path, job):
    model, file, frame = saved(job), tmp_path / "orders.csv", orders()
    result = run("predict", tmp_path / "m.json", file, "--json")
    printed = pd.DataFrame(json.loads(result.out)["predictions"])
    expected = np.where(printed.outlier, -1, 1) if job == "detect" else printed.prediction.to_numpy()
    assert "2 in weight with" in result.err
    bare = frame[list(model.feature_names_in_)].to_numpy()
    flags = frame.assign(rush=frame.rush.map({"Yes": True, "No": False}))
    for table in pd.read_csv(file), pl.read_csv(file), file, frame[frame.columns[::-1]], flags, bare:
        assert list(model.predict(table)) == pytest.approx(list(expected))
    assert list(model.predict(frame[:1])) == pytest.approx(list(expected[:1]))  # its weight is a gap


def test_a_new_category_gets_a_warning_and_counts_as_the_average_level(saved):
    model, rows = saved("regress"), orders()[20:24]
    with pytest.warns(pf.PivotfitWarning, match="site.*west"):
        predictions = model.predict(rows.assign(site="west"))
    shares = orders().site.value_counts(normalize=True)
    average = sum(share * model.predict(rows.assign(site=site)) for site, share in shares.items())
    assert predictions == pytest.approx(average, abs=0.2)


def test_a_table_without_a_header(run, tmp_path):
    table, file = orders()[["cost", "site", "year"]], tmp_path / "bare.csv"
    table.to_csv(file, index=False, header=False)
    assert run("regress", file, "--no-header", "--target", "column 1", "--save", tmp_path / "m.json").code == 0
    printed = pl.read_csv(run("predict", tmp_path / "m.json", file, "--no-header").out.encode())["prediction"]
    for rows in pd.read_csv(file, header=None), table[["site", "year"]].to_numpy().tolist():
        assert pf.load(tmp_path / "m.json").predict(rows) == pytest.approx(printed.to_numpy())


def test_a_missing_column_is_named(saved):
    model = saved("regress")
    with pytest.raises(pf.InputError, match='no column named "site"'):
        model.predict(orders().drop(columns="site"))
    with pytest.raises(pf.InputError, match="a column for each of: year, weight"):
        model.predict(np.zeros((2, 3)))


def test_a_loaded_model_is_a_pipeline_that_saves_pickles_and_refits(saved, tmp_path):
    model, table = saved("regress"), orders()
    assert isinstance(model, Pipeline)
    assert list(model.named_steps) == ["scale", "model"]
    model.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (tmp_path / "m.json").read_text()
    for other in pickle.loads(pickle.dumps(model)), clone(model).fit(table, table.cost):
        assert other.predict(table) == pytest.approx(model.predict(table))


def test_an_unscaled_model_is_in_the_tables_units(saved):
    assert saved("unscaled")["model"].coef_[0] == pytest.approx(3.1416, abs=0.1)


@pytest.mark.parametrize("kind", ["classifier", "one-class", "regressor", "quantiles"])
def test_a_sample_of_version_2_predicts_as_it_did(kind):
    expected = json.loads((SAMPLES / "estimators-v2-expected.json").read_text("utf-8"))
    model, rows = pf.load(SAMPLES / f"{kind}-v2.json"), pl.DataFrame(expected["rows"])
    for method, values in expected[kind].items():
        assert getattr(model, method)(rows).ravel().tolist() == pytest.approx(values)


LATEST = json.loads((SAMPLES / "estimators-v3-expected.json").read_text("utf-8"))


@pytest.mark.filterwarnings("ignore:.*had no level")
@pytest.mark.parametrize("name", [name for name in LATEST if name != "rows"])
def test_a_sample_of_the_latest_version_predicts_as_it_did_and_saves_whole(name, tmp_path):
    model = pf.load(SAMPLES / f"{name}.json")
    model.save(tmp_path / "again.json")
    for own in model, pf.load(tmp_path / "again.json"), pickle.loads(pickle.dumps(model)):
        for method, values in LATEST[name].items():
            assert getattr(own, method)(LATEST["rows"]).ravel().tolist() == pytest.approx(values)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda model: model["encoding"].pop(), "each column needs its encoding"),
        (lambda model: model["encoding"][3].update(fill=3), "filled with no level"),
        (lambda model: model["encoding"][3].update(indicators=[0, 1, 7]), "indicator is misplaced"),
        (lambda model: model["encoding"][3].update(indicators=[0]), "a feature has no column"),
        (lambda model: model["encoding"][0].update(levels=["a"]), "levels do not suit"),
        (lambda model: model["tie_breaks"].pop(), "tie breaks"),
        (lambda model: model["calibration"]["offsets"].pop(), "calibration has the wrong shape"),
    ],
)
def test_damage_is_named(tmp_path, change, fault):
    file = json.loads((SAMPLES / "classifier-v2.json").read_text("utf-8"))
    change(file["model"])
    (tmp_path / "m.json").write_text(json.dumps(file))
    with pytest.raises(pf.InputError, match=f"damaged .*{fault}"):
        pf.load(tmp_path / "m.json")

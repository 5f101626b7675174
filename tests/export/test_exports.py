import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from export.runtimes import in_c, in_onnx
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from storage.raw_tables import orders, shipments

import pivotfit as pf

onnx = pytest.importorskip("onnx")

pytestmark = pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")  # of empty models and new words

SAMPLES = Path(__file__).parents[1] / "samples"
RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(36, 3)), RNG.normal(size=(50, 3))
CODES = np.argsort(np.argsort(X[:, 0] + X[:, 1] ** 2)) // 12


@pytest.fixture
def exported(tmp_path):
    """Both exports say of each row what Python does."""

    def exported(model, table):
        methods = {"predict": "prediction", "decision_function": "decision", "predict_proba": "probabilities"}
        expected = {name: getattr(model, method)(table) for method, name in methods.items() if hasattr(model, method)}
        for runtime in in_onnx, in_c:
            outputs = runtime(model, table, tmp_path)
            assert list(outputs) == [*expected, "unknown_words", "usable"]
            assert outputs["usable"].all()
            for name, ours in expected.items():
                theirs = outputs[name]
                assert theirs.shape == ours.shape
                assert np.allclose(theirs, ours, 1e-9, 1e-10) if ours.dtype.kind == "f" else (theirs == ours).all()

    return exported


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid", None])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("lam", [0.1, 1000])
def test_classifiers_of_every_kernel_even_without_centres(exported, kernel, classes, lam):
    exported(pf.LPClassifier(kernel=kernel, lam=lam, coef0=0.5).fit(X, CODES % classes), np.r_[X, NEW])


def test_a_precomputed_kernel(exported):
    exported(pf.LPClassifier(kernel="precomputed").fit(rbf_kernel(X), CODES), rbf_kernel(NEW, X))


@pytest.mark.parametrize("labels", [[False, True, True], [-1, 7, 3], [1.0, 2.0, 5.0], ["007", "süß", "NA"]], ids=str)
def test_labels_keep_their_type_and_come_with_probabilities(exported, tmp_path, labels):
    model = pf.LPClassifierCV(gammas=[0.5], Cs=[1], cv=3, probability=True).fit(X, np.array(labels)[CODES])
    exported(model, NEW)
    assert json.loads(onnx.load(tmp_path / "m.onnx").metadata_props[0].value) == model.classes_.tolist()


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
@pytest.mark.parametrize("support", ["distance", "constant"])
@pytest.mark.parametrize("contamination", ["auto", 0.2])
def test_detectors_also_on_the_rows_of_their_boundary(exported, kernel, support, contamination):
    exported(pf.LPOneClass(kernel=kernel, support=support, contamination=contamination).fit(X), np.r_[X, NEW])


@pytest.mark.parametrize(
    "model", [pf.LPRegressor(), pf.SubsetRegressor(max_terms=1), pf.QuantileRegressors()], ids=repr
)
def test_regressors(exported, model):
    exported(model.fit(X, X[:, 0] + CODES), NEW)


def test_features_far_from_the_origin_keep_their_digits(exported):
    exported(pf.LPClassifier(gamma=0.5).fit(X + 1e6, CODES), NEW + 1e6)


def test_columns_may_bear_the_graphs_own_names(exported):
    frame = pd.DataFrame(X, columns=["prediction", "Concat_0", "constant_0"])
    exported(pf.LPRegressor().fit(frame, CODES), frame)


@pytest.mark.parametrize("kind", ["classifier", "one-class", "regressor", "quantiles"])
def test_the_command_exports_the_encoding(run, exported, tmp_path, kind):
    assert run("export", SAMPLES / f"{kind}-v2.json", tmp_path / "m.onnx").code == 0
    table = orders(seed=1)
    table.loc[30:33, ["site", "rush"]] = [["west", "yes"], ["EAST", "True"], ["Süd", "1.0"], [" east", "NO "]]
    exported(pf.load(SAMPLES / f"{kind}-v2.json"), table)


@pytest.mark.parametrize("kind", ["classifier", "one-class", "regressor"])
def test_files_of_version_1(run, exported, tmp_path, kind):
    assert run("export", SAMPLES / f"{kind}-v1.json", tmp_path / "m.c").code == 0
    model = pf.load(SAMPLES / f"{kind}-v1.json")
    exported(model, pd.DataFrame(NEW[:, :2], columns=model.feature_names_in_))


@pytest.mark.parametrize("scaler", [StandardScaler(), StandardScaler(with_mean=False), StandardScaler(with_std=False)])
def test_a_pipeline_with_a_scaler(exported, scaler):
    exported(make_pipeline(scaler, pf.LPClassifier()).fit(3 * X + 1, CODES), 3 * NEW + 1)


@pytest.mark.parametrize(
    ("steps", "target"),
    [
        ([pf.TableEncoder(mark_gaps=True), pf.LPRegressor()], "cost"),
        ([pf.TableEncoder(reference=False), StandardScaler(), pf.QuantileRegressors(quantiles=(0.9, 0.1))], "cost"),
        ([pf.TableEncoder(), pf.LPClassifier(kernel=None, costs={"low": 4}, cv=2)], "grade"),
        ([pf.TableEncoder(scale="robust"), pf.LPOneClass()], "cost"),
        ([pf.PrototypeClassifier(costs={"low": 4})], "grade"),
        ([pf.PrototypeRegressor(quantile=0.8)], "cost"),
        ([pf.TableEncoder(), pf.PrototypeClassifier()], "grade"),
        ([pf.QuantileRegressors(quantiles=(0.1, 0.9), estimator=pf.PrototypeRegressor(max_centres=3))], "cost"),
    ],
)
def test_dates_rare_levels_and_target_means(exported, tmp_path, steps, target):
    table, new = shipments(), shipments(seed=1)
    new.loc[:5, "sent"] = pd.to_datetime(["1969-12-31", "2100-03-01", "2000-02-29", "1900-02-28", "2024-12-31", None])
    new.loc[6:8, ["site", "carrier"]] = [["west", "nobody"], [None, None], ["n/a", "C7"]]
    model = make_pipeline(*steps).fit(table.drop(columns=["cost", "grade"]), table[target])
    exported(model, new)
    pf.save(model, tmp_path / "m.json")
    assert pf.load(tmp_path / "m.json").predict(new).ravel().tolist() == pytest.approx(
        model.predict(new).ravel().tolist()
    )


@pytest.mark.parametrize("model", [pf.PrototypeClassifier(), pf.PrototypeRegressor()], ids=repr)
def test_learned_centres_on_an_array_and_with_nothing_to_learn(exported, model):
    exported(model.fit(X, CODES % 2), np.r_[NEW, 1e9 * NEW])
    exported(model.fit(np.ones_like(X), CODES % 2), NEW)
    exported(make_pipeline(StandardScaler(), model).fit(np.ones_like(X), CODES % 2), NEW)


def test_a_threshold_decides_in_the_exports_too(exported):
    model = pf.LPClassifier(threshold=0.1, pos_label=0, cv=2).fit(X, CODES % 2)
    assert (model.predict(NEW) != model.predict_proba(NEW).argmax(axis=1)).any()
    exported(model, NEW)


def test_the_farther_a_row_the_lower_it_scores(exported):
    exported(pf.LPOneClass().fit(X), np.outer([10, 100, 1e4, 1e9], [1, 1, 1]))


def cities(names, rows=60):
    place = np.arange(rows) % len(names)
    table = pd.DataFrame({"city": np.array(names, dtype=object)[place], "x": np.arange(rows) % 7.0})
    return make_pipeline(pf.TableEncoder(), pf.LPRegressor()).fit(table, 100.5 * place + table.x)


def test_every_spelling_of_a_level_is_that_level(exported, tmp_path):
    model = cities(["New York", "Straße", "Zürich", "a.b (c)*/", "07", 'say "??/"'])
    usual = ["new_york", " NEW  york. ", "nEw_ yOrk", "ZÜRICH", "straße", "A.B (C)*/", "07", 'Say "??/"', "", "NA"]
    from_sheets = ["7", "7.0", "07.0", "'new york", "New\u00a0York\u00a0"]
    exported(model, pd.DataFrame({"city": [*usual, *from_sheets, "axb (c)*/", "newyork"], "x": 1.0}))
    rare = pd.DataFrame({"city": ["STRASSE", "Zu\u0308rich", "\uff2eew\u00a0York"], "x": 1.0})
    assert in_onnx(model, rare, tmp_path)["prediction"] == pytest.approx(model.predict(rare))


@pytest.mark.parametrize("limit", [10**5, 0])
def test_a_column_of_many_levels(exported, monkeypatch, limit):
    monkeypatch.setattr("pivotfit.export.onnx_graph._MOST_PATTERN_LETTERS", limit)
    names = [f"Little Town {number}" for number in range(700)]
    exported(cities(names, 2100), pd.DataFrame({"city": [*names, "little_town_3", "Big Town", None], "x": 1.0}))


@pytest.mark.parametrize("runtime", [in_onnx, in_c])
def test_unknown_words_are_counted(runtime, tmp_path):
    table = pd.DataFrame({"city": ["oslo", "Bonn", None, "NA"], "x": 1.0})
    assert runtime(cities(["Oslo", "Rome"]), table, tmp_path)["unknown_words"].tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize("runtime", [in_onnx, in_c])
@pytest.mark.parametrize(
    ("model", "labels", "none"),
    [(pf.LPClassifier(), np.array([*"abc"]), ""), (pf.LPClassifier(), np.arange(3), -1), (pf.LPOneClass(), CODES, -1)],
)
def test_a_row_that_python_refuses_gets_no_verdict(runtime, tmp_path, model, labels, none):
    rows = np.array([[0, 0, 0], [np.nan, 0, 0], [0, np.inf, 0]])
    outputs = runtime(model.fit(X, labels[CODES]), rows, tmp_path)
    assert outputs["usable"].tolist() == [True, False, False]
    assert outputs["prediction"].tolist() == [model.predict(rows[:1])[0], none, none]
    assert np.isnan(outputs["decision"][1:]).all()


def test_only_the_columns_in_use_are_asked_for(exported, tmp_path):
    table = pd.DataFrame(X, columns=[*"abc"])
    model = make_pipeline(pf.TableEncoder(), pf.SubsetRegressor(max_terms=1)).fit(table, 2 * table.b)
    exported(model, table)
    assert [each.name for each in onnx.load(tmp_path / "m.onnx").graph.input] == ["b"]
    assert in_c(model, table.assign(a=np.inf), tmp_path)["prediction"] == pytest.approx(2 * table.b)


def test_what_cannot_be_exported_is_refused(run, tmp_path, monkeypatch):
    assert "holds no estimator" in run("export", SAMPLES / "objective-v1.json", tmp_path / "m.onnx").err
    assert "must end in .onnx" in run("export", SAMPLES / "regressor-v1.json", tmp_path / "m.pmml").err
    with pytest.raises(pf.InputError, match="kernel is a function"):
        pf.export_onnx(pf.LPClassifier(kernel=rbf_kernel).fit(X, CODES), tmp_path / "m.onnx")
    with pytest.raises(pf.InputError, match="not a MinMaxScaler"):
        pf.export_onnx(make_pipeline(MinMaxScaler(), pf.LPRegressor()).fit(X, CODES), tmp_path / "m.onnx")
    monkeypatch.setattr("pivotfit.export.find_spec", lambda name: None)
    assert "pivotfit[onnx]" in run("export", SAMPLES / "regressor-v1.json", tmp_path / "m.onnx").err
    assert not list(tmp_path.iterdir())

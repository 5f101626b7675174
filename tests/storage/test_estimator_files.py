import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold

import pivotfit as pf

pytestmark = pytest.mark.filterwarnings("ignore:The model is empty")

SAMPLES = Path(__file__).parents[1] / "samples"
KINDS = "classifier", "one-class", "regressor"
UNSAVED = "cv_results_", "searched_", "cv_confusion_", "refit_time_"
LABELS = [
    np.array([0, 1, 2]),
    np.array([-1, 1, 7], dtype=np.int8),
    np.array([1.0, 2.0, 5.0]),
    np.array([False, True, True]),
    np.array(["007", "inf", "süß"]),
    np.array(["1", "NA", "true"], dtype=object),
]


def sample(seed=0, rows=24):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, 3)), np.arange(rows) % 3, rng.normal(size=(9, 3))


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.json"


def reloaded(model, file, new):
    """The model from its file, checked to be the same in every public respect."""
    model.save(file)
    loaded = pf.load(file)
    assert type(loaded) is type(model)
    for method in "predict", "decision_function", "score_samples":
        if hasattr(model, method):
            np.testing.assert_array_equal(getattr(loaded, method)(new), getattr(model, method)(new), strict=True)
    for name, value in vars(model).items():
        if name.endswith("_") and name[0] != "_" and name not in UNSAVED:
            np.testing.assert_array_equal(getattr(loaded, name), value, err_msg=name)
    return loaded


@given(
    seed=st.integers(0, 1000),
    labels=st.sampled_from(LABELS),
    classes=st.integers(2, 3),
    kernel=st.sampled_from(["rbf", "linear", "poly", "sigmoid", None]),
    lam=st.sampled_from([0.01, 0.3, 1000]),
    class_weight=st.sampled_from([None, "balanced"]),
)
def test_a_classifier_comes_back_as_it_was(file, seed, labels, classes, kernel, lam, class_weight):
    X, codes, new = sample(seed)
    model = pf.LPClassifier(lam=lam, kernel=kernel, class_weight=class_weight).fit(X, labels[codes % classes])
    assert reloaded(model, file, new).get_params() == model.get_params()


@given(
    seed=st.integers(0, 1000),
    support=st.sampled_from(["distance", "constant"]),
    contamination=st.sampled_from(["auto", 0.2]),
    C=st.sampled_from(["auto", np.inf]),
)
@settings(max_examples=20)
def test_a_detector_comes_back_as_it_was(file, seed, support, contamination, C):
    X, _, new = sample(seed)
    model = pf.LPOneClass(support=support, contamination=contamination, C=C).fit(X)
    assert reloaded(model, file, np.r_[X, new]).get_params() == model.get_params()


@given(seed=st.integers(0, 1000), size=st.sampled_from([1e-6, 1.0, 1e6]), subset=st.booleans())
@settings(max_examples=12)
def test_a_regressor_comes_back_as_it_was(file, seed, size, subset):
    X, codes, new = sample(seed)
    model = pf.SubsetRegressor(max_terms=2) if subset else pf.LPRegressor(lam=0.1)
    assert reloaded(model.fit(X, size * (X[:, 0] + codes)), file, new).get_params() == model.get_params()


def test_a_hard_margin_and_class_weights_survive(file):
    X, codes, new = sample()
    model = pf.LPClassifier(C=np.inf, gamma=2.0, class_weight={0: 2.0, 1: 1}).fit(X, codes % 2)
    loaded = reloaded(model, file, new)
    assert (loaded.C, loaded.C_range_[1], loaded.class_weight) == (np.inf, np.inf, {0: 2.0, 1: 1})
    assert clone(loaded).fit(X, codes % 2).objective_ == model.objective_


def test_a_tuned_classifier_keeps_its_choice_and_not_its_splitter(file):
    X, codes, new = sample()
    loaded = reloaded(pf.LPClassifierCV(gammas=[0.5], cv=KFold(2)).fit(X, codes % 2), file, new)
    assert (loaded.gamma_, loaded.gammas, loaded.cv) == (0.5, (0.5,), pf.LPClassifierCV().cv)


def test_a_precomputed_kernel_and_a_model_from_a_path(file):
    X, codes, new = sample()
    reloaded(pf.LPClassifier(kernel="precomputed").fit(rbf_kernel(X), codes), file, rbf_kernel(new, X))
    assert reloaded(pf.LPClassifier().path(X, codes % 2, lam=(0.1, 1)).at(0.5), file, new).lam == 0.5


def test_column_names_are_kept_and_checked(file):
    X, codes, new = (pd.DataFrame(part, columns=list("abc")) if part.ndim == 2 else part for part in sample())
    loaded = reloaded(pf.LPClassifier().fit(X, codes), file, new)
    with pytest.raises(ValueError, match="feature names"):
        loaded.predict(new[["b", "a", "c"]])


@pytest.mark.parametrize(
    ("model", "name"),
    [(pf.LPClassifier(kernel=rbf_kernel), "kernel"), (pf.LPOneClass(support=lambda X: np.ones(len(X))), "support")],
)
def test_a_function_cannot_be_saved(tmp_path, model, name):
    with pytest.raises(pf.InputError, match=f"The {name} is a function"):
        model.fit(*sample()[:2]).save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_an_unfitted_model_cannot_be_saved(file):
    with pytest.raises(NotFittedError):
        pf.LPClassifier().save(file)


@pytest.mark.parametrize("kind", KINDS)
def test_a_sample_of_version_1_predicts_by_its_own_numbers(kind):
    saved = json.loads((SAMPLES / f"{kind}-v1.json").read_text())["model"]
    model, raw = pf.load(SAMPLES / f"{kind}-v1.json"), np.array([[0.2, 0.9], [1.5, -0.3]])
    frame = pd.DataFrame(raw, columns=saved["columns"])
    X = (raw - saved["scaling"]["mean"]) / saved["scaling"]["scale"]
    if kind == "regressor":
        assert model.predict(frame) == pytest.approx(X @ saved["coefficients"] + saved["intercept"])
        return
    sums = saved["expansion"]
    expected = rbf_kernel(X, sums["centres"], gamma=sums["gamma"]) @ sums["coefficients"][0] + sums["intercepts"][0]
    if kind == "one-class":
        expected -= sums["gamma"] * np.square(X - saved["mean"]).sum(axis=1) + saved["offset"]
    assert model.decision_function(frame) == pytest.approx(expected)


def places(node):
    """Every (container, key) in a JSON value."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda model: model["expansion"]["centres"].pop(), "number of centres"),
        (lambda model: model["scaling"]["scale"].append(1.0), "scaling has the wrong length"),
        (lambda model: model["classes"].update(dtype="int64"), "invalid literal"),
        (lambda model: model.update(estimator="load"), "estimator"),
        (lambda model: model["options"].update(predict=1), "has no option predict"),
        (lambda model: model["attributes"].update(feature_names_in_=1), "out of place"),
    ],
)
def test_damage_is_named(file, change, fault):
    saved = json.loads((SAMPLES / "classifier-v1.json").read_text())
    change(saved["model"])
    file.write_text(json.dumps(saved))
    with pytest.raises(pf.InputError, match=f"model.json is damaged .*{fault}"):
        pf.load(file)


@given(
    name=st.sampled_from([*(f"{kind}-v1" for kind in KINDS), *(f"{kind}-v2" for kind in (*KINDS, "quantiles"))]),
    place=st.integers(0, 10**6),
    value=st.sampled_from(["delete", None, -1, 0, 10**400, 2.5, "int8", "", True, [], [[]], {}, {"infinity": 1}]),
)
@settings(max_examples=300)
def test_a_changed_file_is_refused_or_still_predicts(file, name, place, value):
    saved = json.loads((SAMPLES / f"{name}.json").read_text("utf-8"))
    every = list(places(saved))
    container, key = every[place % len(every)]
    if value == "delete":
        del container[key]
    else:
        container[key] = value
    file.write_text(json.dumps(saved))
    try:
        model = pf.load(file)
    except pf.InputError:
        return
    names = getattr(model, "feature_names_in_", None)
    row = [0.0, 1.0] if name.endswith("v1") else [2010, 50.0, None, None, None]
    assert len(model.predict(pd.DataFrame([row], columns=names))) == 1


def test_an_objective_loads_without_the_estimators_libraries():
    code = "import sys, pivotfit; pivotfit.load(sys.argv[1]); print({'numba', 'sklearn'} & set(sys.modules))"
    result = subprocess.run([sys.executable, "-c", code, SAMPLES / "objective-v1.json"], capture_output=True, text=True)
    assert result.stdout == "set()\n"

"""Estimators pickled by the releases baec02c (1) and 4eaf981 (2) open whole, and predict what they did."""

import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone
from storage.raw_tables import orders

import pivotfit as pf

SAMPLES = Path(__file__).with_name("samples")
EXPECTED = {release: json.loads((SAMPLES / f"pickles-{release}/expected.json").read_text("utf-8")) for release in "12"}
ROWS = {release: np.array(expected.pop("rows")) for release, expected in EXPECTED.items()}
TABLE = pl.DataFrame(json.loads((SAMPLES / "estimators-v2-expected.json").read_text("utf-8"))["rows"])

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
    pytest.mark.parametrize(
        ("release", "name"), [(release, name) for release in EXPECTED for name in EXPECTED[release]]
    ),
]


def unpickled(release, name):
    return pickle.loads((SAMPLES / f"pickles-{release}/{name}.pickle").read_bytes())


def test_an_old_pickle_predicts_as_it_did_also_once_saved(release, name, tmp_path):
    pf.save(old := unpickled(release, name), tmp_path / "m.json")
    rows = TABLE if name.startswith("loaded") else ROWS[release]
    for model in old, pf.load(tmp_path / "m.json"):
        for method, expected in EXPECTED[release][name].items():
            given = getattr(model, method)(rows).tolist()
            assert given == (expected if isinstance(expected[0], str) else pytest.approx(np.array(expected), rel=1e-12))
    assert len(pf.explain(old, rows)) == len(rows)


def test_an_old_pickle_has_every_option_and_fits_again(release, name):
    estimator, X = clone(unpickled(release, name)), np.random.default_rng(0).normal(size=(30, 2))
    if name.startswith("loaded"):
        X, y = orders(30), orders(30).cost > 70
    else:
        y = X[:, 0] > 0
    labels = np.where(y, "same", "apart") if getattr(estimator, "class_weight", None) else y.astype(int)
    assert len(estimator.fit(X, labels).predict(X)) == 30

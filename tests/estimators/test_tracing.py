from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from estimators.ragona_lp import rings
from scipy.optimize import linprog
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pivotfit as pf

MACHINES = pd.read_csv(Path(__file__).parents[2] / "examples" / "machines.csv")[:80]
TARGET = MACHINES.columns[-1]


def test_a_raw_tables_path_holds_the_pipelines_that_a_fit_gives(tmp_path):
    X, y = MACHINES.drop(columns=TARGET), MACHINES[TARGET]
    fitted = make_pipeline(pf.TableEncoder(), pf.LPClassifier(lam=0.3)).fit(X, y)
    path = pf.trace_path(pf.LPClassifier(), MACHINES, TARGET, lam=(0.1, 1))
    path.at(0.3).save(tmp_path / "model.json")
    assert path.objective(0.3) == pytest.approx(fitted[-1].objective_)
    assert pf.load(tmp_path / "model.json").decision_function(X) == pytest.approx(fitted.decision_function(X))
    assert (path.chosen, path.rows, path.validation_rows) == (None, 80, 0)


def test_the_chosen_model_has_the_fewest_validation_errors_and_then_the_fewest_centres():
    training, held_out = MACHINES[:50], MACHINES[50:]
    plane = pf.trace_map(pf.LPClassifier(), training, lam=(0.2, 1), C=(1, 2), validation=held_out)
    model = plane.at(*plane.chosen)
    found = (model.predict(held_out) != held_out[TARGET]).sum(), len(model[-1].support_)
    assert found == min((region.validation_errors, region.centres) for region in plane.regions)
    assert (plane.rows, plane.validation_rows) == (50, 30)


def test_arrays_and_a_scaler_are_taken():
    X, y = rings(60)
    model = make_pipeline(StandardScaler(), pf.LPClassifier(lam=0.2))
    path = pf.trace_path(model, 100 * X, y, C=(0.5, 2), at=1)
    assert path.at(path.chosen).decision_function(X) == pytest.approx(model.fit(100 * X, y).decision_function(X))
    assert pf.report(path).to_dict()["model"]["objective"] == pytest.approx(model[-1].objective_)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (pf.LPClassifierCV(), {}, "Give an LPClassifier"),
        (pf.LPOneClass(), {"validation": 0.2}, "no errors to count"),
        (pf.LPClassifier(), {"at": 200}, "at 200 lies outside the bounds of lam"),
        (pf.LPClassifier(), {"validation": 2}, "validation must be a share"),
    ],
)
def test_bad_options_are_named(model, options, message):
    with pytest.raises(pf.InputError, match=message):
        pf.trace_path(model, *rings(30), **options)


def test_the_paths_on_learned_centres_reach_the_optimum_of_highs():
    X = np.random.default_rng(0).normal(size=(120, 2))
    y = np.sin(2 * X[:, 0]) + 0.2 * np.random.default_rng(1).normal(size=120)
    model = pf.PrototypeRegressor(max_centres=3).fit(X, y)
    phi, eye = model.transform(X), np.eye(120)

    def optimum(lam, quantile):
        cost = np.r_[np.full(2 * phi.shape[1], lam), 0, 0, np.repeat([quantile, 1 - quantile], 120)]
        return linprog(cost, A_eq=np.c_[phi, -phi, np.ones(120), -np.ones(120), eye, -eye], b_eq=y).fun

    in_lam, in_quantile = model.path(X, y, lam=(0, 5)), model.path(X, y, quantile=(0.1, 0.9))
    for t in 0.1, 0.37, 0.9:
        assert in_lam.objective(t) == pytest.approx(optimum(t, 0.5))
        assert in_quantile.objective(t) == pytest.approx(optimum(model.lam_, t))

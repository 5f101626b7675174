import numpy as np
import pandas as pd
import pytest
from estimators.ragona_lp import rbf, rings
from sklearn.base import clone
from sklearn.metrics import f1_score, make_scorer, matthews_corrcoef
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.preprocessing import scale

import pivotfit as pf

pytestmark = pytest.mark.filterwarnings("ignore:The model")

X, y = rings(90)
FEW = {"gammas": [0.3, 1.0], "Cs": [1.0, 10.0], "cv": 3}


def at(results, index):
    lam = np.sqrt(results["lam_low"][index] * results["lam_high"][index])
    return pf.LPClassifier(lam=lam, C=results["C"][index], gamma=results["gamma"][index])


@pytest.mark.parametrize(
    ("labels", "scoring"),
    [
        (y, None),
        (y, "roc_auc"),
        (y, make_scorer(matthews_corrcoef)),
        (np.array(list("abc"))[y + (X[:, 0] > 0)], "f1_macro"),
    ],
)
def test_each_step_has_the_score_of_separate_fits(labels, scoring):
    tuned = pf.LPClassifierCV(gammas=[0.5], Cs=[2.0], cv=3, scoring=scoring).fit(X, labels)
    results = tuned.cv_results_
    for index in [*np.linspace(0, len(results["C"]) - 1, 6, dtype=int), tuned.best_index_]:
        scores = cross_val_score(at(results, index), X, labels, cv=3, scoring=scoring)
        assert results["mean_score"][index] == pytest.approx(scores.mean())
        assert results["std_error"][index] == pytest.approx(scores.std(ddof=1) / np.sqrt(3), abs=1e-9)
        assert results["centres"][index] == len(at(results, index).fit(X, labels).support_)


def test_the_best_model_is_refitted_whatever_the_number_of_workers():
    tuned = pf.LPClassifierCV(**FEW).fit(X, y)
    assert tuned.best_score_ == tuned.cv_results_["mean_score"].max()
    assert tuned.dual_coef_ == pytest.approx(at(tuned.cv_results_, tuned.best_index_).fit(X, y).dual_coef_)
    assert pf.LPClassifierCV(**FEW, n_jobs=2).fit(X, y).lam_ == tuned.lam_


def test_the_sparsest_model_within_one_standard_error():
    X, y = rings(200, features=4)
    best, sparsest = (pf.LPClassifierCV(**FEW, select=select).fit(X, y) for select in ("best", "sparsest"))
    results = best.cv_results_
    close = results["mean_score"] >= best.best_score_ - results["std_error"][best.best_index_]
    assert len(sparsest.support_) == results["centres"][close].min() < len(best.support_)


@pytest.mark.parametrize("most", [1, 3, 6])
def test_the_best_model_with_at_most_so_many_centres(most):
    results = pf.LPClassifierCV(**FEW).fit(X, y).cv_results_
    limited = pf.LPClassifierCV(**FEW, max_centres=most).fit(X, y)
    assert len(limited.support_) <= most
    assert limited.best_score_ == results["mean_score"][results["centres"] <= most].max()


def test_groups_reach_the_splitter():
    groups = np.arange(90) // 7
    tuned = pf.LPClassifierCV(gammas=[0.5], cv=GroupKFold(3)).fit(X, y, groups=groups)
    scores = cross_val_score(at(tuned.cv_results_, tuned.best_index_), X, y, groups=groups, cv=GroupKFold(3))
    assert tuned.best_score_ == pytest.approx(scores.mean())


def test_a_precomputed_kernel_is_tuned_like_the_named_one():
    named = pf.LPClassifierCV(gammas=[0.5]).fit(X, y)
    assert pf.LPClassifierCV(kernel="precomputed").fit(rbf(X, 0.5), y).lam_ == pytest.approx(named.lam_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select": "worst"}, "select must be one of"),
        ({"gammas": []}, "one or more values"),
        ({"Cs": [np.inf]}, "Each of Cs"),
        ({"cv": 200}, "cannot be split"),
        ({"max_centres": 1, "lam": (0.01, 0.02)}, "few enough centres"),
        ({"scoring": "neg_log_loss"}, "no probabilities"),
        ({"scoring": "acuracy"}, "scoring"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(pf.InputError, match=message):
        pf.LPClassifierCV(**options).fit(X, y)


def test_code_written_for_grid_search_runs():
    tuned = pf.LPClassifierCV(**FEW, scoring="f1", signed=False).fit(X, y)
    table = pd.DataFrame(tuned.cv_results_)
    best = table.iloc[tuned.best_index_]
    assert (best.params, best.rank_test_score, best.mean_test_score) == (tuned.best_params_, 1, tuned.best_score_)
    assert best.std_test_score == pytest.approx(np.std([best[f"split{k}_test_score"] for k in range(tuned.n_splits_)]))
    assert tuned.best_estimator_.get_params() == pf.LPClassifier(**tuned.best_params_, signed=False).get_params()
    for model in tuned.best_estimator_, clone(tuned.best_estimator_).fit(X, y):
        assert model.decision_function(X) == pytest.approx(tuned.decision_function(X))
    assert tuned.scorer_(tuned, X, y) == f1_score(y, tuned.predict(X))
    assert not hasattr(clone(tuned), "best_estimator_")


@pytest.mark.parametrize("most", [2, *(pytest.param(most, marks=pytest.mark.slow) for most in (5, 10))])
def test_few_centres_for_six_classes_are_no_worse_than_guessing(shared_data, most):
    table = pd.read_csv(shared_data / "raw" / "glass.csv").sample(frac=1, random_state=0)
    X, y = scale(table.drop(columns=["rownames", "type"])), table.type
    assert pf.LPClassifierCV(max_centres=most).fit(X, y).score(X, y) >= 76 / 214


def test_a_kernel_without_gamma_is_searched_once():
    with pytest.warns(pf.PivotfitWarning, match="gammas has no effect"):
        tuned = pf.LPClassifierCV(kernel=None, gammas=[1, 2], cv=2).fit(X + y[:, None], y)
    assert len(tuned.searched_) == 1
    assert set(tuned.best_params_) == {"lam", "C"}

import numpy as np
import pytest
import sklearn
from estimators.ragona_lp import rings
from sklearn.model_selection import GroupKFold, KFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline

import pivotfit as pf
from pivotfit.estimators.tuning.folds import one_fold, split

X, y = rings(60)
ROWS = np.arange(60)
GROUPS = ROWS // 6
MASKS = [(ROWS % 3 != k, ROWS % 3 == k) for k in range(3)]


def tuner(cv, **options):
    return pf.LPClassifierCV(gammas=[0.5], cv=cv, **options)


@pytest.mark.parametrize("form", [np.asarray, list, lambda mask: ROWS[mask] - 60])
def test_folds_in_any_form_are_their_row_numbers(form):
    numbered = tuner([(ROWS[train], ROWS[test]) for train, test in MASKS]).fit(X, y)
    tuned = tuner([(form(train), form(test)) for train, test in MASKS]).fit(X, y)
    assert (tuned.lam_, tuned.best_score_) == (numbered.lam_, numbered.best_score_)


@pytest.mark.parametrize("form", [lambda mask: mask.astype(int), lambda mask: mask[1:], lambda mask: ROWS[mask] + 5])
def test_folds_that_name_no_rows_are_refused(form):
    with pytest.raises(pf.InputError, match="cannot be split"):
        tuner([(form(train), form(test)) for train, test in MASKS]).fit(X, y)


def test_routed_groups_reach_the_splitter_that_wants_them():
    direct = tuner(GroupKFold(3)).fit(X, y, groups=GROUPS)
    with sklearn.config_context(enable_metadata_routing=True):
        assert make_pipeline(tuner(GroupKFold(3))).fit(X, y, groups=GROUPS)[-1].lam_ == direct.lam_
        for inner in GroupKFold(2), 2:
            nested = cross_validate(tuner(inner), X, y, cv=GroupKFold(2), params={"groups": GROUPS})
            assert np.isfinite(nested["test_score"]).all()


@pytest.mark.parametrize("cv", [3, KFold(3, shuffle=True, random_state=0)], ids=str)
@pytest.mark.parametrize(("by_group", "by_time"), [(True, False), (False, True), (True, True)])
def test_no_fold_splits_a_group_or_learns_from_the_future(cv, by_group, by_time):
    rng = np.random.default_rng(0)
    groups, time = (
        rng.choice(list("abcdefghijkl"), 600),
        np.datetime64("2020") + rng.integers(50, size=600).astype("m8[D]"),
    )
    labels, asked = rng.integers(2, size=600), (groups if by_group else None, time if by_time else None)
    folds = split(cv, None, labels, np.ones(600), asked[0], classifier=True, time=asked[1])
    held_out = np.concatenate([fold.test for fold in folds])
    assert len(set(held_out)) == len(held_out)
    for train, test in *folds, one_fold(0.25, 600, labels, *asked, seed=0):
        assert not by_group or not set(groups[train]) & set(groups[test])
        assert not by_time or time[train].max() < time[test].min()


def test_a_share_of_groups_holds_out_that_share_of_a_rare_class():
    groups = np.arange(400) // 5
    for seed in range(5):
        test = one_fold(0.25, 400, groups < 8, groups, None, seed).test
        assert (len(test), (groups[test] < 8).sum()) == (100, 10)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"groups": ROWS % 2}, "2 groups, too few for 3 folds"),
        ({"groups": [None, *ROWS[1:]]}, "no value in 1 of the rows"),
        ({"time": np.r_[np.nan, ROWS[1:]]}, "no value in 1 of the rows"),
        ({"time": ROWS[1:]}, "there are 60 rows"),
        ({"time": ROWS * 0}, "too few times"),
        ({"time": ["1 May"] * 60}, "Give dates or numbers"),
    ],
)
def test_groups_and_times_that_make_no_folds_are_refused(given, message):
    with pytest.raises(pf.InputError, match=message):
        tuner(3).fit(X, y, **given)


@pytest.mark.filterwarnings("ignore:The model")
def test_each_fold_balances_its_own_classes():
    order = np.argsort(y + np.random.default_rng(0).normal(size=60))
    folds = [(order[20:], order[:20]), (order[:40], order[40:])]
    results = tuner(folds, class_weight="balanced").fit(X, y).cv_results_
    for at in np.linspace(0, len(results["C"]) - 1, 6, dtype=int):
        model = pf.LPClassifier(**results["params"][at], class_weight="balanced")
        assert results["mean_score"][at] == pytest.approx(cross_val_score(model, X, y, cv=folds).mean())

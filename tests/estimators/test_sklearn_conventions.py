"""scikit-learn's checks: all on one estimator of each kind, and on the others those that their options touch."""

import pytest
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, estimator_checks_generator

import pivotfit as pf

pytestmark = pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")  # the checks' labels are often random

IN_FULL = [pf.LPClassifier(), pf.LPOneClass(), pf.LPRegressor()]
WEIGHTS, SHAPES = ["sample_weight_equivalence_on_dense"], ["fit2d_1sample", "fit2d_1feature", "estimators_unfitted"]
OPTIONS = ["get_params", "set_params", "estimators_overwrite_params", "no_attributes_set_in_init", "estimators_pickle"]
IN_PART = [
    (pf.LPClassifier(kernel=None), [*WEIGHTS, "classifiers_classes"]),
    (pf.LPClassifier(kernel="precomputed"), ["nonsquare", "classifiers_classes"]),
    (pf.LPClassifier(probability=True, cv=3), ["decision_proba_consistency", "classifiers_classes"]),
    (pf.LPClassifierCV(gammas=[0.3], cv=3), [*WEIGHTS, *SHAPES, *OPTIONS]),
    (pf.LPRegressor(lam="cv", cv=3), [*WEIGHTS, *SHAPES]),
    (pf.LPRegressor(loss="huber", lam=0.1), WEIGHTS),
    (pf.SubsetRegressor(max_terms=2), [*SHAPES, *OPTIONS]),
    (pf.SubsetRegressor(max_terms=1, term_cost=1.0, loss="squared", segments=8), WEIGHTS),
    (pf.QuantileRegressors(quantiles=(0.3, 0.8)), [*WEIGHTS, *SHAPES, *OPTIONS, "n_features_in"]),
]
ONE_PREDICTION_A_ROW = "check_estimator_sparse_array", "check_estimator_sparse_matrix"


def cases():
    for estimator, wanted in [*((estimator, [""]) for estimator in IN_FULL), *IN_PART]:
        for instance, check in estimator_checks_generator(estimator):
            name = getattr(check, "func", check).__name__
            if not (isinstance(estimator, pf.QuantileRegressors) and name in ONE_PREDICTION_A_ROW):
                marks = [] if any(part in name for part in wanted) else [pytest.mark.slow]
                yield pytest.param(instance, check, marks=marks, id=f"{''.join(repr(estimator).split())}-{name}")


@pytest.mark.parametrize(("estimator", "check"), list(cases()))
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [*IN_FULL, IN_PART[3][0], IN_PART[-1][0]], ids=repr)
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)

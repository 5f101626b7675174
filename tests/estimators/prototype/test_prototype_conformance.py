"""scikit-learn's own checks."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from pivotfit.estimators.prototype.classifier import PrototypeClassifier
from pivotfit.estimators.prototype.regressor import PrototypeRegressor


@pytest.mark.filterwarnings("ignore:No column tells")
@parametrize_with_checks([PrototypeClassifier(max_centres=2, cv=2), PrototypeRegressor(max_centres=2, cv=2)])
def test_scikit_learn_accepts(estimator, check):
    check(estimator)

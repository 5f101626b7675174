"""Reports of classifiers, regressions and detectors."""

from typing import Any

from sklearn.base import is_classifier, is_outlier_detector

from pivotfit.errors import InputError
from pivotfit.estimators.evaluation import Evaluation, judged
from pivotfit.reports.document import Document
from pivotfit.reports.subjects.estimators import classifier, detector, regression


def describe(
    result: Any,
    X: Any = None,
    y: Any = None,
    *,
    groups: Any = None,
    time: Any = None,
    top: int | None = None,
    resamples: int | None = None,
    n_jobs: int | None = None,
) -> Document:
    """An evaluation, or a fitted model with any rows to judge it on.

    `top` limits a detector's list. `resamples` and `n_jobs` are for the intervals of a regression's coefficients.
    """
    if isinstance(result, Evaluation) and X is not None:
        raise InputError("An evaluation has its own rows. To judge other rows, report its model.")
    evaluation = result if isinstance(result, Evaluation) else judged(result, X, y, groups, time)
    if is_classifier(evaluation.fitted.estimator):
        return classifier.describe(evaluation)
    if is_outlier_detector(evaluation.fitted.estimator):
        return detector.describe(evaluation, top)
    return regression.describe(evaluation, resamples, n_jobs)

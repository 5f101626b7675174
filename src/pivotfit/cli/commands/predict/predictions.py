"""What a saved model says about each row of a table."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.cli.shared.status import tell
from pivotfit.errors import InputError
from pivotfit.loading import load
from pivotfit.objective.camps.comparison import losses
from pivotfit.objective.camps.result import Camps, score_table
from pivotfit.objective.diagnostics.ranks import ranks_of
from pivotfit.objective.result import Objective, scorecard_of
from pivotfit.reports.shared.cells import counted
from pivotfit.tables.features import Features, read_columns, read_features
from pivotfit.tables.options import ReadOptions

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from pivotfit.estimators.saving import EncodedModel


def predictions(model: Path, table: Path, options: ReadOptions) -> dict[str, list[Any]]:
    """Columns in the table's order, the first of which says which row is meant."""
    loaded = load(model)
    if isinstance(loaded, Objective):
        scorecard = scorecard_of(loaded)
        features = _with_rows(scorecard.read(table, options))
        scorecard.warn_outside(features)
        scores = scorecard.score(features)
        return features.row_names() | {"score": scores.tolist(), "rank": ranks_of(scores).tolist()}
    if isinstance(loaded, Camps):
        return _by_camp(loaded, table, options)
    from pivotfit.estimators.saving import EncodedModel

    if isinstance(loaded, EncodedModel):
        return _through_encoder(loaded, table, options)
    features = _features(loaded, model, table, options)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")  # the reader has matched them
        return features.row_names() | verdicts(loaded, features.values)


def verdicts(estimator: "BaseEstimator", X: Floats) -> dict[str, list[Any]]:
    """What an estimator, or a pipeline that ends in one, says of each row."""
    from sklearn.base import is_classifier, is_regressor

    if hasattr(estimator, "quantiles"):
        return _by_name("prediction", estimator.quantiles, estimator.predict(X))
    if is_regressor(estimator):
        return {"prediction": estimator.predict(X).tolist()}
    decisions = estimator.decision_function(X)
    if not is_classifier(estimator):
        return {"outlier": (decisions < 0).tolist(), "decision": decisions.tolist()}
    columns = {"prediction": estimator.predict(X).tolist()}
    if decisions.ndim == 1:
        columns["decision"] = decisions.tolist()
    else:
        columns |= _by_name("decision", estimator.classes_, decisions)
    if hasattr(estimator, "predict_proba"):
        columns |= _by_name("probability", estimator.classes_, estimator.predict_proba(X))
    return columns


def _by_name(what: str, names: Iterable[object], values: Floats) -> dict[str, list[Any]]:
    return {f"{what} {name}": column for name, column in zip(names, values.T.tolist(), strict=True)}


def _by_camp(camps: Camps, table: Path, options: ReadOptions) -> dict[str, list[Any]]:
    features, scores = score_table(camps, table, options)
    columns = _with_rows(features).row_names() | {f"score {camp}": own.tolist() for camp, own in scores.items()}
    return columns | {"worst_loss": np.max(list(losses(scores).values()), axis=0).tolist()}


def _through_encoder(model: "EncodedModel", table: Path, options: ReadOptions) -> dict[str, list[Any]]:
    encoder = model["scale"]
    features = _with_rows(read_columns(table, encoder.columns_, options, lenient=True))
    for note in encoder.filled_gaps(features):
        tell(note)
    return features.row_names() | verdicts(model["model"], encoder.transform(features))


def _with_rows(features: Features) -> Features:
    if not len(features.rows):
        raise InputError(f"{features.source} has no rows of data. Add some below the header.")
    return features


def _features(estimator: "BaseEstimator", model: Path, table: Path, options: ReadOptions) -> Features:
    if hasattr(estimator, "feature_names_in_"):
        return _with_rows(read_columns(table, estimator.feature_names_in_.tolist(), options))
    features = read_features(table, options, kind="none")
    if len(features.names) != estimator.n_features_in_:
        raise InputError(
            f"{model} was fitted on {counted(estimator.n_features_in_, 'column')} without names, and {features.source} "
            f"has {len(features.names):,}. Choose them with --columns or --ignore."
        )
    return read_columns(table, features.names, options)  # such a model takes neither words nor gaps

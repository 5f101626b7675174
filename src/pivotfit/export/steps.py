"""The steps of a prediction, from an estimator's record, as operations of a `Graph`."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pivotfit.estimators.programs.ragona import ON_BOUNDARY
from pivotfit.export.features import Reader
from pivotfit.export.graph import Graph, Operand, Outputs, Value
from pivotfit.storage.estimators import (
    CalibrationRecord,
    ClassifierRecord,
    EstimatorRecord,
    Expansion,
    OneClassRecord,
    RegressorRecord,
)
from pivotfit.storage.prototypes import PrototypeClassifierRecord, PrototypeRecord, PrototypeRegressorRecord
from pivotfit.storage.quantiles import QuantilesRecord
from pivotfit.storage.values import restored

_DECIMALS = 1e11  # a kernel classifier rounds its decisions to this many parts of 1


def outputs_of(graph: Graph, record: EstimatorRecord, needed: Collection[str]) -> Outputs:
    """Only the raw columns in `needed` are read."""
    reader = Reader(graph, needed)
    models = record.models if isinstance(record, QuantilesRecord) else [record]
    reads_table = isinstance(models[0], PrototypeRecord) and not (needed and (record.encoding or record.scaling))
    X = None if reads_table else reader.encoded(record.first_step())
    labels = decision = probabilities = None
    if X and isinstance(record, OneClassRecord):
        decision, labels = _detected(X, record).named("decision"), np.array([-1, 1, -1])
        prediction = (decision < 0).choose(0, 1)
    elif isinstance(record, ClassifierRecord | PrototypeClassifierRecord):
        scores, probabilities = _classified(reader, X, record)
        decision = graph.taken(scores, [1]) - graph.taken(scores, [0]) if scores.width == 2 else scores
        prediction, labels = graph.place_of_largest(scores), _with_no_class(restored(record.classes))
    else:
        prediction = graph.joined([_regressed(reader, X, model) for model in models])
    if isinstance(record, QuantilesRecord) and record.ordered:
        prediction = graph.taken(graph.sorted(prediction), np.argsort(record.quantiles).argsort().tolist())
    faults = reader.count(reader.faults).named("faults")
    is_usable = faults < 1
    decision, probabilities = (own and is_usable.choose(own, np.nan) for own in (decision, probabilities))
    prediction = is_usable.choose(prediction, np.nan if labels is None else len(labels) - 1)
    return Outputs(prediction, labels, decision, probabilities, reader.count(reader.unknown_words), faults)


def _with_no_class(classes: NDArray[Any]) -> NDArray[Any]:
    """The classes, and then what stands for none. Booleans have no value to spare."""
    labels = np.array(classes.tolist())
    if labels.dtype.kind == "U":
        return np.array([*labels, ""], dtype=object)
    return np.append(labels, {"b": False, "f": np.nan}.get(labels.dtype.kind, min(int(labels.min()), 0) - 1))


def _affine(X: Value, weights: Any, offsets: Operand) -> Value:
    return X.graph.product(X, np.array(weights, dtype=np.float64)) + offsets


def _regressed(reader: Reader, X: Value | None, record: EstimatorRecord) -> Value:
    if isinstance(record, PrototypeRegressorRecord):
        return _on_bumps(reader, X, record) + record.offset
    assert X
    assert isinstance(record, RegressorRecord)
    return _affine(X, np.transpose([record.coefficients]), record.intercept)


def _on_bumps(reader: Reader, X: Value | None, record: PrototypeRecord) -> Value:
    """D(x) of each program, from learned centres. Without `X`, the model's own encoder reads the table."""
    graph, bumps = reader.graph, record.bumps
    if not bumps.centres:
        return graph.zero() + record.intercepts
    features = graph.taken(reader.encoded(record.encoder, X), bumps.features)
    z = ((features.clip(bumps.low, bumps.high) - bumps.origin) / bumps.scale).map("Asinh").named("z")
    phi = (graph.distances(z, np.array(bumps.centres), np.array(bumps.widths)) * -1).map("Exp").named("phi")
    return _affine(phi, np.transpose(record.coefficients), record.intercepts)


def _classified(
    reader: Reader, X: Value | None, record: ClassifierRecord | PrototypeClassifierRecord
) -> tuple[Value, Value | None]:
    """A score for each class, of which the highest wins, and any probabilities."""
    if isinstance(record, PrototypeClassifierRecord):
        own = _logits(_on_bumps(reader, X, record), record.calibration)
        return (own + np.log(record.costs)).named("scores"), _softmax(own)
    assert X
    sums = _expansion(X, record.expansion).named("sums")
    decisions = (sums.map("Abs") <= ON_BOUNDARY).choose(0, (sums * _DECIMALS).map("Round") / _DECIMALS)
    decisions = (decisions + (record.tie_breaks or 0)).named("decisions")
    logits = record.calibration and _logits(decisions, record.calibration)
    if logits and record.costs:
        scores = logits + np.log(record.costs)
    else:
        scores = decisions * [0, 1] if decisions.width == 1 else decisions
    return scores.named("scores"), _softmax(logits) if logits else None


def _logits(decisions: Value, calibration: CalibrationRecord) -> Value:
    return _affine(decisions, calibration.weights, calibration.offsets).named("logits")


def _softmax(logits: Value) -> Value:
    odds = (logits - logits.graph.largest(logits)).map("Exp").named("odds")
    return odds / odds.graph.total(odds)


def _detected(X: Value, record: OneClassRecord) -> Value:
    graph, expansion = X.graph, record.expansion
    if record.log_scores:
        weights = np.array(expansion.coefficients[0])
        squares = graph.distances(X, np.array(expansion.centres)[weights > 0])
        log_weights: list[float] = np.log(weights[weights > 0]).tolist()
        logs = (squares * -expansion.gamma + log_weights).named("logs")
        top = graph.largest(logs)
        scores = graph.total((logs - top).map("Exp")).map("Log") + top - math.log(1 - expansion.intercepts[0])
    elif record.support == "distance":
        scores = _expansion(X, expansion) - graph.distances(X, np.array([record.mean])) * expansion.gamma
    else:
        scores = _expansion(X, expansion) - 1
    scores = scores.named("score")
    return (scores.map("Abs") <= record.boundary_width).choose(0, scores) - record.offset


def _expansion(X: Value, expansion: Expansion) -> Value:
    """D(x) of each program."""
    coefficients = np.transpose(expansion.coefficients)
    if not expansion.centres:  # the support picks columns, or is empty
        weights = np.zeros((X.width, len(expansion.intercepts)))
        weights[expansion.support] = coefficients
        return _affine(X, weights, expansion.intercepts)
    centres = np.array(expansion.centres)
    if expansion.kernel == "rbf":
        values = (X.graph.distances(X, centres) * -expansion.gamma).map("Exp")
    else:
        values = X.graph.product(X, centres.T)
    if expansion.kernel in ("poly", "sigmoid"):
        inner = values * expansion.gamma + expansion.coef0
        values = inner.map("Pow", expansion.degree) if expansion.kernel == "poly" else inner.map("Tanh")
    return _affine(values.named("kernel"), coefficients, expansion.intercepts)

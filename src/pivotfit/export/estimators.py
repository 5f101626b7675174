"""The steps of a prediction, from an estimator's record, as ONNX operations in double precision."""

import json
from collections.abc import Sequence

import numpy as np
from onnx import ModelProto, TensorProto

from pivotfit.arrays import Floats
from pivotfit.estimators.programs.ragona import ON_BOUNDARY
from pivotfit.export.graph import Graph
from pivotfit.storage.encoding import EncodedColumn
from pivotfit.storage.estimators import (
    ClassifierRecord,
    EstimatorRecord,
    Expansion,
    OneClassRecord,
    QuantilesRecord,
    RegressorRecord,
)
from pivotfit.storage.values import restored
from pivotfit.tables.cells.levels import YES_NO

_DECIMALS = 1e11  # a classifier rounds its decisions to this many parts of 1


def onnx_model(record: EstimatorRecord) -> ModelProto:
    names = record.columns or [f"x{place}" for place in range(record.features)]
    graph, metadata = Graph(names), {}
    X = _features(graph, record, names)
    match record:
        case RegressorRecord():
            graph.output("prediction", _regressions(graph, X, [record]))
        case QuantilesRecord():
            graph.output("prediction", _regressions(graph, X, record.models), width=len(record.models))
            metadata["quantiles"] = json.dumps(record.quantiles)
        case ClassifierRecord():
            _classify(graph, X, record)
            metadata["classes"] = json.dumps(restored(record.classes).tolist())
        case OneClassRecord():
            _detect(graph, X, record)
    return graph.model(record.estimator, metadata)


def _features(graph: Graph, record: EstimatorRecord, names: Sequence[str]) -> str:
    if record.encoding:
        parts = [_encoded(graph, column) for column in record.encoding]
    else:
        parts = [graph.input(name, np.float64) for name in names]
    X = graph("Concat", *parts, axis=1)
    return graph("Div", graph("Sub", X, record.scaling.mean), record.scaling.scale) if record.scaling else X


def _encoded(graph: Graph, column: EncodedColumn) -> str:
    if not column.levels:
        numbers = graph.input(column.name, np.float64)
        return graph("Where", graph("IsNaN", numbers), column.fill, numbers)
    spellings = _spellings(column)
    positions = graph(
        "LabelEncoder",
        graph("Squeeze", graph.input(column.name, object), [1]),
        domain="ai.onnx.ml",
        keys_strings=list(spellings),
        values_int64s=list(spellings.values()),
        default_int64=int(column.fill),
    )
    levels = np.arange(len(column.levels))[:, None]
    features = levels == column.indicators if column.indicators else levels
    return graph("Gather", features.astype(np.float64), positions)


def _spellings(column: EncodedColumn) -> dict[str, int]:
    """Each word's position. ONNX cannot trim text, and folds case only through locales, so variants are listed."""
    words = list(enumerate(column.levels))
    if column.kind == "yes_no":
        words += [(position, word) for word, position in YES_NO.items()]
    words += [(position, f"{word}.0") for position, word in words if word.isdecimal()]  # from a column of floats
    cases = (str.lower, str.upper, str.title, str.capitalize, str)  # the last, as written, prevails
    return {
        padding.format(case(word)): position
        for padding in (" {}", "{} ", "{}")
        for case in cases
        for position, word in reversed(words)
    }


def _affine(graph: Graph, X: str, weights: Floats | list[list[float]], offsets: Floats | list[float]) -> str:
    return graph("Add", graph("MatMul", X, weights), offsets)


def _regressions(graph: Graph, X: str, models: Sequence[RegressorRecord]) -> str:
    weights = np.transpose([model.coefficients for model in models])
    return _affine(graph, X, weights, [model.intercept for model in models])


def _classify(graph: Graph, X: str, record: ClassifierRecord) -> None:
    sums, programs = _expansion(graph, X, record.expansion, record.features), len(record.expansion.intercepts)
    rounded = graph("Div", graph("Round", graph("Mul", sums, _DECIMALS)), _DECIMALS)
    decisions = _zero_within(graph, sums, ON_BOUNDARY, rounded)
    if record.tie_breaks:
        decisions = graph("Add", decisions, record.tie_breaks)
    if programs == 1:
        codes = graph("Cast", graph("Greater", decisions, 0.0), to=TensorProto.INT64)
    else:
        codes = graph("ArgMax", decisions, axis=1)
    labels = np.array(restored(record.classes).tolist())
    labels = labels.astype(object) if labels.dtype.kind == "U" else labels
    graph.output("prediction", graph("Gather", labels, codes), labels.dtype)
    graph.output("decision", decisions, width=None if programs == 1 else programs)
    if record.calibration:
        logits = _affine(graph, decisions, record.calibration.weights, record.calibration.offsets)
        graph.output("probabilities", graph("Softmax", logits, axis=1), width=len(labels))


def _detect(graph: Graph, X: str, record: OneClassRecord) -> None:
    support: str | float = 1.0
    if record.support == "distance":
        support = graph("Mul", _squared_norms(graph, graph("Sub", X, record.mean)), record.expansion.gamma)
    scores = graph("Sub", _expansion(graph, X, record.expansion, record.features), support)
    decisions = graph("Sub", _zero_within(graph, scores, record.boundary_width, scores), record.offset)
    graph.output("prediction", graph("Where", graph("Less", decisions, 0.0), -1, 1), np.int64)
    graph.output("decision", decisions)


def _zero_within(graph: Graph, values: str, width: float, otherwise: str) -> str:
    return graph("Where", graph("LessOrEqual", graph("Abs", values), width), 0.0, otherwise)


def _expansion(graph: Graph, X: str, expansion: Expansion, features: int) -> str:
    """D(x), (rows, programs)."""
    if expansion.centres:
        values, weights = _kernel(graph, X, expansion), np.transpose(expansion.coefficients)
    else:  # the support picks columns, or is empty
        values, weights = X, np.zeros((features, len(expansion.intercepts)))
        weights[expansion.support] = np.transpose(expansion.coefficients)
    return _affine(graph, values, weights, expansion.intercepts)


def _kernel(graph: Graph, X: str, expansion: Expansion) -> str:
    """K(x, centre), (rows, centres)."""
    centres, gamma = np.array(expansion.centres), expansion.gamma
    if expansion.kernel == "rbf":
        # ‖x - c‖² = ‖x‖² - 2 x·c + ‖c‖², from an origin among the centres, or a column of years would lose its digits.
        origin = centres.mean(axis=0)
        X, centres = graph("Sub", X, origin), centres - origin
        cross = _affine(graph, X, -2 * centres.T, np.square(centres).sum(axis=1))
        return graph("Exp", graph("Mul", graph("Add", cross, _squared_norms(graph, X)), -gamma))
    products = graph("MatMul", X, centres.T)
    if expansion.kernel == "linear":
        return products
    inner = graph("Add", graph("Mul", products, gamma), expansion.coef0)
    return graph("Pow", inner, float(expansion.degree)) if expansion.kernel == "poly" else graph("Tanh", inner)


def _squared_norms(graph: Graph, X: str) -> str:
    return graph("ReduceSum", graph("Mul", X, X), [1])

"""Estimators as ONNX or C, which run without pivotfit. `steps` writes a prediction once, for both."""

import json
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pivotfit.errors import InputError, PivotfitError
from pivotfit.estimators.applying import Applied
from pivotfit.estimators.saving import record_of
from pivotfit.export.steps import outputs_of
from pivotfit.files import write_bytes, write_text
from pivotfit.loading import load
from pivotfit.names import printable


def export_onnx(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a model as ONNX. This needs the extra `pivotfit[onnx]`.

    The graph has an input of shape (rows, 1) for each column that the model reads: doubles with NaN for a gap, or
    words with "" for one. A date is a double of days since 1970. Columns without names are x0, x1 and so on.

    The outputs are `prediction`, then `decision` and `probabilities` where the estimator has them, and last
    `unknown_words` and `usable`. A row is not usable if a number is infinite, or missing where the model fills no gaps.

    Args:
        model: A fitted estimator, a pipeline that `save` takes, or a model file.
        path: The file to write.
    """
    model = _estimator(model)
    record, applied = record_of(model), Applied(model)
    if find_spec("onnx") is None:
        raise PivotfitError('Exporting needs the package onnx. Install pivotfit with its extra: "pivotfit[onnx]".')
    from pivotfit.export.onnx_graph import OnnxGraph

    graph = OnnxGraph(applied.columns or applied.reader.encoding_[:1] or [applied.any_column()])
    outputs = outputs_of(graph, record, [column.name for column in applied.columns])
    lists = {"classes": getattr(model, "classes_", None), "quantiles": getattr(record, "quantiles", None)}
    metadata = {name: json.dumps(list(map(_plain, own))) for name, own in lists.items() if own is not None}
    write_bytes(Path(path), graph.model(record.estimator, outputs, metadata).SerializeToString())


def export_c(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a model as one C99 file, which needs only libm.

    The functions are named after the file. In `m.c`, `m_predict(row)` takes the raw columns as doubles, in the order
    that the file's first comment lists, and `m_evaluate` also gives the decision values and the probabilities.
    `m_level` turns a word into its number.

    Args:
        model: A fitted estimator, a pipeline that `save` takes, or a model file.
        path: The file to write.
    """
    from pivotfit.export.c_file import c_source

    model = _estimator(model)
    record, applied = record_of(model), Applied(model)
    write_text(path, c_source(record, applied.reader.names_, applied.columns, Path(path).stem))


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value


def _estimator(model: Any) -> Any:
    if not isinstance(model, str | os.PathLike):
        return model
    if not hasattr(loaded := load(model), "fit"):
        raise InputError(
            f"{printable(model)} holds no estimator, and only those of classify, detect and regress can be exported. "
            "Score items with `pivotfit predict`, or put an objective into a program with `pivotfit optimize`."
        )
    return loaded

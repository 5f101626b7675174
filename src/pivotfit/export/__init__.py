"""Estimators as ONNX graphs, which run without pivotfit. Only `graph` and `estimators` need the optional `onnx`."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pivotfit.errors import InputError, PivotfitError
from pivotfit.loading import read_model
from pivotfit.storage.estimators import EstimatorRecord
from pivotfit.tables.names import printable
from pivotfit.tables.writing import write_bytes


def export_onnx(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, or the one in a model file, as ONNX. This needs the extra `pivotfit[onnx]`.

    The graph has an input of shape (rows, 1) for each column: doubles with NaN for a gap, or words with "" for one.
    Columns without names are x0, x1 and so on. The outputs are `prediction`, and then `decision` and `probabilities`
    where the estimator has them.
    """
    record = _record(model)
    if find_spec("onnx") is None:
        raise PivotfitError('Exporting needs the package onnx. Install pivotfit with its extra: "pivotfit[onnx]".')
    from pivotfit.export.estimators import onnx_model

    write_bytes(Path(path), onnx_model(record).SerializeToString())


def _record(model: Any) -> EstimatorRecord:
    from pivotfit.estimators.saving import record_of

    if not isinstance(model, str | os.PathLike):
        return record_of(model)
    if not isinstance(record := read_model(model), EstimatorRecord):
        raise InputError(
            f"{printable(model)} holds no estimator, and only those of classify, detect and regress export to ONNX. "
            "Score items with `pivotfit predict`, or put an objective into a program with `pivotfit optimize`."
        )
    return record

"""Export a model, and run it on a table as its user would: in onnxruntime, or compiled and loaded as a library."""

import ctypes
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pivotfit as pf


def column_of(table, name):
    column = pd.Series(table[:, int(name[1:])]) if isinstance(table, np.ndarray) else table[name]
    return (column - pd.Timestamp(0)) / pd.Timedelta(days=1) if column.dtype.kind == "M" else column


def in_onnx(model, table, folder):
    onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    pf.export_onnx(model, file := folder / "m.onnx")
    onnx.checker.check_model(file, full_check=True)
    session, inputs = onnxruntime.InferenceSession(file), {}
    for each in session.get_inputs():
        column, is_words = column_of(table, each.name), each.type == "tensor(string)"
        inputs[each.name] = (column.fillna("").astype(str).to_numpy(object) if is_words else column.to_numpy("f8"))[
            :, None
        ]
    return dict(zip((each.name.rstrip("_") for each in session.get_outputs()), session.run(None, inputs), strict=True))


def in_c(model, table, folder):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    folder = Path(tempfile.mkdtemp(dir=folder))  # a library is loaded only once under one path
    pf.export_c(model, folder / "m.c")
    strict = "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"
    subprocess.run(["cc", *strict, "-shared", "-fPIC", "m.c", "-lm", "-o", "m.so"], cwd=folder, check=True)
    library, source = ctypes.CDLL(folder / "m.so"), (folder / "m.c").read_text("utf-8")
    names = re.findall(r"^ \*   row\[\d+\]  (\w+)(.*)", source, re.MULTILINE)
    rows = np.array([numbers(library, place, column_of(table, name), note) for place, (name, note) in enumerate(names)])
    fields = re.findall(r"double (\w+)\[(\d+)\];", source.partition("} m_result")[0])
    results = np.zeros(len(table), dtype=[(name, "f8", int(width)) for name, width in fields])
    for place, row in enumerate(rows.T.copy()):
        library.m_evaluate(row.ctypes, results[place:].ctypes)
    outputs = {name: results[name][:, 0] if width == "1" else results[name] for name, width in fields}
    outputs["usable"] = outputs.pop("faults") == 0
    if "int m_predict" in source:
        codes = np.array([library.m_predict(row.ctypes) for row in rows.T.copy()])
        classes = getattr(model, "classes_", None)
        none = "" if classes is not None and classes.dtype.kind in "UO" else -1
        outputs["prediction"] = codes if classes is None else np.where(codes < 0, none, classes[codes])
    elif "double m_predict" in source:
        library.m_predict.restype = ctypes.c_double
        outputs["prediction"] = np.array([library.m_predict(row.ctypes) for row in rows.T.copy()])
    return outputs


def numbers(library, place, column, note):
    if column.dtype.kind in "iuf":
        return column.to_numpy("f8")
    if "not read" in note:
        return np.full(len(column), np.nan)
    library.m_level.restype = ctypes.c_double
    return np.array([library.m_level(place, str(word).encode()) for word in column.fillna("")])

"""`pivotfit export`: a saved estimator as ONNX or C."""

from pathlib import Path
from typing import Annotated

import typer

import pivotfit as pf
from pivotfit.cli.shared.status import tell
from pivotfit.errors import InputError
from pivotfit.files import check_outputs


def export(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A JSON file that --save wrote.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write: NAME.onnx or NAME.c.")],
) -> None:
    """Write a saved classifier, detector or regression as ONNX or C, to run without pivotfit.

    Both take the raw columns. The ONNX graph has an input of shape (rows, 1) for each column that the model reads,
    and needs the extra pivotfit[onnx]. The C99 file needs only libm, and its first comment says how to call it.

    Examples:
      pivotfit export model.json model.onnx
      pivotfit export model.json model.c
    """
    if (suffix := file.suffix.lower()) not in (".onnx", ".c"):
        raise InputError(f"{file}: the name must end in .onnx or .c, which sets the format. The model comes first.")
    check_outputs([model], file)
    (pf.export_c if suffix == ".c" else pf.export_onnx)(model, file)
    tell(f"Wrote the {'C code' if suffix == '.c' else 'graph'} to {file}")

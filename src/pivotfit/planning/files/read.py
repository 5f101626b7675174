"""Open the planner's program."""

import gzip
import os
import warnings
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from pivotfit.errors import InputError, Option, PivotfitWarning
from pivotfit.files import expanded
from pivotfit.names import quoted
from pivotfit.planning.files.lp import read_lp
from pivotfit.planning.files.mps import read_mps
from pivotfit.planning.models import from_model
from pivotfit.planning.program import TRY_LATIN_1, NamedProgram, from_arrays

ProgramLike: TypeAlias = Any  # a path, SciPy's arrays, or the model of a library that need not be installed

_READERS = {".mps": read_mps, ".lp": read_lp}


def read_program(program: ProgramLike, encoding: str = "utf-8") -> NamedProgram:
    """An MPS file, an LP file in CPLEX's format, a library's model, or the arguments of `scipy.optimize.linprog`."""
    if isinstance(program, Mapping):
        return from_arrays(program)
    if not isinstance(program, str | os.PathLike):
        if model := from_model(program):
            return model
        raise InputError(
            f"Expected an LP or MPS file, or a highspy, Pyomo or PuLP model, not {type(program).__name__}."
        )
    path = Path(program)
    reader = _READERS.get(Path(path.name.lower().removesuffix(".gz")).suffix)
    if reader is None:
        raise InputError(f"{path}: the name must end in .mps, .lp, .mps.gz or .lp.gz, to tell the format.")
    named = reader(_text(path, encoding), str(path))
    if not named.columns:
        raise InputError(f"{path} has no columns. Check that the whole program was written.")
    if (infinite := np.flatnonzero(~np.isfinite(named.program.cost))).size:
        raise InputError(f"{path}: the cost of {quoted(named.columns[infinite[0]])} is infinite. Give a number.")
    columns, rows = (tuple(map(_spelt_out, names)) for names in (named.columns, named.rows))
    if columns == named.columns:
        return replace(named, rows=rows)
    remark = f"{path} has names that are not in {encoding}, so some letters are shown by their codes. "
    warnings.warn(PivotfitWarning(remark, *TRY_LATIN_1), stacklevel=3)
    return replace(named, columns=columns, rows=rows, has_undecoded_names=True)


def _spelt_out(name: str) -> str:
    """With a code such as \\xe9 for each byte that could not be decoded."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _text(path: Path, encoding: str) -> str:
    try:
        content = expanded(path).read_bytes()
        content = gzip.decompress(content) if path.suffix.lower() == ".gz" else content
        text = content.decode(encoding, errors="surrogateescape")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from error
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as {quoted(encoding)}. Check ", Option("encoding"), ".") from error
    if "\0" in text:
        raise InputError(f"{path} is not text in {encoding}. Unpack it, or try ", Option("encoding", "utf-16"), ".")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

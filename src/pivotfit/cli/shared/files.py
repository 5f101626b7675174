"""Check output paths before the work starts."""

import os
from collections.abc import Iterable
from pathlib import Path

from pivotfit.errors import InputError
from pivotfit.tables.names import expanded
from pivotfit.tables.writing import check_table_name


def check_outputs(inputs: Iterable[Path | None], *files: Path | None, table: Path | None = None) -> None:
    """Refuse outputs that cannot be written, or would overwrite an input or one another. None stands for no file."""
    if table:
        check_table_name(table)
    taken = {expanded(path).resolve(): "an input" for path in inputs if path}
    for path in filter(None, (*files, table)):
        real = expanded(path).resolve()
        if real in taken:
            raise InputError(f"{path} is also {taken[real]} of this command. Choose another name for the output.")
        if real.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        if not expanded(path).parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {path.parent}. Create it first.")
        needed = [real.parent] if not expanded(path).exists() else [real, real.parent] if real.is_file() else [path]
        if not all(os.access(place, os.W_OK) for place in needed):
            raise InputError(f"{path} cannot be written: permission denied. Choose another place.")
        taken[real] = "another output"

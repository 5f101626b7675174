"""Check output paths before the work starts, and write each file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from pivotfit.errors import InputError


def expanded(path: str | os.PathLike[str]) -> Path:
    """`path` with a leading ~ as the home folder. `Path.expanduser` raises on a name such as ~$data.xlsx."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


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


def check_table_name(path: Path) -> None:
    if path.suffix.lower() in (".xlsm", ".xlsb", ".xls", ".ods"):
        raise InputError(f"{path}: tables are written as .csv, .tsv, .xlsx or .parquet. Choose one of those.")


def write_text(path: str | os.PathLike[str], text: str) -> None:
    write_bytes(Path(path), text.encode())


def write_bytes(path: Path, data: bytes) -> None:
    """Write beside `path`, then rename, so that a failure leaves any earlier file as it was."""
    path = expanded(path)
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(data)
        return
    target = path.resolve()
    draft = target.with_name(f".pivotfit-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)

"""What every model file shares: `{"format": "pivotfit", "kind": ..., "version": ..., "model": {...}}`."""

import json
import os
from collections.abc import Iterable
from typing import Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

from pivotfit.errors import InputError
from pivotfit.files import expanded, write_text
from pivotfit.names import printable, quoted, shortened

MAX_MODEL_BYTES = 256 * 2**20


class Record(BaseModel):
    """A part of a model file: exact types, finite numbers and no unknown keys."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, extra="forbid", frozen=True, defer_build=True)


class ModelRecord(Record):
    """A whole model. Raise `version` when the fields change."""

    kind: ClassVar[str]
    version: ClassVar[int] = 1


def require(holds: bool, fault: str) -> None:
    """For a record's validator: the file is damaged unless this holds."""
    if not holds:
        raise ValueError(fault)


AnyModel = TypeVar("AnyModel", bound=ModelRecord)


class _Envelope(Record):
    model_config = ConfigDict(extra="ignore")  # so that a newer file is reported as newer, not as damaged

    format: Literal["pivotfit"]
    kind: str
    version: PositiveInt
    model: Any = None


def write_record(path: str | os.PathLike[str], record: ModelRecord) -> None:
    envelope = _Envelope(
        format="pivotfit", kind=record.kind, version=record.version, model=record.model_dump(mode="json")
    )
    text = envelope.model_dump_json(indent=1) + "\n"
    if len(text.encode()) > MAX_MODEL_BYTES:
        raise InputError(f"The model needs more than {MAX_MODEL_BYTES // 2**20} MiB, which is the limit for its file.")
    write_text(path, text)


def read_record(path: str | os.PathLike[str], kinds: Iterable[type[AnyModel]]) -> AnyModel:
    """The model in `path`, as the one of `kinds` that the file names."""
    source = printable(path)
    with expanded(path).open("rb") as file:
        data = file.read(MAX_MODEL_BYTES + 1)
    if len(data) > MAX_MODEL_BYTES:
        raise InputError(
            f"{source} is larger than {MAX_MODEL_BYTES // 2**20} MiB, which is the limit for a model file."
        )
    envelope = _open_envelope(source, data.removeprefix(b"\xef\xbb\xbf"))
    record = next((kind for kind in kinds if kind.kind == envelope.kind), None)
    if record is None:
        raise InputError(
            f"{source} holds a model of the unknown kind {quoted(envelope.kind)}. Upgrade pivotfit, or save it again."
        )
    if envelope.version > record.version:
        raise InputError(
            f"{source} comes from a newer pivotfit: it has version {shortened(envelope.version)}, and this one reads "
            f"up to {record.version}. Upgrade pivotfit."
        )
    try:
        return record.model_validate_json(json.dumps(envelope.model))
    except ValidationError as error:
        raise _damaged(source, error) from None


def _open_envelope(source: str, data: bytes) -> _Envelope:
    try:
        return _Envelope.model_validate_json(data)
    except ValidationError as error:
        if b'"pivotfit"' in data and error.errors()[0]["loc"] != ("format",):
            raise _damaged(source, error) from None
        raise InputError(f"{source} is not a pivotfit model. Give a JSON file that --save or save() wrote.") from None


def damaged(path: object, fault: str) -> InputError:
    return InputError(f"{printable(path)} is damaged ({shortened(fault, 260)}). Restore it, or save the model again.")


def _damaged(source: str, error: ValidationError) -> InputError:
    fault = error.errors()[0]
    where = shortened(".".join(map(str, fault["loc"])))
    return damaged(source, (where + ": " if where else "") + fault["msg"].removeprefix("Value error, "))

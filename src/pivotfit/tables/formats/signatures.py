"""Name a file that is of another format than its name says, so that a refusal gives the true cause."""

from pathlib import Path

from pivotfit.errors import InputError
from pivotfit.tables.options import WORKBOOK_SUFFIXES

_EXPORT = "Export its table as CSV."

# How a format starts, what it is, the suffixes under which it is read, and the remedy otherwise.
_FORMATS: tuple[tuple[tuple[bytes, ...], str, tuple[str, ...], str], ...] = (
    (
        (b"PK\x03\x04",),
        "a workbook or a zip archive",
        WORKBOOK_SUFFIXES,
        "End a workbook's name in .xlsx, or unpack an archive.",
    ),
    ((b"\xd0\xcf\x11\xe0",), "an old Excel workbook", WORKBOOK_SUFFIXES, "End its name in .xls."),
    ((b"PAR1\x15",), "a Parquet file", (".parquet", ".pq"), "End its name in .parquet."),
    ((b"\x1f\x8b", b"BZh91", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf"), "compressed", (), "Unpack it first."),
    (
        (b'{"', b'[{"', b"{\n", b"[\n", b"{\r", b"[\r"),
        "JSON",
        (".json", ".jsonl", ".ndjson"),
        "If it holds a table, end its name in .jsonl.",
    ),
    ((b"<?xml", b"<!DOCTYPE", b"<!doctype", b"<html", b"<HTML", b"<table"), "a web page or XML", (), _EXPORT),
    ((b"SQLite format 3\0",), "an SQLite database", (), _EXPORT),
    ((b"%PDF-",), "a PDF", (), _EXPORT),
    ((b"{\\rtf",), "rich text", (), "Save it as plain text."),
    ((b"@relation", b"@RELATION"), "an ARFF file", (), _EXPORT),
    (
        (b"ARROW1\0", b"\x89HDF", b"\x93NUMPY", b"\x80\x04\x95", b"\x80\x05\x95", b"$FL2", b"<stata_dta>"),
        "another program's data file",
        (),
        _EXPORT,
    ),
)


def check_format(path: Path, source: str) -> None:
    if not path.is_file():  # a pipe can be read only once
        return
    with path.open("rb") as file:
        start = file.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
    if path.name.startswith("~$") and path.suffix.lower() in WORKBOOK_SUFFIXES and not start.startswith(b"PK"):
        raise InputError(
            f"{source} is the lock file that Excel keeps beside an open workbook. Name the workbook itself."
        )
    if path.suffix.lower() == ".xlsb":
        raise InputError(f"{source} is a binary workbook. Save it as .xlsx.")
    for signatures, kind, suffixes, remedy in _FORMATS:
        if start.startswith(signatures) and path.suffix.lower() not in suffixes:
            raise InputError(f"{source} is {kind}. {remedy}")

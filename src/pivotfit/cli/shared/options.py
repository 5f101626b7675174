"""The options that commands share, so that a flag means the same everywhere. Importing this loads nothing heavy."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import typer

from pivotfit.errors import InputError

T = TypeVar("T")

Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Report = Annotated[Path | None, typer.Option("--report", metavar="FILE", help="Write a self-contained HTML report.")]
Save = Annotated[Path | None, typer.Option("--save", metavar="FILE", help="Save the model as JSON, for `predict`.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", metavar="FILE", help="Write all tables (.xlsx), or the main one (.csv, .tsv, .parquet)."),
]

Encoding = Annotated[
    str, typer.Option("--encoding", metavar="NAME", help="The encoding of text files, such as cp1252 or utf-16.")
]
Sheet = Annotated[str | None, typer.Option("--sheet", metavar="NAME", help="The sheet to read from a workbook.")]
Decimal = Annotated[
    str | None, typer.Option("--decimal", metavar=".|,", help="The decimal mark, where the numbers leave it open.")
]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None,
    typer.Option("--date-order", help="Whether the day or the month comes first, where the dates leave it open."),
]
Id = Annotated[str | None, typer.Option("--id", metavar="NAME", help='The column of ids, if it is not "id".')]
Columns = Annotated[
    list[str] | None, typer.Option("--columns", metavar="NAMES", help="Use only these columns, separated by commas.")
]
Ignore = Annotated[
    list[str] | None, typer.Option("--ignore", metavar="NAMES", help="Leave out these columns, separated by commas.")
]
Minimize = Annotated[
    list[str] | None,
    typer.Option("--minimize", metavar="NAMES", help="The metrics where less is better, separated by commas."),
]
Maximize = Annotated[
    list[str] | None,
    typer.Option("--maximize", metavar="NAMES", help="The metrics where more is better, whatever the answers say."),
]
Grades = Annotated[
    str | None,
    typer.Option(
        "--grades",
        metavar="WORDS",
        help='Your scale: its words from "no difference" upwards (same,better,much better), each word with its signed '
        "grade (A=1,B=-1), or its ends around a middle (1-5 if 5 favours the left item, 5-1 if 1 does).",
    ),
]
Levels = Annotated[
    list[str] | None,
    typer.Option(
        "--levels",
        metavar="NAME=WORDS",
        help="A column's levels in order, worst first, as in safety=low,medium,high; or zone=unordered for codes "
        "that have no order. Repeat it for other columns.",
    ),
]
Roles = Annotated[
    list[str] | None,
    typer.Option(
        "--role",
        metavar="ROLE=NAME",
        help="The column of the answers for a role, as in expert=id. The roles are expert, question, option, choice, "
        "available, rank, count, left, right, winner, loser and grade.",
    ),
]
Codes = Annotated[
    list[str] | None,
    typer.Option("--codes", metavar="CODE=OPTION", help="The option that each choice stands for, as in 1=car,2=bus."),
]
NoHeader = Annotated[
    bool, typer.Option("--no-header", help='The first row is data. The columns are "column 1", "column 2" and so on.')
]
DropIncomplete = Annotated[
    bool, typer.Option("--drop-incomplete", help="Leave out the items that have gaps, and the answers on them.")
]

PricesIn = Annotated[
    str | None,
    typer.Option("--prices-in", metavar="METRIC", help="Say what each metric and step is worth in units of this one."),
]
Level = Annotated[str, typer.Option("--level", metavar="SHARE", help="The confidence of the intervals: 0.9 or 90%.")]
Top = Annotated[
    int | None,
    typer.Option("--top", min=1, metavar="N", help="Rows of each long list to print.  [default: 10; with --json, all]"),
]

Seed = Annotated[int, typer.Option("--seed", min=0, max=2**32 - 1, metavar="N", help="Fixes every random choice.")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", metavar="N", help="Folds or resamples to run at once; -1 uses every core.")
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run folds and resamples on this Dask scheduler's workers."),
]


@dataclass(frozen=True, kw_only=True)
class Showing:
    """Where a command's result goes. A parameter whose type is a dataclass stands for all the flags in it."""

    as_json: Json = False
    report: Report = None
    output: Output = None


@dataclass(frozen=True, kw_only=True)
class TableFile:
    """How to read a table."""

    id_column: Id = None
    columns: Columns = None
    ignore: Ignore = None
    no_header: NoHeader = False
    encoding: Encoding = "utf-8"
    decimal: Decimal = None
    date_order: DateOrder = None
    sheet: Sheet = None

    def arguments(self) -> dict[str, Any]:
        """The same, as the library's readers take it."""
        return {
            "id": self.id_column,
            "columns": names(self.columns),
            "ignore": names(self.ignore),
            "header": not self.no_header,
            "encoding": self.encoding,
            "decimal": self.decimal,
            "sheet": self.sheet,
        } | ({"date_order": self.date_order} if self.date_order else {})


@dataclass(frozen=True, kw_only=True)
class Reading(TableFile):
    """How to read a table whose columns no saved model describes yet."""

    levels: Levels = None

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"levels": ordered_levels(self.levels)}


@dataclass(frozen=True, kw_only=True)
class Choices:
    """How to read a table of answers or choices."""

    roles: Roles = None
    codes: Codes = None

    def arguments(self) -> dict[str, Any]:
        roles = _once("--role", assignments("--role", self.roles, "expert=id"))
        codes = _once("--codes", assignments("--codes", self.codes, "1=car,2=bus"))
        return {name: pairs for name, pairs in {"roles": roles, "codes": codes}.items() if pairs}


@dataclass(frozen=True, kw_only=True)
class Spreading:
    jobs: Jobs = None
    scheduler: Scheduler = None


def names(values: Iterable[str] | None) -> tuple[str, ...]:
    """The names in a repeatable option. Commas separate them, except within double quotes."""
    import csv

    rows = csv.reader((" ".join(value.splitlines()) for value in values or ()), skipinitialspace=True)
    return tuple(name.strip() for row in rows for name in row if name.strip())


def fraction(text: str) -> float:
    """As 0.25 or 25%."""
    return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)


def share(flag: str, text: str) -> float:
    """A fraction between 0 and 1."""
    with suppress(ValueError):
        if 0 < (value := fraction(text)) < 1:
            return value
    raise InputError(f"{flag} takes a share between 0 and 1, such as 0.25 or 25%, not {text!r}.")


def assignments(flag: str, values: Iterable[str] | None, example: str) -> list[tuple[str, str]]:
    """The pairs in an option of the form NAME=VALUE,NAME=VALUE."""
    pairs = [entry.rpartition("=") for entry in names(values)]
    if not all(name.strip() and value.strip() for name, _, value in pairs):
        raise InputError(f"{flag} takes NAME=VALUE, as in {flag} {example}.")
    return [(name.strip(), value.strip()) for name, _, value in pairs]


def _once(flag: str, pairs: Sequence[tuple[str, T]]) -> dict[str, T]:
    if repeated := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise InputError(f'{flag} names "{repeated[0]}" twice. Give each one once.')
    return dict(pairs)


def ordered_levels(values: Iterable[str] | None) -> dict[str, tuple[str, ...]]:
    entries = [value.partition("=") for value in values or ()]
    if not all(name.strip() and words.strip() for name, _, words in entries):
        raise InputError("--levels takes a column and its levels, worst first, as in --levels safety=low,medium,high.")
    return _once("--levels", [(name.strip(), names([words])) for name, _, words in entries])


def grade_scale(text: str | None) -> Sequence[str] | dict[str, int] | None:
    """The scale that --grades names."""
    if text is None:
        return None
    if "=" not in text:
        return names([text])
    example = "1=-1,2=0,3=1"
    pairs = _once("--grades", assignments("--grades", [text], example))
    try:
        return {word: int(grade) for word, grade in pairs.items()}
    except ValueError:
        raise InputError(f"--grades gives each word a whole number, as in --grades {example}.") from None

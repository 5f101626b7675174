"""What a user can say about a table, and how large a table may be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from pivotfit.errors import InputError, Option
from pivotfit.tables.columns import Column

MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
MAX_GRADE = 100
MAX_LEVELS = 100
MAX_FILE_BYTES = 2 * 2**30
MAX_WORKBOOK_BYTES = 200 * 2**20  # a workbook is zipped, and is unpacked whole

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

DateOrder: TypeAlias = Literal["dmy", "mdy"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    encoding: str = "utf-8"  # of a text file
    sheet: str | None = None  # of a workbook
    decimal: str | None = None  # "." or ","; None leaves it to the numbers themselves
    date_order: DateOrder | None = None  # of dates such as 01/02/2024; None leaves it to the dates themselves
    id: str | None = None  # the column that names the rows
    columns: Sequence[str] = ()  # the only metrics or features to use
    traits: Sequence[str] = ()  # columns of a table of choices to keep, though all options of a question share them
    ignore: Sequence[str] = ()  # columns to leave out
    grades: Sequence[str] | Mapping[str, int] | None = None  # words from grade 0 up, their grades, or "1-5"
    levels: Mapping[str, Sequence[object]] | None = None  # by column, worst first
    known: Sequence[Column] = ()  # as a survey or an objective has them; `levels` and the table's own orders come first
    roles: Mapping[str, str] | None = None  # the column of the answers for each role
    codes: Mapping[Any, str] | None = None  # the option that each code in a table of choices stands for
    inapplicable: Mapping[str, Sequence[str]] | None = None  # by metric, the options that a model knows to lack it
    header: bool = True  # without one, the columns are "column 1", "column 2" and so on
    drop_incomplete: bool = False  # leave out the items that have gaps, and their answers

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f'The decimal mark is "." or ",", not {self.decimal!r}.')
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(Option("date_order"), f' is "dmy" or "mdy", not {self.date_order!r}.')
        examples = {"levels": {"safety": ["low", "high"]}, "roles": {"expert": "id"}, "codes": {1: "car", 2: "bus"}}
        for option, example in examples.items():
            if not isinstance(getattr(self, option), Mapping | None):
                raise InputError(Option(option), " takes a mapping, as in ", Option(option, example), ".")
        for option in ("columns", "ignore"):
            if isinstance(name := getattr(self, option), str):
                object.__setattr__(self, option, (name,))


DEFAULTS = ReadOptions()


def check_size(source: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{source} has more than {MAX_ROWS:,} rows, which is the limit. Use a sample of them.")
    if columns > MAX_COLUMNS:
        raise InputError(f"{source} has more than {MAX_COLUMNS:,} columns, which is the limit. Remove some.")

"""What a report says, as plain data. Wherever blocks or facts are listed, None stands for one that does not apply.

Any text may be `Words`, whose options are then spelt as the reader types them: as arguments, or as flags.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from pivotfit.errors import Option

if TYPE_CHECKING:
    import matplotlib.figure

Columns: TypeAlias = Mapping[str, Any]  # a list or an array under each name

PAGE_ROWS = 500  # of a table on a page; a subject need not make more


class Rerun:
    """The options that give one model. It may be a cell, a `Code`, or a value in a document's `data`.

    Python shows `lam=0.1, C=1`. The command line shows the running command with these flags, and without those
    of the options in `without`, such as the ones that only steer a search.
    """

    def __init__(self, *options: Option, without: Iterable[str] = ()) -> None:
        self.options, self.without = options, tuple(without)

    def __str__(self) -> str:
        return ", ".join(map(str, self.options))


@dataclass(frozen=True)
class Text:
    text: str
    aside: bool = False  # in small print


@dataclass(frozen=True)
class Explanation:
    """How to read what follows. A page has room for it, and a terminal leaves it out."""

    text: str


@dataclass(frozen=True)
class Finding:
    text: str
    warning: bool = False
    topic: str = ""


@dataclass(frozen=True)
class Code:
    """A formula or a command, to be copied. It is never folded."""

    text: str | Rerun
    title: str = ""


@dataclass(frozen=True)
class Table:
    """Numbers are rounded and set to the right. A column that is None does not apply."""

    columns: Mapping[str, Any]
    title: str = ""
    _: KW_ONLY
    most: int | None = None  # rows on a terminal; a page shows these or `PAGE_ROWS`, whichever is more
    total: int = 0  # rows of the whole table, if `columns` holds only the first ones
    bars: str | None = None  # this column holds shares from 0 to 1
    grouped: bool = False  # the first column names groups of rows; each name is shown once, and nothing scrolls

    @property
    def header(self) -> list[str]:
        return [name for name, cells in self.columns.items() if cells is not None]

    def rows(self, most: int | None) -> tuple[list[tuple[Any, ...]], int]:
        """The first `most` rows, and how many that leaves out."""
        every = [cells for cells in self.columns.values() if cells is not None]
        rows = list(zip(*(cells[:most] for cells in every), strict=True))
        if self.grouped:
            rows = [("" if at and row[0] == rows[at - 1][0] else row[0], *row[1:]) for at, row in enumerate(rows)]
        return rows, max(self.total, len(every[0])) - len(rows)


@dataclass(frozen=True)
class Figure:
    """Only a page has figures, and only a page calls `draw`, which starts with `figures.new_figure`."""

    draw: "Callable[[], matplotlib.figure.Figure]"
    description: str  # for a reader who cannot see it
    caption: str = ""
    dense: bool = False  # it has thousands of marks, which become pixels


@dataclass(frozen=True)
class Interactive:
    """A part of a page with its own style and script: a Jinja template under `reports/`, and what it is given."""

    template: str
    context: Mapping[str, object]


@dataclass(frozen=True)
class PageOnly:
    """Blocks that only a page shows. They are not made until it does."""

    make: "Callable[[], Iterable[Block | None]]"


Block: TypeAlias = Text | Explanation | Finding | Code | Table | Figure | Interactive | PageOnly


@dataclass(frozen=True)
class Section:
    """A section with nothing to show is left out. An empty title continues what is above."""

    title: str
    blocks: Sequence[Block | None]


@dataclass(frozen=True)
class Document:
    title: str
    _: KW_ONLY
    headline: str  # the answer, in a sentence or two
    subtitle: str = ""  # what it was made from
    facts: Sequence[tuple[str, object] | None] = ()  # the main figures, each as its label and its value
    sections: Sequence[Section | None] = ()
    data: Callable[[], Mapping[str, object]] = dict  # makes the JSON; arrays, dataclasses and NaN are fine in it
    sheets: Mapping[str, Callable[[], Columns]] = field(default_factory=dict)  # whole tables, for a workbook
    main_sheet: str | None = None  # the one that a CSV gets, if not the first


def records(columns: Columns) -> list[dict[str, object]]:
    """A table as JSON has it: an object for each row."""
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

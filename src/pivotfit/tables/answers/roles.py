"""Which column of the answers plays which role, and the names that only give an option's place."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import product, takewhile
from string import ascii_lowercase

from pivotfit.errors import InputError, Option
from pivotfit.names import folded, listed, quoted
from pivotfit.tables.answers.marks import AVAILABILITY
from pivotfit.tables.cells.counters import has_row_name
from pivotfit.tables.cells.ids import as_text
from pivotfit.tables.cells.levels import level_key
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.table import RawColumn, Table

_EXPERTS = ("expert", "expert id", "rater", "judge", "annotator", "respondent", "respondent id", "participant")
_QUESTIONS = ("question", "question id", "qid", "task", "task id", "choice set", "set", "chid", "situation")
USUAL_NAMES = {
    "expert": (*_EXPERTS, "resp id"),
    "question": (*_QUESTIONS, "obs id", "ques", "choice task", "choice situation"),
    "option": ("option", "alternative", "alt", "item", "item id", "option id", "alternative id", "alt id"),
    "available": AVAILABILITY,
    "choice": ("choice", "chosen", "selected", "picked", "preferred", "preference"),
    "rank": ("rank", "ranking"),
    "count": ("count", "counts", "n", "frequency", "freq", "wins", "votes"),
    "left": ("left",),
    "right": ("right",),
    "winner": ("winner", "winner id"),
    "loser": ("loser", "loser id"),
    "grade": ("grade",),
}

_NOUNS = ("model", "item", "option", "alternative", "alt", "id", "player", "team", "candidate", "plan", "product", "")
_SERIES = (("left", "right"), tuple(ascii_lowercase), tuple(map(str, range(1, 100))), ("first", "second", "third"))
_PLACES = {word: place for series in (*_SERIES, "lr", "xyz") for place, word in enumerate(series, start=1)}
_PLACED = re.compile(rf"(?:{'|'.join(_NOUNS)}|choice|profile) ?({'|'.join(_PLACES)}|[0-9]{{1,9}})")


class Roles:
    """Finds the columns by their roles, and remembers which ones have been used."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table = table
        self.given: dict[str, RawColumn] = {}
        for role, name in (options.roles or {}).items():
            if folded(role) not in USUAL_NAMES:
                raise InputError(Option("roles"), f" has no role {quoted(role)}. Choose from: {listed(USUAL_NAMES)}.")
            if folded(role) != "available" or table.has(name):  # in a wide table it names a column for each option
                self.given[folded(role)] = table.require(name, "Check ", Option("roles"), ".")
        self.availability = {folded(role): name for role, name in (options.roles or {}).items()}.get("available")
        self._codes = {level_key(code): str(name).strip() for code, name in (options.codes or {}).items()}
        self._spelt = {re.sub("[ .-]", "", folded(column.name)): column.name for column in reversed(table.columns)}
        self._ignored = {folded(name) for name in options.ignore}
        self.used: list[RawColumn] = []
        self.notes: list[str] = []  # on how the layout was read
        self.count: RawColumn | None = None  # how often each row counts; the layout decides which column that is

    def find(self, role: str, *names: str) -> RawColumn | None:
        """The column given for `role`, else the one with its usual name, or with one of `names` if there are any."""
        return self.given.get(role) or self.named(*(names or USUAL_NAMES[role]))

    def named(self, *names: str) -> RawColumn | None:
        """The first of these columns that has values, and no other role. "respID" and "resp.id" are "resp id"."""
        columns = filter(None, (self.table.find(name, self._spelt.get(name.replace(" ", ""), name)) for name in names))
        return next((column for column in columns if self.is_free(column) and not column.is_empty), None)

    def is_free(self, column: RawColumn) -> bool:
        return column not in self.given.values() and folded(column.name) not in self._ignored

    def use(self, *columns: RawColumn | None) -> None:
        self.used += [column for column in dict.fromkeys(columns) if column and column not in self.used]

    def unused(self) -> list[RawColumn]:
        columns = (column for column in self.table.columns if column not in self.used and self.is_free(column))
        return [column for column in columns if not column.is_empty and not has_row_name(column)]

    def choice(self) -> RawColumn | None:
        """The column that names the chosen option."""
        return self.given.get("choice") or self.find("winner") or self.find("choice")

    def option_named(self, code: str) -> str:
        """The name that the user gives to a code, or else the code."""
        return self._codes.get(level_key(code), code)

    def decoded(self, column: RawColumn) -> RawColumn:
        """A column of options, with their names in place of their codes."""
        if not self._codes:
            return column
        text = as_text(column.cells)
        names = {cell: self.option_named(cell) for cell in text.drop_nulls().unique()}
        return replace(column, cells=text.replace(names), originals=None, numbers=None)

    def winner_and_loser(self) -> list[RawColumn]:
        winner, loser = self.find("winner"), self.find("loser")
        return [winner, loser] if winner and loser else []

    def sides(self) -> list[RawColumn]:
        """The columns that name a row's options: left and right, model_a and model_b, option_1 to option_4."""
        if (left := self.find("left")) and (right := self.find("right")):
            return [left, right]
        # Beside a winner and a loser, columns such as "a" and "b" are about something else.
        nouns = filter(None, _NOUNS) if self.winner_and_loser() else _NOUNS
        for noun, series in product(nouns, _SERIES):
            found = (self.named(*joined(noun, place)) for place in series)
            if len(columns := [*filter(None, takewhile(bool, found))]) > 1:
                return columns
        return []


def joined(noun: str, place: str) -> tuple[str, ...]:
    """The ways to name a column after both."""
    return f"{noun} {place}", f"{noun}{place}", f"{noun}.{place}", f"{place} {noun}"


def place_of(name: object) -> int | None:
    """1 for A, 1, left or "option A", 2 for B and so on; None for a name such as "train"."""
    found = _PLACED.fullmatch(folded(name).removesuffix(".0"))
    return None if found is None else int(found[1]) if found[1].isdigit() else _PLACES[found[1]]


def are_anonymous(names: Iterable[str]) -> bool:
    """Whether the options' names only give their places. The sizes S, M and L are names of their own."""
    names = list(names)
    places = {place_of(name) for name in names}
    return all(name.isdigit() for name in names) or places in ({*range(len(places))}, {*range(1, len(places) + 1)})

"""MPS files, free or fixed. A line is either understood or refused.

HiGHS's reader is not used, because it changes programs without a word: it misses most ways to state the sense and the
objective row, takes LAZYCONS for a row, and drops every column from one called "name" onwards.
"""

import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.sparse import csc_array

from pivotfit.errors import InputError, PivotfitWarning
from pivotfit.lp.program import Program
from pivotfit.names import listed, quoted
from pivotfit.planning.program import SEMI_CONTINUOUS, NamedProgram, Sense

_INFINITE = 1e20  # writers spell infinity as 1e20, 1e21, 1e30 or 1e100
_FIXED_FIELDS = (1, 3), (4, 12), (14, 22), (24, 36), (39, 47), (49, 61)
_BEYOND_LINEAR = {
    *("QUADOBJ", "QMATRIX", "QSECTION", "QCMATRIX", "CSECTION"),
    *("SOS", "SETS", "INDICATORS", "GENCONS", "PWLOBJ", "SCENARIOS"),
}
# The lower and upper bound that each type sets: a number, the line's own value, or None to leave it.
_GIVEN = math.nan
_BOUNDS = {
    "LO": (_GIVEN, None),
    "LI": (_GIVEN, None),
    "UP": (None, _GIVEN),
    "UI": (None, _GIVEN),
    "FX": (_GIVEN, _GIVEN),
    "FR": (-math.inf, math.inf),
    "MI": (-math.inf, None),
    "PL": (None, math.inf),
    "BV": (0.0, 1.0),
}


def read_mps(text: str, source: str) -> NamedProgram:
    try:
        content = _Content(text, source, str.split)
    except InputError as error:
        try:  # only fixed columns can hold a name with a space
            content = _Content(text, source, _fixed_fields)
        except InputError:
            raise error from None
    named = content.program()
    if "*<meta origsense='MIN'>" in text:  # lp_solve gives the constant of a minimum the opposite of the usual sign
        return replace(named, program=replace(named.program, offset=0.0 - named.program.offset))
    return named if content.sense else _with_writers_sense(named, text)


def _with_writers_sense(named: NamedProgram, text: str) -> NamedProgram:
    """What the comments at the top say of a file that has no OBJSENSE."""
    comments = re.split(r"^ROWS", text, maxsplit=1, flags=re.MULTILINE)[0]
    if re.search(r"^\*\s*SENSE:\s*Max", comments, re.MULTILINE | re.IGNORECASE):  # PuLP
        return replace(named, sense="max")
    if "*<meta origsense='MAX'>" in comments:  # lp_solve negates the costs of a maximum, but not its constant
        return named.negated_to_maximum()
    if re.search(r"^\* Non-zeros:.*\n\* Format: +(Free|Fixed) MPS", comments, re.MULTILINE):
        return replace(named, sense_lost_by="GLPK")
    return replace(named, sense_lost_by="CPLEX") if comments.startswith("* ENCODING=") else named


def _fixed_fields(line: str) -> list[str]:
    if any(line[end:start].strip() for (_, end), (start, _) in pairwise(_FIXED_FIELDS)):
        raise ValueError("the fields are not in their columns")
    return [field for start, end in _FIXED_FIELDS if (field := line[start:end].strip())]


def _number(text: str) -> float:
    with suppress(ValueError):
        value = float(text.replace("D", "e").replace("d", "e"))  # Fortran writes 1D3
        if not math.isnan(value):
            return value if abs(value) < _INFINITE else math.copysign(math.inf, value)
    raise ValueError(f"expected a number, found {quoted(text)}")


class _Content:
    """What the sections of one file hold. The method for a section takes a line's fields, and raises ValueError."""

    def __init__(self, text: str, source: str, split: Callable[[str], list[str]]) -> None:
        self.source = source
        self.sense: Sense | None = None
        self.objective: str | None = None
        self.kinds: dict[str, str] = {}  # of each row: N, L, G or E
        self.entries: dict[str, dict[str, float]] = {}  # by column, then by row
        self.right: dict[str, float] = {}
        self.ranges: dict[str, float] = {}
        self.low: dict[str, float] = {}
        self.high: dict[str, float] = {}
        self.integers: set[str] = set()
        self._among_integers = False
        self._vectors: dict[str, str] = {}  # the name that each of RHS, RANGES and BOUNDS gives its vector
        self._read(text, split)

    def _read(self, text: str, split: Callable[[str], list[str]]) -> None:
        sections: dict[str, Callable[[list[str]], None]] = {
            "NAME": self._stray,
            "OBJSENSE": self._sense,
            "OBJNAME": self._objective,
            **dict.fromkeys(("ROWS", "LAZYCONS", "USERCUTS"), self._row),
            "COLUMNS": self._column,
            "RHS": lambda fields: self._by_row("RHS", fields, self.right),
            "RANGES": lambda fields: self._by_row("RANGES", fields, self.ranges),
            "BOUNDS": self._bound,
        }
        section = "NAME"
        for number, line in enumerate(text.split("\n"), start=1):
            if line.startswith("*") or not (words := line.split()):
                continue
            word, flush_left = words[0].upper(), not line[0].isspace()
            try:
                if word == "ENDATA" and len(words) == 1:
                    return
                if flush_left and word in _BEYOND_LINEAR:
                    raise ValueError(f"a {word} section cannot be read. Use only linear rows and integers")
                if word in sections and len(words) == 1:
                    section = word
                elif word in ("OBJSENSE", "OBJNAME") and flush_left:
                    sections[word](words[1:])
                elif word != "NAME" or self.kinds:
                    sections[section](split(line))
            except ValueError as error:
                raise InputError(f"{self.source}, line {number}: {error}.") from None
        raise InputError(f"{self.source} has no ENDATA, so it may be cut short. Write it again.")

    def _stray(self, fields: list[str]) -> None:
        raise ValueError(f"expected a section of an MPS file, such as ROWS, found {quoted(' '.join(fields))}")

    def _sense(self, fields: list[str]) -> None:
        if not re.fullmatch(r"(MAX|MIN)(IMI[SZ]E)?", word := " ".join(fields).upper()):
            raise ValueError(f"expected MAX or MIN, found {quoted(word)}")
        self.sense = "max" if word.startswith("MAX") else "min"

    def _objective(self, fields: list[str]) -> None:
        self.objective = " ".join(fields)

    def _row(self, fields: list[str]) -> None:
        kind = fields[0].upper()
        if kind == "N" and len(fields) == 6:
            raise ValueError("the program has several objectives. Write it with one")
        if len(fields) != 2 or kind not in ("N", "L", "G", "E"):
            raise ValueError("expected N, L, G or E, and a row's name")
        if fields[1] in self.kinds:
            raise ValueError(f"a second row is named {quoted(fields[1])}. Give each its own name")
        self.kinds[fields[1]] = kind

    def _column(self, fields: list[str]) -> None:
        if "'MARKER'" in fields:
            if fields[-1] not in ("'INTORG'", "'INTEND'"):
                raise ValueError(f"the marker {fields[-1]} cannot be read. Use only linear rows and integers")
            self._among_integers = fields[-1] == "'INTORG'"
            return
        if self._among_integers:
            self.integers.add(fields[0])
        if len(fields) > 3 and fields[3] == "$":  # GLPK's comment on an empty column
            fields = fields[:3]
        self._store(fields[1:], self.entries.setdefault(fields[0], {}))

    def _by_row(self, section: str, fields: list[str], values: dict[str, float]) -> None:
        if len(fields) % 2:  # the vector's name may be left out
            self._one_vector(section, fields.pop(0))
        self._store(fields, values)

    def _store(self, pairs: list[str], values: dict[str, float]) -> None:
        if not pairs or len(pairs) % 2:
            raise ValueError("expected a name, and then pairs of a row and a number")
        for row, value in zip(pairs[::2], pairs[1::2], strict=True):
            if row not in self.kinds:
                raise ValueError(f"the row {quoted(row)} is not listed under ROWS. Add it, or correct the name")
            if row in values:
                raise ValueError(f"the row {quoted(row)} is given a second value. Keep one")
            values[row] = _number(value)

    def _bound(self, fields: list[str]) -> None:
        kind, *rest = fields[0].upper(), *fields[1:]
        if kind in ("SC", "SI"):
            raise ValueError(f"this column is semi-continuous. {SEMI_CONTINUOUS.rstrip('.')}")
        takes_value = _GIVEN in _BOUNDS.get(kind, ())
        if len(rest) == 3 or (len(rest) == 2 and not takes_value and rest[1] in self.entries):
            self._one_vector("BOUNDS", rest.pop(0))
        if kind not in _BOUNDS or not 1 + takes_value <= len(rest) <= 2:
            raise ValueError(f"expected one of {listed(_BOUNDS)}, a column and its bound")
        column = rest[0]
        if column not in self.entries:
            raise ValueError(f"the column {quoted(column)} is not listed under COLUMNS. Add it, or correct the name")
        for bounds, value in zip((self.low, self.high), _BOUNDS[kind], strict=True):
            if value is not None:
                bounds[column] = _number(rest[1]) if value is _GIVEN else value
        if kind in ("LI", "UI", "BV"):
            self.integers.add(column)

    def _one_vector(self, section: str, name: str) -> None:
        if self._vectors.setdefault(section, name) != name:
            raise ValueError(f"{section} holds a second vector, {quoted(name)}. Keep the one that is meant")

    def program(self) -> NamedProgram:
        objective = self.objective or next((row for row, kind in self.kinds.items() if kind == "N"), "")
        if self.objective and self.kinds.get(objective) != "N":
            raise InputError(f"{self.source}: OBJNAME names {quoted(objective)}, which is no row of type N.")
        self._complete_bounds()
        rows = {row: i for i, row in enumerate(row for row, kind in self.kinds.items() if kind != "N")}
        row_low, row_high = np.array([self._row_bounds(row) for row in rows]).reshape(-1, 2).T
        i, j, values = np.array(list(self._matrix_entries(rows))).reshape(-1, 3).T
        program = Program(
            cost=np.array([entries.get(objective, 0.0) for entries in self.entries.values()]),
            matrix=csc_array((values, (i.astype(int), j.astype(int))), shape=(len(rows), len(self.entries))),
            row_low=row_low,
            row_high=row_high,
            low=np.array([self.low.get(column, 0.0) for column in self.entries]),
            high=np.array([self.high.get(column, math.inf) for column in self.entries]),
            offset=0.0 - self.right.get(objective, 0.0),
            integer=np.array([column in self.integers for column in self.entries], dtype=bool),
        )
        return NamedProgram(self.source, program, tuple(self.entries), tuple(rows), self.sense or "min")

    def _matrix_entries(self, rows: dict[str, int]) -> Iterator[tuple[int, int, float]]:
        for j, entries in enumerate(self.entries.values()):
            yield from ((rows[row], j, value) for row, value in entries.items() if value and row in rows)

    def _row_bounds(self, row: str) -> tuple[float, float]:
        kind, right = self.kinds[row], self.right.get(row, 0.0)
        width = self.ranges.get(row, 0.0 if kind == "E" else math.inf)
        if kind == "G" or (kind == "E" and width >= 0):
            return right, right + abs(width) if math.isfinite(width) else math.inf
        return right - abs(width) if math.isfinite(width) else -math.inf, right

    def _complete_bounds(self) -> None:
        """Apply the two defaults on which solvers disagree, and say so."""
        binary = sorted(self.integers - {*self.low, *self.high})
        self.high |= dict.fromkeys(binary, 1.0)
        negative = [column for column, high in self.high.items() if high < 0 and column not in self.low]
        self.low |= dict.fromkeys(negative, -math.inf)
        for columns, reading in (
            (binary, "integer columns with no bounds are read as 0 or 1"),
            (negative, "columns with only a negative upper bound are read as having no lower bound"),
        ):
            if columns:
                message = f"{self.source}: {reading}: {listed(columns)}. State their bounds to be sure."
                warnings.warn(PivotfitWarning(message), stacklevel=5)

"""Find each metric among the columns of the planner's program, and read a plan from a solution."""

import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option, PivotfitWarning
from pivotfit.names import folded, listed, quoted
from pivotfit.planning.program import NamedProgram


class Picture(NamedTuple):
    media_type: str
    data: bytes


@dataclass(frozen=True, eq=False)
class Plan:
    """One plan of the planner's optimiser. A list of plans serves as a table of items.

    Attributes:
        metrics: Each one's number or level.
        solution: Every column of the program, or all that a solver returned beside the metrics.
        score: Under the objective, if there was one.
        table: What a solver returned under "table", as rows of text with the header first.
        picture: The file that a solver named under "picture".
    """

    id: str
    metrics: dict[str, float | str]
    solution: dict[str, Any] = field(repr=False)
    score: float | None = None
    table: list[list[str]] | None = field(default=None, repr=False)
    picture: Picture | None = field(default=None, repr=False)


@dataclass(frozen=True)
class MetricColumns:
    """A number's one column; or the 0/1 columns of `levels`, and the level that holds when all of them are 0."""

    columns: list[int]
    levels: tuple[str, ...] = ()
    otherwise: str = ""

    def value(self, x: Floats) -> float | str:
        own = x[self.columns]
        if not self.levels:
            return tidy(own[0])
        return self.levels[int(own.argmax())] if own.max() > 0.5 else self.otherwise


def tidy(value: float) -> float:
    """Without the solver's rounding error, so that 172.32 is not 172.31999999999996."""
    return float(f"{value:.12g}") if abs(value) > 1e-11 else 0.0


def solution_of(named: NamedProgram, x: Floats) -> dict[str, float]:
    return dict(zip(named.columns, map(tidy, np.asarray(x).tolist()), strict=False))


def find_metrics(
    named: NamedProgram,
    levels_of: Mapping[str, Sequence[str]],
    needed: Collection[str],
    column_of: Mapping[str, str] | None,
) -> dict[str, MetricColumns]:
    """The columns of each metric in `levels_of`, where a number has no levels. One that is not `needed` may lack them.

    A column is named after its metric, or its metric and level, with any case and punctuation: safety_high,
    safety[high] or Safety(High). `column_of` gives the others, as {"late": "total_late", "safety:high": "s3"}.
    """
    keys = [key for metric, levels in levels_of.items() for key in _keys(metric, levels)]
    column = _ColumnFinder(named, keys, column_of or {})
    found: dict[str, MetricColumns] = {}
    for metric, levels in levels_of.items():
        places = {key: column(key) for key in _keys(metric, levels)}
        columns = [j for j in places.values() if j is not None]
        missing = [key for key, j in places.items() if j is None]
        if columns and len(missing) <= 1:
            given = tuple(level for level in levels if f"{metric}:{level}" not in missing)
            found[metric] = MetricColumns(columns, given, "".join(level for level in levels if level not in given))
        elif metric in needed:
            purpose = f"for a level of {quoted(metric)}" if levels else "which is a metric"
            remedy = "Add a 0/1 column for each level" if levels else "Add a column that equals it"
            name = missing[0].replace(":", "_") if levels else metric
            raise named.no_such_column(
                name, purpose, f"{remedy}, or give ", Option("column_of", {missing[0]: "COLUMN"}), "."
            )
    taken = {j for metric in found.values() for j in metric.columns}
    for metric, own in found.items():
        if own.levels:
            _check_for_unknown_levels(named, metric, own.otherwise, taken)
    return found


def _check_for_unknown_levels(named: NamedProgram, metric: str, otherwise: str, taken: set[int]) -> None:
    """A column such as safety_top would pass for the level that has no column, or else never be chosen."""
    binaries = np.flatnonzero((named.program.low >= 0) & (named.program.high == 1))
    names = (named.columns[j] for j in binaries if j not in taken)
    name = next((name for name in names if _words(name).startswith(f"{_words(metric)} ")), None)
    if name is None:
        return
    doubt = f"{named.name}: {quoted(name)} looks like a level of {quoted(metric)} that is not known. "
    if otherwise:
        remedy = f"Add a 0/1 column for {quoted(otherwise)}, or if it is that level, give "
        raise InputError(doubt, remedy, Option("column_of", {f"{metric}:{otherwise}": name}), ".")
    remedy = "Only plans with a known level are considered. To include it, let the experts compare plans that have it."
    warnings.warn(PivotfitWarning(doubt, remedy), stacklevel=5)


def _keys(metric: str, levels: Sequence[str]) -> list[str]:
    return [f"{metric}:{level}" for level in levels] or [metric]


def _words(name: str) -> str:
    return folded(re.sub(r"\W+", " ", name))


class _ColumnFinder:
    def __init__(self, named: NamedProgram, keys: Sequence[str], column_of: Mapping[str, str]) -> None:
        self._named, self._keys = named, keys
        self._place = {name: j for j, name in enumerate(named.columns)}
        self._alike: dict[str, list[str]] = defaultdict(list)
        for name in named.columns:
            self._alike[_words(name)].append(name)
        self._chosen = {folded(key): name for key, name in column_of.items()}
        for key, name in column_of.items():
            if folded(key) not in map(folded, keys):
                raise InputError(Option("column_of"), f" names {quoted(key)}. Choose from: {listed(keys)}.")
            if name not in self._place:
                raise named.no_such_column(name, f"which was given for {quoted(key)}")

    def __call__(self, key: str) -> int | None:
        if (name := self._chosen.get(folded(key), key)) in self._place:
            return self._place[name]
        alike = self._alike.get(_words(key), [])
        rivals = [other for other in self._keys if _words(other) == _words(key)]  # as the levels A+ and A- are
        if alike and max(len(alike), len(rivals)) > 1:
            doubt = f"It is not clear which column of {self._named.name} stands for {quoted(key)}. Give "
            raise InputError(doubt, Option("column_of", {key: alike[0]}), " or the like.")
        return self._place[alike[0]] if alike else None

"""The planner's program with its names, and vectors over its columns."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csc_array, issparse, vstack

from pivotfit.arrays import Bools, Floats
from pivotfit.errors import InputError, Option
from pivotfit.lp.program import Program
from pivotfit.names import listed, quoted
from pivotfit.solvers.highs import conflicting_rows, is_feasible
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import read_items

ByColumn: TypeAlias = ArrayLike | Mapping[Any, float] | os.PathLike[str] | Sequence[Mapping[str, float] | Path]
Sense: TypeAlias = Literal["min", "max"]

TRY_LATIN_1 = "If the file is in Latin-1, give ", Option("encoding", "latin-1"), "."
SEMI_CONTINUOUS = "Write a semi-continuous column with a binary and two rows."

_ARRAYS = ("c", "A_ub", "b_ub", "A_eq", "b_eq", "bounds", "integrality")


@dataclass(frozen=True)
class NamedProgram:
    """A program whose costs and offset are the user's own, to be minimised or maximised as `sense` says."""

    name: str  # for messages
    program: Program
    columns: tuple[str, ...]
    rows: tuple[str, ...]
    sense: Sense = "min"
    sense_lost_by: Literal["GLPK", "CPLEX"] | None = None  # these two write every MPS file as a minimum
    has_undecoded_names: bool = False

    def negated_to_maximum(self) -> Self:
        """The maximum that was written as the minimum of its negated costs, with the constant left as it was."""
        return replace(self, program=replace(self.program, cost=0.0 - self.program.cost), sense="max")

    def no_such_column(self, name: object, purpose: str, *remedy: str | Option) -> InputError:
        close = listed(get_close_matches(str(name), self.columns) or self.columns, 10)
        advice = TRY_LATIN_1 if self.has_undecoded_names else remedy
        lack = f"{self.name} has no column {quoted(name)}, {purpose}. Its columns include: {close}."
        return InputError(lack, " " if advice else "", *advice)

    def infeasible(self, deadline: float = math.inf) -> InputError:
        """The error for a program that has no solution, with the cause."""
        program = self.program
        if (crossed := np.flatnonzero(program.low > program.high)).size:
            j = crossed[0]
            cause = f"the bounds of {quoted(self.columns[j])} run from {program.low[j]:g} down to {program.high[j]:g}"
        elif program.is_integer.any() and is_feasible(program.relaxation(), deadline):
            cause = "it has solutions, but none with whole numbers in its integer columns"
        elif (rows := conflicting_rows(program.relaxation(), deadline)).size:
            cause = f"within the bounds, no solution meets all of these rows: {listed(self.rows[i] for i in rows)}"
        else:
            cause = "no solution meets all its constraints and bounds"
        return InputError(f"{self.name} is infeasible: {cause}. Loosen a constraint or a bound.")

    def costs(self, cost: ByColumn, direction: ByColumn, reading: ReadOptions) -> tuple[Floats, Floats]:
        """The c and d of the costs c + t·d."""
        c = self._by_column(_gathered(cost, "cost", reading), "the cost", self.program.cost)
        return c, self._by_column(_gathered(direction, "direction", reading), "the direction", np.zeros(len(c)))

    def _by_column(self, given: ByColumn, what: str, rest: Floats) -> Floats:
        """A number for each column, given in order, or by name or position with `rest` for the columns left out."""
        if not hasattr(given, "items"):  # a pandas Series is no Mapping, but it does name its values
            return _vector(given, what, len(self.columns))
        position: dict[object, int] = {key: j for j, name in enumerate(self.columns) for key in (name, j)}
        vector = rest.tolist()
        for key, value in given.items():
            if key not in position:
                raise self.no_such_column(key, f"named in {what}")
            vector[position[key]] = value
        return _vector(vector, what, len(self.columns))


def _gathered(given: Any, option: str, reading: ReadOptions) -> Any:
    """Tables, or a list of tables and dicts, as one dict."""
    parts = given if isinstance(given, list | tuple) else [given]
    if not parts or not all(isinstance(part, Mapping | str | os.PathLike) for part in parts):
        return given
    numbers: dict[object, float] = {}
    for part in parts:
        for name, amount in part.items() if isinstance(part, Mapping) else _table(part, reading).items():
            if name in numbers:
                raise InputError(Option(option), f" names {quoted(name)} twice. Give each column once.")
            numbers[name] = amount
    return numbers


def _table(path: str | os.PathLike[str], reading: ReadOptions) -> dict[str, float]:
    table = read_items(path, reading)
    numbers = [k for k, column in enumerate(table.columns) if column.kind == "number"]
    if len(numbers) != 1:
        found = listed(table.metrics[k] for k in numbers) or "none"
        problem = f"{table.source} needs one column of numbers, and has: {found}. Choose it with "
        raise InputError(problem, Option("columns"), ".")
    return dict(zip(map(str, table.ids), table.values[:, numbers[0]].tolist(), strict=True))


def from_arrays(arrays: Mapping[str, Any]) -> NamedProgram:
    """Take the arguments of `scipy.optimize.linprog`. The columns are named x0, x1 and so on."""
    if "c" not in arrays or not set(arrays) <= set(_ARRAYS):
        raise InputError(
            f"The program's keys are {', '.join(map(str, arrays)) or 'missing'}. "
            f"Give c, and any of {', '.join(_ARRAYS[1:])}, as for scipy's linprog."
        )
    cost = _vector(arrays["c"], "c")
    columns = tuple(f"x{j}" for j in range(len(cost)))
    inequalities, at_most = _rows(arrays, "ub", len(cost))
    equalities, exactly = _rows(arrays, "eq", len(cost))
    low, high = _column_bounds(arrays.get("bounds"), len(cost))
    program = Program(
        cost=cost,
        matrix=csc_array(vstack([inequalities, equalities])),
        row_low=np.concatenate([np.full(len(at_most), -np.inf), exactly]),
        row_high=np.concatenate([at_most, exactly]),
        low=low,
        high=high,
        integer=_integers(arrays.get("integrality"), len(cost)),
    )
    return NamedProgram("The program", program, columns, tuple(f"r{i}" for i in range(len(program.row_low))))


def _integers(integrality: Any, columns: int) -> Bools:
    kinds = _numbers(0 if integrality is None else integrality, "integrality").ravel()
    if len(kinds) not in (1, columns) or not np.isin(kinds, (0, 1)).all():
        raise InputError(f"integrality takes 0 or 1, once or for each of the {columns} columns. {SEMI_CONTINUOUS}")
    return np.resize(kinds == 1, columns)


def _numbers(values: Any, what: str) -> Floats:
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected an array of numbers in {what}: {error}.") from error


def _vector(values: Any, what: str, length: int | None = None) -> Floats:
    vector = np.atleast_1d(_numbers(values, what).squeeze())
    expected = (max(len(vector), 1) if length is None else length,)
    if vector.shape != expected:
        raise InputError(f"Expected the shape {expected} for {what}, but it has the shape {vector.shape}.")
    if not np.isfinite(vector).all():
        raise InputError(f"Entry {np.argmin(np.isfinite(vector))} of {what} is missing or infinite. Give a number.")
    return vector


def _rows(arrays: Mapping[str, Any], kind: str, columns: int) -> tuple[csc_array, Floats]:
    """`A_ub` and `b_ub`, or `A_eq` and `b_eq`."""
    left, right = arrays.get(f"A_{kind}"), arrays.get(f"b_{kind}")
    if (left is None) != (right is None):
        raise InputError(f"Give both A_{kind} and b_{kind}, or neither.")
    if left is None:
        return csc_array((0, columns)), np.empty(0)
    entries: Any = left if issparse(left) else _numbers(left, f"A_{kind}")
    if entries.shape[1:] != (columns,):
        raise InputError(f"A_{kind} has the shape {entries.shape}. It needs {columns} columns, one for each of c.")
    matrix = csc_array(entries, dtype=np.float64)
    if not np.isfinite(matrix.data).all():
        raise InputError(f"A_{kind} holds a missing or infinite value. Give a number.")
    return matrix, _vector(right, f"b_{kind}", matrix.shape[0])


def _column_bounds(bounds: Any, columns: int) -> tuple[Floats, Floats]:
    pairs = np.atleast_2d(_numbers((0, None) if bounds is None else bounds, "the program's bounds"))  # None is NaN
    if pairs.shape not in ((1, 2), (columns, 2)):
        raise InputError(f"The program's bounds have the shape {pairs.shape}. Give one (low, high) pair, or {columns}.")
    low, high = np.where(np.isnan(pairs), [-np.inf, np.inf], pairs).repeat(columns // len(pairs), axis=0).T
    return low, high

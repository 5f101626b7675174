"""The bases that one call of compiled code visited, kept as the changes from one to the next."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.solvers.simplex.core.summary import FIELDS, Buffers
from pivotfit.solvers.simplex.engine import WORK, Simplex

Measure: TypeAlias = Callable[[Ints, Floats], Floats]  # a figure for each model, from a log's `columns` and `x`


class Summaries(NamedTuple):
    """An entry for each model. Its objective is `fixed + λ·penalty + C·loss`."""

    fixed: Floats
    penalty: Floats
    loss: Floats
    margin: Floats  # m
    nonzeros: Floats  # coefficients, the intercept and m aside
    errors: Floats  # the user's rows that lie below the program's `threshold`


@dataclass(frozen=True)
class PivotLog:
    first: Ints  # the members of the basis at the start
    swaps: Ints  # (pivots, 2)
    lines: Ints  # (bases,) how many pivots lead to each basis
    summaries: Floats  # (bases, summary.FIELDS)
    columns: Ints  # (used,) the columns that any of the bases uses, and
    x: Floats  # (bases, used) their coefficients; empty unless solutions were asked for

    @classmethod
    def of(cls, first: Ints, log: Buffers, lines: Ints) -> "PivotLog":
        slots, values = log.columns[lines], log.x[lines]
        used = np.bincount(slots.ravel()) > 0
        x = np.zeros((len(lines), used.sum()))
        base, slot = np.nonzero(values)
        x[base, (used.cumsum() - 1)[slots[base, slot]]] = values[base, slot]
        return cls(first, log.swaps[: lines[-1]].copy(), lines, log.summaries[lines], np.flatnonzero(used), x)

    def members(self, index: int) -> Ints:
        names, counts = np.unique(np.append(self.first, self.swaps[: self.lines[index]]), return_counts=True)
        return np.compress(counts % 2 == 1, names)


class BasisHistory:
    """The bases of many logs, numbered in order. Each is measured as it comes, and its solution is dropped."""

    def __init__(self, measure: Measure | None) -> None:
        self._measure = measure
        self._measures: list[Floats] = []
        self._logs: list[PivotLog] = []
        self._starts = [0]

    def __len__(self) -> int:
        return self._starts[-1]

    def add(self, logged: PivotLog) -> None:
        if self._measure:
            self._measures.append(self._measure(logged.columns, logged.x))
        self._logs.append(replace(logged, columns=np.empty(0, np.int64), x=np.empty((0, 0))))
        self._starts.append(len(self) + len(logged.lines))

    def members(self, chosen: Ints, place: int) -> Ints:
        """The basis numbered `chosen[place]`."""
        index = chosen[place]
        at = int(np.searchsorted(self._starts, index, side="right")) - 1
        return self._logs[at].members(index - self._starts[at])

    def measures(self, chosen: Ints) -> Floats | None:
        return np.concatenate(self._measures)[chosen] if self._measures else None

    def summaries(self) -> Floats:
        return np.concatenate([logged.summaries for logged in self._logs])


def empty_buffers(simplex: Simplex, solutions: bool, length: int) -> Buffers:
    """Room for at most `length` lines, and for no more than take a fraction of a second."""
    capacity, program = len(simplex.state.basis.columns), simplex.program
    count = max(min(WORK // (capacity * sum(program.shape)), length), 2)
    shape = (count, capacity if solutions else 0)
    swaps, columns = np.empty((count, 2), np.int64), np.empty(shape, np.int64)
    summaries, x = np.empty((count, FIELDS)), np.empty(shape)
    return Buffers(
        swaps, summaries, columns, x, np.array([program.fixed, program.penalty]), program.copies, program.threshold
    )

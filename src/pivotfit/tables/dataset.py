"""A table as numbers, which is what items and features have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pivotfit.arrays import Floats, Ints
from pivotfit.names import match_name
from pivotfit.tables.columns import Column


@dataclass(frozen=True, eq=False)
class Dataset:
    source: str  # what messages call it
    columns: tuple[Column, ...]  # the metrics or features
    values: Floats  # (n, d) a number in raw units, or a level's position
    rows: Ints  # (n,) the user's row numbers
    ids: NDArray[np.object_] | None  # (n,) as the user gave them
    notes: tuple[str, ...] = field(default=(), kw_only=True)  # how each column was read, and what was left out

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def cells(self, name: str) -> list[str | float | None]:
        """One column in the user's words and units."""
        place = self.names.index(name)
        return [self.columns[place].cell(value) for value in self.values[:, place].tolist()]

    def row_names(self) -> dict[str, list[Any]]:
        """The column that says which row is meant: the ids, or else the row numbers."""
        return {"row": self.rows.tolist()} if self.ids is None else {"id": self.ids.tolist()}


def cost_metrics(minimize: str | Iterable[str] | None, metrics: Sequence[str]) -> tuple[str, ...]:
    """The metrics that `minimize` names, in the order and the spelling of `metrics`."""
    names = [minimize] if isinstance(minimize, str) else () if minimize is None else minimize
    return tuple(metrics[k] for k in sorted({match_name(name, metrics, "metric") for name in names}))

"""A table with its header, for the report and the terminal alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from pivotfit.reports.shared.cells import number


@dataclass(frozen=True)
class Listing:
    header: list[str]
    rows: list[tuple[object, ...]]
    left_out: int  # rows beyond those that were asked for

    @classmethod
    def of(cls, columns: Mapping[str, Sequence[object] | None], total: int = 0) -> Self:
        """A column that is None does not apply."""
        present = {name: cells for name, cells in columns.items() if cells is not None}
        rows = list(zip(*present.values(), strict=True))
        return cls(list(present), rows, max(total - len(rows), 0))


def span(low: float, high: float, digits: int = 4) -> str:
    ends = number(low, digits), number(high, digits)
    return ends[0] if ends[0] == ends[1] else " to ".join(ends)


def interval_heading(level: float) -> str:
    return f"{100 * level:g}% interval"

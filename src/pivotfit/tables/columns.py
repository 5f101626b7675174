"""What a column holds. Both jobs describe their columns this way, and each model stores the description."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from pivotfit.names import listed, shortened

Kind: TypeAlias = Literal["number", "ordered", "category", "yes_no"]


@dataclass(frozen=True)
class Column:
    """A metric or a feature. Unless it is a number, its value in a table is a position among `levels`.

    Ordered levels run from the worst to the best. Those of "yes_no" are its words for no and for yes.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()

    @property
    def in_words(self) -> bool:
        """Whether the values only stand for levels, so that arithmetic on them means nothing."""
        return self.kind in ("ordered", "category")

    def cell(self, value: float) -> str | float | None:
        """A value as the user knows it: a level or a number, and None for a gap."""
        if math.isnan(value):
            return None
        return self.levels[int(value)] if self.levels else float(value)


def describe(columns: Sequence[Column]) -> tuple[str, ...]:
    """Sentences that say how each column was read."""
    sentences = [
        f"Read as {words}: {listed(names)}."
        for kind, words in (("number", "numbers"), ("yes_no", "yes or no"))
        if (names := [column.name for column in columns if column.kind == kind])
    ]
    for column in columns:
        if column.in_words:
            kind = "levels, from the lowest" if column.kind == "ordered" else "a category, in no order"
            sentences.append(f"Read {shortened(column.name)} as {kind}: {listed(column.levels)}.")
    return tuple(sentences)

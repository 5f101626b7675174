"""The answers, in the one form that every layout is read into."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from pivotfit.arrays import Bools, Ints
from pivotfit.errors import InputError
from pivotfit.names import listed, quoted
from pivotfit.tables.answers.experts import ExpertColumns
from pivotfit.tables.options import MAX_ROWS
from pivotfit.tables.table import Table, warn

LEFT_OUT = -1  # in place of an item that was left out for its gaps


@dataclass(frozen=True, eq=False)
class Comparisons:
    """m pairs of items. A question with more than two options is all the pairs that its answer implies.

    Those pairs are adjacent, with the better item on the left and grade 1, in the order of their left items' ranks.
    """

    source: str
    experts: tuple[str, ...]
    expert: Ints  # (m,) indices into `experts`
    left: Ints  # (m,) indices into the items
    right: Ints
    grade: Ints  # (m,) positive where the left item is better
    rows: Ints  # (m,) the user's row numbers
    scale: tuple[str, ...] = ()  # the words for grades 0, 1, 2 and so on, if the table used words
    question: Ints | None = None  # (m,) numbered from 0; None if every question has two options
    notes: tuple[str, ...] = ()  # how the table was read, and what was left out
    ends: tuple[int, int] | None = None  # of a scale such as 1-5: the right item's best, and the left item's
    priorities: Mapping[str, float] | None = None  # by item, with sum 1, if the answers were AHP's ratios
    roles: Mapping[str, str] = field(default_factory=dict)  # the columns that part the questions and their options
    codes: Mapping[str, str] = field(default_factory=dict)  # the option that each code stands for
    other_columns: ExpertColumns | None = field(default=None, repr=False)

    def by_expert(self, column: str) -> dict[str, str]:
        """Each expert's value in a further column of the answers, such as their department."""
        if self.other_columns is None:
            raise InputError(f"{self.source} has no column named {quoted(column)}. Add it to the table of answers.")
        values = self.other_columns.by_expert(column)
        return {expert: values[expert] for expert in self.experts}


@dataclass(frozen=True)
class Pairs:
    """What a layout's reader gives: `Comparisons` before experts, counts and left-out items are seen to."""

    position: Ints  # (m,) of the table's row that each pair comes from
    left: Ints
    right: Ints
    grade: Ints
    scale: tuple[str, ...] = ()
    question: Ints | None = None  # (m,) rising
    priorities: Mapping[str, float] | None = None

    @classmethod
    def from_ranks(cls, table: Table, question: Ints, item: Ints, rank: Ints, position: Ints) -> Self:
        """The pairs that ranked options imply. Each argument has an entry for each option of each question.

        Rank 0 is best. Options of one rank are not compared, unless they are the only two, which is a tie.
        """
        order = np.lexsort((rank, question))
        question, item, rank, position = question[order], item[order], rank[order], position[order]
        start, end = np.searchsorted(question, question), np.searchsorted(question, question, side="right")
        key = question * (rank.max() + 1) + rank
        first_worse = np.where(end - start == 2, np.arange(len(key)) + 1, np.searchsorted(key, key, side="right"))
        _require_size(table.source, float(np.sum(end - first_worse)))
        if (undecided := (start == np.arange(len(key))) & (first_worse == end)).any():
            rows = np.unique(table.rows[position[undecided]]).tolist()
            doubt = f"left out the questions in which no option beats another, {undecided.sum():,} in all"
            warn(f"{table.source}: {doubt}. See row {listed(rows, 5)}.")
        better, worse = np.repeat(np.arange(len(key)), end - first_worse), spans(first_worse, end - first_worse)
        grade = np.sign(rank[worse] - rank[better])
        return cls(position[better], item[better], item[worse], grade, (), question[better])._renumbered()

    def take(self, pairs: Ints | Bools) -> Self:
        return replace(
            self,
            position=self.position[pairs],
            left=self.left[pairs],
            right=self.right[pairs],
            grade=self.grade[pairs],
            question=None if self.question is None else self.question[pairs],
        )

    @property
    def n_questions(self) -> int:
        return len(self.grade) if self.question is None else int(self.question[-1]) + 1

    def repeated(self, source: str, counts: Ints) -> Self:
        """Each question as many times as `counts` (m,) says for its first pair."""
        _require_size(source, counts.sum(dtype=float))
        if self.question is None:
            return self.take(np.repeat(np.arange(len(counts)), counts))
        _, starts, sizes = np.unique(self.question, return_index=True, return_counts=True)
        copies = np.repeat(np.arange(len(starts)), counts[starts])
        question = np.repeat(np.arange(len(copies)), sizes[copies])
        return replace(self.take(spans(starts[copies], sizes[copies])), question=question)._renumbered()

    def complete(self) -> Self:
        """Without the questions that show an item which was left out."""
        lost = (self.left == LEFT_OUT) | (self.right == LEFT_OUT)
        if not lost.any():
            return self
        return self.take(~lost if self.question is None else ~np.isin(self.question, self.question[lost]))._renumbered()

    def _renumbered(self) -> Self:
        if self.question is None:
            return self
        different, question = np.unique(self.question, return_inverse=True)
        return replace(self, question=question if len(different) < len(question) else None)


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The ranges that begin at `starts` and have `sizes`, one after another."""
    ranges: Ints = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
    return ranges


def _require_size(source: str, pairs: float) -> None:
    if pairs > MAX_ROWS:
        raise InputError(f"{source} stands for more than {MAX_ROWS:,} pairs, which is the limit. Use a sample of them.")

"""The answers as arrays: all that a fit needs, with no names attached."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pivotfit.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Evidence:
    """N graded comparisons of items that are described by T terms.

    diff: (N, T) each term of the left item minus that of the right, in raw units, with costs negated.
    expert: (N,) who answered, from 0 to n_experts - 1. An expert may have no answer.
    grade: (N,) signed: positive where the left item won, 0 where the two are similar.

    A question with three or more options is a run of rows, with the winner on the left. Each of its stages sets one
    option against all that came below it: a choice has one stage, and a ranking several.
    """

    diff: Floats
    expert: Ints
    grade: Ints
    n_experts: int
    runs: Ints | None = None  # (N, 2) each row's question and stage, counted from 0; None if every row is a question

    def __len__(self) -> int:
        return len(self.grade)

    @property
    def has_many_options(self) -> bool:
        return self.runs is not None

    @property
    def question(self) -> Ints:
        """(N,) the question of each row, from 0 upwards."""
        return np.arange(len(self)) if self.runs is None else self.runs[:, 0]

    @property
    def stage(self) -> Ints:
        """(N,) the stage of each row, from 0 upwards through all the questions."""
        return np.arange(len(self)) if self.runs is None else self.runs[:, 1]

    @cached_property
    def starts(self) -> Ints:
        """(questions + 1,) the first row of each question, and then N."""
        return np.append(np.flatnonzero(np.diff(self.question, prepend=-1)), len(self))

    def rows_of(self, questions: Ints) -> Ints:
        """The rows of these questions, which may repeat."""
        first, count = self.starts[questions], self.starts[questions + 1] - self.starts[questions]
        return np.asarray(np.repeat(first - (np.cumsum(count) - count), count) + np.arange(count.sum()))

    def take(self, answers: Ints | Bools) -> Self:
        """A subset of the rows, or a resample of them if positions repeat. A question taken twice counts as two."""
        runs = None
        if self.runs is not None:
            rows = np.arange(len(self))[answers]
            goes_back = np.diff(rows, prepend=-1) <= 0
            runs = np.cumsum((np.diff(self.runs[rows], axis=0, prepend=-1) != 0) | goes_back[:, None], axis=0) - 1
        return replace(self, diff=self.diff[answers], expert=self.expert[answers], grade=self.grade[answers], runs=runs)

    def with_terms(self, terms: Ints | Bools) -> Self:
        """The same answers, on some of the terms."""
        is_all = terms.dtype == np.bool_ and terms.all()
        return self if is_all else replace(self, diff=self.diff[:, terms])

    def leads(self) -> Floats:
        """(N, T) the winner's terms minus the loser's; left minus right where the two are similar."""
        return self.diff * np.where(self.grade < 0, -1.0, 1.0)[:, None]

    def sample(self, most: int) -> Ints:
        """The rows of at most so many questions, taken evenly from their `order`."""
        step = -(-(len(self.starts) - 1) // most)
        return np.arange(len(self)) if step <= 1 else self.rows_of(self.order[::step])

    @cached_property
    def order(self) -> Ints:
        """The questions by expert, and then in an order that does not depend on rows, columns, sides or units."""
        first = self.starts[:-1]
        key, grade = self.keys, self.grade[first]
        return np.lexsort((np.sign(key) * grade, np.abs(key).round(9), np.abs(grade), self.expert[first]))

    @cached_property
    def keys(self) -> Floats:
        """A number for each question that tells its options from others'. Its sign is their side."""
        live = self._spread > 0
        mixture = np.zeros(len(live))
        mixture[live] = np.sqrt(1 + np.pi * np.argsort(self.column_order)[live]) / self._spread[live]
        return np.add.reduceat(self.diff @ mixture, self.starts[:-1])

    @cached_property
    def column_order(self) -> Ints:
        """The columns by how well each follows the grades, which their names, places and units do not change."""
        lead = self.grade.astype(np.float64) @ self.diff / np.where(self._spread > 0, self._spread, 1.0)
        return np.lexsort(((lead / max(len(self), 1)).round(9), self._spread == 0))

    def spread(self) -> Floats:
        """(T,) the standard deviation of each term's differences, about 0 since sides are arbitrary."""
        return self._spread.copy()

    @cached_property
    def _spread(self) -> Floats:
        squares: Floats = np.einsum("nt,nt->t", self.diff, self.diff)
        return np.sqrt(squares / max(len(self), 1))

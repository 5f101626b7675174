"""Camps, as users meet them."""

import os
from dataclasses import dataclass
from typing import Self

from pivotfit.arrays import Floats
from pivotfit.errors import InputError
from pivotfit.names import match_name
from pivotfit.objective.camps.comparison import CampComparison, compare
from pivotfit.objective.camps.record import CampsRecord
from pivotfit.objective.camps.study import CampStudy
from pivotfit.objective.result import Objective
from pivotfit.storage.envelope import write_record
from pivotfit.tables.columns import Column
from pivotfit.tables.dataset import Dataset
from pivotfit.tables.features import read_columns
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.sources import TableLike


@dataclass(eq=False, repr=False)
class Camps:
    """Groups of experts who want different things. They come from `learn_camps` or `load`.

    Attributes:
        objectives: Each camp's `Objective`. Camps that were found are named A, B and so on, the largest first.
        membership: Each expert's camp.
        certainty: For each expert, the chance that this is their camp; 1 where a column named it.
        notes: The warnings of the fits.
    """

    objectives: dict[str, Objective]
    membership: dict[str, str]
    certainty: dict[str, float]
    notes: tuple[str, ...]
    _study: CampStudy | None = None

    @classmethod
    def from_record(cls, record: CampsRecord) -> Self:
        """What `load` does with a file that it has checked."""
        objectives = {camp: Objective.from_record(own) for camp, own in record.objectives.items()}
        return cls(objectives, record.membership, record.certainty, record.notes)

    def __repr__(self) -> str:
        return f"<Camps: {', '.join(f'{camp} of {len(own)}' for camp, own in self.members.items())}>"

    @property
    def members(self) -> dict[str, list[str]]:
        """Each camp's experts."""
        return {camp: [who for who, own in self.membership.items() if own == camp] for camp in self.objectives}

    @property
    def columns_in_use(self) -> tuple[Column, ...]:
        """The metrics that `score` needs."""
        return tuple(dict.fromkeys(column for own in self.objectives.values() for column in own.columns_in_use))

    @property
    def has_answers(self) -> bool:
        """Whether there is a `study`."""
        return self._study is not None

    @property
    def study(self) -> CampStudy:
        """The whole `panel`, and how it was split."""
        if self._study is None:
            raise InputError("Saved camps hold neither answers nor items, and this needs them. Learn them again.")
        return self._study

    def objective(self, camp: str) -> Objective:
        """One camp's objective, for its prices or its best plan."""
        return list(self.objectives.values())[match_name(camp, list(self.objectives), "camp")]

    def compare(self, level: float = 0.9, *, n_jobs: int | None = None) -> CampComparison:
        """The camps side by side: shares and points with intervals, real differences, best items and the compromise."""
        return compare(self.study, self.objectives, level, n_jobs)

    def score(
        self,
        items: TableLike | Dataset,
        *,
        encoding: str = "utf-8",
        decimal: str | None = None,
        sheet: str | None = None,
        header: bool = True,
    ) -> dict[str, Floats]:
        """Each camp's score for each row. Scores compare rows within a camp, and not one camp with another."""
        reading = ReadOptions(encoding=encoding, decimal=decimal, sheet=sheet, header=header)
        rows = read_columns(items, self.columns_in_use, reading)
        return {camp: objective.score(rows) for camp, objective in self.objectives.items()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON with the members and the objectives, and no answers."""
        objectives = {camp: objective.to_record() for camp, objective in self.objectives.items()}
        record = CampsRecord(
            objectives=objectives, membership=self.membership, certainty=self.certainty, notes=self.notes
        )
        write_record(path, record)

"""How a table's columns become an estimator's features. The encoder, its file and the exports all follow this."""

from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, model_validator

from pivotfit.arrays import Floats
from pivotfit.storage.columns import ColumnRecord
from pivotfit.storage.envelope import Record, require
from pivotfit.tables.columns import Column
from pivotfit.tables.features import DateColumn

MISSING = "(missing)"  # the level of a gap, in a category whose training rows had gaps
RARE = "(rare)"  # what the pooled levels are called together


class Feature(NamedTuple):
    """One column of the matrix that an estimator sees."""

    name: str
    column: str  # the raw column that it comes from
    kind: Literal["number", "steps", "indicator", "mean", "gap"]
    level: str | None = None  # that an indicator marks
    levels: dict[str, float] | None = None  # the feature's value for each level


class EncodedColumn(ColumnRecord):
    """A level stands for its position among `levels`. Version 2 lacks the fields with defaults."""

    fill: float  # the median or the most frequent level, which a gap gets unless the column has `unknown`
    indicators: tuple[NonNegativeInt, ...]  # a category gives a 0/1 feature for each of these levels,
    pooled: tuple[NonNegativeInt, ...] = ()  # and one more for all of these together,
    averaged: tuple[NonNegativeInt, ...] = ()  # while these count as unknown;
    means: tuple[tuple[float, ...], ...] = ()  # or else it gives these features for each level
    unknown: tuple[float, ...] | None = None  # the features of a word that is no level
    takes_gaps: bool = True
    marks_gaps: bool = False  # whether a number has a second feature, which is 1 for a gap
    limits: tuple[float, float] | None = None  # to which a number is clipped
    parts: tuple["EncodedColumn", ...] = ()  # a date's features are those of its year, month, weekday and hour
    date_order: Literal["dmy", "mdy"] | None = None

    def column(self) -> Column:
        return DateColumn(self.name, order=self.date_order) if self.parts else super().column()

    @property
    def width(self) -> int:
        """The number of features."""
        if self.parts:
            return sum(part.width for part in self.parts)
        if self.kind == "category":
            return len(self.means[0]) if self.means else len(self.indicators) + bool(self.pooled)
        return 1 + self.marks_gaps

    def lookup(self) -> Floats:
        """The features of each level, then those of an unknown word, and last those of a gap."""
        count = len(self.levels)
        if self.means or self.kind != "category":
            known = np.array(self.means) if self.means else np.arange(float(count))[:, None]
        else:
            known = np.zeros((count, self.width))
            known[list(self.indicators), np.arange(len(self.indicators))] = 1
            known[list(self.pooled), -1] = 1
        if self.unknown is None:
            return np.vstack([known, known[[int(self.fill)] * 2]])
        known[list(self.averaged)] = self.unknown
        return np.vstack([known, self.unknown, known[self.levels.index(MISSING)] if self.knows_gaps else self.unknown])

    @property
    def knows_gaps(self) -> bool:
        return self.unknown is not None and MISSING in self.levels

    def features(self) -> list[Feature]:
        name = self.name
        if self.parts:
            own = (feature for part in self.parts for feature in part.features())
            return [feature._replace(name=f"{name} {feature.name}", column=name) for feature in own]
        if not self.levels:
            return [Feature(name, name, "number"), Feature(f"{name}={MISSING}", name, "gap")][: self.width]
        values = [dict(zip(self.levels, each, strict=True)) for each in self.lookup()[:-2].T.tolist()]
        if self.kind != "category":
            return [Feature(name, name, "steps", None, values[0])]
        if self.means:
            numbers = [""] if self.width == 1 else [f" {place + 1}" for place in range(self.width)]
            return [Feature(f"{name} mean{k}", name, "mean", None, own) for k, own in zip(numbers, values, strict=True)]
        marked = [self.levels[at] for at in self.indicators] + [RARE] * bool(self.pooled)
        return [Feature(f"{name}={at}", name, "indicator", at, own) for at, own in zip(marked, values, strict=True)]

    @model_validator(mode="after")
    def _names_its_levels(self) -> Self:
        positions, is_category = range(len(self.levels)), self.kind == "category"
        require(not positions or self.fill in positions, "a gap is filled with no level")
        require(
            bool(self.indicators or self.pooled) + bool(self.means) == is_category, "only a category has indicators"
        )
        marked = [*self.indicators, *self.pooled, *self.averaged]
        require(len({at for at in marked if at in positions}) == len(marked), "an indicator is misplaced")
        lengths = [len(row) for row in self.means]
        require(not lengths or (self.width > 0 and lengths == [self.width] * len(positions)), "a level lacks its means")
        require(self.unknown is None or len(self.unknown) == self.width, "unknown words have the wrong length")
        for part in self.parts:
            require(DATE_PARTS.get(part.name, -1) == len(part.levels), "a date has no such part")
        return self


DATE_PARTS = {"year": 0, "month": 12, "weekday": 7, "hour": 24}  # and the number of their levels


class Scaling(Record):
    """The estimator sees (x - mean) / scale."""

    mean: list[float]
    scale: list[PositiveFloat]


class EncoderRecord(Record):
    """A fitted `TableEncoder`."""

    columns: list[str]  # of the table, in the order of an array's
    named: bool  # if not, the columns are x0, x1 and so on, and are taken in order
    encoding: list[EncodedColumn]  # of those columns that are read
    scaling: Scaling | None

    @classmethod
    def of(
        cls, features: int, columns: list[str] | None, encoding: list[EncodedColumn] | None, scaling: Scaling | None
    ) -> Self:
        """From the fields of an estimator's record. Without an encoding, the columns are numbers with no gaps."""
        names = columns or [f"x{place}" for place in range(len(encoding) if encoding else features)]
        encoding = encoding or [
            EncodedColumn(name=name, kind="number", levels=(), fill=fill, indicators=(), takes_gaps=False)
            for name, fill in zip(names, scaling.mean if scaling else [0.0] * features, strict=True)
        ]
        return cls(columns=names, named=columns is not None, encoding=encoding, scaling=scaling)

    @property
    def width(self) -> int:
        return sum(column.width for column in self.encoding)

    @model_validator(mode="after")
    def _has_every_feature(self) -> Self:
        read = [column.name for column in self.encoding]
        require(len(set(self.columns)) == len(self.columns), "each column needs its own name")
        require([name for name in self.columns if name in set(read)] == read, "each column needs its encoding")
        if self.scaling:
            require(len(self.scaling.mean) == len(self.scaling.scale) == self.width, "the scaling has the wrong length")
        return self

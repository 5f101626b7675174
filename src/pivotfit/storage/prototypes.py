"""The model files of the estimators on learned centres. They hold no training row."""

from typing import ClassVar, Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from pivotfit.storage.encoding import EncoderRecord
from pivotfit.storage.envelope import Record, require
from pivotfit.storage.estimators import Array, CalibrationRecord, EstimatorRecord


class BumpsRecord(Record):
    """The fields of `Bumps`."""

    features: list[NonNegativeInt]
    low: list[float]
    high: list[float]
    origin: list[float]
    scale: list[PositiveFloat]
    centres: list[list[float]]
    widths: list[list[NonNegativeFloat]]

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        rows = self.low, self.high, self.origin, self.scale, *self.centres, *self.widths
        require(all(len(row) == len(self.features) for row in rows), "a centre or an axis has the wrong length")
        require(len(self.centres) == len(self.widths), "each centre needs its widths")
        require(all(low <= high for low, high in zip(self.low, self.high, strict=True)), "an axis runs backwards")
        return self


class CoverageRecord(Record):
    """The fields of `Coverage`, on the training rows."""

    peaks: list[NonNegativeFloat]
    rows: list[NonNegativeFloat]
    right: list[NonNegativeFloat]
    means: list[float]


class TrialRecord(Record):
    """A size that was tried, and how it did on held-out rows."""

    centres: NonNegativeInt
    columns: NonNegativeInt
    loss: float
    score: float


class PrototypeRecord(EstimatorRecord):
    """D = coefficients @ φ + intercepts, where φ is `bumps` on the features of `encoder`."""

    version: ClassVar[int] = 1

    encoder: EncoderRecord
    bumps: BumpsRecord
    coefficients: list[list[float]]  # (programs, centres)
    intercepts: list[float]
    coverage: CoverageRecord
    trials: list[TrialRecord]

    def check(self, programs: int) -> None:
        rows = *self.coefficients, *dict(self.coverage).values()
        require(len(self.coefficients) == len(self.intercepts) == programs, "the number of intercepts is wrong")
        require(all(len(row) == len(self.bumps.centres) for row in rows), "a centre has no coefficient")
        require(max(self.bumps.features, default=-1) < self.encoder.width, "a centre reads no column")
        require(len(self.encoder.columns) == self.features, "the number of columns is wrong")


class PrototypeClassifierRecord(PrototypeRecord):
    kind: ClassVar[str] = "prototype-classifier"

    estimator: Literal["PrototypeClassifier"]
    classes: Array
    calibration: CalibrationRecord
    costs: list[PositiveFloat]  # the prediction is the class whose probability times its cost is highest

    @model_validator(mode="after")
    def _has_every_class(self) -> Self:
        count = len(self.classes.values)
        require(len(set(self.classes.values)) == count >= 2, "it needs two or more different classes")
        self.check(programs := 1 if count == 2 else count)
        lengths = [len(row) for row in (*self.calibration.weights, self.calibration.offsets, self.costs)]
        require(lengths == [count] * (programs + 2), "the calibration has the wrong shape")
        return self


class PrototypeRegressorRecord(PrototypeRecord):
    kind: ClassVar[str] = "prototype-regressor"

    estimator: Literal["PrototypeRegressor"]
    offset: float  # added to D

    @model_validator(mode="after")
    def _has_one_program(self) -> Self:
        self.check(1)
        return self


PROTOTYPE_RECORDS = PrototypeClassifierRecord, PrototypeRegressorRecord

"""The model files of the estimators. What predictions read is typed and checked; the rest is plain values."""

from typing import Annotated, ClassVar, Literal, Self, TypeAlias

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from pivotfit.storage.encoding import EncodedColumn, EncoderRecord, Scaling
from pivotfit.storage.envelope import ModelRecord, Record, require

Scalar: TypeAlias = bool | int | float | str


class Infinite(Record):
    """JSON has no such number."""

    infinity: Literal[1, -1]


class Array(Record):
    """A vector with its NumPy type, so that labels come back as they were."""

    dtype: Annotated[str, Field(pattern=r"^(bool|u?int(8|16|32|64)|float(16|32|64)|str|object)$")]
    values: list[Scalar | Infinite]


class Pairs(Record):
    """A dict, whose keys need not be text."""

    pairs: list[tuple[Scalar, Scalar]]


Value: TypeAlias = Scalar | Infinite | list[Scalar | Infinite] | Array | Pairs | None


class Expansion(Record):
    """D(x) = Σ_j coefficients[program][j] K(x, centre j) + intercepts[program]"""

    kernel: Literal["rbf", "linear", "poly", "sigmoid", "precomputed"] | None
    gamma: PositiveFloat
    degree: Annotated[int, Field(gt=0, lt=2**31)]
    coef0: float
    support: list[Annotated[NonNegativeInt, Field(lt=2**63)]]
    centres: list[list[float]]  # none where `support` picks columns
    coefficients: list[list[float]]
    intercepts: list[float]

    def check(self, programs: int, features: int) -> None:
        reads_columns = self.kernel in (None, "precomputed")
        require(len(self.coefficients) == len(self.intercepts) == programs, "the number of intercepts is wrong")
        require(all(len(row) == len(self.support) for row in self.coefficients), "a centre has no coefficient")
        require(len(self.centres) == (0 if reads_columns else len(self.support)), "the number of centres is wrong")
        require(all(len(centre) == features for centre in self.centres), "a centre has the wrong length")
        require(not reads_columns or max(self.support, default=0) < features, "the support names no column")


class CalibrationRecord(Record):
    """The probabilities are softmax(decisions @ weights + offsets)."""

    weights: list[list[float]]  # (programs, classes)
    offsets: list[float]


class EstimatorRecord(ModelRecord):
    """A row goes through `encoding` and `scaling`, where there are any. Older versions lack fields with defaults."""

    version: ClassVar[int] = 3

    estimator: str  # the class
    options: dict[str, Value]  # of its constructor
    features: PositiveInt
    columns: list[str] | None
    encoding: list[EncodedColumn] | None = None
    scaling: Scaling | None
    attributes: dict[Annotated[str, Field(pattern=r"^[A-Za-z]\w*_$")], Value]  # fitted, but not read by predictions

    def first_step(self) -> EncoderRecord:
        """What leads from the table to the estimator's X."""
        return EncoderRecord.of(self.features, self.columns, self.encoding, self.scaling)

    @model_validator(mode="after")
    def _has_every_feature(self) -> Self:
        if self.encoding is not None:
            read = [column.name for column in self.encoding]
            require(read == (self.columns or [f"x{k}" for k in range(len(read))]), "each column needs its encoding")
            require(sum(column.width for column in self.encoding) == self.features, "a feature has no column")
        if self.columns is not None:
            count = len(self.encoding) if self.encoding else self.features
            require(len(set(self.columns)) == len(self.columns) == count, "each column needs its own name")
        if self.scaling:
            lengths = len(self.scaling.mean), len(self.scaling.scale)
            require(lengths == (self.features, self.features), "the scaling has the wrong length")
        return self


class ClassifierRecord(EstimatorRecord):
    kind: ClassVar[str] = "classifier"

    estimator: Literal["LPClassifier", "LPClassifierCV"]
    classes: Array
    expansion: Expansion
    tie_breaks: list[float] | None = None  # added to each program's decision
    calibration: CalibrationRecord | None = None
    costs: list[PositiveFloat] | None = None  # the highest probability × cost wins; without them, the highest D
    pos_label: Scalar | None = None  # the class of interest, if the user named one

    @model_validator(mode="after")
    def _has_every_class(self) -> Self:
        count = len(self.classes.values)
        require(len(set(self.classes.values)) == count >= 2, "it needs two or more different classes")
        programs = 1 if count == 2 else count
        self.expansion.check(programs, self.features)
        require(self.tie_breaks is None or len(self.tie_breaks) == programs, "the number of tie breaks is wrong")
        require(self.costs is None or (len(self.costs) == count and bool(self.calibration)), "the costs are misplaced")
        require(self.pos_label in (None, *self.classes.values), "the class of interest is no class")
        if self.calibration:
            lengths = [len(row) for row in (*self.calibration.weights, self.calibration.offsets)]
            require(lengths == [count] * (programs + 1), "the calibration has the wrong shape")
        return self


class OneClassRecord(EstimatorRecord):
    kind: ClassVar[str] = "one-class"

    estimator: Literal["LPOneClass"]
    expansion: Expansion
    support: Literal["distance", "constant"]
    mean: list[float]
    boundary_width: NonNegativeFloat
    offset: float
    log_scores: bool = False  # the score is log((D - b) / (1 - b)), and not D - s

    @model_validator(mode="after")
    def _has_one_program(self) -> Self:
        require(len(self.mean) == self.features, "the mean has the wrong length")
        self.expansion.check(1, self.features)
        if self.log_scores:
            fades = self.expansion.kernel == "rbf" and max(self.expansion.coefficients[0], default=0) > 0
            require(fades and self.expansion.intercepts[0] < 1, "these scores have no logarithm")
        return self


class RegressorRecord(EstimatorRecord):
    kind: ClassVar[str] = "regressor"

    estimator: Literal["LPRegressor", "SubsetRegressor"]
    coefficients: list[float]
    intercept: float

    @model_validator(mode="after")
    def _has_every_coefficient(self) -> Self:
        require(len(self.coefficients) == self.features, "each feature needs one coefficient")
        return self


ESTIMATOR_RECORDS = ClassifierRecord, OneClassRecord, RegressorRecord

"""The model file of several quantiles, each of which has a regression of its own."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from pivotfit.storage.envelope import require
from pivotfit.storage.estimators import EstimatorRecord, RegressorRecord
from pivotfit.storage.prototypes import PrototypeRegressorRecord


class QuantilesRecord(EstimatorRecord):
    kind: ClassVar[str] = "quantiles"

    estimator: Literal["QuantileRegressors"]
    quantiles: list[float]
    models: list[Annotated[RegressorRecord | PrototypeRegressorRecord, Field(discriminator="estimator")]]
    ordered: bool = False  # each row's predictions are sorted, so that they rise with the quantile

    @model_validator(mode="after")
    def _has_every_quantile(self) -> Self:
        count = len(self.quantiles)
        require(0 < len(set(self.quantiles)) == count == len(self.models), "each quantile needs one model")
        for model in self.models:
            require((model.features, model.encoding, model.scaling) == (self.features, None, None), "the models differ")
            require(type(model) is type(self.models[0]), "the models differ")
        return self

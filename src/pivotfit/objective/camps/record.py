"""Camps as they are saved: who is in each, and its objective. The file holds no answers."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from pivotfit.objective.record import ObjectiveRecord, Share
from pivotfit.storage.envelope import ModelRecord


class CampsRecord(ModelRecord):
    """Raise `version` whenever that of `ObjectiveRecord` rises."""

    kind: ClassVar[str] = "camps"
    version: ClassVar[int] = 2

    objectives: dict[str, ObjectiveRecord] = Field(min_length=1)
    membership: dict[str, str]
    certainty: dict[str, Share]
    notes: tuple[str, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if set(self.membership.values()) != set(self.objectives) or set(self.certainty) != set(self.membership):
            raise ValueError("the members are not those of the camps")
        return self

"""Open a model file as the class that wrote it."""

import os
from typing import Any, TypeAlias

from pivotfit.objective.camps.record import CampsRecord
from pivotfit.objective.record import ObjectiveRecord
from pivotfit.storage.envelope import damaged, read_record
from pivotfit.storage.estimators import ESTIMATOR_RECORDS, EstimatorRecord
from pivotfit.storage.prototypes import PROTOTYPE_RECORDS
from pivotfit.storage.quantiles import QuantilesRecord

SavedModel: TypeAlias = ObjectiveRecord | CampsRecord | EstimatorRecord
_KINDS: list[type[SavedModel]] = [ObjectiveRecord, CampsRecord, *ESTIMATOR_RECORDS, *PROTOTYPE_RECORDS, QuantilesRecord]


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a model as versioned JSON, for `load`, `predict` and the exports.

    Args:
        model: An `Objective`, `Camps` or fitted estimator, or a pipeline of a `TableEncoder` or a `StandardScaler` and
            one of our estimators.
        path: The file to write.
    """
    if hasattr(model, "save"):
        model.save(path)
        return
    from pivotfit.estimators import saving

    saving.save(model, path)


def load(path: str | os.PathLike[str]) -> Any:
    """The `Objective`, `Camps` or fitted estimator that `save` or `--save` wrote. Loading runs no code.

    A model comes back as it was saved, and takes the same table. A pipeline has the steps "scale", which is a
    `TableEncoder`, and "model".
    """
    record = read_record(path, _KINDS)
    # Each kind of model has heavy imports that the other does not need.
    if isinstance(record, ObjectiveRecord):
        from pivotfit.objective.result import Objective

        return Objective.from_record(record)
    if isinstance(record, CampsRecord):
        from pivotfit.objective.camps.result import Camps

        return Camps.from_record(record)
    from pivotfit.estimators.saving import restore

    try:
        return restore(record)
    except (ValueError, OverflowError) as error:
        raise damaged(path, str(error)) from None

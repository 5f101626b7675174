"""What every estimator's model file shares. Each estimator writes and reads the rest of its own record."""

import os
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from pivotfit.errors import InputError
from pivotfit.estimators.applying import Applied, first_step, steps_of
from pivotfit.estimators.encoding import TableEncoder
from pivotfit.storage.envelope import write_record
from pivotfit.storage.estimators import EstimatorRecord
from pivotfit.storage.values import plain_values, restored


class Saveable:
    _recorded: tuple[str, ...] = ()  # the fitted attributes that have typed fields in the record

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON for `pivotfit.load`. A kernel or a support that is a function cannot be saved.

        The file leaves out the tables of tuning, and a `cv` or `scoring` that is an object; no prediction needs them.
        """
        save(self, path)

    def _record(self, shared: dict[str, Any]) -> EstimatorRecord:
        """This estimator's record: the `shared` fields of `EstimatorRecord`, and what its predictions read."""
        raise NotImplementedError

    def _restore(self, record: Any) -> None:
        """Take back what `_record` added. The options and the plain attributes are already set."""
        raise NotImplementedError


class EncodedModel(Pipeline):
    """A pipeline of the steps "scale", a `TableEncoder`, and "model".

    It needs only the columns that the model reads, and takes the rows in blocks. Pickles name this class.
    """

    def predict(self, X: Any) -> Any:
        return self._applied("predict", X)

    @available_if(lambda self: hasattr(self[-1], "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self._applied("predict_proba", X)

    @available_if(lambda self: hasattr(self[-1], "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self._applied("decision_function", X)

    def _applied(self, method: str, X: Any) -> Any:
        applied = Applied(self)
        return applied(method, applied.read(X))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write both steps for `pivotfit.load`."""
        save(self, path)


def pipeline(encoder: TableEncoder, estimator: BaseEstimator) -> EncodedModel:
    return EncodedModel([("scale", encoder), ("model", estimator)])


def save(model: Any, path: str | os.PathLike[str]) -> None:
    write_record(path, record_of(model))


def record_of(model: Any) -> EstimatorRecord:
    """The record of a fitted estimator, or of a pipeline that ends in one."""
    estimator = steps_of(model)[-1]
    options = estimator.get_params(deep=False)
    for name in "kernel", "support":
        if callable(options.get(name)):
            raise InputError(
                f"The {name} is a function, and a model file holds no code. Use a named {name}, or pickle the model."
            )
    typed = {"n_features_in_", "feature_names_in_", *estimator._recorded}
    fitted = {name: value for name, value in vars(estimator).items() if name.endswith("_") and name[0] != "_"}
    shared = first_step(model) | {
        "estimator": next(base.__name__ for base in type(estimator).__mro__ if base.__module__.startswith("pivotfit.")),
        "options": plain_values(options),
        "attributes": plain_values({name: value for name, value in fitted.items() if name not in typed}),
    }
    record: EstimatorRecord = estimator._record(shared)
    return record


def restore(record: EstimatorRecord) -> BaseEstimator:
    """The estimator, behind any encoder. A record that no estimator fits raises a ValueError."""
    model = getattr(import_module("pivotfit"), record.estimator)()  # the record admits only our own classes
    if unknown := record.options.keys() - model.get_params().keys():
        raise ValueError(f"{record.estimator} has no option {min(unknown)}")
    methods = {name for name in dir(model) if hasattr(getattr(type(model), name, None), "__get__")}
    if typed := record.attributes.keys() & {"feature_names_in_", *model._recorded, *methods}:
        raise ValueError(f"the attribute {min(typed)} is out of place")
    vars(model).update({name: restored(value) for name, value in (record.options | record.attributes).items()})
    model.n_features_in_ = record.features
    model._restore(record)
    if record.encoding or record.scaling:
        return pipeline(TableEncoder.restored(record.first_step()), model)
    if record.columns is not None:
        model.feature_names_in_ = np.array(record.columns, dtype=object)
    return model

"""What every estimator's model file shares. Each estimator writes and reads the rest of its own record."""

import os
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from pivotfit.errors import InputError
from pivotfit.estimators.encoding import TableEncoder
from pivotfit.storage.encoding import Scaling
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
    """A pipeline of the steps "scale", a `TableEncoder`, and "model". Pickles name this class."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write both steps for `pivotfit.load`."""
        save(self, path)


def pipeline(encoder: TableEncoder, estimator: BaseEstimator) -> EncodedModel:
    return EncodedModel([("scale", encoder), ("model", estimator)])


def save(model: Any, path: str | os.PathLike[str]) -> None:
    write_record(path, record_of(model))


def steps_of(model: Any) -> tuple[TableEncoder | None, StandardScaler | None, Any]:
    """The encoder and the scaler that a pipeline has, in that order, and our estimator at its end."""
    steps = [step for _, step in getattr(model, "steps", ()) if step not in (None, "passthrough")] or [model]
    encoder = steps.pop(0) if isinstance(steps[0], TableEncoder) and len(steps) > 1 else None
    scaler = steps.pop(0) if isinstance(steps[0], StandardScaler) and len(steps) > 1 else None
    if len(steps) > 1 or not isinstance(steps[0], Saveable):
        raise InputError(
            "Give one of pivotfit's fitted estimators, alone or in a pipeline after a TableEncoder or a "
            f"StandardScaler, not a {type(steps[0]).__name__}."
        )
    check_is_fitted(steps[0])
    return encoder, scaler, steps[0]


def first_step(model: Any) -> dict[str, Any]:
    """The fields of the record that lead from a table to the estimator's X."""
    encoder, scaler, estimator = steps_of(model)
    columns = getattr(encoder or scaler or estimator, "feature_names_in_", None)
    scaling = encoder.record().scaling if encoder else None
    if scaler:
        zeros = np.zeros(scaler.n_features_in_)
        mean, scale = scaler.mean_ if scaler.with_mean else zeros, scaler.scale_ if scaler.with_std else zeros + 1
        if scaling:
            mean, scale = scaling.mean + mean * scaling.scale, scale * scaling.scale
        scaling = Scaling(mean=mean.tolist(), scale=scale.tolist())
    return {
        "features": int(estimator.n_features_in_),
        "columns": None if columns is None else list(map(str, columns)),
        "encoding": encoder and encoder.encoding_,
        "scaling": scaling,
    }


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

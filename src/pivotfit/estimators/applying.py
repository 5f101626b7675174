"""Any fitted estimator or pipeline on a raw table: only the columns that it reads, and a block of rows at a time."""

import os
import warnings
from copy import copy
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from pivotfit.arrays import Bools
from pivotfit.errors import InputError
from pivotfit.estimators.encoding import TableEncoder
from pivotfit.estimators.unnamed import by_position
from pivotfit.storage.encoding import EncodedColumn, EncoderRecord, Scaling
from pivotfit.tables.features import Rows
from pivotfit.tables.options import DEFAULTS, ReadOptions
from pivotfit.tables.sources import open_table

_BLOCK_CELLS = 2**21  # of the encoded matrix at a time


class Applied:
    """`reader` reads the model's raw columns, and skips those that have no weight. `columns` are the others."""

    def __init__(self, model: Any) -> None:
        encoder, scaler, self.estimator = steps_of(model)
        members = getattr(self.estimator, "estimators_", [self.estimator])
        self._encodes = bool(encoder or scaler) or not hasattr(members[0], "encoder_")
        if not self._encodes:
            self.reader = _shared([member.encoder_ for member in members])
            self.columns = self.reader.encoding_
            return
        if encoder and not scaler:
            self.reader = copy(encoder)
        else:
            self.reader = TableEncoder.restored(EncoderRecord.of(**first_step(model)))
        used = np.logical_or.reduce([_features_in_use(member) for member in members])
        names = {self.reader.names_[owner] for owner in self.reader.owners_[used]}
        self.columns = [column for column in self.reader.encoding_ if column.name in names]
        self.reader.unread_ = frozenset(self.reader.names_) - names

    def read(self, X: Any, options: ReadOptions = DEFAULTS) -> Rows:
        if isinstance(X, str | os.PathLike) and not hasattr(self.reader, "feature_names_in_"):
            X = by_position(open_table(X, "data", options), self.reader.names_, options)
        if not len(rows := self.reader.read(X, options)):
            raise InputError(f"{rows.source} has no rows of data. Add some below the header.")
        return rows

    def __call__(self, method: str, rows: Rows) -> Any:
        """What the estimator's method returns for rows that `read` gave."""
        size, answers = max(_BLOCK_CELLS // max(len(self.reader.mean_), 1), 1), []
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")  # the reader has matched them
            for block in gen_batches(len(rows), size):
                X = self.reader.transform(rows[block]) if self._encodes else rows[block]
                answers.append(getattr(self.estimator, method)(X))
        return np.concatenate(answers)

    def any_column(self) -> EncodedColumn:
        """For a constant model, whose graph needs some input to count the rows."""
        return EncodedColumn(name=self.reader.names_[0], kind="number", levels=(), fill=0.0, indicators=())


def steps_of(model: Any) -> tuple[TableEncoder | None, StandardScaler | None, Any]:
    """The encoder and the scaler that a pipeline has, in that order, and our estimator at its end."""
    steps = [step for _, step in getattr(model, "steps", ()) if step not in (None, "passthrough")] or [model]
    encoder = steps.pop(0) if isinstance(steps[0], TableEncoder) and len(steps) > 1 else None
    scaler = steps.pop(0) if isinstance(steps[0], StandardScaler) and len(steps) > 1 else None
    if len(steps) > 1 or not hasattr(steps[0], "_record"):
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


def _shared(encoders: list[TableEncoder]) -> TableEncoder:
    """Reads what any of these encoders of one table reads."""
    record, read = encoders[0].record(), {own.name: own for encoder in encoders for own in encoder.encoding_}
    encoding = [read[name] for name in record.columns if name in read]
    return TableEncoder.restored(
        EncoderRecord(columns=record.columns, named=record.named, encoding=encoding, scaling=None)
    )


def _features_in_use(estimator: Any) -> Bools:
    if hasattr(estimator, "encoder_"):
        return np.isin(range(estimator.n_features_in_), estimator.encoder_.owners_)
    if hasattr(estimator, "coef_"):
        return np.asarray(np.atleast_2d(estimator.coef_).any(axis=0))
    return np.ones(estimator.n_features_in_, dtype=bool)

"""A fitted estimator together with the way from a user's table to its X, whether it is bare or ends a pipeline."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import is_classifier, is_outlier_detector
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, column_or_1d

from pivotfit.arrays import Floats
from pivotfit.errors import InputError
from pivotfit.estimators.applying import steps_of
from pivotfit.estimators.encoding import TableEncoder
from pivotfit.estimators.kernel_model import KernelModel
from pivotfit.estimators.linear_model import LinearModel
from pivotfit.estimators.tuning.folds import missing, ranks
from pivotfit.estimators.unnamed import from_array, has_names
from pivotfit.tables.columns import Column
from pivotfit.tables.features import Rows, read_columns
from pivotfit.tables.targets import TargetKind, spelt_like


class Examples(NamedTuple):
    rows: Rows  # in the user's words and units, with their target
    X: Any  # as the estimator takes them


@dataclass(frozen=True, eq=False)
class Fitted:
    estimator: Any
    encoder: TableEncoder | None = None
    scaler: StandardScaler | None = None
    columns: tuple[str, ...] = ()  # the table's
    training: Examples | None = None  # where they are known

    @classmethod
    def of(cls, model: Any, training: Examples | None = None) -> Self:
        """The estimator is a copy that takes arrays, since this matches the columns' names."""
        encoder, scaler, estimator = steps_of(model)
        first = encoder or scaler or estimator
        names = getattr(first, "feature_names_in_", [f"x{place}" for place in range(first.n_features_in_)])
        if not reads_tables(estimator):
            estimator = copy(estimator)
            vars(estimator).pop("feature_names_in_", None)
        return cls(estimator, encoder, scaler, tuple(map(str, names)), training)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Of the estimator's features."""
        return tuple(self.encoder.get_feature_names_out()) if self.encoder else self.columns

    @cached_property
    def units(self) -> tuple[Floats, Floats]:
        """The estimator sees (feature - mean) / scale, for this mean and scale."""
        mean, scale = np.zeros(len(self.names)), np.ones(len(self.names))
        if self.encoder:
            mean, scale = self.encoder.mean_, self.encoder.scale_
        own_mean, own_scale = self._scaling
        return mean + own_mean * scale, scale * own_scale

    @property
    def standardised(self) -> bool:
        return bool(self.scaler or (self.encoder and self.encoder.scale))

    @property
    def notes(self) -> list[str]:
        """How the training table was read, and what was left out, encoded and filled."""
        if self.training is None:
            return []
        rows, encoder = self.training.rows, self.encoder or getattr(self.estimator, "encoder_", None)
        return [*rows.notes, *(encoder.notes(rows) if encoder else ())]

    def examples(self, X: Any, y: Any = None, groups: Any = None, time: Any = None) -> Examples:
        """Any rows with the model's columns. `Rows` bring their own target, groups and times."""
        if reads_tables(self.estimator):
            rows = X if isinstance(X, Rows) else members(self.estimator)[0].encoder_.read(X)
            examples = Examples(rows, X)
        else:
            rows = self.encoder.read(X) if self.encoder else self._numbers(X)
            examples = Examples(rows, self.features(rows))
        rows = with_arrays(rows, y, groups, time, target_kind(self.estimator))
        if is_classifier(self.estimator) and rows.target is not None:
            known = set(rows.target.tolist()) <= set(self.estimator.classes_.tolist())
            rows = rows if known else replace(rows, target=spelt_like(rows, rows.target, self.estimator.classes_))
        return examples._replace(rows=rows)

    def features(self, rows: Rows) -> Any:
        """What the estimator takes."""
        if reads_tables(self.estimator):
            return rows
        mean, scale = self._scaling
        return ((self.encoder.transform(rows) if self.encoder else rows.values) - mean) / scale

    def in_table_units(self, parameters: Floats) -> Floats:
        """Coefficients and then the intercept, along the last axis, with the standardisation undone."""
        mean, scale = self.units
        coefficients = parameters[..., :-1] / scale
        return np.concatenate([coefficients, (parameters[..., -1] - coefficients @ mean)[..., None]], axis=-1)

    @property
    def _scaling(self) -> tuple[Floats | float, Floats | float]:
        scaler = self.scaler
        mean = scaler.mean_ if scaler and scaler.with_mean else 0.0
        return mean, scaler.scale_ if scaler and scaler.with_std else 1.0

    def _numbers(self, X: Any) -> Rows:
        """A model that was fitted without names takes a frame's columns in order."""
        is_named = self.columns != tuple(f"x{place}" for place in range(len(self.columns)))
        if isinstance(X, Rows) or (has_names(X) and is_named):
            return read_columns(X, self.columns)
        rows = from_array(X, None, as_text=False)
        if not isinstance(rows, Rows) or len(rows.columns) != len(self.columns):
            raise InputError(f"The model takes {len(self.columns):,} columns of numbers, and X has others.")
        return replace(rows, columns=tuple(map(Column, self.columns)))


def members(estimator: Any) -> list[Any]:
    """The model of each quantile, or else the estimator alone."""
    check_is_fitted(estimator)
    return list(getattr(estimator, "estimators_", [estimator]))


def reads_tables(estimator: Any) -> bool:
    """Whether it encodes a raw table itself, as learned centres do."""
    inner = getattr(estimator, "estimator", estimator)
    return inner is not None and not isinstance(inner, KernelModel | LinearModel)


def target_kind(estimator: Any) -> TargetKind:
    return "label" if is_classifier(estimator) else "none" if is_outlier_detector(estimator) else "number"


def with_arrays(rows: Rows, y: Any, groups: Any, time: Any, kind: TargetKind) -> Rows:
    """The rows, with those of the target, the groups and the times that are given beside the table."""
    if y is not None:
        try:
            target = column_or_1d(y, dtype=np.float64 if kind == "number" else None)
        except ValueError as error:
            raise InputError(f"y must hold one {'number' if kind == 'number' else 'label'} a row: {error}") from None
        if len(target) != len(rows):
            raise InputError(f"X has {len(rows):,} rows and y has {len(target):,} values. Give one for each row.")
        if (gaps := missing(target)).any():
            raise InputError(f"y has no value in {gaps.sum():,} of the rows. Fill them in, or remove those rows.")
        rows = replace(rows, target=target, target_name=_name(y, "y"), target_kind=kind)
    if groups is not None:
        rows = replace(rows, groups=ranks("groups", groups, len(rows)), group_name=_name(groups, "group"))
    if (moments := ranks("time", time, len(rows))) is not None:
        rows = replace(rows, times=moments.astype(np.float64), time_name=_name(time, "time"))
    return rows


def _name(column: Any, otherwise: str) -> str:
    return str(getattr(column, "name", None) or otherwise)

"""A table of features together with the encoding that an estimator sees it through."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from pivotfit.arrays import Floats
from pivotfit.estimators.encoding import TableEncoder
from pivotfit.estimators.saving import pipeline, save
from pivotfit.tables.features import Features


@dataclass(frozen=True)
class Prepared:
    table: Features
    X: Floats  # as the estimator sees it
    encoder: TableEncoder

    @classmethod
    def of(cls, table: Features, scale: bool, centre: bool = True, reference: bool = False) -> Self:
        """Fit the encoding to these rows alone. The options are `Encoder`'s."""
        encoder = TableEncoder(scale=scale, centre=centre, reference=reference)
        return cls(table, encoder.fit_transform(table, None if table.target_kind == "none" else table.target), encoder)

    @property
    def y(self) -> Any:
        return self.table.target

    @property
    def standardised(self) -> bool:
        return bool(self.encoder.scale)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Of the columns of X."""
        return tuple(self.encoder.get_feature_names_out())

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences that say what was encoded and filled."""
        return self.encoder.notes(self.table)

    def transform(self, other: Features) -> Floats:
        """Other rows with the same columns, as the estimator sees them."""
        return np.asarray(self.encoder.transform(other))

    def scaled(self, values: Floats) -> Floats:
        """The same for bare values, laid out as those of `table`."""
        return self.transform(replace(self.table, values=values, rows=np.arange(len(values)), ids=None))

    def save(self, path: Path, estimator: BaseEstimator) -> None:
        save(pipeline(self.encoder, estimator), path)

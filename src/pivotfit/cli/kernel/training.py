"""A table made ready for an estimator."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from sklearn.base import BaseEstimator

from pivotfit.cli.shared.status import tell
from pivotfit.errors import InputError, SolverError
from pivotfit.estimators.prepared import Prepared
from pivotfit.tables.features import read_features
from pivotfit.tables.names import folded, quoted
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.table import warn
from pivotfit.tables.targets import TARGET_COLUMNS


class Training(Prepared):
    def save(self, path: Path, estimator: BaseEstimator) -> None:
        super().save(path, estimator)
        tell(f"Saved the model to {path}")

    @contextmanager
    def naming_source(self) -> Iterator[None]:
        """Make an estimator's errors name the file."""
        try:
            yield
        except (InputError, SolverError) as error:
            raise type(error)(f"{self.table.source}: ", *error.parts) from None


def read_training(
    path: Path, reading: ReadOptions, *, target: str | None, kind: Literal["label", "number", "none"], scale: bool
) -> Training:
    table = read_features(path, reading, target=target, kind=kind)
    if kind == "none" and not reading.columns:
        for name in (name for name in table.names if folded(name) in TARGET_COLUMNS):
            warn(f"{table.source}: the column {quoted(name)} is used as a feature. If it holds labels, --ignore it.")
    return Training.of(table, scale)

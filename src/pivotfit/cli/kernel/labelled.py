"""Tables with classes: checked for what a classifier needs, and with rows held out for validation or a test."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split

from pivotfit.cli.shared import options
from pivotfit.errors import InputError
from pivotfit.tables.features import Features, read_features, read_like
from pivotfit.tables.names import folded, listed, quoted
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.table import warn

_FEW_CLASSES = 20  # beyond this, a column in which most values differ is taken for a measurement or an id


def read_labelled(path: Path, reading: ReadOptions, target: str | None) -> Features:
    table = read_features(path, reading, target=target)
    labels: Any = table.target
    if not (labels.dtype.kind in "biu" or (labels.dtype.kind == "f" and (labels % 1 == 0).all())):
        labels = labels.astype(str).astype(object)  # scikit-learn takes neither dates nor fractions for classes
    classes, where = np.unique(labels), f"{table.source}, column {quoted(table.target_name)}"
    if len(classes) == 1:
        raise InputError(f"{where}: the only class is {quoted(classes[0])}. Add rows of another, or check --target.")
    if len(classes) > max(_FEW_CLASSES, len(labels) / 2):
        raise InputError(
            f"{where}: {len(classes):,} different values in {len(labels):,} rows are too many for classes. "
            "Name the classes' column with --target, or use `pivotfit regress`."
        )
    return replace(table, target=labels)


def require_two_classes(table: Features) -> None:
    if len(classes := np.unique(np.asarray(table.target))) > 2:
        raise InputError(
            f"{table.source}, column {quoted(table.target_name)}: a path or a map needs two classes, and there are "
            f"{len(classes):,} ({listed(classes, 5)}). Set one against the rest, or use `pivotfit classify`."
        )


def held_out_file(rows: str | None) -> Path | None:
    """The table that --validation or --test names, unless it gives a share."""
    return None if rows is None or rows.strip("0123456789.,%-") == "" else Path(rows)


def held_out(
    table: Features, flag: str, rows: str, reading: ReadOptions, seed: int, *, classes: bool = True
) -> tuple[Features, Features]:
    """The training rows, and those that the flag names: a file, or a share (of each class, if it has `classes`)."""
    if path := held_out_file(rows):
        other = read_like(path, table, reading)
        _warn_if_seen(table, other, flag)
        return table, _with_classes_of(table, other) if classes else other
    share, strata = options.share(flag, rows), table.target if classes else None
    try:
        parts = train_test_split(np.arange(len(table.rows)), test_size=share, stratify=strata, random_state=seed)
    except ValueError:
        raise InputError(
            f"{table.source} has too few rows to hold out {share:.0%}{' of each class' * classes}. Change {flag}."
        ) from None
    training, rest = (table.take(np.sort(part)) for part in parts)
    if classes and len(lost := np.setdiff1d(np.asarray(rest.target), np.asarray(training.target))):
        raise InputError(
            f"{table.source}: {flag} {rows} leaves no training row of the class {quoted(lost[0])}. Lower it."
        )
    return training, rest


def _warn_if_seen(table: Features, other: Features, flag: str) -> None:
    """Where the training rows nearly all differ, chance does not repeat many of them."""
    seen = {row.tobytes() for row in table.values}
    repeated = sum(row.tobytes() in seen for row in other.values)
    if len(seen) > 0.9 * len(table.rows) and repeated > 0.25 * len(other.rows):
        warn(
            f"{other.source}: {repeated:,} of its {len(other.rows):,} rows are training rows too, so the score on it "
            f"is too hopeful. Give {flag} other rows, or a share such as 25%."
        )


def _with_classes_of(table: Features, other: Features) -> Features:
    """`other`, with its labels spelt as `table` spells them."""
    classes = np.unique(np.asarray(table.target))
    places = {_spelling(label): place for place, label in enumerate(classes)}
    codes = []
    for row, label in zip(other.rows, np.asarray(other.target), strict=True):
        if _spelling(label) not in places:
            raise InputError(f"{other.source}, row {row}: unknown class {quoted(label)}. Expected: {listed(classes)}.")
        codes.append(places[_spelling(label)])
    return replace(other, target=classes[codes])


def _spelling(label: object) -> str:
    return folded(label).removeprefix("+").removesuffix(".0")

"""Rows that a model must not see, so that its score on them foretells new ones."""

import numpy as np

from pivotfit import checks
from pivotfit.errors import InputError, Option
from pivotfit.estimators.seen import Sketch
from pivotfit.estimators.tuning.folds import one_fold
from pivotfit.names import quoted
from pivotfit.tables.features import Rows
from pivotfit.tables.table import warn


def hold_out(rows: Rows, test: float | Rows, seed: int = 0) -> tuple[Rows, Rows]:
    """Split a table into training rows and rows to test on.

    Args:
        rows: A table from `read_rows`. If it has groups, such as ids that repeat, each stays on one side. If it has
            times, the latest rows are held out. Otherwise each class gives its share, at random.
        test: The share to hold out, or a second table. That gets a warning if it overlaps the first.
        seed: Fixes the random choice.

    Returns:
        The training rows and the held-out rows. With groups and times together, the earlier rows of the held-out
        groups and the later rows of the others are in neither.
    """
    if isinstance(test, Rows):
        if overlap := _overlap(rows, test):
            warn(
                f"{test.source}: {overlap}, so the score on it is too hopeful. Give other rows, or a share such as 25%."
            )
        return rows, test
    if (share := checks.number("test", test, positive=True)) >= 1:
        raise InputError(Option("test"), f" must be a share between 0 and 1, or a table, not {test!r}.")
    classes = rows.target if rows.target_kind == "label" else None
    try:
        fold = one_fold(share, len(rows), classes, rows.groups, rows.times, seed)
    except InputError as error:
        raise InputError(f"{rows.source}: ", *error.parts) from None
    if classes is not None and len(lost := np.setdiff1d(classes[fold.test], classes[fold.train])):
        problem = f"holding out {share:.0%} leaves no training row of the class {quoted(lost[0])}"
        raise InputError(f"{rows.source}: {problem}. Hold out less.")
    return rows.take(fold.train), rows.take(fold.test)


def _overlap(training: Rows, test: Rows) -> str:
    if Sketch.of(np.nan_to_num(training.values)).overlaps(np.nan_to_num(test.values)):
        return "many of its rows are training rows too"
    if training.times is not None and test.times is not None and test.times.min() <= training.times.max():
        return f"its rows do not all come after the training rows in {quoted(training.time_name)}"
    if shared := len(_group_labels(training) & _group_labels(test)):
        return f"{shared:,} of its values of {quoted(training.group_name)} are in the training rows too"
    return ""


def _group_labels(rows: Rows) -> set[object]:
    labels = rows.group_labels
    return set() if labels is None or rows.groups is None else set(labels[np.unique(rows.groups)]) - {None}

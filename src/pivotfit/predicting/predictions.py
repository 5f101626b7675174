"""What a model says about each row of a table."""

import os
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.loading import load
from pivotfit.names import listed
from pivotfit.objective.camps.comparison import losses
from pivotfit.objective.camps.result import Camps
from pivotfit.objective.choices.prediction import predict_choices
from pivotfit.objective.diagnostics.ranks import ranks_of
from pivotfit.objective.result import Objective
from pivotfit.predicting.explanations import explain_estimator, explain_objective
from pivotfit.tables.features import Rows, read_columns
from pivotfit.tables.options import DateOrder, ReadOptions
from pivotfit.tables.sources import open_table
from pivotfit.tables.table import Table

if TYPE_CHECKING:
    from pivotfit.estimators.applying import Applied


class Predictions(dict[str, Any]):
    """A dict of columns in the table's order, which `pandas.DataFrame` and `polars.DataFrame` take.

    Attributes:
        notes: Sentences that say which gaps were filled, and what any parts mean.
        market_shares: For a table of choices, each named option's share of them; else None.
    """

    notes: tuple[str, ...] = ()
    market_shares: dict[str, float] | None = None


def predict(
    model: Any,
    table: Any,
    *,
    explain: bool = False,
    id: str | None = None,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    header: bool = True,
    encoding: str = "utf-8",
    decimal: str | None = None,
    sheet: str | None = None,
    date_order: DateOrder | None = None,
) -> Predictions:
    """Apply any model to a table, as `pivotfit predict` does.

    The table needs only the columns that the model reads, and rows are taken in blocks to save memory.

    Args:
        model: An `Objective`, `Camps`, a fitted estimator or pipeline, or a model file.
        table: A path, a frame, a dict of columns or an array.
        explain: Whether to add `why` in words, the `baseline`, and each column's `part`, as `explain` gives them.
        id: The column that names the rows.
        columns: For a model that was fitted on an array, the file's columns to give it, in order.
        ignore: For such a model, the columns to leave out.
        header: Whether the file's first row holds the names.
        encoding: Of a text file.
        decimal: "." or ",", where the numbers do not show it.
        sheet: Of a workbook.
        date_order: "dmy" or "mdy", if the dates are not written as the training table's were.

    Returns:
        Columns, of which the first is each row's `id` or else its `row`.
    """
    model = load(model) if isinstance(model, str | os.PathLike) else model
    about_file: dict[str, Any] = {"header": header, "encoding": encoding, "decimal": decimal, "sheet": sheet}
    options = ReadOptions(id=id, columns=columns, ignore=ignore, date_order=date_order, **about_file)
    if isinstance(model, Objective | Camps):
        predictions, rows = _scored(model, open_table(table, "items", options, every_row=True), options)
        found = explain_objective(model, rows) if explain else None
    else:
        from pivotfit.estimators.applying import Applied

        applied = Applied(model)
        rows = applied.read(table, options)
        predictions = Predictions(rows.row_names() | _verdicts(applied, rows))
        predictions.notes = applied.reader.filled_gaps(rows)
        found = explain_estimator(applied, rows) if explain else None
    if found:
        parts = _by_name("part", compress(rows.names, found.used), found.parts[:, found.used])
        predictions |= {"why": found.words(), "baseline": found.baseline} | parts
        predictions.notes += (found.meaning,)
    return predictions


def _scored(model: Objective | Camps, table: Table, options: ReadOptions) -> tuple[Predictions, Rows]:
    """The predictions, and the rows that they are about."""
    table.require_rows()
    if isinstance(model, Objective) and (choices := predict_choices(model, table, options)):
        predictions = Predictions(choices.columns)
        predictions.market_shares = choices.shares
        if shares := [f"{name} {share:.1%}" for name, share in choices.shares.items()]:
            predictions.notes = (f"Market shares: {listed(shares)}.",)
        return predictions, read_columns(choices.offers.table, model.columns_in_use, options)
    rows = read_columns(table, model.columns_in_use, options)
    if isinstance(model, Objective):
        scores = model.score(rows)
        return Predictions(rows.row_names() | {"score": scores, "rank": ranks_of(scores)}), rows
    by_camp = model.score(rows)
    columns = {f"score {camp}": own for camp, own in by_camp.items()}
    worst = np.max(list(losses(by_camp).values()), axis=0)
    return Predictions(rows.row_names() | columns | {"worst_loss": worst}), rows


def _verdicts(applied: "Applied", rows: Rows) -> dict[str, Any]:
    estimator = applied.estimator
    if hasattr(estimator, "quantiles"):
        return _by_name("prediction", estimator.quantiles, applied("predict", rows))
    if not hasattr(estimator, "decision_function"):
        return {"prediction": applied("predict", rows)}
    decisions = applied("decision_function", rows)
    if not hasattr(estimator, "classes_"):
        return {"outlier": decisions < 0, "decision": decisions}
    classes = estimator.classes_
    if decisions.ndim == 1:
        columns = {"prediction": classes[(decisions > 0).astype(np.int64)], "decision": decisions}
    else:
        columns = {"prediction": classes[decisions.argmax(axis=1)]} | _by_name("decision", classes, decisions)
    if hasattr(estimator, "predict_proba"):
        columns |= _by_name("probability", classes, applied("predict_proba", rows))
    return columns


def _by_name(what: str, names: Iterable[object], values: Floats) -> dict[str, Any]:
    return {f"{what} {name}": column for name, column in zip(names, values.T, strict=True)}

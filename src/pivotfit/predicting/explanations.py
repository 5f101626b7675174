"""Each raw column's part of a prediction, in numbers and in words."""

import os
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np
import polars as pl

from pivotfit.arrays import Bools, Floats
from pivotfit.errors import InputError, Option, PivotfitWarning
from pivotfit.loading import load
from pivotfit.names import folded, listed, shortened
from pivotfit.objective.camps.result import Camps
from pivotfit.objective.result import Objective
from pivotfit.predicting.shapley import shapley_values, with_values
from pivotfit.tables.features import Rows, read_columns

if TYPE_CHECKING:
    from pivotfit.estimators.applying import Applied

_NAMED = 3  # columns in a row's words, at most
_SLIGHT = 0.05  # of the largest part; a smaller one is not worth words


@dataclass(frozen=True)
class Explanation:
    """A row's parts add up to its value less the baseline row's."""

    rows: Rows
    parts: Floats  # (rows, columns)
    used: Bools  # the columns that the model reads
    baseline_row: Floats
    baseline: Floats  # (rows,) the baseline row's value; with several classes, for the class that a row is about
    baseline_name: str  # as in "typically 40"
    meaning: str  # a sentence that says what the parts are

    def words(self) -> list[str]:
        """For each row, its largest parts with the values behind them, as in "age is 61 (typically 40): +1.2"."""
        columns, sentences = self.rows.columns, []
        cells = (column.cell(value) for column, value in zip(columns, self.baseline_row, strict=True))
        usual = [f"{self.baseline_name} {_shown(cell)}" for cell in cells]
        for values, parts in zip(self.rows.values, self.parts, strict=True):
            largest = np.argsort(-np.abs(parts), kind="stable")[:_NAMED]
            reasons = [
                f"{shortened(columns[k].name, 40)} is {_shown(columns[k].cell(values[k]))} ({usual[k]}): "
                f"{'+' * bool(parts[k] > 0)}{_shown(parts[k], 3)}"
                for k in largest
                if abs(parts[k]) > _SLIGHT * abs(parts[largest[0]])
            ]
            sentences.append("; ".join(reasons) or "nothing sets it apart")
        return sentences


def _shown(cell: str | float | None, digits: int = 6) -> str:
    if cell is None or isinstance(cell, str):
        return "missing" if cell is None else shortened(cell, 40)
    return f"{cell:,.0f}" if 10_000 <= abs(cell) < 1e15 else f"{float(f'{cell:.{digits}g}'):g}"


def explain(model: Any, X: Any, *, of: object = None) -> Any:
    """Each raw column's part of each row's prediction.

    A row's parts add up to its value less that of a typical training row, which has each column's median or most
    frequent level. They are Shapley values, and a column that the model does not read has none.

    The value is a regression's prediction, a detector's decision, or a classifier's decision for the class of
    interest. With more than two classes it is the decision for the predicted class. An objective's value is its score,
    and its baseline is the best item that it was learned from.

    Args:
        model: A fitted estimator or pipeline, an `Objective`, or a model file.
        X: The rows, as a frame, a file or an array.
        of: The class, or the quantile, to explain in place of the default.

    Returns:
        A frame with a row for each row of `X`, and the columns of `X`: of pandas if `X` is, and else of polars.
    """
    model = load(model) if isinstance(model, str | os.PathLike) else model
    if isinstance(model, Objective | Camps):
        found = explain_objective(model, read_columns(X, model.columns_in_use))
        names = list(found.rows.names)
    else:
        from pivotfit.estimators.applying import Applied

        applied = Applied(model)
        found, names = explain_estimator(applied, applied.read(X), of), list(applied.reader.names_)
    parts = dict(zip(map(folded, found.rows.names), found.parts.T, strict=True))
    labels = list(X.collect_schema() if hasattr(X, "collect_schema") else getattr(X, "columns", ()))
    by_name = all(isinstance(label, str) for label in labels) and parts.keys() <= set(map(folded, labels))
    names = labels if labels and by_name else names
    columns = [parts.get(folded(name), np.zeros(len(found.rows))) for name in names]
    if nw.dependencies.is_pandas_dataframe(X):
        return type(X)(np.transpose(columns), index=X.index, columns=labels if len(labels) == len(names) else names)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def explain_objective(objective: Objective | Camps, rows: Rows) -> Explanation:
    if isinstance(objective, Camps):
        raise InputError("Each camp has its own reasons. Explain one of its `objectives`.")
    if best := objective.best_item:
        baseline = read_columns({name: [value] for name, value in best.items()}, rows.columns).values[0]
    else:
        baseline = np.quantile(rows.values, 0.5, axis=0, method="lower")
    used = np.ones(len(baseline), dtype=bool)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PivotfitWarning)  # of values beyond those seen, in rows that are made up
        parts = shapley_values(lambda own: objective.score(own)[:, None], rows, baseline, used)[..., 0]
        start = objective.score(with_values(rows, baseline[None]))
    against = "the best item that the experts compared" if best else "a row of this table's medians"
    meaning = f"Each part is what a column adds to the score, against {against}."
    return Explanation(rows, parts, used, baseline, start.repeat(len(rows)), "best item" if best else "median", meaning)


def explain_estimator(applied: "Applied", rows: Rows, of: object = None) -> Explanation:
    estimator = applied.estimator
    method = "decision_function" if hasattr(estimator, "decision_function") else "predict"

    def score(own: Rows) -> Floats:
        return np.reshape(applied(method, own), (len(own), -1))

    baseline, name, against = _baseline(applied)
    used = np.isin(rows.names, [column.name for column in applied.columns])
    parts = shapley_values(score, rows, baseline, used)
    outputs, sign, value = _asked(applied, rows, of)
    start = sign * score(with_values(rows, baseline[None]))[0, outputs]
    meaning = f"Each part is what a column adds to {value}, against {against}."
    return Explanation(rows, sign * parts[np.arange(len(rows)), :, outputs] + 0.0, used, baseline, start, name, meaning)


def _baseline(applied: "Applied") -> tuple[Floats, str, str]:
    """The row, a word for its values, and its name. An estimator without an encoder has kept no typical row."""
    encoding = applied.reader.encoding_
    if applied.reader.scale or all(column.takes_gaps for column in encoding):
        return np.array([column.fill for column in encoding]), "typically", "a typical training row"
    if len(centres := getattr(applied.estimator, "support_vectors_", ())):
        return np.median(centres, axis=0), "typically", "the median of the model's centres"
    return np.zeros(len(encoding)), "against", "a row of zeros"


def _asked(applied: "Applied", rows: Rows, of: object) -> tuple[Any, int, str]:
    """For each row, which of the model's values is explained; the sign to give it; and its name."""
    from pivotfit.estimators.decisions import class_place

    estimator, zeros = applied.estimator, np.zeros(len(rows), dtype=np.int64)
    if (classes := getattr(estimator, "classes_", None)) is not None:
        of = estimator.pos_label_ if of is None and len(classes) == 2 else of
        if of is None and len(classes) > 2:
            return applied("decision_function", rows).argmax(axis=1), 1, "the decision for the predicted class"
        place = 1 if of is None else class_place(classes, of, "of")
        value = f'the {"decision for" if estimator.costs_ is None else "log odds of"} "{shortened(classes[place])}"'
        return (zeros, 2 * place - 1, value) if len(classes) == 2 else (zeros + place, 1, value)
    quantiles = list(getattr(estimator, "quantiles", ()))
    if of is not None and of not in quantiles:
        raise InputError(Option("of"), f" must be a class or one of several quantiles: {listed(quantiles) or 'none'}.")
    if quantiles:
        quantile = min(quantiles, key=lambda share: abs(share - 0.5)) if of is None else of
        return zeros + quantiles.index(quantile), 1, f"the {quantile} quantile"
    is_detector = hasattr(estimator, "decision_function")
    return zeros, 1, "the decision, which is below 0 for an outlier" if is_detector else "the prediction"

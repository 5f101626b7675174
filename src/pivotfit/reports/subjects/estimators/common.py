"""What every estimator's report says of its rows: which were judged, how they were held out, and how they were read."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pivotfit.estimators.evaluation import Evaluation
from pivotfit.estimators.fitted import Fitted
from pivotfit.estimators.judgement import LEVEL, Judgement, Score
from pivotfit.names import quoted
from pivotfit.predicting import predict
from pivotfit.reports.document import Columns, Finding, Section, Text
from pivotfit.reports.shared.cells import counted, interval_heading, percent

ROWS = {"test": "test rows", "out-of-fold": "held-out rows", "given": "rows given", "training": "training rows"}
_FEWEST_DRAWS = 3
NOT_JUDGED = "No rows were given to judge it on. Report it with rows that it never saw, or use pivotfit.evaluate."


def target_name(evaluation: Evaluation) -> str:
    return (evaluation.table.target_name if evaluation.table else None) or "y"


def those_rows(judgement: Judgement) -> str:
    """As in "right for 90% of …"."""
    count = len(judgement.rows)
    return {
        "test": f"{counted(count, 'test row')} that it never saw",
        "out-of-fold": f"{counted(count, 'row')} that were held out in turn",
        "given": f"the {counted(count, 'row')} given",
        "training": f"{counted(count, 'training row')}",
    }[judgement.kind]


def within(judgement: Judgement, score: Score, written: Callable[[float], str] = percent) -> str:
    """The interval in brackets. On training rows it would promise what it cannot."""
    if judgement.kind == "training":
        return ""
    if judgement.draws < _FEWEST_DRAWS:
        return " (too few independent rows to tell how sure that is)"
    return f" ({interval_heading(LEVEL)}: {written(score.low)} to {written(score.high)})"


def how_judged(evaluation: Evaluation) -> list[Text | Finding]:
    """What the score is worth."""
    judgement, notes = evaluation.judgement, [Finding(note, warning=True) for note in evaluation.notes]
    if judgement is None:
        return [*notes]
    if judgement.kind == "training":
        return [Finding("The model was fitted to these rows, so expect less on new ones.", warning=True), *notes]
    if judgement.kind == "given":
        return [Text("This foretells new rows only if the model never saw these.", aside=True), *notes]
    rows, sentences = judgement.rows, []
    if judgement.kind == "out-of-fold":
        sentences.append("Each of those rows was judged by a model that was tuned and fitted without it.")
    if rows.groups is not None:
        groups = counted(len(np.unique(rows.groups)), "group")
        sentences.append(
            f"Rows with the same {quoted(rows.group_name)} stayed together, so the score rests on {groups}."
        )
    if rows.times is not None:
        sentences.append(f"The rows were put in order of {quoted(rows.time_name)}, and the past predicted the future.")
    return [*[Text(" ".join(sentences), aside=True)] * bool(sentences), *notes]


def held_out_json(judgement: Judgement | None) -> dict[str, Any] | None:
    if judgement is None or judgement.kind == "training":
        return None
    rows = judgement.rows
    return {"kind": judgement.kind, "rows": len(rows), "level": LEVEL, "group": rows.group_name, "time": rows.time_name}


def made_from(fitted: Fitted) -> str:
    """The table's name and size."""
    features = counted(len(fitted.columns), "standardised feature" if fitted.standardised else "feature")
    if fitted.training is None:
        return features
    rows = fitted.training.rows
    return f"{Path(rows.source).name}: {counted(len(rows), 'row')}, {features}"


def reading_section(fitted: Fitted) -> Section:
    return Section("How the table was read", [Text(note) for note in fitted.notes])


def reading_json(fitted: Fitted) -> dict[str, Any]:
    rows = fitted.training.rows if fitted.training else None
    return {
        "features": fitted.columns,
        "rows": None if rows is None else len(rows),
        "rows_without_target": None if rows is None else rows.without_target,
        "notes": fitted.notes,
    }


def prediction_sheet(evaluation: Evaluation, truth: str) -> dict[str, Callable[[], Columns]]:
    """The whole model's verdict on each row of the table, beside the target under the heading `truth`."""
    table, judgement, training = evaluation.table, evaluation.judgement, evaluation.fitted.training
    if table is None:
        return {}

    def columns() -> Columns:
        known: dict[str, Any] = {} if table.target is None else {truth: table.target.tolist()}
        if judgement and judgement.kind == "test" and training and len(table) > len(training.rows):
            known["test"] = np.isin(table.rows, judgement.rows.rows).tolist()
        return table.row_names() | known | predict(evaluation.model, table)

    return {"Predictions": columns}

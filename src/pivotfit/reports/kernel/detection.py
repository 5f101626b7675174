"""The outliers of a table in words and tables, for the terminal and for their report."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from pivotfit.arrays import Floats
from pivotfit.estimators.kernel_model import kernel_of, prices_of
from pivotfit.estimators.one_class import LPOneClass
from pivotfit.estimators.prepared import Prepared
from pivotfit.reports.kernel.decision_regions import decision_figure
from pivotfit.reports.kernel.model import (
    DIGITS,
    MOST_FEATURES,
    Table,
    as_table,
    as_typed,
    centre_table,
    data_notes,
    range_table,
    setting,
    single_fit,
)
from pivotfit.reports.shared.cells import counted, number, percent
from pivotfit.reports.shared.figures import BLUE, INK, RED, image, new_figure
from pivotfit.reports.shared.page import render
from pivotfit.tables.features import Features
from pivotfit.tables.names import quoted

_BINS = 70
_HEADINGS = {"feature": "Most extreme feature", "value": "Its value", "deviations": "Standard deviations from the mean"}


@dataclass(frozen=True)
class Detection:
    model: LPOneClass
    data: Prepared
    base_command: str  # reads the same rows and asks for the same kind of model, but gives no gamma, C or lam
    decisions: Floats  # of each row; below 0 for an outlier

    @property
    def count(self) -> int:
        return int((self.decisions < 0).sum())

    @property
    def title(self) -> str:
        return f"{counted(self.count, 'outlier')} among {counted(len(self.decisions), 'row')}"

    @property
    def command(self) -> str:
        return single_fit(self.base_command, self.model, kernel_of(self.model).gamma, *prices_of(self.model))

    def rule(self) -> str:
        support = "1" if self.model.support == "constant" else "gamma times its squared distance from the mean"
        return (
            f"A row is an outlier if its score is below the threshold, {number(self.model.offset_, DIGITS)}. The "
            f"score is the model's sum over the centres, less {support}. The decision value is the score less "
            "the threshold."
        )

    def outcome(self) -> str:
        text = (
            f"The model has {counted(len(self.model.support_), 'centre')}, and flags "
            f"{percent(self.count / len(self.decisions))} of the rows."
        )
        if self.count:
            ((heading, names),) = self.data.table.row_names().items()
            name = names[self.decisions.argmin()]
            text = f"The most unusual is {f'row {name}' if heading == 'row' else quoted(name)}. {text}"
        if self.model.contamination == "auto":
            text += " That share comes from lam and C, so rows can be flagged even in clean data."
        if (area := self.roc_auc()) is not None:
            text += f" Its ROC AUC for the rarer label, {quoted(self._rarer_label())}, is {area:.3f}."
        return text

    def roc_auc(self) -> float | None:
        """How well the scores find the rarer of two known labels; None with any other number of labels."""
        if self.data.y is None or len(np.unique(self.data.y)) != 2:
            return None
        return float(roc_auc_score(self.data.y == self._rarer_label(), -self.decisions))

    def outliers(self) -> dict[str, list[Any]]:
        """Most unusual first, each with the feature in which it lies furthest from the mean."""
        table, order = self.data.table, np.argsort(self.decisions, kind="stable")[: self.count]
        deviations = _deviations(table)[order]
        extreme, flagged = np.abs(deviations).argmax(axis=1), table.take(order)
        known = flagged.row_names() | ({} if self.data.y is None else {"label": self.data.y[order].tolist()})
        return known | {
            "decision": self.decisions[order].tolist(),
            "feature": [table.names[at] for at in extreme],
            "value": [table.columns[at].cell(row[at]) for row, at in zip(flagged.values, extreme, strict=True)],
            "deviations": deviations[np.arange(len(order)), extreme].tolist(),
        }

    def outlier_table(self) -> Table:
        columns = self.outliers()
        features, values = np.array(columns["feature"]), np.array(columns["value"], object)
        for feature in set(features):
            values[features == feature] = as_typed(values[features == feature].tolist())
        columns |= {"value": values.tolist(), "deviations": [f"{each:+.1f}" for each in columns["deviations"]]}
        return as_table({_HEADINGS.get(name, name.capitalize()): column for name, column in columns.items()})

    def label_table(self) -> Table | None:
        if self.data.y is None:
            return None
        labels, codes, rows = np.unique(self.data.y, return_inverse=True, return_counts=True)
        flagged = np.bincount(codes[self.decisions < 0], minlength=len(labels))
        shares = map(percent, flagged / rows)
        return as_table({"Label": map(str, labels), "Rows": rows, "Flagged": flagged, "Share flagged": shares})

    def _rarer_label(self) -> object:
        labels, counts = np.unique(self.data.y, return_counts=True)
        return labels[counts.argmin()]


def _deviations(table: Features) -> Floats:
    """Standard deviations from each column's mean; 0 for a gap. A word counts as a 1 in a column of its own."""
    deviations = np.nan_to_num(scale(table.values))
    for at in (at for at, column in enumerate(table.columns) if column.kind == "category"):
        known = ~np.isnan(table.values[:, at])
        codes = table.values[known, at].astype(np.int64)
        deviations[known, at] = np.sqrt(len(codes) / np.bincount(codes)[codes] - 1)
    return np.asarray(deviations)


def detection_report(detection: Detection) -> str:
    model, data = detection.model, detection.data
    return render(
        "kernel/detection.html",
        detection=detection,
        model=model,
        setting=setting(model, data),
        histogram=_histogram(detection.decisions),
        decisions=decision_figure(data, [("", model)]),
        ranges=range_table(model),
        centres=centre_table(model, data, MOST_FEATURES),
        notes=data_notes(data),
    )


def _histogram(decisions: Floats) -> Markup:
    """The axis is linear near 0 and logarithmic beyond, since a few outliers lie very far out."""
    typical = float(np.median(np.abs(decisions))) or 1.0
    low, high = np.arcsinh(np.array([decisions.min(), decisions.max()]) / typical)
    step = (high - low) / _BINS or 1.0
    edges = typical * np.sinh(step * np.arange(low // step - 1, high // step + 2))  # one of them is 0
    figure, (axes,) = new_figure(height=3.0)
    axes.hist(decisions[decisions >= 0], edges.tolist(), color=BLUE, label="normal")
    axes.hist(decisions[decisions < 0], edges.tolist(), color=RED, label="outlier")
    axes.axvline(0, color=INK, linewidth=0.9, label="threshold")
    axes.set_xscale("asinh", linear_width=typical)
    ticks = [sign * unit * 10.0**power for sign in (-1, 1) for unit in (1, 3) for power in range(-9, 10)]
    axes.set_xticks([0, *(tick for tick in ticks if abs(tick) > typical / 4 and edges[0] <= tick <= edges[-1])])
    axes.minorticks_off()
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="Decision value", ylabel="Rows")
    axes.legend(frameon=False, fontsize=9, loc="upper left")
    return image(figure, "A histogram of the rows' decision values")

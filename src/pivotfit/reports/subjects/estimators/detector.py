"""A detector: the rows that it flags, why, and where its line lies."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.metrics import roc_auc_score

from pivotfit.arrays import Floats
from pivotfit.estimators.evaluation import Evaluation
from pivotfit.estimators.one_class import LPOneClass
from pivotfit.names import quoted, shortened
from pivotfit.reports.document import PAGE_ROWS, Code, Document, Figure, Rerun, Section, Table, Text, records
from pivotfit.reports.shared.cells import counted, number, percent
from pivotfit.reports.shared.figures import BLUE, INK, RED, new_figure
from pivotfit.reports.subjects.estimators import common, kernel
from pivotfit.reports.subjects.estimators.regions import decision_figure
from pivotfit.tables.features import Rows

if TYPE_CHECKING:
    import matplotlib.figure

_BINS, _MOST_TICKS = 70, 9
_NORMAL_QUARTILES = 1.349  # standard deviations lie between them
_HEADINGS = {"feature": "Most extreme feature", "value": "Its value", "deviations": "Deviations from the median"}


def describe(evaluation: Evaluation, top: int | None) -> Document:
    fitted, rows, model = evaluation.fitted, evaluation.table, evaluation.fitted.estimator
    size = counted(len(model.support_), "centre")
    # A given C draws the line at D = s, so the default line is found again only by the default prices.
    has_default_line = model.contamination == "auto" and model.C == "auto"
    command = Rerun() if has_default_line else kernel.single_fit(model, model.fitted_kernel.gamma, *model.prices)
    about_model = [
        kernel.centre_section(fitted),
        kernel.range_section(model),
        None if has_default_line else Section("", [Code(command, "To fit this model again")]),
        common.reading_section(fitted),
    ]
    model_json = kernel.model_json(fitted, command) | {"offset": model.offset_}
    if rows is None:
        headline = f"A detector with {size}. Report it with some rows, to list their outliers."
        sections = [Section("", [Text(_rule(model))]), *about_model]
        return Document(
            f"A detector with {size}",
            headline=headline,
            subtitle=kernel.setting(fitted),
            sections=sections,
            data=model_json.copy,
        )

    shown = fitted.examples(rows)
    decisions = model.decision_function(shown.X)
    outliers, area = _outliers(rows, decisions), _roc_auc(rows, decisions)
    count = len(outliers["decision"])
    title = f"{counted(count, 'outlier') if count else 'No outlier'} among {counted(len(rows), 'row')}"
    headline = f"{title}."
    if count:
        name = f"row {outliers['row'][0]}" if rows.ids is None else quoted(outliers["id"][0])
        value = kernel.as_typed(outliers["value"][:1])[0]
        headline += f" The most unusual is {name}, whose {shortened(outliers['feature'][0])} is {value}."
    if area is not None:
        headline += f" The ROC AUC for the rarer label, {quoted(area[0])}, is {area[1]:.3f}."
    regions = decision_figure(fitted, shown, [("", model)], "A point outside the line is an outlier.")
    caption = "The further below 0, the more unusual. The axis is compressed away from 0."
    histogram = Figure(lambda: _histogram(decisions), "A histogram of the rows' decision values", caption)
    found = {"flagged": count, "roc_auc": area and area[1]}
    return Document(
        title,
        headline=headline,
        subtitle=kernel.setting(fitted),
        facts=[
            ("of the rows are flagged", percent(count / len(rows))),
            ("centre" + "s" * (len(model.support_) != 1), len(model.support_)),
        ],
        sections=[
            Section("Outliers, most unusual first", [_outlier_table(outliers, top or 10) if count else None]),
            Section("Against the known labels", [_label_table(rows, decisions)]),
            Section("The normal region", [regions]),
            Section("How unusual the rows are", [Text(_rule(model)), histogram]),
            *about_model,
        ],
        data=lambda: model_json | found | {"outliers": records(outliers)[:top]},
        sheets=common.prediction_sheet(evaluation, "label") | {"Outliers": outliers.copy},
    )


def _rule(model: LPOneClass) -> str:
    if model.contamination != "auto":
        line = f"It is set to flag {100 * float(model.contamination):.3g}% of the training rows."
    elif model.C == "auto":
        line = "It lies further out than the tail of the ordinary rows reaches."
    else:
        line = "It is the program's own line, so lam and C decide how many rows are flagged, even in clean data."
    threshold = number(model.offset_, kernel.DIGITS)
    return f"A row's decision value is its score less the threshold, {threshold}, and an outlier's is below 0. {line}"


def _roc_auc(rows: Rows, decisions: Floats) -> tuple[object, float] | None:
    """The rarer of two known labels, and how well the scores find it."""
    labels, counts = np.unique([] if rows.target is None else rows.target, return_counts=True)
    if len(labels) != 2:
        return None
    return labels[counts.argmin()], float(roc_auc_score(rows.target == labels[counts.argmin()], -decisions))


def _outliers(rows: Rows, decisions: Floats) -> dict[str, list[Any]]:
    """Most unusual first, each with the feature in which it lies furthest from the others."""
    order = np.argsort(decisions, kind="stable")[: (decisions < 0).sum()]
    deviations = np.transpose([_deviations(rows, place)[order] for place in range(len(rows.columns))])
    extreme, flagged = np.abs(deviations).argmax(axis=1), rows.take(order)
    known = flagged.row_names() | ({} if flagged.target is None else {"label": flagged.target.tolist()})
    return known | {
        "decision": decisions[order].tolist(),
        "feature": [rows.names[at] for at in extreme],
        "value": [rows.columns[at].cell(row[at]) for row, at in zip(flagged.values, extreme, strict=True)],
        "deviations": deviations[np.arange(len(order)), extreme].tolist(),
    }


def _deviations(rows: Rows, place: int) -> Floats:
    """Standard deviations, as the quartiles show them; 0 for a gap. A word counts as a 1 in a column of its own."""
    values, deviations = rows.values[:, place], np.zeros(len(rows))
    if not len(known := values[~np.isnan(values)]):
        return deviations
    if rows.columns[place].kind == "category":
        codes = known.astype(np.int64)
        deviations[~np.isnan(values)] = np.sqrt(len(codes) / np.bincount(codes)[codes] - 1)
        return deviations
    low, middle, high = np.quantile(known, [0.25, 0.5, 0.75])
    return np.asarray(np.nan_to_num((values - middle) / ((high - low) / _NORMAL_QUARTILES or known.std() or 1.0)))


def _outlier_table(outliers: dict[str, list[Any]], top: int) -> Table:
    columns = {name: cells[: max(top, PAGE_ROWS)] for name, cells in outliers.items()}
    features, values = np.array(columns["feature"]), np.array(columns["value"], object)
    for feature in set(features):
        values[features == feature] = kernel.as_typed(values[features == feature].tolist())
    columns |= {"value": values.tolist(), "deviations": [f"{each:+,.1f}" for each in columns["deviations"]]}
    headed = {_HEADINGS.get(name, name.capitalize()): cells for name, cells in columns.items()}
    return Table(headed, most=top, total=len(outliers["decision"]))


def _label_table(rows: Rows, decisions: Floats) -> Table | None:
    if rows.target is None:
        return None
    labels, codes, sizes = np.unique(rows.target, return_inverse=True, return_counts=True)
    flagged = np.bincount(codes[decisions < 0], minlength=len(labels))
    counts = {"Label": list(map(str, labels)), "Rows": sizes, "Flagged": flagged}
    return Table(counts | {"Share flagged": list(map(percent, flagged / sizes))}, most=kernel.MOST_ROWS)


def _histogram(decisions: Floats) -> "matplotlib.figure.Figure":
    """The axis is linear near 0 and logarithmic beyond, since a few outliers lie very far out."""
    typical = float(np.median(np.abs(decisions))) or 1.0
    places = np.arcsinh(decisions.clip(-1e30, None) / typical)
    step = np.ptp(np.append(places, 0)) / _BINS or 1.0
    edges = (step * np.arange(min(places.min(), 0) // step - 1, places.max() // step + 2)).tolist()  # one of them is 0
    figure, (axes,) = new_figure(height=3.0)
    axes.hist(places[decisions >= 0], edges, color=BLUE, label="normal", log=True)
    axes.hist(places[decisions < 0], edges, color=RED, label="outlier", log=True)
    axes.axvline(0, color=INK, linewidth=0.9, label="threshold")
    ticks = [float(f"{typical * np.sinh(place):.1g}") for place in np.linspace(edges[0], edges[-1], _MOST_TICKS)]
    ticks = [
        0.0,
        *(tick for tick in ticks if 5 * step < abs(at := np.arcsinh(tick / typical)) and edges[0] <= at <= edges[-1]),
    ]
    axes.set_xticks(np.arcsinh(np.array(ticks) / typical), [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="Decision value", ylabel="Rows", ylim=(0.5, None))
    axes.legend(frameon=False, fontsize=9, loc="upper left")
    return figure

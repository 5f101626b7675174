"""A regression, or one for each of several quantiles: how it does on new rows, and what it is made of."""

from typing import Any

import numpy as np

from pivotfit.errors import Option, Words
from pivotfit.estimators.evaluation import Evaluation
from pivotfit.estimators.fitted import members, reads_tables
from pivotfit.estimators.judgement import Judgement
from pivotfit.reports.document import Block, Code, Document, Explanation, Finding, PageOnly, Section, Table, Text
from pivotfit.reports.shared.cells import distinct, interval_heading, number, percent
from pivotfit.reports.subjects.estimators import common, learned, regression_figures as figures
from pivotfit.reports.subjects.estimators.linear import LEVEL, Linear

_MOST_PRINTED = 50
_MOST_RESIDUALS = 10
_COEFFICIENTS = "Coefficients, in the table's units"


def describe(evaluation: Evaluation, resamples: int | None, n_jobs: int | None) -> Document:
    fitted, target, judgement = evaluation.fitted, common.target_name(evaluation), evaluation.judgement
    models, is_learned = members(fitted.estimator), reads_tables(fitted.estimator)
    linear = [] if is_learned else [Linear(fitted, each, target, resamples, evaluation.seed, n_jobs) for each in models]
    for each in linear:
        _ = each.intervals  # now, while the caller's workers are at hand
    if judgement and judgement.predictions.ndim == 2 and len(models) == 1:
        judgement = judgement.column(0)
    if len(models) > 1:
        title, made = f"Quantiles of {target}", "a model for each quantile"
        own: list[Section | None] = [_quantile_section(models, linear, judgement), *_several_sections(linear)]
    else:
        title = f"A model of {target} with {learned.size(models[0])}" if is_learned else f"A linear model of {target}"
        made = f"fitted by {linear[0].loss_name}" if linear else f"for the {models[0].quantile:g} quantile"
        own = [*(_linear_sections(linear[0]) if linear else []), judgement and _fit_section(judgement, target)]
    cautions = [Finding(caution, warning=True) for caution in _cautions(evaluation, models, judgement)]
    return Document(
        title,
        headline=_headline(evaluation, title, models, judgement),
        subtitle=f"{common.made_from(fitted)}, {made}.",
        facts=_facts(evaluation, judgement, linear),
        sections=[
            Section("", [*common.how_judged(evaluation), *cautions]),
            *(learned.sections(evaluation) if is_learned else []),
            *own,
            common.reading_section(fitted),
        ],
        data=lambda: _as_json(evaluation, models, linear, judgement),
        sheets=common.prediction_sheet(evaluation, "actual")
        | ({"Coefficients": lambda: _sheet(linear)} if linear else learned.sheets(evaluation)),
    )


def _aim(models: list[Any]) -> float:
    """The share of the rows that should lie between the outer quantiles."""
    return float(np.ptp([model.quantile for model in models]))


def _quantile(model: Any) -> float | None:
    """Of a model that is to be judged by the rows below it, and not by its error."""
    return (
        None
        if model.quantile == 0.5 or getattr(model, "loss", "quantile") not in ("absolute", "quantile")
        else model.quantile
    )


def _guessing_error(evaluation: Evaluation, judgement: Judgement) -> float:
    """Of always predicting the training rows' median."""
    known = evaluation.fitted.training.rows if evaluation.fitted.training else judgement.rows
    return float(np.abs(judgement.y - np.median(np.asarray(known.target))).mean())


def _headline(evaluation: Evaluation, title: str, models: list[Any], judgement: Judgement | None) -> str:
    if judgement is None:
        return f"{title}. {common.NOT_JUDGED}"
    rows, target = common.those_rows(judgement), common.target_name(evaluation)
    if len(models) > 1:
        shares, inside = [model.quantile for model in models], judgement.coverage
        return (
            f"The predictions for the quantiles {min(shares):g} and {max(shares):g} of {target} enclose "
            f"{percent(inside.value)} of {rows}{common.within(judgement, inside)}; they aim at {percent(_aim(models))}."
        )
    if quantile := _quantile(models[0]):
        below = judgement.share_below
        return (
            f"The {quantile:g} quantile of {target} lies at or above {percent(below.value)} of {rows}"
            f"{common.within(judgement, below)}."
        )
    doubt = common.within(judgement, judgement.error, lambda error: number(error, 3))
    return (
        f"{title} is off by {number(judgement.error.value, 3)} on average, on {rows}{doubt}. "
        f"Always guessing the median is off by {number(_guessing_error(evaluation, judgement), 3)}."
    )


def _facts(
    evaluation: Evaluation, judgement: Judgement | None, linear: list[Linear]
) -> list[tuple[str, object] | None]:
    """Each error says which rows it is of."""
    facts: list[tuple[str, object] | None] = []
    if judgement and judgement.predictions.ndim == 2:
        shares = [model.quantile for model in members(evaluation.fitted.estimator)]
        low, high = np.quantile(judgement.y, [min(shares), max(shares)])
        width = float(np.ptp(judgement.predictions, axis=1).mean())
        facts.append(
            (f"of the {common.ROWS[judgement.kind]} lie inside their interval", percent(judgement.coverage.value))
        )
        return [*facts, (f"mean width, and {number(high - low, 3)} without a model", number(width, 3))]
    training = linear[0].training if len(linear) == 1 and not (judgement and judgement.kind == "training") else None
    for own in filter(None, (judgement, training)):
        facts.append((f"mean absolute error on the {common.ROWS[own.kind]}", number(own.error.value, 3)))
    if judgement and judgement.r_squared is not None and not _quantile(members(evaluation.fitted.estimator)[0]):
        facts.append((f"R² on the {common.ROWS[judgement.kind]}", f"{judgement.r_squared:.3f}"))
    if len(linear) == 1:
        facts.append(("columns in use", f"{len(linear[0].model.support_):,} of {len(linear[0].fitted.names):,}"))
    return facts


def _cautions(evaluation: Evaluation, models: list[Any], judgement: Judgement | None) -> list[str]:
    if judgement is None or judgement.kind == "training":
        return []
    rows = common.ROWS[judgement.kind]
    if len(models) == 1 and not _quantile(models[0]):
        no_gain = judgement.error.value >= _guessing_error(evaluation, judgement) > 0
        return [f"On these {rows} it does no better than guessing."] * no_gain
    score, aim = (judgement.coverage, _aim(models)) if len(models) > 1 else (judgement.share_below, models[0].quantile)
    # Only an error on the bold side breaks the promise.
    if score.high >= aim if len(models) > 1 or aim > 0.5 else score.low <= aim:
        return []
    if any(getattr(model, "calibrate", True) for model in models):
        return [f"On these {rows} it misses its aim by more than chance explains. They may differ from earlier rows."]
    return [Words(f"It misses its aim on the {rows}. Fit it with ", Option("calibrate", True), ".")]


def _linear_sections(linear: Linear) -> list[Section]:
    equation = linear.equation
    columns = equation.columns()
    influence, has_bounds = columns.pop("Influence"), linear.intervals[0] is not None
    columns[interval_heading(LEVEL)] = [linear.interval_text(j) for j in equation.places] if has_bounds else None
    meaning = Explanation(
        "A coefficient is what the prediction gains from one more unit of its column. Influence is its size times "
        "the column's standard deviation, as a share of the total."
    )
    table = Table(columns | {"Influence": influence}, most=_MOST_PRINTED, bars="Influence")
    again = Code(linear.command, "To fit this model again") if linear.command.options else None
    return [
        Section("The equation", [Code(str(equation)), figures.lines([linear])]),
        Section(_COEFFICIENTS, [table, meaning, *map(Finding, linear.notes()), again]),
        Section("The coefficients at every quantile", [PageOnly(lambda: [figures.curves([linear])])]),
        Section("The choice of λ", [figures.validation(linear)]),
        Section("The path", [PageOnly(lambda: [figures.path(linear)])]),
    ]


def _fit_section(judgement: Judgement, target: str) -> Section:
    furthest = np.argsort(-np.abs(judgement.residuals), kind="stable")[:_MOST_RESIDUALS]
    ((kind, names),) = judgement.rows.take(furthest).row_names().items()
    values, count = distinct([*judgement.y[furthest], *judgement.predictions[furthest]]), len(furthest)
    columns = {kind.title(): names, "Actual": values[:count], "Predicted": values[count:]}
    table = Table(columns | {"Residual": judgement.residuals[furthest]}, "The largest residuals")
    return Section(
        f"The fit on the {common.ROWS[judgement.kind]}", [figures.fit(judgement, target), PageOnly(lambda: [table])]
    )


def _quantile_section(models: list[Any], linear: list[Linear], judgement: Judgement | None) -> Section:
    columns: dict[str, Any] = {"Quantile": [f"{model.quantile:g}" for model in models]}
    if judgement:
        shares = [percent(judgement.column(place).share_below.value) for place in range(len(models))]
        columns[f"{common.ROWS[judgement.kind].capitalize()} at or below"] = shares
    if linear:
        columns |= {"Columns": [len(model.support_) for model in models], "Alone": [each.command for each in linear]}
    return Section("Each quantile", [Table(columns), judgement and figures.bands(judgement)])


def _several_sections(linear: list[Linear]) -> list[Section]:
    if not linear:
        return []
    names, places = [*linear[0].fitted.names, "(intercept)"], figures.shared_places(linear)
    columns = {"Column": [names[j] for j in places]}
    for each in linear:
        cells = ((each.equation.written[j], each.interval_text(j)) for j in places)
        columns[f"Quantile {each.quantile:g}"] = [f"{value} ({ends})" if ends else value for value, ends in cells]
    equations: list[Block | None] = [Code(f"{each.quantile:g}: {each.equation}") for each in linear]
    if linear[0].fitted.estimator.ordered_:
        equations.append(Text("Where the lines cross, a row's predictions are put in order.", aside=True))
    return [
        Section("The equations", [*equations, figures.lines(linear)]),
        Section(_COEFFICIENTS, [Table(columns, most=_MOST_PRINTED), *map(Finding, _shared_notes(linear))]),
        Section("The coefficients at every quantile", [PageOnly(lambda: [figures.curves(linear)])]),
    ]


def _shared_notes(linear: list[Linear]) -> list[str]:
    """What holds for all the models is said once."""
    every = [each.notes(alone=False) for each in linear]
    shared = [note for note in every[0] if all(note in others for others in every)]
    own = [
        Words(f"Quantile {each.quantile:g}: ", note)
        for each, notes in zip(linear, every, strict=True)
        for note in notes
        if note not in shared
    ]
    has_bounds = any(each.intervals[0] is not None for each in linear)
    return [*[f"In brackets are {LEVEL:.0%} bootstrap intervals."] * has_bounds, *shared, *own]


def _sheet(linear: list[Linear]) -> dict[str, Any]:
    columns: dict[str, Any] = {"column": [*linear[0].fitted.names, "(intercept)"]}
    for each in linear:
        suffix = f" {each.quantile:g}" if len(linear) > 1 else ""
        columns[f"coefficient{suffix}"] = each.equation.parameters.tolist()
        if (bounds := each.intervals[0]) is not None:
            columns |= {f"low{suffix}": bounds[:, 0].tolist(), f"high{suffix}": bounds[:, 1].tolist()}
    return columns


def _as_json(
    evaluation: Evaluation, models: list[Any], linear: list[Linear], judgement: Judgement | None
) -> dict[str, Any]:
    """One model's keys lie at the top. Those of several are under "models"."""
    loss = getattr(models[0], "loss", "quantile").replace("_", "-")
    shared = {"target": common.target_name(evaluation), "loss": loss} | common.reading_json(evaluation.fitted)
    shared["cautions"] = [*_cautions(evaluation, models, judgement), *evaluation.notes]
    own = [each.as_json() for each in linear] or [
        {"quantile": model.quantile} | learned.as_json(evaluation, model) for model in models
    ]
    if len(models) == 1:
        return shared | own[0] | _scores_json(evaluation, judgement)
    if held_out := common.held_out_json(judgement):
        coverage: Any = judgement and judgement.coverage
        held_out |= {"coverage": coverage.value, "interval": coverage[1:], "aim": _aim(models)}
    scores = (_scores_json(evaluation, judgement and judgement.column(place)) for place in range(len(models)))
    return shared | {"held_out": held_out, "models": [each | more for each, more in zip(own, scores, strict=True)]}


def _scores_json(evaluation: Evaluation, judgement: Judgement | None) -> dict[str, Any]:
    if judgement is None or (scores := common.held_out_json(judgement)) is None:
        return {"held_out": None, "test": None}
    scores |= {
        "mean_absolute_error": judgement.error.value,
        "interval": judgement.error[1:],
        "baseline": _guessing_error(evaluation, judgement),
        "r_squared": judgement.r_squared,
        "share_below": judgement.share_below.value,
        "share_below_interval": judgement.share_below[1:],
    }
    return {"held_out": scores, "test": None if judgement.kind == "out-of-fold" else scores}

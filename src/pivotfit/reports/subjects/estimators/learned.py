"""The part of a report that is about learned centres."""

from functools import partial
from typing import Any

from pivotfit.estimators.evaluation import Evaluation
from pivotfit.estimators.fitted import Fitted, members
from pivotfit.names import listed
from pivotfit.reports.document import Rerun, Section
from pivotfit.reports.shared.cells import counted
from pivotfit.reports.subjects import centres
from pivotfit.reports.subjects.estimators.common import made_from


def size(model: Any) -> str:
    return f"{counted(len(model.bumps_), 'centre')} on {counted(len(model.columns_), 'column')}"


def setting(fitted: Fitted) -> str:
    return f"{made_from(fitted)}; classes {listed(fitted.estimator.classes_)}."


def sections(evaluation: Evaluation) -> list[Section]:
    """Among several quantiles, each section says which one it is about."""
    models = members(evaluation.fitted.estimator)
    return [
        Section(f"Quantile {model.quantile:g}. {section.title}", section.blocks) if len(models) > 1 else section
        for model in models
        for section in centres.sections(model, **_rows(evaluation))
    ]


def as_json(evaluation: Evaluation, model: Any) -> dict[str, Any]:
    return {"command": Rerun()} | centres.data(model, **_rows(evaluation))


def sheets(evaluation: Evaluation) -> dict[str, Any]:
    models = members(evaluation.fitted.estimator)
    names = [f"Centres {model.quantile:g}" for model in models] if len(models) > 1 else ["Centres"]
    return {name: partial(centres.sheet, model, **_rows(evaluation)) for name, model in zip(names, models, strict=True)}


def _rows(evaluation: Evaluation) -> dict[str, Any]:
    """The rules are counted on unseen rows. Those of the folds will not do, since the whole model saw them."""
    judgement, training = evaluation.judgement, evaluation.fitted.training
    unseen = {"X": judgement.rows, "y": judgement.y} if judgement and judgement.kind in ("test", "given") else {}
    return unseen | {"training": training and training.rows}

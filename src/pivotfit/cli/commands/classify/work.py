"""Which classifier the flags of `pivotfit classify` ask for, and what the command prints."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold

import pivotfit as pf
from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.kernel.output import MOST_ROWS, model_json, print_command, print_reading, reading_json
from pivotfit.cli.shared.output import print_table, records, say
from pivotfit.errors import InputError
from pivotfit.estimators.classes import KernelClassifier
from pivotfit.estimators.classifier import LPClassifier
from pivotfit.estimators.classifier_cv import LPClassifierCV
from pivotfit.estimators.prepared import Prepared
from pivotfit.reports.kernel.classifier import Classification
from pivotfit.reports.kernel.evaluation import LEVEL
from pivotfit.reports.kernel.model import centre_table, setting
from pivotfit.reports.kernel.tuning import best_of_each_size, search_table, size_table
from pivotfit.reports.shared.cells import counted
from pivotfit.tables.features import Features
from pivotfit.tables.names import quoted

# What fits a terminal.
_MOST_CLASS_COLUMNS = 6
_MOST_CLASSES = 30
_MOST_FEATURES = 7


@dataclass(frozen=True)
class Tuning:
    max_centres: int | None
    select: str
    scoring: str
    folds: int
    seed: int


def values(flag: str, text: str | None) -> tuple[float, ...] | None:
    return None if text is None else model_options.numbers(flag, text, ",", "numbers separated by commas, as in 0.1,1")


def classifier(
    lam: float | tuple[float, float] | None,
    Cs: tuple[float, ...] | None,
    gammas: tuple[float, ...] | None,
    tuning: Tuning,
) -> KernelClassifier:
    if not isinstance(lam, float) and math.inf not in (Cs or ()):
        return LPClassifierCV(
            cv=StratifiedKFold(tuning.folds, shuffle=True, random_state=tuning.seed),
            scoring=tuning.scoring,
            select=tuning.select,
            probability=True,
            **model_options.given(lam=lam, Cs=Cs, gammas=gammas, max_centres=tuning.max_centres),
        )
    model_options.refuse(
        "in the single fit that one value of --lam, or a hard margin, asks for",
        {
            "A range of --lam": isinstance(lam, tuple),
            "A second value of --C": Cs and Cs[1:],
            "A second value of --gamma": gammas and gammas[1:],
            "--max-centres": tuning.max_centres,
            "--select": tuning.select != "best",
            "--scoring": tuning.scoring != "accuracy",
        },
    )
    return LPClassifier(**model_options.given(lam=lam, C=Cs and Cs[0], gamma=gammas and gammas[0]))


def check_folds(model: KernelClassifier, data: Prepared) -> None:
    folds = model.cv.get_n_splits() if isinstance(model, LPClassifierCV) else 1
    classes, counts = np.unique(data.y, return_counts=True)
    if (least := int(counts.min())) < folds:
        remedy = f"Give --folds {least}" if least > 1 else "Correct or remove that row"
        raise InputError(
            f"{data.table.source}, column {quoted(data.table.target_name)}: the class "
            f"{quoted(classes[counts.argmin()])} has {counted(least, 'row')}, too few for {folds} folds. {remedy}, "
            "or turn tuning off with one value of --lam."
        )


def prediction_columns(result: Classification, table: Features) -> dict[str, list[Any]]:
    """For each row of `table`, which holds the training rows and may hold the test rows too."""
    columns = table.row_names() | {"label": np.asarray(table.target).tolist()}
    if len(table.rows) > len(result.data.X):
        columns["test"] = np.isin(table.rows, result.data.table.rows, invert=True).tolist()
    return columns | dict(list(pf.predict(result.model, result.data.scaled(table.values)).items())[1:])


def print_classifier(result: Classification) -> None:
    model, data, tuned = result.model, result.data, result.tuned
    say(result.title, style="bold")
    say("\n".join([result.outcome(), *result.cautions()]))
    print_table(result.confusion_title, *result.confusion.table(_MOST_CLASS_COLUMNS), most=_MOST_CLASSES)
    if len(model.support_):
        print_table(*centre_table(model, data, _MOST_FEATURES), most=MOST_ROWS)
    if tuned:
        print_table("The best model of each size", *size_table(tuned, result.base_command, ranges=False), wrap=False)
        print_table("What was searched", *search_table(tuned))
    print_reading(setting(model, data), data)
    print_command(model, result.command)


def classifier_json(result: Classification) -> dict[str, Any]:
    model, tuned, confusion = result.model, result.tuned, result.confusion
    found = {
        "classes": model.classes_,
        "margin": model.margin_ if model.cap_margin else None,
        "training_errors": result.training_errors,
        "test": _test_json(result) if confusion.rows == "test" else None,
        "confusion": {
            "rows": confusion.rows,
            "matrix": confusion.matrix,
            "recalls": confusion.recalls,
            "largest_class": confusion.classes[confusion.largest],
            "largest_class_accuracy": confusion.guessing,
        },
        "cautions": result.cautions(),
        "cross_validation": tuned and _validation_json(tuned, result.base_command),
    }
    return model_json(model, result.data, result.command) | found | reading_json(result.data)


def _test_json(result: Classification) -> dict[str, Any]:
    confusion = result.confusion
    score, *interval = result.test_score or (None,)
    accuracy = {"rows": confusion.count, "level": LEVEL, "accuracy": confusion.accuracy, "interval": confusion.interval}
    return accuracy | {"score": score, "score_interval": interval or None}


def _validation_json(model: LPClassifierCV, command: str) -> dict[str, Any]:
    return {
        "scoring": model.scoring,
        "score": model.best_score_,
        "std_error": model.cv_results_["std_error"][model.best_index_],
        "best_by_size": records(best_of_each_size(model, command)),
        "searched": [each._asdict() for each in model.searched_],
    }

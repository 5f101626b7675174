"""What `pivotfit path` and `pivotfit map` share: their estimator, their rows and the chosen model."""

from pathlib import Path
from typing import Any, NamedTuple

from pivotfit.cli.kernel import labelled, options as model_options
from pivotfit.cli.kernel.output import model_json, print_command, print_reading, reading_json
from pivotfit.cli.kernel.training import Training, read_training
from pivotfit.cli.shared.output import say
from pivotfit.errors import InputError, Option
from pivotfit.estimators.classifier import LPClassifier
from pivotfit.estimators.kernel_model import kernel_of
from pivotfit.estimators.one_class import LPOneClass
from pivotfit.reports.kernel.sensitivity import View
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.table import warn


class Rows(NamedTuple):
    training: Training
    arguments: dict[str, Any]  # those that give `path` or `map` its rows
    validation_rows: int = 0


def estimator(
    one_class: bool, support: str, gamma: float | None, kernel: dict[str, Any], classes: dict[str, Any]
) -> LPClassifier | LPOneClass:
    """`kernel` and `classes` are the estimator's options of those two kinds."""
    shared: dict[str, Any] = kernel | {"gamma": "scale" if gamma is None else gamma}
    if not one_class:
        model_options.refuse("without --one-class", {"--support": support != "distance"})
        return LPClassifier(**shared, **classes)
    flags = {
        "--no-signed": not classes["signed"],
        "--no-cap-margin": not classes["cap_margin"],
        "--balanced": classes["class_weight"],
    }
    model_options.refuse("with --one-class", flags)
    return LPOneClass(**shared, support=support)


def read_rows(
    path: Path,
    reading: ReadOptions,
    target: str | None,
    one_class: bool,
    validation: str | None,
    scale: bool,
    seed: int,
) -> Rows:
    if one_class:
        model_options.refuse("with --one-class", {"--validation": validation})
        training = read_training(path, reading, target=target, kind="none", scale=scale)
        return Rows(training, {"X": training.X})
    table = labelled.read_labelled(path, reading, target)
    labelled.require_two_classes(table)
    if validation is None:
        training = Training.of(table, scale)
        return Rows(training, {"X": training.X, "y": training.y})
    table, held_out = labelled.held_out(table, "--validation", validation, reading, seed)
    training = Training.of(table, scale)
    rows = {"X": training.X, "y": training.y, "validation": (training.transform(held_out), held_out.target)}
    return Rows(training, rows, len(held_out.rows))


def check_choice(save: Path | None, at: object, validation: str | None) -> None:
    if save and at is None and validation is None:
        raise InputError("--save needs to know which model. Give --at, or --validation for the one with fewest errors.")


def check_inside(name: str, value: float, bounds: tuple[float, float]) -> None:
    if not bounds[0] <= value <= bounds[1]:
        raise InputError(
            f"--at {value:g} lies outside the bounds of --{name}, {bounds[0]:g} to {bounds[1]:g}. Widen them."
        )


def warn_if_empty(view: View) -> None:
    if view.chosen is not None and not len(view.chosen.support_):
        warn("The chosen model is empty. Choose one at a lower lam or a higher C, with ", Option("at"), ".")


def print_answer(view: View) -> None:
    if view.chosen is not None:
        say(view.choice(), style="bold")


def print_details(view: View) -> None:
    print_reading(view.setting, view.data)
    if view.chosen is not None:
        print_command(view.chosen, view.command(*view.at))


def shared_json(view: View) -> dict[str, Any]:
    model = None if view.chosen is None else model_json(view.chosen, view.data, view.command(*view.at))
    shared = {"gamma": kernel_of(view.example).gamma, "validation_rows": view.validation_rows, "model": model}
    return shared | {"command": view.base_command} | reading_json(view.data)

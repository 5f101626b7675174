"""The public interface is a promise, and interface.txt lists it. To add to it, run this file as a script."""

import dataclasses
import inspect
import tempfile
from pathlib import Path

import typer.main

import pivotfit as pf
from pivotfit.cli.app import build
from pivotfit.estimators.sensitivity import Piece, Region
from pivotfit.objective.camps.comparison import CampComparison, Difference, Estimate
from pivotfit.objective.camps.study import HeldOut
from pivotfit.objective.contributions import Curve, Levels
from pivotfit.objective.diagnostics.ranks import Ranks
from pivotfit.objective.study import Conflict
from pivotfit.planning.cost_path import CostPiece
from pivotfit.planning.sensitivity import Certainty
from pivotfit.survey.app import create_app
from pivotfit.survey.opening import SurveyOptions, open_survey
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import read_items

PINNED = Path(__file__).with_name("interface.txt")

# Users meet these inside other results, so their fields are promised though their names are not.
PARTS = Conflict, CostPiece, Piece, Ranks, Region
PARTS += CampComparison, Estimate, Difference, HeldOut, Certainty, Curve, Levels

X, Y = [[float(row)] for row in range(20)], [0] * 10 + [1] * 10
ITEMS, ANSWERS = {"id": ["a", "b"], "speed": [2, 1]}, {"winner": ["a"], "loser": ["b"]}


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([each.replace(annotation=each.empty) for each in parameters if each.name != "self"])


def examples():
    """An instance of each class that sets attributes which its definition does not list."""
    return [
        pf.LPClassifier().fit(X, Y),
        pf.LPClassifierCV(gammas=[1], probability=True).fit(X, Y),
        pf.LPOneClass().fit(X),
        pf.PrototypeClassifier().fit(X, Y),
        pf.PrototypeRegressor().fit(X, Y),
        pf.TableEncoder().fit(X, Y),
        pf.LPRegressor(lam="cv").fit(X, Y),
        pf.SubsetRegressor().fit(X, Y),
        pf.QuantileRegressors().fit(X, Y),
        pf.LPClassifier().path(X, Y, lam=(1, 2)),
        pf.LPClassifier().map(X, Y, lam=(1, 2), C=(1, 2)),
        pf.learn_objective(ITEMS, ANSWERS),
        pf.learn_camps(ITEMS, ANSWERS),
    ]


def class_lines(kind, example):
    if issubclass(kind, Exception):
        yield f"class {kind.__name__}({', '.join(base.__name__ for base in kind.__bases__)})"
        return
    is_estimator = hasattr(kind, "fit")  # users construct no other class
    yield f"class {kind.__name__}{signature(kind) if is_estimator else ''}"
    names = {name for base in kind.__mro__ if base.__module__.startswith("pivotfit") for name in vars(base)}
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    names |= {field.name for field in fields} or set(getattr(example, "__dict__", ()))
    names -= set(example.get_params()) if is_estimator else set()
    for name in sorted(names):
        if not name.startswith("_") and not name.endswith("_request"):  # scikit-learn adds set_fit_request and its kin
            member = getattr(kind, name, None)
            yield f"    {name}{signature(member) if inspect.isfunction(member) else ''}"


def python_lines():
    example_of = {type(example): example for example in examples()}
    for member in *(getattr(pf, name) for name in pf.__all__), *PARTS:
        if inspect.isclass(member):
            yield from class_lines(member, example_of.get(member))
        else:
            yield f"{member.__name__}{signature(member)}"


def command_lines():
    for name, command in sorted(typer.main.get_command(build()).commands.items()):
        yield f"pivotfit {name}"
        for parameter in command.params:
            flags = " / ".join(parameter.opts + parameter.secondary_opts)
            default = "" if parameter.default is None or parameter.default is False else f" = {parameter.default}"
            yield f"    {flags if flags.startswith('-') else parameter.metavar}{default}"


def route_lines():
    items = read_items(ITEMS, ReadOptions())
    settings = SurveyOptions(experts=("e1",), minimize=(), scale=(), target=None)
    with tempfile.TemporaryDirectory() as folder, open_survey(Path(folder, "survey.db"), items, settings) as store:
        for path, methods in create_app(store, {}).openapi()["paths"].items():
            yield from (f"{method.upper()} {path}" for method in methods)


def interface():
    return "\n\n".join("\n".join(lines()) for lines in (python_lines, command_lines, route_lines)) + "\n"


def test_the_interface_is_the_pinned_one():
    assert interface().splitlines() == PINNED.read_text("utf-8").splitlines()


if __name__ == "__main__":
    PINNED.write_text(interface(), "utf-8")

"""The options of the commands that take the planner's program or solver. Importing this loads nothing heavy."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import pivotfit as pf
from pivotfit.cli.shared import options
from pivotfit.errors import InputError

Program = Annotated[
    Path | None,
    typer.Argument(metavar="[PROGRAM]", help="A linear or integer program in an .mps or .lp file, or its .gz."),
]
Metrics = Annotated[
    list[str] | None, typer.Option(metavar="NAMES", help="What the plans are judged by, separated by commas.")
]
TimeLimit = Annotated[float | None, typer.Option("--time-limit", metavar="SECONDS", help="For all solves together.")]
Camp = Annotated[str | None, typer.Option(metavar="NAME", help="Whose objective to take, from a file of camps.")]


@dataclass(frozen=True, kw_only=True)
class Solving:
    """A solver that stands in for a program, and what either calls the metrics."""

    solver: Annotated[
        str | None,
        typer.Option(
            metavar="COMMAND",
            help="Your own solver. It reads a cost for each metric as JSON, and prints the cheapest plan's metrics as "
            "JSON. It runs with no shell.",
        ),
    ] = None
    solver_time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="For each run of that command.")
    ] = 60.0
    column_of: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC=COLUMN",
            help="For a column that is not named after its metric or level: late=total_late,safety:high=s3.",
        ),
    ] = None

    def source(self, program: Path | None) -> Any:
        if (program is None) == (self.solver is None):
            raise InputError('Give either a program, as an .lp or .mps file, or --solver "COMMAND".')
        return program or pf.SolverCommand(self.solver or "", time_limit=self.solver_time_limit)

    def columns(self) -> dict[str, str]:
        return dict(assignments("--column-of", self.column_of, "late=total_late"))


def assignments(flag: str, values: Iterable[str] | None, example: str) -> list[tuple[str, str]]:
    """The pairs in NAME=VALUE,NAME=VALUE, where a comma within brackets belongs to a column's name."""
    entries: list[str] = []
    for part in options.names(values):
        if entries and sum(map(entries[-1].count, "([{")) > sum(map(entries[-1].count, ")]}")):
            entries[-1] += "," + part
        else:
            entries.append(part)
    return options.assignments(flag, ['"{}"'.format(entry.replace('"', '""')) for entry in entries], example)


def saved_objective(path: Path, camp: str | None) -> "pf.Objective":
    if path.name.lower().removesuffix(".gz").endswith((".lp", ".mps")):
        raise InputError(f"{path} is a program. The objective is the JSON file that `learn --save` wrote.")
    if isinstance(model := pf.load(path), pf.Camps):
        if camp:
            return model.objective(camp)
        raise InputError(f"{path} holds an objective for each camp. Give --camp one of: {', '.join(model.objectives)}.")
    if not isinstance(model, pf.Objective):
        raise InputError(f"{path} holds no objective. Give the file that `learn --save` wrote.")
    if camp:
        raise InputError(f"{path} holds one objective, and no camps. Leave out --camp.")
    return model

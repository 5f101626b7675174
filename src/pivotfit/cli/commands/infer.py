"""`pivotfit infer`: an objective from the plans that were approved in the past."""

from pathlib import Path
from typing import Annotated

import typer

import pivotfit as pf
from pivotfit.cli.shared import options, programs
from pivotfit.cli.shared.show import show
from pivotfit.files import check_outputs


def infer(
    context: typer.Context,
    decisions: Annotated[
        Path,
        typer.Argument(
            metavar="DECISIONS",
            help='A table with a row for each past decision: its "program" file, and the approved plan\'s metrics.',
        ),
    ],
    *,
    minimize: options.Minimize = None,
    maximize: options.Maximize = None,
    solving: programs.Solving,
    time_limit: programs.TimeLimit = None,
    prices_in: options.PricesIn = None,
    level: options.Level = "90%",
    top: options.Top = None,
    seed: options.Seed = 0,
    save: options.Save = None,
    showing: options.Showing,
    reading: options.TableFile,
) -> None:
    """Learn an objective from past decisions, with no expert asked.

    It finds the weights under which the approved plans were nearest to optimal, and names the decisions that fit
    worst. With --solver, each row's "program" is that command's last argument.

    Example:
      pivotfit infer decisions.csv --minimize cost,late,overtime --save objective.json
    """
    check_outputs([decisions], showing.report, save, table=showing.output)
    confidence = options.share("--level", level)
    objective = pf.learn_from_decisions(
        decisions,
        minimize=options.names(minimize),
        maximize=options.names(maximize),
        solver=None if solving.solver is None else solving.source(None),
        column_of=solving.columns(),
        time_limit=time_limit,
        random_state=seed,
        **reading.arguments(),
    )
    report = pf.report(objective, level=confidence, top=top, prices_in=prices_in)
    show(context, report, showing, ("the model", save, objective.save))

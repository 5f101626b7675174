"""`pivotfit learn`: an objective from graded comparisons."""

from pathlib import Path
from typing import Annotated, Any

import typer

import pivotfit as pf
from pivotfit.cli.commands.learn.fitting import Fitting, count_or_auto
from pivotfit.cli.shared import options
from pivotfit.cli.shared.show import show
from pivotfit.cli.shared.workers import workers
from pivotfit.files import check_outputs


def learn(
    context: typer.Context,
    items: Annotated[
        Path,
        typer.Argument(
            metavar="ITEMS",
            help="A table with an id and the metrics, a table of choices that holds its own options, or the "
            "database of `ask`.",
        ),
    ],
    comparisons: Annotated[
        Path | None,
        typer.Argument(
            metavar="COMPARISONS",
            help="A table with expert, left, right and grade (positive where left is better), or winner and loser. "
            "Leave it out after a table of choices, a database, or a workbook with the sheets items and comparisons.",
        ),
    ] = None,
    *,
    fitting: Fitting,
    camps: Annotated[
        str | None, typer.Option(metavar="N|auto", help="Find camps of experts, and give each its own objective.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Take the camps from this column of the comparisons.")
    ] = None,
    prices_in: options.PricesIn = None,
    trust: Annotated[bool, typer.Option(help="Say how far the result can be trusted.")] = True,
    level: options.Level = "0.9",
    top: options.Top = None,
    save: options.Save = None,
    showing: options.Showing,
    grades: options.Grades = None,
    choices: options.Choices,
    drop_incomplete: options.DropIncomplete = False,
    reading: options.Reading,
    comparisons_sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of the comparisons, if it is not that of the items.")
    ] = None,
    seed: options.Seed = 0,
    spreading: options.Spreading,
) -> None:
    """Learn an objective from experts' comparisons or choices.

    Prints the best item, the points table, the weights, a formula to paste into an optimiser, the ranking, and the
    answers that conflict most with the fit. --output writes the whole ranking, and to a workbook (.xlsx) also the
    points and the prices. --save keeps the uncertainty of the weights for `optimize`, unless you give --no-trust.

    Examples:
      pivotfit learn items.csv comparisons.csv --minimize cost,lateness --prices-in cost --report report.html
      pivotfit learn items.csv comparisons.csv --minimize cost --transforms linear,sqrt --max-terms auto
      pivotfit learn bids.csv answers.csv --minimize cost --levels safety=low,medium,high --output scorecard.xlsx
      pivotfit learn choices.csv --role expert=id --minimize price
      pivotfit learn survey.db --method likelihood --save objective.json
    """
    check_outputs([items, comparisons], showing.report, save, table=showing.output)
    if camps is not None and by is not None:
        raise pf.InputError("The camps are either found or named. Give --camps or --by, not both.")
    confidence = options.share("--level", level)
    arguments: dict[str, Any] = fitting.arguments() | reading.arguments() | choices.arguments()
    arguments |= {"grades": options.grade_scale(grades), "drop_incomplete": drop_incomplete}
    arguments |= {"comparisons_sheet": comparisons_sheet, "random_state": seed}
    uses_processes = trust or prices_in is not None or arguments["max_terms"] == "auto"
    result: pf.Objective | pf.Camps
    with workers(spreading.jobs, spreading.scheduler, processes=uses_processes) as n_jobs:
        if camps is None and by is None:
            result = pf.learn_objective(items, comparisons, n_jobs=n_jobs, **arguments)
        else:
            count = count_or_auto("--camps", camps or "auto")
            result = pf.learn_camps(items, comparisons, n=count, by=by, n_jobs=n_jobs, **arguments)
        report = pf.report(result, level=confidence, trust=trust, prices_in=prices_in, top=top, n_jobs=n_jobs)
    show(context, report, showing, ("the model", save, result.save))

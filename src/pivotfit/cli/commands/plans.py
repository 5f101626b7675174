"""`pivotfit plans`: plans for the experts to compare."""

from pathlib import Path
from typing import Annotated

import typer

import pivotfit as pf
from pivotfit.cli.shared import options, programs
from pivotfit.cli.shared.show import show
from pivotfit.files import check_outputs


def plans(
    context: typer.Context,
    program: programs.Program = None,
    *,
    metrics: programs.Metrics = None,
    minimize: options.Minimize = None,
    levels: options.Levels = None,
    n: Annotated[int, typer.Option("--n", "-n", metavar="N", help="How many plans.")] = 30,
    objective: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Propose the plans that are best under this objective's plausible weights."),
    ] = None,
    camp: programs.Camp = None,
    items: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="With --objective, the survey's table: --output gets it and the new plans."),
    ] = None,
    solving: programs.Solving,
    time_limit: programs.TimeLimit = None,
    seed: options.Seed = 0,
    showing: options.Showing,
    solutions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write each plan's solution.  [default: beside --output, as NAME-solutions]"),
    ] = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Make different plans from a program or a solver, for the experts to compare.

    None dominates another, and they are spread over the trade-offs. `ask` and `learn` read the table as it is, and it
    tells them which metrics are costs. The program's own objective plays no part. Ctrl-C keeps the plans found so far.

    Examples:
      pivotfit plans examples/schedule.lp --metrics cost,late,overtime --minimize cost,late,overtime --output plans.csv
      pivotfit plans examples/schedule.lp --objective objective.json --items plans.csv -n 5 --output more.csv
    """
    if (output := showing.output) and output.suffix and not solutions:
        solutions = output.with_stem(f"{output.stem}-solutions")
    check_outputs([program, objective, items], solutions, showing.report, table=output)
    found = pf.candidate_plans(
        solving.source(program),
        options.names(metrics),
        minimize=options.names(minimize),
        n=n,
        objective=programs.saved_objective(objective, camp) if objective else None,
        random_state=seed,
        levels=options.ordered_levels(levels),
        items=items,
        column_of=solving.columns(),
        time_limit=time_limit,
        encoding=encoding,
    )
    kept = solutions if any(plan.solution for plan in found) else None
    show(context, pf.report(found), showing, ("the solutions", kept, found.save_solutions), piped_as_csv=True)

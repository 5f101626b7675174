"""`pivotfit optimize`: the best plan under a learned objective."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import pivotfit as pf
from pivotfit.cli.shared import options, programs
from pivotfit.cli.shared.show import show
from pivotfit.cli.shared.status import tell
from pivotfit.files import check_outputs


def optimize(
    context: typer.Context,
    objective: Annotated[Path, typer.Argument(metavar="OBJECTIVE", help="A JSON file that `learn --save` wrote.")],
    program: programs.Program = None,
    *,
    solving: programs.Solving,
    camp: programs.Camp = None,
    stay_inside: Annotated[
        bool, typer.Option("--stay-inside", help="Keep each metric within the range that the experts saw.")
    ] = False,
    gap: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Stop this near the optimum: 1% or 0.01 is one point of 100.")
    ] = None,
    time_limit: programs.TimeLimit = None,
    trust: Annotated[bool, typer.Option(help="Solve about 20 times more, to say what the plan may lose.")] = True,
    price_ranges: Annotated[
        bool | None, typer.Option(help="Find how far each weight can move.  [default: if the program solves quickly]")
    ] = None,
    write: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the program with the score as its objective, as .lp or .mps."),
    ] = None,
    showing: options.Showing,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Find the plan that a learned objective scores highest.

    The program needs a column named after each metric, and a 0/1 column such as safety_high for each level of a
    criterion in words. Its own objective plays no part. --output gets every column's value.

    Example:
      pivotfit optimize objective.json examples/schedule.lp --report plan.html --output solution.csv
    """
    check_outputs([objective, program], showing.report, write, table=showing.output)
    plan = pf.optimize(
        programs.saved_objective(objective, camp),
        solving.source(program),
        stay_inside=stay_inside,
        column_of=solving.columns(),
        write=write,
        time_limit=time_limit,
        gap=options.share("--gap", gap) if gap and gap.strip("0.%") else None,
        encoding=encoding,
    )
    if write:
        tell(f"Wrote the program to {write}")
    report = pf.report(plan, trust=False)
    try:
        if trust and not plan.interrupted:
            tell(f"{report.document.headline} Checking how sure that is; Ctrl-C skips the check.")
            if showing.output:
                report.save_tables(showing.output)
                tell(f"Wrote the table to {showing.output}")
                showing = replace(showing, output=None)
            report = pf.report(plan, price_ranges=price_ranges)
    finally:  # whatever ends those solves, it does not cost the plan
        show(context, report, showing)

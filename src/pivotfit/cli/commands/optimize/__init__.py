"""`pivotfit optimize`: the best plan under a learned objective."""

from pathlib import Path
from typing import Annotated

import typer

from pivotfit.cli.commands.sweep import program_options
from pivotfit.cli.shared import options


def optimize(
    objective: Annotated[Path, typer.Argument(metavar="OBJECTIVE", help="A JSON file that `learn --save` wrote.")],
    program: program_options.Program,
    stay_inside: Annotated[
        bool, typer.Option("--stay-inside", help="Keep each metric within the range that the experts saw.")
    ] = False,
    column_of: program_options.ColumnOf = None,
    trust: Annotated[
        bool, typer.Option(help="Solve again under other weights, to say how far the plan can be trusted.")
    ] = True,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="For each of: the plan, how sure it is, and the price ranges."),
    ] = None,
    write: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the program with the score as its objective, as .lp or .mps."),
    ] = None,
    as_json: options.Json = False,
    report: options.Report = None,
    output: options.Output = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Find the plan that a learned objective scores highest.

    The program needs a column named after each metric, and a 0/1 column such as safety_high for each level of a
    criterion in words. Its own objective plays no part. --output gets every column's value.

    Example:
      pivotfit optimize objective.json examples/schedule.lp --report plan.html --output solution.csv
    """
    from pivotfit.cli.commands.optimize.output import plan_json, print_plan, saved_objective, summarise
    from pivotfit.cli.shared.files import check_outputs, save_report, save_table
    from pivotfit.cli.shared.output import print_json
    from pivotfit.cli.shared.status import tell
    from pivotfit.planning.optimize import optimize as best_plan

    check_outputs([objective, program], report, write, table=output)
    learned = saved_objective(objective)
    plan = best_plan(
        learned,
        program,
        stay_inside=stay_inside,
        column_of=program_options.column_of(column_of),
        write=write,
        time_limit=time_limit,
        encoding=encoding,
    )
    if write:
        tell(f"Wrote the program to {write}")
    if output:  # before the many solves that follow, so that Ctrl-C there does not cost the plan
        save_table(output, {"column": list(plan.solution), "value": list(plan.solution.values())})
    summary = summarise(learned, plan, trust, time_limit)
    if report:
        from pivotfit.reports.planning.plan import plan_report

        save_report(report, plan_report(summary, program.name))
    if as_json:
        print_json(plan_json(summary))
    else:
        print_plan(summary)

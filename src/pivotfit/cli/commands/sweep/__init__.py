"""`pivotfit sweep`: the cost path of a linear or integer program in a file."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pivotfit.cli.commands.sweep import program_options
from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.shared import options
from pivotfit.errors import InputError


def sweep(
    program: program_options.Program,
    direction: Annotated[
        list[str],
        typer.Option(
            metavar="NAME=VALUE|FILE",
            help="What each cost gains per unit of t: pairs separated by commas, or a table of ids and values.",
        ),
    ],
    bounds: Annotated[str, typer.Option(metavar="LOW:HIGH", help="The range of t; -inf and inf are allowed.")] = "0:1",
    cost: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE|FILE", help="Replace the costs of these columns before sweeping."),
    ] = None,
    sense: Annotated[
        Literal["min", "max"] | None,
        typer.Option(help="For a file that does not say which, as the MPS files of GLPK and CPLEX do not."),
    ] = None,
    time_limit: program_options.TimeLimit = None,
    as_json: options.Json = False,
    report: options.Report = None,
    output: options.Output = None,
    id_column: options.Id = None,
    columns: options.Columns = None,
    ignore: options.Ignore = None,
    encoding: options.Encoding = "utf-8",
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    no_header: options.NoHeader = False,
) -> None:
    """Find where a linear or integer program's best solution changes as its costs move.

    The costs are c + t·direction. Prints every breakpoint in t, and each piece's solution and optimum.

    Example:
      pivotfit sweep examples/plan.lp --cost late_orders=0 --direction late_orders=-1 --bounds 0:2
    """
    from pivotfit.cli.commands.sweep.work import by_column, path_as_json, path_as_table, print_path
    from pivotfit.cli.shared.files import check_outputs, save_report, save_table
    from pivotfit.cli.shared.output import print_json
    from pivotfit.planning.cost_path import path_of, with_sense
    from pivotfit.planning.files.read import read_program

    tables = [Path(value) for value in (*direction, *(cost or ())) if "=" not in value]
    check_outputs([program, *tables], report, table=output)
    reading = options.reading(encoding, sheet, decimal, id_column, columns, ignore, no_header=no_header)
    span = model_options.span("--bounds", bounds)
    if not isinstance(span, tuple):
        raise InputError("--bounds takes the least and the greatest t, as in --bounds 0:2.")
    named = with_sense(read_program(program, encoding), sense)
    c, d = named.costs(by_column("--cost", cost or (), reading), by_column("--direction", direction, reading))
    path = path_of(named, c, d, *span, time_limit)
    if report:
        from pivotfit.reports.planning.sweep import sweep_report

        save_report(report, sweep_report(path, d, program.name))
    if output:
        save_table(output, path_as_table(path))
    if as_json:
        print_json(path_as_json(path))
    else:
        print_path(path, d)

"""`pivotfit sweep`: the cost path of a linear or integer program in a file."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import pivotfit as pf
from pivotfit.cli.shared import options, programs
from pivotfit.cli.shared.show import show
from pivotfit.errors import InputError
from pivotfit.files import check_outputs


def sweep(
    context: typer.Context,
    program: Annotated[
        Path, typer.Argument(metavar="PROGRAM", help="A linear or integer program in an .mps or .lp file, or its .gz.")
    ],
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
    time_limit: programs.TimeLimit = None,
    *,
    showing: options.Showing,
    reading: options.TableFile,
) -> None:
    """Find where a linear or integer program's best solution changes as its costs move.

    The costs are c + t·direction. Prints every breakpoint in t, and each piece's solution and optimum.

    Example:
      pivotfit sweep examples/plan.lp --cost late_orders=0 --direction late_orders=-1 --bounds 0:2
    """
    tables = [Path(value) for value in (*direction, *(cost or ())) if "=" not in value]
    check_outputs([program, *tables], showing.report, table=showing.output)
    try:
        low, high = map(float, bounds.split(":"))
    except ValueError:
        raise InputError("--bounds takes the least and the greatest t, as in --bounds 0:2.") from None
    path = pf.cost_path(
        program,
        list(_parts("--direction", direction)),
        bounds=(low, high),
        cost=list(_parts("--cost", cost or ())) or None,
        sense=sense,
        time_limit=time_limit,
        **reading.arguments(),
    )
    show(context, pf.report(path), showing)


def _parts(flag: str, values: Iterable[str]) -> Iterator[Any]:
    """The path of each table, and each pair as a dict."""
    for value in values:
        if "=" not in value:
            if not Path(value).exists() and not value.startswith("~"):
                raise InputError(f'{flag} takes NAME=VALUE, as in {flag} x=1, or a table. There is no file "{value}".')
            yield Path(value)
            continue
        for name, amount in programs.assignments(flag, [value], "x=1,y=-0.5"):
            try:
                yield {name: float(amount)}
            except ValueError:
                raise InputError(f'{flag} gives "{name}" the value "{amount}". Give a number.') from None

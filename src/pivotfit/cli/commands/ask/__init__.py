"""`pivotfit ask`: run a survey."""

import signal
from pathlib import Path
from typing import Annotated

import typer

import pivotfit as pf
from pivotfit.cli.shared import options, programs
from pivotfit.cli.shared.flags import as_typed
from pivotfit.cli.shared.status import tell
from pivotfit.files import check_outputs


def ask(
    context: typer.Context,
    items: Annotated[
        Path | None,
        typer.Argument(
            metavar="ITEMS",
            help="A table with an id and the metrics of each item, or an .lp or .mps program to make plans from. "
            "Without it or --solver, pairs are made up from --levels, or the survey in --db goes on.",
        ),
    ] = None,
    expert: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An expert to give a link to. Repeat it, or separate names by commas."),
    ] = None,
    db: Annotated[Path, typer.Option(metavar="FILE", help="The SQLite file that keeps the survey.")] = Path(
        "survey.db"
    ),
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port; 0 takes any free one.")] = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 is everywhere.")] = "127.0.0.1",
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="What the links start with, behind a proxy or a tunnel.")
    ] = None,
    questions: Annotated[
        int | None,
        typer.Option(min=1, max=100_000, metavar="N", help="The answers to ask of each expert; 50 in a new survey."),
    ] = None,
    new_link: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Replace the link of this expert, or of the organiser, if it has leaked."),
    ] = None,
    minimize: options.Minimize = None,
    unordered: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="With no ITEMS: the criteria whose --levels are in no order."),
    ] = None,
    grades: options.Grades = None,
    *,
    metrics: programs.Metrics = None,
    solving: programs.Solving,
    plans: Annotated[
        int | None, typer.Option(min=2, max=1000, metavar="N", help="The plans to start from; 30 in a new survey.")
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="For making those, and for each best plan; a program's gets 30."),
    ] = None,
    reading: options.Reading,
    drop_incomplete: options.DropIncomplete = False,
) -> None:
    """Ask experts to compare items or plans, each on a private web page.

    Prints each expert's link and then the organiser's, and serves them until Ctrl-C. Run it again with the same
    --db to go on: the links, experts, --minimize, --levels, --grades and --questions are remembered.

    With a program or --solver, it makes the plans, and shows the organiser the best plan as answers come. Give it again
    at each start, since it is never stored.

    Examples:
      pivotfit ask items.csv --minimize cost --expert e1 --expert e2 --db survey.db
      pivotfit ask --levels safety=low,medium,high --levels delivery=slow,fast --expert e1
      pivotfit ask schedule.lp --metrics cost,late,overtime --minimize cost,late,overtime --expert e1
      pivotfit learn survey.db
    """
    check_outputs([items], db)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a service manager stops it as Ctrl-C does
    with pf.ask(
        solving.source(items) if solving.solver is not None else items,
        experts=options.names(expert),
        db=db,
        metrics=options.names(metrics),
        minimize=options.names(minimize),
        unordered=None if unordered is None else options.names(unordered),
        grades=options.grade_scale(grades),
        questions=questions,
        new_links=options.names(new_link),
        plans=plans,
        time_limit=time_limit,
        column_of=solving.columns(),
        host=host,
        port=port,
        public_url=public_url,
        drop_incomplete=drop_incomplete,
        **reading.arguments(),
    ) as survey:
        for name, link in survey.links.items():
            typer.echo(f"{name}: {link}")
        for note in survey.notes:
            tell(as_typed(context, note))
        tell(f"Send each expert their own link, and keep the organiser's. Answers go to {db}; Ctrl-C stops.")
        survey.wait()

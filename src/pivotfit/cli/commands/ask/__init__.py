"""`pivotfit ask`: run a survey."""

from pathlib import Path
from typing import Annotated

import typer

from pivotfit.cli.shared import options


def ask(
    items: Annotated[
        Path | None,
        typer.Argument(
            metavar="ITEMS",
            help="A table with an id and the metrics of each item. Without it, pairs are made up from --levels, "
            "or the survey in --db goes on.",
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
    levels: options.Levels = None,
    unordered: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="With no ITEMS: the criteria whose --levels are in no order."),
    ] = None,
    grades: options.Grades = None,
    id_column: options.Id = None,
    columns: options.Columns = None,
    ignore: options.Ignore = None,
    encoding: options.Encoding = "utf-8",
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    no_header: options.NoHeader = False,
    drop_incomplete: options.DropIncomplete = False,
) -> None:
    """Ask experts to compare items, each on a private web page.

    Prints each expert's link and then the organiser's, and serves them until Ctrl-C. Run it again with the same
    --db to go on: the links, experts, --minimize, --levels, --grades and --questions are remembered.

    Examples:
      pivotfit ask items.csv --minimize cost --expert e1 --expert e2 --db survey.db
      pivotfit ask --levels safety=low,medium,high --levels delivery=slow,fast --expert e1
      pivotfit learn survey.db
    """
    from pivotfit.cli.shared.files import check_outputs
    from pivotfit.cli.shared.output import say
    from pivotfit.cli.shared.status import tell
    from pivotfit.errors import InputError
    from pivotfit.survey.app import create_app
    from pivotfit.survey.made_up import made_up_items
    from pivotfit.survey.opening import SurveyOptions, open_survey, read_survey_items
    from pivotfit.survey.server import address_of, links, listen, serve
    from pivotfit.tables.columns import describe
    from pivotfit.tables.grades import scale_words
    from pivotfit.tables.names import expanded
    from pivotfit.tables.survey.content import find_pictures

    check_outputs([items] if items else [], db)
    reading = options.reading(
        encoding,
        sheet,
        decimal,
        id_column,
        columns,
        ignore,
        grades,
        levels=levels,
        no_header=no_header,
        drop_incomplete=drop_incomplete,
    )
    settings = SurveyOptions(
        experts=options.names(expert),
        minimize=options.names(minimize),
        scale=() if grades is None else scale_words(reading.grades),
        target=questions,
        new_links=options.names(new_link),
    )
    if unordered and (items or not levels):
        raise InputError("--unordered is for criteria with no ITEMS. In a table, only --levels gives words an order.")
    table, pictures = None, {}
    if items:
        table = read_survey_items(items, reading, expanded(db))
        pictures = find_pictures(table, expanded(items).parent)
    elif reading.levels:
        table = made_up_items(reading.levels, options.names(unordered))
    with listen(host, port) as listener:
        address = address_of(listener, public_url)
        with open_survey(expanded(db), table, settings) as store:
            app = create_app(store, pictures)
            for name, link in links(store, address).items():
                say(f"{name}: {link}", wrap=False)
            for note in describe(store.content.columns):
                tell(note)
            if not all(column.in_words for column in store.content.columns):
                costs = ", ".join(store.content.minimize) or "no metric (name the costs with --minimize)"
                tell(f"Experts are told that lower is better for {costs}.")
            tell(f"Send each expert their own link, and keep the organiser's. Answers go to {db}; Ctrl-C stops.")
            serve(app, listener)

"""`pivotfit predict`: a saved model on new rows."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import pivotfit as pf
from pivotfit.cli.shared import options
from pivotfit.cli.shared.show import show
from pivotfit.cli.shared.status import tell
from pivotfit.files import check_outputs


def predict(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A JSON file that --save wrote.")],
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="The new rows. Only the columns that the model reads are needed.")
    ],
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each column's part of each prediction, and the main ones in words.")
    ] = False,
    *,
    reading: options.TableFile,
    showing: options.Showing,
) -> None:
    """Apply a saved model to a table.

    Gives a line for each row, in the table's order: as a table on a terminal, and as CSV in a pipe or a file. A model
    that was fitted on a bare array has no column names; it takes those that --columns and --ignore leave, in order.

    Examples:
      pivotfit predict objective.json new_items.csv
      pivotfit predict model.json new_rows.xlsx --explain --output predictions.csv
    """
    check_outputs([model, table], showing.report, table=showing.output)
    predictions = pf.predict(model, table, explain=explain, **reading.arguments())
    if showing.as_json or showing.output or not sys.stdout.isatty():  # a table of rows has no place for them
        for note in predictions.notes:
            tell(note)
    show(context, pf.report(predictions), showing, piped_as_csv=True)

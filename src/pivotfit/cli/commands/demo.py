"""`pivotfit demo`: both jobs, on data that comes with the package."""

from pathlib import Path
from typing import Annotated

import typer

import pivotfit as pf
from pivotfit.cli.shared import options
from pivotfit.cli.shared.show import show


def demo(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where the reports go.")] = Path("pivotfit-demo"),
    as_json: options.Json = False,
) -> None:
    """See both jobs at work, with no files of your own.

    Fits a classifier of a few centres, learns an objective from a simulated panel, and traces the exact paths of
    Ragona's twelve-point example. Writes their reports and tables to FOLDER.

    Example:
      pivotfit demo
    """
    show(context, pf.demo(folder), options.Showing(as_json=as_json))

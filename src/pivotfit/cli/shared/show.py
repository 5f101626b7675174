"""Deliver a command's result: its files first, and then the report on stdout."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import typer

import pivotfit as pf
from pivotfit.cli.shared.flags import as_typed
from pivotfit.cli.shared.options import Showing
from pivotfit.cli.shared.status import status, tell


def show(
    context: typer.Context,
    report: "pf.Report",
    showing: Showing,
    *files: tuple[str, Path | None, Callable[[Path], object]],
    piped_as_csv: bool = False,
) -> None:
    """Each of `files` is what to call it, its path if the user gave one, and the function that writes it.

    With `piped_as_csv` the result is a table of rows, which a pipe gets whole unless --output took it.
    """
    report = report.spelt(partial(as_typed, context))
    own = ("the table", showing.output, report.save_tables), ("the report", showing.report, report.save_page)
    try:
        for name, path, write in *files, *own:
            if path:
                write(path)
                tell(f"Wrote {name} to {path}")
    finally:  # a file that cannot be written does not cost the user the result
        status.clear()
        if showing.as_json:
            typer.echo(report.to_json())
        elif not piped_as_csv or (sys.stdout.isatty() and not showing.output):
            report.print()
        elif not showing.output:
            typer.echo(report.to_csv().encode(), nl=False)  # UTF-8 whatever the locale, as the readers expect

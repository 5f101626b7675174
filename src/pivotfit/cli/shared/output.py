"""Results, on stdout. Users' text is printed as it is: never as markup, never as control codes."""

import sys
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import typer
from pydantic_core import to_json
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pivotfit.cli.shared.status import status
from pivotfit.reports.shared.cells import cell_text, is_numeric
from pivotfit.tables.names import printable
from pivotfit.tables.writing import csv_text

_SCREENFUL = 50
_UNLIMITED = 10_000  # columns: a file or a pipe has no width, so nothing there is folded


def say(text: str = "", *, style: str = "", wrap: bool = True) -> None:
    """A paragraph. Turn `wrap` off for what is to be copied, such as a formula or a link."""
    lines = "\n".join(map(printable, text.split("\n")))
    _console().print(Text(lines, style=style), soft_wrap=not wrap)


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]], *, most: int | None = None, wrap: bool = True
) -> None:
    """The first `most` rows, with numbers rounded and set to the right. Turn `wrap` off if rows end in a command."""
    every = list(rows)
    shown = every[:most]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, name in enumerate(header):
        numeric = is_numeric(row[place] for row in shown)
        table.add_column(Text(printable(name)), justify="right" if numeric else "left", overflow="fold")
    for row in shown:
        table.add_row(*(Text(printable(cell_text(cell))) for cell in row))
    say(f"\n{title}", style="bold")
    with (console := _console(wrap)).capture() as drawn:
        console.print(table)
    lines = [line.rstrip() for line in drawn.get().splitlines()]
    typer.echo("\n".join(line[: _console().width] if line.startswith("─") else line for line in lines))
    if len(every) > len(shown):
        say(f"and {len(every) - len(shown):,} more", style="dim")


def print_columns(title: str, columns: Mapping[str, Sequence[object]]) -> None:
    """The first rows as a table on a terminal; all of them as CSV anywhere else."""
    if sys.stdout.isatty():
        print_table(title, list(columns), zip(*columns.values(), strict=True), most=_SCREENFUL)
    else:
        status.clear()
        typer.echo(csv_text(columns).encode(), nl=False)  # UTF-8 whatever the locale, as the readers expect


def records(columns: Mapping[str, Sequence[object]]) -> list[dict[str, object]]:
    """A table as JSON has it: an object for each row."""
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def print_json(result: object) -> None:
    """Standard JSON: arrays become lists, and a number that is not finite becomes null."""
    status.clear()
    typer.echo(to_json(result, indent=2, ensure_ascii=True, inf_nan_mode="null", fallback=_plain).decode())


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _console(wrap: bool = True) -> Console:
    status.clear()
    return Console(width=None if wrap and sys.stdout.isatty() else _UNLIMITED)

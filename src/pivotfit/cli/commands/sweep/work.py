"""What `pivotfit sweep` reads from its options, and what it prints."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pivotfit.arrays import Floats
from pivotfit.cli.commands.sweep.program_options import assignments
from pivotfit.cli.shared.output import print_table, say
from pivotfit.errors import InputError
from pivotfit.planning.cost_path import CostPath
from pivotfit.reports.planning.sweep_tables import change_table, headline, leading_columns, piece_table
from pivotfit.tables.names import expanded, listed, quoted
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import read_items

_MOST_ROWS = 30
_MOST_COLUMNS = 4


def by_column(flag: str, values: Iterable[str], reading: ReadOptions) -> dict[str, float]:
    """The number that an option gives each column that it names."""
    numbers: dict[str, float] = {}
    for value in values:
        for name, amount in _pairs(flag, value) if "=" in value else _table(flag, Path(value), reading):
            if name in numbers:
                raise InputError(f"{flag} names {quoted(name)} twice. Give each column once.")
            numbers[name] = amount
    return numbers


def _pairs(flag: str, text: str) -> Iterator[tuple[str, float]]:
    for name, amount in assignments(flag, [text], "x=1,y=-0.5"):
        try:
            yield name, float(amount)
        except ValueError:
            raise InputError(f"{flag} gives {quoted(name)} the value {quoted(amount)}. Give a number.") from None


def _table(flag: str, path: Path, reading: ReadOptions) -> Iterable[tuple[str, float]]:
    if not expanded(path).exists():
        raise InputError(f"{flag} takes NAME=VALUE, as in {flag} x=1, or a table. There is no file {quoted(path)}.")
    table = read_items(path, reading)
    numbers = [k for k, column in enumerate(table.columns) if column.kind == "number"]
    if len(numbers) != 1:
        found = listed(table.metrics[k] for k in numbers) or "none"
        raise InputError(f"{table.source} needs one column of numbers, and has: {found}. Choose it with --columns.")
    return zip(map(str, table.ids), table.values[:, numbers[0]].tolist(), strict=True)


def print_path(path: CostPath, direction: Floats) -> None:
    say(headline(path))
    columns = leading_columns(path, direction != 0)[:_MOST_COLUMNS].tolist()
    print_table("Pieces", *piece_table(path, columns), most=_MOST_ROWS)
    header, changes = change_table(path, most=_MOST_COLUMNS)
    if changes:
        print_table("Breakpoints", header, changes, most=_MOST_ROWS)


def path_as_json(path: CostPath) -> dict[str, Any]:
    pieces = [
        {
            "low": piece.low,
            "high": piece.high,
            "intercept": piece.intercept,
            "slope": piece.slope,
            "solution": None if (x := piece.solution) is None else dict(zip(path.columns, x.tolist(), strict=True)),
        }
        for piece in path.pieces
    ]
    whole = {"maximize": path.maximize, "bounds": path.bounds, "breakpoints": path.breakpoints}
    return whole | {"unproven": path.unproven, "pieces": pieces}


def path_as_table(path: CostPath) -> dict[str, Any]:
    """A row for each piece. The first four headers hold a space, which keeps them apart from the columns' names."""
    headers = {"from t": "low", "to t": "high", "optimum intercept": "intercept", "optimum slope": "slope"}
    lines = {header: [getattr(piece, name) for piece in path.pieces] for header, name in headers.items()}
    rows = [[None] * len(path.columns) if (x := piece.solution) is None else x.tolist() for piece in path.pieces]
    return lines | dict(zip(path.columns, map(list, zip(*rows, strict=True)), strict=True))

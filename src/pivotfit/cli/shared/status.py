"""Progress and remarks, on stderr."""

import sys
import threading
from typing import TYPE_CHECKING

import typer

from pivotfit.names import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE = 1.0  # seconds; quicker work is not worth a line in a log


class Status:
    """Shows the tasks under way: as bars that vanish on a terminal, and as one line each in a log."""

    def __init__(self) -> None:
        self._bars: Progress | None = None
        self._lines: dict[str, threading.Timer] = {}
        self._logged: set[str] = set()

    def show(self, task: str, done: float | None) -> None:
        if sys.stderr.isatty():
            self._draw(task, done)
        elif done == 1:
            if line := self._lines.pop(task, None):
                line.cancel()
        elif task not in self._lines and task not in self._logged:
            self._lines[task] = line = threading.Timer(_PATIENCE, self._log, [task])
            line.daemon = True
            line.start()

    def clear(self) -> None:
        if self._bars:
            self._bars.stop()
            self._bars = None
        while self._lines:
            self._lines.popitem()[1].cancel()

    def _log(self, task: str) -> None:
        self._logged.add(task)
        typer.echo(f"{task}...", err=True)

    def _draw(self, task: str, done: float | None) -> None:
        bars = self._bars = self._bars or _start_bars()
        known = [bar.id for bar in bars.tasks if bar.description == task]
        bar = known[0] if known else bars.add_task(task, total=None)
        if done == 1:
            bars.remove_task(bar)
        elif done is not None:
            bars.update(bar, total=1, completed=done)
        if not bars.tasks:
            self.clear()


def _start_bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bars = Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    )
    bars.start()
    return bars


status = Status()


def tell(message: str) -> None:
    """A line for the user that is not part of the result."""
    status.clear()
    typer.echo(printable(message), err=True)

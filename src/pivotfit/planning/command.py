"""A solver that is another program: costs to its standard input, and the plan from its standard output, as JSON."""

import json
import math
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from threading import Event
from typing import IO, Any

from pivotfit import checks
from pivotfit.errors import InputError, Option, SolverError
from pivotfit.names import folded, quoted, shortened
from pivotfit.solvers.highs import OutOfTime

_MOST_OUTPUT = 64 * 2**20  # bytes
_POLL = 0.05  # seconds
_SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1", "&"}


class SolverCommand:
    """A command that solves for given costs. It serves wherever a function from costs to a plan does.

    It reads an object such as `{"late": 2.5, "overtime": 0.4}` from its standard input, and prints the plan that
    minimises the total cost, such as `{"late": 3, "overtime": 12, "roster": [...]}`. Lines of a log may surround that.

    Args:
        command: The program and its arguments, as a list or as one string. No shell is used.
        time_limit: Seconds for each run, after which it is ended with all that it started. None for no limit.
    """

    def __init__(self, command: str | Sequence[str | os.PathLike[str]], *, time_limit: float | None = 60.0) -> None:
        try:
            self._words = _split(command) if isinstance(command, str) else [os.fspath(word) for word in command]
        except ValueError as error:
            raise InputError(f"The solver's command cannot be read: {error}. Close each quotation mark.") from error
        if not self._words:
            raise InputError("The solver's command is empty. Give the program to run, and its arguments.")
        if isinstance(command, str) and (found := _SHELL_WORDS.intersection(self._words)):
            raise InputError(
                f"The solver runs with no shell, so {quoted(min(found))} has no effect. Put it in a script."
            )
        self._seconds = checks.seconds("time_limit", time_limit)

    def __str__(self) -> str:
        return shlex.join(self._words)

    def __repr__(self) -> str:
        return f"SolverCommand({str(self)!r})"

    def with_argument(self, argument: str) -> "SolverCommand":
        """The same command with one more argument, such as the file of a problem."""
        return SolverCommand([*self._words, argument], time_limit=self._seconds)

    def __call__(
        self, costs: Mapping[str, float], *, deadline: float = math.inf, stop: Event | None = None
    ) -> dict[str, Any]:
        """The plan. The run also ends once `time.monotonic()` passes `deadline`, or `stop` is set."""
        with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as err:
            given.write(json.dumps(dict(costs)).encode() + b"\n")
            given.seek(0)
            try:
                process = subprocess.Popen(self._words, stdin=given, stdout=out, stderr=err, start_new_session=True)
            except OSError as error:
                remedy = 'Check its path, and name what runs a script, as in "python solve.py".'
                raise InputError(f"The solver {quoted(self)} cannot be run: {error.strerror}. {remedy}") from error
            try:
                code = self._wait(process, (out, err), deadline, stop or Event())
            finally:
                _end(process)
            if code:
                said = _last_line(_text(err)) or _last_line(_text(out))
                raise SolverError(f"The solver {quoted(self)} failed with exit code {code}{said and ': '}{said}.")
            return self._plan(_text(out), costs)

    def _wait(
        self, process: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]], deadline: float, stop: Event
    ) -> int:
        own = time.monotonic() + self._seconds
        while True:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_POLL)
            if stop.is_set() or time.monotonic() >= deadline:
                raise OutOfTime(solver=f"the solver {quoted(self)}")
            if time.monotonic() >= own:
                lack = f"The solver {quoted(self)} gave no plan in {self._seconds:g} s. Make it stop sooner, or raise "
                raise SolverError(lack, Option("solver_time_limit"), ".")
            if sum(os.fstat(file.fileno()).st_size for file in outputs) > _MOST_OUTPUT:
                raise SolverError(f"The solver {quoted(self)} printed over {_MOST_OUTPUT >> 20} MiB. Turn its log off.")

    def _plan(self, text: str, costs: Mapping[str, float]) -> dict[str, Any]:
        """Of the objects that begin a line, the last that has the most metrics. The others are taken for a log."""
        objects: list[dict[str, Any]] = []
        end, metrics = 0, {folded(name) for key in costs for name in (key, key.partition(":")[0])}
        for start in re.finditer(r"^[ \t]*(?=\{)", text, re.MULTILINE):
            if start.end() >= end:
                with suppress(ValueError, RecursionError):
                    found, end = json.JSONDecoder().raw_decode(text, start.end())
                    objects.append(found)
        if not objects:
            printed = f"Its output ends: {_last_line(text)}" if text.strip() else "It printed nothing"
            raise SolverError(f"The solver {quoted(self)} must print the plan as a JSON object. {printed}.")
        return max(objects[::-1], key=lambda each: len(metrics.intersection(map(folded, each))))


def _split(command: str) -> list[str]:
    return shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)


def _end(process: subprocess.Popen[bytes]) -> None:
    """A solver that still runs is ended, together with the processes that it started."""
    if process.poll() is None:
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8-sig", errors="replace")


def _last_line(text: str) -> str:
    return shortened(text.strip().rpartition("\n")[2].strip().rstrip("."), 200)

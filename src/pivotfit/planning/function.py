"""The planner's own solver: a function from a cost for each metric to the plan that minimises the total."""

import math
import time
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from threading import Event, Thread
from typing import Any, TypeAlias

import numpy as np

from pivotfit.errors import PivotfitError, PivotfitWarning, SolverError
from pivotfit.names import folded, listed, quoted
from pivotfit.objective.contributions import Curve
from pivotfit.objective.embedding.polyline import is_smooth
from pivotfit.objective.embedding.score import TIE_BREAK, Criteria, Metrics, Score
from pivotfit.planning.command import SolverCommand
from pivotfit.planning.metrics import Picture, Plan
from pivotfit.planning.planner import Aim, Found, Planner
from pivotfit.solvers.highs import OutOfTime
from pivotfit.tables.cells.levels import YES_NO, level_key
from pivotfit.tables.columns import Column

Solve: TypeAlias = Callable[[dict[str, float]], Mapping[str, Any]]

_MOST_TANGENTS = 10
_PICTURE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}
_LARGEST_PICTURE = 10 * 2**20  # bytes


def curved_criteria(score: Score) -> list[str]:
    """Those that no fixed cost for a unit or a level can stand for."""
    curved = (
        p for p in score.parts if p.where or (isinstance(p.shape, Curve) and (p.shape.knots or is_smooth(p.shape)))
    )
    return list(dict.fromkeys(part.criterion for part in curved))


class FunctionPlanner(Planner):
    """The solver may be only roughly optimal, so the best plan is the best of all that it has `returned`."""

    def __init__(
        self, solve: Solve, name: str, criteria: Criteria, keys: Mapping[str, str], returned: list[Found], stop: Event
    ) -> None:
        """`keys` has the solver's own name for each metric that it names otherwise."""
        self.name, self.criteria, self.stop = name, criteria, stop
        self._solve, self._returned = solve, returned
        self._keys = {metric: keys.get(folded(metric), metric) for metric in criteria.columns}

    def plan(self, found: Found, id: str, score: float | None = None) -> Plan:
        returned: Plan = found.raw
        return replace(returned, id=id, metrics=found.metrics, score=score)

    def cheapest(self, aim: Aim, deadline: float, gap: float = 0.0, start: Found | None = None) -> Found:
        costs: dict[str, float] = {}
        for (name, column), weight in zip(self.criteria.columns.items(), aim.weights.tolist(), strict=True):
            if column.in_words:
                places = range(1, len(column.levels) + 1)[:: -int(self.criteria.sign(name))]
                costs |= {f"{self._keys[name]}:{x}": weight * p for x, p in zip(column.levels, places, strict=True)}
            else:
                costs[self._keys[name]] = -self.criteria.sign(name) * weight
        return self._solved(costs, deadline)

    def best(self, score: Score, deadline: float, gap: float = 0.0) -> Found:
        point = {name: self._middle(column) for name, column in self.criteria.columns.items()}
        latest = self._solved(self._tangent(score, point, 0.5), deadline)
        try:
            with suppress(SolverError):  # the plans so far stand
                self._explore(score, point, latest, deadline)
        except KeyboardInterrupt:
            return replace(self._highest(score), interrupted=True)
        return self._highest(score)

    def _explore(self, score: Score, point: Metrics, latest: Found, deadline: float) -> None:
        """A curved score is approached by its tangents, at the running mean of the plans, as Frank and Wolfe do."""
        for where, value in dict.fromkeys((p.where, x) for p in score.parts if p.where for x in self._values(p.where)):
            self._solved(self._tangent(score, point | {where: value}, 0.5), deadline)
        for step in range(_MOST_TANGENTS if curved_criteria(score) else 0):
            share, levels = 2 / (step + 2), self._highest(score).metrics
            point = {
                name: levels[name]
                if column.levels
                else (1 - share) * float(point[name]) + share * float(latest.metrics[name])
                for name, column in self.criteria.columns.items()
            }
            latest = self._solved(self._tangent(score, point, share / 10), deadline)

    def rival(self, score: Score, start: Found, deadline: float, gap: float = 0.0) -> Found:
        self._solved(self._tangent(score, start.metrics, 0.05), deadline)
        return self._highest(score)

    def better_than(self, found: Found, score: Score) -> Plan | None:
        best = self._highest(score)
        return self.plan(best, "") if score(best.metrics) - score(found.metrics) > TIE_BREAK * score.full > 0 else None

    def _highest(self, score: Score) -> Found:
        untied, own = self.untied(score), self.criteria.columns.items()
        usable = [
            replace(found, metrics={name: found.metrics[name] for name, _ in own})
            for found in self._returned
            if all(name in found.metrics and (not c.in_words or found.metrics[name] in c.levels) for name, c in own)
        ]
        found = max(usable, key=lambda found: float(np.nan_to_num(untied(found.metrics), nan=-np.inf)))
        return replace(found, error=math.inf, proven=False) if curved_criteria(score) else found

    def _middle(self, column: Column) -> float | str:
        return self._values(column.name)[-1] if column.levels else sum(self.criteria.seen.get(column.name, (1, 1))) / 2

    def _values(self, metric: str) -> tuple[float | str, ...]:
        column = self.criteria.columns[metric]
        return column.levels if column.in_words else (0.0, 1.0)

    def _tangent(self, score: Score, point: Metrics, reach: float) -> dict[str, float]:
        """The costs, in points, that match the score around `point`, for this share of each number's range."""
        untied, points = self.untied(score), 100 / (score.full or 100)
        seen = self.criteria.seen
        point = {name: float(np.clip(x, *seen[name])) if name in seen else x for name, x in point.items()}
        costs: dict[str, float] = {}
        for name, column in self.criteria.columns.items():
            if column.in_words:
                worth = {level: points * untied(point | {name: level}) for level in column.levels}
                costs |= {f"{self._keys[name]}:{level}": 1 + max(worth.values()) - x for level, x in worth.items()}
                continue
            x, width = float(point[name]), self.criteria.width(name)
            ends = np.clip(x + (1 if column.levels else reach) * np.array([-width, width]), *seen.get(name, (x, x)))
            low, high = ends.tolist() if ends[0] < ends[1] else (x, x + width)
            slope = points * (untied(point | {name: high}) - untied(point | {name: low})) / (high - low)
            costs[self._keys[name]] = -(slope or self.criteria.sign(name) * 100 * TIE_BREAK / width)
        return costs

    def _solved(self, costs: dict[str, float], deadline: float) -> Found:
        if self.stop.is_set() or time.monotonic() >= deadline:
            raise OutOfTime(solver=self.name)
        try:
            if isinstance(self._solve, SolverCommand):
                answer: object = self._solve(costs, deadline=deadline, stop=self.stop)
            else:
                answer = self._solve(costs) if math.isinf(deadline) else self._in_time(costs, deadline)
        except PivotfitError:
            raise
        except Exception as error:
            raise SolverError(
                f"{self._subject} failed with {type(error).__name__}: {str(error).rstrip('.')}."
            ) from error
        self._returned.append(found := self._read(answer))
        return found

    def _in_time(self, costs: dict[str, float], deadline: float) -> object:
        """Python cannot end a function, so one that is late is left to finish in its thread."""
        answer: Future[object] = Future()

        def run() -> None:
            try:
                answer.set_result(self._solve(costs))
            except BaseException as error:
                answer.set_exception(error)

        Thread(target=run, daemon=True).start()
        while not wait([answer], timeout=0.1).done:
            if self.stop.is_set() or time.monotonic() >= deadline:
                raise OutOfTime(solver=self.name)
        return answer.result()

    @property
    def _subject(self) -> str:
        return self.name[0].upper() + self.name[1:]

    def _read(self, answer: Any) -> Found:
        if not hasattr(answer, "items"):
            wanted = f"a dict with a value for each of {listed(self._keys.values())}"
            raise SolverError(f"{self._subject} must return {wanted}, not {quoted(repr(answer))}.")
        rest = {key: _snapshot(value) for key, value in answer.items()}
        spelt, metrics = {folded(key): key for key in rest}, {}
        for name, key in self._keys.items():
            if (own := key if key in rest else spelt.get(folded(key))) not in rest:
                has = f"It has only: {listed(answer.keys())}. " if len(answer) else ""
                raise SolverError(f"{self._subject} gave a plan with no {quoted(key)}. {has}Return every metric.")
            metrics[name] = self._value(self.criteria.columns[name], rest.pop(own))
        return Found(
            metrics, Plan("", metrics, rest, table=_table(rest.get("table")), picture=_picture(rest.get("picture")))
        )

    def _value(self, column: Column, given: Any) -> float | str:
        if column.in_words:
            if level := next((level for level in column.levels if level_key(level) == level_key(given)), None):
                return level
        elif column.levels:
            if level_key(given) in YES_NO:
                return float(YES_NO[level_key(given)])
        else:
            with suppress(TypeError, ValueError, OverflowError):
                if math.isfinite(number := float(given)):
                    return number
        wanted = f"one of {listed(column.levels)}" if column.levels else "a finite number"
        raise SolverError(f"{self._subject} gave {quoted(column.name)} the value {quoted(given)}. Return {wanted}.")


def _snapshot(value: Any) -> Any:
    """A solver may fill the same lists, arrays or frames again with its next plan."""
    if isinstance(value, dict):
        return {key: _snapshot(each) for key, each in value.items()}
    if type(value) in (list, tuple, set):
        return type(value)(map(_snapshot, value))
    return copy(value) if hasattr(value, "__array__") else value


def _table(given: Any) -> list[list[str]] | None:
    """From rows with a header first, a dict for each row, or a dict or a frame of columns."""
    if given is None:
        return None
    with suppress(TypeError, ValueError, KeyError, IndexError):
        if names := list(given if isinstance(given, Mapping) else getattr(given, "columns", ())):
            given = [names, *zip(*(given[name] for name in names), strict=True)]
        elif isinstance(given[0], Mapping):
            given = [list(given[0]), *([row.get(name) for name in given[0]] for row in given)]
        if not any(isinstance(row, str) for row in given):
            rows = [["" if cell is None else str(cell) for cell in row] for row in given]
            return [row + [""] * (max(map(len, rows)) - len(row)) for row in rows]
    warnings.warn(
        PivotfitWarning('The solver\'s "table" is not shown. Give a list of rows, the header first.'), stacklevel=2
    )
    return None


def _picture(given: Any) -> Picture | None:
    """It is read at once, since the solver may write the next plan's picture to the same file."""
    if given is None:
        return None
    with suppress(TypeError, ValueError, KeyError, OSError):
        path = Path(given)
        if path.is_file() and path.stat().st_size <= _LARGEST_PICTURE:
            return Picture(f"image/{_PICTURE_TYPES[path.suffix.lower()]}", path.read_bytes())
    wanted = (
        f"Give the path of a file of at most {_LARGEST_PICTURE >> 20} MiB, of one of the types {listed(_PICTURE_TYPES)}"
    )
    warnings.warn(PivotfitWarning(f'The solver\'s "picture", {quoted(given)}, is not shown. {wanted}.'), stacklevel=2)
    return None

"""What the search for plans asks of an optimiser, be it a program for HiGHS or the planner's own solver."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from threading import Event
from typing import Any, NamedTuple

from pivotfit.arrays import Floats
from pivotfit.errors import InputError
from pivotfit.objective.embedding.score import Criteria, Metrics, Score
from pivotfit.planning.metrics import Plan


class Unbounded(InputError):
    """The score can grow without end."""


@dataclass(frozen=True, eq=False)
class Found:
    metrics: Metrics
    raw: Any = None  # a program's columns, or all else that a solver returned
    error: float = 0.0  # no plan scores more than this above it
    proven: bool = True  # whether that error comes only from chords
    timed_out: bool = False
    interrupted: bool = False  # by Ctrl-C


class Aim(NamedTuple):
    """The least `weights @ costs`, over the costs that `Criteria.as_costs` gives, with none of them above `most`.

    With a `target`, the greatest of `(costs - target) / scale` is added to that sum.
    """

    weights: Floats
    most: Floats | None = None
    target: tuple[Floats, Floats] | None = None  # and its scale


class Planner(ABC):
    """Each solve raises `OutOfTime` if it has no plan at its deadline, and may stop within `gap` of the best."""

    name: str  # for messages
    criteria: Criteria  # those that its plans have
    stop: Event  # ends the solves that are running
    takes_limits = False  # whether an aim may have more than weights
    branches = False  # whether a solve that is cut short still gives a plan

    def __getstate__(self) -> dict[str, Any]:
        """A plan is pickled with its planner, whose event and running model cannot be."""
        return vars(self) | {"stop": None, "_warm": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, stop=Event())

    def untied(self, score: Score) -> Score:
        """With a slight reward for each of the plans' metrics that the score leaves free."""
        score = replace(score, criteria=self.criteria)
        return score.plus(score.tie_breaks(self.criteria.columns))

    def better_than(self, found: Found, score: Score) -> Plan | None:
        """A plan that beats it, if a solver that is only roughly optimal has given one since."""
        return None

    @abstractmethod
    def cheapest(self, aim: Aim, deadline: float, gap: float = 0.0, start: Found | None = None) -> Found | None:
        """None if no plan is within the aim's limits."""

    @abstractmethod
    def best(self, score: Score, deadline: float, gap: float = 0.0) -> Found:
        """The plan with the highest score, with no metric worse than it need be. On Ctrl-C, the best so far."""

    @abstractmethod
    def rival(self, score: Score, start: Found, deadline: float, gap: float = 0.0) -> Found:
        """The same by one solve, with its ties left as they fall."""

    @abstractmethod
    def plan(self, found: Found, id: str, score: float | None = None) -> Plan: ...

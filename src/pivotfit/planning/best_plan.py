"""The result of `optimize`."""

import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from pivotfit import checks
from pivotfit.errors import InputError, Option, PivotfitError, Words
from pivotfit.objective.embedding.score import Score
from pivotfit.objective.result import Objective
from pivotfit.planning.metrics import Plan
from pivotfit.planning.planner import Found, Planner
from pivotfit.planning.sensitivity import Certainty, certainty, price_ranges

# The solver's tolerance lets a metric pass the end of a range by this share of its size.
_OUTSIDE = 1e-7
_MOST_DRAWS = 100
# Price ranges take about so many solves for each metric. Unless they are asked for, they get this many seconds.
_SOLVES_PER_RANGE, _RANGE_SECONDS = 6, 10.0


class Solved(NamedTuple):
    """How a plan was found, which its further solves go on from."""

    planner: Planner
    found: Found
    gap: float  # in units of the score
    seconds: float
    seconds_left: float  # of the time limit


class Basis(NamedTuple):
    """The words for what an objective was learned from."""

    range: str
    saw: str
    heading: str
    check: str
    more: str
    evidence: str


_ANSWERS = Basis(
    "the range that the experts saw",
    "they saw",
    "The experts saw",
    "Show it to them",
    "ask the experts more",
    "answers",
)
_DECISIONS = Basis(
    "the range of the past decisions", "they had", "Past decisions", "Have it checked", "add decisions", "decisions"
)


def basis_of(objective: Objective) -> Basis:
    return _DECISIONS if objective.method == "decisions" else _ANSWERS


class Examination(NamedTuple):
    certainty: Certainty | None
    price_ranges: dict[str, tuple[float, float]] | None
    not_tested: dict[str, str]  # why either of those is missing


@dataclass(frozen=True, eq=False, kw_only=True)
class BestPlan(Plan):
    """The plan with the highest score. Its methods solve again, many times.

    Attributes:
        error: No plan scores more than this above it. It is 0 unless there are chords, or the plan is not proven.
        proven: False if the solve stopped before its optimum, or a solver of costs met a curved score.
        interrupted: Whether Ctrl-C ended the search for it.
        stay_inside: Whether the metrics were held within the range that the experts saw.
        objective: The one that it maximises.
    """

    score: float
    error: float
    proven: bool
    interrupted: bool
    stay_inside: bool
    objective: Objective = field(repr=False)
    solved: Solved = field(repr=False)

    @cached_property
    def outside(self) -> dict[str, tuple[float, float]]:
        """Each metric that lies outside the range that the experts saw, with that range."""
        values = {name: float(self.metrics[name]) for name in self.objective.ranges if name in self.metrics}
        return {
            name: (low, high)
            for name, (low, high) in self.objective.ranges.items()
            if name in values and max(low - values[name], values[name] - high) > _OUTSIDE * max(-low, high, 1e-2)
        }

    def certainty(self, *, time_limit: float | None = None, n_jobs: int | None = None, solves: int = 20) -> Certainty:
        """What the plan may lose under the objectives that the answers could as well have given.

        Args:
            time_limit: Seconds. When they pass, the result rests on the solves made by then.
            n_jobs: How many resamples of the answers to fit at once, if there are none yet.
            solves: For how many of those objectives to solve. The plans found are then tried under all the others.
        """
        draws = Score.drawn(self.objective, max(_MOST_DRAWS, checks.whole("solves", solves, 2)), n_jobs)
        if not draws:
            raise InputError(
                "The objective's file holds no resampled weights. Save it from `pivotfit learn` without --no-trust, "
                "or call trust() before save()."
            )
        planner, found, gap, seconds, _ = self.solved
        return certainty(planner, found, draws, solves, not self.outside, gap, seconds, deadline_in(time_limit))

    def price_ranges(self, *, time_limit: float | None = None) -> dict[str, tuple[float, float]]:
        """For each metric, the least and greatest weight at which the plan stays best while the others keep theirs.

        The weights are those of `Objective.weights`. A metric's whole shape is scaled with its weight.
        """
        if not self.proven:
            raise InputError("The plan is not proven best, so it has no range in which it stays best.")
        score, weights = Score.of(self.objective), self.objective.weights
        return price_ranges(self.solved.planner, self.solved.found, score, weights, deadline_in(time_limit))

    def examine(self, *, price_ranges: bool | None = None) -> Examination:
        """Both of those, within what is left of the plan's time limit. One that fails is named with its cause.

        By default, price ranges are found only for a program that solves quickly.
        """
        deadline, not_tested = deadline_in(self.solved.seconds_left), dict[str, str]()
        sure, ranges = None, None
        try:
            sure = self.certainty(time_limit=max(deadline - time.monotonic(), 0))
        except PivotfitError as error:
            not_tested["certainty"] = Words(*error.parts)
        left, ask = max(deadline - time.monotonic(), 0), Option("price_ranges", True)
        needed = _SOLVES_PER_RANGE * len(self.metrics) * self.solved.seconds
        if price_ranges is None and self.proven and (needed > _RANGE_SECONDS or not self.solved.planner.takes_limits):
            not_tested["price_ranges"] = Words("They take many solves. For them, give ", ask, ".")
        elif price_ranges is not False:
            try:
                ranges = self.price_ranges(time_limit=left if price_ranges else min(left, _RANGE_SECONDS))
            except PivotfitError as error:
                more = () if price_ranges or not self.proven else (" Give ", ask, " too.")
                not_tested["price_ranges"] = Words(*error.parts, *more)
        return Examination(sure, ranges, not_tested)


def deadline_in(time_limit: float | None) -> float:
    return time.monotonic() + checks.seconds("time_limit", time_limit)

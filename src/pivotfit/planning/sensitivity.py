"""How far the best plan depends on the weights: under their draws, and as one criterion's weight moves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pivotfit.errors import InputError, Option, SolverError
from pivotfit.objective.embedding.score import Metrics, Score
from pivotfit.planning.pace import Job, Pace
from pivotfit.planning.planner import Found, Planner, Unbounded
from pivotfit.progress import announce
from pivotfit.solvers.highs import OutOfTime

# Scores that differ by less than this share of their size tie.
_TIE = 1e-9
_FEWEST_SOLVES = 10
# A hard program's solves stop within this share of the 100 points from their optimum.
_GAP = 1e-3
# An expected loss of fewer points than this is too small to be worth more of the experts' time.
SMALL_LOSS = 0.5
NOTHING = 0.05  # points
_DRAWING, _RANGING = "Solving under other plausible weights", "Finding the price ranges"


@dataclass(frozen=True)
class Certainty:
    """How a plan fares under the objectives that the answers could as well have given.

    A loss is by how much the best plan under one of those beats this one, in points: 100 span all that the experts saw.

    Attributes:
        share_best: The share of those objectives under which no plan beats it. It is NaN, or null in JSON, where it is
            not known: the plan is not `inside`, or solves were cut short.
        worst_loss: The greatest loss that was found.
        resamples: How many objectives there were.
        expected_loss: The mean loss.
        solves: For how many of them the optimiser solved.
        unproven: The points that the expected loss may be higher by, since solves were cut short.
        inside: Whether the plan lies within the range that the experts saw. If not, the losses take for granted that
            their prices hold beyond it, and the plan is not sure whatever they say.
        enough: Whether more answers no longer pay: the plan is inside, and both its expected loss and what is
            unproven are under half a point.
    """

    share_best: float
    worst_loss: float
    resamples: int
    expected_loss: float
    solves: int
    unproven: float
    inside: bool
    enough: bool


def certainty(
    planner: Planner,
    plan: Found,
    draws: Sequence[Score],
    solves: int,
    inside: bool,
    gap: float,
    seconds: float,
    deadline: float,
) -> Certainty:
    """A draw that is not solved for is judged by the others' plans, which miss some of its loss.

    How much they miss is measured on the solved draws, by leaving out each one's own plan.
    """
    rivals: dict[int, Found] = {}
    endless: list[int] = []

    def job(k: int) -> Job:
        def solve(until: float, is_hard: bool) -> Found | None:
            try:
                return planner.rival(draws[k], plan, until, max(gap, is_hard * _GAP * draws[k].full))
            except Unbounded:
                endless.append(k)
                return None

        return solve

    count = min(solves, len(draws))
    pace = Pace([planner], deadline, count, seconds)
    try:
        for k, rival in pace.run((k, job(k)) for k in range(count)):
            pace.left -= 1
            announce(_DRAWING, 0.99 * (1 - pace.left / count))
            rivals |= {k: rival} if rival else {}
    except SolverError as error:
        if len(rivals) < min(_FEWEST_SOLVES, count) and not isinstance(error, OutOfTime):
            raise
    finally:
        announce(_DRAWING, 1.0)
    if endless:
        return Certainty(0.0, math.inf, len(draws), math.inf, len(rivals) + len(endless), 0.0, inside, False)
    if len(rivals) < min(_FEWEST_SOLVES, count):
        if pace.failures:
            raise pace.failures[-1]
        raise InputError(f"The time ran out after {len(rivals)} of {count} solves. Raise ", Option("time_limit"), ".")

    solved, points = list(rivals), np.array([100 / draw.full for draw in draws])
    gains = [[_gain(draw, rival.metrics, plan.metrics) for rival in rivals.values()] for draw in draws]
    by_rival = points[:, None] * np.maximum(np.nan_to_num(gains), 0.0)
    losses = by_rival.max(axis=1)
    without_own = np.where(np.eye(len(solved)), 0.0, by_rival[solved]).max(axis=1)
    unsolved = 1 - len(solved) / len(draws)
    expected = float(losses.mean() + unsolved * np.mean(losses[solved] - without_own))
    share = float(np.mean(losses == 0) - unsolved * np.mean((losses[solved] > 0) & (without_own == 0)))
    unproven = float(np.mean([0.0 if rival.proven else points[k] * rival.error for k, rival in rivals.items()]))
    enough = inside and max(expected, unproven) < SMALL_LOSS
    share = max(share, 0.0) if inside and unproven < NOTHING else math.nan
    worst = max(float(losses.max()), expected)
    return Certainty(share, worst, len(draws), expected, len(solved), unproven, inside, enough)


def price_ranges(
    planner: Planner, plan: Found, score: Score, weights: Mapping[str, float], deadline: float
) -> dict[str, tuple[float, float]]:
    """A number that has no weight is tried with a straight line."""
    in_use = {part.criterion for part in score.parts}
    numbers = [name for name, column in planner.criteria.columns.items() if not column.in_words]
    names = [name for name in weights if name in in_use or name in numbers]
    ranges: dict[str, tuple[float, float]] = {}
    try:
        for name in names:
            announce(_RANGING, len(ranges) / len(names))
            line = [] if name in in_use else [score.unit_part(name).times(score.criteria.width(name))]
            own = replace(score, parts=(*line, *(part for part in score.parts if part.criterion == name)))
            others = replace(score, parts=tuple(part for part in score.parts if part.criterion != name))
            now, weight = (0.0, 1.0) if line else (0.5, weights[name])
            low, high = (_last_share(planner, plan, own, others, now, end, deadline) for end in (0.0, 1.0))
            ranges[name] = weight * low / (1 - low), weight * high / (1 - high) if high < 1 else math.inf
    except OutOfTime:
        raise InputError("The time ran out before all were found. Raise ", Option("time_limit"), ".") from None
    finally:
        announce(_RANGING, 1.0)
    return ranges


def _last_share(
    planner: Planner, plan: Found, own: Score, others: Score, inner: float, outer: float, deadline: float
) -> float:
    """Under s·own + (1 - s)·others, the s nearest to `outer` at which the plan is still best.

    It is best at `inner`. Each rival that beats it moves `outer` in to where the two tie, as in Dinkelbach's method.
    Where the program is unbounded there is no rival, and the step is a bisection.
    """
    s = outer
    while not math.isclose(inner, outer, rel_tol=1e-7, abs_tol=1e-12):
        parts = [part.times(factor) for each, factor in ((own, s), (others, 1 - s)) if factor for part in each.parts]
        try:
            rival = planner.rival(replace(own, parts=tuple(parts)), plan, deadline)
        except Unbounded:
            s, outer = (inner + s) / 2, s
            continue
        if rival.timed_out:
            raise OutOfTime
        own_gain, others_gain = _gain(own, rival.metrics, plan.metrics), _gain(others, rival.metrics, plan.metrics)
        if s * own_gain + (1 - s) * others_gain <= _TIE * (abs(own_gain) + abs(others_gain)):
            s, inner = (s + outer) / 2, s
        elif inner * own_gain + (1 - inner) * others_gain >= 0:
            break
        else:
            s = outer = others_gain / (others_gain - own_gain)
    return inner + 0.0


def _gain(score: Score, rival: Metrics, plan: Metrics) -> float:
    """How much more the rival scores: 0 if they tie."""
    theirs, ours = score(rival), score(plan)
    return 0.0 if math.isclose(theirs, ours, rel_tol=_TIE, abs_tol=_TIE) else theirs - ours

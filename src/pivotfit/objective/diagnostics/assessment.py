"""Runs the diagnostics of one fit, and gathers them into a `Trust`. One that fails is reported as not tested."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from pivotfit import checks
from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option, SolverError
from pivotfit.objective.choices.popularity import popular_baseline
from pivotfit.objective.diagnostics import resampling
from pivotfit.objective.diagnostics.consistency import FeasibleSet
from pivotfit.objective.diagnostics.ranks import rank_ranges
from pivotfit.objective.diagnostics.shapes import worst_challenge
from pivotfit.objective.diagnostics.trust import Intervals, Test, Trust
from pivotfit.objective.diagnostics.undetermined import undetermined
from pivotfit.objective.diagnostics.unusual_experts import Screening, screen_experts
from pivotfit.objective.draws import Draws, Interval, interval
from pivotfit.objective.points import Points
from pivotfit.objective.study import Study

Result = TypeVar("Result")

_MOST_SETTLED_ITEMS = 1_000
_FEW = 0.15  # of the experts


def assess(study: Study, draws: Draws, level: float) -> Trust:
    terms, evidence, items = study.candidates, study.evidence, study.items
    not_tested: dict[Test, str] = {}

    def attempt(test: Test, run: Callable[[Study], Result]) -> Result | None:
        try:
            return run(study)
        except InputError as error:
            not_tested[test] = str(error)
        except (SolverError, np.linalg.LinAlgError, MemoryError):
            not_tested[test] = "Its computation failed. The fit does not depend on it."
        return None

    def by_criterion(amounts: Callable[[Floats], Floats]) -> dict[str, Interval]:
        estimates = dict(zip(terms.metrics, amounts(study.weights).tolist(), strict=True))
        return share_intervals(estimates, amounts(draws.weights), level)

    needed, shares = resampling.answers_needed(evidence), by_criterion(partial(terms.shares, evidence=evidence))
    ranks = rank_ranges(tuple(items.ids.tolist()), study.ranks, draws.weights, partial(terms.scores, items), level)
    held_out, camps_likely = attempt("held_out", _held_out), not needed and bool(attempt("camps", _camps_likely))
    experts = attempt("experts", partial(_screened, camps_likely=camps_likely)) or Screening({}, {})
    not_tested.update(experts.not_tested.items())
    return Trust(
        level=level,
        intervals=by_criterion(terms.criterion_weights),
        share_intervals=shares,
        point_intervals=point_intervals(Points(*terms.in_use(study.weights)).table(), draws, level),
        weight_ranges=attempt("consistency", _weight_ranges),
        ranks=replace(ranks, chance_best=None) if needed else ranks,
        labels=None if items.made_up else tuple(items.labels),
        source=draws.source,
        challenge=None if items.made_up or needed else attempt("shapes", worst_challenge),
        held_out=float(held_out.learned.mean()) if held_out else None,
        held_out_equal=float(held_out.equal.mean()) if held_out else None,
        held_out_chance=float(held_out.chance.mean()) if held_out else None,
        held_out_p=held_out.p_value if held_out else None,
        beats_equal=held_out.beats_equal if held_out else None,
        held_out_popular=popular_baseline(study) if held_out else None,
        undetermined=attempt("metrics", partial(undetermined, shares=shares)) or {},
        unusual_experts={study.comparisons.experts[who]: how for who, how in experts.unusual.items()},
        camps_likely=camps_likely,
        n_experts=len(study.comparisons.experts),
        answers_needed=needed,
        not_tested=not_tested,
    )


def share_intervals(estimates: Mapping[str, float], drawn: Floats, level: float) -> dict[str, Interval]:
    """For amounts that sum to 1, from `drawn` (draws, criteria)."""
    return {name: interval(estimates[name], own, level, (0, 1)) for name, own in zip(estimates, drawn.T, strict=True)}


def point_intervals(
    points: Mapping[str, Mapping[str | float, float]], draws: Draws, level: float
) -> dict[str, dict[str | float, Interval]]:
    drawn = Points(draws.terms, draws.weights).table()
    return {
        name: {key: interval(value, drawn[name][key], level, (0, 100)) for key, value in own.items()}
        for name, own in points.items()
    }


def settled_pairs(study: Study, top: int | None) -> list[tuple[Hashable, Hashable]]:
    """Among the `top` best items, or all, each (better, worse) that no objective that fits reverses."""
    rows = np.argsort(study.ranks, kind="stable")[: None if top is None else checks.whole("top", top, 2)]
    if len(rows) > _MOST_SETTLED_ITEMS:
        raise InputError(
            f"{len(rows):,} items have too many pairs. Give at most ", Option("top", _MOST_SETTLED_ITEMS), "."
        )
    if (feasible := _feasible_set(study)) is None:
        raise InputError(
            "Settled pairs need an objective that fits every answer. Use the ranges of ranks in trust() instead."
        )
    ids, values = study.items.ids[rows].tolist(), study.candidates.values(study.items, rows)
    return [(ids[i], ids[j]) for i, j in feasible.settled(values[:, study.chosen])]


def _held_out(study: Study) -> resampling.HeldOut:
    if study.held_out is None:
        raise InputError(f"It needs {resampling.FOLDS} decisive answers.")
    return study.held_out


def _screened(study: Study, *, camps_likely: bool) -> Screening:
    """Against the average of two camps, honest members look unusual. So only a few who are the whole split count."""
    found = screen_experts(study.evidence.with_terms(study.chosen), study.weights[study.chosen])
    if not camps_likely:
        return found
    are_few = 0 < len(found.unusual) <= max(1, _FEW * study.evidence.n_experts)
    if are_few and not _camps_likely(study.take(~np.isin(study.evidence.expert, list(found.unusual)))):
        return Screening(found.unusual, {})
    return Screening({}, {})


def _camps_likely(study: Study) -> bool:
    from pivotfit.objective.camps.mixture import camps_are_likely  # a plain fit does not need SciPy's optimisers

    return study.evidence.n_experts > 1 and camps_are_likely(study.evidence)


def _feasible_set(study: Study) -> FeasibleSet | None:
    return FeasibleSet.of(study.evidence.with_terms(study.chosen), study.options.boundaries)


def _weight_ranges(study: Study) -> Intervals | None:
    if (feasible := _feasible_set(study)) is None:
        return None
    terms = study.candidates
    if not all(term.is_signed for term in terms.terms):
        raise InputError("It needs an order for every criterion in words.")
    owner = terms.metric_of[study.chosen]
    return {metric: feasible.weight_range(1.0 * (owner == k)) for k, metric in enumerate(terms.metrics)}

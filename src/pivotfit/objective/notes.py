"""What a user should know about a fit, a sentence or two for each matter."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from pivotfit.arrays import Bools, Floats
from pivotfit.names import listed, quoted
from pivotfit.objective.diagnostics.ranks import TIED
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.likelihood.logit import logit_mode
from pivotfit.objective.lp.constant_sums import ConstantSums
from pivotfit.objective.lp.fit import many_ties
from pivotfit.objective.lp.formulation import NEGLIGIBLE, BoundaryLayout
from pivotfit.objective.study import Study
from pivotfit.objective.terms import Ranges, Terms
from pivotfit.tables.dataset import Dataset

# Random pairs often miss the most extreme items, so those may lie this share of the seen range beyond it.
_MARGIN = 0.1

_MOST_NAMED = 10

# A step under this share of its criterion's whole rise is flat.
_FLAT = 0.02

# Levels are out of order if letting their flat steps fall gains this log-likelihood, and half of 1 for each step.
_BETTER_ORDER = 2.5

# Log-likelihoods closer than this share are equal but for rounding.
_AS_LIKELY = 1e-6

# A veto decides at least this share of the answers that it enters, and at least so many.
_SETTLES, _FEWEST_SETTLED = 0.9, 5

# A note tells of a tie among this share of the different items, if they are at least so many.
_MANY_ITEMS, _FEWEST_TIED = 1 / 3, 4
_TIE_SAMPLE = 20_000  # so many scores are enough to find a large tie


def notes(study: Study) -> tuple[str, ...]:
    candidates, evidence, gap = study.candidates, study.evidence, study.learned.gap
    spread = evidence.spread()
    sums = ConstantSums.find(evidence.diff, spread)
    groups = [names for group in (sums.groups() if sums else []) if len(names := candidates.named(group)) > 1]
    explained = {*candidates.named(study.weights > 0), *(metric for group in groups for metric in group)}
    wrong_way = [metric for metric in study.contradicted if metric not in explained]
    found = [
        *_priorities(study),
        *_scale_turned_round(study),
        *_costs_found(study),
        *_never_differ(candidates, spread),
        *_levels_never_compared(study),
        *_wrong_way(candidates, wrong_way),
        *_levels_out_of_order(study, wrong_way),
        *map(_constant_sum, groups),
        *_veto(study),
        *_ties(study),
    ]
    if gap > 0:
        found.append(
            f"The search for terms reached its time limit. Other terms might be better by up to {100 * gap:.2g}%; "
            "raise the limit to find out."
        )
    return tuple(found)


def _costs_found(study: Study) -> Iterator[str]:
    if found := list(study.costs_found):
        directed = {term.metric for term in study.candidates.terms if term.is_signed}
        every_one = directed <= {*found, *study.contradicted} and study.comparisons.question is None
        check = " If that is not so, check which side the grades favour." if every_one else ""
        how = "it is fitted as a cost" if len(found) == 1 else "they are fitted as costs"
        yield f"The answers clearly prefer less of {_names(found)}, so {how}.{check}"


def outside_the_ranges(table: Dataset, seen: Ranges, spans: Ranges) -> str | None:
    """Of the numbers in `table` that go beyond those that were compared, `seen`, among items that had these `spans`."""
    found = []
    for metric, x in zip(table.names, table.values.T, strict=True):
        if metric in seen:
            (low, high), (least, most) = seen[metric], spans[metric]
            margin = _MARGIN * (high - low)
            if len(rows := np.flatnonzero((x < max(low - margin, least)) | (x > min(high + margin, most)))):
                more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
                where = f"{x[rows[0]]:.8g} in row {table.rows[rows[0]]}{more}"
                found.append(f"{quoted(metric)} (they saw {low:.8g} to {high:.8g}; {where})")
    problem = f"{table.source} has values outside the range that the experts saw, so those scores are less sure"
    others = f", and {len(found) - _MOST_NAMED:,} more metrics" if len(found) > _MOST_NAMED else ""
    return f"{problem}: {', '.join(found[:_MOST_NAMED])}{others}." if found else None


def _priorities(study: Study) -> Iterator[str]:
    if priorities := study.comparisons.priorities:
        shares = listed((f"{quoted(name)} {share:.1%}" for name, share in priorities.items()), len(priorities))
        yield (
            f"AHP's priorities, by the geometric mean of the ratios, are {shares}. "
            "Points are not priorities: they start from 0, and use only the order of the ratios."
        )


def _scale_turned_round(study: Study) -> Iterator[str]:
    if study.comparisons.ends is None:
        return
    (right, left), evidence = study.comparisons.ends, study.evidence
    as_read, turned = (logit_mode(replace(evidence, grade=sign * evidence.grade), None)[1] for sign in (1, -1))
    if turned <= as_read * (1 + _AS_LIKELY):
        how = "just as well" if turned >= as_read * (1 - _AS_LIKELY) else "better"
        yield (
            f"The answers fit {how} with the scale turned round. Check that {left} favours the left option; "
            f"if {right} does, give the scale as {left}-{right}."
        )


def _never_differ(candidates: Terms, spread: Floats) -> Iterator[str]:
    differing = set(candidates.named(spread > 0))
    if same := [metric for metric in candidates.named(spread == 0) if metric not in differing]:
        yield f"No compared items differ in {_names(same)}, so the weight there is 0."


def _levels_never_compared(study: Study) -> Iterator[str]:
    left, right = study.comparisons.left, study.comparisons.right
    for term, weights in study.candidates.paired(study.weights):
        if term.transform.levels and weights.any() and not term.when:
            levels = np.array(term.transform.levels, dtype=object)
            place = study.items.values[:, study.items.metrics.index(term.metric)].astype(np.int64)
            compared = np.zeros((len(levels), len(levels)), dtype=bool)
            compared[place[left], place[right]] = True
            n_groups, group = connected_components(compared, directed=False)
            groups = [levels[group == each].tolist() for each in range(n_groups)]
            if len(linked := [own for own in groups if len(own) > 1]) > 1:
                yield (
                    f"No answer compares any of {_names(linked[0])} with any of {_names(linked[1])}, so the points of "
                    f"{quoted(term.metric)} do not say how these groups stand to each other."
                )
            if unseen := [own[0] for own in groups if len(own) == 1]:
                guess = (
                    "those of the worst level" if term.transform.name == "category" else "only a guess from the order"
                )
                yield (
                    f"No answer compares {_names(unseen)} with another level of {quoted(term.metric)}, "
                    f"so the points there are {guess}."
                )


def _levels_out_of_order(study: Study, wrong_way: list[str]) -> Iterator[str]:
    """A step cannot fall, so a wrong order shows as a flat step. The logit tells whether the answers want it to."""
    evidence, terms = study.evidence.with_terms(study.chosen), study.candidates.take(study.learned.terms)
    for j, (term, steps) in enumerate(terms.paired(study.weights[study.chosen])):
        flat = np.flatnonzero(steps <= _FLAT * steps.sum())
        if term.when or not (term.transform.levels and term.is_signed and len(flat)) or term.metric in wrong_way:
            continue
        falls = -evidence.diff[:, terms.term_of == j][:, flat]
        freed, loss = logit_mode(replace(evidence, diff=np.hstack([evidence.diff, falls])), None)
        if logit_mode(evidence, None)[1] - loss > _BETTER_ORDER + len(flat) / 2:
            step = flat[freed[-len(flat) :].argmax()]
            lower, higher = term.transform.levels[step : step + 2][:: -1 if term.is_cost else 1]
            yield (
                f"The answers put {quoted(lower)} above {quoted(higher)}, against the order of {quoted(term.metric)}, "
                'so both get the same points. Correct the order of its levels, or give them as "unordered".'
            )


def _wrong_way(candidates: Terms, metrics: list[str]) -> Iterator[str]:
    for is_cost, amount, remedy in (False, "less", "minimize it"), (True, "more", "do not minimize it"):
        if wrong := [metric for metric in metrics if (metric in candidates.costs) == is_cost]:
            yield (
                f"Other things being equal, winners have {amount} of {_names(wrong)}, so the weight there is 0. "
                f"If {amount} is better, {remedy}."
            )


def _constant_sum(group: list[str]) -> str:
    return (
        f"A weighted sum of {_names(group)} is the same on both sides of every comparison, so the answers fix only "
        "the differences between these weights. The least weights that fit are given."
    )


def _veto(study: Study) -> Iterator[str]:
    """Of the terms that took all the weight of a collapsed fit, and are idle in the answers that it tied."""
    collapse, evidence, terms = study.fit.collapse, study.evidence, study.candidates
    if collapse is None:
        return
    vetoes, unbounded = {}, (collapse.unbounded > 0) & (study.weights > 0)
    for j, term in enumerate(terms.terms):
        own = terms.term_of == j
        part = evidence.diff[:, own] @ collapse.weights[own]
        enters = np.abs(part) > NEGLIGIBLE * np.abs(part).max()
        if not enters.any() or enters[collapse.tied].any() or not study.weights[own].any():
            continue
        is_curve = term.transform.name != "linear" and not term.transform.levels and np.ptp(np.abs(part[enters])) > 0
        if not is_curve and _settles(part, enters, evidence):
            vetoes[term.name] = unbounded[own].any()
        elif unbounded[own].any():
            yield (
                f"The answers set no limit on how much {quoted(term.name)} counts at its extreme, "
                "so its weight there may be too low."
            )
    if vetoes:
        bound = " No answer contradicts it, so its weight is only a lower bound: twice the least that fits."
        yield (
            f"A veto by {_names(list(vetoes))} settles most comparisons that it enters, so the other weights were "
            f"fitted to the answers that it leaves open.{bound if all(vetoes.values()) else ''}"
        )


def _settles(part: Floats, enters: Bools, evidence: Evidence) -> bool:
    """Whether the item that leads in this `part` of Δ nearly always wins, and by its expert's highest grade."""
    highest = np.maximum(BoundaryLayout.of(evidence, "expert").highest, 1)[evidence.expert]
    settled = (evidence.grade == np.sign(part) * highest)[enters]
    return bool(settled.sum() >= max(_FEWEST_SETTLED, _SETTLES * len(settled)))


def _ties(study: Study) -> Iterator[str]:
    is_sum = study.options.normalization == "sum" and study.method == "lp"
    if is_sum and many_ties(study.evidence, study.weights) is not None:
        yield (
            'The fit ties a quarter or more of the decisive answers, since the normalization "sum" rewards small '
            'differences. Try "gap".'
        )
    elif tied := _largest_tie(study):
        yield (
            f"The objective gives the same score to {tied:,} of the {len(study.scores):,} items, although they differ. "
            "To tell them apart it needs more answers among them, or more terms."
        )
    elif many_ties(study.evidence, study.weights) is not None:
        yield (
            "The objective ties a quarter or more of the pairs in which an expert saw a difference. "
            "To tell them apart it needs more answers, or more terms."
        )


def _largest_tie(study: Study) -> int:
    """The most items that share a score, if they are many and not merely copies of each other; else 0."""
    sample = np.random.default_rng(0).choice(study.scores, min(len(study.scores), _TIE_SAMPLE), replace=False)
    ascending, tolerance = np.sort(sample), TIED * np.ptp(study.scores)
    edges = np.flatnonzero(np.diff(ascending, prepend=-np.inf, append=np.inf) > tolerance)
    widest = np.diff(edges).argmax()
    low, high = ascending[[edges[widest], edges[widest + 1] - 1]]
    tied = (study.scores >= low - tolerance) & (study.scores <= high + tolerance)
    if tied.mean() < _MANY_ITEMS:
        return 0
    kinds, all_kinds = (len(np.unique(values, axis=0)) for values in (study.items.values[tied], study.items.values))
    return int(tied.sum()) if kinds >= max(_FEWEST_TIED, _MANY_ITEMS * all_kinds) else 0


def _names(metrics: list[str]) -> str:
    return listed(map(quoted, metrics))

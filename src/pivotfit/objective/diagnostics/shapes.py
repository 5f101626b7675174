"""Whether the best item stays best under every shape and interaction that the answers cannot rule out."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError
from pivotfit.objective.diagnostics import dispersion
from pivotfit.objective.form.rivals import MOST_WEIGHTS, Baseline
from pivotfit.objective.study import Study

_MOST_CONTENDERS = 1_000

# One Newton step serves for most rivals. So many are fitted, of those for which it promises this log-likelihood.
_FITTED, _PROMISING = 3, 2.0


@dataclass(frozen=True)
class Challenge:
    """The form under which the best item is least sure."""

    stability: float  # about the least chance that it stays best there
    supposing: str
    rival: int  # the row of the item that is likeliest to pass it


def worst_challenge(study: Study) -> Challenge | None:
    """None if no form can matter, since the best item is at least as good as every other in every criterion."""
    best = study.best
    rows = np.r_[best, _contenders(study, best)]
    if len(rows) == 1:
        return None
    if len(study.weights) > MOST_WEIGHTS:
        raise InputError(f"It takes at most {MOST_WEIGHTS} weights.")
    baseline = Baseline.of(study.candidates, study.items, study.comparisons, study.evidence)
    mode, rivals = baseline.mode, baseline.rivals()
    if not rivals:
        return None
    leads = _leads(study.candidates.values(study.items, rows), baseline.spread)
    variance = _quadratic(leads, mode.covariance)
    blocks, spreads = zip(*(baseline.differences(rival.values) for rival in rivals), strict=True)
    steps = mode.extensions(list(blocks))
    promising = [k for k in np.argsort([-step.gain for step in steps])[:_FITTED] if steps[k].gain > _PROMISING]
    merits, challenges = dispersion.of_items(study), []
    for k, (rival, step) in enumerate(zip(rivals, steps, strict=True)):
        further = _leads(rival.values(rows), spreads[k])
        if k in promising:
            wider, both = mode.with_columns(blocks[k]), np.hstack([leads, further])
            lead, doubt = both @ wider.weights, _quadratic(both, wider.covariance)
        else:
            net = further - leads @ step.response
            lead, doubt = leads @ mode.weights + net @ step.weights, variance + _quadratic(net, step.covariance)
        ahead = ndtr(lead / np.sqrt(merits * doubt + np.finfo(float).tiny))
        challenges.append(Challenge(float(ahead.prod()), rival.words, int(rows[1 + ahead.argmin()])))
    return min(challenges, key=lambda challenge: challenge.stability)


def _contenders(study: Study, best: int) -> Ints:
    """The leading items that beat the best in some metric, or have another level of a category; each kind once."""
    items, costs = study.items, study.candidates.costs
    in_use, contends = study.candidates.columns_in_use, np.zeros(len(items.values), dtype=bool)
    for column, x in zip(items.columns, items.values.T, strict=True):
        own = [term for term in study.candidates.terms if term.metric == column.name]
        is_monotone = all(term.is_signed and term.transform.function is None for term in own)
        if not is_monotone or (x.min() < 0 and any(term.transform.name == "square" for term in own)):
            contends |= x != x[best]
        elif column in in_use:
            contends |= x < x[best] if column.name in costs else x > x[best]
    rows = np.flatnonzero(contends)
    rows = rows[np.argsort(study.ranks[rows], kind="stable")[:_MOST_CONTENDERS]]
    return np.asarray(rows[np.unique(items.values[rows], axis=0, return_index=True)[1]])


def _leads(values: Floats, spread: Floats) -> Floats:
    """Of the first row over the others, standardised. A column in which no answer differs has its greatest at 1."""
    leads = values[0] - values[1:]
    unit = np.where(spread > 0, spread, np.abs(leads).max(axis=0))
    return np.asarray(leads / np.where(unit > 0, unit, 1.0))


def _quadratic(rows: Floats, matrix: Floats) -> Floats:
    return np.asarray((rows @ matrix * rows).sum(axis=1))

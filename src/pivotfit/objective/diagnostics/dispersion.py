"""Overdispersion: answers about one item are alike, and so are one expert's.

Each figure is a design effect: the true variance of the weights, over what independent answers would give.
"""

import numpy as np
from scipy.special import chdtrc

from pivotfit.objective.diagnostics.resampling import has_many_experts
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.form.rivals import Baseline
from pivotfit.objective.study import Study

_SIGNIFICANT = 0.02

# Without merits, the simulated deviance exceeds its degrees of freedom by this times their ratio to the answers.
_SMALL_SAMPLE = 1.4

_FEWEST_ANSWERS = 3  # for each item
_MOST_ITEMS = 160


def of_items(study: Study) -> float:
    """Items have merits that no metric records, and asking again does not average those out.

    It is the deviance that a free score for each item removes, for each degree of freedom.
    """
    compared = np.union1d(study.comparisons.left, study.comparisons.right)
    if study.n_answers < _FEWEST_ANSWERS * len(compared) or len(compared) > _MOST_ITEMS:
        return 1.0
    baseline = Baseline.of(study.candidates, study.items, study.comparisons, study.evidence)
    mode, (own_scores, _) = baseline.mode, baseline.differences(lambda rows: 1.0 * (rows[:, None] == compared))
    free = np.linalg.matrix_rank(own_scores) - np.linalg.matrix_rank(mode.evidence.diff)
    deviance = max(2 * (mode.cost - mode.with_columns(own_scores).cost), 0.0)
    deviance /= 1 + _SMALL_SAMPLE * max(free, 0) / len(own_scores)
    if free <= 0 or chdtrc(free, deviance) > _SIGNIFICANT:
        return 1.0
    return 1 + float(deviance / free - 1) * len(study.evidence) / len(own_scores)


def of_experts(evidence: Evidence) -> float:
    """Where experts stand for others like them: how much more their departures from each pair's mean vary in sum."""
    if evidence.has_many_options or not (has_many_experts(evidence) and evidence.spread().any()):
        return 1.0
    side = np.where(evidence.keys < 0, -1, 1)
    pair = np.unique(np.abs(evidence.keys).round(9), return_inverse=True)[1]
    grade = side * evidence.grade
    departure = side * (grade - (np.bincount(pair, grade) / np.bincount(pair))[pair])
    live = evidence.with_terms(evidence.spread() > 0)
    pulls = live.diff / live.spread() * departure[:, None]
    by_expert = np.column_stack([np.bincount(evidence.expert, pull) for pull in pulls.T])
    return max(float(np.sum(by_expert**2) / np.sum(pulls**2)), 1.0) if pulls.any() else 1.0

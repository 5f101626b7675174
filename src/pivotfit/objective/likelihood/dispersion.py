"""How many answers are worth one independent one, where a few pairs were asked about again and again.

The posterior takes the likelihood to the power of one over that, as quasi-likelihood does.
"""

import numpy as np
from scipy.special import chdtrc

from pivotfit.objective.diagnostics.resampling import has_many_experts
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.form.rivals import Baseline
from pivotfit.objective.study import Study

_SIGNIFICANT = 0.05
_FEWEST_ANSWERS = 3  # for each item
_MOST_ITEMS = 160


def design_effect(study: Study) -> float:
    evidence = study.evidence
    if evidence.has_many_options or not evidence.spread().any():
        return 1.0
    return max(_of_items(study) + (_of_experts(evidence) - 1 if has_many_experts(evidence) else 0.0), 1.0)


def _of_items(study: Study) -> float:
    """Items have merits that no metric records, and asking again does not average those out.

    It is the deviance that a free score for each item removes, for each degree of freedom.
    """
    compared = np.union1d(study.comparisons.left, study.comparisons.right)
    if len(study.evidence) < _FEWEST_ANSWERS * len(compared) or len(compared) > _MOST_ITEMS:
        return 1.0
    baseline = Baseline.of(study.candidates, study.items, study.comparisons, study.evidence)
    mode, (own_scores, _) = baseline.mode, baseline.differences(lambda rows: 1.0 * (rows[:, None] == compared))
    free = np.linalg.matrix_rank(own_scores) - np.linalg.matrix_rank(mode.evidence.diff)
    deviance = max(2 * (mode.cost - mode.with_columns(own_scores).cost), 0.0)
    if free <= 0 or chdtrc(free, deviance) > _SIGNIFICANT:
        return 1.0
    return float(deviance / free * len(study.evidence) / len(own_scores))


def _of_experts(evidence: Evidence) -> float:
    """One expert's answers are alike. It is how much more their departures from each pair's mean vary in sum."""
    side = np.where(evidence.keys < 0, -1, 1)
    pair = np.unique(np.abs(evidence.keys).round(9), return_inverse=True)[1]
    grade = side * evidence.grade
    departure = side * (grade - (np.bincount(pair, grade) / np.bincount(pair))[pair])
    live = evidence.with_terms(evidence.spread() > 0)
    pulls = live.diff / live.spread() * departure[:, None]
    by_expert = np.column_stack([np.bincount(evidence.expert, pull) for pull in pulls.T])
    return float(np.sum(by_expert**2) / np.sum(pulls**2)) if pulls.any() else 1.0

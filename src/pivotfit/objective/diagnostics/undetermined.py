"""The metrics whose weights the answers do not determine, each with the reason."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

import numpy as np
from scipy.linalg import null_space

from pivotfit.arrays import Floats
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.study import Study
from pivotfit.tables.columns import Column

Undetermined: TypeAlias = Literal["constant", "collinear", "unseen level", "unbounded", "uncertain"]

_NOTHING = 0.2  # of the average share


def undetermined(study: Study, shares: Mapping[str, tuple[float, float]]) -> dict[str, Undetermined]:
    """A share is uncertain if its interval in `shares` runs from nothing to above the average, or spans a half."""
    terms, weights = study.candidates, study.weights[study.chosen]
    evidence, owner = study.evidence.with_terms(study.chosen), terms.metric_of[study.chosen]
    spread = evidence.spread()
    standard = evidence.diff / np.where(spread > 0, spread, 1.0)
    gram = standard.T @ standard / len(standard)
    invisible = null_space(gram, rcond=1e-12)  # changes of weight that move no score difference
    compared = np.union1d(study.comparisons.left, study.comparisons.right)
    average = 1 / len(np.unique(owner))
    reasons: dict[str, Undetermined] = {}
    for k, name in enumerate(terms.metrics):
        own, (low, high), column = (owner == k) & (spread > 0), shares[name], terms.column(name)
        # How far those changes move this metric's own part of the differences, however its levels are coded.
        moved = np.trace(invisible[own].T @ gram[own][:, own] @ invisible[own])
        if k in owner and not own.any():
            reasons[name] = "constant"
        elif moved > 1e-9:
            reasons[name] = "collinear"
        elif (
            own.any()
            and name == column.name
            and _has_unseen_level(column, study.items.values[compared, study.items.names.index(name)])
        ):
            reasons[name] = "unseen level"
        elif own.any() and spread[~own].any() and _always_wins(evidence, np.where(own, weights, 0.0)):
            reasons[name] = "unbounded"
        elif (low < _NOTHING * average and high > average) or high - low > 0.5:
            reasons[name] = "uncertain"
    return reasons


def _has_unseen_level(column: Column, compared: Floats) -> bool:
    return column.in_words and len(np.unique(compared)) < len(column.levels)


def _always_wins(evidence: Evidence, weights: Floats) -> bool:
    """Whether the item that leads by these weights always wins, by the highest grade that its expert gives."""
    highest = np.ones(evidence.n_experts, dtype=np.int64)
    np.maximum.at(highest, evidence.expert, np.abs(evidence.grade))
    lead = np.sign(evidence.diff @ weights)
    return bool(lead.any() and (evidence.grade == lead * highest[evidence.expert])[lead != 0].all())

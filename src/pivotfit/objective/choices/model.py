"""The conditional logit in its own units, as it is reported and saved."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field

from pivotfit.arrays import Floats, Ints
from pivotfit.objective.likelihood.logit import Stages
from pivotfit.objective.study import Study
from pivotfit.objective.terms import Term
from pivotfit.storage.envelope import Record

# With fewer experts than this, the scatter between them is too rough a guide to an error.
MANY_EXPERTS = 20

# A direction with less than this share of the greatest curvature is one that the answers leave open.
_FLAT = 1e-10


class Coefficient(NamedTuple):
    """The utility of one unit of a number, or of a level over the first level.

    Attributes:
        value: With its sign, so that of a cost is negative.
        standard_error: From the curvature of the likelihood. None if the value is held at 0 by its direction, or
            cannot be told from other coefficients.
        robust_error: The sandwich estimate. With 20 or more experts, it allows for each one's answers being alike.
    """

    value: float
    standard_error: float | None
    robust_error: float | None


class ChoiceModel(Record):
    """`roles` and `codes` are those of the table that it was learned from, by which it reads a new one."""

    log_likelihood: float
    null_log_likelihood: float  # of giving every option the same chance
    n_choices: int  # a ranking is several
    n_parameters: int
    coefficients: dict[str, Coefficient]
    roles: dict[str, str]
    codes: dict[str, str]
    inapplicable: dict[str, list[str]] = Field(default_factory=dict)  # by metric, the options that do not have it

    @classmethod
    def of(cls, study: Study) -> Self:
        evidence, spread = study.evidence, study.evidence.spread()
        free = study.chosen & (spread > 0)
        utilities = study.weights / study.fit.noise
        stages, weights = Stages.of(evidence.with_terms(free), spread[free]), (utilities * spread)[free]
        hessian = stages.derivatives(weights)[1]
        covariance = np.linalg.pinv(hessian, _FLAT, hermitian=True)
        scores = _scores(stages, weights, _clusters(study)[stages.first])
        robust = covariance @ scores.T @ scores @ covariance * len(scores) / max(len(scores) - 1, 1)

        coefficients = {}
        for name, row, is_signed in _contrasts(study):
            value, own = float(row @ utilities) + 0.0, row[free] / spread[free]
            is_known = own.any() and np.allclose(own @ covariance @ hessian, own, atol=1e-5 * np.abs(own).max())
            if is_known and (value or not is_signed):
                errors = (max(float(own @ matrix @ own), 0.0) ** 0.5 for matrix in (covariance, robust))
                coefficients[name] = Coefficient(value, *errors)
            else:
                coefficients[name] = Coefficient(value, None, None)
        return cls(
            log_likelihood=-float(stages.losses(weights).sum()),
            null_log_likelihood=-float(stages.losses(0 * weights).sum()),
            n_choices=len(stages.first),
            n_parameters=round(np.trace(covariance @ hessian)),
            coefficients=coefficients,
            roles=dict(study.comparisons.roles),
            codes=dict(study.comparisons.codes),
            inapplicable=dict(study.items.inapplicable),
        )


def held_out_log_likelihood(study: Study) -> float | None:
    """For each choice, on average, under a fit that did not see it."""
    if (held_out := study.held_out) is None:
        return None
    tested = replace(study.evidence.take(held_out.rows), diff=held_out.utilities[:, None])
    return -float(Stages.of(tested).losses(np.ones(1)).mean())


def _clusters(study: Study) -> Ints:
    """For each decisive pair, its expert, or its question where experts are few."""
    evidence = study.evidence
    cluster = evidence.expert if evidence.n_experts >= MANY_EXPERTS else evidence.question
    return cluster[np.flatnonzero(evidence.grade)]


def _scores(stages: Stages, weights: Floats, cluster: Ints) -> Floats:
    """(clusters, T) the gradient of each one's log-likelihood."""
    rival_wins = np.exp(-(stages.leads @ weights) - stages.losses(weights)[stages.stage])
    cluster = np.unique(cluster, return_inverse=True)[1]
    scores = np.zeros((cluster.max() + 1, len(weights)))
    np.add.at(scores, cluster, np.add.reduceat(stages.leads * rival_wins[:, None], stages.first))
    return scores


def _contrasts(study: Study) -> Iterator[tuple[str, Floats, bool]]:
    """Each coefficient's name, the row (T,) that gives it from the weights, and whether its sign is fixed."""
    terms = study.candidates
    pairs = [*terms.paired(np.eye(len(terms.term_of)))]
    for (term, own), is_chosen in zip(pairs, study.learned.terms, strict=True):
        if not is_chosen:
            continue
        rows = term.worth(own)[:, 1:] - term.worth(own)[:, :1] if term.transform.levels else term.coefficients(own)
        is_signed = term.is_signed
        # An interaction counts its number from an origin. Modellers count from 0, which moves its levels' constants.
        for other, theirs in pairs if not term.when else ():
            if other.when and other.when.column.name == term.metric and not other.transform.levels:
                applies = 1.0 * other.when.by_level
                rows, is_signed = rows - other.origin * other.coefficients(theirs) * (applies[1:] - applies[0]), False
        for name, row in zip(_names(term), rows.T, strict=True):
            yield name + (f" where {term.when}" if term.when else ""), row, is_signed


def _names(term: Term) -> list[str]:
    transform = term.transform
    if transform.levels:
        return [f"{term.metric}: {level} over {transform.levels[0]}" for level in transform.levels[1:]]
    if transform.width > 1:
        return [f"{term.metric} ({transform.name}, part {k + 1})" for k in range(transform.width)]
    return [term.metric if transform.name == "linear" else f"{term.metric} ({transform.name})"]

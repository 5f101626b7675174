"""The metrics that the answers clearly want the other way round, when all the others are allowed for."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, ndtri

from pivotfit.arrays import Bools, Floats
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.form.rivals import MOST_QUESTIONS
from pivotfit.objective.likelihood.laplace import Mode
from pivotfit.objective.terms import Terms

# The two-sided level of the tests.
_CLEAR = 0.01

# They are run only if least squares on the grades puts some metric so many standard errors below 0.
_SUSPECT = 1.0


def running_backwards(terms: Terms, evidence: Evidence) -> list[str]:
    """Each is clear by Wald's test, or leads a group that is clear together, by the ratio of likelihoods."""
    kept = _plain_columns(terms) & (evidence.spread() > 0)
    owner, spread = terms.metric_of[kept], evidence.spread()[kept]
    directed = np.unique(owner[np.array([term.is_signed for term in terms.terms])[terms.term_of][kept]])
    if not len(directed):
        return []
    members = owner == directed[:, None]
    rises = members / spread  # from standardised weights to each metric's rise, from its worst level to its best
    evidence = evidence.with_terms(kept)
    if _standard_scores(rises, *_least_squares(evidence)).min() > -_SUSPECT:
        return []
    sample = evidence.take(evidence.sample(MOST_QUESTIONS))
    sample = replace(sample, diff=sample.diff / spread)
    free = Mode.of(sample)
    z = _standard_scores(rises, free.weights, free.covariance)
    suspects, found = [k for k in np.argsort(z) if z[k] < 0], []
    while suspects:
        if z[suspects[0]] > ndtri(_CLEAR / 2):
            signed = members[suspects].any(axis=0)
            if chdtrc(signed.sum(), max(2 * (Mode.of(sample, signed).cost - free.cost), 0.0)) > _CLEAR:
                break
        found.append(directed[suspects.pop(0)])
    return [terms.metrics[k] for k in sorted(found)]


def _plain_columns(terms: Terms) -> Bools:
    """All those of words, and the first of each number."""
    in_words = np.array([bool(term.transform.levels) for term in terms.terms])[terms.term_of]
    return np.asarray(in_words | (np.diff(terms.metric_of, prepend=-1) != 0))


def _least_squares(evidence: Evidence) -> tuple[Floats, Floats]:
    """Standardised weights, and at most their covariance."""
    spread, grade = evidence.spread(), evidence.grade.astype(np.float64)
    inverse = np.linalg.inv(evidence.diff.T @ evidence.diff / np.outer(spread, spread) + 0.01 * np.eye(len(spread)))
    moment = grade @ evidence.diff / spread
    variance = max(float(grade @ grade - moment @ inverse @ moment), 1.0) / len(grade)
    return inverse @ moment, variance * inverse


def _standard_scores(rows: Floats, weights: Floats, covariance: Floats) -> Floats:
    return np.asarray(rows @ weights / np.sqrt((rows @ covariance * rows).sum(axis=1)))

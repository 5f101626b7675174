"""Objectives that the answers could as well have given: the one source of intervals, prices, chances and losses."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri

from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option
from pivotfit.objective.contributions import Conditional, Contribution, conditional_contributions, contributions
from pivotfit.objective.diagnostics import dispersion
from pivotfit.objective.diagnostics.resampling import answers_needed, bootstrap
from pivotfit.objective.likelihood.sampler import Sampler
from pivotfit.objective.points import listed_values
from pivotfit.objective.study import Study
from pivotfit.objective.terms import Terms
from pivotfit.tables.dataset import Dataset

Interval = tuple[float, float]

# Resamples of so few different questions repeat each other, and miss what those leave open.
_FEW_QUESTIONS = 80

# With more weights the sampler takes minutes. Too few answers for so many then get draws from the prior alone.
_MOST_SAMPLED = 250

# The difference between two items in one criterion is typically this share of its range.
_USUAL_DIFFERENCE = 0.55


@dataclass(frozen=True, eq=False)
class Draws:
    """Objectives that are about as likely as the fitted one. Any number of the first ones is a fair sample.

    Attributes:
        terms: What is weighted. It includes the shapes that were offered and not chosen.
        weights: A row for each draw.
        source: "posterior" where the answers or the items are few, and else "resamples". It is "prior" where there
            are too few answers for hundreds of weights.
    """

    terms: Terms
    weights: Floats
    source: str

    @classmethod
    def of(cls, study: Study, n_jobs: int | None = None) -> Self:
        """Each resample chooses its terms and shapes again, if the fit chose them."""
        terms, evidence, rng = study.candidates, study.evidence, np.random.default_rng(study.random_state)
        different = len(evidence.keys) if evidence.has_many_options else len(np.unique(abs(evidence.keys).round(9)))
        of_items, of_experts = dispersion.of_items(study), dispersion.of_experts(evidence)
        if different <= _FEW_QUESTIONS or answers_needed(evidence):
            power = 1 / (of_items + of_experts - 1) if len(study.weights) <= _MOST_SAMPLED else 0.0
            return cls(terms, terms.normalised(_from_posterior(study, rng, power)), "posterior" if power else "prior")
        widening = 1 + (of_items - 1) / of_experts  # resamples vary the experts, but never the items
        weights = _from_zero(terms, bootstrap(evidence, study.weights, study.refit, n_jobs, rng, widening))
        return cls(terms, terms.normalised(weights), "resamples")

    def __len__(self) -> int:
        return len(self.weights)

    def scores(self, table: Dataset) -> Floats:
        """(draws, rows)"""
        return self.terms.scores(table, self.weights)

    def contributions(self, draw: int) -> dict[str, Contribution]:
        """`Objective.contributions` of one draw."""
        return contributions(self.terms, self.weights[draw])

    def conditional_contributions(self, draw: int) -> dict[str, Conditional]:
        """`Objective.conditional_contributions` of one draw."""
        return conditional_contributions(self.terms, self.weights[draw])


def interval(estimate: float, drawn: Floats, level: float, within: Interval = (-np.inf, np.inf)) -> Interval:
    """The middle `level` of the draws, widened to hold the estimate.

    A tail that holds fewer than two draws is taken to fall off as a normal one does.
    """
    tail = (1 - checked_level(level)) / 2
    reached = min(max(tail, 2 / (len(drawn) + 1)), 0.25) if tail < 0.25 else tail
    low, middle, high = np.quantile(drawn, [reached, 0.5, 1 - reached], method="weibull")
    low, high = middle + ndtri(tail) / ndtri(reached) * np.array([low - middle, high - middle])
    return float(min(max(low, within[0]), estimate)), float(max(min(high, within[1]), estimate))


def checked_level(level: object) -> float:
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise InputError(Option("level"), f" is {level!r}. Give a number between 0 and 1, such as 0.9.")
    return float(level)


def _from_posterior(study: Study, rng: np.random.Generator, power: float) -> Floats:
    terms, evidence, demands = study.candidates, study.evidence, study.learner.demands
    usual = _usual_weights(study)
    columns = evidence.column_order[usual[evidence.column_order] > 0]
    signed = np.array([term.is_signed for term in terms.terms])[terms.term_of]

    def raw(drawn: Floats) -> Floats:
        weights = np.zeros((len(drawn), len(usual)))
        weights[:, columns] = drawn * usual[columns]
        return _from_zero(terms, weights)

    def missed(drawn: Floats) -> Floats:
        rows = np.array([demand.row for demand in demands])
        return np.asarray(np.maximum(terms.shares(raw(drawn), evidence) @ rows.T, 0.0).sum(axis=1))

    scaled = replace(evidence, diff=evidence.diff[:, columns] * usual[columns])
    sampler = Sampler(scaled, signed[columns], study.learner.boundaries, missed if demands else None)
    return raw(sampler.draws(rng, power))


def _from_zero(terms: Terms, weights: Floats) -> Floats:
    """With no weight under 0. A term with a direction stops there, and any other keeps its scores."""
    for term, own in terms.paired(weights):
        own -= np.minimum(own if term.is_signed else own.min(axis=1, keepdims=True), 0.0)
    return weights


def _usual_weights(study: Study) -> Floats:
    """(T,) equal points for each criterion that may count, at which a typical score difference is 1."""
    terms = study.candidates
    weights, allowed = np.zeros(len(terms.term_of)), np.array(study.learner.budget.per_metric) > 0
    widths = np.bincount(terms.metric_of)
    for (term, own), k in zip(terms.paired(weights), terms.metric_of_term, strict=True):
        rises = np.ptp(term.columns(listed_values(terms, terms.column(term.name))), axis=0)
        np.divide(allowed[k] / (widths[k] if term.is_signed else 2), rises, out=own, where=rises > 0)
    return np.asarray(weights / (_USUAL_DIFFERENCE * np.sqrt(len(terms.named(weights > 0)))))

"""From answers as arrays to weights, under any method: it chooses the terms, and then weights them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import block_diag

from pivotfit import checks
from pivotfit.arrays import Bools, Floats
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.fit import Fit, interval_errors
from pivotfit.objective.likelihood.fit import GradeModel, fit_likelihood
from pivotfit.objective.likelihood.logit import fit_logit, logit_mode
from pivotfit.objective.lp.fit import fit_lp
from pivotfit.objective.lp.formulation import Boundaries, Normalization, NoWeights, Settings
from pivotfit.objective.lp.infeasibility import require_weights
from pivotfit.objective.lp.selection import Budget, constant_sum_limits, search, select
from pivotfit.objective.options import Demand, FitOptions, Method, limits_by_metric, share_demands
from pivotfit.objective.terms import Terms
from pivotfit.objective.transforms import Transform
from pivotfit.solvers.branch_and_bound import Relaxed


@dataclass(frozen=True)
class Learned:
    """The chosen `terms`; a fit on all the candidates' columns; and the optimality gap of the choice."""

    terms: Bools
    fit: Fit
    gap: float
    grades: GradeModel | None = None


@dataclass(frozen=True, eq=False)
class Learner:
    """Every option of a fit, and none of its data. Its evidence is on the columns of the `candidates`."""

    candidates: Terms
    method: Method
    normalization: Normalization
    boundaries: Boundaries
    demands: tuple[Demand, ...]
    budget: Budget

    @classmethod
    def of(cls, candidates: Terms, method: Method, options: FitOptions) -> Self:
        """An interaction is a term of its own, whose influence counts towards any demand on its metric."""
        metrics = [column.name for column in candidates.columns]
        owner = [metrics.index(candidates.column(criterion).name) for criterion in candidates.metrics]
        demands = share_demands(options.min_share, options.max_share, options.share_order or (), metrics)
        limits = dict(zip(metrics, limits_by_metric(options.max_terms_per_metric, metrics), strict=True))
        budget = Budget(
            term_of=candidates.term_of,
            metric_of_term=candidates.metric_of_term,
            per_metric=tuple(limits.get(criterion, 1) for criterion in candidates.metrics),
            total=None if options.max_terms in (None, "auto") else checks.whole("max_terms", options.max_terms, 1),
            cost=checks.number("term_cost", options.term_cost),
            seconds=checks.seconds("time_limit", options.time_limit),
        )
        demands = tuple(replace(demand, row=demand.row[owner]) for demand in demands)
        return cls(candidates.without_functions(), method, options.normalization, options.boundaries, demands, budget)

    @property
    def settings(self) -> Settings:
        rows = np.array([demand.row[self.candidates.metric_of] for demand in self.demands]) if self.demands else None
        return Settings(self.normalization, self.boundaries, rows)

    def with_budget(self, total: int | None, seconds: float) -> Self:
        return replace(self, budget=replace(self.budget, total=total, seconds=seconds))

    def weights(self, evidence: Evidence) -> Floats:
        """In the units of the logit, if that is the method."""
        fit = self.learn(evidence).fit
        return fit.weights / fit.noise

    def learn(self, evidence: Evidence) -> Learned:
        """The criteria's weights sum to 1. Raises `InputError` if there are none."""
        if not any(term.transform.levels or term.either_sign for term in self.candidates.terms):
            return self._learn(evidence)
        if self.demands or self.normalization == "sum":
            return self._learn_with_levels_held(evidence)
        learned = self._learn(evidence)
        weights = _from_worst_level(self.candidates, learned.fit.weights, evidence)
        factor = 1 / self.candidates.term_weights(weights).sum()
        fit = replace(learned.fit, weights=weights).scaled(factor)
        return replace(learned, fit=fit, grades=learned.grades and learned.grades.scaled(factor))

    def _learn(self, evidence: Evidence) -> Learned:
        settings, budget = self.settings, self.budget
        if self.demands or 0 in budget.per_metric:
            require_weights(evidence, settings, self.candidates, budget, self.demands)
        if self.method == "lp":
            by_lp = select(evidence, settings, budget)
            return Learned(by_lp.terms, by_lp.fit, by_lp.gap)
        terms, gap = self._terms_for_likelihood(evidence)
        columns = terms[budget.term_of]
        fit, grades = fit_terms(evidence.with_terms(columns), self.method, settings.with_terms(columns))
        return Learned(terms, fit.expanded(np.eye(len(columns))[:, columns]), gap, grades)

    def _terms_for_likelihood(self, evidence: Evidence) -> tuple[Bools, float]:
        """The logit is convex, so it bounds its own search. The probit is not, and takes the LP's terms."""
        settings, budget = self.settings, self.budget
        limits = budget.limits() + (constant_sum_limits(evidence, settings, budget) if self.demands else [])
        if not limits and budget.cost == 0:
            return np.ones(budget.n_terms, dtype=bool), 0.0
        if self.method == "likelihood":
            by_lp = select(evidence, settings, budget)
            return by_lp.terms, by_lp.gap

        def relax(terms: Bools) -> Relaxed | None:
            columns = terms[budget.term_of]
            with suppress(NoWeights):
                weights, loss = logit_mode(evidence.with_terms(columns), settings.with_terms(columns).demands)
                if weights.any():
                    return Relaxed(loss, budget.sizes(weights, columns))
            return None

        return search(relax, budget, limits)

    def _learn_with_levels_held(self, evidence: Evidence) -> Learned:
        """Constraints on weights and shares are linear only for a criterion in words that is a single column.

        So a free fit first settles where its levels lie between the worst and the best.
        """
        free = fit_terms(evidence, self.method, Settings("gap", self.boundaries))[0].weights
        free, guess = (
            _from_worst_level(self.candidates, w, evidence) for w in (free, _guess(self.candidates, evidence))
        )
        blocks, terms = [], []
        for (term, own), (_, other) in zip(self.candidates.paired(free), self.candidates.paired(guess), strict=True):
            shape = own if own.any() else other
            is_held = bool(term.transform.levels) or term.either_sign
            blocks.append(shape[:, None] / (term.size(shape) or 1.0) if is_held else np.eye(len(own)))
            terms.append(replace(term, transform=Transform("linear"), either_sign=False) if is_held else term)
        basis, merged = block_diag(*blocks), replace(self.candidates, terms=tuple(terms))
        learner = replace(self, candidates=merged, budget=replace(self.budget, term_of=merged.term_of))
        learned = learner._learn(replace(evidence, diff=evidence.diff @ basis))
        return replace(learned, fit=learned.fit.expanded(basis))


def fit_terms(evidence: Evidence, method: Method, settings: Settings) -> tuple[Fit, GradeModel | None]:
    """A fit on all these columns, whose weights sum to 1."""
    if method == "lp":
        return fit_lp(evidence, settings), None
    if method == "logit":
        return fit_logit(evidence, settings.demands), None
    likely = fit_likelihood(evidence, settings.boundaries, settings.demands)
    loss = float(interval_errors(evidence, likely.weights, likely.boundaries).sum())
    return Fit(likely.weights, likely.boundaries, loss), likely.grades


def _from_worst_level(terms: Terms, weights: Floats, evidence: Evidence) -> Floats:
    """The same differences, with each category's worst level at 0. A level that was never compared gets 0 too."""
    weights, spreads = weights.copy(), evidence.spread()
    for (term, own), (_, spread) in zip(terms.paired(weights), terms.paired(spreads), strict=True):
        if term.either_sign:
            net = term.coefficients(own)
            own[:] = np.maximum(np.r_[net, -net], 0.0)
        elif not term.is_signed and spread.any():
            own[:] = np.where(spread > 0, own - own[spread > 0].min(), 0.0)
    return weights


def _guess(terms: Terms, evidence: Evidence) -> Floats:
    """For a criterion that a free fit leaves out: equal steps, or each level of a category by how often it wins."""
    weights = np.sign(evidence.grade) @ evidence.diff / np.maximum(np.abs(evidence.diff).sum(axis=0), 1.0)
    for term, own in terms.paired(weights):
        if term.transform.levels and term.is_signed:
            own[:] = 1.0
    return np.asarray(weights)

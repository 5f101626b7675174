"""Say why no weights exist: the demands that contradict each other, or the metrics that point the wrong way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_array

from pivotfit.arrays import Bools, Floats
from pivotfit.errors import InputError, Option
from pivotfit.lp.program import NoOptimum, Program
from pivotfit.names import listed, quoted
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.lp.formulation import NEGLIGIBLE, Problem, Settings
from pivotfit.objective.lp.selection import Budget, constant_sum_limits
from pivotfit.objective.options import Demand
from pivotfit.objective.terms import Terms
from pivotfit.solvers.branch_and_bound import Limit, Relaxed, choose_terms
from pivotfit.solvers.highs import Model


class UnmetDemands(InputError):
    """No weights meet the demands on shares and the limits on terms."""


@dataclass(frozen=True, eq=False)
class _Cap:
    limit: Limit
    words: str


def require_weights(
    evidence: Evidence, settings: Settings, terms: Terms, budget: Budget, demands: Sequence[Demand]
) -> None:
    """Raise unless some weights meet the demands and limits. The message names a least set of them that fails."""
    problem = Problem.of(evidence, settings)
    rules: list[Demand | _Cap] = [*demands, *_caps(evidence, settings, terms, budget)]
    gap = problem.constraints.equations[0]
    if _is_feasible(rules, gap, problem.live, terms, budget):
        return
    for rule in list(rules):
        rest = [other for other in rules if other is not rule]
        if not _is_feasible(rest, gap, problem.live, terms, budget):
            rules = rest
    idle = [quoted(metric) for metric in terms.metrics if metric not in terms.named(problem.live)]
    if _is_feasible(rules, np.ones(len(gap)), problem.live, terms, budget):
        reason = " in an objective that favours the winners"
    else:
        reason = f" (there is no share for {listed(idle)}, in which no compared items differ)" if idle else ""
    words = "; ".join(rule.words for rule in rules)
    if len(rules) == 1:
        raise UnmetDemands(f"This demand cannot hold{reason}: {words}. Relax it.")
    raise UnmetDemands(f"These demands cannot all hold{reason}: {words}. Relax one of them.")


def require_gap(evidence: Evidence, terms: Terms, ends: tuple[int, int] | None = None) -> None:
    """Raise unless some metric favours the winners. `ends` are those of the user's scale, if they gave one."""
    lead = np.sign(evidence.grade).astype(np.float64) @ evidence.diff / np.count_nonzero(evidence.grade)
    noise = NEGLIGIBLE * evidence.spread()
    if (lead > noise).any():
        return
    against = terms.named(lead < -noise)
    if not against:
        raise InputError("Winners and losers are alike on average in every metric. Add answers, or other metrics.")
    costs = terms.costs
    remedies = [
        f"{verb} {listed(map(quoted, names))} {where} the metrics to minimize"
        for verb, where, names in [
            ("add", "to", [metric for metric in against if metric not in costs]),
            ("remove", "from", [metric for metric in against if metric in costs]),
        ]
        if names
    ]
    problem = f"No metric favours the winners: {' and '.join(remedies)}, or"
    if ends is None:
        raise InputError(f"{problem} check that a positive grade means that left wins.")
    turned = Option("grades", f"{ends[1]}-{ends[0]}")
    raise InputError(f"{problem}, if {ends[0]} favours the left option, give the scale as ", turned, ".")


def _caps(evidence: Evidence, settings: Settings, terms: Terms, budget: Budget) -> list[_Cap]:
    def owners(limit: Limit) -> str:
        return listed(map(quoted, terms.named(limit.group[budget.term_of])))

    each = replace(budget, total=None).limits()
    total = replace(budget, per_metric=()).limits()
    sums = constant_sum_limits(evidence, settings, budget)
    return [
        *(_Cap(limit, f"the number of terms for {owners(limit)} is at most {limit.most}") for limit in each),
        *(_Cap(limit, f"the number of terms is at most {limit.most}") for limit in total),
        *(_Cap(limit, f"one of {owners(limit)} has no weight, since their sum is constant") for limit in sums),
    ]


def _is_feasible(rules: Sequence[Demand | _Cap], gap: Floats, live: Bools, terms: Terms, budget: Budget) -> bool:
    """Whether some standardised weights of the live columns have `gap @ w == 1`, and meet every requirement."""
    rows = [rule.row[terms.metric_of[live]] for rule in rules if isinstance(rule, Demand)]
    zero = np.zeros(len(gap))
    bounds = np.r_[1.0, np.full(len(rows), -np.inf)], np.r_[1.0, np.zeros(len(rows))]
    model = Model(Program(zero, csc_array(np.vstack([gap, *rows])), *bounds, zero, zero))

    def relax(allowed: Bools) -> Relaxed | None:
        model.change_bounds(zero, np.where(allowed[budget.term_of][live], np.inf, 0.0))
        outcome = model.attempt()
        return None if isinstance(outcome, NoOptimum) else Relaxed(0.0, budget.sizes(outcome.x, live))

    limits = [rule.limit for rule in rules if isinstance(rule, _Cap)]
    return choose_terms(relax, budget.n_terms, limits, seconds=budget.seconds) is not None

"""How far to trust the objective."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from pivotfit.errors import SolverError
from pivotfit.objective.diagnostics.trust import Trust
from pivotfit.objective.result import Objective
from pivotfit.reports.document import Block, Explanation, Figure, Finding, PageOnly, Section, Table
from pivotfit.reports.shared.cells import span
from pivotfit.reports.subjects.objective import figures
from pivotfit.reports.subjects.objective.answers import item_names

_TOP_ITEMS = 12

# The ranks are listed with the ranking.
_KEYS = (
    *("level", "source", "intervals", "share_intervals", "point_intervals", "weight_ranges", "undetermined"),
    *("unusual_experts", "held_out", "held_out_equal", "held_out_chance", "held_out_p", "beats_equal", "camps_likely"),
    *("enough_answers", "answers_needed", "top_stability", "top_stability_with_bends", "settled", "not_tested"),
)


def trust_data(trust: Trust) -> dict[str, Any]:
    popular = trust.held_out_popular
    return {name: getattr(trust, name) for name in _KEYS} | {"held_out_popular": popular and popular._asdict()}


def trust_section(objective: Objective, trust: Trust) -> Section:
    findings = [Finding(finding.text, finding.warning, finding.topic) for finding in trust.findings]
    return Section("How far to trust it", [*findings, PageOnly(partial(_details, objective, trust))])


def _details(objective: Objective, trust: Trust) -> Iterator[Block]:
    top = np.argsort(trust.ranks.rank, kind="stable")[:_TOP_ITEMS]
    confidence = f"{100 * trust.level:g}%"
    yield Figure(
        partial(figures.shares, objective, trust),
        "Each metric's share of influence, with its interval",
        f"A dot is a metric's share of influence, and its band the {confidence} interval."
        + " Orange marks a metric that the answers do not determine." * bool(trust.undetermined),
    )
    if trust.labels and trust.ranks.chance_best is not None:
        yield Figure(
            partial(figures.ranks, trust, top),
            "The range of ranks of each leading item, and its chance of being best",
            f"A band holds the item's rank under {confidence} of the objectives that the answers could as well have "
            "given. Tied items share their chance of being best.",
        )
    if not (ranges := trust.weight_ranges):
        return
    weights = [objective.weights[name] for name in ranges]
    exact = {"Metric": list(ranges), "Weight": weights, "Exact range": [span(*ends) for ends in ranges.values()]}
    yield Table(exact, "What holds under every objective that fits")
    yield Explanation("If no answer is a slip and the shapes are right, the experts' own objective is in these ranges.")
    if trust.labels:
        yield from _unsettled(objective, [trust.ranks.items[row] for row in top])


def _unsettled(objective: Objective, top: list[Any]) -> Iterator[Block]:
    """Each leading item, with those below it that some objective that fits could put above it."""
    try:
        settled, name = set(objective.settled_pairs(top=len(top))), item_names(objective.study)
    except SolverError:
        yield Explanation("Not tested: which of the leading items could change places. Its computation failed.")
        return
    rivals = ([name[low] for low in top[k + 1 :] if (item, low) not in settled] for k, item in enumerate(top[:-1]))
    passed_by = [", ".join(names) or "none" for names in rivals]
    yield Explanation("Among the leading items, none is ever passed by one below it, except:")
    yield Table({"Item": [name[item] for item in top[:-1]], "Could be matched or passed by": passed_by})

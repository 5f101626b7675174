"""The report of `pivotfit learn`."""

from contextlib import suppress

import numpy as np

from pivotfit.errors import SolverError
from pivotfit.objective.diagnostics.trust import Trust, findings, top_finding
from pivotfit.objective.formula import variables
from pivotfit.objective.result import Objective, scorecard_of, study_of
from pivotfit.reports.objective import figures, points, tables
from pivotfit.reports.objective.listing import Listing
from pivotfit.reports.shared.page import render

_MOST_ROWS = 200
_TOP_ITEMS = 12
_MOST_EXPERTS = 2000  # more than other rows, since a reader looks for one expert by name


def objective_report(
    objective: Objective, trust: Trust | None, *, prices: Listing | None = None, simulated: bool = False
) -> str:
    study = study_of(objective)
    many_experts, has_items = len(study.comparisons.experts) > figures.MOST_EXPERTS, not study.items.made_up
    in_use, names = scorecard_of(objective).metrics_in_use, variables(study.items.metrics)
    return render(
        "objective/objective.html",
        objective=objective,
        study=study,
        trust=trust,
        headline=tables.headline(objective, trust),
        verdict=top_finding(trust) if trust and has_items else None,
        origin=tables.origin(objective) + (" All of them are simulated." if simulated else ""),
        reading=tables.reading_notes(objective),
        in_use=len(in_use),
        renamed={names[metric]: metric for metric in in_use if names[metric] != metric},
        is_graded=tables.is_graded(objective),
        fitting=float((study.errors == 0).mean()),
        points=points.points_table(objective, trust),
        totals=points.totals_table(objective, _MOST_ROWS) if has_items else None,
        prices=prices,
        weights=tables.weights(objective, trust, as_bars=True),
        ranking=tables.ranking(objective, trust, _MOST_ROWS) if has_items else None,
        experts=tables.experts(objective, _MOST_EXPERTS),
        conflicts=tables.conflicts(objective, _MOST_ROWS),
        curves=figures.curves_figure(study),
        sizes=figures.sizes_figure(study) if study.sizes else None,
        answers=figures.answers_figure(study),
        panel=figures.panel_figure(study) if many_experts else None,
        most_experts=figures.MOST_EXPERTS,
        most_dots=figures.MOST_DOTS,
        most_curves=figures.MOST_CURVES,
        **(_trust_section(objective, trust) if trust else {}),
    )


def _trust_section(objective: Objective, trust: Trust) -> dict[str, object]:
    top = np.argsort(trust.ranks.rank, kind="stable")[:_TOP_ITEMS]
    exact, unsettled = trust.weight_ranges, None
    if exact and trust.labels:
        with suppress(SolverError):  # the page then says that it was not tested
            unsettled = tables.unsettled(objective, [trust.ranks.items[row] for row in top])
    return {
        "confidence": f"{100 * trust.level:g}%",
        "findings": findings(trust),
        "shares": figures.shares_figure(objective, trust),
        "ranks": figures.ranks_figure(trust, top) if trust.labels else None,
        "exact": exact and tables.exact_ranges(objective, exact),
        "unsettled": unsettled,
    }

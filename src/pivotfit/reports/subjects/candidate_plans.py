"""The report of the plans that the experts are to compare."""

from typing import TYPE_CHECKING

import numpy as np

from pivotfit.names import listed
from pivotfit.planning.candidates import CandidatePlans
from pivotfit.planning.tables import items_table, metric_table
from pivotfit.reports.document import Document, Figure, Finding, PageOnly, Section, Table
from pivotfit.reports.shared.cells import counted, number
from pivotfit.reports.shared.figures import BLUE, labels, new_figure

if TYPE_CHECKING:
    import matplotlib.figure

_MOST_ROWS = 50
_ROUGH = "The solves were cut short. None of these plans dominates another, but the program may have better ones."


def describe(plans: CandidatePlans) -> Document:
    table, criteria = metric_table(plans, plans.criteria), plans.criteria
    costs = f"Less is better in {listed(criteria.costs)}." if criteria.costs else "More is better in every metric."
    caption = "Each line is a plan. Lines cross where one metric is traded for another."
    figure = Figure(lambda: _figure(plans), "Each plan's metrics, from the worst to the best among the plans", caption)
    cells = {name: [x if isinstance(x, str) else number(x, 12) for x in own] for name, own in table.items()}
    return Document(
        "Plans to compare",
        headline=f"{counted(len(plans), 'plan')} to compare. {costs}",
        subtitle=f"From {plans.source.replace('The model', 'the model')}.",
        sections=[
            Section("", [PageOnly(lambda: [Finding(note, warning=True) for note in plans.notes])]),
            Section("", [None if plans.proven else Finding(_ROUGH)]),
            Section("Plans", [Table(cells, most=_MOST_ROWS), figure if len(plans) > 1 else None]),
        ],
        data=lambda: {
            "plans": [{key: getattr(plan, key) for key in ("id", "metrics", "solution", "score")} for plan in plans],
            "proven": plans.proven,
            "notes": plans.notes,
        },
        sheets={"Plans": lambda: items_table(plans, criteria, plans.earlier)},
    )


def _figure(plans: CandidatePlans) -> "matplotlib.figure.Figure":
    names = list(plans.criteria.columns)
    costs = np.array([plans.criteria.as_costs(plan.metrics) for plan in plans])
    goodness = (costs.max(axis=0) - costs) / np.where(np.ptp(costs, axis=0), np.ptp(costs, axis=0), 1)
    figure, (axes,) = new_figure(height=1 + 0.5 * len(names))
    axes.plot(goodness.T, range(len(names)), color=BLUE, alpha=0.45, linewidth=1, marker="o", markersize=3)
    axes.set_yticks(range(len(names)), labels(names, 24))
    axes.set_xticks([0, 1], ["worst", "best"])
    axes.invert_yaxis()
    return figure

"""The report of the best plan."""

from markupsafe import Markup

from pivotfit.reports.planning.plan_summary import PlanSummary
from pivotfit.reports.shared.figures import BLUE, GREY, RED, image, labels, new_figure
from pivotfit.reports.shared.page import render
from pivotfit.tables.names import listed

_MOST_PLOTTED = 20


def plan_report(summary: PlanSummary, source: str) -> str:
    differs = any(abs(gain) >= 0.05 for gain in summary.gains.values())
    return render(
        "planning/plan.html",
        source=source,
        summary=summary,
        outside=listed(summary.plan.outside),
        figure=_gains_figure(summary.gains) if differs else None,
    )


def _gains_figure(gains: dict[str, float]) -> Markup:
    largest = sorted(gains, key=lambda name: -abs(gains[name]))[:_MOST_PLOTTED]
    names = sorted(largest, key=gains.__getitem__)
    figure, (axes,) = new_figure(height=0.9 + 0.34 * len(names))
    axes.barh(
        range(len(names)), [gains[name] for name in names], color=[BLUE if gains[name] > 0 else RED for name in names]
    )
    axes.set_yticks(range(len(names)), labels(names, 24))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.grid(visible=False, axis="y")
    axes.set_xlabel("Points gained")
    return image(figure, "The points that the plan gains or loses in each metric")

"""The page that shows camps side by side."""

import numpy as np
from markupsafe import Markup

from pivotfit.reports.camps.summary import CampsSummary
from pivotfit.reports.shared.figures import image, labels, new_figure, point_look
from pivotfit.reports.shared.page import render

_MOST_CRITERIA = 20
_MOST_ITEMS = 15
_MOST_EXPERTS = 2000  # a reader looks for one expert by name


def camps_report(summary: CampsSummary) -> str:
    study = summary.study
    return render(
        "camps/camps.html",
        summary=summary,
        confidence=f"{100 * summary.comparison.level:g}%",
        figure=_shares_figure(summary),
        items=None if study.panel.items.made_up else summary.items_table(_MOST_ITEMS),
        members=None if study.by or len(study.names) == 1 else summary.members_table(_MOST_EXPERTS),
    )


def _shares_figure(summary: CampsSummary) -> Markup:
    criteria, camps = summary.criteria[:_MOST_CRITERIA], summary.comparison.shares
    figure, (axes,) = new_figure(height=1.1 + len(criteria) * (0.25 + 0.11 * len(camps)))
    offsets = (np.arange(len(camps)) - (len(camps) - 1) / 2) * 0.7 / len(camps)
    names = labels(f"{summary.title(camp)} ({len(summary.members[camp]):,})" for camp in camps)
    for place, shares in enumerate(camps.values()):
        value, low, high = 100 * np.array([shares[name] for name in criteria], dtype=float).T
        rows, look = np.arange(len(criteria)) + offsets[place], point_look(place)
        axes.hlines(rows, low, high, color=look["color"], linewidth=5, alpha=0.3)
        axes.scatter(value, rows, label=names[place], zorder=3, clip_on=False, **look)
    axes.set_yticks(range(len(criteria)), labels(criteria, 24))
    axes.set_yticks(np.arange(1, len(criteria)) - 0.5, minor=True)
    axes.grid(False, axis="y")
    axes.grid(True, axis="y", which="minor")
    axes.tick_params(axis="y", which="both", length=0)
    axes.set(xlabel="Share of influence, %", xlim=(0, None), ylim=(len(criteria) - 0.5, -0.5))
    figure.legend(loc="outside upper center", ncols=min(len(camps), 5), frameon=False)
    return image(figure, "Each camp's share of influence for each criterion, with intervals")

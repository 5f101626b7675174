"""The camps' shares of influence, side by side."""

from typing import TYPE_CHECKING

import numpy as np

from pivotfit.objective.camps.comparison import CampComparison
from pivotfit.objective.camps.result import Camps
from pivotfit.reports.shared.figures import labels, new_figure, point_look
from pivotfit.reports.subjects.camps.tables import metrics_by_share, title

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CRITERIA = 20


def shares_figure(camps: Camps, found: CampComparison) -> "Figure":
    criteria, every = metrics_by_share(found)[:_MOST_CRITERIA], found.shares
    figure, (axes,) = new_figure(height=1.1 + len(criteria) * (0.25 + 0.11 * len(every)))
    offsets = (np.arange(len(every)) - (len(every) - 1) / 2) * 0.7 / len(every)
    names = labels(f"{title(camp)} ({len(camps.members[camp]):,})" for camp in every)
    for place, shares in enumerate(every.values()):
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
    figure.legend(loc="outside upper center", ncols=min(len(every), 5), frameon=False)
    return figure

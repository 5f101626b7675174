"""What models decide, drawn over the plane of two features."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import is_classifier

from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.estimators.fitted import Examples, Fitted
from pivotfit.estimators.kernel_model import KernelModel
from pivotfit.reports.document import Figure
from pivotfit.reports.shared.figures import INK, PALETTE, label, labels, new_figure, point_look
from pivotfit.reports.subjects.estimators.kernel import evenly_spaced
from pivotfit.tables.columns import Column
from pivotfit.tables.features import Rows

if TYPE_CHECKING:
    import matplotlib.figure
    from matplotlib.axes import Axes

_GRID = 220
_MOST_POINTS = 6_000
_MOST_VECTORS = 1_000  # points; beyond this a figure is smaller as pixels
_MOST_NAMED = 41


def decision_figure(
    fitted: Fitted, data: Examples | None, panels: Sequence[tuple[str, KernelModel]], caption: str
) -> Figure | None:
    """A panel for each title and model. None unless the rows have two features, both numbers."""
    if data is None or [type(column) is Column and column.kind for column in data.rows.columns] != ["number"] * 2:
        return None
    dense = len(data.rows) * len(panels) > _MOST_VECTORS
    return Figure(lambda: _draw(fitted, data, panels), "The decision regions over the two features", caption, dense)


def _draw(fitted: Fitted, data: Examples, panels: Sequence[tuple[str, KernelModel]]) -> "matplotlib.figure.Figure":
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows, alone = -(-len(panels) // columns), len(panels) == 1
    height = 5.2 if alone else 0.8 + rows * (7 / columns + 0.15)
    figure, every = new_figure(rows, columns, height=height, width=7 if alone else 8.6, sharex=True, sharey=True)
    x, y = (_grid_line(values) for values in data.rows.values.T)
    points = np.dstack(np.meshgrid(x, y)).reshape(-1, 2)
    grid = fitted.features(Rows(data.rows.source, data.rows.columns, points, np.arange(len(points)), None))
    for axes, (title, model) in zip(every, panels, strict=False):
        _shade(axes, x, y, _leads(model, grid))
        _scatter(axes, data, model, fitted.units, 1.0 if alone else 0.55)
        axes.grid(visible=False)
        axes.set_title(title, loc="left", fontsize=9.5)
    for axes in every[len(panels) :]:
        axes.remove()
    figure.supxlabel(label(data.rows.names[0]), fontsize=10)
    figure.supylabel(label(data.rows.names[1]), fontsize=10)
    handles, names = every[0].get_legend_handles_labels()
    if len(names) > _MOST_NAMED:  # no eye tells so many apart, so only the centres are named
        handles, names = handles[-1:], names[-1:]
    across = 5 if max(map(len, names)) < 13 else 3
    figure.set_figheight(height + 0.2 * (len(names) // across))
    legend = figure.legend(handles, names, loc="outside upper center", ncols=across, frameon=False, fontsize=9)
    for handle in legend.legend_handles:
        handle.set(sizes=[36], alpha=1)  # type: ignore[union-attr]
    return figure


def _grid_line(values: Floats) -> Floats:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.07 * (high - low) or 1.0
    return np.linspace(low - margin, high + margin, _GRID)


def _leads(model: KernelModel, points: Floats) -> Floats:
    """(groups, points): above 0 where the group wins. The groups are the classes, or normal and outlying rows."""
    decisions = model.decision_function(points)
    if decisions.ndim == 1:
        side = np.where(decisions == 0, -1e-12, decisions) if is_classifier(model) else -decisions - 1e-12
        return np.array([-side, side])
    ranked = np.sort(decisions, axis=1)
    leads: Floats = (decisions - np.where(decisions == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])).T
    return leads


def _shade(axes: "Axes", x: Floats, y: Floats, leads: Floats) -> None:
    for group, lead in enumerate(leads.reshape(-1, len(y), len(x))):
        if lead.max() > 0:
            axes.contourf(x, y, lead, [0, np.inf], colors=[PALETTE[group % len(PALETTE)]], alpha=0.13)
        if lead.min() < 0 < lead.max():
            axes.contour(x, y, lead, [0], colors=INK, linewidths=0.9)


def _scatter(axes: "Axes", data: Examples, model: KernelModel, units: tuple[Floats, Floats], zoom: float) -> None:
    shown, values = evenly_spaced(len(data.X), _MOST_POINTS), data.rows.values
    size = zoom * float(np.clip(9_000 / len(shown), 5, 50))
    groups = _groups(model, data, shown)
    for group, (name, member) in enumerate(zip(labels(groups, 20), groups.values(), strict=True)):
        x, y = values[shown[member]].T
        axes.scatter(x, y, s=size, alpha=0.75, linewidths=0, label=name, **point_look(group))
    if not model.fitted_kernel.reads_columns:
        x, y = (model.support_vectors_ * units[1] + units[0]).T
        axes.scatter(x, y, s=3 * size + 35 * zoom, facecolors="none", edgecolors=INK, linewidths=1.1, label="centre")


def _groups(model: KernelModel, data: Examples, shown: Ints) -> dict[object, Bools]:
    if is_classifier(model):
        return {name: np.asarray(data.rows.target)[shown] == name for name in model.classes_}
    outlying = model.predict(data.X[shown]) < 0
    return {"normal": ~outlying, "outlier": outlying}

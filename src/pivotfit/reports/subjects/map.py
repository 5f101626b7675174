"""The report of a map. Its page is interactive: map.js draws the regions from packed arrays."""

import base64
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.sensitivity import Map
from pivotfit.lp.polygons import Polygons
from pivotfit.reports.document import (
    Block,
    Columns,
    Document,
    Explanation,
    Figure,
    Interactive,
    PageOnly,
    Section,
    Text,
    records,
)
from pivotfit.reports.shared.cells import counted, span
from pivotfit.reports.shared.figures import BLUE, RED, new_figure
from pivotfit.reports.subjects.sensitivity import Models, Place, rerun

if TYPE_CHECKING:
    import matplotlib.figure

_MOST_DRAWN = 60_000
_GRID = (400, 280)  # a larger map keeps the regions at this many places across and up, two pixels apart
_SHADES = 64


def describe(plane: Map[Any], X: Any = None, y: Any = None, *, at: tuple[float, float] | None = None) -> Document:
    """`at` chooses a model, by its (lam, C). The best model of each size is judged on `X` and `y`."""
    models = _MapModels(plane, plane.chosen if at is None else tuple(map(float, at)), X, y)
    outcome = (
        f"The map has {counted(models.count, 'region')} for lam from {span(*plane.lam_bounds)} and C from "
        f"{span(*plane.C_bounds)}. Its models have {models.sizes()}."
    )
    sizes = models.size_section()
    figure = Figure(partial(_draw_sizes, models), "The errors of the best model of each size")
    decisions = PageOnly(lambda: [models.decisions([models.chosen] if models.chosen else [])])
    drawing = PageOnly(partial(_interactive, models))
    box = {"lam_bounds": plane.lam_bounds, "C_bounds": plane.C_bounds}
    return Document(
        "Every optimal model over lam and C",
        subtitle=models.setting(),
        headline=models.choice() or outcome,
        sections=[
            Section("", [drawing, Text(outcome) if models.chosen else None, *models.legend()]),
            Section(sizes.title, [figure, *sizes.blocks]),
            Section("The chosen model", [*models.chosen_blocks(), decisions]) if models.chosen else None,
            *models.last_sections(),
        ],
        data=lambda: box | {"best_by_size": records(models.best_of_each_size())} | _regions(models) | models.json(),
        sheets={"Regions": partial(_sheet, models), "Best of each size": models.best_of_each_size},
    )


@dataclass(frozen=True, eq=False)
class _MapModels(Models):
    traced: Map[Any]

    def index(self, place: Place) -> int:
        return self.traced.arrays.region_at(*place)

    def best_places(self) -> list[Place]:
        return list(self.traced.arrays.best_places())

    def sparse_end(self) -> Place:
        return self.traced.lam_bounds[1], self.traced.C_bounds[0]

    @property
    def parameters(self) -> tuple[str, ...]:
        return "lam", "C"

    def regions(self) -> dict[str, Any]:
        """`lam` and `C` are a place inside the region: the mean of its corners."""
        polygons, planes, _ = self.traced.arrays
        names, corners = ("lam", "C", "intercept", "lam_slope", "C_slope"), polygons.corners.tolist()
        columns = dict(zip(names, (*polygons.centres().T, *planes.coefficients.T), strict=True)) | self.columns
        rings = [corners[start:stop] for start, stop in pairwise(polygons.starts.tolist())]
        return {name: values.tolist() for name, values in columns.items()} | {"corners": rings}


def _regions(models: _MapModels) -> dict[str, Any]:
    return {"regions": records(models.regions())}


def _sheet(models: _MapModels) -> Columns:
    columns = models.regions()
    return columns | {"corners": ["; ".join(f"{lam} {C}" for lam, C in ring) for ring in columns["corners"]]}


def _draw_sizes(models: _MapModels) -> "matplotlib.figure.Figure":
    best, plane = models.best_of_each_size(), models.traced
    figure, (axes,) = new_figure(height=2.8)
    for name, rows, colour in ("training_errors", plane.rows, BLUE), ("validation_errors", plane.validation_rows, RED):
        if rows:
            axes.plot(best["centres"], best[name] / rows, "o-", color=colour, label=models.headings[name])
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.set_xlabel(models.headings["centres"])
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False, fontsize=9)
    return figure


def _interactive(models: _MapModels) -> list[Block | None]:
    """The script puts each choice in place of the two numbers in `command`."""
    context = {"headings": models.headings, "drawing": _drawing(models), "command": rerun((1.5, 2.5))}
    how = "One model is optimal in each region, which is an exact convex polygon. The log axes bend its straight edges."
    return [Interactive("subjects/map.html", context), Explanation(how)]


def _drawing(models: _MapModels) -> dict[str, Any]:
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    plane, arrays, kept, grid = models.traced, models.traced.arrays, np.arange(models.count), None
    if models.count > _MOST_DRAWN:
        lams, Cs = (
            np.geomspace(*bounds, 2 * count + 1)[1::2]
            for bounds, count in zip((plane.lam_bounds, plane.C_bounds), _GRID, strict=True)
        )
        found = regions_at(arrays.polygons, lams, Cs[::-1])
        kept = np.union1d(found, [models.index(models.chosen) if models.chosen else 0])
        grid = {"width": len(lams), "height": len(Cs), "regions": _packed(np.searchsorted(kept, found), "<u4")}
    polygons = arrays.polygons.take(kept)
    return {
        "count": len(kept),
        "box": [*plane.lam_bounds, *plane.C_bounds],
        "corners": _packed(polygons.corners, "<f4"),
        "starts": _packed(polygons.starts, "<u4"),
        "planes": _packed(arrays.planes.coefficients[kept], "<f8"),
        "measures": {name: _packed(models.columns[name][kept], "<f4") for name in models.headings},
        "rows": {"training_errors": plane.rows, "validation_errors": plane.validation_rows},
        "grid": grid,
        "chosen": models.chosen,
        "shades": [to_hex(colour) for colour in colormaps["YlGnBu"](np.linspace(0.06, 0.85, _SHADES))],
    }


def regions_at(polygons: Polygons, xs: Floats, ys: Floats) -> Ints:
    """(len(ys), len(xs)): the polygon at each place of a grid, where the polygons tile a box around it.

    Corners run anticlockwise, so a polygon's left edges point down; a place belongs to the last one to its left.
    """
    following = polygons.following()
    down = np.flatnonzero(polygons.corners[following, 1] < polygons.corners[:, 1])
    (top_x, top_y), (foot_x, foot_y) = polygons.corners[down].T.copy(), polygons.corners[following[down]].T.copy()
    owners = np.searchsorted(polygons.starts, down, side="right") - 1
    found = np.empty((len(ys), len(xs)), np.int64)
    for row, y in enumerate(ys):
        cut = np.flatnonzero((foot_y <= y) & (y < top_y))
        x = foot_x[cut] + (top_x[cut] - foot_x[cut]) * (y - foot_y[cut]) / (top_y[cut] - foot_y[cut])
        order = np.argsort(x)
        found[row] = owners[cut[order]][np.searchsorted(x[order][1:], xs)]
    return found


def _packed(values: ArrayLike, dtype: str) -> str:
    return base64.b64encode(np.ascontiguousarray(values, dtype).tobytes()).decode()

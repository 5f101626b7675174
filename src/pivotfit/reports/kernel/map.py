"""A map as columns, words and tables, for the terminal and for its report, which map.js draws from packed arrays."""

import base64
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.kernel_model import KernelModel
from pivotfit.estimators.prepared import Prepared
from pivotfit.estimators.sensitivity import Map, MapArrays, map_arrays
from pivotfit.lp.polygons import Polygons
from pivotfit.reports.kernel.decision_regions import decision_figure
from pivotfit.reports.kernel.model import Table, as_table, range_table
from pivotfit.reports.kernel.sensitivity import View, best_rows, model_columns
from pivotfit.reports.shared.cells import counted, number
from pivotfit.reports.shared.page import render

_MOST_DRAWN = 60_000
_GRID = (400, 280)  # a larger map keeps the regions at this many places across and up, two pixels apart
_SHADES = 64


@dataclass(frozen=True, kw_only=True)
class MapView(View):
    plane: Map[KernelModel]
    arrays: MapArrays

    @classmethod
    def of(
        cls, plane: Map[KernelModel], data: Prepared, command: str, validation_rows: int, at: tuple[float, float] | None
    ) -> Self:
        arrays = map_arrays(plane)
        columns = _columns(arrays)
        if at is None and validation_rows:
            at = _best_places(arrays, columns)[-1]
        return cls(
            plane=plane,
            arrays=arrays,
            data=data,
            base_command=command,
            at=at or (),
            validation_rows=validation_rows,
            columns=columns,
            example=plane.at(*at or (plane.lam_bounds[1], plane.C_bounds[0])),
            chosen_index=None if at is None else arrays.index(*at),
        )

    def corners(self) -> list[list[list[float]]]:
        """The (lam, C) of each region's corners."""
        corners = self.arrays.polygons.corners.tolist()
        return [corners[start:stop] for start, stop in pairwise(self.arrays.polygons.starts.tolist())]

    def outcome(self) -> str:
        lam, C = (" to ".join(map(number, bounds)) for bounds in (self.plane.lam_bounds, self.plane.C_bounds))
        regions = counted(self.count, "region")
        return f"The map has {regions} for lam from {lam} and C from {C}. Its models have {self.sizes()}."

    def best_of_each_size(self) -> dict[str, Any]:
        """The models with fewer errors than every sparser one, each with a place where it is optimal."""
        places = _best_places(self.arrays, self.columns)
        rows, (lam, C) = [self.arrays.index(*place) for place in places], zip(*places, strict=True)
        described = {name: self.columns[name][rows] for name in self.headings}
        return {"lam": lam, "C": C} | described | {"command": [self.command(*place) for place in places]}

    def size_table(self) -> Table:
        best = self.best_of_each_size()
        return as_table({heading: best[name] for name, heading in (self.headings | {"command": "Command"}).items()})


def _columns(arrays: MapArrays) -> dict[str, Any]:
    """`lam` and `C` are a place inside the region: the mean of its corners."""
    lam, C = np.add.reduceat(arrays.polygons.corners, arrays.polygons.starts[:-1]).T / np.diff(arrays.polygons.starts)
    intercept, lam_slope, C_slope = arrays.planes.coefficients.T
    places = {"lam": lam, "C": C, "intercept": intercept, "lam_slope": lam_slope, "C_slope": C_slope}
    return places | model_columns(arrays.table)


def _best_places(arrays: MapArrays, columns: dict[str, Any]) -> list[tuple[float, float]]:
    log_areas = arrays.polygons.areas() / (columns["lam"] * columns["C"])  # roughly
    return [_short_place(arrays.polygons.corners_of(region)) for region in best_rows(columns, log_areas)]


def _short_place(corners: Floats) -> tuple[float, float]:
    """The mean of a region's corners, rounded as far as takes it at most halfway to an edge."""
    middle, edges = corners.mean(axis=0), np.roll(corners, -1, axis=0) - corners
    for digits in range(1, 18):
        lam, C = (float(f"{value:.{digits}g}") for value in middle)
        offsets = 2 * np.array([lam, C]) - middle - corners
        if (edges[:, 0] * offsets[:, 1] >= edges[:, 1] * offsets[:, 0]).all():
            break
    return lam, C


def map_report(view: MapView) -> str:
    drawing = _drawing(view)
    return render(
        "kernel/map.html",
        view=view,
        drawing=drawing,
        decisions=None if view.chosen is None else decision_figure(view.data, [("", view.chosen)]),
        ranges=None if view.chosen is None else range_table(view.chosen),
    )


def _drawing(view: MapView) -> dict[str, Any]:
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    plane, arrays, columns, kept, grid = view.plane, view.arrays, view.columns, np.arange(view.count), None
    if view.count > _MOST_DRAWN:
        lams, Cs = (
            np.geomspace(*bounds, 2 * count + 1)[1::2]
            for bounds, count in zip((plane.lam_bounds, plane.C_bounds), _GRID, strict=True)
        )
        found = regions_at(arrays.polygons, lams, Cs[::-1])
        kept = np.union1d(found, [view.chosen_index or 0])
        grid = {"width": len(lams), "height": len(Cs), "regions": _packed(np.searchsorted(kept, found), "<u4")}
    polygons = arrays.polygons.take(kept)
    return {
        "count": len(kept),
        "box": [*plane.lam_bounds, *plane.C_bounds],
        "corners": _packed(polygons.corners, "<f4"),
        "starts": _packed(polygons.starts, "<u4"),
        "planes": _packed(np.c_[columns["intercept"], columns["lam_slope"], columns["C_slope"]][kept], "<f8"),
        "measures": {name: _packed(columns[name][kept], "<f4") for name in view.headings},
        "rows": {"training_errors": len(view.data.X), "validation_errors": view.validation_rows},
        "grid": grid,
        "chosen": view.at or None,
        "shades": [to_hex(colour) for colour in colormaps["YlGnBu"](np.linspace(0.06, 0.85, _SHADES))],
    }


def regions_at(polygons: Polygons, xs: Floats, ys: Floats) -> Ints:
    """(len(ys), len(xs)): the polygon at each place of a grid, where the polygons tile a box around it.

    Corners run anticlockwise, so a polygon's left edges point down; a place belongs to the last one to its left.
    """
    following = np.arange(1, len(polygons.corners) + 1)
    following[polygons.starts[1:] - 1] = polygons.starts[:-1]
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

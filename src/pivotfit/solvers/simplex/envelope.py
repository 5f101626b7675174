"""Paths and maps from certified solves alone, for small programs that are too nearly singular to pivot through.

The optimum is the lower envelope of all models' objectives, and is concave. So the envelope of the models found so far
is the optimum as soon as it is so at each of its corners; a solve at a corner either confirms it or adds a model.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import SolverError
from pivotfit.lp.certificate import negligible, row_loss
from pivotfit.lp.kinked import KinkedProgram
from pivotfit.lp.polygons import clip
from pivotfit.solvers.simplex.engine import EMPTY, Simplex
from pivotfit.solvers.simplex.optimum import optimise
from pivotfit.solvers.simplex.pivot_log import PivotLog

_GAIN = 2e-8  # of the optimum: a model that gains less at a corner is not added
_MOST_SOLVES = 20_000


class _Solver:
    def __init__(self, program: KinkedProgram) -> None:
        self._simplex, self._solves = Simplex(program), count()
        self._simplex.store_kernel()
        self._simplex.load(EMPTY)

    def model(self, lam: float, C: float) -> PivotLog:
        """The optimum, as a log of one basis."""
        if next(self._solves) == _MOST_SOLVES:
            raise SolverError("The program is too close to singular, and has too many models. Narrow the bounds.")
        simplex, program = self._simplex, self._simplex.program
        vertex = optimise(simplex, lam, C)
        columns, own = vertex.columns, vertex.columns < program.shape[1] - 2
        values, sizes = simplex.products.of_columns(columns, vertex.x, simplex.pull.rows), np.abs(vertex.x)
        margin, is_m = max(values.max(), 0.0) * program.capped, columns == program.shape[1] - 1
        fixed = program.fixed[columns] @ (sizes * ~is_m) + program.fixed[-1] * margin
        loss = 0.0 if np.inf == C else row_loss(program, vertex.x, values)
        errors = program.copies @ (values < program.threshold)
        summary = np.array([[fixed, program.penalty[columns] @ sizes, loss, margin, own.sum(), errors]])
        return PivotLog(
            simplex.members(), np.empty((0, 2), np.int64), np.zeros(1, np.int64), summary, columns, vertex.x[None]
        )

    def better(self, than: PivotLog, point: Floats) -> PivotLog | None:
        """The optimum at this (λ, C), if it gains on that model."""
        found, least = self.model(*point), negligible(self._simplex.program, point[1])
        height = _height(than, point)
        return found if _height(found, point) < height - _GAIN * max(height, least) else None


def _plane(model: PivotLog) -> Floats:
    return model.summaries[0, :3]


def _height(model: PivotLog, point: Floats) -> float:
    return float(_plane(model) @ [1.0, *np.nan_to_num(point, posinf=0.0)])


def along(program: KinkedProgram, start: Floats, stop: Floats) -> Iterator[tuple[PivotLog, float]]:
    """The models from one (λ, C) to another, each with the share of the way at which it stops being optimal."""
    solver, step = _Solver(program), np.nan_to_num(stop) - np.nan_to_num(start)
    current, reached = solver.model(*start), 0.0
    ahead = [(last, 1.0)] if (last := solver.better(current, stop)) else []  # models, and where each is optimal
    while ahead:
        following, limit = ahead[-1]
        lead, lag = (_height(following, end) - _height(current, end) for end in (start, stop))
        crossing = float(np.clip(lead / (lead - lag), reached, limit)) if lead > lag else limit
        point = start + crossing * step
        lower = min(current, following, key=lambda model: _height(model, point))
        if between := solver.better(lower, point):
            ahead.append((between, crossing))
        else:
            yield current, crossing
            current, reached = ahead.pop()[0], crossing
    yield current, 1.0


def over(program: KinkedProgram, box: Floats, most: int) -> list[tuple[PivotLog, Floats]]:
    """The models of a box, given by its corners, each with its polygon. The search ends once it has over `most`."""
    solver, confirmed = _Solver(program), set()
    models, polygons, unchecked = [solver.model(*box.mean(axis=0))], [box], [0]
    centres, radii = box.mean(axis=0)[None], np.ptp(box, axis=0)[None]  # each polygon lies within its rectangle
    planes = _plane(models[0])[None]
    while unchecked and len(models) <= most:
        at = unchecked[-1]
        corner = next((c for c in polygons[at] if _key(c) not in confirmed), None)
        if corner is None:
            unchecked.pop()
            continue
        confirmed.add(_key(corner))
        if not (new := solver.better(models[at], corner)):
            continue
        own, lead = box, _plane(new) - planes
        lowest = lead[:, 0] + (lead[:, 1:] * centres - np.abs(lead[:, 1:]) * radii).sum(axis=1)
        for other in np.flatnonzero(lowest < 0):
            if len(polygons[other]) and (lead[other, 0] + polygons[other] @ lead[other, 1:]).min() < 0:
                own, polygons[other] = clip(own, -lead[other]), clip(polygons[other], lead[other])
                centres[other], radii[other] = _rectangle(polygons[other])
        centre, radius = _rectangle(own)
        centres, radii, planes = (
            np.vstack([centres, centre]),
            np.vstack([radii, radius]),
            np.vstack([planes, _plane(new)]),
        )
        unchecked.append(len(models))
        models.append(new)
        polygons.append(own)
    return [(model, polygon) for model, polygon in zip(models, polygons, strict=True) if len(polygon) >= 3]


def _key(corner: Floats) -> str:
    """Polygons that share a corner agree on it only up to rounding."""
    return f"{corner[0]:.9e} {corner[1]:.9e}"


def _rectangle(polygon: Floats) -> tuple[Floats, Floats]:
    """Its centre and half its sides."""
    low, high = (polygon.min(axis=0), polygon.max(axis=0)) if len(polygon) else np.zeros((2, 2))
    return (low + high) / 2, (high - low) / 2

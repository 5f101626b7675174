"""What `path` and `map` return: every optimal model along a line, or over a box, of λ and C."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar, overload

import numpy as np

from pivotfit import checks
from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError
from pivotfit.estimators.programs.formulation import CertifiedModel, Formulation, Models
from pivotfit.lp.pieces import Pieces
from pivotfit.lp.polygons import Polygons
from pivotfit.solvers import simplex

if TYPE_CHECKING:
    from pivotfit.estimators.tracing import Source

Estimator = TypeVar("Estimator")
Bounds = tuple[float, float]

MAX_REGIONS = 500_000
_TIED = 1e-7  # of the objective: the perturbation can decide which of two planes this close is the lower


@dataclass(frozen=True)
class ModelTable:
    """The fields that a `Piece` and a `Region` share, as arrays with an entry for each."""

    centres: Ints
    margin: Floats | None
    training_errors: Ints | None
    validation_errors: Ints | None

    def row(self, index: int) -> dict[str, Any]:
        return {name: None if column is None else column[index].item() for name, column in vars(self).items()}

    def best_by_size(self, widths: Floats) -> Ints:
        """The models with fewer errors than every sparser one, sparsest first: on the validation rows, if any."""
        errors = self.training_errors if self.validation_errors is None else self.validation_errors
        return np.empty(0, np.int64) if errors is None else best_by_size(self.centres, errors, widths)


def best_by_size(centres: Floats | Ints, errors: Floats | Ints, widths: Floats) -> Ints:
    """The models that beat every sparser one, from the sparsest on. Of equals, the widest is taken."""
    order = np.lexsort((-widths, errors, centres))
    least = np.minimum.accumulate(errors[order])
    return np.compress(np.append(True, least[1:] < least[:-1]), order)


@dataclass(frozen=True)
class Family(Generic[Estimator]):
    """One program on one data set, at any λ and C."""

    formulation: Formulation
    fitted: Callable[[CertifiedModel, float, float], Estimator]  # the estimator that holds this model at this (λ, C)
    validate: Callable[[Models], Floats] | None = None  # each model's errors on validation data
    classifies: bool = True
    validation_rows: int = 0

    def measure(self) -> simplex.Measure | None:
        return self.validate and partial(self._validated, self.validate)

    def _validated(self, validate: Callable[[Models], Floats], columns: Ints, x: Floats) -> Floats:
        return validate(self.formulation.read(columns, x))

    def table(self, summaries: simplex.Summaries, measures: Floats | None) -> ModelTable:
        return ModelTable(
            summaries.nonzeros.astype(np.int64),
            summaries.margin.clip(min=0) if self.formulation.program.capped else None,
            summaries.errors.astype(np.int64) if self.classifies else None,
            None if measures is None else measures.astype(np.int64),
        )

    def at(self, lam: float, C: float, basis: Ints) -> Estimator:
        return self.fitted(self.formulation.fit(lam, C, basis), float(lam), float(C))


@dataclass(frozen=True, kw_only=True)
class _Model:
    centres: int  # nonzero coefficients, the intercept aside
    margin: float | None  # m, if the program has it
    training_errors: int | None  # None for a regression
    validation_errors: int | None  # None without validation data


@dataclass(frozen=True, kw_only=True)
class Piece(_Model):
    """One model, optimal for t from `low` to `high`, where the objective is `intercept + slope * t`."""

    low: float
    high: float
    intercept: float
    slope: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Region(_Model):
    """One model, optimal on a convex polygon, where the objective is `intercept + lam_slope * lam + C_slope * C`."""

    corners: Floats  # (corners, 2) of (lam, C), anticlockwise
    intercept: float
    lam_slope: float
    C_slope: float


class PathArrays(NamedTuple):
    """A path's pieces, without an object for each."""

    lines: Pieces
    table: ModelTable

    def best_places(self) -> list[float]:
        """A value in each piece of `ModelTable.best_by_size`."""
        knots = self.lines.knots
        return [self.lines.short_place(piece) for piece in self.table.best_by_size(-knots[:-1] / knots[1:])]


class _Traced:
    """What a path and a map know of their rows."""

    source: "Source | None" = None  # the raw table, if it was traced from one
    _family: Family[Any]

    @cached_property
    def rows(self) -> int:
        """How many rows it was fitted to."""
        return int(self._family.formulation.program.copies.sum())

    @cached_property
    def validation_rows(self) -> int:
        """How many rows its errors were counted on, besides those."""
        return self._family.validation_rows

    def _delivered(self, estimator: Any) -> Any:
        return self.source.pipeline(estimator) if self.source else estimator


class Path(_Traced, Generic[Estimator]):
    """Every optimal model as one parameter moves. The model is constant between two breakpoints.

    It comes from an estimator's `path`, or from `trace_path`. `report` describes it.

    Attributes:
        parameter: "lam", "C" or "quantile".
        bounds: Its lowest and highest value.
        chosen: The value whose model has the fewest validation errors, and then the fewest centres; or the one that
            `trace_path` was given. None if there is neither.
    """

    chosen: float | None = None

    def __init__(self, family: Family[Estimator], parameter: Literal["lam", "C"], bounds: Bounds, held: float) -> None:
        self.parameter: str = parameter
        self.bounds = checks.bounds(parameter, bounds)
        self._line = simplex.Line(parameter, held)
        found = simplex.path(family.formulation.program, self._line, *self.bounds, family.measure())
        self._arrays, self._basis = PathArrays(found.pieces, family.table(found.summaries, found.measures)), found.basis
        self._family = family
        if family.validate:
            self.chosen = self._arrays.best_places()[-1]

    @property
    def arrays(self) -> PathArrays:
        """The pieces as arrays, which is quicker for a long path."""
        return self._arrays

    @property
    def breakpoints(self) -> Floats:
        """Where the model changes: ascending, and strictly inside the bounds."""
        return self._arrays.lines.knots[1:-1].copy()

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        """Each has `low`, `high`, `intercept`, `slope`, `centres`, `margin`, `training_errors`, `validation_errors`."""
        lines, table = self._arrays
        ranges = np.c_[lines.knots[:-1], lines.knots[1:], lines.intercepts, lines.slopes].tolist()
        return tuple(
            Piece(low=low, high=high, intercept=intercept, slope=slope, **table.row(index))
            for index, (low, high, intercept, slope) in enumerate(ranges)
        )

    def objective(self, t: float) -> float:
        """The optimum at t."""
        return self._arrays.lines.value(t)

    def at(self, t: float) -> Estimator:
        """A fitted estimator, certified optimal at t."""
        model: Estimator = self._delivered(
            self._family.at(*self._line.point(t), self._basis(self._arrays.lines.index(t)))
        )
        return model

    def __repr__(self) -> str:
        low, high = self.bounds
        return f"<Path of {len(self._arrays.lines.slopes):,} pieces for {self.parameter} from {low:g} to {high:g}>"


class _Regions(Sequence[Region]):
    """A map has too many regions to hold an object for each."""

    def __init__(self, count: int, region: Callable[[int], Region]) -> None:
        self._indices, self._region = range(count), region

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> Region: ...
    @overload
    def __getitem__(self, index: slice) -> list[Region]: ...
    def __getitem__(self, index: int | slice) -> Region | list[Region]:
        if isinstance(index, slice):
            return [self._region(at) for at in self._indices[index]]
        return self._region(self._indices[index])


@dataclass(frozen=True)
class Planes:
    """The objective of each region of a map."""

    box: simplex.Box
    coefficients: Floats  # (regions, 3) of 1, λ and C

    def heights(self, lam: float, C: float) -> Floats:
        for name, value, (low, high) in ("lam", lam, self.box.lam), ("C", C, self.box.C):
            if not low * (1 - 1e-12) <= value <= high * (1 + 1e-12):  # a corner may lie a rounding outside
                raise InputError(
                    f"{name}={value:g} lies outside the map, which runs from {low:g} to {high:g}. Map a wider box."
                )
        return np.asarray(self.coefficients @ [1.0, lam, C])


class MapArrays(NamedTuple):
    """A map's regions, without an object for each."""

    polygons: Polygons
    planes: Planes
    table: ModelTable

    def region_at(self, lam: float, C: float) -> int:
        """The region that holds this point: of those whose planes are lowest there, the smallest that it lies in.

        Where optima tie, a sliver can overlap its neighbour. It still gets its own points.
        """
        heights = self.planes.heights(lam, C)
        tied = np.flatnonzero(heights <= heights.min() + _TIED * abs(heights.min()))
        polygons = self.polygons.take(tied)
        return int(tied[np.lexsort((polygons.areas(), -polygons.depths(np.array([lam, C])).clip(max=0)))[0]])

    def best_places(self) -> list[tuple[float, float]]:
        """A (λ, C) in each region of `ModelTable.best_by_size`."""
        log_areas = self.polygons.areas() / self.polygons.centres().prod(axis=1)  # roughly
        return [self.polygons.short_place(region) for region in self.table.best_by_size(log_areas)]


class Map(_Traced, Generic[Estimator]):
    """Every optimal model on a box of `lam` and `C`. The model is constant on a region, which is a convex polygon.

    It comes from an estimator's `map`, or from `trace_map`. `report` describes it, and its page is interactive.

    Attributes:
        lam_bounds, C_bounds: The box.
        chosen: The (lam, C) whose model has the fewest validation errors, and then the fewest centres; or the one that
            `trace_map` was given. None if there is neither.
    """

    chosen: tuple[float, float] | None = None

    def __init__(self, family: Family[Estimator], lam: Bounds, C: Bounds, max_regions: int) -> None:
        self.lam_bounds, self.C_bounds = checks.bounds("lam", lam, positive=True), checks.bounds("C", C, positive=True)
        box, most = simplex.Box(self.lam_bounds, self.C_bounds), checks.whole("max_regions", max_regions, 1)
        found = simplex.map(family.formulation.program, box, most, family.measure())
        table = family.table(found.summaries, found.measures)
        self._arrays, self._basis = MapArrays(found.polygons, Planes(box, found.planes), table), found.basis
        self._family = family
        if family.validate:
            self.chosen = self._arrays.best_places()[-1]

    @property
    def arrays(self) -> MapArrays:
        """The regions as arrays, which is quicker for a large map."""
        return self._arrays

    @property
    def regions(self) -> Sequence[Region]:
        """Each has `corners`, `intercept`, `lam_slope`, `C_slope`, and the counts that a path's pieces have."""
        return _Regions(len(self._arrays.polygons), self._region)

    def region(self, lam: float, C: float) -> Region:
        """The region that holds this point."""
        return self._region(self._arrays.region_at(lam, C))

    def objective(self, lam: float, C: float) -> float:
        """The optimum at this point."""
        return float(self._arrays.planes.heights(lam, C).min())

    def at(self, lam: float, C: float) -> Estimator:
        """A fitted estimator, certified optimal at (lam, C)."""
        model: Estimator = self._delivered(self._family.at(lam, C, self._basis(self._arrays.region_at(lam, C))))
        return model

    def __repr__(self) -> str:
        return f"<Map of {len(self.regions):,} regions for lam in {self.lam_bounds} and C in {self.C_bounds}>"

    def _region(self, index: int) -> Region:
        polygons, planes, table = self._arrays
        intercept, lam_slope, C_slope = planes.coefficients[index].tolist()
        corners, model = polygons.corners_of(index).copy(), table.row(index)
        return Region(corners=corners, intercept=intercept, lam_slope=lam_slope, C_slope=C_slope, **model)


def path_along(family: Family[Estimator], lam: Any, C: Any, held: tuple[float, float]) -> Path[Estimator]:
    """The path in whichever of `lam` and `C` has bounds; the other keeps its value in `held`."""
    if (lam is None) == (C is None):
        raise InputError("A path needs bounds for one of lam and C, such as lam=(0.01, 100). For both, use a map.")
    return Path(family, "lam", lam, held[1]) if C is None else Path(family, "C", C, held[0])

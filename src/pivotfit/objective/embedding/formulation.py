"""The rows and columns that give a score, as small programs whose costs are to be maximised."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csc_array

from pivotfit.arrays import Floats
from pivotfit.errors import InputError
from pivotfit.lp.program import Program
from pivotfit.names import listed, quoted
from pivotfit.objective.contributions import Curve, Levels
from pivotfit.objective.embedding.polyline import Polyline
from pivotfit.objective.embedding.score import Part, Score

# One of the planner's own columns: a metric and "", or the 0/1 column of a metric and a level.
Input: TypeAlias = tuple[str, str]
# The planner's way to a curve's polyline. With True, it must have two ends, whatever its shape.
Lines: TypeAlias = Callable[[str, Curve, bool], Polyline]

# A slope that exceeds the one before by less than this share of their size is the same slope.
_ROUNDING = 1e-9


class Block(NamedTuple):
    """The first columns of `program` stand for the `inputs`. Its chords misjudge no plan by more than `error`."""

    metric: str
    program: Program
    inputs: list[Input]
    error: float = 0.0


class _Linear(NamedTuple):
    inputs: list[Input]
    weights: Floats
    constant: float


def blocks(score: Score, given: Mapping[str, tuple[str, ...]], lines: Lines) -> Iterator[Block]:
    """`given` has, for each criterion in words, the levels that have a column. One more may hold when those are 0."""
    for metric, levels in given.items():
        yield _one_level(metric, score.criteria.columns[metric].levels, levels)
    for part in score.parts:
        if part.where is not None:
            yield from _interaction(part, _condition(part.where, part, score, given), given, lines)
        elif isinstance(part.shape, Levels):
            worth = _of_levels(part.metric, part.shape.worth, given[part.metric])
            yield Block(part.metric, _costs_only(worth.weights, worth.constant), worth.inputs)
        else:
            line = lines(part.metric, part.shape, False)
            yield Block(part.metric, curve_block(line), [(part.metric, "")], line.error)


def _one_level(metric: str, levels: tuple[str, ...], given: tuple[str, ...]) -> Block:
    missing = [level for level in levels if level not in given]
    if len(missing) > 1:
        raise InputError(
            f"{quoted(metric)} has no 0/1 variable for these levels: {listed(missing)}. At most one may be left out."
        )
    ones, least = np.ones(len(given)), -math.inf if missing else 1.0
    program = _costs_only(0 * ones, 0.0).with_rows(ones[None], np.array([least]), np.ones(1))
    return Block(metric, program, [(metric, level) for level in given])


def _of_levels(metric: str, worth: Mapping[str, float], given: tuple[str, ...]) -> _Linear:
    base = next((worth[level] for level in worth if level not in given), 0.0)
    return _Linear([(metric, level) for level in given], np.array([worth[level] - base for level in given]), base)


def _condition(where: str, part: Part, score: Score, given: Mapping[str, tuple[str, ...]]) -> _Linear:
    """1 where the interaction counts, and 0 elsewhere."""
    if (column := score.criteria.columns[where]).in_words:
        return _of_levels(where, {level: float(level in part.holds) for level in column.levels}, given[where])
    at_no, at_yes = float(0 in part.holds), float(1 in part.holds)
    return _Linear([(where, "")], np.array([at_yes - at_no]), at_no)


def _interaction(part: Part, on: _Linear, given: Mapping[str, tuple[str, ...]], lines: Lines) -> Iterator[Block]:
    """`on` times a straight part: a cost on `on` itself, and a product for each column of the part."""
    if isinstance(part.shape, Levels):
        own, low, high = _of_levels(part.metric, part.shape.worth, given[part.metric]), 0.0, 1.0
    else:
        own = _Linear([(part.metric, "")], np.array(part.shape.slopes), part.shape.intercept)
        low, high = lines(part.metric, part.shape, True).points[[0, -1]]
    yield Block(part.metric, _costs_only(own.constant * on.weights, own.constant * on.constant), on.inputs)
    for column, weight in zip(own.inputs, own.weights, strict=True):
        if weight:
            yield Block(part.metric, _product(on, low, high, weight), [column, *on.inputs])


def _product(on: _Linear, low: float, high: float, weight: float) -> Program:
    """McCormick's rows, which make y = x·on for any x from `low` to `high`. The columns are x, those of `on`, and y.

    low·on ≤ y ≤ high·on        low·(1 - on) ≤ x - y ≤ high·(1 - on)
    """
    matrix = [[0, *(-end * on.weights), 1] for end in (low, high)] + [
        [1, *(end * on.weights), -1] for end in (low, high)
    ]
    program = _costs_only(np.zeros(1 + len(on.inputs)), 0.0).with_columns(np.minimum([low], 0), np.maximum([high], 0))
    row_low = np.array([low * on.constant, -math.inf, low * (1 - on.constant), -math.inf])
    row_high = np.array([math.inf, high * on.constant, math.inf, high * (1 - on.constant)])
    return replace(program.with_rows(np.array(matrix), row_low, row_high), cost=np.append(program.cost[:-1], weight))


def _costs_only(cost: Floats, offset: float) -> Program:
    no_rows, free = np.empty(0), np.full(len(cost), math.inf)
    return Program(cost, csc_array((0, len(cost))), no_rows, no_rows, -free, free, offset)


def curve_block(line: Polyline) -> Program:
    """The incremental formulation: with δ_j the distance covered along segment j,

        x = x_0 + Σ δ_j        score = value_0 + Σ slope_j δ_j        0 ≤ δ_j ≤ width_j

    While the slopes fall, a maximum fills the segments in order by itself. Where a slope rises, a new run of segments
    begins, and a binary keeps the order: at 1 the run before it is full, and at 0 the run after it is empty.
    A column holds δ_j in units of the segment's width, or of `line.unit` if that is less, to suit solvers' tolerances.
    """
    rays = [(sign, slope) for sign, slope in ((-1, line.slope_before), (1, line.slope_after)) if slope is not None]
    start, value = float(line.points[0]), float(line.values[0])
    widths = np.diff(line.points)
    slopes = np.diff(line.values) / widths
    if not len(widths) and len({slope for _, slope in rays}) <= 1:
        slope = rays[0][1] if rays else 0.0
        return _costs_only(np.array([slope]), value - slope * start)
    steeper = np.diff(slopes) > _ROUNDING * (np.abs(slopes[1:]) + np.abs(slopes[:-1]))
    runs = np.split(1 + np.arange(len(widths)), np.flatnonzero(steeper) + 1)  # of the segments' columns
    continuous, binaries = 1 + len(widths) + len(rays), len(runs) - 1
    units = np.minimum(widths, line.unit)
    high = np.array([math.inf, *(widths / units), *np.full(len(rays), math.inf), *np.ones(binaries)])

    matrix = np.zeros((1 + 2 * binaries, continuous + binaries))
    scale = 1 / min(1.0, units.max()) if len(units) else 1.0  # solvers drop entries under 1e-9
    matrix[0, :continuous] = scale * np.array([1, *-units, *(-sign for sign, _ in rays)])
    for r, (run, following) in enumerate(pairwise(runs)):
        matrix[1 + 2 * r, run], matrix[1 + 2 * r, continuous + r] = 1, -high[run].sum()
        matrix[2 + 2 * r, following], matrix[2 + 2 * r, continuous + r] = -1, high[following].sum()
    return Program(
        cost=np.array([0, *(slopes * units), *(sign * slope for sign, slope in rays), *np.zeros(binaries)]),
        matrix=csc_array(matrix),
        row_low=np.array([scale * start, *np.zeros(2 * binaries)]),
        row_high=np.array([scale * start, *np.full(2 * binaries, math.inf)]),
        low=np.array([-math.inf, *np.zeros(continuous + binaries - 1)]),
        high=high,
        offset=value,
        integer=np.arange(continuous + binaries) >= continuous,
    )

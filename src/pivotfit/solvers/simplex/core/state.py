"""Everything that the compiled code reads and writes, as flat arrays that Python allocates.

Slot b of the basis holds a column, and slot a holds a row that is tight: at one of its kinks, or at the cap.
Costs have up to four *components*, priced side by side: one for a single optimum, a base and a direction for a path.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pivotfit.arrays import Floats, Ints
from pivotfit.lp.kinked import KinkedProgram
from pivotfit.solvers.simplex.core.tolerances import PIVOT, PRICE
from pivotfit.solvers.simplex.core.vectors import BLOCK

COMPONENTS = 4
CAP = -1  # in place of a kink: the row is held at a_i·x = m
COLUMN = -2  # in place of a kink: what blocks a move is a column reaching zero
NOTHING = -3  # in place of a kink: nothing blocks

# Why a compiled loop returned.
FINISHED, PAUSED, FULL, TROUBLE = range(4)

_SCALARS = np.dtype(
    [
        ("k", np.int64),
        ("age", np.int64),  # pivots since the inverse was rebuilt
        ("pivots", np.int64),
        ("corrections", np.int64),  # rows and columns that were computed again in full precision
        ("check_every_pivot", np.int64),  # whether it is rebuilt, and the basis checked, after every pivot
        ("components", np.int64),
        ("floor", np.int64),  # the lowest segment that a row may enter: 1 under a hard margin
        ("capped", np.int64),
        ("free_start", np.int64),
        ("free_stop", np.int64),
        ("sloped", np.int64),  # rows on a segment of the loss that is not flat
        ("loss_at_zero", np.float64),  # Σ weight·loss, were every row's segment extended to x = 0
        ("pivot", np.float64),  # the pivot tolerance in force
        ("price", np.float64),  # and the one for reduced costs
        ("mass", np.float64),  # about Σ weight·|slope|, which sets the size of rounding in `pull`
        ("value_error", np.float64),  # the most by which `value` is wrong, after pivots in 16 bits
        ("drift", np.float64),  # relative error of the last pricing
        ("loss_cost", np.float64, (COMPONENTS,)),  # what each component pays for the loss
        ("scale", np.float64, (COMPONENTS,)),  # the sum of the sizes of each component's duals
    ],
    align=True,
)


class Rows(NamedTuple):
    """(n,) each, but for the loss."""

    kinks: Floats
    slopes: Floats
    offsets: Floats
    target: Floats
    weight: Floats
    shift: Floats  # (2, n) the perturbation of the kinks, and of the cap
    segment: Ints  # where on the loss each row is; a tight row counts to the flatter side of its kink
    value: Floats  # a_i·x
    room: Floats  # (3, n) the values that end the segment below and above, and the cap's shift; infinite where tight
    rate: Floats  # a_i·dx


class Basis(NamedTuple):
    """(capacity,) each, unless noted."""

    columns: Ints
    side: Floats  # the sign of each basic coefficient
    rows: Ints
    kink: Ints  # the kink at which each tight row is held, or CAP
    x: Floats
    exact: Floats  # x without the perturbation
    dx: Floats
    inverse: Floats  # [b, a]: how column b moves when tight row a rises by 1
    column_entries: Floats  # (capacity, n)
    row_entries: Floats  # (capacity, p)


class Prices(NamedTuple):
    cost: Floats  # (components, p) of |x_j|
    pull: Floats  # (p,) Σ weight·slope·a_i, over the rows' segments
    duals: Floats  # (components, capacity) of the tight rows, beyond their segments' slopes
    gradient: Floats  # (components, p) of the rows' costs; zeroed in basic columns
    lengths: Floats  # (p,) ‖dx‖² of each column's move: exact if it was so when the descent began, else a guess


class State(NamedTuple):
    scalars: np.recarray[tuple[int], np.dtype[np.record]]  # one record
    rows: Rows
    basis: Basis
    prices: Prices
    spare: Floats  # (components, the longest side)
    peaks: Floats


def lines(count: int, length: int, dtype: type = np.float64) -> NDArray[Any]:
    """Zeros in which every line starts on a cache line, so that no vector load straddles two."""
    each = 64 // np.dtype(dtype).itemsize
    width = -(-length // each) * each
    raw: NDArray[Any] = np.zeros(count * width + each, dtype)
    start = -raw.ctypes.data % 64 // raw.itemsize
    return raw[start : start + count * width].reshape(count, width)


def _allocate(scalars: Any, data: tuple[Any, ...], capacity: int, n: int, p: int) -> State:
    """`data` is the first five fields of `Rows`, which nothing writes."""
    value, rate = lines(2, n)[:, :n]
    rows = Rows._make((*data, np.zeros((2, n)), np.zeros(n, np.int64), value, lines(3, n), rate))
    columns, tight, kink = np.zeros((3, capacity), np.int64)
    side, x, exact, dx = lines(4, capacity)
    inverse = lines(capacity, capacity + 8)  # lines a power of two apart would compete for one set of the cache
    basis = Basis(columns, side, tight, kink, x, exact, dx, inverse, lines(capacity, n), lines(capacity, p))
    cost, gradient, duals = lines(COMPONENTS, p), lines(COMPONENTS, p), lines(COMPONENTS, capacity)
    prices = Prices(cost, lines(1, p)[0, :p], duals, gradient, np.ones(p))
    longest = max(n, p, capacity)
    return State(scalars, rows, basis, prices, lines(COMPONENTS, longest), np.zeros(longest // BLOCK + 1))


def allocate(program: KinkedProgram, capacity: int) -> State:
    """An empty basis with room for `capacity - 1` columns."""
    scalars = np.zeros(1, _SCALARS).view(np.recarray)
    scalars.capped, scalars.free_start, scalars.free_stop = program.capped, program.free.start, program.free.stop
    scalars.pivot, scalars.price = PIVOT, PRICE
    return _allocate(scalars, (*program.loss, program.target, program.weight), capacity, *program.shape)


def resized(state: State, capacity: int) -> State:
    """A copy of the state, with room for `capacity - 1` columns. Slots that are not in use take no memory yet."""
    k, n, p = state.scalars[0].k, len(state.rows.value), len(state.prices.pull)
    new = _allocate(state.scalars.copy(), state.rows[:5], capacity, n, p)
    for own, old in zip((*new.rows[5:], *new.prices), (*state.rows[5:], *state.prices), strict=True):
        width = min(own.shape[-1], old.shape[-1])
        own[..., :width] = old[..., :width]
    for own, old in zip(new.basis, state.basis, strict=True):
        part = (slice(k), slice(min(own.shape[-1], old.shape[-1])))[: own.ndim]
        own[part] = old[part]
    return new

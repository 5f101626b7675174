"""Where on its loss each row stands."""

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.solvers.simplex.core.jit import step
from pivotfit.solvers.simplex.core.state import CAP, Rows, State
from pivotfit.solvers.simplex.core.vectors import add, clear


@step
def held_at(rows: Rows, i: int, kink: int) -> tuple[float, float]:
    """The right-hand side of row i when it is tight at `kink`: unperturbed, and perturbed."""
    if kink == CAP:
        return 0.0, rows.shift[1, i]
    exact = rows.target[i] + rows.kinks[kink]
    return exact, exact + rows.shift[0, i]


@step
def watch(rows: Rows, i: int) -> None:
    """Let the ratio test see the ends of row i's segment."""
    segment = rows.segment[i]
    rows.room[0, i] = held_at(rows, i, segment - 1)[1] if segment > 0 else -np.inf
    rows.room[1, i] = held_at(rows, i, segment)[1] if segment < len(rows.kinks) else np.inf


@step
def move_to_segment(state: State, i: int, segment: int, entries: Floats) -> None:
    """Put row i, whose entries are given, on another segment, and keep the sums over all rows true."""
    rows, scalars, old = state.rows, state.scalars[0], state.rows.segment[i]
    if segment == old:
        return
    weight = rows.weight[i]
    change = weight * (rows.slopes[segment] - rows.slopes[old])
    add(state.prices.pull, change, entries, len(state.prices.pull))
    scalars.loss_at_zero += weight * (rows.offsets[segment] - rows.offsets[old]) - change * rows.target[i]
    scalars.mass += weight * (abs(rows.slopes[segment]) - abs(rows.slopes[old]))
    scalars.sloped += int(rows.slopes[segment] != 0) - int(rows.slopes[old] != 0)
    if scalars.sloped == 0:  # what is left in the sums is rounding, which a large C would turn into a cost
        clear(state.prices.pull, len(state.prices.pull))
        scalars.loss_at_zero, scalars.mass = 0.0, 0.0
    rows.segment[i] = segment


@step
def hold(state: State, a: int, i: int, kink: int) -> None:
    """Make row i tight in slot a, which has its entries, and hide it from the ratio test."""
    rows, basis = state.rows, state.basis
    basis.rows[a], basis.kink[a] = i, kink
    if kink == CAP:
        rows.room[2, i] = np.inf
    else:
        # It counts to the flatter side of its kink, so that a large C does not cancel in its dual.
        flatter = kink if abs(rows.slopes[kink]) < abs(rows.slopes[kink + 1]) else kink + 1
        move_to_segment(state, i, flatter, basis.row_entries[a])
        rows.room[0, i], rows.room[1, i] = -np.inf, np.inf

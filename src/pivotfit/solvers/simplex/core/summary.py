"""What a path or a map records of each basis that it visits."""

from typing import NamedTuple

from pivotfit.arrays import Floats, Ints
from pivotfit.solvers.simplex.core.jit import step
from pivotfit.solvers.simplex.core.refactorise import cap_of, has_kink, solve_basis
from pivotfit.solvers.simplex.core.state import State
from pivotfit.solvers.simplex.core.tolerances import DOUBTFUL, MAGNIFIED, ZERO

# The objective is FIXED + λ·PENALTY + C·LOSS. All are of the unperturbed solution.
FIXED, PENALTY, LOSS, MARGIN, NONZEROS, ERRORS = range(6)
FIELDS = 6


class Buffers(NamedTuple):
    """A line for each basis on the way."""

    swaps: Ints  # the two members that the pivot to the next basis takes in or out
    summaries: Floats
    columns: Ints  # its columns, padded with m's, and
    x: Floats  # their unperturbed values, padded with zeros; both have no width unless they are wanted
    costs: Floats  # read only: the program's `fixed` and `penalty`,
    copies: Ints  # its `copies`
    threshold: Floats  # and its `threshold`


@step
def _errors(state: State, log: Buffers, x: Floats, apart: float) -> int:
    """Of the model x, whose values lie within `apart` of the perturbed ones that the state holds."""
    values, copies, threshold, entries = state.rows.value, log.copies, log.threshold, state.basis.column_entries
    errors, doubtful = 0, 0
    for i in range(len(values)):
        errors += copies[i] * (values[i] < threshold[i])
        doubtful += abs(values[i] - threshold[i]) <= apart
    for i in range(len(values) if doubtful else 0):
        if abs(values[i] - threshold[i]) <= apart:
            value = 0.0
            for b in range(state.scalars[0].k):
                value += entries[b, i] * x[b]
            errors += copies[i] * (int(value < threshold[i]) - int(values[i] < threshold[i]))
    return errors


@step
def _keep(state: State, coefficients: Floats, kept: Floats) -> bool:
    """Copy the coefficients that are more than rounding. Returns whether all of those have their sign."""
    basis, k, feasible = state.basis, state.scalars[0].k, True
    for b in range(k):
        size, reach = abs(coefficients[b]), 0.0
        for a in range(k if ZERO < size < DOUBTFUL else 0):
            reach += abs(basis.inverse[b, a])
        kept[b] = coefficients[b] if size > max(ZERO, MAGNIFIED * reach) else 0.0
        if basis.side[b] * kept[b] < 0 and has_kink(state, basis.columns[b]):
            feasible = False
    return feasible


@step
def record(state: State, log: Buffers, line: int) -> None:
    basis, scalars, kept, p = state.basis, state.scalars[0], state.spare[1], len(state.prices.pull)
    costs, out, k = log.costs, log.summaries[line], scalars.k
    doubtful = False
    for b in range(k):
        doubtful |= ZERO < abs(basis.exact[b]) < DOUBTFUL
    if doubtful:
        solve_basis(state, basis.exact, False)
    if not _keep(state, basis.exact, kept):  # a nearly singular basis can need the perturbation to be feasible
        _keep(state, basis.x, kept)
    fixed, penalty, loss, nonzeros, apart = 0.0, 0.0, scalars.loss_at_zero, 0, 0.0
    for b in range(k):
        j, x = basis.columns[b], basis.exact[b]
        fixed += costs[0, j] * basis.side[b] * x
        penalty += costs[1, j] * basis.side[b] * x
        loss += state.prices.pull[j] * x
        nonzeros += j < p - 2 and kept[b] != 0
        apart += abs(basis.x[b] - kept[b])
    for b in range(log.x.shape[1]):
        log.columns[line, b] = basis.columns[b] if b < k else p - 1
        log.x[line, b] = kept[b] if b < k else 0.0
    out[FIXED], out[PENALTY], out[LOSS] = fixed, penalty, loss
    out[MARGIN], out[NONZEROS], out[ERRORS] = cap_of(state, kept, k), nonzeros, _errors(state, log, kept, apart)

"""Rows and columns of a `Matrix`, computed when they are needed."""

import math

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.lp.kinked import POLYNOMIAL, RBF, STORED, Matrix
from pivotfit.solvers.simplex.core.jit import entry, fusing, step, summing
from pivotfit.solvers.simplex.core.state import CAP
from pivotfit.solvers.simplex.core.vectors import add_rows, assign, clear

_ROUNDER = 1.5 * 2.0**52  # adding it rounds to an integer, which is left in the low bits
_LN2_HIGH = float(np.float32(math.log(2)))  # short enough that its multiples are exact
_LN2_LOW = -1.904654299957768e-09  # ln 2 - _LN2_HIGH
UNDERFLOW = -60.0  # smaller entries count as zero, which keeps slow subnormal numbers out of the basis
# The even and odd terms of the Taylor series, from the highest down. The processor works on both sums at once.
_HIGHEST, *_LOWER = ((1 / math.factorial(power), 1 / math.factorial(power + 1)) for power in range(10, -1, -2))
_TAYLOR = tuple(_LOWER)


@fusing
def _exp(power: float) -> float:
    """Of a power ≤ 0, as 2^n · exp(r). `math.exp` does not vectorise, and would take half of a pivot."""
    power = max(power, UNDERFLOW)
    rounded = power * (1 / math.log(2)) + _ROUNDER
    n = rounded - _ROUNDER
    two_to_n = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    r = power - n * _LN2_HIGH - n * _LN2_LOW
    (even, odd), square = _HIGHEST, r * r
    for a, b in _TAYLOR:
        even, odd = even * square + a, odd * square + b
    return float(two_to_n * (even + r * odd)) if power > UNDERFLOW else 0.0


@step
def _exponentiate(out: Floats, times: float, size: int) -> None:
    for i in range(size):
        out[i] = _exp(times * out[i])


@summing
def _add_squared_distances(out: Floats, point: Floats, features: Floats) -> None:
    """Two features to a pass; an odd last one is paired with itself, at no weight."""
    d, n = features.shape
    for f in range(0, d, 2):
        g = min(f + 1, d - 1)
        first, second, at_first, at_second, weight = features[f], features[g], point[f], point[g], float(g - f)
        for i in range(n):
            u, v = first[i] - at_first, second[i] - at_second
            out[i] += u * u + weight * v * v


@step
def _kernel_line(matrix: Matrix, index: int, out: Floats) -> None:
    """K(x_index, x_i) for every i."""
    point, features = matrix.by_row[index], matrix.by_column
    d, n = features.shape
    clear(out, n)
    if matrix.kind == RBF:
        _add_squared_distances(out, point, features)
        _exponentiate(out, -matrix.gamma, n)
        return
    add_rows(out, point, features, d, n)
    for i in range(n):
        inner = matrix.gamma * out[i] + matrix.coef0
        out[i] = inner**matrix.degree if matrix.kind == POLYNOMIAL else math.tanh(inner)


@step
def fetch_row(matrix: Matrix, i: int, out: Floats) -> None:
    factor, centre, sign = matrix.factor, matrix.centre, matrix.row_sign[i]
    p = len(factor)
    if matrix.kind == STORED:
        assign(out, 1.0, matrix.by_row[i], p - 2)
    else:
        _kernel_line(matrix, i, out)
    out[p - 2], out[p - 1] = 1.0, 0.0
    for j in range(p):
        out[j] = (out[j] - centre[j]) * (sign * factor[j])


@step
def fetch_tight(matrix: Matrix, i: int, kink: int, out: Floats) -> None:
    """The linear form that a tight row holds fixed: a_i·x at a kink, a_i·x - m at the cap."""
    fetch_row(matrix, i, out)
    if kink == CAP:
        out[len(matrix.factor) - 1] = -1.0


@step
def fetch_column(matrix: Matrix, j: int, out: Floats) -> None:
    signs, factor, centre = matrix.row_sign, matrix.factor[j], matrix.centre[j]
    n, p = len(signs), len(matrix.factor)
    if j >= p - 2:
        assign(out, factor if j == p - 2 else 0.0, signs, n)
        return
    if matrix.kind == STORED:
        assign(out, 1.0, matrix.by_column[j], n)
    else:
        _kernel_line(matrix, j, out)
    for i in range(n):
        out[i] = (out[i] - centre) * (signs[i] * factor)


@entry
def exponentiate(powers: Floats) -> None:
    _exponentiate(powers, 1.0, len(powers))


@entry
def add_exponentials(out: Floats, times: Floats, powers: Floats) -> None:
    """out += times @ exp(powers)"""
    for a in range(len(times)):
        amount, line = times[a], powers[a]
        for j in range(len(out)):
            out[j] += amount * _exp(line[j])

"""L-BFGS with a diagonal preconditioner, for many short descents of a cheap function.

SciPy's takes no preconditioner, and spends more time on each step than a small table's whole gradient takes.
"""

from collections import deque
from collections.abc import Callable

from scipy.linalg.blas import daxpy, ddot

from pivotfit.arrays import Floats

_MEMORY = 10  # steps
_WINDOW = 5  # steps over which progress is judged
_ENOUGH = 1e-4  # Armijo's share of the promised gain
_SHORTENINGS = 12


def minimise(
    cost: Callable[[Floats], tuple[float, Floats]], start: Floats, curvature: Floats, steps: int, tolerance: float
) -> Floats:
    """A point of lower `cost`, which gives a value and a gradient. It stops early once steps gain little.

    `curvature` is about the diagonal of the Hessian, and `tolerance` is a share of the value.
    """
    point, (value, gradient) = start, cost(start)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    values, inverse, reach = [value], 1 / curvature, 0.25
    for _ in range(steps):
        direction = _direction(gradient, history, reach * inverse)
        promised, length = ddot(gradient, direction), 1.0
        for _ in range(_SHORTENINGS):
            moved = point - direction
            lower, slope = cost(moved)
            if lower <= value - _ENOUGH * length * promised:
                break
            direction, length = 0.3 * direction, 0.3 * length
        else:
            break
        change = gradient - slope
        if (bend := ddot(direction, change)) > 0:
            history.append((direction, change, 1 / bend))
            reach = bend / ddot(change, inverse * change)
        point, value, gradient = moved, lower, slope
        values.append(value)
        if len(values) > _WINDOW and values[-1 - _WINDOW] - value < _WINDOW * tolerance * abs(value):
            break
    return point


def _direction(gradient: Floats, history: deque[tuple[Floats, Floats, float]], inverse: Floats) -> Floats:
    """The inverse Hessian times the gradient, by Nocedal's two loops. `daxpy` adds in place."""
    result, size, shares = gradient.copy(), len(gradient), []
    for step, change, factor in reversed(history):
        shares.append(factor * ddot(step, result))
        daxpy(change, result, size, -shares[-1])
    result *= inverse
    for step, change, factor in history:
        daxpy(step, result, size, shares.pop() - factor * ddot(change, result))
    return result

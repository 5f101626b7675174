"""Newton steps for a cost whose Hessian has a few panel parameters, and a small block of its own for each expert.

Eliminating the experts' blocks leaves a system of the panel's size, so a step is linear in the number of experts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.optimize import nnls

from pivotfit.arrays import Floats
from pivotfit.errors import Option, SolverError

Point = TypeVar("Point")

_MOST_STEPS = 500
_SHORTEST_STEP = 2.0**-30

# Curvatures are kept above this share of the largest, so that a step exists where the cost is flat.
_FLATTEST = 1e-11

# An entry of a solution under this share of the largest is a 0.
_ROUNDING = 1e-11

# An expert's curvatures are kept above this, which the priors alone exceed, plus this multiple of their gradient.
_LEAST_OWN, _CAUTION = 0.5, 3.0


@dataclass(frozen=True)
class Derivatives:
    """The gradient and Hessian of a cost in P panel parameters, and Q of their own for each of E experts."""

    panel_gradient: Floats  # (P,)
    own_gradient: Floats  # (E, Q)
    panel: Floats  # (P, P)
    cross: Floats  # (E, Q, P)
    own: Floats  # (E, Q, Q)

    def step(self, lowest: Floats, demands: Floats | None = None) -> tuple[Floats, Floats]:
        """The Newton step (P,), (E, Q), with the panel's part no less than `lowest`.

        It also meets `demands @ (step - lowest) <= 0`. Negative curvature is made positive, so it leads downhill.
        """
        gradient = self.panel_gradient - np.einsum("eqp,eq->p", self._response, self.own_gradient)
        panel = constrained_step(self._reduced, gradient, lowest, demands)
        return panel, -np.einsum("eqr,er->eq", self._own_inverse, self.own_gradient) - self._response @ panel

    def covariance(self, expert: int) -> Floats:
        """(P + Q, P + Q) the inverse Hessian's block for the panel's parameters and one expert's."""
        size = len(self.panel)
        factor = np.vstack([np.eye(size), -self._response[expert]]) @ np.linalg.inv(_root(self._reduced))
        covariance: Floats = factor @ factor.T
        covariance[size:, size:] += self._own_inverse[expert]
        return covariance

    @property
    def profile(self) -> Floats:
        """(P, P) the Hessian in the panel's parameters, with each expert's own at their optimum, and made positive."""
        root = _root(self._reduced)
        return root.T @ root

    @cached_property
    def _own_inverse(self) -> Floats:
        curvature, axes = np.linalg.eigh(self.own)
        # All experts share one line search, so a floor that grows with the gradient keeps any from overshooting.
        floor = _LEAST_OWN + _CAUTION * np.linalg.norm(self.own_gradient, axis=1, keepdims=True)
        return np.asarray(axes / np.maximum(np.abs(curvature), floor)[:, None, :] @ axes.transpose(0, 2, 1))

    @cached_property
    def _response(self) -> Floats:
        """(E, Q, P) how far each expert's optimum retreats as the panel's parameters advance."""
        return self._own_inverse @ self.cross

    @cached_property
    def _reduced(self) -> Floats:
        """(P, P) the Schur complement of the experts' blocks."""
        return self.panel - np.tensordot(self.cross, self._response, axes=([0, 1], [0, 1]))


def descend(
    point: Point,
    cost: Callable[[Point], float],
    newton_step: Callable[[Point], tuple[float, Callable[[float], Point]]],
    tolerance: float,
) -> Point:
    """Newton's method with a line search, until a step promises to gain less than `tolerance`.

    `newton_step` gives that promise, and the point that lies a given share of the way along the step.
    """
    least = cost(point)
    for _ in range(_MOST_STEPS):
        (promised, along), length = newton_step(point), 1.0
        while promised > tolerance and length > _SHORTEST_STEP:
            if (trial_cost := cost(trial := along(length))) < least - 0.1 * length * promised:
                break
            length /= 2
        else:  # nothing is left to gain, or less than rounding hides
            return point
        point, least = trial, trial_cost
    raise SolverError("The likelihood did not converge. Use ", Option("method", "lp"), ".")


def constrained_step(hessian: Floats, gradient: Floats, lowest: Floats, demands: Floats | None) -> Floats:
    """The step that minimises a quadratic model, where x = step - lowest has `x >= 0` and `demands @ x <= 0`.

    With RᵀR the Hessian, that is the x for which R x is nearest to a target. Under demands it is found from the other
    side: the target, less its projection on the polar cone (Moreau's decomposition).
    """
    free = (lowest < 0) | (gradient < 0) | (demands is not None)
    step = np.zeros(len(gradient))
    if not free.any():
        return step
    root = _root(hessian[np.ix_(free, free)])
    target = -np.linalg.solve(root.T, gradient[free]) - root @ lowest[free]
    if demands is None:
        x = np.asarray(np.linalg.solve(root, target), dtype=np.float64)
        if x.min() < 0:
            x = nnls(root, target, maxiter=30 * len(target))[0]
    else:
        polar = np.linalg.solve(root.T, np.hstack([-np.eye(len(target)), demands.T]))
        multipliers = nnls(polar, target, maxiter=30 * polar.shape[1])[0]
        x = np.asarray(np.linalg.solve(root, target - polar @ multipliers), dtype=np.float64)
        x[(multipliers[: len(x)] > 0) | (x < _ROUNDING * x.max())] = 0.0
    step[free] = lowest[free] + x
    return step


def _root(hessian: Floats) -> Floats:
    """R such that RᵀR is `hessian` with each eigenvalue replaced by its size."""
    unit = np.sqrt(np.maximum(np.abs(np.diag(hessian)), _FLATTEST))
    curvature, axes = np.linalg.eigh(hessian / np.outer(unit, unit))
    return np.asarray(np.sqrt(np.maximum(np.abs(curvature), _FLATTEST))[:, None] * axes.T * unit)

"""The exact path of a regression over its quantile q, as a parametric program in which q is the price λ.

With r_i = y_i - f(x_i), weights s_i, and means taken under those weights, the quantile loss is

    Σ s_i loss(r_i)  =  Σ s_i max(-r_i, 0)  +  q Σ s_i (mean y - mean f)

The mean prediction rises with q. So with `top` above its last value, z = top - mean f is one more column that is never
negative, and the only one whose cost depends on q. One more row ties z to the coefficients.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pivotfit.errors import Option, SolverError
from pivotfit.estimators.programs.losses import Linear
from pivotfit.estimators.programs.regression import Regression
from pivotfit.estimators.sensitivity import Estimator, ModelTable, Path, PathArrays
from pivotfit.lp.kinked import KinkedProgram, Matrix
from pivotfit.lp.pieces import Pieces
from pivotfit.solvers import simplex


class QuantilePath(Path[Estimator]):
    def __init__(
        self, data: Regression, lam: float, bounds: tuple[float, float], fit_at: Callable[[float], Estimator]
    ) -> None:
        self.parameter, self.bounds, self._fit_at = "quantile", bounds, fit_at
        self.rows, self.validation_rows = int(np.count_nonzero(data.weight)), 0
        program, constant = _program(data, lam, bounds[1])
        try:
            found = simplex.path(program, simplex.Line("lam", 1.0), *bounds)
        except SolverError as error:  # whose message would call the quantile lam
            cause = "The path over the quantile cannot be certified, as the values differ too much in size. "
            raise SolverError(cause, "Narrow ", Option("quantile"), ", or fit each quantile on its own.") from error
        lines = Pieces("quantile", found.pieces.knots, found.pieces.intercepts, found.pieces.slopes + constant)
        table = ModelTable(found.summaries.nonzeros.astype(np.int64) - 1, None, None, None)  # z is no coefficient
        self._arrays = PathArrays(lines, table)

    def at(self, t: float) -> Estimator:
        """A fitted estimator, certified optimal at the quantile t."""
        self._arrays.lines.index(t)  # refuses a quantile outside the bounds
        return self._fit_at(float(t))


def _program(data: Regression, lam: float, highest: float) -> tuple[KinkedProgram, float]:
    """The program, with z as its first column, and Σ s_i (mean y - top), which its objective lacks per unit of q."""
    formulation = replace(data, loss=Linear.quantile(0.0)).formulate()
    last = replace(data, loss=Linear.quantile(highest)).solve(lam)
    mean_residual = np.average(data.residuals(last)[0], weights=data.weight)
    headroom = 1 - mean_residual / formulation.unit  # top - mean y, in the program's units

    plain = formulation.program
    X, total = plain.matrix.by_row, float(plain.weight.sum())
    top = np.average(plain.target, weights=plain.weight) + headroom
    # The last row has the residual top - z - mean f. Above 0 it costs 2 Σ s_i a unit, more than a smaller z can save.
    rows = np.block([[np.zeros((len(X), 1)), X], [1.0, np.average(X, axis=0, weights=plain.weight)]])
    matrix = Matrix.stored(rows, np.append(np.ones(len(X)), -1.0))
    matrix.factor[1:] = plain.matrix.factor
    program = replace(
        plain,
        matrix=matrix,
        target=np.append(plain.target, -top),
        weight=np.append(plain.weight, 2 * total),
        copies=np.append(plain.copies, 1),
        threshold=np.append(plain.threshold, -np.inf),
        fixed=np.append(0.0, lam * plain.penalty),
        penalty=np.append(total, np.zeros_like(plain.penalty)),
        free=range(plain.free.start + 1, plain.free.stop + 1),
    )
    return program, -total * float(headroom)

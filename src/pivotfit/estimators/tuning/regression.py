"""A regression's validation loss as an exact step function of λ."""

import numpy as np

from pivotfit.estimators.programs.regression import Regression, prohibitive_lam
from pivotfit.estimators.tuning.curves import Steps, side_by_side
from pivotfit.estimators.tuning.folds import Fold
from pivotfit.solvers import simplex
from pivotfit.spreading import Work


def validation_losses(data: Regression, folds: list[Fold], n_jobs: int | None) -> Steps:
    """A column for each fold, from λ = 0 to twice the λ at which every fold's model is a constant."""
    curves = Work(_curve, data).spread("Cross-validating", [(fold,) for fold in folds], n_jobs, "threads")
    high = 2 * max(curve.knots[-2] for curve in curves) or 1.0
    return side_by_side([Steps(np.append(curve.knots[:-1], high), curve.values) for curve in curves])


def _curve(data: Regression, fold: Fold) -> Steps:
    """The mean loss on the fold's held-out rows."""
    formulation, held_out = data.only(fold.train).formulate(), data.take(fold.test)
    high = prohibitive_lam(formulation.program)
    knots, sums = [np.array([high])], []
    for batch in simplex.follow(simplex.solve(formulation.program, high, 1.0), "lam", 0.0):
        residuals = held_out.residuals(formulation.read(batch.columns, batch.x))
        sums.append(data.loss.of(residuals) @ held_out.weight)
        knots.append(batch.ends)
    return Steps(np.concatenate(knots)[::-1], np.concatenate(sums)[::-1] / held_out.weight.sum()).joined()

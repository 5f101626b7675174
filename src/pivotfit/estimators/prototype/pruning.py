"""Taking out whole columns, and single conditions of a centre, by the loss that each saves.

A condition is taken out by putting its mean over the centre's rows in its place. To second order, that raises the loss
by half the curvature times the squared change of the model's values.
"""

from dataclasses import replace

import numpy as np

from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.estimators.prototype.bumps import Singles
from pivotfit.estimators.prototype.descent import Batch, Expansion, second_moments
from pivotfit.estimators.prototype.losses import Loss

_ROWS = 6_000  # enough to rank the columns
_MOST_JOINT = 200  # columns; of more, each is ranked alone, without asking whether the others make up for it
_SLACK = 0.02  # of a column's own effect, which the others are never taken to make up for


def with_columns(model: Expansion, batch: Batch, loss: Loss, owners: Ints, count: int) -> Expansion:
    """On the `count` raw columns that matter most. `owners` gives the column of each feature that the model reads."""
    batch = Batch(*(part[..., :_ROWS] for part in batch))
    phi, bends, means = _state(model, batch, loss)
    columns, places = np.unique(owners, return_inverse=True)
    centres, widths, d = model.parameters.centres, model.widths, len(owners)
    z, squares = batch.powers[1 : 1 + d], batch.powers[1 + d :]
    terms = np.hstack([widths * centres**2 - means, -2 * widths * centres, widths]).astype(np.float32)
    effects = []
    for coefficients, bend in zip(model.parameters.coefficients.T.astype(np.float32), bends, strict=True):
        constant, linear, quadratic = np.split((terms.T * coefficients) @ phi, 3)
        by_column = np.zeros((len(columns), len(bend)), np.float32)
        for place, change in zip(places, constant + linear * z + quadratic * squares, strict=True):
            by_column[place] += change
        effects.append(by_column * np.sqrt(bend))
    kept = np.isin(places, _strongest(np.hstack(effects), count))
    model = _without(model, ~kept & model.conditions, means)
    features, old = model.features.copy(), model.parameters
    features[features] = kept
    parameters = old._replace(centres=old.centres[:, kept], own=old.own[:, kept], shared=old.shared[kept])
    return Expansion(parameters, model.homes[:, kept], model.conditions[:, kept], features, model.unit)


def with_fewer_conditions(model: Expansion, batch: Batch, loss: Loss, budget: float) -> Expansion:
    """Without the weakest conditions, as many as together save under `budget` of the loss. Each centre keeps one."""
    phi, bends, means = _state(model, batch, loss)
    at, widths, d = model.parameters, model.widths, model.homes.shape[1]
    stakes = phi * phi * ((at.coefficients**2).astype(np.float32) @ bends)
    savings = np.empty_like(widths)
    for k, centre in enumerate(at.centres.astype(np.float32)):
        changes = widths[k, :, None].astype(np.float32) * (batch.powers[1 : 1 + d] - centre[:, None]) ** 2
        savings[k] = (changes - means[k, :, None].astype(np.float32)) ** 2 @ stakes[k] / 2
    savings[np.arange(len(savings)), savings.argmax(axis=1)] = np.inf
    order, dropped = savings.argsort(axis=None), np.zeros(savings.size, bool)
    dropped[order[savings.flat[order].cumsum() <= budget]] = True
    return _without(model, dropped.reshape(savings.shape), means)


def _state(model: Expansion, batch: Batch, loss: Loss) -> tuple[Singles, Singles, Floats]:
    """φ, the loss's curvature, and the mean of each condition's term in the exponent."""
    phi = model.bumps(batch.powers)
    values = model.values(phi)
    bends = loss.suited(values, batch.targets, batch.weight).curvature(values, batch.weight)
    moments = (phi * phi * bends.sum(axis=0)) @ batch.powers.T
    return phi, bends, model.widths * second_moments(moments, model.parameters.centres) / (moments[:, :1] + 1e-30)


def _without(model: Expansion, dropped: Bools, means: Floats) -> Expansion:
    coefficients = model.parameters.coefficients * np.exp(-(means * dropped).sum(axis=1, keepdims=True))
    parameters = model.parameters._replace(coefficients=coefficients)
    return replace(model, parameters=parameters, conditions=model.conditions & ~dropped)


def _strongest(effects: Singles, count: int) -> Ints:
    """Backward elimination, in which the columns that stay make up for one that goes (optimal brain surgeon)."""
    left = np.sort(np.argsort(-np.vecdot(effects, effects), kind="stable")[: max(count, _MOST_JOINT)])
    if len(left) <= count:
        return left
    gram = (effects[left] @ effects[left].T).astype(np.float64)
    inverse, scales = np.linalg.inv(gram + np.diag(_SLACK * gram.diagonal() + 1e-9)), np.ones(len(left))
    while len(left) > count:
        weakest = int((scales**2 / inverse.diagonal()).argmin())
        others, shift = np.arange(len(left)) != weakest, inverse[weakest] / inverse[weakest, weakest]
        scales = (scales - scales[weakest] * shift)[others]
        left, inverse = left[others], (inverse - np.outer(shift, inverse[weakest]))[others][:, others]
    return left

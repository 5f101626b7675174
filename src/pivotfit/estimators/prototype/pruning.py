"""Taking out whole columns, and single conditions of a centre, by the loss that each saves.

A condition is taken out by putting its mean over the centre's rows in its place. To second order, that raises the loss
by half the curvature times the squared change of the model's values.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.estimators.prototype.bumps import FAINTEST, Singles, polynomial
from pivotfit.estimators.prototype.descent import Batch, Expansion, Parameters, second_moments, total_loss
from pivotfit.estimators.prototype.losses import Loss

_ROWS = 4_000  # enough to rank the columns
_MOST_JOINT = 200  # columns; of more, each is ranked alone, without asking whether the others make up for it
_RIDGE = 0.02
_FREE = 0.5
_SLACK = 0.02  # of a column's own effect, which the others are never taken to make up for


def with_columns(model: Expansion, batch: Batch, loss: Loss, owners: Ints, count: int) -> Expansion:
    """On the `count` raw columns that matter most. `owners` gives the column of each feature that the model reads."""
    batch = Batch(*(part[..., :_ROWS] for part in batch))
    phi, _, means = _state(model, batch, loss)
    columns, places = np.unique(owners, return_inverse=True)
    values, exponents = model.values(phi), _exponents(model, batch)
    loss = loss.suited(values, batch.targets, batch.weight)
    slopes, effects = loss.total(values, batch.targets, batch.weight)[1], []
    centres, widths, d = model.parameters.centres, model.widths, len(owners)
    terms = np.hstack([widths * centres**2 - means, -2 * widths * centres, widths]).astype(np.float32)
    for place in range(len(columns)):
        own = np.flatnonzero(places == place)
        rows = np.concatenate([0 * own, 1 + own, 1 + d + own])
        parts = terms[:, np.concatenate([own, d + own, 2 * d + own])] @ batch.powers[rows]
        change = model.values(np.exp((exponents + parts).clip(FAINTEST, 0))) - values
        rise = np.abs(change * (loss.total(values + change, batch.targets, batch.weight)[1] - slopes))
        effects.append(np.copysign(np.sqrt(rise), change).ravel())
    kept = np.isin(places, _strongest(np.array(effects), count))
    model = _without(model, ~kept & model.conditions, means)
    features, old = model.features.copy(), model.parameters
    features[features] = kept
    shared = old.shared[kept] * float(np.sqrt(kept.mean()))  # the widths stay, though their unit grows
    parameters = old._replace(centres=old.centres[:, kept], own=old.own[:, kept], shared=shared)
    return Expansion(parameters, model.homes[:, kept], model.conditions[:, kept], features)


def with_centres(model: Expansion, batch: Batch, loss: Loss, count: int) -> Expansion:
    """With the `count` centres that matter most, whose coefficients make up for the others."""
    batch = Batch(*(part[..., :_ROWS] for part in batch))
    phi, bends, _ = _state(model, batch, loss)
    old, bend = model.parameters, bends.mean(axis=0)
    means = phi @ bend / bend.sum()
    centred = (phi - means[:, None]) * np.sqrt(bend)
    inverse = np.linalg.inv((centred @ centred.T).astype(np.float64) + _RIDGE * np.eye(len(phi)))
    left, coefficients = _eliminated(inverse, old.coefficients, count)
    intercepts = old.intercepts + means @ old.coefficients - means[left] @ coefficients
    parameters = Parameters(coefficients, intercepts, old.centres[left], old.own[left], old.sizes[left], old.shared)
    return replace(model, parameters=parameters, homes=model.homes[left], conditions=model.conditions[left])


def with_fewer_conditions(model: Expansion, batch: Batch, loss: Loss, share: float) -> Expansion:
    """Without the weakest conditions, which together save under this `share` of the loss. Each centre keeps one."""
    batch = Batch(*(part[..., :_ROWS] for part in batch))
    phi, bends, means = _state(model, batch, loss)
    at, widths, d = model.parameters, model.widths, model.homes.shape[1]
    stakes, exponents = (at.coefficients**2).astype(np.float32) @ bends, _exponents(model, batch)
    savings = np.zeros_like(widths)
    for k, own in enumerate(model.conditions):
        centre, width, mean = (part[k, own, None].astype(np.float32) for part in (at.centres, widths, means))
        without = exponents[k] + width * (batch.powers[1 : 1 + d][own] - centre) ** 2 - mean
        savings[k, own] = (np.exp(without.clip(FAINTEST, 0)) - phi[k]) ** 2 @ stakes[k] / 2 + 1e-12
    savings[np.arange(len(savings)), savings.argmax(axis=1)] = np.inf
    loss = loss.suited(model.values(phi), batch.targets, batch.weight)
    before, ranks = total_loss(model, batch, loss), savings.argsort(axis=None).argsort().reshape(savings.shape)
    budget = share * before + _FREE
    count = int(np.sum(np.sort(savings, axis=None).cumsum() <= budget))
    # Where the classes lie well apart, the curvature is near 0 and promises too much.
    while count and total_loss(_without(model, ranks < count, means), batch, loss) > before + 2 * budget:
        count = count * 3 // 4
    return _without(model, ranks < count, means)


def _exponents(model: Expansion, batch: Batch) -> Singles:
    return polynomial(model.parameters.centres, model.widths).astype(np.float32) @ batch.powers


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
    left = np.sort(np.argsort(-np.vecdot(effects, effects), kind="stable")[: max(count, _MOST_JOINT)])
    if len(left) <= count:
        return left
    gram = (effects[left] @ effects[left].T).astype(np.float64)
    inverse = np.linalg.inv(gram + np.diag(_SLACK * gram.diagonal() + 1e-9))
    return left[_eliminated(inverse, np.ones((len(left), 1)), count)[0]]


def _eliminated(inverse: Any, values: Floats, count: int) -> tuple[Ints, Floats]:
    """The `count` rows of `values` that stay, as they are once they make up for the rest (optimal brain surgeon).

    `inverse` is that of the Hessian in the values.
    """
    left = np.arange(len(values))
    while len(left) > count:
        weakest = int((np.vecdot(values, values) / inverse.diagonal()).argmin())
        others, shift = np.arange(len(left)) != weakest, inverse[weakest] / inverse[weakest, weakest]
        values = (values - np.outer(shift, values[weakest]))[others]
        left, inverse = left[others], (inverse - np.outer(shift, inverse[weakest]))[others][:, others]
    return left, values

"""Ragona's programs on the learned centres, one class against the rest, and the probabilities that follow from them.

The hinge loss gives no probabilities. But the descent's model has them, and held-out rows have said how far to trust
them. So the programs' decision values are calibrated to agree with those.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.calibration import Calibration
from pivotfit.estimators.decisions import RARE
from pivotfit.estimators.prototype import lbfgs
from pivotfit.estimators.prototype.descent import Batch, Expansion
from pivotfit.estimators.prototype.losses import LogLoss, log_losses
from pivotfit.estimators.prototype.optimum import Narrow, Optimum, solve
from pivotfit.progress import announce

LAM = 0.1
_FAITHFUL = 0.02  # the share of the log loss that the plain programs may lose before a rare class is given more weight
_TITLE = "Certifying the coefficients"


@dataclass(frozen=True)
class Teacher:
    """Rows with the probabilities that the programs should give."""

    phi: Floats  # (K, n)
    chances: Floats  # (classes, n)
    share: Floats  # (n,) of the weight

    @classmethod
    def of(cls, model: Expansion, batch: Batch, temperature: float) -> Self:
        phi = model.bumps(batch.powers)
        logits = LogLoss().tempered(model.values(phi), temperature, batch.targets, batch.weight)
        return cls.of_logits(phi, _each_class(logits), batch.weight)

    @classmethod
    def of_logits(cls, phi: Any, logits: Floats, weight: Any) -> Self:
        return cls(phi.astype(np.float64), softmax(logits, axis=0), weight / weight.sum(dtype=np.float64))

    def calibration(self, coefficients: Floats, intercepts: Floats) -> tuple[Calibration, float]:
        """The one nearest to these probabilities, and the share by which its log loss is above theirs."""
        decisions = coefficients @ self.phi + intercepts[:, None]
        mean = decisions @ self.share
        sizes, axes = np.linalg.eigh((decisions - mean[:, None]) * self.share @ (decisions - mean[:, None]).T)
        whitening = axes[:, sizes > 1e-9] / np.sqrt(sizes[sizes > 1e-9])
        inputs = np.vstack([whitening.T @ (decisions - mean[:, None]), np.ones(len(self.share))])
        targets = self.chances[int(len(self.chances) == 2) :]

        def cost(point: Floats) -> tuple[float, Floats]:
            losses, chances = log_losses(point.reshape(len(targets), -1) @ inputs, targets)
            return losses @ self.share, ((chances - targets) * self.share @ inputs.T).ravel()

        logs = np.log(self.chances + 1e-300)
        start = (logs[1:] - logs[0] if len(targets) == 1 else logs - logs.mean(axis=0)) * self.share @ inputs.T
        curvature = (targets * (1 - targets) + 1e-6) * self.share @ (inputs**2).T
        point = lbfgs.minimise(cost, start.ravel(), curvature.ravel(), 100, 1e-6)
        slopes = _each_class(point.reshape(len(targets), -1))
        weights, entropy = whitening @ slopes[:, :-1].T, -(self.chances * logs).sum(axis=0) @ self.share
        return Calibration(weights, slopes[:, -1] - mean @ weights), cost(point)[0] / (entropy + 1e-12) - 1


def programs(
    phi: Floats, codes: Ints, weight: Floats, model: Expansion, teacher: Teacher
) -> tuple[list[Optimum], Floats, Calibration]:
    """The optima, the factor on the weights of each one's class, and their calibration."""
    count = len(teacher.chances)
    positives = np.arange(int(count == 2), count)
    shares = (np.bincount(codes, weight, count) / weight.sum())[positives]
    starts = np.vstack([model.parameters.coefficients, model.parameters.intercepts]).T
    solved: dict[tuple[int, float], Optimum] = {}

    def attempt(balance: Floats) -> tuple[float, list[Optimum], Floats, Calibration]:
        for place, (positive, factor) in enumerate(zip(positives, balance, strict=True)):
            announce(_TITLE, place / len(positives))
            if (place, factor) not in solved:
                is_own = codes == positive
                weights = weight * np.where(is_own, factor, 1)
                program = Narrow(phi, 2.0 * is_own - 1, np.ones(len(codes)), weights, -1, 0, LAM, capped=True)
                solved[place, factor] = solve(program, starts[place] / 2)
        optima = [solved[key] for key in enumerate(balance)]
        coefficients = np.array([optimum.coefficients for optimum in optima])
        calibration, lost = teacher.calibration(coefficients, np.array([optimum.intercept for optimum in optima]))
        return lost, optima, balance, calibration

    best = attempt(np.ones(len(positives)))
    # Where a class is nowhere the likelier one, the plain program is empty. Equal weight lets it rank the rows.
    odds = (1 - shares).clip(1e-12) / shares.clip(1e-12)
    is_rare = (shares > 0) & (np.minimum(shares, 1 - shares) < RARE) | (best[0] > 5 * _FAITHFUL) & (shares > 0)
    for power in 0.5, 1.0:
        if len(phi) and is_rare.any() and best[0] > _FAITHFUL:
            other = attempt(np.where(is_rare, odds**power, 1.0))
            best = other if other[0] < best[0] - _FAITHFUL / 2 else best
    announce(_TITLE, 1.0)
    return best[1:]


def classes_of(values: Floats) -> Ints:
    """The likeliest class of each row, from the outputs of a descent."""
    return np.asarray(_each_class(values).argmax(axis=0))


def _each_class(values: Floats) -> Floats:
    return np.vstack([-values, values]) / 2 if len(values) == 1 else values

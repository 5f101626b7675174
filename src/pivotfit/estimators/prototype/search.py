"""The choice of size and columns. All folds take the same steps, and their held-out rows say how far to go.

1. Centres are added until more do not help.
2. Columns are dropped while that does no harm. If it helped, centres are added again.
3. The best fold's centres move once more, on all the rows, and lose the conditions that hardly matter.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.prototype import pruning
from pivotfit.estimators.prototype.descent import Batch, Expansion, descended, grown
from pivotfit.estimators.prototype.losses import Loss
from pivotfit.estimators.prototype.training import MOST_ROWS, Training
from pivotfit.progress import announce, listening
from pivotfit.spreading import Work

SIZES = 1, 2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200
_KEPT = 0.7  # the share of the columns that each step keeps
_PATIENCE = 2  # steps without a gain
# The shares of the held-out loss that twice the centres, one more centre, and twice the columns must save.
_ON_DOUBLING, _ON_CENTRE, _ON_COLUMNS = 0.01, 0.002, 0.005
_FLOOR = 0.05  # of a constant's loss, added to every loss: one that is next to nothing is not worth halving
_CLEARLY_WORSE, _WORTH_REGROWING = 0.02, 0.03  # shares of the loss
_STEPS, _NARROWING_STEPS, _LAST_STEPS = 30, 15, 50
_ROWS_A_CENTRE, _LEAST_ROWS = 800, 5_000  # in a descent
_CONDITIONS = 0.003  # the share of the held-out loss that may be given up for shorter rules
_TITLE = "Learning the centres"


class Limits(NamedTuple):
    centres: int
    columns: int


@dataclass(frozen=True)
class Trial:
    """Every fold's model at one size, and how it does on the held-out rows of all folds, one fold after another."""

    models: list[Expansion]
    columns: int
    values: Floats  # (outputs, held-out rows)
    losses: Floats
    loss: float  # the mean

    @property
    def size(self) -> int:
        return len(self.models[0])


@dataclass(frozen=True)
class Mover:
    """Takes a model to another size or fewer columns. A worker receives it once."""

    data: Training
    loss: Loss
    owners: Ints  # the raw column of each feature
    seed: int

    def in_fold(self, index: int, model: Expansion | None, size: int, columns: int) -> tuple[Expansion, Floats]:
        """The new model, and its values on the held-out rows."""
        fold = self.data.folds[index]
        batch = self.data.batch(fold.train, max(_LEAST_ROWS, _ROWS_A_CENTRE * size))
        if model is None:
            model = Expansion.constant(batch, self.loss)
        elif size > len(model):
            batch, rng = batch.reading(model.features), np.random.default_rng([self.seed, index, size])
            model = descended(grown(model, batch, self.loss, size, rng), batch, self.loss, _STEPS)
        else:
            model = self.narrowed(model, batch, columns)
        held_out = Batch(self.data.powers.compress(fold.test > 0, axis=1), *batch[1:]).reading(model.features)
        return model, model.values(model.bumps(held_out.powers)).astype(np.float64)

    def narrowed(self, model: Expansion, batch: Batch, columns: int) -> Expansion:
        owners = self.owners[model.features]
        model = pruning.with_columns(model, batch.reading(model.features), self.loss, owners, columns)
        return descended(model, batch.reading(model.features), self.loss, _NARROWING_STEPS)


class Search:
    """After `run`, `trials` holds all that was tried, and `chosen` the one that the model follows."""

    def __init__(self, mover: Mover, limits: Limits, n_jobs: int | None) -> None:
        self._mover, self._limits, self._n_jobs = mover, limits, n_jobs
        self._work, data = Work(mover.in_fold), mover.data
        self.held_out = np.concatenate([np.flatnonzero(fold.test) for fold in data.folds])
        self.weight = np.concatenate([fold.test[fold.test > 0] for fold in data.folds])
        self.targets = data.targets[:, self.held_out].astype(np.float64)
        self.trials: list[Trial] = []
        self.chosen = self._try([None] * len(data.folds), 0, len(np.unique(mover.owners)))

    def run(self) -> Expansion:
        """The model of all the rows."""
        constant = start = self.chosen
        if constant.columns:
            start = self._grow(constant)
            self.chosen = self._narrow(start)
            if self.chosen.columns < start.columns and abs(self.chosen.loss - start.loss) > _WORTH_REGROWING * start.loss:
                regrown = self._grow(self.chosen)
                if regrown is not self.chosen:
                    start = self.chosen = regrown
            if self.chosen.loss >= constant.loss:
                self.chosen = constant
        model = self._finish(start) if self.chosen.size else constant.models[0]
        announce(_TITLE, 1.0)
        return model

    def _grow(self, start: Trial) -> Trial:
        most = min(self._limits.centres, max(len(self._mover.data.weight) // 2, 2))
        trials = [start]
        for size in sorted({min(size, most) for size in SIZES if min(size, most) > start.size}):
            trials.append(self._try(trials[-1].models, size, start.columns))
            # Many classes need several centres before any gain shows, and so does a pattern without main effects.
            if size > max(len(self.targets), 3) and len(trials) > _PATIENCE:
                recent, earlier = trials[-_PATIENCE:], trials[:-_PATIENCE]
                if min(map(self._cost, recent)) >= min(map(self._cost, earlier)):
                    break
        return min((trial for trial in trials if trial.size), key=self._cost)

    def _narrow(self, start: Trial) -> Trial:
        trials, limit = [start], self._limits.columns
        while (count := trials[-1].columns) > 1:
            count = max(min(round(count * _KEPT), count - 1), limit if count > limit else 1)
            trials.append(self._try(trials[-1].models, start.size, count))
            allowed = [self._cost(trial) for trial in trials if trial.columns <= limit]
            if allowed and allowed[-1] > min(allowed) + _CLEARLY_WORSE:
                break
        return min((trial for trial in trials if trial.columns <= limit), key=self._cost)

    def _cost(self, trial: Trial) -> float:
        """The log of the held-out loss, with a price on all that a person has to read."""
        reading = _ON_DOUBLING * np.log2(max(trial.size, 1)) + _ON_CENTRE * trial.size
        reading += _ON_COLUMNS * np.log2(trial.columns)
        return float(np.log(trial.loss + _FLOOR * self.trials[0].loss + 1e-300) + reading)

    def _try(self, models: Iterable[Expansion | None], size: int, columns: int) -> Trial:
        announce(_TITLE, 1 - 0.9 ** len(self.trials))
        tasks = [(index, model, size, columns) for index, model in enumerate(models)]
        with listening(None):
            found, parts = zip(*self._work.spread(_TITLE, tasks, self._n_jobs), strict=True)
        values = np.hstack(parts)
        losses = self._mover.loss.judged(values, self.targets, self.weight)
        self.trials.append(Trial(list(found), columns, values, losses, float(np.average(losses, weights=self.weight))))
        return self.trials[-1]

    def _finish(self, start: Trial) -> Expansion:
        """From the best fold's model, which drops its columns again with all the rows to go by."""
        mover, loss = self._mover, self._mover.loss
        batch = mover.data.batch(mover.data.weight, MOST_ROWS)
        if len(start.models) == 1:
            start = self.chosen
        model = min(start.models, key=lambda model: self._total(model, batch))
        counts = {trial.columns for trial in self.trials if self.chosen.columns <= trial.columns < start.columns}
        if counts:
            model = descended(model, batch.reading(model.features), loss, _NARROWING_STEPS)
        for count in sorted(counts, reverse=True):
            model = mover.narrowed(model, batch, count)
        batch = batch.reading(model.features)
        model = descended(model, batch, loss, _LAST_STEPS // 2)
        model = pruning.with_fewer_conditions(model, batch, loss, _CONDITIONS * len(batch.weight))
        return descended(model, batch, loss, _LAST_STEPS // 2)

    def _total(self, model: Expansion, batch: Batch) -> float:
        values = model.values(model.bumps(batch.reading(model.features).powers))
        return self._mover.loss.total(values, batch.targets, batch.weight)[0]

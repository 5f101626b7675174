"""The choice of size and columns. All folds take the same steps, and their held-out rows say how far to go.

1. Centres are added until more do not help.
2. Columns are dropped while that does no harm. If that changed much, both steps are taken once more.
3. Centres are dropped while that does no harm, and then single conditions.
4. The best fold's largest model moves on all the rows, and is cut down in the same steps.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.prototype import pruning
from pivotfit.estimators.prototype.descent import Batch, Expansion, descended, grown, total_loss
from pivotfit.estimators.prototype.losses import Loss
from pivotfit.estimators.prototype.threads import one_thread
from pivotfit.estimators.prototype.training import MOST_ROWS, Training
from pivotfit.progress import announce, listening
from pivotfit.spreading import Work

SIZES = 1, 2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200
_KEPT, _MANY = 0.7, 30  # the share of the columns that each step keeps; of more than many, it keeps half
_THINNINGS = 0.01, 0.05  # the shares of the training loss that each step gives up for fewer conditions
_PATIENCE, _COSTLY = 2, 27  # steps of growth without a gain; from this costly a size on, one is enough
# The shares of the held-out loss that one more centre must save, and twice the centres or the conditions.
_ON_CENTRE, _ON_DOUBLING = 0.001, 0.005
_HURDLE = 9.0  # over the number of rows: the further share that a risky cut must save
_EAGER = 0.5  # the share of that price while the model grows, since it will be cut down
_FLOOR = 0.05  # of a constant's loss, added to every loss: one that is next to nothing is not worth halving
_WORTH_REGROWING = 0.03  # the share of the loss by which dropping columns changed it
# The shares of the loss by which a cut may be worse before the cutting stops. Among many useless columns, the gain
# comes only once nearly all are gone.
_HOPELESS, _HOPELESS_IF_WIDE, _WIDE = 0.03, 0.2, 6
_ERRORS = 1.0  # standard errors of the gain in loss. That is about two of the effect itself, which enters it squared
_STEPS, _PRUNING_STEPS, _LAST_STEPS = 30, 15, 50
_ROWS_A_CENTRE, _LEAST_ROWS = 800, 5_000  # in a descent
_TITLE = "Learning the centres"


class Size(NamedTuple):
    centres: int
    columns: int
    thinning: float = 0.0  # the share of the training loss that was last given up for fewer conditions


@dataclass(frozen=True)
class Trial:
    """Every fold's model at one size, and how it does on the held-out rows of all folds, one fold after another."""

    models: list[Expansion]
    size: Size
    parent: "Trial | None"  # that it was grown or pruned from
    values: Floats  # (outputs, held-out rows)
    loss: float  # the mean


@dataclass(frozen=True)
class Mover:
    """Takes a model to another size. A worker receives it once."""

    data: Training
    loss: Loss
    owners: Ints  # the raw column of each feature
    seed: int

    @one_thread()
    def in_fold(self, index: int, model: Expansion | None, size: Size) -> tuple[Expansion, Floats]:
        """The new model, and its values on the held-out rows."""
        fold = self.data.folds[index]
        batch = self.data.batch(fold.train, max(_LEAST_ROWS, _ROWS_A_CENTRE * size.centres))
        if model is None:
            model = Expansion.constant(batch, self.loss)
        elif size.centres > len(model):
            batch, rng = batch.reading(model.features), np.random.default_rng([self.seed, index, size.centres])
            model = descended(grown(model, batch, self.loss, size.centres, rng), batch, self.loss, _STEPS)
        else:
            model = self.pruned(model, batch, size)
        held_out = self.data.powers[np.r_[True, model.features, model.features]].compress(fold.test > 0, axis=1)
        return model, model.values(model.bumps(held_out)).astype(np.float64)

    def pruned(self, model: Expansion, batch: Batch, size: Size) -> Expansion:
        read = batch.reading(model.features)
        if size.centres < len(model):
            model = pruning.with_centres(model, read, self.loss, size.centres)
        elif size.thinning:
            model = pruning.with_fewer_conditions(model, read, self.loss, size.thinning)
        else:
            model = pruning.with_columns(model, read, self.loss, self.owners[model.features], size.columns)
        return descended(model, batch.reading(model.features), self.loss, _PRUNING_STEPS)


class Search:
    """After `run`, `trials` holds all that was tried, and `chosen` the one that the model follows."""

    def __init__(self, mover: Mover, limits: Size, n_jobs: int | None) -> None:
        self._mover, self._limits, self._n_jobs = mover, limits, n_jobs
        self._work, data = Work(mover.in_fold), mover.data
        self.held_out = np.concatenate([np.flatnonzero(fold.test) for fold in data.folds])
        self.weight = np.concatenate([fold.test[fold.test > 0] for fold in data.folds])
        self.targets = data.targets[:, self.held_out].astype(np.float64)
        self._hurdle = _HURDLE / (len(data.weight) if data.counts is None else data.counts.sum())
        self.trials: list[Trial] = []
        self.chosen = self._try(None, Size(0, len(np.unique(mover.owners))))

    def run(self) -> Expansion:
        """The model of all the rows."""
        constant = self.chosen
        if constant.size.columns:
            wide = self._grow(constant)
            narrow = self._narrow(wide)
            has_changed = abs(narrow.loss - wide.loss) > _WORTH_REGROWING * wide.loss
            if has_changed or narrow.size.columns <= wide.size.columns / 2:
                regrown = self._grow(narrow)
                narrow = narrow if regrown is narrow else self._narrow(regrown)
            small = self._shrink(narrow)
            small = self._prune(small, [small.size._replace(thinning=share) for share in _THINNINGS])
            self.chosen = small if self._beats(small, constant) else constant
        batch = self._mover.data.batch(self._mover.data.weight, MOST_ROWS)
        model = self._finish(batch) if self.chosen.size.centres else Expansion.constant(batch, self._mover.loss)
        announce(_TITLE, 1.0)
        return model

    def _grow(self, start: Trial) -> Trial:
        most = min(self._limits.centres, max(len(self._mover.data.weight) // 2, 2))
        trials = [start]
        for centres in sorted({min(size, most) for size in SIZES if min(size, most) > start.size.centres}):
            trials.append(self._try(trials[-1], Size(centres, start.size.columns)))
            # Many classes need several centres before any gain shows, and so does a pattern without main effects.
            patience = _PATIENCE if centres < _COSTLY else 1
            if centres > max(len(self.targets), 3) and len(trials) > patience:
                recent, earlier = trials[-patience:], trials[:-patience]
                if min(map(self._cost, recent)) >= min(map(self._cost, earlier)):
                    break
        # One centre is a poor stand-in for a linear trend, so it has to earn its place as a cut from two.
        allowed = [trial for trial in trials if trial.size.centres >= min(2, most)]
        return min(allowed, key=lambda trial: self._cost(trial, _EAGER))

    def _narrow(self, start: Trial) -> Trial:
        counts, limit = [start.size.columns], self._limits.columns
        while (count := counts[-1]) > 1:
            kept = count // 2 if count > _MANY else min(round(count * _KEPT), count - 1)
            counts.append(max(kept, limit if count > limit else 1))
        return self._prune(start, [Size(start.size.centres, count) for count in counts[1:]])

    def _shrink(self, start: Trial) -> Trial:
        """A model that was cut down to a size is often better than the one that grew to it."""
        counts = sorted({*SIZES, 4, 6}, reverse=True)
        return self._prune(start, [Size(count, start.size.columns) for count in counts if count < start.size.centres])

    def _prune(self, start: Trial, sizes: list[Size]) -> Trial:
        """Through these sizes, until the loss is clearly worse."""
        allowed, last = [start] * (start.size.columns <= self._limits.columns), start
        for size in sizes:
            last = self._try(last, size)
            if size.columns <= self._limits.columns:
                allowed.append(last)
                is_wide = _WIDE < size.columns < start.size.columns
                if self._cost(last) - min(map(self._cost, allowed)) > (_HOPELESS_IF_WIDE if is_wide else _HOPELESS):
                    break
        # On few rows, one of several cuts often looks better by chance, and then proves worse than no cut.
        # Fewer centres are safe, down to two.
        is_safe = [trial is start or 1 < trial.size.centres < start.size.centres for trial in allowed]
        costs = [self._cost(trial) + self._hurdle * (not safe) for trial, safe in zip(allowed, is_safe, strict=True)]
        return allowed[int(np.argmin(costs))]

    def _cost(self, trial: Trial, share: float = 1.0) -> float:
        """The log of the held-out loss, with this share of the price of all that a person has to read."""
        centres = max(trial.size.centres, 1)
        conditions = max(float(np.mean([model.conditions.sum() for model in trial.models])), 1)
        price = _ON_CENTRE * centres + _ON_DOUBLING * np.log2(centres * conditions)
        return float(
            np.log(trial.loss + _FLOOR * self.trials[0].loss + 1e-300) + share * self._mover.loss.pickiness * price
        )

    def _beats(self, trial: Trial, constant: Trial) -> bool:
        """Whether its gain is more than chance gives the best of several trials."""
        ours, theirs = (self._mover.loss.judged(own.values, self.targets, self.weight) for own in (trial, constant))
        gain, data = constant.loss - trial.loss, self._mover.data
        errors = (theirs - ours - gain) * self.weight / self.weight.sum()
        if data.counts is not None:  # each copy is a draw of its own
            errors /= np.sqrt(np.maximum(self.weight / data.weight[self.held_out] * data.counts[self.held_out], 1))
        if data.groups is not None:
            errors = np.bincount(data.groups[self.held_out], errors)
        return bool(gain > _ERRORS * np.linalg.norm(errors))

    def _try(self, parent: Trial | None, size: Size) -> Trial:
        announce(_TITLE, 1 - 0.9 ** len(self.trials))
        tasks = [(index, parent and parent.models[index], size) for index in range(len(self._mover.data.folds))]
        with listening(None):
            models, parts = zip(*self._work.spread(_TITLE, tasks, self._n_jobs), strict=True)
        values = np.hstack(parts)
        loss = float(np.average(self._mover.loss.judged(values, self.targets, self.weight), weights=self.weight))
        self.trials.append(Trial(list(models), size, parent, values, loss))
        return self.trials[-1]

    def _finish(self, batch: Batch) -> Expansion:
        """The best of the folds' chosen models, and of one that is pruned again with all the rows to go by."""
        mover, start, sizes = self._mover, self.chosen, list[Size]()

        def loss(model: Expansion) -> float:
            return total_loss(model, batch.reading(model.features), mover.loss)

        def moved(model: Expansion, steps: int) -> Expansion:
            return descended(model, batch.reading(model.features), mover.loss, steps)

        while len(start.models) > 1 and start.parent and start.size.centres <= start.parent.size.centres:
            start, sizes = start.parent, [start.size, *sizes]
        rivals = [moved(min(self.chosen.models, key=loss), _PRUNING_STEPS)]
        if sizes:
            rivals.append(moved(min(start.models, key=loss), _PRUNING_STEPS))
        for size in sizes:
            rivals[-1] = mover.pruned(rivals[-1], batch, size)
        return moved(min(rivals, key=loss), _LAST_STEPS)

"""Which parts of which paths tuning follows: a trial of each γ, and then all folds for as long as that helps."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.calibration import calibrate
from pivotfit.estimators.kernels import Kernel
from pivotfit.estimators.tuning.class_paths import Window
from pivotfit.estimators.tuning.classification import CrossValidation, Curve, Trial
from pivotfit.estimators.tuning.curves import Steps, side_by_side
from pivotfit.estimators.tuning.folds import Fold
from pivotfit.estimators.tuning.stopping import reason_to_stop
from pivotfit.spreading import Work

_FIRST_FACTORS = 1 / 16, 1 / 4, 1.0  # times the natural γ
_NARROWER_FACTORS = 4.0, 16.0, 64.0, 256.0  # each is tried if the one before it was a clear gain
_CLEAR_GAIN = 0.02
_LITTLE_LEARNED = 0.2  # or if none has removed this share of the loss, as where the pattern is finer than all of them
_FEW_CENTRES = 100  # a kernel four times as narrow needs over twice the centres, at several times the work

_TRIAL_ROWS = 3_000  # a trial trains on at most this many
_TRIAL_VERDICTS = 300  # it takes up to three folds, to have this many validation rows, counted for each class
_TRIAL_CLASSES = 10
_SMALL = 1_500  # rows × programs, up to which the runner-up among the γ gets all folds too

# A path costs about rows² × centres, and one fit far less. Beyond this many rows, only short windows are followed.
MAX_WHOLE_ROWS = 4_000
_RUNG, _FINE_RUNG = 4.0, 1.5  # the factor between windows; the second where the model's size is to be chosen
_RUNG_WIDTH = 1.01
# With more centres than this, a rung costs more than all before it. So it is short, and must bring a clear gain.
_MANY_CENTRES, _SHORT_RUNG = 200, 2.0


class Searched(NamedTuple):
    """What tuning did with one γ and C."""

    gamma: float
    C: float
    lam_low: float
    lam_high: float
    folds: int
    rows: int  # the most that a fit was trained on
    complete: bool  # whether `cv_results_` has every λ between the bounds
    stopped: str  # why it went no further


class Table(NamedTuple):
    """Exact steps of one path: the centres in the first column, and a fold's score in each of the others."""

    window: Window
    steps: Steps
    bases: list[list[Ints]]  # at its low end, for all rows and then for each fold

    @property
    def centres(self) -> float:
        """At its low end."""
        return float(self.steps.values[0, 0])


@dataclass
class _Candidate:
    """One γ and C, and how far its search has come."""

    whole: Window
    trials: list[Trial] = field(default_factory=list)
    trial_loss: float = np.inf
    tables: list[Table] = field(default_factory=list)  # from the highest λ down
    marks: Floats = field(default_factory=lambda: np.zeros(0))
    losses: Floats = field(default_factory=lambda: np.zeros(0))  # at the marks, over the folds and programs
    stopped: str | None = None

    @property
    def gain(self) -> float:
        """The share of the empty model's loss that the trials removed."""
        return _gain(self.trials)

    @property
    def trial_ends(self) -> Floats:
        return self.whole.marks[[len(trial.losses) - 1 for trial in self.trials]]

    def add(self, window: Window, curves: Sequence[Curve]) -> None:
        steps = side_by_side([curve.steps for curve in curves])
        if self.tables and self.tables[-1].window.low == window.high:
            steps = steps.followed_by(self.tables.pop().steps)
        self.tables.append(Table(window, steps, [curve.bases for curve in curves]))
        self.marks = np.append(self.marks, window.marks)
        self.losses = np.append(self.losses, np.mean([curve.losses for curve in curves[1:]], axis=0))
        if window.is_overshot(self.tables[-1].centres):
            self.stopped = "too many centres"
        elif steps.knots[0] > window.low * (1 + 1e-6):
            self.stopped = "too many centres" if window.max_centres < np.inf else "kernel nearly singular"
        elif window.low <= self.whole.low:
            self.stopped = "reached the bound"
        elif self._costly_rung_gained_little():
            self.stopped = "little gain from more centres"
        elif not self._score_still_rises():
            self.stopped = reason_to_stop(self.marks, self.losses)

    def _costly_rung_gained_little(self) -> bool:
        if len(self.tables) == 1 or self.tables[-2].centres <= _MANY_CENTRES:
            return False
        earlier = self.losses[: -len(self.tables[-1].window.marks)]
        return bool(self.losses[-1] > (1 - _CLEAR_GAIN) * earlier.min())

    def _score_still_rises(self) -> bool:
        """Whether the best score so far lies at the very end of a path without gaps."""
        steps = self.tables[-1].steps
        scores, at_end = np.nan_to_num(steps.values[:, 1:].mean(axis=1)), steps.knots[1:] < 1.1 * steps.knots[0]
        return len(self.tables) == 1 and scores[at_end].max(initial=-np.inf) > scores[~at_end].max(initial=-np.inf)


class Search:
    """`sizes_matter`: the choice will weigh the number of centres, which a trial does not."""

    def __init__(self, validation: CrossValidation, sizes_matter: bool, n_jobs: int | None) -> None:
        self._validation, self._sizes_matter, self._n_jobs = validation, sizes_matter, n_jobs
        self._work, self._data = Work(validation.run), validation.data
        self._rows = int(np.count_nonzero(self._data.weight))
        self._has_gaps = self._rows > MAX_WHOLE_ROWS
        self._candidates: list[_Candidate] = []

    def run(self, paths: Sequence[Window], vary_gamma: bool) -> list[Table]:
        """Search these paths or, if `vary_gamma`, those that do best with multiples of their γ."""
        if vary_gamma:
            for path in paths:
                self._screen(path)
        else:
            self._try(paths, skip=paths[0].required or self._has_gaps)
        while active := [candidate for candidate in self._candidates if not candidate.stopped]:
            self._advance(active)
        return [table for candidate in self._candidates for table in reversed(candidate.tables)]

    def gain(self, paths: Sequence[Window], vary_gamma: bool) -> float:
        """The largest share of the empty model's loss on the smallest class that a first look removes."""
        factors = _FIRST_FACTORS if vary_gamma else [1.0]
        tried = self._try([_scaled(path, factor) for path in paths for factor in factors])
        programs = min(len(self._data.positives), _TRIAL_CLASSES)  # each fold's trials run from the largest class down
        return max(_gain(candidate.trials[programs - 1 :: programs]) for candidate in tried)

    def searched(self) -> tuple[Searched, ...]:
        return tuple(map(self._describe, self._candidates))

    def held_out_decisions(self, table: Table, lam: float) -> Floats:
        """The decision values at `lam` of each fold's validation rows, one fold after another."""
        tasks = [(CrossValidation.decisions, table.window, lam, k, bases) for k, bases in enumerate(table.bases[1:])]
        return np.concatenate(self._work.spread("Calibrating the probabilities", tasks, self._n_jobs, "threads"))

    def _screen(self, path: Window) -> None:
        tried = self._try([_scaled(path, factor) for factor in _FIRST_FACTORS])
        for factor in _NARROWER_FACTORS:
            if not (self._narrower_may_help(tried) or (self._sizes_matter and factor == _NARROWER_FACTORS[0])):
                break
            tried += self._try([_scaled(path, factor)])
        if not self._sizes_matter:
            small = len(self._data.X) * len(self._data.positives) <= _SMALL
            for candidate in sorted(tried, key=lambda candidate: candidate.trial_loss)[2 if small else 1 :]:
                candidate.stopped = "behind on the first folds"

    def _narrower_may_help(self, tried: list[_Candidate]) -> bool:
        *wider, last = tried
        if len(tried) > len(_FIRST_FACTORS) and max(trial.centres for trial in last.trials) > _FEW_CENTRES:
            return False
        if not last.whole.required and max(candidate.gain for candidate in tried) < _LITTLE_LEARNED:
            return True
        return last.trial_loss < (1 - _CLEAR_GAIN) * min(candidate.trial_loss for candidate in wider)

    def _try(self, paths: Sequence[Window], skip: bool = False) -> list[_Candidate]:
        candidates = [_Candidate(path) for path in paths]
        self._candidates += candidates
        if not skip:
            positives = sorted(self._data.positives, key=lambda code: -self._data.totals[code])[:_TRIAL_CLASSES]
            each = [(k, positive) for k in range(len(self._validation.trial_folds)) for positive in positives]
            tasks = [(CrossValidation.trial, path, *task) for path in paths for task in each]
            trials = self._work.spread("Trying each gamma", tasks, self._n_jobs, "threads")
            for at, candidate in enumerate(candidates):
                candidate.trials = trials[at * len(each) : (at + 1) * len(each)]
                candidate.trial_loss = self._trial_loss(candidate.trials, positives)
        return candidates

    def _trial_loss(self, trials: list[Trial], positives: list[int]) -> float:
        """The hinge loss. Among several classes only the order of the decisions counts, so there the log loss."""
        rows = np.concatenate([sample.test for sample in self._validation.trial_folds])
        is_of = self._data.codes[rows, None] == positives
        kept, count = is_of.any(axis=1), len(positives)
        if count == 1 or not kept.any():
            return float(np.mean([trial.losses.min() for trial in trials]))
        by_class = [np.concatenate([trial.decisions for trial in trials[at::count]]) for at in range(count)]
        decisions, weight = np.transpose(by_class)[kept], self._data.weight[rows[kept]]
        chances = calibrate(decisions, is_of[kept].argmax(axis=1), weight, count).probabilities(decisions)
        return float(np.average(-np.log(chances[is_of[kept]]), weights=weight))

    def _advance(self, active: list[_Candidate]) -> None:
        """Follow the next window of each candidate, on all rows and in every fold."""
        folds, windows = [None, *range(len(self._validation.folds))], list(map(self._next_window, active))
        tasks = [
            (CrossValidation.curve, window, k, candidate.tables[-1].bases[at] if candidate.tables else None)
            for candidate, window in zip(active, windows, strict=True)
            for at, k in enumerate(folds)
        ]
        curves = self._work.spread("Cross-validating", tasks, self._n_jobs, "threads")
        for at, (candidate, window) in enumerate(zip(active, windows, strict=True)):
            candidate.add(window, curves[at * len(folds) : (at + 1) * len(folds)])

    def _next_window(self, candidate: _Candidate) -> Window:
        whole = candidate.whole
        if whole.required:
            return whole
        reached = candidate.tables[-1].window.low if candidate.tables else whole.high
        if not self._has_gaps:
            low = reached / 2 if candidate.tables else float(np.median(candidate.trial_ends))
            return replace(whole, low=max(low, whole.low), high=reached)
        costly = candidate.tables and candidate.tables[-1].centres > _MANY_CENTRES
        rung = _FINE_RUNG if self._sizes_matter else _SHORT_RUNG if costly else _RUNG
        low = max(reached / (rung if candidate.tables else _RUNG_WIDTH), whole.low)
        return replace(whole, low=low, high=min(low * _RUNG_WIDTH, reached))

    def _describe(self, candidate: _Candidate) -> Searched:
        whole, tables = candidate.whole, candidate.tables
        if tables:
            low, folds, rows = tables[-1].steps.knots[0], self._validation.folds, self._rows
        else:
            low, folds = candidate.trial_ends.min(), self._validation.trial_folds
            rows = max(len(fold.train) for fold in folds)
        facts = float(low), whole.high, len(folds), rows, len(tables) == 1, str(candidate.stopped)
        return Searched(whole.kernel.gamma, whole.C, *facts)


def trial_folds(folds: Sequence[Fold], programs: int, weight: Floats) -> list[Fold]:
    """The first folds, with their training rows thinned out if there are very many."""
    verdicts = np.cumsum([len(fold.test) * programs for fold in folds[:3]])
    rng, samples = np.random.default_rng(0), []
    for train, test in folds[: min(int(np.searchsorted(verdicts, _TRIAL_VERDICTS)) + 1, 3)]:
        kept = [rng.permutation(rows[weight[rows] > 0])[:_TRIAL_ROWS] for rows in (train, test)]
        samples.append(Fold(*kept))
    return samples


def _gain(trials: Sequence[Trial]) -> float:
    least, empty = np.sum([(trial.losses.min(), trial.losses[0]) for trial in trials], axis=0)
    return float(1 - least / empty) if empty else 0.0


def _scaled(path: Window, factor: float) -> Window:
    kernel: Kernel = replace(path.kernel, gamma=factor * path.kernel.gamma)
    return replace(path, kernel=kernel)

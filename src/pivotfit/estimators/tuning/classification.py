"""The tasks of tuning a classifier: a fold's score, or the number of centres, as an exact step function of λ."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.classes import KernelClassifier, Labelled
from pivotfit.estimators.tuning import class_paths
from pivotfit.estimators.tuning.class_paths import Run, Window
from pivotfit.estimators.tuning.curves import Steps
from pivotfit.estimators.tuning.folds import Fold
from pivotfit.estimators.tuning.scoring import Answers, Scorer
from pivotfit.estimators.tuning.stopping import reason_to_stop


class Trial(NamedTuple):
    """A first look at one program on one fold."""

    losses: Floats  # at the marks that it reached
    centres: int  # at the last of them
    decisions: Floats  # of the validation rows, where the loss was least


class Curve(NamedTuple):
    steps: Steps  # which may end above the window's `low`
    losses: Floats  # at the window's marks, the mean over the programs
    bases: list[Ints]  # each program's last


@dataclass(frozen=True)
class CrossValidation:
    """What every task needs. A task names its fold by number, so that the fold's rows travel once, with the data."""

    data: Labelled
    folds: Sequence[Fold]
    trial_folds: Sequence[Fold]
    scorer: Scorer
    template: KernelClassifier  # of the models that a scorer is shown

    def run(self, task: Callable[..., Any], *arguments: Any) -> Any:
        """`task` is one of the methods below."""
        return task(self, *arguments)

    def trial(self, window: Window, k: int, positive: int) -> Trial:
        """Follow one class's path on the kth trial fold, for as long as that helps."""
        held_out, marks = _HeldOut(self, self.trial_folds[k], window), window.marks
        noted: list[tuple[int, Floats]] = []
        for run in class_paths.follow(held_out.training, positive, window, None):
            decisions = held_out.judge(positive, run)
            for at in run.holding(marks[len(noted) :]):
                noted.append((int(np.count_nonzero(run.models.coefficients[at])), decisions[at].copy()))
                losses = np.array(held_out.losses[positive][: len(noted)])
                trial = Trial(losses, noted[-1][0], noted[losses.argmin()][1])
                if not window.required and reason_to_stop(marks, losses):
                    return trial
        return trial

    def curve(self, window: Window, k: int | None, bases: list[Ints] | None) -> Curve:
        """The score of fold k; for None, the number of centres of the model on all rows."""
        held_out = None if k is None else _HeldOut(self, self.folds[k], window)
        data, last = self.data if held_out is None else held_out.training, {}

        def follow(at: int, positive: int) -> Iterator[Run]:
            for run in class_paths.follow(data, positive, window, bases[at] if bases else None):
                last[positive] = run
                yield run

        paths: list[Iterable[Run]] = [follow(*each) for each in enumerate(data.positives)]
        if len(paths) > 1:  # a simplex is large, so the classes take turns and only their models are kept
            paths = [list(path) for path in paths]
        ends, values = class_paths.centres(paths) if held_out is None else held_out.scores(paths)
        steps = Steps.falling(window.high, ends, values, low=max(run.ends[-1] for run in last.values()))
        return Curve(steps, held_out.mean_losses() if held_out else np.zeros(0), [run.basis for run in last.values()])

    def decisions(self, window: Window, lam: float, k: int, bases: list[Ints]) -> Floats:
        """(rows, programs): the decision values of fold k's model on its validation rows."""
        return self.data.held_out(window.kernel, lam, window.C, self.folds[k], bases)


class _HeldOut:
    """One fold's validation rows, which judge the models of one window."""

    def __init__(self, validation: CrossValidation, fold: Fold, window: Window) -> None:
        data = validation.data
        self.training, self._kernel, self._marks = data.only(fold.train), window.kernel, window.marks
        self._X, self._codes, self._weight = data.X[fold.test], data.codes[fold.test], data.weight[fold.test]
        self._scorer, self._template = validation.scorer.on(fold.test), validation.template
        self.losses: dict[int, list[float]] = {positive: [] for positive in data.positives}

    def judge(self, positive: int, run: Run) -> Floats:
        """The decision values, (models, rows), of a path's next run. Its hinge loss at the marks joins `losses`."""
        tie_break = self.training.tie_breaks[self.training.positives.index(positive)]
        decisions: Floats = self.training.decisions(self._kernel, run.models, self._X).T + tie_break
        at_marks = decisions[run.holding(self._marks[len(self.losses[positive]) :])]
        margins = np.where(self._codes == positive, at_marks, -at_marks)
        self.losses[positive].extend(np.maximum(1 - margins, 0) @ self._loss_weights(positive))
        return decisions

    def mean_losses(self) -> Floats:
        """At each mark, with 0 for a path that ended above it."""
        return np.asarray(np.mean([np.pad(own, (0, len(self._marks) - len(own))) for own in self.losses.values()], 0))

    def scores(self, paths: Sequence[Iterable[Run]]) -> tuple[Floats, Floats]:
        """Descending values of λ, and the score down to each."""
        parts = []
        if len(paths) == 1:
            for run in paths[0]:
                decisions = self.judge(1, run)
                parts.append(self._scored([[run]], run.ends, (decisions > 0).astype(np.int8), decisions))
        else:
            judged = [self._judged(code, path) for code, path in enumerate(paths)]
            parts = [self._scored(paths, *part, None) for part in class_paths.predictions(paths, judged)]
        ends, scores = map(np.concatenate, zip(*parts, strict=True))
        return ends, scores

    def _judged(self, positive: int, path: Iterable[Run]) -> Iterator[Floats]:
        return (self.judge(positive, run) for run in path)

    def _scored(
        self, paths: Sequence[Iterable[Run]], ends: Floats, predicted: Any, decisions: Floats | None
    ) -> tuple[Floats, Floats]:
        def model(at: int) -> KernelClassifier:
            return self._template._with(self._kernel, class_paths.models_at(paths, ends[at]), self.training)

        return ends, self._scorer.scores(Answers(predicted, decisions, model))

    def _loss_weights(self, positive: int) -> Floats:
        """A score other than accuracy can gain from a rare class where the plain loss does not, so that is balanced."""
        weight, own = self._weight, self._codes == positive
        if self._scorer.scoring != "accuracy" and weight[own].any() and weight[~own].any():
            weight = weight / np.where(own, weight[own].sum(), weight[~own].sum())
        return np.asarray(weight / weight.sum())

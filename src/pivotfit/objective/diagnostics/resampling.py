"""Fitting again on parts of the answers: the bootstrap, and held-out agreement. A question is never split."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from scipy.special import ndtri

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, SolverError
from pivotfit.objective.diagnostics.binomial import at_most
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.fit import hits
from pivotfit.progress import listening
from pivotfit.spreading import Work

Refit: TypeAlias = Callable[[Evidence], Floats]
# Questions, and who is taken to have answered each. An expert who is drawn twice counts as two.
Part: TypeAlias = tuple[Ints, Ints]

RESAMPLES = 100
FOLDS = 5

# Larger panels are resampled, and cross-validated, at about these numbers of questions.
_RESAMPLE_SIZE, _VALIDATION_SIZE = 2_000, 20_000
# Whole experts are resampled where the panel is as good as this many who each gave as many answers.
_MANY_EXPERTS = 20


@dataclass(frozen=True)
class HeldOut:
    """For each decisive question, whether its winner is picked: 1, 0, or a fraction where scores tie."""

    learned: Floats  # by a fit that did not see it
    equal: Floats  # by equal weights
    chance: Floats  # by guessing
    rows: Ints  # of the answers that were tested, a question at a time
    utilities: Floats  # for each of those, the score difference by a fit that did not see it, in the logit's units

    @property
    def p_value(self) -> float:
        """Of the two-sided sign test that the fit does no better than guessing."""
        n = len(self.learned)
        return min(1.0, 2 * float(at_most(n - self.learned.sum(), n, 1 - self.chance.mean())))

    @property
    def beats_equal(self) -> bool:
        """By a one-sided paired test at 5%."""
        gain = self.learned - self.equal
        return bool(gain.mean() > ndtri(0.95) * gain.std(ddof=1) / np.sqrt(len(gain)))


def answers_needed(evidence: Evidence) -> int:
    """How many more it takes before the answers can be said to rank the items."""
    n_weights = int(np.count_nonzero(evidence.spread()))
    if n_weights < 2:
        return 0
    first = evidence.starts[:-1]
    grades = evidence.grade[first][np.logical_or.reduceat(evidence.diff.any(axis=1), first)]
    return max(2 * n_weights + 5 - len(grades), 5 - int(np.count_nonzero(grades)), 0)


def has_many_experts(evidence: Evidence) -> bool:
    """If so they stand for others like them, and intervals allow for who happened to be asked."""
    counts = np.bincount(evidence.expert[evidence.starts[:-1]])
    return bool(counts.sum() ** 2 >= _MANY_EXPERTS * (counts**2).sum())


def bootstrap(
    evidence: Evidence,
    weights: Floats,
    refit: Refit,
    n_jobs: int | None,
    rng: np.random.Generator,
    widening: float = 1.0,
) -> Floats:
    """(resamples, T) weights that the answers could as well have given.

    A `widening` multiplies their variance, and may take some under 0.
    A resample that has no fit gets shares at random.
    A resample of m questions out of N varies √(N/m) times too much, so its distance from `weights` is divided by that.
    """
    spread = evidence.spread()
    parts, fraction = _resamples(evidence, rng)
    draws = _normalised(rng.exponential(size=(RESAMPLES, len(spread))) * (spread > 0))
    refits = Work(_refit, refit, evidence).spread("Resampling the answers", parts, n_jobs)
    for draw, found in zip(draws, refits, strict=True):
        if found is not None:
            draw[:] = _normalised(found * spread)
    centre = _normalised(weights * spread)
    mean = draws.mean(axis=0)
    moves = mean - centre + np.sqrt(widening) * (draws - mean)
    shares: Floats = centre + np.sqrt(fraction) * moves
    weights = shares / np.where(spread > 0, spread, 1.0)
    return np.asarray(weights / np.abs(weights).sum(axis=1, keepdims=True))


def held_out_agreement(
    evidence: Evidence, equal: Floats, refit: Refit, n_jobs: int | None, rng: np.random.Generator
) -> HeldOut | None:
    """By cross-validation, beside the weights `equal`; None with fewer decisive questions than folds."""
    questions = rng.permutation(evidence.order)[:_VALIDATION_SIZE]
    tested = evidence.take(rows := evidence.rows_of(questions))
    first = tested.starts[:-1]
    if np.count_nonzero(tested.grade[first]) < FOLDS:
        return None
    fold = np.arange(len(questions)) % FOLDS
    parts = [(questions[fold != k], tested.expert[first][fold != k]) for k in range(FOLDS)]
    predicted = np.zeros(len(tested))
    for k, weights in enumerate(Work(_refit, refit, evidence).spread("Testing on held-out answers", parts, n_jobs)):
        if weights is not None:
            own = fold[tested.question] == k
            predicted[own] = tested.diff[own] @ weights
    learned, by_equal, chance = (hits(delta, tested) for delta in (predicted, tested.diff @ equal, 0 * predicted))
    return HeldOut(learned, by_equal, chance, rows, predicted)


def _resamples(evidence: Evidence, rng: np.random.Generator) -> tuple[list[Part], float]:
    """The resamples, and their size as a fraction of the panel."""
    order, expert = evidence.order, evidence.expert[evidence.starts[:-1]]
    counts = np.bincount(expert)
    counts = counts[counts > 0]
    size = max(_RESAMPLE_SIZE, 50 * evidence.diff.shape[1])
    if not has_many_experts(evidence) or _MANY_EXPERTS * counts.mean() > _VALIDATION_SIZE:
        drawn = np.array([rng.choice(order, min(size, len(order))) for _ in range(RESAMPLES)])
        return [(questions, expert[questions]) for questions in drawn], drawn.shape[1] / len(order)
    # One expert's answers are alike, so resampling them one by one would overstate how much a large panel has said.
    questions_of = np.split(order, np.cumsum(counts)[:-1])
    n_drawn = min(max(round(size / counts.mean()), _MANY_EXPERTS), len(counts))
    parts = [
        (np.concatenate([questions_of[who] for who in experts]), np.repeat(np.arange(n_drawn), counts[experts]))
        for experts in rng.integers(len(counts), size=(RESAMPLES, n_drawn))
    ]
    return parts, n_drawn / len(counts)


def _refit(refit: Refit, evidence: Evidence, questions: Ints, expert: Ints) -> Floats | None:
    """The weights for a part, or None where it gives no objective."""
    present, expert = np.unique(expert, return_inverse=True)
    part = evidence.take(evidence.rows_of(questions))
    try:
        with listening(None):
            return refit(replace(part, expert=expert[part.question], n_experts=len(present)))
    except (InputError, SolverError, np.linalg.LinAlgError):
        return None


def _normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))

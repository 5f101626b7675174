"""The options by name: how often each is chosen, and the baseline of always picking the most popular one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from pivotfit.arrays import Floats, Ints
from pivotfit.objective.choices.prediction import chances
from pivotfit.objective.diagnostics.resampling import FOLDS
from pivotfit.objective.fit import hits
from pivotfit.objective.study import Study
from pivotfit.standard_error import standard_error


class Popular(NamedTuple):
    """Always picking the most popular option on offer, judged on the same unseen answers as the objective.

    Attributes:
        option: The most popular of all.
        agreement: The share of those answers that it predicts rightly.
        is_beaten: Whether the objective does better, by a one-sided paired test at 5%.
    """

    option: str
    agreement: float
    is_beaten: bool


class OptionShare(NamedTuple):
    """An option's share of the first choices, of the logit's chances, and of the questions in which it scores best."""

    chosen: float
    predicted: float | None
    scores_best: float


def popular_baseline(study: Study) -> Popular | None:
    """None unless the same options come up again under their names."""
    if (named := _named_options(study)) is None or (held_out := study.held_out) is None:
        return None
    (names, option), answers, rows = named, study.comparisons, held_out.rows
    tested, left, right = study.evidence.take(rows), option[answers.left[rows]], option[answers.right[rows]]
    winner, loser = np.where(tested.grade < 0, (right, left), (left, right))

    def popularity(pairs: NDArray[np.bool_]) -> Floats:
        wins, losses = (np.bincount(own[pairs & (tested.grade != 0)], minlength=len(names)) for own in (winner, loser))
        return np.asarray((wins + 1) / (wins + losses + 2))

    fold = tested.question % FOLDS
    by_fold = np.array([popularity(fold != k) for k in range(FOLDS)])
    right_picks = hits(by_fold[fold, left] - by_fold[fold, right], tested)
    gain = held_out.learned - right_picks
    is_beaten = gain.mean() > ndtri(0.95) * standard_error(gain)
    return Popular(str(names[popularity(fold >= 0).argmax()]), float(right_picks.mean()), bool(is_beaten))


def option_shares(study: Study) -> dict[str, OptionShare]:
    """Over the decisive questions, with the most chosen option first. Empty unless the options have names."""
    if (named := _named_options(study)) is None:
        return {}
    (names, option), answers, evidence = named, study.comparisons, study.evidence
    first = evidence.starts[:-1]
    decisive = first[evidence.grade[first] != 0]
    shown = np.column_stack([np.tile(evidence.question, 2), np.r_[answers.left, answers.right]])
    question, item = np.unique(shown[np.tile(evidence.grade != 0, 2)], axis=0).T
    winners = np.where(evidence.grade < 0, answers.right, answers.left)[decisive]

    def shares(items: Ints, amounts: Floats | None = None) -> list[float]:
        return list((np.bincount(option[items], amounts, len(names)) / len(decisive)).tolist())

    predicted = chances(study.scores[item] / study.fit.noise, question)
    best = np.zeros(question.max() + 1)
    np.maximum.at(best, question, predicted)
    is_best = 1.0 * (predicted == best[question])
    columns = (
        shares(winners),
        shares(item, predicted) if study.method == "logit" else [None] * len(names),
        shares(item, is_best / np.bincount(question, is_best)[question]),
    )
    found = {str(name): OptionShare(*own) for name, *own in zip(names, *columns, strict=True)}  # type: ignore[arg-type]
    return dict(sorted(found.items(), key=lambda entry: -entry[1].chosen))


def _named_options(study: Study) -> tuple[NDArray[np.str_], Ints] | None:
    """The different names, and each item's index among them."""
    if (names := study.items.option_names) is None:
        return None
    different, option = np.unique(names.astype(str), return_inverse=True)
    return (different, option) if 2 * len(different) <= len(names) else None

"""What a model says of rows whose truth is known, and the scores that follow, each with its interval.

Rows of one group, or of one stretch of time, err together. So the intervals count each such cluster as one draw.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, final

import numpy as np
from scipy import stats
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.metrics import get_scorer, r2_score

from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.estimators.fitted import Examples
from pivotfit.estimators.tuning.folds import clusters
from pivotfit.tables.features import Rows

LEVEL = 0.95
_RESAMPLES = 300
_ON_THE_LINE = 1e-9  # a residual under this share of the typical target is that of a row which the model passes through

# "given" rows come from the user, who alone knows whether the model saw them.
Kind = Literal["test", "out-of-fold", "given", "training"]


class Score(NamedTuple):
    value: float
    low: float
    high: float


@final
@dataclass(frozen=True, eq=False)
class Judgement:
    kind: Kind
    rows: Rows
    predictions: Any  # (rows,), or (rows, quantiles)
    classes: Any = None
    decisions: Floats | None = None  # (rows, classes); the highest wins
    probabilities: Floats | None = None

    @classmethod
    def of(cls, kind: Kind, estimator: Any, examples: Examples, classes: Any = None) -> Self:
        """A fold's model may lack some of the `classes`, which it then never predicts."""
        rows, X = examples
        if not is_classifier(estimator):
            return cls(kind, rows, estimator.predict(X))
        classes = estimator.classes_ if classes is None else classes
        known, own = np.searchsorted(classes, estimator.classes_), estimator.decision_function(X)
        decisions, probabilities = np.full((len(rows), len(classes)), own.min(initial=0) - 1), None
        decisions[:, known] = own if own.ndim == 2 else np.c_[np.zeros(len(own)), own]
        if hasattr(estimator, "predict_proba"):
            probabilities = np.zeros(decisions.shape)
            probabilities[:, known] = estimator.predict_proba(X)
        return cls(kind, rows, classes[decisions.argmax(axis=1)], classes, decisions, probabilities)

    @classmethod
    def joined(cls, parts: list[Self], rows: Rows) -> Self:
        """The folds' judgements as one; `rows` are theirs, one fold after another."""

        def whole(name: str) -> Any:
            each = [getattr(part, name) for part in parts]
            return None if any(own is None for own in each) else np.concatenate(each)

        first = parts[0]
        return cls(first.kind, rows, whole("predictions"), first.classes, whole("decisions"), whole("probabilities"))

    @property
    def y(self) -> Any:
        return self.rows.target

    @cached_property
    def clusters(self) -> Ints | None:
        return clusters(self.rows.groups, self.rows.times, len(self.rows))

    @property
    def draws(self) -> int:
        """How many independent pieces of evidence the rows are."""
        return len(self.rows) if self.clusters is None else len(np.unique(self.clusters))

    def share(self, hits: Bools, among: Bools | None = None) -> Score:
        """Wilson's interval, for as many independent rows as the clusters are worth."""
        among = np.ones(len(hits), bool) if among is None else among
        share, count, z = float(hits[among].mean()), float(among.sum()), stats.norm.ppf((1 + LEVEL) / 2)
        if self.clusters is not None:
            reach, groups = self._reach(among * (hits - share) / count), len(np.unique(self.clusters[among]))
            count = float(np.clip(share * (1 - share) * (z / reach) ** 2 if reach > 1e-12 else groups, 1, count))
        middle, half = share + z**2 / 2 / count, z * np.sqrt((share * (1 - share) + z**2 / 4 / count) / count)
        low, high = np.clip(np.array([middle - half, middle + half]) / (1 + z**2 / count), 0, 1)
        return Score(share, float(low), float(high))

    def _reach(self, influence: Floats) -> float:
        """Half of Student's interval for an estimate whose error is the sum of the rows' `influence`."""
        if self.clusters is not None:
            influence = np.bincount(np.unique(self.clusters, return_inverse=True)[1], influence).astype(np.float64)
        if (count := len(influence)) < 2:
            return np.inf
        return float(stats.t.ppf((1 + LEVEL) / 2, count - 1) * np.sqrt(influence @ influence * count / (count - 1)))

    # Of a classifier

    @cached_property
    def codes(self) -> Ints:
        return np.asarray(np.searchsorted(self.classes, self.y))

    @cached_property
    def confusion(self) -> Ints:
        """[true class, predicted class]"""
        count = len(self.classes)
        cells = self.codes * count + np.searchsorted(self.classes, self.predictions)
        return np.bincount(cells, minlength=count**2).reshape(count, count)

    @cached_property
    def accuracy(self) -> Score:
        return self.share(self.predictions == self.y)

    @property
    def recalls(self) -> Floats:
        """NaN for a class that has none of the rows."""
        with np.errstate(invalid="ignore"):
            return np.asarray(self.confusion.diagonal() / self.confusion.sum(axis=1))

    def ranking(self, code: int) -> Floats:
        """For each row, a number that rises with the model's belief in this class."""
        if self.probabilities is not None:
            return self.probabilities[:, code]
        decisions = np.asarray(self.decisions)
        return np.asarray(decisions[:, code] - np.delete(decisions, code, axis=1).max(axis=1))

    def roc_auc(self, code: int) -> Score | None:
        """Of this class against the rest, with DeLong's interval on a logit axis. None if either has no rows."""
        own, ranking = self.codes == code, self.ranking(code)
        if own.all() or not own.any():
            return None
        won = stats.rankdata(ranking)  # becomes the share of its pairs with the other side that are in order
        won[own] = (won[own] - stats.rankdata(ranking[own])) / (~own).sum()
        won[~own] = 1 - (won[~own] - stats.rankdata(ranking[~own])) / own.sum()
        area, fewer = float(won[own].mean()), min(own.sum(), (~own).sum())
        if not 0 < area < 1 or fewer < 2:  # no spread is seen, so the smaller side is taken as so many trials
            trials = stats.binomtest(round(area * fewer), int(fewer)).proportion_ci(LEVEL, "wilson")
            return Score(area, min(float(trials.low), area), max(float(trials.high), area))
        reach = self._reach((won - area) / np.where(own, own.sum(), (~own).sum())) / (area * (1 - area))
        return Score(area, *expit(logit(area) + np.array([-reach, reach])).tolist())

    def scored(self, scoring: Any, seed: int) -> Score | None:
        """Any scorer's value, with a bootstrap interval. None unless the rows have every class."""
        if not self.confusion.any(axis=1).all():
            return None
        scorer, answers, random = get_scorer(scoring), _Answers(self), np.random.default_rng(seed)
        parts = self.codes if self.clusters is None else self.clusters
        members = np.split(np.argsort(parts, kind="stable"), np.cumsum(np.unique(parts, return_counts=True)[1])[:-1])
        draws = []
        for _ in range(_RESAMPLES):
            if self.clusters is None:  # within each class
                rows = np.concatenate([random.choice(own, len(own)) for own in members])
            else:
                rows = np.concatenate([members[at] for at in random.integers(len(members), size=len(members))])
            if np.bincount(self.codes[rows], minlength=len(self.classes)).all():
                draws.append(scorer(answers, rows, self.y[rows]))
        low, high = np.quantile(draws or [np.nan], [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        return Score(float(scorer(answers, np.arange(len(self.y)), self.y)), float(low), float(high))

    # Of a regression

    def column(self, place: int) -> Self:
        """Of one among several quantiles."""
        return type(self)(self.kind, self.rows, self.predictions[:, place])

    @property
    def residuals(self) -> Floats:
        return np.asarray(self.y - self.predictions)

    @property
    def error(self) -> Score:
        """The mean absolute error. Its interval is on a log axis, since errors are positive and skewed."""
        sizes = np.abs(self.residuals)
        mean = float(sizes.mean())
        with np.errstate(over="ignore"):
            factor = np.exp(self._reach((sizes - mean) / len(sizes)) / (mean or 1.0))
        return Score(mean, float(mean / factor), float(mean * factor if mean else 0.0))

    @property
    def r_squared(self) -> float | None:
        return float(r2_score(self.y, self.predictions)) if np.ptp(self.y) else None

    @property
    def share_below(self) -> Score:
        """Of the rows at or below their prediction."""
        return self.share(self.residuals <= self._rounding)

    @property
    def coverage(self) -> Score:
        """The share of the rows from the least to the greatest of their predicted quantiles."""
        low, high = self.predictions.min(axis=1), self.predictions.max(axis=1)
        return self.share((self.y >= low - self._rounding) & (self.y <= high + self._rounding))

    @property
    def _rounding(self) -> Floats:
        sizes = np.abs(self.y)
        return np.asarray(_ON_THE_LINE * np.maximum(sizes, np.median(sizes)))


class _Answers(ClassifierMixin, BaseEstimator):
    """Stands in for a model before a scorer. It takes row numbers, so that no resample asks the model again."""

    def __init__(self, judgement: Judgement) -> None:
        self.judgement, self.classes_ = judgement, judgement.classes

    def predict(self, rows: Ints) -> Any:
        return self.judgement.predictions[rows]

    def decision_function(self, rows: Ints) -> Floats:
        decisions = np.asarray(self.judgement.decisions)[rows]
        return decisions[:, 1] - decisions[:, 0] if len(self.classes_) == 2 else decisions

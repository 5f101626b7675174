"""How well a classifier does on one set of rows: its score with an interval, and what it takes each class for."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer
from sklearn.utils import resample

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.classes import KernelClassifier
from pivotfit.reports.kernel.model import Table
from pivotfit.reports.shared.cells import percent

LEVEL = 0.95
_RESAMPLES = 300


@dataclass(frozen=True)
class Confusion:
    rows: Literal["test", "out-of-fold", "training"]
    classes: NDArray[Any]
    matrix: Ints  # [true class, predicted class]
    largest: int  # the class with most training rows

    @classmethod
    def of(
        cls,
        rows: Literal["test", "out-of-fold", "training"],
        true: NDArray[Any],
        predicted: NDArray[Any],
        training: NDArray[Any],
    ) -> Self:
        """From three arrays of labels."""
        classes, counts = np.unique(training, return_counts=True)
        matrix = np.zeros((len(classes), len(classes)), np.int64)
        np.add.at(matrix, (np.searchsorted(classes, true), np.searchsorted(classes, predicted)), 1)
        return cls(rows, classes, matrix, int(counts.argmax()))

    @property
    def count(self) -> int:
        return int(self.matrix.sum())

    @property
    def accuracy(self) -> float:
        return int(self.matrix.trace()) / self.count

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, for the accuracy. It holds only for test rows."""
        low, high = binomtest(int(self.matrix.trace()), self.count).proportion_ci(LEVEL, "wilson")
        return float(low), float(high)

    @property
    def guessing(self) -> float:
        """The accuracy of always guessing the largest class."""
        return int(self.matrix[self.largest].sum()) / self.count

    @property
    def recalls(self) -> Floats:
        """NaN for a class that has none of the rows."""
        with np.errstate(invalid="ignore"):
            return np.asarray(self.matrix.diagonal() / self.matrix.sum(axis=1))

    def table(self, most_columns: int) -> Table:
        """A row for each true class. Too many classes for a column each get their commonest error instead."""
        names, errors = list(map(str, self.classes)), self.matrix - np.diag(self.matrix.diagonal())
        header, counts = [f"As {name}" for name in names], self.matrix.tolist()
        if len(names) > most_columns:
            header = ["Errors", "Most often taken for"]
            counts = [[row.sum(), f"{names[row.argmax()]} ({row.max()})" if row.any() else ""] for row in errors]
        lines = zip(names, self.matrix.sum(axis=1), self.recalls, counts, strict=True)
        return ["Class", "Rows", "Recall", *header], [
            [name, n, percent(recall), *row] for name, n, recall, row in lines
        ]


def score_interval(
    model: KernelClassifier, scoring: str, X: Floats, y: NDArray[Any], seed: int
) -> tuple[float, float, float]:
    """Any scorer's value on test rows, and the ends of its interval, from resampling the rows within each class."""
    scorer, answers, every = get_scorer(scoring), _Answers(model, X), np.arange(len(y))
    random = np.random.RandomState(seed)
    draws = (resample(every, stratify=y, random_state=random) for _ in range(_RESAMPLES))
    low, high = np.quantile([scorer(answers, rows, y[rows]) for rows in draws], [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(scorer(answers, every, y)), float(low), float(high)


class _Answers(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Stands in for a model before a scorer. It takes row numbers, so that no resample evaluates the kernel again."""

    def __init__(self, model: KernelClassifier, X: Floats) -> None:
        self.classes_, self._labels, self._decisions = model.classes_, model.predict(X), model.decision_function(X)

    def predict(self, rows: Ints) -> Any:
        return self._labels[rows]

    def decision_function(self, rows: Ints) -> Floats:
        return self._decisions[rows]

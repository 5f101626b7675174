"""From probabilities to a decision: the class of interest, and a threshold or the cost of each kind of error."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from pivotfit import checks
from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.names import folded, listed, quoted

RARE = 0.2  # with a smaller share, a class is often nowhere the likelier one, and the hinge loss then gives up on it


class Decides:
    """A classifier with the options `pos_label`, `threshold` and `costs`, whose `_logits` give its probabilities.

    It predicts the class whose probability, times the cost of missing it, is highest. That has the least expected cost.
    """

    classes_: Any
    # Models from before these options existed have none of them.
    pos_label: Any = None
    threshold: float | None = None
    costs: Mapping[Any, float] | None = None
    pos_label_: Any = None
    costs_: Floats | None = None

    def decision_function(self, X: Any) -> Floats:
        """Above 0 for `classes_[1]`. With more than two classes, a column for each, of which the highest wins.

        With probabilities, this is the log of the odds, counted from the threshold.
        """
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> Any:
        """The likeliest class, unless `threshold`, `costs` or `class_weight` ask for another rule."""
        codes = self._scores(X).argmax(axis=1)
        return self.classes_[codes]

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, a column each. No threshold, cost or class weight changes it."""
        return softmax(self._logits(X), axis=1)

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        return log_softmax(self._logits(X), axis=1)

    def _logits(self, X: Any) -> Floats:
        """(rows, classes), after checking that the model is fitted and that X suits it."""
        raise NotImplementedError

    def _scores(self, X: Any) -> Floats:
        logits = self._logits(X)
        return logits if self.costs_ is None else logits + np.log(self.costs_)

    def _set_rule(self, class_weights: Floats | None) -> None:
        """Check the options against `classes_`. Class weights that the user asked for stand in for costs."""
        named = None if self.pos_label is None else class_place(self.classes_, self.pos_label, "pos_label")
        self.pos_label_ = None if named is None else self.classes_.tolist()[named]
        costs = np.ones(len(self.classes_))
        if self.threshold is not None and self.costs is not None:
            raise InputError("Costs set the threshold. Give ", Option("threshold"), " or ", Option("costs"), ".")
        if self.threshold is not None:
            threshold = self._checked_threshold()
            costs = np.where(np.arange(2) == (1 if named is None else named), 1 - threshold, threshold)
        elif self.costs is not None:
            if not isinstance(self.costs, Mapping):
                example = Option("costs", {self.classes_.tolist()[0]: 5})
                raise InputError(Option("costs"), " gives the cost of missing a row of a class, as in ", example, ".")
            for label, cost in self.costs.items():
                place = class_place(self.classes_, label, "costs")
                costs[place] = checks.number("costs", cost, positive=True, part="Each of ")
        elif class_weights is not None:
            costs = np.maximum(class_weights / class_weights.max(), 1e-300)  # a class of no weight is never predicted
        self.costs_ = costs

    def _checked_threshold(self) -> float:
        if (threshold := checks.number("threshold", self.threshold, positive=True)) >= 1:
            raise InputError(Option("threshold"), f" must be a probability between 0 and 1, not {self.threshold!r}.")
        if len(self.classes_) > 2:
            raise InputError(Option("threshold"), " needs two classes. With more, give ", Option("costs"), ".")
        if self.pos_label is None and not is_yes(self.classes_[1]):
            either = " or ".join(map(quoted, self.classes_))
            raise InputError(f"Is the threshold for {either}? Name that class with ", Option("pos_label"), ".")
        return threshold


def is_rare(totals: Floats | Ints) -> bool:
    """Whether one of the classes of these sizes is so small that a fit may have to weigh them all alike."""
    return len(totals) > 1 and bool(totals.min() * (len(totals) - 1) < RARE * totals.sum())


def is_yes(label: object) -> bool:
    """A class so named is plainly the one of interest."""
    return spelling(label) in ("1", "true", "yes")


def class_place(classes: Any, label: Any, option: str) -> int:
    """The position of the class that an option names. It may be typed as text, in any case."""
    for names, wanted in (classes.tolist(), label), (list(map(spelling, classes)), spelling(label)):
        if wanted in names:
            return int(names.index(wanted))
    raise InputError(Option(option), f" names {quoted(label)}, which is no class. Expected one of: {listed(classes)}.")


def spelling(label: object) -> str:
    """What the ways to write one label have in common."""
    return folded(label).removeprefix("+").removesuffix(".0")

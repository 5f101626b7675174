"""A learned objective, as users meet it."""

import os
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any

from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option
from pivotfit.objective.contributions import Contribution
from pivotfit.objective.diagnostics.assessment import Diagnostics
from pivotfit.objective.diagnostics.prices import prices
from pivotfit.objective.diagnostics.trust import Trust
from pivotfit.objective.formula import formula
from pivotfit.objective.learner import Method
from pivotfit.objective.record import Facts, ObjectiveRecord, Resamples
from pivotfit.objective.scorecard import Scorecard
from pivotfit.objective.study import Conflict, Study
from pivotfit.storage.envelope import write_record
from pivotfit.tables.names import listed, match_name
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import Items
from pivotfit.tables.sources import TableLike


class Objective:
    """A score for items, in which higher is better. It comes from `learn_objective` or `load`.

    A loaded objective has no answers or items, and so no `conflicts`, `ranking`, `trust` or `settled_pairs`.
    """

    def __init__(self, scorecard: Scorecard, facts: Facts, study: Study | None) -> None:
        self._scorecard, self._facts, self._study_if_fitted = scorecard, facts, study
        self._terms, self._weights = scorecard.terms, scorecard.weights
        self._intervals: dict[float, dict[str, tuple[float, float]]] = {}
        self._saved_resamples: Resamples | None = None

    def __str__(self) -> str:
        return self.formula

    def __repr__(self) -> str:
        return f"<Objective: {self.formula}>"

    @property
    def weights(self) -> dict[str, float]:
        """Each metric's weight in raw units: at least 0, also for a cost, and with sum 1.

        The weight of a criterion in words is the score of its best level less that of its worst.
        """
        return {metric: sum(own.values(), 0.0) for metric, own in self.term_weights.items()}

    @property
    def points(self) -> dict[str, dict[str | float, float]]:
        """Each criterion's levels with their points: 0 at the worst, and the best of all criteria sum to 100.

        A number lists its least and greatest value among the items, and its knots.
        """
        if any(not column.levels and column.name not in self._terms.spans for column in self._terms.columns):
            raise InputError("The saved model is too old to hold the metrics' ranges, which points need. Refit it.")
        return self._terms.points(self._weights)

    @property
    def contributions(self) -> dict[str, Contribution]:
        """What each criterion in use adds to the score: a curve with `knots` and `slopes`, or each level's `worth`."""
        return self._scorecard.contributions()

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """Each number's least and greatest value among the items that were compared."""
        return dict(self._scorecard.seen)

    @property
    def best_item(self) -> dict[str, float | str] | None:
        """The metrics of the item that ranks first, with yes as 1. None if there was no table of items."""
        return None if self._scorecard.best_item is None else dict(self._scorecard.best_item)

    @property
    def term_weights(self) -> dict[str, dict[str, float]]:
        """For each metric, the weight of each transform in use. A piecewise shape's is its steepest slope."""
        weights: dict[str, dict[str, float]] = {metric: {} for metric in self._terms.metrics}
        for term, own in zip(self._terms.terms, self._terms.term_weights(self._weights).tolist(), strict=True):
            weights[term.metric][term.transform.name] = own
        return weights

    @property
    def terms(self) -> dict[str, list[str]]:
        """For each metric, the names of the transforms in use."""
        return {metric: list(weights) for metric, weights in self.term_weights.items()}

    @property
    def shares(self) -> dict[str, float]:
        """Each metric's share of influence: weight × standard deviation of its differences, over the total."""
        return dict(self._facts.shares)

    @property
    def formula(self) -> str:
        """The score as an expression to maximise, with each metric's name made an identifier."""
        return formula(self._terms, self._weights)

    @property
    def minimize(self) -> tuple[str, ...]:
        """The metrics that are costs."""
        return self._facts.minimize

    @property
    def method(self) -> Method:
        """The one that was used: "lp", "likelihood" or "logit"."""
        return self._facts.method

    @property
    def boundaries(self) -> dict[str, tuple[float, ...]]:
        """For each expert, the score differences at which grades 1, 2 and so on begin."""
        return dict(self._facts.boundaries)

    @property
    def agreement(self) -> dict[str, float]:
        """For each expert with decisive answers, the share that the scores order rightly. A tie counts half."""
        return dict(self._facts.agreement)

    @property
    def loss(self) -> float:
        """The total distance of the score differences from the intervals of their grades."""
        return self._facts.loss

    @property
    def optimality_gap(self) -> float:
        """The share by which other terms might be better: 0 unless the search reached its time limit."""
        return self._facts.optimality_gap

    @property
    def notes(self) -> tuple[str, ...]:
        """The warnings of the fit."""
        return self._facts.notes

    @cached_property
    def conflicts(self) -> list[Conflict]:
        """The answers that lie outside their interval, worst first."""
        return study_of(self).conflicts()

    @cached_property
    def ranking(self) -> list[tuple[object, float]]:
        """Each item's id and score, best first. Items that tie keep the order of their table."""
        return study_of(self).ranking()

    def score(
        self,
        items: TableLike | Items,
        *,
        encoding: str = "utf-8",
        decimal: str | None = None,
        sheet: str | None = None,
        header: bool = True,
    ) -> Floats:
        """A score for each row. The table needs the metrics that are in use, by name and in any order.

        Numbers outside the range that the experts saw get a warning, and an unknown level is refused.
        """
        table = self._scorecard.read(items, ReadOptions(encoding=encoding, decimal=decimal, sheet=sheet, header=header))
        scores = self._scorecard.score(table)
        self._scorecard.warn_outside(table)
        return scores

    def intervals(self, level: float = 0.9, *, n_jobs: int | None = None) -> dict[str, tuple[float, float]]:
        """A confidence interval for each metric's weight. `save` keeps those computed."""
        if self._study_if_fitted is not None:
            found = self._diagnostics.intervals(level, n_jobs)
            self._intervals[float(level)] = found
        elif level not in self._intervals:
            kept = f" (it has {listed(self._intervals)})" if self._intervals else ""
            raise InputError(
                f"The saved model has no intervals at level {level}{kept}, and no answers to compute them from. "
                "Refit it, and call intervals() before save()."
            )
        return dict(self._intervals[float(level)])

    def prices(
        self, unit: str, level: float = 0.9, *, n_jobs: int | None = None
    ) -> dict[str, tuple[float, float, float]]:
        """What each criterion is worth in units of the number `unit`, as (price, low, high).

        A number is priced for one unit, and a criterion in words from its worst level to its best and for each step
        ("safety: low to medium"). If the weight of `unit` may be 0, there is a warning and the intervals are (0, inf).
        """
        found = self._resamples(n_jobs)
        if found is None:
            raise InputError(
                "The saved model has no resampled weights, and no answers to compute them from. "
                "Refit it, and call intervals() before save()."
            )
        return prices(self.points, found.terms.points(found.weights), unit, level)

    def trust(self, level: float = 0.9, *, n_jobs: int | None = None) -> Trust:
        """Intervals, ranges of ranks, held-out agreement, and the metrics and experts that need a second look."""
        trust = self._diagnostics.trust(level, n_jobs)
        self._intervals[trust.level] = dict(trust.intervals)
        return trust

    def settled_pairs(self, top: int | None = 10) -> list[tuple[Hashable, Hashable]]:
        """Among the `top` best items, each (better, worse) that holds under every objective that fits all answers."""
        return self._diagnostics.settled_pairs(top)

    def grade_probabilities(
        self, left: TableLike | Items, right: TableLike | Items, *, expert: str | None = None
    ) -> dict[int, Floats]:
        """The chance of each signed grade, for two tables compared row by row by `expert`, or by a typical one."""
        if self._facts.grade_model is None:
            raise InputError("Only ", Option("method", "likelihood"), ", on graded pairs, gives probabilities.")
        scores = self.score(left), self.score(right)
        if len(scores[0]) != len(scores[1]):
            raise InputError(f"left has {len(scores[0]):,} rows and right {len(scores[1]):,}. Give each a row a pair.")
        who = None if expert is None else match_name(expert, list(self._facts.boundaries), "expert")
        return self._facts.grade_model.probabilities(scores[0] - scores[1], who)

    def add_to(
        self, model: Any, metrics: Mapping[str, Any], *, ranges: Mapping[str, tuple[float, float]] | None = None
    ) -> Any:
        """Add the score to a highspy, Pyomo or PuLP model, and return the expression to maximise.

        `metrics` has each metric's variable or linear expression, and for a criterion in words `{level: 0/1 variable}`.
        A smooth shape, or one that needs binaries, needs the metric's least and greatest value, and then holds it to
        them. They come from `ranges`, or else from the bounds of its variables (for highspy, from the whole model).
        Smooth shapes become chords, within 0.01% of their span over the experts' range; a warning gives a larger error.
        """
        from pivotfit.objective.embedding.add_to import add_to

        return add_to(self, model, metrics, ranges)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, which holds no expert's answers. A transform that is a function cannot be saved."""
        write_record(path, record_of(self))

    @cached_property
    def _diagnostics(self) -> Diagnostics:
        return Diagnostics(study_of(self))

    def _known_resamples(self) -> Resamples | None:
        """Those that were saved or have been computed."""
        if self._study_if_fitted is None:
            return self._saved_resamples
        draws = self._diagnostics.computed_draws
        return None if draws is None else Resamples(self._study_if_fitted.task.candidates, draws)

    def _resamples(self, n_jobs: int | None) -> Resamples | None:
        if self._study_if_fitted is not None:
            self._diagnostics.draws(n_jobs)
        return self._known_resamples()


def study_of(objective: Objective) -> Study:
    """The data and the details of the fit, for commands and reports."""
    if objective._study_if_fitted is None:
        raise InputError("A saved model holds neither answers nor items, and this needs them. Refit it.")
    return objective._study_if_fitted


def scorecard_of(objective: Objective) -> Scorecard:
    return objective._scorecard


def resampled_scorecards(objective: Objective, n_jobs: int | None = None) -> list[Scorecard]:
    """Objectives that the answers could as well have given. A saved model has them only if it was assessed first."""
    found = objective._resamples(n_jobs)
    return [Scorecard.of(found.terms, row, objective.ranges) for row in found.weights] if found else []


def diagnostics_of(objective: Objective) -> Diagnostics:
    """The objective's own, so that it resamples only once."""
    return objective._diagnostics


def record_of(objective: Objective) -> ObjectiveRecord:
    return ObjectiveRecord.of(
        objective._scorecard, objective._facts, objective._intervals, objective._known_resamples()
    )


def from_record(record: ObjectiveRecord) -> Objective:
    objective = Objective(record.scorecard(), record.facts, None)
    objective._intervals = {saved.level: saved.weights for saved in record.intervals}
    objective._saved_resamples = record.resamples()
    return objective

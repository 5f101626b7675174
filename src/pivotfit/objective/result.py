"""A learned objective, as users meet it."""

import os
import warnings
from collections.abc import Hashable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option, PivotfitWarning
from pivotfit.names import match_name
from pivotfit.objective.choices.model import ChoiceModel, Coefficient, held_out_log_likelihood
from pivotfit.objective.choices.prediction import ChoicePrediction
from pivotfit.objective.contributions import Conditional, Contribution, conditional_contributions, contributions
from pivotfit.objective.diagnostics import assessment
from pivotfit.objective.diagnostics.prices import prices
from pivotfit.objective.diagnostics.trust import Trust
from pivotfit.objective.draws import Draws, Interval, checked_level
from pivotfit.objective.formula import formula
from pivotfit.objective.likelihood.fit import GradeModel
from pivotfit.objective.notes import notes, outside_the_ranges
from pivotfit.objective.points import Points
from pivotfit.objective.record import Decision, ObjectiveRecord, Origin
from pivotfit.objective.study import Conflict, Study
from pivotfit.objective.terms import Terms, spans_of
from pivotfit.storage.envelope import write_record
from pivotfit.tables.columns import Column
from pivotfit.tables.dataset import Dataset
from pivotfit.tables.features import read_columns
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.sources import TableLike


@dataclass(eq=False, repr=False)
class Objective:
    """A score for items, in which higher is better. It comes from `learn_objective` or `load`.

    A criterion is a metric, or an interaction with a name such as "support where quality is high".
    A loaded objective has no answers or items, and so no `study`, `conflicts`, `ranking`, `trust` or `settled_pairs`.

    Attributes:
        method: The one that was used: "lp", "likelihood" or "logit", or "decisions" for past decisions.
        shares: Each criterion's share of influence: weight × standard deviation of its differences, over the total.
        ranges: Each number's least and greatest value among the items that were compared.
        minimize: The metrics that are costs, whether they were named or found.
        directions_found: The costs that nobody named, and that the answers showed.
        boundaries: For each expert, the score differences at which grades 1, 2 and so on begin.
        agreement: For each expert with decisive answers, the share that the scores order rightly. A tie counts half.
        loss: The total distance of the score differences from the intervals of their grades.
        optimality_gap: The share by which other terms might be better: 0 unless the search reached its time limit.
        notes: The warnings of the fit.
        noise: Under the logit, the difference in score at which the odds are e to 1.
        choices: Under the logit, its `n_choices`, `n_parameters` and `null_log_likelihood`.
        best_item: The metrics of the item that ranks first, with yes as 1. None if there was no table of items.
        best_label: What that item is called.
        decisions: For each past decision that it was learned from: its name, its shortfall in points, and the metrics
            of a better plan, if there was one.
    """

    _terms: Terms
    _weights: Floats
    _: KW_ONLY
    method: Origin
    shares: dict[str, float]
    ranges: dict[str, Interval]
    minimize: tuple[str, ...] = ()
    directions_found: tuple[str, ...] = ()
    boundaries: dict[str, tuple[float, ...]] = field(default_factory=dict)
    agreement: dict[str, float] = field(default_factory=dict)
    loss: float = 0.0
    optimality_gap: float = 0.0
    notes: tuple[str, ...] = ()
    noise: float | None = None
    choices: ChoiceModel | None = None
    best_item: dict[str, float | str] | None = None
    best_label: str | None = None
    decisions: tuple[Decision, ...] = ()
    _grade_model: GradeModel | None = None
    _draws: Draws | None = None
    _intervals: dict[float, dict[str, Interval]] = field(default_factory=dict)
    _study: Study | None = None
    _trusts: dict[float, Trust] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.minimize = self.minimize or self._terms.costs
        self._terms, self._weights = self._terms.in_use(self._weights)

    @classmethod
    def of(cls, study: Study) -> Self:
        """Fit a study. Unlike `learn_objective`, this does not raise the notes as warnings."""
        terms, weights, items, answers = study.candidates, study.weights, study.items, study.comparisons
        compared = np.zeros(len(items.ids), dtype=bool)
        compared[answers.left] = compared[answers.right] = True
        best = study.best
        cells = zip(items.columns, items.values[best].tolist(), strict=True)
        metrics = {column.name: column.levels[int(x)] if column.in_words else x for column, x in cells}
        label = items.texts["label"][best] if "label" in items.texts else ""
        return cls(
            terms,
            weights,
            method=study.method,
            shares=dict(zip(terms.metrics, terms.shares(weights, study.evidence).tolist(), strict=True)),
            ranges=dict(terms.spans if compared.all() else spans_of(items.columns, items.values[compared])),
            directions_found=study.costs_found,
            boundaries=study.boundaries(),
            agreement=study.agreement_by_expert(),
            loss=study.fit.loss,
            optimality_gap=study.learned.gap,
            notes=notes(study),
            noise=float(study.fit.noise) if study.method == "logit" else None,
            choices=ChoiceModel.of(study) if study.method == "logit" else None,
            best_item=None if items.made_up else metrics,
            best_label=None if items.made_up else label or str(items.ids[best]),
            _grade_model=study.learned.grades,
            _study=study,
        )

    @classmethod
    def from_record(cls, record: ObjectiveRecord) -> Self:
        """What `load` does with a file that it has checked."""
        return cls(**record.fields())

    def __str__(self) -> str:
        return self.formula

    def __repr__(self) -> str:
        return f"<Objective: {self.formula}>"

    @property
    def weights(self) -> dict[str, float]:
        """Each criterion's weight in raw units: at least 0, also for a cost, and with sum 1.

        The weight of a criterion in words is the score of its best level less that of its worst.
        """
        return {metric: sum(own.values(), 0.0) for metric, own in self.term_weights.items()}

    @property
    def points(self) -> dict[str, dict[str | float, float]]:
        """Each criterion's levels with their points: 0 at the worst, and the best possible item has 100 in all.

        A number lists its least and greatest value, and enough between them that straight lines give the rest.
        """
        return Points(self._terms, self._weights).table()

    @property
    def contributions(self) -> dict[str, Contribution]:
        """What each metric in use adds to the score: a curve with `knots` and `slopes`, or each level's `worth`."""
        return contributions(self._terms, self._weights)

    @property
    def conditional_contributions(self) -> dict[str, Conditional]:
        """What each interaction adds to those: its `part` of `metric`, if `where` is at one of its `levels`."""
        return conditional_contributions(self._terms, self._weights)

    @property
    def interactions(self) -> list[tuple[str, str]]:
        """The pairs of metrics that interact. The points of the first depend on the level of the second."""
        return list(dict.fromkeys((part.metric, part.where) for part in self.conditional_contributions.values()))

    @property
    def columns(self) -> tuple[Column, ...]:
        """Each metric's `name`, `kind` and `levels`."""
        return self._terms.columns

    @property
    def columns_in_use(self) -> tuple[Column, ...]:
        """Those that `score` needs."""
        return self._terms.columns_in_use

    @property
    def metrics_in_use(self) -> tuple[str, ...]:
        """Their names."""
        return tuple(column.name for column in self.columns_in_use)

    @property
    def term_weights(self) -> dict[str, dict[str, float]]:
        """For each criterion, the weight of each transform in use. A piecewise shape's is its steepest slope."""
        weights: dict[str, dict[str, float]] = {metric: {} for metric in self._terms.metrics}
        for term, own in zip(self._terms.terms, self._terms.term_weights(self._weights).tolist(), strict=True):
            weights[term.name][term.transform.name] = own
        return weights

    @property
    def terms(self) -> dict[str, list[str]]:
        """For each criterion, the names of the transforms in use."""
        return {metric: list(weights) for metric, weights in self.term_weights.items()}

    @property
    def formula(self) -> str:
        """The score as an expression to maximise, with each metric's name made an identifier."""
        return formula(self._terms, self._weights)

    @property
    def log_likelihood(self) -> float | None:
        """Of the choices that it was fitted to. None unless the method is the logit."""
        return self.choices.log_likelihood if self.choices else None

    @property
    def held_out_log_likelihood(self) -> float | None:
        """The same, with each choice predicted by a fit that did not see it."""
        mean = held_out_log_likelihood(self.study) if self.choices else None
        return None if mean is None or self.choices is None else mean * self.choices.n_choices

    @property
    def coefficients(self) -> dict[str, Coefficient]:
        """The logit's, each as (value, standard_error, robust_error). Empty under the other methods."""
        return dict(self.choices.coefficients) if self.choices else {}

    @property
    def has_answers(self) -> bool:
        """Whether there is a `study`."""
        return self._study is not None

    @property
    def study(self) -> Study:
        """The `items` and `comparisons` that it was fitted to, with their `scores`, `ranks` and `errors`."""
        if self._study is None:
            if self.method == "decisions":
                raise InputError("This needs experts' answers. For past decisions, read `intervals()` and `decisions`.")
            raise InputError("A saved model holds neither answers nor items, and this needs them. Refit it.")
        return self._study

    @property
    def reading(self) -> list[str]:
        """Sentences that say how each column was read, and what was left out."""
        return list(dict.fromkeys((*self.study.items.notes, *self.study.comparisons.notes))) if self._study else []

    @cached_property
    def conflicts(self) -> list[Conflict]:
        """The answers that lie outside their interval, worst first."""
        return self.study.conflicts()

    @cached_property
    def ranking(self) -> list[tuple[object, float]]:
        """Each item's id and score, best first. Items that tie keep the order of their table."""
        order = np.argsort(self.study.ranks, kind="stable")
        return list(zip(self.study.items.ids[order].tolist(), self.study.scores[order].tolist(), strict=True))

    def metric_of(self, criterion: str) -> Column:
        """The column whose levels or values a criterion's points are listed for."""
        return self._terms.column(criterion)

    def item_points(self, rows: Ints | None = None, items: Dataset | None = None) -> dict[str, Floats]:
        """The points that each criterion in use gives to these rows of the items, or of other `items` already read.

        The criterion with most points comes first.
        """
        items, points = items or self.study.items, Points(self._terms, self._weights)
        parts = points.of_items(items if rows is None else replace(items, values=items.values[rows]))
        most = {name: max(own.values()) for name, own in points.table().items()}
        return {name: parts[name] for name in sorted(most, key=lambda name: -most[name]) if most[name] > 0}

    def score(
        self,
        items: TableLike | Dataset,
        *,
        encoding: str = "utf-8",
        decimal: str | None = None,
        sheet: str | None = None,
        header: bool = True,
    ) -> Floats:
        """A score for each row. The table needs the metrics that are in use, by name and in any order.

        Numbers outside the range that the experts saw get a warning, and an unknown level is refused.
        """
        reading = ReadOptions(encoding=encoding, decimal=decimal, sheet=sheet, header=header)
        table = read_columns(items, self.columns_in_use, reading)
        scores = self._terms.scores(table, self._weights)
        if warning := outside_the_ranges(table, self.ranges, self._terms.spans):
            warnings.warn(PivotfitWarning(warning), stacklevel=2)
        return scores

    def draws(self, n_jobs: int | None = None) -> Draws | None:
        """Objectives that the answers could as well have given. Every interval, price and chance comes from them.

        They are made once, and `save` then keeps them. A saved model that had none gives None.
        """
        if self._draws is None and self._study is not None:
            self._draws = Draws.of(self._study, n_jobs or self._study.n_jobs)
        return self._draws

    def intervals(self, level: float = 0.9, *, n_jobs: int | None = None) -> dict[str, tuple[float, float]]:
        """An interval for each criterion's weight, which holds the true one with this chance."""
        if (level := checked_level(level)) not in self._intervals:
            draws = self._needed_draws(n_jobs)
            drawn = draws.terms.criterion_weights(draws.weights)
            self._intervals[level] = assessment.share_intervals(self.weights, drawn, level)
        return dict(self._intervals[level])

    def point_intervals(
        self, level: float = 0.9, *, n_jobs: int | None = None
    ) -> dict[str, dict[str | float, tuple[float, float]]]:
        """An interval for each entry of `points`."""
        return assessment.point_intervals(self.points, self._needed_draws(n_jobs), checked_level(level))

    def prices(
        self, unit: str, level: float = 0.9, *, n_jobs: int | None = None
    ) -> dict[str, tuple[float, float, float]]:
        """What each criterion is worth in units of the number `unit`, as (price, low, high).

        A number is priced for one unit, and a criterion in words for each step ("safety: low to medium"). An order of
        levels is also priced as a whole. If the weight of `unit` may be 0, there is a warning and the intervals are
        (0, inf).
        """
        draws = self._needed_draws(n_jobs)
        categories = [name for name in self._terms.metrics if self.metric_of(name).kind == "category"]
        return prices(self.points, Points(draws.terms, draws.weights).table(), unit, level, categories)

    def trust(self, level: float = 0.9, *, n_jobs: int | None = None) -> Trust:
        """Intervals, ranges of ranks, held-out agreement, and the metrics and experts that need a second look."""
        study, level = self.study, checked_level(level)
        if level not in self._trusts and (draws := self.draws(n_jobs)):
            self._trusts[level] = assessment.assess(study, draws, level)
            self._intervals[level] = dict(self._trusts[level].intervals)
        return self._trusts[level]

    def settled_pairs(self, top: int | None = 10) -> list[tuple[Hashable, Hashable]]:
        """Among the `top` best items, each (better, worse) that holds under every objective that fits all answers."""
        return assessment.settled_pairs(self.study, top)

    def grade_probabilities(
        self, left: TableLike | Dataset, right: TableLike | Dataset, *, expert: str | None = None
    ) -> dict[int, Floats]:
        """The chance of each signed grade, for two tables compared row by row by `expert`, or by a typical one."""
        if self._grade_model is None:
            raise InputError("Only ", Option("method", "likelihood"), ", on graded pairs, gives probabilities.")
        scores = self.score(left), self.score(right)
        if len(scores[0]) != len(scores[1]):
            raise InputError(f"left has {len(scores[0]):,} rows and right {len(scores[1]):,}. Give each a row a pair.")
        who = None if expert is None else match_name(expert, list(self.boundaries), "expert")
        return self._grade_model.probabilities(scores[0] - scores[1], who)

    def choice_probabilities(self, table: TableLike, **reading: Any) -> Floats:
        """Each option's chance of being chosen under the logit, which is 0 if it is not on offer.

        A long table gets a chance for each row, and a wide one a row of chances for each question, in the order of
        its options' columns. A table with no column of questions is one question. The table is read as the one that
        was learned from, unless `reading` gives other `roles`, `codes`, `encoding`, `decimal` or `sheet`.
        """
        prediction = ChoicePrediction.of(self, table, ReadOptions(**reading))
        return prediction.offers.laid_out(prediction.chances)

    def market_shares(self, table: TableLike, **reading: Any) -> dict[str, float]:
        """Each option's mean chance over the questions of a table that `choice_probabilities` takes."""
        if not (shares := ChoicePrediction.of(self, table, ReadOptions(**reading)).shares):
            raise InputError("Market shares need the options' names. Give their column with ", Option("roles"), ".")
        return shares

    def add_to(
        self, model: Any, metrics: Mapping[str, Any], *, ranges: Mapping[str, tuple[float, float]] | None = None
    ) -> Any:
        """Add the score to a highspy, Pyomo, PuLP or CP-SAT model, and return the expression to maximise.

        `metrics` has each metric's variable or linear expression, and for a criterion in words `{level: 0/1 variable}`.
        A smooth shape, or one that needs binaries, needs the metric's least and greatest value, and then holds it to
        them. They come from `ranges`, or else from the bounds of its variables (for highspy, from the whole model).
        Smooth shapes become chords, within 0.01% of their span over the experts' range; a warning gives a larger error.
        A metric with no weight gets a slight one, 0.1 point over its range, if it is in `metrics`.
        """
        from pivotfit.objective.embedding.add_to import add_to

        return add_to(self, model, metrics, ranges)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, which holds no expert's answers. A transform that is a function cannot be saved."""
        write_record(path, self.to_record())

    def to_record(self) -> ObjectiveRecord:
        """What `save` writes."""
        return ObjectiveRecord.of(vars(self))

    def _needed_draws(self, n_jobs: int | None) -> Draws:
        if (draws := self.draws(n_jobs)) is None:
            raise InputError(
                "The saved model has no draws of its weights, and no answers to make them from. "
                "Refit it, and call intervals() before save()."
            )
        return draws

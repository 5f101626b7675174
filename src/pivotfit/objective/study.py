"""A panel's tables, the form of its objective, and the fit. Nothing is fitted until it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.names import quoted
from pivotfit.objective.diagnostics.ranks import TIED, ranks_of
from pivotfit.objective.diagnostics.resampling import HeldOut, held_out_agreement
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.fit import Fit, hits
from pivotfit.objective.form.directions import running_backwards
from pivotfit.objective.form.interactions import declared_interactions, found_interactions, with_interactions
from pivotfit.objective.form.rivals import MOST_WEIGHTS, Baseline
from pivotfit.objective.learner import Learned, Learner
from pivotfit.objective.lp.infeasibility import require_gap
from pivotfit.objective.options import FitOptions, Method, transforms_by_metric
from pivotfit.objective.term_count import SizeTrial, choose_size
from pivotfit.objective.terms import Terms
from pivotfit.progress import announce
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import Comparisons, Items, read_panel
from pivotfit.tables.sources import TableLike

# The interior-point method factorises a dense block of this order.
MAX_WEIGHTS = 1000

# Pairs times weights. A fit holds about four such tables of eight bytes a cell.
MAX_CELLS = 100_000_000

# Differences under this share of a value are rounding, as between 0.1 + 0.2 and 0.3.
_ROUNDING = 1e-14

# An error under this share of the mean score difference is a solver's noise.
_NO_ERROR = 1e-6

# There are about a hundred refits, so together they may search for as long as the fit did.
_REFIT_TIME = 0.01

_BLOCK = 4096  # answers whose items are looked up at once, which saves copies of the whole table
_CURVE_POINTS = 101
_READING, _FITTING = "Reading the tables", "Fitting the weights"


@dataclass(frozen=True)
class Conflict:
    """An answer that the objective does not explain.

    `difference` is the left item's score minus the right's, and `error` its distance from the interval of the grade.
    """

    row: int
    expert: str
    left: object
    right: object
    grade: int
    difference: float
    error: float


@dataclass(frozen=True, eq=False)
class Study:
    """The items and the answers that an objective is fitted to, and how it suits them.

    Attributes:
        items: As they were read, with their `ids`, `labels` and `columns`.
        comparisons: The answers, as pairs of rows of the items.
        options: Those of `learn_objective`.
        candidates: The terms that the fit may use.
        costs_found: The metrics that nobody named, and of which the answers clearly want less.
        contradicted: The metrics whose direction was given, and which the answers clearly want the other way.
    """

    items: Items
    comparisons: Comparisons
    options: FitOptions
    candidates: Terms
    costs_found: tuple[str, ...] = ()
    contradicted: tuple[str, ...] = ()

    @classmethod
    def read(
        cls,
        items: TableLike | Items,
        comparisons: TableLike | Comparisons | None = None,
        *,
        comparisons_sheet: str | None = None,
        **given: Any,
    ) -> Self:
        """Read the tables and find the form, under any options of `learn_objective`."""
        reading = {field.name: given.pop(field.name) for field in fields(ReadOptions) if field.name in given}
        options = FitOptions(**given)
        reading["traits"] = [name for pair in options.declared for name in pair]
        announce(_READING)
        items, answers = read_panel(items, comparisons, ReadOptions(**reading), comparisons_sheet)
        announce(_READING, 1.0)
        if options.merge_grades:
            answers = replace(answers, grade=np.sign(answers.grade), scale=answers.scale[:2])
        return cls(items, answers, options, _additive(items, options)).with_form_found()

    def take(self, rows: Ints | Bools) -> Self:
        """The same form on some of the answers, and with only their experts."""
        answers = self.comparisons
        present, expert = np.unique(answers.expert[rows], return_inverse=True)
        taken = replace(
            answers,
            experts=tuple(answers.experts[u] for u in present),
            expert=expert,
            left=answers.left[rows],
            right=answers.right[rows],
            grade=answers.grade[rows],
            rows=answers.rows[rows],
            question=None if answers.question is None else self.evidence.take(rows).question,
        )
        return replace(self, comparisons=taken, options=replace(self.options, method=self.method), contradicted=())

    def with_form_found(self) -> Self:
        """With the directions and the interactions that these answers show."""
        plain = _additive(self.items, self.options)
        study = self if plain == self.candidates else type(self)(self.items, self.comparisons, self.options, plain)
        return study._with_directions()._with_interactions() if self.comparisons.grade.any() else study

    def _with_directions(self) -> Self:
        backwards, (costs, gains) = running_backwards(self.candidates, self.evidence), self.options.pinned(self.items)
        own = [term.metric for term in self.candidates.terms if term.transform.levels or term.transform.function]
        found = tuple(metric for metric in backwards if metric not in (*costs, *gains, *own))
        if not backwards:
            return self
        contradicted = tuple(metric for metric in backwards if metric not in found)
        terms = _additive(self.items, self.options, found)
        return replace(self, candidates=terms, costs_found=found, contradicted=contradicted)

    def _with_interactions(self) -> Self:
        terms, pairs = self.candidates, self.options.pairs(self.items)
        may_search = any(column.levels for column in terms.columns) and len(terms.term_of) <= MOST_WEIGHTS
        if not (pairs or (self.options.seeks_interactions and may_search)) or not self.evidence.spread().any():
            return self
        baseline = Baseline.of(terms, self.items, self.comparisons, self.evidence)
        found = [term for pair in pairs for term in declared_interactions(baseline, *pair)]
        if not (found := found if pairs else found_interactions(baseline)):
            return self
        differing = terms.named(self.evidence.spread() > 0)
        traits = tuple(dict.fromkeys(c.name for pair in pairs for c in pair if c.name not in differing))
        terms = replace(terms.take(np.array([term.metric not in traits for term in terms.terms])), traits=traits)
        return replace(self, candidates=with_interactions(terms, found))

    @property
    def method(self) -> Method:
        if self.options.method in ("auto", "likelihood") and self.comparisons.question is not None:
            return "logit"  # the probit knows only pairs
        return "lp" if self.options.method == "auto" else self.options.method

    @property
    def random_state(self) -> int | None:
        return self.options.random_state

    @property
    def n_jobs(self) -> int | None:
        return self.options.n_jobs

    @property
    def n_answers(self) -> int:
        """A question with several options counts once."""
        return len(self.evidence.starts) - 1

    @property
    def is_graded(self) -> bool:
        """Whether the fit saw more than who won."""
        return self.method != "logit" and bool((np.abs(self.comparisons.grade) != 1).any())

    @cached_property
    def evidence(self) -> Evidence:
        """The answers, on the columns of all the candidates."""
        terms, items, answers = self.candidates, self.items, self.comparisons
        diff = np.empty(_checked_size(len(answers.grade), len(terms.term_of)))
        for term in terms.terms:
            if not (term.transform.levels or term.transform.is_straight):
                term.values(items)  # refuses an item outside its domain, also one that nobody compared
        runs = None
        if answers.question is not None:
            opens = np.diff(np.column_stack([answers.question, answers.left]), axis=0, prepend=-1) != 0
            runs = np.cumsum(np.logical_or.accumulate(opens, axis=1), axis=0) - 1
        with np.errstate(over="ignore"):
            for block in (slice(start, start + _BLOCK) for start in range(0, len(diff), _BLOCK)):
                diff[block] = terms.values(items, answers.left[block]) - terms.values(items, answers.right[block])
            evidence = Evidence(diff, answers.expert, answers.grade, len(answers.experts), runs)
            spread = evidence.spread()
        if huge := terms.named(~np.isfinite(spread)):
            raise InputError(f"{items.source}, column {quoted(huge[0])}: the values are too large. Use a larger unit.")
        is_rounding = (spread > 0) & (spread <= _ROUNDING * np.abs(terms.values(items, answers.left[:1])).sum(axis=0))
        return replace(evidence, diff=np.where(is_rounding, 0.0, diff)) if is_rounding.any() else evidence

    @cached_property
    def _sized(self) -> tuple[Learner, tuple[SizeTrial, ...]]:
        learner = Learner.of(self.candidates, self.method, self.options)
        if not self.comparisons.grade.any():
            source = self.comparisons.source
            raise InputError(f"{source} has no decisive answer. Add comparisons in which one item is better.")
        if self.options.max_terms != "auto":
            return learner, ()
        require_gap(self.evidence, self.candidates, self.comparisons.ends)
        size, sizes = choose_size(self.evidence, learner, np.random.default_rng(self.random_state), self.n_jobs)
        return learner.with_budget(size, learner.budget.seconds), sizes

    @property
    def learner(self) -> Learner:
        return self._sized[0]

    @property
    def sizes(self) -> tuple[SizeTrial, ...]:
        """What `max_terms="auto"` tried."""
        return self._sized[1]

    @property
    def chosen_size(self) -> int | None:
        """The limit on terms."""
        return self.learner.budget.total

    @property
    def refit(self) -> Callable[[Evidence], Floats]:
        """From other answers on the candidates' columns to their weights, with the terms and shapes chosen again."""
        return self.learner.with_budget(self.chosen_size, self.learner.budget.seconds * _REFIT_TIME).weights

    @cached_property
    def learned(self) -> Learned:
        learner = self.learner
        require_gap(self.evidence, self.candidates, self.comparisons.ends)
        announce(_FITTING)
        learned = learner.learn(self.evidence)
        announce(_FITTING, 1.0)
        return learned

    @property
    def fit(self) -> Fit:
        return self.learned.fit

    @property
    def weights(self) -> Floats:
        """(T,) on the columns of the candidates."""
        return self.fit.weights

    @property
    def chosen(self) -> Bools:
        """(T,) the columns of the terms that the fit was free to use."""
        return self.learned.terms[self.candidates.term_of]

    @cached_property
    def scores(self) -> Floats:
        """(items,)"""
        terms, weights = self.candidates.in_use(self.weights)
        return terms.scores(self.items, weights)

    @cached_property
    def ranks(self) -> Ints:
        """(items,) 1 is the top, and items that tie share the better rank."""
        return ranks_of(self.scores)

    @property
    def best(self) -> int:
        """The first row of rank 1."""
        return int(np.argmax(self.scores >= self.scores.max() - TIED * np.ptp(self.scores)))

    @cached_property
    def differences(self) -> Floats:
        """(answers,) the left item's score minus the right's."""
        return self.evidence.diff @ self.weights

    @cached_property
    def errors(self) -> Floats:
        """(answers,) how far each lies from its interval; exactly 0 for one that fits."""
        errors = self.fit.errors(self.evidence)
        return np.where(errors > _NO_ERROR * np.abs(self.differences).mean(), errors, 0.0)

    @property
    def agreement(self) -> float:
        """The share of the decisive questions whose first choice has the highest score; a tie of two counts half."""
        return float(hits(self.differences, self.evidence).mean())

    @cached_property
    def held_out(self) -> HeldOut | None:
        """By cross-validation; None with too few decisive answers."""
        equal, rng = self.candidates.equal_shares(self.evidence), np.random.default_rng(self.random_state)
        return held_out_agreement(self.evidence, equal, self.refit, self.n_jobs, rng)

    def agreement_by_expert(self) -> dict[str, float]:
        first = self.evidence.starts[:-1]
        expert = self.evidence.expert[first[self.evidence.grade[first] != 0]]
        agreed = np.bincount(expert, hits(self.differences, self.evidence)).tolist()
        counts = np.bincount(expert).tolist()
        return {self.comparisons.experts[u]: agreed[u] / count for u, count in enumerate(counts) if count}

    def boundaries(self) -> dict[str, tuple[float, ...]]:
        counts = np.isfinite(self.fit.boundaries).sum(axis=1).tolist()
        rows = zip(self.comparisons.experts, self.fit.boundaries.tolist(), counts, strict=True)
        return {expert: tuple(row[:count]) for expert, row, count in rows}

    def conflicts(self) -> list[Conflict]:
        answers, ids = self.comparisons, self.items.ids
        worst = np.argsort(-self.errors, kind="stable")[: np.count_nonzero(self.errors)]
        columns = (
            answers.rows[worst],
            np.array(answers.experts, dtype=object)[answers.expert[worst]],
            ids[answers.left[worst]],
            ids[answers.right[worst]],
            answers.grade[worst],
            self.differences[worst],
            self.errors[worst],
        )
        return [Conflict(*cells) for cells in zip(*(column.tolist() for column in columns), strict=True)]

    def curves(self) -> dict[str, tuple[Floats, Floats]]:
        """For each number in use, points across its range and what it adds to the score there, interactions apart."""
        terms, weights = self.candidates.in_use(self.weights)
        numbers = dict.fromkeys(term.metric for term in terms.terms if term.name in terms.spans)
        grids = {metric: np.linspace(*terms.spans[metric], _CURVE_POINTS) for metric in numbers}
        return {metric: (x, terms.contribution(metric, x, weights)) for metric, x in grids.items()}


def _additive(items: Items, options: FitOptions, costs_found: tuple[str, ...] = ()) -> Terms:
    costs, wanted = (*options.pinned(items)[0], *costs_found), transforms_by_metric(options.transforms, items.columns)
    return Terms.candidates(items, costs, wanted, concave_only=options.concave_only)


def _checked_size(pairs: int, weights: int) -> tuple[int, int]:
    need = f"The metrics, with their levels and transforms, need {weights:,} weights"
    if weights > MAX_WEIGHTS:
        raise InputError(f"{need}, and the limit is {MAX_WEIGHTS:,}. Use fewer.")
    if pairs * weights > MAX_CELLS:
        raise InputError(
            f"{need}. The limit is then {MAX_CELLS // weights:,} pairs, and the answers make {pairs:,}. "
            "Use a sample of them, or leave out columns of many levels with ",
            Option("ignore"),
            ".",
        )
    return pairs, weights

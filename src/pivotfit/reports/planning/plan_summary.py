"""What is said of the best plan, in the terminal and in the report."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from pivotfit.objective.result import Objective, scorecard_of
from pivotfit.planning.combined import score_of
from pivotfit.planning.optimize import BestPlan, points_per_score
from pivotfit.planning.sensitivity import Certainty
from pivotfit.reports.shared.cells import inward, number, percent
from pivotfit.tables.names import listed

Table: TypeAlias = tuple[list[str], list[list[object]]]

_DIGITS = 6
_TESTS = {"certainty": "How sure the plan is", "price_ranges": "The price ranges"}
# A loss of fewer points than this is too small to be worth more of the experts' time.
_SMALL_LOSS = 1.0


@dataclass(frozen=True)
class PlanSummary:
    objective: Objective
    plan: BestPlan
    certainty: Certainty | None
    price_ranges: dict[str, tuple[float, float]] | None
    not_tested: dict[str, str]  # why either of those two is missing

    @cached_property
    def gains(self) -> dict[str, float]:
        """The points by which the plan beats the best item that the experts saw, in each criterion in use."""
        best, points = self.objective.best_item, points_per_score(self.plan)
        if best is None or points is None:
            return {}
        return {
            name: points * (score_of({name: part}, self.plan.metrics) - score_of({name: part}, best))
            for name, part in self.objective.contributions.items()
        }

    @property
    def lead(self) -> float | None:
        return sum(self.gains.values()) if self.gains else None

    @property
    def best_label(self) -> str:
        return scorecard_of(self.objective).best_label or "the best item"

    @property
    def headline(self) -> str:
        values = listed((f"{name} {self._cell(name, value)}" for name, value in self.plan.metrics.items()), 8)
        return f"The best plan{'' if self.plan.proven else ' found'} has {values}."

    @property
    def findings(self) -> list[str]:
        untested = [f"{_TESTS[what]}: not tested. {why}" for what, why in self.not_tested.items()]
        return [*filter(None, (self._against_best(), self._how_exact(), self._how_sure())), *untested]

    def metric_table(self) -> Table:
        best, seen = self.objective.best_item, self.objective.ranges
        columns: dict[str, list[object]] = {"Metric": list(self.plan.metrics)}
        columns["This plan"] = [self._cell(name, value) for name, value in self.plan.metrics.items()]
        if best and self.gains:
            columns[f"Best seen: {self.best_label}"] = [self._cell(name, best[name]) for name in self.plan.metrics]
            columns["Points gained"] = [
                f"{round(self.gains.get(name, 0.0), 1) + 0.0:+.1f}" for name in self.plan.metrics
            ]
        if seen:
            spans = {name: " to ".join(self._cell(name, end) for end in span) for name, span in seen.items()}
            spans |= {name: f"{spans[name]} (outside)" for name in self.plan.outside}
            columns["The experts saw"] = [spans.get(name) for name in self.plan.metrics]
        return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]

    def price_table(self) -> Table:
        rows: list[list[object]] = []
        for name, (low, high) in (self.price_ranges or {}).items():
            weight = self.objective.weights[name]
            change = " to ".join(_change(end / weight) for end in (low, high)) if weight else None
            ends = inward(low, high, 4) if low < high else (number(low), number(high))
            rows.append([name, weight, " to ".join(ends), change])
        return ["Metric", "Weight", "Range", "As a change"], rows

    def solution_table(self) -> Table:
        own = {name: value for name, value in self.plan.solution.items() if value and name not in self.plan.metrics}
        return ["Column", "Value"], [[name, number(value, _DIGITS)] for name, value in own.items()]

    def _cell(self, name: str, value: float | str) -> str:
        words = next(
            (column.levels for column in scorecard_of(self.objective).terms.columns if column.name == name), ()
        )
        return (
            value
            if isinstance(value, str)
            else words[int(value)]
            if words and value in (0, 1)
            else number(value, _DIGITS)
        )

    def _against_best(self) -> str | None:
        if self.lead is None:
            return None
        rival = f"{self.best_label}, the best that the experts saw"
        if abs(self.lead) < 0.05:
            return f"It scores the same as {rival}."
        side = "more than" if self.lead > 0 else "less than"
        cause = "" if self.lead > 0 or not self.plan.proven else ", which this program cannot match"
        unit = "100 points span the worst to the best of every metric."
        return f"It scores {_points(abs(self.lead))} {side} {rival}{cause}. {unit}"

    def _how_exact(self) -> str | None:
        if not self.plan.error:
            return None
        points = points_per_score(self.plan)
        amount = _points(points * self.plan.error) if points else number(self.plan.error, 2)
        cause = "Curves were replaced by chords" if self.plan.proven else "The time ran out"
        return f"{cause}, so another plan may score up to {amount} more."

    def _how_sure(self) -> str | None:
        if (sure := self.certainty) is None:
            return None
        if sure.share_best == 1:
            return f"It stays best under all {sure.resamples} resampled objectives."
        share = f"It stays best under {percent(sure.share_best, 0)} of {sure.resamples} resampled objectives"
        if math.isinf(sure.worst_loss):
            return f"{share}, and under some the program is unbounded. Bound its metrics, or ask the experts more."
        advice = (
            "More answers would gain little."
            if sure.worst_loss < _SMALL_LOSS
            else "If that matters, ask the experts more."
        )
        return f"{share}, and loses at most {_points(sure.worst_loss)} under the others. {advice}"


def _points(amount: float) -> str:
    return f"{number(amount, 3 if amount >= 10 else 2)} points"


def _change(factor: float) -> str:
    return (
        "any rise" if math.isinf(factor) else f"{factor - 1:+.0%}" if abs(factor - 1) >= 0.095 else f"{factor - 1:+.1%}"
    )

"""The objective itself: its points, weights, formula and prices."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from pivotfit.names import match_name, quoted
from pivotfit.objective.diagnostics.prices import Price, worst_first
from pivotfit.objective.formula import variables
from pivotfit.objective.result import Objective
from pivotfit.reports.document import Block, Code, Columns, Explanation, Figure, Section, Table, Text, records
from pivotfit.reports.shared.cells import distinct, interval_heading, span, tenths
from pivotfit.reports.subjects.objective import figures

_KEYS = (
    *("weights", "shares", "points", "terms", "term_weights", "ranges", "best_item", "minimize", "directions_found"),
    *("interactions", "contributions", "conditional_contributions", "formula", "method", "loss", "optimality_gap"),
    *("boundaries", "agreement", "notes"),
)


@dataclass(frozen=True)
class Estimates:
    objective: Objective
    level: float
    has_intervals: bool
    prices_in: str | None
    prices: Mapping[str, Price]

    def sections(self) -> list[Section]:
        return [Section("Points", self._points()), Section("Weights", self._weights())]

    def sheets(self) -> dict[str, Callable[[], Columns]]:
        return {"Points": self._points_columns} | ({"Prices": self._price_columns} if self._has_prices else {})

    def data(self) -> dict[str, Any]:
        objective = self.objective
        return {name: getattr(objective, name) for name in _KEYS} | {
            "intervals": objective.intervals(self.level) if self.has_intervals else None,
            "prices": records(self._price_columns()) if self.prices else None,
            "columns": [asdict(column) for column in objective.columns],
        }

    @property
    def unit(self) -> str | None:
        """As the table spells it."""
        return self.prices_in and list(self.prices)[match_name(self.prices_in, list(self.prices), "metric")]

    @property
    def _has_prices(self) -> bool:
        """Not if the unit is too uncertain for a price, which a warning has said."""
        return self.unit is not None and bool(np.isfinite(self.prices[self.unit][2]))

    def _price_columns(self) -> dict[str, list[Any]]:
        rows = [(name, self.unit, *price) for name, price in self.prices.items()]
        return dict(zip(("of", "unit", "price", "low", "high"), map(list, zip(*rows, strict=True)), strict=True))

    def _point_rows(self) -> list[tuple[str, Any]]:
        """Each criterion's levels or values, worst first. The criteria with most points come first."""
        points = self.objective.points
        names = sorted(points, key=lambda name: -max(points[name].values()))
        return [(name, key) for name in names for key in worst_first(points[name])]

    def _points_columns(self) -> dict[str, list[Any]]:
        points, rows = self.objective.points, self._point_rows()
        columns: dict[str, list[Any]] = {
            "criterion": [name for name, _ in rows],
            "level": [key if isinstance(key, str) else f"{key:.12g}" for _, key in rows],
            "points": [points[name][key] for name, key in rows],
        }
        if self.has_intervals:
            intervals = self.objective.point_intervals(self.level)
            columns["low"], columns["high"] = ([intervals[name][key][end] for name, key in rows] for end in (0, 1))
        return columns

    def _points(self) -> list[Block | None]:
        columns = self._points_columns()
        written: dict[tuple[str, Any], str] = {}
        for name, own in self.objective.points.items():
            values = [key for key in own if not isinstance(key, str)]
            written |= {(name, key): text for key, text in zip(values, distinct(values, 6), strict=True)}
        table = {
            "Criterion": columns["criterion"],
            "Level": [written.get(row, row[1]) for row in self._point_rows()],
            "Points": list(map(tenths, columns["points"])),
        }
        if self.has_intervals:
            ends = zip(map(tenths, columns["low"]), map(tenths, columns["high"]), strict=True)
            table[interval_heading(self.level)] = ["" if low == high else f"{low} to {high}" for low, high in ends]
        how = "Add up an item's points. The worst item possible gets 0, and the best 100."
        if written:
            how += " Between two listed values of a number, the points follow a straight line."
        return [Explanation(how), Table(table, grouped=True), *(self._prices() if self._has_prices else ())]

    def _prices(self) -> list[Block]:
        shown = {name: price for name, price in self.prices.items() if name != self.unit}
        table = {
            "One unit or step of": list(shown),
            f"Worth, in {self.unit}": [span(price, price, 3) for price, _, _ in shown.values()],
            interval_heading(self.level): [span(low, high, 3) for _, low, high in shown.values()],
        }
        how = "A criterion in words is priced from its worst level to its best, and a curved number by its mean slope."
        return [Table(table, "Prices"), Explanation(how)]

    def _weights(self) -> list[Block | None]:
        objective = self.objective
        shares, terms, weights, points = objective.shares, objective.terms, objective.weights, objective.points
        criteria = sorted(shares, key=lambda name: -shares[name])
        numbers = [name for name in criteria if not any(isinstance(key, str) for key in points[name])]
        is_shaped = any(terms[name] not in ([], ["linear"]) for name in numbers)
        table = {
            "Metric": criteria,
            "Better": [self._better(name, name in numbers) for name in criteria],
            "Shape": [" + ".join(terms[name]) for name in criteria] if is_shaped else None,
            "Weight": [weights[name] for name in criteria],
        }
        if self.has_intervals:
            intervals = objective.intervals(self.level)
            table[interval_heading(self.level)] = [span(*intervals[name]) for name in criteria]
        names = variables([column.name for column in objective.columns])
        renamed = [f"{names[name]} is {quoted(name)}" for name in objective.metrics_in_use if names[name] != name]
        curves = "The points that each number gives, across its range."
        return [
            Explanation(
                "A weight is in its metric's own units, and the weights sum to 1. To compare metrics, read the share "
                "of influence, which allows for how much each one varies."
            ),
            Table(table | {"Share of influence": [shares[name] for name in criteria]}, bars="Share of influence"),
            Code(objective.formula, "Formula, to maximise"),
            Text(f"Here {', '.join(renamed)}.", aside=True) if renamed else None,
            Figure(partial(figures.curves, objective, drawn), curves, curves + figures.curves_caption(objective, drawn))
            if (drawn := [name for name in numbers if weights[name] > 0])
            else None,
        ]

    def _better(self, criterion: str, is_number: bool) -> str:
        """The direction of a number, or the best level."""
        points = self.objective.points[criterion]
        best = max(points, key=points.__getitem__)
        if not any(points.values()):
            return ("lower" if criterion in self.objective.minimize else "higher") if is_number else ""
        return ("lower" if best == min(points) else "higher") if is_number else str(best)

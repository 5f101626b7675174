"""The points table, each item's total and what makes it up, and prices."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.objective.diagnostics.prices import Price, worst_first
from pivotfit.objective.diagnostics.ranks import ranks_of
from pivotfit.objective.diagnostics.trust import Trust, item_name
from pivotfit.objective.result import Objective, scorecard_of, study_of
from pivotfit.reports.objective.listing import Listing, interval_heading, span
from pivotfit.reports.shared.cells import distinct

_MOST_PARTS = 8  # criteria that get a column of their own beside the totals


def points_columns(objective: Objective, trust: Trust | None) -> dict[str, list[Any]]:
    """A row for each level or value, under the names that files use. The criteria with most points come first."""
    points = objective.points
    rows = [(name, key) for name in _by_points(objective) for key in worst_first(points[name])]
    columns: dict[str, list[Any]] = {
        "criterion": [name for name, _ in rows],
        "level": [key if isinstance(key, str) else f"{key:.12g}" for _, key in rows],
        "points": [points[name][key] for name, key in rows],
    }
    if trust:
        ends = [trust.point_intervals[name][key] for name, key in rows]
        columns |= {"low": [low for low, _ in ends], "high": [high for _, high in ends]}
    return columns


def points_table(objective: Objective, trust: Trust | None) -> Listing:
    """Each criterion's levels, worst first, with their points out of 100."""
    columns = points_columns(objective, trust)
    names = columns["criterion"]
    written: dict[tuple[str, str], str] = {}
    for name, own in objective.points.items():
        values = [key for key in own if not isinstance(key, str)]
        written |= {(name, f"{key:.12g}"): text for key, text in zip(values, distinct(values, 6), strict=True)}
    table = {
        "Criterion": [name if name != above else "" for name, above in zip(names, [None, *names], strict=False)],
        "Level": [written.get(row, row[1]) for row in zip(names, columns["level"], strict=True)],
        "Points": [_tenths(points) for points in columns["points"]],
    }
    if trust:
        ends = zip(map(_tenths, columns["low"]), map(_tenths, columns["high"]), strict=True)
        table[interval_heading(trust.level)] = ["" if low == high else f"{low} to {high}" for low, high in ends]
    return Listing.of(table)


def item_points(objective: Objective, rows: Ints) -> dict[str, Floats]:
    """For each criterion in use, the points that it gives the items in these rows of their table."""
    items, card, points = study_of(objective).items, scorecard_of(objective), objective.points
    above_worst, full = {}, 0.0
    for column, values in zip(items.columns, items.values[rows].T, strict=True):
        keys = np.array(range(len(column.levels)) if column.levels else list(points[column.name]), dtype=np.float64)
        listed, scores = (card.terms.contribution(column.name, x, card.weights) for x in (keys, values))
        above_worst[column.name], full = scores - listed.min(), full + np.ptp(listed)
    return {name: 100 * above_worst[name] / full for name in _by_points(objective) if name in card.metrics_in_use}


def totals_table(objective: Objective, most: int) -> Listing:
    """The `most` best items, with their totals and the points from each criterion."""
    study = study_of(objective)
    rows, labels = np.argsort(ranks_of(study.scores), kind="stable")[:most], study.items.labels
    parts = list(item_points(objective, rows).items())
    if len(parts) > _MOST_PARTS:
        parts[_MOST_PARTS - 1 :] = [("Others", np.sum([own for _, own in parts[_MOST_PARTS - 1 :]], axis=0))]
    amounts = np.column_stack([own for _, own in parts])
    body: list[tuple[object, ...]] = [
        (item_name(study.items.ids[row], labels[row]), _tenths(own.sum()), *map(_tenths, own))
        for row, own in zip(rows, amounts, strict=True)
    ]
    return Listing(["Item", "Total", *(name for name, _ in parts)], body, len(labels) - len(rows))


def prices_table(prices: Mapping[str, Price], unit: str, level: float) -> Listing:
    shown = {name: price for name, price in prices.items() if name != unit}
    return Listing.of(
        {
            "One unit or step of": list(shown),
            f"Worth, in {unit}": [span(price, price, 3) for price, _, _ in shown.values()],
            interval_heading(level): [span(low, high, 3) for _, low, high in shown.values()],
        }
    )


def _by_points(objective: Objective) -> list[str]:
    points = objective.points
    return sorted(points, key=lambda name: -max(points[name].values()))


def _tenths(points: float) -> str:
    return f"{round(points, 1) + 0.0:.1f}"

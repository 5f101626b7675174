"""The camps' tables: for a reader, and with the names that files and JSON use."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from pivotfit.names import listed
from pivotfit.objective.camps.comparison import CampComparison, Estimate, by_worst_loss, item_losses
from pivotfit.objective.camps.result import Camps
from pivotfit.objective.diagnostics.prices import worst_first
from pivotfit.objective.diagnostics.trust import item_name
from pivotfit.reports.document import Table
from pivotfit.reports.shared.cells import counted, interval_heading, number, percent, span

Prices: TypeAlias = Mapping[str, Mapping[str, Estimate]]


def title(camp: str) -> str:
    return f"Camp {camp}"


def name_of(camps: Camps, item: Hashable) -> str:
    items = camps.study.panel.items
    return item_name(item, items.labels[items.ids.tolist().index(item)])


def metrics_by_share(found: CampComparison) -> list[str]:
    """Those with the greatest share in any camp come first."""
    every = list(found.shares.values())
    return sorted(every[0], key=lambda name: -max(own[name].value for own in every))


def camps_table(camps: Camps, found: CampComparison) -> Table:
    best = [
        name_of(camps, item) + (f", tied with {counted(len(tied), 'other')}" if tied else "")
        for item, tied in zip(found.best_items.values(), found.tied_best.values(), strict=True)
    ]
    return Table(
        {
            "Camp": list(camps.members),
            "Experts": [len(own) for own in camps.members.values()],
            "Cares most for": [_first_wish(camps, found, camp) for camp in camps.members],
            "Best item": best or None,
            "Members": [listed(own, 8) for own in camps.members.values()],
        },
        grouped=True,
    )


def shares_table(found: CampComparison) -> Table:
    metrics, differences = metrics_by_share(found), found.differences
    columns = {title(camp): [_shown(own[m], 100, "%") for m in metrics] for camp, own in found.shares.items()}
    verdicts = [
        "want opposite things" if name in found.disputes else "yes" if name in (differences or ()) else "not shown"
        for name in metrics
    ]
    differ = None if differences is None else verdicts
    return Table({"Criterion": metrics, **columns, "Really differ": differ}, "Shares of influence", grouped=True)


def points_table(found: CampComparison) -> Table:
    """Levels run from the worst for the first camp that gives them points. A camp's interaction is empty for others."""
    every, rows = list(found.points.values()), []
    criteria = dict.fromkeys(name for own in every for name in own)
    for name in dict.fromkeys([*(name for name in metrics_by_share(found) if name in criteria), *criteria]):
        tables = [{key: points.value for key, points in own[name].items()} for own in every if name in own]
        keys = worst_first(next((table for table in tables if any(table.values())), tables[0]))
        if not isinstance(keys[0], str):
            keys = sorted({key for table in tables for key in table}, reverse=keys[0] > keys[-1])
        for key in keys:
            cells = (_shown(own.get(name, {}).get(key)) for own in every)
            rows.append((name, key if isinstance(key, str) else number(key, 6), *cells))
    header = "Criterion", "Level", *(title(camp) for camp in found.points)
    return Table(_columns(header, rows), "Points out of 100", grouped=True)


def prices_table(camps: Camps, camp: str, prices: Mapping[str, Estimate], level: float) -> Table:
    """Camps may want a number in opposite ways, so a cost is named as "less"."""
    objective = camps.objectives[camp]
    costs = {name for name in objective.minimize if not objective.metric_of(name).levels}
    rows = [
        (f"less {name}" if name in costs else name, price, "" if low is None or high is None else span(low, high, 3))
        for name, (price, low, high) in prices.items()
    ]
    return Table(_columns(("One unit or step", "Price", interval_heading(level)), rows), title(camp))


def items_table(camps: Camps, most: int, on_page: int) -> Table:
    ids, labels, worst, *own = item_columns(camps, on_page).values()
    losses = {title(camp): each for camp, each in zip(camps.objectives, own, strict=True)}
    losses = {"Worst loss": worst, **losses} if len(own) > 1 else {"Loss": worst}
    columns = {name: list(map(percent, each)) for name, each in losses.items()}
    return Table(
        {"Item": list(map(item_name, ids, labels)), **columns}, most=most, total=len(camps.study.panel.items.ids)
    )


def item_columns(camps: Camps, most: int | None = None) -> dict[str, list[Any]]:
    """The items by their worst loss."""
    items, loss = camps.study.panel.items, item_losses(camps.objectives)
    order = by_worst_loss(loss)[:most]
    columns = {"id": items.ids, "label": np.array(items.labels), "worst_loss": np.max(list(loss.values()), axis=0)}
    columns |= {f"loss {camp}": own for camp, own in loss.items()}
    return {name: values[order].tolist() for name, values in columns.items()}


def member_columns(camps: Camps) -> dict[str, list[Any]]:
    rows = ((who, camp, camps.certainty[who]) for who, camp in camps.membership.items())
    return _columns(("expert", "camp", "certainty"), rows)


def point_columns(found: CampComparison) -> dict[str, list[Any]]:
    rows = (
        (camp, name, str(level), *estimate)
        for camp, points in found.points.items()
        for name, levels in points.items()
        for level, estimate in levels.items()
    )
    return _columns(("camp", "criterion", "level", "points", "low", "high"), rows)


def price_columns(prices: Prices) -> dict[str, list[Any]]:
    rows = ((camp, name, *price) for camp, own in prices.items() for name, price in own.items())
    return _columns(("camp", "criterion", "price", "low", "high"), rows)


def _first_wish(camps: Camps, found: CampComparison, camp: str) -> str:
    """The metric of most influence, and which level of it, unless that goes without saying."""
    name = max(found.shares[camp], key=lambda name: found.shares[camp][name].value)
    if name not in found.points[camp]:  # a chooser's trait
        return name
    best = {other: _best_level(points[name]) for other, points in found.points.items()}
    if camps.objectives[camp].metric_of(name).kind != "category" and len({*best.values()} - {None}) < 2:
        return name
    if isinstance(best[camp], str):
        return f"{name}: {best[camp]}"
    return f"{'less' if name in camps.objectives[camp].minimize else 'more'} {name}"


def _best_level(points: Mapping[Any, Estimate]) -> Any:
    """None if all levels are worth the same."""
    values = {key: own.value for key, own in points.items()}
    return worst_first(values)[-1] if any(values.values()) else None


def _columns(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> dict[str, list[Any]]:
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def _shown(estimate: Estimate | None, factor: float = 1.0, unit: str = "") -> str:
    if estimate is None:
        return ""
    value, low, high = (None if amount is None else f"{factor * amount:.0f}" for amount in estimate)
    return f"{value}{unit}" if low == high else f"{value}{unit} ({low}–{high})"

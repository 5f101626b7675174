"""The items, best first, and what makes up their totals."""

from typing import Any

import numpy as np

from pivotfit.objective.diagnostics.trust import Trust, item_name
from pivotfit.objective.result import Objective
from pivotfit.reports.document import Section, Table
from pivotfit.reports.shared.cells import percent, span, tenths

_MOST_PARTS = 8  # criteria that get a column of their own beside the totals


def columns(objective: Objective, trust: Trust | None, most: int | None = None) -> dict[str, list[Any]]:
    """Under the names that files and JSON use. With too few answers, nothing is said of other ranks or chances."""
    study = objective.study
    order = np.argsort(study.ranks, kind="stable")[:most]
    found = {"rank": study.ranks, "id": study.items.ids}
    if labels := study.items.texts.get("label"):
        found["label"] = np.array(labels, dtype=object)
    found["score"] = study.scores
    if trust:
        chance = np.full(len(study.ranks), None) if trust.ranks.chance_best is None else trust.ranks.chance_best
        found |= {"best_rank": trust.ranks.best, "worst_rank": trust.ranks.worst, "chance_best": chance}
    parts = {f"points from {name}": own for name, own in objective.item_points(order).items()}
    in_order = {name: values[order] for name, values in found.items()}
    total = {"total": np.sum(list(parts.values()), axis=0)}
    return {name: values.tolist() for name, values in (in_order | total | parts).items()}


def section(objective: Objective, trust: Trust | None, most: int, rows: int) -> Section:
    """A terminal shows `most` of the best `rows`."""
    study, best = objective.study, columns(objective, trust, rows)
    has_chances = trust is not None and trust.ranks.chance_best is not None
    ranks = {
        "Rank": best["rank"],
        "Item": best["id"],
        "Label": best.get("label"),
        "Score": best["score"],
        "Range of ranks": list(map(span, best["best_rank"], best["worst_rank"])) if has_chances else None,
        "Chance of being best": [percent(chance, 0) for chance in best["chance_best"]] if has_chances else None,
    }
    order = np.argsort(study.ranks, kind="stable")[:rows]
    parts = list(objective.item_points(order).items())
    if len(parts) > _MOST_PARTS:
        parts[_MOST_PARTS - 1 :] = [("All others", np.sum([own for _, own in parts[_MOST_PARTS - 1 :]], axis=0))]
    labels = study.items.labels
    totals = {
        "Item": [item_name(study.items.ids[row], labels[row]) for row in order],
        "Total": list(map(tenths, best["total"])),
    }
    totals |= {f"From {name}" if name in totals else name: list(map(tenths, own)) for name, own in parts}
    cut: dict[str, Any] = {"most": most, "total": len(study.scores)}
    return Section("Ranking", [Table(ranks, **cut), Table(totals, "What makes up the totals", **cut)])

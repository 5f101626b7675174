"""What the answers so far say, for the organiser's page. Run on a database, this module prints that as JSON."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from pivotfit.errors import PivotfitError
from pivotfit.objective.camps.learn import camps_from
from pivotfit.objective.diagnostics.trust import Finding, Trust, findings, top_finding
from pivotfit.objective.learn import objective_from, prepare
from pivotfit.objective.result import Objective
from pivotfit.objective.task import Task
from pivotfit.reports.camps.summary import CampsSummary
from pivotfit.reports.objective.points import points_columns
from pivotfit.tables.names import listed
from pivotfit.tables.panel import Items
from pivotfit.tables.survey.export import SurveyTables, read_survey

_TOP_ITEMS = 10
_FEWEST_DECISIVE = 5  # with fewer, one odd answer would bring advice to change the options
_PRECISE = 5.0  # points either way


def without_weights(answers: int | None, reason: str) -> dict[str, Any]:
    verdict = {"settled": False, "headline": "No weights yet", "text": reason}
    return {"answers": answers, "verdict": verdict, "camps": None} | {
        part: [] for part in ("weights", "points", "ranking", "findings")
    }


def _results(survey: SurveyTables) -> dict[str, Any]:
    answers = len(survey.comparisons)
    if (survey.comparisons["grade"] != 0).sum() < _FEWEST_DECISIVE:
        return without_weights(answers, "The weights appear here once the experts have preferred a few items.")
    try:
        task = prepare(*survey.panel(), method="likelihood")
        objective = objective_from(task)
        trust = objective.trust()
    except PivotfitError as error:
        return without_weights(answers, str(error))
    if not trust.enough_answers:
        return without_weights(answers, findings(trust)[0].text)
    items, camps = task.items, _camps(task) if trust.camps_likely else None
    verdict = _verdict_on_points(trust) if items.made_up else _verdict_on_ranking(trust)
    if camps:
        verdict = {"settled": False, "headline": "The experts want different things", "text": camps["answer"]}
    notes = [Finding("Fit", note, warning=True) for note in objective.notes]
    return {
        "answers": answers,
        "verdict": verdict,
        "camps": camps,
        "weights": _weights(items, objective, trust),
        "points": _points(objective, trust) if any(column.levels for column in items.columns) else [],
        "ranking": [] if items.made_up else _ranking(items, trust),
        "findings": [asdict(finding) for finding in (*notes, *findings(trust)) if finding.text != verdict["text"]],
    }


def _verdict_on_ranking(trust: Trust) -> dict[str, Any]:
    headline = "The top of the ranking has settled" if trust.settled else "Keep asking"
    return {"settled": trust.settled, "headline": headline, "text": top_finding(trust).text}


def _verdict_on_points(trust: Trust) -> dict[str, Any]:
    reach = max(high - low for levels in trust.point_intervals.values() for low, high in levels.values()) / 2
    settled = reach <= _PRECISE and not trust.undetermined and not trust.camps_likely
    text = f"The widest interval in the points table reaches {reach:.0f} points either way."
    return {"settled": settled, "headline": "The points have settled" if settled else "Keep asking", "text": text}


def _weights(items: Items, objective: Objective, trust: Trust) -> list[dict[str, Any]]:
    return [
        {
            "metric": column.name,
            "kind": column.kind,
            "levels": column.levels,
            "minimize": column.name in items.costs,
            "weight": objective.weights[column.name],
            "interval": trust.intervals[column.name],
            "share": objective.shares[column.name],
            "share_interval": trust.share_intervals[column.name],
        }
        for column in items.columns
    ]


def _points(objective: Objective, trust: Trust) -> list[dict[str, Any]]:
    return [
        {"criterion": criterion, "level": level, "points": points, "interval": interval}
        for criterion, level, points, *interval in zip(*points_columns(objective, trust).values(), strict=True)
    ]


def _ranking(items: Items, trust: Trust) -> list[dict[str, Any]]:
    ranks, labels = trust.ranks, items.labels
    return [
        {
            "id": items.ids[row],
            "label": labels[row],
            "rank": int(ranks.rank[row]),
            "ranks": [int(ranks.best[row]), int(ranks.worst[row])],
            "chance_best": ranks.chance_best[row],
        }
        for row in np.argsort(ranks.rank, kind="stable")[:_TOP_ITEMS].tolist()
    ]


def _camps(task: Task) -> dict[str, Any] | None:
    """None where they cannot be fitted. The finding that camps are likely then stands alone."""
    try:
        camps = camps_from(task)
        summary = CampsSummary(camps, camps.compare())
    except PivotfitError:
        return None
    if len(camps.objectives) == 1:
        return None
    best, shares = summary.comparison.best_items, summary.comparison.shares
    return {
        "answer": summary.answer(),
        "text": " ".join(finding.text for finding in summary.findings()),
        "camps": [
            {
                "name": summary.title(camp),
                "members": listed(members, 20),
                "shares": [(name, shares[camp][name].value) for name in summary.criteria],
                "best": summary.name_of(best[camp]) if best else None,
            }
            for camp, members in summary.members.items()
        ],
    }


if __name__ == "__main__":
    with threadpool_limits(1):
        json.dump(_results(read_survey(Path(sys.argv[1]))), sys.stdout)

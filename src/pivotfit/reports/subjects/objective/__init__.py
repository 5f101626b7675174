"""The report of an objective, whether it was learned from answers or from decisions, or loaded."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from pivotfit.errors import PivotfitError, PivotfitWarning
from pivotfit.names import listed, quoted
from pivotfit.objective.diagnostics.trust import Trust, item_name
from pivotfit.objective.result import Objective
from pivotfit.reports.document import PAGE_ROWS, Document, Finding, PageOnly, Section, records
from pivotfit.reports.shared.cells import counted, percent
from pivotfit.reports.subjects import choices
from pivotfit.reports.subjects.objective import answers, ranking
from pivotfit.reports.subjects.objective.scorecard import Estimates
from pivotfit.reports.subjects.objective.trust import trust_data, trust_section

_TITLE = "The learned objective"
_TOP = 10


def describe(
    objective: Objective,
    *,
    level: float = 0.9,
    trust: bool = True,
    prices_in: str | None = None,
    top: int | None = None,
    n_jobs: int | None = None,
) -> Document:
    """With `trust` off there are no intervals or tests. `top` cuts the long lists, in the JSON too."""
    prices = objective.prices(prices_in, level, n_jobs=n_jobs) if prices_in else {}
    if not objective.has_answers:
        has_intervals = trust and objective.draws() is not None
        return _without_answers(objective, Estimates(objective, level, has_intervals, prices_in, prices), top)
    found = None
    with _optional():
        found = objective.trust(level, n_jobs=n_jobs) if trust else None
    estimates = Estimates(objective, level, found is not None, prices_in, prices)
    study, most = objective.study, top or _TOP
    has_items = not study.items.made_up
    sheets = estimates.sheets()
    if has_items:
        sheets = {"Points": sheets["Points"], "Ranking": partial(ranking.columns, objective, found), **sheets}
    warned = [*([found.verdict.text] if found and has_items and found.verdict.warning else []), *objective.notes]
    return Document(
        _TITLE,
        headline=_headline(objective, found),
        subtitle=_origin(objective),
        facts=_facts(objective, found),
        sections=[
            Section("", [PageOnly(lambda: [Finding(text, warning=True) for text in warned])]),
            *estimates.sections(),
            ranking.section(objective, found, most, max(most, PAGE_ROWS)) if has_items else None,
            *choices.sections(objective, trust),
            trust_section(objective, found) if found else None,
            *answers.sections(objective, most),
        ],
        data=lambda: estimates.data() | _data(objective, found, top) | choices.data(objective, trust),
        sheets=sheets,
        main_sheet="Ranking" if has_items else "Points",
    )


def _without_answers(objective: Objective, estimates: Estimates, top: int | None) -> Document:
    from pivotfit.reports.subjects import decisions  # which loads the planner's solvers

    has_decisions = bool(objective.decisions)
    warned = [Finding(note, warning=True) for note in objective.notes]
    return Document(
        _TITLE,
        headline=_most_influence(objective),
        subtitle=decisions.origin(objective) if has_decisions else "It was saved, and so holds no answers or items.",
        sections=[
            Section("", [PageOnly(lambda: warned)]),
            *estimates.sections(),
            *choices.sections(objective),
            *(decisions.sections(objective, top) if has_decisions else ()),
        ],
        data=lambda: estimates.data() | choices.data(objective) | (decisions.data(objective) if has_decisions else {}),
        sheets=estimates.sheets(),
    )


@contextmanager
def _optional() -> Iterator[None]:
    """Whatever goes wrong in a test of the fit, the user still gets the fit."""
    try:
        yield
    except Exception as error:
        cause = error.parts if isinstance(error, PivotfitError) else (f"{type(error).__name__}: {error}",)
        failure = "The result could not be checked, so the fit is given without that. "
        warnings.warn(PivotfitWarning(failure, *cause), stacklevel=1)


def _headline(objective: Objective, trust: Trust | None) -> str:
    items = objective.study.items
    if items.made_up:
        return _most_influence(objective)
    rows = np.flatnonzero(objective.study.ranks == 1)
    names = listed((quoted(item_name(items.ids[row], items.labels[row])) for row in rows), 3)
    total = sum(own[0] for own in objective.item_points(rows[:1]).values())
    if len(rows) > 1:
        return f"{names} tie for first place, with {total:.0f} points of 100."
    verdict = "" if trust is None else " That is settled." if trust.settled else " That is not settled."
    return f"{names} ranks first, with {total:.0f} points of 100.{verdict}"


def _most_influence(objective: Objective) -> str:
    name, share = max(objective.shares.items(), key=itemgetter(1))
    return f"{quoted(name)} has the most influence: {share:.0%}."


def _origin(objective: Objective) -> str:
    study = objective.study
    about = "" if study.items.made_up else f" about {counted(len(study.items.ids), 'item')}"
    experts = counted(len(study.comparisons.experts), "expert")
    return f"Learned from {counted(study.n_answers, 'answer')} by {experts}{about}."


def _facts(objective: Objective, trust: Trust | None) -> list[tuple[str, object] | None]:
    study = objective.study
    held_out = trust.held_out if trust and trust.enough_answers else None
    return [
        ("of decisive answers go to the highest score", percent(study.agreement)),
        None if held_out is None else ("do so when held out of the fit", percent(held_out)),
        ("of answers fit their grade exactly", percent(np.mean(study.errors == 0))) if study.is_graded else None,
        ("metrics are in use", f"{len(objective.metrics_in_use)} of {len(study.items.metrics)}"),
    ]


def _data(objective: Objective, trust: Trust | None, top: int | None) -> dict[str, Any]:
    study = objective.study
    return {
        "reading": objective.reading,
        "term_counts": [asdict(trial) for trial in study.sizes],
        "trust": trust and trust_data(trust),
        "conflicts": [vars(conflict) for conflict in objective.conflicts[:top]],
        "ranking": [] if study.items.made_up else records(ranking.columns(objective, trust, top)),
    }

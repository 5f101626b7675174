"""From the tables to camps, each with its objective."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from string import ascii_uppercase
from typing import Any, Literal

import numpy as np

from pivotfit import checks
from pivotfit.errors import InputError, Option, PivotfitWarning
from pivotfit.names import quoted
from pivotfit.objective.camps.mixture import MOST_CAMPS_FOUND, Mixture
from pivotfit.objective.camps.result import Camps
from pivotfit.objective.camps.study import CampStudy
from pivotfit.objective.result import Objective
from pivotfit.objective.study import Study
from pivotfit.progress import announce
from pivotfit.tables.panel import Comparisons, Items
from pivotfit.tables.sources import TableLike

MAX_CAMPS = 12

_BETTER_THAN_GUESSING = 0.05  # a share of a camp's unseen answers
_TASK = "Finding the camps"


def learn_camps(
    items: TableLike | Items,
    comparisons: TableLike | Comparisons | None = None,
    *,
    n: int | Literal["auto"] = "auto",
    by: str | None = None,
    **options: Any,
) -> Camps:
    """Split the experts into camps that want different things, and learn an objective for each.

    Args:
        items: As in `learn_objective`.
        comparisons: As in `learn_objective`, with a column that names the expert.
        n: How many camps to find. "auto" finds one to five, by an information criterion.
        by: A column of `comparisons` that names each expert's camp, in place of finding them.
        options: Any of `learn_objective`. They hold for every camp, and `random_state` also seeds the search.
            Directions and interactions that they leave open are found for each camp.

    Raises:
        InputError: The tables or the options cannot give a result.
        SolverError: No optimum could be certified.
    """
    camps = _camps(Study.read(items, comparisons, **options), n, by)
    for note in camps.notes:
        warnings.warn(note, PivotfitWarning, stacklevel=2)
    return camps


def _camps(panel: Study, n: int | Literal["auto"], by: str | None) -> Camps:
    if by is not None and n != "auto":
        raise InputError("The camps are either found or named. Give ", Option("n"), " or ", Option("by"), ", not both.")
    if by is not None:
        return _fitted(_named(panel, by), n)
    study = _found(panel, n, MOST_CAMPS_FOUND)
    while n == "auto" and len(study.names) > 1:
        with suppress(InputError):  # experts who answer backwards or at random are apart from the rest, but no camp
            if all(map(_beats_guessing, (camps := _fitted(study, n)).objectives.values())):
                return camps
        study = _found(panel, n, len(study.names) - 1)
    return _fitted(study, n)


def _fitted(study: CampStudy, n: int | Literal["auto"]) -> Camps:
    objectives = {name: _objective(study, camp) for camp, name in enumerate(study.names)}
    experts = study.panel.comparisons.experts
    membership = {expert: study.names[camp] for expert, camp in zip(experts, study.camp_of, strict=True)}
    certainty = dict(zip(experts, study.certainty.tolist(), strict=True))
    return Camps(objectives, membership, certainty, tuple(_notes(study, objectives, n)), study)


def _found(panel: Study, n: int | Literal["auto"], most: int) -> CampStudy:
    n_experts, mixture, rng = (
        len(panel.comparisons.experts),
        Mixture.of(panel.evidence),
        np.random.default_rng(panel.random_state),
    )
    if n != "auto" and checks.whole("n", n, 1) > min(n_experts, MAX_CAMPS):
        limit = f"{MAX_CAMPS}" if n_experts > MAX_CAMPS else f"the number of experts, {n_experts}"
        raise InputError(Option("n", n), f" asks for more camps than {limit}. Ask for fewer.")
    announce(_TASK)
    split = mixture.search(rng, most) if n == "auto" else mixture.fit(n, rng)
    is_supported = n == "auto" or n == 1 or split.bic < mixture.fit(1, rng).bic
    announce(_TASK, 1.0)
    names = tuple(ascii_uppercase[: split.camp_of.max() + 1])  # camps with no member come last
    return CampStudy(panel, names, split.camp_of, split.chances.max(axis=1), None, is_supported)


def _named(panel: Study, by: str) -> CampStudy:
    group_of = panel.comparisons.by_expert(by)
    names, camp_of = np.unique([str(group_of[expert]) for expert in panel.comparisons.experts], return_inverse=True)
    if len(names) > MAX_CAMPS:
        raise InputError(
            f"The column {quoted(by)} names {len(names):,} camps, and the limit is {MAX_CAMPS}. Merge some."
        )
    return CampStudy(panel, tuple(names.tolist()), camp_of, np.ones(len(camp_of)), by, True)


def _objective(study: CampStudy, camp: int) -> Objective:
    """Each camp has its own directions and interactions."""
    try:
        return Objective.of(study.panel.take(study.camp_of[study.panel.evidence.expert] == camp).with_form_found())
    except InputError as error:
        raise InputError(f"Camp {quoted(study.names[camp])} has no objective. ", *error.parts) from None


def _beats_guessing(objective: Objective) -> bool:
    held_out = objective.study.held_out
    return held_out is None or bool(held_out.learned.mean() > held_out.chance.mean() + _BETTER_THAN_GUESSING)


def _notes(study: CampStudy, objectives: dict[str, Objective], n: int | Literal["auto"]) -> Iterator[str]:
    if n != "auto" and len(study.names) < n:
        yield f"Of the {n} camps asked for, the answers fill only {len(study.names)}."
    if not study.is_supported:
        yield "One objective explains the answers as well as these camps do, so their differences may be chance."
    for name, objective in objectives.items():
        if len(objectives) > 1 and not _beats_guessing(objective):
            yield f"Camp {name}: its objective predicts no better than guessing. Look at its members' answers."
        yield from (f"Camp {name}: {note}" for note in objective.notes)

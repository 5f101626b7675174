"""Camps side by side: what each wants, where they really differ, and the item that all can best live with."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import InputError
from pivotfit.objective.camps.differences import Difference, Dispute, dividing
from pivotfit.objective.camps.study import CampStudy, HeldOut
from pivotfit.objective.diagnostics.unusual_experts import Unusual, screen_experts
from pivotfit.objective.draws import checked_level, interval
from pivotfit.objective.points import Points
from pivotfit.objective.result import Objective
from pivotfit.objective.study import Study

TIE_DIGITS = 7  # losses that agree to so many decimals are equal


class Estimate(NamedTuple):
    """The ends of the interval are None where the split is not clear."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class CampComparison:
    """What `Camps.compare` finds. The intervals take each camp's members as given.

    Attributes:
        level: Of the intervals and the tests.
        shares: By camp and metric, over the whole panel's pairs. An interaction counts towards its metric.
        points: By camp, criterion and level, out of 100.
        differences: By metric, where the camps differ beyond chance. None if that was not tested.
        disputes: Those of these metrics of which two camps want opposite levels, or opposite ends.
        best_items: By camp. Empty where the items are only the options of questions.
        tied_best: By camp, the other items that score as well as its best.
        compromise: The item whose worst loss to any camp is least. None if there is only one camp.
        compromise_losses: By camp, as a share of the way from its best item to its worst.
        held_out: How well the camps, and one objective, predict unseen answers.
        unusual_experts: Who stands out within their own camp: "random", "backwards" or "different".
    """

    level: float
    shares: Mapping[str, Mapping[str, Estimate]]
    points: Mapping[str, Mapping[str, Mapping[Any, Estimate]]]
    differences: Mapping[str, Difference] | None = None
    disputes: Mapping[str, Dispute] = field(default_factory=dict)
    best_items: Mapping[str, Hashable] = field(default_factory=dict)
    tied_best: Mapping[str, tuple[Hashable, ...]] = field(default_factory=dict)
    compromise: Hashable | None = None
    compromise_losses: Mapping[str, float] = field(default_factory=dict)
    held_out: HeldOut | None = None
    unusual_experts: Mapping[str, Unusual] = field(default_factory=dict)


def compare(
    study: CampStudy, objectives: Mapping[str, Objective], level: float, n_jobs: int | None, *, tested: bool = True
) -> CampComparison:
    """Unless `tested`, nothing is drawn or held out."""
    level, panel, is_drawn = checked_level(level), study.panel, tested and study.is_clear
    shares, points = {}, {}  # each array holds the estimate, and then any draws
    for camp, objective in objectives.items():
        own, draws = objective.study, objective.draws(n_jobs) if is_drawn else None
        weights = np.vstack([own.weights, *([draws.weights] if draws else [])])
        shares[camp], points[camp] = _shares(panel, objective, weights), Points(own.candidates, weights).table()
    found = CampComparison(
        level,
        _each(shares, lambda amounts: _estimate(amounts, level, 1.0)),
        _each(points, lambda amounts: _estimate(amounts, level, 100.0)),
        unusual_experts=dict(_unusual(objectives)) if tested else {},
    )
    if tested and len(objectives) > 1:
        found = replace(found, held_out=study.held_out)
    if is_drawn and len(objectives) > 1:
        drawn_shares, drawn_points = (_each(own, lambda amounts: amounts[1:]) for own in (shares, points))
        differences, disputes = dividing(panel.items.columns, drawn_shares, drawn_points, level)
        found = replace(found, differences=differences, disputes=disputes)
    return found if panel.items.made_up else _with_items(found, panel.items.ids.tolist(), item_losses(objectives))


def compare_saved(objectives: Mapping[str, Objective], level: float) -> CampComparison:
    """What can be said without the answers. Each camp's shares are over its own pairs."""
    shares = {camp: _by_metric(objective, objective.shares) for camp, objective in objectives.items()}
    points = {camp: objective.points for camp, objective in objectives.items()}
    return CampComparison(level, _each(shares, Estimate), _each(points, Estimate))


def item_losses(objectives: Mapping[str, Objective]) -> dict[str, Floats]:
    return losses({camp: objective.study.scores for camp, objective in objectives.items()})


def losses(scores: Mapping[str, Floats]) -> dict[str, Floats]:
    """How far each item falls behind each camp's best, as a share of the way to that camp's worst."""
    return {camp: (own.max() - own) / (np.ptp(own) or 1.0) for camp, own in scores.items()}


def by_worst_loss(loss: Mapping[str, Floats]) -> list[int]:
    """The items' rows, the compromise first. The next worst loss breaks a tie."""
    return list(np.lexsort(np.sort(list(loss.values()), axis=0).round(TIE_DIGITS)).tolist())


def _with_items(found: CampComparison, ids: list[Hashable], loss: Mapping[str, Floats]) -> CampComparison:
    """Of the items that tie for a camp's best, the one that suits the others most comes first."""
    order = np.array(by_worst_loss(loss))
    best = {camp: [ids[row] for row in order[own[order].round(TIE_DIGITS) == 0]] for camp, own in loss.items()}
    found = replace(
        found,
        best_items={camp: own[0] for camp, own in best.items()},
        tied_best={camp: tuple(own[1:]) for camp, own in best.items()},
    )
    if len(loss) == 1:
        return found
    return replace(found, compromise=ids[order[0]], compromise_losses=_each(loss, lambda own: float(own[order[0]])))


def _shares(panel: Study, camp: Objective, weights: Floats) -> dict[str, Floats]:
    terms = camp.study.candidates
    evidence = (panel if terms == panel.candidates else replace(panel, candidates=terms)).evidence
    return _by_metric(camp, dict(zip(terms.metrics, terms.shares(weights, evidence).T, strict=True)))


def _by_metric(objective: Objective, shares: Mapping[str, Any]) -> dict[str, Any]:
    totals = {column.name: 0 * next(iter(shares.values())) for column in objective.columns}
    for name, share in shares.items():
        totals[objective.metric_of(name).name] += share
    return totals


def _unusual(objectives: Mapping[str, Objective]) -> Iterator[tuple[str, Unusual]]:
    for study in (objective.study for objective in objectives.values()):
        with suppress(InputError):  # an expert who is alone in a camp has nobody to differ from
            screening = screen_experts(study.evidence.with_terms(study.chosen), study.weights[study.chosen])
            yield from ((study.comparisons.experts[who], how) for who, how in screening.unusual.items())


def _estimate(amounts: Floats, level: float, most: float) -> Estimate:
    value = float(amounts[0])
    return Estimate(value, *interval(value, amounts[1:], level, (0, most))) if len(amounts) > 1 else Estimate(value)


def _each(nested: Any, change: Any) -> Any:
    """The same mappings within mappings, with `change` applied to what they hold."""
    return {key: _each(own, change) for key, own in nested.items()} if isinstance(nested, Mapping) else change(nested)

"""What the report says of the camps in sentences."""

from collections.abc import Iterator

import numpy as np

from pivotfit.names import listed, quoted
from pivotfit.objective.camps.comparison import TIE_DIGITS, CampComparison
from pivotfit.objective.camps.differences import Dispute
from pivotfit.objective.camps.result import Camps
from pivotfit.objective.camps.study import SURE
from pivotfit.reports.document import Finding
from pivotfit.reports.shared.cells import counted
from pivotfit.reports.subjects.camps.tables import item_columns, name_of

_WEIGHTY = 0.1  # a share of influence
_UNUSUAL = {
    "random": "Within their own camp, these seem to answer at random: {}.",
    "backwards": "Within their own camp, these seem to answer backwards: {}.",
    "different": "These seem to want something else than the rest of their camp: {}.",
}


def headline(camps: Camps, found: CampComparison) -> str:
    sizes = [f"{len(own):,}" for own in camps.members.values()]
    if len(sizes) == 1:
        return " ".join(["The answers show one camp, and no split.", *_best(camps, found)])
    study = camps.study if camps.has_answers else None
    how = f"By {quoted(study.by)}, the" if study and study.by else "The"
    verb = "were split into" if study and not study.is_supported else "form"
    text = f"{how} experts {verb} {len(sizes)} camps, of {', '.join(sizes[:-1])} and {sizes[-1]}."
    if found.compromise is None:
        return text
    name, worst = quoted(name_of(camps, found.compromise)), round(max(found.compromise_losses.values()), TIE_DIGITS)
    ties = int(np.count_nonzero(np.round(item_columns(camps)["worst_loss"], TIE_DIGITS) == worst)) - 1
    tied = f" It ties with {counted(ties, 'other item')}." if ties else ""
    if not worst:
        return f"{text} {name} is best for every camp.{tied}"
    loss = f"no camp puts it more than {worst:.0%} of the way from its best item to its worst"
    return f"{text} The compromise is {name}: {loss}.{tied}"


def findings(camps: Camps, found: CampComparison) -> list[Finding]:
    unusual = [
        Finding(sentence.format(listed(names, 8)), warning=True, topic="Experts")
        for kind, sentence in _UNUSUAL.items()
        if (names := [who for who, how in found.unusual_experts.items() if how == kind])
    ]
    if len(camps.objectives) == 1:
        return [Finding("Camps that are small, close together or seldom asked can go unseen.", topic="Camps"), *unusual]
    return [*_differences(found), *_interactions(camps), _prediction(found), *_membership(camps), *unusual]


def _best(camps: Camps, found: CampComparison) -> Iterator[str]:
    for item, tied in zip(found.best_items.values(), found.tied_best.values(), strict=True):
        names = [quoted(name_of(camps, each)) for each in (item, *tied[:3])]
        more = f" and {len(tied) - 3:,} more" if len(tied) > 3 else ""
        yield f"These items tie for the best: {', '.join(names)}{more}." if tied else f"Its best item is {names[0]}."


def _differences(found: CampComparison) -> Iterator[Finding]:
    if found.differences is None:
        yield Finding("Not tested: on which criteria the camps differ. It needs a clear split.", True, "Differences")
    elif not found.differences:
        yield Finding("On no criterion do the camps differ by more than chance.", True, "Differences")
    parts = []
    for name, (more, less) in (found.differences or {}).items():
        greater, lesser = found.shares[more][name], found.shares[less][name]
        if name in found.disputes:
            yield Finding(_dispute(name, found.disputes[name]), topic="Opposite wishes")
        elif (greater.low or 0) > (lesser.high or 0):
            parts.append(f"{quoted(name)} ({greater.value:.0%} for {more}, {lesser.value:.0%} for {less})")
        else:
            parts.append(f"{quoted(name)} (see the points of {more} and {less})")
    every = found.shares.values()
    weighty = {name for own in every for name, share in own.items() if share.value > _WEIGHTY}
    if len(weighty) > 1 and weighty <= found.disputes.keys() and len(every) == 2:
        text = "The camps want the opposite in all that counts. Check whether one of them misread the sides."
        yield Finding(text, True, "Opposite wishes")
    if parts:
        yield Finding(f"The camps really differ on {', '.join(parts)}.", topic="Differences")


def _dispute(name: str, dispute: Dispute) -> str:
    camp, level, other, other_level = dispute
    if isinstance(level, str) or isinstance(other_level, str):
        preference = f"camp {camp} prefers {quoted(level)} to {quoted(other_level)}"
        return f"On {quoted(name)}, {preference}, and camp {other} the reverse."
    more, less = (camp, other) if level > other_level else (other, camp)
    return f"Camp {more} wants more {quoted(name)}, and camp {less} wants less."


def _interactions(camps: Camps) -> Iterator[Finding]:
    every = {camp: objective.conditional_contributions for camp, objective in camps.objectives.items()}
    for camp, own in every.items():
        if names := [name for name in own if not all(name in others for others in every.values())]:
            yield Finding(f"Camp {camp} has further points for {'; '.join(names)}.", topic="Interactions")


def _prediction(found: CampComparison) -> Finding:
    if (held_out := found.held_out) is None:
        return Finding("Not tested: whether the camps predict unseen answers better.", True, "Prediction")
    text = (
        f"With camps, {held_out.camps:.1%} of unseen answers are predicted rightly; with one objective, "
        f"{held_out.one_objective:.1%}. "
    )
    verdict = "The split helps." if held_out.camps_help else "That is no clear gain, so one objective may do as well."
    return Finding(text + verdict, not held_out.camps_help, "Prediction")


def _membership(camps: Camps) -> Iterator[Finding]:
    if unsure := [expert for expert, chance in camps.certainty.items() if chance < SURE]:
        text = f"The camp of {counted(len(unsure), 'expert')} is less than {SURE:.0%} sure: {listed(unsure, 8)}."
        if not camps.study.is_clear:
            text += " So the camps are less far apart than their shares suggest. More answers from each would tell."
        yield Finding(text, not camps.study.is_clear, "Members")

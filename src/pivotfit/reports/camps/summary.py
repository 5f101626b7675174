"""Camps in words and tables, for the report, the terminal and the organiser's page alike."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pivotfit.objective.camps.comparison import TIE_DIGITS, CampComparison, Estimate, by_worst_loss, item_losses
from pivotfit.objective.camps.result import Camps, camp_study_of
from pivotfit.objective.camps.study import SURE, CampStudy
from pivotfit.objective.diagnostics.trust import Finding, item_name
from pivotfit.reports.objective.listing import Listing
from pivotfit.reports.shared.cells import counted, number, percent
from pivotfit.tables.names import listed, quoted


@dataclass(frozen=True, eq=False)
class CampsSummary:
    camps: Camps
    comparison: CampComparison

    @property
    def study(self) -> CampStudy:
        return camp_study_of(self.camps)

    @cached_property
    def members(self) -> dict[str, list[str]]:
        membership = self.camps.membership
        return {camp: [expert for expert in membership if membership[expert] == camp] for camp in self.study.names}

    @property
    def criteria(self) -> list[str]:
        """Those with the greatest share in any camp come first."""
        shares = self.comparison.shares.values()
        return sorted(self.study.panel.items.metrics, key=lambda name: -max(own[name].value for own in shares))

    @property
    def has_words(self) -> bool:
        return any(column.levels for column in self.study.panel.items.columns)

    def title(self, camp: str) -> str:
        return f"Camp {camp}" if self.study.by is None else camp

    def name_of(self, item: Hashable) -> str:
        items = self.study.panel.items
        return item_name(item, items.labels[items.ids.tolist().index(item)])

    def origin(self) -> str:
        answers = counted(len(np.unique(self.study.panel.evidence.question)), "answer")
        return f"Learned from {answers} by {counted(len(self.camps.membership), 'expert')}."

    def answer(self) -> str:
        sizes, comparison = [f"{len(own):,}" for own in self.members.values()], self.comparison
        if len(sizes) == 1:
            best = [f" Its best item is {quoted(self.name_of(item))}." for item in comparison.best_items.values()]
            return f"The answers show one camp, and no split.{''.join(best)}"
        how = f"By {quoted(self.study.by)}, the" if self.study.by else "The"
        verb = "form" if self.study.is_supported else "were split into"
        text = f"{how} experts {verb} {len(sizes)} camps, of {', '.join(sizes[:-1])} and {sizes[-1]}."
        if comparison.compromise is None:
            return text
        name, worst = quoted(self.name_of(comparison.compromise)), max(comparison.compromise_losses.values())
        ties = (
            np.count_nonzero(np.round(self.items_columns()["worst_loss"], TIE_DIGITS) == round(worst, TIE_DIGITS)) - 1
        )
        tied = f" It ties with {counted(int(ties), 'other item')}." if ties else ""
        if not round(worst, TIE_DIGITS):
            return f"{text} {name} is best for every camp.{tied}"
        loss = f"no camp puts it more than {worst:.0%} of the way from its best item to its worst"
        return f"{text} The compromise is {name}: {loss}.{tied}"

    def findings(self) -> list[Finding]:
        if len(self.members) == 1:
            return [Finding("Camps", "Camps that are small, close together or seldom asked can go unseen.")]
        return [*self._differences(), self._prediction(), *self._membership()]

    def camps_table(self) -> Listing:
        best, shares = self.comparison.best_items, self.comparison.shares
        return Listing.of(
            {
                "Camp": list(self.members),
                "Experts": [len(own) for own in self.members.values()],
                "Cares most for": [max(own, key=lambda name: own[name].value) for own in shares.values()],
                "Best item": [self.name_of(item) for item in best.values()] if best else None,
                "Members": [listed(own, 8) for own in self.members.values()],
            }
        )

    def shares_table(self) -> Listing:
        differences, criteria = self.comparison.differences, self.criteria
        own = ([_estimate(shares[name], 100, "%") for name in criteria] for shares in self.comparison.shares.values())
        header, columns = ["Criterion", *map(self.title, self.members)], [criteria, *own]
        if differences is not None:
            header.append("Really differ")
            columns.append(["yes" if name in differences else "not shown" for name in criteria])
        return Listing(header, list(zip(*columns, strict=True)), 0)

    def points_table(self) -> Listing:
        camps = list(self.comparison.points.values())
        rows: list[tuple[object, ...]] = [
            (
                "" if place else name,
                key if isinstance(key, str) else number(key, 6),
                *(_estimate(own[name][key]) for own in camps),
            )
            for name in self.criteria
            for place, key in enumerate(camps[0][name])
        ]
        return Listing(["Criterion", "Level", *map(self.title, self.members)], rows, 0)

    def items_columns(self, most: int | None = None) -> dict[str, list[Any]]:
        """The items by their worst loss, under the names that files and JSON use."""
        items, loss = self.study.panel.items, item_losses(self.camps.objectives)
        order = by_worst_loss(loss)[:most]
        columns = {"id": items.ids, "label": np.array(items.labels), "worst_loss": np.max(list(loss.values()), axis=0)}
        columns |= {f"loss {camp}": own for camp, own in loss.items()}
        return {name: values[order].tolist() for name, values in columns.items()}

    def items_table(self, most: int) -> Listing:
        ids, labels, *amounts = self.items_columns(most).values()
        rows: list[tuple[object, ...]] = [
            (item_name(item, label), *map(percent, own))
            for item, label, *own in zip(ids, labels, *amounts, strict=True)
        ]
        header = ["Item", "Worst loss", *map(self.title, self.members)]
        return Listing(header, rows, len(self.study.panel.items.ids) - len(rows))

    def members_columns(self) -> dict[str, list[Any]]:
        membership, certainty = self.camps.membership, self.camps.certainty
        return {"expert": list(membership), "camp": list(membership.values()), "certainty": list(certainty.values())}

    def members_table(self, most: int) -> Listing:
        """By camp, and within it the least certain first."""
        rows = sorted(zip(*self.members_columns().values(), strict=True), key=lambda row: (row[1], round(row[2], 2)))
        shown: list[tuple[object, ...]] = [(expert, camp, _chance(chance)) for expert, camp, chance in rows[:most]]
        return Listing(["Expert", "Camp", "How surely"], shown, len(rows) - len(shown))

    def _differences(self) -> Iterator[Finding]:
        differences, shares = self.comparison.differences, self.comparison.shares
        if differences is None:
            needs = "a clear split, and resamples of two camps that each gave enough answers"
            yield Finding("Differences", f"Not tested: on which criteria the camps differ. It needs {needs}.", True)
        elif not differences:
            yield Finding("Differences", "On no criterion do the camps' shares differ by more than chance.", True)
        else:
            parts = (
                f"{quoted(name)} ({shares[more][name].value:.0%} for {more}, {shares[less][name].value:.0%} for {less})"
                for name, (more, less) in differences.items()
            )
            yield Finding("Differences", f"The camps really differ on {', '.join(parts)}.")

    def _prediction(self) -> Finding:
        if (held_out := self.comparison.held_out) is None:
            return Finding("Prediction", "Not tested: whether the camps predict unseen answers better.", True)
        text = (
            f"With camps, {held_out.camps:.1%} of unseen answers are predicted rightly; with one objective, "
            f"{held_out.one_objective:.1%}. "
        )
        verdict = (
            "The split helps." if held_out.camps_help else "That is no clear gain, so one objective may do as well."
        )
        return Finding("Prediction", text + verdict, not held_out.camps_help)

    def _membership(self) -> Iterator[Finding]:
        if unsure := [expert for expert, chance in self.camps.certainty.items() if chance < SURE]:
            text = f"The camp of {counted(len(unsure), 'expert')} is less than {SURE:.0%} sure: {listed(unsure, 8)}."
            if not self.study.is_clear:
                text += " So the camps are less far apart than their shares suggest. More answers from each would tell."
            yield Finding("Members", text, not self.study.is_clear)


def _estimate(estimate: Estimate, factor: float = 1.0, unit: str = "") -> str:
    value, low, high = (None if amount is None else f"{factor * amount:.0f}" for amount in estimate)
    return f"{value}{unit}" if low == high else f"{value}{unit} ({low}–{high})"


def _chance(chance: float) -> str:
    return ">99%" if chance > 0.99 else percent(chance, 0)

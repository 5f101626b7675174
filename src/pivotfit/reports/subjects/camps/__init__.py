"""The report of camps: who is in each, what divides them, and the item that all can live with."""

from collections.abc import Callable, Iterator
from functools import partial

from pivotfit.objective.camps.comparison import CampComparison, Estimate, compare, compare_saved
from pivotfit.objective.camps.result import Camps
from pivotfit.reports.document import (
    PAGE_ROWS,
    Block,
    Code,
    Columns,
    Document,
    Explanation,
    Figure,
    Finding,
    PageOnly,
    Section,
    Table,
    Text,
    records,
)
from pivotfit.reports.shared.cells import counted, interval_heading
from pivotfit.reports.subjects.camps import tables, words
from pivotfit.reports.subjects.camps.figure import shares_figure

_TOP = 10


def describe(
    camps: Camps,
    *,
    level: float = 0.9,
    trust: bool = True,
    prices_in: str | None = None,
    top: int | None = None,
    n_jobs: int | None = None,
) -> Document:
    """With `trust` off there are no intervals or tests. `top` cuts the list of items, in the JSON too."""
    prices = _prices(camps, prices_in, level, n_jobs) if prices_in else {}
    if camps.has_answers:
        found = compare(camps.study, camps.objectives, level, n_jobs, tested=trust)
    else:
        found = compare_saved(camps.objectives, level)
    sheets: dict[str, Callable[[], Columns]] = (
        {"Items": partial(tables.item_columns, camps)} if found.best_items else {}
    )
    sheets |= {"Members": partial(tables.member_columns, camps), "Points": partial(tables.point_columns, found)}
    if prices:
        sheets["Prices"] = partial(tables.price_columns, prices)
    findings = words.findings(camps, found) if trust and camps.has_answers else []
    read = next(iter(camps.objectives.values())).reading
    formulas = [Code(objective.formula, tables.title(camp)) for camp, objective in camps.objectives.items()]
    return Document(
        "The camps",
        headline=words.headline(camps, found),
        subtitle=_origin(camps),
        sections=[
            Section("", [tables.camps_table(camps, found), PageOnly(partial(_warnings, camps))]),
            Section("What divides the camps" if len(camps.objectives) > 1 else "", findings),
            Section("What each camp wants", [*_wishes(camps, found)]),
            Section(f"Prices, in {prices_in}", [tables.prices_table(camps, *own, level) for own in prices.items()]),
            _items(camps, top or _TOP) if found.best_items else None,
            Section("Each camp's formula, to maximise", [PageOnly(lambda: formulas)]),
            Section("Who is in which camp", [PageOnly(partial(_members, camps))]),
            Section("How the tables were read", [Text(note, aside=True) for note in read]),
        ],
        data=lambda: _data(camps, found, top, prices_in, prices),
        sheets=sheets,
    )


def _prices(camps: Camps, unit: str, level: float, n_jobs: int | None) -> tables.Prices:
    """An unclear split has no intervals."""
    is_clear = not camps.has_answers or camps.study.is_clear
    every = {camp: objective.prices(unit, level, n_jobs=n_jobs) for camp, objective in camps.objectives.items()}
    return {
        camp: {name: Estimate(*price) if is_clear else Estimate(price[0]) for name, price in own.items()}
        for camp, own in every.items()
    }


def _origin(camps: Camps) -> str:
    experts = counted(len(camps.membership), "expert")
    if not camps.has_answers:
        return f"Saved camps of {experts}."
    return f"Learned from {counted(camps.study.panel.n_answers, 'answer')} by {experts}."


def _warnings(camps: Camps) -> list[Finding]:
    return [Finding(note, warning=True) for note in camps.notes]


def _wishes(camps: Camps, found: CampComparison) -> Iterator[Block]:
    caption = "A mark is a camp's share of influence"
    if any(share.low is not None for own in found.shares.values() for share in own.values()):
        caption += f", and its band the {interval_heading(found.level)}, which takes the camp's members as given"
    yield Figure(
        partial(shares_figure, camps, found), "Each camp's share of influence for each criterion", f"{caption}."
    )
    yield tables.shares_table(found)
    if found.disputes or any(column.levels for column in camps.columns_in_use):
        yield tables.points_table(found)


def _items(camps: Camps, most: int) -> Section:
    is_split = len(camps.objectives) > 1
    loss = "An item's loss is how far it falls behind a camp's best item, as a share of the way to its worst."
    title = "The compromise, and the items next to it" if is_split else "The best items"
    return Section(title, [Explanation(loss), tables.items_table(camps, most, max(most, 15))])


def _members(camps: Camps) -> list[Table]:
    """By camp, and within it the least certain first."""
    if len(camps.objectives) == 1 or (camps.has_answers and camps.study.by):
        return []
    experts = sorted(camps.membership, key=lambda who: (camps.membership[who], round(camps.certainty[who], 2)))
    sure = [">99%" if (chance := camps.certainty[who]) > 0.99 else f"{chance:.0%}" for who in experts]
    columns = {"Expert": experts, "Camp": [camps.membership[who] for who in experts], "How surely": sure}
    return [Table(columns, most=4 * PAGE_ROWS)]


def _data(camps: Camps, found: CampComparison, top: int | None, unit: str | None, prices: tables.Prices) -> Columns:
    differences = {name: pair._asdict() for name, pair in (found.differences or {}).items()}
    return {
        "camps": [
            {
                "name": camp,
                "members": members,
                "weights": camps.objectives[camp].weights,
                "formula": camps.objectives[camp].formula,
                "interactions": camps.objectives[camp].interactions,
                "shares": {name: estimate._asdict() for name, estimate in found.shares[camp].items()},
                "best_item": found.best_items.get(camp),
                "tied_best": found.tied_best.get(camp, ()),
            }
            for camp, members in camps.members.items()
        ],
        "members": records(tables.member_columns(camps)),
        "points": records(tables.point_columns(found)),
        **({"prices_in": unit, "prices": records(tables.price_columns(prices))} if prices else {}),
        "level": found.level,
        "differences": None if found.differences is None else differences,
        "disputes": {name: dispute._asdict() for name, dispute in found.disputes.items()},
        "compromise": found.compromise,
        "items": records(tables.item_columns(camps, top)) if found.best_items else [],
        "held_out": found.held_out and found.held_out._asdict() | {"camps_help": found.held_out.camps_help},
        "unusual_experts": found.unusual_experts,
        "notes": camps.notes,
    }

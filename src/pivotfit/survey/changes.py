"""Which changes to what the experts are shown would alter the meaning of their answers."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TypeAlias

from pivotfit.names import folded, listed, quoted
from pivotfit.tables.cells.levels import level_key
from pivotfit.tables.columns import Column
from pivotfit.tables.survey.content import Content, Item

Pair: TypeAlias = tuple[str, str]


class Change:
    """From the `old` items to the `new` ones.

    A question on real items is about their ids. One on made-up items is about the levels in which its sides differ,
    since those items change with the first level of each criterion.
    """

    def __init__(self, old: Content, new: Content) -> None:
        self._old, self._new = old, new

    def of_meaning(self, pairs: Collection[Pair]) -> Iterator[str]:
        """How the new items depart from what the experts saw when they were asked `pairs`. Wording does not count."""
        if not pairs:
            return
        if self._old.made_up != self._new.made_up:
            yield f"the experts compared {'levels of criteria, and no' if self._old.made_up else 'a table of'} items"
            return
        yield from self.of_reading()
        yield from self._of_levels(pairs) if self._old.made_up else self._of_items(_ids(pairs))

    def restated(self, pair: Pair) -> Pair | None:
        """The same question among the new items, if they have it."""
        if self._old.made_up != self._new.made_up:
            return None
        if not self._old.made_up:
            return pair if all(name in self._new.items for name in pair) else None
        if any(self._of_levels([pair])):
            return None
        left, right = (self._made_up_ids[self._departures(side)] for side in self._differences(pair))
        return left, right

    def reworded(self, pairs: Collection[Pair]) -> list[str]:
        """The items in `pairs` that have another label, description or picture."""

        def wording(item: Item) -> tuple[str, str, str]:
            return item.label, item.description, item.picture

        names = [] if self._old.made_up else _ids(pairs)
        return [name for name in names if wording(self._old.items[name]) != wording(self._new.items[name])]

    @cached_property
    def _kept(self) -> list[str]:
        return [metric for metric in self._old.metrics if metric in self._new.metrics]

    def of_reading(self) -> Iterator[str]:
        """The changes of direction, order and scale."""
        old, new = self._old, self._new
        for metric in self._kept:
            if (metric in old.minimize) != (metric in new.minimize):
                yield f"{'lower' if metric in old.minimize else 'higher'} was better for {quoted(metric)}"
            before, after = old.column(metric), new.column(metric)
            if _order(before, after) != _order(after, before):
                order = f"the order {listed(before.levels)}" if before.kind == "ordered" else "no order"
                yield f"{quoted(metric)} had {order}"
        if list(map(folded, old.scale)) != list(map(folded, new.scale)):
            yield f"the grades were {listed(old.scale)}"

    def _of_items(self, names: Iterable[str]) -> Iterator[str]:
        old, new = self._old, self._new
        yield from (f"the metric {quoted(metric)} is gone" for metric in old.metrics if metric not in self._kept)
        yield from (f"the metric {quoted(metric)} is new" for metric in new.metrics if metric not in self._kept)
        for name in names:
            if name not in new.items:
                yield f"the item {quoted(name)} is gone"
                continue
            for metric in self._kept:
                was, now = (_compared(content.items[name].values[metric]) for content in (old, new))
                if was != now:
                    yield f"{quoted(metric)} of the item {quoted(name)} was {was} and is now {now}"

    def _of_levels(self, pairs: Iterable[Pair]) -> Iterator[str]:
        shown = sorted({entry for pair in pairs for side in self._differences(pair) for entry in side.items()})
        for name in dict.fromkeys(name for name, _ in shown if name not in self._kept):
            yield f"the criterion {quoted(name)} is gone"
        for name, level in shown:
            if name in self._kept and level_key(level) not in map(level_key, self._new.column(name).levels):
                yield f"the level {quoted(level)} of {quoted(name)} is gone"

    def _differences(self, pair: Pair) -> list[dict[str, str]]:
        """Each side's levels, of the criteria in which two old made-up items differ."""
        left, right = (self._old.items[name].values for name in pair)
        return [{name: str(side[name]) for name in left if left[name] != right[name]} for side in (left, right)]

    @cached_property
    def _made_up_ids(self) -> dict[frozenset[tuple[str, str]], str]:
        return {self._departures(item.values): name for name, item in self._new.items.items()}

    def _departures(self, levels: Mapping[str, float | str]) -> frozenset[tuple[str, str]]:
        """The levels that are not the first of their criterion, which tell the new made-up items apart."""
        keys = ((name, level_key(level)) for name, level in levels.items())
        return frozenset((name, key) for name, key in keys if key != self._first_levels[name])

    @cached_property
    def _first_levels(self) -> dict[str, str]:
        return {column.name: level_key(column.levels[0]) for column in self._new.columns}


def _ids(pairs: Iterable[Pair]) -> list[str]:
    return sorted({name for pair in pairs for name in pair})


def _order(column: Column, other: Column) -> list[str]:
    """The order in which `column` has the levels that it shares with `other`."""
    shared = set(map(folded, other.levels))
    return [level for level in map(folded, column.levels) if level in shared] if column.kind == "ordered" else []


def _compared(value: float | str) -> str:
    """A spreadsheet keeps only 15 digits, and people vary a word's case."""
    return quoted(value.casefold()) if isinstance(value, str) else f"{value + 0.0:.14g}"

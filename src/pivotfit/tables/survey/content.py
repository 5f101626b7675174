"""What the experts are shown, and which changes to it would alter the meaning of their answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import InputError
from pivotfit.tables.columns import Column, describe
from pivotfit.tables.items import Items
from pivotfit.tables.names import folded, listed, quoted

MAX_ITEMS = 100_000
MAX_METRICS = 200
MAX_VALUES = 2_000_000  # items times metrics
MAX_SCALE = 10  # words, so 19 buttons

PICTURE_TYPES = {
    ".avif": "image/avif",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}


@dataclass(frozen=True)
class Item:
    values: Mapping[str, float | str]  # by metric: a number in raw units, 0 or 1 for no or yes, or a level's word
    typed: Mapping[str, str]  # the numbers as the organiser wrote them; a survey of format 1 has none
    label: str
    description: str
    picture: str  # a path from the folder of the items file, or empty


@dataclass(frozen=True)
class Content:
    items: Mapping[str, Item]  # by id, in the user's order
    columns: tuple[Column, ...]
    minimize: tuple[str, ...]
    scale: tuple[str, ...]  # the words for grades 0, 1, 2 and so on
    made_up: bool  # the items come from `made_up_items`

    @property
    def metrics(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def values(self) -> Floats:
        """(items, metrics), with each level as its position."""
        cells = ([item.values[column.name] for item in self.items.values()] for column in self.columns)
        coded = [
            list(map(column.levels.index, own)) if column.in_words else own
            for column, own in zip(self.columns, cells, strict=True)
        ]
        return np.array(coded, dtype=np.float64).T

    def as_items(self, source: str, metrics: Sequence[str] | None = None) -> Items:
        """The items as a fit takes them, with some of the metrics or all."""
        kept = [self.metrics.index(name) for name in metrics or self.metrics]
        ids, labels = list(self.items), [item.label for item in self.items.values()]
        columns = tuple(self.columns[k] for k in kept)
        return Items(
            source,
            columns,
            self.values()[:, kept],
            np.arange(len(ids)) + 2,  # as in the organiser's export, below its header
            np.array(ids, dtype=object),
            notes=describe(columns),
            texts={"label": labels} if any(labels) else {},
            costs=tuple(column.name for column in columns if column.name in self.minimize),
            made_up=self.made_up,
        )


def content_of(items: Items, minimize: Sequence[str], scale: tuple[str, ...]) -> Content:
    _check_size(items, scale)
    if "id" in map(folded, items.metrics):
        raise InputError(f'{items.source}: a metric cannot be named "id". Rename it, or leave it out with --ignore.')
    if not np.ptp(items.values, axis=0).any():
        raise InputError(f"{items.source} has no two items that differ in a metric, so there is nothing to ask.")
    cells = [
        [column.levels[int(x)] for x in values] if column.in_words else values.tolist()
        for column, values in zip(items.columns, items.values.T, strict=True)
    ]
    typed = {column.name: items.as_typed(column.name) for column in items.columns if column.kind == "number"}
    texts = [items.texts.get(role, [""] * len(items.ids)) for role in ("label", "description", "picture")]
    costs = items.costs_with(minimize)
    if unordered := [column.name for column in items.columns if column.kind == "category" and column.name in costs]:
        raise InputError(f"{quoted(unordered[0])} has no order, so it cannot be a cost. Give one with --levels.")
    return Content(
        items={
            str(name): Item(
                {metric: own[row] for metric, own in zip(items.metrics, cells, strict=True)},
                {metric: own[row] for metric, own in typed.items()},
                *(text[row] for text in texts),
            )
            for row, name in enumerate(items.ids)
        },
        columns=items.columns,
        minimize=costs,
        scale=scale,
        made_up=items.made_up,
    )


def _check_size(items: Items, scale: tuple[str, ...]) -> None:
    if len(items.ids) > MAX_ITEMS:
        raise InputError(f"{items.source} has more than {MAX_ITEMS:,} items, a survey's limit. Use a sample of them.")
    if len(items.metrics) > MAX_METRICS:
        raise InputError(
            f"{items.source} has more than {MAX_METRICS} metrics, a survey's limit. Choose with --columns."
        )
    if items.values.size > MAX_VALUES:
        raise InputError(f"{items.source} has more than {MAX_VALUES:,} values, a survey's limit. Use fewer items.")
    if len(scale) > MAX_SCALE:
        raise InputError(f"The scale has more than {MAX_SCALE} grades, a survey's limit. Use a coarser one.")


def find_pictures(items: Items, folder: Path) -> dict[int, Path]:
    """Each item's picture, by the item's position. Only picture files inside `folder` may be served."""
    found = {}
    for position, name in enumerate(items.texts.get("picture", ())):
        if not name:
            continue
        where = f"{items.source}, row {items.rows[position]}: the picture {quoted(name)}"
        path = (folder / name.replace("\\", "/")).resolve()
        if "://" in name or not path.is_relative_to(folder.resolve()):
            raise InputError(f"{where} lies outside the folder of the items. Copy it there, and give its path.")
        if path.suffix.lower() not in PICTURE_TYPES:
            raise InputError(f"{where} is not one of {listed(PICTURE_TYPES)}. Convert it, or empty the cell.")
        if not path.is_file():
            raise InputError(f"{where} does not exist. Give its path from the folder of the items.")
        found[position] = path
    return found


def changes_of_meaning(old: Content, new: Content, judged: set[str]) -> Iterator[str]:
    """How `new` departs from what the experts saw when they graded the items `judged`. Wording does not count."""
    if not judged:
        return
    kept = [metric for metric in old.metrics if metric in new.metrics]
    yield from (f"the metric {quoted(metric)} is gone" for metric in old.metrics if metric not in kept)
    yield from (f"the metric {quoted(metric)} is new" for metric in new.metrics if metric not in kept)
    for metric in kept:
        if (metric in old.minimize) != (metric in new.minimize):
            yield f"{'lower' if metric in old.minimize else 'higher'} was better for {quoted(metric)} (see --minimize)"
        before, after = (content.columns[content.metrics.index(metric)] for content in (old, new))
        if _order(before, after) != _order(after, before):
            order = f"the order {listed(before.levels)}" if before.kind == "ordered" else "no order"
            yield f"{quoted(metric)} had {order} (see --levels)"
    if list(map(folded, old.scale)) != list(map(folded, new.scale)):
        yield f"the grades were {listed(old.scale)}"
    for name in sorted(judged):
        if name not in new.items:
            yield f"the item {quoted(name)} is gone"
            continue
        for metric in kept:
            was, now = (_compared(content.items[name].values[metric]) for content in (old, new))
            if was != now:
                yield f"{quoted(metric)} of the item {quoted(name)} was {was} and is now {now}"


def _order(column: Column, other: Column) -> list[str]:
    """The order in which `column` has the levels that it shares with `other`."""
    shared = set(map(folded, other.levels))
    return [level for level in map(folded, column.levels) if level in shared] if column.kind == "ordered" else []


def _compared(value: float | str) -> str:
    """A spreadsheet keeps only 15 digits, and people vary a word's case."""
    return quoted(value.casefold()) if isinstance(value, str) else f"{value + 0.0:.14g}"


def reworded(old: Content, new: Content, judged: set[str]) -> list[str]:
    """The items among `judged` that have another label, description or picture."""

    def wording(item: Item) -> tuple[str, str, str]:
        return item.label, item.description, item.picture

    return [name for name in sorted(judged) if wording(old.items[name]) != wording(new.items[name])]

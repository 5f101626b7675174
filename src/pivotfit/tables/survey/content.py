"""What the experts are shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option
from pivotfit.names import folded, listed, quoted
from pivotfit.tables.columns import Column, describe
from pivotfit.tables.items import Items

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

    def column(self, metric: str) -> Column:
        return self.columns[self.metrics.index(metric)]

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
    _check_size(items)
    check_scale(scale)
    if "id" in map(folded, items.metrics):
        problem = f'{items.source}: a metric cannot be named "id".'
        raise InputError(problem, " Rename it, or leave it out with ", Option("ignore"), ".")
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
        problem = f"{quoted(unordered[0])} has no order, so it cannot be a cost."
        raise InputError(problem, " Give one with ", Option("levels"), ".")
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


def _check_size(items: Items) -> None:
    if len(items.ids) > MAX_ITEMS:
        raise InputError(f"{items.source} has more than {MAX_ITEMS:,} items, a survey's limit. Use a sample of them.")
    if len(items.metrics) > MAX_METRICS:
        problem = f"{items.source} has more than {MAX_METRICS} metrics, a survey's limit."
        raise InputError(problem, " Choose with ", Option("columns"), ".")
    if items.values.size > MAX_VALUES:
        raise InputError(f"{items.source} has more than {MAX_VALUES:,} values, a survey's limit. Use fewer items.")


def check_scale(scale: tuple[str, ...]) -> None:
    if len(scale) > MAX_SCALE:
        raise InputError(f"The scale has more than {MAX_SCALE} grades, a survey's limit. Use a coarser one.")


def find_pictures(items: Items, folder: Path) -> dict[str, Path]:
    """Each item's picture, by the item's id. Only picture files inside `folder` may be served."""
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
        found[str(items.ids[position])] = path
    return found

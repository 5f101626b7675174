"""From the arguments of `learn` to those of `learn_objective`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from pivotfit.cli.shared.options import assignments, names
from pivotfit.errors import InputError
from pivotfit.progress import announce
from pivotfit.tables import panel
from pivotfit.tables.names import match_name, quoted
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import Comparisons, Items, read_items
from pivotfit.tables.survey.database import is_survey
from pivotfit.tables.survey.export import read_survey

_READING = "Reading the tables"


def read_panel(
    first: Path, second: Path | None, options: ReadOptions, answers_sheet: str | None
) -> tuple[Items, Comparisons, tuple[str, ...]]:
    """The items, the answers, and the metrics that their source declares to be costs."""
    if is_survey(second or first):
        survey = read_survey(second or first)
        options = replace(options, known=survey.content.columns)
        items, answers = survey.panel(options, read_items(first, options) if second and second != first else None)
        return items, answers, items.costs
    if is_survey(first):
        raise InputError(f"{first} is a survey, and has its own answers. Give it alone, or after a table of items.")
    announce(_READING)
    items, answers = panel.read_panel(first, None if second == first else second, options, answers_sheet)
    announce(_READING, 1)
    return items, answers, items.costs


def transforms(
    values: Sequence[str] | None, metrics: Sequence[str], numbers: Sequence[str]
) -> dict[str, tuple[str, ...]] | None:
    """Shapes that name no metric are for all `numbers`."""
    if not values:
        return None
    shared = names(value for value in values if "=" not in value)
    own: dict[str, tuple[str, ...]] = {}
    for name, equals, listing in (value.rpartition("=") for value in values):
        if equals:
            metric = metrics[match_name(name, metrics, "metric")]
            own[metric] = own.get(metric, ()) + names([listing])
    return dict.fromkeys(numbers, shared or ("linear",)) | own


def max_terms(text: str | None) -> int | Literal["auto"] | None:
    if text is None:
        return None
    return "auto" if text.lower() == "auto" else _count(text, "--max-terms takes a whole number or auto")


def terms_per_metric(values: Sequence[str] | None, metrics: Sequence[str]) -> dict[str, int]:
    limits = dict.fromkeys(metrics, 1)
    for entry in sorted(names(values), key=lambda entry: "=" in entry):  # a limit for all comes before any for one
        name, equals, count = entry.rpartition("=")
        named = [metrics[match_name(name, metrics, "metric")]] if equals else metrics
        limits |= dict.fromkeys(named, _count(count, "--max-terms-per-metric takes a whole number"))
    return limits


def shares(flag: str, values: Sequence[str] | None) -> dict[str, float]:
    try:
        return {
            metric: float(share.removesuffix("%")) / (100 if share.endswith("%") else 1)
            for metric, share in assignments(flag, values, "cost=0.2")
        }
    except ValueError:
        raise InputError(f"{flag} takes METRIC=SHARE, as in {flag} cost=0.2 or {flag} cost=20%.") from None


def share_order(values: Sequence[str] | None, metrics: Sequence[str] = ()) -> list[Sequence[Any]]:
    """A number that ends a chain, and is no metric's name, is the factor between each metric and the next."""
    demands: list[Sequence[Any]] = []
    for chain in (list(names([value])) for value in values or ()):
        has_factor = chain and chain[-1] not in metrics and re.fullmatch(r"-?\d*\.?\d+", chain[-1])
        factor = [float(chain.pop())] if has_factor else []
        if len(chain) < 2:
            wanted = "two or more metrics, the greater first, and then any factor"
            raise InputError(f"--share-order takes {wanted}, as in --share-order safety,cost,2.")
        demands += [(*pair, *factor) for pair in pairwise(chain)]
    return demands


def _count(text: str, expected: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise InputError(f"{expected}, not {quoted(text)}.") from None

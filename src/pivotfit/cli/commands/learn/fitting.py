"""The flags of `learn` that shape the fit, and the arguments of `learn_objective` that they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import typer

from pivotfit.cli.shared import options
from pivotfit.cli.shared.options import assignments, names
from pivotfit.errors import InputError

_EVERY_OTHER = "*"  # metric, to the library


@dataclass(frozen=True, kw_only=True)
class Fitting:
    minimize: options.Minimize = None
    maximize: options.Maximize = None
    interactions: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME,NAME|none",
            help="Two criteria that interact; repeat it for other pairs.  [default: those that the answers show]",
        ),
    ] = None
    method: Annotated[
        Literal["auto", "lp", "likelihood", "logit"],
        typer.Option(
            help="Minimise the total error (lp), or fit an ordered probit (likelihood) or a conditional logit. "
            "auto is lp, or logit if a question has three or more options."
        ),
    ] = "auto"
    normalization: Annotated[
        Literal["gap", "sum"],
        typer.Option(help="Fix the mean lead of the winners, which ignores units, or the sum of the weights."),
    ] = "gap"
    boundaries: Annotated[
        Literal["expert", "shared", "equal"],
        typer.Option(help="Between grades: each expert's own, one set for all, or one set equally spaced."),
    ] = "expert"
    merge_grades: Annotated[bool, typer.Option("--merge-grades", help="Use who won, and not by how much.")] = False
    transforms: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[METRIC=]NAMES",
            help="Candidate shapes for every metric, or for one: linear, square, sqrt, log, concave, convex. "
            "Repeat it for other metrics.",
        ),
    ] = None
    concave_only: Annotated[
        bool, typer.Option("--concave-only", help="Keep only the shapes that an optimiser can use without binaries.")
    ] = False
    max_terms: Annotated[
        str | None, typer.Option(metavar="N|auto", help="The most terms in all; auto chooses by cross-validation.")
    ] = None
    max_terms_per_metric: Annotated[
        list[str] | None,
        typer.Option(metavar="[METRIC=]N", help="The most transforms of every metric, or of one.  [default: 1]"),
    ] = None
    term_cost: Annotated[float, typer.Option(metavar="LOSS", help="The loss that a term must save.")] = 0.0
    min_share: Annotated[
        list[str] | None, typer.Option(metavar="METRIC=SHARE", help="A metric's least share of influence: 0.2 or 20%.")
    ] = None
    max_share: Annotated[
        list[str] | None, typer.Option(metavar="METRIC=SHARE", help="A metric's greatest share of influence.")
    ] = None
    share_order: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES[,FACTOR]",
            help="Metrics from more influence to less, separated by commas. safety,cost,2 gives safety at least "
            "twice the share of cost.",
        ),
    ] = None
    time_limit: Annotated[float, typer.Option(metavar="SECONDS", help="For the search for terms.")] = 60.0

    def arguments(self) -> dict[str, Any]:
        return vars(self) | {
            "minimize": names(self.minimize),
            "maximize": names(self.maximize),
            "interactions": _interactions(self.interactions or ["auto"]),
            "transforms": _transforms(self.transforms or ()) or None,
            "max_terms": self.max_terms and count_or_auto("--max-terms", self.max_terms),
            "max_terms_per_metric": _terms_per_metric(self.max_terms_per_metric),
            "min_share": _shares("--min-share", self.min_share),
            "max_share": _shares("--max-share", self.max_share),
            "share_order": list(map(_chain, self.share_order or ())),
        }


def count_or_auto(flag: str, text: str) -> int | Literal["auto"]:
    return "auto" if text.lower() == "auto" else _count(text, f"{flag} takes a whole number or auto")


def _count(text: str, expected: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise InputError(f"{expected}, not {text!r}.") from None


def _interactions(values: Sequence[str]) -> str | list[tuple[str, ...]]:
    if [value.lower() for value in values] in (["auto"], ["none"]):
        return "auto" if values[0].lower() == "auto" else []
    pairs = [names([value]) for value in values]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError("--interactions takes auto, none, or two criteria, as in --interactions support,quality.")
    return pairs


def _transforms(values: Sequence[str]) -> dict[str, tuple[str, ...]]:
    shapes: dict[str, tuple[str, ...]] = {}
    for name, _, listing in (value.rpartition("=") for value in values):
        shapes[name or _EVERY_OTHER] = shapes.get(name or _EVERY_OTHER, ()) + names([listing])
    return shapes


def _terms_per_metric(values: Sequence[str] | None) -> dict[str, int]:
    entries = (entry.rpartition("=") for entry in names(values))
    expected = "--max-terms-per-metric takes a whole number"
    return {_EVERY_OTHER: 1} | {name or _EVERY_OTHER: _count(count, expected) for name, _, count in entries}


def _chain(value: str) -> tuple[str, ...]:
    if len(chain := names([value])) < 2:
        wanted = "two or more metrics, the greater first, and then any factor"
        raise InputError(f"--share-order takes {wanted}, as in --share-order safety,cost,2.")
    return chain


def _shares(flag: str, values: Sequence[str] | None) -> dict[str, float]:
    try:
        return {metric: options.fraction(share) for metric, share in assignments(flag, values, "cost=0.2")}
    except ValueError:
        raise InputError(f"{flag} takes METRIC=SHARE, as in {flag} cost=0.2 or {flag} cost=20%.") from None

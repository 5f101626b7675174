"""The options of `learn_objective`, checked and matched to the metrics."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from pivotfit import checks
from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option
from pivotfit.names import folded, match_name, quoted
from pivotfit.objective.lp.formulation import Boundaries, Normalization
from pivotfit.tables.columns import Column
from pivotfit.tables.dataset import cost_metrics
from pivotfit.tables.items import Items

Method: TypeAlias = Literal["lp", "likelihood", "logit"]
Choice: TypeAlias = str | Callable[[Any], Any]
Choices: TypeAlias = Choice | Sequence[Choice]

# In a mapping by metric, this stands for every metric that it does not name.
_OTHERS = "*"

# The item that is worth 100 points is sought among the mixes of the levels that interact.
_MOST_MIXES = 100_000


@dataclass(kw_only=True)
class FitOptions:
    """Those that do not say how to read a table. `learn_objective` describes them."""

    minimize: str | Iterable[str] | None = ()
    maximize: str | Iterable[str] | None = ()
    interactions: Literal["auto"] | Iterable[Sequence[str]] | None = "auto"
    normalization: Normalization = "gap"
    boundaries: Boundaries = "expert"
    merge_grades: bool = False
    method: Method | Literal["auto"] = "auto"
    transforms: Choices | Mapping[str, Choices] | None = None
    concave_only: bool = False
    max_terms: int | Literal["auto"] | None = None
    max_terms_per_metric: int | Mapping[str, int] = 1
    term_cost: float = 0.0
    min_share: Mapping[str, float] | None = None
    max_share: Mapping[str, float] | None = None
    share_order: Iterable[Sequence[str | float]] | None = None
    time_limit: float | None = 60.0
    random_state: int | None = 0
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        checks.choice("normalization", self.normalization, get_args(Normalization))
        checks.choice("boundaries", self.boundaries, get_args(Boundaries))
        checks.choice("method", self.method, ("auto", *get_args(Method)))
        if self.random_state is not None:
            checks.whole("random_state", self.random_state, 0)
        for name in "minimize", "maximize", "interactions", "share_order":  # an iterator can be read only once
            if isinstance(given := getattr(self, name), Iterable) and not isinstance(given, str):
                setattr(self, name, tuple(given))
        if self.interactions not in ("auto", None) and not _are_pairs(self.interactions):
            example = Option("interactions", [("support", "quality")])
            raise InputError(Option("interactions"), ' is "auto", or lists pairs of metrics, as in ', example, ".")

    @property
    def declared(self) -> list[Sequence[str]]:
        """The pairs that are said to interact."""
        return [] if self.interactions is None or isinstance(self.interactions, str) else list(self.interactions)

    @property
    def seeks_interactions(self) -> bool:
        """A user who limits the terms or their shares has chosen the form."""
        per_metric = self.max_terms_per_metric
        bars_one = isinstance(per_metric, Mapping) and 0 in per_metric.values()
        limits = self.max_terms, self.term_cost, self.min_share, self.max_share, self.share_order, bars_one
        return self.interactions == "auto" and not any(limits)

    def pairs(self, items: Items) -> list[tuple[Column, Column]]:
        """The columns of `declared`."""
        pairs, alias = [], {folded(items.option_column): "option"} if items.option_column else {}
        for names in self.declared:
            places = (match_name(alias.get(folded(name), name), items.metrics, "metric") for name in names)
            one, other = (items.columns[place] for place in places)
            if one == other:
                raise InputError(f"{quoted(one.name)} cannot interact with itself. Give it ", Option("transforms"), ".")
            pairs.append((one, other))
        if math.prod(len(column.levels) or 1 for column in {column for pair in pairs for column in pair}) > _MOST_MIXES:
            raise InputError(f"The levels of the metrics that interact make over {_MOST_MIXES:,} mixes. Declare fewer.")
        return pairs

    def pinned(self, items: Items) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The metrics that are declared to be costs, and to be gains."""
        costs, gains = items.costs_with(self.minimize), cost_metrics(self.maximize, items.metrics)
        for metric in gains:
            if metric in costs:
                raise InputError(f"{quoted(metric)} is declared to be a cost. Take it out of ", Option("maximize"), ".")
            if items.columns[items.metrics.index(metric)].kind == "category":
                problem = f"{quoted(metric)} is a category, so it has no order to maximize. Give it one with "
                raise InputError(problem, Option("levels"), ", or take it out of ", Option("maximize"), ".")
        return costs, (*gains, *items.gains)


@dataclass(frozen=True, eq=False)
class Demand:
    """`row @ shares <= 0`, over the metrics' shares of influence; `words` says it as the user meant it."""

    row: Floats
    words: str


def transforms_by_metric(
    transforms: Choices | Mapping[str, Choices] | None, columns: Sequence[Column]
) -> list[list[Choice]]:
    """A metric that a mapping leaves out is linear."""
    lists, names = [], [column.name for column in columns]
    named = _named(transforms, names) if isinstance(transforms, Mapping) else {}
    for k, (column, choices) in enumerate(zip(columns, _by_metric(transforms, names, "linear"), strict=True)):
        lists.append(list(choices) if isinstance(choices, Iterable) and not isinstance(choices, str) else [choices])
        name = quoted(column.name)
        if not lists[-1]:
            raise InputError(f'The list of transforms for {name} is empty. Give one at least, such as "linear".')
        if column.in_words and k in named and lists[-1] != ["linear"]:
            problem = f"{name} is in words, so each of its levels gets points of its own. Take it out of "
            raise InputError(problem, Option("transforms"), ".")
    return lists


def limits_by_metric(limit: int | Mapping[str, int], metrics: Sequence[str]) -> tuple[int, ...]:
    """The paper's B_k."""
    return tuple(checks.whole("max_terms_per_metric", most, 0) for most in _by_metric(limit, metrics, 1))


def share_demands(
    min_share: Mapping[str, float] | None,
    max_share: Mapping[str, float] | None,
    share_order: Iterable[Sequence[Any]],
    metrics: Sequence[str],
) -> tuple[Demand, ...]:
    def own(name: str) -> Floats:
        return np.where(np.arange(len(metrics)) == match_name(name, metrics, "metric"), 1.0, 0.0)

    demands = []
    for option, bounds, sign, words in ("min_share", min_share, -1, "least"), ("max_share", max_share, 1, "most"):
        if not isinstance(bounds, Mapping | None):
            raise InputError("Give a share for each metric, as in ", Option(option, {"cost": 0.2}), ".")
        for name, value in (bounds or {}).items():
            part = f"The share of {quoted(name)} in "
            if (share := checks.number(option, value, part=part)) > 1:
                raise InputError(part, Option(option), f" must be a number from 0 to 1, not {share:g}.")
            text = f"{quoted(name)} has a share of at {words} {100 * share:g}%"
            demands.append(Demand(sign * (own(name) - share), text))
    for chain in share_order:
        names, factor = _chain(chain, metrics)
        for greater, lesser in pairwise(names):
            times = "" if factor == 1 else f"{factor:g} times "
            text = f"{quoted(greater)} has at least {times}the share of {quoted(lesser)}"
            demands.append(Demand((factor * own(lesser) - own(greater)) / max(factor, 1), text))
    return tuple(demands)


def _chain(given: object, metrics: Sequence[str]) -> tuple[list[Any], float]:
    """The metrics and their factor: a number at the end, which may be text unless that is a metric's name."""
    names, factor = list(given) if isinstance(given, Collection) and not isinstance(given, str) else [], 1.0
    if names and names[-1] not in metrics and re.fullmatch(r"-?\d*\.?\d+", str(names[-1])):
        factor = float(names.pop())
    elif names and not isinstance(names[-1], str):
        factor = names.pop()
    if len(names) < 2:
        example = Option("share_order", [("safety", "cost", 2)])
        problem = " lists two or more metrics, the greater first, and then any factor, as in "
        raise InputError(Option("share_order"), problem, example, ".")
    return names, checks.number("share_order", factor, positive=True, part="A factor in ")


def _by_metric(option: Any, metrics: Sequence[str], default: object) -> list[Any]:
    """One value for all metrics, or a mapping that names some of them."""
    if not isinstance(option, Mapping):
        return [default if option is None else option] * len(metrics)
    given = _named(option, metrics)
    return [given.get(k, option.get(_OTHERS, default)) for k in range(len(metrics))]


def _named(option: Mapping[str, Any], metrics: Sequence[str]) -> dict[int, Any]:
    return {match_name(name, metrics, "metric"): value for name, value in option.items() if name != _OTHERS}


def _are_pairs(given: object) -> bool:
    return isinstance(given, tuple) and all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in given)

"""`trace_path` and `trace_map`: every optimal kernel model of a raw table, as the `path` and `map` commands give it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from pivotfit import checks
from pivotfit.errors import InputError, Option, SolverError
from pivotfit.estimators.classifier import LPClassifier
from pivotfit.estimators.evaluation import read_for, steps_for
from pivotfit.estimators.fitted import Examples
from pivotfit.estimators.holding_out import hold_out
from pivotfit.estimators.one_class import LPOneClass
from pivotfit.estimators.saving import EncodedModel
from pivotfit.estimators.sensitivity import MAX_REGIONS, Bounds, Map, Path
from pivotfit.estimators.unnamed import has_names
from pivotfit.names import listed, quoted
from pivotfit.tables.features import Rows, read_rows


def trace_path(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    lam: Bounds | None = None,
    C: Bounds | None = None,
    validation: Any = None,
    at: float | None = None,
    scale: bool = True,
    seed: int = 0,
) -> Path[Any]:
    """Every optimal model of a raw table as `lam` or `C` moves. The other keeps its value in `model`.

    Args:
        model: An `LPClassifier` or an `LPOneClass`, alone or in a pipeline after a `TableEncoder`.
        X: A file, a frame, an array, or rows from `read_rows`.
        y: The two classes, or the name of their column. By default it is found as `read_rows` finds it.
        lam: Its bounds. Unless `C` has some, they are 0.01 to 100, or 0.001 to 1 for one class.
        C: Its bounds, for a path in C.
        validation: A share of the rows to hold out, or another table. Each model's errors are counted on it.
        at: The value to choose, in place of the one with the fewest validation errors.
        scale: Whether to standardise the features.
        seed: Fixes which rows are held out.

    Returns:
        A path whose `at` gives pipelines, which take raw tables and can be saved.
    """
    source = Source.of(model, X, y, validation, scale, seed)
    if lam is None and C is None:
        lam = (0.001, 1.0) if source.is_one_class else (0.01, 100.0)  # with K ≤ 1, one class has no centre beyond 1
    if at is not None:
        _check_inside(*(("C", C) if lam is None else ("lam", lam)), at)
    with source.named():
        path: Path[Any] = source.estimator.path(**source.arguments, lam=lam, C=C)
    path.source, path.chosen = source, path.chosen if at is None else float(at)
    return path


def trace_map(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    lam: Bounds | None = None,
    C: Bounds | None = None,
    validation: Any = None,
    at: tuple[float, float] | None = None,
    max_regions: int = MAX_REGIONS,
    scale: bool = True,
    seed: int = 0,
) -> Map[Any]:
    """Every optimal model of a raw table on a box of `lam` and `C`. The other arguments are those of `trace_path`.

    Args:
        lam: Its bounds: by default 0.1 to 10, or 0.01 to 1 for one class.
        C: Its bounds: by default 0.1 to 10. For one class, those that leave from 2% to half of the rows outside.
        at: The (lam, C) to choose, in place of the one with the fewest validation errors.
        max_regions: A map with more regions is refused. Their number grows as the square of the rows.

    Returns:
        A map whose `at` gives pipelines, which take raw tables and can be saved.
    """
    source = Source.of(model, X, y, validation, scale, seed)
    rows = len(source.training.rows)
    usual = ((0.01, 1.0), (2 / rows, 50 / rows)) if source.is_one_class else ((0.1, 10.0), (0.1, 10.0))
    box = {"lam": usual[0] if lam is None else lam, "C": usual[1] if C is None else C}
    for (name, bounds), value in zip(box.items(), at or (), strict=False):
        _check_inside(name, bounds, value)
    with source.named():
        plane: Map[Any] = source.estimator.map(**source.arguments, **box, max_regions=max_regions)
    plane.source, plane.chosen = source, plane.chosen if at is None else (float(at[0]), float(at[1]))
    return plane


@dataclass(frozen=True, eq=False)
class Source:
    """A raw table, and the way from it to an estimator's rows."""

    estimator: Any
    before: list[tuple[str, Any]]  # the fitted steps of a pipeline that lead up to it
    training: Examples
    arguments: dict[str, Any]  # that give the estimator's `path` or `map` its rows

    @classmethod
    def of(cls, model: Any, X: Any, y: Any, validation: Any, scale: bool, seed: int) -> "Source":
        steps = steps_for(model, scale, checks.whole("seed", seed, 0))
        *before, (_, estimator) = steps
        if type(estimator) not in (LPClassifier, LPOneClass):
            raise InputError(
                "Give an LPClassifier or an LPOneClass. Regressions and learned centres have their own path."
            )
        rows, held_out = read_for(X, y, None, None, steps), None
        is_labelled = isinstance(estimator, LPClassifier)
        if is_labelled:
            _check_two_classes(rows)
        if validation is not None:
            if not is_labelled:
                raise InputError("One class has no errors to count. Leave out ", Option("validation"), ".")
            is_table = has_names(validation) and not isinstance(validation, Rows)
            if not (is_table or isinstance(validation, Rows) or (isinstance(validation, float) and 0 < validation < 1)):
                raise InputError(Option("validation"), " must be a share between 0 and 1, or a table with the classes.")
            rows, held_out = hold_out(rows, read_rows(validation, like=rows) if is_table else validation, seed)
        features, others = rows, held_out
        for _, step in before:
            features = step.fit_transform(features, rows.target if is_labelled else None)
            others = None if held_out is None else step.transform(others)
        arguments: dict[str, Any] = {"X": features} | ({"y": rows.target} if is_labelled else {})
        arguments |= {} if held_out is None else {"validation": (others, held_out.target)}
        return cls(estimator, before, Examples(rows, features), arguments)

    @property
    def is_one_class(self) -> bool:
        return isinstance(self.estimator, LPOneClass)

    def pipeline(self, estimator: Any) -> EncodedModel:
        return EncodedModel([*self.before, ("model", estimator)])

    @contextmanager
    def named(self) -> Iterator[None]:
        """Make the estimator's errors name the table."""
        try:
            yield
        except (InputError, SolverError) as error:
            raise type(error)(f"{self.training.rows.source}: ", *error.parts) from None


def _check_two_classes(rows: Rows) -> None:
    if len(classes := np.unique(np.asarray(rows.target))) > 2:
        raise InputError(
            f"{rows.source}, column {quoted(rows.target_name)}: a path or a map needs two classes, and there are "
            f"{len(classes):,} ({listed(classes, 5)}). Set one against the rest."
        )


def _check_inside(name: str, bounds: Any, value: float) -> None:
    low, high = checks.bounds(name, bounds)
    if not low <= checks.number("at", value) <= high:
        outside = f" {value:g} lies outside the bounds of "
        raise InputError(Option("at"), outside, Option(name), f", {low:g} to {high:g}. Widen them.")

"""What the reports of a path and of a map share: a row for each model, and one model picked out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import is_classifier, is_regressor

from pivotfit.arrays import Ints
from pivotfit.errors import InputError, Option, Words
from pivotfit.estimators.fitted import Examples, Fitted
from pivotfit.estimators.kernel_model import KernelModel
from pivotfit.reports.document import Block, Code, Figure, Finding, Rerun, Section, Table, Text
from pivotfit.reports.shared.cells import counted, exact, number, percent
from pivotfit.reports.subjects.estimators import kernel
from pivotfit.reports.subjects.estimators.common import reading_json, reading_section
from pivotfit.reports.subjects.estimators.regions import decision_figure

Place: TypeAlias = tuple[float, ...]  # a value of each parameter that moves


def rerun(place: Place) -> Rerun:
    return Rerun(Option("at", place[0] if len(place) == 1 else place))


@dataclass(frozen=True, eq=False)
class Models:
    traced: Any  # a Path or a Map
    chosen: Place | None
    X: Any  # rows to judge some of the models on, or None
    y: Any

    def index(self, place: Place) -> int:
        """The row of the model that is optimal there."""
        raise NotImplementedError

    def best_places(self) -> list[Place]:
        """Of the models with fewer errors than every sparser one."""
        raise NotImplementedError

    def sparse_end(self) -> Place:
        """Where a model is quick to fit."""
        raise NotImplementedError

    @property
    def parameters(self) -> tuple[str, ...]:
        raise NotImplementedError

    @cached_property
    def columns(self) -> dict[str, Any]:
        return {name: values for name, values in vars(self.traced.arrays.table).items() if values is not None}

    @property
    def count(self) -> int:
        return len(self.columns["centres"])

    @cached_property
    def fitted(self) -> Fitted:
        """The chosen model, or else any one of them."""
        source = self.traced.source
        return Fitted.of(self.traced.at(*self.chosen or self.sparse_end()), source and source.training)

    @property
    def example(self) -> Any:
        return self.fitted.estimator

    def estimator_at(self, place: Place) -> Any:
        return self.example if place == self.chosen else Fitted.of(self.traced.at(*place)).estimator

    @property
    def is_kernel(self) -> bool:
        return isinstance(self.example, KernelModel)

    @property
    def unit(self) -> str:
        """What a coefficient belongs to."""
        return (
            kernel.unit(self.example) if self.is_kernel else "centre" if hasattr(self.example, "bumps_") else "feature"
        )

    @property
    def headings(self) -> dict[str, str]:
        """Of the columns that describe a model."""
        every = {
            "centres": f"{self.unit.capitalize()}s",
            "training_errors": "Training errors" if is_classifier(self.example) else "Rows outside",
            "validation_errors": "Validation errors",
            "margin": "m",
        }
        return {name: heading for name, heading in every.items() if name in self.columns}

    def described(self, rows: Ints | list[int]) -> dict[str, Any]:
        return {heading: self.columns[name][rows] for name, heading in self.headings.items()}

    def setting(self) -> str:
        rows, held_out = counted(self.traced.rows, "row"), self.traced.validation_rows
        if not self.is_kernel:
            return f"{type(self.example).__name__} on {rows}."
        setting = f"{rows}, " * (self.fitted.training is None) + kernel.setting(self.fitted)
        return setting + f" Validated on {counted(held_out, 'other row')}." * bool(held_out)

    def sizes(self) -> str:
        least, most = self.columns["centres"].min(), self.columns["centres"].max()
        return f"{least:,} to " * int(least < most) + counted(most, self.unit)

    def named(self, place: Place) -> str:
        return " and ".join(f"{name} {exact(value)}" for name, value in zip(self.parameters, place, strict=True))

    def choice(self) -> str:
        """A sentence about the chosen model, if there is one."""
        if not self.chosen:
            return ""
        row, errors = self.index(self.chosen), self.columns.get("validation_errors")
        text = f"The chosen model, at {self.named(self.chosen)}, has {counted(self.columns['centres'][row], self.unit)}"
        if errors is None or not self.traced.validation_rows:
            return f"{text}."
        share = percent(errors[row] / self.traced.validation_rows)
        text += f" and makes {counted(errors[row], 'validation error')} ({share})."
        return text + " That is the fewest of any, so expect more on new rows." * bool(errors[row] == errors.min())

    def chosen_blocks(self) -> list[Block | None]:
        if not self.chosen:
            return []
        advice = Words("The chosen model is empty. Choose one at a lower lam or a higher C, with ", Option("at"), ".")
        is_empty = not self.columns["centres"][self.index(self.chosen)]
        judged = None
        if self.given:
            name, value = self._score(self.chosen)
            judged = Text(f"On the {counted(len(self.given.rows), 'row')} given: {name} {number(value)}.")
        return [
            Finding(advice, warning=True) if is_empty else None,
            judged,
            Code(rerun(self.chosen)),
        ]

    def legend(self) -> list[Text]:
        """What the columns mean."""
        meanings = {
            "m is the largest margin: the highest decision value that any training row has for its own class. "
            "The program keeps it low, so that no rows get far larger values than the rest.": "margin" in self.columns,
            "Training errors go by the sign of the program's decision value. A model's predictions follow its "
            "probabilities, so they can differ.": not self.is_kernel and is_classifier(self.example),
        }
        return [Text(meaning, aside=True) for meaning, applies in meanings.items() if applies]

    @cached_property
    def given(self) -> Examples | None:
        if self.X is None:
            return None
        examples = self.fitted.examples(self.X, self.y)
        if examples.rows.target is None and (is_classifier(self.example) or is_regressor(self.example)):
            raise InputError("To judge the models on these rows, give y too.")
        return examples

    def _score(self, place: Place) -> tuple[str, float]:
        """On the rows given."""
        assert self.given is not None
        predicted, truth = self.estimator_at(place).predict(self.given.X), self.given.rows.target
        if self.parameters == ("quantile",):
            return "share under the quantile", float((truth <= predicted).mean())
        if is_regressor(self.example):
            return "mean absolute error", float(np.abs(predicted - truth).mean())
        if is_classifier(self.example):
            return "errors", int((predicted != truth).sum())
        return "outliers", int((predicted < 0).sum())

    def best_of_each_size(self) -> dict[str, Any]:
        places = self.best_places()
        values = dict(zip(self.parameters, zip(*places, strict=True), strict=True))
        described = {name: self.columns[name][list(map(self.index, places))] for name in self.headings}
        return values | described | {"command": list(map(rerun, places))}

    def size_section(self) -> Section:
        places = self.best_places()
        columns = self.described(list(map(self.index, places)))
        if self.given:
            names, scores = zip(*map(self._score, places), strict=True)
            columns[f"{names[0].capitalize()} on the rows given"] = scores
        if "training_errors" not in self.columns:
            return Section("Some of the models", [Table({self.parameters[0]: [at for (at,) in places]} | columns)])
        table = Table(columns | {"To fit it": list(map(rerun, places))})
        rows = "validation" if self.traced.validation_rows else "training"
        left_out = f"A size is left out unless it does better on the {rows} rows than every smaller one."
        return Section("The best model of each size", [table, Text(left_out, aside=True)])

    def decisions(self, places: list[Place]) -> Figure | None:
        rows = self.fitted.training or self.given
        if not self.is_kernel or rows is None or len(rows.rows.columns) != 2:
            return None
        sizes = (counted(self.columns["centres"][self.index(place)], self.unit) for place in places)
        panels = [
            (f"{self.named(place)}\n{size}" + " (chosen)" * (place == self.chosen), self.estimator_at(place))
            for place, size in zip(places, sizes, strict=True)
        ]
        return decision_figure(self.fitted, rows, panels, "")

    def last_sections(self) -> list[Section | None]:
        ranges = kernel.range_section(self.example) if self.chosen and self.is_kernel else None
        return [ranges, reading_section(self.fitted)]

    def json(self) -> dict[str, Any]:
        model = None
        if self.chosen and self.is_kernel:
            model = kernel.model_json(self.fitted, rerun(self.chosen))
        elif self.chosen:
            model = {"coefficients": self.example.coef_, "intercepts": self.example.intercept_}
            model |= {"objective": self.example.objective_, "command": rerun(self.chosen)}
        gamma = self.example.fitted_kernel.gamma if self.is_kernel else None
        rows = {"rows": self.traced.rows, "validation_rows": self.traced.validation_rows}
        return reading_json(self.fitted) | rows | {"gamma": gamma, "model": model, "command": Rerun(without=["at"])}

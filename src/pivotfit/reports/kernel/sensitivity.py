"""What the views of a path and of a map share: a table with a row for each model, and one model picked out."""

from dataclasses import dataclass
from typing import Any

from sklearn.base import is_classifier

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.kernel_model import KernelModel, prices_of
from pivotfit.estimators.prepared import Prepared
from pivotfit.estimators.sensitivity import ModelTable
from pivotfit.reports.kernel.model import best_by_size, data_notes, setting, unit
from pivotfit.reports.shared.cells import counted, exact, percent


@dataclass(frozen=True, kw_only=True)
class View:
    data: Prepared
    base_command: str  # gives this path or map, and with --at one of its models
    validation_rows: int
    columns: dict[str, Any]  # arrays; centres and training_errors, and margin and validation_errors if there are any
    example: KernelModel  # the chosen model, or else any one of them
    at: tuple[float, ...]  # the values of --at that give the chosen model; none if there is none
    chosen_index: int | None  # of the model that the user asked for, else of the one with fewest validation errors

    @property
    def chosen(self) -> KernelModel | None:
        return None if self.chosen_index is None else self.example

    @property
    def count(self) -> int:
        return len(self.columns["centres"])

    @property
    def setting(self) -> str:
        held_out = f" Validated on {counted(self.validation_rows, 'other row')}." if self.validation_rows else ""
        return setting(self.example, self.data) + held_out

    @property
    def notes(self) -> list[str]:
        return data_notes(self.data)

    def command(self, *at: float) -> str:
        return f"{self.base_command} --at {' '.join(map(exact, at))}"

    @property
    def headings(self) -> dict[str, str]:
        """Of the columns that describe a model."""
        every = {
            "centres": f"{unit(self.example).capitalize()}s",
            "training_errors": "Training errors" if is_classifier(self.example) else "Rows outside",
            "validation_errors": "Validation errors",
            "margin": "m",
        }
        return {name: heading for name, heading in every.items() if name in self.columns}

    def described(self, rows: Ints) -> dict[str, Any]:
        return {heading: self.columns[name][rows] for name, heading in self.headings.items()}

    def sizes(self) -> str:
        centres = self.columns["centres"]
        least = "" if centres.min() == centres.max() else f"{centres.min():,} to "
        return least + counted(centres.max(), unit(self.example))

    def choice(self) -> str:
        """A sentence about the chosen model."""
        lam, C = map(exact, prices_of(self.example))
        centres = counted(len(self.example.support_), unit(self.example))
        text = f"The chosen model, at lam {lam} and C {C}, has {centres}"
        if not self.validation_rows:
            return f"{text}."
        errors = self.columns["validation_errors"][self.chosen_index]
        text += f" and makes {counted(errors, 'validation error')} ({percent(errors / self.validation_rows)})."
        if errors == self.columns["validation_errors"].min():
            text += " That is the fewest of any, so expect more on new rows."
        return text


def model_columns(table: ModelTable) -> dict[str, Any]:
    names = "centres", "margin", "training_errors", "validation_errors"
    return {name: values for name in names if (values := getattr(table, name)) is not None}


def best_rows(columns: dict[str, Any], width: Floats) -> Ints:
    """The models with fewer errors than every sparser one: on the validation rows, if there are any."""
    return best_by_size(columns["centres"], columns.get("validation_errors", columns["training_errors"]), width)

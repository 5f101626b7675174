"""Words and tables about one kernel model, for the reports and the terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import is_classifier

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.kernel_model import KernelModel, kernel_of, prices_of
from pivotfit.estimators.prepared import Prepared
from pivotfit.reports.shared.cells import cell_text, counted, distinct, exact, inward, number
from pivotfit.tables.names import listed

Table: TypeAlias = tuple[list[str], list[list[object]]]  # the header and the rows

DIGITS = 6  # breakpoints lie close together
MOST_FEATURES = 30  # of a centre, on a page
_MOST_CLASS_COLUMNS = 4


def unit(model: KernelModel) -> str:
    """What the model's coefficients belong to."""
    return "feature" if model.kernel is None else "centre"


def uses_gamma(model: KernelModel) -> bool:
    """A detector's distance from the mean is scaled by γ, whatever its kernel."""
    return model.kernel not in (None, "linear") or getattr(model, "support", None) == "distance"


def setting(model: KernelModel, data: Prepared) -> str:
    """The data, and all that defines the model but for lam and C."""
    features = counted(len(data.table.names), "standardised feature" if data.standardised else "feature")
    classes = f"; classes {listed(model.classes_, 12)}" if is_classifier(model) else ""
    kernel, options = kernel_of(model), model.get_params()
    name = {"None": "No", "rbf": "RBF", "poly": "Polynomial"}.get(str(kernel.function), str(kernel.function).title())
    details = {
        f"degree {kernel.degree}": kernel.function == "poly",
        f"gamma {exact(kernel.gamma)}": uses_gamma(model),
        f"coef0 {exact(kernel.coef0)}": kernel.function in ("poly", "sigmoid"),
        "coefficients of either sign": options.get("signed") is False,
        "no cap on the margin": options.get("cap_margin") is False,
        "classes balanced": options.get("class_weight"),
        f"{options.get('support')} support": "support" in options,
    }
    described = ", ".join([f"{name} kernel", *(detail for detail, holds in details.items() if holds)])
    return f"{Path(data.table.source).name}: {counted(len(data.X), 'row')}, {features}{classes}. {described}."


def data_notes(data: Prepared) -> list[str]:
    """How the table was read, and what was left out, encoded and filled."""
    return [*data.table.notes, *data.notes]


def single_fit(command: str, model: KernelModel, gamma: float, lam: float, C: float) -> str:
    """`command`, with the flags that ask for the model at these values."""
    return f"{command}{f' --gamma {exact(gamma)}' if uses_gamma(model) else ''} --C {exact(C)} --lam {exact(lam)}"


def range_table(model: KernelModel) -> Table:
    lines = zip(("lam", "C"), prices_of(model), (model.lam_range_, model.C_range_), strict=True)
    return ["Parameter", "Value", "From", "To"], [
        [name, distinct([used, *ends], DIGITS)[0], *inward(*ends, DIGITS)] for name, used, ends in lines
    ]


def centre_names(model: KernelModel, data: Prepared) -> tuple[str, list[Any]]:
    """The rows that are centres, or without a kernel the features in use, under a heading."""
    column = {"feature": list(data.names)} if model.kernel is None else data.table.row_names()
    ((heading, names),) = column.items()
    return heading, [names[at] for at in model.support_]


def centre_table(model: KernelModel, data: Prepared, most_features: int) -> tuple[str, list[str], list[list[object]]]:
    """A title, the header and the rows, largest coefficients first. A few features are shown as they were typed."""
    heading, names = centre_names(model, data)
    columns: list[tuple[str, Sequence[object]]] = [(heading.capitalize(), names)]
    if model.kernel is not None and is_classifier(model):
        columns.append(("Class", list(map(str, data.y[model.support_]))))
    columns += _coefficient_columns(model)
    if model.kernel is not None and len(data.table.names) <= most_features:
        centres = data.table.take(model.support_)
        columns += [(name, as_typed(centres.cells(name))) for name in centres.names]
    order = np.argsort(-np.abs(model.dual_coef_).max(axis=0), kind="stable")
    title = f"The {unit(model)}s, largest coefficient first"
    return title, [name for name, _ in columns], [[cells[at] for _, cells in columns] for at in order]


def _coefficient_columns(model: KernelModel) -> list[tuple[str, Sequence[object]]]:
    if len(model.dual_coef_) == 1:
        return [("Coefficient", model.dual_coef_[0].tolist())]
    if len(model.dual_coef_) <= _MOST_CLASS_COLUMNS:
        return [
            (f"For {label}", [c or None for c in row])
            for label, row in zip(model.classes_, model.dual_coef_, strict=True)
        ]
    each = (zip(model.classes_, column, strict=True) for column in model.dual_coef_.T)
    return [("Coefficients", ["; ".join(f"{number(c)} for {label}" for label, c in pairs if c) for pairs in each])]


def as_typed(cells: Sequence[object]) -> list[str]:
    """Cells of one of the user's columns: words as they are, and numbers with the digits that tell them apart."""
    numbers = iter(distinct((cell for cell in cells if isinstance(cell, float)), DIGITS))
    return [next(numbers) if isinstance(cell, float) else cell_text(cell) for cell in cells]


def best_by_size(centres: Floats | Ints, errors: Floats | Ints, width: Floats) -> Ints:
    """The models that beat every sparser one, from the sparsest on. Of equals, the widest is taken."""
    order = np.lexsort((-width, errors, centres))
    least = np.minimum.accumulate(errors[order])
    return np.compress(np.append(True, least[1:] < least[:-1]), order)


def evenly_spaced(count: int, most: int) -> Ints:
    """At most `most` of `count` positions, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def as_table(columns: dict[str, Any]) -> Table:
    return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]

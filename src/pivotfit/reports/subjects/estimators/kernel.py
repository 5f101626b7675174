"""Words, tables and JSON about one kernel model: a classifier or a detector, alone or from a path or a map."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from pivotfit.arrays import Ints
from pivotfit.errors import Option
from pivotfit.estimators.fitted import Fitted
from pivotfit.estimators.kernel_model import KernelModel
from pivotfit.names import listed
from pivotfit.reports.document import Explanation, Rerun, Section, Table, Text
from pivotfit.reports.shared.cells import cell_text, distinct, exact, inward, number
from pivotfit.reports.subjects.estimators.common import made_from, reading_json

DIGITS = 6  # breakpoints lie close together
MOST_ROWS = 15  # on a terminal
_MOST_FEATURES = 10  # of a centre
_MOST_CLASS_COLUMNS = 4


def unit(model: KernelModel) -> str:
    """What the model's coefficients belong to."""
    return "feature" if model.kernel is None else "centre"


def uses_gamma(model: KernelModel) -> bool:
    """A detector's distance from the mean is scaled by γ, whatever its kernel."""
    if hasattr(model, "support") and model.support_function == "distance":
        return True
    return model.kernel in ("rbf", "poly", "sigmoid")


def setting(fitted: Fitted) -> str:
    """The data, and all that defines the model but for lam and C."""
    model = fitted.estimator
    classes = f"; classes {listed(model.classes_, 12)}" if is_classifier(model) else ""
    kernel, options = model.fitted_kernel, model.get_params()
    function = "custom" if callable(kernel.function) else str(kernel.function)
    name = {"None": "No", "rbf": "RBF", "poly": "Polynomial"}.get(function, function.title())
    support = getattr(model, "support_function", None)
    details = {
        f"degree {kernel.degree}": kernel.function == "poly",
        f"gamma {exact(kernel.gamma)}": uses_gamma(model),
        f"coef0 {exact(kernel.coef0)}": kernel.function in ("poly", "sigmoid"),
        "coefficients of either sign": options.get("signed") is False,
        "no cap on the margin": options.get("cap_margin") is False,
        "classes balanced": getattr(model, "balanced_", False),
        f"{support} support": isinstance(support, str),
    }
    described = ", ".join([f"{name} kernel", *(detail for detail, holds in details.items() if holds)])
    return f"{made_from(fitted)}{classes}. {described}."


def single_fit(
    model: KernelModel, gamma: float, lam: float, C: float, *others: Option, without: Iterable[str] = ()
) -> Rerun:
    """The options that ask for the model at these values."""
    width = [Option("gamma", float(gamma))] * uses_gamma(model)
    return Rerun(*width, Option("C", float(C)), Option("lam", float(lam)), *others, without=without)


def range_section(model: KernelModel) -> Section:
    ranges = model.lam_range_, model.C_range_
    lows, highs = zip(*(inward(*ends, DIGITS) for ends in ranges), strict=True)
    values = [distinct([used, *ends], DIGITS)[0] for used, ends in zip(model.prices, ranges, strict=True)]
    table = Table({"Parameter": ["lam", "C"], "Value": values, "From": lows, "To": highs})
    return Section("This model stays optimal, while the other value is held", [table])


def centre_section(fitted: Fitted) -> Section:
    """Largest coefficients first. A few features are shown in the table's units."""
    model, (heading, names) = fitted.estimator, _centre_names(fitted)
    title = f"The {unit(model)}s, largest coefficient first"
    labels = [f" for {label}" for label in model.classes_] if len(model.intercept_) > 1 else [""]
    values = "; ".join(number(value) + label for value, label in zip(model.intercept_, labels, strict=True))
    if not len(model.support_):
        return Section(title, [Text(f"There are none: the intercept alone is optimal. It is {values}.")])
    columns: dict[str, Sequence[object]] = {heading.capitalize(): names}
    if model.kernel is not None and is_classifier(model) and fitted.training:
        columns["Class"] = list(map(str, np.asarray(fitted.training.rows.target)[model.support_]))
    columns |= _coefficient_columns(model)
    # A space keeps a feature from taking the place of a column of the same name.
    columns |= {name + " " * (name in columns): as_typed(cells) for name, cells in _centre_features(fitted).items()}
    order = np.argsort(-np.abs(model.dual_coef_).max(axis=0), kind="stable")
    table = Table({name: [cells[at] for at in order] for name, cells in columns.items()}, most=MOST_ROWS)
    return Section(title, [table, Explanation(f"Intercept: {values}.")])


def model_json(fitted: Fitted, command: Rerun) -> dict[str, Any]:
    model = fitted.estimator
    return reading_json(fitted) | {
        "kernel": "custom" if callable(model.kernel) else model.kernel,
        "gamma": model.fitted_kernel.gamma,
        "lam": model.prices[0],
        "C": model.prices[1],
        "lam_range": model.lam_range_,
        "C_range": model.C_range_,
        "objective": model.objective_,
        "centres": len(model.support_),
        "support": _centre_names(fitted)[1],
        "coefficients": model.dual_coef_,
        "intercepts": model.intercept_,
        "command": command,
    }


def _centre_names(fitted: Fitted) -> tuple[str, list[Any]]:
    """The rows that are centres, or without a kernel the features in use, under a heading."""
    model = fitted.estimator
    if model.kernel is None:
        return "feature", [fitted.names[at] for at in model.support_]
    if fitted.training is None:
        return "row", model.support_.tolist()
    ((heading, names),) = fitted.training.rows.take(model.support_).row_names().items()
    return heading, names


def _centre_features(fitted: Fitted) -> dict[str, list[Any]]:
    model, (mean, scale) = fitted.estimator, fitted.units
    if model.fitted_kernel.reads_columns or len(fitted.columns if fitted.training else mean) > _MOST_FEATURES:
        return {}
    if fitted.training is None:
        return dict(zip(fitted.names, (model.support_vectors_ * scale + mean).T.tolist(), strict=True))
    centres = fitted.training.rows.take(model.support_)
    return {name: centres.cells(name) for name in centres.names}


def _coefficient_columns(model: KernelModel) -> dict[str, Sequence[object]]:
    if len(model.dual_coef_) == 1:
        return {"Coefficient": model.dual_coef_[0].tolist()}
    if len(model.dual_coef_) <= _MOST_CLASS_COLUMNS:
        by_class = zip(model.classes_, model.dual_coef_, strict=True)
        return {f"For {label}": [c or None for c in row] for label, row in by_class}
    each = (zip(model.classes_, column, strict=True) for column in model.dual_coef_.T)
    return {"Coefficients": ["; ".join(f"{number(c)} for {label}" for label, c in pairs if c) for pairs in each]}


def as_typed(cells: Sequence[object]) -> list[str]:
    """Cells of one of the user's columns: words as they are, and numbers with the digits that tell them apart."""
    numbers = iter(distinct((cell for cell in cells if isinstance(cell, float)), DIGITS))
    return [next(numbers) if isinstance(cell, float) else cell_text(cell) for cell in cells]


def evenly_spaced(count: int, most: int) -> Ints:
    """At most `most` of `count` positions, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)

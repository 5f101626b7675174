"""The options that the estimators' commands share. Importing this loads nothing heavy."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import pivotfit as pf
from pivotfit.cli.shared import options
from pivotfit.errors import InputError

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A table with a row for each example.")]
Target = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The column to predict.  [default: label, class or target, else the last]"),
]
Scale = Annotated[bool, typer.Option(help="Standardise each feature; the saved model still takes raw values.")]

Kernel = Annotated[
    Literal["rbf", "linear", "poly", "sigmoid", "none"],
    typer.Option(help="With none, a classifier weighs the columns themselves."),
]
Gamma = Annotated[
    float | None, typer.Option(metavar="VALUE", help="The kernel's γ.  [default: 1 / the features' total variance]")
]
Degree = Annotated[int, typer.Option(min=1, max=100, metavar="N", help="Of the poly kernel.")]
Coef0 = Annotated[float, typer.Option(metavar="VALUE", help="The constant in the poly and sigmoid kernels.")]
HardMargin = Annotated[bool, typer.Option("--hard-margin", help="Allow no shortfall; the same as --C inf.")]
Signed = Annotated[bool, typer.Option(help="A centre's coefficient carries the sign of its class.")]
CapMargin = Annotated[bool, typer.Option(help="Minimise the largest margin m too; without it, the 1-norm SVM.")]
Balanced = Annotated[bool, typer.Option("--balanced", help="Give each class the same total weight.")]

OneClass = Annotated[bool, typer.Option("--one-class", help="Use the one-class program of `detect`; needs no labels.")]
Support = Annotated[
    Literal["distance", "constant"],
    typer.Option(help="For one class, what D must reach: γ times the squared distance from the mean, or 1."),
]
Validation = Annotated[
    str | None,
    typer.Option(
        metavar="FILE|SHARE",
        help="Count each model's errors on this table, or on this share of the rows (0.25 or 25%), held out.",
    ),
]


def kernel_options(kernel: str, degree: int, coef0: float, one_class: bool = False) -> dict[str, Any]:
    if one_class and kernel == "none":
        raise InputError("One class needs a kernel. Give --kernel rbf, linear, poly or sigmoid.")
    return {"kernel": None if kernel == "none" else kernel, "degree": degree, "coef0": coef0}


def class_options(signed: bool, cap_margin: bool, balanced: bool) -> dict[str, Any]:
    return {"signed": signed, "cap_margin": cap_margin, "class_weight": "balanced" if balanced else None}


def given(**values: Any) -> dict[str, Any]:
    """The options that the user set; the estimator has defaults for the others."""
    return {name: value for name, value in values.items() if value is not None}


def numbers(flag: str, text: str, separator: str, form: str) -> tuple[float, ...]:
    """The numbers in an option; `form` shows what the flag takes."""
    try:
        return tuple(map(float, text.split(separator)))
    except ValueError:
        raise InputError(f"{flag} takes {form}, not {text!r}.") from None


def span(flag: str, text: str | None) -> float | tuple[float, float] | None:
    """One value, or the bounds in LOW:HIGH."""
    if text is None:
        return None
    form = "a number, or bounds as in 0.01:100"
    low, *others = numbers(flag, text, ":", form)
    if len(others) > 1:
        raise InputError(f"{flag} takes {form}, not {text!r}.")
    if others and not low < others[0]:
        raise InputError(f"The bounds of {flag} run from {low:g} to {others[0]:g}. Give the lower one first.")
    return (low, others[0]) if others else low


def shortfall_price(C: str | None, hard_margin: bool) -> str | None:
    """The C that --C and --hard-margin ask for."""
    if hard_margin and C is not None:
        raise InputError("--hard-margin is the same as --C inf. Give one of the two.")
    return "inf" if hard_margin else C


def held_out_file(rows: str | None) -> Path | None:
    """The table that --validation or --test names, unless it gives a share."""
    return None if rows is None or rows.strip("0123456789.,%-") == "" else Path(rows)


def held_out(flag: str, text: str, rows: "pf.Rows", reading: options.Reading) -> "float | pf.Rows":
    """What the flag gives to `hold_out` or `evaluate`."""
    path = held_out_file(text)
    return pf.read_rows(path, like=rows, **reading.arguments()) if path else options.share(flag, text)


def refuse(reason: str, flags: Mapping[str, object]) -> None:
    """Of flags that would have no effect, name the first that the user set."""
    for flag, is_set in flags.items():
        if is_set:
            raise InputError(f"{flag} has no effect {reason}. Leave it out.")

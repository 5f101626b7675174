"""An objective as one expression, to paste into an optimiser."""

import keyword
import re
import unicodedata
from collections.abc import Iterable, Sequence

from pivotfit.arrays import Floats
from pivotfit.objective.terms import Condition, Term, Terms

_FUNCTIONS = ("sqrt", "log", "min", "max")


def formula(terms: Terms, weights: Floats) -> str:
    """Such as `0.7*quality - 0.3*lateness**2`. Higher is better."""
    functions = [term.transform.name for term in terms.terms if term.transform.function]
    variable = variables([column.name for column in terms.columns], functions)
    parts = []
    for term, own in terms.paired(weights):
        products = _products(term, own, variable[term.metric])
        factor = f"*{_condition(term.when, variable[term.when.column.name])}" if term.when else ""
        parts += [product + factor for product in products]
    return _sum(parts)


def _products(term: Term, weights: Floats, x: str) -> list[str]:
    """Each starts with its sign. Words make one bracket: `+ (0.2*(safety == 'medium') + 0.3*(safety == 'high'))`."""
    if term.transform.levels:
        worth = term.worth(weights)
        sign = -1 if worth.max() <= 0 else 1
        levels = zip(term.transform.levels, sign * worth, strict=True)
        inner = _sum([f"{_signed(own)}*({x} == {level!r})" for level, own in levels if own])
        return [f"{'+' if sign > 0 else '-'} ({inner})"] if inner else []
    x = f"({x} {_signed(-term.origin, 12)})" if term.origin else x
    columns = zip(term.coefficients(weights), term.transform.written(x), strict=True)
    return [f"{_signed(coefficient)}*{written}" for coefficient, written in columns if coefficient]


def _condition(when: Condition, x: str) -> str:
    """A yes/no is a 0/1 variable."""
    if not when.column.in_words:
        return x if when.by_level[1] else f"(1 - {x})"
    tests = [f"({x} == {level!r})" for level in when.levels]
    return tests[0] if len(tests) == 1 else f"({' + '.join(tests)})"


def _signed(number: float, digits: int = 6) -> str:
    return f"{'-' if number < 0 else '+'} {abs(number):.{digits}g}"


def _sum(parts: list[str]) -> str:
    return re.sub(r"^- ", "-", " ".join(parts).removeprefix("+ "))


def variables(metrics: Sequence[str], reserved: Iterable[str] = ()) -> dict[str, str]:
    """A distinct identifier for each metric, so that no name can act as code: its own name where that is one."""
    taken = {*keyword.kwlist, *_FUNCTIONS, *reserved}
    names = {metric: metric for metric in metrics if _identifier(metric) == metric and metric not in taken}
    taken.update(names)
    for metric in metrics:
        if metric not in names:
            name = _identifier(metric)
            while name in taken:
                name += "_"
            taken.add(name)
            names[metric] = name
    return names


def _identifier(text: str) -> str:
    letters = (letter if f"_{letter}".isidentifier() else " " for letter in unicodedata.normalize("NFKC", text))
    name = "_".join("".join(letters).split())
    return name if name.isidentifier() else f"x_{name}"

"""How values are written in a table, in reports and on the terminal."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from numbers import Integral, Real

import numpy as np

_LOOKS_NUMERIC = re.compile(r"-?∞|[-+−<>≥≤±]? ?[0-9][0-9.,e+-]*%?( to [-+−]?[0-9][0-9.,e+-]*%?)?")
_SEPARATED = 10_000  # from here on, thousands are separated; a year is not
_MOST_DIGITS = 14  # beyond these, a computed value holds rounding errors
_LETTERS = {"phone": 42, "paper": 85}  # that fit across a table


def number(value: float, digits: int = 4) -> str:
    """`value` to about `digits` significant digits, with an exponent only if it is very large or small."""
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    text = f"{value:.0f}" if 10**digits - 0.5 <= abs(value) < 1e12 else f"{value + 0.0:.{digits}g}"
    return f"{Decimal(text):,}" if abs(float(text)) >= _SEPARATED and "e" not in text else text


def span(low: float, high: float, digits: int = 4) -> str:
    """As in "2 to 5", or one number if both ends read alike."""
    return " to ".join(dict.fromkeys((number(low, digits), number(high, digits))))


def interval_heading(level: float) -> str:
    return f"{100 * level:g}% interval"


def exact(value: float) -> str:
    """The shortest text that reads back as `value`, as a flag takes it."""
    return repr(float(value)).removesuffix(".0")


def distinct(values: Iterable[float], digits: int = 4) -> list[str]:
    """Each of `values`, with as many more digits as it takes for different values to read differently."""
    every = [float(value) for value in values]
    different = len({number(value, _MOST_DIGITS) for value in every})
    while len(set(texts := [number(value, digits) for value in every])) < different:
        digits += 1
    return texts


def inward(low: float, high: float, digits: int = 6) -> tuple[str, str]:
    """The ends of a range, rounded towards each other, so that every value between them is in the range."""
    for kept in range(digits, _MOST_DIGITS + 1):
        start, end = (
            float(Context(kept, rounding).plus(Decimal(f"{value:.{_MOST_DIGITS}g}")))
            for value, rounding in ((low, ROUND_CEILING), (high, ROUND_FLOOR))
        )
        if start < end:
            break
    return number(start, kept), number(end, kept)


def tenths(points: float) -> str:
    return f"{round(points, 1) + 0.0:.1f}"


def percent(share: float | None, decimals: int = 1) -> str:
    return "" if share is None or math.isnan(share) else f"{share:.{decimals}%}"


def counted(count: int, noun: str) -> str:
    """As in "1 expert" and "1,500 experts"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cell_text(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    if isinstance(cell, Real) and not isinstance(cell, Integral):  # a whole number may be an id
        return number(float(cell))
    return str(cell)


def is_numeric(column: Iterable[object]) -> bool:
    """Whether a column holds numbers, written out already or not, and so is set to the right."""
    cells = [cell for cell in column if cell_text(cell)]
    return bool(cells) and all(isinstance(cell, Real) or _LOOKS_NUMERIC.fullmatch(str(cell)) for cell in cells)


def fits(header: Sequence[str], rows: Sequence[Sequence[object]], medium: str = "phone") -> bool:
    """Whether a table fits across a "phone" or "paper", if its text breaks only between words."""
    letters = 0.0
    for name, *cells in zip(header, *rows, strict=False):
        texts = [text for text in map(cell_text, cells) if text]
        unbroken = texts if is_numeric(cells) else [word for text in texts for word in text.split()]
        letters += 2 + max(map(len, ["", *unbroken, *str(name).split()]))
    return letters <= _LETTERS[medium]

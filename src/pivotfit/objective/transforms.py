"""What a metric can pass through before it is weighted: the paper's basis functions φ."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import InputError
from pivotfit.names import listed, quoted


@dataclass(frozen=True)
class _Smooth:
    function: Callable[[Floats], Floats]
    written: str
    domain: str = "values of moderate size"


@dataclass(frozen=True)
class _Piecewise:
    """A sum of x and of one bend at each knot, with weights of at least 0."""

    bend: Callable[[Floats, float], Floats]
    written: str


_SMOOTH = {
    "linear": _Smooth(np.asarray, "{x}"),
    "square": _Smooth(np.square, "{x}**2"),
    "sqrt": _Smooth(np.sqrt, "sqrt({x})", "values of at least 0"),
    "log": _Smooth(np.log, "log({x})", "values above 0"),
}
_PIECEWISE = {
    "concave": _Piecewise(np.minimum, "min({x}, {knot:.12g})"),
    "convex": _Piecewise(lambda x, knot: np.maximum(x - knot, 0.0), "max({x} {minus_knot}, 0)"),
}
PIECEWISE_NAMES = tuple(_PIECEWISE)
NAMES = (*_SMOOTH, *PIECEWISE_NAMES)

_KNOT_QUANTILES = (0.2, 0.4, 0.6, 0.8)

# A line between two listed values misses a curve by at most this share of its rise. The rises sum to 100 points, so
# a total that is read from the table is right within half a point.
_LISTING_ERROR = 0.0035


@dataclass(frozen=True)
class Transform:
    """One of `NAMES`, with its knots if it is piecewise; a caller's `function`; or a coding of `levels`.

    The coding "ordered" has a 0/1 column for each step up, and "category" one for each level.
    """

    name: str
    knots: tuple[float, ...] = ()
    function: Callable[[Any], Any] | None = None
    levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, wanted: str | Callable[[Any], Any], values: Floats) -> Self:
        """The transform that the user asks for, on a metric that takes these values."""
        if callable(wanted):
            known = [name for name, smooth in _SMOOTH.items() if smooth.function is wanted]
            return cls(known[0]) if known else cls(getattr(wanted, "__name__", "function").strip("<>"), (), wanted)
        name = str(wanted).strip().casefold()
        if name not in NAMES:
            raise InputError(f"There is no transform named {quoted(wanted)}. Choose from: {listed(NAMES)}.")
        if name in _SMOOTH:
            return cls(name)
        knots = np.unique(np.quantile(values, _KNOT_QUANTILES, method="nearest"))
        return cls(name, tuple(knots[(knots > values.min()) & (knots < values.max())].tolist()))

    @property
    def width(self) -> int:
        """How many weights it has."""
        return len(self.levels) - (self.name == "ordered") if self.levels else 1 + len(self.knots)

    @property
    def is_straight(self) -> bool:
        """Whether it is linear between its knots."""
        return self.function is None and self.name in ("linear", *_PIECEWISE)

    @property
    def domain(self) -> str:
        is_smooth = self.function is None and self.name in _SMOOTH
        return _SMOOTH[self.name].domain if is_smooth else "values at which it is a finite number"

    def columns(self, x: Floats) -> Floats:
        """(n, width); not finite where x lies outside the domain."""
        if self.levels:
            places = np.arange(len(self.levels))
            coded = x[:, None] >= places[1:] if self.name == "ordered" else x[:, None] == places
            return coded.astype(np.float64)
        with np.errstate(all="ignore"):
            if self.function is not None:
                return _call(self.function, x)[:, None]
            if self.name in _SMOOTH:
                return _SMOOTH[self.name].function(x)[:, None]
            return np.column_stack([x, *(_PIECEWISE[self.name].bend(x, knot) for knot in self.knots)])

    def bends(self, low: float, high: float) -> list[float]:
        """The values that a table must list. For a curve, each is the furthest round one that a line can reach."""
        if self.is_straight or low == high:
            return list(self.knots)
        offsets = (high - low) * np.geomspace(1e-12, 1, 1200)
        rounded = [round(low + offset, 1 - math.floor(math.log10(offset))) for offset in offsets.tolist()]
        x = np.unique(np.clip([low, high, 0.0, *rounded], low, high))
        y = self.columns(x)[:, 0]
        allowed, start, bends = _LISTING_ERROR * np.ptp(y), 0, [0.0]  # a square turns at 0
        while start < len(x) - 1:
            run, rise = x[start + 1 :] - x[start], y[start + 1 :] - y[start]
            least, most = np.maximum.accumulate((rise - allowed) / run), np.minimum.accumulate((rise + allowed) / run)
            start += 1 + np.flatnonzero((least <= rise / run) & (rise / run <= most)).max(initial=0)
            bends.append(float(x[start]))
        return bends

    def slopes_after(self, x: Floats) -> Floats:
        """(n, width) the slope of each column just above x, for a transform that `is_straight`."""
        past = x[:, None] >= np.array(self.knots)
        return np.column_stack([np.ones(len(x)), past if self.name == "convex" else ~past])

    def written(self, x: str) -> list[str]:
        """Each column as an expression in the variable `x`, which is a number."""
        if self.function is not None:
            return [f"{self.name}({x})"]
        if self.name in _SMOOTH:
            return [_SMOOTH[self.name].written.format(x=x)]
        bend = _PIECEWISE[self.name].written
        return [
            x,
            *(bend.format(x=x, knot=k, minus_knot=f"{'-' if k >= 0 else '+'} {abs(k):.12g}") for k in self.knots),
        ]


def _call(function: Callable[[Any], Any], x: Floats) -> Floats:
    """Apply a function that takes either an array or one number."""
    try:
        return np.asarray(function(x.copy()), dtype=np.float64).reshape(x.shape)
    except (TypeError, ValueError):
        return np.array([_call_on_one(function, value) for value in x.tolist()], dtype=np.float64)


def _call_on_one(function: Callable[[float], Any], value: float) -> float:
    try:
        result = function(value)
    except (ValueError, ArithmeticError):
        return math.nan
    return math.nan if isinstance(result, complex) else float(result)

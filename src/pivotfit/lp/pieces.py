"""The optimum of a linear program as a function of one parameter in its costs."""

from dataclasses import dataclass

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import InputError


@dataclass(frozen=True)
class Pieces:
    """A piecewise-linear function: `intercepts[p] + slopes[p] * t` between `knots[p]` and `knots[p + 1]`."""

    parameter: str  # the user's name for t
    knots: Floats  # (pieces + 1,) strictly ascending; the first and last are the bounds
    intercepts: Floats  # (pieces,)
    slopes: Floats  # (pieces,)

    def index(self, t: float) -> int:
        """The piece that holds `t`; at a breakpoint, the one to its right."""
        low, high = self.knots[[0, -1]]
        if not low <= t <= high:
            raise InputError(
                f"{self.parameter}={t:g} lies outside the path, which runs from {low:g} to {high:g}. "
                "Compute it with wider bounds."
            )
        return int(np.searchsorted(self.knots[1:-1], t, side="right"))

    def short_place(self, piece: int) -> float:
        return between(*self.knots[piece : piece + 2].tolist())

    def value(self, t: float) -> float:
        piece = self.index(t)
        return float(self.intercepts[piece] + self.slopes[piece] * t)


def between(low: float, high: float) -> float:
    """A value with few digits in the middle half of a finite range, on a log axis unless it starts at 0."""
    least, middle, most = (low * (high / low) ** share if low > 0 else high * share for share in (0.25, 0.5, 0.75))
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 17))
    return next((value for value in rounded if least <= value <= most), middle)

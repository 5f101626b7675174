"""A linear model written in the table's own units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.fitted import Fitted
from pivotfit.reports.shared.cells import exact

_WITHOUT_ROWS = 1e-7  # of each parameter: with no rows to show what matters, this much may be rounded off


@dataclass(frozen=True)
class Equation:
    fitted: Fitted
    left: str
    scaled: Floats  # the coefficients and then the intercept, of the features as the estimator sees them
    allowed: float  # by how much the written equation may differ from the model on a training row
    has_intercept: bool = True

    @cached_property
    def parameters(self) -> Floats:
        return self.fitted.in_table_units(self.scaled)

    @property
    def used(self) -> Ints:
        return np.flatnonzero(self.scaled[:-1])

    @cached_property
    def influence(self) -> Floats | None:
        """Each feature's |coefficient| × standard deviation, as a share of the total."""
        if self.fitted.training is None:
            return None
        sizes = np.abs(self.scaled[:-1]) * self.fitted.training.X.std(axis=0)
        return np.asarray(sizes / (sizes.sum() or 1.0))

    @property
    def places(self) -> list[int]:
        """Of the parameters in use, the most influential first and the intercept last."""
        order = (
            self.used if self.influence is None else self.used[np.argsort(-self.influence[self.used], kind="stable")]
        )
        return [*order.tolist(), *[-1] * self.has_intercept]

    @cached_property
    def written(self) -> list[str]:
        """The parameters with the fewest digits that rebuild the predictions. A column of years needs many."""
        slacks = _WITHOUT_ROWS * np.abs(self.parameters)
        if self.fitted.training is not None:
            (mean, scale), X = self.fitted.units, self.fitted.training.X
            largest = np.append(np.abs([X.min(axis=0) * scale + mean, X.max(axis=0) * scale + mean]).max(axis=0), 1.0)
            slacks = self.allowed / (len(self.used) + 1) / np.where(largest > 0, largest, 1.0)
        return [
            shortest(value, value - slack, value + slack) for value, slack in zip(self.parameters, slacks, strict=True)
        ]

    def columns(self) -> dict[str, list[object] | None]:
        """Of a table of the coefficients."""
        names, places = [*self.fitted.names, "(intercept)"], self.places
        shares = None if self.influence is None else [[*self.influence.tolist(), None][j] for j in places]
        return {
            "Column": [names[j] for j in places],
            "Coefficient": [self.written[j] for j in places],
            "Influence": shares,
        }

    def __str__(self) -> str:
        """A level of a category, such as [island=Dream], is 1 where it holds and 0 elsewhere."""
        names = [name if name in self.fitted.columns else f"[{name}]" for name in self.fitted.names]
        terms = [f"{self.written[j]}*{names[j]}" for j in self.used]
        first, *others = [self.written[-1], *terms] if self.has_intercept or not terms else terms
        signed = (f" - {term[1:]}" if term.startswith("-") else f" + {term}" for term in others)
        return f"{self.left} = {first}{''.join(signed)}"


def shortest(value: float, low: float, high: float) -> str:
    """`value` to four digits, or as many more as keep it between `low` and `high`."""
    rounded = (float(f"{value:.{digits}g}") for digits in range(4, 17))
    return exact(next((each for each in rounded if low < each < high), value) + 0.0)

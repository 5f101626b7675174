"""A fitted regression in its table's own names and units, for the terminal and the report."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.estimators.linear_model import LinearModel
from pivotfit.estimators.prepared import Prepared
from pivotfit.estimators.programs.losses import LOSSES
from pivotfit.reports.regression.intervals import LEVEL, Intervals, in_table_units
from pivotfit.reports.regression.scores import TEST_LEVEL, Scores
from pivotfit.reports.shared.cells import counted, distinct, exact, inward, number, percent
from pivotfit.tables.names import listed

_MOST_RESIDUALS = 10
_ROUNDED_OFF = 1e-3  # the printed equation may differ from the model by this share of the median residual
_NOISE = 1e-11  # or by this share of the largest prediction, where the fit is perfect
_NO_RANGE = 1e-12  # where optima tie, a model's range of λ is rounding alone


@dataclass(frozen=True)
class Summary:
    data: Prepared
    model: LinearModel
    intervals: Intervals
    test_rows: tuple[Floats, Floats | None] | None  # their X and y
    command: str  # that gives exactly this model

    @cached_property
    def parameters(self) -> Floats:
        """The coefficients and then the intercept, in the table's units."""
        return in_table_units(self.data, np.append(self.model.coef_, self.model.intercept_))

    @cached_property
    def training(self) -> Scores:
        return Scores(np.asarray(self.data.y, dtype=np.float64), self.model.predict(self.data.X))

    @cached_property
    def test(self) -> Scores | None:
        if self.test_rows is None:
            return None
        X, y = self.test_rows
        return Scores(np.asarray(y, dtype=np.float64), self.model.predict(X))

    @property
    def quantile(self) -> float | None:
        return self.model.quantile if self.model.loss == "quantile" else None

    @property
    def validation_loss(self) -> float | None:
        results = getattr(self.model, "cv_results_", None)
        return None if results is None else float(results["mean_loss"][self.model.best_index_])

    @property
    def loss_name(self) -> str:
        options = self.model.get_params() | {"delta": number(self.model.delta_ or 0)}
        return LOSSES[self.model.loss].description.format(**options)

    @cached_property
    def influence(self) -> Floats:
        """Each feature's |coefficient| × standard deviation, as a share of the total."""
        sizes = np.abs(self.model.coef_) * self.data.X.std(axis=0)
        return np.asarray(sizes / (sizes.sum() or 1.0))

    @cached_property
    def written(self) -> list[str]:
        """The parameters with the fewest digits that rebuild the predictions. A column of years needs many."""
        largest = np.append(np.abs(self.data.encoder.unscaled(self.data.table)).max(axis=0), 1.0)
        typical = float(np.median(np.abs(self.training.residuals)))
        allowed = max(_ROUNDED_OFF * typical, _NOISE * np.abs(self.training.predictions).max())
        slacks = allowed / (len(self.model.support_) + 1) / np.where(largest > 0, largest, 1.0)
        return [
            _shortest(value, value - slack, value + slack) for value, slack in zip(self.parameters, slacks, strict=True)
        ]

    @property
    def equation(self) -> str:
        """A level of a category, such as [island=Dream], is 1 where it holds and 0 elsewhere."""
        names = [name if name in self.data.table.names else f"[{name}]" for name in self.data.names]
        terms = [f"{self.written[j]}*{names[j]}" for j in self.model.support_]
        first, *others = [self.written[-1], *terms] if self.model.fit_intercept or not terms else terms
        signed = (f" - {term[1:]}" if term.startswith("-") else f" + {term}" for term in others)
        return f"{self.data.table.target_name} = {first}{''.join(signed)}"

    def outcome(self) -> str:
        """How well the model predicts: on the test rows if there are any."""
        if self.test is None:
            scores, rows = self.training, f"On the {counted(len(self.data.X), 'row')} that it was fitted to"
        else:
            scores, rows = self.test, f"On {counted(len(self.test.y), 'test row')} that it never saw"
        if self.quantile is not None:
            doubt = "" if self.test is None else _within(*map(percent, scores.share_below_interval))
            return f"{rows}, {percent(scores.share_below)} lie at or below their prediction{doubt}."
        doubt = "" if self.test is None or len(scores.y) < 2 else _within(*distinct(scores.error_interval, 3))
        return (
            f"{rows}, the model is off by {number(scores.mean_absolute_error, 3)} on average{doubt}. "
            f"Always guessing the median is off by {number(self.guessing_error(scores), 3)}."
        )

    def guessing_error(self, scores: Scores) -> float:
        return float(np.abs(scores.y - np.median(self.training.y)).mean())

    def facts(self) -> list[tuple[str, object]]:
        every = {
            "Columns in use": f"{len(self.model.support_):,} of {len(self.data.names):,}",
            "Mean absolute error": self.training.mean_absolute_error,
            "R²": self.training.r_squared,
            "Objective": self.model.objective_,
            "Held-out loss per row": self.validation_loss,
            "Test R²": self.test and self.test.r_squared,
        }
        return [(name, value) for name, value in every.items() if value is not None]

    def coefficient_table(self) -> tuple[list[str], list[list[object]]]:
        """The columns in use, by their share of influence, which is the last cell of each row."""
        names, shares = [*self.data.names, "(intercept)"], [*self.influence, None]
        places = (
            sorted(self.model.support_.tolist(), key=lambda j: -self.influence[j]) + [-1] * self.model.fit_intercept
        )
        has_intervals = self.intervals.bounds is not None
        header = ["Column", "Coefficient", *[f"{LEVEL:.0%} interval"] * has_intervals, "Influence"]
        rows = [[names[j], self.written[j], *[self.intervals.text(j)] * has_intervals, shares[j]] for j in places]
        return header, rows

    def residual_table(self) -> tuple[list[str], list[tuple[object, ...]]]:
        """The rows furthest from their predictions, by id or by the user's row number."""
        scores, ((kind, names),) = self.training, self.data.table.row_names().items()
        furthest = np.argsort(-np.abs(scores.residuals), kind="stable")[:_MOST_RESIDUALS]
        values = distinct([*scores.y[furthest], *scores.predictions[furthest]])
        cells = [names[i] for i in furthest], values[: len(furthest)], values[len(furthest) :]
        return [kind.title(), "Actual", "Predicted", "Residual"], list(
            zip(*cells, scores.residuals[furthest], strict=True)
        )

    def notes(self, alone: bool = True) -> list[str]:
        """Beside other models, one without a penalty says nothing of λ."""
        model, notes = self.model, []
        if unused := [name for name, value in zip(self.data.names, model.coef_, strict=True) if not value]:
            notes.append(f"Not in use: {listed(unused)}.")
        if hasattr(model, "optimality_gap_"):
            notes.append(self._proof())
        elif alone or model.lam_:
            notes.append(self._range())
        if model.approximation_error_:
            notes.append(
                "The loss is approximated by chords. Under the exact loss, the objective is within "
                f"{number(model.approximation_error_, 2)} of the least; more --segments narrow that."
            )
        if len(model.support_) + model.fit_intercept >= len(self.data.X):
            notes.append("With as many coefficients as rows, a perfect fit means little. Try --lam cv or --max-terms.")
        return [*notes, *self.intervals.notes]

    def _proof(self) -> str:
        if gap := self.model.optimality_gap_:
            return (
                f"The search ran out of time: another subset might be up to {100 * gap:.2g}% better, and another run "
                "may stop at another. --save keeps this one."
            )
        return "No other subset within the limits is better."

    def _range(self) -> str:
        lam, (low, high) = self.model.lam_, self.model.lam_range_
        if self.validation_loss is None:
            choice = f"The penalty is λ = {exact(lam)}."
        else:
            choice = f"Cross-validation chose λ = {_shortest(lam, low, high)}."
        if high - low < _NO_RANGE:
            return choice
        return "{} This model is optimal for λ from {} to {}.".format(choice, *inward(low, high, 4))


def _shortest(value: float, low: float, high: float) -> str:
    """`value` to four digits, or as many more as keep it between `low` and `high`."""
    rounded = (float(f"{value:.{digits}g}") for digits in range(4, 17))
    return exact(next((each for each in rounded if low < each < high), value) + 0.0)


def _within(low: str, high: str) -> str:
    return f" ({TEST_LEVEL:.0%} interval: {low} to {high})"

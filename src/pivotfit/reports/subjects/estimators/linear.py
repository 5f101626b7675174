"""One linear regression, alone or among the quantiles: its equation, its intervals, and what to know of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option, SolverError, Words
from pivotfit.estimators.fitted import Fitted
from pivotfit.estimators.judgement import Judgement
from pivotfit.estimators.programs.losses import LOSSES
from pivotfit.estimators.programs.regression import Regression
from pivotfit.estimators.regression_bootstrap import RESAMPLES, Bootstrap
from pivotfit.estimators.regressor import LPRegressor, program_rows
from pivotfit.estimators.tuning.folds import clusters
from pivotfit.names import listed
from pivotfit.reports.document import Rerun
from pivotfit.reports.shared.cells import distinct, exact, inward, number
from pivotfit.reports.subjects.estimators.equation import Equation, shortest

LEVEL = 0.9

# The effort of the fits that nobody asked for by number. A fit's is rows × (columns + 10)², and this is some seconds.
_EFFORT = 1e9
_EFFORT_OF_CHORDS = 5  # times that of a loss with one kink
_ROUNDED_OFF = 1e-3  # the printed equation may differ from the model by this share of the median residual
_NOISE = 1e-11  # or by this share of the largest prediction, where the fit is perfect
_NO_RANGE = 1e-12  # where optima tie, a model's range of λ is rounding alone


@dataclass(frozen=True)
class Linear:
    fitted: Fitted
    model: Any  # its estimator, or one of that one's quantiles
    target: str
    resamples: int | None  # None asks for the usual number, where that is quick
    seed: int
    n_jobs: int | None

    @cached_property
    def training(self) -> Judgement | None:
        return self.fitted.training and Judgement.of("training", self.model, self.fitted.training)

    @cached_property
    def equation(self) -> Equation:
        allowed, training = 0.0, self.training
        if training:
            typical, largest = float(np.median(np.abs(training.residuals))), np.abs(training.predictions).max()
            allowed = max(_ROUNDED_OFF * typical, _NOISE * largest)
        scaled = np.append(self.model.coef_, self.model.intercept_)
        return Equation(self.fitted, self.target, scaled, allowed, self.model.fit_intercept or self.model.calibrate)

    @property
    def loss_name(self) -> str:
        options = self.model.get_params() | {"delta": number(self.model.delta_ or 0)}
        return LOSSES["quantile" if self.quantile else self.model.loss].description.format(**options)

    @property
    def quantile(self) -> float | None:
        loss, quantile = self.model.loss, float(self.model.quantile)
        return quantile if loss == "quantile" or (loss == "absolute" and quantile != 0.5) else None

    @property
    def validation_loss(self) -> float | None:
        results = getattr(self.model, "cv_results_", None)
        return None if results is None else float(results["mean_loss"][self.model.best_index_])

    @property
    def command(self) -> Rerun:
        """Narrowed to this model: its own quantile, and its λ in place of the search for one."""
        own = [Option("quantile", self.quantile)] * (self.quantile is not None)
        own += [Option("lam", self.model.lam_)] if getattr(self.model, "lam", 0) == "cv" else []
        own += [
            Option(name, value)
            for name in ("max_terms", "term_cost", "shrink")
            if (value := getattr(self.model, name, 0))
        ]
        return Rerun(*own, without=["select"])

    @cached_property
    def rows(self) -> Regression:
        training: Any = self.fitted.training
        return program_rows(self.model, training.X, training.rows.target)

    @property
    def affordable_fits(self) -> float:
        return _EFFORT / (len(self.rows.y) * (len(self.fitted.names) + 10) ** 2)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        rows: Any = self.fitted.training and self.fitted.training.rows
        together = clusters(rows.groups, rows.times, len(rows))
        return Bootstrap(self.fitted.names, together, LEVEL, self.resamples or RESAMPLES, self.seed, self.n_jobs)

    @cached_property
    def intervals(self) -> tuple[Floats | None, list[str]]:
        """(features + 1, 2) in the table's units, with the intercept last; and what to know of them."""
        model = self.model
        if not isinstance(model, LPRegressor) or self.resamples == 0 or self.fitted.training is None:
            return None, []
        if self.resamples is None and self.affordable_fits < RESAMPLES * _EFFORT_OF_CHORDS ** bool(
            model.approximation_error_
        ):
            slow = "There are no intervals: they take a while on a table of this size. Ask for them with "
            return None, [Words(slow, Option("resamples", RESAMPLES), ".")]
        try:
            self.bootstrap.check(self.rows, model.lam_)
            draws = self.bootstrap.draws([(self.rows, model.lam_)])[0]
        except InputError as refusal:
            return None, [Words(*refusal.parts)]
        except SolverError:  # which must not cost the user the report
            return None, ["There are no intervals: a resample could not be solved."]
        draws[:, -1] += model.shift_ if model.calibrate else 0.0
        shrunk = ["The intervals hold λ fixed, and like the coefficients they are shrunk towards 0."] * (model.lam_ > 0)
        cautions = self.bootstrap.cautions(self.rows, self.quantile or 0.5, model.support_)
        return self.bootstrap.interval(self.fitted.in_table_units(draws)), [*shrunk, *cautions]

    def interval_text(self, place: int) -> str:
        bounds = self.intervals[0]
        return "" if bounds is None else " to ".join(distinct(bounds[place], 3))

    def notes(self, alone: bool = True) -> list[str]:
        """Beside other models, one without a penalty says nothing of λ."""
        model, notes = self.model, []
        if unused := [name for name, value in zip(self.fitted.names, model.coef_, strict=True) if not value]:
            notes.append(f"Not in use: {listed(unused)}.")
        if hasattr(model, "optimality_gap_"):
            notes.append(self._proof())
        elif alone or model.lam_:
            notes.append(self._range())
        if getattr(model, "shrink", None):
            drawn = "The coefficients and their intervals are drawn towards the median's, which steadies them. "
            notes.append(Words(drawn, Option("shrink", 0), " turns that off."))
        if model.calibrate:
            notes.append(
                f"The intercept was moved by {number(model.shift_, 3)}, so that the quantile holds on new rows."
            )
        if model.approximation_error_:
            chords = "The loss is approximated by chords. Under the exact loss, the objective is within "
            bound = f"{number(model.approximation_error_, 2)} of the least; more "
            notes.append(Words(chords, bound, Option("segments"), " narrow that."))
        if self.training and len(model.support_) + model.fit_intercept >= len(self.training.rows):
            few = "With as many coefficients as rows, a perfect fit means little. Try "
            notes.append(Words(few, Option("lam", "cv"), " or ", Option("max_terms"), "."))
        return [*notes, *self.intervals[1]]

    def as_json(self) -> dict[str, Any]:
        model, names, bounds, training = self.model, self.fitted.names, self.intervals[0], self.training
        return {
            "quantile": self.quantile,
            "equation": str(self.equation),
            "coefficients": dict(zip(names, self.equation.parameters[:-1], strict=True)),
            "intercept": self.equation.parameters[-1],
            "shift": model.shift_ if model.calibrate else None,
            "intervals": None if bounds is None else dict(zip(names, bounds[:-1], strict=True)),
            "intercept_interval": None if bounds is None else bounds[-1],
            "level": LEVEL,
            "terms": [names[j] for j in model.support_],
            "objective": model.objective_,
            "mean_absolute_error": training and training.error.value,
            "r_squared": training and training.r_squared,
            "share_below": training and training.share_below.value,
            "lam": getattr(model, "lam_", None),
            "lam_range": getattr(model, "lam_range_", None),
            "validation_loss": self.validation_loss,
            "optimality_gap": getattr(model, "optimality_gap_", None),
            "delta": model.delta_,
            "approximation_error": model.approximation_error_,
            "remarks": self.notes(),
            "command": self.command,
        }

    def _proof(self) -> str:
        if gap := self.model.optimality_gap_:
            return (
                f"The search ran out of time: another subset might be up to {100 * gap:.2g}% better, and another run "
                "may stop at another. Save the model to keep this one."
            )
        return "No other subset within the limits is better."

    def _range(self) -> str:
        lam, (low, high) = self.model.lam_, self.model.lam_range_
        if self.model.lam == "cv":
            choice = f"Cross-validation chose λ = {shortest(lam, low, high)}."
        else:
            choice = f"The penalty is λ = {exact(lam)}."
        if high - low < _NO_RANGE:
            return choice
        return "{} This model is optimal for λ from {} to {}.".format(choice, *inward(low, high, 4))

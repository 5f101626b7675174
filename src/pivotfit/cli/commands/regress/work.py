"""From the flags of `regress` to its rows, its estimator and the summary of each model."""

import warnings
from collections.abc import Sequence
from typing import Any

import typer
from sklearn.model_selection import KFold

from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.shared.flags import command_line
from pivotfit.errors import InputError, PivotfitWarning
from pivotfit.estimators.linear_model import LinearModel
from pivotfit.estimators.prepared import Prepared
from pivotfit.estimators.programs.losses import losses_reading
from pivotfit.estimators.quantile_regressors import QuantileRegressors
from pivotfit.estimators.regressor import LPRegressor
from pivotfit.estimators.subset_regressor import SubsetRegressor
from pivotfit.reports.shared.cells import exact

MAX_QUANTILES = 99


def quantiles(text: str | None) -> list[float]:
    """Ascending, and each once."""
    shares = [] if text is None else [model_options.share("--quantile", part.strip()) for part in text.split(",")]
    if len(shares) > MAX_QUANTILES:
        raise InputError(f"--quantile takes at most {MAX_QUANTILES} shares, not {len(shares):,}.")
    return sorted(set(shares))


def loss_options(loss: str | None, **flags: float | None) -> dict[str, Any]:
    """Without --loss, a flag selects the first loss that reads it."""
    chosen = model_options.given(**flags)
    readers = {name: [loss.replace("_", "-") for loss in losses_reading(name)] for name in chosen}
    loss = loss or next((losses[0] for losses in readers.values()), "absolute")
    for name, losses in readers.items():
        if loss not in losses:
            raise InputError(f"--{name} belongs to --loss {' or '.join(losses)}, not {loss}. Leave one out.")
    return {"loss": loss.replace("-", "_"), **chosen}


def subset_model(lam: str | None, resamples: int | None, **options: Any) -> SubsetRegressor:
    if lam is not None:
        raise InputError("A best subset is not shrunk, so it takes no --lam. Leave out one or the other.")
    if resamples:
        raise InputError("A best subset gets no intervals, since they would ignore its choice. Leave out --resamples.")
    return SubsetRegressor(**options)


def penalised_model(lam: str | None, folds: int, seed: int, select: str, **options: Any) -> LPRegressor:
    if is_tuned(lam):
        return LPRegressor(lam="cv", cv=KFold(folds, shuffle=True, random_state=seed), select=select, **options)
    try:
        return LPRegressor(lam=float(lam or 0), **options)
    except ValueError:
        raise typer.BadParameter("give a number such as 0.5, or cv.", param_hint="--lam") from None


def is_tuned(lam: str | None) -> bool:
    return lam is not None and lam.lower() == "cv"


def warn_unused(needed: str, flags: dict[str, bool]) -> None:
    for flag in (flag for flag, is_set in flags.items() if is_set):
        warnings.warn(f"{flag} has no effect without {needed}.", PivotfitWarning, stacklevel=2)


def fitted(
    model: LinearModel, shares: Sequence[float], data: Prepared
) -> tuple[LinearModel | QuantileRegressors, list[LinearModel]]:
    """What to save, and the linear models in it."""
    if len(shares) < 2:
        return model.fit(data.X, data.y), [model]
    several = QuantileRegressors(quantiles=shares, estimator=model).fit(data.X, data.y)
    return several, several.estimators_


def command_of(context: typer.Context, model: LinearModel) -> str:
    """The running command, narrowed to this model: its own quantile, and its λ in place of the search for one."""
    own = {"--quantile": model.quantile} if model.loss == "quantile" else {}
    if hasattr(model, "cv_results_"):
        own["--lam"] = model.lam_
    flags = "".join(f" {flag} {exact(value)}" for flag, value in own.items())
    return command_line(context, "--folds", "--select", *own) + flags

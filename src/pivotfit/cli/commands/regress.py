"""`pivotfit regress`: a model of a column of numbers, which is linear or rests on learned centres."""

import warnings
from typing import Annotated, Any, Literal

import typer

import pivotfit as pf
from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.kernel.fitting import Sizing, Testing, typed
from pivotfit.cli.shared import options
from pivotfit.cli.shared.show import show
from pivotfit.cli.shared.workers import workers
from pivotfit.errors import InputError, PivotfitWarning
from pivotfit.files import check_outputs

_LOSSES_OF = {
    "quantile": ["quantile"],
    "epsilon": ["epsilon-insensitive"],
    "delta": ["huber"],
    "segments": ["squared", "huber"],
}
_OF_LINES = "epsilon", "delta", "segments", "lam", "select", "max_terms", "term_cost", "time_limit", "positive"


def regress(
    context: typer.Context,
    data: model_options.Data,
    target: model_options.Target = None,
    *,
    testing: Testing,
    quantile: Annotated[
        str | None,
        typer.Option(
            metavar="SHARES",
            help="The share of rows below the prediction. Several give an interval: 0.05,0.95.  [default: 0.5]",
        ),
    ] = None,
    calibrate: Annotated[bool, typer.Option(help="Move each quantile so that it holds on held-out rows.")] = True,
    shrink: Annotated[
        float | None,
        typer.Option(
            metavar="SIZE",
            help="Draw a quantile's slopes towards the median's by this many standard errors.  "
            "[default: 1 for an interval]",
        ),
    ] = None,
    centres: Annotated[
        Literal["none", "learned"], typer.Option(help="With learned, a curved model on a few centres.")
    ] = "none",
    sizing: Sizing,
    loss: Annotated[
        Literal["absolute", "quantile", "epsilon-insensitive", "squared", "huber"] | None,
        typer.Option(help="What a residual costs.  [default: absolute, or the loss whose option you give]"),
    ] = None,
    epsilon: Annotated[
        float | None, typer.Option(metavar="SIZE", help="The size of a residual that costs nothing.  [default: 0.1]")
    ] = None,
    delta: Annotated[
        float | None, typer.Option(metavar="SIZE", help="Where Huber's loss turns linear.  [default: from the data]")
    ] = None,
    segments: Annotated[
        int | None,
        typer.Option(metavar="N", help="Chords on each side of zero, for squared and huber.  [default: enough for 1%]"),
    ] = None,
    lam: Annotated[
        str | None,
        typer.Option(metavar="VALUE|cv", help="The L1 penalty; cv chooses it by cross-validation.  [default: 0]"),
    ] = None,
    select: Annotated[
        Literal["best", "sparsest"],
        typer.Option(help="With --lam cv: the least loss, or the largest λ within one standard error of it."),
    ] = "best",
    max_terms: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Find the best subset of at most this many columns.")
    ] = None,
    term_cost: Annotated[
        float | None, typer.Option(metavar="LOSS", help="Find the best subset, where a column must save this loss.")
    ] = None,
    time_limit: Annotated[float, typer.Option(metavar="SECONDS", help="For the search for a subset.")] = 60.0,
    positive: Annotated[bool, typer.Option("--positive", help="Allow no negative coefficient.")] = False,
    intercept: Annotated[bool, typer.Option(help="Fit a constant too. Calibration adds one in any case.")] = True,
    resamples: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=100_000,
            metavar="N",
            help="For the coefficients' intervals; 0 gives none.  [default: 200, unless that is slow]",
        ),
    ] = None,
    scale: model_options.Scale = True,
    save: options.Save = None,
    showing: options.Showing,
    reading: options.Reading,
    spreading: options.Spreading,
) -> None:
    """Predict a column of numbers, or an interval for it, and score that on held-out rows.

    The model is linear: robust, sparse, or on the best few columns. Coefficients are given in the table's own units.
    The loss is a sum over the rows, and --lam prices the coefficients of the standardised columns.

    Examples:
      pivotfit regress examples/deliveries.csv --lam cv --report report.html
      pivotfit regress examples/deliveries.csv --quantile 0.05,0.95 --save model.json
      pivotfit regress examples/deliveries.csv --centres learned --test 25%
    """
    check_outputs([data, testing.file], showing.report, save, table=showing.output)
    shares = sorted(
        {options.share("--quantile", part.strip()) for part in quantile.split(",")} if quantile is not None else ()
    )
    form = _loss(loss, quantile=min(shares, default=None), epsilon=epsilon, delta=delta, segments=segments)
    shifts = calibrate and len(shares) == 1 and shares != [0.5]
    if centres == "learned":
        linear = typed(context, *_OF_LINES, "intercept", "shrink", "resamples", "scale")
        model_options.refuse(
            "on learned centres", linear | {"--loss": form.pop("loss") not in ("absolute", "quantile")}
        )
        model: Any = pf.PrototypeRegressor(**form, **vars(sizing), calibrate=calibrate, random_state=testing.seed)
    else:
        model_options.refuse("without --centres learned", typed(context, "max_centres", "max_columns"))
        form |= {"positive": positive, "fit_intercept": intercept, "calibrate": shifts}
        subset = model_options.given(max_terms=max_terms, term_cost=term_cost)
        model_options.refuse("on a best subset", {"--shrink": subset and shrink})
        form |= {} if subset else {"shrink": shrink}
        model = _linear_model(lam, select, subset, time_limit, resamples, form)
    if len(shares) > 1:
        model = pf.QuantileRegressors(quantiles=shares, estimator=model, calibrate=calibrate)
    if testing.folds and (shifts or len(shares) > 1 or centres == "learned" or getattr(model, "lam", 0) == "cv"):
        model.set_params(cv=testing.folds)
    with workers(spreading.jobs, spreading.scheduler) as n_jobs:
        evaluation = testing.evaluate(model, data, target, "number", reading, scale=scale, n_jobs=n_jobs)
        report = pf.report(evaluation, resamples=resamples, n_jobs=n_jobs)
        show(context, report, showing, ("the model", save, evaluation.model.save))


def _loss(loss: str | None, **flags: float | None) -> dict[str, Any]:
    """Without --loss, a flag selects the first loss that reads it."""
    chosen = model_options.given(**flags)
    loss = loss or next((_LOSSES_OF[name][0] for name in chosen), "absolute")
    for name in (name for name in chosen if loss not in _LOSSES_OF[name]):
        raise InputError(f"--{name} belongs to --loss {' or '.join(_LOSSES_OF[name])}, not {loss}. Leave one out.")
    return {"loss": loss.replace("-", "_"), **chosen}


def _linear_model(
    lam: str | None, select: str, subset: dict[str, Any], time_limit: float, resamples: int | None, form: dict[str, Any]
) -> Any:
    if subset:
        if lam is not None or select != "best":
            raise InputError(
                "A best subset is not shrunk, so it takes no --lam or --select. Leave out one or the other."
            )
        if resamples:
            raise InputError(
                "A best subset gets no intervals, since they would ignore its choice. Leave out --resamples."
            )
        return pf.SubsetRegressor(**subset, **form, time_limit=time_limit)
    if time_limit != 60:
        warnings.warn("--time-limit has no effect without --max-terms or --term-cost.", PivotfitWarning, stacklevel=2)
    try:
        return pf.LPRegressor(lam="cv" if (lam or "").lower() == "cv" else float(lam or 0), select=select, **form)
    except ValueError:
        raise typer.BadParameter("give a number such as 0.5, or cv.", param_hint="--lam") from None

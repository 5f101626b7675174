"""`pivotfit regress`: a linear model of a column of numbers."""

from typing import Annotated, Literal

import typer

from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.shared import options


def regress(
    context: typer.Context,
    data: model_options.Data,
    target: model_options.Target = None,
    loss: Annotated[
        Literal["absolute", "quantile", "epsilon-insensitive", "squared", "huber"] | None,
        typer.Option(help="What a residual costs.  [default: absolute, or the loss whose option you give]"),
    ] = None,
    quantile: Annotated[
        str | None,
        typer.Option(
            metavar="SHARES", help="The share of rows below the prediction, or several: 0.1,0.5,0.9.  [default: 0.5]"
        ),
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
    folds: model_options.Folds = 5,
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
    intercept: Annotated[bool, typer.Option(help="Fit a constant too.")] = True,
    test: model_options.Test = None,
    resamples: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=100_000,
            metavar="N",
            help="For the intervals; 0 gives none.  [default: 200, unless that is slow]",
        ),
    ] = None,
    scale: model_options.Scale = True,
    as_json: options.Json = False,
    report: options.Report = None,
    save: options.Save = None,
    id_column: options.Id = None,
    columns: options.Columns = None,
    ignore: options.Ignore = None,
    levels: options.Levels = None,
    no_header: options.NoHeader = False,
    encoding: options.Encoding = "utf-8",
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit a linear model of a column of numbers: robust, sparse, or on the best few columns.

    Coefficients are given in the table's own units. The loss is a sum over the rows, and --lam prices the
    coefficients of the standardised columns.

    Examples:
      pivotfit regress examples/deliveries.csv --lam cv --report report.html
      pivotfit regress examples/deliveries.csv --max-terms 3 --save model.json
      pivotfit regress examples/deliveries.csv --quantile 0.1,0.5,0.9 --test 25%
    """
    from pivotfit.cli.commands.regress import output, work
    from pivotfit.cli.kernel.labelled import held_out, held_out_file
    from pivotfit.cli.kernel.training import Training
    from pivotfit.cli.shared.files import check_outputs, save_report
    from pivotfit.cli.shared.output import print_json
    from pivotfit.cli.shared.workers import workers
    from pivotfit.estimators.linear_model import LinearModel
    from pivotfit.reports.regression.intervals import Bootstrap
    from pivotfit.reports.regression.summary import Summary
    from pivotfit.tables.features import read_features

    check_outputs([data, held_out_file(test)], report, save)
    shares = work.quantiles(quantile)
    form = work.loss_options(loss, quantile=min(shares, default=None), epsilon=epsilon, delta=delta, segments=segments)
    form |= {"positive": positive, "fit_intercept": intercept}
    subset = model_options.given(max_terms=max_terms, term_cost=term_cost)
    if not work.is_tuned(lam):
        work.warn_unused("--lam cv", {"--folds": folds != 5, "--select": select != "best"})
    if not subset:
        work.warn_unused("--max-terms or --term-cost", {"--time-limit": time_limit != 60})

    reading = options.reading(encoding, sheet, decimal, id_column, columns, ignore, levels=levels, no_header=no_header)
    table, tested = read_features(data, reading, target=target, kind="number"), None
    if test is not None:
        table, tested = held_out(table, "--test", test, reading, seed, classes=False)
    # With --positive, a level that served as the reference would be forced to be the lowest.
    training = Training.of(table, scale, centre=intercept, reference=intercept and not positive)
    test_rows = None if tested is None else (training.transform(tested), tested.target)
    with workers(jobs, scheduler) as n_jobs, training.naming_source():
        if subset:
            model: LinearModel = work.subset_model(lam, resamples, time_limit=time_limit, **subset, **form)
        else:
            model = work.penalised_model(lam, folds, seed, select, n_jobs=n_jobs, **form)
        whole, models = work.fitted(model, shares, training)
        if save:
            training.save(save, whole)
        bootstrap = Bootstrap(training, resamples, seed, n_jobs)
        summaries = [
            Summary(training, each, bootstrap.intervals(each), test_rows, work.command_of(context, each))
            for each in models
        ]
        if report:
            from pivotfit.reports.regression.page import regression_report

            save_report(report, regression_report(summaries, bootstrap))
    if as_json:
        print_json(output.as_json(summaries))
    else:
        output.print_summaries(summaries)

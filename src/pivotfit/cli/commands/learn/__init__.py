"""`pivotfit learn`: an objective from graded comparisons."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.shared import options
from pivotfit.errors import InputError, PivotfitError, PivotfitWarning


def learn(
    items: Annotated[
        Path,
        typer.Argument(
            metavar="ITEMS",
            help="A table with an id and the metrics, a table of choices that holds its own options, or the "
            "database of `ask`.",
        ),
    ],
    comparisons: Annotated[
        Path | None,
        typer.Argument(
            metavar="COMPARISONS",
            help="A table with expert, left, right and grade (positive where left is better), or winner and loser. "
            "Leave it out after a table of choices, a database, or a workbook with the sheets items and comparisons.",
        ),
    ] = None,
    minimize: options.Minimize = None,
    levels: options.Levels = None,
    method: Annotated[
        Literal["auto", "lp", "likelihood", "logit"],
        typer.Option(
            help="Minimise the total error (lp), or fit an ordered probit (likelihood) or a conditional logit. "
            "auto is lp, or logit if a question has three or more options."
        ),
    ] = "auto",
    normalization: Annotated[
        Literal["gap", "sum"],
        typer.Option(help="Fix the mean lead of the winners, which ignores units, or the sum of the weights."),
    ] = "gap",
    boundaries: Annotated[
        Literal["expert", "shared", "equal"],
        typer.Option(help="Between grades: each expert's own, one set for all, or one set equally spaced."),
    ] = "expert",
    merge_grades: Annotated[bool, typer.Option("--merge-grades", help="Use who won, and not by how much.")] = False,
    transforms: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[METRIC=]NAMES",
            help="Candidate shapes for every metric, or for one: linear, square, sqrt, log, concave, convex. "
            "Repeat it for other metrics.",
        ),
    ] = None,
    concave_only: Annotated[
        bool, typer.Option("--concave-only", help="Keep only the shapes that an optimiser can use without binaries.")
    ] = False,
    max_terms: Annotated[
        str | None, typer.Option(metavar="N|auto", help="The most terms in all; auto chooses by cross-validation.")
    ] = None,
    max_terms_per_metric: Annotated[
        list[str] | None,
        typer.Option(metavar="[METRIC=]N", help="The most transforms of every metric, or of one.  [default: 1]"),
    ] = None,
    term_cost: Annotated[float, typer.Option(metavar="LOSS", help="The loss that a term must save.")] = 0.0,
    min_share: Annotated[
        list[str] | None, typer.Option(metavar="METRIC=SHARE", help="A metric's least share of influence: 0.2 or 20%.")
    ] = None,
    max_share: Annotated[
        list[str] | None, typer.Option(metavar="METRIC=SHARE", help="A metric's greatest share of influence.")
    ] = None,
    share_order: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES[,FACTOR]",
            help="Metrics from more influence to less, separated by commas. safety,cost,2 gives safety at least "
            "twice the share of cost.",
        ),
    ] = None,
    time_limit: Annotated[float, typer.Option(metavar="SECONDS", help="For the search for terms.")] = 60.0,
    camps: Annotated[
        str | None, typer.Option(metavar="N|auto", help="Find camps of experts, and give each its own objective.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Take the camps from this column of the comparisons.")
    ] = None,
    prices_in: Annotated[
        str | None, typer.Option(metavar="METRIC", help="Say what each metric and step is worth in units of this one.")
    ] = None,
    trust: Annotated[bool, typer.Option(help="Resample, to say how far the result can be trusted.")] = True,
    level: Annotated[str, typer.Option(metavar="SHARE", help="The confidence of the intervals: 0.9 or 90%.")] = "0.9",
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Rows of each long list to print.  [default: 10; with --json, all]"),
    ] = None,
    as_json: options.Json = False,
    report: options.Report = None,
    save: options.Save = None,
    output: options.Output = None,
    grades: options.Grades = None,
    roles: options.Roles = None,
    id_column: options.Id = None,
    columns: options.Columns = None,
    ignore: options.Ignore = None,
    drop_incomplete: options.DropIncomplete = False,
    no_header: options.NoHeader = False,
    encoding: options.Encoding = "utf-8",
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    comparisons_sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of the comparisons, if it is not that of the items.")
    ] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Learn an objective from experts' comparisons or choices.

    Prints the best item, the weights, a formula to paste into an optimiser, the points table, the ranking, and the
    answers that conflict most with the fit. --output writes the whole ranking, and to a workbook (.xlsx) also the
    points and the prices. --save keeps the resampled weights for `optimize`, unless you give --no-trust.

    Examples:
      pivotfit learn items.csv comparisons.csv --minimize cost,lateness --prices-in cost --report report.html
      pivotfit learn items.csv comparisons.csv --minimize cost --transforms linear,sqrt --max-terms auto
      pivotfit learn bids.csv answers.csv --minimize cost --levels safety=low,medium,high --output scorecard.xlsx
      pivotfit learn choices.csv --role expert=id --minimize price
      pivotfit learn survey.db --method likelihood --save objective.json
    """
    from pivotfit.cli.commands.learn import input as objective_input
    from pivotfit.cli.commands.learn.output import Prices, objective_json, print_objective, save_tables
    from pivotfit.cli.shared import files
    from pivotfit.cli.shared.output import print_json
    from pivotfit.cli.shared.workers import workers
    from pivotfit.objective.diagnostics.prices import price_unit
    from pivotfit.objective.learn import learn_objective, prepare

    files.check_outputs([items, comparisons], report, save, table=output)
    confidence = model_options.share("--level", level)
    reading = options.reading(
        *(encoding, sheet, decimal, id_column, columns, ignore, grades),
        levels=levels,
        roles=roles,
        no_header=no_header,
        drop_incomplete=drop_incomplete,
    )
    table, answers, stored_costs = objective_input.read_panel(items, comparisons, reading, comparisons_sheet)
    numbers = [column.name for column in table.columns if column.kind == "number"]
    unit = None if prices_in is None else price_unit(prices_in, table.metrics, numbers)
    chosen: dict[str, Any] = {
        "minimize": (*stored_costs, *options.names(minimize)),
        "normalization": normalization,
        "boundaries": boundaries,
        "merge_grades": merge_grades,
        "method": method,
        "transforms": objective_input.transforms(transforms, table.metrics, numbers),
        "concave_only": concave_only,
        "max_terms": objective_input.max_terms(max_terms),
        "max_terms_per_metric": objective_input.terms_per_metric(max_terms_per_metric, table.metrics),
        "term_cost": term_cost,
        "min_share": objective_input.shares("--min-share", min_share),
        "max_share": objective_input.shares("--max-share", max_share),
        "share_order": objective_input.share_order(share_order, table.metrics),
        "time_limit": time_limit,
        "random_state": seed,
    }
    by_camp = camps is not None or by is not None
    if by_camp and unit:
        raise InputError("--prices-in gives the prices of one objective. Leave it out, or leave out --camps and --by.")
    with workers(jobs, scheduler, processes=trust or unit is not None or max_terms == "auto") as n_jobs:
        if by_camp:
            from pivotfit.cli.commands.learn.camps import run_camps

            task = prepare(table, answers, **chosen, n_jobs=n_jobs)
            outputs = {"report": report, "save": save, "output": output}
            run_camps(task, camps, by, level=confidence, top=top, as_json=as_json, with_trust=trust, **outputs)
            return
        objective = learn_objective(table, answers, **chosen, n_jobs=n_jobs)
        trusted = prices = None
        with _optional("The result could not be checked"):
            trusted = objective.trust(confidence, n_jobs=n_jobs) if trust else None
            prices = Prices(unit, confidence, objective.prices(unit, confidence, n_jobs=n_jobs)) if unit else None
    try:
        if save:
            files.save_model(save, objective)
        if output:
            save_tables(output, objective, trusted, prices)
        if report:
            from pivotfit.reports.objective.page import objective_report

            files.save_report(report, objective_report(objective, trusted, prices=prices.table() if prices else None))
    finally:  # a file that cannot be written does not cost the user the fit
        if as_json:
            print_json(objective_json(objective, trusted, prices, top))
        else:
            print_objective(objective, trusted, prices, top or 10)


@contextmanager
def _optional(failure: str) -> Iterator[None]:
    """Whatever goes wrong in a diagnostic, the user still gets the fit."""
    try:
        yield
    except Exception as error:
        cause = error.parts if isinstance(error, PivotfitError) else (f"{type(error).__name__}: {error}",)
        warnings.warn(PivotfitWarning(f"{failure}, so the fit is given without that. ", *cause), stacklevel=1)

"""`pivotfit detect`: find the outliers of a table."""

from typing import Annotated, Literal

import typer

from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.shared import options
from pivotfit.cli.shared.flags import command_line


def detect(
    context: typer.Context,
    data: model_options.Data,
    contamination: Annotated[
        str | None,
        typer.Option(metavar="SHARE", help="Flag this share of the rows: 0.05 or 5%.  [default: about 10%]"),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="NAME", help="A column of known labels, to compare with; it is not fitted.")
    ] = None,
    lam: Annotated[
        float | None,
        typer.Option(metavar="VALUE", help="The price of coefficients.  [default: from the data]"),
    ] = None,
    C: Annotated[
        float | None,
        typer.Option("--C", metavar="VALUE", help="At most 1 / C rows fall outside; inf allows none."),
    ] = None,
    gamma: Annotated[
        float | None, typer.Option(metavar="VALUE", help="The kernel's γ.  [default: from the distances of near rows]")
    ] = None,
    support: Annotated[
        Literal["distance", "constant"] | None,
        typer.Option(
            help="What D must reach: γ times the squared distance from the mean, or 1.  "
            "[default: constant with the rbf kernel, else distance]"
        ),
    ] = None,
    kernel: model_options.Kernel = "rbf",
    degree: model_options.Degree = 3,
    coef0: model_options.Coef0 = 0.0,
    scale: model_options.Scale = True,
    top: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Outliers to print.  [default: 10; with --json, all]")
    ] = None,
    as_json: options.Json = False,
    report: options.Report = None,
    save: options.Save = None,
    output: options.Output = None,
    id_column: options.Id = None,
    columns: options.Columns = None,
    ignore: options.Ignore = None,
    levels: options.Levels = None,
    no_header: options.NoHeader = False,
    encoding: options.Encoding = "utf-8",
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
) -> None:
    """Describe where the rows lie with few centres, and list those that lie outside.

    A row is an outlier where its decision value is below 0. --output writes that value for every row.

    Examples:
      pivotfit detect examples/moons.csv --ignore label --report report.html
      pivotfit detect readings.csv --contamination 1% --save detector.json
    """
    import pivotfit as pf
    from pivotfit.cli.kernel.output import MOST_ROWS, model_json, print_command, print_reading, reading_json
    from pivotfit.cli.kernel.training import read_training
    from pivotfit.cli.shared import files
    from pivotfit.cli.shared.output import print_json, print_table, records, say
    from pivotfit.estimators.one_class import LPOneClass
    from pivotfit.estimators.saving import pipeline
    from pivotfit.progress import announce
    from pivotfit.reports.kernel.detection import Detection, detection_report
    from pivotfit.reports.kernel.model import setting

    files.check_outputs([data], report, save, table=output)
    flagged = None if contamination is None else model_options.share("--contamination", contamination)
    model = LPOneClass(
        support=support or ("constant" if kernel == "rbf" else "distance"),
        **model_options.given(lam=lam, C=C, gamma=gamma, contamination=flagged),
        **model_options.kernel_options(kernel, degree, coef0, one_class=True),
    )
    reading = options.reading(encoding, sheet, decimal, id_column, columns, ignore, levels=levels, no_header=no_header)
    training = read_training(data, reading, target=target, kind="none", scale=scale)
    announce("Fitting")
    with training.naming_source():
        model.fit(training.X)
    detection = Detection(
        model, training, command_line(context, "--gamma", "--C", "--lam"), model.decision_function(training.X)
    )
    if report:
        files.save_report(report, detection_report(detection))
    if save:
        training.save(save, model)
    if output:
        files.save_table(output, pf.predict(pipeline(training.encoder, model), training.table))
    if as_json:
        found: dict[str, object] = {"offset": model.offset_, "flagged": detection.count, "roc_auc": detection.roc_auc()}
        found["outliers"] = records(detection.outliers())[:top]
        print_json(model_json(model, training, detection.command) | found | reading_json(training))
        return
    say(detection.title, style="bold")
    say(detection.outcome())
    if labels := detection.label_table():
        print_table("Against the known labels", *labels, most=MOST_ROWS)
    if detection.count:
        print_table("Outliers, most unusual first", *detection.outlier_table(), most=top or 10)
    say(f"\n{detection.rule()}")
    print_reading(setting(model, training), training)
    print_command(model, detection.command)

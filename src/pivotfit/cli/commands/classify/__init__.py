"""`pivotfit classify`: a sparse kernel classifier, tuned or at given values."""

from typing import Annotated, Literal

import typer

from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.shared import options
from pivotfit.cli.shared.flags import command_line

_TUNING_FLAGS = "--lam", "--C", "--gamma", "--hard-margin", "--max-centres", "--select", "--scoring", "--folds"


def classify(
    context: typer.Context,
    data: model_options.Data,
    target: model_options.Target = None,
    test: model_options.Test = None,
    lam: Annotated[
        str | None,
        typer.Option(metavar="VALUE|LOW:HIGH", help="The price of coefficients. One value turns tuning off."),
    ] = None,
    C: Annotated[
        str | None, typer.Option("--C", metavar="VALUES", help="The price of a shortfall; several to tune over: 1,10.")
    ] = None,
    gamma: Annotated[
        str | None, typer.Option(metavar="VALUES", help="The kernel's γ; several to tune over: 0.1,1.")
    ] = None,
    hard_margin: model_options.HardMargin = False,
    max_centres: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Choose among the models with at most N centres.")
    ] = None,
    select: Annotated[
        Literal["best", "sparsest"],
        typer.Option(help="The best score, or the fewest centres within one standard error of it."),
    ] = "best",
    scoring: Annotated[
        str, typer.Option(metavar="NAME", help="A scikit-learn scorer, such as balanced_accuracy, f1_macro or roc_auc.")
    ] = "accuracy",
    folds: model_options.Folds = 5,
    kernel: model_options.Kernel = "rbf",
    degree: model_options.Degree = 3,
    coef0: model_options.Coef0 = 0.0,
    signed: model_options.Signed = True,
    cap_margin: model_options.CapMargin = True,
    balanced: model_options.Balanced = False,
    scale: model_options.Scale = True,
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
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit a classifier with few centres, tuned by exact cross-validation.

    Words are encoded and gaps are filled. Tuning follows lam exactly, for a few values of gamma and C, and gives the
    model probabilities. With one value of --lam, or with a hard margin, there is a single fit, where lam is 0.1 and C
    is 1 unless given. --output writes the prediction for each row of DATA.

    Examples:
      pivotfit classify examples/machines.csv --test 25% --report report.html --save model.json
      pivotfit classify examples/moons.csv --max-centres 6
      pivotfit classify examples/toy12.csv --no-scale --gamma 0.6 --lam 10 --hard-margin
    """
    from pivotfit.cli.commands.classify import work as classifying
    from pivotfit.cli.kernel.labelled import held_out, held_out_file, read_labelled
    from pivotfit.cli.kernel.training import Training
    from pivotfit.cli.shared import files
    from pivotfit.cli.shared.output import print_json
    from pivotfit.cli.shared.workers import workers
    from pivotfit.progress import announce
    from pivotfit.reports.kernel.classifier import Classification, classifier_report

    files.check_outputs([data, held_out_file(test)], report, save, table=output)
    model = classifying.classifier(
        model_options.span("--lam", lam),
        classifying.values("--C", model_options.shortfall_price(C, hard_margin)),
        classifying.values("--gamma", gamma),
        classifying.Tuning(max_centres, select, scoring, folds, seed),
    )
    model.set_params(
        **model_options.kernel_options(kernel, degree, coef0),
        **model_options.class_options(signed, cap_margin, balanced),
    )
    reading = options.reading(encoding, sheet, decimal, id_column, columns, ignore, levels=levels, no_header=no_header)
    table = read_labelled(data, reading, target)
    training_rows, test_rows = (table, None) if test is None else held_out(table, "--test", test, reading, seed)
    training = Training.of(training_rows, scale)
    classifying.check_folds(model, training)
    with workers(jobs, scheduler) as n_jobs, training.naming_source():
        announce("Fitting")
        model.set_params(n_jobs=n_jobs).fit(training.X, training.y)
    result = Classification.of(model, training, command_line(context, *_TUNING_FLAGS), test_rows, seed)
    if report:
        files.save_report(report, classifier_report(result))
    if save:
        training.save(save, model.set_params(n_jobs=None))
    if output:
        files.save_table(output, classifying.prediction_columns(result, table))
    if as_json:
        print_json(classifying.classifier_json(result))
    else:
        classifying.print_classifier(result)

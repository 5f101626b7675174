"""`pivotfit path`: every optimal model along λ or C."""

from typing import Annotated

import typer

from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.shared import options
from pivotfit.cli.shared.flags import command_line
from pivotfit.errors import InputError

_LAM_BOUNDS = (0.01, 100.0)
_ONE_CLASS_LAM_BOUNDS = (0.001, 1.0)  # with K ≤ 1 there is no centre beyond 1
_MOST_PIECES = 25


def path(
    context: typer.Context,
    data: model_options.Data,
    target: model_options.Target = None,
    lam: Annotated[
        str | None,
        typer.Option(
            metavar="LOW:HIGH|VALUE",
            help="The bounds of lam, or its value on a path in C.  [default: 0.01:100; for one class 0.001:1]",
        ),
    ] = None,
    C: Annotated[
        str | None,
        typer.Option(
            "--C",
            metavar="VALUE|LOW:HIGH",
            help="The value of C, or bounds for a path in C.  [default: 1; for one class 10 / rows]",
        ),
    ] = None,
    hard_margin: model_options.HardMargin = False,
    at: Annotated[
        float | None, typer.Option(metavar="VALUE", help="Show the model at this value, and give it to --save.")
    ] = None,
    validation: model_options.Validation = None,
    gamma: model_options.Gamma = None,
    kernel: model_options.Kernel = "rbf",
    degree: model_options.Degree = 3,
    coef0: model_options.Coef0 = 0.0,
    signed: model_options.Signed = True,
    cap_margin: model_options.CapMargin = True,
    balanced: model_options.Balanced = False,
    one_class: model_options.OneClass = False,
    support: model_options.Support = "distance",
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
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Threads that share the range; -1 uses every core.")
    ] = None,
) -> None:
    """List every optimal classifier as lam or C moves, with the exact breakpoints.

    Prints the pieces, on each of which one model is optimal; --output writes all of them. --save takes the model at
    --at, or else the one with the fewest errors on --validation.

    Examples:
      pivotfit path examples/moons.csv --gamma 1 --validation 25% --report path.html --save model.json
      pivotfit path examples/toy12.csv --no-scale --gamma 0.6 --hard-margin --lam 0.005:10
      pivotfit path examples/toy12.csv --no-scale --gamma 0.6 --lam 0.12 --C 0.1:50
    """
    from pivotfit.cli.kernel import labelled, sensitivity
    from pivotfit.cli.shared import files
    from pivotfit.cli.shared.output import print_json, print_table, records, say
    from pivotfit.cli.shared.workers import workers
    from pivotfit.reports.kernel.path import PathView, path_report

    files.check_outputs([data, labelled.held_out_file(validation)], report, save, table=output)
    model_options.refuse("with --one-class", {"--jobs": one_class and jobs is not None})
    sensitivity.check_choice(save, at, validation)
    parameter, bounds, held = _line(lam, model_options.shortfall_price(C, hard_margin), one_class)
    if at is not None:
        sensitivity.check_inside(parameter, at, bounds)
    shape = model_options.kernel_options(kernel, degree, coef0, one_class)
    classes = model_options.class_options(signed, cap_margin, balanced)
    model = sensitivity.estimator(one_class, support, gamma, shape, classes).set_params(**held)
    reading = options.reading(encoding, sheet, decimal, id_column, columns, ignore, levels=levels, no_header=no_header)
    training, rows, validation_rows = sensitivity.read_rows(data, reading, target, one_class, validation, scale, seed)
    with workers(jobs, None) as n_jobs, training.naming_source():
        model.set_params(**model_options.given(n_jobs=n_jobs))
        view = PathView.of(
            model.path(**rows, **{parameter: bounds}), training, command_line(context, "--at"), validation_rows, at
        )
    sensitivity.warn_if_empty(view)
    if report:
        files.save_report(report, path_report(view))
    if save:
        training.save(save, view.chosen)
    if output:
        files.save_table(output, view.pieces())
    if as_json:
        line = {"parameter": parameter, "bounds": bounds, "held": view.held, "breakpoints": view.path.breakpoints}
        print_json(line | {"pieces": records(view.pieces())} | sensitivity.shared_json(view))
        return
    sensitivity.print_answer(view)
    say(view.outcome())
    print_table("Pieces", *view.piece_table(_MOST_PIECES))
    if view.count > _MOST_PIECES:
        say(f"{_MOST_PIECES} of {view.count:,} pieces, evenly spaced. --output writes them all.", style="dim")
    say(f"For any piece, give its value of --at, as in: {view.command(view.columns['at'][0])}", wrap=False)
    if validation_rows:
        print_table("The best model of each size", *view.size_table(), wrap=False)
    sensitivity.print_details(view)


def _line(lam: str | None, C: str | None, one_class: bool) -> tuple[str, tuple[float, float], dict[str, float]]:
    """The parameter that moves, its bounds, and the other's value if the user gave one."""
    lams, Cs = model_options.span("--lam", lam), model_options.span("--C", C)
    if isinstance(Cs, tuple) and not isinstance(lams, tuple):
        return "C", Cs, model_options.given(lam=lams)
    if isinstance(Cs, tuple):
        raise InputError("A path moves only one of --lam and --C. Give one a single value, or use `pivotfit map`.")
    if isinstance(lams, float):
        raise InputError("A path needs bounds for --lam or for --C, as in --lam 0.01:100. To pick one model, add --at.")
    return "lam", lams or (_ONE_CLASS_LAM_BOUNDS if one_class else _LAM_BOUNDS), model_options.given(C=Cs)

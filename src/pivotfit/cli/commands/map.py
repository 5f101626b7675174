"""`pivotfit map`: every optimal model over a box of λ and C."""

from typing import Annotated

import typer

from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.shared import options
from pivotfit.cli.shared.flags import command_line
from pivotfit.errors import InputError


def map(
    context: typer.Context,
    data: model_options.Data,
    target: model_options.Target = None,
    lam: Annotated[
        str | None,
        typer.Option(metavar="LOW:HIGH", help="The bounds of lam.  [default: 0.1:10; for one class 0.01:1]"),
    ] = None,
    C: Annotated[
        str | None,
        typer.Option(
            "--C", metavar="LOW:HIGH", help="The bounds of C.  [default: 0.1:10; for one class 2 / rows to 50 / rows]"
        ),
    ] = None,
    at: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LAM C", help="Show the model at this place, and give it to --save."),
    ] = None,
    validation: model_options.Validation = None,
    max_regions: Annotated[int, typer.Option(min=1, metavar="N", help="Refuse a map with more regions.")] = 500_000,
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
) -> None:
    """Map every optimal classifier over a box of lam and C, as exact polygons.

    The regions grow as the square of the rows, so beyond a few hundred rows choose a small box. --output writes every
    region. --save takes the model at --at, or else the one with the fewest errors on --validation.

    Examples:
      pivotfit map examples/moons.csv --gamma 1 --validation 25% --report map.html
      pivotfit map examples/toy12.csv --no-scale --gamma 0.6 --lam 0.01:10 --C 0.1:100 --at 0.12 30 --save model.json
    """
    from pivotfit.cli.kernel import labelled, sensitivity
    from pivotfit.cli.shared import files
    from pivotfit.cli.shared.output import print_json, print_table, records, say
    from pivotfit.reports.kernel.map import MapView, map_report

    files.check_outputs([data, labelled.held_out_file(validation)], report, save, table=output)
    sensitivity.check_choice(save, at, validation)
    shape = model_options.kernel_options(kernel, degree, coef0, one_class)
    classes = model_options.class_options(signed, cap_margin, balanced)
    model = sensitivity.estimator(one_class, support, gamma, shape, classes)
    reading = options.reading(encoding, sheet, decimal, id_column, columns, ignore, levels=levels, no_header=no_header)
    training, rows, validation_rows = sensitivity.read_rows(data, reading, target, one_class, validation, scale, seed)
    box = _box(lam, C, one_class, len(training.X))
    for name, value in zip(box, at or (), strict=False):
        sensitivity.check_inside(name, value, box[name])
    with training.naming_source():
        view = MapView.of(
            model.map(**rows, **box, max_regions=max_regions),
            training,
            command_line(context, "--at"),
            validation_rows,
            at,
        )
    sensitivity.warn_if_empty(view)
    if report:
        files.save_report(report, map_report(view))
    if save:
        training.save(save, view.chosen)
    if output:
        corners = ["; ".join(f"{lam} {C}" for lam, C in ring) for ring in view.corners()]
        files.save_table(output, view.columns | {"corners": corners})
    if as_json:
        regions = records(
            {name: column.tolist() for name, column in view.columns.items()} | {"corners": view.corners()}
        )
        found = {"lam_bounds": box["lam"], "C_bounds": box["C"], "best_by_size": records(view.best_of_each_size())}
        print_json(found | {"regions": regions} | sensitivity.shared_json(view))
        return
    sensitivity.print_answer(view)
    say(view.outcome())
    print_table("The best model of each size", *view.size_table(), wrap=False)
    sensitivity.print_details(view)


def _box(lam: str | None, C: str | None, one_class: bool, rows: int) -> dict[str, tuple[float, float]]:
    """One class has at most 1 / C rows outside, so its default box lets from 2% to half of them out."""
    bounds = {"lam": (0.01, 1.0), "C": (2 / rows, 50 / rows)} if one_class else {"lam": (0.1, 10.0), "C": (0.1, 10.0)}
    for name, text in ("lam", lam), ("C", C):
        asked = model_options.span(f"--{name}", text)
        if isinstance(asked, float):
            raise InputError(f"A map needs bounds, as in --{name} 0.1:10. To hold {name}, use `pivotfit path`.")
        bounds[name] = asked or bounds[name]
    return bounds

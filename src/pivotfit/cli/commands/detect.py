"""`pivotfit detect`: find the outliers of a table."""

from typing import Annotated, Literal

import typer

import pivotfit as pf
from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.shared import options
from pivotfit.cli.shared.show import show
from pivotfit.files import check_outputs


def detect(
    context: typer.Context,
    data: model_options.Data,
    contamination: Annotated[
        str | None,
        typer.Option(metavar="SHARE", help="Flag this share of the rows: 0.05 or 5%.  [default: those far out]"),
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
    top: options.Top = None,
    save: options.Save = None,
    *,
    showing: options.Showing,
    reading: options.Reading,
) -> None:
    """Describe where the rows lie with few centres, and list those that lie outside.

    A row is an outlier where its decision value is below 0. --output writes that value for every row.

    Examples:
      pivotfit detect examples/moons.csv --ignore label --report report.html
      pivotfit detect readings.csv --contamination 1% --save detector.json
    """
    check_outputs([data], showing.report, save, table=showing.output)
    flagged = None if contamination is None else options.share("--contamination", contamination)
    model = pf.LPOneClass(
        **model_options.given(lam=lam, C=C, gamma=gamma, support=support, contamination=flagged),
        **model_options.kernel_options(kernel, degree, coef0, one_class=True),
    )
    evaluation = pf.evaluate(model, pf.read_rows(data, target=target, kind="none", **reading.arguments()), scale=scale)
    show(context, pf.report(evaluation, top=top), showing, ("the model", save, evaluation.model.save))

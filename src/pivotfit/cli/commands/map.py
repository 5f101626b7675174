"""`pivotfit map`: every optimal model over a box of λ and C."""

from typing import Annotated

import typer

import pivotfit as pf
from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.kernel.sensitivity import Tracing
from pivotfit.cli.shared import options
from pivotfit.errors import InputError


def map(
    context: typer.Context,
    data: model_options.Data,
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
    max_regions: Annotated[int, typer.Option(min=1, metavar="N", help="Refuse a map with more regions.")] = 500_000,
    *,
    tracing: Tracing,
    showing: options.Showing,
    reading: options.Reading,
) -> None:
    """Map every optimal classifier over a box of lam and C, as exact polygons.

    The regions grow as the square of the rows, so beyond a few hundred rows choose a small box. --output writes every
    region. --save takes the model at --at, or else the one with the fewest errors on --validation.

    Examples:
      pivotfit map examples/moons.csv --gamma 1 --validation 25% --report map.html
      pivotfit map examples/toy12.csv --no-scale --gamma 0.6 --lam 0.01:10 --C 0.1:100 --at 0.12 30 --save model.json
    """
    tracing.check(data, at, showing)
    lams, Cs, model = _bounds("lam", lam), _bounds("C", C), tracing.estimator()
    found = pf.trace_map(model, **tracing.rows(data, reading), lam=lams, C=Cs, at=at, max_regions=max_regions)
    tracing.deliver(context, found, found.chosen, showing)


def _bounds(name: str, text: str | None) -> tuple[float, float] | None:
    if isinstance(asked := model_options.span(f"--{name}", text), float):
        raise InputError(f"A map needs bounds, as in --{name} 0.1:10. To hold {name}, use `pivotfit path`.")
    return asked

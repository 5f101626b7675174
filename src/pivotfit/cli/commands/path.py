"""`pivotfit path`: every optimal model along λ or C."""

from typing import Annotated, Any

import typer

import pivotfit as pf
from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.kernel.sensitivity import Tracing
from pivotfit.cli.shared import options
from pivotfit.errors import InputError


def path(
    context: typer.Context,
    data: model_options.Data,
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
    jobs: Annotated[
        int, typer.Option(metavar="N", help="Cores for the kernel's products; -1 uses all. The pivots take one.")
    ] = -1,
    *,
    tracing: Tracing,
    showing: options.Showing,
    reading: options.Reading,
) -> None:
    """List every optimal classifier as lam or C moves, with the exact breakpoints.

    Prints the pieces, on each of which one model is optimal; --output writes all of them. --save takes the model at
    --at, or else the one with the fewest errors on --validation.

    Examples:
      pivotfit path examples/moons.csv --gamma 1 --validation 25% --report path.html --save model.json
      pivotfit path examples/toy12.csv --no-scale --gamma 0.6 --hard-margin --lam 0.005:10
      pivotfit path examples/toy12.csv --no-scale --gamma 0.6 --lam 0.12 --C 0.1:50
    """
    from threadpoolctl import threadpool_limits

    tracing.check(data, at, showing)
    bounds, held = _line(lam, model_options.shortfall_price(C, hard_margin))
    model, rows = tracing.estimator(**held), tracing.rows(data, reading)
    with threadpool_limits(jobs if jobs > 0 else None, user_api="blas"):
        found = pf.trace_path(model, **rows, **bounds, at=at)
    tracing.deliver(context, found, [found.chosen], showing)


def _line(lam: str | None, C: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The bounds of the parameter that moves, and the other's value, as far as the user gave them."""
    lams, Cs = model_options.span("--lam", lam), model_options.span("--C", C)
    if isinstance(Cs, tuple) and not isinstance(lams, tuple):
        return {"C": Cs}, model_options.given(lam=lams)
    if isinstance(Cs, tuple):
        raise InputError("A path moves only one of --lam and --C. Give one a single value, or use `pivotfit map`.")
    if isinstance(lams, float):
        raise InputError("A path needs bounds for --lam or for --C, as in --lam 0.01:100. To pick one model, add --at.")
    return {"lam": lams}, model_options.given(C=Cs)

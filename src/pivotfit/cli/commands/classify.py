"""`pivotfit classify`: a classifier on a few centres, which are learned or are rows of the table."""

import math
from typing import Annotated, Any, Literal

import typer

import pivotfit as pf
from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.kernel.fitting import Sizing, Testing, typed
from pivotfit.cli.shared import options
from pivotfit.cli.shared.show import show
from pivotfit.cli.shared.workers import workers
from pivotfit.errors import InputError
from pivotfit.files import check_outputs

_OF_ROWS = "lam", "C", "gamma", "hard_margin", "select", "scoring", "kernel", "degree", "coef0", "signed", "cap_margin"


def classify(
    context: typer.Context,
    data: model_options.Data,
    target: model_options.Target = None,
    *,
    testing: Testing,
    positive: Annotated[
        str | None, typer.Option(metavar="CLASS", help="The class of interest, so that its risk factors are positive.")
    ] = None,
    threshold: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Predict the class of interest above this probability.")
    ] = None,
    costs: Annotated[
        list[str] | None,
        typer.Option(metavar="CLASS=COST", help="What it costs to miss a row of a class, as in bad=5. Others cost 1."),
    ] = None,
    balanced: model_options.Balanced = False,
    sizing: Sizing,
    centres: Annotated[
        Literal["learned", "rows"] | None,
        typer.Option(help="With rows, a kernel classifier, which the flags from --lam to --no-scale also ask for."),
    ] = None,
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
    select: Annotated[
        Literal["best", "sparsest"],
        typer.Option(help="The best score, or the fewest centres within one standard error of it."),
    ] = "best",
    scoring: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A scikit-learn scorer to tune by.  [default: accuracy, or roc_auc]"),
    ] = None,
    probability: Annotated[bool, typer.Option("--probability", help="Give a single fit probabilities too.")] = False,
    balance_rare: Annotated[
        bool, typer.Option("--balance-rare", help="In a single fit, treat a rare class as tuning does.")
    ] = False,
    kernel: model_options.Kernel = "rbf",
    degree: model_options.Degree = 3,
    coef0: model_options.Coef0 = 0.0,
    signed: model_options.Signed = True,
    cap_margin: model_options.CapMargin = True,
    scale: model_options.Scale = True,
    save: options.Save = None,
    showing: options.Showing,
    reading: options.Reading,
    spreading: options.Spreading,
) -> None:
    """Fit a small classifier that a person can read, and score it on held-out rows.

    Words are encoded and gaps are filled. By default it learns a few centres, each of which reads as a soft rule, and
    needs no tuning. The kernel classifier is tuned exactly over lam; with one value of --lam, or with a hard margin,
    it is a single fit, where lam is 0.1 and C is 1 unless given. --output writes the prediction for each row of DATA.

    Examples:
      pivotfit classify examples/machines.csv --test 25% --report report.html --save model.json
      pivotfit classify examples/machines.csv --positive failed --costs failed=5 --kernel none
      pivotfit classify examples/toy12.csv --no-scale --gamma 0.6 --lam 10 --hard-margin
    """
    check_outputs([data, testing.file], showing.report, save, table=showing.output)
    shared = model_options.given(
        pos_label=positive,
        threshold=None if threshold is None else options.share("--threshold", threshold),
        costs=_costs(costs),
        class_weight="balanced" if balanced else "auto" if balance_rare else None,
        max_centres=sizing.max_centres,
        cv=testing.folds,
    )
    of_rows = typed(context, *_OF_ROWS, "probability", "balance_rare", "scale")
    if centres == "learned" or not (centres or any(of_rows.values())):
        model_options.refuse("on learned centres", of_rows)
        model = pf.PrototypeClassifier(**shared, max_columns=sizing.max_columns, random_state=testing.seed)
    else:
        model_options.refuse("on a kernel classifier", {"--max-columns": sizing.max_columns})
        shared |= model_options.kernel_options(kernel, degree, coef0) | {"signed": signed, "cap_margin": cap_margin}
        prices = _values("--C", model_options.shortfall_price(C, hard_margin)), _values("--gamma", gamma)
        model = _kernel_classifier(model_options.span("--lam", lam), *prices, select, scoring, probability, shared)
    with workers(spreading.jobs, spreading.scheduler) as n_jobs:
        evaluation = testing.evaluate(model, data, target, "label", reading, scale=scale, n_jobs=n_jobs)
    show(context, pf.report(evaluation), showing, ("the model", save, evaluation.model.save))


def _kernel_classifier(
    lam: float | tuple[float, float] | None,
    Cs: tuple[float, ...] | None,
    gammas: tuple[float, ...] | None,
    select: str,
    scoring: str | None,
    probability: bool,
    shared: dict[str, Any],
) -> Any:
    if not isinstance(lam, float) and math.inf not in (Cs or ()):
        searched = model_options.given(lam=lam, Cs=Cs, gammas=gammas)
        return pf.LPClassifierCV(**searched, **shared, select=select, scoring=scoring, probability=True)
    model_options.refuse(
        "in the single fit that one value of --lam, or a hard margin, asks for",
        {
            "A range of --lam": isinstance(lam, tuple),
            "A second value of --C": Cs and Cs[1:],
            "A second value of --gamma": gammas and gammas[1:],
            "--max-centres": "max_centres" in shared,
            "--select": select != "best",
            "--scoring": scoring not in (None, "accuracy"),
        },
    )
    prices = model_options.given(lam=lam, C=Cs and Cs[0], gamma=gammas and gammas[0])
    return pf.LPClassifier(**prices, **shared, probability=probability)


def _values(flag: str, text: str | None) -> tuple[float, ...] | None:
    return None if text is None else model_options.numbers(flag, text, ",", "numbers separated by commas, as in 0.1,1")


def _costs(values: list[str] | None) -> dict[str, float] | None:
    try:
        return {label: float(cost) for label, cost in options.assignments("--costs", values, "bad=5")} or None
    except ValueError:
        raise InputError("--costs gives each class a number, as in --costs bad=5.") from None

"""Fitted regressions on the terminal and as JSON."""

from collections.abc import Sequence

from pivotfit.cli.kernel.output import print_reading, reading_json
from pivotfit.cli.shared.output import print_table, say
from pivotfit.reports.regression import quantiles
from pivotfit.reports.regression.intervals import LEVEL
from pivotfit.reports.regression.scores import TEST_LEVEL
from pivotfit.reports.regression.summary import Summary
from pivotfit.reports.shared.cells import cell_text, counted, percent

_MOST_PRINTED = 50
_COEFFICIENTS = "Coefficients, in the table's units"


def print_summaries(summaries: Sequence[Summary]) -> None:
    first, data = summaries[0], summaries[0].data
    loss = first.loss_name if len(summaries) == 1 else "the loss of each quantile"
    say(f"{data.table.target_name}, from {counted(len(data.X), 'row')}, by {loss}", style="bold")
    if len(summaries) == 1:
        _print_one(first)
    else:
        _print_several(summaries)
    print_reading(f"{data.table.source}: {counted(len(data.table.names), 'feature')}.", data)


def _print_one(summary: Summary) -> None:
    say(f"\n{summary.equation}\n", wrap=False)
    say(summary.outcome())
    say("   ".join(f"{name}: {cell_text(value)}" for name, value in summary.facts()))
    header, rows = summary.coefficient_table()
    shown = [[*cells, percent(share) if isinstance(share, float) else ""] for *cells, share in rows]
    print_table(_COEFFICIENTS, header, shown, most=_MOST_PRINTED)
    say("\n" + "\n".join(summary.notes()))
    if summary.validation_loss is not None:
        say(f"To fit it again: {summary.command}", wrap=False)


def _print_several(summaries: Sequence[Summary]) -> None:
    say("".join(f"\n{summary.quantile:g}: {summary.equation}" for summary in summaries) + "\n", wrap=False)
    say(quantiles.outcome(summaries))
    print_table(_COEFFICIENTS, *quantiles.coefficient_table(summaries), most=_MOST_PRINTED)
    print_table("Each model on its own", *quantiles.model_table(summaries), wrap=False)
    say("\n" + "\n".join(quantiles.notes(summaries)))


def as_json(summaries: Sequence[Summary]) -> dict[str, object]:
    """One model's keys lie at the top. Those of several are under "models"."""
    data = summaries[0].data
    shared = {
        "target": data.table.target_name,
        "loss": summaries[0].model.loss.replace("_", "-"),
        "features": data.table.names,
        **reading_json(data),
    }
    models = [_model_json(summary) for summary in summaries]
    return {**shared, **models[0]} if len(models) == 1 else {**shared, "models": models}


def _model_json(summary: Summary) -> dict[str, object]:
    model, names, bounds = summary.model, summary.data.names, summary.intervals.bounds
    return {
        "quantile": summary.quantile,
        "equation": summary.equation,
        "coefficients": dict(zip(names, summary.parameters[:-1], strict=True)),
        "intercept": summary.parameters[-1],
        "intervals": None if bounds is None else dict(zip(names, bounds[:-1], strict=True)),
        "intercept_interval": None if bounds is None else bounds[-1],
        "level": LEVEL,
        "terms": [names[j] for j in model.support_],
        "objective": model.objective_,
        "mean_absolute_error": summary.training.mean_absolute_error,
        "r_squared": summary.training.r_squared,
        "share_below": summary.training.share_below,
        "lam": getattr(model, "lam_", None),
        "lam_range": getattr(model, "lam_range_", None),
        "validation_loss": summary.validation_loss,
        "optimality_gap": getattr(model, "optimality_gap_", None),
        "delta": model.delta_,
        "approximation_error": model.approximation_error_,
        "test": _test_json(summary),
        "remarks": summary.notes(),
        "command": summary.command,
    }


def _test_json(summary: Summary) -> dict[str, object] | None:
    if (scores := summary.test) is None:
        return None
    return {
        "rows": len(scores.y),
        "level": TEST_LEVEL,
        "mean_absolute_error": scores.mean_absolute_error,
        "interval": scores.error_interval,
        "baseline": summary.guessing_error(scores),
        "r_squared": scores.r_squared,
        "share_below": scores.share_below,
        "share_below_interval": scores.share_below_interval,
    }

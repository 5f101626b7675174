"""What the commands print of any one kernel model."""

from typing import Any

from pivotfit.cli.shared.output import print_table, say
from pivotfit.estimators.kernel_model import KernelModel, kernel_of, prices_of
from pivotfit.estimators.prepared import Prepared
from pivotfit.reports.kernel.model import centre_names, data_notes, range_table

MOST_ROWS = 15


def print_reading(setting: str, data: Prepared) -> None:
    say("\nThe data", style="bold")
    say("\n".join([setting, *data_notes(data)]))


def print_command(model: KernelModel, command: str) -> None:
    """How far the model's prices can move, and the command that gives it."""
    print_table("This model stays optimal, while the other value is held", *range_table(model))
    say(f"\nTo fit it again: {command}", wrap=False)


def reading_json(data: Prepared) -> dict[str, Any]:
    return {"rows": len(data.X), "rows_without_target": data.table.without_target, "notes": data_notes(data)}


def model_json(model: KernelModel, data: Prepared, command: str) -> dict[str, Any]:
    lam, C = prices_of(model)
    return {
        "features": data.table.names,
        "kernel": model.kernel,
        "gamma": kernel_of(model).gamma,
        "lam": lam,
        "C": C,
        "lam_range": model.lam_range_,
        "C_range": model.C_range_,
        "objective": model.objective_,
        "centres": len(model.support_),
        "support": centre_names(model, data)[1],
        "coefficients": model.dual_coef_,
        "intercepts": model.intercept_,
        "command": command,
    }

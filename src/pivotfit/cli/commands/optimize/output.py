"""What `pivotfit optimize` reads and prints."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from pivotfit.cli.shared.flags import spelt
from pivotfit.cli.shared.output import print_table, say
from pivotfit.errors import InputError, PivotfitError
from pivotfit.loading import load
from pivotfit.objective.camps.result import Camps
from pivotfit.objective.result import Objective
from pivotfit.planning.optimize import BestPlan
from pivotfit.reports.planning.plan_summary import PlanSummary

Result = TypeVar("Result")

_MOST_COLUMNS = 20


def saved_objective(path: Path) -> Objective:
    if path.name.lower().removesuffix(".gz").endswith((".lp", ".mps")):
        raise InputError(f"{path} is a program. The objective is the JSON file that `learn --save` wrote.")
    if isinstance(model := load(path), Camps):
        saving = f"pivotfit.load({str(path)!r}).objectives[{next(iter(model.objectives))!r}].save('one.json')"
        raise InputError(f"{path} holds an objective for each camp. Learn one for all, or in Python run {saving}.")
    if not isinstance(model, Objective):
        raise InputError(f"{path} holds no objective. Give the file that `learn --save` wrote.")
    return model


def summarise(objective: Objective, plan: BestPlan, trust: bool, time_limit: float | None) -> PlanSummary:
    """A test that cannot be made is named with its cause, and never costs the plan."""
    not_tested: dict[str, str] = {}

    def attempt(name: str, test: Callable[..., Result]) -> Result | None:
        try:
            return test(time_limit=time_limit) if trust else None
        except PivotfitError as error:
            not_tested[name] = spelt(error, ["--time-limit", "--stay-inside", "--column-of"])
            return None

    certainty, price_ranges = attempt("certainty", plan.certainty), attempt("price_ranges", plan.price_ranges)
    return PlanSummary(objective, plan, certainty, price_ranges, not_tested)


def print_plan(summary: PlanSummary) -> None:
    say(summary.headline, style="bold")
    for sentence in summary.findings:
        say(sentence)
    print_table("The plan", *summary.metric_table())
    if summary.price_ranges:
        print_table("The plan stays best while any one weight stays in its range", *summary.price_table())
    print_table("The columns that are not 0", *summary.solution_table(), most=_MOST_COLUMNS)


def plan_json(summary: PlanSummary) -> dict[str, Any]:
    plan = summary.plan
    return {
        "metrics": plan.metrics,
        "score": plan.score,
        "error": plan.error,
        "proven": plan.proven,
        "outside": plan.outside,
        "best_item": summary.objective.best_item,
        "points_above_best_item": summary.lead,
        "certainty": summary.certainty and asdict(summary.certainty),
        "price_ranges": summary.price_ranges,
        "not_tested": summary.not_tested,
        "solution": plan.solution,
    }

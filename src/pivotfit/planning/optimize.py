"""`optimize`: the best plan under a learned objective."""

import math
import os
import warnings
from collections.abc import Iterator, Mapping

from pivotfit.errors import Option, PivotfitWarning
from pivotfit.names import listed, quoted
from pivotfit.objective.embedding.score import Score
from pivotfit.objective.result import Objective
from pivotfit.planning.best_plan import BestPlan, basis_of
from pivotfit.planning.function import curved_criteria
from pivotfit.planning.optimiser import NO_RANGES, Optimiser, Source


def optimize(
    objective: Objective,
    program: Source,
    *,
    stay_inside: bool = False,
    column_of: Mapping[str, str] | None = None,
    write: str | os.PathLike[str] | None = None,
    time_limit: float | None = None,
    gap: float | None = None,
    encoding: str = "utf-8",
) -> BestPlan:
    """The plan that the objective scores highest. A metric that has no weight is still made as good as it can be.

    Ctrl-C gives the best plan so far, if there is one, with a warning.

    Args:
        objective: From `learn_objective`, `learn_from_decisions` or `load`, or one of a `Camps`' objectives.
        program: An MPS or LP file, or a highspy, Pyomo or PuLP model, whose own objective plays no part. It has a
            column named after each metric, and a 0/1 column such as `safety_high` for each level of a criterion in
            words. One level of each may go without. Yes or no is one 0/1 column. Or your own solver: a
            `SolverCommand`, or a function from `{metric: cost}` to the metrics of the plan with the least total cost.
        stay_inside: Keep each metric within the range that the experts saw.
        column_of: For columns with other names, as `{"late": "total_late", "safety:high": "s3"}`.
        write: An .lp or .mps file, to which the program is written with the score as its objective, before solving.
        time_limit: Seconds. When they pass, the result is the best plan found, and its `error` says what is not proven.
        gap: Stop once no plan can be better by this share of the 100 points: 0.01 is one point.
        encoding: That of the file's names.

    Raises:
        InputError: The program is infeasible or unbounded, lacks a metric, or does not bound one whose shape needs it.
        SolverError: The solver failed, or had no plan at the time limit.
    """
    optimiser = Optimiser(program, column_of=column_of, encoding=encoding)
    plan = optimiser.best(objective, time_limit, gap, stay_inside, write)
    for remark in _remarks(plan):
        warnings.warn(remark, stacklevel=2)
    return plan


def _remarks(plan: BestPlan) -> Iterator[PivotfitWarning]:
    planner, score, basis = plan.solved.planner, Score.of(plan.objective), basis_of(plan.objective)
    if plan.solved.found.timed_out:
        amount = f"{100 * plan.error / score.full:.3g} points" if score.full else f"{plan.error:.3g}"
        bound = f": another may score up to {amount} more" if math.isfinite(plan.error) else ""
        if plan.interrupted:
            yield PivotfitWarning(f"Ctrl-C stopped the solve, so the plan is not proven best{bound}.")
        else:
            doubt = f"The time ran out, so the plan is not proven best{bound}. Raise "
            yield PivotfitWarning(doubt, Option("time_limit"), ".")
    elif plan.interrupted:
        yield PivotfitWarning("Ctrl-C stopped the last solves, which might have improved the plan.")
    if not planner.takes_limits and (curved := curved_criteria(score)):
        yield PivotfitWarning(
            f"The plan is not proven best: {planner.name} takes one cost for each unit, and no such cost stands for "
            f"{listed(map(quoted, curved))}. This is the best of the plans that it gave. For the optimum, give a "
            "program, or put the score into your model with add_to, or learn with no transforms and no interactions."
        )
    if plan.outside:
        places = (f"{quoted(m)} is {plan.metrics[m]:.6g}, not {a:.6g} to {b:.6g}" for m, (a, b) in plan.outside.items())
        doubt = f"The plan lies outside {basis.range}, where the score is a guess: {'; '.join(places)}"
        remedy = (", or give ", Option("stay_inside", True)) if planner.takes_limits else ()
        yield PivotfitWarning(doubt, f". {basis.check}", *remedy, ".")
    if not score.full:
        yield PivotfitWarning(f"{NO_RANGES} Learn it again to see whether the plan lies inside them.")

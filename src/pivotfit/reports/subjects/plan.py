"""The report of the best plan."""

import math
from base64 import b64encode
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pivotfit.errors import Option, Words
from pivotfit.names import listed, shortened
from pivotfit.objective.embedding.score import Score
from pivotfit.planning.best_plan import Basis, BestPlan, Examination, basis_of
from pivotfit.planning.metrics import Plan
from pivotfit.planning.sensitivity import NOTHING, SMALL_LOSS, Certainty
from pivotfit.planning.tables import own_table, solution_table
from pivotfit.reports.document import (
    Block,
    Code,
    Document,
    Explanation,
    Figure,
    Finding,
    Interactive,
    PageOnly,
    Section,
    Table,
    Text,
)
from pivotfit.reports.shared.cells import inward, number, percent
from pivotfit.reports.shared.figures import BLUE, GREY, RED, labels, new_figure

if TYPE_CHECKING:
    import matplotlib.figure

_DIGITS = 6
_MOST_ROWS = 20
_TESTS = {"certainty": "How sure the plan is", "price_ranges": "The price ranges"}


def describe(plan: BestPlan, *, trust: bool = True, price_ranges: bool | None = None) -> Document:
    """With `trust`, it solves again about twenty times. `price_ranges` asks for those however long they take."""
    examined = plan.examine(price_ranges=price_ranges) if trust else Examination(None, None, {})
    score, gains = Score.of(plan.objective), _gains(plan)
    rival = plan.objective.best_label or "the best item"
    better = plan.solved.planner.better_than(plan.solved.found, score)
    findings = [
        *_standing(plan, score, gains, rival),
        _beaten(plan, better, score) if better else None,
        _how_sure(examined.certainty, basis_of(plan.objective)) if examined.certainty else None,
        *(Finding(Words(f"{_TESTS[test]}: not tested. ", why)) for test, why in examined.not_tested.items()),
    ]
    caption = f"Where the plan gains on {rival}, and what it gives up for that."
    figure = Figure(lambda: _gains_figure(gains), "The points that the plan gains or loses in each metric", caption)
    differs = any(abs(gain) >= NOTHING for gain in gains.values())
    solution = solution_table([plan])
    metrics = _metric_table(plan, score, gains, rival)
    return Document(
        "The best plan",
        headline=f"The best plan{'' if plan.proven and not better else ' found'} has {_values(score, plan)}.",
        subtitle=f"From {plan.solved.planner.name.replace('The model', 'the model')}, under the learned objective.",
        sections=[
            Section("", findings),
            Section("The plan", [metrics, figure if differs else None]),
            _price_section(plan, examined.price_ranges),
            Section("The solution", list(_solution(plan))),
            Section("The score that it maximises", [PageOnly(lambda: [Code(plan.objective.formula)])]),
        ],
        data=lambda: {
            "metrics": plan.metrics,
            "score": plan.score,
            "error": plan.error,
            "proven": plan.proven and not better,
            "interrupted": plan.interrupted,
            "stay_inside": plan.stay_inside,
            "outside": plan.outside,
            "best_item": plan.objective.best_item,
            "points_above_best_item": sum(gains.values()) if gains else None,
            **examined._asdict(),
            "solution": plan.solution,
            "better_plan": better and {"metrics": better.metrics, "solution": better.solution},
        },
        sheets={
            "Solution": lambda: {"column": solution["column"], "value": solution[plan.id]},
            "Metrics": lambda: {"metric": list(plan.metrics), "value": list(plan.metrics.values())},
        },
    )


def _gains(plan: BestPlan) -> dict[str, float]:
    """The points by which the plan beats the best item that the experts saw, in each criterion in use."""
    best, score = plan.objective.best_item, Score.of(plan.objective)
    if best is None or not score.full:
        return {}
    return {part.criterion: 100 * (part(plan.metrics) - part(best)) / score.full for part in score.parts}


def _standing(plan: BestPlan, score: Score, gains: dict[str, float], rival: str) -> Iterator[Finding]:
    basis = basis_of(plan.objective)
    if gains:
        lead, best = sum(gains.values()), f"{rival}, the best that the experts saw"
        is_program, cause = plan.solved.planner.takes_limits, ""
        if lead < 0 and plan.proven and not plan.stay_inside:
            rough = ", so either the solver stops short of the optimum or its problem has changed"
            cause = ", which this program cannot match" if is_program else rough
        unit = "100 points span the worst to the best of every metric."
        differs = f"It scores {_points(abs(lead))} {'more' if lead > 0 else 'less'} than {best}{cause}. {unit}"
        yield Finding(differs if abs(lead) >= NOTHING else f"It scores the same as {best}.")
    if plan.stay_inside:
        held = f" held every metric within {basis.range}. A plan beyond it may score more."
        yield Finding(Words(Option("stay_inside", True), held))
    cut_short = plan.solved.found.timed_out
    stopped = "Ctrl-C stopped the solve" if plan.interrupted else "The time ran out"
    if math.isinf(plan.error):
        cause = stopped if cut_short else "The solver takes only fixed costs, and the score is curved"
        yield Finding(f"{cause}, so another plan may score more.", True)
    elif plan.error:
        amount = _points(100 * plan.error / score.full) if score.full else number(plan.error, 2)
        early = stopped if cut_short else "The solve stopped at its gap"
        cause = "Curves were replaced by chords" if plan.proven else early
        bound = "less than 0.01 points" if amount.startswith("under") else f"up to {amount}"
        yield Finding(f"{cause}, so another plan may score {bound} more.", cut_short)
    if plan.outside:
        places = "; ".join(
            f"{shortened(name)} is {_cell(score, name, plan.metrics[name])}, where {basis.saw} {_span(score, name)}"
            for name in list(plan.outside)[:8]
        )
        remedy = (", or give ", Option("stay_inside", True)) if plan.solved.planner.takes_limits else ()
        doubt = f"The plan is not sure, since it lies outside {basis.range}: {places}. {basis.check}"
        yield Finding(Words(doubt, *remedy, "."), warning=True)
    elif not score.full:
        yield Finding("The objective's file does not hold the ranges that the experts saw, so they were not checked.")


def _beaten(plan: BestPlan, better: Plan, score: Score) -> Finding:
    lead = _points(100 * (score(better.metrics) - plan.score) / score.full)
    later = f"A later solve gave a plan that scores {lead} more, with {_values(score, better)}"
    return Finding(f"{later}. The JSON holds it as better_plan.", warning=True)


def _how_sure(sure: Certainty, basis: Basis) -> Finding:
    if math.isinf(sure.worst_loss):
        unbounded = "Under some plausible weights the program is unbounded."
        return Finding(f"{unbounded} Bound its metrics, or {basis.more}.", True)
    loss = f"its expected loss is {_points(sure.expected_loss)}"
    if sure.unproven >= NOTHING:
        doubt = "Some solves were not proven, so the loss may be higher"
        loss += f". {doubt}{f', by up to {_points(sure.unproven)}' if math.isfinite(sure.unproven) else ''}"
    if not sure.inside:
        return Finding(f"Only if the prices hold out there, {loss}.")
    advice = f"More {basis.evidence} {'would' if sure.enough else 'seem to'} gain little."
    if sure.expected_loss >= SMALL_LOSS:
        advice = f"If that matters, {basis.more}."
    if sure.share_best == 1:
        return Finding(f"No better plan was found under any of {sure.resamples} plausible objectives. {advice}")
    if not math.isnan(sure.share_best):
        share, worst = percent(sure.share_best, 0), _points(sure.worst_loss)
        loss += f". It is best under about {share} of them, and the greatest loss found is {worst}"
    return Finding(f"Over {sure.resamples} plausible objectives, {loss}. {advice}")


def _metric_table(plan: BestPlan, score: Score, gains: dict[str, float], rival: str) -> Table:
    """An interaction has a row too, for its points."""
    names, best = list(dict.fromkeys([*plan.metrics, *gains])), plan.objective.best_item or {}
    seen = [
        _span(score, name) + " (outside)" * (name in plan.outside) if name in plan.objective.ranges else None
        for name in names
    ]
    return Table(
        {
            "Metric": names,
            "This plan": [_cell(score, name, plan.metrics.get(name)) for name in names],
            f"Best seen: {rival}": [_cell(score, name, best.get(name)) for name in names] if gains else None,
            "Points gained": [f"{round(gains.get(name, 0.0), 1) + 0.0:+.1f}" for name in names] if gains else None,
            basis_of(plan.objective).heading: seen if any(seen) else None,
        }
    )


def _price_section(plan: BestPlan, ranges: dict[str, tuple[float, float]] | None) -> Section | None:
    if not ranges:
        return None
    weights, ends = [plan.objective.weights[name] for name in ranges], list(ranges.values())
    columns = {
        "Metric": list(ranges),
        "Weight": weights,
        "Range": [" to ".join(inward(low, high, 4)) if low < high else number(low) for low, high in ends],
        "As a change": [
            " to ".join(_change(end / weight) for end in own) if weight else None
            for weight, own in zip(weights, ends, strict=True)
        ],
    }
    meaning = "The plan stays best while one weight stays in its range and the others keep their values."
    return Section("How far each weight can move", [Explanation(meaning), Table(columns)])


def _solution(plan: Plan) -> Iterator[Block]:
    if plan.picture:
        source = f"data:{plan.picture.media_type};base64,{b64encode(plan.picture.data).decode()}"
        yield Interactive("subjects/plan_picture.html", {"source": source})
    if plan.table:
        yield Table(own_table(plan.table), most=_MOST_ROWS)
    shown = {*plan.metrics, *(["table"] if plan.table else []), *(["picture"] if plan.picture else [])}
    whole = solution_table([plan])
    own = {name: x for name, x in zip(whole["column"], whole[plan.id], strict=True) if x and name not in shown}
    if own:
        values = [shortened(x, 200) if isinstance(x, str) else number(x, _DIGITS) for x in own.values()]
        yield Table({"Column": list(own), "Value": values}, most=_MOST_ROWS)
        yield PageOnly(lambda: [Text("Columns at 0 are left out.", aside=True)])


def _gains_figure(gains: dict[str, float]) -> "matplotlib.figure.Figure":
    largest = sorted(gains, key=lambda name: -abs(gains[name]))[:_MOST_ROWS]
    names = sorted(largest, key=gains.__getitem__)
    figure, (axes,) = new_figure(height=0.9 + 0.34 * len(names))
    values = [gains[name] for name in names]
    axes.barh(range(len(names)), values, color=[BLUE if value > 0 else RED for value in values])
    axes.set_yticks(range(len(names)), labels(names, 24))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.grid(visible=False, axis="y")
    axes.set_xlabel("Points gained")
    return figure


def _values(score: Score, plan: Plan) -> str:
    return listed((f"{name} {_cell(score, name, value)}" for name, value in plan.metrics.items()), 8)


def _cell(score: Score, name: str, value: float | str | None) -> str | None:
    if value is None or isinstance(value, str):
        return value
    words = column.levels if (column := score.criteria.columns.get(name)) else ()
    return words[int(value)] if words else number(value, _DIGITS)


def _span(score: Score, name: str) -> str:
    return " to ".join(number(end, _DIGITS) for end in score.criteria.seen[name])


def _points(amount: float) -> str:
    text = number(amount, 3 if amount >= 10 else 2) if amount >= 0.01 or not amount else "under 0.01"
    return f"{text} point{'' if text == '1' else 's'}"


def _change(factor: float) -> str:
    return "any rise" if math.isinf(factor) else f"{factor - 1:+.{0 if abs(factor - 1) >= 0.095 else 1}%}"

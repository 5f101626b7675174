"""The tables that describe a learned objective, for the report and the terminal alike."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from pivotfit.objective.diagnostics.ranks import ranks_of
from pivotfit.objective.diagnostics.trust import Intervals, Trust, item_name
from pivotfit.objective.result import Objective, study_of
from pivotfit.reports.objective.listing import Listing, interval_heading, span
from pivotfit.reports.objective.points import item_points
from pivotfit.reports.shared.cells import counted, number, percent
from pivotfit.tables.columns import Column
from pivotfit.tables.names import listed, quoted


def headline(objective: Objective, trust: Trust | None) -> str:
    """The answer: the best item or, where the options were no table of items, the criterion of most influence."""
    study = study_of(objective)
    if study.items.made_up:
        name, share = max(objective.shares.items(), key=itemgetter(1))
        return f"{quoted(name)} has the most influence on the choices: {share:.0%}."
    rows, labels = np.flatnonzero(ranks_of(study.scores) == 1), study.items.labels
    names = listed((quoted(item_name(study.items.ids[row], labels[row])) for row in rows), 3)
    total = sum(own[0] for own in item_points(objective, rows[:1]).values())
    if len(rows) > 1:
        return f"{names} tie for first place, with {total:.0f} points of 100."
    verdict = "" if trust is None else " That is settled." if trust.settled else " That is not settled."
    return f"{names} ranks first, with {total:.0f} points of 100.{verdict}"


def origin(objective: Objective) -> str:
    study = study_of(objective)
    answers = counted(len(study.evidence.starts) - 1, "answer")
    about = "" if study.items.made_up else f" about {counted(len(study.items.ids), 'item')}"
    return f"Learned from {answers} by {counted(len(study.comparisons.experts), 'expert')}{about}."


def reading_notes(objective: Objective) -> list[str]:
    """How each column was read, and what was left out."""
    study = study_of(objective)
    return list(dict.fromkeys((*study.items.notes, *study.comparisons.notes)))


def is_graded(objective: Objective) -> bool:
    """Whether the fit saw more than who won."""
    return objective.method != "logit" and bool((np.abs(study_of(objective).evidence.grade) != 1).any())


def grade_name(grade: int, scale: Sequence[str]) -> str:
    """The word for a grade from 0 upwards, or else its number."""
    if grade < len(scale):
        return scale[grade]
    return ("similar", "better")[grade] if grade < 2 else f"grade {grade}"


def weights(objective: Objective, trust: Trust | None, *, as_bars: bool = False) -> Listing:
    """The last column holds the shares: as numbers from 0 to 1, if they are to be drawn `as_bars`."""
    shares, terms, weight = objective.shares, objective.terms, objective.weights
    metrics = sorted(shares, key=lambda metric: -shares[metric])
    columns = {column.name: column for column in study_of(objective).items.columns}
    shaped = any(names not in ([], ["linear"]) for metric, names in terms.items() if not columns[metric].levels)
    interval = {interval_heading(trust.level): [span(*trust.intervals[m]) for m in metrics]} if trust else {}
    return Listing.of(
        {
            "Metric": metrics,
            "Better": [_better(columns[metric], objective) for metric in metrics],
            "Shape": [" + ".join(terms[metric]) for metric in metrics] if shaped else None,
            "Weight": [weight[metric] for metric in metrics],
            **interval,
            "Share of influence": [shares[metric] if as_bars else percent(shares[metric]) for metric in metrics],
        }
    )


def ranking_columns(objective: Objective, trust: Trust | None, most: int | None = None) -> dict[str, list[Any]]:
    """The items, best first, under the names that files and JSON use."""
    study = study_of(objective)
    rank = ranks_of(study.scores)
    order = np.argsort(rank, kind="stable")[:most]
    columns = {"rank": rank, "id": study.items.ids}
    if labels := study.items.texts.get("label"):
        columns["label"] = np.array(labels, dtype=object)
    columns["score"] = study.scores
    if trust:
        ranks = trust.ranks
        columns |= {"best_rank": ranks.best, "worst_rank": ranks.worst, "chance_best": ranks.chance_best}
    parts = {f"points from {name}": own for name, own in item_points(objective, order).items()}
    in_order = {name: values[order] for name, values in columns.items()}
    total = {"total": np.sum(list(parts.values()), axis=0)}
    return {name: values.tolist() for name, values in (in_order | total | parts).items()}


def ranking(objective: Objective, trust: Trust | None, most: int) -> Listing:
    columns = ranking_columns(objective, trust, most)
    spans = zip(columns.get("best_rank", ()), columns.get("worst_rank", ()), strict=True)
    return Listing.of(
        {
            "Rank": columns["rank"],
            "Item": columns["id"],
            "Label": columns.get("label"),
            "Score": columns["score"],
            "Range of ranks": [span(best, worst) for best, worst in spans] if trust else None,
            "Chance of being best": [percent(chance, 0) for chance in columns["chance_best"]] if trust else None,
        },
        total=len(study_of(objective).scores),
    )


def experts(objective: Objective, most: int) -> Listing:
    """In the order of their names; if not all fit, those with the most answers."""
    study = study_of(objective)
    answers, agreement, boundaries = study.comparisons, objective.agreement, objective.boundaries
    counts = np.bincount(answers.expert[study.evidence.starts[:-1]], minlength=len(answers.experts))
    shown = np.argsort(-counts, kind="stable")[:most] if len(counts) > most else np.arange(len(counts))
    names = [answers.experts[place] for place in shown]
    noise = _noise(objective)
    ends = [", ".join(number(b if b > noise else 0, 3) for b in boundaries[name]) for name in names]
    return Listing.of(
        {
            "Expert": names,
            "Answers": counts[shown].tolist(),
            "Agreement": [percent(agreement.get(name)) for name in names],
            "Boundaries between grades": ends if is_graded(objective) else None,
        },
        total=len(counts),
    )


def conflicts(objective: Objective, most: int) -> Listing:
    worst, scale = objective.conflicts[:most], study_of(objective).comparisons.scale
    name, noise = _names(objective), _noise(objective)
    has_sides = not study_of(objective).evidence.has_many_options  # or else the winner is on the left
    left, right = ("Left", "Right") if has_sides else ("Chosen", "Passed over")
    differences = [conflict.difference * (abs(conflict.difference) > noise) for conflict in worst]
    return Listing.of(
        {
            "Row": [conflict.row for conflict in worst],
            "Expert": [conflict.expert for conflict in worst],
            left: [name[conflict.left] for conflict in worst],
            right: [name[conflict.right] for conflict in worst],
            "Answer": [_answer(conflict.grade, scale) for conflict in worst] if has_sides else None,
            "Left - right": differences if has_sides else None,
            "Error": [conflict.error for conflict in worst],
        },
        total=len(objective.conflicts),
    )


def sizes(objective: Objective) -> Listing:
    study = study_of(objective)
    return Listing.of(
        {
            "Terms": [trial.terms for trial in study.sizes],
            "Agreement": [percent(trial.agreement) for trial in study.sizes],
            "Mean error": [trial.loss for trial in study.sizes],
            "": ["chosen" if trial.terms == study.chosen_size else "" for trial in study.sizes],
        }
    )


def exact_ranges(objective: Objective, ranges: Intervals) -> Listing:
    spans = [span(*ends) for ends in ranges.values()]
    return Listing.of({"Metric": list(ranges), "Weight": list(objective.weights.values()), "Exact range": spans})


def unsettled(objective: Objective, top: Sequence[object]) -> Listing:
    """Each leading item, with those below it that some objective that fits could put above it."""
    settled, name = set(objective.settled_pairs(top=len(top))), _names(objective)
    rivals = ([name[low] for low in top[k + 1 :] if (item, low) not in settled] for k, item in enumerate(top[:-1]))
    passed_by = [", ".join(names) or "none" for names in rivals]
    return Listing.of({"Item": [name[item] for item in top[:-1]], "Could be matched or passed by": passed_by})


def _noise(objective: Objective) -> float:
    """A score difference under this is shown as 0, which an interior-point solution only comes close to."""
    return 1e-7 * float(np.abs(study_of(objective).differences).mean())


def _names(objective: Objective) -> dict[object, str]:
    """What to call each item, by id."""
    items = study_of(objective).items
    return {item: item_name(item, label) for item, label in zip(items.ids.tolist(), items.labels, strict=True)}


def _better(column: Column, objective: Objective) -> str:
    """The direction of a number, or the best level."""
    if not column.levels:
        return "lower" if column.name in objective.minimize else "higher"
    points = objective.points[column.name]
    return str(max(points, key=points.__getitem__)) if any(points.values()) else ""


def _answer(grade: int, scale: Sequence[str]) -> str:
    name = grade_name(abs(grade), scale)
    return f"{'left' if grade > 0 else 'right'}: {name}" if grade else name

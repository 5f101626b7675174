"""How the objective fits the answers: by expert, by answer, and how the tables were read."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pivotfit.objective.diagnostics.trust import item_name
from pivotfit.objective.result import Objective
from pivotfit.objective.study import Study
from pivotfit.reports.document import PAGE_ROWS, Block, Explanation, Figure, PageOnly, Section, Table, Text
from pivotfit.reports.shared.cells import counted, number, percent
from pivotfit.reports.subjects.objective import figures


def sections(objective: Objective, most: int) -> list[Section | None]:
    study = objective.study
    settings = {
        "Items": study.items.source,
        "Comparisons": study.comparisons.source,
        "Method": objective.method,
        "Normalization": study.options.normalization if objective.method == "lp" else None,
        "Boundaries": study.options.boundaries if study.is_graded else None,
        "Total error": objective.loss,
    }
    used = {name: value for name, value in settings.items() if value is not None}
    return [
        Section("How many terms", _sizes(study)) if study.sizes else None,
        Section("The answers", [*_figures(study), _experts(objective, most)]),
        Section("Answers that conflict most with the fit", _conflicts(objective, most)),
        Section(
            "How it was read",
            [
                *(Text(sentence) for sentence in objective.reading),
                PageOnly(lambda: [Table({"Setting": list(used), "Value": list(used.values())})]),
            ],
        ),
    ]


def _sizes(study: Study) -> list[Block]:
    table = {
        "Terms": [trial.terms for trial in study.sizes],
        "Held-out agreement": [percent(trial.agreement) for trial in study.sizes],
        "Held-out mean error": [trial.loss for trial in study.sizes],
        "": ["chosen" if trial.terms == study.chosen_size else "" for trial in study.sizes],
    }
    return [
        Explanation(
            f"Cross-validation chose a limit of {counted(study.chosen_size or 0, 'term')}: the fewest whose error on "
            "held-out answers is within one standard error of the best."
        ),
        Table(table),
        Figure(
            partial(figures.sizes, study),
            "Agreement and error on held-out answers, against the number of terms",
            "The bars span one standard error on each side.",
        ),
    ]


def _figures(study: Study) -> list[Block | None]:
    experts = len(study.comparisons.experts)
    dot = "a winner against one option that it beat" if study.evidence.has_many_options else "an answer"
    graded = "It fits if it lies in the shaded interval of its grade, between that expert's boundaries. "
    is_crowd = experts > figures.MOST_EXPERTS
    return [
        Figure(
            partial(figures.answers, study),
            "The score difference of each answer, by expert and grade, with the boundaries",
            f"Each dot is {dot}, placed by how far the objective puts the winner ahead. "
            f"{graded * study.is_graded}A decisive answer to the left of 0 went to the lower score. "
            + f"These are the {figures.MOST_EXPERTS} experts with the most answers. " * is_crowd
            + f"A row shows up to {figures.MOST_DOTS:,} answers, drawn at random; any far outliers stand at the edge."
            + " A similar pair is placed by left minus right." * study.is_graded,
            dense=True,
        ),
        Figure(
            partial(figures.panel, study),
            "Score differences by grade over all experts, and how many experts agree how well",
            f"All {experts:,} experts. First: the median, the middle half and the middle 90% of the answers of each "
            "grade. Second: the share of each expert's decisive answers that go to the higher score.",
        )
        if is_crowd
        else None,
    ]


def _experts(objective: Objective, most: int) -> Table:
    """In the order of their names; if not all fit on a terminal, those with the most answers first."""
    study = objective.study
    answers, agreement, boundaries = study.comparisons, objective.agreement, objective.boundaries
    counts = np.bincount(answers.expert[study.evidence.starts[:-1]], minlength=len(answers.experts))
    shown = np.argsort(-counts, kind="stable")[: max(most, PAGE_ROWS)] if len(counts) > most else np.arange(len(counts))
    names, noise = [answers.experts[place] for place in shown], _noise(study)
    ends = [", ".join(number(end if end > noise else 0, 3) for end in boundaries[name]) for name in names]
    table = {
        "Expert": names,
        "Answers": counts[shown].tolist(),
        "Agreement": [percent(agreement.get(name)) for name in names],
        "Boundaries between grades": ends if study.is_graded else None,
    }
    return Table(table, most=most, total=len(counts))


def _conflicts(objective: Objective, most: int) -> list[Block]:
    study, worst = objective.study, objective.conflicts[: max(most, PAGE_ROWS)]
    if not worst:
        return [Explanation("None: every answer lies in the interval of its grade.")]
    name, noise = item_names(study), _noise(study)
    has_sides = not study.evidence.has_many_options  # or else the winner is on the left
    left, right = ("Left", "Right") if has_sides else ("Chosen", "Passed over")
    table = {
        "Row": [conflict.row for conflict in worst],
        "Expert": [conflict.expert for conflict in worst],
        left: [name[conflict.left] for conflict in worst],
        right: [name[conflict.right] for conflict in worst],
        "Answer": [_answer(conflict.grade, study.comparisons.scale) for conflict in worst] if has_sides else None,
        "Left - right": [each.difference * (abs(each.difference) > noise) for each in worst] if has_sides else None,
        "Error": [conflict.error for conflict in worst],
    }
    error = (
        "the distance from the score difference to the interval of the grade"
        if study.is_graded
        else "how far the loser's score lies above the winner's"
    )
    return [
        Explanation(
            f"The error is {error}. Look at the first few: a slip, or a reason that no metric records, shows here."
        ),
        Table(table, most=most, total=len(objective.conflicts)),
    ]


def item_names(study: Study) -> dict[object, str]:
    """What to call each item, by id."""
    items = study.items
    return {item: item_name(item, label) for item, label in zip(items.ids.tolist(), items.labels, strict=True)}


def _noise(study: Study) -> float:
    """A score difference under this is shown as 0, which an interior-point solution only comes close to."""
    return 1e-7 * float(np.abs(study.differences).mean())


def _answer(grade: int, scale: Sequence[str]) -> str:
    name = figures.grade_name(abs(grade), scale)
    return f"{'left' if grade > 0 else 'right'}: {name}" if grade else name

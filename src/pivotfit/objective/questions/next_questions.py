"""Which pairs to put to an expert next."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pivotfit import checks
from pivotfit.errors import InputError, Option
from pivotfit.names import folded, listed
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.questions.information_gain import QuestionChooser
from pivotfit.objective.study import MAX_CELLS, MAX_WEIGHTS
from pivotfit.objective.terms import Terms
from pivotfit.tables.grades import scale_words
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import ONLY_EXPERT, Comparisons, Items, read_comparisons, read_items
from pivotfit.tables.sources import TableLike

MAX_BATCH = 1_000


def next_questions(
    items: TableLike | Items,
    comparisons: TableLike | Comparisons | None = None,
    *,
    expert: str | int | None = None,
    n: int = 1,
    minimize: str | Iterable[str] = (),
    random_state: int | None = 0,
    grades: Sequence[str] | Mapping[str, int] | None = None,
    id: str | None = None,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    encoding: str = "utf-8",
    sheet: str | None = None,
    decimal: str | None = None,
    levels: Mapping[str, Sequence[Any]] | None = None,
    roles: Mapping[str, str] | None = None,
    header: bool = True,
    drop_incomplete: bool = False,
) -> list[tuple[Any, Any]]:
    """The pairs of items whose grades, from this expert, would tell most about the weights.

    Args:
        items: A frame or a file with an id and a column for each metric.
        comparisons: The answers so far, from all experts. There need be none.
        expert: Who will answer, whether they have before or not. It can be left out while there is only one.
        n: How many pairs.
        minimize: The metrics that are costs.
        random_state: Seeds the candidate pairs and their sides. None gives new ones each time.

    The other options say how to read the tables, as in `learn_objective`.

    Returns:
        `n` pairs of ids (left, right) that the expert has not answered, or as many as remain.
    """
    if (n := checks.whole("n", n, 1)) > MAX_BATCH:
        raise InputError(
            Option("n"), f" is {n:,}, and the limit is {MAX_BATCH:,}. Ask for more once these are answered."
        )
    rng = np.random.default_rng(None if random_state is None else checks.whole("random_state", random_state, 0))
    reading = ReadOptions(
        encoding=encoding,
        sheet=sheet,
        decimal=decimal,
        id=id,
        columns=columns,
        ignore=ignore,
        grades=grades,
        levels=levels,
        roles=roles,
        header=header,
        drop_incomplete=drop_incomplete,
    )
    items = read_items(items, reading)
    answers = read_comparisons(comparisons, items, reading)
    terms = Terms.candidates(items, items.costs_with(minimize))
    if (weights := len(terms.term_of)) > MAX_WEIGHTS or len(items.ids) * weights > MAX_CELLS // 4:
        raise InputError(
            f"Questions can be chosen for {MAX_WEIGHTS:,} weights, and {MAX_CELLS // 4:,} items times weights. There "
            f"are {len(items.ids):,} items and {weights:,} weights. Use a sample of the items, or fewer metrics."
        )
    values = terms.values(items)
    who = _position(expert, answers.experts)
    evidence = Evidence(
        values[answers.left] - values[answers.right], answers.expert, answers.grade, len(answers.experts) + 1
    )
    chooser = QuestionChooser.from_answers(values, terms.metric_of, evidence, top_grade=len(scale_words(grades)) - 1)
    answered = np.column_stack([answers.left, answers.right])[answers.expert == who]
    return [(items.ids[left], items.ids[right]) for left, right in chooser.choose(who, answered, n, rng)]


def _position(expert: str | int | None, experts: Sequence[str]) -> int:
    """Among `experts`, or just past them for a newcomer. Answers that name nobody count as this expert's."""
    if expert is None and len(experts) > 1:
        raise InputError(f"Say which expert the questions are for: a new one, or one of {listed(experts)}.")
    if expert is None or tuple(experts) == (ONLY_EXPERT,):
        return 0
    if str(expert) in experts:
        return experts.index(str(expert))
    return [*map(folded, experts), folded(expert)].index(folded(expert))

"""From tables to an objective."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from pivotfit.errors import PivotfitWarning
from pivotfit.objective.lp.formulation import Boundaries, Normalization
from pivotfit.objective.options import Choices, Method
from pivotfit.objective.result import Objective
from pivotfit.objective.study import Study
from pivotfit.tables.panel import Comparisons, Items
from pivotfit.tables.sources import TableLike


def learn_objective(
    items: TableLike | Items,
    comparisons: TableLike | Comparisons | None = None,
    *,
    minimize: str | Iterable[str] = (),
    maximize: str | Iterable[str] = (),
    interactions: Literal["auto"] | Iterable[Sequence[str]] = "auto",
    normalization: Normalization = "gap",
    boundaries: Boundaries = "expert",
    merge_grades: bool = False,
    method: Method | Literal["auto"] = "auto",
    transforms: Choices | Mapping[str, Choices] | None = None,
    max_terms: int | Literal["auto"] | None = None,
    max_terms_per_metric: int | Mapping[str, int] = 1,
    term_cost: float = 0.0,
    min_share: Mapping[str, float] | None = None,
    max_share: Mapping[str, float] | None = None,
    share_order: Iterable[Sequence[str | float]] | None = None,
    time_limit: float | None = 60.0,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    grades: Sequence[str] | Mapping[str, int] | None = None,
    id: str | None = None,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    encoding: str = "utf-8",
    decimal: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    sheet: str | None = None,
    comparisons_sheet: str | None = None,
    levels: Mapping[str, Sequence[Any]] | None = None,
    roles: Mapping[str, str] | None = None,
    codes: Mapping[Any, str] | None = None,
    header: bool = True,
    drop_incomplete: bool = False,
    concave_only: bool = False,
) -> Objective:
    """Learn a weighted sum of the items' metrics that explains experts' graded comparisons.

    Args:
        items: A frame or a file with an id and a column for each metric. Or a table of choices that holds its own
            options, wide (price_A, price_B, choice) or long (question, option, choice or rank), with no `comparisons`.
            Or a survey's database.
        comparisons: One with the columns expert (optional), left, right and grade, positive where left is better;
            or winner and loser.
        minimize: The metrics that are costs. Any other number counts as a gain, unless the answers clearly want less.
        maximize: The metrics that are gains, whatever the answers say.
        interactions: "auto" keeps those for which the evidence is clear, unless the terms or their shares are limited.
            Or pairs of metrics, of which one is in words or a yes/no. `()` switches them off.
        normalization: "gap" fixes the mean score difference of the decisive answers, and so ignores units. "sum"
            fixes the sum of the weights, as Yoshizumi (2015) does. The weights that are returned always sum to 1.
        boundaries: Between grades: each "expert" has their own, all have the same ("shared"), or they are shared and
            at h, 2h, 3h and so on ("equal").
        merge_grades: Use only which item won, and not by how much.
        method: "lp" minimises the total error; "likelihood" fits an ordered probit, on the terms that the LP chooses;
            "logit" fits a conditional logit. "auto" is the LP if every question has two options, and else the logit.
        transforms: Candidates for every metric, or a mapping by metric: "linear", "square", "sqrt", "log", "concave",
            "convex" or a function. In a mapping, "*" stands for the metrics that it does not name.
        max_terms: The most terms in all, or "auto" to choose that by cross-validation.
        max_terms_per_metric: The most transforms of one metric, or a mapping by metric.
        term_cost: The loss that a term must save, at a mean decisive difference of 1 (at weights of sum 1 under "sum").
            Under the logit it is the log-likelihood that a term must gain.
        min_share: The least share of influence, from 0 to 1, by metric.
        max_share: The greatest.
        share_order: Lists of metrics, in which each has at least the share of the next. A last number is a factor:
            ("safety", "cost", 2) asks for twice the share.
        time_limit: Seconds for the search for terms, or None for no limit. The result says what gap remains.
        random_state: Seeds the folds, and the draws behind every interval.
        n_jobs: How many folds or resamples to fit at once, through joblib.
        grades: The words of the scale from "similar" upwards; each word's signed grade; or the ends of a scale around
            a middle: "1-5" if 5 favours the left item, and "5-1" if 1 does.
        id: The column that names the items.
        columns: The only metrics to use.
        ignore: Columns of `items` to leave out.
        encoding: Of text files.
        decimal: The decimal mark in text, "." or ",", where the numbers leave it in doubt.
        date_order: "dmy" or "mdy", where dates such as 03/04/2025 leave it in doubt.
        sheet: The sheet to read of a workbook.
        comparisons_sheet: That of the comparisons, if it is another.
        levels: The order of a criterion's levels, worst first. Any other column of a few words is a category,
            and so is a column of codes for which this gives "unordered".
        roles: The columns that have these roles under unusual names: expert, question, option, choice, rank, count,
            left, right, winner, loser and grade.
        codes: The option that each code in a table of choices stands for, as in {1: "car", 2: "bus"}.
        header: False for a file whose first row is data.
        drop_incomplete: Leave out the items with a gap in their metrics, and their answers.
        concave_only: Keep only the transforms that an optimiser can maximise without binaries.

    Raises:
        InputError: The tables or the options cannot give a result.
        SolverError: No optimum could be certified.
    """
    study = Study.read(
        items,
        comparisons,
        minimize=minimize,
        maximize=maximize,
        interactions=interactions,
        normalization=normalization,
        boundaries=boundaries,
        merge_grades=merge_grades,
        method=method,
        transforms=transforms,
        max_terms=max_terms,
        max_terms_per_metric=max_terms_per_metric,
        term_cost=term_cost,
        min_share=min_share,
        max_share=max_share,
        share_order=share_order,
        time_limit=time_limit,
        random_state=random_state,
        n_jobs=n_jobs,
        grades=grades,
        id=id,
        columns=columns,
        ignore=ignore,
        encoding=encoding,
        decimal=decimal,
        date_order=date_order,
        sheet=sheet,
        comparisons_sheet=comparisons_sheet,
        levels=levels,
        roles=roles,
        codes=codes,
        header=header,
        drop_incomplete=drop_incomplete,
        concave_only=concave_only,
    )
    objective = Objective.of(study)
    for note in objective.notes:
        warnings.warn(note, PivotfitWarning, stacklevel=2)
    return objective

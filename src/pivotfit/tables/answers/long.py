"""A row for each option of each question: question, option, and a choice, a rank or a count of votes."""

import numpy as np
import polars as pl

from pivotfit.arrays import Bools, Ints
from pivotfit.errors import Option
from pivotfit.names import folded, quoted
from pivotfit.tables.answers.comparisons import Pairs, spans
from pivotfit.tables.answers.marks import holds_marks, read_availability, read_ranks
from pivotfit.tables.answers.option_items import find_items, is_constant, made_up_items
from pivotfit.tables.answers.outcomes import read_counts
from pivotfit.tables.answers.roles import Roles
from pivotfit.tables.cells.counters import has_id_name
from pivotfit.tables.cells.ids import keys_of
from pivotfit.tables.items import Items
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.table import RawColumn, Table, warn


def is_long(roles: Roles, options: ReadOptions) -> bool:
    """A wide table may number its questions too, but it has no option column, and its choices are not marks."""
    option, choice = roles.find("option"), roles.choice()
    if not (roles.find("question") or (option and roles.find("expert"))):
        return False
    if roles.find("rank") or (option and (choice or _votes(roles))):
        return True
    if choice is None:
        return bool(_votes(roles)) and not (roles.sides() or roles.find("grade"))
    return options.grades is None and holds_marks(choice)


def find_respondent(roles: Roles, options: ReadOptions) -> RawColumn | None:
    """Where the questions' numbers start again, the column within whose values each question has one chosen option."""
    numbers, choice = roles.find("question"), roles.choice()
    if not (numbers and choice and is_long(roles, options) and holds_marks(choice)) or roles.sides():
        return None
    rows = pl.DataFrame({"question": numbers.cells, "chosen": read_ranks(roles.table, choice, is_choice=True) == 0})

    def parts_questions(by: pl.Series) -> bool:
        asked = rows.with_columns(by=by).group_by("by", "question").agg(pl.col("chosen").sum(), pl.len())
        return ((asked["chosen"] == 1) & (asked["len"] > 1)).sum() >= 0.9 * len(asked)

    if parts_questions(numbers.cells):
        return None
    others = [c for c in roles.unused() if c not in (numbers, choice) and not c.cells.has_nulls()]
    others.sort(key=lambda column: (not has_id_name(column), column.cells.n_unique()))
    return next((column for column in others if parts_questions(column.cells)), None)


def has_several_rows_a_question(roles: Roles, expert: Ints) -> bool:
    """Whether most questions have several rows, of which one is chosen. That tells a long table from a wide one."""
    question, choice = questions_of(roles, expert)[1], roles.choice()
    is_usual = np.bincount(question) > 1
    if choice and not (roles.find("option") or roles.find("rank")):
        is_usual &= np.bincount(question, read_ranks(roles.table, choice, is_choice=True) == 0) == 1
    return bool(is_usual.mean() > 0.5)


def read_long(roles: Roles, expert: Ints, items: Items | None, options: ReadOptions) -> tuple[Items, Pairs]:
    table, numbers = roles.table, roles.find("question")
    names = roles.find("option") or (roles.named("id") if items else None)
    starts, question = questions_of(roles, expert)
    rank = None if "choice" in roles.given else roles.find("rank")
    choice, count = roles.choice(), roles.find("count", "count")
    if rank is None and choice is None:
        count = _votes(roles)
    elif count and "count" not in roles.given and not is_constant(count, starts[question]):
        count = None  # a metric of that name
    roles.use(numbers, names, rank, choice, count)
    roles.count = count
    if names:
        require_different_options(table, question, names)
    if rank is not None:
        ranks = read_ranks(table, rank, is_choice=False)
        if choice and "rank" not in roles.given:
            _require_agreement(table, question, rank, ranks, choice, _chosen(roles, choice, names, question, starts))
        won = ~rank.gaps & (ranks == 0)
    elif choice is not None:
        won = (ranks := _chosen(roles, choice, names, question, starts)) == 0
    else:
        assert count is not None
        won = read_counts(table, [count], blank_is_zero=True)[:, 0] > 0

    offered = np.flatnonzero(on_offer(roles, won, options))
    shown, question = table if len(offered) == len(won) else table.take(offered), question[offered]
    names = names and roles.decoded(names).take(offered)
    if items is None:
        items, positions = made_up_items(shown, question, names, roles.used, options)
        roles.use(*map(table.find, items.names))
    elif names is None:
        raise table.lacks(
            "no column of items", "Give this table alone, or name that column with ", Option("roles"), "."
        )
    else:
        positions = find_items(shown, names, items)
    if rank is None and choice is None:
        return items, _each_option_wins(table, question, positions, offered)
    return items, Pairs.from_ranks(table, question, positions, ranks[offered], offered)


def on_offer(roles: Roles, chosen: Bools, options: ReadOptions) -> Bools:
    """The rows whose options were available."""
    column, offered = roles.find("available"), None
    if roles.availability:
        roles.table.require(roles.availability, "Check ", Option("roles"), ".")
    if column and folded(column.name) not in map(folded, (*options.columns, *(options.levels or ()))):
        offered = read_availability(roles.table, column, chosen, is_declared="available" in roles.given)
    if column is None or offered is None:
        return np.ones(len(chosen), dtype=bool)
    roles.use(column)
    roles.notes.append(f"Took out the options that {quoted(column.name)} says were not on offer: {np.sum(~offered):,}.")
    return offered


def questions_of(roles: Roles, expert: Ints) -> tuple[Ints, Ints]:
    """Each question's first row, and each row's question. Its rows may lie apart, and experts may share numbers."""
    numbers = roles.find("question")
    key = expert if numbers is None else roles.table.distinct(numbers)[1] * (expert.max() + 1) + expert
    return np.unique(key, return_index=True, return_inverse=True)[1:]


def _require_agreement(
    table: Table, question: Ints, rank: RawColumn, ranks: Ints, choice: RawColumn, by_choice: Ints
) -> None:
    """Where a chosen option does not rank first, the ranks may be a metric, such as a university's."""
    best = np.full(question.max() + 1, ranks.max())
    np.minimum.at(best, question, ranks)
    if (clash := (by_choice == 0) & (ranks > best[question])).any():
        as_metric, as_answer = Option("roles", {"choice": choice.name}), Option("roles", {"rank": rank.name})
        problem = "the chosen option does not rank first. If this column is a metric, say "
        raise table.faults(rank, clash, problem, as_metric, "; if it holds the answers, ", as_answer, ".")


def _votes(roles: Roles) -> RawColumn | None:
    return roles.find("count", "count", "votes", "wins")


def _chosen(roles: Roles, choice: RawColumn, names: RawColumn | None, question: Ints, starts: Ints) -> Ints:
    """Rank 0 for each chosen option and 1 for the others. A cell marks its own row, or names the chosen option."""
    table = roles.table
    if names and is_constant(choice, starts[question]):
        chosen, own = (keys_of(roles.decoded(column).cells) for column in (choice, names))
        is_named = (chosen == own).fill_null(False).to_numpy()
        if (unknown := np.bincount(question, is_named)[question] == 0).any():
            cell = quoted(choice.cells[int(unknown.argmax())])
            problem = f"{cell} is none of this question's options. Correct it, or say what each code stands for with "
            raise table.faults(choice, unknown, problem, Option("codes"), ".")
        return np.where(is_named, 0, 1)
    ranks = read_ranks(table, choice, is_choice=True)
    if (several := np.bincount(question, ranks == 0) > 1).any():
        warn(
            f"{table.source}, row {table.rows[starts[several].min()]}: several options are chosen in this question "
            f"({several.sum():,} in all), and count as equally good. If these rows are several questions, name the "
            "columns of the expert and the question with ",
            Option("roles"),
            ".",
        )
    return ranks


def require_different_options(table: Table, question: Ints, names: RawColumn) -> None:
    table.require_filled(names)
    rows = pl.DataFrame({"question": question, "option": keys_of(names.cells)})
    again = ~rows.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    if again.any():
        problem = f"{quoted(names.cells[int(again.argmax())])} comes twice in one question."
        remedy = " If these rows are several questions, name the columns of the expert and the question with "
        raise table.faults(names, again, problem, remedy, Option("roles"), ".")


def _each_option_wins(table: Table, question: Ints, positions: Ints, rows: Ints) -> Pairs:
    """A question for each row, in which that row's option is chosen. Its count of votes then repeats it."""
    order, sizes = np.argsort(question, kind="stable"), np.bincount(question)
    rivals = order[spans((np.cumsum(sizes) - sizes)[question], sizes[question])]
    winner = np.repeat(np.arange(len(question)), sizes[question])
    return Pairs.from_ranks(table, winner, positions[rivals], (rivals != winner).astype(np.int64), rows[winner])

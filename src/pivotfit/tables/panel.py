"""Read the items and the answers together, in whichever layout the answers have."""

import re
from dataclasses import replace

import numpy as np

from pivotfit.arrays import Ints
from pivotfit.errors import InputError, Option
from pivotfit.names import folded, listed, quoted
from pivotfit.tables.answers.comparisons import Comparisons, Pairs
from pivotfit.tables.answers.experts import ONLY_EXPERT, ExpertColumns, read_experts
from pivotfit.tables.answers.long import find_respondent, has_several_rows_a_question, is_long, read_long
from pivotfit.tables.answers.matrix import find_matrix, read_matrix
from pivotfit.tables.answers.outcomes import read_counts
from pivotfit.tables.answers.pairs import read_pairs
from pivotfit.tables.answers.roles import USUAL_NAMES, Roles
from pivotfit.tables.answers.wide import find_wide, read_wide
from pivotfit.tables.cells.counters import counts_upwards, counts_within
from pivotfit.tables.cells.levels import holds_words
from pivotfit.tables.grades import scale_ends
from pivotfit.tables.items import Items, read_items
from pivotfit.tables.options import DEFAULTS, ReadOptions
from pivotfit.tables.problems import Problems
from pivotfit.tables.sources import TableLike, has_sheet, open_table
from pivotfit.tables.survey.database import is_survey
from pivotfit.tables.table import RawColumn, Table, warn

__all__ = ["ONLY_EXPERT", "Comparisons", "Items", "read_comparisons", "read_items", "read_panel"]

# A column with such a word in its name probably bears on the result.
_TELLING = re.compile(
    r"\b(weights?|counts?|n|freq\w*|times|votes?|wins?|winner|loser|losses|ties?|draws?|choice|chosen"
    r"|selected|picked|prefer\w*|grade|rank|score|rating|strength|intensity|margin|confidence)\b"
)


def read_panel(
    items: TableLike | Items,
    comparisons: TableLike | Comparisons | None,
    options: ReadOptions = DEFAULTS,
    comparisons_sheet: str | None = None,
) -> tuple[Items, Comparisons]:
    """Without `comparisons`, `items` is a workbook with a sheet for each, or answers that hold their own items."""
    if is_survey(items) or is_survey(comparisons):
        from pivotfit.tables.survey.export import read_survey_panel

        return read_survey_panel(items, comparisons, options)
    if isinstance(comparisons, Comparisons):
        return read_items(items, options), comparisons
    if comparisons is None:
        if isinstance(items, Items):
            raise InputError("There are items but no answers. Give a table of comparisons too.")
        if comparisons_sheet is None and not has_sheet(items, "comparisons"):
            table = open_table(items, "choices", options)
            table.require_rows()
            return _read_answers(table, None, options)
        comparisons, comparisons_sheet = items, comparisons_sheet or "comparisons"
    first = items if isinstance(items, Items) else open_table(items, "items", options)
    second = open_table(comparisons, "comparisons", replace(options, sheet=comparisons_sheet or options.sheet))
    # A column to ignore may be in either table.
    ignore = [name for name in options.ignore if not second.has(name) or (isinstance(first, Table) and first.has(name))]
    items = read_items(first, replace(options, ignore=ignore))
    return items, read_comparisons(second, items, options)


def read_comparisons(
    table: TableLike | Table | Comparisons | None, items: Items, options: ReadOptions = DEFAULTS
) -> Comparisons:
    """The answers in `table`, which may have none."""
    if isinstance(table, Comparisons):
        return table
    found = open_table([] if table is None else table, "comparisons", options)
    if not len(found.rows):
        none = found.rows
        return Comparisons(found.source, (), none, none, none, none, none)
    return _read_answers(found, items, options)[1]


def _read_answers(table: Table, items: Items | None, options: ReadOptions) -> tuple[Items, Comparisons]:
    roles, problems = Roles(table, options), Problems(table.source)
    roles.use(who := roles.find("expert") or find_respondent(roles, options))
    experts, expert = read_experts(table, None)
    with problems.collecting():
        experts, expert = read_experts(table, who)
    with problems.collecting():
        items, pairs, layout = _read_layout(roles, expert, items, options)
    problems.check()
    assert items is not None
    notes = [f"Read the answers as {layout}.", *roles.notes]
    if who and not roles.find("expert"):
        notes.append(f"Took {quoted(who.name)} for who answered, since it tells the questions apart.")
    if roles.count:
        roles.use(roles.count)
        if "count" not in roles.given and folded(roles.count.name) == "n":
            doubt = (
                f"{table.source}: took {quoted(roles.count.name)} for how often each answer was given. If it is, say "
            )
            sure, unsure = Option("roles", {"count": roles.count.name}), Option("ignore", roles.count.name)
            warn(doubt, sure, "; if not, ", unsure, ".")
        pairs = pairs.repeated(table.source, read_counts(table, [roles.count])[pairs.position, 0])
        notes.append(f"Each answer counts as often as {quoted(roles.count.name)} says: {pairs.n_questions:,} in all.")
    if (complete := pairs.complete()) is not pairs:
        notes.append(f"Left out the answers on items with gaps, {pairs.n_questions - complete.n_questions:,} in all.")
    if ends := scale_ends(options.grades):
        notes += _notes_on_scale(table, items, complete, *ends)
    notes += _notes_on_unused(roles, has_experts=who is not None or _names_choosers(roles.find("question")))

    answered, own = np.unique(expert[complete.position], return_inverse=True)
    arrays = own, complete.left, complete.right, complete.grade, table.rows[complete.position]
    for array in arrays:
        array.flags.writeable = False
    further = replace(table, columns=tuple(c for c in table.columns if c is who or c not in roles.used))
    return items, Comparisons(
        table.source,
        tuple(experts[k] for k in answered),
        *arrays,
        scale=complete.scale,
        question=complete.question,
        notes=tuple(notes),
        ends=ends,
        priorities=complete.priorities,
        roles=_layout_roles(roles, who),
        codes={str(code): str(name) for code, name in (options.codes or {}).items()},
        other_columns=ExpertColumns(further, experts, expert),
    )


def _names_choosers(questions: RawColumn | None) -> bool:
    """Whether each question is one person's only one, so that no other column need say who answered."""
    return questions is not None and folded(questions.name) in ("individual", "person", "household", "customer")


def _layout_roles(roles: Roles, who: RawColumn | None) -> dict[str, str]:
    """What it takes to find the questions of another table like this one."""
    columns = {"expert": who, "question": roles.find("question"), "option": roles.find("option"), "count": roles.count}
    names = {role: column.name for role, column in columns.items() if column in roles.used and column}
    return names | ({"available": roles.availability} if roles.availability else {})


def _read_layout(roles: Roles, expert: Ints, items: Items | None, options: ReadOptions) -> tuple[Items, Pairs, str]:
    """The items, the pairs, and the layout in words."""
    table = roles.table
    names_items = bool(roles.sides() or roles.winner_and_loser())
    if find_matrix(roles):
        items, pairs, cells = read_matrix(roles, expert, items, options)
        return items, pairs, f"a matrix, in which a cell says {cells}"
    names_known_items = items is not None and names_items
    wide = None if names_known_items else find_wide(roles)
    may_be_long = is_long(roles, options) and not names_known_items
    if may_be_long and (not (wide or names_items) or has_several_rows_a_question(roles, expert)):
        return *read_long(roles, expert, items, options), "a row for each option of each question"
    if wide:
        if items:
            raise InputError(
                f"{table.source} holds its options' metrics itself. Give it alone, with no table of items."
            )
        roles.count = _count(roles, expert, "count", "counts")
        sides = listed(side.name for side in roles.sides())
        named = listed(wide.options) + (f" (named in {sides})" if sides else "")
        return *read_wide(roles, wide, options), f"a row for each question, with the options {named}"
    if names_items:
        roles.count = _count(roles, expert)
        items, pairs = read_pairs(roles, items, options)
        return items, pairs, f"a row for each question, from the columns {listed(c.name for c in roles.used)}"
    usual = "left, right and grade; winner and loser; price_A, price_B and choice; or question, option and choice"
    remedy = "Give two tables, the items and then the comparisons, or one of choices. " if items is None else ""
    example = Option("roles", {"question": "COLUMN"} if items is None else {"left": "COLUMN"})
    raise table.lacks(
        "no answers in a known layout", f"{remedy}Expected {usual}. Give other names as in ", example, "."
    )


def _count(roles: Roles, expert: Ints, *names: str) -> RawColumn | None:
    """The column of counts, unless it has only such a name: it holds words, or numbers the questions."""
    count = roles.find("count", *names)
    if count is None or "count" in roles.given:
        return count
    return None if holds_words(count) or counts_upwards(count, first=False) or counts_within(count, expert) else count


def _notes_on_scale(table: Table, items: Items, pairs: Pairs, right: int, left: int) -> list[str]:
    """Which way the scale runs, with the clearest answer as an example."""
    if not pairs.grade.any():
        return []
    clearest = np.abs(pairs.grade).argmax()
    row = table.rows[pairs.position[clearest]]
    shown = [str(items.ids[side[clearest]]).removeprefix(f"row {row}, ") for side in (pairs.left, pairs.right)]
    winner, loser = shown if pairs.grade[clearest] > 0 else shown[::-1]
    return [
        f"On the scale, {left} favours the left option most, and {right} the right. So row {row} prefers "
        f"{quoted(winner)} to {quoted(loser)}. If it does not, give the scale as {left}-{right}."
    ]


def _notes_on_unused(roles: Roles, *, has_experts: bool) -> list[str]:
    """Warns of the unread columns that may bear on the result, and lists them all."""
    source, unused = roles.table.source, [column.name for column in roles.unused()]
    if idle := [f"{role}={column.name}" for role, column in roles.given.items() if column not in roles.used]:
        raise InputError(f"{source}: its layout has no use for {listed(idle)}. Check ", Option("roles"), ".")
    if telling := [name for name in unused if _TELLING.search(folded(name))]:
        doubt = f"{source}: the fit does not use {listed(map(quoted, telling))}. Give each its role with "
        warn(doubt, Option("roles"), ", or leave it out with ", Option("ignore", telling), ".")
    others = [name for name in unused if name not in telling and folded(name) not in USUAL_NAMES["question"]]
    if others and not has_experts:
        doubt = f'{source} has no column "expert", so all answers count as one expert\'s. '
        example = Option("roles", {"expert": "COLUMN"})
        warn(doubt, f"If a column says who answered ({listed(others)}), name it, as in ", example, ".")
    return [f"Columns of the answers that are not used: {listed(unused)}."] if unused else []

"""How each row's options compare: by a grade, a winner, both of them, or counts of wins."""

import re
from collections.abc import Sequence

import numpy as np

from pivotfit.arrays import Bools, Ints
from pivotfit.errors import InputError, Option
from pivotfit.names import listed, quoted
from pivotfit.tables.answers.comparisons import Pairs
from pivotfit.tables.answers.roles import Roles, are_anonymous, joined, place_of
from pivotfit.tables.cells.ids import as_text, keys_of
from pivotfit.tables.cells.levels import YES_NO, level_key
from pivotfit.tables.cells.numbers import read_numbers
from pivotfit.tables.grades import GradeParser, scale_ends, scale_words
from pivotfit.tables.options import MAX_ROWS, ReadOptions
from pivotfit.tables.problems import Problems
from pivotfit.tables.table import RawColumn, Table, warn

TIE = -1  # in place of the chosen option
_UNKNOWN = -2

_TIE_WORDS = re.compile(
    r"(tied?|draw)\b.*|similar|same|equal|indifferent|both ?(bad|good)?|neither|none|no (choice|preference)"
)
_ONE_SIDED = 6  # so many decisive answers hardly all favour one side by chance


def two_sided(roles: Roles, names: Sequence[str], sides: Sequence[RawColumn], options: ReadOptions) -> Pairs:
    """The pairs of a table with two options a row. `left` and `right` are yet to be filled in.

    `names` are what the options are called, and `sides` the columns of their ids, if there are any.
    """
    table, winner, grade = roles.table, roles.choice(), roles.find("grade")
    rows = np.arange(len(table.rows))
    if winner is None and grade is None:
        return _counts_of_wins(roles, names)
    if winner and not grade and _is_on_scale(table, winner, options):
        winner, grade = None, winner
    elif winner and grade and _is_beside_the_point(roles, winner, names, sides) and _has_signs(table, grade, options):
        winner = None
    roles.use(winner, grade)
    if winner is None:
        assert grade is not None
        grades, scale = read_grades(table, grade, options)
        _warn_if_one_sided(table, grade, grades, in_words=bool(scale) or options.grades is not None)
        _warn_of_a_code(table, grade, grades)
        return Pairs(rows, rows, rows, grades, scale)
    side = np.array([1, -1, 0])[chosen_options(table, roles.decoded(winner), names, sides)]  # TIE picks the last
    if grade is None:
        _warn_if_one_side_only_ties(table, winner, side)
        return Pairs(rows, rows, rows, side)
    return _with_margins(table, side, winner, grade, options)


def read_grades(table: Table, column: RawColumn, options: ReadOptions) -> tuple[Ints, tuple[str, ...]]:
    """Each row's grade, and the words of the scale if the column uses any."""
    parser, problems = GradeParser(options.grades), Problems(table.source)
    cells, codes = table.distinct(column)
    grades = np.zeros(len(cells), dtype=np.int64)
    for code, cell in enumerate(cells):
        try:
            grades[code] = parser.parse(cell)
        except InputError as error:
            problems.add(table.faults(column, codes == code, *error.parts))
            if len(problems) == 3:  # more would only repeat the scale
                break
    problems.check()
    words = scale_words(options.grades) if parser.names_margins and any(map(parser.is_word, cells)) else ()
    beyond_words = map(str, range(len(words), np.abs(grades).max() + 1)) if words else ()
    return grades[codes], (*words, *beyond_words)


def chosen_options(table: Table, choice: RawColumn, names: Sequence[str], sides: Sequence[RawColumn]) -> Ints:
    """The position of each row's chosen option, or TIE. A cell holds the option's id, name or place."""
    cells, codes = table.distinct(choice)
    by_word = np.array([_named_option(cell, names) for cell in cells])[codes]
    keys, side_keys = keys_of(choice.cells), [keys_of(side.cells) for side in sides]
    by_id = np.where(by_word == TIE, TIE, _UNKNOWN)
    for place, ids in reversed([*enumerate(side_keys)]):
        by_id[(keys == ids).fill_null(False).to_numpy()] = place
    # Where items are numbered, 2 may be an id or a place. The whole column must then read one way.
    for reading in by_id, by_word:
        if (reading != _UNKNOWN).all():
            return reading
    is_id = np.any([keys.is_in(ids.implode()).to_numpy() for ids in side_keys], axis=0)
    mostly_words = np.sum(by_word != _UNKNOWN) > np.sum(by_id != _UNKNOWN)
    mixed = by_word if mostly_words and np.any(is_id & (by_word >= 0)) else np.where(is_id, by_id, by_word)
    if (unknown := mixed == _UNKNOWN).any():
        raise _unknown_option(table, choice, unknown, names, has_ids=bool(sides))
    return mixed


def read_counts(table: Table, columns: Sequence[RawColumn], *, blank_is_zero: bool = False) -> Ints:
    """(rows, columns) whole numbers from 0."""
    problems = Problems(table.source)
    for column in columns:
        table.require_calculated(column)
    counts = read_numbers(table, columns, None, problems)
    problems.check()
    counts = np.nan_to_num(counts) if blank_is_zero else counts
    for column, own in zip(columns, counts.T, strict=True):
        if (bad := ~(own >= 0) | (own % 1 != 0)).any():
            problem = "a count must be a whole number of at least 0. Correct it, or count every row once with "
            problems.add(table.faults(column, bad, problem, Option("ignore", column.name), "."))
    problems.check()
    return np.minimum(counts, MAX_ROWS + 1).astype(np.int64)


def win_columns(roles: Roles, names: Sequence[str]) -> list[RawColumn]:
    """The columns that count each side's wins, such as wins_a and wins_b or winner_model_a and winner_model_b."""
    for noun in "wins", "win", "votes", "winner":
        for places in names, ("a", "b"), ("1", "2"), ("left", "right"):
            if len(columns := [*filter(None, (roles.named(*joined(noun, place)) for place in places))]) == 2:
                return columns
    wins, losses = roles.named("wins"), roles.named("losses")
    return [wins, losses] if wins and losses else []


def _counts_of_wins(roles: Roles, names: Sequence[str]) -> Pairs:
    table, columns = roles.table, win_columns(roles, names)
    if not columns:
        remedy = 'Name that column "grade" or "winner", or give its name with '
        raise table.lacks("no column that says which option is better", remedy, Option("roles"), ".")
    columns += filter(None, [roles.named("ties", "tie", "draws", "winner tie")])
    roles.use(*columns)
    roles.count = roles.given.get("count")  # an "n" beside the wins is their total
    counts = read_counts(table, columns, blank_is_zero=True)
    rows = np.repeat(np.arange(len(counts)), len(columns))
    grades = np.tile([1, -1, 0][: len(columns)], len(counts))
    return Pairs(rows, rows, rows, grades).repeated(table.source, counts.ravel())


def _is_on_scale(table: Table, winner: RawColumn, options: ReadOptions) -> bool:
    """Whether the user's own scale says what the cells of this column mean."""
    if options.grades is None:
        return False
    named = map(GradeParser(options.grades).has, table.distinct(winner)[0])
    return any(named) if scale_ends(options.grades) else all(named)


def _is_beside_the_point(roles: Roles, column: RawColumn, names: Sequence[str], sides: Sequence[RawColumn]) -> bool:
    """Whether a column has only the name of a choice, as a "preference" that is strong or weak."""
    if column in roles.given.values() or any((keys_of(column.cells) == keys_of(side.cells)).any() for side in sides):
        return False
    return all(_named_option(cell, names) < 0 for cell in as_text(column.cells).drop_nulls().unique())


def _has_signs(table: Table, grade: RawColumn, options: ReadOptions) -> bool:
    """Whether the grades alone say which side won."""
    return not grade.gaps.any() and bool(read_grades(table, grade, options)[0].min() < 0)


def _with_margins(table: Table, side: Ints, winner: RawColumn, grade: RawColumn, options: ReadOptions) -> Pairs:
    """The winner gives the side, and the grade says by how much. Grades with signs must agree with the winners."""
    rows, grades = np.arange(len(side)), np.zeros(len(side), dtype=np.int64)
    graded = (side != 0) | ~grade.gaps  # a tie needs no grade
    scale: tuple[str, ...] = ()
    if graded.any():
        grades[graded], scale = read_grades(table.take(graded), grade.take(graded), options)
    where, left, right = f"{table.source}, column {quoted(grade.name)}", grades[side == 1], grades[side == -1]
    if grades.min() >= 0 and min(len(left), len(right)) >= 3 and (left.min() > right.max() or right.min() > left.max()):
        ends = (grades.min(), grades.max())[:: 1 if left[0] > right[0] else -1]
        problem = f"{where}: the grades say which side won, and not only by how much. Give the scale's ends with "
        raise InputError(problem, Option("grades", "{}-{}".format(*ends)), ".")
    if grades.min() == 0 and (tied := (side != 0) & (grades == 0)).any():
        doubt = f"{where}: a winner with grade 0 counts as a tie, as in row {table.rows[tied][0]}. If it is a win, "
        warn(doubt, "give each grade its meaning, as in ", Option("grades", {"0": 1, "1": 2}), ".")
    if grades.min() < 0 and (clash := np.sign(grades) != side).any():
        row = int(clash.argmax())
        problem = f"the grade {quoted(grade.cells[row])} disagrees with the winner, {quoted(winner.cells[row])}."
        remedy = " Correct it, or read the winners alone with "
        raise table.faults(grade, clash, problem, remedy, Option("ignore", grade.name), ".")
    return Pairs(rows, rows, rows, side * np.abs(grades), scale)


def _named_option(cell: str, names: Sequence[str]) -> int:
    key, keys = level_key(cell), [level_key(name) for name in names]
    if key in keys:
        return keys.index(key)
    if _TIE_WORDS.fullmatch(key):
        return TIE
    places = [place_of(name) for name in names]
    if are_anonymous(names) and 0 not in places and place_of(key) in places:
        return places.index(place_of(key))
    return ("left", "right").index(key) if key in ("left", "right") and len(names) == 2 else _UNKNOWN


def _unknown_option(
    table: Table, choice: RawColumn, unknown: Bools, names: Sequence[str], *, has_ids: bool
) -> InputError:
    cell, (cells, _) = choice.cells[int(unknown.argmax())], table.distinct(choice)
    what = "neither of this row's items" if has_ids and len(names) == 2 else "none of this row's options"
    problem = f"{quoted(cell)} is {what}. Give {'its id, or ' if has_ids else ''}one of: {listed([*names, 'tie'])}."
    codes = [int(cell) for cell in cells if re.fullmatch("-?[0-9]", cell)]
    if len(names) == 2 and len(codes) == len(cells) > 3:
        return table.faults(choice, unknown, problem, " ", *_advice_on_ends(min(codes), max(codes)))
    if not has_ids and not are_anonymous(names) and all(cell.isdigit() for cell in cells) and len(cells) <= len(names):
        example = dict(zip(map(str, range(0 if "0" in cells else 1, len(names) + 1)), names, strict=False))
        remedy = " Or say what each code stands for, as in "
        return table.faults(choice, unknown, problem, remedy, Option("codes", example), ", if that is their order.")
    if not has_ids and len(cells) > len(names) and not cell.lstrip("-").isdigit():
        remedy = f" If it is an option with no metrics, add the column {quoted(f'av_{cell}')} with 1 in each row."
        return table.faults(choice, unknown, problem, remedy)
    if len(names) > 2 or len(cells) > 3:
        return table.faults(choice, unknown, problem)
    if "-1" in cells:
        meanings = {"1": 1, "0": 0, "-1": -1}
    else:  # 0 or no is the second side beside 1 or yes, and a tie beside 1 and 2
        in_order = sorted(cells, key=lambda code: (YES_NO.get(level_key(code)) == 0, code))
        meanings = dict(zip(in_order, (1, -1, 0), strict=False))
    remedy = f" Or give each code a grade, 1 where {names[0]} wins, as in "
    return table.faults(choice, unknown, problem, remedy, Option("grades", meanings), ".")


def _warn_if_one_side_only_ties(table: Table, winner: RawColumn, side: Ints) -> None:
    if len(side) < _ONE_SIDED or side.all() or not side.any() or len(cells := table.distinct(winner)[0]) != 2:
        return
    (wins, tie), sign = cells if side[0] else cells[::-1], int(np.sign(side.sum()))
    if abs(side.sum()) == np.count_nonzero(side):
        doubt = f"{table.source}, column {quoted(winner.name)}: the {'right' if sign > 0 else 'left'} side never wins."
        meanings = Option("grades", {wins: sign, tie: -sign})
        warn(doubt, f" If {quoted(tie)} means that it does, say so with ", meanings, ".")


def _warn_of_a_code(table: Table, column: RawColumn, grades: Ints) -> None:
    """Surveys write 9 or 99 for no answer, which would pass for the highest grade."""
    *lower, top = np.unique(np.abs(grades)).tolist()
    if top in (9, 98, 99) and any(lower) and top > 3 * lower[-1]:
        problem = f"the grade {top} lies far beyond the others. If it stands for no answer, remove the row."
        warn(*table.faults(column, np.abs(grades) == top, problem).parts)


def _warn_if_one_sided(table: Table, column: RawColumn, grades: Ints, *, in_words: bool) -> None:
    low, high = int(grades.min()), int(grades.max())
    if low < 0 < high or not grades.any() or (len(grades) < _ONE_SIDED and (in_words or high <= 3)):
        return
    doubt = f"{table.source}, column {quoted(column.name)}: the {'right' if high > 0 else 'left'} side never wins. "
    if in_words or low < 0 or low == high:
        warn(doubt, "If another column names the winner, give it with ", Option("roles", {"winner": "COLUMN"}), ".")
    elif high - low == 1:
        other = high if low else low
        meanings = Option("grades", {str(low + high - other): 1, str(other): -1})
        warn(doubt, f"If {other} means that it does, say so with ", meanings, ".")
    elif (low, high) == (0, 2):
        codes, scale = Option("grades", {"1": 1, "2": -1, "0": 0}), Option("grades", "0-2")
        warn(doubt, "If 2 means that it does, say so with ", codes, "; if 1 is a tie, with ", scale, ".")
    else:
        warn(doubt, *_advice_on_ends(low, high))


def _advice_on_ends(low: int, high: int) -> tuple[str | Option, ...]:
    remedy = "If the scale runs from one side to the other, give its ends, the left side's best last: "
    return remedy, Option("grades", f"{low}-{high}"), " or ", Option("grades", f"{high}-{low}"), "."

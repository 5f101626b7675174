"""Grades as signed whole numbers or as words. A positive grade says that the left item is better."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import TypeAlias

from pivotfit.errors import InputError, Option
from pivotfit.names import folded, listed, quoted
from pivotfit.tables.options import MAX_GRADE

Scale: TypeAlias = Sequence[str] | Mapping[str, int] | None

DEFAULT_SCALE = ("similar", "better", "far better")

_NEUTRAL = ("similar", "same", "equal", "tie", "draw")
_WHOLE_NUMBER = re.compile(r"([+-]?) ?0*([0-9]{1,18})(?:[.,]0*)?")
_ENDS = re.compile(r"(-?[0-9]{1,3}) ?(?:[-–:]|\.\.|to) ?(-?[0-9]{1,3})")
_HOW_TO_NAME = (
    'List the words from "no difference" upwards, as in same,better,much better; give each its grade, as in A=1,B=-1; '
    "or give the ends of a scale around a middle, as in 1-5."
)


class GradeParser:
    """Reads the grades of one scale."""

    def __init__(self, scale: Scale = None) -> None:
        self._own_scale = scale is not None
        named = _graded_words(DEFAULT_SCALE if scale is None else scale)
        self._grades = {_key(word): grade for word, grade in named.items()}
        self._expected = list(named)
        # Codes such as A and B, or 1 to 5, name a side. They cannot say by how much the other side won.
        self.names_margins = all(grade >= 0 or "worse" in _key(word).split() for word, grade in named.items())
        for word, grade in named.items():
            opposite = re.sub(r"\bbetter\b", "worse", _key(word))
            if opposite not in self._grades:
                self._grades[opposite] = -grade
                self._expected.append(opposite)
        if scale is None:
            self._grades |= dict.fromkeys(_NEUTRAL, 0) | {"much better": 2, "much worse": -2}
        # Where a scale renames numbers, as 1 to 5, any other number is off the scale.
        self._takes_numbers = all(_whole_number(key) is None for key in self._grades)

    def has(self, cell: object) -> bool:
        """Whether the scale itself names `cell`."""
        return _key(cell) in self._grades

    def is_word(self, cell: object) -> bool:
        return self._own_scale or _whole_number(_key(cell)) is None

    def parse(self, cell: object) -> int:
        """The grade in `cell`. The error's message continues a sentence that says where the cell is."""
        key = _key(cell)
        if key in self._grades:
            return self._grades[key]
        if self._takes_numbers and (number := _whole_number(key)) is not None:
            if abs(number) > MAX_GRADE:
                raise InputError(f"the grade {number} lies beyond the limit of ±{MAX_GRADE}. Use a coarser scale.")
            return number
        if self._takes_numbers and key[:1] in ("+", "-") and (word := key[1:].strip()) in self._grades:
            return self._grades[word] * (-1 if key[0] == "-" else 1)
        numbers = "a whole number or " if self._takes_numbers else ""
        problem = f"unknown grade {quoted(cell)}. Expected {numbers}one of: {listed(self._expected)} ("
        raise InputError(problem, Option("grades"), " names another scale).")


def scale_words(scale: Scale) -> tuple[str, ...]:
    """The words for grades 0, 1, 2 and so on; a grade that has none is given as its number."""
    named = _graded_words(DEFAULT_SCALE if scale is None else scale)
    if scale_ends(scale):
        top = max(named.values())
        return DEFAULT_SCALE[: top + 1] if top < 3 else ("similar", *(f"better by {k + 1}" for k in range(top)))
    words = {grade: word for word, grade in reversed(named.items())}
    return tuple(words.get(grade, str(grade)) for grade in range(max(map(abs, words)) + 1))


def scale_ends(scale: Scale) -> tuple[int, int] | None:
    """The ends of a scale such as "1-5": where the right item wins most clearly, and where the left one does."""
    text = scale[0] if isinstance(scale, list | tuple) and len(scale) == 1 else scale
    found = _ENDS.fullmatch(text.strip()) if isinstance(text, str) else None
    return (int(found[1]), int(found[2])) if found else None


def _around_middle(right: int, left: int) -> dict[str, int]:
    """The middle is a tie. A scale with an even number of points has none."""
    points = range(right, left + 1) if right < left else range(right, left - 1, -1)
    half = len(points) // 2
    grades = [grade for grade in range(-half, half + 1) if grade or len(points) % 2]
    return dict(zip(map(str, points), grades, strict=True))


def _key(cell: object) -> str:
    key = re.sub(r"(?<=[^\W\d])-(?=[^\W\d])", " ", folded(cell)).removeprefix("'").removesuffix(".").strip()
    key = re.sub("^[−–]", "-", key)
    return key if (number := _whole_number(key)) is None else str(number)


def _whole_number(key: str) -> int | None:
    found = _WHOLE_NUMBER.fullmatch(key)
    return int(found[1] + found[2]) if found else None


def _graded_words(scale: Sequence[str] | Mapping[str, int]) -> dict[str, int]:
    if ends := scale_ends(scale):
        scale = _around_middle(*ends)
    if not isinstance(scale, Iterable):
        raise InputError(Option("grades"), f" takes a list of words, or each word's grade, not {quoted(scale)}.")
    words = [str(word).strip() for word in (scale.split(",") if isinstance(scale, str) else scale)]
    keys = [_key(word) for word in words]
    if len(keys) < 2 or "" in keys or len(set(keys)) < len(keys):
        raise InputError(f"A scale needs two or more grades, all different, not: {listed(map(quoted, words))}.")
    grades = list(scale.values()) if isinstance(scale, Mapping) else _grades_by_order(keys)
    for word, grade in zip(words, grades, strict=True):
        if not isinstance(grade, Integral) or abs(grade) > MAX_GRADE:
            raise InputError(f"The grade of {quoted(word)} must be a whole number within ±{MAX_GRADE}, not {grade!r}.")
    return dict(zip(words, map(int, grades), strict=True))


def _grades_by_order(keys: Sequence[str]) -> list[int]:
    """A list starts at "no difference". One that runs from worse to better has that in its middle."""
    worse = [place for place, key in enumerate(keys) if "worse" in key.split()]
    if worse and len(keys) % 2 and worse == list(range(len(keys) // 2)):
        return [place - len(keys) // 2 for place in range(len(keys))]
    unclear = "better" in keys[0].split() or any(key in _NEUTRAL or _whole_number(key) is not None for key in keys[1:])
    if worse or unclear:
        raise InputError(f"The scale {listed(keys)} is ambiguous. {_HOW_TO_NAME}")
    return list(range(len(keys)))

"""Columns of words: which kind each is, and the position of each cell among its levels."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import polars as pl

from pivotfit.arrays import Bools, Floats
from pivotfit.errors import InputError, Option
from pivotfit.tables.cells.dates import DATE
from pivotfit.tables.cells.ids import as_text
from pivotfit.tables.cells.numbers import are_numbers
from pivotfit.tables.columns import Column
from pivotfit.tables.names import folded, listed, quoted
from pivotfit.tables.options import MAX_LEVELS
from pivotfit.tables.table import RawColumn, Table, warn

_NO_AND_YES = (("no", "yes"), ("false", "true"), ("n", "y"))
YES_NO = {word: value for pair in (*_NO_AND_YES, ("0", "1")) for value, word in enumerate(pair)}

UNORDERED = "unordered"
_SAMPLE = 1000  # cells that show whether a column holds numbers
_LONGEST_LEVEL = 60  # characters, on average
_FEW_NAMES = 8  # so many short names are a category even if none repeats, as in a table of a few bids
_REMARKS = re.compile(r"(remark|note|comment|memo)s?")
_AMOUNT = r"^(\p{Sc}|[A-Z]{3} )\s?[-+]?\d[\d.,]*$|^[-+]?\d[\d., ]*[\p{L}\p{Sc}°][\p{L}/²³.]*$"


def level_key(word: object) -> str:
    """What two spellings of one level share."""
    key = folded(unicodedata.normalize("NFKC", str(word))).removeprefix("'").removesuffix(".")
    return re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", key)


def is_unordered(levels: object) -> bool:
    word = levels[0] if isinstance(levels, list | tuple) and len(levels) == 1 else levels
    return isinstance(word, str) and folded(word) == UNORDERED


def declared(table: Table, raw: RawColumn, levels: object) -> Column:
    """A column with the levels that the user lists, or a category of its own values if they say "unordered"."""
    if not is_unordered(levels):
        return ordered(raw.name, levels)
    spellings = _spellings(as_text(raw.cells).filter(~raw.gaps))
    if len(spellings) > MAX_LEVELS:
        problem = f"{table.source}, column {quoted(raw.name)}: a category has at most {MAX_LEVELS} levels."
        raise InputError(problem, " Merge some, or take it out of ", Option("levels"), ".")
    return _category(raw.name, spellings)


def ordered(name: str, levels: object) -> Column:
    """A column with the levels that the user declared."""
    given = levels.split(",") if isinstance(levels, str) else levels
    in_order = isinstance(given, Sequence | np.ndarray | pl.Series) or hasattr(given, "tolist")
    words = tuple(str(level).strip() for level in given) if in_order else ()  # type: ignore[attr-defined]
    if not 2 <= len({*map(level_key, words)} - {""}) == len(words) <= MAX_LEVELS:
        wanted = f"a list of 2 to {MAX_LEVELS} different levels for {quoted(name)}, worst first, or {quoted(UNORDERED)}"
        raise InputError(Option("levels"), f" takes {wanted}, not {quoted(levels)}.")
    return Column(name, "ordered", words)


def column_of(table: Table, raw: RawColumn) -> Column:
    """What an undeclared column holds. Dates and free text are refused."""
    if raw.cells.dtype == pl.Boolean:
        return Column(raw.name, "yes_no", ("False", "True"))
    if not holds_words(raw):
        return Column(raw.name)
    cells = raw.cells.filter(~raw.gaps)
    spellings = _spellings(cells)
    if spellings.keys() <= YES_NO.keys() and not spellings.keys() <= {"n"}:
        seen = {YES_NO[level_key(word)]: word for word in cells.unique(maintain_order=True).reverse()}
        no, yes = next(pair for pair in _NO_AND_YES if spellings.keys() & pair)
        return Column(raw.name, "yes_no", (seen.get(0, no), seen.get(1, yes)))
    if kind := "free text" if _REMARKS.fullmatch(folded(raw.name)) else _not_a_category(cells, len(spellings)):
        remedy: list[str | Option] = ["Leave it out with ", Option("ignore", raw.name)]
        if kind == "free text" and 1 < len(spellings) <= MAX_LEVELS:
            remedy += [", or, if these are levels, list them worst first with ", Option("levels")]
        elif kind != "free text":
            remedy.append(", or write it as plain numbers")
        problem = f"this column holds {kind}, such as {quoted(cells[0])}. "
        raise table.fault(raw, int(raw.gaps.argmin()), problem, *remedy, ".")
    if len(spellings) == len(cells) > 1:
        doubt = f"{table.source}, column {quoted(raw.name)}: no word repeats, so this category can explain anything."
        warn(doubt, " If it only names the rows, leave it out with ", Option("ignore", raw.name), ".")
    _warn_of_slips(table, raw, spellings)
    return _category(raw.name, spellings)


def holds_words(raw: RawColumn) -> bool:
    """Whether most of the cells are not numbers, and nor are most of the different values."""
    if (
        raw.cells.dtype != pl.String
        or not raw.cells.drop_nulls().head(_SAMPLE).cast(pl.Float64, strict=False).has_nulls()
    ):
        return False
    cells = raw.cells.filter(~raw.gaps)
    sample = cells.gather_every(len(cells) // _SAMPLE + 1)
    return all(2 * are_numbers(part).sum() < len(part) for part in (sample, sample.unique()))


def holds_text(raw: RawColumn) -> bool:
    """Whether most of the first cells are not numbers, as in a column of names. Here NA is a name like any other."""
    cells = raw.cells.drop_nulls().head(100)
    return cells.dtype == pl.String and 2 * are_numbers(cells).sum() < len(cells)


def are_few(different: int, cells: int) -> bool:
    """Whether words repeat often enough to be a category. One that does not would give each row its own weight."""
    return different < cells and different <= min(max(5, 2 * cells / 3), MAX_LEVELS)


def positions(raw: RawColumn, column: Column) -> tuple[Floats, Bools]:
    """Each cell's position among the levels, or NaN; and which cells are words that are not among them."""
    places = YES_NO if column.kind == "yes_no" else {level_key(level): k for k, level in enumerate(column.levels)}
    text = as_text(raw.cells)
    known = {word: places[key] for word in text.drop_nulls().unique() if (key := level_key(word)) in places}
    values = text.replace_strict(known, default=None, return_dtype=pl.Float64).to_numpy()
    return values, np.isnan(values) & ~raw.gaps


def _spellings(cells: pl.Series) -> dict[str, str]:
    """The first spelling of each level, by its key."""
    return {level_key(word): word for word in cells.unique(maintain_order=True).head(_SAMPLE).reverse()}


def _category(name: str, spellings: dict[str, str]) -> Column:
    """Codes are in the order of their numbers."""
    keys = sorted(spellings, key=lambda key: key.zfill(20) if key.isdigit() else key)
    return Column(name, "category", tuple(spellings[key] for key in keys))


def _not_a_category(cells: pl.Series, different: int) -> str | None:
    sample = cells.head(_SAMPLE)
    if 2 * sample.str.contains(DATE).sum() > len(sample):
        return "dates or times"
    if 2 * sample.str.contains(_AMOUNT).sum() > len(sample) and different > min(5, len(cells) / 2):
        return "numbers with a unit"
    is_short = sample.str.len_chars().sum() <= _LONGEST_LEVEL * len(sample)
    if different <= _FEW_NAMES and sample.str.contains(r"^\S{1,20}( \S{1,20}){0,2}$").all():
        return None
    return None if is_short and are_few(different, len(cells)) else "free text"


def _warn_of_slips(table: Table, raw: RawColumn, spellings: dict[str, str]) -> None:
    """A level that only one row has, and that is nearly a common one, is probably mistyped."""
    lone = {level_key(word) for word in raw.cells.filter(raw.cells.is_unique()).drop_nulls()}
    common = {level_key(word) for word in raw.cells.filter(raw.cells.is_duplicated()).drop_nulls().unique()}
    slips = []
    for key in sorted(lone & spellings.keys() - common):
        is_marked_up = re.search(r"[<*\x00-\x1f]", spellings[key])
        is_numbered = re.search(r"\d$|\b\w$", key)  # "zone 1" and "type B" are meant to differ by one character
        close = get_close_matches(key, sorted(common & spellings.keys()), 1, 0.3 if is_marked_up else 0.8)
        if close and (is_marked_up or not is_numbered):
            slips.append(f"{quoted(spellings[key])} beside {quoted(spellings[close[0]])}")
    if slips:
        warn(f"{table.source}, column {quoted(raw.name)}: only one row has {listed(slips)}. Check the spelling.")

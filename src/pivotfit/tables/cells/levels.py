"""Columns of words: which kind each is, and the position of each cell among its levels."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import polars as pl

from pivotfit.arrays import Bools, Floats
from pivotfit.errors import InputError, Option
from pivotfit.names import folded, listed, quoted
from pivotfit.tables.cells.dates import DATE
from pivotfit.tables.cells.ids import as_text
from pivotfit.tables.cells.numbers import are_numbers
from pivotfit.tables.columns import Column
from pivotfit.tables.options import MAX_LEVELS
from pivotfit.tables.table import RawColumn, Table, warn

_NO_AND_YES = (("no", "yes"), ("false", "true"), ("n", "y"))
YES_NO = {word: value for pair in (*_NO_AND_YES, ("0", "1")) for value, word in enumerate(pair)}

UNORDERED = "unordered"
MANY_GAPS = 0.1  # a word such as NA in this share of the rows may well mean something
_SAMPLE = 1000  # cells that show whether a column holds numbers
_LONGEST_LEVEL = 60  # characters, on average
_FEW_NAMES = 8  # so many short names are a category even if none repeats, as in a table of a few bids
_REMARKS = re.compile(r"(remark|note|comment|memo)s?")
_AMOUNT = r"^(\p{Sc}|[A-Z]{3} )\s?[-+]?\d[\d.,]*$|^[-+]?\d[\d., ]*[\p{L}\p{Sc}°][\p{L}/²³.]*$"
_ORDINAL = r"^\d+(st|nd|rd|th)$"
_BAND = r"(?i)^([<>≤≥]=? ?\d+|\d+ ?\+|\d+ or (more|less|fewer)|\d+ ?[-–] ?\d+)$"
_FEW_BANDS = 12
_CODE = r"^[A-Z][A-Z0-9&/_-]{1,7}$"  # as EU and APAC are


def level_key(word: object) -> str:
    """What two spellings of one level share."""
    key = folded(unicodedata.normalize("NFKC", str(word))).removeprefix("'").removesuffix(".")
    return re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", key)


def is_unordered(levels: object) -> bool:
    word = levels[0] if isinstance(levels, list | tuple) and len(levels) == 1 else levels
    return isinstance(word, str) and folded(word) == UNORDERED


def declared(table: Table, raw: RawColumn, levels: object, most_levels: int = MAX_LEVELS) -> Column:
    """A column with the levels that the user lists, or a category of its own values if they say "unordered"."""
    if not is_unordered(levels):
        return ordered(raw.name, levels)
    text = as_text(raw.cells)
    spellings = _spellings(text.filter(_are_levels(raw) | (text == "NA").fill_null(False).to_numpy()), most_levels)
    if len(spellings) > most_levels:
        problem = f"{table.source}, column {quoted(raw.name)}: a category has at most {most_levels:,} levels."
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


def column_of(table: Table, raw: RawColumn, most_levels: int = MAX_LEVELS) -> Column:
    """What an undeclared column holds. Dates and free text are refused."""
    if raw.cells.dtype == pl.Boolean:
        return Column(raw.name, "yes_no", ("False", "True"))
    if not (holds_words(raw) or _holds_padded_codes(raw) or _holds_bands(raw)):
        return Column(raw.name)
    cells = raw.cells.filter(_are_levels(raw))
    spellings = _spellings(cells, most_levels)
    if spellings.keys() <= YES_NO.keys() and not spellings.keys() <= {"n"}:
        seen = {YES_NO[level_key(word)]: word for word in cells.unique(maintain_order=True).reverse()}
        no, yes = next(pair for pair in _NO_AND_YES if spellings.keys() & pair)
        return Column(raw.name, "yes_no", (seen.get(0, no), seen.get(1, yes)))
    words = raw.cells.filter(~raw.gaps)
    if kind := _not_a_category(raw.name, words, len(spellings), most_levels):
        remedy: list[str | Option] = ["Leave it out with ", Option("ignore", raw.name)]
        if 1 < len(spellings) <= most_levels:
            remedy += [", or, if these are levels, say ", Option("levels", {raw.name: UNORDERED})]
        if kind != "free text":
            remedy.append(", or merge the rare ones" if "limit" in kind else ", or write it as plain numbers")
        problem = f"this column holds {kind}, such as {quoted(words[0])}. "
        raise table.fault(raw, int(raw.gaps.argmin()), problem, *remedy, ".")
    if len(spellings) == len(cells) > 1:
        doubt = f"{table.source}, column {quoted(raw.name)}: no word repeats, so this category can explain anything."
        warn(doubt, " If it only names the rows, leave it out with ", Option("ignore", raw.name), ".")
    if len(spellings) <= MAX_LEVELS:  # among more, rare levels and near spellings are usual
        _warn_of_slips(table, raw, spellings)
    return _category(raw.name, spellings)


def gaps_among_words(raw: RawColumn) -> Bools:
    """The gaps, without NA where it is one code among others, as North America is beside EU and APAC."""
    if raw.cells.dtype != pl.String or not (is_na := raw.cells == "NA").any():
        return raw.gaps
    others = raw.cells.filter(~raw.gaps).unique()
    are_codes = 2 * others.str.contains(_CODE).sum() >= len(others) > 0 and not {*others} <= {
        "TRUE",
        "FALSE",
        "YES",
        "NO",
    }
    return raw.gaps & ~is_na.fill_null(False).to_numpy() if are_codes else raw.gaps


def _are_levels(raw: RawColumn) -> Bools:
    """The cells that are levels. A word for no value is one if many rows have it: they must not pass for another."""
    if raw.cells.dtype != pl.String or not raw.gaps.any():
        return ~raw.gaps
    counts = raw.cells.filter(raw.gaps).drop_nulls().rename("word").value_counts()
    common = [word for word, count in counts.rows() if count >= max(MANY_GAPS * len(raw.cells), 3)]
    return np.asarray(~gaps_among_words(raw) | raw.cells.is_in(common).fill_null(False).to_numpy())


def _holds_padded_codes(raw: RawColumn) -> bool:
    """Whether the cells are codes such as 01, 02 and 10. One 07 beside 5 and 12 does not make them so."""
    if raw.cells.dtype != pl.String or not (padded := raw.typed.str.contains(r"^0[0-9]+$")).any():
        return False
    cells, width = raw.cells.filter(~raw.gaps), raw.cells.filter(padded).str.len_chars().min()
    is_usual = padded.sum() >= MANY_GAPS * len(cells) or (cells.str.len_chars() >= width).all()
    return is_usual and cells.str.contains(r"^[0-9][0-9A-Za-z]*$|^[A-Za-z]+[0-9]+$").all()


def _holds_bands(raw: RawColumn) -> bool:
    """Whether the cells are a few counts and the bands that go on from them, such as 0, 1, 2 and 3+."""
    if raw.cells.dtype != pl.String or not (is_band := raw.cells.str.contains(_BAND)).any():
        return False
    others = raw.cells.filter(~raw.gaps & ~is_band.fill_null(False).to_numpy())
    return is_band.sum() >= 3 and others.n_unique() <= _FEW_BANDS and others.str.contains("^[0-9]+$").all()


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


def are_few(different: int, cells: int, most_levels: int = MAX_LEVELS) -> bool:
    """Whether words repeat often enough to be a category. One that does not would give each row its own weight."""
    return different < cells and different <= min(max(5, 2 * cells / 3), most_levels)


def places_of(column: Column) -> dict[str, int]:
    """Each level's position, by its key. The code 01 is also 1, as a spreadsheet or pandas leaves it."""
    if column.kind == "yes_no":
        return dict(YES_NO)
    places = {level_key(level): place for place, level in enumerate(column.levels)}
    return {key.lstrip("0") or "0": place for key, place in places.items() if key.isdigit()} | places


def positions(raw: RawColumn, column: Column) -> tuple[Floats, Bools]:
    """Each cell's position among the levels, or NaN; and which cells are words that are not among them."""
    places, text = places_of(column), as_text(raw.cells)
    known = {word: places[key] for word in text.drop_nulls().unique() if (key := level_key(word)) in places}
    values = text.replace_strict(known, default=None, return_dtype=pl.Float64).to_numpy()
    return values, np.isnan(values) & ~raw.gaps


def _spellings(cells: pl.Series, most_levels: int) -> dict[str, str]:
    """The first spelling of each level, by its key. Far beyond the limit on levels, the rest are not needed."""
    return {level_key(word): word for word in cells.unique(maintain_order=True).head(10 * most_levels).reverse()}


def _category(name: str, spellings: dict[str, str]) -> Column:
    """Codes are in the order of their numbers."""
    keys = sorted(spellings, key=lambda key: key.zfill(20) if key.isdigit() else key)
    return Column(name, "category", tuple(spellings[key] for key in keys))


def _not_a_category(name: str, cells: pl.Series, different: int, most_levels: int) -> str | None:
    """What the cells are, if they cannot be a category."""
    sample = cells.head(_SAMPLE)
    if _REMARKS.fullmatch(folded(name)):
        return "free text"
    if 2 * sample.str.contains(DATE).sum() > len(sample):
        return "dates or times"
    if _are_amounts(sample) and different > min(5, len(cells) / 2):
        return "numbers with a unit"
    if different <= _FEW_NAMES and sample.str.contains(r"^\S{1,20}( \S{1,20}){0,2}$").all():
        return None
    is_short = sample.str.len_chars().sum() <= _LONGEST_LEVEL * len(sample)
    if is_short and are_few(different, len(cells), most_levels):
        return None
    if is_short and are_few(count := cells.n_unique(), len(cells), len(cells)):
        return f"{count:,} different values, where the limit for a category is {most_levels:,}"
    return "codes that hardly repeat" if sample.str.contains("^[0-9]+$").all() else "free text"


def _are_amounts(cells: pl.Series) -> bool:
    """Whether most are numbers with a unit. Amounts share their units, which "1. Sales" and "2. Legal" do not."""
    amounts = cells.filter(cells.str.contains(_AMOUNT) & ~cells.str.contains(_ORDINAL))
    units = amounts.str.replace_all(r"[-+\d.,\s]", "")
    return 2 * len(amounts) > len(cells) and units.n_unique() <= max(1, amounts.n_unique() / 2)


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

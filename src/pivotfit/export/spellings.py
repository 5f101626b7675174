"""The spellings of a level that the table readers take for one, in forms that an ONNX graph can match."""

import re
import unicodedata

from pivotfit.storage.encoding import EncodedColumn
from pivotfit.tables.cells.levels import places_of
from pivotfit.tables.table import GAP_WORDS

_SPACE = r"[\s\x0b\x1c-\x1f\x{85}\pZ]"  # RE2's \s is narrower than Python's
_GAP = rf"[_{_SPACE[1:]}"
GAP_PATTERN = rf"{_SPACE}*({'|'.join(map(re.escape, GAP_WORDS))})?{_SPACE}*"

# What folding turns into these letters, besides their other case.
_FOLDED_FROM = {"ss": "ß", "fi": "ﬁ", "fl": "ﬂ", "ff": "ﬀ", "i̇": "İ", "2": "²", "3": "³", "o": "º", "a": "ª"}
_LETTERS = re.compile("|".join(_FOLDED_FROM) + "|.", re.DOTALL)


def pattern(keys: list[str]) -> str:
    """For RE2: any spelling of any of these keys."""
    return rf"(?i){_GAP}*'?({'|'.join(map(_spelt, keys))})\.?{_GAP}*"


def _spelt(key: str) -> str:
    whole_number = r"([.,]0+)?" if re.fullmatch(r"-?[0-9]+", key) else ""
    return "".join(map(_letter, _LETTERS.findall(key))) + whole_number


def _letter(letter: str) -> str:
    if letter == " ":
        return f"{_GAP}+"
    wide = "".join(chr(ord(each) + 0xFEE0) if "!" <= each <= "~" else each for each in letter)
    forms = dict.fromkeys([letter, unicodedata.normalize("NFD", letter), wide, _FOLDED_FROM.get(letter, letter)])
    return f"({'|'.join(''.join(map(_escaped, form)) for form in forms)})"


def _escaped(letter: str) -> str:
    return letter if letter.isalnum() else f"\\x{{{ord(letter):x}}}"


def usual_spellings(column: EncodedColumn) -> dict[str, int]:
    """The position of each level as written, and in the usual cases and with either separator."""
    keys = places_of(column.column())
    words = {key.replace(" ", separator): place for key, place in keys.items() for separator in " _"}
    words |= {f"{key}.0": place for key, place in keys.items() if key.isdigit()}
    cases = {case(word): place for case in (str.upper, str.title, str.capitalize, str) for word, place in words.items()}
    return cases | {own: at for at, level in enumerate(column.levels) for own in (level.replace(" ", "_"), level)}

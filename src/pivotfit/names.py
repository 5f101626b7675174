"""Match the names that people type, and repeat them in messages."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from pivotfit.errors import InputError

# What a terminal or a spreadsheet would obey: control characters other than tabs and line ends, and direction marks.
CONTROLS = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufffe\uffff"
# How text starts that a spreadsheet would run. In a CSV file, an apostrophe in front keeps it text.
FORMULA = r"'*\s*[=+@-]"


def folded(name: object) -> str:
    """`name` without what people vary: case, Unicode form, and spaces or underscores between words."""
    text = re.sub(f"^'({FORMULA})", r"\1", unicodedata.normalize("NFC", str(name)))
    return re.sub(r"[\s_]+", " ", text).strip().casefold()


def printable(text: object) -> str:
    """`text` on one line, with control and direction characters spelt out, so that nothing obeys them."""
    return re.sub(rf"[{CONTROLS}\t\n\r\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], str(text))


def shortened(text: object, length: int = 60) -> str:
    whole = printable(text)
    tail = (length - 1) // 3  # long ids often differ only at their ends
    return whole if len(whole) <= length else f"{whole[: length - 1 - tail]}…{whole[len(whole) - tail :]}"


def quoted(text: object) -> str:
    return f'"{shortened(text)}"'


def listed(names: Iterable[object], most: int = 12) -> str:
    every = list(names)
    shown = ", ".join(shortened(name) for name in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def match_name(name: object, names: Sequence[str], what: str) -> int:
    """The position of `name` among `names`; `what` says what they are, such as "metric"."""
    if name in names:
        return names.index(name)
    keys = [folded(other) for other in names]
    if folded(name) not in keys:
        raise InputError(f"There is no {what} named {quoted(name)}. Choose from: {listed(names)}.")
    return keys.index(folded(name))

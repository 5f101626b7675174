"""Options are spelt as their reader types them."""

from collections.abc import Callable
from typing import Any, TypeAlias

from pivotfit.errors import Words
from pivotfit.names import printable
from pivotfit.reports.document import Rerun
from pivotfit.reports.shared.cells import cell_text

Spelling: TypeAlias = Callable[[Any], str]  # it is given `Words` or a `Rerun`; `str` spells them for Python


def written(value: object, spelling: Spelling) -> str:
    """A text or a cell, on one line. Control characters are spelt out, so that nothing obeys them."""
    return printable(spelling(value) if isinstance(value, Words | Rerun) else cell_text(value))

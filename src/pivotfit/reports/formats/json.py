"""A document's data as standard JSON: arrays become lists, and a number that is not finite becomes null."""

import numpy as np
from pydantic_core import to_json

from pivotfit.errors import Words
from pivotfit.reports.document import Document, Rerun
from pivotfit.reports.formats.spelling import Spelling


def text(document: Document, spelling: Spelling) -> str:
    def spelt(value: object) -> object:
        if isinstance(value, dict):
            return {key: spelt(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return list(map(spelt, value))
        return spelling(value) if isinstance(value, Words | Rerun) else value

    return to_json(spelt(document.data()), indent=2, ensure_ascii=True, inf_nan_mode="null", fallback=_plain).decode()


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)

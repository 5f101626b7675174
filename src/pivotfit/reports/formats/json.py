"""A document's data as standard JSON: arrays become lists, and a number that is not finite becomes null."""

import numpy as np
from pydantic_core import to_json

from pivotfit.reports.document import Document, Rerun
from pivotfit.reports.formats.spelling import Spelling


def text(document: Document, spelling: Spelling) -> str:
    def plain(value: object) -> object:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        return spelling(value) if isinstance(value, Rerun) else str(value)

    return to_json(document.data(), indent=2, ensure_ascii=True, inf_nan_mode="null", fallback=plain).decode()

"""`pf.report`: any result as text, a page, tables or JSON."""

import json
import os
import shutil
import sys
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from pivotfit.errors import InputError
from pivotfit.files import write_text
from pivotfit.reports.document import Columns, Document, Rerun
from pivotfit.reports.formats.spelling import Spelling
from pivotfit.tables.writing import csv_text, write_table

# The module in subjects/ for each class of result. Classes are named and not imported, since some load numba.
_SUBJECT_OF = {
    "BaseEstimator": "estimators",
    "BestPlan": "plan",
    "Camps": "camps",
    "CandidatePlans": "candidate_plans",
    "CostPath": "cost_path",
    "Evaluation": "estimators",
    "Map": "map",
    "Objective": "objective",
    "Path": "path",
    "Predictions": "predictions",
}


def report(result: object, *rows: Any, **options: Any) -> "Report":
    """Describe a result as the commands do.

    Args:
        result: An objective, camps, a plan, a cost path, a path, a map, or a fitted estimator or pipeline.
        *rows: `X` and `y`, to judge an estimator, a path or a map on.
        **options: What the command takes for its report, such as `top`, or `level` and `prices_in` for an objective.

    Returns:
        A report to print, to show in a notebook or to save.
    """
    ours = (kind.__name__ for kind in type(result).__mro__ if kind.__module__.startswith(("pivotfit.", "sklearn.")))
    subject = next((_SUBJECT_OF[name] for name in ours if name in _SUBJECT_OF), None)
    if subject is None:
        raise InputError(f"There is no report of a {type(result).__name__}. Give a result of pivotfit.")
    return Report(import_module(f"pivotfit.reports.subjects.{subject}").describe(result, *rows, **options))


@dataclass(frozen=True, repr=False)
class Report:
    """What `report` returns. `str` gives its text, and a notebook shows its page."""

    document: Document
    spelling: Spelling = str

    def __str__(self) -> str:
        return self._text(None)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from pivotfit.reports.formats import html

        return str(html.fragment(self.document, self.spelling))

    def print(self) -> None:
        """Print the text. On a terminal it is styled, and folded to the window's width."""
        print(self._text(shutil.get_terminal_size().columns if sys.stdout.isatty() else None))

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`, in plain Python types."""
        return dict(json.loads(self.to_json()))

    def to_json(self) -> str:
        """`to_dict` as text. A number that is not finite is null."""
        from pivotfit.reports.formats.json import text

        return text(self.document, self.spelling)

    def to_html(self) -> str:
        """A whole page, which needs no other file."""
        from pivotfit.reports.formats import html

        return str(html.page(self.document, self.spelling))

    def to_csv(self) -> str:
        """The main table, with all its rows."""
        return csv_text(self._sheet(self._main_sheet()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page (.html), the JSON (.json), the text (.txt), or tables as `save_tables` does."""
        match Path(path).suffix.lower():
            case ".html" | ".htm":
                self.save_page(path)
            case ".json":
                write_text(path, self.to_json() + "\n")
            case ".txt":
                write_text(path, f"{self}\n")
            case ".xlsx" | ".csv" | ".tsv" | ".parquet":
                self.save_tables(path)
            case _:
                raise InputError(f"{path}: a report is saved as .html, .json, .txt, .xlsx, .csv, .tsv or .parquet.")

    def save_page(self, path: str | os.PathLike[str]) -> None:
        """Write the page, whatever the file's name."""
        write_text(path, self.to_html())

    def save_tables(self, path: str | os.PathLike[str]) -> None:
        """Write every table to a workbook (.xlsx), or the main one as .parquet, .tsv or else CSV."""
        main = self._main_sheet()
        names = self.document.sheets if Path(path).suffix.lower() == ".xlsx" else [main]
        sheets = {name: self._sheet(name) for name in names}
        write_table(Path(path), sheets[main], sheets)

    def spelt(self, spelling: Spelling) -> Self:
        """The same report, with the options in its advice written by this function, as the commands write flags."""
        return replace(self, spelling=spelling)

    def _text(self, width: int | None) -> str:
        from pivotfit.reports.formats import terminal

        return terminal.text(self.document, self.spelling, width)

    def _main_sheet(self) -> str:
        if not self.document.sheets:
            raise InputError("This report has no table to write. Save it as a page or as JSON.")
        return self.document.main_sheet or next(iter(self.document.sheets))

    def _sheet(self, name: str) -> Columns:
        return {
            heading: list(map(self.spelling, cells)) if len(cells) and isinstance(next(iter(cells)), Rerun) else cells
            for heading, cells in self.document.sheets[name]().items()
        }

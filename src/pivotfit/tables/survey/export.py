"""A survey's database as the two tables that `learn_objective` takes."""

import sqlite3
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pivotfit.errors import InputError
from pivotfit.files import expanded
from pivotfit.names import listed, match_name
from pivotfit.tables.columns import describe
from pivotfit.tables.declarations import KIND, MADE_UP, with_declarations
from pivotfit.tables.options import DEFAULTS, ReadOptions
from pivotfit.tables.panel import Comparisons, Items, read_comparisons, read_items
from pivotfit.tables.survey.content import Content
from pivotfit.tables.survey.database import Answer, is_survey, read_answers, read_content, snapshot


@dataclass(frozen=True)
class SurveyTables:
    source: str
    content: Content
    comparisons: pl.DataFrame  # expert, left, right, grade, answered_at
    left_out: tuple[str, ...]  # the experts whose answers are not among them

    @property
    def has_answers(self) -> bool:
        """Whether any count now, or may count again."""
        return bool(len(self.comparisons) or self.left_out)

    @property
    def items(self) -> pl.DataFrame:
        """The id, any labels and the metrics. Then come the columns that tell `read_items` the costs and the orders."""
        items = self.content.items.values()
        table: dict[str, list[Any]] = {"id": list(self.content.items)}
        if any(item.label for item in items):
            table["label"] = [item.label for item in items]
        metrics = self.content.as_items(self.source)
        table |= {name: metrics.cells(name) for name in metrics.names}
        mark = {KIND: [MADE_UP] * len(items)} if self.content.made_up else {}
        return pl.DataFrame(with_declarations(table, metrics.columns, metrics.costs) | mark)

    def panel(self, options: ReadOptions = DEFAULTS, items: Items | None = None) -> tuple[Items, Comparisons]:
        """The survey's items with the metrics that `options` keep, or else `items`, and the answers about them."""
        items = items or self.read(options)
        costs = [name for name in self.content.minimize if name in items.metrics]
        items = replace(items, costs=items.costs_with(costs))
        answers = read_comparisons(self.comparisons, items)
        rows = np.arange(len(answers.rows)) + 2  # as in the organiser's export, below its header
        notes = (f"The organiser left out the answers of {listed(self.left_out)}.",) if self.left_out else ()
        return items, replace(answers, source=self.source, rows=rows, scale=self.content.scale, notes=notes)

    def read(self, options: ReadOptions) -> Items:
        """The items, with the metrics and the levels that `options` give."""
        stored = self.content.as_items(self.source, self._kept(options))
        if not options.levels:
            return stored
        anew = read_items(self.items, ReadOptions(columns=stored.metrics, levels=options.levels))
        return replace(stored, columns=anew.columns, values=anew.values, notes=describe(anew.columns))

    def _kept(self, options: ReadOptions) -> list[str]:
        metrics = self.content.metrics
        named, ignored = (
            [metrics[match_name(name, metrics, "metric")] for name in names]
            for names in (options.columns, options.ignore)
        )
        return [name for name in named or metrics if name not in ignored]


def read_survey(source: Path | bytes) -> SurveyTables:
    """The items and the answers so far, from a database or its bytes. The survey may be running."""
    with snapshot(source) as database:
        return tables_of(database, "The survey" if isinstance(source, bytes) else str(source))


def tables_of(database: sqlite3.Connection, source: str) -> SurveyTables:
    answers = pl.DataFrame(read_answers(database), schema=Answer.__annotations__, orient="row")
    left_out = tuple(name for (name,) in database.execute("SELECT name FROM experts WHERE left_out"))
    return SurveyTables(source, read_content(database), answers, left_out)


def read_survey_panel(first: Any, second: Any, options: ReadOptions) -> tuple[Items, Comparisons]:
    """`read_panel`, where one of the two is a survey's database: alone, or after a table of items."""
    if second is not None and not is_survey(second):
        raise InputError(f"{first} is a survey, and has its own answers. Give it alone, or after a table of items.")
    survey = read_survey(expanded(first if second is None else second))
    options = replace(options, known=survey.content.columns)
    return survey.panel(options, None if is_survey(first) else read_items(first, options))

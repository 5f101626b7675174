"""Choose each expert's next question, and say what their page shows."""

from dataclasses import asdict
from math import comb
from threading import Lock
from typing import Any

import numpy as np

from pivotfit.errors import SolverError
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.questions.information_gain import QuestionChooser
from pivotfit.objective.terms import Terms
from pivotfit.survey.latest import Latest
from pivotfit.survey.made_up import trade_offs
from pivotfit.survey.store import History, Question, Store
from pivotfit.tables.survey.database import Answer

# How long an expert waits for a fit that includes their last answer, before the previous fit chooses the question.
_WAIT_FOR_REFIT = 0.2


class Interviewer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._ids = list(store.content.items)
        self._row = {item: row for row, item in enumerate(self._ids)}
        self._expert = {name: index for index, name in enumerate(store.tokens)}
        content = store.content
        items = content.as_items(str(store.path))
        terms = Terms.candidates(items, content.minimize)
        self._values, self._terms, self._criterion_of = items.values, terms.values(items), terms.metric_of
        self._pairs = trade_offs(content.columns, items.values, content.minimize) if content.made_up else None
        self._metrics = [
            asdict(column) | {"minimize": column.name in content.minimize, "low": values.min(), "high": values.max()}
            for column, values in zip(content.columns, items.values.T, strict=True)
        ]
        self._chooser = Latest(self._refit, self._fit([]))
        self._choosing = Lock()  # in turn is quicker than all at once, fighting for the interpreter

    def state(self, expert: str) -> dict[str, Any]:
        """All that this expert may see. It opens a question if there is none and a pair is left."""
        history = self._store.history(expert)
        while history.current is None and (pair := self._choose(expert, history)):
            self._store.ask(expert, *pair)
            history = self._store.history(expert)
        return {
            "expert": expert,
            **self.progress(history),
            "grades": self._store.content.scale,
            "metrics": self._metrics,
            "question": self._shown(history.current) if history.current else None,
            "last": history.last_reply.number if history.last_reply else None,
        }

    def progress(self, history: History) -> dict[str, int]:
        skipped = history.count("skipped")
        pairs = comb(len(self._ids), 2) if self._pairs is None else len(self._pairs)
        target = min(self._store.target, pairs - skipped)
        return {"answered": history.count("answered"), "skipped": skipped, "target": target}

    def _choose(self, expert: str, history: History) -> tuple[str, str] | None:
        self._chooser.refresh(self._store.revision, wait=_WAIT_FOR_REFIT)
        asked = [(self._row[question.left], self._row[question.right]) for question in history.questions]
        with self._choosing:
            pairs = self._chooser.value.choose(self._expert[expert], asked, 1, np.random.default_rng(), self._pairs)
        return next(((self._ids[left], self._ids[right]) for left, right in pairs), None)

    def _refit(self) -> QuestionChooser:
        try:
            return self._fit(self._store.answers())
        except SolverError:  # the previous fit still chooses sound questions
            return self._chooser.value

    def _fit(self, answers: list[Answer]) -> QuestionChooser:
        coded = [(self._expert[a.expert], self._row[a.left], self._row[a.right], a.grade) for a in answers]
        expert, left, right, grade = np.array(coded, dtype=np.int64).reshape(-1, 4).T
        evidence = Evidence(self._terms[left] - self._terms[right], expert, grade, len(self._expert))
        return QuestionChooser.from_answers(
            self._terms, self._criterion_of, evidence, len(self._store.content.scale) - 1
        )

    def _shown(self, question: Question) -> dict[str, Any]:
        left, right = self._card(question.left), self._card(question.right)
        return {"number": question.number, "left": left, "right": right, "made_up": self._store.content.made_up}

    def _card(self, name: str) -> dict[str, Any]:
        item, values = self._store.content.items[name], self._values[self._row[name]].tolist()
        return {
            "id": name,
            "label": item.label or name,
            "description": item.description,
            "picture": self._row[name] if item.picture else None,
            "values": values,
            "texts": [
                column.cell(value) if column.levels else item.typed.get(column.name)
                for column, value in zip(self._store.content.columns, values, strict=True)
            ],
        }

"""Choose each expert's next question, and say what their page shows."""

import hashlib
from dataclasses import asdict
from math import comb
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from pivotfit.errors import SolverError
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.questions.information_gain import QuestionChooser
from pivotfit.objective.terms import Terms
from pivotfit.survey.latest import Latest
from pivotfit.survey.made_up import trade_offs
from pivotfit.survey.store import History, Question, Store
from pivotfit.tables.survey.content import Content
from pivotfit.tables.survey.database import Answer

# How long an expert waits for a fit that includes their last answer, before the previous fit chooses the question.
_WAIT_FOR_REFIT = 0.2


class _Pool:
    """The items as arrays. There is a new pool whenever a plan joins."""

    def __init__(self, content: Content, source: str) -> None:
        items = content.as_items(source)
        terms = Terms.candidates(items, content.minimize)
        self.content, self.ids = content, list(content.items)
        self.row = {item: row for row, item in enumerate(self.ids)}
        self.values, self.terms, self.criterion_of = items.values, terms.values(items), terms.metric_of
        self.pairs = trade_offs(content.columns, items.values, content.minimize) if content.made_up else None
        self.metrics = [
            asdict(column) | {"minimize": column.name in content.minimize, "low": values.min(), "high": values.max()}
            for column, values in zip(content.columns, items.values.T, strict=True)
        ]


class _Fit(NamedTuple):
    pool: _Pool
    chooser: QuestionChooser


class Interviewer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._expert = {name: index for index, name in enumerate(store.tokens)}
        self._fits = Latest(self._refit, self._fit(_Pool(store.content, str(store.path)), []))
        self._choosing = Lock()  # in turn is quicker than all at once, fighting for the interpreter

    @property
    def pairs(self) -> int:
        """How many different questions there are for each expert."""
        made_up = self._fits.value.pool.pairs
        return comb(len(self._store.content.items), 2) if made_up is None else len(made_up)

    def state(self, expert: str) -> dict[str, Any]:
        """All that this expert may see. It opens a question if there is none and a pair is left."""
        history = self._store.history(expert)
        while history.current is None and (pair := self._choose(expert, history)):
            self._store.ask(expert, *pair)
            history = self._store.history(expert)
        pool = self._fits.value.pool
        return {
            "expert": expert,
            **self.progress(history),
            "grades": pool.content.scale,
            "metrics": pool.metrics,
            "question": self._shown(history.current, pool) if history.current else None,
            "last": history.last_reply.number if history.last_reply else None,
        }

    def progress(self, history: History) -> dict[str, int]:
        skipped = history.count("skipped")
        target = min(self._store.target, self.pairs - skipped)
        return {"answered": history.count("answered"), "skipped": skipped, "target": target}

    def _choose(self, expert: str, history: History) -> tuple[str, str] | None:
        self._fits.refresh(self._store.revision + len(self._store.content.items), wait=_WAIT_FOR_REFIT)
        pool, chooser = self._fits.value
        asked = [(pool.row[question.left], pool.row[question.right]) for question in history.questions]
        among = pool.pairs
        if (wanted := pool.row.get(self._store.wanted)) is not None and all(wanted not in pair for pair in asked):
            among = np.array([(wanted, other) for other in range(len(pool.ids)) if other != wanted])
        with self._choosing:
            pairs = chooser.choose(self._expert[expert], asked, 1, np.random.default_rng(), among)
        return next(((pool.ids[left], pool.ids[right]) for left, right in pairs), None)

    def _refit(self) -> _Fit:
        pool, content = self._fits.value.pool, self._store.content
        try:
            pool = pool if pool.content is content else _Pool(content, str(self._store.path))
            return self._fit(pool, self._store.answers())
        except SolverError:  # the previous fit still chooses sound questions
            return self._fits.value

    def _fit(self, pool: _Pool, answers: list[Answer]) -> _Fit:
        coded = [(self._expert[a.expert], pool.row[a.left], pool.row[a.right], a.grade) for a in answers]
        expert, left, right, grade = np.array(coded, dtype=np.int64).reshape(-1, 4).T
        evidence = Evidence(pool.terms[left] - pool.terms[right], expert, grade, len(self._expert))
        top_grade = len(pool.content.scale) - 1
        return _Fit(pool, QuestionChooser.from_answers(pool.terms, pool.criterion_of, evidence, top_grade))

    def _shown(self, question: Question, pool: _Pool) -> dict[str, Any]:
        return {
            "number": question.number,
            "left": self._card(question.left, pool),
            "right": self._card(question.right, pool),
            "made_up": pool.content.made_up,
            "undone": question.replied_at is not None,
        }

    def _card(self, name: str, pool: _Pool) -> dict[str, Any]:
        item, values = pool.content.items[name], pool.values[pool.row[name]].tolist()
        plan = self._store.plans.get(name)
        return {
            "id": name,
            "label": item.label or name,
            "description": item.description,
            "picture": picture_number(name) if item.picture or (plan and plan.picture) else None,
            "table": plan.table if plan else None,
            "values": values,
            "texts": [
                column.cell(value) if column.levels else item.typed.get(column.name)
                for column, value in zip(pool.content.columns, values, strict=True)
            ],
        }


def picture_number(item: str) -> int:
    """It comes from the id, so that an open page gets the same item's picture after any restart.

    Six bytes are as many as JavaScript holds exactly.
    """
    return int.from_bytes(hashlib.sha256(item.encode()).digest()[:6])

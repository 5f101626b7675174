"""The questions of a running survey. Every change is on disk before it is confirmed, and can safely be sent twice."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from pivotfit.errors import PivotfitError
from pivotfit.tables.survey.content import Content
from pivotfit.tables.survey.database import Answer, new_token, read_answers


class ConflictError(PivotfitError):
    """A request does not fit the stored questions, as when it comes from a second tab."""


class SupersededError(PivotfitError):
    """A later server has opened the database, perhaps with other items."""


class Question(NamedTuple):
    number: int
    left: str
    right: str
    status: str
    grade: int | None
    replied_at: str | None


@dataclass(frozen=True)
class History:
    """One expert's questions, oldest first, without the withdrawn ones."""

    questions: list[Question]

    def count(self, status: str) -> int:
        return sum(question.status == status for question in self.questions)

    @property
    def current(self) -> Question | None:
        """The newest open question. After an undo, the question that was on show waits its turn."""
        return next((question for question in reversed(self.questions) if question.status == "open"), None)

    @property
    def last_reply(self) -> Question | None:
        replied = [question for question in self.questions if question.status != "open"]
        return max(replied, key=lambda question: (question.replied_at, question.number), default=None)


class Store:
    """Threads may share it."""

    def __init__(self, path: Path, database: sqlite3.Connection, content: Content) -> None:
        self.path = path
        self.content = content
        self.organiser_token, self.target, self._start = database.execute(
            "SELECT organiser_token, target, starts FROM survey"
        ).fetchone()
        self.tokens: dict[str, str] = dict(database.execute("SELECT name, token FROM experts ORDER BY rowid"))
        self.left_out = {name for (name,) in database.execute("SELECT name FROM experts WHERE left_out")}
        self.revision = 0  # rises whenever the answers that count change
        self._database = database
        self._lock = Lock()

    def expert_with(self, token: str) -> str | None:
        return next((name for name, own in self.tokens.items() if _same(token, own)), None)

    def is_organisers(self, token: str) -> bool:
        return _same(token, self.organiser_token)

    def replace_token(self, expert: str) -> str:
        """The old link stops working at once. The expert's answers stay theirs."""
        token = new_token()
        with self._writing():
            self._database.execute("UPDATE experts SET token = ? WHERE name = ?", (token, expert))
        self.tokens[expert] = token
        return token

    def leave_out(self, expert: str, left_out: bool) -> None:
        """Keep an expert's answers from every fit and export, or count them again. None is erased."""
        with self._writing():
            self._database.execute("UPDATE experts SET left_out = ? WHERE name = ?", (left_out, expert))
        self.left_out = self.left_out | {expert} if left_out else self.left_out - {expert}
        self.revision += 1

    def answers(self) -> list[Answer]:
        with self._lock:
            return read_answers(self._database)

    def history(self, expert: str) -> History:
        with self._lock:
            return self._history(expert)

    def ask(self, expert: str, left: str, right: str) -> None:
        """Open a question, unless a simultaneous request has done so."""
        with self._writing():
            history = self._history(expert)
            if history.current is None and all({left, right} != {q.left, q.right} for q in history.questions):
                self._open(expert, left, right)

    def reply(self, expert: str, number: int, grade: int | None) -> None:
        """Answer an open question, or with no grade skip it."""
        status = "skipped" if grade is None else "answered"
        with self._writing():
            question = self._question(expert, number)
            if (question.status, question.grade) == (status, grade):
                return
            if question.status != "open":
                raise ConflictError("That question is no longer open, so this answer was not saved.")
            self._database.execute(
                "UPDATE questions SET status = ?, grade = ?, replied_at = strftime('%Y-%m-%dT%H:%M:%fZ') "
                "WHERE expert = ? AND number = ?",
                (status, grade, expert, number),
            )
            self.revision += grade is not None

    def undo(self, expert: str, number: int) -> None:
        """Ask the last question again, under a new number, so that a late copy of the old answer cannot land on it."""
        with self._writing():
            question = self._question(expert, number)
            if question.status in ("answered", "skipped"):
                if question != self._history(expert).last_reply:
                    raise ConflictError("You have answered more since, perhaps in another tab, so nothing was undone.")
                self._database.execute(
                    "UPDATE questions SET status = 'withdrawn', grade = NULL WHERE expert = ? AND number = ?",
                    (expert, number),
                )
                self._open(expert, question.left, question.right)
                self.revision += question.grade is not None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._lock, self._database:
            self._database.execute("BEGIN IMMEDIATE")
            if self._database.execute("SELECT starts FROM survey").fetchone() != (self._start,):
                raise SupersededError("This survey has moved to another address. Ask the organiser for your link.")
            yield

    def _history(self, expert: str) -> History:
        return History(self._select("expert = ? AND status != 'withdrawn' ORDER BY number", expert))

    def _question(self, expert: str, number: int) -> Question:
        found = self._select("expert = ? AND number = ?", expert, number)
        if not found:
            raise ConflictError("You were not asked that question.")
        return found[0]

    def _select(self, condition: str, *values: str | int) -> list[Question]:
        query = f"SELECT number, left_item, right_item, status, grade, replied_at FROM questions WHERE {condition}"
        return [Question(*row) for row in self._database.execute(query, values)]

    def _open(self, expert: str, left: str, right: str) -> None:
        self._database.execute(
            "INSERT INTO questions (expert, number, left_item, right_item, status) "
            "SELECT :expert, coalesce(max(number), 0) + 1, :left, :right, 'open' FROM questions WHERE expert = :expert",
            {"expert": expert, "left": left, "right": right},
        )


def _same(given: str, token: str) -> bool:
    """The time that this takes tells nothing about the token."""
    return given.isascii() and secrets.compare_digest(given, token)

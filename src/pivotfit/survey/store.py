"""The questions of a running survey. Every change is on disk before it is confirmed, and can safely be sent twice."""

import json
import logging
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from pivotfit.errors import PivotfitError
from pivotfit.planning.metrics import Picture, Plan
from pivotfit.planning.tables import json_text
from pivotfit.tables.survey.content import Content, Item
from pivotfit.tables.survey.database import APPLICATION_ID, Answer, new_token, read_answers, write_items

# Seconds to wait for another program's lock. Once it has outlasted that, requests do not each wait again in turn.
_PATIENCE, _PATIENCE_AFTER_FAULT = 2.0, 0.05

_log = logging.getLogger(__name__)


class ConflictError(PivotfitError):
    """A request does not fit the stored questions, as when it comes from a second tab."""


class SupersededError(PivotfitError):
    """A later server has opened the database, perhaps with other items."""


class StorageError(PivotfitError):
    """The database cannot be read or written. The message is for the organiser, and says what to do."""


class Question(NamedTuple):
    number: int
    left: str
    right: str
    status: str
    grade: int | None
    replied_at: str | None  # an open question has one if its reply was undone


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
        self.plans = {row[0]: _plan(*row) for row in database.execute("SELECT * FROM plans ORDER BY rowid")}
        self.wanted = ""  # the id of an item that each expert should be shown next, unless they have seen it
        self.revision = 0  # rises whenever the answers that count change
        self.fault: str | None = None  # why the last write failed, until one succeeds
        self._database = database
        self._file = path.absolute()  # the caller may change folder
        self._identity = self._file.stat()
        self._lock = Lock()
        self._closed = False

    def close(self) -> None:
        """From now on no thread uses the connection, so that its owner can close it."""
        with self._lock:
            self._closed = True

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

    def add_plan(self, plan: Plan, *, to_compare: bool = True) -> None:
        """Keep a plan, and make it an item too if it is `to_compare`. One that is known stays as experts saw it."""
        if plan.id in self.plans:
            return
        item = Item(plan.metrics, {}, f"Plan {len(self.content.items) + 1}", "", "")
        items = {plan.id: item} if to_compare and plan.id not in self.content.items else {}
        texts = map(json_text, (plan.metrics, plan.solution, plan.table))
        picture = plan.picture or (None, None)
        with self._writing():
            self._database.execute("INSERT INTO plans VALUES (?, ?, ?, ?, ?, ?)", (plan.id, *texts, *picture))
            write_items(self._database, items)
        self.plans = self.plans | {plan.id: plan}  # new mappings, since other threads go through the old ones
        self.content = replace(self.content, items={**self.content.items, **items})

    def answers(self) -> list[Answer]:
        with self._reading():
            return read_answers(self._database)

    def copy(self) -> bytes:
        """The whole database. This works even when its file has been deleted."""
        with self._reading(), self._database:
            self._database.execute("BEGIN")
            self._database.execute("SELECT * FROM survey").fetchall()  # `serialize` reports no lock
            return self._database.serialize()

    def check(self) -> None:
        """Raise what an answer would meet now."""
        with self._writing(checking=True):
            if self.fault:  # only a real write shows that a full disk has room again
                self._database.execute(f"PRAGMA application_id = {APPLICATION_ID}")

    def history(self, expert: str) -> History:
        with self._reading():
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
                self._open(expert, question.left, question.right, question.replied_at)
                self.revision += question.grade is not None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with self._lock:
            if self._closed:
                raise StorageError("The survey is closed.")
            try:
                patience = _PATIENCE_AFTER_FAULT if self.fault else _PATIENCE
                self._database.execute(f"PRAGMA busy_timeout = {1000 * patience:.0f}")
                yield
            except sqlite3.Error as error:
                raise self._failure(self._misplaced() or self._cause(error)) from error

    @contextmanager
    def _writing(self, *, checking: bool = False) -> Iterator[None]:
        with self._reading():
            if misplaced := self._misplaced():
                raise self._failure(misplaced)
            with self._database:
                self._database.execute("BEGIN EXCLUSIVE")
                if self._database.execute("SELECT starts FROM survey").fetchone() != (self._start,):
                    raise SupersededError("This survey has moved to another address. Ask the organiser for your link.")
                changes = self._database.total_changes
                yield
            if self.fault and (checking or self._database.total_changes > changes):
                self.fault = None
                _log.warning("Answers are being saved again.")

    def _misplaced(self) -> str | None:
        """An answer in a file that has lost its name would be gone at the next start."""
        if os.path.exists(self._file) and os.path.samestat(self._file.stat(), self._identity):  # noqa: PTH110
            return None
        return (
            f"{self.path} has been moved, deleted or replaced. Move it back, and the survey goes on; or start the "
            "survey again where the file is now. If it is lost, first download the database from the organiser's page."
        )

    def _cause(self, error: sqlite3.Error) -> str:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            return f"{self.path} is locked by another program. Close it there, and the survey goes on."
        return f"{self.path} cannot be written: {error}. Check the file, its folder and the space on its disk."

    def _failure(self, cause: str) -> StorageError:
        if cause != self.fault:
            _log.error("No answer can be saved. %s", cause)
        self.fault = cause
        return StorageError(cause)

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

    def _open(self, expert: str, left: str, right: str, replied_at: str | None = None) -> None:
        self._database.execute(
            "INSERT INTO questions (expert, number, left_item, right_item, status, replied_at) "
            "SELECT ?, coalesce(max(number), 0) + 1, ?, ?, 'open', ? FROM questions WHERE expert = ?",
            (expert, left, right, replied_at, expert),
        )


def _plan(name: str, metrics: str, solution: str, rows: str, picture_type: str, picture: bytes | None) -> Plan:
    shown = None if picture is None else Picture(picture_type, picture)
    return Plan(name, json.loads(metrics), json.loads(solution), table=json.loads(rows), picture=shown)


def _same(given: str, token: str) -> bool:
    """The time that this takes tells nothing about the token."""
    return given.isascii() and secrets.compare_digest(given, token)

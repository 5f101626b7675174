"""The survey's SQLite file: its schema, and how it is opened and read."""

import json
import os
import secrets
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from pivotfit.errors import InputError
from pivotfit.files import expanded
from pivotfit.tables.columns import Column
from pivotfit.tables.survey.content import Content, Item

APPLICATION_ID = int.from_bytes(b"pivf")
_TOKEN_BYTES = 20

# Each script takes a file to the next version of the format, and a new file goes through them all.
_VERSION_1 = f"""
PRAGMA application_id = {APPLICATION_ID};
CREATE TABLE survey (
    organiser_token TEXT NOT NULL,
    target INTEGER NOT NULL,  -- the answers asked of each expert
    starts INTEGER NOT NULL  -- how often a server has opened this file, of which only the latest may write
);
CREATE TABLE grades (grade INTEGER PRIMARY KEY, word TEXT NOT NULL);
CREATE TABLE metrics (position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, minimize INTEGER NOT NULL);
CREATE TABLE items (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    metrics TEXT NOT NULL,  -- a JSON object of the values
    label TEXT NOT NULL,
    description TEXT NOT NULL,
    picture TEXT NOT NULL
);
CREATE TABLE experts (name TEXT PRIMARY KEY NOT NULL, token TEXT NOT NULL UNIQUE);
CREATE TABLE questions (
    expert TEXT NOT NULL REFERENCES experts,
    number INTEGER NOT NULL,  -- from 1 for each expert, and never used again
    left_item TEXT NOT NULL,
    right_item TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('open', 'answered', 'skipped', 'withdrawn')),
    grade INTEGER CHECK ((grade IS NOT NULL) = (status = 'answered')),  -- positive if the left item is better
    replied_at TEXT,  -- ISO 8601, in UTC
    PRIMARY KEY (expert, number)
);
"""
_VERSION_2 = """
ALTER TABLE survey ADD made_up INTEGER NOT NULL DEFAULT 0;
ALTER TABLE metrics ADD kind TEXT NOT NULL DEFAULT 'number';
ALTER TABLE metrics ADD levels TEXT NOT NULL DEFAULT '[]';
ALTER TABLE items ADD typed TEXT NOT NULL DEFAULT '{}';
ALTER TABLE experts ADD left_out INTEGER NOT NULL DEFAULT 0;
"""
_VERSION_3 = """
CREATE TABLE plans (  -- what an optimiser has made. A plan that the experts are shown is also in `items`.
    id TEXT PRIMARY KEY NOT NULL,
    metrics TEXT NOT NULL,  -- a JSON object of the values
    solution TEXT NOT NULL,  -- a JSON object
    rows TEXT NOT NULL,  -- the plan as a table: a JSON list of rows of text with the header first, or null
    picture_type TEXT,
    picture BLOB
);
"""
_VERSIONS = _VERSION_1, _VERSION_2, _VERSION_3


class Answer(NamedTuple):
    expert: str
    left: str
    right: str
    grade: int
    answered_at: str


def is_survey(source: object) -> bool:
    """Whether `source` is the path of an SQLite file, and so no table."""
    if not isinstance(source, str | os.PathLike) or not (path := expanded(source)).is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


@contextmanager
def connect(path: Path, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    """Open a survey of this version or an earlier one. With `create`, a missing or empty file will do.

    The journal is SQLite's default and not a write-ahead log, so a copy of the one file holds every answer.
    Even a reader opens it for writing where it may, to roll back what a killed server left half done.
    """
    if create and not path.exists():
        path.touch(mode=0o600)  # it holds the links
    is_new = not path.stat().st_size
    try:
        # By its path and not by a URI, in which SQLite refuses the server of a network drive.
        with closing(sqlite3.connect(path.absolute(), isolation_level=None, check_same_thread=False)) as database:
            database.execute("PRAGMA synchronous = EXTRA")
            if not (create and is_new):
                _check_format(database, path)
            yield database
    except (sqlite3.Error, json.JSONDecodeError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(f"{path} is locked by another program. Close it there, and try again.") from error
        raise InputError(f"{path} cannot be used as a survey's database: {error}. Check the file.") from error


@contextmanager
def snapshot(source: Path | bytes) -> Iterator[sqlite3.Connection]:
    """A copy in memory, in today's format, of a file or its bytes. The file is left as it is, and may be in use."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
        if isinstance(source, bytes):
            copy.deserialize(source)
            yield copy
            return
        with connect(source) as database:
            database.backup(copy)
            upgrade(copy)
            yield copy


def upgrade(database: sqlite3.Connection) -> None:
    """Bring the file to today's format, as part of any transaction that is open."""
    for version in range(_version(database), len(_VERSIONS)):
        for statement in _VERSIONS[version].split(";\n"):  # `executescript` would commit
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {version + 1}")


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
        raise InputError(f"{path} is not the database of a pivotfit survey. Check the name.")
    if (version := _version(database)) > len(_VERSIONS):
        raise InputError(
            f"{path} is in survey format {version}, but this pivotfit reads up to {len(_VERSIONS)}. Upgrade pivotfit."
        )


def new_token() -> str:
    return secrets.token_hex(_TOKEN_BYTES)  # a mail program may cut a final - or _ off a link


def read_content(database: sqlite3.Connection) -> Content:
    metrics = database.execute("SELECT name, kind, levels, minimize FROM metrics ORDER BY position").fetchall()
    items = database.execute("SELECT id, metrics, typed, label, description, picture FROM items ORDER BY position")
    return Content(
        items={name: Item(json.loads(values), json.loads(typed), *texts) for name, values, typed, *texts in items},
        columns=tuple(Column(name, kind, tuple(json.loads(levels))) for name, kind, levels, _ in metrics),
        minimize=tuple(name for name, *_, minimize in metrics if minimize),
        scale=tuple(word for (word,) in database.execute("SELECT word FROM grades ORDER BY grade")),
        made_up=database.execute("SELECT made_up FROM survey").fetchone() == (1,),
    )


def write_content(database: sqlite3.Connection, content: Content) -> None:
    for table in ("grades", "metrics", "items"):
        database.execute(f"DELETE FROM {table}")
    database.execute("UPDATE survey SET made_up = ?", (content.made_up,))
    database.executemany("INSERT INTO grades VALUES (?, ?)", enumerate(content.scale))
    database.executemany(
        "INSERT INTO metrics (name, minimize, kind, levels) VALUES (?, ?, ?, ?)",
        ((each.name, each.name in content.minimize, each.kind, json.dumps(each.levels)) for each in content.columns),
    )
    write_items(database, content.items)


def write_items(database: sqlite3.Connection, items: Mapping[str, Item]) -> None:
    database.executemany(
        "INSERT INTO items (id, metrics, typed, label, description, picture) VALUES (?, ?, ?, ?, ?, ?)",
        (
            (name, json.dumps(item.values), json.dumps(item.typed), item.label, item.description, item.picture)
            for name, item in items.items()
        ),
    )


def read_answers(database: sqlite3.Connection) -> list[Answer]:
    """Those that count, in the order given: not skipped, not undone, and not by an expert who is left out."""
    rows = database.execute(
        "SELECT expert, left_item, right_item, grade, replied_at FROM questions WHERE status = 'answered' "
        "AND expert NOT IN (SELECT name FROM experts WHERE left_out) ORDER BY replied_at, rowid"
    )
    return [Answer(*row) for row in rows]

"""A database that is locked, moved or deleted takes no answer, and everyone is told."""

import signal
import sqlite3
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect

from pivotfit.tables.survey.export import read_survey


@contextmanager
def locked(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        for statement in statements:
            other.execute(statement).fetchall()
        yield


@contextmanager
def moved(path, replacement=None):
    away = path.rename(path.with_name("away.db"))
    if replacement:
        path.write_bytes(away.read_bytes())
    yield
    away.replace(path)


@pytest.mark.parametrize(
    ("trouble", "arguments", "cause"),
    [
        (locked, ["BEGIN EXCLUSIVE"], "locked by another program"),
        (locked, ["BEGIN IMMEDIATE"], "locked by another program"),
        (locked, ["BEGIN", "SELECT * FROM survey"], "locked by another program"),
        (moved, [], "moved, deleted or replaced"),
        (moved, ["by a copy"], "moved, deleted or replaced"),
    ],
)
def test_no_answer_is_confirmed_until_the_database_is_back(serve, caplog, trouble, arguments, cause):
    survey = serve(experts="e1", minimize="cost")
    saved = survey.answer("e1", 1)
    with trouble(survey.folder / "survey.db", *arguments):
        for _ in range(2):
            reply = survey.post("e1", "answer", question=2, grade=1)
            assert reply.status_code == 503
            assert reply.json()["detail"].startswith("Your answer was not saved")
            assert "survey.db" not in reply.text
        assert cause in survey.get("organiser").json()["fault"]
    assert survey.get("organiser").json()["fault"] is None
    assert survey.exported() == saved
    assert survey.post("e1", "answer", question=2, grade=1).json()["answered"] == 2
    assert [cause in message for message in caplog.messages] == [True, False]


@pytest.mark.slow
def test_a_deleted_database_can_be_downloaded_and_taken_up_again(page, start, tmp_path):
    survey = start("--expert", "e1", "--minimize", "cost")
    saved = survey.answer("e1", 2)
    page.goto(survey.links["e1"])
    expect(page.locator("#count")).to_have_text("2 of 50")
    (tmp_path / "survey.db").unlink()
    page.keyboard.press("2")
    expect(page.get_by_role("alert")).to_contain_text("Your answer was not saved")

    organiser = page.context.new_page()
    organiser.goto(survey.links["organiser"])
    expect(organiser.get_by_role("alert")).to_contain_text("survey.db has been moved, deleted or replaced")
    with organiser.expect_download() as download:
        organiser.get_by_role("link", name="Download the database").click()
    download.value.save_as(tmp_path / "rescued.db")
    assert survey.exported() == read_survey(tmp_path / "rescued.db").comparisons.drop("answered_at").rows() == saved
    log = survey.stop(signal.SIGINT)
    assert log.count("No answer can be saved") == 1
    assert "Traceback" not in log

    start("--db", "rescued.db", "--port", survey.port)
    expect(page.locator("#count")).to_have_text("3 of 50")

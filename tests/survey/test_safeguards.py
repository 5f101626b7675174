"""No answer is lost or given by accident, and the organiser stays in charge of the links."""

import asyncio
import json
import mimetypes
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import httpx
import pytest
from playwright.sync_api import expect

import pivotfit as pf
from pivotfit.survey.app import create_app
from pivotfit.survey.opening import SurveyOptions, open_survey
from pivotfit.tables.panel import read_items
from pivotfit.tables.survey.export import read_survey

SAMPLES = Path(__file__).parents[1] / "samples"
ITEMS = {"id": ["a", "b", "c"], "cost": [1.5, 2, 3], "quality": [5, 4, 6]}


def shows(page, count):
    expect(page.locator("#count")).to_have_text(count)


@pytest.mark.slow
def test_undo_past_the_target_shows_the_question_again(page, survey, expert):
    name = expert()
    answers = survey.answer(name, 5)
    page.goto(survey.links[name])
    shows(page, "5 answered")
    page.keyboard.press("u")
    shows(page, "4 answered")
    expect(page.locator("#cards h2")).to_have_text(list(answers[-1][1:3]), use_inner_text=True)
    expect(page.locator("#cards")).to_be_visible()


def test_a_stale_tab_cannot_undo_an_older_answer(survey, expert):
    name = expert()
    answers = survey.answer(name, 2)
    assert survey.post(name, "undo", question=1).status_code == 409
    assert survey.exported(name) == answers


@pytest.mark.slow
def test_space_after_enter_answers_nothing(page, survey, expert):
    name = expert()
    page.goto(survey.links[name])
    shows(page, "0 of 3")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    shows(page, "1 of 3")
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    page.keyboard.press("5")  # ignored, had either of those begun to answer
    shows(page, "2 of 3")
    assert [answer[3] for answer in survey.exported(name)] == [1, -2]


@pytest.mark.slow
def test_the_organiser_replaces_a_link_and_leaves_an_expert_out(page, survey, expert):
    name = expert()
    answers, old = survey.answer(name, 2), survey.links[name]
    page.goto(survey.links["organiser"])
    page.get_by_text("Replace a link, or").click()
    page.get_by_label("Expert").select_option(name)
    page.get_by_role("button", name="Replace the link").click()
    survey.links[name] = page.locator("#managed code").inner_text()
    assert survey.client.get(f"{old}/state").status_code == 404
    assert survey.get(name).json()["answered"] == 2

    page.get_by_role("button", name="Leave their answers out").dblclick(delay=60)
    expect(page.get_by_role("row", name=f"{name} left out")).to_be_visible()
    assert survey.exported(name) == []
    assert read_survey(survey.folder / "survey.db").left_out == (name,)
    page.get_by_role("button", name="Count their answers again").click()
    expect(page.get_by_role("button", name="Leave their answers out")).to_be_visible()
    assert survey.exported(name) == answers
    assert survey.post(name, "new-link", expert=name).status_code == 404
    assert survey.post("organiser", "new-link", expert="nobody").status_code == 422


@pytest.mark.slow
def test_the_pages_work_behind_a_proxy_with_a_prefix(page, survey, expert):
    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/panel/one/"):
                return self.send_error(404)
            reply = httpx.request(
                self.command,
                f"http://127.0.0.1:{survey.port}{self.path.removeprefix('/panel/one')}",
                content=self.rfile.read(int(self.headers.get("Content-Length", 0))),
                headers={"Content-Type": "application/json"},
                trust_env=False,
                timeout=60,
            )
            self.send_response(reply.status_code)
            for header in reply.headers.items():
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(reply.content)

        do_POST = do_GET

    name = expert()
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        Thread(target=proxy.serve_forever, daemon=True).start()
        prefix = f"http://127.0.0.1:{proxy.server_port}/panel/one"
        page.goto(f"{prefix}{httpx.URL(survey.links[name]).path}/")  # with a slash added, as people do
        shows(page, "0 of 3")
        page.keyboard.press("2")
        shows(page, "1 of 3")
        page.goto(prefix + httpx.URL(survey.links["organiser"]).path)
        page.get_by_text("Replace a link, or").click()
        page.get_by_label("Expert").select_option(name)
        page.get_by_role("button", name="Replace the link").click()
        expect(page.locator("#managed code")).to_contain_text(f"{prefix}/expert/")
        page.goto("about:blank")
        proxy.shutdown()


def restart(path, items=ITEMS, **options):
    return open_survey(path, items and read_items(items), SurveyOptions(**{"experts": ["e1"]} | options))


def test_adding_an_item_keeps_the_answer_in_flight(tmp_path):
    with restart(tmp_path / "s.db") as store:
        store.ask("e1", "a", "b")
    with restart(store.path, {"id": ["d", "a", "b"], "cost": [9, 1.5, 2], "quality": [1, 5, 4]}) as store:
        store.reply("e1", 1, 2)
        assert [answer[:4] for answer in store.answers()] == [("e1", "a", "b", 2)]


def test_any_link_can_be_replaced_at_the_start(tmp_path):
    with restart(tmp_path / "s.db", experts=["e1", "e2"]) as before:
        pass
    with restart(before.path, new_links=["E2", "organiser"]) as after:
        assert after.tokens["e1"] == before.tokens["e1"]
        assert after.expert_with(before.tokens["e2"]) is None
        assert not after.is_organisers(before.organiser_token)


def test_scripts_are_scripts_whatever_the_system_says(tmp_path, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    with restart(tmp_path / "s.db") as store, ThreadPoolExecutor(1) as apart:  # Playwright has this thread's event loop
        client = httpx.AsyncClient(transport=httpx.ASGITransport(create_app(store, {})))
        reply = apart.submit(asyncio.run, client.get("http://127.0.0.1/static/expert.js")).result()
    assert reply.headers["Content-Type"].startswith("text/javascript")


def test_the_database_is_opened_by_its_path(tmp_path):
    """A URI fails on a network drive, whose path starts with two slashes."""
    with restart(Path(f"/{tmp_path}", "50% of #1?.db")) as store:
        assert read_survey(store.path).items["id"].to_list() == ITEMS["id"]


def test_more_costs_are_added_to_the_stored_ones(run):
    learned = run("learn", SAMPLES / "survey-v1.db", "--minimize", "speed", "--json", "--no-trust")
    assert json.loads(learned.out)["minimize"] == ["cost", "speed"]


def test_format_1_is_only_upgraded_by_a_start_that_succeeds(tmp_path):
    path = shutil.copyfile(SAMPLES / "survey-v1.db", tmp_path / "s.db")
    before = read_survey(path)
    with pytest.raises(pf.InputError, match="change their meaning"):
        restart(path).__enter__()
    assert path.read_bytes() == (SAMPLES / "survey-v1.db").read_bytes()
    with restart(path, None):
        pass
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (3,)
    after = read_survey(path)
    assert (after.content, after.comparisons.rows()) == (before.content, before.comparisons.rows())


def test_the_sample_of_format_2_is_read():
    survey = read_survey(SAMPLES / "survey-v2.db")
    assert [column.kind for column in survey.content.columns] == ["number", "ordered", "category", "yes_no"]
    assert (len(survey.comparisons), survey.left_out, survey.content.minimize) == (30, ("e2",), ("price",))
    assert survey.content.items["bid1"].typed == {"price": "$1,150"}
    assert pf.learn_objective(*survey.panel()).ranking[0][0] == "bid6"

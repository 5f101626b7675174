import html
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

import pivotfit as pf
from pivotfit.tables.survey.export import read_survey


def pair(question):
    return question["left"]["id"], question["right"]["id"]


def test_it_listens_on_loopback_and_every_link_is_its_own(survey):
    assert all(link.startswith("http://127.0.0.1:") for link in survey.links.values())
    tokens = {link.rsplit("/", 1)[1] for link in survey.links.values()}
    assert len(tokens) == 41
    assert {len(bytes.fromhex(token)) for token in tokens} == {20}


def test_a_reload_shows_the_same_question(survey, expert):
    name = expert()
    with ThreadPoolExecutor(4) as tabs:
        first, *others = tabs.map(lambda _: survey.get(name).json(), range(4))
    assert others == [first] * 3
    assert set(first) == {"expert", "answered", "skipped", "target", "grades", "metrics", "question", "last"}


def test_a_retry_counts_once(survey, expert):
    name = expert()
    question = survey.get(name).json()["question"]
    with ThreadPoolExecutor(4) as clicks:
        replies = list(clicks.map(lambda _: survey.post(name, "answer", question=1, grade=0), range(4)))
    assert {(reply.json()["answered"], reply.json()["question"]["number"]) for reply in replies} == {(1, 2)}
    assert survey.post(name, "answer", question=1, grade=1).status_code == 409
    assert survey.exported(name) == [(name, *pair(question), 0)]


def test_undo_goes_back_one_step_however_often_it_is_sent(survey, expert):
    name = expert()
    first, second = survey.answer(name, 2)
    waiting = survey.get(name).json()["question"]
    for _ in range(2):
        state = survey.post(name, "undo", question=2).json()
        assert (state["answered"], state["last"], pair(state["question"])) == (1, 1, second[1:3])
    assert survey.post(name, "answer", question=2, grade=second[3]).status_code == 409  # a late copy
    assert survey.exported(name) == [first]
    assert survey.answer(name, 1) == [second]
    assert survey.get(name).json()["question"] == waiting


def test_a_skip_is_no_answer_and_can_be_undone(survey, expert):
    name = expert()
    question = survey.get(name).json()["question"]
    state = survey.post(name, "skip", question=1).json()
    assert (state["answered"], state["skipped"], survey.exported(name)) == (0, 1, [])
    assert set(pair(state["question"])) != set(pair(question))
    assert pair(survey.post(name, "undo", question=1).json()["question"]) == pair(question)


def test_a_wrong_token_gets_404(survey):
    own, organiser = survey.links["e1"], survey.links["organiser"]
    wrong = own[:-1] + ("0" if own[-1] != "0" else "1")
    for link in (
        wrong,
        own[:-1],
        own + "é",
        own.replace("/expert/", "/organiser/"),
        organiser.replace("organiser", "expert"),
    ):
        for route in ("", "/state", "/comparisons.csv", "/items.csv", "/other.csv", "/pictures/0"):
            assert survey.client.get(link + route).status_code == 404
        for route in ("/answer", "/skip", "/undo"):
            assert survey.client.post(link + route, json={"question": 1, "grade": 1}).status_code == 404
            assert (
                survey.client.post(link + route, content="{", headers={"Content-Type": "application/json"}).status_code
                == 404
            )
    for route in ("", "docs", "openapi.json"):
        assert survey.client.get(f"http://127.0.0.1:{survey.port}/{route}").status_code == 404


def test_one_expert_cannot_answer_as_another(survey, expert):
    one, other = expert(), expert()
    before = survey.get(other).json()
    assert survey.post(one, "answer", question=1, grade=1).status_code == 409
    assert survey.post(one, "answer", question=1, grade=1, expert=other).status_code == 422
    survey.answer(one, 1)
    assert survey.get(other).json() == before
    assert survey.get(one, "comparisons.csv").status_code == 404


def test_malformed_and_oversized_requests_store_nothing(survey, expert):
    name = expert()
    survey.get(name)

    def status(content):
        link = f"{survey.links[name]}/answer"
        return survey.client.post(link, content=content, headers={"Content-Type": "application/json"}).status_code

    for grade in ("3", "-3", "1.5", '"1"', "true", "null", "NaN", ""):
        assert status(f'{{"question": 1, "grade": {grade}}}') == 422
    assert status(f'{{"question": {10**30}, "grade": 1}}') == 422
    padded = b'{"question": 1, "grade": 1' + b" " * 5000 + b"}"
    assert status(padded) == 413
    assert status(iter([padded[:3000], padded[3000:]])) == 413  # with no length declared
    assert survey.exported(name) == []


def test_no_reply_is_cached_or_names_its_link_to_others(survey):
    for reply in (survey.client.get(survey.links["e1"]), survey.get("organiser", "items.csv"), survey.get("e1", "x")):
        assert reply.headers["Referrer-Policy"] == "no-referrer"
        assert reply.headers["Cache-Control"] == "no-store"
        assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'")


@pytest.mark.slow
def test_twenty_experts_at_once_lose_no_answer(serve):
    names = [f"e{k}" for k in range(20)]
    survey = serve(experts=names, minimize="cost", questions=3)
    survey.get("organiser")  # starts a refit
    with ThreadPoolExecutor(20) as panel:
        confirmed = list(panel.map(lambda name: survey.answer(name, 8), names))
    for name, answers in zip(names, confirmed, strict=True):
        assert survey.exported(name) == answers
        assert len({frozenset(answer[1:3]) for answer in answers}) == 8
    assert 50 < sum(int(left[1:]) < int(right[1:]) for answers in confirmed for _, left, right, _ in answers) < 110

    state = survey.results()
    assert state["fit"]["answers"] == sum(row["answered"] for row in state["experts"]) == len(survey.exported())
    (survey.folder / "objective.json").write_bytes(survey.get("organiser", "objective.json").content)
    shown = pf.load(survey.folder / "objective.json")
    assert list(shown.weights.values()) == pytest.approx([0.5, 0.3, 0.2], abs=0.05)
    assert all(low <= shown.weights[name] <= high for name, (low, high) in shown.intervals().items())

    tables = read_survey(survey.folder / "survey.db")
    for table in ("items", "comparisons"):
        (survey.folder / f"exported-{table}.csv").write_bytes(survey.get("organiser", f"{table}.csv").content)
    direct = pf.learn_objective(*tables.panel())
    exported = pf.learn_objective(survey.folder / "exported-items.csv", survey.folder / "exported-comparisons.csv")
    assert exported.weights == pytest.approx(direct.weights)
    assert f'"{direct.ranking[0][0]}" ranks first' in html.unescape(state["fit"]["html"])


@pytest.mark.slow
def test_confirmed_answers_and_links_survive_kill_9(start):
    first = start("--expert", "e1", "--minimize", "cost")
    confirmed = first.answer("e1", 3)
    on_show = first.get("e1").json()
    log = first.stop(signal.SIGKILL)

    second = start("--expert", "e2", "--port", first.port)
    assert list(second.links) == ["e1", "e2", "organiser"]
    assert first.links.items() <= second.links.items()
    assert second.post("e1", "answer", question=3, grade=confirmed[2][3]).json() == on_show  # a retry
    confirmed += second.answer("e1", 1)

    def answer_until_killed():
        with suppress(httpx.TransportError):
            while True:
                confirmed.extend(second.answer("e2", 1))

    with ThreadPoolExecutor(1) as background:
        answering = background.submit(answer_until_killed)
        while len(confirmed) < 8 and not answering.done():
            time.sleep(0.05)
        log += second.stop(signal.SIGKILL)
        answering.result()

    third = start("--port", first.port)
    stored = third.exported()
    assert confirmed in (stored, stored[:-1])  # the kill may have come between an answer and its confirmation
    assert third.get("e1", "nothing").status_code == 404
    log += third.stop(signal.SIGINT)
    assert "Traceback" not in log
    assert not any(link.rsplit("/", 1)[1] in log for link in third.links.values())

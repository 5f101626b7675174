"""A restart keeps what each answer meant, and shows nothing that it should not."""

import itertools
import signal

import polars as pl
import pytest
from playwright.sync_api import expect

import pivotfit as pf
from pivotfit.tables.survey.export import read_survey

LEVELS = {"safety": ["low", "medium", "high"], "support": ["none", "email", "on site"], "region": ["local", "far"]}
BIDS = {"id": list("abc"), "price": [900, 1200, 1000], "safety": ["low", "high", "medium"]}


def differences(left, right):
    return {name: (left[name], right[name]) for name in left if left[name] != right[name]}


def meanings(survey):
    """Each answer as the expert saw it: the levels in which the sides differ, and the grade."""
    tables = read_survey(survey.folder / "survey.db")
    values = {name: item.values for name, item in tables.content.items.items()}
    return [(differences(values[left], values[right]), grade) for _, left, right, grade, _ in tables.comparisons.rows()]


def on_show(survey):
    state = survey.get("e1").json()
    names, question = [metric["name"] for metric in state["metrics"]], state["question"]
    sides = (dict(zip(names, question[side]["texts"], strict=True)) for side in ("left", "right"))
    return question["number"], differences(*sides)


def reply(survey, count):
    for grade in itertools.islice(itertools.cycle([1, -2, 0]), count):
        survey.post("e1", "answer", question=on_show(survey)[0], grade=grade).raise_for_status()


@pytest.mark.parametrize(
    "levels",
    [
        LEVELS | {"safety": ["none", "low", "medium", "high"]},
        {"safety": ["none", "low", "medium", "high"]},
        dict(reversed(LEVELS.items())),
        LEVELS | {"region": ["near", "far", "local"]},
        {"SAFETY": ["Low", "Medium", "High"], "delivery": ["slow", "fast"]},
        {},
    ],
    ids=["a new worst level", "that alone", "another order", "a category reordered", "a new criterion", "no flags"],
)
def test_made_up_questions_keep_their_meaning(serve, levels):
    survey = serve(None, experts="e1", levels=LEVELS, unordered="region")
    reply(survey, 12)
    before = meanings(survey), on_show(survey)
    survey = serve(None, levels=levels)
    assert str((meanings(survey), on_show(survey))).casefold() == str(before).casefold()
    columns = {column.name: column for column in read_survey(survey.running.db).content.columns}
    assert columns["region"].kind == "category"
    assert all(list(columns[name.casefold()].levels) == words for name, words in levels.items())
    reply(survey, 9)
    asked = [frozenset((name, frozenset(pair)) for name, pair in shown.items()) for shown, _ in meanings(survey)]
    assert len(asked) == 21
    assert all(len(criteria) == 2 for criteria in asked)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"levels": {"safety": ["low", "high"]}}, ': the level "medium" of "safety" is gone. Put'),
        ({"levels": {"safety": ["high", "medium", "low"]}}, ': "safety" had the order low, medium, high. Put'),
        ({"unordered": ()}, ': "region" had no order. Put'),
        ({"source": BIDS}, ": the experts compared levels of criteria, and no items. Put"),
    ],
)
def test_a_refusal_names_criteria_and_levels_and_no_made_up_item(serve, options, message):
    reply(serve(None, experts="e1", levels=LEVELS, unordered="region"), 15)
    with pytest.raises(pf.InputError, match=message):
        serve(**{"source": None} | options)


def test_before_any_answer_a_criterion_can_be_dropped(serve):
    serve(None, experts="e1", levels=LEVELS, unordered="region").get("e1")
    state = serve(None, levels={name: LEVELS[name] for name in ("region", "safety")}).get("e1").json()
    assert {metric["name"]: metric["kind"] for metric in state["metrics"]} == {
        "safety": "ordered",
        "region": "category",
    }


def test_stored_items_take_a_new_worst_level(serve):
    reply(serve(BIDS, experts="e1", minimize="price", levels={"safety": LEVELS["safety"]}), 2)
    state = serve(None, levels={"safety": ["none", *LEVELS["safety"]]}).get("e1").json()
    assert (state["answered"], state["metrics"][1]["levels"]) == (2, ["none", "low", "medium", "high"])


def test_a_picture_link_stays_with_its_item(serve, tmp_path):
    items = pl.DataFrame(BIDS | {"picture": [f"{name}.svg" for name in "abc"]}).drop("safety")
    for name in "abc":
        (tmp_path / f"{name}.svg").write_text(name)
    items.write_csv(tmp_path / "bids.csv")
    question = serve(tmp_path / "bids.csv", experts="e1").get("e1").json()["question"]
    items[[1, 2, 0]].write_csv(tmp_path / "bids.csv")
    survey = serve(tmp_path / "bids.csv")
    for card in question["left"], question["right"]:
        assert survey.get("e1", f"pictures/{card['picture']}").text == card["id"]


@pytest.mark.parametrize("skips", [False, True], ids=["fewer questions", "a skip"])
@pytest.mark.slow
def test_an_undone_question_is_always_shown(page, serve, skips):
    survey = serve(experts="e1", questions=5)
    answers = survey.answer("e1", 4)
    survey = serve(questions=4 if skips else 3)
    if skips:
        question = survey.get("e1").json()["question"]
        survey.post("e1", "skip", question=question["number"])
        answers.append(("e1", question["left"]["id"], question["right"]["id"]))
    page.goto(survey.links["e1"])
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    page.keyboard.press("u")
    for _ in range(2):
        expect(page.locator("#cards")).to_be_visible()
        expect(page.locator("#cards h2")).to_have_text(list(answers[-1][1:3]))
        page.reload()


@pytest.mark.slow
def test_a_frozen_server_is_reported_and_loses_nothing(page, start):
    survey = start("--expert", "e1")
    page.goto(survey.links["e1"])
    expect(page.locator("#count")).to_have_text("0 of 50")
    survey.process.send_signal(signal.SIGSTOP)
    page.keyboard.press("2")
    expect(page.get_by_role("alert")).to_contain_text("not saved yet", timeout=8_000)
    survey.process.send_signal(signal.SIGCONT)
    expect(page.locator("#count")).to_have_text("1 of 50")
    expect(page.get_by_role("alert")).to_be_hidden()

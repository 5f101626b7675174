"""Surveys on criteria in words: with a table of items, and with pairs made up from the levels alone."""

import itertools
import json

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import pivotfit as pf
from pivotfit.survey.interview import Interviewer
from pivotfit.survey.made_up import made_up_items, trade_offs
from pivotfit.survey.opening import SurveyOptions, open_survey
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import read_items
from pivotfit.tables.survey.export import read_survey

POINTS = {
    "safety": {"low": 0, "medium": 35, "high": 50},
    "support": {"none": 0, "email": 6, "on site": 30},
    "region": {"local": 12, "national": 20, "overseas": 0},
}
LEVELS = {name: list(points) for name, points in POINTS.items()}
FLAGS = [word for name, words in LEVELS.items() for word in ("--levels", f"{name}={','.join(words)}")]
BIDS = {"id": list("abcd"), "price": [900, 1200, 1000, 700], "safety": ["low", "high", "medium", "low"]}


def grade_of(lead):
    return int(np.sign(lead) * np.searchsorted([4, 20], abs(lead)))


@pytest.mark.parametrize(("unordered", "costs"), [((), ()), (("region",), ()), ((), ("support",))])
def test_the_made_up_pairs_are_every_trade_off_of_two_criteria(unordered, costs):
    items = made_up_items(LEVELS, unordered)
    sign = np.array([0 if name in unordered else -1 if name in costs else 1 for name in LEVELS])
    expected = set()
    for (i, one), (j, other) in itertools.combinations(enumerate(items.values), 2):
        differs = one != other
        if differs.sum() == 2 and not one[~differs].any() and np.prod(((one - other) * sign)[differs]) <= 0:
            expected.add((i, j))
    pairs = trade_offs(items.columns, items.values, costs)
    assert sorted(map(tuple, np.sort(pairs).tolist())) == sorted(expected)


@pytest.mark.parametrize(
    ("levels", "message"),
    [({"safety": ["low", "high"]}, "2 to 20 criteria"), (LEVELS | {"size": list("abcdefghijk")}, "2 to 10 levels")],
)
def test_too_few_or_too_many_levels_are_refused(levels, message):
    with pytest.raises(pf.InputError, match=message):
        made_up_items(levels)


@pytest.mark.slow
def test_from_criteria_in_words_to_a_points_table(page, start, run, tmp_path):
    survey = start(*FLAGS, "--unordered", "region", "--expert", "e1", "--questions", 22, items=None)
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(survey.links["e1"])
    expect(page.get_by_text("alike in everything else")).to_be_visible()
    for count in range(22):
        expect(page.locator("#count")).to_have_text(f"{count} of 22")
        rows = [row.splitlines() for row in page.locator(".metric").all_inner_texts()]
        assert len(rows) == 2
        lead = sum(POINTS[name.split()[0]][left] - POINTS[name.split()[0]][right] for left, name, *_, right in rows)
        page.keyboard.press(str(3 - grade_of(lead)))
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()

    page.goto(survey.links["organiser"])
    expect(page.locator("#report")).to_contain_text("from 22 answers", timeout=120_000)
    levels, shown = (page.locator(f"#report td[data-name={name}]").all_inner_texts() for name in ("Level", "Points"))
    points = dict(zip(levels, map(float, shown), strict=True))
    assert points == pytest.approx({level: x for own in POINTS.values() for level, x in own.items()}, abs=12)
    expect(page.get_by_role("heading", name="Ranking")).to_be_hidden()

    learned = json.loads(run("learn", tmp_path / "survey.db", "--json", "--no-trust").out)
    assert list(learned["weights"]) == list(POINTS)


def test_a_survey_of_criteria_goes_on_with_no_flags_and_takes_a_new_level(tmp_path):
    path = tmp_path / "survey.db"
    with open_survey(path, made_up_items(LEVELS), SurveyOptions(experts=["e1"])) as store:
        Interviewer(store).state("e1")
        store.reply("e1", 1, 2)
        before = store.content, store.answers()
    with open_survey(path, None, SurveyOptions()) as store:
        assert (store.content, store.answers()) == before
    more = LEVELS | {"safety": ["low", "fair", "medium", "high"]}
    with open_survey(path, made_up_items(more), SurveyOptions()) as store:
        assert store.answers() == before[1]


def restart(path, table=BIDS, order=None):
    known = read_survey(path).content.columns if path.exists() else ()
    items = read_items(table, ReadOptions(levels=order and {"safety": order}, known=known))
    return open_survey(path, items, SurveyOptions(experts=["e1"], minimize=["price"]))


def test_the_order_of_levels_is_remembered_and_cannot_change(tmp_path):
    path = tmp_path / "survey.db"
    with restart(path, order=LEVELS["safety"]) as store:
        store.ask("e1", "a", "b")
        store.reply("e1", 1, -1)
    with restart(path) as store:
        assert store.content.columns[1].levels == ("low", "medium", "high")
    with pytest.raises(pf.InputError, match='"safety" had the order low, medium, high'):
        restart(path, order=["medium", "low", "high"]).__enter__()
    with pytest.raises(pf.InputError, match='"safety" of the item "a" was "low" and is now "high"'):
        restart(path, BIDS | {"safety": ["high", "high", "medium", "low"]}).__enter__()


def test_the_exports_say_what_is_a_cost_and_the_order_of_levels(tmp_path):
    path, worth = tmp_path / "survey.db", dict(zip("abcd", [-27, 14, 5, -21], strict=True))
    with restart(path, order=LEVELS["safety"]) as store:
        for number, (left, right) in enumerate(itertools.combinations("abcd", 2), 1):
            store.ask("e1", left, right)
            store.reply("e1", number, grade_of(worth[left] - worth[right]))
    survey = read_survey(path)
    survey.items.write_csv(tmp_path / "items.csv")
    exported = pf.learn_objective(tmp_path / "items.csv", survey.comparisons)
    told = pf.learn_objective(BIDS, survey.comparisons, minimize="price", levels={"safety": LEVELS["safety"]})
    assert (exported.minimize, exported.formula) == (("price",), told.formula)
    assert pf.learn_objective(*survey.panel()).formula == told.formula


@pytest.mark.parametrize("safety", [BIDS["safety"], [1, 3, 2, 1]], ids=["words", "codes"])
def test_the_order_of_levels_holds_with_a_table_and_can_be_given_later(tmp_path, result, safety):
    table, order = BIDS | {"safety": safety}, [safety[k] for k in (0, 2, 1)]
    pl.DataFrame(table).write_csv(tmp_path / "items.csv")
    for name, levels in ("ordered.db", order), ("plain.db", None):
        with restart(tmp_path / name, table, levels) as store:
            for number, (left, right, grade) in enumerate([("b", "a", 2), ("c", "d", 1), ("d", "a", 1)], 1):
                store.ask("e1", left, right)
                store.reply("e1", number, grade)
    with restart(tmp_path / "ordered.db", table) as store:
        assert store.content.columns[1].levels == tuple(map(str, order))

    def formula(*arguments):
        return result("learn", *arguments, "--no-trust")["formula"]

    expected = formula(tmp_path / "ordered.db")
    assert formula(tmp_path / "plain.db") != expected
    assert formula(tmp_path / "items.csv", tmp_path / "ordered.db") == expected
    assert formula(tmp_path / "plain.db", "--levels", f"safety={','.join(map(str, order))}") == expected


def test_the_exported_items_are_read_as_the_survey_read_them(tmp_path):
    table = BIDS | {"zone": [3, 1, 2, 1], "stars": [1, 3, 2, 2], "certified": ["Yes", "No", "No", "Yes"]}
    items = read_items(table, ReadOptions(levels={"zone": "unordered", "stars": [3, 2, 1]}))
    with open_survey(tmp_path / "survey.db", items, SurveyOptions(experts=["e1"], minimize=["certified"])):
        read_survey(tmp_path / "survey.db").items.write_csv(tmp_path / "items.csv")
    exported = read_items(tmp_path / "items.csv")
    assert (exported.columns, exported.costs) == (items.columns, ("certified",))
    assert exported.values.tolist() == items.values.tolist()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*no word repeats")
def test_values_appear_as_typed_and_in_view_whatever_the_descriptions(page, serve, tmp_path):
    drawing = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"><rect style="fill:red" width="8" height="8"/></svg>'
    )
    (tmp_path / "drawing.svg").write_text(drawing)
    typed = {"year": ["2019", "2021"], "price": ["$1,200.50", "$980.00"], "certified": ["Yes", "No"]}
    typed |= {"safety": ["low", "high"], "region": ["overseas", "local"]}
    texts = {"label": ["101", "102"], "description": ["Some words. " * 50] * 2, "picture": ["drawing.svg"] * 2}
    pl.DataFrame({"id": ["a", "b"], **texts, **typed}).write_csv(tmp_path / "items.csv")
    scale, levels = ["indistinguishable", "moderately better", "overwhelmingly better"], {"safety": ["low", "high"]}
    survey = serve(tmp_path / "items.csv", experts="e1", minimize="price", levels=levels, grades=scale)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(survey.links["e1"])

    expect(page.locator(".metric")).to_have_count(5)
    assert sorted(page.locator("#cards h2").all_inner_texts()) == ["101", "102"]
    assert sorted(page.locator(".value b").all_inner_texts()) == sorted(itertools.chain(*typed.values()))
    last, footer = page.locator(".metric").last.bounding_box(), page.locator("footer").bounding_box()
    assert last["y"] + last["height"] <= footer["y"] + 1
    expect(page.locator("#descriptions details p").first).to_be_hidden()
    assert "broken" not in page.locator("#grades").get_attribute("class")

    with page.expect_popup() as opened:
        page.locator("#cards img").first.click()
    square = opened.value.locator("rect")
    expect(square).to_have_css("fill", "rgb(255, 0, 0)")
    assert square.bounding_box()["width"] > 300

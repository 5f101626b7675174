import re
import signal

import polars as pl
import pytest
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=\"document.title='ran'\"> & <b>bold</b>"
SQUARE = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><rect width="8" height="8"/></svg>'


def shows(page, count):
    expect(page.locator("#count")).to_have_text(count)


def labels(page):
    return tuple(page.locator("#cards h2").all_inner_texts())


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_answer_undo_reload_and_reach_the_organisers_page(page, survey, expert):
    name, requested, errors = expert(), [], []
    page.on("request", lambda request: requested.append(request))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(survey.links[name])
    shows(page, "0 of 3")
    expect(page.locator(".name").first).to_have_text("cost ↓ lower is better")
    first = labels(page)

    page.get_by_role("button", name="Left: far better").dblclick()
    shows(page, "1 of 3")
    assert survey.exported(name) == [(name, *first, 2)]
    page.keyboard.press("u")
    shows(page, "0 of 3")
    page.reload()
    shows(page, "0 of 3")
    assert labels(page) == first

    page.keyboard.press("4")
    shows(page, "1 of 3")
    with page.expect_response(re.compile("/skip$")):
        page.keyboard.press("s")
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    shows(page, "2 of 3")
    page.get_by_role("button", name="similar").click()
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    assert [answer[3] for answer in survey.exported(name)] == [-1, 1, 0]
    page.get_by_role("button", name="Answer some more").click()
    expect(page.locator("#cards")).to_be_visible()

    page.goto(survey.links["organiser"])
    expect(page.get_by_role("row", name=f"{name} 3 of 3 1")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Answers as CSV").click()
    assert f"{name},{first[0]},{first[1]},-1," in download.value.path().read_text()
    assert not errors
    assert all(request.url.startswith(f"http://127.0.0.1:{survey.port}/") for request in requested)
    assert not any(request.headers.get("referer") for request in requested)


@pytest.mark.slow
def test_an_answer_waits_for_a_server_that_is_down(page, start):
    before = start("--expert", "e1", "--minimize", "cost")
    page.goto(before.links["e1"])
    shows(page, "0 of 50")
    shown = labels(page)
    before.stop(signal.SIGKILL)
    page.keyboard.press("2")
    expect(page.get_by_role("alert")).to_contain_text("not saved yet")
    after = start("--port", before.port)
    shows(page, "1 of 50")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert after.exported() == [("e1", *shown, 1)]


def test_text_stays_text_on_a_phone_and_in_the_export(page, serve, items, tmp_path):
    (tmp_path / "square.svg").write_text(SQUARE)
    items = items.head(6).rename({"speed": "<i>speed</i>"})
    texts = {"label": "=1+1 " + MARKUP, "description": MARKUP + "x" * 80, "picture": "square.svg"}
    items = items.with_columns(id="=" + pl.col("id"), **{column: pl.lit(text) for column, text in texts.items()})
    items.write_csv(tmp_path / "items.csv")
    name = "@<u>e1</u>"
    survey = serve(tmp_path / "items.csv", experts=name, minimize="cost")
    page.set_viewport_size({"width": 360, "height": 740})

    page.goto(survey.links[name])
    shows(page, "0 of 15")
    assert labels(page) == (texts["label"],) * 2
    expect(page.locator("#cards img").first).to_have_js_property("naturalWidth", 8)
    expect(page.get_by_role("button", name="Right: far better")).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 360, "height": 500})
    expect(page.get_by_text("More metrics below")).to_be_visible()
    assert page.locator("#cards b, img[src=x], i, u").count() == 0
    assert fits_the_width(page)

    assert len({frozenset(answer[1:3]) for answer in survey.answer(name, 15)}) == 15
    page.reload()
    expect(page.get_by_text("You have seen every pair")).to_be_visible()

    page.goto(survey.links["organiser"])
    expect(page.locator("#report td[data-name=Label]").first).to_contain_text(texts["label"])
    expect(page.locator("#report")).to_contain_text("<i>speed</i>")
    assert page.locator("img, b, i, u").count() == 0
    assert fits_the_width(page)

    assert all(cell.startswith("'") for row in survey.exported() for cell in row[:3])
    assert pl.read_csv(survey.get("organiser", "items.csv").content)["label"][0] == "'" + texts["label"]


@pytest.mark.parametrize(
    ("width", "grades", "layout"),
    [
        (1000, None, ""),
        (360, None, ""),
        (360, ["same", "a little", "clearly", "by far"], "long"),
        (360, ["indistinguishable", "moderately better", "overwhelmingly better"], "long wrapped"),
    ],
)
@pytest.mark.slow
def test_tab_goes_through_the_buttons_as_they_stand(page, serve, width, grades, layout):
    page.set_viewport_size({"width": width, "height": 740})
    page.goto(serve(experts="e1", grades=grades).links["e1"])
    shows(page, "0 of 50")
    assert page.locator("#grades").get_attribute("class") == layout
    places = []
    for _ in range(page.locator("#grades button").count()):
        page.keyboard.press("Tab")
        box = page.locator("#grades :focus").bounding_box()
        places.append((box["width"] > 0.8 * width, round(box["x"]), round(box["y"])))  # a whole row comes last
    assert places == sorted(places)

from pathlib import Path

import numpy as np
import pytest
from estimators.ragona_lp import rings, toy

import pivotfit as pf
from pivotfit.estimators.sensitivity import best_by_size
from pivotfit.reports.subjects import map as map_module

EXAMPLES = Path(__file__).parents[2] / "examples"
X, y = toy()
MARGIN = {"left": 58, "right": 16, "top": 8, "bottom": 42}  # of the map's canvas


@pytest.fixture(scope="module")
def plane():
    return pf.LPClassifier(gamma=0.6).map(X, y, lam=(0.01, 10), C=(0.1, 100), validation=(X[:7], y[:7]))


def opened(page, html):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.set_viewport_size({"width": 1000, "height": 1000})
    page.set_content(html)
    page.wait_for_function("document.getElementById('where').textContent")
    return errors


def click_at(page, across, up):
    """Click at these shares of the plotted area, and read what the page shows."""
    frame = page.locator("#pointer").bounding_box()
    x = MARGIN["left"] + across * (frame["width"] - MARGIN["left"] - MARGIN["right"])
    y = MARGIN["top"] + (1 - up) * (frame["height"] - MARGIN["top"] - MARGIN["bottom"])
    page.mouse.click(frame["x"] + x, frame["y"] + y)
    names = "lam", "C", "centres", "margin", "validation_errors"
    return {name: float(page.inner_text(f"#shown-{name}").split()[0]) for name in names}


def pixels(page):
    """The colours at a grid of places inside the plotted area."""
    script = """() => Array.from({length: 400}, (_, at) => [...document.getElementById("map").getContext("2d")
        .getImageData(70 + (at % 20) * 39, 15 + Math.floor(at / 20) * 21, 1, 1).data])"""
    return np.array(page.evaluate(script))


def test_a_click_on_the_map_shows_the_model_that_a_fresh_fit_gives(page, plane):
    errors = opened(page, pf.report(plane).to_html())
    for across, up in (0.1, 0.9), (0.5, 0.5), (0.3, 0.3), (0.9, 0.1), (0.7, 0.95):
        shown = click_at(page, across, up)
        assert (shown["lam"], shown["C"]) == pytest.approx((0.01 * 1000**across, 0.1 * 1000**up), rel=0.02)
        model = pf.LPClassifier(lam=shown["lam"], C=shown["C"], gamma=0.6).fit(X, y)
        assert (shown["centres"], shown["margin"]) == pytest.approx((len(model.support_), model.margin_[0]), abs=1e-3)
        assert page.inner_text("#command") == f"at=({shown['lam']:.15g}, {shown['C']:.15g})"
        assert shown["validation_errors"] == (model.predict(X[:7]) != y[:7]).sum()
    assert not errors


@pytest.mark.parametrize("width", [1200, 390])
def test_the_choice_holds_on_the_way_to_its_command_which_is_in_view(page, plane, width):
    opened(page, pf.report(plane).to_html())
    page.set_viewport_size({"width": width, "height": 800})
    click_at(page, 0.3, 0.8)
    held, button = page.inner_text("#held"), page.locator("#held button").bounding_box()
    page.mouse.move(button["x"] + 5, button["y"] + 5, steps=8)
    assert page.inner_text("#held") == held
    assert button["y"] + button["height"] <= 800


def test_the_keys_move_the_choice_zoom_and_copy(page, plane):
    errors = opened(page, pf.report(plane).to_html())
    before = click_at(page, 0.5, 0.5)
    for key in "Shift+ArrowRight", "+", "Shift+ArrowDown", "-", "Enter":
        page.keyboard.press(key)
    lam, C = map(float, page.evaluate("getSelection().toString()").strip("at=()").split(","))
    assert (lam / before["lam"], before["C"] / C) == pytest.approx((1000**0.1, 10**0.1), rel=0.02)
    assert (page.inner_text("#held button"), page.is_hidden("#whole"), errors) == ("Copied", True, [])


def test_the_map_is_filled_recolours_and_zooms(page, plane):
    errors = opened(page, pf.report(plane).to_html())
    by_errors = pixels(page)
    assert by_errors[:, 3].min() > 200  # opaque, but for the smoothing of edges
    page.check("input[value=centres]")
    assert (pixels(page) != by_errors).any()
    page.dblclick("#pointer")
    assert click_at(page, 0.99, 0.5)["lam"] / click_at(page, 0.01, 0.5)["lam"] == pytest.approx(10**0.98, rel=0.02)
    page.click("#whole")
    assert click_at(page, 0.01, 0.5)["lam"] < 0.011
    assert not errors


def test_a_thinned_map_has_no_gaps_and_shows_only_models_that_it_kept(page, plane, monkeypatch):
    monkeypatch.setattr(map_module, "_MOST_DRAWN", 10)
    monkeypatch.setattr(map_module, "_GRID", (3, 2))
    errors = opened(page, pf.report(plane).to_html())
    assert pixels(page)[:, 3].min() == 255
    for across, up in (0.02, 0.98), (0.5, 0.25):
        shown = click_at(page, across, up)
        region = plane.region(shown["lam"], shown["C"])
        assert (shown["centres"], shown["margin"]) == pytest.approx((region.centres, region.margin), abs=1e-3)
    assert not errors


def test_the_grid_finds_the_region_with_the_lowest_objective(plane):
    lams, Cs = np.geomspace(0.011, 9, 23), np.geomspace(0.11, 90, 19)
    lowest = [[plane.arrays.region_at(lam, C) for lam in lams] for C in Cs]
    assert map_module.regions_at(plane.arrays.polygons, lams, Cs).tolist() == lowest


def test_two_maps_in_one_notebook_keep_their_own_choices(page, plane):
    errors = opened(page, "".join(pf.report(plane, at=at)._repr_html_() for at in [(0.12, 30), (2, 0.5)]))
    page.wait_for_function("[...document.querySelectorAll('[id=where]')].every((line) => line.textContent)")
    assert (page.locator("[id=command]").all_inner_texts(), errors) == (["at=(0.12, 30)", "at=(2, 0.5)"], [])


def test_a_long_path_lists_a_spread_of_its_pieces():
    path = pf.trace_path(pf.LPClassifier(gamma=1.0), EXAMPLES / "moons.csv", lam=(0, 100))
    report = pf.report(path)
    assert f"25 of {len(path.pieces):,} pieces" in str(report)
    assert report.to_html().count("<figure") == 3
    assert len(report.to_dict()["pieces"]) == len(path.pieces)


def test_m_is_explained_wherever_it_is_shown(plane):
    for result in plane, pf.LPClassifier().path(X, y, lam=(0.1, 1)):
        assert "m is the largest margin" in str(pf.report(result))


def test_rows_that_are_given_judge_the_listed_models():
    (train, labels), (test, truth) = rings(60), rings(200, seed=1)
    path = pf.LPClassifier().path(train, labels, lam=(0.05, 5))
    errors = (path.at(0.3).predict(test) != truth).sum()
    text = str(pf.report(path, test, truth, at=0.3))
    assert f"On the 200 rows given: errors {errors}." in text
    assert "Errors on the rows given" in text
    with pytest.raises(pf.InputError, match="give y too"):
        pf.report(path, test)


@pytest.mark.parametrize("bounds", [{"lam": (0.0, 20.0)}, {"quantile": (0.1, 0.9)}])
def test_a_regressions_path_has_a_report(bounds):
    rows = rings(40, features=3)[0]
    path = pf.LPRegressor().path(rows[:, :2], rows @ [1, -2, 0.5], **bounds)
    report = pf.report(path, at=0.4)
    assert report.to_dict()["model"]["coefficients"] == pytest.approx(path.at(0.4).coef_)
    assert report.to_dict()["breakpoints"] == pytest.approx(path.breakpoints)
    assert "The coefficients along the path" in report.to_html()


def test_the_best_of_each_size_beats_every_sparser_model():
    centres, errors, room = np.array([[3, 1, 2, 3, 0, 4], [2, 5, 5, 2, 9, 3], [1, 1, 1, 2, 1, 1]])
    assert best_by_size(centres, errors, room).tolist() == [4, 1, 3]

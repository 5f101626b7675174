import base64
import re
from xml.etree import ElementTree

import matplotlib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pivotfit.cli.shared.output import print_table
from pivotfit.reports.shared import cells, figures
from pivotfit.reports.shared.page import _environment, render

POSITIVE = st.floats(1e-9, 1e9)


def whole_page(content, **context):
    source = '{% extends "shared/base.html" %}{% import "shared/macros.html" as ui %}'
    return render(_environment().from_string(source + "{% block content %}" + content + "{% endblock %}"), **context)


def picture(kind="svg"):
    figure, every = figures.new_figure(1, 2)
    for axes in every:
        axes.plot([0, 1], [0, 1], label=figures.label("_品質 $x^$\x07"))
        axes.set_yticks([0, 1], ["低い", "高い"])
    figure.legend()
    return figures.image(figure, "Two lines", kind)


@given(POSITIVE, st.floats(1e-10, 10))
def test_a_rounded_value_stays_in_its_range(low, width):
    high = low * (1 + width)
    assert low < float(cells.exact(cells.between(low, high))) < high
    start, end = (float(text.replace(",", "")) for text in cells.inward(low, high))
    assert low * (1 - 1e-13) <= start < end <= high * (1 + 1e-13)


def test_values_keep_few_digits_where_they_can():
    assert (cells.between(0.123, 0.45), cells.between(0, 10)) == (0.2, 5)
    assert cells.inward(0.12145949, float("inf")) == ("0.12146", "∞")
    assert cells.distinct([35.68123, 35.68127, 35.68127]) == ["35.6812", "35.6813", "35.6813"]
    assert cells.distinct([0.3, 0.1 + 0.2, 2007]) == ["0.3", "0.3", "2007"]


@given(st.lists(st.text("ab", max_size=60), unique=True), st.integers(10, 32))
def test_long_names_stay_distinct(endings, length):
    names = [f"supplier of the north-east region {ending} and its long standing partners" for ending in endings]
    assert len(set(figures.labels(names, length))) == len(names)


@pytest.mark.parametrize("look", [figures.line_look, figures.point_look])
def test_each_of_many_series_has_its_own_look(look):
    assert len({look(index)["color"] for index in range(12)}) == 12
    assert len({tuple(look(index).values()) for index in range(24)}) == 24


@pytest.mark.parametrize("kind", ["svg", "png"])
def test_a_figures_names_are_text_for_the_browser_to_draw(kind):
    layouts = re.findall('base64,([^"]+)', picture(kind))
    assert len(layouts) == 2
    for layout in layouts:
        text = "".join(ElementTree.fromstring(base64.b64decode(layout)).itertext())
        assert ("_品質 $x^$\\x07" in text, "高い" in text) == (True, True)


def test_a_users_matplotlibrc_changes_nothing():
    plain = picture()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 40, "savefig.bbox": "tight"}):
        assert picture() == plain


def test_control_and_direction_characters_are_spelt_out(capsys):
    rows = [["a\x1b[2J\u202eb"]]
    print_table("Title", ["Name"], rows)
    for shown in capsys.readouterr().out, whole_page("{{ ui.table(['Name'], rows) }}", rows=rows):
        assert "a\\x1b[2J\\u202eb" in shown


def test_nothing_lies_off_a_phones_screen(page):
    header = ["Metric", "Better", "Weight", "90% interval", "Share of influence"]
    rows = [["overtime_hours_" * 4, "lower", 0.01487, "0.01079 to 0.01895", 0.8]]
    content = "{{ ui.table(header, rows, bars=4) }}{{ ui.figure(picture) }}{{ ui.code('x' * 200) }}"
    page.set_viewport_size({"width": 390, "height": 800})
    page.set_content(whole_page(content, header=header, rows=rows, picture=picture()))
    assert (
        page.evaluate("Math.max(...[...document.querySelectorAll('*')].map(e => e.getBoundingClientRect().right))")
        <= 390
    )
    assert page.evaluate("document.querySelector('img').naturalWidth") < 450  # the layout for phones


def test_a_formula_never_wraps_after_a_minus_and_is_copied_whole(page):
    formula = " - ".join(f"1.5e-0{size}*{'x' * size}" for size in range(1, 10))
    page.set_content(whole_page("{{ ui.code(formula) }}<textarea></textarea>", formula=formula))
    letters_at_line_ends = """() => {
        const walker = document.createTreeWalker(document.querySelector("pre"), NodeFilter.SHOW_TEXT), lines = {};
        for (let node; (node = walker.nextNode()); ) [...node.data].forEach((letter, at) => {
            const range = new Range();
            range.setStart(node, at), range.setEnd(node, at + 1);
            if (letter !== " ") lines[Math.round(range.getBoundingClientRect().top)] = letter;
        });
        return Object.values(lines);
    }"""
    for width in range(300, 420, 8):
        page.set_viewport_size({"width": width, "height": 800})
        assert "-" not in page.evaluate(letters_at_line_ends)
    page.click("button")
    page.press("textarea", "ControlOrMeta+V")
    assert page.input_value("textarea").strip() == formula

import json
import re
from xml.etree import ElementTree

import matplotlib
import numpy as np
import polars as pl
import pytest

import pivotfit as pf
from pivotfit.errors import Option, Words
from pivotfit.reports.document import (
    Code,
    Document,
    Explanation,
    Figure,
    Finding,
    PageOnly,
    Rerun,
    Section,
    Table,
    Text,
)
from pivotfit.reports.formats import html
from pivotfit.reports.shared import figures

RIGHT_EDGE = "Math.max(...[...document.querySelectorAll('main :not(svg *)')].map(e => e.getBoundingClientRect().right))"


def report_of(*blocks, **fields):
    return pf.Report(Document("Title", headline="The answer.", sections=[Section("Part", blocks)], **fields))


def two_lines():
    figure, every = figures.new_figure(1, 2)
    for axes in every:
        axes.plot([0, 1], [0, 1], label=figures.label("_品質 $x^$\x07</svg><b>"))
        axes.set_yticks([0, 1], ["低い", "高い"])
    figure.legend()
    return figure


@pytest.mark.parametrize("dense", [False, True])
def test_a_figures_names_are_text_for_the_browser_to_draw(dense):
    layouts = re.findall("<svg.*?</svg>", report_of(Figure(two_lines, "Lines", dense=dense)).to_html(), re.DOTALL)
    assert len(layouts) == 2
    for layout in layouts:
        text = "".join(ElementTree.fromstring(layout).itertext())
        assert ("_品質 $x^$\\x07</svg><b>" in text, "高い" in text) == (True, True)


def test_a_users_matplotlib_settings_are_neither_used_nor_changed():
    report = report_of(Figure(two_lines, "Lines"))
    plain = report.to_html()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 40, "savefig.bbox": "tight"}):
        assert report.to_html() == plain
        assert (matplotlib.rcParams["font.size"], matplotlib.rcParams["svg.fonttype"]) == (40, "path")


def test_users_text_stays_text_in_every_block():
    name = "<i>[red]a\x1b[2J\u202eb"
    report = report_of(Table({name: [name]}, name), Text(name), Finding(name), Code(name, name), facts=[(name, name)])
    assert str(report).count("<i>[red]a\\x1b[2J\\u202eb") == 9
    assert not re.search("<i>|\x1b|\u202e", report.to_html())


def test_only_a_page_makes_what_only_a_page_shows():
    made = []
    report = report_of(Explanation("How to read it."), PageOnly(lambda: made.append(1) or [Text("Late")]))
    assert (str(report), made) == ("The answer.", [])
    assert all(words in report._repr_html_() for words in ("<h2>Part</h2>", "How to read it.", "Late"))


def test_a_long_table_says_how_many_rows_it_leaves_out():
    report = report_of(Table({"Row": range(600), "Absent": None}, most=2, total=1000))
    assert str(report).split()[-5:] == ["0", "1", "and", "998", "more"]
    assert "The first 500 of 1,000 rows." in report.to_html()


def test_options_are_spelt_for_their_reader():
    rerun, advice = Rerun(Option("lam", 0.5), Option("C", 2)), Finding(Words("Raise ", Option("max_terms"), "."))
    report = report_of(advice, Table({"Size": [3], "Run": [rerun]}), data=lambda: {"all": [rerun, advice.text]})
    assert ("Raise max_terms." in str(report), report.to_dict()) == (True, {"all": ["lam=0.5, C=2", advice.text]})
    shouted = report.spelt(lambda words: str(words).upper())
    assert "RAISE MAX_TERMS." in shouted.to_html()
    assert shouted.to_dict() == {"all": ["LAM=0.5, C=2", "RAISE MAX_TERMS."]}


def test_json_is_standard():
    report = report_of(data=lambda: {"a": np.array([1.0, np.inf]), np.int64(2): (np.int64(3), np.float64(np.nan))})
    assert report.to_dict() == {"a": [1.0, None], "2": [3, None]}


def test_a_files_name_chooses_its_format(tmp_path):
    sheets = {"First": lambda: {"x": np.array([1.5])}, "Second": lambda: {"run": [Rerun(Option("lam", 2))]}}
    report = report_of(sheets=sheets, data=lambda: {"a": 1})
    for suffix in "HTML", "json", "txt", "csv", "xlsx":
        report.save(tmp_path / f"r.{suffix}")
    assert (tmp_path / "r.HTML").read_text("utf-8") == report.to_html()
    assert json.loads((tmp_path / "r.json").read_text()) == {"a": 1}
    assert [(tmp_path / name).read_text() for name in ("r.txt", "r.csv")] == ["The answer.\n", "x\n1.5\n"]
    book = pl.read_excel(tmp_path / "r.xlsx", sheet_id=0)
    assert {name: frame.rows() for name, frame in book.items()} == {"First": [(1.5,)], "Second": [("lam=2",)]}
    with pytest.raises(pf.InputError, match=r"saved as \.html"):
        report.save(tmp_path / "r.pdf")


def test_what_is_no_result_is_refused():
    with pytest.raises(pf.InputError, match="no report of a dict"):
        pf.report({})


def test_an_embedded_report_needs_no_inline_style_or_script():
    report = report_of(Table({"Share": [0.5]}, bars="Share"), Code("x"), Figure(two_lines, "Lines"))
    assert not re.search("style|onclick|<svg", html.fragment(report.document, embedded=True))


def test_nothing_lies_off_a_phones_screen(page):
    row = {"Metric": "overtime_hours_" * 4, "Better": "lower", "Weight": 0.01487, "Range": "0.01 to 0.02", "Share": 0.8}
    table = Table({name: [cell] for name, cell in row.items()}, bars="Share")
    page.set_viewport_size({"width": 390, "height": 800})
    page.set_content(report_of(table, Figure(two_lines, "Lines"), Code("x" * 200)).to_html())
    assert page.evaluate(RIGHT_EDGE) <= 390
    assert (page.is_visible(".plot.phone"), page.is_visible(".plot.page")) == (True, False)


def test_printing_cuts_off_no_column(page):
    table = Table({f"responsiveness_of_the_supplier_{place}": [12.5, 3.1] for place in range(10)})
    page.set_viewport_size({"width": 700, "height": 800})
    page.emulate_media(media="print")
    page.set_content(report_of(table).to_html())
    assert page.evaluate(RIGHT_EDGE) <= 700


def test_a_formula_never_wraps_after_a_minus_and_is_copied_whole(page):
    formula = " - ".join(f"1.5e-0{size}*{'x' * size}" for size in range(1, 10))
    page.set_content(report_of(Code(formula)).to_html().replace("</main>", "<textarea></textarea></main>"))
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

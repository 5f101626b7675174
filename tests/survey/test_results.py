"""What the organiser is told."""

import html
import itertools
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import pivotfit as pf
from pivotfit.errors import Option, Words
from pivotfit.survey.embedding import without_options
from pivotfit.survey.opening import SurveyOptions, open_survey
from pivotfit.survey.results import fit_of
from pivotfit.tables.items import read_items
from pivotfit.tables.survey.export import read_survey

TWO_BY_TWO = {"safety": ["low", "high"], "delivery": ["slow", "fast"]}


def text_of(fit):
    return html.unescape(re.sub("<[^>]*>", " ", f"{fit.verdict.headline}. {fit.verdict.text} {fit.html}"))


def simulated(path, tastes, answers, champion=False):
    """A survey in which each expert has one of `tastes`. A champion is an item that is best in every metric."""
    rng = np.random.default_rng(0)
    values = np.vstack([rng.uniform(0, 10, (20, 3)), [[12.0] * 3] * champion or np.empty((0, 3))])
    items = read_items({"id": [f"i{k}" for k in range(len(values))]} | dict(zip("abc", values.T, strict=True)))
    pairs = np.array(list(itertools.combinations(range(len(values)), 2)))
    with open_survey(path, items, SurveyOptions(experts=[f"e{k}" for k in range(len(tastes))])) as store:
        for expert, taste in zip(store.tokens, tastes, strict=True):
            for number, (left, right) in enumerate(rng.permuted(rng.permutation(pairs)[:answers], axis=1), start=1):
                lead = (values[left] - values[right]) @ taste + rng.normal(0, 0.3)
                store.ask(expert, f"i{left}", f"i{right}")
                store.reply(expert, number, int(np.sign(lead) * np.searchsorted([0.5, 2.5], abs(lead))))
    return read_survey(path)


@pytest.mark.slow
def test_the_smallest_survey_says_what_it_needs_and_ends_with_a_table(page, serve):
    survey = serve(None, experts=["e1", "e2"], levels=TWO_BY_TWO)
    assert "only 3 pairs" in survey.running.notes[-1]
    assert "Add experts, or levels" in survey.running.notes[-1]
    for expert in "e1", "e2":
        survey.answer(expert, 3, np.array([20, 10]))
    survey.post("organiser", "leave-out", expert="e2", left_out=True)
    page.goto(survey.links["organiser"])
    expect(page.locator("#verdict")).to_contain_text("Every pair has been asked", timeout=120_000)
    expect(page.locator("#report").get_by_role("cell", name="fast", exact=True).first).to_be_visible()
    expect(page.locator("#status")).to_contain_text("3 answers from 1 expert, not counting 1 left out.")


def test_criteria_of_two_levels_all_get_points(serve):
    worth = np.array([24, 14, 8, 5])
    survey = serve(None, experts="e1", levels={name: ["poor", "good"] for name in "abcd"})
    survey.answer("e1", 10, worth)
    points = pf.learn_objective(survey.running.db, method="likelihood").points
    assert [points[name]["good"] for name in "abcd"] == pytest.approx(100 * worth / worth.sum(), abs=9)


def test_the_exports_of_made_up_pairs_name_no_winner(serve, result, tmp_path):
    survey = serve(None, experts="e1", levels=TWO_BY_TWO | {"support": ["none", "email", "on site"]})
    survey.answer("e1", 7, np.array([30, 5, 8]))
    for name in "items.csv", "comparisons.csv":
        (tmp_path / name).write_bytes(survey.get("organiser", name).content)
    exported = result("learn", tmp_path / "items.csv", tmp_path / "comparisons.csv", "--no-trust")
    assert exported["ranking"] == []
    assert exported["weights"] == pytest.approx(pf.learn_objective(tmp_path / "survey.db").weights)


def test_camps_with_one_best_item_are_not_also_called_unsettled(tmp_path):
    tastes = [[0.8, 0.1, 0.1]] * 4 + [[0.1, 0.1, 0.8]] * 4
    text = text_of(fit_of(simulated(tmp_path / "s.db", tastes, 20, champion=True)))
    assert "The experts form camps" in text
    assert "every camp" in text
    assert "not settled" not in text
    assert not re.search(r"--\w|\w=|Python|pivotfit ", text)


@pytest.mark.parametrize("answers", [1, 40])
def test_the_page_gives_no_advice_for_the_command_line(tmp_path, answers):
    text = text_of(fit_of(simulated(tmp_path / "s.db", [[0.7, 0.4, -0.3]] * 2, answers)))
    assert "ranks first" in text or "tie for first" in text
    assert not re.search(r"--\w|\w=|Python|pivotfit |\(\)", text)


def test_only_the_sentence_with_an_option_goes():
    words = Words("It is 0.5, e.g. low. Raise ", Option("max_terms", 3), " or ask more. Then look again.")
    assert without_options(words) == "It is 0.5, e.g. low. Then look again."

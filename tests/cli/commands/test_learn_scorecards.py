"""`learn` on criteria in words and on tables of choices."""

import json
from pathlib import Path

import polars as pl
import pytest
from objective.panels import choices, suppliers

import pivotfit as pf

EXAMPLES = Path(__file__).parents[3] / "examples"
TABLES = EXAMPLES / "suppliers.csv", EXAMPLES / "supplier_answers.csv"
LEVELS = "--levels", "safety=low,medium,high", "--levels", "support=none,email,on site"
LEARN = "learn", *TABLES, "--minimize", "cost", *LEVELS


def test_the_examples_are_the_simulated_committee():
    assert [pl.read_csv(path).to_dict(as_series=False) for path in TABLES] == list(suppliers()[:2])


def test_the_points_reach_the_json_the_workbook_the_report_and_the_model(run, tmp_path, page):
    book, report, model = (tmp_path / name for name in ("card.xlsx", "card.html", "card.json"))
    code, out, err = run(*LEARN, "--json", "--prices-in", "cost", "--output", book, "--report", report, "--save", model)
    assert code == 0, err
    result, (items, _, truth) = json.loads(out), suppliers()
    for row in result["ranking"]:
        k = items["id"].index(row["id"])
        assert row["total"] == pytest.approx(truth[k], abs=3)
        assert row["points from region"] == pytest.approx(result["points"]["region"][items["region"][k]], abs=1e-9)
    sheets = pl.read_excel(book, sheet_id=0)
    assert list(sheets) == ["Points", "Ranking", "Prices"]
    expected = result["points"]["safety"]["high"], *result["trust"]["point_intervals"]["safety"]["high"]
    assert sheets["Points"].filter(level="high").row(0)[2:] == pytest.approx(expected)
    assert len(pf.load(model).draws()) >= 100

    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(report.as_uri())
    best = result["ranking"][0]
    assert page.inner_text(".answer").startswith(f'"{best["label"]} ({best["id"]})" ranks first')
    assert f"{expected[0]:.1f}" in page.inner_text(".grouped")
    assert "safety: low to medium" in page.inner_text("main")
    assert page.evaluate("[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)")


def test_shapes_for_every_metric_are_for_the_numbers(run, result):
    weights = result(*LEARN, "--transforms", "linear,log", "--no-trust")["weights"]
    assert weights == result(*LEARN, "--transforms", "cost=linear,log", "--no-trust")["weights"]
    assert '"safety" is in words' in run(*LEARN, "--transforms", "safety=log").err


def test_a_demand_takes_a_factor(run):
    shares = json.loads(run(*LEARN, "--share-order", "support,cost,2", "--json", "--no-trust").out)["shares"]
    assert shares["support"] == pytest.approx(2 * shares["cost"], rel=1e-4)


def test_a_table_of_choices_has_points_and_no_best_item(run, tmp_path):
    pl.DataFrame(choices(60)).rename({"expert": "person"}).write_csv(path := tmp_path / "choices.csv")
    files = "--output", tmp_path / "points.csv", "--report", tmp_path / "report.html"
    code, out, err = run("learn", path, "--role", "expert=person", "--minimize", "price", *files)
    assert code == 0, err
    assert out.startswith('"quality" has the most influence')
    assert "60 answers by 3 experts." in out
    assert "Ranking" not in out + files[3].read_text()
    assert pl.read_csv(files[1]).columns == ["criterion", "level", "points", "low", "high"]


def test_a_failed_check_leaves_the_fit_and_its_files(run, tmp_path, monkeypatch):
    monkeypatch.setattr(pf.Objective, "trust", lambda *_, **__: 1 / 0)
    code, out, err = run(*LEARN, "--save", tmp_path / "card.json", "--report", tmp_path / "card.html")
    assert (code, len(list(tmp_path.iterdir()))) == (0, 2)
    assert "could not be checked" in err
    assert "Points" in out
    assert "settled" not in out

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from pivotfit.demonstration.simulated_panel import TRUE_WORTH, simulate

ROOT = Path(__file__).parents[3]
ITEMS, ANSWERS = ROOT / "examples" / "items.csv", ROOT / "examples" / "comparisons.csv"
COSTS = "--minimize", "cost,late_orders", "--minimize", "Overtime Hours, changeovers"


@pytest.fixture
def learn(run):
    def learn(*flags, tables=(ITEMS, ANSWERS, *COSTS)):
        result = run("learn", *tables, "--json", "--no-trust", *flags)
        assert result.code == 0, result.err
        return json.loads(result.out)

    return learn


def test_the_examples_are_the_simulated_panel():
    items, comparisons, _ = simulate()
    assert items.equals(pl.read_csv(ITEMS))
    assert comparisons.equals(pl.read_csv(ANSWERS))


@pytest.mark.parametrize("method", ["lp", "likelihood"])
def test_it_finds_the_simulated_weights_and_writes_nothing(learn, method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = np.abs(list(TRUE_WORTH.values()))
    weights = learn("--method", method)["weights"]
    assert [weights[metric] for metric in TRUE_WORTH] == pytest.approx(truth / truth.sum(), abs=0.04)
    assert not list(tmp_path.iterdir())


def test_conflicts_point_at_the_users_rows(learn):
    lines = ANSWERS.read_text().splitlines()
    conflicts = learn("--top", 3)["conflicts"]
    assert [lines[c["row"] - 1].split(",")[:3] for c in conflicts] == [
        [c["expert"], c["left"], c["right"]] for c in conflicts
    ]
    assert len(conflicts) == 3


def test_shapes_and_shares_reach_the_fit(learn):
    result = learn(
        "--transforms",
        "cost=sqrt",
        "--max-terms",
        3,
        "--min-share",
        "changeovers=30%",
        "--share-order",
        "cost,late_orders",
    )
    assert list(result["term_weights"]["cost"]) == ["sqrt"]
    assert sum(weight > 0 for weight in result["weights"].values()) == 3
    assert result["shares"]["changeovers"] >= 0.3 - 1e-6
    assert result["shares"]["cost"] >= result["shares"]["late_orders"] - 1e-6
    assert learn("--max-terms-per-metric", "cost=0")["weights"]["cost"] == 0


def test_one_workbook_holds_both_tables(learn, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "panel.xlsx") as book:
        pl.read_csv(ANSWERS).write_excel(book, "Comparisons")
        pl.read_csv(ITEMS).write_excel(book, "Items")
    assert learn(tables=(path, *COSTS))["weights"] == pytest.approx(learn()["weights"])
    assert learn("--sheet", "items", "--comparisons-sheet", "COMPARISONS", tables=(path, *COSTS))["weights"]


def test_a_survey_brings_its_items_and_costs(learn):
    result = learn(tables=[ROOT / "tests" / "samples" / "survey-v1.db"])
    assert result["minimize"] == ["cost"]
    assert result["ranking"][0]["label"].startswith("Simulated")


def test_a_scale_of_the_users_own(learn, tmp_path):
    numbers = {"far worse": "1", "worse": "2", "similar": "3", "better": "4", "far better": "5"}
    pl.read_csv(ANSWERS).with_columns(pl.col("grade").replace(numbers)).write_csv(path := tmp_path / "a.csv")
    assert learn("--grades", "1=-2,2=-1,3=0,4=1,5=2", tables=(ITEMS, path, *COSTS))["weights"] == learn()["weights"]


def test_the_saved_model_predicts_the_ranking(run, tmp_path):
    model, ranking = tmp_path / "objective.json", tmp_path / "ranking.csv"
    result = run("learn", ITEMS, ANSWERS, *COSTS, "--save", model, "--output", ranking, "--level", "80%")
    assert "80% interval" in result.out
    assert "How far to trust it" in result.out
    pl.read_csv(ITEMS).select(pl.nth(range(5, -1, -1)), notes=pl.lit("new")).write_csv(new := tmp_path / "new.csv")
    expected = dict(pl.read_csv(ranking).select("id", "score").rows())
    lines = csv.DictReader(io.StringIO(run("predict", model, new).out))
    assert {line["id"]: float(line["score"]) for line in lines} == pytest.approx(expected)
    records = json.loads(run("predict", model, new, "--json").out)["predictions"]
    assert {record["id"]: record["score"] for record in records} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([ITEMS], "Give two tables"),
        ([ITEMS, "absent.csv"], "absent.csv: No such file"),
        ([ITEMS, ROOT], "is a folder"),
        ([ANSWERS, ITEMS], "comparisons.csv holds comparisons"),
        ([ITEMS, ANSWERS, "--max-terms-per-metric", -1], "--max-terms-per-metric must be"),
        ([ITEMS, ANSWERS, "--minimize", "kost"], 'no metric named "kost"'),
        ([ITEMS, ANSWERS, "--max-terms", "few"], "whole number or auto"),
        ([ITEMS, ANSWERS, "--min-share", "cost"], "METRIC=SHARE"),
        ([ITEMS, ANSWERS, "--min-share", "cost=x"], "METRIC=SHARE"),
        ([ITEMS, ANSWERS, "--share-order", "cost"], "two or more"),
        ([ITEMS, ANSWERS, "--grades", "a=b,c=d"], "whole number"),
        ([ITEMS, ANSWERS, "--grades", "a=1,b"], "NAME=VALUE"),
        ([ITEMS, ANSWERS, "--encoding", "martian"], "no encoding named"),
        ([ITEMS, ANSWERS, "--jobs", 0], "--jobs"),
        ([ITEMS, ANSWERS, "--output", "a.ods"], ".csv"),
        ([ITEMS, ANSWERS, "--report", "absent/a.html"], "no folder absent"),
        ([ITEMS, ANSWERS, "--report", "kept.json"], "also another output"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("kept.json").write_text("old")
    code, out, err = run("learn", *arguments, "--save", "kept.json")
    assert (code, out, err.count("\n"), Path("kept.json").read_text()) == (1, "", 1, "old")
    assert message in err


def test_an_input_is_never_overwritten(run, tmp_path):
    items = shutil.copy(ITEMS, tmp_path)
    assert "also an input" in run("learn", items, ANSWERS, "--output", items).err


def test_users_text_stays_text(run, tmp_path, page):
    metric, item, expert = "<i>$\\x$ [bold]", "=<img src=x>", "\x1b[31m[/red]$^$"
    (items := tmp_path / "i.csv").write_text(ITEMS.read_text().replace("throughput", metric).replace("plan-14", item))
    (answers := tmp_path / "a.csv").write_text(ANSWERS.read_text().replace("plan-14", item).replace("foreman", expert))
    report, ranking = tmp_path / "report.html", tmp_path / "ranking.csv"
    code, out, _ = run("learn", items, answers, *COSTS, "--report", report, "--output", ranking)
    assert code == 0
    assert metric in out
    assert r"\x1b[31m[/red]" in out
    assert f"'{item}" in ranking.read_text()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(report.as_uri())
    assert metric in page.inner_text("main")
    assert item in page.inner_text("main")
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert page.locator(".plot svg:visible").count() == page.locator("figure").count() > 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

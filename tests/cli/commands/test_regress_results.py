"""What `regress` prints can be rebuilt, and its scores and intervals are what they claim."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import QuantileRegressor
from storage.raw_tables import LEVELS, orders

import pivotfit as pf


@pytest.fixture
def regress(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def regress(table, *flags):
        table.drop(columns="grade", errors="ignore").to_csv("my orders.csv", index=False)
        result = run("regress", "my orders.csv", *(LEVELS if "size" in table else ()), *flags)
        assert result.code == 0, result.err
        return json.loads(result.out) if "--json" in flags else result

    return regress


@pytest.mark.parametrize("flags", [[], ["--no-intercept"], ["--loss", "squared", "--lam", 5], ["--max-terms", 2]])
def test_the_printed_equation_rebuilds_the_model_on_a_column_of_years(regress, flags):
    table = orders().dropna()
    out = regress(table, *flags, "--resamples", 0, "--save", "m.json").out
    formula = re.sub(r"\[(\w+)=(\w+)]", r"(\1=='\2')", re.search("^cost = (.*)", out, re.MULTILINE)[1])
    codes = {"size": table["size"].map(["small", "medium", "large"].index), "rush": table.rush == "Yes"}
    assert list(eval(formula, dict(table) | codes)) == pytest.approx(pf.load("m.json").predict(table), abs=2e-3)


def test_a_perfect_fit_is_printed_plainly(regress):
    area = np.array([50, 90, 40, 70, 120, 60, 80])
    assert "price = 10 + 3*area\n" in regress(pd.DataFrame({"area": area, "price": 10 + 3 * area})).out


@pytest.mark.parametrize(
    "flags",
    [
        ["--lam", "cv", "--select", "sparsest", "--folds", 3, "--seed", 4, "--test", "20%", "--positive"],
        ["--quantile", "20%,0.9", "--lam", "cv", "--no-scale", "--ignore", "rush"],
        ["--max-terms", 3, "--delta", 2, "--no-intercept"],
    ],
)
def test_each_command_in_the_report_gives_exactly_its_model(regress, run, flags):
    flags = [*flags, "--resamples", 0, *(() if "--test" in flags else ("--test", "none"))]
    result, page = regress(orders(), *flags, "--json"), regress(orders(), *flags).out
    for model in result.get("models", [result]):
        assert model["command"] in page
        assert model["equation"] in page
        again = json.loads(run(*shlex.split(model["command"])[1:], "--json").out)
        assert (again["coefficients"], again["intercept"]) == (model["coefficients"], model["intercept"])


def test_several_quantiles_are_fitted_saved_and_drawn(regress, run, tmp_path):
    table = orders(50).dropna()[["year", "weight", "cost"]]
    flags = "--quantile", "0.9,0.1,0.5", "--resamples", 19, "--shrink", 0, "--save", "m.json", "--report", "r.html"
    models = regress(table, *flags, "--json")["models"]
    predicted = pd.DataFrame(json.loads(run("predict", "m.json", "my orders.csv", "--json").out)["predictions"])
    lines = []
    for model, quantile in zip(models, (0.1, 0.5, 0.9), strict=True):
        peer = QuantileRegressor(quantile=quantile, alpha=0).fit(table[["year", "weight"]], table.cost)
        assert list(model["coefficients"].values()) == pytest.approx(peer.coef_)
        lines.append(peer.predict(table[["year", "weight"]]) + (model["shift"] or 0))
    assert predicted.filter(like="prediction").to_numpy() == pytest.approx(np.sort(np.transpose(lines)))
    assert "The band is the 90% interval" in (tmp_path / "r.html").read_text("utf-8")
    assert "they aim at 80.0%" in regress(table, *flags[:4]).out


def test_intervals_are_in_the_tables_units_and_a_level_counts_from_the_most_frequent(regress):
    result = regress(orders(300).dropna(), "--json", "--resamples", 60)
    truth = {"year": 3.1416, "weight": 0.5, "size": 4, "site=east": 7, "site=süd": -9, "rush": 11}
    assert list(result["intervals"]) == list(truth)
    for name, (low, high) in [*result["intervals"].items(), ("", result["intercept_interval"])]:
        value = truth.get(name, -3.1416 * 2000)
        assert 0 < high - low < 0.15 * abs(value)
        assert abs((low + high) / 2 - value) < high - low


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (orders().dropna().assign(age=lambda table: 2030 - table.year), "year, age are combinations of one another"),
        (orders()[20:29][["year", "cost"]], "at least 10 rows"),
    ],
    ids=["collinear", "few rows"],
)
def test_intervals_that_would_mislead_are_withheld(regress, table, reason):
    result = regress(table, "--target", "cost", "--json")
    assert result["intervals"] is None
    assert reason in " ".join(result["remarks"])


def test_a_test_file_is_scored_by_the_saved_model(regress):
    new = orders(40, seed=1)
    new.to_csv("new.csv", index=False)
    test = regress(orders(), "--test", "new.csv", "--resamples", 0, "--save", "m.json", "--json")["test"]
    error = np.abs(new.cost - pf.load("m.json").predict(new)).mean()
    assert (test["rows"], test["mean_absolute_error"]) == (40, pytest.approx(error))
    assert test["interval"][0] < error < test["interval"][1] < test["baseline"]
    assert test["baseline"] == pytest.approx(np.abs(new.cost - orders().cost.median()).mean())


def test_a_test_share_is_kept_from_the_fit(regress):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 30))).add_prefix("x")
    result = regress(noise, "--test", "25%", "--json")
    assert (result["rows"], result["test"]["rows"]) == (30, 10)
    assert result["mean_absolute_error"] < 1e-9 < 0.5 < result["test"]["mean_absolute_error"]


def test_a_level_that_only_the_test_rows_have_counts_as_the_average_one(regress):
    table = orders()
    table.loc[[2, 13], "site"] = "west"  # the split of seed 0 holds out these rows
    regress(table, "--test", 0.25, "--resamples", 0, "--save", "m.json")
    with pytest.warns(pf.PivotfitWarning, match="west"):
        south, north, east, west = pf.load("m.json").predict(
            table.iloc[[30] * 4].assign(site=["süd", "north", "east", "west"])
        )
    assert south < west < east
    assert west != north


def test_each_error_says_which_rows_it_is_of(regress):
    found, out = (regress(orders(), "--test", "25%", "--resamples", 0, *flags) for flags in (["--json"], []))
    assert f"{found['test']['mean_absolute_error']:.3g} mean absolute error on the test rows" in out.out
    assert f"{found['mean_absolute_error']:.3g} mean absolute error on the training rows" in out.out


@pytest.mark.parametrize("flags", [[], ["--quantile", "0.1,0.9"]])
def test_learned_centres_follow_a_curve_that_no_line_can(regress, flags):
    x = np.linspace(-3, 3, 300)
    table = pd.DataFrame({"x": x, "y": np.cos(x) + np.random.default_rng(0).normal(0, 0.05, 300)})
    regress(table, "--centres", "learned", "--test", "25%", "--save", "m.json", "--json", *flags)
    assert np.abs(pf.load("m.json").predict(table).T - np.cos(x)).mean() < 0.1


def test_the_output_says_what_was_done_to_the_table(regress):
    table = orders()
    table.loc[50, "cost"] = None
    result = regress(table, "--resamples", 0, "--json")
    assert (result["rows"], result["features"]) == (89, ["year", "weight", "size", "site", "rush"])
    for words in "Encoded site as a 0/1 column for each level but north", "2 in weight with 47.08", "rownames":
        assert words in " ".join(result["notes"])


@pytest.mark.parametrize("flags", [["--select", "sparsest"], ["--time-limit", 5]])
def test_a_flag_without_effect_gets_a_warning(regress, flags):
    assert f"{flags[0]} has no effect" in regress(orders(), *flags, "--resamples", 0).err

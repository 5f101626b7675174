import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import QuantileRegressor

EXAMPLE = Path(__file__).parents[3] / "examples" / "deliveries.csv"
TABLE = pl.read_csv(EXAMPLE)
X, Y = TABLE.drop("id", "minutes").to_numpy(), TABLE["minutes"].to_numpy()


@pytest.mark.parametrize("flags", [[], ["--no-scale"], ["--no-intercept"]])
def test_coefficients_are_in_raw_units_and_the_saved_model_agrees(run, tmp_path, flags):
    result = json.loads(
        run(
            "regress",
            EXAMPLE,
            "--quantile",
            "73%",
            "--no-calibrate",
            "--resamples",
            0,
            "--json",
            "--save",
            tmp_path / "m.json",
            *flags,
        ).out
    )
    peer = QuantileRegressor(quantile=0.73, alpha=0, fit_intercept="--no-intercept" not in flags).fit(X, Y)
    assert list(result["coefficients"].values()) == pytest.approx(peer.coef_)
    assert result["intercept"] == pytest.approx(peer.intercept_)
    predicted = pl.read_csv(run("predict", tmp_path / "m.json", EXAMPLE).out.encode())
    assert predicted["prediction"].to_numpy() == pytest.approx(peer.predict(X))


def test_the_best_subset_is_the_simulated_one(run):
    result = json.loads(run("regress", EXAMPLE, "--max-terms", 4, "--json").out)
    assert result["terms"] == ["distance_km", "stops", "rain_mm", "rush_hour"]
    assert result["optimality_gap"] == 0
    assert "No other subset" in run("regress", EXAMPLE, "--term-cost", 50, "--loss", "huber").out


def test_cross_validation_does_not_depend_on_the_jobs(run):
    one, two = (
        json.loads(
            run("regress", EXAMPLE, "--lam", "cv", "--jobs", jobs, "--resamples", 20, "--folds", 3, "--json").out
        )
        for jobs in (1, 2)
    )
    assert one == two
    assert one["lam_range"][0] <= one["lam"] <= one["lam_range"][1]


@pytest.mark.parametrize(("flags", "figures"), [(["--lam", "cv"], 3), (["--max-terms", 1], 1)])
def test_the_report_keeps_names_as_text(run, tmp_path, flags, figures):
    TABLE.head(40).rename({"distance_km": "<b>$km$", "minutes": "<i>$t$"}).write_csv(tmp_path / "d.csv")
    assert run("regress", tmp_path / "d.csv", "--report", tmp_path / "r.html", "--resamples", 0, *flags).code == 0
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;$km$" in html
    assert "<i>$t$" not in html
    assert html.count("<figure") == figures


def test_a_constant_target_has_a_report(run, tmp_path):
    pl.DataFrame({"x": np.arange(8), "y": np.ones(8)}).write_csv(tmp_path / "d.csv")
    result = run("regress", tmp_path / "d.csv", "--lam", "cv", "--report", tmp_path / "r.html", "--json")
    assert json.loads(result.out)["intercept"] == 1
    assert (tmp_path / "r.html").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--lam", "much"], "or cv"),
        (["--lam", "-1"], "--lam must be"),
        (["--lam", 1, "--max-terms", 2], "takes no --lam"),
        (["--loss", "huber", "--quantile", 0.9], "--quantile belongs to --loss quantile"),
        (["--quantile", 90], "--quantile takes a share between 0 and 1"),
        (["--centres", "learned", "--lam", 1], "--lam has no effect on learned centres"),
        (["--max-centres", 3], "--max-centres has no effect without --centres learned"),
        (["--quantile", "0.001,0.5"], "--no-calibrate"),
        (["--term-cost", -1], "--term-cost must be"),
        (["--lam", "cv", "--folds", 500], "cannot be split"),
    ],
)
def test_bad_flags_are_named(run, flags, message):
    result = run("regress", EXAMPLE, *flags)
    assert result.code != 0
    assert message in result.err


def test_one_quantile_without_an_intercept_is_the_end_of_its_interval(result):
    flags = "regress", EXAMPLE, "--no-intercept", "--test", "none", "--resamples", 0, "--quantile"
    end, alone = result(*flags, "0.1,0.9")["models"][1], result(*flags, "0.9", "--shrink", 1)
    assert (alone["intercept"], alone["coefficients"]) == (end["intercept"], end["coefficients"])

"""`classify` and its kin on tables as they come, and the scores that they report."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

import pivotfit as pf

EXAMPLES = Path(__file__).parents[3] / "examples"
QUICK = "--gamma", 0.2, "--C", 1, "--folds", 3


@pytest.fixture
def machines(tmp_path, monkeypatch):
    """The raw example, as "my machines.csv" in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    table = pd.read_csv(EXAMPLES / "machines.csv")
    table.to_csv("my machines.csv", index=False)
    return table


def test_a_raw_table_gives_a_model_with_probabilities_that_takes_raw_rows(run, result, machines):
    found = result("classify", "my machines.csv", *QUICK, "--save", "m.json", "--output", "fitted.csv")
    assert found["features"] == ["cooling", "serviced", "temperature", "vibration"]
    assert (found["rows"], found["rows_without_target"]) == (296, 4)
    assert (found["confusion"]["rows"], np.sum(found["confusion"]["matrix"])) == ("out-of-fold", 296)
    assert np.trace(found["confusion"]["matrix"]) / 296 == found["held_out"]["accuracy"]
    model, known, fitted = pf.load("m.json"), machines.dropna(subset="outcome"), pd.read_csv("fitted.csv")
    assert model.predict(known).tolist() == fitted["prediction"].tolist()
    assert model.predict_proba(known)[:, 0] == pytest.approx(fitted["probability failed"])


def test_the_terminal_shows_centres_as_typed_and_says_what_was_done(run, result, machines):
    found, out = (
        call("classify", "my machines.csv", *QUICK, "--max-centres", 12, "--test", "none") for call in (result, run)
    )
    lines = [line.split() for line in out.out.splitlines()]
    for centre in machines[machines["id"].isin(found["support"])].dropna().itertuples():
        typed = [centre.cooling, centre.serviced, f"{centre.temperature:g}", f"{centre.vibration:g}"]
        assert [line[3:] for line in lines if line[:1] == [centre.id]] == [typed]
    assert all(note in out.out for note in found["notes"])
    assert [(each["gamma"], each["C"], each["folds"]) for each in found["cross_validation"]["searched"]] == [
        (0.2, 1, 3)
    ]
    assert "What was searched" in out.out


def test_the_test_score_is_that_of_the_saved_model(result, machines):
    known = machines.dropna(subset="outcome")
    known[:200].to_csv("train.csv", index=False)
    (test := known[200:]).iloc[:, ::-1].to_csv("test.csv", index=False)
    found = result("classify", "train.csv", *QUICK, "--test", "test.csv", "--scoring", "roc_auc", "--save", "m.json")
    model = pf.load("m.json")
    matrix = confusion_matrix(test["outcome"], model.predict(test))
    assert found["confusion"]["matrix"] == matrix.tolist()
    assert found["confusion"]["recalls"] == pytest.approx(matrix.diagonal() / matrix.sum(axis=1))
    assert found["confusion"]["largest_class_accuracy"] == pytest.approx((test["outcome"] == "ran").mean())
    n, p, z = len(test), matrix.trace() / len(test), 1.959964
    wilson = (p + z**2 / 2 / n + np.array([-z, z]) * np.sqrt(p * (1 - p) / n + z**2 / 4 / n**2)) / (1 + z**2 / n)
    assert found["test"]["interval"] == pytest.approx(wilson)
    low, high = found["test"]["score_interval"]
    assert low < found["test"]["score"] <= high
    assert found["test"]["score"] == pytest.approx(roc_auc_score(test["outcome"], model.decision_function(test)))


def test_test_rows_play_no_part_in_the_fit_or_its_encoding(result, machines):
    flags = *QUICK, "--test", "25%"
    first = result("classify", "my machines.csv", *flags, "--output", "rows.csv")
    held_out = machines["id"].isin(pd.read_csv("rows.csv").query("test")["id"])
    assert (held_out.sum(), first["test"]["rows"], first["rows"]) == (74, 74, 222)
    machines.loc[held_out, ["temperature", "cooling"]] = 1e4, "oil"
    machines.to_csv("changed.csv", index=False)
    assert result("classify", "changed.csv", *flags)["coefficients"] == first["coefficients"]


def test_training_rows_as_a_test_get_a_warning(run, machines):
    assert "are training rows too" in run("classify", "my machines.csv", "--lam", 1, "--test", "my machines.csv").err


def test_the_advice_for_a_missed_class_works(result, machines):
    rng = np.random.default_rng(0)
    rare = np.arange(300) % 10 == 0
    pd.DataFrame({"x": rng.normal(1.2 * rare), "label": np.where(rare, "rare", "usual")}).to_csv(
        "rare.csv", index=False
    )
    found = result("classify", "rare.csv", *QUICK)
    (caution,) = found["cautions"]
    mended = result("classify", "rare.csv", *QUICK, *shlex.split(caution.partition(" add ")[2].rstrip(".")))
    assert found["confusion"]["recalls"][0] < 0.5 < min(mended["confusion"]["recalls"])
    assert not mended["cautions"]


@pytest.mark.parametrize("counter", ["rownames", "No.", "index"])
def test_a_row_counter_is_no_feature(result, machines, counter):
    noise = np.random.default_rng(0).normal(size=60)
    pd.DataFrame({counter: range(1, 61), "x": noise, "label": np.repeat(["a", "b"], 30)}).to_csv(
        "sorted.csv", index=False
    )
    assert result("classify", "sorted.csv", "--kernel", "none", "--lam", 1)["features"] == ["x"]


@pytest.mark.parametrize(
    "command", ["classify --lam 1", "detect --ignore 'column 6'", "path --lam 5:6", "map --lam 5:6 --C 1:1.1"]
)
def test_a_file_without_a_header_keeps_its_first_row(result, machines, command):
    machines.dropna(subset="outcome")[:40].to_csv("bare.csv", index=False, header=False)
    assert result(*shlex.split(command), "bare.csv", "--no-header", "--id", "column 1")["rows"] == 40


def test_an_outlier_is_described_in_the_tables_words(result, machines):
    machines.loc[7, "cooling"], machines.loc[9, "vibration"] = "ice", 40.25
    machines.to_csv("odd.csv", index=False)
    found = {
        row["id"]: row
        for row in result("detect", "odd.csv", "--ignore", "outcome", "--contamination", "50%")["outliers"]
    }
    assert [(found[id]["feature"], found[id]["value"]) for id in ("M-008", "M-010")] == [
        ("cooling", "ice"),
        ("vibration", 40.25),
    ]


def again(result, command):
    program, *arguments = shlex.split(command)
    assert program == "pivotfit"
    return result(*arguments)


def same_model(one, other):
    coefficients = np.array(one["coefficients"]) == pytest.approx(np.array(other["coefficients"]), abs=1e-6)
    same_rule = (
        one["threshold"] == pytest.approx(other["threshold"]) and one["training_errors"] == other["training_errors"]
    )
    return one["support"] == other["support"] and coefficients and same_rule


@pytest.mark.parametrize(
    "flags",
    [
        "--test 30% --seed 2 --balanced --no-signed --ignore serviced",
        "--target cooling --kernel poly --degree 2 --coef0 1 --no-cap-margin --max-centres 12",
        "--kernel none --no-scale --levels cooling=air,oil,water",
        "--gamma 0.3 --scoring balanced_accuracy",
    ],
)
def test_each_listed_classifier_comes_from_its_command(result, machines, flags):
    machines[:70].to_csv("my machines.csv", index=False)
    found = result("classify", "my machines.csv", "--folds", 3, "--test", "none", *shlex.split(flags))
    assert same_model(again(result, found["command"]), found)
    for listed in found["cross_validation"]["best_by_size"][-4:]:
        refitted = again(result, listed["command"])
        assert refitted["centres"] == listed["centres"]
        assert refitted["costs"] is not None  # it has probabilities
        assert not listed["chosen"] or same_model(refitted, found)


@pytest.mark.parametrize("flags", ["", "--support distance --kernel linear --contamination 5%"])
def test_a_detector_comes_from_its_command(result, machines, flags):
    found = result("detect", "my machines.csv", "--ignore", "outcome", *shlex.split(flags))
    assert again(result, found["command"]) == found


@pytest.mark.parametrize("flags", [[], ["--kernel", "none"]])
def test_costs_set_a_threshold_that_is_saved(result, machines, flags):
    asked = "--positive", "failed", "--costs", "failed=4", "--test", "25%", "--save", "m.json"
    found, model = result("classify", "my machines.csv", *asked, *flags), pf.load("m.json")
    assert (found["positive"], found["threshold"]) == ("failed", 0.2)
    assert (model.predict(machines) == "failed").tolist() == (model.predict_proba(machines)[:, 0] > 0.2).tolist()
    (used,) = (each for each in found["thresholds"] if each["chosen"])
    assert used["recall"] == found["confusion"]["recalls"][0]


def test_a_linear_classifiers_equation_gives_its_probabilities_in_the_tables_units(result, machines):
    flags = "--kernel", "none", "--positive", "failed", "--columns", "temperature,vibration", "--save", "m.json"
    (equation,) = result("classify", "my machines.csv", *flags, "--test", "none")["equations"]
    left, right = equation.split(" = ")
    known = machines.dropna()
    assert (left, right.count(" + ")) == ("log odds of failed", 2)  # heat and vibration are risks
    chances = 1 / (1 + np.exp(-eval(right, dict(known))))
    assert chances.tolist() == pytest.approx(pf.load("m.json").predict_proba(known)[:, 0], abs=1e-4)


@pytest.mark.parametrize(
    ("flags", "learned"), [("", True), ("--max-centres 3", True), ("--centres rows", False), ("--kernel rbf", False)]
)
def test_centres_are_learned_unless_a_flag_asks_for_the_kernel(run, machines, flags, learned):
    machines[:80].to_csv("few.csv", index=False)
    assert run("classify", "few.csv", "--test", "none", "--save", "m.json", *flags.split()).code == 0
    assert isinstance(pf.load("m.json"), pf.PrototypeClassifier) == learned


def test_the_default_classifier_compiles_nothing(run, machines, monkeypatch):
    monkeypatch.setattr("numba.core.dispatcher.Dispatcher.compile", None)
    monkeypatch.setattr("pivotfit.solvers.simplex.solve", None)
    assert run("classify", "my machines.csv", "--test", "25%").code == 0


def test_a_rare_classs_model_comes_from_its_command(result, machines):
    rare = np.arange(300) % 10 == 0
    pd.DataFrame({"x": np.random.default_rng(0).normal(0.8 * rare), "label": rare}).to_csv("rare.csv", index=False)
    found = result("classify", "rare.csv", "--kernel", "none", "--test", "25%")
    assert (found["centres"], found["cross_validation"]["scoring"]) == (1, "roc_auc")
    assert again(result, found["command"])["equations"] == found["equations"]


def test_no_class_is_dropped_from_the_report(run, machines):
    kinds = np.arange(96) % 12
    X = np.c_[kinds % 4, kinds // 4] + np.random.default_rng(0).normal(0, 0.1, (96, 2))
    pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "label": [f"kind-{kind:02}" for kind in kinds]}).to_csv(
        "kinds.csv", index=False
    )
    assert run("classify", "kinds.csv", "--lam", 0.1, "--gamma", 3, "--test", "none", "--report", "r.html").code == 0
    centres = Path("r.html").read_text("utf-8").partition("largest coefficient first")[2].partition("</table>")[0]
    assert all(f"for kind-{kind:02}" in centres for kind in range(12))


@pytest.mark.parametrize(
    "command", ["classify --lam 500", "detect --ignore label --lam 5", "path --at 90", "map --lam 9:10 --at 10 0.1"]
)
def test_an_empty_model_gets_a_warning(run, command):
    code, out, err = run(*command.split(), EXAMPLES / "toy12.csv")
    assert (code, (out + err).count("model is empty")) == (0, 1)

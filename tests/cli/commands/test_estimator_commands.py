import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import scale

import pivotfit as pf

EXAMPLES = Path(__file__).parents[3] / "examples"
MOONS, TOY = EXAMPLES / "moons.csv", EXAMPLES / "toy12.csv"
PAPER = TOY, "--no-scale", "--gamma", "0.6"


@pytest.fixture
def moons(tmp_path, monkeypatch):
    """The example, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return pd.read_csv(MOONS)


def test_classify_finds_the_papers_optimum(result):
    found = result("classify", *PAPER, "--lam", 10, "--hard-margin")
    assert found["objective"] == pytest.approx(2657.5, abs=0.2)
    assert found["support"] == [3, 7, 10]  # rows as a spreadsheet numbers them
    assert found["lam_range"] == [pytest.approx(0.12146, rel=1e-4), None]
    assert (found["training_errors"], found["cross_validation"]) == (0, None)


def test_classify_tunes_as_the_estimator_does(result, moons):
    found = result(
        "classify",
        MOONS,
        "--gamma",
        "0.5,1",
        "--folds",
        3,
        "--max-centres",
        6,
        "--jobs",
        2,
        "--seed",
        4,
        "--test",
        "none",
    )
    model = pf.LPClassifierCV(gammas=[0.5, 1], max_centres=6, cv=StratifiedKFold(3, shuffle=True, random_state=4))
    model.fit(scale(moons[["x1", "x2"]]), moons["label"])
    assert (found["lam"], found["cross_validation"]["score"]) == pytest.approx((model.lam_, model.best_score_))
    chosen = [row["centres"] for row in found["cross_validation"]["best_by_size"] if row["chosen"]]
    assert chosen == [found["centres"]]
    assert found["centres"] <= 6


def test_classify_gives_the_same_model_on_a_cluster(result):
    from distributed import LocalCluster

    cluster = LocalCluster(
        n_workers=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster:
        spread = result("classify", *PAPER, "--test", "none", "--scheduler", cluster.scheduler_address)
    assert spread == result("classify", *PAPER, "--test", "none")


def test_a_saved_classifier_takes_raw_columns_by_name(run, moons):
    assert run("classify", MOONS, "--lam", 0.5, "--save", "model.json", "--output", "fitted.csv").code == 0
    moons.assign(note="text")[["x2", "note", "x1"]].rename(columns=str.upper).to_csv("new.csv", index=False)
    predicted, fitted = pd.read_csv(io.StringIO(run("predict", "model.json", "new.csv").out)), pd.read_csv("fitted.csv")
    assert predicted.equals(fitted.drop(columns="label"))
    assert pf.load("model.json").predict(moons[["x1", "x2"]]).tolist() == predicted["prediction"].tolist()
    moons[["x1"]].to_csv("short.csv", index=False)
    assert '"x2"' in run("predict", "model.json", "short.csv").err


def test_three_classes_keep_their_integer_labels(run, result, moons):
    moons.assign(label=np.digitize(moons["x1"], [0, 1]) * 5).to_csv("three.csv", index=False)
    assert "For 10" in run("classify", "three.csv", "--lam", 1, "--save", "model.json", "--report", "r.html").out
    rows = pd.DataFrame(result("predict", "model.json", "three.csv")["predictions"])
    assert (rows["prediction"] == 5 * rows[["decision 0", "decision 5", "decision 10"]].to_numpy().argmax(1)).all()


def test_predict_takes_columns_in_order_where_the_model_has_no_names(run, result, moons):
    X = moons[["x1", "x2"]].to_numpy()
    model = pf.LPRegressor().fit(X[:, :1], X[:, 1])
    model.save("model.json")
    assert "without names" in run("predict", "model.json", MOONS, "--ignore", "label").err
    rows = result("predict", "model.json", MOONS, "--columns", "x1")["predictions"]
    assert [row["prediction"] for row in rows] == pytest.approx(model.predict(X[:, :1]))


def test_detect_finds_planted_outliers(run, result, moons):
    moons["label"] = "usual"
    moons.loc[[10, 20, 30]] = [[9.0, 0.0, "odd"], [0.0, -5.0, "odd"], [-6.0, 4.0, "odd"]]
    moons.to_csv("data.csv", index=False)
    found = result("detect", "data.csv", "--target", "label", "--contamination", "1%", "--save", "model.json")
    assert sorted(row["row"] for row in found["outliers"]) == [12, 22, 32]
    assert found["roc_auc"] == 1
    rows = result("predict", "model.json", "data.csv")["predictions"]
    assert [row["row"] for row in rows if row["outlier"]] == [12, 22, 32]
    assert "Against the known labels" in run("detect", "data.csv", "--target", "label", "--report", "r.html").out


def test_detect_warns_of_labels_among_the_features(run):
    assert '"label" is used as a feature' in run("detect", TOY).err


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        ("1,a\n2,a", "classify", 'data.csv, column "label": the only class is "a"'),
        ("1,a\nten,b", "path", 'data.csv, row 3, column "x": "ten" is not a number'),
        ("1,a\n1,b\n2,a", "classify --hard-margin", "data.csv: --hard-margin"),
        ("1,a\n1,b\n2,a", "path --C inf", "Give a finite --C."),
        ("1,a\n2,b\n3,a\n4,b", "classify --centres rows", "too few for 5 folds. Give --folds 2"),
        ("1,a\n2,b\n3,a\n4,b", "classify --folds 2 --scoring f1", "--scoring"),
        ("\n".join(f"{i % 7},{i}.5" for i in range(30)), "classify", "or fit a regression"),
        ("1,a\n2,b\n3,c", "map", "needs two classes, and there are 3"),
        ("1,a\n2,b", "path --lam 10:1", "The bounds of --lam run from 10 to 1"),
        ("1,a\n2,b", "path --lam 1,10 --at 2", "--lam takes a number, or bounds"),
        ("1,a\n2,b", "path --lam 1:2 --C 1:2", "pivotfit map"),
        ("1,a\n2,b", "path --at 1000", "--at 1000 lies outside the bounds of --lam"),
        ("1,a\n2,b", "path --save model.json", "--save needs to know which model"),
        ("1,a\n2,b", "path --validation 25", "--validation takes a share"),
        ("1,a\n2,b", "path --validation 0.5", "too few rows to hold out"),
        ("1,a\n2,b", "path --gamma 0", "--gamma must be a number above 0"),
        ("1,a\n2,b", "map --C 1", "A map needs bounds"),
        ("1,a\n2,b\n3,a", "map --max-regions 1", "--max-regions"),
        ("1,a\n2,b", "classify --centres learned --lam 1", "--lam has no effect on learned centres"),
        ("1,a\n2,b", "classify --kernel rbf --max-columns 1", "--max-columns has no effect"),
        ("1,a\n2,b", "classify --threshold 0.2", "Name that class with --positive"),
        ("1,a\n2,b", "classify --positive c", '--positive names "c", which is no class'),
        ("1,a\n2,b", "classify --costs a=much", "--costs gives each class a number"),
        ("1,a\n2,b", "classify --group site", "Check --group"),
        ("1,a\n2,b", "classify --lam 1 --max-centres 3", "--max-centres has no effect"),
        ("1,a\n2,b", "detect --ignore label --contamination 70%", "--contamination must be a share of at most 0.5"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_output_alone(run, moons, rows, arguments, message):
    Path("data.csv").write_text(f"x,label\n{rows}\n")
    Path("report.html").write_text("before")
    command, *flags = arguments.split()
    code, out, err = run(command, "data.csv", *flags, "--report", "report.html")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert Path("report.html").read_text() == "before"


def test_predict_refuses_a_table_without_rows(run, moons):
    run("classify", *PAPER, "--lam", 1, "--save", "model.json")
    moons[:0].to_csv("empty.csv", index=False)
    code, _, err = run("predict", "model.json", "empty.csv")
    assert (code, "empty.csv has no rows" in err) == (1, True)

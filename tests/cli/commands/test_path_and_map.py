import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pivotfit as pf

EXAMPLES = Path(__file__).parents[3] / "examples"
MOONS, TOY = EXAMPLES / "moons.csv", EXAMPLES / "toy12.csv"
PAPER = TOY, "--no-scale", "--gamma", "0.6"


@pytest.fixture
def moons(tmp_path, monkeypatch):
    """The example, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return pd.read_csv(MOONS)


@pytest.fixture
def machines(tmp_path, monkeypatch):
    """The raw example, as "my machines.csv" in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    table = pd.read_csv(EXAMPLES / "machines.csv")
    table.to_csv("my machines.csv", index=False)
    return table


def again(result, command):
    program, *arguments = shlex.split(command)
    assert program == "pivotfit"
    return result(*arguments)


def test_path_gives_the_papers_breakpoints(result, moons):
    in_lam = result("path", *PAPER, "--hard-margin", "--lam", "0.005:10", "--output", "pieces.csv")
    assert in_lam["breakpoints"][-2:] == pytest.approx([0.05357, 0.12146], rel=3e-3)
    last = pd.read_csv("pieces.csv").iloc[-1]
    assert (last["intercept"], last["slope"], last["centres"]) == pytest.approx((42.67, 261.48, 3), rel=1e-3)
    in_C = result("path", *PAPER, "--lam", 0.12, "--C", "0.1:50", "--at", 40, "--save", "model.json")
    assert in_C["breakpoints"][-2:] == pytest.approx([28.95369, 30.5888], rel=1e-4)
    assert pf.load("model.json")[-1].objective_ == pytest.approx(74.01, abs=0.02)


@pytest.mark.parametrize(("command", "models"), [("path", "pieces"), ("map", "regions")])
def test_validation_chooses_the_model_with_fewest_errors(run, result, moons, command, models):
    held_out = moons[60:]
    moons[:60].to_csv("train.csv", index=False)
    held_out.assign(label=held_out["label"].str.upper())[["label", "x2", "x1"]].to_csv("test.csv", index=False)
    found = result(command, "train.csv", "--validation", "test.csv", "--save", "model.json")
    errors = (pf.load("model.json").predict(held_out[["x1", "x2"]]) != held_out["label"]).sum()
    assert errors == min(model["validation_errors"] for model in found[models])
    assert "Validated on 15 other rows" in run(command, "train.csv", "--validation", "25%", "--report", "r.html").out


def test_the_maps_table_tiles_the_box(run, moons):
    assert run("map", *PAPER, "--lam", "0.01:10", "--C", "0.1:100", "--output", "regions.csv").code == 0
    area = 0.0
    for corners in pd.read_csv("regions.csv")["corners"]:
        x, y = np.array([corner.split() for corner in corners.split(";")], float).T
        area += (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
    assert area == pytest.approx(9.99 * 99.9)


@pytest.mark.parametrize("arguments", [("path", "--C", 0.5, "--at", 0.2), ("map", "--at", 0.2, 0.5)])
def test_one_class_paths_and_maps(result, moons, arguments):
    command, *flags = arguments
    found = result(command, *PAPER, "--one-class", "--ignore", "label", "--report", "r.html", *flags)
    model = pf.LPOneClass(lam=0.2, C=0.5, gamma=0.6, support="distance").fit(pd.read_csv(TOY)[["x1", "x2"]])
    assert found["model"]["objective"] == pytest.approx(model.objective_)


@pytest.mark.parametrize(
    ("command", "models"),
    [
        ("path --lam 0:20 --validation 30% --seed 1 --no-cap-margin --jobs 2", "pieces"),
        ("path --lam 0.01 --C 0.02:1 --one-class --ignore outcome", "pieces"),
        ("map --lam 0.5:2 --C 0.5:2 --validation 30% --balanced", "best_by_size"),
    ],
)
def test_each_listed_piece_and_region_comes_from_its_command(result, machines, command, models):
    machines[:50].to_csv("my machines.csv", index=False)
    listed = result(*shlex.split(command), "my machines.csv")[models]
    narrowest = sorted(listed, key=lambda model: model.get("low", 0) / model.get("high", 1))[-6:]
    for model in narrowest:
        refitted = again(result, model["command"])["model"]
        assert (refitted["centres"], refitted["command"]) == (model["centres"], model["command"])
        if "slope" in model:
            assert model["low"] < model["at"] < model["high"]
            assert refitted["objective"] == pytest.approx(model["intercept"] + model["slope"] * model["at"])

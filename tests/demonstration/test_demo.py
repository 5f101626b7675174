from pathlib import Path

import polars as pl
import pytest

import pivotfit as pf

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_demo_runs_both_jobs_in_an_empty_folder(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found, folder = result("demo"), Path("pivotfit-demo")
    assert {path.stem for path in folder.glob("*.html")} == {"classifier", "objective", "path-lam", "path-C"}
    assert all("are simulated" in Path(page).read_text("utf-8") for page in found["reports"][:2])
    for name in "toy12.csv", "customers.csv":
        assert pl.read_csv(folder / name).equals(pl.read_csv(EXAMPLES / name))
    assert found["accuracy"] > 0.93
    assert not any(useless in rule for rule in found["rules"] for useless in ("region", "months"))
    assert found["weights"] == pytest.approx(found["true_weights"], abs=0.02)
    assert [row["pivotfit"] for row in found["paper"]] == pytest.approx([row["paper"] for row in found["paper"]], 3e-3)


def test_a_file_in_the_folders_place_is_kept(tmp_path):
    (taken := tmp_path / "taken").write_text("mine")
    with pytest.raises(pf.InputError, match="is a file"):
        pf.demo(taken)
    assert taken.read_text() == "mine"

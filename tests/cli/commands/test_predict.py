import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from storage.raw_tables import orders

import pivotfit as pf

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture
def predict(run, tmp_path):
    def predict(model, table):
        if not isinstance(model, Path):
            model.save(tmp_path / "m.json")
        table.to_csv(tmp_path / "new.csv", index=False)
        result = run(
            "predict", model if isinstance(model, Path) else tmp_path / "m.json", tmp_path / "new.csv", "--json"
        )
        return pd.DataFrame(json.loads(result.out)["predictions"]) if result.code == 0 else None, result.err

    return predict


def panel(tastes):
    """Each expert judges every pair of eight items by the weights in `tastes`."""
    values = np.random.default_rng(0).uniform(size=(8, 2))
    items = pd.DataFrame(values, columns=["speed", "safety"]).assign(id=list("abcdefgh"))
    rows = [
        {"expert": f"e{expert}", "winner": items.id[i], "loser": items.id[j], "team": f"t{taste[0]}"}
        for expert, taste in enumerate(tastes)
        for i, j in np.argwhere((values @ taste)[:, None] > values @ taste)
    ]
    return items, pd.DataFrame(rows)


def test_a_tuned_classifier_gives_a_probability_for_each_class(predict):
    rows, _ = predict(SAMPLES / "classifier-v2.json", orders(seed=2))
    chances = rows[["probability low", "probability mid", "probability top"]].to_numpy()
    assert chances == pytest.approx(pf.load(SAMPLES / "classifier-v2.json").predict_proba(orders(seed=2)))
    assert chances.sum(axis=1) == pytest.approx(1)


def test_a_new_category_gets_one_warning(predict):
    rows, err = predict(SAMPLES / "regressor-v2.json", orders()[20:24].assign(site="west"))
    assert (len(rows), err.count("Warning"), "west" in err) == (4, 1, True)


def test_an_objective_warns_beyond_what_the_experts_saw(predict):
    items, answers = panel([(2, 1)])
    objective = pf.learn_objective(items, answers.drop(columns="team"))
    assert predict(objective, items)[1] == ""
    assert "Warning" in (err := predict(objective, items.assign(speed=5.0))[1])
    assert "speed" in err


def test_camps_give_a_score_each_and_the_worst_loss(predict):
    items, answers = panel([(9, 1), (9, 1), (1, 9), (1, 9)])
    camps = pf.learn_camps(items, answers, by="team")
    rows, _ = predict(camps, items)
    scores = {camp: objective.score(items) for camp, objective in camps.objectives.items()}
    for camp, own in scores.items():
        assert list(rows[f"score {camp}"]) == pytest.approx(own)
    assert list(rows.worst_loss) == pytest.approx(
        np.max([(own.max() - own) / np.ptp(own) for own in scores.values()], 0)
    )


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("column", ["weight", "site"])
def test_a_model_from_python_refuses_gaps_and_words(predict, named, column):
    clean = orders().dropna()[["year", "weight"]].set_axis(["year", column], axis=1)
    model = pf.LPRegressor().fit(clean if named else clean.to_numpy(), clean.sum(axis=1))
    rows, err = predict(model, orders()[["year", column]])
    assert rows is None
    assert f'column "{column if named else "x1"}"' in err


def test_only_the_columns_that_the_model_reads_are_needed(predict):
    table = orders().dropna()[["year", "weight"]]
    model = pf.SubsetRegressor(max_terms=1).fit(table, 2 * table.year)
    for new in table[["year"]], table.assign(weight="heavy"):
        assert list(predict(model, new)[0].prediction) == pytest.approx(list(2 * table.year))


def test_explain_adds_words_and_parts(run, tmp_path):
    orders().to_csv(tmp_path / "new.csv", index=False)
    result = run("predict", SAMPLES / "regressor-v2.json", tmp_path / "new.csv", "--explain")
    rows = pd.read_csv(io.StringIO(result.out))
    assert list(rows.filter(like="part ").sum(axis=1) + rows.baseline) == pytest.approx(list(rows.prediction))
    assert rows.why.str.contains("year is 20").any()
    assert "typical training row" in result.err


def test_choices_get_their_probabilities_and_market_shares(result, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"question": np.arange(180) // 3, "option": ["bus", "car", "train"] * 60})
    table["comfort"] = rng.normal(size=180)
    felt = (table.comfort + rng.gumbel(size=180)).groupby(table.question)
    objective = pf.learn_objective(table.assign(choice=(felt.rank(ascending=False) == 1).astype(int)))
    objective.save(tmp_path / "m.json")
    table.to_csv(tmp_path / "new.csv", index=False)
    said = result("predict", tmp_path / "m.json", tmp_path / "new.csv", "--explain")
    rows = pd.DataFrame(said["predictions"])
    assert list(rows.probability) == pytest.approx(objective.choice_probabilities(table))
    assert said["market_shares"] == pytest.approx(rows.groupby("option").probability.mean().to_dict())

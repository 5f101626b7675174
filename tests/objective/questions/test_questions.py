import itertools

import numpy as np
import pytest
from objective.panels import grade_of, item_table, tables, true_weights

import pivotfit as pf
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.likelihood.fit import fit_likelihood
from pivotfit.objective.questions.information_gain import QuestionChooser


def error_after(n_questions, seed, chosen):
    rng = np.random.default_rng(seed)
    values, truth = rng.normal(size=(60, 5)), true_weights(5)
    pairs, grades = [], []

    def evidence():
        left, right = np.array(pairs, dtype=int).reshape(-1, 2).T
        return Evidence(values[left] - values[right], np.zeros_like(left), np.array(grades, dtype=int), 1)

    for _ in range(n_questions):
        [pair] = (
            QuestionChooser.from_answers(values, np.arange(values.shape[1]), evidence()).choose(0, pairs, 1, rng)
            if chosen
            else [rng.choice(60, 2)]
        )
        pairs.append(pair)
        grades.append(grade_of((values[pair[0]] - values[pair[1]]) @ truth + rng.normal(0, 0.03), 0))
    return np.abs(fit_likelihood(evidence()).weights - truth).sum()


@pytest.mark.slow
def test_chosen_questions_tell_more_than_twice_as_many_random_ones():
    chosen = np.mean([error_after(40, seed, chosen=True) for seed in range(5)])
    assert chosen < np.mean([error_after(80, seed, chosen=False) for seed in range(20)])


def test_every_pair_is_asked_once_and_then_none():
    items, answers = item_table(np.random.default_rng(0).integers(3, size=(6, 2))), []
    while batch := pf.next_questions(items, answers, expert="E1 ", n=4):
        answers += [{"expert": "e1", "left": left, "right": right, "grade": 1} for left, right in batch]
    asked = sorted(tuple(sorted([row["left"], row["right"]])) for row in answers)
    assert asked == list(itertools.combinations(items["id"], 2))
    assert len(pf.next_questions(items, answers, expert="e2", n=99)) == 15


def test_answers_that_name_nobody_are_not_repeated():
    items = item_table(np.eye(3))
    answers = {"winner": ["i0", "i2"], "loser": ["i1", "i0"]}
    for expert in (None, "e1"):
        assert [set(pair) for pair in pf.next_questions(items, answers, expert=expert, n=3)] == [{"i1", "i2"}]


def test_a_batch_spans_the_metrics_and_repeats_no_item():
    _, rows, values = tables(n_items=40, n_terms=6)
    batch = np.array(
        [[int(i[1:]) for i in pair] for pair in pf.next_questions(item_table(values), rows, expert="e0", n=8)]
    )
    assert len(np.unique(batch)) == 16
    sizes = np.linalg.svd(values[batch[:, 0]] - values[batch[:, 1]], compute_uv=False)
    assert sizes[4] > 0.25 * sizes[0]


def test_a_metric_that_no_answer_touched_is_asked_about():
    _, rows, values = tables()
    values = np.block([[values, np.zeros((30, 1))], [np.zeros((3, 3)), np.ones((3, 1))]])
    [pair] = pf.next_questions(item_table(values), rows, expert="e0")
    assert len({"i30", "i31", "i32"} & set(pair)) == 1


def test_very_many_items_give_back_their_own_ids():
    items = item_table(np.random.default_rng(0).normal(size=(100_000, 2))) | {"id": np.arange(100_000) + 500_000}
    [(left, right)] = pf.next_questions(items)
    assert type(left) is type(right) is int
    assert min(left, right) >= 500_000


def test_a_seed_repeats_and_units_and_costs_change_nothing():
    items, rows, _ = tables()
    other = items | {"m0": -1e6 * items["m0"], "same": np.ones(30)}
    assert pf.next_questions(other, rows, expert="e1", n=3, minimize="m0") == pf.next_questions(
        items, rows, expert="e1", n=3
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "Say which expert"),
        ({"expert": "e1", "n": 0}, "at least 1"),
        ({"expert": "e1", "n": 5000}, "limit"),
        ({"expert": "e1", "minimize": "price"}, "no metric named"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(pf.InputError, match=words):
        pf.next_questions(*tables()[:2], **options)


def test_items_that_are_all_alike_are_refused():
    with pytest.raises(pf.InputError, match="same metrics"):
        pf.next_questions(item_table(np.ones((4, 2))))


def test_a_category_is_one_criterion_whatever_its_levels_are_called():
    rng = np.random.default_rng(0)
    region = rng.integers(4, size=30)
    items = {
        "id": [f"p{k}" for k in range(30)],
        "speed": rng.random(30),
        "grade of steel": rng.choice(["x", "y", "z"], 30),
    }
    answers = {"winner": ["p0", "p2", "p4"], "loser": ["p1", "p3", "p5"]}
    batches = [
        pf.next_questions(
            items | {"region": np.array(names)[region]}, answers, n=5, levels={"grade of steel": list("xyz")}
        )
        for names in (["north", "south", "east", "west"], ["d", "a", "c", "b"])
    ]
    assert batches[0] == batches[1]

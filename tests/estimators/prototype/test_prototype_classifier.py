"""`PrototypeClassifier`, as a user meets it. All data is simulated."""

import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_info, threadpool_limits

import pivotfit as pf
from pivotfit.progress import listening
from pivotfit.solvers.simplex.core.jit import entry


def customers(rows, seed):
    """Two rules, three useless columns and some gaps."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "minutes": rng.normal(200, 50, rows).round(),
            "tariff": rng.choice(["flat", "metered"], rows),
            "calls": rng.poisson(1.7, rows),
            "noise": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
            "region": rng.choice(["north", "south", "east"], rows),
            "branch": rng.choice([f"b{k}" for k in range(30)], rows),
        }
    )
    leaves = (table.minutes > 230) & (table.tariff == "metered") | (table.calls >= 4)
    return table, np.where(leaves ^ (rng.random(rows) < 0.02), "leaves", "stays")


def disc(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    chance = expit(3 - 2 * (X[:, :2] ** 2).sum(axis=1))
    return X, rng.random(rows) < chance, chance


@pytest.fixture(scope="module")
def model():
    return pf.PrototypeClassifier().fit(*customers(1_500, 0))


def test_a_raw_table_gives_a_small_accurate_model_without_its_useless_columns(model):
    X, y = customers(3_000, 1)
    assert model.score(X, y) > 0.96
    assert len(model.centres_) <= 6
    assert model.columns_ == ["minutes", "tariff", "calls"]
    assert np.array_equal(model.predict_proba(X[["calls", "tariff", "minutes"]]), model.predict_proba(X))


def test_the_rules_are_the_true_ones_in_the_tables_units(model):
    rules = [rule for rule in model.rules(*customers(3_000, 1)) if rule.outcome == "leaves" and rule.right > 0.85]
    on_minutes = next(rule for rule in rules if "tariff: metered" in str(rule))
    assert 215 < next(own.low for own in on_minutes.conditions if own.column == "minutes") < 275
    assert any(rule.conditions[0].column == "calls" and rule.conditions[0].low > 3 for rule in rules)
    assert set(model.centres_["tariff"].drop_nulls()) <= {"flat", "metered"}


def test_a_condition_that_can_halve_a_rule_is_never_hidden():
    def rule(*strengths):
        conditions = tuple(pf.Condition(str(own), str(own), 0.0, None, None, (), own) for own in strengths)
        return str(pf.Rule(conditions, "yes", 1.0, 9, 0.9, 0.5, False, None))

    assert rule(90, 3, 2, 1, 0.8, 0.6) == "90, 3, 2, 1, 0.8 (and 1 weaker) → yes"
    assert rule(0.5, 0.4, 0.3, 0.2) == "0.5, 0.4, 0.3 (and 1 weaker) → yes"
    assert rule(90, 0.1) == "90 (and 1 weaker) → yes"


def test_a_rules_counts_and_nearest_row_follow_from_transform(model):
    X, y = customers(1_500, 0)
    for rule, stored, phi in zip(model.rules(X, y), model.rules(), model.transform(X).T, strict=True):
        covered = phi >= phi.max() / 2
        assert rule.rows == stored.rows == covered.sum()
        assert rule.right == pytest.approx(np.mean(y[covered] == rule.outcome)) == stored.right
        assert rule.nearest["minutes"] == X.minutes[phi.argmax()]
        assert stored.nearest is None


def test_the_coefficients_are_the_optimum_of_ragonas_program():
    X, y, _ = disc(300, 0)
    weight = np.random.default_rng(0).uniform(1, 30, 300)
    model = pf.PrototypeClassifier(cv=2).fit(X, y, weight)
    phi, n = model.transform(X), len(y)
    rows, k = np.where(y, 1, -1)[:, None] * np.c_[phi, np.ones(n), -phi, -np.ones(n)], phi.shape[1]
    matrix = np.block([[-rows, np.zeros((n, 1)), -np.eye(n)], [rows, -np.ones((n, 1)), np.zeros((n, n))]])
    cost = np.r_[np.tile(np.append(np.full(k, model.lam_), 0), 2), 1, model.C_ * weight]
    margins = rows[:, : k + 1] @ np.append(model.coef_, model.intercept_)
    ours = margins.max() + model.lam_ * np.abs(model.coef_).sum() + model.C_ * weight @ (1 - margins).clip(0)
    assert ours == pytest.approx(model.objective_)
    assert ours == pytest.approx(linprog(cost, matrix, np.repeat([-1.0, 0.0], n)).fun, rel=1e-6)


def test_the_path_passes_through_the_model_and_ends_empty(model):
    X, y = customers(1_500, 0)
    path = model.path(X, y, lam=(0.01, 1_000))
    same = path.at(model.lam_)
    assert same.objective_ == pytest.approx(model.objective_, rel=1e-6)
    assert same.predict_proba(X) == pytest.approx(model.predict_proba(X), abs=1e-3)
    assert not path.at(1_000).coef_.any()
    assert path.at(1_000).predict_proba(X[:1])[0, 0] == pytest.approx(np.mean(y == "leaves"), abs=0.02)


def test_probabilities_are_near_the_true_ones_and_predict_follows_them():
    model = pf.PrototypeClassifier().fit(*disc(2_000, 0)[:2])
    X, _, chance = disc(50_000, 1)
    assert np.abs(model.predict_proba(X)[:, 1] - chance).mean() < 0.035
    assert np.array_equal(model.predict(X), model.predict_proba(X)[:, 1] > 0.5)
    low, high = np.zeros(3), np.array([3.0, 0, 0])
    for _ in range(30):  # to a row on the boundary, which single precision cannot place
        middle = (low + high) / 2
        low, high = (middle, high) if model.decision_function(middle[None])[0] > 0 else (low, middle)
    assert model.predict(np.array([low, high])).tolist() == [True, False]


def test_many_classes():
    rng = np.random.default_rng(0)
    y = rng.integers(7, size=1_500)
    X = np.c_[np.cos(y * 0.9), np.sin(y * 0.9)] + rng.normal(0, 0.15, (1_500, 2))
    model = pf.PrototypeClassifier(cv=2).fit(X[:500], y[:500])
    assert model.score(X[500:], y[500:]) > 0.97
    assert np.array_equal(model.predict(X), model.predict_proba(X).argmax(axis=1))


def test_a_class_that_is_nowhere_the_likelier_is_ranked_with_true_probabilities():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 3))
    chance = 0.25 * expit(2 * X[:, 0] - 3)
    y = rng.random(30_000) < chance
    model = pf.PrototypeClassifier().fit(X[:4_000], y[:4_000])
    found = model.predict_proba(X[4_000:])[:, 1]
    assert roc_auc_score(y[4_000:], found) > roc_auc_score(y[4_000:], chance[4_000:]) - 0.02
    assert found.mean() == pytest.approx(chance.mean(), rel=0.2)


def test_class_weights_move_the_predictions_and_not_the_probabilities():
    X, y, _ = disc(300, 0)
    plain, weighted = (pf.PrototypeClassifier(class_weight=own, cv=2).fit(X, y) for own in (None, {False: 9, True: 1}))
    assert np.array_equal(plain.predict_proba(X), weighted.predict_proba(X))
    assert np.array_equal(weighted.predict(X), plain.predict_proba(X)[:, 1] > 0.9)


def test_the_limits_hold():
    model = pf.PrototypeClassifier(max_centres=2, max_columns=1, cv=2).fit(*customers(500, 0))
    assert len(model.centres_) <= 2
    assert model.columns_ == ["calls"]


def test_gaps_and_levels_that_tell_are_used():
    rng = np.random.default_rng(0)
    level, is_gap = rng.integers(40, size=3_000), rng.random(3_000) < 0.2
    X = pd.DataFrame({"shop": [f"s{k}" for k in level], "income": np.where(is_gap, np.nan, rng.normal(size=3_000))})
    y = (level % 3 == 0) | is_gap
    model = pf.PrototypeClassifier(max_centres=3).fit(X[:1_500], y[:1_500])
    assert model.score(X[1_500:], y[1_500:]) > 0.98
    assert any("income missing" in str(rule) for rule in model.rules())


def test_groups_keep_a_model_from_learning_who_is_who():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 12)
    X, y = rng.normal(size=(30, 4))[groups] + rng.normal(0, 0.01, (360, 4)), groups % 2
    leaky = pf.PrototypeClassifier(max_centres=8, cv=3).fit(X, y)
    assert leaky.cv_results_["score"].max() > 0.9
    for cv in None, GroupKFold(3):
        with pytest.warns(pf.PivotfitWarning, match="No column tells"):
            assert not len(pf.PrototypeClassifier(max_centres=8, cv=cv).fit(X, y, groups=groups).centres_)


def test_a_table_of_few_patterns_is_learned_from_copies_and_from_counts():
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 2, float), np.array([0, 1, 1, 0, 1, 0, 0, 1])
    counts = np.repeat([90, 10], 4)
    copied = pf.PrototypeClassifier().fit(X.repeat(counts, axis=0), y.repeat(counts))
    counted = pf.PrototypeClassifier().fit(X, y, counts)
    assert copied.predict_proba(X[:4])[:, 1] == pytest.approx([0.1, 0.9, 0.9, 0.1], abs=0.06)
    assert counted.predict_proba(X) == pytest.approx(copied.predict_proba(X))


def test_the_model_depends_on_the_seed_and_not_on_order_workers_or_the_weights_unit():
    X, y, _ = disc(200, 0)
    first = pf.PrototypeClassifier(max_centres=2).fit(X, y).predict_proba(X)
    again = pf.PrototypeClassifier(max_centres=2).fit(X[::-1], y[::-1], np.full(200, 0.125))
    assert again.predict_proba(X) == pytest.approx(first, abs=1e-6)
    with parallel_config("threading"):
        assert np.array_equal(pf.PrototypeClassifier(max_centres=2, n_jobs=2).fit(X, y).predict_proba(X), first)
    assert not np.array_equal(pf.PrototypeClassifier(max_centres=2, random_state=1).fit(X, y).predict_proba(X), first)


def test_folds_run_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    X, y, _ = disc(200, 0)
    options = {"processes": False, "n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.Client(**options), parallel_config("dask"):
        spread = pf.PrototypeClassifier(max_centres=2, cv=2, n_jobs=-1).fit(X, y)
    assert np.array_equal(spread.coef_, pf.PrototypeClassifier(max_centres=2, cv=2).fit(X, y).coef_)


def test_progress_only_rises_and_ctrl_c_ends_the_fit():
    X, y, _ = disc(200, 0)
    heard = []
    with listening(lambda task, done: heard.append((task, done))):
        pf.PrototypeClassifier(max_centres=2, cv=2).fit(X, y)
    shares = [done for task, done in heard if task == "Learning the centres"]
    assert shares == sorted(shares)
    assert (len(shares) > 3, shares[-1], heard[-1][1]) == (True, 1, 1)

    def interrupt(task, done):
        if done:
            raise KeyboardInterrupt

    model = pf.PrototypeClassifier()
    with listening(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X)


def test_a_fit_takes_one_blas_thread_and_gives_the_others_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    during = set()
    with threadpool_limits(2, "blas"), listening(lambda *_: during.update(threads())):
        before = threads()
        pf.PrototypeClassifier(cv=2, max_centres=1).fit(*disc(200, 0)[:2])
        assert (during, threads()) == ({1}, before)


def test_a_fit_needs_no_compiled_code(monkeypatch):
    monkeypatch.setattr(entry, "__call__", None)
    X, y, _ = disc(300, 0)
    assert pf.PrototypeClassifier(cv=2, max_centres=2).fit(X, y).score(X, y) > 0.75


@pytest.mark.filterwarnings("ignore:No column tells")
def test_pure_noise_seldom_gives_a_rule():
    rng = np.random.default_rng(0)
    models = [pf.PrototypeClassifier(cv=3).fit(rng.normal(size=(150, 4)), rng.random(150) < 0.4) for _ in range(8)]
    assert sum(len(model.centres_) > 0 for model in models) <= 2  # about one in ten does


def test_the_file_gives_the_same_model_and_holds_no_row(model, tmp_path):
    X, _ = customers(1_500, 0)
    model.save(tmp_path / "m.json")
    for loaded in pf.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(model)):
        assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
        assert loaded.rules() == model.rules()
        assert loaded.centres_.equals(model.centres_)
    assert (tmp_path / "m.json").stat().st_size < 8_000


def test_constant_columns_give_the_classes_shares():
    with pytest.warns(pf.PivotfitWarning, match="always predicts 'a'"):
        model = pf.PrototypeClassifier().fit(np.ones((40, 2)), ["a"] * 30 + ["b"] * 10)
    assert model.predict_proba([[5, 5]])[0] == pytest.approx([0.75, 0.25], abs=0.02)
    assert (model.predict(np.zeros((1, 2))).tolist(), model.columns_, model.rules()) == (["a"], [], [])


def test_two_rows_and_a_wild_value_give_sound_models():
    assert pf.PrototypeClassifier().fit([[0], [1]], ["a", "b"]).predict([[0], [1]]).tolist() == ["a", "b"]
    X, y, _ = disc(1_400, 0)
    X[0, 0] = 1e30
    assert pf.PrototypeClassifier(cv=2).fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.78


@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({}, [[0], [1]], [1, 1], "only one class"),
        ({}, [[0], [np.inf]], [0, 1], "infinit"),
        ({}, [[0], [1e200]], [0, 1], "overflow"),
        ({}, [[0], [1], [2]], [0, 1], "3 rows and y has 2"),
        ({}, [[0], [1], [2]], np.array(["a", None, "b"]), "no class in 1 of the rows"),
        ({}, [[0], [1], [2]], pd.Series(["a", None, "b"], dtype="string"), "no class in 1 of the rows"),
        ({}, np.arange(303)[:, None], np.arange(303) // 3, "limit is 100"),
        ({"max_centres": 0}, [[0], [1]], [0, 1], "max_centres must be a whole number"),
        ({"max_columns": 1.5}, [[0], [1]], [0, 1], "max_columns must be a whole number"),
        ({"class_weight": "even"}, [[0], [1]], [0, 1], "class_weight"),
    ],
)
def test_bad_input_is_refused(options, X, y, message):
    with pytest.raises(ValueError, match=message):
        pf.PrototypeClassifier(**options).fit(X, y)

import itertools

import numpy as np
import pytest
from hypothesis import given, strategies as st
from joblib import parallel_config
from objective.panels import item_table, simulated, tables, true_weights
from scipy.optimize import linprog
from scipy.stats import norm, rankdata

import pivotfit as pf
from pivotfit.objective.diagnostics.ranks import rank_ranges, ranks_of
from pivotfit.objective.diagnostics.resampling import bootstrap, held_out_agreement
from pivotfit.objective.draws import interval
from pivotfit.progress import listening

pytestmark = pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")


@pytest.fixture(scope="module")
def objective():
    return pf.learn_objective(*tables()[:2])


def mean_diff(evidence):
    """An estimator whose standard error has a formula."""
    return evidence.diff.mean(axis=0)


@pytest.mark.parametrize(
    ("sizes", "between"), [([200, 200], 0), ([20_000, 20_000], 0), ([10] * 50, 1), ([10] * 3000, 1)]
)
def test_resamples_spread_as_the_standard_error_does(sizes, between):
    evidence, rng = simulated(sizes, n_terms=2), np.random.default_rng(1)
    evidence.diff[:] += 10 + between * rng.normal(size=(len(sizes), 2))[evidence.expert]
    draws = bootstrap(evidence, mean_diff(evidence), mean_diff, None, rng)
    error_of_mean = np.sqrt(1.5**2 / sum(sizes) + between / len(sizes))
    assert draws[:, 0].std() == pytest.approx(np.sqrt(2) * error_of_mean / 40, rel=0.25)


@pytest.mark.parametrize("method", ["lp", pytest.param("likelihood", marks=pytest.mark.slow)])
def test_intervals_cover_the_truth(method):
    covered = []
    for seed in range(4):
        intervals = pf.learn_objective(*tables(n_terms=6, seed=seed)[:2], method=method).intervals(0.9)
        covered += [low <= true <= high for true, (low, high) in zip(true_weights(6), intervals.values(), strict=True)]
        assert max(high - low for low, high in intervals.values()) < 0.15
    assert np.mean(covered) >= 0.75


@pytest.mark.parametrize("level", [0.2, 0.5, 0.9, 0.99, 0.9999])
def test_an_interval_of_normal_draws_is_the_normal_one_at_any_level(level):
    drawn, z = norm.ppf(np.arange(1, 101) / 101), norm.ppf((1 + level) / 2)
    assert interval(0.0, drawn, level) == pytest.approx((-z, z), rel=0.01)
    assert interval(9.0, drawn, level, (-0.1, 10)) == (-0.1, 9.0)


@pytest.mark.parametrize("level", [0, 1, 90, "high", None, float("nan")])
def test_a_level_outside_0_and_1_is_refused(objective, level):
    with pytest.raises(pf.InputError, match="between 0 and 1"):
        objective.intervals(level)


def test_trust_owes_nothing_to_units_order_sides_or_workers(objective):
    items, rows, _ = tables()
    turned = {"expert": rows["expert"], "left": rows["right"], "right": rows["left"], "grade": -rows["grade"]}
    other = pf.learn_objective(items | {"m0": 1e5 * items["m0"]}, {name: x[::-1] for name, x in turned.items()})
    with parallel_config(backend="threading"):
        found, expected = other.trust(n_jobs=2), objective.trust()
    for metric, ends in expected.share_intervals.items():
        assert found.share_intervals[metric] == pytest.approx(ends, abs=1e-4)
    assert found.held_out == expected.held_out


def test_held_out_answers_are_not_seen():
    evidence = simulated([50], n_terms=200)

    def memorise(seen):
        return np.linalg.lstsq(seen.diff, seen.grade)[0]

    evidence.grade[:] = np.random.default_rng(1).choice([-1, 1], 50)
    found = held_out_agreement(evidence, memorise(evidence), memorise, None, np.random.default_rng(0))
    assert found.equal.mean() == 1
    assert found.learned.mean() < 0.7


def test_equal_weights_are_equal_shares(objective):
    _, rows, values = tables()
    diff = values[[int(i[1:]) for i in rows["left"]]] - values[[int(i[1:]) for i in rows["right"]]]
    right = (diff / np.sqrt((diff**2).mean(axis=0))).sum(axis=1) * rows["grade"] > 0
    trust = objective.trust()
    assert trust.held_out_equal == pytest.approx(right[rows["grade"] != 0].mean())
    assert trust.held_out > trust.held_out_equal


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=20))
def test_ranks_are_scipys(scores):
    assert ranks_of(np.array(scores, float)).tolist() == rankdata(-np.array(scores), "min").tolist()


def test_ranges_of_ranks_and_chances_by_counting():
    values = np.array([[1, 0], [1, 0], [0, 1], [-1, -1.0]])
    draws = np.array([[0.6, 0.4]] * 97 + [[0.4, 0.6]] * 3)
    usual, extreme = (
        rank_ranges(tuple("abcd"), ranks_of(values @ draws[0]), draws, lambda w: w @ values.T, level)
        for level in (0.9, 0.99)
    )
    assert usual.chance_best == pytest.approx([0.485, 0.485, 0.03, 0])
    assert usual.rank.tolist() == usual.best.tolist() == usual.worst.tolist() == [1, 1, 3, 4]
    assert (extreme.best.tolist(), extreme.worst.tolist()) == ([1, 1, 1, 4], [2, 2, 3, 4])


def lowest_among_fitting(cost, rows, values):
    """The least of cost @ weights under the paper's inequalities, with no error allowed."""
    n_terms, inequalities = values.shape[1], []
    boundary = np.eye(n_terms + 6)[n_terms:].reshape(3, 2, -1)
    for expert, left, right, grade in zip(*rows.values(), strict=True):
        lead = np.pad(values[int(left[1:])] - values[int(right[1:])], (0, 6)) * (-1 if grade < 0 else 1)
        near, far = boundary[int(expert[1:])]
        inequalities += [near - far, [-near, near, far][abs(grade)] - lead]
        inequalities += [lead - end for end in [near, far][abs(grade) :][:1]]
    total = [np.pad(np.ones(n_terms), (0, 6))]
    return linprog(np.pad(cost, (0, 6)), inequalities, np.zeros(len(inequalities)), total, [1]).fun


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.usefixtures("few_resamples")
def test_exact_ranges_and_settled_pairs_are_linprogs(seed):
    _, rows, values = tables(n_items=12, n_answers=20, noise=0, seed=seed)
    values = values * [10, 1, 0.1]
    objective = pf.learn_objective(item_table(values), rows)
    for unit, found in zip(np.eye(3), objective.trust().weight_ranges.values(), strict=True):
        expected = lowest_among_fitting(unit, rows, values), -lowest_among_fitting(-unit, rows, values)
        assert found == pytest.approx(expected, abs=1e-7)
    pairs = itertools.permutations(range(12), 2)
    settled = {
        (f"i{i}", f"i{j}") for i, j in pairs if lowest_among_fitting(values[i] - values[j], rows, values) > -1e-9
    }
    assert 0 < len(settled) < 66
    assert set(objective.settled_pairs(top=None)) == settled
    leaders = {item for item, _ in objective.ranking[:5]}
    assert set(objective.settled_pairs(top=5)) == {pair for pair in settled if leaders >= set(pair)}


def test_contradictory_answers_have_no_exact_ranges(objective):
    assert objective.trust().weight_ranges is None
    with pytest.raises(pf.InputError, match="fits every answer"):
        objective.settled_pairs()


@pytest.mark.usefixtures("few_resamples")
def test_undetermined_metrics_are_named_with_the_reason(objective):
    items, rows, _ = tables()
    lead = (np.array(rows["right"]) == "i0") * 1 - (np.array(rows["left"]) == "i0")
    extra = {"same": np.ones(30), "twice": 2 * items["m1"], "broken": 1.0 * (np.arange(30) == 0)}
    rows["grade"] = np.where(lead, 2 * lead, rows["grade"])
    trust = pf.learn_objective(items | extra, rows, minimize="broken").trust()
    assert trust.undetermined == {"m1": "collinear", "same": "constant", "twice": "collinear", "broken": "unbounded"}
    assert "uncertain" in pf.learn_objective(*tables(n_answers=25, noise=2)[:2]).trust().undetermined.values()
    assert objective.trust().undetermined == {}


def test_a_handful_of_answers_claims_nothing():
    trust = pf.learn_objective(*tables(n_answers=4)[:2]).trust()
    assert min(high - low for low, high in trust.intervals.values()) > 0.25
    assert trust.ranks.chance_best is trust.top_stability is None
    assert trust.verdict.warning
    assert "too few answers" in str(trust)


@pytest.mark.usefixtures("few_resamples")
def test_the_top_is_settled_only_with_a_clear_leader():
    _, rows, values = tables()
    for newcomers, warning in ([[5, 5, 5]], False), ([[5, 14, 5], [5, 5, 9]], True):
        trust = pf.learn_objective(item_table(np.r_[values, newcomers]), rows).trust()
        assert trust.verdict.warning == warning
        assert '"i30"' in trust.verdict.text


@pytest.mark.usefixtures("few_resamples")
def test_progress_is_announced():
    heard = []
    with listening(lambda task, done: heard.append((task, done))):
        pf.learn_objective(*tables()[:2]).trust()
    assert ("Resampling the answers", 1.0) in heard


@pytest.mark.usefixtures("few_resamples")
def test_the_report_says_every_finding_and_keeps_names_as_text(page):
    items, rows, _ = tables(n_answers=40, noise=0)
    items["id"] = [f"<b>{name}" for name in items["id"]]
    rows |= {side: [f"<b>{name}" for name in rows[side]] for side in ("left", "right")}
    objective = pf.learn_objective(items | {"$<b>$": np.ones(30)}, rows)
    trust = objective.trust()
    page.set_content(pf.report(objective).to_html())
    assert all(finding.text in page.inner_text("body") for finding in trust.findings)
    assert page.locator("b").count() == 0


@pytest.mark.parametrize("name", ["tournesol", "crowdrag", "ribbon"])
def test_the_likelihood_predicts_real_judgements_as_well_as_the_lp(shared_data, name):
    files = [shared_data / "comparisons" / name / f"{table}.csv" for table in ("items", "comparisons")]
    lp, likely = (np.mean([*pf.learn_objective(*files, method=m).agreement.values()]) for m in ("lp", "likelihood"))
    assert likely > lp - 0.02

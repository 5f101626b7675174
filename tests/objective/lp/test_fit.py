from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, strategies as st
from objective.reference import Panel, judged, simulate

import pivotfit as pf
from pivotfit.objective.evidence import Evidence
from pivotfit.objective.lp import solve
from pivotfit.objective.lp.formulation import Constraints, Hinges, NoWeights


def weights_of(objective):
    return np.array(list(objective.weights.values()))


@pytest.mark.parametrize("boundaries", ["expert", "shared", "equal"])
def test_both_normalizations_reach_the_optimum(boundaries):
    panel = simulate()
    by_sum = panel.learn(normalization="sum", boundaries=boundaries)
    assert by_sum.loss == pytest.approx(panel.optimum(normalization="sum", boundaries=boundaries), rel=1e-6)
    by_gap = panel.learn(boundaries=boundaries)
    assert panel.loss_at_unit_gap(by_gap) == pytest.approx(panel.optimum(boundaries=boundaries), rel=1e-6)


def test_merged_grades_keep_only_the_direction():
    panel = simulate()
    merged = panel.learn(normalization="sum", boundaries="shared", merge_grades=True)
    signs = replace(panel, grade=np.sign(panel.grade))
    assert merged.loss == pytest.approx(signs.optimum(normalization="sum", boundaries="shared"), rel=1e-6)


@pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")
@given(st.integers(0, 10**6), st.integers(2, 6), st.integers(1, 4), st.integers(1, 15))
def test_tiny_degenerate_panels_reach_the_optimum(seed, n_items, n_metrics, n_answers):
    rng = np.random.default_rng(seed)
    values = rng.integers(3, size=(n_items, n_metrics)).astype(float)
    panel = Panel(
        values, np.arange(n_answers) % 2, *rng.integers(n_items, size=(2, n_answers)), rng.integers(-2, 3, n_answers)
    )
    assume(panel.grade.any())
    best, gains = panel.optimum(), [f"m{k}" for k in range(n_metrics)]
    if best == np.inf:
        with pytest.raises(pf.InputError):
            panel.learn(maximize=gains)
        return
    objective = panel.learn(maximize=gains)
    assert weights_of(objective).sum() == pytest.approx(1)
    assume(objective.study.fit.collapse is None)
    assert panel.loss_at_unit_gap(objective) == pytest.approx(best, abs=1e-6)


def test_tied_optima_give_their_centre():
    items = {"id": ["origin", "a", "b"], "x": [0, 1, 0], "y": [0, 0, 1]}
    objective = pf.learn_objective(items, {"winner": ["a", "b"], "loser": ["origin", "origin"]})
    assert objective.weights == pytest.approx({"x": 0.5, "y": 0.5})


@pytest.mark.parametrize("noise", [0.0, 0.5])
def test_units_order_sides_and_direction_change_nothing(noise):
    panel = simulate(n=60, noise=noise)
    order, units = np.random.default_rng(0).permutation(60), np.array([1e7, -1e-5, 1])
    other = Panel(panel.values * units, panel.expert[order], panel.right[order], panel.left[order], -panel.grade[order])
    assert other.learn(minimize=["m1"]).shares == pytest.approx(panel.learn().shares, abs=1e-5)


@pytest.mark.parametrize("normalization", ["gap", "sum"])
def test_a_metric_that_differs_only_by_rounding_has_no_weight(normalization):
    panel = simulate()
    constant = np.where(panel.values[:, 0] > 5, 0.1 + 0.2, 0.3)
    with pytest.warns(pf.PivotfitWarning, match='No compared items differ in "m3"'):
        objective = panel.with_column(constant).learn(normalization=normalization)
    assert objective.weights == pytest.approx(panel.learn(normalization=normalization).weights | {"m3": 0})


def test_boundaries_end_at_the_highest_grade_used():
    panel = simulate()
    highest = np.array([3, 1, 0])[panel.expert]
    objective = replace(panel, grade=panel.grade.clip(-highest, highest)).learn()
    assert [len(own) for own in objective.boundaries.values()] == [3, 1, 0]
    assert list(objective.agreement) == ["e0", "e1"]


def test_metrics_that_point_the_wrong_way_are_named():
    with pytest.warns(pf.PivotfitWarning, match='less of "m1".*minimize it'):
        assert simulate((0.5, -0.5)).learn(maximize="m1").weights["m1"] == 0
    with pytest.raises(pf.InputError, match='add "m0" to the metrics to minimize and remove "m1" from'):
        simulate((-0.5, 0.5)).learn(minimize="m1", maximize="m0")


def one_hot_panel(n=200):
    kind = np.arange(60) % 3
    values = np.column_stack([np.eye(3)[kind], np.random.default_rng(0).uniform(0, 3, 60)])
    return judged(values, values @ [1.0, 0.0, 2.0, 1.0], n)


@pytest.mark.parametrize("normalization", ["gap", "sum"])
def test_a_constant_sum_gets_the_least_weights(normalization):
    panel = one_hot_panel()
    with pytest.warns(pf.PivotfitWarning, match='sum of "m0", "m1", "m2" is the same'):
        objective = panel.learn(normalization=normalization)
    assert weights_of(objective) == pytest.approx([0.25, 0, 0.5, 0.25], abs=0.06)
    assert objective.weights["m1"] == 0
    loss = panel.loss_at_unit_gap(objective) if normalization == "gap" else objective.loss
    assert loss == pytest.approx(panel.optimum(panel.values[:, [0, 2, 3]], normalization), rel=1e-6)


def vetoed(panel, overlooked=0):
    flag = (np.arange(len(panel.values)) % 4 == 0).astype(float)
    lead = (flag[panel.right] - flag[panel.left]).astype(int)
    lead[np.flatnonzero(lead)[:overlooked]] = 0
    return replace(panel.with_column(flag), grade=np.where(lead, 3 * lead, panel.grade))


@pytest.mark.parametrize("options", [{}, {"max_terms": 4}, {"transforms": ["linear", "square"]}])
def test_a_veto_leaves_the_other_weights(options):
    panel = vetoed(simulate((0.5, 0.3, 0.2, 0.0), n=300))
    with pytest.warns(pf.PivotfitWarning, match='veto by "m4".*lower bound'):
        objective = panel.learn(minimize="m4", **options)
    scores, sound = objective.score(panel.items), panel.values[:, 4] == 0
    assert np.corrcoef(scores[sound], panel.values[sound, :3] @ [0.5, 0.3, 0.2])[0, 1] > 0.98
    assert scores[~sound].max() < scores[sound].min()


def test_a_perfect_veto_has_twice_the_least_weight():
    panel = vetoed(simulate(n=300))
    with pytest.warns(pf.PivotfitWarning):
        objective = panel.learn(minimize="m3")
    entered = panel.leads(panel.values[:, 3]) != 0
    top = np.array([own[-1] for own in objective.boundaries.values()])[panel.expert]
    lead = panel.leads(panel.values[:, :3] @ weights_of(objective)[:3])
    assert objective.weights["m3"] == pytest.approx(2 * (top - lead)[entered].max(), rel=0.02)


def test_a_veto_with_exceptions_is_no_lower_bound():
    with pytest.warns(pf.PivotfitWarning, match="veto") as caught:
        vetoed(simulate(n=300, noise=1), overlooked=3).learn(minimize="m3")
    assert "lower bound" not in str(caught[0].message)


def test_the_papers_normalization_says_when_it_collapses():
    with pytest.warns(pf.PivotfitWarning, match='Try "gap"'):
        vetoed(simulate(n=300)).learn(minimize="m3", normalization="sum")


@pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")
@pytest.mark.parametrize(
    ("panel", "options"),
    [
        (simulate(n=9000), {}),
        (simulate(n=9000), {"normalization": "sum", "boundaries": "equal"}),
        (simulate((0.6, 0.4, -0.1), n=9000, noise=2, experts=20), {"max_share": {"m0": 0.5}}),
        (simulate(n=9000, noise=0), {}),
        (one_hot_panel(9000), {}),
        (vetoed(simulate(n=9000)), {"minimize": "m3"}),
        (judged(np.indices((4, 4)).reshape(2, -1).T * 1.0, np.arange(16.0), n=9000), {}),
    ],
)
@pytest.mark.parametrize("structured", [False, True])
def test_a_large_panel_has_the_optimum_of_the_whole_program(panel, options, structured, monkeypatch):
    monkeypatch.setattr(solve, "_FEW_PER_VARIABLE", 10**9 if structured else 0)
    reduced = panel.learn(**options)
    monkeypatch.setattr(solve, "_FEW_HINGES", 10**9)
    whole = panel.learn(**options)
    assert reduced.loss == pytest.approx(whole.loss, rel=1e-4 if whole.study.fit.collapse else 1e-6, abs=1e-6)
    assert reduced.weights == pytest.approx(whole.weights, abs=1e-3)


@pytest.mark.parametrize("noise", [0, 1])
def test_the_structured_interior_point_needs_no_other_solver(noise, monkeypatch):
    monkeypatch.setattr(solve, "_FEW_HINGES", 0)
    monkeypatch.delattr(solve, "_solve_dual")
    panel = simulate(n=600, noise=noise, experts=100)
    assert panel.loss_at_unit_gap(panel.learn()) == pytest.approx(panel.optimum(), rel=1e-6, abs=1e-6)


def test_many_experts_and_demands_that_contradict_have_no_centre(monkeypatch):
    monkeypatch.setattr(solve, "_FEW_HINGES", 0)
    rng = np.random.default_rng(0)
    hinges = Hinges.of(Evidence(rng.normal(size=(200, 2)), np.arange(200) % 40, rng.integers(-2, 3, 200), 40), "expert")
    with pytest.raises(NoWeights):
        solve.centre(hinges, Constraints.normalized_by(np.ones(2), np.eye(2)))


def test_the_simplex_method_takes_over_from_a_failed_solve(monkeypatch):
    def fail(_):
        raise pf.SolverError

    monkeypatch.setattr(solve, "solve_interior", fail)
    panel = simulate()
    assert panel.loss_at_unit_gap(panel.learn()) == pytest.approx(panel.optimum(), rel=1e-6)


@pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")
@pytest.mark.parametrize(
    ("name", "costs"),
    [
        ("crowdrag", []),
        ("gles", ["climate_distance", "socioecon_distance", "immigration_distance"]),
        ("kidney", ["age_years", "drinks_per_day"]),
        ("ribbon", []),
        ("swiss_route", ["time_min", "cost_chf", "headway_min", "interchanges"]),
        ("tournesol", []),
    ],
)
def test_real_panels_are_explained_better_than_by_chance(shared_data, name, costs):
    folder = shared_data / "comparisons" / name
    objective = pf.learn_objective(folder / "items.csv", folder / "comparisons.csv", minimize=costs)
    assert objective.study.agreement > 0.6

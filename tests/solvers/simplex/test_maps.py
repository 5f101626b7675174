import numpy as np
import pytest
from estimators.ragona_lp import rbf, rings, toy, two_class_cost, two_class_optimum
from hypothesis import given, strategies as st
from sklearn.datasets import make_moons
from sklearn.preprocessing import scale

import pivotfit as pf
from pivotfit.progress import listening
from pivotfit.solvers.simplex import last_resort, maps

BOX = {"lam": (0.02, 5), "C": (0.1, 10)}


def turns(corners):
    """The cross product at each corner, which is positive all round a convex, anticlockwise polygon."""
    (x, y), (u, v) = (np.roll(corners, -1, axis=0) - corners).T, (np.roll(corners, 1, axis=0) - corners).T
    return x * v - y * u


def assert_exact(X, y, gamma, probes=8, **options):
    plane, K = pf.LPClassifier(gamma=gamma, **options).map(X, y, **BOX), rbf(X, gamma)
    area = 0
    for region in plane.regions:
        assert (turns(region.corners) > -1e-12).all()
        (x, z), (u, v) = region.corners.T, np.roll(region.corners, -1, axis=0).T
        area += (x @ v - z @ u) / 2
    assert area == pytest.approx(np.ptp(BOX["lam"]) * np.ptp(BOX["C"]), rel=1e-6)
    for region in plane.regions[:: len(plane.regions) // probes + 1]:
        model = plane.at(*region.corners.mean(axis=0))
        for lam, C in region.corners:
            best = two_class_optimum(K, y, lam, C, model.signed, model.cap_margin)
            assert region.intercept + region.lam_slope * lam + region.C_slope * C == pytest.approx(best, rel=1e-6)
            assert plane.objective(lam, C) == pytest.approx(best, rel=1e-6)
            assert two_class_cost(model, X, y, lam, C) == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("options", [{}, {"signed": False}, {"cap_margin": False}])
def test_regions_tile_the_box_and_are_optimal_at_their_corners(options):
    assert_exact(*rings(40), 0.7, **options)


@pytest.mark.parametrize("gamma", [1e-3, 30.0, 1e3])
def test_flat_and_spiky_kernels(gamma):
    assert_exact(*rings(30), gamma)


@pytest.mark.parametrize(
    "rows",
    [
        "010 111 100",  # symmetry ties optima where no row has a loss
        "010 011 020 101 120 200 221 001 220",  # and where a worn inverse blurs the tie
    ],
)
def test_symmetric_points(rows):
    table = np.array([list(row) for row in rows.split()], float)
    assert_exact(table[:, :2], table[:, 2], 0.5)


@pytest.mark.slow
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), st.booleans()), max_size=12))
def test_small_maps_with_ties(rows):
    table = np.array([*rows, (0, 0, True), (2, 2, False)], float)
    assert_exact(table[:, :2], table[:, 2], 0.5, probes=2)


def test_a_line_through_the_map_meets_the_pieces_of_the_path():
    plane = pf.LPClassifier(gamma=0.6).map(*toy(), lam=(0.005, 1), C=(0.1, 50))
    path = pf.LPClassifier(gamma=0.6, lam=0.12).path(*toy(), C=(0.1, 50))
    crossed = [r for r in plane.regions if r.corners[:, 0].min() < 0.12 < r.corners[:, 0].max()]
    assert sorted(r.C_slope for r in crossed) == pytest.approx(sorted(p.slope for p in path.pieces), abs=1e-8)
    assert len(plane.regions) == 90


def test_a_region_describes_its_model():
    (X, y), (other_X, other_y) = rings(30), rings(50, seed=1)
    plane = pf.LPClassifier().map(X, y, **BOX, validation=(other_X, other_y))
    for point in (0.05, 7), (0.3, 1), (4, 0.2):
        region, model = plane.region(*point), plane.at(*point)
        assert (region.centres, region.training_errors) == (len(model.support_), (model.predict(X) != y).sum())
        assert region.validation_errors == (model.predict(other_X) != other_y).sum()


@pytest.mark.parametrize(("n", "limit"), [(40, 100), (2000, 50_000)])
def test_too_many_regions_are_refused(n, limit):
    with pytest.raises(pf.InputError, match="smaller box, or trace a few paths"):
        pf.LPClassifier().map(*rings(n), **BOX, max_regions=limit)


def test_a_small_box_of_a_large_problem_is_mapped():
    X, y = rings(1000)
    plane = pf.LPClassifier().map(X, y, lam=(1, 1.02), C=(1, 1.02))
    assert plane.objective(1.01, 1.015) == pytest.approx(pf.LPClassifier(lam=1.01, C=1.015).fit(X, y).objective_)


def test_points_outside_the_box_and_bounds_at_zero_are_refused():
    with pytest.raises(pf.InputError, match="C=11 lies outside the map"):
        pf.LPClassifier().map(*toy(), **BOX).at(1, 11)
    with pytest.raises(pf.InputError, match="above 0"):
        pf.LPClassifier().map(*toy(), lam=(0, 1), C=(1, 2))


@pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")
@pytest.mark.parametrize("seed", [5, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (8, 1003, 1008))])
def test_the_nearly_empty_regions_describe_their_models(seed):
    """There rounding can pass for centres, and the kernel's tails give models that all but tie."""
    X, y = make_moons(110, noise=0.25, random_state=seed)
    X = scale(X)
    plane = pf.LPClassifier(gamma=2.0).map(X, y, lam=(0.01, 10), C=(0.01, 1))
    for region in sorted(plane.regions, key=lambda region: region.margin)[:40]:
        model = plane.at(*region.corners.mean(axis=0))
        assert (region.centres, region.training_errors) == (len(model.support_), (model.predict(X) != y).sum())


@pytest.mark.filterwarnings("ignore::pivotfit.PivotfitWarning")
@pytest.mark.parametrize(("seed", "options"), [(0, {"cap_margin": False}), (1, {}), (2, {})])
def test_thin_regions_among_tied_optima_describe_their_models(seed, options):
    """On wide rows a narrow kernel's tails give many models whose objectives agree to eight digits."""
    X, y = rings(50, seed, features=8)
    plane = pf.LPClassifier(gamma=0.8, **options).map(X, y, lam=(0.5, 10), C=(0.1, 3))
    for region in sorted(plane.regions, key=lambda region: region.centres)[:30]:
        assert region.centres == len(plane.at(*region.corners.mean(axis=0)).support_)


def test_a_hole_among_the_bases_of_one_model_is_filled(monkeypatch):
    whole, merge = pf.LPClassifier().map(*rings(60), **BOX), maps._merge

    def with_a_hole(polygons, planes, box):
        empty = np.flatnonzero(planes[:, 1] < 1e-9)
        lost = empty[np.argsort(polygons.centres()[empty, 1] / polygons.centres()[empty, 0])[len(empty) // 2]]
        assert polygons.areas()[lost] > 1e-6 * box.area
        kept = np.delete(np.arange(len(polygons)), lost)
        regions, parts = merge(polygons.take(kept), planes[kept], box)
        return regions, kept[parts]

    monkeypatch.setattr(maps, "_merge", with_a_hole)
    monkeypatch.setattr(last_resort, "MOST_ENTRIES", 0)
    assert len(pf.LPClassifier().map(*rings(60), **BOX).regions) == len(whole.regions)


def test_a_large_map_that_stays_incomplete_is_not_solved_point_by_point(monkeypatch):
    monkeypatch.setattr(maps, "_UNCOVERED", -1.0)
    monkeypatch.setattr(maps.envelope, "over", None)
    with pytest.raises(pf.SolverError, match="miss the box"):
        pf.LPClassifier().map(*rings(80), **BOX)


def test_a_long_search_is_refused_at_once_just_past_the_limit(monkeypatch):
    X, y, tasks = *rings(120), set()
    count = len(pf.LPClassifier().map(X, y, **BOX).regions)
    monkeypatch.setattr(maps, "_LONG_SEARCH", 0)
    with listening(lambda task, _: tasks.add(task)), pytest.raises(pf.InputError, match="as many regions"):
        pf.LPClassifier().map(X, y, **BOX, max_regions=count - 1)
    assert tasks == {"Estimating the number of regions"}


def test_a_map_a_little_past_the_limit_is_refused_before_the_search():
    X, y, tasks = *rings(120), set()
    count = len(pf.LPClassifier().map(X, y, **BOX).regions)
    assert len(pf.LPClassifier().map(X, y, **BOX, max_regions=count).regions) == count
    with listening(lambda task, _: tasks.add(task)), pytest.raises(pf.InputError, match="as many regions"):
        pf.LPClassifier().map(X, y, **BOX, max_regions=int(0.7 * count))
    assert tasks == {"Estimating the number of regions"}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60))
def test_ordinary_rows_need_no_last_resort(monkeypatch, seed):
    monkeypatch.setattr(last_resort, "MOST_ENTRIES", 0)
    X, y = rings(60 + 2 * seed, seed, features=2 if seed % 3 else 8)
    plane = pf.LPClassifier(gamma=(0.1, 0.5, 1.0, 2.0)[seed % 4]).map(X, y, lam=(0.1, 10), C=(0.01, 2))
    assert plane.objective(0.3, 1.0) == pytest.approx(two_class_optimum(rbf(X, plane.at(0.3, 1).gamma), y, 0.3, 1.0))

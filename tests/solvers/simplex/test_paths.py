import pickle

import numpy as np
import pytest
from estimators.ragona_lp import rbf, rings, toy, two_class_cost, two_class_optimum
from hypothesis import given, strategies as st

import pivotfit as pf
from pivotfit.solvers.simplex import parametric

SWEEPS = [("lam", (0.01, 50), {"C": 1.0}), ("C", (0.0, 10), {"lam": 0.4})]


def assert_exact(X, y, gamma, name, bounds, held, most=None, **options):
    """A concave function that equals the optimum at both ends of each of its lines is the optimum."""
    path = pf.LPClassifier(gamma=gamma, **held, **options).path(X, y, **{name: bounds})
    knots, K = np.r_[bounds[0], path.breakpoints, bounds[1]], rbf(X, gamma)
    assert (np.diff(knots) > 0).all()
    assert (np.diff([piece.slope for piece in path.pieces]) < 0).all()
    for piece in path.pieces[:: 1 if most is None else len(path.pieces) // most + 1]:
        model = path.at((piece.low + piece.high) / 2)
        for t in piece.low, piece.high:
            point = {name: t, **held}
            best = two_class_optimum(K, y, **point, signed=model.signed, capped=model.cap_margin)
            assert piece.intercept + piece.slope * t == pytest.approx(best, rel=1e-6, abs=1e-9)
            assert two_class_cost(model, X, y, **point) == pytest.approx(best, rel=1e-6, abs=1e-9)


def test_the_papers_printed_breakpoints_and_lines():
    in_lam = pf.LPClassifier(C=np.inf, gamma=0.6).path(*toy(), lam=(0.005, 10))
    assert in_lam.breakpoints[-2:] == pytest.approx([0.05357, 0.12146], rel=3e-3)
    lines = [(piece.slope, piece.intercept) for piece in in_lam.pieces[-2:]]
    assert np.ravel(lines) == pytest.approx([278.66, 40.57, 261.48, 42.67], abs=0.03)
    in_C = pf.LPClassifier(lam=0.12, gamma=0.6).path(*toy(), C=(0.1, 50))
    assert in_C.breakpoints[-2:] == pytest.approx([28.9537, 30.5888], rel=1e-4)
    assert in_C.objective(50) == pytest.approx(74.01, abs=0.01)


@pytest.mark.parametrize("options", [{}, {"signed": False}, {"cap_margin": False}])
@pytest.mark.parametrize("sweep", SWEEPS)
@pytest.mark.parametrize("most", [10, pytest.param(None, marks=pytest.mark.slow)])
def test_every_piece_is_optimal_at_both_ends(sweep, options, most):
    assert_exact(*rings(24), 0.7, *sweep, most, **options)


def hard_cases():
    X, y = rings(40)
    lattice = np.array([(i, j) for i in range(6) for j in range(6)], float)
    nudge = np.random.default_rng(1).normal(size=X.shape)
    yield pytest.param(np.r_[X, X], np.r_[y, y[::-1]], 1.0, id="contradictions")
    yield pytest.param(np.r_[X, X + 1e-9 * nudge], np.r_[y, y[::-1]], 1.0, id="twins at 1e-9")
    yield pytest.param(np.r_[X, X + 1e-6 * nudge], np.r_[y, y], 1.0, id="twins at 1e-6")
    yield pytest.param(lattice, (lattice // 2).sum(axis=1) % 2, 0.5, id="lattice")
    yield pytest.param(X, y, 1e-3, id="flat")
    yield pytest.param(X, y, 30.0, id="spiky")
    yield pytest.param(X, np.arange(40) == 3, 1.0, id="one positive")


@pytest.mark.parametrize("sweep", SWEEPS)
@pytest.mark.parametrize(("X", "y", "gamma"), list(hard_cases()))
def test_degenerate_data(X, y, gamma, sweep):
    assert_exact(X, y, gamma, *sweep, most=5)


@pytest.mark.slow
@given(st.lists(st.tuples(st.integers(0, 4), st.booleans()), max_size=8), st.sampled_from(SWEEPS))
def test_small_paths_with_ties(rows, sweep):
    table = np.array([*rows, (0, True), (2, False)], float)
    assert_exact(table[:, :1], table[:, 1], 0.5, *sweep)


def test_a_long_path_stays_exact_through_refactorisations():
    X, y = rings(250, features=5)
    assert_exact(X, y, 0.3, *SWEEPS[0], most=3)


@pytest.mark.parametrize("options", [{}, {"signed": False, "cap_margin": False}, {"gamma": 0.01}, {"gamma": 5.0}])
@pytest.mark.parametrize(("name", "bounds", "held"), SWEEPS)
def test_products_in_16_bits_give_the_very_same_pieces(monkeypatch, name, bounds, held, options):
    tables = []
    monkeypatch.setattr(parametric, "_CORRECTED", np.inf)
    for quantise_from in np.inf, 0:
        monkeypatch.setattr(parametric, "_QUANTISE_FROM", quantise_from)
        path = pf.LPClassifier(**held, **options).path(*rings(300, features=4), **{name: bounds})
        tables.append(np.array([(p.high, p.slope, p.centres, p.training_errors) for p in path.pieces]))
    assert tables[1] == pytest.approx(tables[0], rel=1e-7, abs=1e-7)


def test_a_piece_describes_its_model():
    (X, y), (other_X, other_y) = rings(60), rings(80, seed=1)
    X, y = np.r_[X, X[:9]], np.r_[y, y[:9]]
    path = pf.LPClassifier().path(X, y, lam=(0.01, 50), validation=(other_X, other_y))
    for piece in path.pieces:
        model = path.at(np.sqrt(piece.low * piece.high))
        assert piece.centres == len(model.support_)
        assert piece.margin == pytest.approx(model.margin_[0])
        assert piece.training_errors == (model.predict(X) != y).sum()
        assert piece.validation_errors == (model.predict(other_X) != other_y).sum()
    assert path.pieces[-1].centres == 0


def test_a_path_is_independent_of_its_estimator_and_its_data():
    X, y = rings(40)
    estimator = pf.LPClassifier()
    path = estimator.path(X, y, lam=(0.01, 1), validation=rings(20, seed=1))
    expected = pf.LPClassifier(lam=0.3).fit(X, y).decision_function([[0.1, 0.2]])
    assert not hasattr(estimator, "classes_")
    X[:], estimator.C = 0, 7
    model = pickle.loads(pickle.dumps(path)).at(0.3)
    assert model.decision_function([[0.1, 0.2]]) == pytest.approx(expected)
    assert (model.lam, model.C) == (0.3, 1.0)


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"lam": (1, 0.1)}, "Give the lower one first"),
        ({"lam": (-1, 1)}, "at least 0"),
        ({"C": (1, np.inf)}, "Each bound of C"),
        ({"lam": 1}, "pair of bounds"),
        ({}, "one of lam and C"),
        ({"lam": (1, 2), "C": (1, 2)}, "use a map"),
    ],
)
def test_bad_bounds_are_named(bounds, message):
    with pytest.raises(pf.InputError, match=message):
        pf.LPClassifier().path(*rings(20), **bounds)


def test_a_path_refuses_three_classes_and_values_outside_it():
    X, y = rings(21)
    with pytest.raises(pf.InputError, match="two classes"):
        pf.LPClassifier().path(X, np.arange(21) % 3, lam=(1, 2))
    with pytest.raises(pf.InputError, match="outside the path"):
        pf.LPClassifier().path(X, y, lam=(1, 2)).at(3)

import gzip
import pickle
from fractions import Fraction
from itertools import combinations, count, pairwise, permutations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy.optimize import linprog
from scipy.sparse import csr_array

import pivotfit as pf

# The corners are (4, 0), (3, 1) and (0, 2). As y's price rises by t, they are best in turn: until 1, until 7, after.
PLAN = "Maximize\n profit: 3 x + 2 y + 7\nSubject To\n a: x + y <= 4\n b: x + 3 y <= 6\nEnd\n"
PLAN_MPS = """NAME plan
OBJSENSE
    MAX
ROWS
 N profit
 L a
 L b
COLUMNS
 x profit 3 a 1
 x b 1
 y profit 2 a 1
 y b 3
RHS
 rhs a 4 b 6
 rhs profit -7
ENDATA
"""
ARRAYS = {"c": [-3, -2], "A_ub": [[1, 1], [1, 3]], "b_ub": [4, 6]}


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "plan.lp").write_text(PLAN)
    return tmp_path / "plan.lp"


def optimum(arrays, direction, t):
    found = linprog(**arrays | {"c": arrays["c"] + t * direction})
    return found.fun if found.success else -np.inf  # every program here is feasible


def assert_exact(arrays, direction, bounds):
    """z is concave, so a line that meets it at both ends of a piece and in the middle is z on all of that piece."""
    path = pf.cost_path(arrays, direction, bounds=bounds)
    assert path.bounds == bounds
    for piece in path.pieces:
        low, high = np.clip([piece.low, piece.high], -1000, 1000)
        for share in (0, 0.5, 1) if piece.solution is not None else (0.001, 0.5, 0.999):
            t = np.clip(low + share * (high - low), low, high)
            assert path.objective(t) == pytest.approx(optimum(arrays, direction, t), abs=1e-7)
            if piece.solution is not None:
                assert (arrays["c"] + t * direction) @ path.solution(t) == pytest.approx(path.objective(t), abs=1e-7)
    finite = [piece for piece in path.pieces if piece.solution is not None]
    assert all(left.slope > right.slope + 1e-9 for left, right in pairwise(finite))
    assert len(finite) <= 1 or all(piece.high - piece.low > 1e-9 for piece in finite)
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plan.lp", PLAN.encode()),
        ("PLAN.LP", PLAN.replace("\n", "\r\n").encode("utf-8-sig")),
        ("plan.mps", PLAN_MPS.encode()),
        ("plan.mps.gz", gzip.compress(PLAN_MPS.encode(), mtime=0)),
    ],
    ids=["lp", "windows", "mps", "gzip"],
)
def test_a_maximisation_with_an_offset(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    path = pf.cost_path(tmp_path / name, {"y": 1}, bounds=(0, 10))
    assert path.maximize
    assert path.columns == ("x", "y")
    assert path.breakpoints == pytest.approx([1, 7])
    assert np.allclose([(p.intercept, p.slope) for p in path.pieces], [(19, 0), (18, 1), (11, 2)])
    assert path.solution(2) == pytest.approx([3, 1])
    assert path.objective(10) == pytest.approx(31)


@pytest.mark.parametrize("direction", [[0, 1], {"y": 1}, {1: 1}, pd.Series({"y": 1, "x": 0}), pd.Series([0, 1])])
def test_the_forms_of_a_direction(plan, direction):
    assert pf.cost_path(str(plan), direction, bounds=(0, np.inf)).breakpoints == pytest.approx([1, 7])


def test_cost_replaces_the_named_costs(plan):
    assert pf.cost_path(plan, {"y": 1}, cost={"y": 0}, bounds=(0, 10)).breakpoints == pytest.approx([3, 9])


def test_a_breakpoint_at_a_bound_is_not_listed(plan):
    (piece,) = pf.cost_path(plan, {"y": 1}, bounds=(1, 7)).pieces
    assert piece.solution == pytest.approx([3, 1])


@pytest.mark.parametrize("cost_unit", [1e-10, 1, 1e10])
@pytest.mark.parametrize("direction_unit", [1e-10, 1, 1e10])
def test_units_only_rescale_t(cost_unit, direction_unit):
    arrays = {"c": np.array([-3, -2, 9]) * cost_unit, "A_ub": csr_array([[1, 1, 0], [1, 3, 0]]), "b_ub": [4, 6]}
    path = pf.cost_path(arrays, np.array([0, -1, -1]) * direction_unit, bounds=(0, np.inf))
    assert path.breakpoints * direction_unit / cost_unit == pytest.approx([1, 7, 9])


def test_a_large_constant_term_hides_no_short_piece():
    arrays = {"c": [1, 1 + 1e-6, 1e6], "bounds": [(0, 1), (0, 1), (1000, 2000)]}
    assert pf.cost_path(arrays, [-1, -1, 0], bounds=(0, 2)).breakpoints == pytest.approx([1, 1 + 1e-6], rel=1e-12)


def test_unbounded_on_both_sides():
    path = pf.cost_path({"c": [1, 2]}, [1, -1], bounds=(-5, 5))
    assert path.breakpoints == pytest.approx([-1, 2])
    assert [path.objective(t) for t in (-5, *path.breakpoints, 3)] == [-np.inf, 0, 0, -np.inf]
    with pytest.raises(pf.InputError, match="unbounded for t between 2 and 5"):
        path.solution(3)


@pytest.mark.parametrize("bounds", [(-1, 1), (0.5, 1), (-1, 0.5)])
def test_bounded_at_one_point_only(bounds):
    path = pf.cost_path({"c": [-1], "bounds": (None, None)}, [2], bounds=bounds)
    assert [path.objective(t) for t in (0.5, sum(bounds) / 2)] == [0, -np.inf]
    assert list(path.breakpoints) == ([] if 0.5 in bounds else [0.5])


def test_an_unbounded_maximum_is_plus_infinity(plan):
    plan.write_text("Maximize\n x\nSubject To\n x >= 1\nEnd\n")
    assert pf.cost_path(plan, [1]).objective(0.5) == np.inf


@settings(max_examples=80)
@given(st.integers(0, 2**32), st.sampled_from([(-3, 3), (0, 1), (-np.inf, np.inf), (1, np.inf), (-np.inf, 0)]))
def test_small_degenerate_programs_agree_with_linprog(seed, bounds):
    rng = np.random.default_rng(seed)
    n, inequalities, equalities = rng.integers(1, 8), rng.integers(1, 8), rng.integers(0, 2)
    inside = rng.integers(0, 2, n)
    A_ub, A_eq = rng.integers(-1, 3, (inequalities, n)), rng.integers(-1, 2, (equalities, n))
    arrays = {
        "c": rng.integers(-2, 3, n),
        "A_ub": A_ub,
        "b_ub": A_ub @ inside + rng.integers(0, 2, inequalities),
        "A_eq": A_eq,
        "b_eq": A_eq @ inside,
        "bounds": [[(0, None), (0, 1), (-1, 2), (None, None), (None, 1)][kind] for kind in rng.integers(0, 5, n)],
    }
    assert_exact(arrays, rng.integers(-2, 3, n), bounds)


@pytest.mark.parametrize("seed", range(5))
def test_the_assignment_problem_agrees_with_enumeration(seed):
    c, d = np.random.default_rng(seed).integers(-4, 5, (2, 5, 5))
    lines = {(int(c[range(5), order].sum()), int(d[range(5), order].sum())) for order in permutations(range(5))}
    crossings = {(Fraction(a - b, q - p), a, p) for (a, p), (b, q) in combinations(lines, 2) if p != q}
    expected = sorted({t for t, a, p in crossings if all(a + p * t <= b + q * t for b, q in lines)})
    once_each = np.vstack([np.kron(np.eye(5), np.ones(5)), np.kron(np.ones(5), np.eye(5))])
    path = pf.cost_path({"c": c.ravel(), "A_eq": once_each, "b_eq": np.ones(10)}, d.ravel(), bounds=(-np.inf, np.inf))
    assert path.breakpoints == pytest.approx([float(t) for t in expected])


def test_a_long_path():
    rng = np.random.default_rng(0)
    arrays = {"c": rng.normal(size=30), "A_ub": rng.random((20, 30)), "b_ub": np.full(20, 5), "bounds": (0, 1)}
    assert len(assert_exact(arrays, rng.normal(size=30), (-2, 2)).pieces) > 30


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAN.replace("End", " c: x >= 9\nEnd"), "plan.lp is infeasible.* these rows: [ab], c"),
        (PLAN.replace("End", "Bounds\n 3 <= x <= 1\nEnd"), 'plan.lp is infeasible: the bounds of "x"'),
        (PLAN.replace("End", " c: 2 y = 1\nGeneral\n y\nEnd"), "none with whole numbers"),
        (PLAN.replace("+ 7", "+ [ x^2 ] / 2"), "quadratic"),
        (PLAN.replace("<= 4", "<= four"), "plan.lp, line 4: expected a number"),
        ("", "plan.lp"),
        ("Minimize\nEnd\n", "plan.lp"),
    ],
)
def test_bad_files(plan, text, message):
    plan.write_text(text)
    with pytest.raises(pf.InputError, match=message):
        pf.cost_path(plan, {"y": 1})


def knapsack(seed):
    """An integer program with one continuous column, a direction, and the lines of all its plans."""
    rng = np.random.default_rng(seed)
    c, d, size = rng.integers(-20, 5, 8), rng.integers(-6, 12, 8), rng.integers(1, 9, 8)
    arrays = {"c": c, "A_ub": [size], "b_ub": [17], "bounds": [(0, 1)] * 7 + [(0, None)], "integrality": [1] * 7 + [0]}
    plans = [(*x, share * (17 - size[:7] @ x) / size[7]) for x in product((0, 1), repeat=7) for share in (0, 1)]
    return arrays, d, np.array([x for x in plans if size[:7] @ x[:7] <= 17])


@pytest.mark.parametrize(("seed", "bounds"), [(0, (0, 4)), (1, (-np.inf, np.inf)), (2, (-3, np.inf))])
def test_an_integer_program_agrees_with_enumeration(seed, bounds):
    arrays, d, plans = knapsack(seed)
    path = pf.cost_path(arrays, d, bounds=bounds)
    assert path.unproven is None
    assert len(path.pieces) > 3
    assert all(left.slope > right.slope for left, right in pairwise(path.pieces))
    for piece in path.pieces:
        assert piece.high > piece.low
        assert set(piece.solution[:7]) <= {0, 1}
        for t in np.clip([piece.low, piece.high], -1000, 1000):
            assert (arrays["c"] + t * d) @ piece.solution == pytest.approx((plans @ (arrays["c"] + t * d)).min())


def test_an_integer_program_that_turns_unbounded():
    arrays = {"c": [1, -1], "A_ub": [[-2, 0], [0, 2]], "b_ub": [-1, 3], "integrality": 1}
    path = pf.cost_path(arrays, [-1, 0], bounds=(0, 3))
    assert [path.objective(t) for t in (0, 1, 2)] == [0, -1, -np.inf]


@pytest.mark.parametrize("solves", [1, 2, 3, 5])
def test_a_time_limit_says_where_the_path_is_not_proven(monkeypatch, solves):
    arrays, d, plans = knapsack(0)
    clock = count(step=100)  # it is read for the deadline, and before each solve
    with monkeypatch.context() as patch:
        patch.setattr("time.monotonic", lambda: next(clock))
        with pytest.warns(pf.PivotfitWarning, match="not proven best"):
            path = pf.cost_path(arrays, d, bounds=(0, 4), time_limit=100 * (solves + 2) + 50)
    start, end = path.unproven
    assert end == 4
    for t in np.linspace(0, 4, 41):
        assert np.abs(plans - path.solution(t)).max(axis=1).min() < 1e-9 or path.solution(t)[7] == 0
        best = (plans @ (arrays["c"] + t * d)).min()
        assert path.objective(t) == pytest.approx(best) if t < start else path.objective(t) >= best - 1e-9


def test_no_solution_in_time_is_an_error():
    with pytest.raises(pf.SolverError, match="Raise time_limit"):
        pf.cost_path(ARRAYS, [0, 1], time_limit=0)


def test_solutions_are_stored_as_changes():
    n = 300  # each column switches on at its own t
    path = pf.cost_path({"c": np.arange(1, n + 1), "bounds": (0, 1)}, -np.ones(n), bounds=(0, n + 1))
    stored = pickle.dumps(path)
    assert len(stored) < 8 * n * n / 5
    for k in (n, 0, 17, 16, 200):
        assert pickle.loads(stored).pieces[k].solution.tolist() == [1] * k + [0] * (n - k)


@pytest.mark.parametrize(
    ("program", "direction", "bounds", "message"),
    [
        ("absent.mps", [1], (0, 1), "absent.mps cannot be read"),
        ("plan.txt", [1], (0, 1), "must end in"),
        (ARRAYS, [1, 2, 3], (0, 1), r"shape \(2,\) for the direction"),
        (ARRAYS, [1, np.nan], (0, 1), "Entry 1 of the direction"),
        (ARRAYS, {"x2": 1}, (0, 1), 'no column "x2"'),
        (ARRAYS, {"x1": "one"}, (0, 1), "numbers in the direction"),
        (ARRAYS, [1, 2], (1, 0), "lower one first"),
        (ARRAYS, [1, 2], 1, "two numbers"),
        (ARRAYS | {"A": 1}, [1, 2], (0, 1), "keys are"),
        (ARRAYS | {"b_ub": None}, [1, 2], (0, 1), "both A_ub and b_ub"),
        (ARRAYS | {"A_ub": [[1], [2]]}, [1, 2], (0, 1), "needs 2 columns"),
        (ARRAYS | {"A_ub": [[1, np.nan], [1, 2]]}, [1, 2], (0, 1), "A_ub holds a missing"),
        (ARRAYS | {"bounds": [(0, 1)] * 3}, [1, 2], (0, 1), "bounds have the shape"),
        (ARRAYS | {"integrality": [0, 2]}, [1, 2], (0, 1), "semi-continuous"),
    ],
)
def test_bad_arguments(program, direction, bounds, message):
    with pytest.raises(pf.InputError, match=message):
        pf.cost_path(program, direction, bounds=bounds)


@pytest.mark.parametrize(("t", "message"), [(2, "outside the path"), (np.nan, "finite")])
def test_t_must_lie_on_the_path(t, message):
    with pytest.raises(pf.InputError, match=message):
        pf.cost_path(ARRAYS, [0, 1]).objective(t)


def test_a_path_that_4eaf981_pickled_has_a_report():
    path = pickle.loads((Path(__file__).with_name("samples") / "cost-path-2.pickle").read_bytes())
    assert f"{len(path.breakpoints)} breakpoint" in str(pf.report(path))

"""Programs as their writers save them. The samples hold one model, and each was written by the tool in its name:

maximise 2a + 3b + n + z - f + g + 7  with  2 ≤ a + b + n + z ≤ 10.5,  f - a ≥ -3,  a, b in [0, 8],  g ≤ -1,
n an integer, z a binary and f free. Its maximum is 35.5.
"""

import errno
import json
import warnings
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import highspy
import numpy as np
import pytest

import pivotfit as pf
from pivotfit.planning.files.read import read_program
from pivotfit.planning.files.write import write_maximum
from pivotfit.solvers.highs import from_highs

SAMPLES = Path(__file__).with_name("samples")
LP = "Maximize\n o: x + 2 y\nSubject To\n c: x + y <= 4\n{}\nEnd\n"
MPS = (
    "NAME\n{head}\nROWS\n N o\n L c\n{rows}\nCOLUMNS\n x o 1 c 1\n y o 2 c 1\n{columns}\nRHS\n b c 4\n{tail}\nENDATA\n"
)

pytestmark = pytest.mark.filterwarnings("error::pivotfit.PivotfitWarning")


def mps(head="OBJSENSE MAX", rows="", columns="", tail=""):
    return MPS.format(head=head, rows=rows, columns=columns, tail=tail)


def optimum(path, **options):
    return pf.cost_path(path, {}, **options).objective(0)


@pytest.mark.parametrize(
    "name",
    [
        *("cplex.lp", "docplex.lp", "glpk.lp", "gurobi.lp", "gurobi.mps", "gurobi-lazy.lp", "gurobi-lazy.mps"),
        *("lp_solve.mps", "lp_solve-fixed.mps", "ortools.lp", "ortools.mps"),
    ],
)
def test_each_writers_file(name):
    assert optimum(SAMPLES / name) == pytest.approx(35.5)


def test_glpk_does_not_write_the_sense_to_mps():
    with pytest.raises(pf.InputError, match="omit the sense and any constant"):
        optimum(SAMPLES / "glpk.mps")
    assert optimum(SAMPLES / "glpk.mps", sense="max") == pytest.approx(35.5 - 7)


def test_cplex_writes_a_maximum_negated():
    with pytest.warns(pf.PivotfitWarning, match="costs negated"):
        assert optimum(SAMPLES / "cplex.mps") == pytest.approx(-28.5 + 7)
    assert optimum(SAMPLES / "cplex.mps", sense="max") == pytest.approx(35.5)


def test_the_own_format_of_lp_solve_is_refused():
    with pytest.raises(pf.InputError, match="-wfmps"):
        optimum(SAMPLES / "lp_solve.lp")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("name", "options"), [("p.lp", {}), ("p.mps", {}), ("p.mps", {"with_objsense": True})])
def test_pulp(tmp_path, name, options):
    import pulp

    problem = pulp.LpProblem("p", pulp.LpMaximize)
    x, n = pulp.LpVariable("ship_('a',_1)", None, 2.5), pulp.LpVariable("name", 0, None, "Integer")
    problem += 3 * x + n
    problem += x + n <= 10
    (problem.writeLP if name == "p.lp" else problem.writeMPS)(tmp_path / name, **options)
    assert optimum(tmp_path / name) == pytest.approx(14.5)


@pytest.mark.parametrize("name", ["p.lp", "p.mps"])
def test_pyomo(tmp_path, name):
    import pyomo.environ as pyo

    model = pyo.ConcreteModel()
    model.x, model.n = pyo.Var([("a", 1)], bounds=(None, 2.5)), pyo.Var(domain=pyo.NonNegativeIntegers)
    model.profit = pyo.Objective(expr=3 * model.x["a", 1] + model.n + 7, sense=pyo.maximize)
    model.room = pyo.Constraint(expr=(2, model.x["a", 1] + model.n, 10))
    model.write(str(tmp_path / name), io_options={"symbolic_solver_labels": True})
    assert optimum(tmp_path / name) == pytest.approx(21.5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (mps("OBJSENSE MAXIMIZE"), 8),
        (mps("OBJSENSE\nMAX"), 8),
        (mps("*SENSE:Maximize"), 8),
        (mps("*SENSE:Minimize"), 0),
        (mps("OBJSENSE MAX\nOBJNAME p", " N p", " z p 5 c 1", " b p -1 o 9"), 21),
        (mps("OBJSENSE MAX\nOBJNAME\n p", " N p", " z p 5 c 1"), 20),
        (mps(rows="LAZYCONS\n L lazy", columns=" y lazy 1", tail=" b lazy 1"), 5),
        (mps(columns=" name o 3 c 1\n RHS o 4 c 1\n b o 5 c 1", tail="BOUNDS\n UP b b 1"), 17),
        (mps(columns=" z o 0 $ empty column"), 8),
        (mps(tail="BOUNDS\n UP b y 1e30\n LO b x -1D1"), 18),
        (mps(tail="BOUNDS\n FR x\n UP y 5"), 9),
        (mps("", tail="RANGES\n r c 1"), 3),
        (mps("", " E e", " y e 1", " b e 3\nRANGES\n e -2"), 2),
        (mps(rows=" E e", columns=" y e 1", tail=" b e 1\nRANGES\n e 2"), 7),
        (LP.format(" d: x >= -1e30\nBounds\n y <= 1e+30"), 8),
        (LP.format("Lazy Constraints\n d: y <= 1"), 5),
    ],
)
def test_what_a_file_means(saved, text, expected):
    assert optimum(saved(text)) == pytest.approx(expected)


def test_fixed_columns_with_spaces_in_names(saved):
    entries = "    my x      o                  -1.   my row              1."
    path = saved(
        f"NAME\nROWS\n N  o\n L  my row\nCOLUMNS\n{entries}\nRHS\n              my row              4.\nENDATA"
    )
    assert pf.cost_path(path, {"my x": -1}).objective(1) == -8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LP.format(" d: x + 3 <= 4"), "line 5: a constant on the left.*Move it"),
        (LP.format(" d: x + x <= 4\n e: y + 3 <= 4"), "line 6: a constant on the left"),
        (LP.format(" d: gen <= 1.5\nGenerals\ngen"), '"gen" reads as a heading'),
        (LP.format(" d: s.t. <= 1.5\nGenerals\ns.t."), "reads as a heading"),
        (LP.format("Generals\n x\nScenario wet\nBounds\n x <= 1"), 'line 7: "Scenario wet"'),
        (LP.format("General Constraints\n g: x = MAX ( y )"), "line 5"),
        (LP.format("Bounds\n 1 <= x <= 2\nSemi-continuous\n x"), '"x" is semi-continuous'),
        (LP.format("SOS\n s: S1 :: x:1 y:2"), "SOS"),
        (LP.format(" d: [ x ^2 ] <= 1"), "uadratic"),
        (mps(columns=" z cc 1"), 'line 10: the row "cc" is not listed'),
        (mps(columns=" y c 2"), "second value"),
        (mps(columns=" z c"), "pairs of a row and a number"),
        (mps(columns=" z c 1,5"), 'expected a number, found "1,5"'),
        (mps(rows=" G c"), "second row"),
        (mps(rows=" N p 1 1 1e-06 0"), "several objectives"),
        (mps("OBJNAME c"), "no row of type N"),
        (mps(tail=" other o 5"), "second vector"),
        (mps(tail="BOUNDS\n UP b z 1"), '"z" is not listed'),
        (mps(tail="BOUNDS\n SC b x 1"), "semi-continuous"),
        (mps(tail="QUADOBJ\n x x 1"), "QUADOBJ section"),
        (mps(tail="INDICATORS\n IF c x 1"), "INDICATORS section"),
        (mps().replace("ENDATA", ""), "cut short"),
    ],
)
def test_what_would_change_the_program_is_refused(saved, text, message):
    with pytest.raises(pf.InputError, match=message):
        optimum(saved(text))


@pytest.mark.parametrize(
    ("text", "remarks", "expected"),
    [
        (LP.format(" d: x + x <= 9\n e: y + y <= 2"), ["line 5", "line 6"], 5),
        (mps(columns=" m 'MARKER' 'INTORG'\n z o 9"), ["read as 0 or 1: z"], 17),
        (mps(columns=" z o 1", tail="BOUNDS\n UP b z -3"), ["no lower bound: z"], 5),
    ],
)
def test_every_other_remark_is_shown(saved, text, remarks, expected):
    with pytest.warns(pf.PivotfitWarning) as caught:
        assert optimum(saved(text)) == expected
    assert all(remark in str(warning.message) for remark, warning in zip(remarks, caught, strict=True))


@pytest.mark.parametrize("name", ["ship[0]", "ship(a,1)", "ship[a,-1][b]", "x%5B", "café", "出荷[1]"])
@pytest.mark.parametrize("text", [LP.format(""), mps()], ids=["lp", "mps"])
def test_names(saved, run, text, name):
    path = saved(text.replace(" x ", f" {name} "))
    result = json.loads(run("sweep", path, "--direction", f"y=0,{name}=1", "--bounds", "0:2", "--json").out)
    assert result["breakpoints"] == [1]
    assert result["pieces"][1]["solution"] == {name: 4, "y": 0}


@pytest.mark.parametrize("text", [LP.format(""), mps()], ids=["lp", "mps"])
def test_latin_1_names(saved, text):
    path = saved(text.replace(" x ", " café "), "latin-1")
    assert pf.cost_path(path, {"café": 3}, encoding="latin-1").objective(1) == 16
    with pytest.warns(pf.PivotfitWarning, match="latin-1"):
        assert pf.cost_path(path, {"y": 1}).columns == (r"caf\xe9", "y")
    with warnings.catch_warnings(action="ignore"), pytest.raises(pf.InputError, match="encoding='latin-1'"):
        pf.cost_path(path, {"café": 3})


def test_utf_16_is_named(saved):
    path = saved(mps(), "utf-16")
    with pytest.raises(pf.InputError, match="utf-16"):
        optimum(path)
    assert optimum(path, encoding="utf-16") == 8


def test_netlib_is_read_as_highs_reads_it(shared_data):
    files = sorted(shared_data.glob("netlib/*.mps"))
    assert files
    for file in files:
        highs = highspy.Highs()
        highs.silent()
        highs.readModel(str(file))
        ours, theirs = read_program(file).program, from_highs(highs.getLp())
        assert not (ours.matrix != theirs.matrix).nnz
        for field in ("cost", "row_low", "row_high", "low", "high"):
            assert np.array_equal(getattr(ours, field), getattr(theirs, field))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["2_shift", "2a", "1e5x", "0x1F", "3.5t", "24h(a,1)"])
@pytest.mark.parametrize("times", [1, 2])
def test_pulp_writes_names_that_start_with_a_digit(tmp_path, name, times):
    import pulp

    problem, x, y = pulp.LpProblem("p", pulp.LpMaximize), pulp.LpVariable(name, 0), pulp.LpVariable("y", 0)
    problem += times * x + 0.5 * y
    problem += x + y <= 6, "1st"
    problem.writeLP(tmp_path / "p.lp")
    path = pf.cost_path(tmp_path / "p.lp", {})
    assert (path.columns, path.objective(0)) == ((name, "y"), 6 * times)


@pytest.mark.parametrize(
    ("text", "columns", "expected"),
    [
        ("max\n 2x + 3y\nst\n 1st: 2x+1e0y <= 4\nend", ("x", "y"), 12),
        ("max\n 2_x + y\nst\n 2_x + 2 y <= 4\nend", ("2_x", "y"), 4),
        ("max\n 3 2x + y\nst\n 2x + y <= 4\nend", ("2x", "y"), 12),
        ("max\n 2x + y\nst\n 2x + 2 y <= 4.5\nGenerals\n 2x\nend", ("2x", "y"), 4.25),
    ],
)
def test_digits_before_a_letter_are_a_coefficient_unless_the_file_shows_otherwise(saved, text, columns, expected):
    path = pf.cost_path(saved(text), {})
    assert (path.columns, path.objective(0)) == (columns, expected)


@pytest.mark.parametrize(
    "row",
    [
        "c1: 1 <= 1 x + 1 y <= 4",
        "4 >= x + y >= 1",
        "c[1,a]: -4.0e0 <= - x \\ a remark\n - y <= -1",
        "a: -inf <= x + y <= 4\n b: 1 =< x + y =< +infinity",
    ],
)
def test_a_row_with_two_sides(saved, row):
    file = saved(f"maximize\nobj: 0 x + 0 y\nsubject to\n{row}\nBounds\nx free\n-infinity <= y <= 3\nEnd")
    path = pf.cost_path(file, {"x": 1, "y": 1}, bounds=(-1, 1))
    assert (path.objective(-1), path.objective(1)) == (-1, 4)


def test_lp_solve_gives_the_constant_of_a_minimum_the_other_sign(saved):
    head = "*<meta creator='lp_solve v5.5'>\n*<meta origsense='MIN'>\n*\n"
    assert optimum(saved(head + mps("", tail=" b o 100"))) == 100
    assert optimum(saved(mps("", tail=" b o 100"))) == -100


AWKWARD = "s.t. st. minimum infinity subject such RHS_V RHS OBJSENSE NAME BOUNDS ENDATA 'MARKER' $a e1 2a x:y é free"


@pytest.mark.parametrize(("suffix", "sign"), [(".lp", 1), (".mps", -1)])
def test_no_name_changes_a_written_program(tmp_path, suffix, sign):
    names, file = AWKWARD.split(), tmp_path / f"out{suffix}"
    n = len(names)
    arrays = {"c": np.ones(n), "A_ub": np.eye(n), "b_ub": np.full(n, 1.5), "integrality": 1, "bounds": (None, None)}
    named = read_program(arrays)
    ranged = replace(named.program, row_low=np.full(n, -2.0), offset=0.25)
    write_maximum(file, replace(named, program=ranged, columns=tuple(names), rows=tuple(names)))
    highs = highspy.Highs()
    highs.silent()
    assert highs.readModel(str(file)) == highspy.HighsStatus.kOk
    highs.run()
    assert sign * highs.getObjectiveValue() == sign * optimum(file) == n + 0.25


def test_a_program_that_does_not_read_back_replaces_nothing(tmp_path, monkeypatch):
    file, named = tmp_path / "out.lp", read_program(SAMPLES / "cplex.lp")
    file.write_text("kept")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
        with pytest.raises(pf.InputError, match=r"No space left.*TMPDIR"):
            write_maximum(file, named)
    monkeypatch.setattr("pivotfit.planning.files.write.read_lp", lambda *_: named)
    with pytest.raises(pf.SolverError, match="was not written"):
        write_maximum(file, named)
    assert file.read_text() == "kept"

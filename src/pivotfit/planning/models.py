"""A highspy, Pyomo or PuLP model as a program. The model is only read."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import highspy
import numpy as np
from scipy.sparse import csc_array

from pivotfit.errors import InputError
from pivotfit.lp.program import Program
from pivotfit.names import quoted
from pivotfit.planning.program import SEMI_CONTINUOUS, NamedProgram
from pivotfit.solvers.highs import from_highs

_OWN_SOLVER = "Give a function that solves it for given costs, or put the score into it with add_to."


class _Column(NamedTuple):
    name: str
    low: float | None
    high: float | None
    integer: bool = False


class _Row(NamedTuple):
    name: str
    entries: Sequence[tuple[str, float]]
    low: float | None
    high: float | None


def from_model(model: object) -> NamedProgram | None:
    """None if it is no model of those libraries."""
    kinds = {kind.__name__ for kind in type(model).__mro__}
    if "CpModel" in kinds:
        raise InputError(f"A CP-SAT model is no linear program. {_OWN_SOLVER}")
    if isinstance(model, highspy.Highs):
        return from_highspy(model, "The model")
    return _from_pyomo(model) if "BlockData" in kinds else _from_pulp(model) if "LpProblem" in kinds else None


def from_highspy(highs: highspy.Highs, source: str, spell: Callable[[str], str] = str) -> NamedProgram:
    lp = highs.getLp()
    columns = tuple(map(spell, _filled(lp.col_names_, lp.num_col_, "x")))
    rows = tuple(map(spell, _filled(lp.row_names_, lp.num_row_, "r")))
    if highs.getModel().hessian_.dim_:
        raise InputError(f"{source} has a quadratic objective. Only linear and integer programs can be read.")
    for column, kind in zip(columns, lp.integrality_, strict=False):
        if kind not in (highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger):
            raise InputError(f"{source}: {quoted(column)} is semi-continuous. {SEMI_CONTINUOUS}")
    if len(set(columns)) < len(columns):
        raise InputError(f"{source} has two columns of the same name. Give each its own.")
    return NamedProgram(
        source, from_highs(lp), columns, rows, "max" if lp.sense_ == highspy.ObjSense.kMaximize else "min"
    )


def _filled(names: Sequence[str], count: int, prefix: str) -> tuple[str, ...]:
    return tuple(name or f"{prefix}{k}" for k, name in enumerate([*names, *[""] * (count - len(names))]))


def _from_pulp(problem: Any) -> NamedProgram:
    from pulp import LpMaximize, PulpError, lpSum

    if problem.sos1 or problem.sos2:
        raise InputError(f"The model has special ordered sets. {_OWN_SOLVER}")
    copy = problem.copy()
    copy.setObjective(objective := lpSum([] if problem.objective is None else [problem.objective]))
    try:
        data = copy.toDict()
    except PulpError as error:
        raise InputError(f"The model cannot be read: {error}") from error
    columns = [_Column(v["name"], v["lowBound"], v["upBound"], v["cat"] == "Integer") for v in data["variables"]]
    rows = [
        _Row(
            row["name"] or f"r{i}",
            [(entry["name"], entry["value"]) for entry in row["coefficients"]],
            -row["constant"] if row["sense"] >= 0 else None,
            -row["constant"] if row["sense"] <= 0 else None,
        )
        for i, row in enumerate(data["constraints"])
    ]
    costs = [(entry["name"], entry["value"]) for entry in data["objective"]["coefficients"]]
    named = _assembled([column for column in columns if column.name != "__dummy"], rows, costs, objective.constant)
    return replace(named, sense="max" if problem.sense == LpMaximize else "min")


def _from_pyomo(model: Any) -> NamedProgram:
    """A named linear expression becomes a column too, since it may be a metric."""
    import pyomo.environ as pyo
    from pyomo.repn import generate_standard_repn

    known = pyo.Block, pyo.Var, pyo.Constraint, pyo.Objective, pyo.Expression, pyo.Param, pyo.Set, pyo.RangeSet
    if not model.is_constructed():
        raise InputError("The Pyomo model is abstract. Give what its create_instance returns.")
    if others := model.collect_ctypes(active=True) - {*known, pyo.SetOf, pyo.Suffix, pyo.BuildAction, pyo.BuildCheck}:
        raise InputError(f"The model has a {min(kind.__name__ for kind in others)}, which is not linear. {_OWN_SOLVER}")
    variables = {id(variable): variable for variable in model.component_data_objects(pyo.Var, active=True)}

    def linear(name: str, expression: Any, needed: bool = True) -> tuple[list[tuple[str, float]], float] | None:
        terms = generate_standard_repn(expression, quadratic=False)
        if not terms.is_linear():
            if needed:
                raise InputError(f"The model's {quoted(name)} is not linear. {_OWN_SOLVER}")
            return None
        variables.update((id(variable), variable) for variable in terms.linear_vars)
        return [(v.name, float(c)) for v, c in zip(terms.linear_vars, terms.linear_coefs, strict=True)], terms.constant

    rows, defined = [], []
    for row in model.component_data_objects(pyo.Constraint, active=True):
        entries, constant = linear(row.name, row.body) or ([], 0.0)
        rows.append(_Row(row.name, entries, *(None if end is None else end - constant for end in (row.lb, row.ub))))
    for each in model.component_data_objects(pyo.Expression, active=True):
        if each.expr is not None and (found := linear(each.name, each.expr, needed=False)):
            defined.append(_Column(each.name, None, None))
            rows.append(_Row(each.name, [*found[0], (each.name, -1.0)], -found[1], -found[1]))
    goal = next(model.component_data_objects(pyo.Objective, active=True), None)
    costs = ([], 0.0) if goal is None else linear(goal.name, goal.expr) or ([], 0.0)
    columns = [
        _Column(v.name, v.value, v.value) if v.fixed else _Column(v.name, v.lb, v.ub, v.is_integer())
        for v in variables.values()
    ]
    named = _assembled(columns + defined, rows, *costs)
    return replace(named, sense="min" if goal is None or goal.is_minimizing() else "max")


def _assembled(columns: list[_Column], rows: list[_Row], costs: list[tuple[str, float]], offset: float) -> NamedProgram:
    def ends(values: Iterable[float | None], absent: float) -> Any:
        return np.array([absent if value is None else value for value in values], dtype=float)

    place = {column.name: j for j, column in enumerate(columns)}
    entries = [(i, place[name], value) for i, row in enumerate(rows) for name, value in row.entries if value]
    i, j, values = np.array(entries).reshape(-1, 3).T
    cost = dict.fromkeys(place, 0.0) | {name: value for name, value in costs if value}
    program = Program(
        cost=np.array(list(cost.values()), dtype=float),
        matrix=csc_array((values, (i.astype(int), j.astype(int))), shape=(len(rows), len(columns))),
        row_low=ends((row.low for row in rows), -math.inf),
        row_high=ends((row.high for row in rows), math.inf),
        low=ends((column.low for column in columns), -math.inf),
        high=ends((column.high for column in columns), math.inf),
        offset=float(offset),
        integer=np.array([column.integer for column in columns], dtype=bool),
    )
    return NamedProgram("The model", program, tuple(place), tuple(row.name for row in rows))

"""The modelling libraries that `add_to` serves. Each is imported only once a model of its own is at hand."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import count
from typing import Any

import highspy
import numpy as np

from pivotfit.errors import InputError
from pivotfit.objective.contributions import Curve
from pivotfit.objective.embedding.polyline import Span, range_in
from pivotfit.solvers.highs import from_highs


class Library(ABC):
    """A user's model. Its variables and expressions are the library's own, and combine with +, * and >=."""

    only_integers = False

    @abstractmethod
    def variable(self, low: float, high: float, integer: bool) -> Any: ...

    @abstractmethod
    def constrain(self, relation: Any) -> None: ...

    @abstractmethod
    def range_of(self, expression: Any, curve: Curve) -> Span: ...

    def finish(self, keep: bool) -> None:  # noqa: B027
        """Keep all that was added, or none of it."""


def library_of(model: Any) -> Library:
    libraries: dict[str, Callable[[Any], Library]]
    libraries = {"Highs": _Highspy, "BlockData": _Pyomo, "LpProblem": _PuLP, "CpModel": _CpSat}
    for kind in type(model).__mro__:
        if kind.__name__ in libraries:
            return libraries[kind.__name__](model)
    raise InputError(
        "add_to takes a highspy.Highs, a Pyomo model or block, a pulp.LpProblem or CP-SAT's CpModel, "
        f"not a {type(model).__name__}. For another library, give optimize an MPS file, or a function that solves it."
    )


class _Highspy(Library):
    def __init__(self, model: highspy.Highs) -> None:
        self._model, self._columns, self._rows = model, model.numVariables, model.numConstrs

    def variable(self, low: float, high: float, integer: bool) -> Any:
        kind = highspy.HighsVarType.kInteger if integer else highspy.HighsVarType.kContinuous
        return self._model.addVariable(low, high, type=kind, name=f"score_part_{self._model.numVariables}")

    def constrain(self, relation: Any) -> None:
        """Not by `addConstr`, which raises where HiGHS only warns that it drops a tiny entry."""
        columns, entries = relation.unique_elements()
        low, high = relation.bounds
        if self._model.addRow(low, high, len(columns), columns, entries) == highspy.HighsStatus.kError:
            raise InputError("HiGHS refused a row of the score. Check that each metric is an expression of this model.")
        self._model.passRowName(row := self._model.numConstrs - 1, f"score_row_{row}")

    def finish(self, keep: bool) -> None:
        if not keep:
            rows, columns = range(self._rows, self._model.numConstrs), range(self._columns, self._model.numVariables)
            self._model.deleteRows(len(rows), np.array(rows, dtype=np.int32))
            self._model.deleteCols(len(columns), np.array(columns, dtype=np.int32))

    def range_of(self, expression: Any, curve: Curve) -> Span:
        """By two solves of a copy."""
        linear, weights = highspy.highs_linear_expression(expression), np.zeros(self._model.numVariables)
        np.add.at(weights, np.array(linear.idxs, dtype=int), linear.vals)
        span = range_in(from_highs(self._model.getLp()), weights, curve, linear.constant or 0.0)
        if span is None:
            raise InputError("The model is infeasible, so its metrics have no range. Loosen a constraint or a bound.")
        return span


class _Pyomo(Library):
    def __init__(self, model: Any) -> None:
        self._model = model
        self._block: Any = None

    def variable(self, low: float, high: float, integer: bool) -> Any:
        from pyomo.environ import Binary

        variable = self._own_block().parts.add()
        variable.bounds = low, high
        if integer:
            variable.domain = Binary
        return variable

    def constrain(self, relation: Any) -> None:
        self._own_block().rows.add(relation)

    def range_of(self, expression: Any, curve: Curve) -> Span:
        from pyomo.contrib.fbbt.fbbt import compute_bounds_on_expr

        low, high = compute_bounds_on_expr(expression)
        return -math.inf if low is None else low, math.inf if high is None else high

    def finish(self, keep: bool) -> None:
        if not keep and self._block is not None:
            self._model.del_component(self._block)

    def _own_block(self) -> Any:
        from pyomo.common.modeling import unique_component_name
        from pyomo.environ import Block, ConstraintList, VarList

        if self._block is None:
            self._block = Block(concrete=True)
            self._model.add_component(unique_component_name(self._model, "learned_score"), self._block)
            self._block.parts, self._block.rows = VarList(), ConstraintList()
        return self._block


class _PuLP(Library):
    def __init__(self, model: Any) -> None:
        self._model = model
        self._rows: list[Any] = []
        taken = {variable.name for variable in model.variables()}
        self._names = (name for k in count() if (name := f"score_part_{k}") not in taken)

    def variable(self, low: float, high: float, integer: bool) -> Any:
        from pulp import LpVariable

        make = getattr(self._model, "add_variable", LpVariable)  # since PuLP 3.3, the problem makes its variables
        return make(next(self._names), low, None if math.isinf(high) else high, "Integer" if integer else "Continuous")

    def constrain(self, relation: Any) -> None:
        self._rows.append(relation)

    def finish(self, keep: bool) -> None:
        for row in self._rows if keep else ():
            self._model.addConstraint(row)

    def range_of(self, expression: Any, curve: Curve) -> Span:
        from pulp import lpSum

        linear = lpSum([expression])
        low = high = linear.constant
        for variable, weight in linear.items():
            if weight:
                least = -math.inf if variable.lowBound is None else variable.lowBound
                most = math.inf if variable.upBound is None else variable.upBound
                low, high = low + min(weight * least, weight * most), high + max(weight * least, weight * most)
        return low, high


class _CpSat(Library):
    """Its rows take only whole numbers, and its objective any. It cannot take a variable back."""

    only_integers = True

    def __init__(self, model: Any) -> None:
        self._model = model

    def variable(self, low: float, high: float, integer: bool) -> Any:
        return self._model.new_int_var(round(low), round(high), f"score_part_{len(self._model.proto.variables)}")

    def constrain(self, relation: Any) -> None:
        self._model.add(relation)

    def range_of(self, expression: Any, curve: Curve) -> Span:
        from ortools.sat.python.cp_model import FlatIntExpr

        if not expression.is_integer():
            raise InputError(
                "CP-SAT takes a shape or an interaction only of a metric in whole numbers. "
                "Measure the metric in a smaller unit, such as cents, in the model and in the items."
            )
        linear = FlatIntExpr(expression)
        domains = [list(variable.proto.domain) for variable in linear.vars]
        ends = [sorted((weight * own[0], weight * own[-1])) for weight, own in zip(linear.coeffs, domains, strict=True)]
        return linear.offset + sum(low for low, _ in ends), linear.offset + sum(high for _, high in ends)

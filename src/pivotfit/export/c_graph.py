"""A `Graph` as the body of a C function of one row."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Sequence

import numpy as np

from pivotfit.arrays import Floats
from pivotfit.export.graph import Operand, Value
from pivotfit.storage.encoding import EncodedColumn

_EXPRESSIONS = {
    "Add": "({} + {})",
    "Sub": "({} - {})",
    "Mul": "({} * {})",
    "Div": "({} / {})",
    "Less": "({} < {})",
    "LessOrEqual": "({} <= {})",
    "Where": "({} ? {} : {})",
    "Abs": "fabs({})",
    "Round": "rint({})",
    "Max": "fmax({}, {})",
    "Min": "fmin({}, {})",
    "Pow": "pow({}, {})",
    **{name: name.lower() + "({})" for name in ("Asinh", "Exp", "Floor", "IsNaN", "Log", "Tanh")},
}
_PLACE = "@"  # in a value's code, stands for the position of one of its numbers
_LINE = 124  # before the spaces after commas go


class CGraph:
    """A value's code is an expression, until a step that needs all of its numbers stores them in an array."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._places = {name: place for place, name in enumerate(columns)}
        self._names: Counter[str] = Counter()
        self.constants: list[str] = []
        self.statements: list[str] = []

    def numbers(self, names: Sequence[str]) -> Value:
        return self.taken(Value(self, f"row[{_PLACE}]", len(self._places)), [self._places[name] for name in names])

    def position(self, column: EncodedColumn) -> Value:
        given = self.numbers([column.name])
        return (given < len(column.levels)).choose(given, given.map("IsNaN").choose(np.nan, -1)).named("level")

    def zero(self) -> Value:
        return Value(self, "0.0", 1)

    def each(self, operator: str, *operands: Operand) -> Value:
        width = max(own.width if isinstance(own, Value) else np.size(own) for own in operands)
        return Value(self, _EXPRESSIONS[operator].format(*map(self._code, operands)), width)

    def named(self, name: str, value: Value) -> Value:
        if re.fullmatch(rf"\w+\[({_PLACE}|0)\]", value.code):
            return value
        array = self._array(name, value.width)
        self.store(array, value)
        return self._value(array, value.width)

    def store(self, array: str, value: Value, start: int = 0) -> None:
        if value.width == 1:
            self.statements.append(f"{array}[{start}] = {_bare(value.code)};")
        else:
            self._loop(value.width, f"{array}[{f'{start} + ' if start else ''}i] = {_bare(_at(value, 'i'))};")

    def joined(self, parts: Sequence[Value]) -> Value:
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *(part.width for part in parts)]).tolist()
        array = self._array("joined", starts[-1])
        for part, start in zip(parts, starts, strict=False):
            self.store(array, part, start)
        return self._value(array, starts[-1])

    def taken(self, value: Value, places: Sequence[int]) -> Value:
        if len(places) == 1:
            return Value(self, _at(value, str(places[0])), 1)
        if value.width == 1 or list(places) == list(range(len(places))):
            return Value(self, value.code, len(places))
        return Value(self, _at(value, f"{self._constant('places', np.array(places), 'int')}[{_PLACE}]"), len(places))

    def looked_up(self, table: Floats, row: Value) -> Value:
        place = self.named("entry", row).code
        column = f"[{_PLACE}]" if table.shape[1] > 1 else ""
        name = self._constant("table", table if table.shape[1] > 1 else table[:, 0])
        return Value(self, f"{name}[(int) {place}]{column}", table.shape[1])

    def product(self, value: Value, matrix: Floats) -> Value:
        term = f"{_at(self.named('terms', value), 'j')} * {self._constant('weights', matrix.T)}[i][j]"
        return self._sums("sums", matrix.shape[1], value.width, term)

    def distances(self, value: Value, centres: Floats, widths: Floats | None = None) -> Value:
        gap = f"({_at(self.named('point', value), 'j')} - {self._constant('centres', centres)}[i][j])"
        weight = "" if widths is None else f"{self._constant('widths', widths)}[i][j] * "
        return self._sums("squares", len(centres), value.width, f"{weight}{gap} * {gap}")

    def total(self, value: Value) -> Value:
        return value if value.width == 1 else self._sums("total", 1, value.width, _at(value, "j"))

    def largest(self, value: Value) -> Value:
        value = self.named("values", value)
        return Value(self, _at(value, f"(int) {self.place_of_largest(value).code}"), 1) if value.width > 1 else value

    def place_of_largest(self, value: Value) -> Value:
        value, best = self.named("values", value), self._array("best", 1, zeroed=True)
        self._loop(value.width, f"if ({_at(value, 'i')} > {_at(value, f'(int) {best}[0]')}) {best}[0] = i;")
        return self._value(best, 1)

    def sorted(self, value: Value) -> Value:
        self.store(array := self._array("ordered", value.width), value)
        swap = f"double held = {array}[j]; {array}[j] = {array}[j - 1]; {array}[j - 1] = held;"
        self._loop(value.width, f"for (int j = i; j > 0 && {array}[j] < {array}[j - 1]; j--) {{ {swap} }}")
        return self._value(array, value.width)

    def _sums(self, name: str, count: int, terms: int, term: str) -> Value:
        array = self._array(name, count, zeroed=True)
        inner = f"for (int j = 0; j < {terms}; j++) {array}[i] += {term};"
        self._loop(count, inner)
        return self._value(array, count)

    def _loop(self, count: int, statement: str) -> None:
        self.statements.append(f"for (int i = 0; i < {count}; i++)\n        {statement}")

    def _value(self, array: str, width: int) -> Value:
        return Value(self, f"{array}[{_PLACE if width > 1 else 0}]", width)

    def _array(self, name: str, width: int, *, zeroed: bool = False) -> str:
        name = self._unused(name)
        self.statements.append(f"double {name}[{width}]{' = {0}' * zeroed};")
        return name

    def _code(self, operand: Operand) -> str:
        if isinstance(operand, Value):
            return operand.code
        numbers = np.ravel(operand).astype(np.float64)
        if len(np.unique(numbers)) == 1:
            return _literal(float(numbers[0]))
        return f"{self._constant('constants', numbers)}[{_PLACE}]"

    def _constant(self, name: str, numbers: Floats, kind: str = "double") -> str:
        name, shape = self._unused(name), "".join(f"[{size}]" for size in numbers.shape)
        rows = [", ".join(_literal(own).removesuffix(".0") for own in row) for row in np.atleast_2d(numbers).tolist()]
        text = rows[0] if numbers.ndim == 1 else ", ".join(f"{{{row}}}" for row in rows)
        lines = textwrap.fill(
            f"static const {kind} {name}{shape} = {{{text}}};", _LINE, subsequent_indent=" " * 4, break_on_hyphens=False
        )
        self.constants.append(lines.replace(", ", ","))
        return name

    def _unused(self, name: str) -> str:
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}_{self._names[name]}"


def _at(value: Value, place: str) -> str:
    return value.code.replace(_PLACE, place)


def _bare(code: str) -> str:
    """Every expression that starts with a bracket is enclosed in it."""
    return code[1:-1] if code.startswith("(") else code


def _literal(number: float) -> str:
    return "NAN" if math.isnan(number) else repr(number + 0.0)

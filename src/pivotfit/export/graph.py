"""The operations in which a prediction is written once, for ONNX and for C alike. All are in double precision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

from pivotfit.arrays import Floats
from pivotfit.storage.encoding import EncodedColumn

Operand: TypeAlias = "Value | float | Sequence[float] | Floats"  # a constant is one number, or one for each column


@dataclass(frozen=True)
class Value:
    """`width` numbers for each row. One number combines with each of several."""

    graph: "Graph"
    code: str  # how its graph refers to it
    width: int

    def __add__(self, other: Operand) -> "Value":
        return self.graph.each("Add", self, other)

    def __sub__(self, other: Operand) -> "Value":
        return self.graph.each("Sub", self, other)

    def __mul__(self, other: Operand) -> "Value":
        return self.graph.each("Mul", self, other)

    def __truediv__(self, other: Operand) -> "Value":
        return self.graph.each("Div", self, other)

    def __floordiv__(self, other: float) -> "Value":
        return (self / other).map("Floor")

    def __mod__(self, other: float) -> "Value":
        return self - self // other * other

    def __lt__(self, other: Operand) -> "Value":
        return self.graph.each("Less", self, other)

    def __le__(self, other: Operand) -> "Value":
        return self.graph.each("LessOrEqual", self, other)

    def map(self, operator: str, *others: Operand) -> "Value":
        return self.graph.each(operator, self, *others)

    def choose(self, if_so: Operand, if_not: Operand) -> "Value":
        """For the result of a comparison."""
        return self.graph.each("Where", self, if_so, if_not)

    def clip(self, low: Operand, high: Operand) -> "Value":
        return self.map("Max", low).map("Min", high)

    def named(self, name: str) -> "Value":
        """A step that a reader of the code should see, or that is used more than once."""
        return self.graph.named(name, self)


class Graph(Protocol):
    def numbers(self, names: Sequence[str]) -> Value:
        """These raw columns, with NaN for a gap."""

    def position(self, column: EncodedColumn) -> Value:
        """A word's position among the levels: NaN for a gap, and -1 for any other word."""

    def zero(self) -> Value: ...

    def each(self, operator: str, *operands: Operand) -> Value:
        """An element-wise operator, under its name in ONNX."""

    def named(self, name: str, value: Value) -> Value: ...

    def joined(self, parts: Sequence[Value]) -> Value: ...

    def taken(self, value: Value, places: Sequence[int]) -> Value: ...

    def looked_up(self, table: Floats, row: Value) -> Value: ...

    def product(self, value: Value, matrix: Floats) -> Value:
        """value @ matrix"""

    def distances(self, value: Value, centres: Floats, widths: Floats | None = None) -> Value:
        """Σ_j widths[k, j] (value[j] - centres[k, j])² for each centre k; the widths are 1 by default."""

    def total(self, value: Value) -> Value: ...

    def largest(self, value: Value) -> Value: ...

    def place_of_largest(self, value: Value) -> Value:
        """The first, if several tie."""

    def sorted(self, value: Value) -> Value: ...


@dataclass(frozen=True)
class Outputs:
    """What an exported model says of a row. In a row that is not usable, every number is NaN."""

    prediction: Value  # with `labels`, a position among them
    labels: NDArray[Any] | None  # the last is that of a row that is not usable
    decision: Value | None
    probabilities: Value | None
    unknown_words: Value
    faults: Value  # the numbers that make the row unusable, counted

"""A `Graph` as ONNX."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from pivotfit.arrays import Floats
from pivotfit.export.graph import Operand, Outputs, Value
from pivotfit.export.spellings import GAP_PATTERN, pattern, usual_spellings
from pivotfit.storage.encoding import EncodedColumn
from pivotfit.tables.cells.levels import places_of

_OPSET, _OPSET_FOR_WORDS = 17, 20  # the oldest that have every operator in use, so that older runtimes serve
_PATTERN_LETTERS = 4_000  # in the levels of one set of patterns; RE2 refuses a much larger one
_MOST_PATTERN_LETTERS = 100_000  # beyond these, a column's spellings are listed, since patterns would be slow to load


class OnnxGraph:
    """Each value is a matrix with a row for each row of the table. Each raw column is an input of shape (rows, 1)."""

    def __init__(self, columns: Sequence[EncodedColumn]) -> None:
        self._taken = {column.name for column in columns}
        self._inputs = [_described(own.name, object if own.levels else np.float64, [1]) for own in columns]
        self._first = columns[0]
        self._opset = _OPSET_FOR_WORDS if any(column.levels for column in columns) else _OPSET
        self._outputs: list[ValueInfoProto] = []
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def numbers(self, names: Sequence[str]) -> Value:
        return self.joined([Value(self, name, 1) for name in names])

    def position(self, column: EncodedColumn) -> Value:
        keys = places_of(column.column())
        if sum(map(len, keys)) <= _MOST_PATTERN_LETTERS:
            place = self._matched(column.name, keys) - 1
        else:
            words = usual_spellings(column)
            lists = {"keys_strings": list(words), "values_int64s": list(words.values()), "default_int64": -1}
            place = self._double(self._node("LabelEncoder", column.name, domain="ai.onnx.ml", **lists))
        return (place < 0).choose(self._matches(column.name, GAP_PATTERN).choose(np.nan, -1), place)

    def _matched(self, name: str, keys: Mapping[str, int]) -> Value:
        """1 + the position, or 0. ONNX cannot trim or fold text, but it can match it: a pattern gives each bit."""
        groups = np.cumsum([len(key) for key in keys]) // _PATTERN_LETTERS
        entries, found = list(keys.items()), []
        for group in np.unique(groups):
            own = [entries[at] for at in np.flatnonzero(groups == group)]
            bits = [
                self._matches(name, pattern([key for at, (key, _) in enumerate(own, 1) if at >> bit & 1]))
                for bit in range(len(own).bit_length())
            ]
            entry = self.total(self.joined([is_set.choose(2**bit, 0) for bit, is_set in enumerate(bits)]))
            places = np.array([0, *(place + 1 for _, place in own), 0], dtype=np.float64)
            found.append(self.looked_up(places[:, None], entry.map("Min", len(own) + 1)))
        return self.largest(self.joined(found))

    def _matches(self, name: str, expression: str) -> Value:
        return Value(self, self._node("RegexFullMatch", name, pattern=expression), 1)

    def zero(self) -> Value:
        first = self._matches(self._first.name, "") if self._first.levels else self.numbers([self._first.name]) < 0
        return first.choose(0, 0)

    def each(self, operator: str, *operands: Operand) -> Value:
        if operator == "Asinh":  # onnxruntime has it only in single precision
            (x,) = (own for own in operands if isinstance(own, Value))
            return (x.map("Abs") + (x * x + 1).map("Sqrt")).map("Log") * x.map("Sign")
        width = max(own.width if isinstance(own, Value) else np.size(own) for own in operands)
        names = (own.code if isinstance(own, Value) else np.asarray(own, np.float64) for own in operands)
        return Value(self, self._node(operator, *names), width)

    def named(self, name: str, value: Value) -> Value:
        return value

    def joined(self, parts: Sequence[Value]) -> Value:
        if len(parts) == 1:
            return parts[0]
        return Value(self, self._node("Concat", *(own.code for own in parts), axis=1), sum(own.width for own in parts))

    def taken(self, value: Value, places: Sequence[int]) -> Value:
        return Value(self, self._node("Gather", value.code, np.array(places, np.int64), axis=1), len(places))

    def looked_up(self, table: Floats, row: Value) -> Value:
        return Value(self, self._node("Gather", table, self._vector(row, np.int64)), table.shape[1])

    def product(self, value: Value, matrix: Floats) -> Value:
        return Value(self, self._node("MatMul", value.code, matrix), matrix.shape[1])

    def distances(self, value: Value, centres: Floats, widths: Floats | None = None) -> Value:
        # (x - c)² = x² - 2xc + c², from an origin among the centres, or a column of years would lose its digits.
        origin = centres.mean(axis=0)
        x, centres = value - origin, centres - origin
        pulls = centres if widths is None else widths * centres
        squares = self.total(x * x) if widths is None else self.product(x * x, widths.T)
        offsets: Floats = (pulls * centres).sum(axis=1)
        return self.product(x, -2 * pulls.T) + offsets + squares

    def total(self, value: Value) -> Value:
        return Value(self, self._node("ReduceSum", value.code, np.array([1])), 1)

    def largest(self, value: Value) -> Value:
        if self._opset == _OPSET:
            return Value(self, self._node("ReduceMax", value.code, axes=[1]), 1)
        return Value(self, self._node("ReduceMax", value.code, np.array([1])), 1)

    def place_of_largest(self, value: Value) -> Value:
        return self._double(self._node("ArgMax", value.code, axis=1))

    def sorted(self, value: Value) -> Value:
        name = self._node("TopK", value.code, np.array([value.width]), axis=1, largest=0)
        self._nodes[-1].output.append(self._unused("places"))
        return Value(self, name, value.width)

    def model(self, name: str, outputs: Outputs, metadata: Mapping[str, str]) -> ModelProto:
        if outputs.labels is None:
            self._output("prediction", outputs.prediction, as_matrix="quantiles" in metadata)
        else:
            labels = self._node("Gather", outputs.labels, self._vector(outputs.prediction, np.int64))
            self._declare("prediction", labels, outputs.labels.dtype, [])
        for title, value in ("decision", outputs.decision), ("probabilities", outputs.probabilities):
            if value:
                self._output(title, value)
        self._output("unknown_words", outputs.unknown_words, np.int64)
        self._output("usable", (outputs.faults < 1).choose(1, 0), np.bool_)
        opsets = [helper.make_opsetid("", self._opset), helper.make_opsetid("ai.onnx.ml", 2)]
        model = helper.make_model(
            helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants),
            opset_imports=opsets,
            ir_version=helper.find_min_ir_version_for(opsets),
            producer_name="pivotfit",
            producer_version=version("pivotfit"),
        )
        helper.set_model_props(model, dict(metadata))
        return model

    def _output(self, name: str, value: Value, dtype: Any = np.float64, *, as_matrix: bool = False) -> None:
        if as_matrix or value.width > 1:
            self._declare(name, value.code, dtype, [value.width])
        else:
            self._declare(name, self._vector(value, dtype), dtype, [])

    def _declare(self, name: str, source: str, dtype: Any, shape: Sequence[int]) -> None:
        name = self._unused(name)
        self._nodes.append(helper.make_node("Identity", [source], [name]))
        self._outputs.append(_described(name, dtype, shape))

    def _vector(self, value: Value, dtype: Any) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self._node("Cast", self._node("Squeeze", value.code, np.array([1])), to=kind)

    def _double(self, name: str) -> Value:
        return Value(self, self._node("Cast", name, to=TensorProto.DOUBLE), 1)

    def _node(self, operator: str, *operands: Any, domain: str = "", **attributes: Any) -> str:
        """An operand that is no name is a constant."""
        names = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        result = self._unused(f"{operator}_{len(self._nodes)}")
        self._nodes.append(helper.make_node(operator, names, [result], domain=domain, **attributes))
        return result

    def _constant(self, value: Any) -> str:
        name = self._unused(f"constant_{len(self._constants)}")
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _unused(self, name: str) -> str:
        """The inputs bear the user's names, which may be any."""
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def _described(name: str, dtype: Any, shape: Sequence[int]) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), ["rows", *shape])

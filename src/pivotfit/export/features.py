"""What `TableEncoder` does to a row, as operations of a `Graph`."""

from collections.abc import Collection, Sequence

import numpy as np

from pivotfit.estimators.column_encoding import DAYS_A_YEAR, HOUR_SLACK
from pivotfit.export.graph import Graph, Value
from pivotfit.storage.encoding import EncodedColumn, EncoderRecord

_LARGEST = 1e150  # the readers refuse a number from here on


class Reader:
    """Reads each raw column once, and counts what is wrong with a row."""

    def __init__(self, graph: Graph, needed: Collection[str]) -> None:
        self.graph, self.needed = graph, needed
        self.faults: list[Value] = []
        self.unknown_words: list[Value] = []
        self._words: dict[str, Value] = {}

    def encoded(self, encoder: EncoderRecord, given: Value | None = None) -> Value:
        """The features, from the raw columns or else from the columns of `given`. Those not needed are constant."""
        columns = [column for column in encoder.encoding if given or column.name in self.needed]
        plain = [own for own in columns if not (own.levels or own.parts or own.marks_gaps)]
        parts = []
        for block in filter(None, [plain, *([column] for column in columns if column not in plain)]):
            if given:
                values = self.graph.taken(given, [encoder.columns.index(column.name) for column in block])
            else:
                values = self._word(block[0]) if block[0].levels else self._numbers(block)
            parts.append(_filled(values, block) if block is plain else _features(values, block[0]))
        places, start = {}, 0
        for column in (*plain, *(column for column in columns if column not in plain)):
            places[column.name], start = range(start, start + column.width), start + column.width
        order = [at for own in encoder.encoding for at in places.get(own.name, [start] * own.width)] or [start]
        features = self.graph.joined([*parts, self.graph.zero()] if start in order else parts)
        features = features if order == list(range(features.width)) else self.graph.taken(features, order)
        if encoder.scaling:
            features = (features - encoder.scaling.mean) / encoder.scaling.scale
        return features.named("features")

    def count(self, flags: Sequence[Value]) -> Value:
        return self.graph.total(self.graph.joined(flags)) if flags else self.graph.zero()

    def _numbers(self, columns: Sequence[EncodedColumn]) -> Value:
        raw = self.graph.numbers([column.name for column in columns])
        is_sound = raw.map("Abs") < _LARGEST
        refuses_gaps = [float(not column.takes_gaps) for column in columns]
        self.faults.append(is_sound.choose(0, raw.map("IsNaN").choose(refuses_gaps, 1)))
        return is_sound.choose(raw, np.nan).named("numbers")

    def _word(self, column: EncodedColumn) -> Value:
        if column.name not in self._words:
            self._words[column.name] = position = self.graph.position(column)
            self.unknown_words.append((position < 0).choose(1, 0))
        return self._words[column.name]


def _filled(values: Value, columns: Sequence[EncodedColumn]) -> Value:
    return values.map("IsNaN").choose([column.fill for column in columns], values)


def _features(values: Value, column: EncodedColumn) -> Value:
    graph, is_gap = values.graph, values.map("IsNaN")
    if column.parts:
        return graph.joined([_features(_date_part(part.name, values), part) for part in column.parts])
    if column.levels:
        size = len(column.levels)
        known = (values < 0).choose(size, (values < size).choose(values, size))
        return graph.looked_up(column.lookup(), is_gap.choose(size + 1, known))
    numbers = _filled(values, [column])
    numbers = numbers.clip(*column.limits) if column.limits else numbers
    return graph.joined([numbers, is_gap.choose(1, 0)]) if column.marks_gaps else numbers


def _date_part(name: str, days: Value) -> Value:
    if name == "year":
        return days / DAYS_A_YEAR + 1970
    hours = (days * 24 + HOUR_SLACK).map("Floor").named("hours")
    if name != "month":
        return ((hours // 24 + 3) % 7 if name == "weekday" else hours % 24).named(name)
    # The calendar repeats after 400 years, or 146,097 days. Counted from 1 March 2000, leap days come last.
    day = ((hours // 24 - 11_017) % 146_097).named("day_of_cycle")
    year = ((day - day // 1460 + day // 36_524 - day // 146_096) // 365).named("year_of_cycle")
    day = (day - year * 365 - year // 4 + year // 100).named("day_of_year")
    return (((day * 5 + 2) // 153 + 2) % 12).named(name)

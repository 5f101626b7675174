"""One C99 file around the steps of a prediction."""

import re
from collections.abc import Collection, Sequence
from importlib.metadata import version
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from pivotfit.export.c_graph import CGraph
from pivotfit.export.steps import outputs_of
from pivotfit.names import printable
from pivotfit.storage.encoding import EncodedColumn
from pivotfit.storage.estimators import EstimatorRecord, OneClassRecord
from pivotfit.tables.cells.levels import places_of
from pivotfit.tables.table import GAP_WORDS


def c_source(record: EstimatorRecord, columns: Sequence[str], read: Collection[EncodedColumn], stem: str) -> str:
    """`columns` are those of a row, of which the model has `read`. The functions' names start with `stem`."""
    graph, named = CGraph(columns), {column.name: column for column in read}
    outputs = outputs_of(graph, record, named)
    fields = {"prediction": outputs.prediction, "decision": outputs.decision, "probabilities": outputs.probabilities}
    fields |= {"unknown_words": outputs.unknown_words, "faults": outputs.faults}
    for name, value in fields.items():
        if value:
            graph.store(f"out->{name}", value)
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"comment": _comment, "string": _string}
    is_detector = isinstance(record, OneClassRecord)
    return environment.from_string(files(__package__).joinpath("model.c.jinja").read_text("utf-8")).render(
        prefix=re.sub(r"^(?![A-Za-z])", "model_", re.sub(r"[^0-9A-Za-z]", "_", stem)),
        estimator=record.estimator,
        version=version("pivotfit"),
        columns=[(name, named.get(name)) for name in columns],
        words=[(columns.index(own.name), key, at) for own in read if own.levels for key, at in _words(own).items()],
        gap_words=GAP_WORDS,
        widths={name: value.width for name, value in fields.items() if value},
        classes=None if outputs.labels is None or is_detector else outputs.labels[:-1].tolist(),
        is_detector=is_detector,
        quantiles=getattr(record, "quantiles", None),
        graph=graph,
    )


def _words(column: EncodedColumn) -> dict[str, int]:
    """C folds only the case of ASCII, so a level with other letters is listed in each usual case."""
    keys = places_of(column.column())
    keys |= {f"{key}.0": place for key, place in keys.items() if key.isdigit()}
    cases = {case(key): place for key, place in keys.items() for case in (str.upper, str.title, str.capitalize, str)}
    written = {
        re.sub(r"[\s_\xa0]+", " ", level, flags=re.ASCII).strip(): place for place, level in enumerate(column.levels)
    }
    return {
        word.encode().lower().decode().removeprefix("'").removesuffix("."): place
        for word, place in (cases | written).items()
    }


def _comment(text: object) -> str:
    """Text that cannot end a comment, start one or make a trigraph."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)|(?<=\\)$", " ", printable(text))


def _string(text: object) -> str:
    """A literal in which every byte that C could take for something else is an octal escape."""
    letters = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}" for byte in str(text).encode()
    )
    return f'"{"".join(letters)}"'

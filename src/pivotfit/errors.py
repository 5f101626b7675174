"""What pivotfit raises and warns of. A message says where, what, and what to do."""

from typing import NamedTuple, Self


class Option(NamedTuple):
    """An option that a message names: `max_terms=3` in Python, which the command line spells `--max-terms 3`."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value!r}"


class Words(str):
    """A sentence that names options. It reads as Python spells them, and keeps its `parts` for the command line."""

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        words = super().__new__(cls, "".join(map(str, parts)))
        words.parts = tuple(inner for part in parts for inner in getattr(part, "parts", [part]))
        return words


class PivotfitError(Exception):
    """The base of every error that pivotfit raises on purpose.

    Its message is text and `Option`s: `InputError("The map is too large. Raise ", Option("max_regions"), ".")`.
    """

    def __init__(self, *parts: str | Option) -> None:
        super().__init__("".join(map(str, parts)))
        self.parts = Words(*parts).parts


class InputError(PivotfitError, ValueError):
    """The data or the options cannot give a result."""


class SolverError(PivotfitError, RuntimeError):
    """A solve ended without a certified optimum, so there is no model."""


class PivotfitWarning(UserWarning):
    """There is a result, but it needs care. The message is made as a `PivotfitError`'s is."""

    def __init__(self, *parts: str | Option) -> None:
        super().__init__("".join(map(str, parts)))
        self.parts = Words(*parts).parts

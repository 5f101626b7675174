"""Who gave each answer."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from pivotfit.arrays import Ints
from pivotfit.errors import Option
from pivotfit.names import folded, quoted
from pivotfit.tables.cells.levels import level_key
from pivotfit.tables.table import RawColumn, Table, warn

ONLY_EXPERT = "all"  # who answered, in a table that does not say


@dataclass(frozen=True, eq=False)
class ExpertColumns:
    """The columns of the answers that the fit does not read, with the expert of each row."""

    table: Table
    experts: tuple[str, ...]
    expert: Ints

    def by_expert(self, name: str) -> dict[str, str]:
        column = self.table.require(name, "Name a column of the answers that has one value for each expert.")
        spellings, codes = self.table.distinct(column)
        first_spelling: dict[str, int] = {}
        codes = np.array([first_spelling.setdefault(level_key(word), k) for k, word in enumerate(spellings)])[codes]
        own = codes[np.unique(self.expert, return_index=True)[1]]
        if (differs := codes != own[self.expert]).any():
            row = int(differs.argmax())
            who = self.expert[row]
            one, other = (quoted(spellings[code]) for code in (own[who], codes[row]))
            problem = f"{quoted(self.experts[who])} has both {one} and {other}."
            if self.experts == (ONLY_EXPERT,):
                raise self.table.fault(column, row, problem, " Say who answered with ", Option("roles"), ".")
            raise self.table.fault(column, row, problem, " Give each expert one value.")
        return {expert: spellings[code] for expert, code in zip(self.experts, own, strict=True)}


def read_experts(table: Table, column: RawColumn | None) -> tuple[tuple[str, ...], Ints]:
    """The experts' names in order, and each row's index among them."""
    if column is None:
        return (ONLY_EXPERT,), np.zeros(len(table.rows), dtype=np.int64)
    spellings, codes = table.distinct(column)
    keys = [folded(unicodedata.normalize("NFKC", spelling)).strip("'.") for spelling in spellings]
    name_of: dict[str, str] = {}
    for key, spelling in zip(keys, spellings, strict=True):
        if name_of.setdefault(key, spelling) != spelling:
            warn(f"{table.source}: took {quoted(spelling)} and {quoted(name_of[key])} to be the same expert.")
    names = sorted(name_of.values(), key=_natural_order)
    place = {name: position for position, name in enumerate(names)}
    return tuple(names), np.array([place[name_of[key]] for key in keys])[codes]


def _natural_order(name: str) -> tuple[str, str]:
    """Puts e2 before e10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name

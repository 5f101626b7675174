"""Write a maximum as an LP or MPS file, in the forms that the most solvers read. It is read back before it is saved."""

import math
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csc_array

from pivotfit.errors import InputError, SolverError
from pivotfit.files import write_text
from pivotfit.lp.program import Program
from pivotfit.planning.files.lp import read_lp
from pivotfit.planning.files.mps import read_mps
from pivotfit.planning.program import NamedProgram
from pivotfit.solvers.highs import SMALLEST_ENTRY

_ROUND_BRACKETS = str.maketrans("[]", "()")
# What some reader takes for a number, a heading or a comment, and the names that the files themselves use.
_MISTAKEN = re.compile(
    r"[\d.,$*'].*|e(\d.*)?|(bin|gen|int|semi|bound|min|max)(ary|aries|erals?|egers?|imi[sz]e|imum|s)?"
    r"|s\.?t\.?|subject|such|sos|end|free|inf|infinity|nan|lazy|user|pwl|pwlobj|scenario"
    r"|name|rows|columns|rhs|ranges|endata|objsense|objname|marker|lazycons|usercuts|delayedrows|modelcuts"
    r"|[qc]c?(section|matrix)|quadobj|sets|indicators|gencons|pwlnam|pwlcon|the_score|the_rhs|the_bounds"
)
_TERMS_PER_LINE = 4  # CPLEX reads at most 560 characters of a line


def check_program_name(path: Path) -> None:
    if path.suffix.lower() not in (".lp", ".mps"):
        raise InputError(f"{path}: the name must end in .lp or .mps, to tell the format.")


def write_maximum(target: str | os.PathLike[str], named: NamedProgram) -> None:
    """Solvers disagree on the sense in an MPS file, so it minimises the negated costs. The constant gets a column."""
    path = Path(target)
    check_program_name(path)
    is_lp = path.suffix.lower() == ".lp"
    plain = _plain(named, is_lp)
    text = "\n".join((_lp_lines if is_lp else _mps_lines)(plain)) + "\n"
    if not _same(plain, (read_lp if is_lp else read_mps)(text, str(path))):
        raise SolverError(f"{path} was not written, since it would read as another program. Try the other format.")
    write_text(path, text)


def _plain(named: NamedProgram, is_lp: bool) -> NamedProgram:
    """The same program with legal names, no constant, and rows that are equations or have one side."""
    program, columns = named.program, named.columns
    if program.offset:
        program = replace(program.with_columns(np.ones(1), np.ones(1)), cost=np.append(program.cost, program.offset))
        columns = (*columns, "score_constant")
    floors = np.flatnonzero(np.isfinite(program.row_low))
    ceilings = np.flatnonzero(np.isfinite(program.row_high) & (program.row_low != program.row_high))
    low, high = program.row_low[floors], program.row_high[floors]
    rows = np.append(floors, ceilings)
    order = np.argsort(rows, kind="stable")
    matrix = csc_array(program.matrix[rows[order]])
    matrix.data[np.abs(matrix.data) <= SMALLEST_ENTRY] = 0
    matrix.eliminate_zeros()
    program = replace(
        program,
        cost=program.cost if is_lp else 0.0 - program.cost,
        offset=0.0,
        matrix=matrix,
        row_low=np.append(low, np.full(len(ceilings), -np.inf))[order],
        row_high=np.append(np.where(low == high, high, np.inf), program.row_high[ceilings])[order],
    )
    row_names = _legal((named.rows[i] for i in rows[order]), is_lp)
    return NamedProgram(named.name, program, _legal(columns, is_lp), row_names, "max" if is_lp else "min")


def _legal(names: Iterable[str], is_lp: bool) -> tuple[str, ...]:
    """Distinct names that the format allows, and that no reader takes for a number or a heading."""
    legal: dict[str, None] = {}
    for given in names:
        name = re.sub(r"[^A-Za-z0-9_(),.]", "_", given.translate(_ROUND_BRACKETS)) if is_lp else "_".join(given.split())
        name = name or f"r{len(legal)}"
        while name in legal or _MISTAKEN.fullmatch(name.lower()):
            name = f"_{name}"
        legal[name] = None
    return tuple(legal)


def _sides(program: Program) -> list[tuple[str, float]]:
    """Each row's type, as MPS has it, and its right-hand side."""
    ends = zip(program.row_low.tolist(), program.row_high.tolist(), strict=True)
    return [("E", low) if low == high else ("G", low) if math.isinf(high) else ("L", high) for low, high in ends]


def _lp_lines(named: NamedProgram) -> Iterator[str]:
    program, rows = named.program, named.program.matrix.tocsr()

    def total(columns: Iterable[int], values: list[float]) -> str:
        terms = [f"{value + 0.0:+} {named.columns[j]}" for j, value in zip(columns, values, strict=True)]
        lines = (" ".join(terms[k : k + _TERMS_PER_LINE]) for k in range(0, len(terms), _TERMS_PER_LINE))
        return "\n  ".join(lines) or f"0 {named.columns[0]}"

    yield from ("Maximize", f" the_score: {total(range(len(named.columns)), program.cost.tolist())}", "Subject To")
    for i, (kind, right) in enumerate(_sides(program)):
        own, sign = slice(*rows.indptr[i : i + 2]), {"E": "=", "G": ">=", "L": "<="}[kind]
        yield f" {named.rows[i]}: {total(rows.indices[own], rows.data[own].tolist())} {sign} {right}"
    yield "Bounds"
    for name, low, high in zip(named.columns, program.low.tolist(), program.high.tolist(), strict=True):
        if (low, high) != (0, math.inf):
            yield f" {low} <= {name} <= {high:+}"
    if program.is_integer.any():
        yield from ("Generals", *(f" {named.columns[j]}" for j in np.flatnonzero(program.is_integer)))
    yield "End"


def _mps_lines(named: NamedProgram) -> Iterator[str]:
    program, sides = named.program, _sides(named.program)
    yield from ("* The minimum of this program is minus the best score.", "NAME plan FREE", "ROWS", " N the_score")
    yield from (f" {kind} {row}" for row, (kind, _) in zip(named.rows, sides, strict=True))
    yield "COLUMNS"
    whole = [False, *program.is_integer.tolist()]
    for j, name in enumerate(named.columns):
        if whole[j + 1] != whole[j]:
            yield f" MARKER 'MARKER' '{'INTORG' if whole[j + 1] else 'INTEND'}'"
        yield f" {name} the_score {float(program.cost[j])}"
        own = slice(*program.matrix.indptr[j : j + 2])
        entries = zip(program.matrix.indices[own], program.matrix.data[own].tolist(), strict=True)
        yield from (f" {name} {named.rows[i]} {value}" for i, value in entries)
    if whole[-1]:
        yield " MARKER 'MARKER' 'INTEND'"
    yield "RHS"
    yield from (f" the_rhs {row} {right}" for row, (_, right) in zip(named.rows, sides, strict=True) if right)
    yield "BOUNDS"
    for name, low, high in zip(named.columns, program.low.tolist(), program.high.tolist(), strict=True):
        yield f" MI the_bounds {name}" if math.isinf(low) else f" LO the_bounds {name} {low}"
        yield f" PL the_bounds {name}" if math.isinf(high) else f" UP the_bounds {name} {high}"
    yield "ENDATA"


def _same(ours: NamedProgram, read: NamedProgram) -> bool:
    fields = "cost", "row_low", "row_high", "low", "high", "is_integer"
    return (
        (ours.columns, ours.sense) == (read.columns, read.sense)
        and all(np.array_equal(getattr(ours.program, name), getattr(read.program, name)) for name in fields)
        and not (ours.program.matrix - read.program.matrix).count_nonzero()
    )

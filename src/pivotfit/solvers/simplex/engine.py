"""The simplex as Python sees it: load a basis, set the costs, descend, and read a claim of optimality."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from itertools import product
from typing import cast

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.lp.certificate import Claim
from pivotfit.lp.kinked import STORED, KinkedProgram
from pivotfit.solvers.simplex.core.primal import descend
from pivotfit.solvers.simplex.core.refactorise import refresh
from pivotfit.solvers.simplex.core.state import CAP, FINISHED, FULL, PAUSED, allocate, resized
from pivotfit.solvers.simplex.core.tolerances import DOUBTFUL, MAGNIFIED, PERTURBATION, ZERO
from pivotfit.solvers.simplex.products import Products, RowSum

# Compiled code returns after reading about this many numbers, a fraction of a second, so that Ctrl-C is heard.
WORK = 500_000_000
# The basis keeps its rows and columns of the matrix. This many numbers take 2 GiB.
MAX_BASIS_ENTRIES = 2**28
MAX_STORED_ROWS = 4_000  # a kernel of this many rows takes 122 MiB
_FIRST_CAPACITY, _PIVOTS_A_CALL = 32, 1000
_MODERATE = 1e8  # a sum of coefficients, beyond which rounding moves the rows more than the perturbation does
EMPTY = np.zeros(0, np.int64)


def cost_weights(lam: float, C: float) -> Floats:
    """The cost component of the point (λ, C): what it pays for `fixed`, `penalty` and the loss."""
    return np.array([1.0, lam, 0.0 if np.inf == C else C])


def perturbation(program: KinkedProgram, seed: int = 0) -> Floats:
    """How far each row's kinks, and its cap, are moved: (2, n)."""
    return np.random.default_rng(seed).uniform(0, PERTURBATION, (2, program.shape[0]))


class Simplex:
    """One program, and a basis of it once one is loaded."""

    def __init__(self, program: KinkedProgram, shift: Floats | None = None) -> None:
        self.program, self.products = program, Products(program.matrix)
        self.pull = RowSum.empty(np.arange(program.shape[0]), np.arange(program.shape[1]))  # as of the last check
        self.at_optimum = False  # whether the last certified optimum is this basis's, and not HiGHS's
        self.state = allocate(program, _FIRST_CAPACITY)
        self.state.rows.shift[:] = perturbation(program) if shift is None else shift

    @property
    def scalars(self) -> np.record:
        return cast(np.record, self.state.scalars[0])

    def copy(self) -> "Simplex":
        twin = copy(self)
        twin.state = resized(self.state, len(self.state.basis.columns))
        return twin

    def store_kernel(self) -> None:
        """Keep all of the kernel's values, if they are few enough."""
        if self.program.matrix.kind != STORED and self.program.shape[0] <= MAX_STORED_ROWS:
            self.program = replace(self.program, matrix=self.products.stored())
            self.products = Products(self.program.matrix)

    def restart(self, seed: int) -> None:
        """Go back to x = 0, with the perturbation drawn anew."""
        self.state.rows.shift[:] = perturbation(self.program, seed)
        self.load(EMPTY)

    def members(self) -> Ints:
        """The basis, as the numbers of `exchange.member`."""
        (n, p), basis, k = self.program.shape, self.state.basis, self.scalars.k
        return np.concatenate([basis.columns[:k], p + (basis.kink[:k] - CAP) * n + basis.rows[:k]])

    def load(self, members: Ints) -> None:
        """Take this basis, and compute everything else from the data."""
        self._factorise(members)
        self._place_rows()

    def solution_of(self, members: Ints) -> Floats:
        """The x of a basis, as a path or a map records it. This skips the prices, so `load` must follow."""
        self._factorise(members)
        basis, k, zero = self.state.basis, self.scalars.k, self._zero()
        is_feasible = (basis.side[:k] * basis.exact[:k] >= -zero).all()
        return self._solution(basis.exact if is_feasible else basis.x, zero)

    def _factorise(self, members: Ints) -> None:
        (n, p), k = self.program.shape, len(members) // 2
        if k + 1 >= len(self.state.basis.columns):
            self.check_size(k)
            self.scalars.k = 0
            self.state = resized(self.state, k + k // 4 + _FIRST_CAPACITY)
        basis, members = self.state.basis, np.sort(members)
        basis.columns[:k] = members[:k]
        basis.kink[:k], basis.rows[:k] = np.divmod(members[k:] - p + CAP * n, n)
        self.scalars.k = k
        refresh(self.program.matrix, self.state)
        self._place_columns()

    def enlarge(self) -> None:
        self.check_size(self.scalars.k + 1)
        most = MAX_BASIS_ENTRIES // sum(self.program.shape)
        self.state = resized(self.state, min(2 * len(self.state.basis.columns), most + 1))

    def check_size(self, k: int) -> None:
        n, most = self.program.shape[0], MAX_BASIS_ENTRIES // sum(self.program.shape)
        if k >= most:
            cause = f"The model needs over {most:,} nonzero coefficients, which is past the limit for {n:,} rows."
            raise InputError(cause, " Raise ", Option("lam"), ", lower ", Option("C"), ", or use fewer rows.")

    def measure_edges(self) -> None:
        """Give steepest-edge pricing the true ‖dx‖² of each column, after a `load`."""
        basis, k, lengths = self.state.basis, self.scalars.k, self.state.prices.lengths
        moves = basis.inverse[:k, :k] @ basis.row_entries[:k, : len(lengths)]
        lengths[:] = 1 + np.einsum("ij,ij->j", moves, moves)

    def set_costs(self, weights: Floats, hard: bool = False) -> None:
        """Give each component its `cost_weights`, a row each; `hard` makes the loss's first kink a constraint."""
        count, p = len(weights), self.program.shape[1]
        self.state.prices.cost[:count, :p] = weights[:, :2] @ [self.program.fixed, self.program.penalty]
        self.scalars.loss_cost[:count] = weights[:, 2]
        self.scalars.components, self.scalars.floor = count, hard
        self._place_columns()

    def descend(self, patience: float = 1.0) -> bool:
        """Pivot to the optimum of component 0; False after numerical trouble or cycling."""
        if self.program.capped and self.scalars.k == 0:
            self._start_without_cap()
        return self._descend(patience)

    def _start_without_cap(self) -> None:
        """Leave x = 0 with no cap, then put m on the highest row; or stay at x = 0, if only the cap keeps x moderate.

        With the cap, the descent would pass the constant model, where a whole class is both at its kink and at the
        cap, and could spend thousands of pivots there.
        """
        self.scalars.capped = False
        finished = self._descend()
        self.scalars.capped = True
        rows, p = self.state.rows, self.program.shape[1]
        above = rows.value - rows.shift[1]
        if not finished or not np.abs(self.state.basis.x[: self.scalars.k]).sum() < _MODERATE:
            self.load(EMPTY)
        elif above.max() > 0:
            self.load(np.append(self.members(), [p - 1, p + above.argmax()]))

    def _descend(self, patience: float = 1.0) -> bool:
        size = sum(self.program.shape)
        limit = self.scalars.pivots + patience * (100 * size + 10_000)
        while self.scalars.pivots < limit:
            status = descend(self.program.matrix, self.state, min(WORK, _PIVOTS_A_CALL * size * (self.scalars.k + 8)))
            if status == FULL:
                self.enlarge()
            elif status != PAUSED:
                return status == FINISHED
        return False

    def duals(self) -> tuple[Floats, Floats]:
        """Each row's dual at the optimum that `descend` reached: of its loss, and of its cap."""
        k, rows, basis = self.scalars.k, self.state.rows, self.state.basis
        slopes, caps = self.scalars.loss_cost[0] * rows.weight * rows.slopes[rows.segment], np.zeros(len(rows.value))
        tight, at_cap, duals = basis.rows[:k], basis.kink[:k] == CAP, self.state.prices.duals[0, :k]
        slopes[tight[~at_cap]] += duals[~at_cap]
        caps[tight[at_cap]] = duals[at_cap]
        return slopes, caps

    def claims(self) -> Iterator[Claim]:
        """That optimum, and then with the perturbation, which a nearly singular basis needs to be optimal.

        Products come from the data, and not from the sums that the pivots keep.
        """
        rows, basis, k, (slopes, caps) = self.state.rows, self.state.basis, self.scalars.k, self.duals()
        self.pull = self.pull.updated(self.products, rows.weight * rows.slopes[rows.segment])
        tight = self.products.of_rows(basis.rows[:k], self.state.prices.duals[0, :k], self.pull.columns)
        gradient = self.scalars.loss_cost[0] * self.pull.total + tight
        gradient[-1] = -caps.sum()

        self._place_columns()
        for coefficients, zero in product((basis.exact, basis.x), (self._zero(), np.zeros(k))):
            x = self._solution(coefficients, zero)
            yield Claim(x, self.values(x), slopes, caps, gradient)

    def values(self, x: Floats) -> Floats:
        """A @ x, from the data."""
        columns = np.flatnonzero(x)
        return self.products.of_columns(columns, x[columns], self.pull.rows)

    def _zero(self) -> Floats:
        """Up to what size each basic coefficient is rounding, as `core/summary.py` has it."""
        k = self.scalars.k
        reach: Floats = np.abs(self.state.basis.inverse[:k, :k]).sum(axis=1)
        return (MAGNIFIED * reach).clip(ZERO, DOUBTFUL)

    def _solution(self, coefficients: Floats, zero: Floats) -> Floats:
        basis, k, x = self.state.basis, self.scalars.k, np.zeros(self.program.shape[1])
        x[basis.columns[:k]] = np.where(basis.side[:k] * coefficients[:k] > zero, coefficients[:k], 0.0)
        return x

    def _place_columns(self) -> None:
        basis, k, free = self.state.basis, self.scalars.k, self.program.free
        columns = basis.columns[:k]
        basis.side[:k] = np.where((columns >= free.start) & (columns < free.stop) & (basis.x[:k] < 0), -1.0, 1.0)

    def _place_rows(self) -> None:
        """What `segments` does a row at a time, for all rows at once."""
        rows, basis, k, n = self.state.rows, self.state.basis, self.scalars.k, self.program.shape[0]
        at_cap = basis.kink[:k] == CAP
        held, kink = basis.rows[:k][~at_cap], basis.kink[:k][~at_cap]
        origin = rows.target + rows.shift[0]
        rows.segment[:] = np.searchsorted(rows.kinks, rows.value - origin)
        rows.segment[held] = kink + (np.abs(rows.slopes[kink]) >= np.abs(rows.slopes[kink + 1]))

        ends = np.concatenate([[-np.inf], rows.kinks, [np.inf]])
        rows.room[:, :n] = origin + ends[rows.segment], origin + ends[rows.segment + 1], rows.shift[1]
        rows.room[0, held], rows.room[1, held], rows.room[2, basis.rows[:k][at_cap]] = -np.inf, np.inf, np.inf

        slopes = rows.weight * rows.slopes[rows.segment]
        self.pull = self.pull.updated(self.products, slopes)
        self.state.prices.pull[:] = self.pull.total
        self.scalars.loss_at_zero = rows.weight @ rows.offsets[rows.segment] - slopes @ rows.target
        self.scalars.sloped = np.count_nonzero(slopes)
        self.scalars.mass = 1.01 * np.abs(slopes).sum()  # 1% more, for the rounding of the running sums

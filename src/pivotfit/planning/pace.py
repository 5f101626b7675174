"""Many solves within one budget of time. Candidate plans need no proof, so a hard integer program gets none."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, TypeAlias

from joblib import cpu_count

from pivotfit.errors import SolverError
from pivotfit.planning.planner import Found, Planner
from pivotfit.solvers.highs import OutOfTime

# A solve, given its deadline and whether the program has proved hard.
Job: TypeAlias = Callable[[float, bool], Found | None]

_SECONDS_PER_SOLVE = 2.0
_HARD_SECONDS = 1.0
_MOST_THREADS = 8
_MOST_FAILURES = 5  # in a row
_MOST_PATIENCE = 8


class Pace:
    """Solves run one by one, to their optimum, until one takes long. From then on they run side by side.

    Each has its share of the time for the solves that are `left`, and more if that has lately brought nothing.
    """

    def __init__(self, planners: Sequence[Planner], deadline: float, solves: int, seconds: float = 0.0) -> None:
        """With no deadline, a solve's share is `seconds`, or a few if that is less. The planners share one `stop`."""
        self._seconds = max(seconds, _SECONDS_PER_SOLVE)
        self._deadline, self.left = deadline, solves
        self._branches, self._stop = all(planner.branches for planner in planners), planners[0].stop
        self._patience, self._solved, self._in_a_row = 1.0, False, 0
        self._threads = min(int(cpu_count()), _MOST_THREADS)
        self.is_hard = False
        self.failures: list[SolverError] = []

    def run(self, jobs: Iterator[tuple[Any, Job]]) -> Iterator[tuple[Any, Found | None]]:
        """Each job's label with its plan, or with None if it failed. A job is drawn only when it can start."""
        for label, job in jobs:
            yield label, self._tolerating(self._finished, job)
            if self.is_hard:
                break
        else:
            return
        running: dict[Future[Found | None], Any] = {}
        with ThreadPoolExecutor(self._threads) as threads:
            try:
                while True:
                    while len(running) < self._threads and (drawn := next(jobs, None)):
                        running[threads.submit(self._finished, drawn[1])] = drawn[0]
                    if not running:
                        return
                    for done in wait(running, timeout=0.1, return_when=FIRST_COMPLETED).done:
                        yield running.pop(done), self._tolerating(done.result)
            except OutOfTime:
                for late, label in running.items():
                    if not late.exception():
                        yield label, late.result()
                raise
            finally:
                if not all(future.done() for future in running):  # after Ctrl-C, or once there are enough plans
                    was_stopped = self._stop.is_set()
                    self._stop.set()
                    wait(running)
                    if not was_stopped:
                        self._stop.clear()

    def next_deadline(self) -> float:
        """When a solve that starts now has had its share."""
        now = time.monotonic()
        even = (self._deadline - now) * self._threads / max(self.left, self._threads)
        return min(now + self._patience * (even if math.isfinite(even) else self._seconds), self._deadline)

    def judge(self, found: Found | None, helped: bool) -> None:
        """Solves that are cut short with nothing new get longer."""
        if helped:
            self._patience = max(self._patience / 1.1, 1.0)
        elif found and found.timed_out:
            self._patience = min(self._patience * 1.2, _MOST_PATIENCE)

    def _finished(self, job: Job) -> Found | None:
        if not self._branches:
            return job(self._deadline, False)
        start = time.monotonic()
        share = self.next_deadline() - start
        while True:
            until = min(time.monotonic() + share, self._deadline)
            try:
                found = job(until, self.is_hard)
            except OutOfTime:  # there is no solution yet
                if until >= self._deadline or self._stop.is_set():
                    raise
                share, self.is_hard = 3 * share, True
                continue
            self.is_hard |= time.monotonic() - start > min(share, _HARD_SECONDS)
            return found

    def _tolerating(self, solve: Callable[..., Found | None], *job: Job) -> Found | None:
        """A solver that has worked before may fail now and then."""
        try:
            found = solve(*job)
        except OutOfTime:
            raise
        except SolverError as error:
            self.failures.append(error)
            self._in_a_row += 1
            if not self._solved or self._in_a_row >= _MOST_FAILURES:
                raise
            return None
        self._solved, self._in_a_row = True, 0
        return found

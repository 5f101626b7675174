"""A slow result that is kept up to date in the background, so that nobody has to wait for it."""

import time
from collections.abc import Callable
from contextlib import suppress
from threading import Lock, Thread
from typing import Generic, TypeVar

from pivotfit.survey.store import StorageError

T = TypeVar("T")

# After a computation, rest for as long as it took, up to these seconds, to leave the processor to the experts.
_LONGEST_REST = 2.0


class Latest(Generic[T]):
    """The last result of `compute`, and the revision of the answers that it is at least as new as."""

    def __init__(self, compute: Callable[[], T], first: T) -> None:
        self.value = first
        self.revision: int | None = None
        self._compute = compute
        self._busy = Lock()
        self._rested_at = 0.0

    def refresh(self, revision: int, wait: float = 0.0) -> None:
        """Start computing if the value is stale and nobody else has, then wait at most `wait` seconds for it."""
        if revision != self.revision and time.monotonic() >= self._rested_at and self._busy.acquire(blocking=False):
            thread = Thread(target=self._run, args=(revision,), daemon=True)
            thread.start()
            thread.join(wait)

    def _run(self, revision: int) -> None:
        start = time.monotonic()
        try:
            with suppress(StorageError):  # the value stays stale, so it is tried again
                self.value = self._compute()
                self.revision = revision
        finally:
            self._rested_at = time.monotonic() + min(time.monotonic() - start, _LONGEST_REST)
            self._busy.release()

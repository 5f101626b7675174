"""Where the work that spreads is run: in this process, in several, or on a Dask cluster."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import pivotfit as pf
from pivotfit.errors import InputError


@contextmanager
def workers(jobs: int | None, scheduler: str | None, *, processes: bool = False) -> Iterator[int | None]:
    """Give the `n_jobs` to pass on inside the block. `processes` says that the work will use some."""
    if jobs == 0:
        raise InputError("--jobs cannot be 0. Give how many tasks to run at once, or -1 for every core.")
    if scheduler is None:
        if processes and jobs:
            _start_processes(jobs)
        yield jobs
        return
    logging.getLogger("distributed.client").disabled = True  # it logs tracebacks if the scheduler stops
    with pf.cluster(scheduler):
        yield jobs or -1


def _start_processes(jobs: int) -> None:
    """joblib keeps them for later calls. They inherit a deafness to Ctrl-C, so only this process answers it."""
    from joblib import Parallel, delayed

    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        started = Parallel(jobs, return_as="generator")([delayed(int)()])
    finally:
        signal.signal(signal.SIGINT, handler)
    list(started)

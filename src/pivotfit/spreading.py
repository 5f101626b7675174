"""Independent tasks on the same data, run through joblib: here, in threads or processes, or on a Dask cluster."""

import asyncio
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import Context, copy_context
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.parallel import get_active_backend

from pivotfit.errors import InputError, PivotfitError
from pivotfit.progress import announce

Result = TypeVar("Result")

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30  # a cluster that was started a moment ago may have no workers yet


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Run the folds, classes and resamples of every fit inside a `with` block on a Dask cluster.

    Every worker is used, whatever `n_jobs` says, and the results are those of one process. The scheduler and the
    workers need this version of pivotfit, with its `dask` extra.

    Args:
        address: The scheduler's address, such as `"tcp://HOST:8786"`.

    Raises:
        InputError: No scheduler answers within 5 seconds, or it has no workers after 30.
    """
    try:
        import distributed
    except ImportError:
        remedy = 'In the clone of pivotfit, run pip install ".[dask]" or uv sync --extra dask.'
        raise PivotfitError(f"A cluster needs the dask extra. {remedy}") from None
    try:
        with ThreadPoolExecutor(1) as pool:  # a notebook's own thread already runs an event loop
            pool.submit(asyncio.run, _greet(address)).result()
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        remedy = "Check the address, which looks like tcp://HOST:8786, and that `dask scheduler` runs there."
        raise InputError(f"No Dask scheduler answers at {address}. {remedy}") from error
    with client, parallel_config(backend="dask", client=client):
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The scheduler has no workers. Start one with `dask worker {address}`.") from error
        yield


async def _greet(address: str) -> None:
    """A client's timeout does not cover the handshake, so it would wait for ever on a server that stays silent."""
    from distributed import Security
    from distributed.comm.core import connect

    security = Security().get_connection_args("client")  # type: ignore[no-untyped-call]
    (await asyncio.wait_for(connect(address, **security), _CONNECT_SECONDS)).abort()  # type: ignore[no-untyped-call]


class Work(Generic[Result]):
    """`function(*data, *task)`, for many tasks. A Dask worker receives `data` once.

    Left to itself, joblib sends a dataclass with every task. A bare array it scatters, to be lost with the worker that
    holds it. So the data is made a Dask task of its own, which the scheduler keeps and can run again.
    """

    def __init__(self, function: Callable[..., Result], *data: object) -> None:
        self._bound: Any = partial(function, *data)
        backend, _ = get_active_backend()
        if hasattr(backend, "client"):
            self._bound = _on_cluster(self._bound, backend)

    def spread(
        self, title: str, tasks: Sequence[tuple[Any, ...]], n_jobs: int | None, prefer: Literal["threads"] | None = None
    ) -> list[Result]:
        """The results in the order of `tasks`, with the progress announced under `title`."""
        results: list[Result] = []
        announce(title, 0.0)
        backend, _ = get_active_backend(prefer)
        streams = backend.supports_return_generator  # "multiprocessing" does not
        # A thread gets the caller's listener to progress. A task stays a tuple, which joblib never scatters.
        in_threads = getattr(backend, "uses_threads", False)
        runs = [partial(_run_in, copy_context()) if in_threads else _run for _ in tasks]
        calls = (delayed(run)(self._bound, task) for run, task in zip(runs, tasks, strict=True))
        try:
            for result in Parallel(n_jobs, prefer=prefer, return_as="generator" if streams else "list")(calls):
                results.append(result)
                announce(title, len(results) / len(tasks))
        except CancelledError as error:
            raise PivotfitError("The Dask cluster cancelled the work. Check that its scheduler still runs.") from error
        return results


def _on_cluster(bound: Callable[..., object], backend: Any) -> Any:
    """A Dask future of `bound`."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        future = backend.client.submit(partial, bound, pure=False)
    with backend.retrieval_context():  # inside a worker, this frees its thread for the wait
        error = future.exception()
    if error:  # joblib would wait for ever on the tasks that need it
        remedy = "Install this version of pivotfit on the scheduler and on every worker."
        raise PivotfitError(f"The Dask cluster could not load the work. {remedy}") from error
    return future


def _run(bound: Any, task: tuple[Any, ...]) -> Any:
    """Dask puts a future's value in its place, but on a cluster of one thread joblib runs the tasks here."""
    return (bound if callable(bound) else bound.result())(*task)


def _run_in(context: Context, bound: Any, task: tuple[Any, ...]) -> Any:
    return context.run(_run, bound, task)

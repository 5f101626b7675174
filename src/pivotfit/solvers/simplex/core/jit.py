"""How the simplex is compiled and cached."""

import hashlib
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import update_wrapper
from pathlib import Path
from typing import Any, ClassVar, Generic, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted, register_jitable

from pivotfit.lp import kinked
from pivotfit.progress import announce

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

# Compiled code allocates nothing, so it does without numba's reference counts, which would cost more than a small
# pivot does. Division follows IEEE, so that loops have no branch for zero and vectorise.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

_SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(kinked.__file__)]
_DIGEST = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES)) + sys.version.encode()).hexdigest()[:12]
_COMPILING = "Compiling the simplex (first run only, 30 to 60 s)"

# While the cache is cold, programs with at most this many rows and columns run uncompiled, for this many seconds.
_TINY, _PATIENCE = 40, 5.0
_LONGEST_WAIT = 600  # seconds for another process to compile; after that this one does it too


def step(function: F) -> F:
    """A function that compiled code calls."""
    return register_jitable(**_OPTIONS)(function)


def summing(function: F) -> F:
    """A step whose sums may be reordered and fused, as a BLAS would; infinities and NaNs keep their meaning."""
    return register_jitable(fastmath={"reassoc", "contract"}, **_OPTIONS)(function)


def fusing(function: F) -> F:
    """A step for one number, inlined so that its caller's loop vectorises. Products may fuse with sums, in order."""
    return register_jitable(fastmath={"contract"}, forceinline=True, **_OPTIONS)(function)


def is_tiny(matrix: kinked.Matrix) -> bool:
    return len(matrix.row_sign) + len(matrix.factor) <= _TINY


class _Announcer(event.Listener):
    def on_start(self, _: object) -> None:
        announce(_COMPILING)

    def on_end(self, _: object) -> None:
        pass


class entry(Generic[P, R]):
    """A function that Python calls: compiled on first use, and cached on disk where a folder is writable."""

    _uncompiled_seconds: ClassVar[float] = 0.0

    def __init__(self, function: Callable[P, R]) -> None:
        update_wrapper(self, function)
        # numba names the cache after the function, and would miss a change to a callee in another file.
        function.__qualname__ += f"_{_DIGEST}"
        self._function = function
        self._compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
        self._enabled, self._ready = is_jitted(self._compiled), False  # NUMBA_DISABLE_JIT=1 leaves it as it is
        if self._enabled:
            with suppress(RuntimeError):
                self._compiled.enable_caching()

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if self._ready:
            return cast(R, self._compiled(*args, **kwargs))
        if self._enabled and not self._can_wait(args[0]):
            self._compile(args)
            return self(*args, **kwargs)
        start = time.perf_counter()
        with np.errstate(all="ignore"):
            result = self._function(*args, **kwargs)
        entry._uncompiled_seconds += time.perf_counter() - start
        return result

    def _can_wait(self, first: object) -> bool:
        tiny = isinstance(first, kinked.Matrix) and is_tiny(first)
        return tiny and entry._uncompiled_seconds < _PATIENCE and not self._is_cached()

    def _is_cached(self) -> bool:
        folder = self._compiled.stats.cache_path
        return folder is not None and any(Path(folder).glob(f"*{self._function.__qualname__}*.nbi"))

    def _compile(self, args: tuple[object, ...]) -> None:
        """Of several processes that share a cache, one compiles, and the others wait and load its work."""
        folder, cold = self._compiled.stats.cache_path, not self._is_cached()
        with ExitStack() as stack:
            stack.enter_context(event.install_listener("numba:compile", _Announcer()))
            if cold and folder is not None:
                from filelock import FileLock

                announce(_COMPILING)
                with suppress(OSError, NotImplementedError):  # a timeout, or a file system without locks
                    stack.enter_context(FileLock(Path(folder, f"{self._function.__name__}.lock"), _LONGEST_WAIT))
            self._compiled.compile(tuple(map(numba.typeof, args)))
        self._ready = True
        if cold or self._compiled.stats.cache_misses:
            announce(_COMPILING, 1.0)

"""How kernels are compiled and shared among threads.

Kernels are serial and release the GIL. numba's own `parallel=True` kills forked workers under OpenMP, and aborts
under its other layer when two Python threads call it.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from pickle import UnpicklingError
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

THREAD_NAME = "neuronet"
_worker = threading.local()


class _DiskCache(FunctionCache):
    """numba's cache, which here never fails a call, and is read without first loading the whole compiler."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Compiled code needs only the runtime, so long as it hashes nothing. The rest takes over half a second.
        rtsys.initialize(context)
        with suppress(OSError, EOFError, UnpicklingError):
            found = self._load_overload(signature, context)
            # Processes that compile at once can write two signatures to one file.
            return found if found is not None and found.signature.args == tuple(signature) else None
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk
            super().save_overload(signature, compiled)


def kernel(function: Callable[..., Any], nogil: bool = True) -> Callable[..., Any]:
    """Compile on first use, and keep the code on disk if any cache folder is writable."""
    compiled = numba.njit(nogil=nogil, error_model="numpy")(function)
    with suppress(RuntimeError):
        compiled._cache = _DiskCache(function)
    return compiled


def brief(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that keeps the GIL, since it ends sooner than a waiting thread would wake."""
    return kernel(function, nogil=False)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel, compiled into its callers and never called from Python."""
    return numba.njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)


def all_cores() -> int:
    """The default number of threads: the cores that this process may use, or NUMBA_NUM_THREADS."""
    return numba.config.NUMBA_NUM_THREADS


@cache
def _pool(process: int, workers: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits a pool but not its threads.
    return ThreadPoolExecutor(workers, thread_name_prefix=THREAD_NAME)


@contextmanager
def alone() -> Iterator[None]:
    """A block in which `in_threads` runs serially, since the other cores are busy."""
    _worker.busy = True
    try:
        yield
    finally:
        _worker.busy = False


def in_threads[Job, Result](
    work: Callable[[Job], Result], jobs: Sequence[Job], threads: int | None = None
) -> list[Result]:
    """`[work(job) for job in jobs]`, with the calling thread as one of the workers, each of them `alone`."""
    threads = threads or all_cores()
    if threads == 1 or len(jobs) < 2 or getattr(_worker, "busy", False):
        return [work(job) for job in jobs]
    results: list[Any] = [None] * len(jobs)
    queue = enumerate(jobs)

    def drain() -> None:
        try:
            with alone():
                for index, job in queue:
                    results[index] = work(job)
        except BaseException:
            deque(queue, 0)  # the others stop too, so that Ctrl-C does not wait for all the jobs
            raise

    helpers = [_pool(os.getpid(), threads - 1).submit(drain) for _ in range(min(threads, len(jobs)) - 1)]
    try:
        drain()
    finally:
        helpers = [helper for helper in helpers if not helper.cancel()]
        wait(helpers)
    for helper in helpers:
        helper.result()
    return results


def spans(count: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(count)` into (start, stop) pieces of at most `size`."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]

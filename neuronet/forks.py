"""Work that is a third Python, shared among forked processes: threads would queue for the GIL."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from neuronet.compiled import THREAD_NAME, alone
from neuronet.errors import NeuronetError
from neuronet.progress import progress

_AT_ONCE = 4  # jobs in one message
_work: Callable[[int], Any]  # set in each worker


def can_fork() -> bool:
    """Not beside threads of the user's, which may hold locks, nor in a worker, whose pool has the other cores."""
    others = [each for each in threading.enumerate() if each is not threading.main_thread()]
    ours = all(each.name.startswith(THREAD_NAME) for each in others)
    return sys.platform == "linux" and ours and multiprocessing.parent_process() is None


def _start(work: Callable[[int], Any]) -> None:
    def follow_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    threading.Thread(target=follow_parent, daemon=True).start()


def _do(number: int) -> Any:
    with alone():
        return _work(number)


def in_forks[Result](work: Callable[[int], Result], count: int, workers: int, description: str) -> Iterator[Result]:
    """`map(work, range(count))`. The workers inherit `work` and all that it has prepared; only results are pickled."""
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (work,))
    try:
        results = pool.map(_do, range(count), chunksize=_AT_ONCE)
        yield from (next(results) for _ in progress(range(count), description))
    except BrokenProcessPool:
        raise NeuronetError("a worker was killed, perhaps for want of memory; set NUMBA_NUM_THREADS lower") from None
    finally:
        pool.shutdown(cancel_futures=True)

"""A sweep's runs on an existing Dask cluster. Code goes out and results come back through the client."""

import multiprocessing
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from neuronet.data.files import cause
from neuronet.errors import NeuronetError, SettingError
from neuronet.experiments.cli_output import tell
from neuronet.experiments.sweep_plan import Task
from neuronet.experiments.sweep_workers import Outcome, Outcomes, Worker, failure

PATIENCE = 10.0  # seconds for the scheduler to answer
_AHEAD = 2000  # runs handed to the scheduler at a time, unless `jobs` says fewer
_slot = threading.local()  # each thread of a Dask worker keeps one process


@contextmanager
def connected(address: str) -> Iterator[Any]:
    if not isinstance(address, str) or not address.strip():  # Dask would start a cluster of its own
        raise SettingError(f"cluster must be a Dask scheduler's address, such as tcp://HOST:8786, not {address!r}")
    try:
        from distributed import Client
    except ImportError:
        raise NeuronetError("a cluster needs Dask; install it with: pip install 'neuronet[cluster]'") from None
    answer: Future[Any] = Future()

    def connect() -> None:
        try:
            answer.set_result(Client(address, timeout=PATIENCE, set_as_default=False))
        except Exception as error:
            answer.set_exception(error)

    # Dask's own timeout leaves out the handshake, so it would wait for ever on a port that is open but silent.
    threading.Thread(target=connect, daemon=True).start()
    try:
        client = answer.result(1.5 * PATIENCE)
    except Exception as error:  # a bad address fails in several ways
        why = cause(error) if answer.done() else "no answer; is that the scheduler's port, and not its dashboard's?"
        raise NeuronetError(f"cannot reach a Dask scheduler at {address}: {why}") from error
    with client:
        yield client


def run_on_cluster(client: Any, tasks: Sequence[Task], jobs: int | None, threads: int) -> Outcomes:
    """Each task with its outcome, as they finish. Dask itself gives the runs of a lost worker to another."""
    waiting, address = iter(tasks), client.scheduler.address
    running: dict[Any, Task] = {}
    finished: SimpleQueue[Any] = SimpleQueue()

    def check_connection(lost: bool = False) -> None:
        if lost or client.status != "running":
            raise NeuronetError(f"lost the Dask scheduler at {address}; the finished runs are saved, so run this again")

    if tasks and not client.nthreads():
        tell(f"The cluster at {address} has no workers yet; waiting for one")
    while True:
        check_connection()
        for task in islice(waiting, (jobs or _AHEAD) - len(running)):
            # Only the death of a run's process is tried again: its machine may have been shutting down.
            future = client.submit(_isolated, task, threads, pure=False, retries=1)
            running[future] = task
            future.add_done_callback(finished.put)
        if not running:
            return
        try:
            future = finished.get(timeout=1)
        except Empty:
            continue
        try:
            outcome = future.result()
        except Exception as error:
            check_connection(isinstance(error, CancelledError))
            outcome = failure(error)
        yield running.pop(future), outcome
        future.release()


def _isolated(task: Task, threads: int) -> Outcome:
    """Run in a child of the Dask worker, which is thus as safe from a crash, and as limited in threads, as at home."""
    multiprocessing.current_process().daemon = False  # a nanny's worker could otherwise have no child
    if not hasattr(_slot, "worker") or _slot.worker.threads != threads:
        _slot.worker = Worker(threads)
    return _slot.worker.start(task).result()

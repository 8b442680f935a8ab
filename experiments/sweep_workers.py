"""The processes that do a sweep's runs, here or on a cluster.

Each does one run at a time, in a pool of its own: a run that crashes takes no other with it, and is known by name.
A worker writes no file. It sends back the content of the run's folder.
"""

import os
import re
import signal
import sys
import time
import traceback
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from io import StringIO
from threading import Lock, Thread

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from neuronet.errors import DataError, NeuronetError
from neuronet.experiments.experiment import find_experiment, plain
from neuronet.experiments.report_files import versions
from neuronet.experiments.sweep_plan import Task, identity

_THREAD_LIMITS = [f"{name}_NUM_THREADS" for name in ("NUMBA", "OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR")]
_THREAD_LIMITS += ["VECLIB_MAXIMUM_THREADS", "LOKY_MAX_CPU_COUNT"]
_IDLE = 60  # seconds after which an unused process ends, as those on a cluster must
_SAFE = {"PYTHONSAFEPATH": "1"}  # or a `random.py` in the current folder would keep a new process from starting
_STARTING = Lock()


@dataclass(frozen=True)
class Outcome:
    files: dict[str, bytes] = field(default_factory=dict)
    error: str = ""  # one line, if the run failed
    details: str = ""  # what it printed until then, and the traceback


Outcomes = Generator[tuple[Task, Outcome]]


def failure(error: BaseException, printed: str = "") -> Outcome:
    said = " ".join(str(error).split())
    if isinstance(error, BrokenProcessPool) and (code := re.search(r"exit codes .*?\{(.*?)\}", said)):
        return Outcome(error=f"its process died with {code[1]}: it crashed, ran out of memory, or was killed")
    line = said if isinstance(error, NeuronetError) else f"{type(error).__name__}: {said}".removesuffix(": ")
    return Outcome(error=line or type(error).__name__, details=printed + "".join(traceback.format_exception(error)))


class Worker:
    """One process, started on first use and replaced if it has died."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool: ProcessPoolExecutor | None = None

    def _new_pool(self) -> ProcessPoolExecutor:
        # With a fixed hash seed, sets of names have one order in every process.
        env = dict.fromkeys(_THREAD_LIMITS, str(self.threads)) | {"PYTHONHASHSEED": "0", "MPLBACKEND": "agg"}
        return ProcessPoolExecutor(1, timeout=_IDLE, initializer=_prepare, initargs=(os.getpid(),), env=env | _SAFE)

    def start(self, task: Task) -> Future[Outcome]:
        if self._pool is not None:
            with suppress(BrokenProcessPool):
                return self._pool.submit(_attempt, task)
        with _safe_path():
            self._pool = self._new_pool()
            return self._pool.submit(_attempt, task)

    def stop(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)


@contextmanager
def _safe_path() -> Iterator[None]:
    """A pool also starts a process that tracks its resources, and gives that one our own environment."""
    with _STARTING:
        added = {key: value for key, value in _SAFE.items() if key not in os.environ}
        os.environ.update(added)
        try:
            yield
        finally:
            for key in added:
                del os.environ[key]


def run_here(tasks: Sequence[Task], jobs: int, threads: int) -> Outcomes:
    """Each task with its outcome, as they finish."""
    workers, waiting = [Worker(threads) for _ in tasks[:jobs]], iter(tasks)
    try:
        running = {worker.start(task): (worker, task) for worker, task in zip(workers, waiting, strict=False)}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, task = running.pop(future)
                # The next run starts only once this one is saved, so a kill costs each worker one run at most.
                yield task, failure(error) if (error := future.exception()) else future.result()
                if following := next(waiting, None):
                    running[worker.start(following)] = worker, following
    finally:
        for worker in workers:
            worker.stop()


def _prepare(parent: int) -> None:
    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.05)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which stops its workers
    del os.environ["PYTHONSAFEPATH"]  # any script that an experiment starts should behave as usual
    os.dup2(2, 1)  # standard output is for the sweep's own result
    Thread(target=follow_parent, daemon=True).start()  # a sweep that is killed leaves nothing running


def _attempt(task: Task) -> Outcome:
    printed = StringIO()
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            files = _run(task)
    except BaseException as error:  # also sys.exit
        return failure(error, printed.getvalue())
    finally:
        if pyplot := sys.modules.get("matplotlib.pyplot"):  # else the next run would draw on this one's figure
            pyplot.close("all")
    if printed.getvalue():
        files["output.txt"] = printed.getvalue().encode(errors="backslashreplace")
    return Outcome(files)


def _run(task: Task) -> dict[str, bytes]:
    experiment, version = task.experiment, versions().get("neuronet")
    if version != task.version:
        raise DataError(f"the worker has neuronet {version}, and the sweep was started with {task.version}")
    if not experiment.own and find_experiment(experiment.name) != experiment:
        raise DataError(f"the worker's code for {experiment.name} is not that with which the sweep was started")
    with experiment.loaded() as loaded:
        settings = loaded.settings(task.changes, task.quick)
        if identity(plain(settings)) != identity(task.settings):
            raise DataError("the settings came out differently on the worker; no default may depend on time or place")
        return dict(loaded.run(settings).files())

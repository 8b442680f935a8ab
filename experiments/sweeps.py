"""Running an experiment over a grid of settings times seeds, and resuming where an earlier call stopped."""

import shutil
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path

from joblib import cpu_count

from neuronet.data.files import FilePath
from neuronet.errors import require_whole
from neuronet.experiments.cli_output import tell
from neuronet.experiments.report_files import write_files
from neuronet.experiments.sweep_cluster import connected, run_on_cluster
from neuronet.experiments.sweep_folder import check_folder, finished_runs, locked, save_run
from neuronet.experiments.sweep_plan import Plan, identity, label, make_plan
from neuronet.experiments.sweep_results import Sweep
from neuronet.experiments.sweep_workers import Outcomes, run_here
from neuronet.progress import progress
from neuronet.tabular import counted


def sweep(
    experiment: FilePath,
    /,
    grid: Mapping[str, Iterable[object]] | None = None,
    *,
    out: FilePath,
    seeds: int = 1,
    jobs: int | None = None,
    threads: int = 1,
    cluster: str | None = None,
    quick: bool = False,
    **changes: object,
) -> Sweep:
    """Run an experiment, by its name or its file, at every point of `grid` for `seeds` seeds.

    Runs that are already finished in `out` are reused. The others go `jobs` at a time, with `threads` threads each:
    by default on all the cores here, or on the Dask cluster whose scheduler has the address `cluster`. A run that
    fails raises nothing; it is listed in the result's `failures`, and tried again by the next call.
    """
    plan = make_plan(experiment, {} if grid is None else grid, seeds, quick, changes)
    return carry_out(plan, Path(out), jobs, threads, cluster)


def carry_out(plan: Plan, folder: Path, jobs: int | None, threads: int, cluster: str | None) -> Sweep:
    require_whole("threads", threads, 1)
    if jobs is not None:
        require_whole("jobs", jobs, 1)
    check_folder(folder)
    with ExitStack() as stack:
        client = None if cluster is None else stack.enter_context(connected(cluster))
        stack.enter_context(locked(folder))
        finished = finished_runs(folder, plan)
        tasks = [task for task in plan.tasks if identity(task.settings) not in finished]
        result = Sweep(plan, folder, finished, reused=len(plan.tasks) - len(tasks))
        if others := len(finished) - result.reused:
            tell(f"The table leaves out {counted(others, 'saved run')} outside this grid and these seeds")
        result.save_tables()
        if not finished:  # the copy may be that of a file which never ran, and has been mended since
            shutil.rmtree(folder / "source", ignore_errors=True)
            write_files(folder, plan.experiment.sources())
        if client is None:
            outcomes = run_here(tasks, jobs or max(1, cpu_count() // threads), threads)
        else:
            outcomes = run_on_cluster(client, tasks, jobs, threads)
        _collect(result, outcomes, len(tasks))
        result.save_plots()
    return result


def _collect(result: Sweep, outcomes: Outcomes, count: int) -> None:
    """Save each run as it arrives, and the tables however this ends."""
    try:
        with closing(outcomes):
            for _, (task, outcome) in zip(progress(range(count), "Sweeping"), outcomes, strict=True):
                if outcome.error:
                    result.failures.append({"point": task.point, "error": outcome.error, "details": outcome.details})
                    tell(f"failed: {label(task.point)}: {outcome.error}")
                else:
                    result.finished[identity(task.settings)] = save_run(result.folder, task, outcome.files)
    finally:
        order = {label(task.point): place for place, task in enumerate(result.plan.tasks)}
        result.failures.sort(key=lambda each: order[label(each["point"])])
        result.save_tables()

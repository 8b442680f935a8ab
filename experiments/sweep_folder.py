"""A sweep's folder. A run counts as finished once its own folder stands in `runs`; there is no other state."""

import json
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from neuronet.data.files import cause, check_writable
from neuronet.errors import DataError
from neuronet.experiments.cli_output import tell
from neuronet.experiments.report_files import new_folder, write_files
from neuronet.experiments.sweep_plan import Plan, Task, identity, label, written

Figures = dict[str, dict[str, float | None]]

_WRITTEN = ("results.csv", "results*.png", "runs", "source", "sweep.json")


def check_folder(folder: Path) -> None:
    """Refuse a folder in which a sweep would replace files that are not its own."""
    check_writable(folder / "sweep.json")
    if present := [path for pattern in _WRITTEN for path in folder.glob(pattern)]:
        with suppress(OSError, ValueError, TypeError):
            if {"experiment", "grid", "seeds", "summary"} <= set(json.loads((folder / "sweep.json").read_bytes())):
                return
        raise DataError(f"{present[0]}: no sweep wrote this, and one would replace it; choose another folder")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """SQLite's lock works on every platform, and ends with its process however that dies."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = sqlite3.connect(folder / ".lock", timeout=0.5)
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        why = "another sweep is running in this folder" if busy else f"cannot be locked: {cause(error)}"
        raise DataError(f"{folder}: {why}") from error
    with closing(lock):
        yield


def finished_runs(folder: Path, plan: Plan) -> dict[str, Figures]:
    """The figures of each saved run, by the identity of its settings. Runs of any other sweep are an error."""
    finished = {}
    for run in sorted(folder.glob("runs/[!.]*/")):
        try:
            record, saved = (json.loads((run / name).read_bytes()) for name in ("run.json", "figures.json"))
            figures = {name: {k: each[k] for k in ("value", "published")} for name, each in saved["figures"].items()}
            difference = _difference(record, plan)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            tell(f"warning: {run} is damaged, and does not count as finished: {cause(error)}")
            continue
        if difference:
            raise DataError(f"{folder}: holds runs {difference}; they are left as they are, so choose another folder")
        finished[identity(record["settings"])] = figures
    return finished


def _difference(record: Mapping[str, Any], plan: Plan) -> str:
    """What sets a saved run apart from this sweep, other than its place in the grid."""
    task, version = plan.tasks[0], record["versions"].get("neuronet")
    if record["experiment"] != task.experiment.name:
        return f"of {record['experiment']}, not of {task.experiment.name}"
    if version != task.version:
        return f"made by neuronet {version}, not {task.version}"
    if record["digest"] != task.experiment.digest:
        copy = " (a copy is in its folder `source`)" if task.experiment.own else ""
        return f"made before the code of {task.experiment.name} was changed{copy}"
    for key, now in plan.fixed.items():
        then = record["settings"].get(key)
        if then != now:
            return f"with {key}={written(then)}, not {written(now)} (to have both, put {key} in the grid)"
    return ""


def save_run(folder: Path, task: Task, files: Mapping[str, bytes]) -> Figures:
    """Written apart and then renamed, so that a kill leaves the whole run or none of it."""
    partial = folder / "runs/.partial"
    shutil.rmtree(partial, ignore_errors=True)
    write_files(partial, files.items())
    place = new_folder(folder / "runs", label(task.point).replace(", ", ","))
    place.rmdir()
    partial.rename(place)
    return json.loads(files["figures.json"])["figures"]

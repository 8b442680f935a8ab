"""The commands that list, run and sweep experiments."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import neuronet
from neuronet.errors import SettingError
from neuronet.experiments import cli_output as output
from neuronet.experiments.cli_options import Changes, Folder, Json, changes_of
lazy from neuronet.experiments.sweep_plan import make_plan
lazy from neuronet.experiments.sweeps import carry_out

Name = Annotated[str, Argument(metavar="EXPERIMENT", help="A name from `neuronet list`, or your own FILE.py.")]
Quick = Annotated[bool, Option("--quick", help="A small version that takes seconds.")]


def list_experiments(as_json: Json = False) -> None:
    """List the experiments."""
    output.experiments(neuronet.list_experiments(), as_json)


def run(
    experiment: Name, changes: Changes = None, quick: Quick = False, out: Folder = "runs", as_json: Json = False
) -> None:
    """Run an experiment, and save its figures, plots and report."""
    with redirect_stdout(sys.stderr):  # what an experiment prints is not the result
        report = neuronet.run(experiment, quick=quick, out=out, **changes_of(changes, ["out", "quick"]))
    output.tell(f"Saved the figures and plots in {report.folder}")
    output.report(report, as_json)


def sweep(
    experiment: Name,
    out: Annotated[str, Option(metavar="DIR", help="The sweep's folder. Runs that are finished there are reused.")],
    grid: Annotated[
        list[str] | None, Option(metavar="KEY=V1,V2...", help="A setting and its values. May be repeated.")
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="Run each point for N seeds.")] = 1,
    jobs: Annotated[int | None, Option(metavar="N", help="Runs at a time. By default, as many as fit.")] = None,
    threads: Annotated[int, Option(metavar="N", help="Threads for each run.")] = 1,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler, as tcp://HOST:8786.")] = None,
    changes: Changes = None,
    quick: Quick = False,
    as_json: Json = False,
) -> None:
    """Run an experiment over a grid of settings times seeds, or resume that."""
    with redirect_stdout(sys.stderr):
        plan = make_plan(experiment, _grid_of(grid or []), seeds, quick, changes_of(changes, []))
    result = carry_out(plan, Path(out), jobs, threads, cluster)
    output.say(*([json.dumps(result.as_json())] if as_json else result.table().text().splitlines()))
    if result.failures:
        output.tell(f"error: {result.status()}, and the tracebacks in its sweep.json. The same command tries again")
        raise Exit(1)
    output.tell(result.status())


def _grid_of(texts: list[str]) -> dict[str, list[str]]:
    grid = {}
    for text in texts:
        ((key, values),) = changes_of([text], []).items()
        if key in grid:
            raise SettingError(f"{key} is in the grid twice; give its values together, as {key}=V1,V2")
        grid[key] = [value.strip() for value in values.split(",")]
    return grid


def add_commands(app: Typer) -> None:
    app.command("list")(list_experiments)
    app.command()(run)
    app.command()(sweep)

"""The commands that list and run experiments."""

from typing import Annotated

from typer import Argument, Option, Typer

import neuronet
from neuronet.experiments import cli_output as output
from neuronet.experiments.cli_options import Changes, Folder, Json, changes_of


def list_experiments(as_json: Json = False) -> None:
    """List the experiments."""
    output.experiments(neuronet.list_experiments(), as_json)


def run(
    experiment: Annotated[str, Argument(metavar="EXPERIMENT", help="A name from `neuronet list`.")],
    changes: Changes = None,
    quick: Annotated[bool, Option("--quick", help="A small version that takes seconds.")] = False,
    out: Folder = "runs",
    as_json: Json = False,
) -> None:
    """Run an experiment, and save its figures and plots."""
    report = neuronet.run(experiment, quick=quick, out=out, **changes_of(changes, ["out", "quick"]))
    output.tell(f"Saved the figures and plots in {report.folder}")
    output.report(report, as_json)


def add_commands(app: Typer) -> None:
    app.command("list")(list_experiments)
    app.command()(run)

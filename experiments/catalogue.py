"""The experiments by name, and running one."""

import sys
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from neuronet.data.files import FilePath, check_writable
from neuronet.experiments.contents import EXPERIMENTS
from neuronet.experiments.experiment import find_experiment
from neuronet.experiments.report import Report
from neuronet.experiments.report_files import new_folder, write_files

__all__ = ["EXPERIMENTS", "Report", "list_experiments", "run"]


def list_experiments() -> list[dict[str, str]]:
    return [{"name": name, "summary": summary, "source": source} for name, (summary, source) in EXPERIMENTS.items()]


def run(experiment: FilePath, /, *, quick: bool = False, out: FilePath = "runs", **changes: object) -> Report:
    """Run an experiment, by name or by file, with any of its settings changed. It gets a new folder in `out`."""
    found, parent = find_experiment(experiment), Path(out).absolute()  # an experiment may change the current folder
    with ExitStack() as stack:
        if found.own:  # last, so that it hides nothing: for computed imports, and processes that the experiment starts
            sys.path.append(found.own.folder)
            stack.callback(sys.path.remove, found.own.folder)
        loaded = stack.enter_context(found.loaded())
        settings = loaded.settings(changes, quick)
        check_writable(Path(out, ".figures.json"))
        report = loaded.run(settings)
        folder = new_folder(parent, found.name)
        write_files(folder, chain(found.sources(), report.files()))
    report.folder = Path(out, folder.name) if Path(out).absolute() == parent else folder
    return report

"""The experiments by name, and running one.

An experiment is a module with a frozen dataclass `Settings`, the changes `QUICK` that make it take seconds, and a
function `run(settings, report)`.
"""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib import import_module
from itertools import count
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuronet.data.files import FilePath, atomic, check_writable
from neuronet.errors import unknown
from neuronet.settings import changed
from neuronet.tabular import Table, Tabular

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# name: (what it shows, where the book has it)
EXPERIMENTS = {
    "object-model": ("The object models that A -> M learns, and their recall", "figure 11.4"),
    "pq-scatter": ("How often each unit of W is on in a class and outside it", "figure 11.6"),
    "field-histograms": ("Fields in A under plain and field-dependent learning", "figure 11.8"),
    "synapse-theory": ("Which synapses end up enabled, by theory and in the simulation", "equations 11.5, 11.7, 11.9"),
    "classification-rates": ("Rates on digits and on 293 symbols, with and without boosting", "section 11.4"),
    "digit-scenes": ("Primed detection and off-centre recognition of digits in scenes", "figures 11.9 and 11.10"),
    "candidate-density": ("Thresholds and false positives by the complexity of the features", "table 8.1"),
    "hough-stages": ("The count map of the face model as its features vote", "figure 8.3"),
    "script-e": ("A script E, learned from one prototype, among other symbols", "figures 8.10 and 8.11"),
    "object-views": ("A 3D object, learned from one view, at other angles", "figures 8.13 and 8.14"),
    "brain-slices": ("Instantiations of a model with 100 features in MRI slices", "figures 8.15 and 8.16"),
    "tree-digits": ("Randomized and boosted trees on digits, by protocol", "tables 9.1 to 9.5, figures 9.8 and 9.9"),
    "tree-symbols": ("Trees on 293 symbols, and the arrangements they find", "tables 9.6 to 9.8, figures 9.5 to 9.7"),
    "tree-clutter": ("Absolute and relational trees on symbols with clutter", "table 9.9, figure 9.10"),
    "tree-margins": ("Test error predicted from the margin and the conditional covariance", "figure 9.11"),
    "trees-and-network": ("Trees and the network on the same features, by training set size", "chapters 9 and 11"),
    "faces-and-cars": ("The network, the counting detector and OpenCV on real photographs", "section 8.5"),
    "grey-objects": ("Three grey-level objects, found by one model and named, in clutter", "figures 10.1 to 10.9"),
    "symbol-scenes": ("Scenes of 62 symbols by trees and by the network, and coverage", "figures 10.10 and 10.11"),
    "part-detector": ("A half-size 0 as a detector of parts of USPS digits", "section 10.2"),
    "cheque-amounts": ("Handwritten amounts, read without segmenting them", "figure 10.12 and section 10.4"),
}


@dataclass(repr=False)
class Report(Tabular):
    """What a run measured. Its plots and `figures.json` are in `folder`."""

    experiment: str
    settings: dict[str, Any]
    figures: dict[str, dict[str, float | None]] = field(default_factory=dict)
    plots: dict[str, "Figure"] = field(default_factory=dict)
    folder: Path | None = None

    def figure(self, name: str, value: float, published: float | None = None) -> None:
        """Record a measurement beside the book's. Rates are fractions; one that is undefined is recorded as None."""
        self.figures[name] = {"value": float(value) if isfinite(value) else None, "published": published}

    def plot(self, name: str, figure: "Figure") -> None:
        self.plots[name] = figure

    def as_json(self) -> dict[str, Any]:
        return {"experiment": self.experiment, "settings": self.settings, "figures": self.figures}

    def _tables(self) -> list[Table]:
        rows = [(name, each["value"], each["published"]) for name, each in self.figures.items()]
        plots = f"Plots: {', '.join(self.plots) or 'none'}" + (f"; saved in {self.folder}" if self.folder else "")
        settings = ", ".join(f"{key}={value}" for key, value in self.settings.items())
        return [Table(f"{self.experiment} ({settings})", ("figure", "value", "published"), rows, plots)]

    __repr__ = Tabular.__str__

    def save(self, out: Path) -> None:
        """Write into a new folder under `out`, never over an earlier run."""
        out.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            self.folder = out / (self.experiment if number == 1 else f"{self.experiment}-{number}")
            with suppress(FileExistsError):
                self.folder.mkdir()
                break
        assert self.folder is not None
        with atomic(self.folder / "figures.json") as file:
            file.write(json.dumps(self.as_json(), indent=2).encode())
        for name, figure in self.plots.items():
            with atomic(self.folder / f"{name}.png") as file:
                figure.savefig(file, format="png")


def list_experiments() -> list[dict[str, str]]:
    return [{"name": name, "summary": summary, "source": source} for name, (summary, source) in EXPERIMENTS.items()]


def run(experiment: str, /, *, quick: bool = False, out: FilePath = "runs", **changes: object) -> Report:
    """Run an experiment with any of its settings changed, and save its figures and plots in a folder under `out`."""
    if experiment not in EXPERIMENTS:
        raise unknown("experiment", experiment, EXPERIMENTS)
    module = import_module(f"neuronet.experiments.{experiment.replace('-', '_')}")
    settings = changed(module.Settings(), (module.QUICK if quick else {}) | changes)
    check_writable(Path(out) / experiment / "figures.json")
    report = Report(experiment, asdict(settings))
    module.run(settings, report)
    report.save(Path(out))
    return report

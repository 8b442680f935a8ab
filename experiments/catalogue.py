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
from neuronet.experiments.contents import EXPERIMENTS
from neuronet.settings import changed
from neuronet.tabular import Table, Tabular

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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

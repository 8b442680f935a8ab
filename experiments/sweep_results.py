"""What a sweep found: the tidy table, the means over seeds, and the files that hold them."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

lazy from matplotlib.figure import Figure

from neuronet.experiments.report_files import as_bytes, csv_bytes, numbered, write_files
from neuronet.experiments.sweep_folder import Figures
from neuronet.experiments.sweep_plan import Plan, identity, label, written
from neuronet.tabular import Table, Tabular, counted
lazy from neuronet.view.sweeps import plot_sweep

_MEASURES = ("figure", "value", "published")


@dataclass(repr=False)
class Sweep(Tabular):
    """The runs of a grid times seeds. `failures` has the point, the error and the traceback of each that failed."""

    plan: Plan
    folder: Path
    finished: dict[str, Figures]  # by the identity of each run's settings
    reused: int = 0  # runs that were finished before this call
    failures: list[dict[str, Any]] = field(default_factory=list)

    def _runs(self) -> list[tuple[dict[str, Any], Figures]]:
        """In the order of the grid, whichever finished first."""
        found = ((task.point, self.finished.get(identity(task.settings))) for task in self.plan.tasks)
        return [(point, figures) for point, figures in found if figures is not None]

    @property
    def columns(self) -> list[str]:
        return [f"setting-{key}" if key in _MEASURES else key for key in self.plan.grid] + ["seed", *_MEASURES]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The tidy table, with a row for each figure of each run. `pandas.DataFrame` takes it as it is."""
        columns = self.columns
        return [
            dict(zip(columns, (*point.values(), name, each["value"], each["published"]), strict=True))
            for point, figures in self._runs()
            for name, each in figures.items()
        ]

    @property
    def summary(self) -> list[dict[str, Any]]:
        """For each point and figure, the mean and sample standard deviation over the `n` seeds that gave a value."""
        groups = defaultdict(list)
        for point, figures in self._runs():
            for name, each in figures.items():
                groups[json.dumps({key: point[key] for key in self.plan.grid}), name].append(each)
        summary = []
        for (place, name), group in groups.items():
            values = [each["value"] for each in group if each["value"] is not None]
            spread = {"mean": fmean(values) if values else None, "sd": stdev(values) if len(values) > 1 else None}
            about = {"n": len(values), "published": group[0]["published"]}
            summary.append({"point": json.loads(place), "figure": name} | spread | about)
        return summary

    def as_json(self) -> dict[str, Any]:
        return {
            "experiment": self.plan.experiment.name,
            "settings": self.plan.fixed,
            "grid": self.plan.grid,
            "seeds": self.plan.seeds,
            "runs": len(self.plan.tasks),
            "finished": len(self._runs()),
            "reused": self.reused,
            "failures": self.failures,
            "summary": self.summary,
        }

    def plots(self) -> list[Figure]:
        """A panel for each figure, with error bars over the seeds. Many figures take several pages."""
        return plot_sweep(self.plan.experiment.name, self.plan.grid, self.summary)

    def status(self) -> str:
        parts = [f"{len(self._runs()):,} of {counted(len(self.plan.tasks), 'run')} finished"]
        parts += [f"{self.reused:,} of them earlier"] if self.reused else []
        parts += [f"{len(self.failures):,} failed"] if self.failures else []
        return f"{', '.join(parts)}; the results are in {self.folder}"

    def table(self) -> Table:
        keys = ("figure", "mean", "sd", "n", "published")
        rows = [(*map(written, each["point"].values()), *(each[key] for key in keys)) for each in self.summary]
        return Table("", (*self.plan.grid, *keys), rows)

    def _tables(self) -> list[Table]:
        failed = [(label(each["point"]), each["error"]) for each in self.failures]
        tables = [Table(f"{self.plan.experiment.name}: {self.status()}"), self.table()]
        return tables + ([Table("", ("failed", "error"), failed)] if failed else [])

    __repr__ = Tabular.__str__

    def save_tables(self) -> None:
        """Also removes the plots, which would no longer agree with them."""
        plain = (int, float, str)
        rows = (
            [each if type(each) in plain else written(each) for each in values[:-2]] + values[-2:]
            for values in (list(row.values()) for row in self.rows)
        )
        document = json.dumps(self.as_json(), indent=2).encode()
        write_files(self.folder, [("sweep.json", document), ("results.csv", csv_bytes(self.columns, rows))])
        for old in self.folder.glob("results*.png"):
            if re.fullmatch(r"results(-\d+)?", old.stem):
                old.unlink()

    def save_plots(self) -> None:
        pages = zip(numbered("results"), self.plots(), strict=False)
        write_files(self.folder, ((f"{name}.png", as_bytes(page.savefig, format="png")) for name, page in pages))

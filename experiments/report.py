"""What a run measured, and the files that record it."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import Any

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from neuronet.errors import SettingError
from neuronet.experiments.report_files import as_bytes, csv_bytes, file_name, markdown, markdown_table, numbered
from neuronet.tabular import Table, Tabular
lazy from neuronet.view.page import Page

_COLUMNS = ("figure", "value", "published")


@dataclass(repr=False)
class Report(Tabular):
    """What a run measured. An experiment fills it by `figure` and `plot`; it is then saved in `folder`."""

    experiment: str
    settings: dict[str, Any]
    figures: dict[str, dict[str, float | None]] = field(default_factory=dict)
    # Quoted, for a dataclass evaluates its annotations, and so would import matplotlib.
    plots: dict[str, "Figure"] = field(default_factory=dict)  # noqa: UP037
    folder: Path | None = None
    origin: dict[str, Any] = field(default_factory=dict)  # the code that ran, when, and under which versions
    pages: dict[str, "Page"] = field(default_factory=dict)  # noqa: UP037

    def figure(self, name: str, value: float | None, published: float | None = None) -> None:
        """Record a measurement beside the book's. Rates are fractions; one that is undefined is recorded as None."""
        try:
            numbers = [float(each) if each is not None and isfinite(each) else None for each in (value, published)]
        except TypeError, ValueError:
            given = type(value).__name__ + ("" if published is None else f" and {type(published).__name__}")
            raise SettingError(f"the figure {name!r} takes single numbers, not {given}") from None
        self.figures[str(name)] = dict(zip(_COLUMNS[1:], numbers, strict=True))

    def plot(self, name: str, figure: Figure | Axes) -> None:
        """Keep a matplotlib figure, or the one that holds these axes, to be saved as NAME.png."""
        whole: Any = getattr(figure, "figure", None)
        if not hasattr(whole, "savefig"):
            raise SettingError(f"the plot {name!r} must be a matplotlib Figure or Axes, not {type(figure).__name__}")
        self.plots[str(name)] = whole

    def page(self, name: str, page: Page) -> None:
        """Keep an interactive page, to be saved as NAME.html."""
        self.pages[str(name)] = page

    def as_json(self) -> dict[str, Any]:
        return {"experiment": self.experiment, "settings": self.settings, "figures": self.figures}

    def _rows(self) -> list[tuple[str, float | None, float | None]]:
        return [(name, each["value"], each["published"]) for name, each in self.figures.items()]

    def _tables(self) -> list[Table]:
        plots = f"Plots: {', '.join(self.plots) or 'none'}" + (f"; saved in {self.folder}" if self.folder else "")
        settings = ", ".join(f"{key}={value}" for key, value in self.settings.items())
        return [Table(f"{self.experiment} ({settings})", _COLUMNS, self._rows(), plots)]

    __repr__ = Tabular.__str__

    def files(self) -> Iterator[tuple[str, bytes]]:
        """The name and content of each file. Plots come last, so that one which cannot be drawn loses no figure."""
        record = {"experiment": self.experiment, "seed": self.settings.get("seed"), "settings": self.settings}
        yield "figures.json", json.dumps(self.as_json(), indent=2).encode()
        yield "figures.csv", csv_bytes(_COLUMNS, self._rows())
        yield "run.json", json.dumps(record | self.origin, indent=2).encode()
        pictures = _file_names(self.plots, "png")
        yield "report.md", self._page(pictures).encode()
        for name, file in _file_names(self.pages, "html").items():
            yield file, self.pages[name].html.encode()
        for name, picture in pictures.items():
            yield picture, as_bytes(self.plots[name].savefig, format="png")

    def _page(self, pictures: dict[str, str]) -> str:
        about = dict(self.origin)
        summary, versions = about.pop("summary", ""), about.pop("versions", {})
        parts = [f"# {markdown(self.experiment)}", markdown(summary), "## Figures"]
        parts += [markdown_table(_COLUMNS, self._rows()), "## Plots" if pictures else ""]
        for name, picture in pictures.items():
            parts += [f"### {markdown(name)}", f"![{markdown(name)}]({picture})"]
        links = [f"- [{markdown(name)}]({file})" for name, file in _file_names(self.pages, "html").items()]
        parts += ["## Pages", "\n".join(links)] if links else []
        settings = [(key, "none" if value is None else str(value)) for key, value in self.settings.items()]
        parts += ["## Settings", markdown_table(("setting", "value"), settings)]
        facts = [(key, value) for key, value in (about | versions).items() if value is not None]
        parts += ["## Origin", markdown_table(("what", "value"), facts)]
        return "\n\n".join(filter(None, parts)) + "\n"


def _file_names(names: Iterable[str], suffix: str) -> dict[str, str]:
    """A file for each name, distinct even where the file system ignores case."""
    taken: dict[str, str] = {}
    for name in names:
        used = set(map(str.casefold, taken.values()))
        files = (f"{each}.{suffix}" for each in numbered(file_name(name)))
        taken[name] = next(file for file in files if file.casefold() not in used)
    return taken

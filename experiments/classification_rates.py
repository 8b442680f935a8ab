"""Section 11.4: classification rates on digits and on 293 symbols, with and without boosting."""

from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, Literal, cast

from matplotlib.figure import Figure

from neuronet.errors import unknown
from neuronet.experiments import common
from neuronet.experiments.catalogue import Report
from neuronet.layers.learning import passes_over, randomness
from neuronet.view.style import BLUE, GREY, ORANGE, figure, title

QUICK = common.QUICK | {"rows": "digits boosted symbols shuffled", "part": "held-out"}


@dataclass(frozen=True)
class Row:
    data: dict[str, Any] = field(default_factory=dict)  # changes to the experiment's settings
    network: dict[str, Any] = field(default_factory=dict)  # and to the network's
    published: float | None = None  # the book's digits are NIST's. Its rows are the ones that `book` runs.
    book: dict[str, Any] = field(default_factory=dict)  # what the book leaves open for this task


ROWS = {
    "digits": Row(published=0.94),
    "boosted": Row(network={"networks": 5}, published=0.974),
    "symbols": Row({"data": "symbols", "train": None}, published=0.80, book={"overlap": 0.2, "passes": 6}),
    "mnist": Row({"data": "mnist", "train": None}, {"upright": True}),
    "mnist-slanted": Row({"data": "mnist", "train": None}, {"upright": False}),
    "usps": Row({"data": "usps", "train": None}),
    "shuffled": Row(),
}


@dataclass(frozen=True)
class Settings(common.Settings):
    test: int | None = None
    part: Literal["held-out", "test"] = "test"
    rows: str = ""  # which of ROWS to run; by default the book's three for `book`, and all for `tuned`

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in common.words(self.rows):
            if name not in ROWS:
                raise unknown("row", name, ROWS)

    def rows_of(self, preset: str) -> list[str]:
        return common.words(self.rows) or [name for name, row in ROWS.items() if row.published or preset != "book"]


def plot_rates(rates: dict[str, dict[str, float]]) -> Figure:
    names = [name for name in ROWS if any(name in each for each in rates.values())]
    plot = figure(3 + 1.4 * len(names), 4.6)
    ax = plot.add_subplot(xlabel="row", ylabel="classification rate", ylim=(0, 1.08))
    sources = [source for source in rates if rates[source]]
    for place, source in enumerate(sources):
        places = [names.index(name) + 0.3 * (place - (len(sources) - 1) / 2) for name in rates[source]]
        colour = {"published": GREY, "book": ORANGE, "tuned": BLUE}[source]
        label = "published (its digits are NIST's)" if source == "published" else source
        ax.bar_label(
            ax.bar(places, list(rates[source].values()), 0.28, color=colour, label=label), fmt="{:.1%}", size=8
        )
    ax.set_xticks(range(len(names)), names)
    plot.legend(loc="outside upper center", ncols=3)
    return plot


def measure(settings: Settings, preset: str, name: str, report: Report) -> tuple[float, float | None]:
    """The rate of one row, and the book's if its task is the same."""
    row = ROWS[name]
    task = replace(settings, **row.data)
    train, test = task.split()
    if name == "shuffled":
        train = replace(train, labels=randomness(settings.seed, "labels").permutation(common.labels_of(train)))
    start = perf_counter()
    open_values = {key: value for key, value in row.book.items() if preset == "book" and key not in task.asked}
    model = settings.classifier(preset, train, **row.network, **open_values)
    seconds = (perf_counter() - start) / (passes_over(len(train), model.settings) * model.settings.networks)
    named, truth = model.classify(test.images), common.labels_of(test)
    published = row.published if task.classes is None and (task.data == "symbols") == (name == "symbols") else None
    report.figure(f"{preset}-{name}-rate", named.accuracy(truth), published)
    report.figure(f"{preset}-{name}-seconds-a-pass", seconds)
    confusion = title(named.plot(truth), f"{preset}: {name}")
    report.plot(f"{preset}-{name}-confusion", cast(Figure, confusion.figure))
    return named.accuracy(truth), published


def run(settings: Settings, report: Report) -> None:
    rates: dict[str, dict[str, float]] = {source: {} for source in ("published", *settings.presets)}
    for preset in settings.presets:
        for name in settings.rows_of(preset):
            rates[preset][name], published = measure(settings, preset, name, report)
            if published is not None:
                rates["published"][name] = published
    report.plot("rates", plot_rates(rates))

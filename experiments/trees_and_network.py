"""The network's W -> A against trees on the very same W, from 10 examples a class to all of them."""

from dataclasses import asdict, dataclass
from time import perf_counter
from typing import Any, Literal

import numpy as np
from matplotlib.figure import Figure

from neuronet.data.datasets import Dataset
from neuronet.errors import SettingError
from neuronet.experiments import common, tree_common
from neuronet.experiments.catalogue import Report
from neuronet.layers import presets
from neuronet.layers.learning import train_classifier
from neuronet.reference.trees import train_trees
from neuronet.settings import assignments
from neuronet.view.style import BLUE, GREEN, ORANGE, figure

QUICK = tree_common.QUICK_DIGITS | {"examples": "3 all", "trees": "trees=12", "network": "all_units=64 passes=4"}

# The settings of the network that the trees take over.
SHARED = ("grid", "upright", "edge_tests", "edge_contrast", "regions", "region_reach", "region_side", "wedge_angle")
SHARED_WINDOW = ("spread", "stride")
COLOURS = {"network": BLUE, "trees": ORANGE, "trees-without-copies": GREEN}


@dataclass(frozen=True)
class Settings(tree_common.Settings):
    data: Literal["mnist", "usps", "symbols"] = "mnist"
    examples: str = "10 30 100 300 1000 all"  # of each class
    network: str = ""  # KEY=VALUE changes to the network's settings

    def __post_init__(self) -> None:
        super().__post_init__()
        presets.preset("tuned", changes=assignments(common.words(self.network)))
        sizes = common.words(self.examples)
        if not sizes or not all(word == "all" or (word.isdecimal() and int(word)) for word in sizes):
            raise SettingError(f"examples must list whole numbers from 1, or all; not {self.examples!r}")


def of_each_class(data: Dataset, size: str) -> Dataset:
    labels, count = common.labels_of(data), None if size == "all" else int(size)
    which = np.sort(np.concatenate([np.flatnonzero(labels == label)[:count] for label in np.unique(labels)]))
    return Dataset(np.asarray(data.images)[which], labels[which], [data.names[k] for k in which])


def plot_curves(sizes: list[float], values: dict[str, list[float]], label: str) -> Figure:
    plot = figure(6.4, 4.4)
    ax = plot.add_subplot(xlabel="training examples of a class", ylabel=label, xscale="log")
    for name, own in values.items():
        ax.plot(sizes, own, "o-", color=COLOURS[name], label=name.replace("-", " "))
    ax.set_yscale("log" if min(map(min, values.values())) > 0 else "linear")
    ax.yaxis.set_major_formatter("{x:g}")
    ax.grid(alpha=0.3, which="both")
    ax.legend()
    return plot


def run(settings: Settings, report: Report) -> None:
    whole, test = settings.split(settings.data)
    errors: dict[str, list[float]] = {name: [] for name in COLOURS}
    seconds: dict[str, list[float]] = {name: [] for name in COLOURS}
    changes: dict[str, Any] = assignments(common.words(settings.network))
    sizes = []
    for size in common.words(settings.examples):
        train = of_each_class(whole, size)
        for name in COLOURS:
            start = perf_counter()
            if name == "network":
                model = network = train_classifier(train, seed=settings.seed, **changes)
            else:
                same = {key: getattr(network.settings, key) for key in SHARED + SHARED_WINDOW}
                same |= asdict(network.settings.jitter) | {"spreads": 1, "looks": 1}
                protocol = settings.protocol("tuned", **same | ({} if name == "trees" else {"copies": 1}))
                model = train_trees(train, seed=settings.seed, **asdict(protocol))  # type: ignore[assignment]
            seconds[name].append(perf_counter() - start)
            rate = model.classify(test.images).accuracy(common.labels_of(test))
            errors[name].append(100 * (1 - rate))
            report.figure(f"{size}-{name}-rate", rate)
            report.figure(f"{size}-{name}-seconds", seconds[name][-1])
        sizes.append(len(train) / len(network.labels))
    report.plot("errors", plot_curves(sizes, errors, "test error, %"))
    report.plot("seconds", plot_curves(sizes, seconds, "seconds of training"))

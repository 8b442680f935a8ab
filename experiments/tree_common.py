"""What the experiments on trees share: their settings, and running the protocols of a table beside the book's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from neuronet.compiled import in_threads, spans
from neuronet.data.datasets import Dataset
from neuronet.errors import require_whole
from neuronet.experiments import common
from neuronet.experiments.catalogue import Report
from neuronet.reference.trees import Growth, TrainingSet, TreeModel
from neuronet.reference.trees import Settings as TreeSettings
from neuronet.reference.trees import preset as tree_preset
from neuronet.reference.trees.preprocessing import nist
from neuronet.settings import assignments
from neuronet.view.style import BLUE, GREY, ORANGE, SKY, figure

QUICK = {"classes": 8, "test": 160, "part": "held-out", "trees": "trees=12 copies=2 stride=2"}
QUICK_DIGITS = QUICK | {"data": "symbols"}

# The digits are preprocessed once, by `like_nist`, and the symbols are made on the grid. Framing leaves both alone.
ON_DIGITS = {"features": "codes", "preprocessing": "frame"}
ON_SYMBOLS = {"preprocessing": "frame"}
RELATIONAL: dict[str, Any] = {"arrangements": "relational"}
FIGURE_SIDES = {"mnist": 20, "usps": 16, "symbols": 22}  # pixels

_GROWTH = {each.name for each in fields(Growth)}
_NIST_SIDE = 40  # pixels: the digits are enlarged to this, so that the blur of one pixel does not close their loops


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    classes: int | None = None  # keep only the first so many
    train: int | None = None  # the most images to learn from
    test: int | None = None  # the most images to measure on
    part: Literal["held-out", "test"] = "test"  # those are held out of the training set, or are the test set
    trees: str = ""  # KEY=VALUE changes to the settings of all the trees, separated by spaces or commas

    def __post_init__(self) -> None:
        for each in fields(self):
            if isinstance(value := getattr(self, each.name), int):
                require_whole(each.name, value, {"seed": 0, "classes": 2}.get(each.name, 1))
        self.protocol("book")  # a mistake is refused before any work is done

    def protocol(self, preset: str, **own: Any) -> TreeSettings:
        """A preset, changed by the experiment's `own` settings and then by the user's."""
        return tree_preset(preset, own | assignments(common.words(self.trees)))

    def split(self, data: Any) -> tuple[Dataset, Dataset]:
        shared = {name: getattr(self, name) for name in ("seed", "classes", "train", "test", "part")}
        return common.Settings(data=data, **shared).split()


@dataclass(frozen=True)
class Column:
    """One protocol of a table, with the book's aggregate rate, single-tree rate and mean depth."""

    table: str
    name: str
    changes: dict[str, Any] = field(default_factory=dict)
    rate: float | None = None
    single: float | None = None
    depth: float | None = None


def class_numbers(model: TreeModel, data: Dataset) -> np.ndarray:
    return np.searchsorted(model.labels, common.labels_of(data))


def first(data: Dataset, count: int | None) -> Dataset:
    return Dataset(data.images[:count], common.labels_of(data)[:count], data.names[:count])


def like_nist(data: Dataset, figure_side: int) -> Dataset:
    """Figures of about `figure_side` pixels, enlarged and then preprocessed as in section 9.4."""
    images = np.asarray(data.images)
    size = (round(images.shape[2] * _NIST_SIDE / figure_side), round(images.shape[1] * _NIST_SIDE / figure_side))

    def enlarged(span: tuple[int, int]) -> np.ndarray:
        return np.array([Image.fromarray(each).resize(size, Image.Resampling.BICUBIC) for each in images[slice(*span)]])

    return replace(data, images=np.concatenate(in_threads(lambda span: nist(enlarged(span)), spans(len(images), 256))))


def grown(protocols: Sequence[TreeSettings], train: Dataset, seed: int) -> Iterator[TreeModel]:
    """A model for each protocol. Neighbours that differ only in how the trees grow share their features."""
    labels, classes = np.unique(common.labels_of(train), return_inverse=True)
    training, last = None, None
    for protocol in protocols:
        features = replace(protocol, **vars(Growth()))
        if training is None or features != last:
            training = None  # freed before the next is made
            training, last = TrainingSet(train.images, classes, features, seed), features
        yield training.model(labels.tolist(), **{name: getattr(protocol, name) for name in _GROWTH})


class Tables:
    """Measures columns into a report, and plots each table."""

    def __init__(self, settings: Settings, report: Report, comparable: bool) -> None:
        self.settings, self.report, self.comparable = settings, report, comparable
        self.columns: list[tuple[Column, float, float]] = []

    def measure(
        self, preset: str, base: dict[str, Any], columns: Sequence[Column], train: Dataset, test: Dataset
    ) -> Iterator[tuple[Column, TreeModel]]:
        protocols = [self.settings.protocol(preset, **base | column.changes) for column in columns]
        for column, model in zip(columns, grown(protocols, train, self.settings.seed), strict=True):
            self.record(column, model, test)
            yield column, model

    def run(self, preset: str, base: dict[str, Any], columns: Sequence[Column], train: Dataset, test: Dataset) -> None:
        for _ in self.measure(preset, base, columns, train, test):
            pass

    def record(self, column: Column, model: TreeModel, test: Dataset) -> None:
        column = column if self.comparable else Column(column.table, column.name)
        leaves, truth, name = model.leaves(test.images), class_numbers(model, test), f"{column.table}-{column.name}"
        answers = model.forest.aggregate(leaves) if model.settings.looks == 1 else model.probabilities(test.images)
        rate, single = np.mean(answers.argmax(axis=1) == truth), np.mean(model.forest.modes[leaves] == truth[:, None])
        self.report.figure(f"{name}-rate", rate, column.rate)
        self.report.figure(f"{name}-single-rate", single, column.single)
        if column.depth is not None:
            self.report.figure(f"{name}-depth", model.forest.depths()[leaves].mean(), column.depth)
        self.columns.append((column, rate, single))

    def plot(self, source: str) -> None:
        for table in dict.fromkeys(column.table for column, _, _ in self.columns):
            self.report.plot(table, _plot_table([each for each in self.columns if each[0].table == table], source))


def _plot_table(measured: Sequence[tuple[Column, float, float]], source: str) -> Figure:
    columns, rates, singles = zip(*measured, strict=True)
    plot = figure(max(7, 2 + 1.5 * len(columns)), 4.4)
    ax = plot.add_subplot(title=columns[0].table, xlabel="protocol", ylabel="classification rate, %", ylim=(0, 108))
    bars = [
        (rates, BLUE, "aggregate"),
        ([column.rate for column in columns], ORANGE, f"aggregate, {source}"),
        (singles, SKY, "one tree"),
        ([column.single for column in columns], GREY, f"one tree, {source}"),
    ]
    for place, (values, colour, label) in enumerate(bars):
        if known := [k for k, value in enumerate(values) if value is not None]:
            heights = [100 * values[k] for k in known]
            drawn = ax.bar(np.array(known) + 0.22 * (place - 1.5), heights, 0.21, color=colour, label=label)
            ax.bar_label(drawn, fmt="{:.1f}", size=7)
    ax.set_xticks(range(len(columns)), [column.name for column in columns], size=8)
    plot.legend(loc="outside lower center", ncols=2)
    return plot

"""Tables 9.1 to 9.5 and figures 9.8 and 9.9, on MNIST. The book's digits are NIST's, 100,000 of them for training."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.figure import Figure

from neuronet.data.datasets import Dataset, load_data
from neuronet.experiments import common, tree_common
from neuronet.experiments.catalogue import Report
from neuronet.experiments.tree_common import (
    FIGURE_SIDES,
    ON_DIGITS,
    RELATIONAL,
    Column,
    Tables,
    class_numbers,
    first,
    like_nist,
)
from neuronet.reference.trees import TreeModel
from neuronet.reference.trees.settings import LARGEST_SAMPLE
from neuronet.view.style import BLUE, GREEN, ORANGE, figure
from neuronet.view.trees import plot_panels

QUICK = tree_common.QUICK_DIGITS

WHOLE = [
    Column("table-9.1", "q20", {"queries": 20}, 0.987, 0.90),
    Column("table-9.1", "q100", {"queries": 100}, 0.9903, 0.93),
    Column("table-9.1", "q200", {"queries": 200}, 0.989, 0.942),
    Column("table-9.5", "m100-q1000", {"boost": 1, "second": 100, "queries": 1000}, 0.9929, 0.747, 9.8),
    Column("table-9.5", "m100-q20", {"boost": 1, "second": 100, "queries": 20}, 0.9909, 0.624, 9.8),
    Column("table-9.5", "m50-q20", {"boost": 1, "second": 50, "queries": 20}, 0.9907, 0.693, 10.8),
    Column("table-9.5", "m20-q20", {"boost": 1, "second": 20, "queries": 20}, 0.988, 0.764, 12.0),
    Column("variants", "weighted-vote", {"boost": 1, "second": 100, "queries": 1000, "aggregate": "vote"}),
    Column("variants", "one-plain-tree", {"trees": 1, "queries": 1 << 20, "sample": LARGEST_SAMPLE}, 0.958),
    Column("variants", "stride-2", {"stride": 2, "spread": 14}, 0.988),
    Column("variants", "stride-4", {"stride": 4, "spread": 8}, 0.988),
    Column("table-9.1", "relational-q20-k8", RELATIONAL | {"queries": 20, "wedges": 8}, 0.985, 0.772),
    Column("table-9.1", "relational-q100-k24", RELATIONAL | {"queries": 100, "wedges": 24}, 0.988, 0.867),
]
SIZES = {5000: (0.973, 0.8023), 10_000: (0.979, 0.833), 50_000: (0.986, 0.886), None: (0.987, 0.90)}
SMALL = [
    Column("table-9.3", "m20", {"second": 20}, 0.960, 0.728, 6.1),
    Column("table-9.3", "m10", {"second": 10}, 0.965, 0.768, 6.93),
    Column("table-9.3", "m3", {"second": 3}, 0.972, 0.802, 8.49),
    Column("table-9.3", "m1", {"second": 1}, 0.976, 0.804, 9.86),
    Column("table-9.4", "boosted-m20", {"boost": 1, "second": 20}, 0.968),
    Column("table-9.4", "boosted-m10", {"boost": 1, "second": 10}, 0.965),
    Column("table-9.4", "boosted-m3", {"boost": 1, "second": 3}, 0.952),
]
TUNED = [Column("tuned", "absolute"), Column("tuned", "relational", RELATIONAL)]
CURVES = {"q100": "randomized, Q = 100", "m100-q1000": "boosted, m = 100, Q = 1000", "absolute": "tuned, one look"}


@dataclass(frozen=True)
class Settings(tree_common.Settings):
    data: Literal["mnist", "usps", "symbols"] = "mnist"


def rates_by_trees(model: TreeModel, test: Dataset) -> np.ndarray:
    leaves, truth = model.leaves(test.images), class_numbers(model, test)
    counts = range(1, leaves.shape[1] + 1)
    return np.array([np.mean(model.forest.aggregate(leaves[:, :n]).argmax(axis=1) == truth) for n in counts])


def plot_curves(curves: dict[str, np.ndarray]) -> Figure:
    plot = figure(6.4, 4.4)
    ax = plot.add_subplot(title="Figure 9.9", xlabel="trees", ylabel="classification rate, %")
    for (name, rates), colour in zip(curves.items(), (GREEN, ORANGE, BLUE), strict=True):
        ax.plot(np.arange(1, len(rates) + 1), 100 * rates, color=colour, label=f"{CURVES[name]}: {rates[-1]:.2%}")
    ax.set_ylim(100 * min(rates[min(4, len(rates) - 1)] for rates in curves.values()) - 1, 100)
    ax.grid(alpha=0.3)
    ax.legend(loc="lower right")
    return plot


def plot_mistakes(model: TreeModel, test: Dataset) -> Figure:
    named, truth = model.classify(test.images).labels, common.labels_of(test)
    wrong = np.flatnonzero(named != truth)
    captions = [f"{truth[k]} as {named[k]}" for k in wrong[:60]]
    title = f"Figure 9.8: {len(captions)} of the {len(wrong)} mistakes of the tuned trees"
    return plot_panels([test.images[k] for k in wrong[:60]], captions, title, 12)


def run(settings: Settings, report: Report) -> None:
    train, test = settings.split(settings.data)
    binary_train, binary_test = (like_nist(part, FIGURE_SIDES[settings.data]) for part in (train, test))
    comparable = settings.data == "mnist" and settings.classes is None
    postal = load_data("usps", "test" if settings.part == "test" else "train") if comparable else None
    tables, curves = Tables(settings, report, comparable), {}

    for column, model in tables.measure("book", ON_DIGITS, WHOLE, binary_train, binary_test):
        if column.name in CURVES:
            curves[column.name] = rates_by_trees(model, binary_test)
        if postal is not None and column.name in ("q100", "relational-q100-k24"):
            published = 0.973 if model.settings.arrangements == "relational" else None
            tables.record(Column("usps", column.name, rate=published), model, like_nist(postal, FIGURE_SIDES["usps"]))
    few_queries = ON_DIGITS | {"queries": 20}
    for size, (rate, single) in SIZES.items():
        if size is None or size < len(train):
            column = Column("table-9.2", str(size or "all"), {}, rate, single)
            tables.run("book", few_queries, [column], first(binary_train, size), binary_test)
    tables.run("book", few_queries, SMALL, first(binary_train, 5000), binary_test)

    for column, model in tables.measure("tuned", {}, TUNED, train, test):
        if column.name in CURVES:
            curves[column.name] = rates_by_trees(model, test)
            report.plot("mistakes", plot_mistakes(model, test))
        if postal is not None:
            tables.record(Column("usps", f"tuned-{column.name}"), model, postal)
    report.plot("rate-by-trees", plot_curves(curves))
    tables.plot("published on NIST")

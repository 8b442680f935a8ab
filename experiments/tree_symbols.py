"""Tables 9.6 to 9.8 on the 293 symbols, and the relational arrangements of figures 9.5 to 9.7."""

import numpy as np

from neuronet.data.datasets import Dataset
from neuronet.experiments import common, tree_common
from neuronet.experiments.catalogue import Report
from neuronet.experiments.tree_common import ON_SYMBOLS, RELATIONAL, Column, Settings, Tables
from neuronet.reference.trees import TreeModel
from neuronet.reference.trees.settings import LARGEST_SAMPLE
from neuronet.view.trees import plot_panels

QUICK = tree_common.QUICK

_ALL = {"sample": LARGEST_SAMPLE}  # all the data at a node choose its query
BOOK = [
    Column("table-9.6", "s3", {"spread": 3, "queries": 20}, 0.829, 0.10),
    Column("table-9.6", "s7", {"spread": 7, "queries": 20}, 0.947, 0.28),
    Column("table-9.6", "s15", {"spread": 15, "queries": 20}, 0.961, 0.39),
    Column("table-9.7", "q20", _ALL | {"queries": 20}, 0.961, 0.415),
    Column("table-9.7", "q500", _ALL | {"queries": 500}, 0.9608, 0.589),
    Column("table-9.7", "q1000", _ALL | {"queries": 1000}, 0.959, 0.6086),
    Column("table-9.7", "q10000", _ALL | {"queries": 10_000}, 0.936, 0.6499),
    Column("table-9.7", "q200-sample200", {"queries": 200}, 0.967, 0.52),
    Column("table-9.7-boosted", "q20", _ALL | {"boost": 1, "queries": 20}, 0.969, 0.32),
    Column("table-9.7-boosted", "q500", _ALL | {"boost": 1, "queries": 500}, 0.972, 0.51),
    Column("table-9.7-boosted", "q1000", _ALL | {"boost": 1, "queries": 1000}, 0.972, 0.52),
    Column("table-9.7-boosted", "q10000", _ALL | {"boost": 1, "queries": 10_000}, 0.966, 0.56),
    Column("table-9.6", "s23", {"spread": 23, "queries": 20}, 0.949, 0.40),
    Column("table-9.6", "s31", {"spread": 31, "queries": 20}, 0.90, 0.38),
    Column("table-9.8", "q200-k8", RELATIONAL | {"queries": 200, "wedges": 8}, 0.945, 0.37),
    Column("table-9.8", "q200-k16", RELATIONAL | {"queries": 200}, 0.95, 0.35),
    Column("table-9.8", "q1000-k16", RELATIONAL | {"queries": 1000}, 0.955, 0.41),
    Column("table-9.8", "q20-k16", RELATIONAL | {"queries": 20}, 0.92, 0.19),
]
TUNED = [Column("tuned", "absolute", rate=0.972), Column("tuned", "relational", RELATIONAL, 0.955)]
_VERTICES = 4  # of the arrangement in figure 9.5


def show_arrangements(model: TreeModel, data: Dataset, report: Report) -> None:
    """Follow, in the first tree, the image that answers 'yes' most often."""
    labels, leaves = common.labels_of(data), model.leaves(data.images)[:, 0]
    answers = [[answer for _, answer in model.forest.path(leaf)] for leaf in leaves]
    hero = max(range(len(data)), key=lambda k: sum(answers[k]))
    depth = min(int(np.searchsorted(np.cumsum(answers[hero]), _VERTICES - 1)) + 1, max(len(answers[hero]) - 1, 0))

    def panels(path: list[bool], count: int) -> tuple[list, list[str]]:
        there = [k for k in range(len(data)) if answers[k][: len(path)] == path][:count]
        return [model.arrangement(data.images[k], 0, len(path)) for k in there], [labels[k] for k in there]

    node = answers[hero][:depth]
    title = f"Figure 9.5: images at a node of depth {depth}, with its pending arrangement"
    report.plot("one-node", plot_panels(*panels(node, 8), title, 4))
    (ayes, named), (noes, others) = panels([*node, True], 5), panels([*node, False], 5)
    captions = [f"yes: {each}" for each in named] + [f"no: {each}" for each in others]
    report.plot("one-split", plot_panels(ayes + noes, captions, "Figure 9.6: the query that splits that node", 5))
    shown = range(min(5, model.settings.trees))
    graphs, captions = [model.arrangement(data.images[hero], n) for n in shown], [f"tree {n + 1}" for n in shown]
    report.plot("five-trees", plot_panels(graphs, captions, "Figure 9.7: what different trees find in one image"))


def run(settings: Settings, report: Report) -> None:
    train, test = settings.split("symbols")
    tables = Tables(settings, report, settings.classes is None)
    for column, model in tables.measure("book", ON_SYMBOLS, BOOK, train, test):
        if column.name == "q200-k16":
            show_arrangements(model, test, report)
    tables.run("tuned", {}, TUNED, train, test)
    tables.plot("published")

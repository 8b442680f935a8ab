"""Figure 9.11: the test error of many protocols, regressed on the margin M and the variance gamma of section 9.5."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np
from matplotlib.figure import Figure

from neuronet.data.datasets import Dataset
from neuronet.experiments import common, tree_common
from neuronet.experiments.catalogue import Report
from neuronet.experiments.tree_common import FIGURE_SIDES, ON_DIGITS, ON_SYMBOLS, class_numbers, first, grown, like_nist
from neuronet.reference.trees import diagnose
from neuronet.view.style import BLUE, GREY, ORANGE, figure

QUICK = tree_common.QUICK_DIGITS
# The book does not list its 19 protocols. These vary the same three things.
PROTOCOLS = {
    "digits": list(product((0, 1), (3, 20, 150), (1, 20, 200))),
    "symbols": list(product((0, 1), (3, 6, 12), (3, 20, 200))),
}
PUBLISHED = {
    "digits": {"r-squared": 0.92, "constant": 0.32, "power-of-margin": -1.8, "power-of-gamma": 1.3},
    "symbols": {"r-squared": 0.972},
}


@dataclass(frozen=True)
class Settings(tree_common.Settings):
    data: Literal["mnist", "usps", "symbols"] = "mnist"  # in place of the book's NIST digits


def plot_regression(title: str, errors: np.ndarray, predicted: np.ndarray, boosted: np.ndarray) -> Figure:
    plot = figure(5.4, 5)
    ax = plot.add_subplot(title=title, xlabel="log error predicted from training data", ylabel="log test error")
    ax.axline((errors[0], errors[0]), slope=1, color=GREY, linewidth=1)
    ax.scatter(predicted[~boosted], errors[~boosted], color=BLUE, label="randomized")
    ax.scatter(predicted[boosted], errors[boosted], color=ORANGE, marker="s", label="boosted")
    ax.legend()
    return plot


def regress(settings: Settings, report: Report, name: str, base: dict[str, Any], train: Dataset, test: Dataset) -> None:
    protocols = [settings.protocol("book", **base, boost=b, second=m, queries=q) for b, m, q in PROTOCOLS[name]]
    rows = []
    for model in grown(protocols, train, settings.seed):
        found = diagnose(model.forest, model.leaves(train.images), class_numbers(model, train))
        error = 1 - model.classify(test.images).accuracy(common.labels_of(test))
        rows.append((error, found.margin, found.gamma, found.nu, model.settings.boost))
    table = np.array(rows)
    table = table[(table[:, :3] > 0).all(axis=1)]  # the others have no logarithm
    report.figure(f"{name}-protocols", len(table))
    if len(table) < 4:
        return
    errors, terms = np.log(table[:, 0]), np.column_stack([np.ones(len(table)), np.log(table[:, 1:3])])
    powers = np.linalg.lstsq(terms, errors)[0]
    figures = dict(zip(("constant", "power-of-margin", "power-of-gamma"), powers, strict=True))
    figures["r-squared"] = 1 - np.var(errors - terms @ powers) / np.var(errors)
    figures["median-nu-over-gamma"] = np.median(table[:, 3] / table[:, 2])
    comparable = settings.classes is None and (name == "symbols" or settings.data == "mnist")
    for figure_name, value in figures.items():
        report.figure(f"{name}-{figure_name}", value, PUBLISHED[name].get(figure_name) if comparable else None)
    title = f"Figure 9.11, {name}: $R^2$ = {figures['r-squared']:.2f}"
    report.plot(name, plot_regression(title, errors, terms @ powers, table[:, 4] > 0))


def run(settings: Settings, report: Report) -> None:
    train, test = settings.split(settings.data)
    digits = (like_nist(part, FIGURE_SIDES[settings.data]) for part in (first(train, 5000), test))
    regress(settings, report, "digits", ON_DIGITS, *digits)
    regress(settings, report, "symbols", ON_SYMBOLS, *settings.split("symbols"))

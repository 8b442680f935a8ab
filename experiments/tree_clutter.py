"""Table 9.9: symbols with 6x6 pieces of others strewn over them, and then centred by their bounding box."""

import numpy as np
from matplotlib.figure import Figure

from neuronet.data.symbols import NAMES, make_symbols
from neuronet.experiments import tree_common
from neuronet.experiments.catalogue import Report
from neuronet.experiments.tree_common import RELATIONAL, Settings, class_numbers, grown
from neuronet.reference.trees.model import top_classes
from neuronet.reference.trees.preprocessing import boxed
from neuronet.view.style import BLUE, GREEN, ORANGE, PURPLE, SKY, figure
from neuronet.view.trees import plot_panels

QUICK = tree_common.QUICK
PIECES = (0, 2, 4)

TAUGHT = {"clutter": 6, "preprocessing": "box", "copies": 48, "looks": 9, "aggregate": "log", "kept": 32, "second": 8}
TAUGHT |= {"trees": 200, "queries": 512, "sample": 200, "boost": 0.5}

# Only the last sees clutter while it learns: its perturbed copies get pieces of the other training images.
METHODS = {
    "book-absolute": ("book", {"queries": 200}),
    "book-relational": ("book", RELATIONAL),
    "tuned-absolute": ("tuned", {}),
    "tuned-relational": ("tuned", RELATIONAL),
    "taught-clutter": ("tuned", TAUGHT),
}
# For each number of pieces: the rate, and how often the class is among the top 5.
PUBLISHED = {
    "book-absolute": ((0.966, 0.998), (0.625, 0.804), (0.447, 0.638)),
    "book-relational": ((0.95, 0.996), (0.784, 0.914), (0.578, 0.738)),
}


def plot_rates(rates: dict[str, list[tuple[float, float]]], published: dict) -> Figure:
    plot = figure(10, 4.8)
    for k, title in enumerate(("The likeliest class", "Among the top 5")):
        ax = plot.add_subplot(1, 2, k + 1, title=title, xlabel="pieces of clutter", ylabel="right, %", xticks=PIECES)
        for (name, own), colour in zip(rates.items(), (ORANGE, PURPLE, BLUE, SKY, GREEN), strict=True):
            ax.plot(PIECES, 100 * np.array(own)[:, k], "o-", color=colour, label=name)
            if name in published:
                ax.plot(PIECES, 100 * np.array(published[name])[:, k], "x:", color=colour, label=f"{name}, published")
        ax.set_ylim(0, 102)
    plot.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return plot


def run(settings: Settings, report: Report) -> None:
    train, names = settings.split("symbols")[0], NAMES[: settings.classes]
    each = 50 if settings.test is None else max(settings.test // len(names), 1)
    tests = [make_symbols(each, names, 1 if settings.part == "test" else 2, clutter) for clutter in PIECES]
    stacks = [boxed(np.asarray(test.images), 32) for test in tests]
    published = PUBLISHED if settings.classes is None else {}
    protocols = [settings.protocol(preset, **own) for preset, own in METHODS.values()]

    rates: dict[str, list[tuple[float, float]]] = {name: [] for name in METHODS}
    for name, model in zip(METHODS, grown(protocols, train, settings.seed), strict=True):
        for k, (test, stack) in enumerate(zip(tests, stacks, strict=True)):
            right = top_classes(model.probabilities(stack), 5) == class_numbers(model, test)[:, None]
            rates[name].append((right[:, 0].mean(), right.any(axis=1).mean()))
            book = published[name][k] if name in published else (None, None)
            for kind, value, theirs in zip(("rate", "top-5"), rates[name][-1], book, strict=True):
                report.figure(f"{name}-{PIECES[k]}-pieces-{kind}", value, theirs)
    report.plot("rates", plot_rates(rates, published))
    shown = np.linspace(0, len(stacks[0]) - 1, 8).astype(int)
    captions = [f"{count} pieces" for count in PIECES[1:] for _ in shown]
    report.plot("examples", plot_panels([stack[k] for stack in stacks[1:] for k in shown], captions, "Figure 9.10"))

"""Figure 11.8: the fields in A after field-dependent and after plain learning, and what one threshold can do."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import SubFigure

from neuronet.compiled import spans
from neuronet.data.datasets import Dataset
from neuronet.experiments import common
from neuronet.experiments.catalogue import Report
from neuronet.layers.model import TRIALS_AT_ONCE, Model
from neuronet.view.style import BLUE, GREY, ORANGE, figure

QUICK = common.QUICK
RULES = {"field": "field-dependent", "plain": "plain"}
_LEVELS = np.linspace(0, 1, 51)  # the quantiles of the fields that are tried as thresholds
_SWEEPS = 3


@dataclass(frozen=True)
class Settings(common.Settings):
    units: int | None = 32
    passes: int | None = 2  # the plain rule changes every unit at every presentation, which is slow
    show: str = "0 7"  # the numbers of the classes to plot


def activity(model: Model, data: Dataset, what: str, thresholds: np.ndarray | None = None) -> np.ndarray:
    """The field or output of A as (image, class, unit), with a threshold for each class if they are given."""
    simulator, stack, parts = model.simulator(), model.prepared(data.images), []
    if thresholds is not None:
        each = np.zeros(model.subsets.size, np.int64)
        each[model.subsets] = thresholds[:, None]
        simulator.set_threshold("A", each)
    for start, stop in spans(len(stack), TRIALS_AT_ONCE):
        simulator.show(stack[start:stop])
        simulator.gate("S")
        simulator.step()
        parts.append(simulator.probe("A", what)[...][:, model.subsets])
    return np.concatenate(parts)


def scores(on: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """A class's vote, as A is always read: the `excess` of its mean field over its threshold only breaks ties."""
    return on.sum(axis=-1) + np.arctan(excess / 1000) / np.pi


def chosen_thresholds(fields: np.ndarray, classes: np.ndarray) -> dict[str, np.ndarray]:
    """The single threshold with the best rate on these images, and one for each class, found by coordinate ascent."""
    count, means = fields.shape[1], fields.mean(axis=2)

    def votes(row: np.ndarray) -> np.ndarray:
        return scores(fields > row[:, None], means - row)

    def best(rows: np.ndarray) -> np.ndarray:
        return max(rows, key=lambda row: np.sum(votes(row).argmax(axis=1) == classes))

    single = np.outer(np.quantile(fields, _LEVELS, method="lower").astype(int), np.ones(count, int))
    own = np.column_stack([np.quantile(fields[classes == c, c], _LEVELS) for c in range(count)]).astype(int)
    shared = best(single)
    each = best(np.vstack([shared, own])).copy()
    for c in [*range(count)] * _SWEEPS:
        rivals = np.where(np.arange(count) == c, -np.inf, votes(each))
        tried = np.concatenate([[each[c]], own[:, c], single[:, c]])
        wins = np.array([scores(fields[:, c] > t, means[:, c] - t) for t in tried]) > rivals.max(axis=1)
        each[c] = tried[(np.where(wins, c, rivals.argmax(axis=1)) == classes).sum(axis=1).argmax()]
    return {"best-threshold": shared, "class-thresholds": each}


def plot_fields(panel: SubFigure, model: Model, fields: np.ndarray, classes: np.ndarray, shown: list[int]) -> None:
    """As in the book: a column for each class, with its own images above and all the others below."""
    low, high = np.quantile(fields[:, shown], [0.0005, 0.9995])
    bins = np.arange(np.floor(low), high + 2, max((high - low) // 50, 1)) - 0.5  # whole widths, for whole fields
    axes = panel.subplots(2, len(shown), sharex=True, sharey="row", squeeze=False)
    for column, c in zip(axes.T, shown, strict=True):
        for ax, correct, colour in zip(column, (True, False), (BLUE, ORANGE), strict=True):
            ax.hist(fields[(classes == c) == correct, c].ravel(), bins.tolist(), density=True, color=colour)
            ax.axvline(model.settings.a_threshold, color="black", ls="--", lw=1, label="threshold of A")
            ax.set(xlabel="field", ylabel=f"density, {'correct class' if correct else 'other classes'}")
            ax.locator_params("x", nbins=4)
            ax.label_outer()
        column[0].set_title(f"units of class {model.labels[c]}", parse_math=False)
    axes[1, -1].legend()
    panel.suptitle(f"{RULES[model.settings.rule]} learning")


def run(settings: Settings, report: Report) -> None:
    train, test = settings.split()
    shown = common.shown_classes(settings.show, train)
    for preset in settings.presets:
        plot, rates = figure(5 + 5.6 * len(shown), 5.6), {}
        plot.suptitle(f"{preset}: fields in A, with only the learning rule changed")
        *panels, last = plot.subfigures(1, 3, squeeze=False, width_ratios=[len(shown), len(shown), 1.6])[0]
        for panel, rule in zip(panels, RULES, strict=True):
            # A threshold for each class needs disjoint subsets.
            model = settings.classifier(preset, train, rule=rule, networks=1, overlap=0)
            fields, classes = activity(model, test, "field"), common.class_numbers(model, test)
            own, other = (
                np.array([fields[(classes == c) == correct, c].mean() for c in range(len(model.labels))])
                for correct in (True, False)
            )
            for c in shown:
                report.figure(f"{preset}-{rule}-class-{c}-mean", own[c])
            report.figure(f"{preset}-{rule}-spread", own.std())
            # The two rules give fields of different sizes, so the spread is also put on each one's own scale.
            report.figure(f"{preset}-{rule}-relative-spread", own.std() / (np.mean(own - other) or np.nan))
            rates[rule] = model.classify(test.images).accuracy(common.labels_of(test))
            votes = np.sort(activity(model, test, "output").sum(axis=2))
            report.figure(f"{preset}-{rule}-tied-votes", np.mean(votes[:, -1] == votes[:, -2]))
            plot_fields(panel, model, fields, classes, shown)

        # The control: the plain rule's synapses, under thresholds chosen on the training images.
        for name, row in chosen_thresholds(activity(model, train, "field"), common.class_numbers(model, train)).items():
            winners = scores(activity(model, test, "output", row), fields.mean(axis=2) - row).argmax(axis=1)
            rates[f"plain-{name}"] = np.mean(winners == classes)
        for name, value in rates.items():
            report.figure(f"{preset}-{name}-rate", value)
        names = ["field-\ndependent", "plain", "plain,\nbest single\nthreshold", "plain,\na threshold\nfor each class"]
        ax = last.add_subplot(ylabel="classification rate", ylim=(0, 1.05))
        ax.bar_label(ax.bar(names, list(rates.values()), color=[BLUE, GREY, GREY, GREY]), fmt="{:.1%}")
        report.plot(f"{preset}-fields", plot)

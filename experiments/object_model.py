"""Figure 11.4: the object models that A -> M learns, and whether evoking a class recalls its own."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.figure import Figure

from neuronet.data.datasets import Dataset
from neuronet.data.symbols import NAMES
from neuronet.experiments import common
from neuronet.experiments.catalogue import Report
from neuronet.layers.c_regions import regions
from neuronet.layers.model import Model
from neuronet.view.glyphs import plot_object_model
from neuronet.view.style import figure, name_ticks

QUICK = common.QUICK | {"symbols": 12}
_DRAWN = 10


@dataclass(frozen=True)
class Settings(common.Settings):
    symbols: int | None = len(NAMES)  # the classes of a second run, on symbols; None leaves it out


def recall(model: Model, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """How many features each class evokes in M, and how often they are found, as (evoked class, class shown)."""
    evoked = [np.flatnonzero(model.cued(label).probe("M")[0]) for label in model.labels]
    sizes = np.array([len(units) for units in evoked])
    found = np.split(common.model_statistics(model, data, np.concatenate(evoked)), sizes.cumsum()[:-1], axis=1)
    return sizes, np.array([each.sum(axis=1) for each in found]) / np.maximum(sizes, 1)[:, None]


def plot_models(model: Model, data: Dataset, title: str) -> Figure:
    labels = model.labels[:: max(len(model.labels) // _DRAWN, 1)][:_DRAWN]
    stack, plot = model.prepared(data.images), figure(16, 6.8)
    for place, label in enumerate(labels, 1):
        ax = plot.add_subplot(2, (len(labels) + 1) // 2, place)
        ax.set_title(label, parse_math=False)
        ax.imshow(stack[data.labels == label].mean(axis=0), cmap="gray", vmin=-60, vmax=400)
        plot_object_model(model.object_model(label), regions(model.settings), model.framing.grid, ax).set(
            xlabel="", ylabel=""
        )
    plot.legend(*ax.get_legend_handles_labels(), loc="outside right center", fontsize=8)
    plot.suptitle(f"{title}: the features that each class evokes in M, over its mean image")
    plot.supxlabel("column of the reference grid")
    plot.supylabel("row")
    return plot


def plot_recall(model: Model, found: np.ndarray, title: str) -> Figure:
    plot = figure(6, 5)
    ax = plot.add_subplot(title=title, xlabel="class of the images shown", ylabel="class evoked in A")
    plot.colorbar(ax.imshow(found, vmin=0, interpolation="nearest"), label="share of the evoked features that is found")
    name_ticks(ax.xaxis, model.labels)
    name_ticks(ax.yaxis, model.labels)
    return plot


def run(settings: Settings, report: Report) -> None:
    splits = {"": settings.split()}
    if settings.symbols is not None:
        splits["-symbols"] = replace(settings, data="symbols", classes=settings.symbols, train=None, test=None).split()
    for preset in settings.presets:
        for suffix, (train, test) in splits.items():
            name, model = preset + suffix, settings.object_models(preset, train)
            sizes, found = recall(model, test)
            own, others = found.diagonal(), found[~np.eye(len(found), dtype=bool)].reshape(len(found), -1)
            report.figure(f"{name}-features", sizes.mean())
            report.figure(f"{name}-fewest-features", sizes.min())
            report.figure(f"{name}-frequency-on-class", own.mean())
            report.figure(f"{name}-frequency-off-class", others.mean())
            report.figure(f"{name}-recalls-own-model", np.mean(own > others.max(axis=1)))
            report.plot(f"{name}-models", plot_models(model, test, preset))
            report.plot(f"{name}-recall", plot_recall(model, found, f"{preset}, {len(found)} classes"))

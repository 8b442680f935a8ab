"""The table and the plots of `caltech-comparison`."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuronet.experiments.caltech_methods import METHODS
from neuronet.view.style import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION, figure

_COLOURS = dict(zip(METHODS, (GREY, GREEN, VERMILION, PURPLE, BLUE, SKY, ORANGE), strict=True))


def _panels(count: int, columns: int, height: float = 3.3) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    rows = -(-count // columns)
    plot = figure(max(3.6 * columns, 5), height * rows)
    return plot, [plot.add_subplot(rows, columns, k + 1) for k in range(count)]


def plot_roc(curves: Mapping[str, Mapping[str, tuple[np.ndarray, np.ndarray, float]]]) -> Figure:
    """For each set and method, the rates of false and true positives and the area (the memo's figures 6 to 8)."""
    plot, axes = _panels(len(curves), 3)
    for ax, (name, own) in zip(axes, curves.items(), strict=True):
        for method, (false, true, area) in own.items():
            ax.plot(false, true, color=_COLOURS[method], label=f"{method} {area:.4f}", clip_on=False)
        ax.set_xscale("symlog", linthresh=0.01, linscale=0.4)  # good curves differ only near the corner
        ax.set_xticks([0, 0.01, 0.1, 1], ["0", "0.01", "0.1", "1"])
        ax.set(title=name, xlabel="false positive rate", ylabel="true positive rate", xlim=(0, 1), ylim=(0, 1))
        ax.grid(alpha=0.25)
        ax.legend(fontsize=8, loc="lower right")
    plot.suptitle("ROC curves of each method's best split")
    return plot


def plot_areas(panels: Mapping[str, Mapping[str, Mapping[float, float]]], title: str) -> Figure:
    """A panel for each quantity, with a curve of each method's ROC area against it."""
    plot, axes = _panels(len(panels), 3, 3.6)
    for ax, (quantity, own) in zip(axes, panels.items(), strict=True):
        for method, areas in own.items():
            amounts = sorted(areas)
            ax.plot(amounts, [areas[each] for each in amounts], "o-", color=_COLOURS[method], label=method)
        ax.set(xlabel=quantity, ylabel="ROC area", xticks=amounts)
        ax.grid(alpha=0.25)
    axes[0].legend(fontsize=8)
    plot.suptitle(title)
    return plot


def plot_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Figure:
    plot = figure(11, 0.24 * (len(rows) + 1) + 0.2)
    ax = plot.add_subplot()
    ax.set_axis_off()
    table = ax.table([list(row) for row in rows], colLabels=list(header), cellLoc="center", bbox=ax.viewLim.frozen())
    table.auto_set_font_size(False)
    table.set_fontsize(9)
    return plot

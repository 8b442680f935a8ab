"""Contours, curves and graphs on their images, and the cost of a fit step by step."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from neuronet.view import style

_DOTTED = 40  # the most points that are marked one by one


def plot_outline(
    image: np.ndarray,
    start: np.ndarray,
    points: np.ndarray,
    lines: Sequence[np.ndarray],
    title: str,
    ax: Axes | None = None,
) -> Axes:
    """`start` and `points` are (n, 2: x, y), and each of `lines` is a run of their indices."""
    ax = style.axes(ax, 5, 5)
    ax.imshow(image, cmap="gray", vmin=0, vmax=255 if np.ptp(image) == 0 else None)
    for name, places, colour, dashes in (("start", start, style.SKY, "--"), ("fit", points, style.ORANGE, "-")):
        runs = [places[line[line < len(places)]] for line in lines]
        ax.add_collection(LineCollection(runs, colors=colour, linestyles=dashes, linewidths=1.4, label=name))
        if len(places) <= _DOTTED:
            ax.plot(*places.T, ".", color=colour, markersize=5)
    both = np.vstack([start, points])
    margin = 0.3 * np.ptp(both, axis=0).max() + 4
    left, top = np.maximum(both.min(axis=0) - margin, -0.5)
    right, bottom = np.minimum(both.max(axis=0) + margin, np.subtract(image.shape[::-1], 0.5))
    ax.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
    ax.legend(loc="lower right", fontsize=7)
    return style.title(ax, fill(title, 36))


def plot_history(history: np.ndarray, ax: Axes | None = None) -> Axes:
    ax = style.axes(ax)
    ax.plot(history, ".-", color=style.BLUE)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="step", ylabel="cost")
    return ax

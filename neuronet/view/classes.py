"""Plots by class: A as a raster, its vote, confusion matrices and learning curves."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, PowerNorm
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from neuronet.errors import SettingError
from neuronet.view.scores import colours, styles
from neuronet.view.style import BLUE, OFF, ORANGE, VERMILION, axes, colour_bar, legend, name_ticks, short

_NUMBERED = 20  # the most classes whose counts fit in the cells of a matrix
_COUNTED = 32  # or above the columns of a raster
_LISTED = 10  # confusions


def _name(ax: Axes, column: int, classes: int, name: str) -> None:
    box = {"facecolor": "white", "edgecolor": ORANGE, "boxstyle": "round"}
    side = ("left", "center", "center", "center", "right")[int(5 * (column + 0.5) / classes)]
    ax.text(column, 0.5, short(name), transform=ax.get_xaxis_transform(), ha=side, bbox=box, parse_math=False)


def plot_raster(
    on: np.ndarray, classes: Sequence[str], named: str | None = None, ax: Axes | None = None, *, key: bool = True
) -> Axes:
    """The units of A, from (class, unit of its subset): a column for each class, under its number of votes.

    `named` is written on its column; a name that is no class, such as a cluster's, on the fullest one.
    """
    if np.ndim(on) != 2 or len(on) != len(classes):
        raise SettingError(f"a raster needs a row for each of {len(classes)} classes, not shape {np.shape(on)}")
    ax, votes, (count, size) = axes(ax, 7, 3.8), on.sum(axis=1), on.shape
    cells = np.arange(count + 1) - 0.5, np.arange(size + 1) - 0.5, on.T
    ax.pcolormesh(*cells, cmap=ListedColormap([OFF, ORANGE]), vmin=0, vmax=1, ec="white", lw=0.5 * (max(on.shape) < 65))
    ax.set(xlabel="class", ylabel="unit of its subset", frame_on=False)
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    name_ticks(ax.xaxis, classes)
    if named is not None:
        _name(ax, list(classes).index(named) if named in classes else int(votes.argmax()), count, named)
    if key:
        legend(ax, [Patch(color=ORANGE), Patch(color=OFF)], ["on", "off"])
        shown = np.arange(count) if count <= _COUNTED else votes.argmax(keepdims=True)
        above = ax.secondary_xaxis("top", xlabel="votes")
        above.set_xticks(shown, map(str, votes[shown]), size=8)
    return ax


def plot_vote(votes: np.ndarray, size: int, classes: Sequence[str], winner: int, ax: Axes | None = None) -> Axes:
    """How many of each class's `size` units are on. The class numbered `winner` is orange, and named."""
    ax, places = axes(ax, 7, 3.8), np.arange(len(classes))
    width = 0.8 if len(classes) < 100 else 1
    ax.bar(places, size, width, color="0.92")
    ax.bar(places, votes, width, color=[ORANGE if k == winner else BLUE for k in places])
    ax.set(xlabel="class", ylabel="units on in A", frame_on=False)
    ax.set(yticks=[0, size], ylim=(0, size), xlim=(-0.6, len(classes) - 0.4))
    name_ticks(ax.xaxis, classes)
    _name(ax, winner, len(classes), classes[winner])
    return ax


def plot_confusion(
    truth: Sequence[object] | np.ndarray, answers: Sequence[object] | np.ndarray, ax: Axes | None = None
) -> Axes:
    """How often each true class gets each name. With more than 20 classes, the commonest confusions are listed."""
    if len(truth) != len(answers) or not len(truth):
        raise SettingError(f"there are {len(answers)} predictions and {len(truth)} true labels")
    both = np.concatenate([np.asarray(truth).astype(str), np.asarray(answers).astype(str)])
    labels, numbers = np.unique(both, return_inverse=True)
    counts, few = np.zeros((len(labels), len(labels)), int), len(labels) <= _NUMBERED
    np.add.at(counts, tuple(numbers.reshape(2, -1)), 1)

    ax = axes(ax, *((6.4, 5.4) if few else (11.5, 7.4)))
    shown = ax.imshow(counts, cmap="Blues", norm=PowerNorm(0.4, 0), interpolation="nearest")
    colour_bar(ax, shown, "images")
    ax.set(xlabel="class named", ylabel="true class", title=f"{counts.trace() / counts.sum():.1%} right")
    name_ticks(ax.xaxis, labels.tolist())
    name_ticks(ax.yaxis, labels.tolist())
    if few:
        for row, column in np.argwhere(counts):
            colour = "white" if counts[row, column] > counts.max() / 4 else "black"
            ax.text(column, row, counts[row, column], ha="center", va="center", size=8, color=colour)
        return ax
    wrong = sorted((-counts[r, c], r, c) for r, c in np.argwhere(counts) if r != c)[:_LISTED]
    marks, names = [], []
    for number, (_, row, column) in enumerate(wrong, 1):
        marks += ax.plot(column, row, "o", ms=9, mfc="none", color=VERMILION, scalex=False, scaley=False)
        ax.annotate(str(number), (column, row), (6, 3), textcoords="offset points", size=8, color=VERMILION)
        names.append(f"{number}. {short(labels[row], 16)} as {short(labels[column], 16)}: {counts[row, column]}")
    if wrong:
        legend(ax, marks, names, "commonest confusions", beyond=0.8)
    return ax


def plot_learning_curves(
    presentations: Sequence[int], rates: Mapping[str, Sequence[float]], ax: Axes | None = None
) -> Axes:
    """The classification rate on each named set of images, after so many presentations."""
    ax = axes(ax, 6.4, 3.8)
    lines = [
        ax.plot(presentations, rates[name], dashes, marker="o", ms=3, color=colour, clip_on=False)[0]
        for (name, colour), dashes in zip(colours(rates).items(), styles(), strict=False)
    ]
    ax.set(xlabel="presentations", ylabel="classification rate", xlim=(0, None), ylim=(0, 1.02))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(alpha=0.25)
    legend(ax, lines, [short(name) for name in rates], beyond=None)
    return ax

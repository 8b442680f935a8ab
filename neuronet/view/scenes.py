"""Plots of scene analysis: named objects, and how well object clusters cover the classes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from neuronet.data.images import ImageSource
from neuronet.view.detections import plot_detections
from neuronet.view.style import BLUE, SKY, VERMILION
from neuronet.vision.detections import Detection


def plot_names(
    image: ImageSource,
    detections: Sequence[Detection],
    ax: Axes | None = None,
    right: Sequence[bool] | np.ndarray | None = None,
) -> Axes:
    """The image, with a thin box and the label of every detection. Those that are not `right` are dashed and red."""
    ax = plot_detections(image, [], ax)
    for each, good in zip(detections, [True] * len(detections) if right is None else right, strict=True):
        colour, corner = SKY if good else VERMILION, (each.x - 0.5, each.y - 0.5)
        ax.add_patch(
            Rectangle(corner, each.width, each.height, fill=False, color=colour, lw=0.8, ls="-" if good else "--")
        )
        label = {"facecolor": colour, "linewidth": 0, "pad": 1}
        x, y = np.maximum(corner, 0)
        ax.text(x, y, each.label, va="top", fontsize=8, bbox=label, clip_on=True, parse_math=False)
    return ax


def plot_coverage(hit: np.ndarray, examples: int, ax: Axes) -> Axes:
    """The histogram of figure 10.10, from the number of each class's `examples` that are `hit`."""
    ax.hist(np.maximum(hit, 0.5), (np.linspace(0, examples, 9) + 0.01).tolist(), color=BLUE, edgecolor="white")
    ax.set(xlabel=f"examples hit, of {examples}", ylabel="classes", ylim=(0, len(hit)))
    return ax

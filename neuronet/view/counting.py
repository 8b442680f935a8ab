"""Plots of the counting detector: its features, its count map, detection triangles and instantiations."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.patches import Polygon

from neuronet.data.images import ImageSource
from neuronet.reference.counting import Instantiation
from neuronet.view.detections import plot_detections
from neuronet.view.glyphs import plot_arrangements
from neuronet.view.style import ORANGE, SKY, VERMILION
from neuronet.vision.detections import Detection
from neuronet.vision.sparse import SparseModel


def plot_sparse_model(
    sparse: SparseModel, grid: tuple[int, int], ax: Axes | None = None, anchors: np.ndarray | None = None
) -> Axes:
    """The arrangements on the grid, as `plot_arrangements` draws them. The `anchors` are black dots."""
    ax = plot_arrangements(sparse.features, sparse.points, sparse.regions, grid, ax)
    if anchors is not None:
        ax.plot(*anchors.T, "o", color="black", zorder=5, label="reference point")
    return ax


def plot_count_map(counts: np.ndarray, most: int, ax: Axes, centres: np.ndarray | None = None) -> AxesImage:
    """The counts from 0 to `most`, and the candidate `centres` (row, column). Returns what a colour bar needs."""
    shown = ax.imshow(counts, cmap="gray", vmin=0, vmax=most, interpolation="nearest")
    if centres is not None:
        ax.plot(*centres[:, ::-1].T, ".", ms=4, mew=0, color=VERMILION, label="candidate centre")
    ax.set(xticks=[], yticks=[])
    return shown


def plot_triangles(image: ImageSource, detections: Sequence[Detection], ax: Axes | None = None) -> Axes:
    """The image, with the detection triangle of each detection."""
    ax = plot_detections(image, [], ax)
    for each in detections:
        ax.add_patch(Polygon(each.anchors, fill=False, color=ORANGE, lw=1.5))
    return ax


def plot_instantiation(image: ImageSource, full: Instantiation, ax: Axes | None = None, numbered: bool = False) -> Axes:
    """A close-up with the points that were found as dots and the extrapolated ones as crosses, as in figure 8.8."""
    ax = plot_detections(image, [], ax)
    ax.plot(*full.points[full.found, ::-1].T, "o", ms=3.5, mew=0, color=ORANGE, label="found")
    ax.plot(*full.points[~full.found, ::-1].T, "x", ms=4, color=SKY, label="extrapolated")
    for number in np.flatnonzero(full.found) if numbered else ():
        row, column = full.points[number]
        ax.annotate(str(number + 1), (column, row), (2, 2), textcoords="offset points", fontsize=6, color="white")
    box = full.detection
    ax.set(xlim=(box.x - 0.5, box.x + box.width - 0.5), ylim=(box.y + box.height - 0.5, box.y - 0.5), facecolor="black")
    return ax

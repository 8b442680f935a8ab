"""Plots of the counting detector: its features, its count map, detection triangles and instantiations."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.image import AxesImage
from matplotlib.patches import Polygon

from neuronet.data.images import ImageSource
from neuronet.reference.counting import Instantiation
from neuronet.view.detections import plot_detections
from neuronet.view.glyphs import FAINT, draw_edges
from neuronet.view.style import ORANGE, SKY, VERMILION
from neuronet.vision.detections import Detection
from neuronet.vision.sparse import SparseModel


def plot_sparse_model(sparse: SparseModel, grid: tuple[int, int], ax: Axes, anchors: np.ndarray | None = None) -> Axes:
    """Draw each arrangement on the grid: an edge, orange on its light side and blue on its dark one.

    Thin lines join it to its fainter parts, each at the middle of its region. The `anchors` are black dots.
    """
    places = (sparse.points + np.array(grid) // 2)[:, ::-1]
    parts = [(i, edge, region) for i, feature in enumerate(sparse.features) for edge, region in feature.parts]
    owners, edges, regions = np.array(parts, np.int64).reshape(-1, 3).T
    ends = places[owners] + np.reshape([sparse.regions[k].mean(axis=0)[::-1] for k in regions], (-1, 2))
    ax.add_collection(LineCollection(list(np.stack([places[owners], ends], 1)), colors=SKY, alpha=FAINT, lw=0.6))
    draw_edges(ax, ends, edges, FAINT, 3, "part")
    draw_edges(ax, places, np.array([feature.edge for feature in sparse.features]), 1, 4, "centre edge")
    if anchors is not None:
        ax.plot(*anchors.T, "o", color="black", zorder=5, label="reference point")
    ax.set(xlim=(-0.5, grid[1] - 0.5), ylim=(grid[0] - 0.5, -0.5), aspect="equal", xlabel="column", ylabel="row")
    return ax


def plot_count_map(counts: np.ndarray, most: int, ax: Axes, centres: np.ndarray | None = None) -> AxesImage:
    """The counts from 0 to `most`, and the candidate `centres` (row, column). Returns what a colour bar needs."""
    shown = ax.imshow(counts, cmap="gray", vmin=0, vmax=most, interpolation="nearest")
    if centres is not None:
        ax.plot(*centres[:, ::-1].T, ".", ms=4, mew=0, color=VERMILION, label="candidate centre")
    ax.set(xticks=[], yticks=[])
    return shown


def plot_triangles(image: ImageSource, detections: Sequence[Detection], ax: Axes) -> Axes:
    """The image, with the detection triangle of each detection."""
    plot_detections(image, [], ax)
    for each in detections:
        ax.add_patch(Polygon(each.anchors, fill=False, color=ORANGE, lw=1.5))
    return ax


def plot_instantiation(image: ImageSource, full: Instantiation, ax: Axes, numbered: bool = False) -> Axes:
    """A close-up with the points that were found as dots and the extrapolated ones as crosses, as in figure 8.8."""
    plot_detections(image, [], ax)
    ax.plot(*full.points[full.found, ::-1].T, "o", ms=3.5, mew=0, color=ORANGE, label="found")
    ax.plot(*full.points[~full.found, ::-1].T, "x", ms=4, color=SKY, label="extrapolated")
    for number in np.flatnonzero(full.found) if numbered else ():
        row, column = full.points[number]
        ax.annotate(str(number + 1), (column, row), (2, 2), textcoords="offset points", fontsize=6, color="white")
    box = full.detection
    ax.set(xlim=(box.x - 0.5, box.x + box.width - 0.5), ylim=(box.y + box.height - 0.5, box.y - 0.5), facecolor="black")
    return ax

"""Relational arrangements drawn on their images, as in figures 9.5 to 9.7."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuronet.view.style import BLUE, VERMILION, figure


def _draw_image(ax: Axes, image: np.ndarray) -> None:
    ax.imshow(image, cmap="gray_r", vmin=0, vmax=2 * 255, interpolation="nearest")  # pale, to draw on
    ax.set(xticks=[], yticks=[])


def draw_arrangement(ax: Axes, graph: Any) -> None:
    """A graph from `TreeModel.arrangement`. Vertices are numbered in the order in which the tree asked for them."""
    _draw_image(ax, graph.graph["image"])
    places = {vertex: (about["x"], about["y"]) for vertex, about in graph.nodes.items()}
    for first, second in graph.edges:
        ax.plot(*zip(places[first], places[second], strict=True), color=BLUE, linewidth=1.5)
    for vertex, place in places.items():
        ax.scatter(*place, s=75, color=VERMILION, zorder=3)
        ax.text(*place, str(vertex + 1), color="white", size=7, ha="center", va="center_baseline", zorder=4)


def plot_panels(panels: Sequence[Any], captions: Sequence[str], title: str, columns: int = 8) -> Figure:
    """A grid of arrangements, or of plain images."""
    columns = max(min(columns, len(panels)), 1)
    rows, side = max(-(-len(panels) // columns), 1), 1.7 if columns <= 8 else 0.9
    plot = figure(max(side * columns, 6), (side + 0.2) * rows + 0.4)
    plot.suptitle(title)
    for number, (panel, caption) in enumerate(zip(panels, captions, strict=True)):
        ax = plot.add_subplot(rows, columns, number + 1)
        ax.set_title(caption, size=8, parse_math=False)
        (_draw_image if isinstance(panel, np.ndarray) else draw_arrangement)(ax, panel)
    return plot

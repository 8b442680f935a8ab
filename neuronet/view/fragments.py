"""A fragment hierarchy drawn with its patches, as in the memo's figure 1, and its parts drawn on an image."""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from neuronet.data.images import ImageSource
from neuronet.errors import require_whole
from neuronet.view.detections import plot_detections
from neuronet.view.style import BLUE, COLOURS, VERMILION, axes, short, title

_ROW = 1.9  # between levels, where leaves are 1 apart


def _layout(tree: Any) -> dict[Any, float]:
    """Leaves side by side, with a gap between families, and each parent above the middle of its parts."""
    across: dict[Any, float] = {}
    free = 0.0
    for node in nx.dfs_postorder_nodes(tree, ()):
        if parts := [across[part] for part in tree[node]]:
            across[node], free = (parts[0] + parts[-1]) / 2, free + 0.3
        else:
            room = 1.6 if len(node) == 1 else 1.0
            across[node], free = free + room / 2, free + room
    return across


def plot_hierarchy(tree: Any, ax: Axes | None = None, most: int = 6) -> Axes:
    """A graph from `FragmentModel.tree`: the mean example, the first `most` fragments, and their parts.

    A line's width shows a weight beside those of its siblings. Red ones are negative: they speak against the parent.
    """
    require_whole("most", most, 1)
    shown = tree.copy()
    shown.remove_nodes_from([node for node in tree if node and node[0] >= most])
    across, depth = _layout(shown), max(map(len, shown))
    width = max(across.values()) + 1
    ax = axes(ax, min(max(0.5 * width, 5), 20), 2.2 + 0.9 * depth)
    longest = [max(max(shown.nodes[n]["patch"].shape) for n in shown if len(n) == level) for level in range(depth + 1)]
    heights = {}
    for node, patch in shown.nodes(data="patch"):
        # One scale for each level.
        rows, columns = np.array(patch.shape) / longest[len(node)] * (2.6, 1.4, 0.9)[min(len(node), 2)]
        left, bottom = across[node] - columns / 2, -_ROW * len(node) - (rows / 2 if node else 0)
        extent, heights[node] = (left, left + columns, bottom, bottom + rows), (bottom, bottom + rows)
        ax.imshow(patch, "gray", vmin=0, vmax=255, extent=extent, interpolation="nearest", zorder=2)
        ax.add_patch(Rectangle((left, bottom), columns, rows, fill=False, color="0.3", lw=0.6, zorder=3))
    for parent, part, weight in shown.edges(data="weight"):
        heaviest = max(abs(edge["weight"]) for edge in shown[parent].values()) or 1
        ends = (across[parent], across[part]), (heights[parent][0], heights[part][1])
        ax.plot(*ends, color=BLUE if weight >= 0 else VERMILION, lw=0.4 + 1.8 * abs(weight) / heaviest, zorder=1)
    ax.set(
        xlim=(min(0, across[()] - 1.4), max(width, across[()] + 1.4)), ylim=(-_ROW * depth - 0.8, heights[()][1] + 0.1)
    )
    ax.set_axis_off()
    return title(ax, f"{short(tree.graph['label'])}: {len(shown[()])} of {len(tree[()])} fragments, and their parts")


def plot_parts(image: ImageSource, parts: Sequence[Any], ax: Axes | None = None, most: int = 6) -> Axes:
    """What `FragmentModel.parts` traced: the root dashed, the first `most` fragments in colours, their parts thin."""
    require_whole("most", most, 1)
    ax = plot_detections(image, [], ax)
    for part in parts:
        style: dict[str, Any] = {"color": "white", "linestyle": "--"}
        if part.node:
            style = {"color": COLOURS[part.node[0] % len(COLOURS)], "lw": 2.2 if len(part.node) == 1 else 0.7}
        if not part.node or part.node[0] < most:
            ax.add_patch(Rectangle((part.x - 0.5, part.y - 0.5), part.width, part.height, fill=False, **style))
    return ax

"""Object models drawn as edges, as in figure 11.4."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap

from neuronet.view.style import BLUE, ORANGE, SKY, axes, colour_bar, legend
from neuronet.vision.edges import STEPS
from neuronet.vision.pairs import features
from neuronet.vision.sparse import Arrangement

_HALF_LENGTH = 0.9  # of a glyph, in pixels
_HALF_GAP = 0.22  # from the edge to the middle of each of its two strokes
_STRONGEST = 0.3  # the share of W's locations that get a glyph
FAINT = 0.4  # the opacity of the further edges of a feature


def _darker(edges: np.ndarray) -> np.ndarray:
    """The unit vectors (x, y) towards the dark side of each type of edge."""
    steps = np.concatenate([STEPS, np.negative(STEPS)])[edges, ::-1]
    return steps / np.linalg.norm(steps, axis=1, keepdims=True)


def draw_edges(ax: Axes, places: np.ndarray, edges: np.ndarray, opacity: float, zorder: int, name: str) -> None:
    """An edge of each type in `edges` at each of the `places` (x, y), as a light stroke beside a dark one."""
    across = _darker(edges)
    along = _HALF_LENGTH * across[:, ::-1] * (1, -1)
    for side, sign, colour in (("dark", 1, BLUE), ("light", -1, ORANGE)):
        middles = places + sign * _HALF_GAP * across
        strokes = list(np.stack([middles - along, middles + along], axis=1))
        label = f"{name}, {side} side"
        ax.add_collection(LineCollection(strokes, colors=colour, alpha=opacity, lw=1.7, zorder=zorder, label=label))


def glyph_legend(ax: Axes) -> Axes:
    legend(ax, *ax.get_legend_handles_labels())
    return ax


def _on_grid(ax: Axes, grid: tuple[int, int]) -> Axes:
    ax.set(xlim=(-0.5, grid[1] - 0.5), ylim=(grid[0] - 0.5, -0.5), aspect="equal", xlabel="column", ylabel="row")
    return ax


def plot_arrangements(
    arrangements: Sequence[Arrangement],
    points: np.ndarray,
    regions: Sequence[np.ndarray],
    grid: tuple[int, int],
    ax: Axes | None = None,
) -> Axes:
    """Draw each feature as an edge, orange on its light side and blue on its dark one.

    Thin lines join it to its fainter further edges, each at the middle of its region. `points` are (row, column)
    offsets from the centre of a `grid` of (rows, columns). The axes are the grid's pixels, so the model can lie over an
    image of the grid.
    """
    ax, places = axes(ax, 6.2, 4.4), (points + np.array(grid) // 2)[:, ::-1]
    parts = [(k, edge, region) for k, feature in enumerate(arrangements) for edge, region in feature.parts]
    owners, edges, numbers = np.array(parts, np.int64).reshape(-1, 3).T
    ends = places[owners] + np.reshape([regions[k].mean(axis=0)[::-1] for k in numbers], (-1, 2))
    link, further = ("pair", "second edge") if len(set(owners)) == len(owners) else ("arrangement", "further edge")
    links = list(np.stack([places[owners], ends], axis=1))
    ax.add_collection(LineCollection(links, colors=SKY, alpha=FAINT, lw=0.6, zorder=2, label=link))
    draw_edges(ax, ends, edges, FAINT, 3, further)
    draw_edges(ax, places, np.array([feature.edge for feature in arrangements], np.int64), 1, 4, "edge")
    return _on_grid(ax, grid)


def plot_object_model(
    model_rows: np.ndarray, regions: Sequence[np.ndarray], grid: tuple[int, int], ax: Axes | None = None
) -> Axes:
    """`plot_arrangements` for pairs, from rows of (row offset, column offset, alpha) and R_1 to R_4."""
    rows, known = np.asarray(model_rows, np.int64).reshape(-1, 3), features(plain_edges=True)
    return plot_arrangements([known[alpha].arrangement for alpha in rows[:, 2]], rows[:, :2], regions, grid, ax)


def plot_efficacies(efficacies: np.ndarray, points: np.ndarray, grid: tuple[int, int], ax: Axes | None = None) -> Axes:
    """What synapses from W, (rows, columns, alpha), look for at its `points` (rows, columns, 2).

    Features are grouped by their first edge. Each location is shaded by the mean efficacy of its best group, and the
    strongest locations show that edge.
    """
    ax, first = axes(ax, 7, 4.4), np.array([alpha.edge for alpha in features(True)])[: efficacies.shape[2]]
    groups = np.stack([efficacies[..., first == edge].mean(axis=2) for edge in range(8)], axis=2)
    best, places = groups.max(axis=2), (points + np.array(grid) // 2)[..., ::-1]
    half = max(np.ptp(places[:2, :2], axis=(0, 1)).max(), 1) / 2
    (left, top), (right, bottom) = places[0, 0] - half, places[-1, -1] + half
    # Only the paler greys, so that the glyphs show on them.
    pale = LinearSegmentedColormap.from_list("pale", ["white", "0.55"])
    colour_bar(ax, ax.imshow(best, cmap=pale, extent=(left, right, bottom, top)), "mean efficacy of the best edge")
    strong = best > np.quantile(best, 1 - _STRONGEST)
    draw_edges(ax, places[strong], groups.argmax(axis=2)[strong], 1, 4, "edge")
    legend(ax, *ax.get_legend_handles_labels(), beyond=0.85)
    return _on_grid(ax, grid)

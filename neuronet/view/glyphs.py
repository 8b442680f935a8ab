"""Object models drawn as edges, as in figure 11.4."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from neuronet.view.style import BLUE, ORANGE, SKY
from neuronet.vision.edges import STEPS
from neuronet.vision.pairs import features

_HALF_LENGTH = 0.9  # of a glyph, in pixels
_HALF_GAP = 0.22  # from the edge to the middle of each of its two strokes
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


def plot_object_model(model_rows: np.ndarray, regions: Sequence[np.ndarray], grid: tuple[int, int], ax: Axes) -> Axes:
    """Draw each feature as an edge, orange on its light side and blue on its dark one.

    A thin line joins it to its fainter second edge, at the middle of that edge's region. `model_rows` are (row offset,
    column offset, alpha) from the centre of a `grid` of (rows, columns), and `regions` are R_1 to R_4. The axes are
    the grid's pixels, so the model can lie over an image of the grid.
    """
    rows = np.asarray(model_rows, np.int64).reshape(-1, 3)
    known = features(plain_edges=True)
    alphas = [known[alpha] for alpha in rows[:, 2]]
    places = (rows[:, :2] + np.array(grid) // 2)[:, ::-1]

    pairs = np.array([(k, a.second, a.region) for k, a in enumerate(alphas) if a.is_pair], np.int64).reshape(-1, 3)
    which, seconds, numbers = pairs.T
    partners = places[which] + np.array([region.mean(axis=0) for region in regions])[numbers, ::-1]
    links = list(np.stack([places[which], partners], axis=1))
    ax.add_collection(LineCollection(links, colors=SKY, alpha=FAINT, lw=0.6, zorder=2, label="pair"))
    draw_edges(ax, partners, seconds, FAINT, 3, "second edge")
    draw_edges(ax, places, np.array([alpha.edge for alpha in alphas], np.int64), 1, 4, "edge")

    ax.set(xlim=(-0.5, grid[1] - 0.5), ylim=(grid[0] - 0.5, -0.5), aspect="equal")
    return ax

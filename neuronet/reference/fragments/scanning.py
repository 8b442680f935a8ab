"""The root's field at every place of a scene, and its peaks."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter

from neuronet.compiled import in_threads, spans
from neuronet.reference.fragments.correlation import Box, Sheet
from neuronet.reference.fragments.hierarchy import Fragment, field

_TILE = 320  # places each way: the maps of a tile stay in the cache, and a large scene takes little memory


def padded(level: np.ndarray, grid: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """A level with its border repeated, and how far (rows, columns).

    A window may overhang by a quarter of its sides, or by as much as it takes to hold a smaller image.
    """
    margins = np.maximum(np.array(grid) // 4, (np.array(grid) - level.shape + 1) // 2)
    return np.pad(level, margins[:, None], "edge"), margins


def fields(roots: Sequence[Fragment], image: np.ndarray, softening: float) -> np.ndarray:
    """(roots, rows, columns): the field of each with its corner at every place where its window is whole."""
    height, width = roots[0].patch.shape
    out = np.empty((len(roots), len(image) - height + 1, image.shape[1] - width + 1), np.float32)

    def work(tile: tuple[int, int, int, int]) -> None:
        top, bottom, left, right = tile
        sheet = Sheet(image[None, top : bottom + height - 1, left : right + width - 1], softening)
        for k, root in enumerate(roots):
            out[k, top:bottom, left:right] = field(root, sheet, Box(0, 0, bottom - top, right - left))[..., 0]

    in_threads(work, [(*down, *across) for down in spans(out.shape[1], _TILE) for across in spans(out.shape[2], _TILE)])
    return out


def peaks(scores: np.ndarray, threshold: float) -> np.ndarray:
    """The (row, column) of each local maximum that reaches the threshold.

    Regions of interest make plateaus, so of equal neighbours the one with the best surroundings is taken.
    """
    around = np.pad(scores, 2, "edge").astype(np.float64)
    down = sum((around[k : k + len(scores)] for k in range(1, 5)), around[: len(scores)])
    ranks = scores + 1e-6 * sum(down[:, k : k + scores.shape[1]] for k in range(5))
    return np.argwhere((ranks == maximum_filter(ranks, 3)) & (scores >= np.float64(threshold)))

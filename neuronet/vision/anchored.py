"""Registering images to the reference grid by their three anchor points."""

from collections.abc import Sequence

import numpy as np

from neuronet.errors import DataError
from neuronet.vision.pyramid import pyramid
from neuronet.vision.warp import register, warp

_SPAN = 0.42  # of the grid's side, for the anchors' longer extent: the book has 14 pixels between a face's eyes


def registered(
    images: np.ndarray | Sequence[np.ndarray], anchors: np.ndarray, names: Sequence[str], side: int
) -> tuple[np.ndarray, np.ndarray]:
    """The images on a square of 2 `side` with the grid in its middle, and the reference points (x, y) on the grid.

    The reference points have the mean shape of the anchors (n, 3, 2: x, y).
    """
    points = anchors[..., ::-1]
    centred = points - points.mean(axis=1, keepdims=True)
    for name, each in zip(names, centred, strict=True):
        if not np.isfinite(each).all() or np.linalg.matrix_rank(each, rtol=1e-3) < 2:
            raise DataError(f"{name}: its three anchors lie on one line")
    extents = np.ptp(points, axis=1).max(axis=1)
    shape = (centred / extents[:, None, None]).mean(axis=0)
    reference = shape * _SPAN * side / np.ptp(shape, axis=0).max() + (side - 1) / 2
    stack = np.empty((len(images), 2 * side, 2 * side), np.uint8)
    for index, image in enumerate(images):
        # Shrink first, since sampling alone would alias.
        (small,) = pyramid(image, [min(_SPAN * side / extents[index], 1)])
        moved = (points[index] + 0.5) * np.divide(small.shape, image.shape) - 0.5
        stack[index] = warp(small[None], register(moved[None], reference + side // 2), stack.shape[1:])[0]
    return stack, reference[:, ::-1]

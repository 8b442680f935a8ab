"""Registering images to the reference grid by their three anchor points."""

from collections.abc import Sequence

import numpy as np

from neuronet.data.anchors import collinear
from neuronet.errors import DataError
from neuronet.vision.framing import Images
from neuronet.vision.pyramid import pyramid
from neuronet.vision.warp import register, warp


def reference_points(anchors: np.ndarray, names: Sequence[str], side: int, span: float = 0.42) -> np.ndarray:
    """The mean shape of the anchors (n, 3, 2: x, y) in the middle of a square grid, as three points x, y.

    Its longer extent is `span` of the side. The book has 14 pixels between a face's eyes, on a grid of about 32.
    """
    centred = anchors - anchors.mean(axis=1, keepdims=True)
    for name, each in zip(names, centred, strict=True):
        if not np.isfinite(each).all() or collinear(each):
            raise DataError(f"{name}: its three anchors lie on one line")
    # As complex numbers, each triangle is turned and scaled onto their median; the objects need not be upright.
    points = centred @ (1, 1j)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    turns = points.conj() @ (np.median(points.real, axis=0) + 1j * np.median(points.imag, axis=0))
    shape = (points * np.exp(1j * np.angle(turns))[:, None]).mean(axis=0).view(np.float64).reshape(3, 2)
    return shape * span * side / np.ptp(shape, axis=0).max() + (side - 1) / 2


def shrunk(image: np.ndarray, anchors: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The image at the size of the reference points, if it is larger, and the map (2, 3) from the grid into that."""
    size, wanted = (np.linalg.norm(points - points.mean(axis=0)) for points in (anchors, reference))
    (small,) = pyramid(image, [min(float(wanted / size), 1)])
    moved = (anchors[:, ::-1] + 0.5) * np.divide(small.shape, image.shape) - 0.5
    return small, register(moved[None], reference[:, ::-1])[0]


def registered(images: Images, anchors: np.ndarray, reference: np.ndarray, side: int) -> np.ndarray:
    """The images on a square of 2 `side`, with the grid in its middle."""
    stack = np.empty((len(images), 2 * side, 2 * side), np.uint8)
    for index, image in enumerate(images):
        # Shrink first, since sampling alone would alias.
        small, to_small = shrunk(image, anchors[index], reference + side // 2)
        stack[index] = warp(small[None], to_small[None], stack.shape[1:])[0]
    return stack

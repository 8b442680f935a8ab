"""Registering images to the reference grid by their three anchor points."""

from collections.abc import Sequence

import numpy as np

from neuronet.data.anchors import collinear
from neuronet.data.record import Dataset
from neuronet.errors import DataError
from neuronet.vision.framing import Framing, Images
from neuronet.vision.pyramid import pyramid
from neuronet.vision.search import crop_box
from neuronet.vision.warp import register, warp

_FILLED = 0.6  # of the square grid; images that fill less of it are crops


def _check(anchors: np.ndarray, names: Sequence[str]) -> None:
    for name, each in zip(names, anchors, strict=True):
        if not np.isfinite(each).all() or collinear(each):
            raise DataError(f"{name}: its three anchors lie on one line")


def lined_up(data: Dataset, span: float) -> tuple[Dataset, np.ndarray | None]:
    """Crops too tight or too long for a square grid, lined up by their anchors, which they then no longer need.

    The second result is where the anchors lie in those crops, as shares x, y. Other data comes back with None.
    """
    if data.anchors is None:
        return data, None
    _check(data.anchors, data.names)
    sizes, sides = (
        np.array([image.shape[::-1] for image in data.images]),
        np.ptp(data.anchors, axis=1).max(axis=1) / span,
    )
    if np.median(np.minimum(sizes / sides[:, None], 1).prod(axis=1)) >= _FILLED:
        return data, None
    marks, size = np.median((data.anchors + 0.5) / sizes[:, None], axis=0), np.median(sizes, axis=0).astype(int)
    crops = _sampled(data.images, data.anchors, marks * size - 0.5, (int(size[1]), int(size[0])))
    return Dataset(crops, data.labels, data.names), marks


def marks_on_grid(marks: np.ndarray | None, framing: Framing) -> np.ndarray | None:
    """The shares that `lined_up` gave, as points x, y on the grid."""
    box = crop_box(framing)
    return None if marks is None else box[:2] + marks * box[2:] - 0.5


def reference_points(anchors: np.ndarray, names: Sequence[str], side: int, span: float = 0.42) -> np.ndarray:
    """The mean shape of the anchors (n, 3, 2: x, y) in the middle of a square grid, as three points x, y.

    Its longer extent is `span` of the side. The book has 14 pixels between a face's eyes, on a grid of about 32.
    """
    _check(anchors, names)
    centred = anchors - anchors.mean(axis=1, keepdims=True)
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


def _sampled(images: Images, anchors: np.ndarray, reference: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    # Shrink first, since sampling alone would alias.
    each = (shrunk(image, points, reference) for image, points in zip(images, anchors, strict=True))
    return np.array([warp(small[None], to_small[None], shape)[0] for small, to_small in each])


def registered(images: Images, anchors: np.ndarray, reference: np.ndarray, side: int) -> np.ndarray:
    """The images on a square of 2 `side`, with the grid in its middle."""
    return _sampled(images, anchors, reference + side // 2, (2 * side, 2 * side))

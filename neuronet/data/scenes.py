"""Synthetic scenes with ground truth: light objects and clutter on a dark ground."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from neuronet.data.clutter import add_clutter, cut_pieces, paste_anywhere, size_text
from neuronet.data.images import Images, load_images
from neuronet.errors import DataError, SettingError, require_whole

ATTEMPTS = 50


@dataclass(frozen=True, eq=False)
class Scene:
    """An image, and for each object in it a label and a row of `boxes`: x, y, width, height of the pasted crop."""

    image: np.ndarray
    labels: tuple[str, ...]
    boxes: np.ndarray


def make_scene(
    objects: Images,
    labels: Sequence[str] | np.ndarray,
    shape: tuple[int, int] = (120, 160),
    clutter: int = 0,
    clutter_from: Images | None = None,
    piece: int = 6,
    scales: tuple[float, float] = (1, 1),
    seed: int = 0,
) -> Scene:
    """Paste all of `objects` at random places that do not overlap, in an image of `shape` (rows, columns).

    Each is resized by a factor drawn log-uniformly from the range `scales`. Then `clutter` inked piece x piece crops
    of `clutter_from` (by default the objects) fall anywhere, on the objects too. They do not change the places.
    """
    _check(shape, clutter, piece, seed)
    if len(labels) != len(objects):
        raise DataError(f"there are {len(objects)} objects but {len(labels)} labels")
    if not 0 < scales[0] <= scales[1] < np.inf:
        raise SettingError(f"scales must be (smallest, largest) and above 0, not {scales}")
    random = np.random.default_rng(seed)
    crops = load_images(objects, "objects") if len(objects) else []
    factors = np.exp(random.uniform(np.log(scales[0]), np.log(scales[1]), size=(len(crops), 1)))
    sizes = np.rint(np.reshape([crop.shape for crop in crops], (-1, 2)) * factors).astype(int).clip(1)
    corners = _places(sizes, shape, random)

    image = np.zeros(shape, np.uint8)
    for crop, (top, left), (rows, columns) in zip(crops, corners, sizes, strict=True):
        resized = Image.fromarray(crop).resize((columns, rows), Image.Resampling.BICUBIC)
        image[top : top + rows, left : left + columns] = np.asarray(resized)
    if clutter:
        sources = load_images(objects if clutter_from is None else clutter_from, "clutter_from")
        for index in random.integers(len(sources), size=clutter):
            paste_anywhere(image[None], cut_pieces(sources[index][None], np.zeros(1, int), piece, random), random)
    return Scene(image, tuple(map(str, labels)), np.hstack([corners[:, ::-1], sizes[:, ::-1]]).astype(float))


def scatter(
    images: Images, shape: tuple[int, int], clutter: int = 0, piece: int = 8, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Place each image anywhere in a larger one of `shape`, among `clutter` pieces cut from the other images.

    For the usual cluttered MNIST, see `cluttered`. Returns the stack, and the (row, column) of each image's upper left
    corner in it, which do not depend on `clutter`.
    """
    _check(shape, clutter, piece, seed)
    stack = load_images(images)
    if isinstance(stack, list):
        raise DataError("images: to be scattered, they must all have one size")
    count = len(stack)
    if clutter and count < 2:
        raise SettingError("clutter is cut from the other images, so there must be at least two")
    random = np.random.default_rng(seed)
    canvases = np.zeros((count, *shape), np.uint8)
    corners = paste_anywhere(canvases, stack, random)
    if clutter:
        others = (np.arange(count)[:, None] + random.integers(1, count, size=(count, clutter))) % count
        add_clutter(canvases, stack, others, piece, random)
    return canvases, corners


def _check(shape: tuple[int, int], clutter: int, piece: int, seed: int) -> None:
    require_whole("the rows of shape", shape[0], 1)
    require_whole("the columns of shape", shape[1], 1)
    require_whole("clutter", clutter, 0)
    require_whole("piece", piece, 1)
    require_whole("seed", seed, 0)


def _places(sizes: np.ndarray, shape: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    """Upper left corners, each drawn from all those still free. The largest go first, as the hardest to fit."""
    corners = np.zeros_like(sizes)
    order = np.argsort(-sizes.prod(axis=1), kind="stable")
    possible = (sizes <= shape).all() and sizes.prod(axis=1).sum() <= shape[0] * shape[1]
    for _ in range(ATTEMPTS if possible else 0):
        for placed, index in enumerate(order):
            size, others = sizes[index], order[placed - 1 : placed]
            if not placed or (size != sizes[others]).any():  # objects of one size share their free places
                free, others = np.ones(shape - size + 1, bool), order[:placed]
                in_row = np.full(len(free), free.shape[1])
            for other in others:
                (top, left), (bottom, right) = np.maximum(corners[other] - size + 1, 0), corners[other] + sizes[other]
                in_row[top:bottom] -= free[top:bottom, left:right].sum(axis=1)
                free[top:bottom, left:right] = False
            ends = in_row.cumsum()
            if not ends[-1]:
                break
            row = ends.searchsorted(drawn := random.integers(ends[-1]), "right")
            corners[index] = row, np.flatnonzero(free[row])[drawn - ends[row]]
        else:
            return corners
    raise SettingError(
        f"{len(sizes)} objects of up to {size_text(sizes.max(axis=0))} pixels do not fit at random in "
        f"{size_text(shape)}; give fewer objects or a larger shape"
    )

"""Translated and cluttered MNIST, by the recipe of Mnih et al., Recurrent Models of Visual Attention (2014)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neuronet.data.clutter import cut_pieces, size_text
from neuronet.data.images import Images, load_images
from neuronet.errors import DataError, SettingError, require_whole

PIECE = 8


def _add_anywhere(canvases: np.ndarray, patches: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Add one patch wholly inside each canvas, clipped at white. Returns their upper left corners."""
    windows = sliding_window_view(canvases, patches.shape[1:], axis=(1, 2), writeable=True)
    corners = random.integers(windows.shape[1:3], size=(len(canvases), 2))
    places = np.arange(len(canvases)), *corners.T
    windows[places] = np.minimum(windows[places], 255 - patches) + patches
    return corners


def cluttered(
    images: Images, side: int = 60, pieces: int = 4, *, inked: bool = False, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Each image anywhere in a black square, with 8x8 `pieces` of the other images added anywhere, on it too.

    A piece is cut from anywhere in its image, so some are blank; `inked` cuts each around ink, which is harder.
    Returns the stack, and the (row, column) of each image's centre in it, which do not depend on the clutter.
    """
    stack = load_images(images)
    if isinstance(stack, list):
        raise DataError("images: to be cluttered, they must all have one size")
    count, shape = len(stack), stack.shape[1:]
    require_whole("side", side, max(shape))
    require_whole("pieces", pieces, 0)
    require_whole("seed", seed, 0)
    if pieces and (count < 2 or min(shape) < PIECE):
        raise SettingError(
            f"pieces are {PIECE}x{PIECE} crops of the other images, and there are {count} of {size_text(shape)}"
        )
    random, canvases = np.random.default_rng(seed), np.zeros((count, side, side), np.uint8)
    corners = _add_anywhere(canvases, stack, random)
    for _ in range(pieces):
        others = (np.arange(count) + random.integers(1, count, size=count)) % count
        if inked:
            patches = cut_pieces(stack, others, PIECE, random)
        else:
            crops = sliding_window_view(stack, (PIECE, PIECE), axis=(1, 2))
            patches = crops[others, *random.integers(crops.shape[1:3], size=(count, 2)).T]
        _add_anywhere(canvases, patches, random)
    return canvases, corners + np.array(shape) // 2

"""Clutter: small crops of other objects, strewn over an image."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neuronet.errors import SettingError


def cut_pieces(images: np.ndarray, which: np.ndarray, piece: int, random: np.random.Generator) -> np.ndarray:
    """A piece x piece crop of each image `images[which]`, around a random inked pixel so that none is blank."""
    _, rows, columns = images.shape
    if not 1 <= piece <= min(rows, columns):
        raise SettingError(f"piece must be from 1 to {min(rows, columns)}, the side of the images it is cut from")
    # Rejection sampling: ink covers a tenth of an image or so, and trying is far cheaper than listing it.
    flat = images.reshape(len(images), -1)
    spot = flat.argmax(axis=1)[which]
    level = flat[which, spot] // 2
    waiting = np.arange(len(which))
    for _ in range(64):
        tried = random.integers(rows * columns, size=len(waiting))
        inked = flat[which[waiting], tried] > level[waiting]
        spot[waiting[inked]] = tried[inked]
        if not len(waiting := waiting[~inked]):
            break
    top = np.clip(spot // columns - piece // 2, 0, rows - piece)
    left = np.clip(spot % columns - piece // 2, 0, columns - piece)
    return sliding_window_view(images, (piece, piece), axis=(1, 2))[which, top, left]


def paste_anywhere(canvases: np.ndarray, patches: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Lay one patch wholly inside each canvas, by maximum. Returns the (row, column) of their upper left corners."""
    room = np.subtract(canvases.shape[1:], patches.shape[1:]) + 1
    if room.min() < 1:
        raise SettingError(f"a patch of {size_text(patches.shape[1:])} does not fit in {size_text(canvases.shape[1:])}")
    corners = random.integers(room, size=(len(canvases), 2))
    windows = sliding_window_view(canvases, patches.shape[1:], axis=(1, 2), writeable=True)
    places = np.arange(len(canvases)), corners[:, 0], corners[:, 1]
    windows[places] = np.maximum(windows[places], patches)
    return corners


def add_clutter(
    canvases: np.ndarray, sources: np.ndarray, which: np.ndarray, piece: int, random: np.random.Generator
) -> None:
    """Strew over canvas i, in place, one piece of each of the images `sources[which[i]]`."""
    if which.size:
        pieces = cut_pieces(sources, which.ravel(), piece, random).reshape(*which.shape, piece, piece)
        for turn in range(which.shape[1]):
            paste_anywhere(canvases, pieces[:, turn], random)


def size_text(shape: Sequence[int] | np.ndarray) -> str:
    """A shape as rows x columns."""
    return "x".join(map(str, shape))

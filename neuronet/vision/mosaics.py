"""Sheets tiled with pictures, so that a few background images of any sizes give ever new scenery."""

from collections.abc import Sequence

import numpy as np

from neuronet.vision.pyramid import pyramid


def mosaic(images: Sequence[np.ndarray] | np.ndarray, side: int, random: np.random.Generator) -> np.ndarray:
    """A square of random images, half of them mirrored, side by side in rows. Large ones are shrunk and cropped."""

    def drawn() -> np.ndarray:
        image = images[int(random.integers(len(images)))]
        if max(image.shape) > side:
            (image,) = pyramid(image, [(side / max(image.shape)) ** random.random()])
        return image[:, ::-1] if random.random() < 0.5 else image

    sheet, top = np.empty((side, side), np.uint8), 0
    while top < side:
        left, image = 0, drawn()
        height = min(len(image), side - top)
        while left < side:
            width = min(image.shape[1], side - left)
            first = random.integers(image.shape[1] - width + 1)
            # An image that is not tall enough for its row repeats.
            rows = (random.integers(max(len(image) - height, 0) + 1) + np.arange(height)) % len(image)
            sheet[top : top + height, left : left + width] = image[rows, first : first + width]
            left, image = left + width, drawn()
        top += height
    return sheet


def tiles_across(count: int) -> int:
    return int(np.ceil(np.sqrt(count)))


def tiled(stack: np.ndarray) -> np.ndarray:
    """Images of one size in their order, row under row. The first ones come again to fill the last row."""
    across, (rows, columns) = tiles_across(len(stack)), stack.shape[1:]
    filled = np.resize(stack, (-(-len(stack) // across), across, rows, columns))
    return filled.swapaxes(1, 2).reshape(-1, across * columns)


def _crops(image: np.ndarray, shape: Sequence[int], count: int, random: np.random.Generator) -> np.ndarray:
    windows = np.lib.stride_tricks.sliding_window_view(image, tuple(shape))
    return windows[tuple(random.integers(windows.shape[:2], size=(count, 2)).T)]


def scraps(images: Sequence[np.ndarray] | np.ndarray, count: int, random: np.random.Generator) -> list[np.ndarray]:
    """Random crops that have 0.4 of the sides of their images: too small to hold an object that fills one."""
    chosen = [images[index] for index in random.integers(len(images), size=count)]
    return [_crops(image, [max(side * 2 // 5, 1) for side in image.shape], 1, random)[0] for image in chosen]


def pieces(images: Sequence[np.ndarray] | np.ndarray, count: int, side: int, random: np.random.Generator) -> np.ndarray:
    """`count` squares from random places. A smaller image is filled out by reflection."""
    cut = []
    for number, share in enumerate(np.bincount(random.integers(len(images), size=count))):
        if share:
            image = np.pad(images[number], [(0, max(side - size, 0)) for size in images[number].shape], "symmetric")
            cut.append(_crops(image, (side, side), int(share), random))
    return random.permutation(np.concatenate(cut))

"""Sheets tiled with pictures, so that a few background images of any sizes give ever new scenery."""

from collections.abc import Sequence

import numpy as np

from neuronet.vision.pyramid import pyramid


def mosaic(images: Sequence[np.ndarray] | np.ndarray, side: int, random: np.random.Generator) -> np.ndarray:
    """A square of random images, half of them mirrored, side by side in rows. Large ones are shrunk and cropped."""

    def drawn() -> np.ndarray:
        image = images[random.integers(len(images))]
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


def scraps(images: Sequence[np.ndarray] | np.ndarray, count: int, random: np.random.Generator) -> list[np.ndarray]:
    """Random crops that have 0.4 of the sides of their images: too small to hold an object that fills one."""
    found = []
    for index in random.integers(len(images), size=count):
        size = np.maximum(np.array(images[index].shape) * 2 // 5, 1)
        top, left = random.integers(images[index].shape - size + 1)
        found.append(images[index][top : top + size[0], left : left + size[1]])
    return found

"""Where a lone object lies, with no model of it (section 11.6)."""

import numpy as np

from neuronet.vision.ink import border_pixels


def lone_blob(image: np.ndarray) -> np.ndarray:
    """A map with one unit on, at the centre of mass of what stands out from the border's grey; none if nothing does."""
    ground = np.median(border_pixels(image))
    ink = abs(image - np.float32(ground))
    ink[ink < ink.max() / 4] = 0  # noise over a large ground would outweigh a small object
    found = np.zeros(image.shape, bool)
    if mass := ink.sum(dtype=np.float64):
        found[tuple(round(ink.sum(1 - axis) @ np.arange(image.shape[axis]) / mass) for axis in (0, 1))] = True
    return found

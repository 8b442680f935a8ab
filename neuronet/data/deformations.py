"""The random maps of the book's section 12.7: a turn, a scale and a skew, and a smooth wavelet deformation."""

from functools import cache

import numpy as np
lazy import pywt

SIDE = 32
ROTATION = 0.3
LOG_SCALE = LOG_SKEW = 0.5 / 3
WAVELET = "db6"  # The smoothest that the book offers; its default, db3, leaves kinks at this size.
BEND = 1.0  # Pixels: the root mean square displacement along each axis. Chosen by eye.
DECAY = 0.25  # The finer level of wavelets has this fraction of the coarser one's standard deviation.


def random_maps(count: int, random: np.random.Generator) -> np.ndarray:
    """For each pixel of `count` images, the point of the prototype that it shows, in pixels from the centre.

    The shape is (count, 2, SIDE * SIDE), x before y. Asking for more maps leaves the first ones as they were.
    """
    for_pose, for_bend = random.spawn(2)
    angle, scale, skew = (for_pose.uniform(-1, 1, (count, 3)) * (ROTATION, LOG_SCALE, LOG_SKEW)).T
    cos, sin, wide, tall = np.cos(angle), np.sin(angle), np.exp(scale + skew / 2), np.exp(scale - skew / 2)
    inverse = np.stack([cos / wide, sin / wide, -sin / tall, cos / tall], axis=1).reshape(count, 2, 2)
    weights = np.concatenate([inverse, for_bend.standard_normal((count, 2, len(_basis()) - 2))], axis=2)
    # Not `@`: the rounding of BLAS depends on the number of rows and of threads.
    return np.einsum("nak,kp->nap", weights.astype(np.float32), _basis())


@cache
def _basis() -> np.ndarray:
    """The x and the y of each pixel, then the 4x4 coarsest periodic Daubechies wavelets, less the constant one."""

    def wave(level: int, shift: int, detail: bool) -> np.ndarray:
        coefficients = [np.zeros(1 << each) for each in (level, *range(level, SIDE.bit_length() - 1))]
        coefficients[detail][shift] = 1
        return pywt.waverec(coefficients, WAVELET, mode="periodization")

    # The constant would only shift the symbol, which is meant to stay centred.
    fields = np.array(
        [
            DECAY**level * np.outer(wave(level, row, down), wave(level, column, across)).ravel()
            for level in (0, 1)
            for down, across in ((False, True), (True, False), (True, True))
            for row, column in np.ndindex(1 << level, 1 << level)
        ]
    )
    fields *= BEND / np.sqrt((fields**2).sum(axis=0).mean())
    y, x = np.indices((SIDE, SIDE)).reshape(2, -1) - (SIDE - 1) / 2
    return np.vstack([x, y, fields]).astype(np.float32)

"""The mean outline of each class, which tells whether classes look alike, or the same when mirrored or turned."""

from collections.abc import Callable

import numpy as np

from neuronet.vision.examples import Examples
from neuronet.vision.warp import Jitter

Turn = Callable[[np.ndarray], np.ndarray]  # of an image, or of each in a stack

_SAMPLE = 400
_ALL_SAMPLES = 4000


def mirrored(images: np.ndarray) -> np.ndarray:
    return images[..., ::-1]


def upside_down(images: np.ndarray) -> np.ndarray:
    return images[..., ::-1, :]


def sideways(images: np.ndarray) -> np.ndarray:
    return images.swapaxes(-1, -2)


def outlines(examples: Examples, random: np.random.Generator, turn: Turn = np.asarray) -> np.ndarray:
    """For each class, how strong four directions of gradient are at each pixel: a row of mean 0 and length 1."""
    rows = []
    count = int(np.clip(_ALL_SAMPLES // (examples.classes.max() + 1), 32, _SAMPLE))
    for which in examples.of_each_class(count, random):
        stack = turn(examples.jittered(which, Jitter(shift=1.5, scale=0.1), random))
        down, across = np.gradient(stack.astype(np.float32), axis=(1, 2))
        slopes = np.sqrt(np.maximum([down, -down, across, -across], 0)).mean(axis=1)
        slopes -= slopes.mean(axis=(1, 2), keepdims=True)
        rows.append(slopes.ravel() / (np.linalg.norm(slopes) or 1))
    return np.array(rows)

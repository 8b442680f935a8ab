"""Whether the objects of a training set look the same when mirrored or turned."""

from collections.abc import Callable

import numpy as np

from neuronet.vision.examples import Examples
from neuronet.vision.warp import Jitter

Turn = Callable[[np.ndarray], np.ndarray]  # of an image, or of each in a stack

MIRRORED: Turn = lambda images: images[..., ::-1]  # noqa: E731
UPSIDE_DOWN: Turn = lambda images: images[..., ::-1, :]  # noqa: E731
SIDEWAYS: Turn = lambda images: images.swapaxes(-1, -2)  # noqa: E731

_SAMPLE = 400


def _profile(stack: np.ndarray) -> np.ndarray:
    """How strong each of four directions of gradient is at each pixel, on average; of mean 0 and length 1."""
    down, across = np.gradient(stack.astype(np.float32), axis=(1, 2))
    slopes = np.sqrt(np.maximum([down, -down, across, -across], 0)).mean(axis=1)
    slopes -= slopes.mean(axis=(1, 2), keepdims=True)
    return slopes.ravel() / (np.linalg.norm(slopes) or 1)


def likeness(examples: Examples, turn: Turn, random: np.random.Generator) -> np.ndarray:
    """The correlation of each class, turned, with each class as it is. A turn that changes the grid's shape gives 0."""
    plain, turned = [], []
    for which in examples.of_each_class(_SAMPLE, random):
        stack = examples.jittered(which, Jitter(shift=1.5, scale=0.1), random)
        plain.append(_profile(stack))
        turned.append(_profile(turn(stack)) * (turn(stack).shape == stack.shape))
    return np.inner(turned, plain)

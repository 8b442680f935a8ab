"""Detections against the truth, by one rule for every detector."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from neuronet.errors import DataError
from neuronet.vision.detections import Detection

_SIZE_FACTOR = 1.67


def match(
    detections: Sequence[Detection], labels: Sequence[object] | np.ndarray, boxes: ArrayLike, tolerance: float = 0.25
) -> np.ndarray:
    """Whether each detection in one image, in the order given, found one of its true objects.

    The objects have `labels` and `boxes` (n, 4: x, y, width, height). Best score first, a detection claims the nearest
    unclaimed object of its label, if their centres are within `tolerance` times the object's mean side and their mean
    sides within a factor of 1.67.
    """
    boxes = np.asarray(boxes, np.float64).reshape(-1, 4)
    if len(labels) != len(boxes):
        raise DataError(f"the truth has {len(labels)} labels for {len(boxes)} boxes")
    names = np.array([str(label) for label in labels], str)
    centres, sides = boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:].mean(1)
    unclaimed = np.ones(len(boxes), bool)
    hits = np.zeros(len(detections), bool)
    for index, found in sorted(enumerate(detections), key=lambda pair: -pair[1].score):
        distances = np.hypot(*(centres - (found.x + found.width / 2, found.y + found.height / 2)).T)
        side = (found.width + found.height) / 2
        alike = (names == str(found.label)) & (side <= _SIZE_FACTOR * sides) & (sides <= _SIZE_FACTOR * side)
        if (near := unclaimed & alike & (distances <= tolerance * sides)).any():
            unclaimed[np.argmin(np.where(near, distances, np.inf))] = False
            hits[index] = True
    return hits


def recall_precision(hits: ArrayLike, truths: int) -> tuple[np.ndarray, np.ndarray]:
    """The curves of recall and precision: entry k counts the best k + 1 detections. `hits` must be best first.

    With no true objects, recall is 0.
    """
    found = np.cumsum(np.asarray(hits, bool))
    return found / max(truths, 1), found / np.arange(1, len(found) + 1)

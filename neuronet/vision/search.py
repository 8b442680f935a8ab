"""Searching an image at several scales: its pyramid, and the way back from places in it to detections."""

import math
from dataclasses import replace
from os import PathLike
from typing import NamedTuple

import numpy as np

from neuronet.errors import SettingError
from neuronet.vision.detections import Detection, cluster
from neuronet.vision.framing import Framing
from neuronet.vision.pyramid import pyramid, scale_range

TRIANGLE = np.array([[0.25, 0.25], [0.75, 0.25], [0.5, 0.75]])  # x, y in a box of side 1


def crop_box(framing: Framing) -> np.ndarray:
    """Where a training image lies on the grid: x, y, width, height."""
    grid = np.array(framing.grid)
    size = np.minimum(np.round(np.array(framing.size) * framing.scale), grid)
    return np.concatenate([((grid - size) // 2)[::-1], size[::-1]])


def reference_triangle(framing: Framing, anchors: np.ndarray | None) -> np.ndarray:
    """The `anchors`, (x, y) on the grid; without any, a triangle in the crop, shaped like two eyes and a mouth."""
    box = crop_box(framing)
    return box[:2] + box[2:] * TRIANGLE - 0.5 if anchors is None else anchors


def checked_threshold(threshold: float | None, default: float) -> float:
    if threshold is not None and np.isnan(threshold):
        raise SettingError("threshold must be a number, not nan")
    return default if threshold is None else threshold


def records(labels: np.ndarray, scores: np.ndarray, boxes: np.ndarray, triangles: np.ndarray) -> list[Detection]:
    """From arrays with a row for each detection: boxes are x, y, width, height, and triangles three points x, y."""
    rows = zip(labels.tolist(), scores.tolist(), boxes.tolist(), triangles.tolist(), strict=True)
    return [
        Detection(label, score, x, y, width, height, tuple((px, py) for px, py in triangle))
        for label, score, (x, y, width, height), triangle in rows
    ]


def answer(found: list[Detection], image: object) -> list[Detection]:
    """The detections, naming their file if the image was one."""
    return [replace(each, file=str(image)) for each in found] if isinstance(image, str | PathLike) else found


class Scales(NamedTuple):
    """The sizes at which an image is searched; see `Scan`."""

    largest: float = 1.0
    smallest: float | None = None
    step: float = 1.2
    overhang: float = 1.0


class Scan:
    """The pyramid of one image.

    The first level is near `largest` times the image, or enlarged as much as the training images were. One level shows
    objects of the training size exactly as they were learned. Without `smallest`, they go on until the grid is
    `overhang` times the image.
    """

    def __init__(self, image: np.ndarray, framing: Framing, scales: Scales) -> None:
        largest, smallest, step, overhang = scales
        self.shape, self._framing = image.shape, framing
        first = largest * framing.scale * step ** max(math.floor(-math.log(framing.scale, step) + 1e-9), 0)
        if smallest is None:
            smallest = (crop_box(framing)[:1:-1] / image.shape).max() / math.sqrt(step) / overhang
        self.levels = [level.view() for level in pyramid(image, scale_range(first, min(smallest, first), step))]
        for level in self.levels:
            level.flags.writeable = False  # so that a simulator need not copy it for every cue

    def _poses(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The grid's upper left corner (x, y) in each level, and the image's pixels for one of that level."""
        ratios = (np.array(self.shape) / [level.shape for level in self.levels])[places[:, 0], ::-1]
        return (places[:, 1:] - np.array(self._framing.grid) // 2)[:, ::-1], ratios

    def boxes(self, places: np.ndarray) -> np.ndarray:
        """The training crop as x, y, width, height in the image, for the grid at each (level, row, column)."""
        box, (corners, ratios) = crop_box(self._framing), self._poses(places)
        return np.hstack([(corners + box[:2]) * ratios, box[2:] * ratios])

    def detections(
        self, places: np.ndarray, labels: np.ndarray, scores: np.ndarray, anchors: np.ndarray | None, overlap: float
    ) -> list[Detection]:
        """Clustered records, best first. For `anchors`, see `reference_triangle`."""
        boxes, (corners, ratios) = self.boxes(places), self._poses(places)
        kept, anchors = cluster(boxes, scores, overlap), reference_triangle(self._framing, anchors)
        points = (corners[kept, None] + anchors + 0.5) * ratios[kept, None] - 0.5
        return records(labels[kept], scores[kept], boxes[kept], points)

"""The record that every detector returns, and the clustering of overlapping ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuronet.compiled import kernel
from neuronet.errors import DataError, SettingError

Point = tuple[float, float]


@dataclass(frozen=True)
class Detection:
    """An object found in an image. `x` (the column) and `y` (the row) are the upper left corner of its box."""

    label: str
    score: float
    x: float
    y: float
    width: float
    height: float
    anchors: tuple[Point, ...]  # the three reference points at the detected pose, each (x, y)
    file: str | None = None

    @property
    def lines(self) -> list[np.ndarray]:
        """Runs of (x, y) points that a drawing adds to the box: the fit of a refined detection."""
        return []

    def as_json(self) -> dict[str, Any]:
        """The record that `neuronet detect --json` prints, in plain Python values."""
        numbers = {name: float(getattr(self, name)) for name in ("score", "x", "y", "width", "height")}
        anchors = [[float(x), float(y)] for x, y in self.anchors]
        return {"file": self.file, "label": str(self.label), **numbers, "anchors": anchors}


def cluster(boxes: ArrayLike, scores: ArrayLike, overlap: float = 0.3) -> np.ndarray:
    """The indices of the boxes (n, 4: x, y, width, height) that survive greedy suppression, best first.

    A box is dropped when it shares more than `overlap` of the smaller one's area with a better box that was kept. Of
    equal scores the earlier is better.
    """
    boxes, scores = np.asarray(boxes, np.float64), np.asarray(scores, np.float64)
    if not 0 <= overlap <= 1:
        raise SettingError(f"overlap must lie between 0 and 1, not {overlap}")
    if not boxes.size and not scores.size:
        return np.empty(0, np.int64)
    if scores.ndim != 1 or boxes.shape != (len(scores), 4):
        raise DataError(f"boxes and scores must have shapes (n, 4) and (n,), not {boxes.shape} and {scores.shape}")
    if not np.isfinite(boxes).all() or (boxes[:, 2:] < 0).any():
        raise DataError("boxes must be finite, with no negative width or height")
    order = np.argsort(-scores, kind="stable")
    if overlap == 1:
        return order
    boxes = boxes[order]

    # Only boxes that touch a common cell are compared. With the root mean square side for a cell, the boxes touch at
    # most 9 n cells in all, however their sizes are mixed.
    cell = np.maximum(np.sqrt(np.mean(boxes[:, 2:] ** 2, axis=0)), 1e-9)
    corners = np.hstack([boxes[:, :2] / cell, (boxes[:, :2] + boxes[:, 2:]) / cell])
    cells = np.floor(corners).clip(-(2**31), 2**31).astype(np.int64)
    touched = int((cells[:, 2:] - cells[:, :2] + 1).prod(1).sum())
    kept = np.zeros(len(boxes), bool)
    heads = np.full(1 << len(boxes).bit_length(), -1, np.int64)
    _suppress(boxes, cells, float(overlap), heads, np.empty((touched, 2), np.int64), kept)
    return order[kept]


@kernel
def _suppress(
    boxes: np.ndarray, cells: np.ndarray, overlap: float, heads: np.ndarray, links: np.ndarray, kept: np.ndarray
) -> None:
    # A hash table from cell to the kept boxes there: `heads` starts each chain of `links`, which are (box, next).
    mask, stride, used = len(heads) - 1, 2654435761, 0
    for box in range(len(boxes)):
        x, y, width, height = boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3]
        free = True
        for row in range(cells[box, 1], cells[box, 3] + 1):
            for column in range(cells[box, 0], cells[box, 2] + 1):
                link = heads[(row * stride + column) & mask]
                while free and link >= 0:
                    other, link = links[link, 0], links[link, 1]
                    wide = min(x + width, boxes[other, 0] + boxes[other, 2]) - max(x, boxes[other, 0])
                    tall = min(y + height, boxes[other, 1] + boxes[other, 3]) - max(y, boxes[other, 1])
                    smaller = min(width * height, boxes[other, 2] * boxes[other, 3])
                    free = wide <= 0 or tall <= 0 or wide * tall <= overlap * smaller
        if free:
            kept[box] = True
            for row in range(cells[box, 1], cells[box, 3] + 1):
                for column in range(cells[box, 0], cells[box, 2] + 1):
                    slot = (row * stride + column) & mask
                    links[used, 0], links[used, 1] = box, heads[slot]
                    heads[slot] = used
                    used += 1

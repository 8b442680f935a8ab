"""An image of one line of writing: its ink, its slices, and the windows on its symbols."""

import numpy as np

from neuronet.reference.scenes.windows import CENTRE, SIZE, Levels, upright_poses
from neuronet.vision.pyramid import pyramid, scale_range

_FAINT = 20  # grey levels: a smaller difference from the paper is not ink
_INKED = 0.01  # the share of the pixels that is taken for full ink
_TEXTURE = 0.25  # of full ink: what is fainter is taken for a pattern on the paper
_FILL = 0.82  # of the window's height, by a symbol's
_STEP = 0.2  # between slices, in widths of their windows
_LOWEST = 24  # rows of the last level


def ink(image: np.ndarray) -> np.ndarray:
    """Paper as 0 and full ink as 255, whichever of them is the darker. An image with no ink gives only zeros."""
    counts = np.cumsum(np.bincount(image.ravel(), minlength=256))
    for share in (_INKED, 0):  # a small mark on a large sheet has only its extreme to go by
        dark, paper, light = np.searchsorted(counts, np.maximum(np.array([share, 0.5, 1 - share]) * image.size, 1))
        if abs(full := (light if light - paper > paper - dark else dark) - paper) >= _FAINT:
            strengths = ((np.arange(256) - paper) / full - _TEXTURE) / (1 - _TEXTURE)
            return np.rint(255 * strengths.clip(0, 1)).astype(np.uint8)[image]
    return np.zeros_like(image)


def levels_of(inked: np.ndarray) -> Levels:
    levels = [each.copy() for each in pyramid(inked, scale_range(1, min(_LOWEST / len(inked), 1), 1.4))]
    for level in levels:  # the rim repeats beyond the border, where there should be only paper
        level[[0, -1]] = level[:, [0, -1]] = 0
    return Levels(inked.shape, levels)


def ink_in(inked: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ink in each box (x, y, width, height), and in all the rows of its columns."""
    sums = np.pad(inked, [(1, 0), (1, 0)]).cumsum(axis=0, dtype=np.int64).cumsum(axis=1)
    corners = np.rint(np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])).clip(0, inked.shape[::-1] * 2)
    left, top, right, bottom = corners.astype(np.intp).T
    inside = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return inside, sums[-1, right] - sums[-1, left]


def poses_of(boxes: np.ndarray, side: int) -> np.ndarray:
    """The windows on boxes (x, y, width, height). They take half of a box's proportions, so that a 1 stays narrow."""
    width, height = np.log(boxes[:, 2:] / (_FILL * side)).T
    return upright_poses((boxes[:, :2] + boxes[:, 2:] / 2)[:, ::-1], np.column_stack([height, (height + width) / 2]))


def boxes_of(poses: np.ndarray, side: int) -> np.ndarray:
    """The inverse of `poses_of`."""
    tall, wide = poses[:, SIZE].T
    sizes = np.exp(np.column_stack([2 * wide - tall, tall])) * _FILL * side
    return np.hstack([poses[:, CENTRE][:, ::-1] - sizes / 2, sizes])


def shapes_of(poses: np.ndarray, rows: int) -> np.ndarray:
    """The row of each window and the logs of its size, in an image whose height is 1."""
    return np.column_stack([poses[:, 0] / rows, poses[:, SIZE] - np.log(rows)])


def slices(shapes: np.ndarray, image_shape: tuple[int, ...], side: int) -> np.ndarray:
    """Windows of each of the `shapes`, all along the line."""
    (rows, columns), poses = image_shape, []
    for row, sizes in zip(shapes[:, 0] * rows, shapes[:, 1:] + np.log(rows), strict=True):
        count = int(columns / max(_STEP * side * np.exp(sizes[1]), 1)) + 1
        poses.append(
            upright_poses(np.column_stack([np.full(count, row), (np.arange(count) + 0.5) * columns / count]), sizes)
        )
    return np.concatenate(poses)

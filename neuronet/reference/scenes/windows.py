"""Poses of the reference grid in an image, and the registration of what lies there (equation 8.2).

A pose is a row of five numbers: the row and column of the grid's centre, counted from the image's corner; the logs of
the image's pixels to one of the grid, down and across; and an angle.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neuronet.vision.warp import Jitter, compose, warp

CENTRE, SIZE, ANGLE = slice(0, 2), slice(2, 4), 4

# An offset of 1 is a quarter of the window, or a factor of 1.4 in size: about what scoring allows.
_SHIFT, _GROWTH = 0.25, 0.35
_BLUR = 0.1  # a level may be coarser than the window by this log


def upright_poses(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """From centres (n, 2), and the logs of their sizes in any shape that broadcasts to that."""
    return np.column_stack([centres, np.broadcast_to(sizes, centres.shape), np.zeros(len(centres))])


def offsets(poses: np.ndarray, targets: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """The four numbers that take each pose to its target, in the pose's own window. The two arrays broadcast."""
    shifts = (targets[..., CENTRE] - poses[..., CENTRE]) / (np.exp(poses[..., SIZE]) * grid * _SHIFT)
    return np.concatenate([shifts, (targets[..., SIZE] - poses[..., SIZE]) / _GROWTH], axis=-1)


def moved(poses: np.ndarray, by: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """The inverse of `offsets`."""
    centres = poses[:, CENTRE] + by[:, :2] * np.exp(poses[:, SIZE]) * grid * _SHIFT
    return np.column_stack([centres, poses[:, SIZE] + by[:, 2:] * _GROWTH, poses[:, ANGLE]])


def distinct(poses: np.ndarray, grid: tuple[int, int], cell: float) -> np.ndarray:
    """The indices, in order, of the first pose in each cell of a lattice whose side is an offset of `cell`."""
    sizes = np.rint(poses[:, SIZE] / (cell * _GROWTH))
    places = np.floor(poses[:, CENTRE] / (np.exp(sizes * cell * _GROWTH) * grid * _SHIFT * cell))
    cells = np.column_stack([places, sizes]).astype(np.int64)
    return np.sort(np.unique(cells @ (1 << 42, 1 << 20, 1 << 10, 1), return_index=True)[1])


def boxes_at(poses: np.ndarray, box: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """A box of the grid at each pose, upright. Boxes are x, y, width, height."""
    scales, middle = np.exp(poses[:, SIZE])[:, ::-1], np.divide(grid[::-1], 2)
    return np.hstack([poses[:, CENTRE][:, ::-1] + (box[:2] - middle) * scales, box[2:] * scales])


def maps_of(poses: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """The maps (n, 2, 3) from the grid's pixels to the image's."""
    (tall, wide), cos, sin = np.exp(poses[:, SIZE]).T, np.cos(poses[:, ANGLE]), np.sin(poses[:, ANGLE])
    linear = np.stack([cos * tall, -sin * wide, sin * tall, cos * wide], axis=1).reshape(-1, 2, 2)
    return np.dstack([linear, poses[:, CENTRE] - 0.5 - linear @ (np.subtract(grid, 1) / 2)])


class Levels(NamedTuple):
    """An image of some `shape` at falling sizes, so that a large window is cut without aliasing."""

    shape: tuple[int, ...]
    levels: Sequence[np.ndarray]

    @property
    def ratios(self) -> np.ndarray:
        """(levels, 2): the image's pixels to one of each level."""
        return np.divide(self.shape, [level.shape for level in self.levels])

    def windows(
        self,
        poses: np.ndarray,
        grid: tuple[int, int],
        perturbation: tuple[Jitter, np.random.Generator] | None = None,
    ) -> np.ndarray:
        """What lies at each pose, as a stack on the grid."""
        ratios, maps, bends = self.ratios, maps_of(poses, grid), None
        if perturbation is not None:
            jitter, random = perturbation
            perturbed, bends = jitter.draw(random, len(poses), grid)
            maps = compose(maps, perturbed)
        sizes = poses[:, SIZE].mean(axis=1)
        numbers = np.searchsorted(np.log(ratios[1:]).mean(axis=1), sizes + _BLUR)
        maps[:, :, 2] += 0.5
        maps /= ratios[numbers, :, None]
        maps[:, :, 2] -= 0.5
        out = np.empty((len(poses), *grid), np.uint8)
        for number in np.unique(numbers).tolist():
            here = np.flatnonzero(numbers == number)
            own = None if bends is None else bends[here]
            out[here] = warp(self.levels[number][None], maps[here], grid, np.zeros(len(here), int), own)
        return out

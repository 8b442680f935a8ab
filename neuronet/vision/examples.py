"""Training images on the reference grid, and their randomly perturbed copies."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from neuronet.vision.framing import Framing, Images
from neuronet.vision.warp import Jitter, compose, upright, warp


def learn_framing(images: Images, side: int) -> Framing:
    """A grid with the images' proportions and about the area of a square of that `side`."""
    aspect = float(np.median([image.shape[0] / image.shape[1] for image in images[:: len(images) // 500 + 1]]))
    long = min(max(aspect, 1 / aspect), 16)
    return Framing.learn(images, side if long < 1.25 else 2 * round(side * sqrt(long) / 2))


@dataclass(frozen=True, eq=False)
class Examples:
    """Training images, with the map that takes the reference grid into each."""

    images: np.ndarray
    classes: np.ndarray
    maps: np.ndarray
    grid: tuple[int, int]
    zoom: int = 1  # pixels of the images for one of the grid

    @classmethod
    def framed(cls, framing: Framing, images: Images, classes: np.ndarray, unslant: bool = False) -> Examples:
        """Centred crops."""
        stack = framing(images)
        maps = upright(stack) if unslant else np.tile(np.eye(2, 3), (len(stack), 1, 1))
        return cls(stack, classes, maps, framing.grid)

    def of_each_class(self, count: int, random: np.random.Generator) -> np.ndarray:
        """(classes, count) example numbers; a small class repeats its own."""
        members = [np.flatnonzero(self.classes == c) for c in range(self.classes.max() + 1)]
        return np.array([np.resize(random.permutation(each), count) for each in members])

    def shape(self, margin: int) -> tuple[int, int]:
        return self.grid[0] + 2 * margin, self.grid[1] + 2 * margin

    def posed(self, which: np.ndarray, poses: np.ndarray, bends: np.ndarray | None, margin: int) -> np.ndarray:
        """The grid and a margin around it, seen through each of `poses`."""
        on_grid = poses - [[0, 0, margin], [0, 0, margin]]
        bends = None if bends is None else bends * self.zoom
        return warp(self.images, compose(self.maps[which], on_grid), self.shape(margin), which, bends)

    def jittered(self, which: np.ndarray, jitter: Jitter, random: np.random.Generator, margin: int = 0) -> np.ndarray:
        return self.posed(which, *jitter.draw(random, len(which), self.shape(margin)), margin)

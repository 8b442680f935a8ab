"""What a detector is shown while it learns: objects as they lie in scenes, and windows that hold no object."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neuronet.layers.model import Model
from neuronet.vision.examples import Examples


class SceneWindows(ABC):
    margin: int  # shown around the grid, because the units at its rim look beyond it
    misplaced_share: float  # of the windows of no class
    false_share: float
    bank: np.ndarray  # windows of background

    def __init__(self, model: Model, examples: Examples, random: np.random.Generator) -> None:
        self.random = random  # for finding false detections
        self.settings, self.examples, self.shape = model.settings, examples, examples.shape(self.margin)
        self.false = np.zeros((0, *self.shape), np.uint8)  # the network's own false detections

    @abstractmethod
    def dressed(self, windows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Windows of objects, changed as a scene would change them."""

    @abstractmethod
    def scenery(self, random: np.random.Generator) -> list[np.ndarray]:
        """An image that holds no object, at the scales of a search."""

    @abstractmethod
    def centred(self, which: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """The examples that object models and tau are learned from: perturbed, but not shifted."""

    @abstractmethod
    def find_false(self, model: Model) -> None:
        """Add to `false` the windows that S selects and A likes best, where there is no such object."""

    def cut(self, images: Sequence[np.ndarray], places: np.ndarray) -> np.ndarray:
        """The windows around places (image, row, column). Edge pixels repeat beyond the border."""
        windows = np.empty((len(places), *self.shape), np.uint8)
        for index in np.unique(places[:, 0]).tolist():
            here, image = places[:, 0] == index, images[index]
            padded = np.pad(image, [(side // 2, side // 2) for side in self.shape], "edge")
            windows[here] = sliding_window_view(padded, self.shape)[places[here, 1], places[here, 2]]
        return windows

    def objects(self, which: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return self.dressed(self.examples.jittered(which, self.settings.jitter, random, self.margin), random)

    def misplaced(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Objects too far from the centre or from their size to count: A must not fire on a part or a neighbour."""
        resized = random.random(count) < 0.6
        sizes = np.exp(np.where(resized, random.choice([-1, 1], count) * random.uniform(0.45, 1.0, count), 0))
        distances = np.where(resized, random.uniform(0, 0.3, count), random.uniform(0.12, 0.4, count))
        angles = random.uniform(0, 2 * np.pi, count)
        shifts = distances[:, None] * np.column_stack([np.sin(angles), np.cos(angles)]) * self.examples.grid
        poses, bends = self.settings.jitter.draw(random, count, self.shape)
        centre = (np.array(self.shape) - 1) / 2
        poses *= sizes[:, None, None]
        poses[:, :, 2] += (1 - sizes[:, None]) * centre + shifts * np.maximum(sizes, 1)[:, None]
        which = random.integers(len(self.examples.classes), size=count)
        return self.dressed(self.examples.posed(which, poses, bends, self.margin), random)

    def background(self, count: int, random: np.random.Generator) -> np.ndarray:
        return self.bank[random.integers(len(self.bank), size=count)]

    def __call__(self, which: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The examples, shuffled with `negatives` times as many windows of no class."""
        count = round(self.settings.negatives * len(which))
        misplaced, false = int(count * self.misplaced_share), min(int(count * self.false_share), len(self.false))
        parts = [
            self.objects(which, random),
            self.misplaced(misplaced, random),
            self.false[random.choice(len(self.false), false, replace=False)],
            self.background(count - misplaced - false, random),
        ]
        order = random.permutation(len(which) + count)
        return np.concatenate(parts)[order], np.append(self.examples.classes[which], np.full(count, -1))[order]

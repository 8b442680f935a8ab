"""What a detector is shown while it learns: objects as they lie in scenes, and windows that hold no object."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from neuronet.data.clutter import add_clutter, cut_pieces
from neuronet.data.scenes import Scene, make_scene
from neuronet.layers.model import Model
from neuronet.vision.examples import Examples
from neuronet.vision.pyramid import pyramid, scale_range
from neuronet.vision.search import crop_box
from neuronet.vision.warp import Jitter, warp

MARGIN = 4  # shown around the grid, because the units at its rim look beyond it
_MADE_BACKGROUNDS = 24


class SceneWindows:
    def __init__(
        self, model: Model, examples: Examples, backgrounds: list[np.ndarray] | None, random: np.random.Generator
    ) -> None:
        self.settings, self.examples, self.shape = model.settings, examples, examples.shape(MARGIN)
        ground = model.framing.ground
        # Clutter is laid by maximum, so dark figures are inverted for it.
        self._flip = None if ground is None else np.uint8(255 * (model.framing.ink < ground))
        self._ground, self._given = ground, bool(backgrounds)
        self._labels, self._crop = np.array(model.labels), crop_box(model.framing).astype(int)
        some = random.permutation(len(examples.classes))[:2000]
        self._sources = examples.jittered(some, Jitter(), random) ^ (self._flip or np.uint8(0))
        self.backgrounds = backgrounds or [self._made_background(random) for _ in range(_MADE_BACKGROUNDS)]
        self._bank = self._cut_backgrounds(random)
        self.false = np.zeros((0, *self.shape), np.uint8)  # the network's own false detections

    def _made_background(self, random: np.random.Generator) -> np.ndarray:
        """Pieces of the examples, too small to be objects: strewn on their plain ground, or else tiled."""
        side, count = 4 * max(self.shape), len(self._sources)
        piece = int(random.integers(3, max(min(self.examples.grid) // 3, 3) + 1))
        if self._flip is not None:
            image = np.full((1, side, side), self._ground, np.uint8) ^ self._flip
            pieces = int(random.uniform(0.05, 0.5) * (side / piece) ** 2)
            add_clutter(image, self._sources, random.integers(count, size=(1, pieces)), piece, random)
            return image[0] ^ self._flip
        piece, across = min(2 * piece, *self.examples.grid), side // piece // 2
        tiles = cut_pieces(self._sources, random.integers(count, size=across**2), piece, random)
        tiles = np.where(random.random((len(tiles), 1, 1)) < 0.5, tiles, tiles[:, ::-1])
        return tiles.reshape(across, across, piece, piece).swapaxes(1, 2).reshape(across * piece, -1)

    def _cut_backgrounds(self, random: np.random.Generator, count: int = 20_000) -> np.ndarray:
        windows = []
        for image in self.backgrounds:
            levels = pyramid(image, scale_range(1, min(max(np.divide(self.shape, image.shape)), 1), 2))
            shares = np.sqrt([level.size for level in levels])
            for level, share in zip(levels, shares / shares.sum(), strict=True):
                centres = random.integers(level.shape, size=(int(share * count / len(self.backgrounds)) + 1, 2))
                windows.append(self.cut(level, centres))
        return np.concatenate(windows)

    def scenes(self, random: np.random.Generator) -> Iterator[Scene]:
        """Where to look for false detections: the backgrounds, and crowds of the objects if their ground is plain."""
        plain = self._flip is not None
        for index in random.permutation(len(self.backgrounds)) if self._given or not plain else ():
            yield Scene(self.backgrounds[index], (), np.zeros((0, 4)))
            if plain:
                yield self._crowd(random)
        for _ in range(max(len(self.examples.classes) // 32, 30) if plain else 0):
            yield self._crowd(random)

    def _crowd(self, random: np.random.Generator) -> Scene:
        assert self._flip is not None
        which, side = random.integers(len(self.examples.classes), size=8), 5 * max(self.examples.grid)
        x, y, width, height = self._crop
        crops = self.examples.jittered(which, Jitter(), random)[:, y : y + height, x : x + width] ^ self._flip
        labels, clutter = (
            self._labels[self.examples.classes[which]],
            int(random.integers(20 * self.settings.clutter + 1)),
        )
        piece, seed = max(min(height, width) // 4, 1), int(random.integers(2**31))
        scene = make_scene(crops, labels, (side, side), clutter, piece=piece, scales=(1, 1.25), seed=seed)
        ground = np.uint8(self._ground or 0) ^ self._flip
        return replace(scene, image=np.maximum(scene.image, ground) ^ self._flip)

    def cut(self, image: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """The windows around (row, column) `centres`."""
        maps = np.tile(np.eye(2, 3), (len(centres), 1, 1))
        maps[:, :, 2] = centres - np.array(self.shape) // 2
        return warp(image[None], maps, self.shape, np.zeros(len(centres), int))

    def _cluttered(self, windows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Each window with up to `clutter` pieces, if the objects lie on a plain ground."""
        if self._flip is None or not self.settings.clutter:
            return windows
        windows ^= self._flip
        sources, counts = self._sources, np.linspace(0, len(windows), self.settings.clutter + 2).astype(int)
        for count in counts[1:-1]:
            piece = max(round(min(self.examples.grid) * random.uniform(0.15, 0.28)), 1)
            add_clutter(windows[:count], sources, random.integers(len(sources), size=(count, 1)), piece, random)
        return windows ^ self._flip

    def objects(self, which: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return self._cluttered(self.examples.jittered(which, self.settings.jitter, random, MARGIN), random)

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
        return self._cluttered(self.examples.posed(which, poses, bends, MARGIN), random)

    def background(self, count: int, random: np.random.Generator) -> np.ndarray:
        return self._bank[random.integers(len(self._bank), size=count)]

    def __call__(self, which: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The examples, shuffled with `negatives` times as many windows of no class."""
        count = round(self.settings.negatives * len(which))
        false = min(count // 3, len(self.false))
        parts = [
            self.objects(which, random),
            self.misplaced(count // 2, random),
            self.false[random.choice(len(self.false), false, replace=False)],
            self.background(count - count // 2 - false, random),
        ]
        order = random.permutation(len(which) + count)
        return np.concatenate(parts)[order], np.append(self.examples.classes[which], np.full(count, -1))[order]

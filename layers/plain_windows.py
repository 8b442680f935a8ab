"""The windows for figures on a plain ground, such as digits: scenes of them are made, with clutter."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from neuronet.data.clutter import add_clutter
from neuronet.data.scenes import Scene, make_scene
from neuronet.layers.model import Model
from neuronet.layers.scene_windows import SceneWindows
from neuronet.progress import progress
from neuronet.vision.examples import Examples
from neuronet.vision.pyramid import pyramid, scale_range
from neuronet.vision.search import crop_box
from neuronet.vision.warp import Jitter

_MADE_BACKGROUNDS = 24
# The limits of one round against false detections.
_MINED_SCENES = 300
_FALSE_KEPT = 10_000


def _is_false(scene: Scene, boxes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Candidates that are neither on an object, nor near one and rightly named."""
    centres, true = (each[:, :2] + each[:, 2:] / 2 for each in (boxes, scene.boxes))
    distance = np.linalg.norm((centres[:, None] - true) / scene.boxes[:, 2:], axis=2)
    size = abs(np.log(boxes[:, 2:3] / scene.boxes[:, 2]))
    near = (distance < 0.2) & (size < 0.45) & (labels[:, None] == np.array(scene.labels, str))
    return ~(near | (distance < 0.1) & (size < 0.3)).any(axis=1)


class PlainWindows(SceneWindows):
    margin, misplaced_share, false_share = 4, 1 / 2, 1 / 3

    def __init__(
        self, model: Model, examples: Examples, backgrounds: list[np.ndarray] | None, random: np.random.Generator
    ) -> None:
        super().__init__(model, examples, random)
        ground = model.framing.ground or 0
        # Clutter is laid by maximum, so dark figures are inverted for it.
        self._flip = np.uint8(255 * (model.framing.ink < ground))
        self._ground, self._given = np.uint8(ground) ^ self._flip, backgrounds or []
        self._labels, self._crop = np.array(model.labels), crop_box(model.framing).astype(int)
        some = random.permutation(len(examples.classes))[:2000]
        self._sources = examples.jittered(some, Jitter(), random) ^ self._flip
        self._backgrounds = self._given or [self._made_background(random) for _ in range(_MADE_BACKGROUNDS)]
        self.bank = self._cut(self._backgrounds, random)

    def _made_background(self, random: np.random.Generator) -> np.ndarray:
        """Pieces of the examples, too small to be objects, strewn on their ground."""
        side = 4 * max(self.shape)
        piece = int(random.integers(3, max(min(self.examples.grid) // 3, 3) + 1))
        image = np.full((1, side, side), self._ground, np.uint8)
        pieces = int(random.uniform(0.05, 0.5) * (side / piece) ** 2)
        add_clutter(image, self._sources, random.integers(len(self._sources), size=(1, pieces)), piece, random)
        return image[0] ^ self._flip

    def _cut(self, backgrounds: list[np.ndarray], random: np.random.Generator, count: int = 20_000) -> np.ndarray:
        windows = []
        for image in backgrounds:
            levels = pyramid(image, scale_range(1, min(max(np.divide(self.shape, image.shape)), 1), 2))
            shares = np.sqrt([level.size for level in levels])
            for level, share in zip(levels, shares / shares.sum(), strict=True):
                centres = random.integers(level.shape, size=(int(share * count / len(backgrounds)) + 1, 2))
                windows.append(self.cut([level], np.insert(centres, 0, 0, axis=1)))
        return np.concatenate(windows)

    def _scenes(self, random: np.random.Generator) -> Iterator[Scene]:
        """Where to look for false detections: the backgrounds, and crowds of the objects."""
        for index in random.permutation(len(self._given)) if self._given else ():
            yield Scene(self._given[index], (), np.zeros((0, 4)))
            yield self._crowd(random)
        for _ in range(max(len(self.examples.classes) // 32, 30)):
            yield self._crowd(random)

    def _crowd(self, random: np.random.Generator) -> Scene:
        which, side = random.integers(len(self.examples.classes), size=8), 5 * max(self.examples.grid)
        x, y, width, height = self._crop
        crops = self.examples.jittered(which, Jitter(), random)[:, y : y + height, x : x + width] ^ self._flip
        labels = self._labels[self.examples.classes[which]]
        clutter = int(random.integers(20 * self.settings.clutter + 1))
        piece, seed = max(min(height, width) // 4, 1), int(random.integers(2**31))
        scene = make_scene(crops, labels, (side, side), clutter, piece=piece, scales=(1, 1.25), seed=seed)
        return replace(scene, image=np.maximum(scene.image, self._ground) ^ self._flip)

    def scenery(self, random: np.random.Generator) -> list[np.ndarray]:
        return pyramid(self._backgrounds[random.integers(len(self._backgrounds))], scale_range(1, 0.5, 1.2))

    def centred(self, which: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return self.examples.jittered(which, replace(self.settings.jitter, shift=0), random, self.margin)

    def dressed(self, windows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Each window with up to `clutter` pieces."""
        windows ^= self._flip
        sources, counts = self._sources, np.linspace(0, len(windows), self.settings.clutter + 2).astype(int)
        for count in counts[1:-1]:
            piece = max(round(min(self.examples.grid) * random.uniform(0.15, 0.28)), 1)
            add_clutter(windows[:count], sources, random.integers(len(sources), size=(count, 1)), piece, random)
        return windows ^ self._flip

    def find_false(self, model: Model) -> None:
        found, scores, gated, random = [], [], 0, self.random
        turns = progress(range(_MINED_SCENES), "Finding false detections")
        for _, scene in zip(turns, self._scenes(random), strict=False):
            scan = model.scan(scene.image)
            places, named = model.search(scan.levels, random.permutation(model.cues)[:4].tolist())
            false = np.flatnonzero(_is_false(scene, scan.boxes(places), named.labels))
            best = false[np.argsort(-named.scores[false], kind="stable")[: len(places) // 5 + 1]]
            best = best[np.argsort(places[best, 0], kind="stable")]
            found.append(self.cut(scan.levels, places[best]))
            scores.append(named.scores[best])
            gated += len(places)
            if gated > self.settings.searched:
                break
        worst = np.argsort(-np.concatenate(scores), kind="stable")[:_FALSE_KEPT]
        self.false = np.concatenate([self.false, np.concatenate(found)[worst]])

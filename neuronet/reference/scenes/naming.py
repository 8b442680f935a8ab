"""From rough poses to named objects: trees move each window onto its object, and other trees classify it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from neuronet.errors import DataError
from neuronet.reference.scenes.settings import Naming
from neuronet.reference.scenes.sight import Sight
from neuronet.reference.scenes.windows import Levels, distinct, moved
from neuronet.reference.trees import Forest

PLACES = 16  # the classes of offset that a locating tree tells apart

# A second look is the window itself, moved a little each way, and a little larger and smaller.
_STEPS = 0.2 * np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1]])
_GLANCES = np.vstack([np.zeros(4), _STEPS, -_STEPS])


@dataclass(frozen=True, eq=False)
class Locator:
    """Trees whose leaves say whether an object is near, and where."""

    settings: Naming
    grid: tuple[int, int]
    sight: Sight
    forest: Forest
    leaves: np.ndarray  # (5, leaves): the share of its windows that were near an object; that times their offset

    def _sums(self, rows: np.ndarray) -> np.ndarray:
        reached = self.forest.leaves(rows).T.astype(np.intp, order="C")
        return self.leaves.take(reached, axis=1).sum(axis=1, dtype=np.float64).T

    def __call__(self, image: Levels, poses: np.ndarray) -> np.ndarray:
        """The poses that seem to be near an object, moved onto it. Those that meet go on as one."""
        for _ in range(self.settings.moves):
            sums = self.sight.asked(self._sums, image, poses)
            passed = np.count_nonzero(sums[:, 0] > self.settings.screen * len(self.forest.roots))
            best = np.argsort(-sums[:, 0], kind="stable")[:passed]
            poses = moved(poses[best], sums[best, 1:] / sums[best, :1], self.grid)
            poses = poses[distinct(poses, self.grid, self.settings.merge)]
        return poses


@dataclass(frozen=True, eq=False)
class Namer:
    """Made by `learn_namer`. The forest's class 0 is "no object"."""

    grid: tuple[int, int]
    locator: Locator | None
    sight: Sight
    forest: Forest

    def located(self, image: Levels, poses: np.ndarray) -> np.ndarray:
        return poses if self.locator is None else self.locator(image, poses)

    def weights(self, image: Levels, poses: np.ndarray) -> np.ndarray:
        """A_N(c) of equation 9.4 for each class of object, at each pose."""
        return self.sight.asked(lambda rows: self.forest.aggregate(self.forest.leaves(rows)), image, poses)[:, 1:]

    def second_look(self, image: Levels, poses: np.ndarray) -> np.ndarray:
        """The same, averaged over a few windows around each pose."""
        around = moved(poses.repeat(len(_GLANCES), axis=0), np.tile(_GLANCES, (len(poses), 1)), self.grid)
        return self.weights(image, around).reshape(len(poses), len(_GLANCES), self.forest.class_count - 1).mean(axis=1)

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {} if self.locator is None else {"locator-leaves": self.locator.leaves}
        for name, part in (("namer", self), ("locator", self.locator)):
            if part is not None:
                own = part.forest.arrays() | {"pool": part.sight.pool.astype(np.int32)}
                arrays |= {f"{name}-{key}": each for key, each in own.items()}
        return arrays

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, np.ndarray], settings: Naming, grid: tuple[int, int], classes: int
    ) -> Namer:
        def part(name: str, count: int, coarse: bool) -> tuple[Sight, Forest]:
            own = {key.removeprefix(f"{name}-"): each for key, each in arrays.items() if key.startswith(f"{name}-")}
            sight = Sight(settings, grid, own["pool"].astype(np.int64, casting="safe"), coarse=coarse)
            return sight, Forest.from_arrays(own, count, len(sight.pool))

        locator = None
        if settings.locators:
            leaves = arrays["locator-leaves"].astype(np.float32)
            locator = Locator(settings, grid, *part("locator", PLACES + 1, settings.coarse), leaves)
            if leaves.shape != (5, len(locator.forest.sizes)) or not (abs(leaves[1:]) <= 2 * leaves[0]).all():
                raise DataError("the offsets of its locator do not fit its trees")
        return cls(grid, locator, *part("namer", classes + 1, False))

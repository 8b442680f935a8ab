"""Learning to locate and to name, from scenes with known objects and the detections in them (section 10.1)."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from neuronet.progress import progress
from neuronet.reference.scenes.naming import PLACES, Locator, Namer
from neuronet.reference.scenes.settings import Naming
from neuronet.reference.scenes.sight import Sight
from neuronet.reference.scenes.windows import Levels, moved, offsets
from neuronet.reference.trees import Forest, Growth, grow_forest
from neuronet.vision.warp import Jitter

_REPEATS = 4  # perturbed windows on each object of a scene
_SURVEYED = 400  # windows on which the pool is chosen
_GROUP = 4  # locating trees that share their classes of offset
_REACH = 1.0  # the offset within which the locator learns where an object is
_JUDGES = 12  # trees in each round but the last
_STEPS = 50  # of a progress bar


class Known(NamedTuple):
    """A training scene, with the pose and the class number of each of its objects."""

    image: Levels
    poses: np.ndarray
    classes: np.ndarray


class Sample(NamedTuple):
    """Windows as rows of predictors, with the class of the nearest object and the offset to it."""

    rows: np.ndarray
    classes: np.ndarray
    offsets: np.ndarray

    @property
    def distances(self) -> np.ndarray:
        return abs(self.offsets).max(axis=1)

    def only(self, which: np.ndarray) -> Sample:
        return Sample(*(each[which] for each in self))


def _joined(samples: list[Sample]) -> Sample:
    return Sample(*map(np.concatenate, zip(*samples, strict=True)))


class Teacher:
    """Draws windows from an endless supply of scenes. `propose` gives the rough poses that a search would."""

    def __init__(
        self,
        scenes: Iterator[Known],
        propose: Callable[[Levels], np.ndarray],
        settings: Naming,
        grid: tuple[int, int],
        random: np.random.Generator,
    ) -> None:
        self._scenes, self._propose, self.settings, self.grid, self._random = scenes, propose, settings, grid, random
        turn = settings.window_turn
        self._perturbation = Jitter(0, turn, 0, turn, turn, settings.window_bend), random

    def _sight(self, coarse: bool) -> Sight:
        sight, stacks = Sight(self.settings, self.grid, coarse=coarse), list[np.ndarray]()
        while sum(map(len, stacks)) < _SURVEYED:
            scene = next(self._scenes)
            stacks.append(sight.windows(scene.image, self._around(scene, 1, 0.3), self._perturbation))
        return sight.with_pool(np.concatenate(stacks), self.settings.pool // (2 if coarse else 1), self._random)

    def _around(self, scene: Known, repeats: int, reach: float) -> np.ndarray:
        """Poses about each object's own. Their proportions stray only if the scene's own poses have various ones."""
        poses = scene.poses.repeat(repeats, axis=0)
        by = self._random.triangular(-reach, 0, reach, (len(poses), 4))
        if (poses[:, 2] == poses[:, 3]).all():
            by[:, 3] = by[:, 2]
        return moved(poses, by, self.grid)

    def _sample(self, sight: Sight, scene: Known, poses: np.ndarray) -> Sample:
        rows = sight.rows(sight.windows(scene.image, poses, self._perturbation))
        if not len(scene.poses):
            return Sample(rows, np.zeros(len(poses), int), np.full((len(poses), 4), np.inf))
        to_each = offsets(poses[:, None], scene.poses, self.grid)
        nearest = abs(to_each).max(axis=2).argmin(axis=1)
        return Sample(rows, scene.classes[nearest], to_each[np.arange(len(poses)), nearest])

    def _gathered(self, draw: Callable[[Known], Sample], wanted: int, description: str, effort: int) -> Sample:
        """Windows from as many scenes as give that number, or as hold `effort` objects."""
        samples, count, spent = [], 0, 0
        for step in progress(range(1, _STEPS + 1), description):
            while count < wanted * step / _STEPS and spent < effort * step / _STEPS:
                samples.append(draw(scene := next(self._scenes)))
                count, spent = count + len(samples[-1].rows), spent + max(len(scene.poses), 1)
        return _joined(samples)

    def _some(self, poses: np.ndarray, scene: Known, each: int) -> np.ndarray:
        """At most so many for each object, so that a few busy scenes cannot fill a sample."""
        return self._random.permutation(poses)[: each * (len(scene.poses) or 100)]

    def locator(self, views: int) -> Locator:
        sight = self._sight(self.settings.coarse)

        def draw(scene: Known) -> Sample:
            poses = self._some(self._propose(scene.image), scene, 8), self._around(scene, 5, 1.3)
            return self._sample(sight, scene, np.concatenate([*poses, self._around(scene, 3, 0.5)]))

        sample, groups = self._gathered(draw, views, "Learning to locate", views), []
        near = sample.distances < _REACH
        for first in range(0, self.settings.locators, _GROUP):
            # Entropy needs classes, so each offset is taken as the nearest of a few random ones.
            places, classes = self._random.choice(sample.offsets[near], PLACES), np.zeros(len(near), int)
            classes[near] = 1 + (
                (places**2).sum(axis=1) - 2 * np.einsum("nk,pk->np", sample.offsets[near], places)
            ).argmin(1)
            growth = Growth(min(_GROUP, self.settings.locators - first), self.settings.queries, second=4, kept=1)
            groups.append(replace(self._grown(sight, sample.rows, classes, growth), class_count=PLACES + 1))
        forest = Forest.joined(groups)
        leaves, values = forest.leaves(sample.rows), np.column_stack([near, np.where(near[:, None], sample.offsets, 0)])
        sums = [np.bincount(leaves.ravel(), each.repeat(leaves.shape[1])) for each in values.T]
        means = np.array(sums) / np.bincount(leaves.ravel())
        return Locator(self.settings, self.grid, sight, forest, means.astype(np.float32))

    def _grown(self, sight: Sight, rows: np.ndarray, classes: np.ndarray, growth: Growth) -> Forest:
        seed, features = int(self._random.integers(2**31)), len(sight.pool)
        return grow_forest(rows, classes, growth, features=features, seed=seed)

    def namer(self, locator: Locator | None, views: int, classes: int) -> Namer:
        s, sight = self.settings, self._sight(False)

        def clear(sample: Sample) -> Sample:
            return sample.only((sample.distances <= s.right) | (sample.distances > s.wrong))

        def posed(scene: Known) -> Sample:
            return clear(self._sample(sight, scene, self._around(scene, _REPEATS, s.right)))

        def detected(scene: Known, judge: Forest | None) -> Sample:
            # The locator knows its own training scenes too well, so rough and stray poses are added.
            rough = self._propose(scene.image)
            poses = self._some(locator(scene.image, rough) if locator else rough, scene, 32)
            poses = np.concatenate([poses, self._some(rough, scene, 3), self._around(scene, 4, 4 * s.wrong)])
            sample = clear(self._sample(sight, scene, poses))
            if judge is None:
                return sample
            # The worse the trees so far do on a window, the likelier it is kept.
            weights = judge.probabilities(sample.rows)[np.arange(len(sample.rows)), taught(sample)]
            return sample.only(self._random.random(len(weights)) < (1 - weights) ** 2)

        def taught(sample: Sample) -> np.ndarray:
            return np.where(sample.distances <= s.right, sample.classes + 1, 0)

        sample, forest = self._gathered(posed, views, "Gathering windows", views), None
        for turn in range(1, s.rounds + 1):
            draw, effort = partial(detected, judge=forest), views // (4 if turn > 1 else 16) + 1
            sample = _joined([sample, self._gathered(draw, views // 2, "Gathering detections", effort)])
            growth = Growth(s.trees if turn == s.rounds else min(s.trees, _JUDGES), s.queries, second=s.second)
            growth = replace(growth, boost=s.boost * (turn == s.rounds))
            forest = replace(self._grown(sight, sample.rows, taught(sample), growth), class_count=classes + 1)
        assert forest is not None
        return Namer(self.grid, locator, sight, forest)


def learn_namer(
    scenes: Iterator[Known],
    propose: Callable[[Levels], np.ndarray],
    settings: Naming,
    grid: tuple[int, int],
    classes: int,
    random: np.random.Generator,
) -> Namer:
    """The locator first, since the naming trees learn from the windows that it gives."""
    views = settings.views or int(np.clip(2000 * classes, 30_000, 150_000))
    teacher = Teacher(scenes, propose, settings, grid, random)
    return teacher.namer(teacher.locator(views * 2 // 3) if settings.locators else None, views, classes)

"""Candidate fragments: cutting them from the examples, and scoring them on a sample of both classes."""

from functools import cached_property
from math import sqrt
from typing import NamedTuple

import numpy as np

from neuronet.compiled import in_threads
from neuronet.reference.fragments.correlation import Box, Sheet, sheets
from neuronet.reference.fragments.information import select, thresholds
from neuronet.reference.fragments.settings import LONGEST, Settings

SHORTEST = 4  # side of a fragment


class Sample:
    """Windows of one size, and whether each shows the object."""

    def __init__(self, images: np.ndarray, truth: np.ndarray, softening: float) -> None:
        self.images, self.truth, self.softening = np.require(images, np.uint8, ("C", "W")), truth, softening

    def __getitem__(self, which: np.ndarray) -> Sample:
        return Sample(self.images[which], self.truth[which], self.softening)

    @cached_property
    def sheets(self) -> list[Sheet]:
        return sheets(self.images, self.softening)

    @property
    def mixed(self) -> bool:
        return bool(self.truth.any() and not self.truth.all())

    def some(self, most: int, random: np.random.Generator) -> Sample:
        """At most so many of each class."""
        sides = [np.flatnonzero(self.truth == side) for side in (True, False)]
        if max(map(len, sides)) <= most:
            return self
        return self[np.concatenate([random.permutation(each)[:most] for each in sides])]

    def correlation(self, patch: np.ndarray, box: Box) -> np.ndarray:
        return np.concatenate([sheet.correlation(patch, box) for sheet in self.sheets], axis=2)


class Candidates(NamedTuple):
    """Each has a row of `cuts` (source, top, left, height, width), and a row of `boxes` in which it is sought."""

    sources: np.ndarray
    cuts: np.ndarray
    boxes: np.ndarray

    def only(self, which: np.ndarray) -> Candidates:
        return Candidates(self.sources, self.cuts[which], self.boxes[which])

    def patch(self, number: int) -> np.ndarray:
        source, top, left, height, width = self.cuts[number]
        return self.sources[source, top : top + height, left : left + width].copy()

    def scores(self, sample: Sample) -> np.ndarray:
        """(candidates, images)."""
        return np.hstack(in_threads(lambda sheet: sheet.peaks(*self), sample.sheets))


def around(corners: np.ndarray, reaches: np.ndarray, room: np.ndarray) -> np.ndarray:
    """The boxes that reach so far from `corners`, cropped to the places from 0 to `room`."""
    first, last = np.maximum(corners - reaches, 0), np.minimum(corners + reaches, room)
    return np.concatenate([first, last - first + 1], axis=-1)


def cut(sample: Sample, count: int, top_level: bool, settings: Settings, random: np.random.Generator) -> Candidates:
    """Up to `count` different candidates of random sizes, places and sources."""
    s, shape = settings, np.array(sample.images.shape[1:])
    own, foreign = (random.permutation(np.flatnonzero(sample.truth == side))[: s.sources] for side in (True, False))
    sources = np.where(random.random(count) < s.foreign, random.choice(foreign, count), random.choice(own, count))
    if top_level:
        sizes = sqrt(shape.prod()) * random.uniform(s.smallest, s.largest, (count, 2))
    else:
        sizes = shape * random.uniform(s.smallest_part, s.largest_part, (count, 2))
    sizes = np.minimum(np.rint(sizes).clip(SHORTEST, LONGEST), shape).astype(np.int64)
    room, strides = shape - sizes, np.maximum(s.stride * sizes, 1).astype(np.int64)
    cuts = np.unique(np.column_stack([sources, random.integers(room // strides + 1) * strides, sizes]), axis=0)
    # Some fragments tell most where they were cut and others anywhere, so each draws its own reach.
    reaches = shape if s.reach is None else np.ceil(s.reach * shape * random.uniform(0.2, 1, (len(cuts), 1)))
    return Candidates(sample.images, cuts, around(cuts[:, 1:3], reaches.astype(np.int64), shape - cuts[:, 3:]))


class Picks(NamedTuple):
    """Selected candidates in order, with the threshold and the gain of each."""

    candidates: Candidates
    thresholds: np.ndarray
    gains: np.ndarray


def pick(candidates: Candidates, sample: Sample, count: int) -> Picks:
    scores, truth = candidates.scores(sample), sample.truth
    levels, informations = thresholds(scores, truth)
    # Once a fragment parts the classes fully, all gains are 0. The most informative then come first, and of those
    # the ones that part the classes widest.
    order = np.lexsort([-abs(scores[:, truth].mean(axis=1) - scores[:, ~truth].mean(axis=1)), -informations])
    order = order[informations[order] > 0]
    chosen, gains = select(scores[order] >= levels[order, None], truth, count)
    return Picks(candidates.only(order[chosen]), levels[order[chosen]], gains)

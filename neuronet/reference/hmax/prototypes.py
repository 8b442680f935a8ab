"""The prototypes of S2, their distances to the windows of C1, and the least of those, from which C2 comes."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neuronet.compiled import in_threads
from neuronet.reference.hmax.floats import LANES
from neuronet.reference.hmax.search import FROM_CELLS, measure, search, tiles_of, transformed

SIDES = (4, 8, 12, 16)  # in cells of C1


class Matches(NamedTuple):
    """For each prototype, the least squared distance, and the band, row and column of the window that has it."""

    distances: np.ndarray
    places: np.ndarray


def windows(band: np.ndarray, side: int) -> np.ndarray:
    """A view of the window about each cell, with zeros beyond the band, as (row, column, side, side, orientation)."""
    margins = (side - 1) // 2, side // 2
    return sliding_window_view(np.pad(band, (margins, margins, (0, 0))), (side, side, 4))[:, :, 0]


def cut(band: np.ndarray, side: int, random: np.random.Generator) -> np.ndarray:
    """A window at a random place within the band; along an axis that is too short for it, the middle one."""
    row, column = (
        (side - 1) // 2 + (random.integers(room + 1) if room >= 0 else room // 2)
        for room in np.subtract(band.shape[:2], side)
    )
    return windows(band, side)[row, column].copy()


class Prototypes:
    """Patches of C1. `groups` has an array (prototype, side, side, orientation) for each side; they count in order."""

    def __init__(self, groups: Sequence[np.ndarray]) -> None:
        self.groups = [np.array(group, np.float32, order="C") for group in groups]

    def __len__(self) -> int:
        return sum(map(len, self.groups))

    def __getitem__(self, number: int) -> np.ndarray:
        return [each for group in self.groups for each in group][number]

    def __reduce__(self) -> tuple[type, tuple[list[np.ndarray]]]:
        return Prototypes, (self.groups,)  # without the weights, which are three times as large

    @cached_property
    def _weights(self) -> list[np.ndarray]:
        return [transformed(group) for group in self.groups]

    def distances(self, band: np.ndarray, number: int) -> np.ndarray:
        """The squared distance from one prototype to the window about each cell of a band."""
        prototype = self[number]
        return np.array([((row - prototype) ** 2).sum(axis=(1, 2, 3)) for row in windows(band, len(prototype))])

    def matches(self, bands: Sequence[np.ndarray], threads: int | None = 1) -> Matches:
        """The nearest window of all the bands to each prototype."""
        jobs = list(zip(self.groups, self._weights, strict=True))
        found = in_threads(lambda job: _matches(*job, bands), jobs[::-1], threads)[::-1]  # the longest job first
        return Matches(*map(np.concatenate, zip(*found, strict=True)))


def _matches(group: np.ndarray, weights: np.ndarray, bands: Sequence[np.ndarray]) -> Matches:
    found = Matches(np.full(len(group), np.inf, np.float32), np.zeros((len(group), 3), np.int64))
    least, nearest = np.full((2, len(weights) * LANES), np.inf, np.float32)
    for number, band in enumerate(bands):
        cells, tiles, energies = tiles_of(band, group.shape[1], FROM_CELLS)
        search(tiles, energies, weights, least, nearest)
        measure(cells, energies.shape[1], group, nearest, number, *found)
    return found

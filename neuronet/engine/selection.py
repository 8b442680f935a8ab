"""Selections: competition within a layer, among the units whose field is above the threshold."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from neuronet.compiled import kernel
from neuronet.engine.chance import unit_lots
from neuronet.errors import require_whole


class Selection(Protocol):
    def keep(self, units: np.ndarray, fields: np.ndarray, key: int) -> np.ndarray:
        """Which of `units` stay on: sorted rows of (trial, map or module unit, row, column). `key` seeds any chance."""


def _ranks(groups: np.ndarray) -> np.ndarray:
    """For each item, how many before it are of the same group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


@dataclass(frozen=True)
class Strongest:
    """The `count` units with the largest fields; ties go by a seeded lot.

    With `one_in=n`, each run of n consecutive maps or module units gives at most one.
    """

    count: int
    one_in: int = 1

    def __post_init__(self) -> None:
        require_whole("Strongest's count", self.count, 1)
        require_whole("Strongest's one_in", self.one_in, 1)

    def keep(self, units: np.ndarray, fields: np.ndarray, key: int) -> np.ndarray:
        trial, index = units[:, :2].T
        order = np.lexsort((unit_lots(key, units), -fields))
        if self.one_in > 1:
            order = order[_ranks((trial[order] << 32) + index[order] // self.one_in) == 0]
        kept = np.zeros(len(units), bool)
        kept[order[_ranks(trial[order]) < self.count]] = True
        return kept


@dataclass(frozen=True)
class RandomSubset:
    """A seeded random `count` of the units, whatever their fields (the end of section 11.3)."""

    count: int

    def __post_init__(self) -> None:
        require_whole("RandomSubset's count", self.count, 1)

    def keep(self, units: np.ndarray, fields: np.ndarray, key: int) -> np.ndarray:
        return Strongest(self.count).keep(units, np.zeros_like(fields), key)


@dataclass(frozen=True)
class LocalMaxima:
    """The units with no larger field within `radius` rows and columns on the same map. A plateau stays whole."""

    radius: int = 1

    def __post_init__(self) -> None:
        require_whole("LocalMaxima's radius", self.radius, 0)

    def keep(self, units: np.ndarray, fields: np.ndarray, key: int) -> np.ndarray:
        return _unbeaten(units, fields, self.radius)


@kernel
def _unbeaten(units: np.ndarray, fields: np.ndarray, radius: int) -> np.ndarray:
    count = len(units)
    # One rising number for each unit, with rows and maps too far apart to see each other sideways.
    places = np.empty(count, np.int64)
    line = 0
    for i in range(count):
        same_map = i > 0 and units[i, 0] == units[i - 1, 0] and units[i, 1] == units[i - 1, 1]
        line += min(units[i, 2] - units[i - 1, 2], radius + 1) if same_map else radius + 1
        places[i] = (line << 32) + units[i, 3]
    kept = np.ones(count, np.bool_)
    for down in range(-radius, radius + 1):
        first = 0
        for i in range(count):
            if kept[i]:
                middle = places[i] + (down << 32)
                while first < count and places[first] < middle - radius:
                    first += 1
                j = first
                while j < count and places[j] <= middle + radius and kept[i]:
                    kept[i] = fields[j] <= fields[i]
                    j += 1
    return kept

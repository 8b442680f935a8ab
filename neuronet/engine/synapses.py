"""The states of the synapses of one randomly wired projection."""

from copy import copy
from threading import RLock
from typing import Any

import numpy as np

from neuronet.compiled import in_threads, kernel
from neuronet.engine.chance import coins, keyed, odds, stream
from neuronet.engine.rules import Rule
from neuronet.errors import DataError
from neuronet.limits import require_memory
from neuronet.simd import aligned_zeros, chosen, filled, store

_MOVING = RLock()  # two threads that both asked for the tiles could otherwise lose the states


class Synapses:
    """One byte for each pair of units: 0 where there is no synapse, else its state plus 1.

    `tiles[t, i, j]` is the synapse from unit i to unit 64 t + j, so an active input reaches 64 units in one cache
    line. They are made on first use.
    """

    def __init__(self, name: str, pre: int, post: int, share: float, rule: Rule | None, seed: int) -> None:
        self.name, self.pre, self.post, self.share, self.rule = name, pre, post, share, rule
        self.shape = (-(-post // 64), pre, 64)
        self.wiring_key, self.learning_key = stream(seed, f"{name} wiring"), stream(seed, f"{name} learning")
        self.presentations = 0
        self.version = 0  # rises with every change
        self.derived: dict[Any, np.ndarray] = {}  # what a back end made from the present states
        self._tiles: np.ndarray | None = None
        self._by_unit: np.ndarray | None = None

    @property
    def form(self) -> tuple[int, int, float, int]:
        """What another projection must have too, to use these states."""
        return self.pre, self.post, self.share, self.rule.top if self.rule else 0

    @property
    def tiles(self) -> np.ndarray:
        with _MOVING:
            if self._tiles is None:
                self._tiles, self._by_unit = self._as_tiles(self._by_unit), None
            return self._tiles

    def _as_tiles(self, by_unit: np.ndarray | None) -> np.ndarray:
        """Tiles of the given states, or newly wired."""
        tiles, first = self._allocate(), 1 + (self.rule.start if self.rule else 0)

        def fill(t: int) -> None:
            if by_unit is None:
                _wire(tiles[t].ravel(), self.wiring_key, t, min(64, self.post - 64 * t), odds(self.share), first)
            else:
                tiles[t] = by_unit[64 * t : 64 * t + 64].T

        in_threads(fill, range(len(tiles)))
        return tiles

    def by_unit(self) -> np.ndarray:
        """The states moved to rows of (post, pre), to change a few of one unit. `tiles` moves them back."""
        with _MOVING:
            if self._by_unit is None:
                tiles, rows = self.tiles, self._allocate().reshape(-1, self.pre)
                in_threads(lambda t: np.copyto(rows[64 * t : 64 * t + 64], tiles[t].T), range(len(tiles)))
                self._tiles, self._by_unit = None, rows
            return self._by_unit

    def _allocate(self) -> np.ndarray:
        size = self.shape[0] * self.pre * 64
        require_memory(size, f"the synapses of {self.name}")
        return aligned_zeros(size, np.uint8).reshape(self.shape)

    def read(self, post: np.ndarray, pre: np.ndarray) -> np.ndarray:
        """The stored bytes, as (post, pre)."""
        if (by_unit := self._by_unit) is not None:
            return by_unit[post[:, None], pre]
        return self.tiles[post[:, None] >> 6, pre, post[:, None] & 63]

    def restore(self, tiles: np.ndarray, presentations: int) -> None:
        """Take a copy of stored states."""
        if tiles.shape != self.shape or tiles.dtype != np.uint8 or tiles.max() > self.form[-1] + 1:
            raise DataError(f"the stored synapses of {self.name} do not fit the network")
        self._tiles, self._by_unit = self._allocate(), None
        self._tiles[:] = tiles
        self.presentations = presentations
        self.changed()

    def copy(self) -> Synapses:
        other = copy(self)
        other.take(self)
        return other

    def take(self, other: Synapses) -> None:
        """Become like another store of the same projection."""
        with _MOVING:
            if other._tiles is None and other._by_unit is None:  # still as they will be wired
                self._tiles = self._by_unit = None
            else:
                tiles = self._allocate()
                tiles[:] = other.tiles
                self._tiles, self._by_unit = tiles, None
        self.presentations = other.presentations
        self.changed()

    def cut(self, key: int, share: float) -> None:
        """Take away each synapse with this chance. Those that go at one share go at any larger one."""
        tiles = self.tiles
        in_threads(lambda t: _cut(tiles[t].ravel(), key, t, round(share * 2**16)), range(len(tiles)))
        self.changed()

    def changed(self) -> None:
        self.version += 1
        self.derived = {}


@kernel
def _wire(tile: np.ndarray, key: int, index: int, units: int, chance: int, first: int) -> None:
    real = ~np.uint64(0) >> np.uint64(64 - units)
    for i in range(len(tile) // 64):
        joined = coins(keyed(key, index), i, chance) & real
        store(tile, 64 * i, chosen(joined, filled(np.uint8(first)), filled(np.uint8(0))))


@kernel
def _cut(tile: np.ndarray, key: int, index: int, chance: int) -> None:
    for at in range(0, len(tile), 4):
        draws = keyed(keyed(key, index), at)
        for k in range(4):
            tile[at + k] *= np.int64(draws >> np.uint64(16 * k) & np.uint64(0xFFFF)) >= chance

"""Lesions and noise, as values that the builder puts on a layer or a projection."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from neuronet.engine.chance import coin_words, lots, odds, unit_lots
from neuronet.engine.synapses import Synapses
from neuronet.engine.units import Layer
from neuronet.engine.wiring import Wiring
from neuronet.limits import require_memory


def _drawn(numbers: np.ndarray, share: float) -> np.ndarray:
    """Which lots lose. Those that lose at one share lose at any larger one."""
    return numbers >> np.uint64(11) < np.uint64(round(share * 2**53))


@dataclass(frozen=True, eq=False)
class Lesion:
    """Units that stay off: a random `share` of those in the maps or module units that `among` marks."""

    name: str
    layer: Layer
    key: int
    share: float
    among: np.ndarray

    @cached_property
    def _of_module(self) -> np.ndarray:
        marked = np.flatnonzero(self.among)
        dead = np.zeros(self.layer.size, bool)
        dead[marked[np.argsort(lots(self.key, marked))[: round(self.share * len(marked))]]] = True
        return dead

    def kills(self, units: np.ndarray) -> np.ndarray:
        if not self.layer.retinotopic:
            return self._of_module[units[:, 1]]
        return self.among[units[:, 1]] & _drawn(unit_lots(self.key, units), self.share)


@dataclass(frozen=True, eq=False)
class Noise:
    """At each step, each unit's output is reversed with this chance."""

    name: str
    key: int
    chance: float


@dataclass(frozen=True, eq=False)
class Damage:
    """All the lesions and noise of one layer."""

    layer: Layer
    lesions: tuple[Lesion, ...]
    noises: tuple[Noise, ...]

    @cached_property
    def total(self) -> bool:
        return any(each.share == 1 and each.among.all() for each in self.lesions)

    def dead(self, units: np.ndarray) -> np.ndarray:
        """For rows of (trial, map or module unit, row, column)."""
        return np.logical_or.reduce([np.zeros(len(units), bool), *(each.kills(units) for each in self.lesions)])

    @cached_property
    def of_module(self) -> np.ndarray:
        """The dead among all the units of a module."""
        return self.dead(np.arange(self.layer.size)[:, None] * [0, 1, 0, 0])

    def flips(self, draws: np.ndarray, count: int) -> np.ndarray:
        """Which of `count` units the noise reverses, as (rows, words), given a random number for each row."""
        words = np.zeros((len(draws), -(-count // 64)), np.uint64)
        for noise in self.noises:
            words ^= coin_words(lots(noise.key, draws), words.shape[1], odds(noise.chance))
        words[:, -1] &= ~np.uint64(0) >> np.uint64(-count % 64)
        return words

    def flipped(self, draws: np.ndarray, extent: tuple[int, int, int]) -> np.ndarray:
        """The same in one trial, as rows of (map or module unit, row, column)."""
        count, noise = int(np.prod(extent)), max(self.noises, key=lambda each: each.chance)
        require_memory(int(count * (1.25 + 100 * noise.chance)), f"the noise of {noise.name}")
        bits = np.unpackbits(self.flips(draws, count).view(np.uint8), bitorder="little")
        return np.column_stack(np.unravel_index(np.flatnonzero(bits), extent))


@dataclass(frozen=True, eq=False)
class Cut:
    """A random `share` of the synapses from one layer to another are gone."""

    pre: str
    post: str
    key: int
    share: float


class ThinnedWiring(Wiring):
    """A fixed pattern less its cut synapses. It is the same at every location, so each is cut at all of them."""

    def __init__(self, whole: Wiring, cut: Cut) -> None:
        self.whole, self.cut, self.centred = whole, cut, whole.centred

    def taps(self, index: int, pre: Layer, post: Layer) -> tuple[Sequence[int], np.ndarray]:
        maps, offsets = self.whole.taps(index, pre, post)
        named = np.asarray(maps, np.int64) if len(offsets) == 1 else (offsets[:, 0] << 16) + offsets[:, 1]
        kept = ~_drawn(lots(self.cut.key, named + (index << 32)), self.cut.share)
        if len(offsets) == 1:
            return named[kept].tolist(), offsets
        return (maps, offsets[kept]) if kept.any() else ((), offsets)

    def fan_in(self, pre: Layer, post: Layer) -> np.ndarray | int:
        return self.whole.fan_in(pre, post)  # the most that are left

    def __repr__(self) -> str:
        return f"{self.whole!r}, thinned"


@dataclass(eq=False)
class Thinning:
    """Randomly wired synapses less the cut ones. Those stay in the store, so the lesion can be undone."""

    cuts: tuple[Cut, ...]
    _made: tuple[Synapses, int, Synapses] | None = field(default=None, repr=False)

    def of(self, whole: Synapses) -> Synapses:
        if self._made is None or self._made[:2] != (whole, whole.version):
            left = whole.copy()
            for cut in self.cuts:
                left.cut(cut.key, cut.share)
            self._made = whole, whole.version, left
        return self._made[2]

    def learned(self, whole: Synapses) -> None:
        """Put what the synapses that are left have learned into the store."""
        left = self.of(whole)
        np.copyto(whole.tiles, left.tiles, where=left.tiles > 0)
        whole.presentations = left.presentations
        whole.changed()
        self._made = whole, whole.version, left

"""Choosing the arrangements of an object model, so that their count tells the object from other windows.

Each is grown an edge at a time as in algorithm 6.4, but for how much commoner it is on the object than on the other
windows, with those that the count so far gets wrong weighted most. Windows lie along the bits of a word.
"""

import numpy as np

from neuronet.compiled import in_threads, kernel
from neuronet.simd import filled, load, ones_in, store
from neuronet.vision.sparse import Arrangement, SparseModel

_SAMPLE = 1024  # windows of either kind on which arrangements are grown
_TRIED = 96  # locations at which they are grown at a time
_PICKS = 6  # arrangements taken from one growing
_BEAM = 4  # first pairs that are grown at each location
_WEIGHT = 0.25  # the log of the factor by which a feature lowers the weight of an object, and raises any other's


def _sliced(codes: np.ndarray) -> np.ndarray:
    """(pixels, 8, words), for a multiple of 64 windows."""
    return np.stack([np.packbits(codes & 1 << e, axis=1, bitorder="little") for e in range(8)], axis=1).view(np.uint64)


class Search:
    """The state of the choice. `every` gives E, the regions R_k, and all the locations z with their B_z."""

    def __init__(self, every: SparseModel, objects: np.ndarray, complexity: int) -> None:
        self._complexity, self._edges = complexity, every.edges
        reach = sum(abs(np.concatenate(each)).max(axis=0) for each in (every.regions, every.spreads))
        centre = np.array(objects.shape[1:]) // 2
        self._padding = [(0, 0), *((side, side) for side in np.maximum(reach + 1 - centre, 0).tolist())]
        padded = np.array(objects.shape[1:]) + np.sum(self._padding[1:], axis=1)
        flat = np.array([padded[1], 1])
        self._regions = [region @ flat for region in every.regions]
        self._cells = [(spread + padded // 2) @ flat for spread in every.spreads]
        self._objects = self._codes(objects)
        self.chosen: dict[int, Arrangement] = {}  # by location

    def _codes(self, windows: np.ndarray) -> np.ndarray:
        """E as (pixels, windows) bytes, with a bit for each type of edge."""
        codes = self._edges.codes(windows.reshape(-1, windows.shape[2])).reshape(windows.shape)
        codes[:, : self._edges.border] = codes[:, -self._edges.border :] = 0  # these saw the next window
        return np.pad(codes, self._padding).reshape(len(windows), -1).T

    def _found(self, edges: np.ndarray, location: int, feature: Arrangement) -> np.ndarray:
        """Whether each window has the feature somewhere in B_z."""
        cells = self._cells[location]
        on = edges[cells, feature.edge]
        for edge, region in feature.parts:
            on &= np.bitwise_or.reduce(edges[cells[:, None] + self._regions[region], edge], axis=1)
        return np.unpackbits(np.bitwise_or.reduce(on).view(np.uint8), bitorder="little")

    def _grown(self, codes: np.ndarray, locations: list[int]) -> list[Arrangement]:
        """The best arrangement at each location, for windows of which the first half are objects."""
        edges, pixels = _sliced(codes), np.unique(np.concatenate([self._cells[z] for z in locations]))
        near = np.stack([np.bitwise_or.reduce(edges[pixels[:, None] + each], axis=1) for each in self._regions], axis=1)
        near = near.reshape(len(pixels), -1, edges.shape[2])

        def grow(z: int) -> Arrangement:
            cells = self._cells[z]
            edge, *parts = _grow(edges[cells], near, pixels.searchsorted(cells), self._complexity).tolist()
            return Arrangement(edge, tuple((part % 8, part // 8) for part in sorted(parts)))

        return in_threads(grow, locations)

    def extend(self, others: np.ndarray, count: int, random: np.random.Generator) -> None:
        """Choose until there are `count` arrangements, to tell the objects from these other windows."""
        objects = self._objects
        codes = np.hstack([objects, self._codes(others)])
        codes = np.ascontiguousarray(codes[:, : codes.shape[1] & -64])
        edges, kinds = _sliced(codes), (slice(objects.shape[1]), slice(objects.shape[1], None))
        sign = np.where(np.arange(codes.shape[1]) < objects.shape[1], 1, -1)
        counts = np.zeros(codes.shape[1], np.int64)
        for location, feature in self.chosen.items():
            counts += self._found(edges, location, feature)

        def weights() -> list[np.ndarray]:
            wrongness = [-_WEIGHT * sign[kind] * counts[kind] for kind in kinds]
            each = [np.exp(logs - logs.max()) for logs in wrongness]
            return [weight / weight.sum() for weight in each]

        while len(self.chosen) < count:
            free = [z for z in range(len(self._cells)) if z not in self.chosen]
            free = sorted(random.permutation(free)[:_TRIED].tolist())
            drawn = [random.choice(len(weight), _SAMPLE, p=weight) for weight in weights()]
            grown = self._grown(codes.take(np.sort(np.append(drawn[0], drawn[1] + objects.shape[1])), axis=1), free)
            found = np.array([self._found(edges, *each) for each in zip(free, grown, strict=True)], np.float64)
            for _ in range(min(_PICKS, count - len(self.chosen))):
                # Whole numbers sum to the same in any order, and so on any number of threads.
                gains = found @ (sign * np.rint(np.concatenate(weights()) * 2**32))
                best = int(np.where([z in self.chosen for z in free], -np.inf, gains).argmax())
                self.chosen[free[best]] = grown[best]
                counts += found[best].astype(np.int64)


@kernel
def _gains(alive: np.ndarray, near: np.ndarray, cells: np.ndarray, gains: np.ndarray) -> None:
    """For each part, the objects less the other windows that keep a centre in `alive` (cells, words) with it."""
    _, parts, words = near.shape
    flat, centres, kept = near.ravel(), alive.ravel(), np.empty(words, np.uint64)
    for part in range(parts):
        for at in range(0, words, 8):
            some = filled(np.uint64(0))
            for b in range(len(cells)):
                some = some | (load(centres, b * words + at) & load(flat, (cells[b] * parts + part) * words + at))
            store(kept, at, some)
        gain = 0
        for i in range(words // 2):
            gain += ones_in(kept[i]) - ones_in(kept[i + words // 2])
        gains[part] = gain


@kernel
def _grow(edges: np.ndarray, near: np.ndarray, cells: np.ndarray, complexity: int) -> np.ndarray:
    """The central edge, then the parts as 8 k + e. `edges` is (cells, 8, words), and `near` holds all the parts."""
    parts, words, lowest = near.shape[1], near.shape[2], -(1 << 30)
    pairs, gains, alive = (
        np.empty(8 * parts, np.int64),
        np.empty(parts, np.int64),
        np.empty((len(cells), words), np.uint64),
    )
    trial, best, most = np.empty(complexity + 1, np.int64), np.empty(complexity + 1, np.int64), lowest
    for edge in range(8):
        for b in range(len(cells)):
            for i in range(words):
                alive[b, i] = edges[b, edge, i]
        _gains(alive, near, cells, pairs[edge * parts :])
    for _ in range(_BEAM):
        pair = pairs.argmax()
        trial[0], trial[1], gain, pairs[pair] = pair // parts, pair % parts, pairs[pair], lowest
        for j in range(2, complexity + 1):
            for b in range(len(cells)):
                for i in range(words):
                    before = edges[b, trial[0], i] if j == 2 else alive[b, i]
                    alive[b, i] = before & near[cells[b], trial[j - 1], i]
            _gains(alive, near, cells, gains)
            for earlier in range(1, j):
                gains[trial[earlier]] = lowest
            trial[j] = gains.argmax()
            gain = gains[trial[j]]
        if gain > most:
            most, best, trial = gain, trial, best
    return best

"""Finding every instance of each edge arrangement in an image (item 1 of algorithm 8.1), and clustering them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neuronet.compiled import kernel
from neuronet.vision.edges import Edges
from neuronet.vision.sparse import Arrangement


def reach(offsets: np.ndarray) -> int:
    return int(np.abs(offsets).max(initial=0))


class Ragged(NamedTuple):
    """Lists of different lengths, end to end: list i is `items[starts[i] : starts[i + 1]]`."""

    items: np.ndarray
    starts: np.ndarray

    @classmethod
    def of_pairs(cls, lists: Sequence[np.ndarray | Sequence[tuple[int, int]]]) -> Ragged:
        pairs = [np.asarray(each, np.int64).reshape(-1, 2) for each in lists]
        return cls(np.concatenate([np.empty((0, 2), np.int64), *pairs]), np.cumsum([0, *map(len, pairs)]))


class EdgeMap:
    """The edges of an image, a byte a pixel, as one line with `pad` blank pixels all around the image.

    An offset of at most `pad` rows and columns is then one number, and needs no test of the border.
    """

    def __init__(self, edges: Edges, image: np.ndarray, pad: int) -> None:
        self.shape, self.pad, self.pitch = image.shape, pad, image.shape[1] + 2 * pad
        self.codes = np.zeros((image.shape[0] + 2 * pad) * self.pitch, np.uint8)
        self.inside(self.codes)[:] = edges.codes(image)

    def inside(self, line: np.ndarray) -> np.ndarray:
        """The part of such a line that is the image, as (rows, columns)."""
        return line.reshape(-1, self.pitch)[self.pad :, self.pad :][: self.shape[0], : self.shape[1]]

    def steps(self, offsets: np.ndarray) -> np.ndarray:
        return offsets[..., 0] * self.pitch + offsets[..., 1]

    def places(self, pixels: np.ndarray) -> np.ndarray:
        return self.steps(pixels + self.pad)

    def spread(self, lines: np.ndarray, radius: int) -> np.ndarray:
        """The OR over a box around each pixel."""
        for step in (1, self.pitch):
            source, lines = lines, lines.copy()
            for distance in range(step, step * radius + 1, step):
                lines[..., distance:] |= source[..., :-distance]
                lines[..., :-distance] |= source[..., distance:]
        return lines


class Features:
    """Some arrangements, in the form that the kernel reads."""

    def __init__(self, features: Sequence[Arrangement], regions: Sequence[np.ndarray], region_edges: int) -> None:
        self._centres = np.array([each.edge for each in features], np.int64)
        self._parts = Ragged.of_pairs([each.parts for each in features])
        self._regions, self._least = Ragged.of_pairs(regions), region_edges
        self.reach = reach(self._regions.items)

    def instances(self, edges: EdgeMap, cluster: int = 1) -> Ragged:
        """The places of each feature. Those in one block of side `cluster` are replaced by their mean."""
        regions = edges.steps(self._regions.items), self._regions.starts
        found = Ragged(*_instances(edges.codes, self._centres, *self._parts, *regions, self._least))
        if cluster > 1:
            _cluster(*found, edges.pitch, edges.pad, edges.shape[0] // cluster + 1, cluster)
        return found


@kernel
def _instances(
    codes: np.ndarray,
    centres: np.ndarray,
    parts: np.ndarray,
    part_starts: np.ndarray,
    regions: np.ndarray,
    region_starts: np.ndarray,
    least: int,
) -> tuple[np.ndarray, np.ndarray]:
    # Lists are filtered by writing every item and advancing only past the good ones: a branch would be unpredictable.
    # Unsigned indices spare numba's test for negative ones.
    u64 = np.uint64
    busy, count = np.empty(len(codes) + 1, np.int32), 0
    for place in range(len(codes)):
        busy[u64(count)] = place
        count += codes[place] != 0
    edges, sizes = np.empty((8, count + 1), np.int32), np.zeros(8, np.int64)
    for edge in range(8):
        size = 0
        for place in busy[:count]:
            edges[edge, u64(size)] = place
            size += codes[u64(place)] >> edge & 1
        sizes[edge] = size

    places, starts = np.empty(sizes[centres].sum(), np.int32), np.zeros(len(centres) + 1, np.int64)
    for i in range(len(centres)):
        size, alive = sizes[centres[i]], places[starts[i] :]
        for j in range(size):
            alive[j] = edges[centres[i], j]
        for part in range(part_starts[i], part_starts[i + 1]):
            bit, region = 1 << parts[part, 0], parts[part, 1]
            first, last, kept = region_starts[region], region_starts[region + 1], 0
            for j in range(size):
                place, found = alive[j], 0
                for k in range(first, last):
                    found += codes[u64(place + regions[u64(k)])] & bit
                alive[u64(kept)] = place
                kept += found >= least * bit
            size = kept
        starts[i + 1] = starts[i] + size
    return places, starts


@kernel
def _cluster(places: np.ndarray, starts: np.ndarray, pitch: int, pad: int, down: int, side: int) -> None:
    across = pitch // side + 1
    sums, blocks = np.zeros((down * across, 3), np.int64), np.empty(down * across, np.int64)
    first = 0
    for i in range(len(starts) - 1):
        used = 0
        for j in range(first, starts[i + 1]):
            row, column = divmod(places[j], pitch)
            block = (row - pad) // side * across + (column - pad) // side
            if not sums[block, 0]:
                blocks[used] = block
                used += 1
            sums[block, 0] += 1
            sums[block, 1] += row
            sums[block, 2] += column
        first, starts[i + 1] = starts[i + 1], starts[i] + used
        for j in range(used):
            count, rows, columns = sums[blocks[j], 0], sums[blocks[j], 1], sums[blocks[j], 2]
            places[starts[i] + j] = (2 * rows + count) // (2 * count) * pitch + (2 * columns + count) // (2 * count)
            sums[blocks[j], 0] = sums[blocks[j], 1] = sums[blocks[j], 2] = 0

"""Step I: the Hough transform of algorithm 8.1, and its candidate centres."""

from typing import NamedTuple

import numpy as np

from neuronet.compiled import in_threads, kernel, spans
from neuronet.data.images import load_image
from neuronet.errors import DataError, require_whole
from neuronet.reference.counting.arrangements import EdgeMap, Features, Ragged, reach
from neuronet.vision.sparse import SparseModel

TILE = 704  # the longest side that is searched at once; memory then does not grow with the image


class Tile(NamedTuple):
    """A piece `outer` of an image, which holds all that decides the results in its own part `inner`."""

    outer: tuple[slice, ...]
    inner: tuple[slice, ...]


def tiles(shape: tuple[int, ...], margin: int, block: int) -> list[Tile]:
    """Tiles whose corners are multiples of `block`, so that features cluster as they would in the whole image."""
    axes = []
    for size in shape:
        pieces = []
        for start, stop in spans(size, -(-size // -(-size // TILE))):
            first = max(start - margin, 0) // block * block
            pieces.append((slice(first, stop + margin), slice(start - first, stop - first)))
        axes.append(pieces)
    return [Tile(*zip(down, across, strict=True)) for down in axes[0] for across in axes[1]]


class Voting:
    """The votes of one sparse model."""

    def __init__(self, sparse: SparseModel, cluster: int = 1) -> None:
        self._features = Features(sparse.features, sparse.regions, sparse.region_edges)
        self._spreads, self._cluster = Ragged.of_pairs(sparse.spreads), cluster
        self._type = np.int16 if len(sparse.features) < 1 << 15 else np.int32
        self.pad = max(self._features.reach, reach(self._spreads.items))
        self.margin = sparse.edges.border + self._features.reach + reach(self._spreads.items) + cluster

    def counts(self, edges: EdgeMap) -> np.ndarray:
        counts = np.zeros(len(edges.codes), self._type)
        instances = self._features.instances(edges, self._cluster)
        _vote(*instances, edges.steps(self._spreads.items), self._spreads.starts, counts)
        return edges.inside(counts)


def count_map(sparse: SparseModel, image: np.ndarray, *, cluster: int = 1) -> np.ndarray:
    """The array C of algorithm 8.1: at each x, the number of features X_i that have an instance in x + B_i.

    With `cluster` above 1, the instances in each block of that side are first replaced by one at their mean.
    """
    require_whole("cluster", cluster, 1)
    image, voting = load_image(image), Voting(sparse, cluster)
    counts = np.empty(image.shape, np.int32)

    def count(tile: Tile) -> None:
        counts[tile.outer][tile.inner] = voting.counts(EdgeMap(sparse.edges, image[tile.outer], voting.pad))[tile.inner]

    in_threads(count, tiles(image.shape, voting.margin, cluster))
    return counts


def candidate_centres(sparse: SparseModel, counts: np.ndarray) -> np.ndarray:
    """The (row, column) of each count of at least tau with no higher one within `peak_radius`, in reading order."""
    counts = np.ascontiguousarray(counts)
    if counts.ndim != 2 or counts.dtype.kind not in "iu":
        raise DataError(f"counts must be whole numbers of shape (rows, columns), not {counts.dtype} {counts.shape}")
    places = np.flatnonzero(counts >= sparse.tau)
    if sparse.peak_radius:
        places = places[_are_peaks(counts, places, sparse.peak_radius)]
    return np.column_stack(np.unravel_index(places, counts.shape))


@kernel
def _vote(
    places: np.ndarray, starts: np.ndarray, spreads: np.ndarray, spread_starts: np.ndarray, counts: np.ndarray
) -> None:
    voted = np.zeros(len(counts), np.uint8)  # the array D
    for i in range(len(starts) - 1):
        spread = spreads[spread_starts[i] : spread_starts[i + 1]]
        for j in range(starts[i], starts[i + 1]):
            place = places[j]
            for k in range(len(spread)):
                voted[np.uint64(place - spread[k])] = 1
        for x in range(len(counts)):
            counts[x] += voted[x]
            voted[x] = 0


@kernel
def _are_peaks(counts: np.ndarray, places: np.ndarray, radius: int) -> np.ndarray:
    rows, columns = counts.shape
    peaks = np.ones(len(places), np.bool_)
    for index, place in enumerate(places):
        row, column = divmod(place, columns)
        for r in range(max(row - radius, 0), min(row + radius + 1, rows)):
            for c in range(max(column - radius, 0), min(column + radius + 1, columns)):
                peaks[index] &= counts[r, c] <= counts[row, column]
            if not peaks[index]:
                break
    return peaks

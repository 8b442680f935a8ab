"""Step II: the pose under which the most features lie where they are expected (algorithm 8.2)."""

from typing import NamedTuple

import numpy as np

from neuronet.compiled import kernel
from neuronet.reference.counting.arrangements import EdgeMap, Features, reach
from neuronet.reference.counting.settings import Settings
from neuronet.vision.regions import box
from neuronet.vision.sparse import Arrangement, SparseModel

_MOST_STEPS = 12  # of scale or of rotation, each way


class Template(NamedTuple):
    """What step II looks for: the edge model, or the features of step I again."""

    features: tuple[Arrangement, ...]
    points: np.ndarray  # z_i, as in a sparse model
    tau: int  # tau_a


def linear_maps(settings: Settings, grid: tuple[int, int]) -> np.ndarray:
    """The set A, as (n, 2, 2), from the identity outwards. A step moves the rim of the grid by about half of C."""
    radius, step = max(grid) / 2, (settings.neighbourhood + 1) / 2

    def steps(limit: float) -> np.ndarray:
        count = min(round(limit * radius / step), _MOST_STEPS)
        return np.arange(-count, count + 1) * limit / max(count, 1)

    factors = np.outer(1 + steps(settings.pose_scale), np.exp(1j * steps(settings.pose_rotation))).ravel()
    factors = factors[np.argsort(np.round(abs(factors - 1), 9), kind="stable")]
    return np.stack([factors.real, -factors.imag, factors.imag, factors.real], axis=1).reshape(-1, 2, 2)


def moved(linear: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The pixels a z for each map and point: (maps, points, 2)."""
    return np.rint(np.round(points @ linear.swapaxes(-1, -2), 6)).astype(np.int64)  # halves round alike everywhere


class Matching:
    """The search for the pose of one template. Of equal counts, the pose nearest to the identity wins."""

    def __init__(self, template: Template, sparse: SparseModel, settings: Settings, grid: tuple[int, int]) -> None:
        self.linear, self._radius = linear_maps(settings, grid), settings.neighbourhood // 2
        self._expected = moved(self.linear, template.points)
        self._shifts = _outwards(box(2 * settings.pose_shift + 1))
        # Each kind of feature has a bit in some line of bytes. The edges' own line serves for an edge model.
        plain = not any(each.parts for each in template.features)
        kinds = [Arrangement(edge) for edge in range(8)] if plain else sorted(set(template.features))
        self._features = None if plain else Features(kinds, sparse.regions, sparse.region_edges)
        numbers = {kind: number for number, kind in enumerate(kinds)}
        self._lines, self._bits = np.divmod([numbers[each] for each in template.features], 8)
        own = self._features.reach if self._features else 0
        self.pad = reach(self._expected) + settings.pose_shift + self._radius + own

    def _marks(self, edges: EdgeMap) -> np.ndarray:
        if self._features is None:
            return edges.codes[None]
        places, starts = self._features.instances(edges)
        marks = np.zeros((self._lines.max() + 1, len(edges.codes)), np.uint8)
        for kind in range(len(starts) - 1):
            marks[kind // 8, places[starts[kind] : starts[kind + 1]]] |= 1 << kind % 8
        return marks

    def best(self, edges: EdgeMap, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each candidate centre: N_a, the number of the map a, and the shift of the centre."""
        marks = edges.spread(self._marks(edges), self._radius).ravel()
        expected = edges.steps(self._expected) + self._lines * len(edges.codes)
        counts, poses, shifts = _best(marks, edges.places(centres), expected, self._bits, edges.steps(self._shifts))
        return counts, poses, self._shifts[shifts]

    def instantiation(self, edges: EdgeMap, centre: np.ndarray, pose: int) -> tuple[np.ndarray, np.ndarray]:
        """The instance nearest to each expected place, or that place itself; and which of the features were found."""
        around = centre + self._expected[pose][:, None] + _outwards(box(2 * self._radius + 1))
        present = self._marks(edges)[self._lines[:, None], edges.places(around)] >> self._bits[:, None] & 1
        return around[np.arange(len(around)), present.argmax(axis=1)], present.any(axis=1)


def _outwards(offsets: np.ndarray) -> np.ndarray:
    return offsets[np.argsort((offsets**2).sum(axis=1), kind="stable")]


@kernel
def _best(marks: np.ndarray, centres: np.ndarray, expected: np.ndarray, bits: np.ndarray, shifts: np.ndarray) -> tuple:
    best = np.zeros((3, len(centres)), np.int64)
    masks, size = (1 << bits).astype(np.uint8), len(bits)
    for index, centre in enumerate(centres):
        for pose in range(len(expected)):
            for shift in range(len(shifts)):
                place, missed, allowed = centre + shifts[shift], 0, size - best[0, index]
                for first in range(0, size, 16):  # a pose is given up once it cannot win
                    for i in range(np.uint64(first), np.uint64(min(first + 16, size))):
                        missed += (marks[np.uint64(place + expected[pose, i])] & masks[i]) == 0
                    if missed >= allowed:
                        break
                if missed < allowed:
                    best[0, index], best[1, index], best[2, index] = size - missed, pose, shift
    return best[0], best[1], best[2]

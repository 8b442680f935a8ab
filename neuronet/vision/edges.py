"""The eight oriented edges (section 5.4, equation 5.11)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from neuronet.compiled import inlined, kernel
from neuronet.errors import require_whole
from neuronet.simd import above, chosen, excess, filled, load

# The step v of each axis, as (row, column). Type t is darker along v; type t + 4 is darker against it.
STEPS = ((1, 0), (1, 1), (0, 1), (-1, 1))
DARKER_TO = ("S", "SE", "E", "NE", "N", "NW", "W", "SW")


@dataclass(frozen=True)
class Edges:
    """A function from a uint8 image to 8 binary maps.

    There is an edge between z and y = z + v when their difference exceeds `contrast` grey levels, and exceeds at
    least `tests` of the six differences between z or y and its other neighbours. The outer 2 pixels hold no edge.
    """

    tests: int = 6
    contrast: int = 7
    border: ClassVar[int] = 2

    def __post_init__(self) -> None:
        require_whole("the edges' tests", self.tests, 1, 6)
        require_whole("the edges' contrast", self.contrast, 0, 254)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """The definition, in plain NumPy: (8, rows, columns) booleans."""
        rows, columns = image.shape
        padded = np.pad(image.astype(np.int16), 2)

        def at(offset: np.ndarray) -> np.ndarray:
            return padded[2 + offset[0] :, 2 + offset[1] :][:rows, :columns]

        edges = np.zeros((8, rows, columns), bool)
        for axis, v in enumerate(np.array(STEPS)):
            w = np.array([v[1], -v[0]])
            z, y = at(0 * v), at(v)
            others = [z - at(w), z - at(-w), z - at(-v), y - at(v + w), y - at(v - w), y - at(2 * v)]
            passed = (abs(z - y) > np.abs(others)).sum(axis=0)
            present = (passed >= self.tests) & (abs(z - y) > self.contrast)
            edges[axis, 2:-2, 2:-2] = (present & (z > y))[2:-2, 2:-2]
            edges[axis + 4, 2:-2, 2:-2] = (present & (y > z))[2:-2, 2:-2]
        return edges

    def words(
        self, pixels: np.ndarray, pitch: int, start: int, stop: int, inside: int, out: np.ndarray, maps: np.ndarray
    ) -> None:
        """The same, 64 pixels a word; see `neuronet.engine.WordFunction`."""
        _edge_words(pixels, pitch, start, stop, inside, out, maps, self.tests, self.contrast)


@inlined
def _difference(a: Any, b: Any) -> Any:
    return excess(a, b) | excess(b, a)


@inlined
def _tally(passed: Any, d: Any, a: Any, b: Any) -> Any:
    return chosen(above(d, _difference(a, b)), passed + 1, passed)


@inlined
def _axis(pixels: np.ndarray, at: int, v: int, w: int, tests: int, contrast: int) -> tuple[Any, Any]:
    z, y = load(pixels, at), load(pixels, at + v)
    d = _difference(z, y)
    passed = _tally(filled(np.uint8(0)), d, z, load(pixels, at + w))
    passed = _tally(passed, d, z, load(pixels, at - w))
    passed = _tally(passed, d, z, load(pixels, at - v))
    passed = _tally(passed, d, y, load(pixels, at + v + w))
    passed = _tally(passed, d, y, load(pixels, at + v - w))
    passed = _tally(passed, d, y, load(pixels, at + v + v))
    present = above(passed, tests - 1) & above(d, contrast)
    darker = above(z, y)
    return present & darker, present & ~darker


@kernel
def _edge_words(
    pixels: np.ndarray,
    pitch: int,
    start: int,
    stop: int,
    inside: int,
    out: np.ndarray,
    maps: np.ndarray,
    tests: int,
    contrast: int,
) -> None:
    for axis in range(4):
        down, right = STEPS[axis]
        v, w = down * pitch + right, right * pitch - down
        ahead, behind = maps[axis], maps[axis + 4]
        for word in range(start, stop):
            mask = out[np.uint64(inside + word)]
            one = other = mask
            if mask:
                one, other = _axis(pixels, 64 * word, v, w, tests, contrast)
            out[np.uint64(ahead + word)] = one & mask
            out[np.uint64(behind + word)] = other & mask

"""The eight oriented edges (section 5.4, equation 5.11)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from neuronet.compiled import inlined, kernel
from neuronet.errors import require_whole
from neuronet.simd import above, above_signed, chosen, excess, filled, load, store

# The step v of each axis, as (row, column). Type t is darker along v; type t + 4 is darker against it.
STEPS = ((1, 0), (1, 1), (0, 1), (-1, 1))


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

    def codes(self, image: np.ndarray) -> np.ndarray:
        """The same, a byte a pixel: bit e is the edge of type e."""
        rows, columns = image.shape
        codes = np.zeros(image.shape, np.uint8)
        if min(rows, columns) > 2 * self.border:
            spare, count = (self.border * columns) // 64 + 3, -(-image.size // 64)
            pixels = np.zeros(64 * (count + 2 * spare), np.uint8)
            body = pixels[64 * spare :]
            body[: image.size] = image.ravel()
            out = np.full((9, spare + count), ~np.uint64(0))
            self.words(pixels, columns, spare, spare + count, 8 * out.shape[1], out.ravel(), np.arange(8) * len(out.T))
            _bytes_of_words(out, spare, body)
            codes[2:-2, 2:-2] = body[: image.size].reshape(image.shape)[2:-2, 2:-2]
        return codes


@kernel
def _bytes_of_words(words: np.ndarray, first: int, out: np.ndarray) -> None:
    for word in range(first, words.shape[1]):
        code = filled(np.uint8(0))
        for edge in range(8):
            code = chosen(words[edge, word], code | (1 << edge), code)
        store(out, 64 * (word - first), code)


@inlined
def _differences(pixels: np.ndarray, v: int, first: int, last: int, out: np.ndarray) -> None:
    """out[z - first] = |I(z + v) - I(z)| - 128: processors compare signed bytes faster."""
    for z in range(max(first, first - v), min(last, last - v), 64):
        a, b = load(pixels, z), load(pixels, z + v)
        store(out, z - first, (excess(a, b) | excess(b, a)) ^ 128)


@inlined
def _tally(passed: Any, d: Any, other: Any) -> Any:
    return chosen(above_signed(d, other), passed + 1, passed)


@inlined
def _present(along: np.ndarray, across: np.ndarray, z: int, v: int, w: int, tests: int, contrast: int) -> Any:
    d, y = load(along, z), z + v
    passed = _tally(d & 0, d, load(across, z))
    passed = _tally(passed, d, load(across, z - w))
    passed = _tally(passed, d, load(along, z - v))
    passed = _tally(passed, d, load(across, y))
    passed = _tally(passed, d, load(across, y - w))
    passed = _tally(passed, d, load(along, y))
    return above_signed(passed, tests - 1) & above_signed(d, contrast - 128)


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
    # Two axes at right angles make all their tests from the same two images of differences, a band at a time.
    band, margin = max(pitch // 2, 256), 2 * pitch + 2
    steps = (pitch, pitch + 1, 1, 1 - pitch)
    differences = np.empty((2, 64 * (min(band, max(stop - start, 0)) + 1) + 2 * margin), np.uint8)
    for begin in range(start, stop, band):
        end = min(begin + band, stop)
        first = 64 * begin - margin
        for pair in range(2):
            for k in range(2):
                _differences(pixels, steps[pair + 2 * k], first, 64 * end + margin, differences[k])
            for k in range(2):
                axis, along, across = pair + 2 * k, differences[k], differences[1 - k]
                v, w, ahead, behind = steps[axis], steps[axis ^ 2], maps[axis], maps[axis + 4]
                for word in range(begin, end):
                    z = 64 * word
                    present = _present(along, across, z - first, v, w, tests, contrast) & out[np.uint64(inside + word)]
                    darker = above(load(pixels, z), load(pixels, z + v))
                    out[np.uint64(ahead + word)] = present & darker
                    out[np.uint64(behind + word)] = present & ~darker

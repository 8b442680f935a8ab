"""Zero-mean normalized correlation of fragments with images. All sums are whole numbers, and so exact."""

from typing import NamedTuple

import numpy as np

from neuronet.compiled import kernel, spans
from neuronet.simd import aligned_zeros, filled, load, store, widened

LANES = 64
FLAT = 2  # grey levels: a fragment or a window with a smaller standard deviation correlates with nothing


class Box(NamedTuple):
    """The places that the upper left corner of a fragment may take."""

    top: int = 0
    left: int = 0
    rows: int = 1
    columns: int = 1

    def plus(self, other: "Box") -> "Box":
        """Every sum of a place in each."""
        rows, columns = self.rows + other.rows - 1, self.columns + other.columns - 1
        return Box(self.top + other.top, self.left + other.left, rows, columns)


class Sheet:
    """Images of one size with their pixels interleaved, and their integral images.

    A vector then holds one pixel of 64 training images, or 64 pixels of one scene, and one kernel serves both.
    """

    def __init__(self, stack: np.ndarray, softening: float = 0.0) -> None:
        self.count, rows, columns = stack.shape
        self.shape = rows, columns
        flat = aligned_zeros(stack.size + LANES, np.uint8)  # the last vector reads past the end
        pixels = flat[: stack.size].reshape(rows, columns, self.count)
        pixels[:] = stack.transpose(1, 2, 0)
        # These wrap around in a large scene, but their differences do not.
        integrals = np.zeros((2, rows + 1, columns + 1, self.count), np.int32)
        integrals[0, 1:, 1:] = pixels
        np.square(integrals[0], out=integrals[1])
        for axis in (1, 2):
            np.cumsum(integrals, axis, out=integrals)
        self._parts = flat, integrals.reshape(2, rows + 1, -1), columns, self.count, float(softening)

    def correlation(self, patch: np.ndarray, box: Box) -> np.ndarray:
        """The map (rows, columns, images) of a uint8 patch over a box of places."""
        self._check(np.array([patch.shape]), np.array([box]))
        out = np.empty((box.rows, box.columns * self.count), np.float32)
        _correlate(*self._parts, patch.copy(), box.top, box.left, out)
        return out.reshape(box.rows, box.columns, self.count)

    def peaks(self, sources: np.ndarray, cuts: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(candidates, images): the most that each correlates within its box.

        A row of `cuts` is the number of an image in `sources`, then top, left, height and width.
        """
        self._check(cuts[:, 3:], boxes)
        out = np.full((len(cuts), self.count), -1, np.float32)
        _peaks(*self._parts, sources, cuts, boxes, out)
        return out

    def _check(self, shapes: np.ndarray, boxes: np.ndarray) -> None:
        if (boxes[:, :2] < 0).any() or (boxes[:, :2] + boxes[:, 2:] + shapes - 1 > self.shape).any():
            raise ValueError("a fragment's window leaves the image")


def sheets(stack: np.ndarray, softening: float) -> list[Sheet]:
    return [Sheet(stack[start:stop], softening) for start, stop in spans(len(stack), LANES)]


@kernel
def _correlate(
    pixels: np.ndarray,
    integrals: np.ndarray,
    columns: int,
    count: int,
    softening: float,
    patch: np.ndarray,
    top: int,
    left: int,
    out: np.ndarray,
) -> None:
    (height, width), run = patch.shape, out.shape[1]
    area, total, squares = float(height * width), 0.0, 0.0
    for y in range(height):
        for x in range(width):
            total += patch[y, x]
            squares += float(patch[y, x]) ** 2
    # A spread is a variance times the square of the area.
    own, flat, noise = area * squares - total**2, (area * FLAT) ** 2, (area * softening) ** 2
    gain = np.float32(1 / np.sqrt(own) if own >= flat else 0)
    dots, near, far = np.empty(run + LANES, np.int32), left * count, (left + width) * count
    for row in range(out.shape[0]):
        for start in range(0, run, LANES):
            dot = filled(np.uint32(0))
            for y in range(height):
                at = (top + row + y) * columns * count + near + start
                for x in range(width):
                    dot = dot + widened(load(pixels, at + x * count), dot) * filled(np.uint32(patch[y, x]))
            store(dots, start, dot)

        upper, lower, line = top + row, top + row + height, out[row]
        a, b = integrals[0, upper, near:], integrals[0, upper, far:]
        c, d = integrals[0, lower, near:], integrals[0, lower, far:]
        aa, bb = integrals[1, upper, near:], integrals[1, upper, far:]
        cc, dd = integrals[1, lower, near:], integrals[1, lower, far:]
        for k in range(run):
            level = np.float64(np.int32(a[k] - b[k] - c[k] + d[k]))
            spread = area * np.int32(aa[k] - bb[k] - cc[k] + dd[k]) - level * level
            value = gain * np.float32(area * dots[k] - total * level) / np.sqrt(np.float32(spread + noise))
            line[k] = value if spread >= flat else np.float32(0)


@kernel
def _peaks(
    pixels: np.ndarray,
    integrals: np.ndarray,
    columns: int,
    count: int,
    softening: float,
    sources: np.ndarray,
    cuts: np.ndarray,
    boxes: np.ndarray,
    out: np.ndarray,
) -> None:
    for k in range(len(cuts)):
        patch = np.empty((cuts[k, 3], cuts[k, 4]), np.uint8)
        for y in range(cuts[k, 3]):
            for x in range(cuts[k, 4]):
                patch[y, x] = sources[cuts[k, 0], cuts[k, 1] + y, cuts[k, 2] + x]
        scores, best = np.empty((boxes[k, 2], boxes[k, 3] * count), np.float32), out[k]
        _correlate(pixels, integrals, columns, count, softening, patch, boxes[k, 0], boxes[k, 1], scores)
        for row in range(boxes[k, 2]):
            for column in range(boxes[k, 3]):
                place = scores[row, column * count :]
                for image in range(count):
                    best[image] = max(best[image], place[image])

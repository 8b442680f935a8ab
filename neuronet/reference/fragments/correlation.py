"""Zero-mean normalized correlation of fragments with images. All sums are whole numbers, and so exact."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from neuronet.compiled import kernel, spans
from neuronet.simd import aligned_zeros, filled, load, store

LANES = 64
FLAT = 2  # grey levels: a fragment or a window with a smaller standard deviation correlates with nothing


class Box(NamedTuple):
    """The places that the upper left corner of a fragment may take."""

    top: int = 0
    left: int = 0
    rows: int = 1
    columns: int = 1

    def plus(self, other: Box) -> Box:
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
        pairs = aligned_zeros(stack.size + LANES, np.uint32)  # the last vector reads past the end
        integrals = np.zeros((2, rows + 1, (columns + 1) * self.count), np.int32)
        _prepare(stack.transpose(1, 2, 0).copy().reshape(rows, -1), self.count, pairs, integrals)
        self._parts = pairs, integrals, columns, self.count, float(softening)

    def correlation(self, patch: np.ndarray, box: Box) -> np.ndarray:
        """The map (rows, columns, images) of a uint8 patch over a box of places."""
        self._check(box.top, box.left, box.top + box.rows + len(patch), box.left + box.columns + patch.shape[1])
        out = np.empty((box.rows, box.columns * self.count), np.float32)
        _correlate(*self._parts, patch.copy(), box.top, box.left, out)
        return out.reshape(box.rows, box.columns, self.count)

    def peaks(self, sources: np.ndarray, cuts: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(candidates, images): the most that each correlates within its box.

        A row of `cuts` is the number of an image in `sources`, then top, left, height and width.
        """
        ends = boxes[:, :2] + boxes[:, 2:] + cuts[:, 3:]
        self._check(*boxes[:, :2].min(axis=0, initial=0), *ends.max(axis=0, initial=0))
        out = np.full((len(cuts), self.count), -1, np.float32)
        _peaks(*self._parts, sources, cuts, boxes, out)
        return out

    def _check(self, top: int, left: int, bottom: int, right: int) -> None:
        if min(top, left) < 0 or bottom - 1 > self.shape[0] or right - 1 > self.shape[1]:  # kernels check no bounds
            raise ValueError("a fragment's window leaves the image")


def sheets(stack: np.ndarray, softening: float) -> list[Sheet]:
    return [Sheet(stack[start:stop], softening) for start, stop in spans(len(stack), LANES)]


@intrinsic
def _paired(typing: Any, first: Any, second: Any) -> Any:
    """In each lane, the product of the lower halves plus that of the upper ones: one instruction on most processors."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        halves = [builder.bitcast(each, ir.VectorType(ir.IntType(16), 2 * LANES)) for each in values]
        products = builder.mul(*(builder.sext(each, ir.VectorType(ir.IntType(32), 2 * LANES)) for each in halves))
        lanes = (first.llvm(list(range(k, 2 * LANES, 2))) for k in (0, 1))
        return builder.add(*(builder.shuffle_vector(products, products, each) for each in lanes))

    return first(first, second), emit


@kernel
def _prepare(pixels: np.ndarray, count: int, pairs: np.ndarray, integrals: np.ndarray) -> None:
    """Pair each pixel with the one below it. The integrals wrap around in a large scene; their differences do not."""
    rows, run = pixels.shape
    sums, squares = np.zeros(run + count, np.int32), np.zeros(run + count, np.int32)
    for row in range(rows):
        here, below, out = pixels[row], pixels[min(row + 1, rows - 1)], pairs[row * run :]
        next_sums, next_squares = sums[count:], squares[count:]
        for k in range(run):
            out[k] = here[k] | below[k] << 16
            next_sums[k], next_squares[k] = sums[k] + here[k], squares[k] + np.int32(here[k]) * np.int32(here[k])
        for k in range(run + count):
            integrals[0, row + 1, k] = integrals[0, row, k] + sums[k]
            integrals[1, row + 1, k] = integrals[1, row, k] + squares[k]


@kernel
def _correlate(
    pairs: np.ndarray,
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
    taps = np.zeros(((height + 1) // 2, width), np.uint32)
    for y in range(height):
        for x in range(width):
            taps[y // 2, x] |= patch[y, x] << 16 * (y % 2)
            total += patch[y, x]
            squares += float(patch[y, x]) ** 2
    # A spread is a variance times the square of the area.
    own, flat, noise = area * squares - total**2, (area * FLAT) ** 2, (area * softening) ** 2
    gain = np.float32(1 / np.sqrt(own) if own >= flat else 0)
    dots, near, far = np.empty(run + LANES, np.int32), left * count, (left + width) * count
    for row in range(out.shape[0]):
        for start in range(0, run, LANES):
            dot = filled(np.uint32(0))
            for y in range(len(taps)):
                at = (top + row + 2 * y) * columns * count + near + start
                for x in range(width):
                    dot = dot + _paired(load(pairs, at + x * count), filled(taps[y, x]))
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
    pairs: np.ndarray,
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
        _correlate(pairs, integrals, columns, count, softening, patch, boxes[k, 0], boxes[k, 1], scores)
        for row in range(boxes[k, 2]):
            for column in range(boxes[k, 3]):
                place = scores[row, column * count :]
                for image in range(count):
                    best[image] = max(best[image], place[image])

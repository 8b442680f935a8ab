"""An image at several scales."""

import math
from collections.abc import Iterable

import numpy as np

from neuronet.compiled import brief, kernel
from neuronet.errors import DataError, SettingError
from neuronet.limits import require_memory


def scale_range(largest: float, smallest: float, step: float) -> tuple[float, ...]:
    """`largest`, `largest / step`, `largest / step**2` and so on, down to `smallest`."""
    if not 0 < smallest <= largest < math.inf:
        raise SettingError(f"scales need 0 < smallest <= largest, not smallest {smallest} and largest {largest}")
    if not step > 1:
        raise SettingError(f"the step between scales must be above 1, not {step}")
    steps = math.floor(math.log(largest / smallest) / math.log(step) + 1e-9)
    return tuple(largest / step**index for index in range(steps + 1))


def pyramid(image: np.ndarray, scales: Iterable[float]) -> list[np.ndarray]:
    """The image at each of the descending `scales`, with sides of `max(1, round(side * scale))`.

    Pixel x of a level lies at `(x + 0.5) * ratio - 0.5` in the image, where `ratio` is the image's side over the
    level's. Each level is made from the one before, or from the image while that one is an enlargement. A level of
    unchanged size is the same array, not a copy.
    """
    if image.ndim != 2 or image.dtype != np.uint8 or not image.size:
        raise DataError(f"the image must be uint8 (rows, columns), not {image.dtype} {image.shape}")
    scales = list(scales)
    if not all(0 < scale < math.inf for scale in scales) or scales != sorted(scales, reverse=True):
        raise SettingError(f"scales must be positive and descending, not {scales}")
    require_memory(int(image.size * sum(scale**2 for scale in scales)), "the image's pyramid", "; lower largest_scale")
    levels = []
    source = image
    for scale in scales:
        rows, columns = (max(1, round(side * scale)) for side in image.shape)
        level = source
        while level.shape != (rows, columns):
            # Four taps cover the filter only down to half size.
            level = _resized(level, max(rows, (level.shape[0] + 1) // 2), max(columns, (level.shape[1] + 1) // 2))
        levels.append(level)
        if scale <= 1:
            source = level
    return levels


def _resized(image: np.ndarray, rows: int, columns: int) -> np.ndarray:
    source = np.ascontiguousarray(image).view()
    source.flags.writeable = False  # one compiled kernel then serves both kinds of array
    out = np.empty((rows, columns), np.uint8)
    _resize(source, *_taps(image.shape[0], rows), *_taps(image.shape[1], columns), out)
    return out


@brief
def _taps(before: int, after: int) -> tuple[np.ndarray, np.ndarray]:
    """For each new pixel, the first of four old ones and their weights (4, after), which sum to 256.

    The filter is a triangle that reaches one pixel of the coarser grid each way.
    """
    ratio, totals = before / after, np.empty(4)
    firsts, weights = np.empty(after, np.uint32), np.empty((4, after), np.uint16)
    for new in range(after):
        centre = (new + 0.5) * ratio - 0.5
        first, total, given = max(math.floor(centre) - 1, 0), 0.0, 0
        for k in range(4):
            total += max(1 - abs(first + k - centre) / max(ratio, 1), 0) * (first + k < before)
            totals[k] = total
        for k in range(4):
            share = int(np.rint(256 * totals[k] / total))
            firsts[new], weights[k, new], given = first, share - given, share
    return firsts, weights


@kernel
def _resize(
    image: np.ndarray, tops: np.ndarray, down: np.ndarray, lefts: np.ndarray, across: np.ndarray, out: np.ndarray
) -> None:
    # The casts undo numba's widening to 64 bits, and unsigned indices spare its test for negative ones.
    u16, u32, u64 = np.uint16, np.uint32, np.uint64
    height, width = image.shape
    rows, columns = out.shape
    line = np.empty(width + 3, np.uint8)  # the spare pixels have no weight
    fours = np.empty(columns, np.uint32)
    even, odd = np.empty(columns, np.uint32), np.empty(columns, np.uint32)
    for c in range(columns):
        even[c], odd[c] = across[0, c] << 16 | across[2, c], across[1, c] << 16 | across[3, c]

    for r in range(rows):
        top, last = np.int64(tops[r]), height - 1
        r0, r1, r2, r3 = u64(top), u64(min(top + 1, last)), u64(min(top + 2, last)), u64(min(top + 3, last))
        w0, w1, w2, w3 = down[0, r], down[1, r], down[2, r], down[3, r]
        for c in range(width):
            line[c] = u16(image[r0, c] * w0 + image[r1, c] * w1 + image[r2, c] * w2 + image[r3, c] * w3 + u16(128)) >> 8
        # The only scalar loop: the compiler merges these four bytes into one load.
        for c in range(columns):
            at = u64(lefts[c])
            fours[c] = line[at] | line[at + u64(1)] << 8 | line[at + u64(2)] << 16 | line[at + u64(3)] << 24
        # (a + b << 16) * (q + p << 16) has a p + b q in its upper half: two taps a multiplication.
        for c in range(columns):
            total = u32(u32(fours[c] & 0xFF00FF) * even[c] + u32(fours[c] >> 8 & 0xFF00FF) * odd[c] + u32(1 << 23))
            out[r, c] = total >> 24

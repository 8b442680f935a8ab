"""The special kernel for windows of many maps that are ANDs of a few, as the 256 pairs of F are of E and C.

Only the few are computed on the canvas. At each pixel of a window they make one word, and tables turn its bytes into
all the maps at once.
"""

from collections.abc import Sequence

import numpy as np

from neuronet.compiled import inlined, kernel
from neuronet.engine.nodes import pack
from neuronet.engine.packed.reading import or_into, transpose
from neuronet.engine.packed.writing import Frame
from neuronet.simd import aligned_zeros, filled, load, store

MOST_FACTORS = 64
MOST_MAPS = 512


def tables(factors: Sequence[Sequence[int]]) -> np.ndarray:
    """For each byte of a pixel's word and each of its values, 8 words of the maps whose factors in it are all on."""
    needs = np.array([sum(1 << factor for factor in set(each)) for each in factors], np.uint64)
    by_byte = needs.view(np.uint8).reshape(-1, 8).T[: max(map(max, factors)) // 8 + 1, None]
    allowed = np.zeros((len(by_byte), 256, MOST_MAPS), bool)
    allowed[..., : len(factors)] = by_byte & ~np.arange(256, dtype=np.uint8)[:, None] == 0
    table = aligned_zeros(allowed.size // 64, np.uint64)
    table[:] = pack(allowed.reshape(-1, MOST_MAPS)).ravel()
    return table


@inlined
def _turn(words: np.ndarray, bases: np.ndarray, bit: int, pitch: int, rows: int, square: np.ndarray) -> None:
    """`square[8 c + r]` becomes the word of the pixel r rows and c columns on from `bit`."""
    u64 = np.uint64
    shift = u64(bit & 63)
    for m in range(len(bases), 64):
        store(square, 8 * m, filled(u64(0)))
    for m in range(len(bases)):
        for r in range(rows):
            at = u64(bases[m] + (bit >> 6) + r * pitch)
            square[u64(8 * m + r)] = words[at] >> shift | words[at + u64(1)] << u64(1) << (u64(63) - shift)
    transpose(square, 0)


@kernel
def expand(
    words: np.ndarray,
    frame: Frame,
    buffers: np.ndarray,
    table: np.ndarray,
    maps: int,
    points: np.ndarray,
    region: np.ndarray,
    extent: tuple[int, int, int, int],
    areas: np.ndarray,
    lines: np.ndarray,
    out: np.ndarray,
) -> None:
    """Like `gather`, for areas of one pixel. `extent` is the top, left, height and width that a window looks at.

    `lines` has 8 words for each of those pixels, then 520 more.
    """
    pitch, cell, _, height, width, start, _, origin, stride, _, _ = frame
    top, left, tall, wide = extent
    square, pooled = lines[8 * tall * wide :], lines[8 * tall * wide + 512 :]
    bases, moves = np.empty(len(buffers), np.int64), np.empty(len(region), np.int64)
    for m in range(len(buffers)):
        bases[m] = buffers[m] * stride + origin - start * pitch
    for k in range(len(region)):
        moves[k] = 8 * ((region[k, 0] - top) * wide + region[k, 1] - left)
    for area in areas:
        y, x = area[2] + top, area[4] + left
        first_row, last_row, first, last = max(y, 0), min(y + tall, height), max(x, 0), min(x + wide, width)
        if (last_row - first_row, last - first) != (tall, wide):
            for at in range(0, 8 * tall * wide, 8):
                store(lines, at, filled(np.uint64(0)))
        for row in range(first_row, last_row, 8):
            rows = min(last_row - row, 8)
            for column in range(first, last, 64):
                _turn(words, bases, 64 * row * pitch + area[1] * cell + column, pitch, rows, square)
                for r in range(rows):
                    for c in range(min(last - column, 64)):
                        word = np.int64(square[np.uint64(8 * c + r)])
                        on = load(table, 8 * (word & 255))
                        for at in range(2048, len(table), 2048):
                            word >>= 8
                            on = on & load(table, at + 8 * (word & 255))
                        store(lines, 8 * ((row + r - y) * wide + column + c - x), on)
        result = out[area[0]]
        for z in range(len(points)):
            at, on = 8 * (points[z, 0] * wide + points[z, 1]), filled(np.uint64(0))
            for move in moves:
                on = on | load(lines, at + move)
            store(pooled, 0, on)
            or_into(result, z * maps, pooled, 0, 1, (maps + 63) >> 6)

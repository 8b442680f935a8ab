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

Pooling = tuple[np.ndarray, np.ndarray, np.ndarray]  # where each run starts, its steps, and the runs of each point


def tables(factors: Sequence[Sequence[int]]) -> np.ndarray:
    """For each byte of a pixel's word and each of its values, 8 words of the maps whose factors in it are all on."""
    needs = np.array([sum(1 << factor for factor in set(each)) for each in factors], np.uint64)
    by_byte = needs.view(np.uint8).reshape(-1, 8).T[: max(map(max, factors)) // 8 + 1, None]
    allowed = np.zeros((len(by_byte), 256, MOST_MAPS), bool)
    allowed[..., : len(factors)] = by_byte & ~np.arange(256, dtype=np.uint8)[:, None] == 0
    table = aligned_zeros(allowed.size // 64, np.uint64)
    table[:] = pack(allowed.reshape(-1, MOST_MAPS)).ravel()
    return table


def pooling(points: np.ndarray, region: np.ndarray, wide: int) -> Pooling:
    """The OR over a region in two steps: along rows and then down, if it is a box. The window is `wide` pixels."""
    flat, downs, acrosses = np.array([wide, 1]), np.unique(region[:, 0]) * wide, np.unique(region[:, 1])
    if len(downs) * len(acrosses) > len(region):
        downs, acrosses = np.zeros(1, np.int64), region @ flat
    starts, which = np.unique((points @ flat)[:, None] + downs, return_inverse=True)
    return 8 * starts, 8 * acrosses, 8 * which.reshape(len(points), -1)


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
    pools: Pooling,
    extent: tuple[int, int, int, int],
    areas: np.ndarray,
    lines: np.ndarray,
    out: np.ndarray,
) -> None:
    """Like `gather`, for areas of one pixel. `extent` is the top, left, height and width that a window looks at.

    `lines` has 8 words for each of those pixels and for each run, then 520 more.
    """
    pitch, cell, _, height, width, start, _, origin, stride, _, _ = frame
    top, left, tall, wide = extent
    starts, steps, runs_of = pools
    square, pooled, runs = lines[8 * tall * wide :], lines[8 * tall * wide + 512 :], lines[8 * tall * wide + 520 :]
    bases = np.empty(len(buffers), np.int64)
    for m in range(len(buffers)):
        bases[m] = buffers[m] * stride + origin - start * pitch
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
        for k in range(len(starts)):
            on = filled(np.uint64(0))
            for step in steps:
                on = on | load(lines, starts[k] + step)
            store(runs, 8 * k, on)
        for z in range(len(runs_of)):
            on = filled(np.uint64(0))
            for k in range(runs_of.shape[1]):
                on = on | load(runs, runs_of[z, k])
            store(pooled, 0, on)
            or_into(result, z * maps, pooled, 0, 1, (maps + 63) >> 6)

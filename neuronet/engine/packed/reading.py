"""Taking results off a canvas: lists of active units, and windows as the activity of a module."""

import numpy as np

from neuronet.compiled import brief, inlined, kernel
from neuronet.engine.packed.writing import Frame
from neuronet.simd import filled, load, ones_in, store, trailing_zeros

BLOCK = 520  # words for 8 transposed squares of 64 x 64 bits, and a cache line so that blocks fall in different sets


@brief
def find(
    words: np.ndarray, frame: Frame, trials: np.ndarray, index: int, buffers: np.ndarray, step: int, base: int
) -> tuple[np.ndarray, np.ndarray]:
    """The units of map `index` that are on in `buffers[0]`, and their fields from the digits in the other buffers."""
    pitch, cell, _, _, _, start, stop, origin, stride, _, _ = frame
    on = buffers[0] * stride + origin
    count = 0
    for i in range((stop - start) * pitch):
        count += ones_in(words[np.uint64(on + i)])
    units, values = np.empty((count, 4), np.int64), np.empty(count, np.int64)
    count = 0
    for row in range(stop - start):
        for i in range(row * pitch, (row + 1) * pitch):
            word = words[np.uint64(on + i)]
            while word:
                bit = np.int64(trailing_zeros(word))
                word &= word - np.uint64(1)
                k, column = divmod(bit + 64 * (i - row * pitch), cell)
                units[count, 0], units[count, 1] = trials[k], index
                units[count, 2], units[count, 3] = start + row, column
                value = np.int64(0)
                for place in range(1, len(buffers)):
                    value |= (np.int64(words[buffers[place] * stride + origin + i]) >> bit & 1) << (place - 1)
                values[count] = base + step * value
                count += 1
    return units, values


@inlined
def _swap(square: np.ndarray, at: int, size: int, mask: int) -> None:
    for pair in range(32):
        low = at + 8 * (pair + (pair & -size))
        a, b = load(square, low), load(square, low + 8 * size)
        moved = ((a >> size) ^ b) & mask
        store(square, low, a ^ (moved << size))
        store(square, low + 8 * size, b ^ moved)


@inlined
def transpose(square: np.ndarray, at: int) -> None:
    """Eight squares of 64 x 64 bits at once, one in each lane."""
    _swap(square, at, 32, 0x00000000FFFFFFFF)
    _swap(square, at, 16, 0x0000FFFF0000FFFF)
    _swap(square, at, 8, 0x00FF00FF00FF00FF)
    _swap(square, at, 4, 0x0F0F0F0F0F0F0F0F)
    _swap(square, at, 2, 0x3333333333333333)
    _swap(square, at, 1, 0x5555555555555555)


@inlined
def or_into(result: np.ndarray, bit: int, words: np.ndarray, first: int, step: int, count: int) -> None:
    """OR `count` words that lie `step` apart into `result`, from its bit number `bit` on."""
    target, shift, carry = bit >> 6, np.uint64(bit & 63), np.uint64(0)
    for k in range(count):
        word = words[np.uint64(first + k * step)]
        result[np.uint64(target + k)] |= word << shift | carry
        carry = word >> np.uint64(1) >> (np.uint64(63) - shift)
    if carry:
        result[target + count] |= carry


@kernel
def gather(
    words: np.ndarray,
    frame: Frame,
    buffers: np.ndarray,
    offset: tuple[int, int],
    reach: int,
    points: np.ndarray,
    span: tuple[int, int],
    areas: np.ndarray,
    turned: np.ndarray,
    out: np.ndarray,
) -> None:
    """For each area (row of `out`, image, top, bottom, left, right), OR in the window around each of its pixels.

    A window holds every map at each point. So the maps are transposed, to make the maps of a pixel a few words; this
    is done only where a window falls. Maps are empty more than `reach` columns outside the image.
    `points` are (row, column, number), by column. `span` is their first row, and the most rows that an area reaches.
    """
    pitch, cell, _, _, width, start, _, origin, stride, _, _ = frame
    maps = len(buffers)
    groups = (maps + 63) >> 6
    block_at = np.full(stride >> 3, -1, np.int64)
    free, (highest, lines) = 0, span
    # The points of one column share the union along each row of the area.
    unions, made_for, column = np.empty(lines * groups, np.uint64), np.full(lines, -1, np.int64), -1
    for area in areas:
        result = out[area[0]]
        for k in range(len(points)):
            down, across, z = points[k]
            column += k == 0 or across != points[k - 1, 1]
            for y in range(area[2], area[3]):
                at = y - area[2] + down - highest
                if made_for[at] != column:
                    made_for[at] = column
                    for group in range(groups):
                        unions[at * groups + group] = 0
                    row = 64 * (origin + (y + down + offset[0] - start) * pitch) + area[1] * cell + offset[1]
                    for x in range(max(area[4] + across, -reach), min(area[5] + across, width + reach)):
                        bit = row + x
                        block = np.uint64(bit >> 9)
                        if block_at[block] < 0:
                            block_at[block] = free
                            for group in range(groups):
                                for m in range(64):
                                    line = filled(np.uint64(0))
                                    if 64 * group + m < maps:
                                        line = load(words, buffers[64 * group + m] * stride + 8 * (bit >> 9))
                                    store(turned, free + 8 * m, line)
                                transpose(turned, free)
                                free += BLOCK
                        source = block_at[block] + 8 * (bit & 63) + (bit >> 6 & 7)
                        for group in range(groups):
                            unions[np.uint64(at * groups + group)] |= turned[np.uint64(source + group * BLOCK)]
                or_into(result, z * maps, unions, at * groups, 1, groups)

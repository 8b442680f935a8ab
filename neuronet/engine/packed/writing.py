"""Putting the sources of a circuit on a canvas: where the images lie, their pixels, and lists of active units."""

import numpy as np

from neuronet.compiled import brief, inlined, kernel
from neuronet.simd import load, store

# A patch and its layout, for kernels:
#   pitch, cell           words in a row; columns from one image to the next
#   count, height, width  of the images
#   start, stop           the rows to compute
#   origin, stride        the word of a buffer where row `start` begins; words from one buffer to the next
#   first, last           the rows of the images that are read
Frame = tuple[int, int, int, int, int, int, int, int, int, int, int]


@inlined
def _clear(words: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        words[np.uint64(i)] = 0


@kernel
def _mark_inside(words: np.ndarray, base: int, frame: Frame, border: int) -> None:
    """Set the pixels that lie at least `border` inside their image, and no others."""
    pitch, cell, count, height, width, start, _, origin, stride, first, last = frame
    _clear(words, base, base + stride)
    first, last = max(first, border), min(last, height - border)
    if first < last:
        at = base + origin + (first - start) * pitch
        for k in range(count):
            bit, end = k * cell + border, k * cell + width - border
            while bit < end:
                length = min(64 - (bit & 63), end - bit)
                words[at + (bit >> 6)] |= ~np.uint64(0) >> np.uint64(64 - length) << np.uint64(bit & 63)
                bit += length
        for row in range(1, last - first):
            for i in range(pitch):
                words[np.uint64(at + row * pitch + i)] = words[np.uint64(at + i)]


@brief
def mark_images(words: np.ndarray, frame: Frame) -> None:
    """Fill the first two buffers, which are the wires EMPTY and INSIDE."""
    _clear(words, 0, frame[8])
    _mark_inside(words, frame[8], frame, 0)


@brief
def lay_out(
    words: np.ndarray,
    buffers: np.ndarray,
    spare: int,
    pixels: np.ndarray,
    stack: np.ndarray,
    which: np.ndarray,
    frame: Frame,
    border: int,
    early: int,
) -> tuple[int, int, np.ndarray]:
    """Lay the pixels out like the bits, `early` words in, and clear what a word function will not write.

    Returns the number of words for it to compute, and its arguments `inside` and `maps`.
    """
    pitch, cell, count, height, width, start, _, origin, stride, first, last = frame
    _mark_inside(words, spare * stride, frame, border)
    at, size = origin + (first - start) * pitch if first < last else 0, (last - first) * pitch
    maps = np.empty(len(buffers), np.int64)
    for m in range(len(buffers)):
        base = buffers[m] * stride
        maps[m] = base + at - early
        _clear(words, base, base + at)
        _clear(words, base + at + size, base + stride)
    flat = stack.ravel()
    for row in range(max(first - border, 0), min(last + border, height) if first < last else 0):
        for k in range(count):
            source, target = (which[k] * height + row) * width, 64 * (early + (row - first) * pitch) + k * cell
            # What a whole vector copies too much lands between images, or is overwritten next.
            if source + width + 64 <= len(flat):
                for column in range(0, width, 64):
                    store(pixels, target + column, load(flat, source + column))
            else:
                for column in range(width):
                    pixels[target + column] = flat[source + column]
    return size, spare * stride + at - early, maps


@kernel
def scatter(words: np.ndarray, buffers: np.ndarray, units: np.ndarray, which: np.ndarray, frame: Frame) -> None:
    """Set the listed units of the trials `which`, in the buffer of their map."""
    pitch, cell, count, _, _, start, _, origin, stride, first, last = frame
    for buffer in buffers:
        if buffer >= 0:
            _clear(words, buffer * stride, (buffer + 1) * stride)
    for k in range(count):
        low, high = 0, len(units)
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if units[middle, 0] < which[k] else (low, middle)
        while low < len(units) and units[low, 0] == which[k]:
            buffer, row, bit = buffers[units[low, 1]], units[low, 2], k * cell + units[low, 3]
            if buffer >= 0 and first <= row < last:
                at = buffer * stride + origin + (row - start) * pitch + (bit >> 6)
                words[at] |= np.uint64(1) << np.uint64(bit & 63)
            low += 1

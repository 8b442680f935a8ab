"""S1, Gabor filters of 16 sizes and 4 orientations, and C1, their maxima in 8 bands."""

from functools import cache
from typing import Any

import numpy as np

from neuronet.compiled import inlined, kernel
from neuronet.reference.hmax.floats import LANES, filled, greater, item, load, magnitude, root, store

ANGLES = (0, 45, 90, 135)  # of the direction across the stripes, clockwise from the x axis
SIZES = tuple(range(7, 39, 2))
STRIDES = tuple(range(4, 12))  # of each band, which pools two sizes over a square of twice this side
_ASPECT = 0.3  # gamma


def gabors(size: int) -> np.ndarray:
    """The filters of one size, as (orientation, row, column): cut to a disc, of mean 0 and of length 1."""
    wavelength = 2 * size / (4 - 0.05 * SIZES.index(size))
    y, x = np.indices((size, size)) - size // 2
    angles = np.radians(ANGLES)[:, None, None]
    across, along = x * np.cos(angles) + y * np.sin(angles), y * np.cos(angles) - x * np.sin(angles)
    envelope = np.exp(-(across**2 + (_ASPECT * along) ** 2) / (2 * (0.8 * wavelength) ** 2))
    filters = envelope * np.cos(2 * np.pi * across / wavelength) * (np.hypot(x, y) <= size / 2)
    filters -= filters.mean(axis=(1, 2), keepdims=True)
    return filters / np.linalg.norm(filters, axis=(1, 2), keepdims=True)


@cache
def _quadrants(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What the kernel needs of a size: a quarter of the disc, the length of its rows, and the value outside it.

    The filters at 0 and 90 degrees are even in x and in y. The diagonal ones are the sum and the difference of an even
    filter and an odd one. So pixels are added or subtracted in fours before they are multiplied.
    """
    upright, falling, level, rising = gabors(size)
    parts, half = np.stack([upright, level, (falling + rising) / 2, (falling - rising) / 2], axis=-1), size // 2
    taps = parts[half:, half:] - parts[0, 0]
    taps[0] /= 2  # folding counts the middle row and column twice
    taps[:, 0] /= 2
    lengths = (np.hypot(*np.indices(taps.shape[:2])) <= size / 2).sum(axis=1)
    return taps.astype(np.float32), lengths, parts[0, 0].astype(np.float32)


@inlined
def _raise(array: np.ndarray, index: int, vector: Any) -> None:
    store(array, index, greater(load(array, index), vector))


@kernel
def _filter(
    image: np.ndarray,
    columns: int,
    taps: np.ndarray,
    lengths: np.ndarray,
    outside: np.ndarray,
    stride: int,
    work: np.ndarray,
    out: np.ndarray,
) -> None:
    """Raise row y // stride of `out`, as (row, orientation, column), to S1 wherever the filter lies in the image."""
    (rows, pitch), half = image.shape, len(taps) - 1
    odd, sums, squares, inside = (half + 1) * pitch, (2 * half + 2) * pitch, (2 * half + 3) * pitch, work[-1]
    for x in range(pitch):
        inside[x] = x < columns - half
    for y in range(half, rows - half):
        for x in range(0, pitch, LANES):
            middle = load(image, y * pitch + x)
            total, energy = middle * -1, middle * middle * -1
            for dy in range(half + 1):
                below, above = load(image, (y + dy) * pitch + x), load(image, (y - dy) * pitch + x)
                store(work, dy * pitch + x, below + above)
                store(work, odd + dy * pitch + x, below - above)
                total += below + above
                energy += below * below + above * above
            store(work, sums + x, total)
            store(work, squares + x, energy)

        for x in range(half, columns - half, LANES):
            total = energy = difference = filled(0)
            for column in range(x - half, x + half + 1):
                total += load(work, sums + column)
                energy += load(work, squares + column)
            upright, level, mean = total * outside[0], total * outside[1], total * outside[2]
            for dy in range(half + 1):
                at = dy * pitch + x
                for dx in range(lengths[dy]):
                    tap, four = 4 * (dy * (half + 1) + dx), load(work, at + dx) + load(work, at - dx)
                    upright += four * item(taps, tap)
                    level += four * item(taps, tap + 1)
                    mean += four * item(taps, tap + 2)
                    difference += (load(work, odd + at + dx) - load(work, odd + at - dx)) * item(taps, tap + 3)
            gain = load(inside, x) / root(greater(energy, filled(1)))
            at = y // stride * 4 * pitch + x
            _raise(out, at, magnitude(upright) * gain)
            _raise(out, at + pitch, magnitude(mean + difference) * gain)
            _raise(out, at + 2 * pitch, magnitude(level) * gain)
            _raise(out, at + 3 * pitch, magnitude(mean - difference) * gain)


def _maxima(image: np.ndarray, sizes: tuple[int, ...], stride: int) -> np.ndarray:
    """The greatest S1 over some sizes and each `stride` rows, as (row, orientation, column)."""
    rows, columns = image.shape
    pitch = (columns // LANES + 2) * LANES  # so that the last vector of a row stays within it
    pixels, out = np.zeros((rows, pitch), np.float32), np.zeros((-(-rows // stride), 4, pitch), np.float32)
    pixels[:, :columns] = image
    for size in sizes:
        _filter(pixels, columns, *_quadrants(size), stride, np.empty((size + 4, pitch), np.float32), out)
    return out[..., :columns]


def s1(image: np.ndarray, size: int) -> np.ndarray:
    """|filter . window| / |window| as (row, column, orientation), and 0 where the window overhangs the image."""
    return _maxima(image, (size,), 1).transpose(0, 2, 1)


@kernel
def _pool(strips: np.ndarray, stride: int) -> np.ndarray:
    """A square of C1 is two strips high and `2 * stride` wide, less what overhangs."""
    rows, _, columns = strips.shape
    out = np.zeros((rows, -(-columns // stride), 4), np.float32)
    for row in range(rows):
        for cell in range(out.shape[1]):
            for angle in range(4):
                most = np.float32(0)
                for x in range(cell * stride, min((cell + 1) * stride, columns)):
                    most = max(most, strips[row, angle, x])
                for y in (max(row - 1, 0), row):
                    for x in (max(cell - 1, 0), cell):
                        out[y, x, angle] = max(out[y, x, angle], most)
    return out


def c1(image: np.ndarray, band: int) -> np.ndarray:
    """One band, numbered from 0, as (row, column, orientation). The square of cell (i, j) starts at stride * (i, j)."""
    return _pool(_maxima(image, SIZES[2 * band : 2 * band + 2], STRIDES[band]), STRIDES[band])

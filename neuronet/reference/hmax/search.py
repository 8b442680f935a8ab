"""The window of C1 that is nearest to each prototype: S2 and C2 in one kernel, which stores no map of S2.

|X - P|^2 = |X|^2 - 2 X.P + |P|^2, and nearly all the work is X.P. A prototype is cut into blocks of 4x4 cells, and a
block meets a tile of 4x4 windows by Winograd's minimal filtering: 49 products in place of 256. The blocks and the
orientations are summed before the transform is undone. That finds the window; its distance is then summed directly.
"""

from typing import Any

import numpy as np

from neuronet.compiled import inlined, kernel
from neuronet.reference.hmax.floats import LANES, filled, if_less, item, load, store
from neuronet.simd import aligned_zeros

# A block and a tile are polynomials, multiplied by their values at these points. `_four` has the same points.
_POWERS = np.vander([0, 1, -1, 2, -2, 0.5, -0.5], increasing=True)
FROM_CELLS = np.linalg.inv(_POWERS).T.astype(np.float32, order="C")
_AT_ONCE = 6  # tiles, whose sums fill 12 of AVX2's 16 registers


def transformed(prototypes: np.ndarray) -> np.ndarray:
    """-2 P at the points, as (group, point, block row, block column, orientation, prototype of the group)."""
    count, blocks = len(prototypes), prototypes.shape[1] // 4
    whole = np.concatenate([prototypes, prototypes[:1].repeat(-count % LANES, axis=0)])
    cut, powers = whole.reshape(-1, LANES, blocks, 4, blocks, 4, 4), _POWERS[:, :4]
    values = np.einsum("ay,bx,gpiyjxo->gabijop", -2 * powers, powers, cut, optimize=True)
    weights = aligned_zeros(values.size, np.float32).reshape(values.shape)
    weights[...] = values
    return weights.reshape(len(values), 49, blocks, blocks, 4, LANES)


@inlined
def _combine(
    matrix: np.ndarray, source: np.ndarray, start: int, step: int, target: np.ndarray, first: int, gap: int
) -> None:
    """Seven vectors of `target` from seven of `source`."""
    for row in range(7):
        total = filled(0)
        for k in range(7):
            total += load(source, start + k * step) * item(matrix, 7 * row + k)
        store(target, first + row * gap, total)


@inlined
def _four(array: np.ndarray, at: int, step: int) -> tuple[Any, ...]:
    """Four neighbouring outputs from their values at the seven points."""
    a, b, c = load(array, at + step), load(array, at + 3 * step), load(array, at + 5 * step)
    minus_a, minus_b, minus_c = load(array, at + 2 * step), load(array, at + 4 * step), load(array, at + 6 * step)
    a, b, c, odd_a, odd_b, odd_c = a + minus_a, b + minus_b, c + minus_c, a - minus_a, b - minus_b, c - minus_c
    return (
        load(array, at) + a + b + c,
        odd_a + odd_b * 2 + odd_c * 0.5,
        a + b * 4 + c * 0.25,
        odd_a + odd_b * 8 + odd_c * 0.125,
    )


@kernel
def tiles_of(band: np.ndarray, side: int, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What the search needs of a band: its cells among zeros, their tiles at the points, and |X|^2 of each window."""
    rows, columns, _ = band.shape
    down, across, before = (rows + side + 3) // 4 - 1, (columns + side + 3) // 4 - 1, (side - 1) // 2
    cells = np.zeros((4 * down + 4, 4 * across + 8, 4), np.float32)
    integral = np.zeros((len(cells) + 1, cells.shape[1] + 1))
    for y in range(len(cells)):
        energy = 0.0
        for x in range(cells.shape[1]):
            if before <= y < before + rows and before <= x < before + columns:
                for angle in range(4):
                    cells[y, x, angle] = band[y - before, x - before, angle]
                    energy += np.float64(cells[y, x, angle]) ** 2
            integral[y + 1, x + 1] = integral[y, x + 1] + energy

    energies = np.empty(((rows + 3) // 4, (columns + 3) // 4, 4, 4), np.float32)
    for y in range(4 * len(energies)):
        for x in range(4 * energies.shape[1]):
            energy = integral[y + side, x + side] - integral[y, x + side] - integral[y + side, x] + integral[y, x]
            energies[y // 4, x // 4, y % 4, x % 4] = energy if y < rows and x < columns else np.inf

    # Only the first cell of each vector is wanted; the next tiles overwrite the other three.
    tiles, pitch = np.empty((down, 49, across + 3, 4), np.float32), cells[0].size
    lines, point = np.empty((7, pitch), np.float32), tiles[0, 0].size
    for i in range(down):
        for x in range(0, pitch, LANES):
            _combine(matrix, cells, 4 * i * pitch + x, pitch, lines, x, pitch)
        for a in range(7):
            for j in range(across):
                _combine(matrix, lines, a * pitch + 16 * j, 4, tiles, (49 * i + 7 * a) * point + 4 * j, point)
    return cells, tiles, energies


@inlined
def _multiply(tiles: np.ndarray, starts: np.ndarray, weights: np.ndarray, at: int, products: np.ndarray) -> None:
    """The products of six tiles with a group of prototypes at each point, summed over blocks and orientations."""
    blocks, point = weights.shape[2], 4 * tiles.shape[2]
    s0, s1, s2, s3, s4, s5 = starts[0], starts[1], starts[2], starts[3], starts[4], starts[5]
    for p in range(49):
        t0 = t1 = t2 = t3 = t4 = t5 = filled(0)
        for i in range(blocks):
            for first in range((49 * i + p) * point, (49 * i + p) * point + 4 * blocks, 4):
                for angle in range(4):
                    k, weight = first + angle, load(weights, at)
                    t0 += weight * item(tiles, s0 + k)
                    t1 += weight * item(tiles, s1 + k)
                    t2 += weight * item(tiles, s2 + k)
                    t3 += weight * item(tiles, s3 + k)
                    t4 += weight * item(tiles, s4 + k)
                    t5 += weight * item(tiles, s5 + k)
                    at += LANES
        store(products, p * LANES, t0)
        store(products, (49 + p) * LANES, t1)
        store(products, (98 + p) * LANES, t2)
        store(products, (147 + p) * LANES, t3)
        store(products, (196 + p) * LANES, t4)
        store(products, (245 + p) * LANES, t5)


@kernel
def search(
    tiles: np.ndarray, energies: np.ndarray, weights: np.ndarray, least: np.ndarray, windows: np.ndarray
) -> None:
    """Lower `least` to |X|^2 - 2 X.P for each prototype, and note in `windows` the index in `energies` that did."""
    across, count = energies.shape[1], energies.size // 16
    starts, products = np.empty(_AT_ONCE, np.int64), np.empty(_AT_ONCE * 49 * LANES, np.float32)
    for group in range(len(weights)):
        best, place = load(least, group * LANES), filled(-1)
        for first in range(0, count, _AT_ONCE):
            for k in range(_AT_ONCE):
                i, j = divmod(min(first + k, count - 1), across)
                starts[k] = 4 * (49 * tiles.shape[2] * i + j)
            _multiply(tiles, starts, weights, group * (weights.size // len(weights)), products)
            for k in range(min(_AT_ONCE, count - first)):
                at = 49 * k * LANES
                for column in range(at, at + 7 * LANES, LANES):
                    values = _four(products, column, 7 * LANES)
                    for y in range(4):
                        store(products, column + 7 * y * LANES, values[y])
                for y in range(4):
                    values = _four(products, at + 7 * y * LANES, LANES)
                    for x in range(4):
                        window = 16 * (first + k) + 4 * y + x
                        score = values[x] + item(energies, window)
                        place, best = if_less(score, best, filled(window), place), if_less(score, best, score, best)
        store(least, group * LANES, best)
        store(windows, group * LANES, place)


@kernel
def measure(
    cells: np.ndarray,
    across: int,
    prototypes: np.ndarray,
    windows: np.ndarray,
    band: int,
    distances: np.ndarray,
    places: np.ndarray,
) -> None:
    """For the prototypes that found a nearer window in this band, its distance and its band, row and column."""
    side, lanes = prototypes.shape[1], np.empty(LANES, np.float32)
    for p in range(len(prototypes)):
        if windows[p] >= 0:
            tile, within = divmod(int(windows[p]), 16)
            row, column, total = tile // across * 4 + within // 4, tile % across * 4 + within % 4, filled(0)
            for y in range(side):
                for x in range(0, side, 4):
                    gap = load(cells, 4 * ((row + y) * cells.shape[1] + column + x))
                    gap = gap - load(prototypes, 4 * ((p * side + y) * side + x))
                    total += gap * gap
            store(lanes, 0, total)
            distances[p], places[p, 0], places[p, 1], places[p, 2] = lanes.sum(), band, row, column

"""Kernels on tiles of synapses; see `Synapses` for their layout.

`levels` is a copy of four tiles at two bits an efficacy: bits 2q and 2q + 1 of byte j belong to unit j of tile q.
"""

from typing import Any

import numpy as np

from neuronet.compiled import inlined, kernel
from neuronet.engine.chance import CERTAIN, coins, keyed
from neuronet.simd import (
    above,
    above_signed,
    chosen,
    excess,
    filled,
    least,
    load,
    ones_in,
    store,
    trailing_zeros,
    widened,
)

_ALL = ~np.uint64(0)


@kernel
def list_active(bits: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The active units of each of `rows`, one list after another, and the (start, stop) of each list."""
    total = 0
    for row in rows:
        for i in range(bits.shape[1]):
            total += ones_in(bits[row, i])
    inputs, bounds = np.empty(total + 8, np.uint32), np.empty((len(rows), 2), np.int64)
    at = 0
    for k in range(len(rows)):
        bounds[k, 0] = at
        words = bits[rows[k]]
        for first in range(0, len(words), 64):
            busy = np.uint64(0)
            for i in range(min(64, len(words) - first)):
                busy |= np.uint64(words[np.uint64(first + i)] != 0) << np.uint64(i)
            while busy:
                i = first + np.int64(trailing_zeros(busy))
                busy &= busy - np.uint64(1)
                word = words[np.uint64(i)]
                stop = at + ones_in(word)
                # Eight at a time, wanted or not: a branch for each bit would be mispredicted.
                while at < stop:
                    for j in range(8):
                        inputs[np.uint64(at + j)] = 64 * i + np.int64(trailing_zeros(word))
                        word &= word - np.uint64(1)
                    at += 8
                at = stop
        bounds[k, 1] = at
    return inputs, bounds


@inlined
def _line(lines: np.ndarray, inputs: np.ndarray, k: int) -> Any:
    return load(lines, 64 * np.int64(inputs[np.uint64(k)]))


@kernel
def make_levels(tiles: np.ndarray, ramps: np.ndarray, lowest: int, levels: np.ndarray) -> None:
    for q in range(len(tiles)):
        tile = tiles[q]
        for at in range(0, len(tile), 64):
            level = filled(np.uint8(-lowest))
            for r in range(len(ramps)):
                level = level + least(excess(load(tile, at), ramps[r, 0]), ramps[r, 1]) * ramps[r, 2]
            store(levels, at, load(levels, at) | (level << 2 * q))


@inlined
def _add(field: np.ndarray, at: int, vector: Any, weight: int) -> None:
    sums = load(field, at)
    store(field, at, sums + widened(vector, sums) * weight)


@kernel
def _sum_levels(levels: np.ndarray, lowest: int, inputs: np.ndarray, start: int, stop: int, field: np.ndarray) -> None:
    """The fields of 256 units. Half a byte holds the sum of 5 levels, and a byte the sum of 85."""
    for q in range(4):
        store(field, 64 * q, filled(np.int32(lowest * (stop - start))))
    while start < stop:
        a = b = c = d = filled(np.uint8(0))
        end = min(start + 85, stop)
        while start < end:
            whole = odd = filled(np.uint8(0))
            if start + 5 <= end:
                for k in range(5):
                    line = _line(levels, inputs, start + k)
                    whole, odd = whole + line, odd + ((line >> 2) & 0x33)
                start += 5
            else:
                whole = _line(levels, inputs, start)
                odd = (whole >> 2) & 0x33
                start += 1
            even = whole - (odd << 2)
            a, b, c, d = a + (even & 15), b + (odd & 15), c + (even >> 4), d + (odd >> 4)
        _add(field, 0, a, 1)
        _add(field, 64, b, 1)
        _add(field, 128, c, 1)
        _add(field, 192, d, 1)


@kernel
def _sum_ramps(
    tile: np.ndarray, ramps: np.ndarray, inputs: np.ndarray, start: int, stop: int, field: np.ndarray
) -> None:
    """The fields of 64 units, straight from their states."""
    store(field, 0, filled(np.int32(0)))
    for r in range(len(ramps)):
        first, length = filled(np.uint8(ramps[r, 0])), filled(np.uint8(ramps[r, 1]))
        for chunk in range(start, stop, 256):
            sums = filled(np.uint16(0))
            for k in range(chunk, min(chunk + 256, stop)):
                sums = sums + widened(least(excess(_line(tile, inputs, k), first), length), sums)
            _add(field, 0, sums, ramps[r, 2])


@kernel
def fields(
    tiles: np.ndarray,
    levels: np.ndarray,
    ramps: np.ndarray,
    lowest: int,
    inputs: np.ndarray,
    bounds: np.ndarray,
    out: np.ndarray,
) -> None:
    for block in range(len(levels) or len(tiles)):
        for k in range(len(bounds)):
            if len(levels):
                _sum_levels(levels[block], lowest, inputs, bounds[k, 0], bounds[k, 1], out[k, 256 * block :])
            else:
                _sum_ramps(tiles[block], ramps, inputs, bounds[k, 0], bounds[k, 1], out[k, 64 * block :])


@inlined
def _change_all(
    tile: np.ndarray, inputs: np.ndarray, start: int, stop: int, rises: Any, falls: Any, up: int, down: int, top: int
) -> None:
    """Equation 11.3 for 64 units at once. A lane changes if its byte is from `first` to `first + span`."""
    zero = filled(np.uint8(0))
    change = chosen(rises, zero + up, chosen(falls, zero - down, zero))
    first, span = chosen(rises, zero + 1, zero + 1 + down), chosen(rises, zero + top - up, zero + top - down)
    for k in range(start, stop):
        at = 64 * np.int64(inputs[np.uint64(k)])
        states = load(tile, at)
        store(tile, at, chosen(above(states - first, span), states, states + change))


@inlined
def _change_some(
    tile: np.ndarray, inputs: np.ndarray, start: int, stop: int, lane: int, after: np.ndarray, key: Any, chance: int,
    levels: np.ndarray, flips: np.ndarray, shift: int,
) -> None:  # fmt: skip
    """The same for one unit, each synapse by chance. `after` and `flips` give the new byte and its change of level."""
    for first in range(start, stop, 64):
        heads = coins(key, (first - start) >> 6, chance) & _ALL >> np.uint64(max(first + 64 - stop, 0))
        while heads:
            at = np.uint64(64 * np.int64(inputs[np.uint64(first) + trailing_zeros(heads)]) + lane)
            heads &= heads - np.uint64(1)
            state = tile[at]
            tile[at] = after[state]
            if len(levels):
                levels[at] ^= flips[state] << shift


@kernel
def learn(
    tiles: np.ndarray,
    levels: np.ndarray,
    ramps: np.ndarray,
    lowest: int,
    level_of: np.ndarray,
    first_block: int,
    last_block: int,
    inputs: np.ndarray,
    bounds: np.ndarray,
    post: np.ndarray,
    post_rows: np.ndarray,
    settings: tuple[int, int, int, int, int, int, int, int],
    key: int,
    presentation: int,
) -> None:
    """Equation 11.8, and 11.3 as the case with no gates, for blocks of four tiles if there are levels, else of one."""
    below, beyond, up, down, top, chance, reverse, units = settings
    gated = below < 2**31 - 1 or beyond > -(2**31)
    after, flips = np.zeros((2, 256), np.uint8), np.zeros((2, 256), np.uint8)
    for rising in range(2):
        for state in range(1, top + 2):
            changed = state + up if rising else state - down
            after[rising, state] = changed if 1 <= changed <= top + 1 else state
            flips[rising, state] = level_of[state] ^ level_of[after[rising, state]]
    field = np.zeros(256, np.int32)
    width = 4 if len(levels) else 1
    for block in range(first_block, last_block):
        copy = levels[block] if len(levels) else tiles[0, :0]
        for k in range(len(bounds)):
            start, stop = bounds[k, 0], bounds[k, 1]
            if gated and len(levels):
                _sum_levels(copy, lowest, inputs, start, stop, field)
            elif gated:
                _sum_ramps(tiles[block], ramps, inputs, start, stop, field)
            for t in range(width * block, min(width * block + width, len(tiles))):
                q = t - width * block
                real = _ALL >> np.uint64(max(64 * t + 64 - units, 0))
                on = ~post[post_rows[k], t] if reverse else post[post_rows[k], t]
                rises = real & on & above_signed(filled(np.int32(below)), load(field, 64 * q))
                falls = real & ~on & above_signed(load(field, 64 * q), beyond)
                changing = rises | falls
                if changing and chance >= CERTAIN:
                    _change_all(tiles[t], inputs, start, stop, rises, falls, up, down, top)
                while changing and chance < CERTAIN:
                    lane = np.int64(trailing_zeros(changing))
                    changing &= changing - np.uint64(1)
                    rising = np.int64(rises >> np.uint64(lane)) & 1
                    own = keyed(keyed(key, presentation + k), 64 * t + lane)
                    _change_some(
                        tiles[t], inputs, start, stop, lane, after[rising], own, chance, copy, flips[rising], 2 * q
                    )

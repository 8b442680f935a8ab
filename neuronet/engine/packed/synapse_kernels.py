"""Kernels on tiles of synapses; see `Synapses` for their layout.

`levels` is a copy of two tiles at two bits an efficacy, 32 bytes an input: bits 2q and 2q + 1 of byte j belong to
unit 32q + j.
"""

from typing import Any

import numpy as np

from neuronet.compiled import inlined, kernel
from neuronet.engine.chance import coins, keyed
from neuronet.simd import (
    above,
    above_signed,
    chosen,
    excess,
    filled,
    least,
    load,
    load8,
    load32,
    ones_in,
    prefetch,
    store,
    trailing_zeros,
    widened,
)

_ALL = ~np.uint64(0)
_AHEAD = 64  # lines are fetched this many inputs early

Code = tuple[int, int, np.ndarray]  # how lines hold efficacies: units a line, the lowest level, the ramps
Gates = tuple[int, int, int, int]  # rise below, fall above, the number of units, whether on and off are swapped


# For each byte, the places of its set bits, in a row of 8.
_PLACES = np.array([sorted(range(8), key=lambda bit: not byte >> bit & 1) for byte in range(256)], np.uint32).ravel()


@inlined
def _list_bits(word: Any, first: int, out: np.ndarray, at: int) -> int:
    """Append the places of the set bits. Eight are written for each byte, wanted or not, so there is no branch."""
    for shift in range(0, 64, 8):
        byte = word >> np.uint64(shift) & np.uint64(255)
        store(out, at, load8(_PLACES, 8 * np.int64(byte)) + (first + shift))
        at += ones_in(byte)
    return at


@kernel
def list_active(bits: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The active units of each of `rows`, one list after another, and the (start, stop) of each list."""
    total = 0
    for row in rows:
        for i in range(bits.shape[1]):
            total += ones_in(bits[row, i])
    inputs, bounds = np.empty(total + _AHEAD, np.uint32), np.empty((len(rows), 2), np.int64)
    at = 0
    for k in range(len(rows)):
        bounds[k, 0] = at
        words = bits[rows[k]]
        for first in range(0, len(words), 64):
            busy = np.uint64(0)
            for i in range(min(64, len(words) - first)):
                busy |= np.uint64(words[np.uint64(first + i)] != 0) << np.uint64(i)
            while busy:
                index = first + np.int64(trailing_zeros(busy))
                busy &= busy - np.uint64(1)
                at = _list_bits(words[np.uint64(index)], 64 * index, inputs, at)
        bounds[k, 1] = at
    return inputs, bounds


@inlined
def _line(lines: np.ndarray, size: int, inputs: np.ndarray, k: int) -> Any:
    """Where the line of input k starts."""
    prefetch(lines, size * np.int64(inputs[np.uint64(k + _AHEAD)]))
    return size * np.int64(inputs[np.uint64(k)])


@kernel
def make_levels(tiles: np.ndarray, ramps: np.ndarray, lowest: int, levels: np.ndarray) -> None:
    for q in range(2 * len(tiles)):
        tile = tiles[q >> 1]
        for at in range(0, len(levels), 32):
            states = load32(tile, 2 * at + 32 * (q & 1))
            level = (states & 0) - lowest
            for r in range(len(ramps)):
                level = level + least(excess(states, ramps[r, 0]), ramps[r, 1]) * ramps[r, 2]
            store(levels, at, load32(levels, at) | (level << 2 * q))


@inlined
def _add(field: np.ndarray, at: int, levels: Any) -> None:
    sums = load32(field, at)
    store(field, at, sums + widened(levels, sums))


@kernel
def _sum_levels(levels: np.ndarray, lowest: int, inputs: np.ndarray, start: int, stop: int, field: np.ndarray) -> None:
    """The fields of 128 units. Half a byte holds the sum of 5 levels, and a byte the sum of 85."""
    for at in (0, 64):
        store(field, at, filled(np.int32(lowest * (stop - start))))
    zero = load32(levels, 0) & 0
    while start < stop:
        a = b = c = d = zero
        end = min(start + 85, stop)
        while start < end:
            whole = odd = zero
            if start + 5 <= end:
                for k in range(5):
                    line = load32(levels, _line(levels, 32, inputs, start + k))
                    whole, odd = whole + line, odd + ((line >> 2) & 0x33)
                start += 5
            else:
                whole = load32(levels, _line(levels, 32, inputs, start))
                odd = (whole >> 2) & 0x33
                start += 1
            even = whole - (odd << 2)
            a, b, c, d = a + (even & 15), b + (odd & 15), c + (even >> 4), d + (odd >> 4)
        _add(field, 0, a)
        _add(field, 32, b)
        _add(field, 64, c)
        _add(field, 96, d)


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
                sums = sums + widened(least(excess(load(tile, _line(tile, 64, inputs, k)), first), length), sums)
            store(field, 0, load(field, 0) + widened(sums, load(field, 0)) * ramps[r, 2])


@inlined
def _sum(lines: np.ndarray, code: Code, inputs: np.ndarray, start: int, stop: int, field: np.ndarray) -> None:
    width, lowest, ramps = code
    if width == 128:
        _sum_levels(lines, lowest, inputs, start, stop, field)
    else:
        _sum_ramps(lines, ramps, inputs, start, stop, field)


@kernel
def fields(blocks: np.ndarray, code: Code, inputs: np.ndarray, bounds: np.ndarray, out: np.ndarray) -> None:
    for block in range(len(blocks)):
        for k in range(len(bounds)):
            _sum(blocks[block], code, inputs, bounds[k, 0], bounds[k, 1], out[k, code[0] * block :])


@inlined
def _changing(gates: Gates, post: np.ndarray, word: int, field: np.ndarray, at: int) -> tuple[Any, Any]:
    """Which of 64 units potentiate and which depress (equation 11.8)."""
    below, beyond, units, reverse = gates
    real = _ALL >> np.uint64(max(64 * word + 64 - units, 0))
    on = ~post[word] if reverse else post[word]
    rises = real & on & above_signed(filled(np.int32(below)), load(field, at))
    return rises, real & ~on & above_signed(load(field, at), beyond)


@inlined
def _is_gated(gates: Gates) -> bool:
    return gates[0] < 2**31 - 1 or gates[1] > -(2**31)


@kernel
def learn_surely(
    tiles: np.ndarray,
    code: Code,
    steps: tuple[int, int, int],
    gates: Gates,
    span: tuple[int, int],
    inputs: np.ndarray,
    bounds: np.ndarray,
    post: np.ndarray,
) -> None:
    """Equation 11.3 for the 64 units of a tile at once."""
    up, down, top = steps
    field, zero = np.zeros(64, np.int32), filled(np.uint8(0))
    for t in range(span[0], span[1]):
        tile = tiles[t]
        for k in range(len(bounds)):
            if _is_gated(gates):
                _sum_ramps(tile, code[2], inputs, bounds[k, 0], bounds[k, 1], field)
            rises, falls = _changing(gates, post[k], t, field, 0)
            # A lane changes if its byte is from `first` to `first + room`: a synapse that stays within its states.
            change = chosen(rises, zero + up, chosen(falls, zero - down, zero))
            first, room = chosen(rises, zero + 1, zero + 1 + down), chosen(rises, zero + top - up, zero + top - down)
            for i in range(bounds[k, 0], bounds[k, 1] if rises | falls else 0):
                at = _line(tile, 64, inputs, i)
                states = load(tile, at)
                store(tile, at, chosen(above(states - first, room), states, states + change))


@kernel
def learn_by_chance(
    by_unit: np.ndarray,
    blocks: np.ndarray,
    code: Code,
    tables: np.ndarray,
    chance: int,
    key: int,
    presentation: int,
    gates: Gates,
    span: tuple[int, int],
    inputs: np.ndarray,
    bounds: np.ndarray,
    post: np.ndarray,
) -> None:
    """Equation 11.3 for one unit at a time and a few of its synapses. The fields come from `blocks`, kept in step.

    `tables[rising, 0]` gives the byte after a change, and `tables[rising, 1]` the bits that it flips in `blocks`.
    """
    field, words = np.zeros(128, np.int32), code[0] >> 6
    hits = np.empty(by_unit.shape[1] + 64, np.uint32)
    for block in range(span[0], span[1]):
        lines = blocks[block]
        for k in range(len(bounds)):
            start, stop = bounds[k, 0], bounds[k, 1]
            if _is_gated(gates):
                _sum(lines, code, inputs, start, stop, field)
            for q in range(min(words, post.shape[1] - words * block)):
                rises, falls = _changing(gates, post[k], words * block + q, field, 64 * q)
                changing = rises | falls
                while changing:
                    lane = np.int64(trailing_zeros(changing))
                    changing &= changing - np.uint64(1)
                    unit, rising = code[0] * block + 64 * q + lane, np.int64(rises >> np.uint64(lane)) & 1
                    own, count = keyed(keyed(key, presentation + k), unit), 0
                    for first in range(start, stop, 64):
                        heads = coins(own, (first - start) >> 6, chance) & _ALL >> np.uint64(max(first + 64 - stop, 0))
                        count = _list_bits(heads, first, hits, count)
                    states, after, flips = by_unit[unit], tables[rising, 0], tables[rising, 1]
                    size, byte, shift = (32, lane & 31, 4 * q + 2 * (lane >> 5)) if words == 2 else (64, lane, 0)
                    for hit in range(count):
                        i = np.uint64(inputs[hits[hit]])
                        state = states[i]
                        states[i] = after[state]
                        lines[np.uint64(size * np.int64(i) + byte)] ^= flips[state] << shift

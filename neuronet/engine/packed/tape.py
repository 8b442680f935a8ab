"""A circuit as a list of instructions: the gates that the outputs need, in order, on as few buffers as will do."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from neuronet.compiled import inlined, kernel
from neuronet.engine.packed.circuit import AND, AND_NOT, EMPTY, MAJORITY, OR, XOR, Circuit, Wire
from neuronet.simd import load, store

Reach = tuple[int, int, int, int]  # least and greatest row offset, then column offset


@dataclass(frozen=True)
class Tape:
    instructions: (
        np.ndarray
    )  # rows of (operation, out, *its reach, a, then the wires b and c); c is -1 if there is none
    outputs: np.ndarray  # the buffer of each
    offset: tuple[int, int]  # which they all share
    buffers: int
    read: frozenset[int]  # the buffers of the sources that it reads
    reach: Reach  # of all the registers together


def _union(a: Reach, b: Reach) -> Reach:
    # Several times as fast as min and max, and this runs for every wire.
    (top, bottom, left, right), (above, below, near, far) = a, b
    return (
        top if top < above else above,
        bottom if bottom > below else below,
        left if left < near else near,
        right if right > far else far,
    )


def _in_order(circuit: Circuit, outputs: Sequence[int]) -> list[int]:
    """Depth first, so that a result is used while it is still in the cache."""
    done: dict[int, None] = {}
    pending = [(register, False) for register in reversed(outputs)]
    while pending:
        register, ready = pending.pop()
        if ready:
            done[register] = None
        elif register in circuit.gates and register not in done:
            pending += [(register, True), *((wire[0], False) for wire in reversed(circuit.gates[register][1]))]
    return list(done)


def record(circuit: Circuit, wires: Sequence[Wire], sideways: int = 0) -> Tape:
    """The tape for `wires`, valid up to `sideways` columns outside the image. Sources get the first buffers."""
    _, down, right = next((wire for wire in wires if wire != EMPTY), EMPTY)
    outputs = [circuit.seen_from(wire, down, right)[0] for wire in wires]
    order = _in_order(circuit, outputs)

    whole = (down, down, right - sideways, right + sideways)
    reach = dict.fromkeys(outputs, whole)
    last_reader = dict.fromkeys(outputs, -1)
    for register in reversed(order):
        top, bottom, left, far = reach[register]
        for operand, down_by, right_by in circuit.gates[register][1]:
            needed = (top + down_by, bottom + down_by, left + right_by, far + right_by)
            reach[operand] = _union(reach[operand], needed) if operand in reach else needed
            last_reader.setdefault(operand, register)
    whole = reduce(_union, set(reach.values()), whole)

    sources = [register for register in range(circuit.registers) if register not in circuit.gates]
    buffer = {register: index for index, register in enumerate(sources)}
    count, free, instructions = len(sources), list[int](), []
    for register in order:
        operation, wires = circuit.gates[register]
        buffer[register], count = (free.pop(), count) if free else (count, count + 1)
        a, b, c, *_ = *((buffer[wire[0]], *wire[1:]) for wire in wires), (-1, 0, 0)
        instructions.append((operation, buffer[register], *reach[register], a[0], *b, *c))
        operands = {wire[0] for wire in wires}
        free += [buffer[each] for each in operands if each in circuit.gates and last_reader[each] == register]
    table, read = np.array(instructions, np.int64).reshape(-1, 13), frozenset(buffer[s] for s in sources if s in reach)
    return Tape(table, np.array([buffer[each] for each in outputs], np.int64), (down, right), count, read, whole)


@inlined
def _moved(words: np.ndarray, at: int, bits: int) -> Any:
    if bits:
        return (load(words, at) >> bits) | (load(words, at + 1) << (64 - bits))
    return load(words, at)


@inlined
def _sweep(operation: int, three: bool, words: np.ndarray, count: int, places: tuple[int, ...]) -> None:
    out, a, b, b_bits, c, c_bits = places
    for i in range(count):
        x, y = load(words, a + 8 * i), _moved(words, b + 8 * i, b_bits)
        z = _moved(words, c + 8 * i, c_bits) if three else x & 0
        if operation == AND:
            x = x & y & z if three else x & y
        elif operation == AND_NOT:
            x = x & (y ^ -1)
        elif operation == OR:
            x = x | y | z
        elif operation == XOR:
            x = x ^ y ^ z
        else:
            x = (x & y) | (z & (x | y))
        store(words, out + 8 * i, x)


@kernel
def play(instructions: np.ndarray, words: np.ndarray, stride: int, origin: int, pitch: int, rows: int) -> None:
    """Run the tape for `rows` rows of `pitch` words, which start at word `origin` of buffers `stride` words apart."""
    for i in range(len(instructions)):
        step = instructions[i]
        operation, three = step[0], step[10] >= 0
        start = (origin + step[2] * pitch + (step[4] >> 6)) & -4
        count = (origin + (rows + step[3]) * pitch + (step[5] + 63 >> 6) - start + 7) >> 3
        b = step[7] * stride + start + step[8] * pitch + (step[9] >> 6)
        c = step[10] * stride + start + step[11] * pitch + (step[12] >> 6)
        places = step[1] * stride + start, step[6] * stride + start, b, step[9] & 63, c, step[12] & 63
        # Constant arguments give each kind of gate a loop of its own, with no choice left in it.
        if operation == AND and three:
            _sweep(AND, True, words, count, places)
        elif operation == AND:
            _sweep(AND, False, words, count, places)
        elif operation == AND_NOT:
            _sweep(AND_NOT, False, words, count, places)
        elif operation == MAJORITY:
            _sweep(MAJORITY, True, words, count, places)
        elif operation == OR and three:
            _sweep(OR, True, words, count, places)
        elif operation == OR:
            _sweep(OR, False, words, count, places)
        elif three:
            _sweep(XOR, True, words, count, places)
        else:
            _sweep(XOR, False, words, count, places)

"""A circuit as a list of instructions: the gates that the outputs need, in order, on as few buffers as will do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronet.compiled import inlined, kernel
from neuronet.engine.packed.circuit import AND, EMPTY, OR, XOR, Circuit, Wire
from neuronet.simd import load, store

Reach = tuple[int, int, int, int]  # least and greatest row offset, then column offset


@dataclass(frozen=True)
class Tape:
    instructions: np.ndarray  # rows of (operation, out, a, b, b's offset down and right, *reach of out)
    outputs: np.ndarray  # the buffer of each
    offset: tuple[int, int]  # which they all share
    buffers: int
    reach: Reach  # of all the registers together


def _union(a: Reach, b: Reach) -> Reach:
    return min(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), max(a[3], b[3])


def _in_order(circuit: Circuit, outputs: Sequence[int]) -> list[int]:
    """Depth first, so that a result is used while it is still in the cache."""
    done: dict[int, None] = {}
    pending = [(register, False) for register in reversed(outputs)]
    while pending:
        register, ready = pending.pop()
        if ready:
            done[register] = None
        elif register in circuit.gates and register not in done:
            _, a, b = circuit.gates[register]
            pending += [(register, True), (b[0], False), (a, False)]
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
        _, a, b = circuit.gates[register]
        top, bottom, left, far = reach[register]
        for operand, down_by, right_by in ((a, 0, 0), b):
            needed = (top + down_by, bottom + down_by, left + right_by, far + right_by)
            reach[operand] = _union(reach.get(operand, needed), needed)
            whole = _union(whole, needed)
            last_reader.setdefault(operand, register)

    sources = [register for register in range(circuit.registers) if register not in circuit.gates]
    buffer = {register: index for index, register in enumerate(sources)}
    count, free, instructions = len(sources), list[int](), []
    for register in order:
        operation, a, b = circuit.gates[register]
        buffer[register], count = (free.pop(), count) if free else (count, count + 1)
        instructions.append((operation, buffer[register], buffer[a], buffer[b[0]], b[1], b[2], *reach[register]))
        free += [buffer[each] for each in {a, b[0]} if each in circuit.gates and last_reader[each] == register]
    table = np.array(instructions, np.int64).reshape(-1, 10)
    return Tape(table, np.array([buffer[each] for each in outputs], np.int64), (down, right), count, whole)


@inlined
def _gate(operation: int, a: Any, b: Any) -> Any:
    if operation == AND:
        return a & b
    if operation == OR:
        return a | b
    if operation == XOR:
        return a ^ b
    return a & (b ^ -1)


@inlined
def _sweep(operation: int, words: np.ndarray, out: int, a: int, b: int, bits: int, count: int) -> None:
    if bits:
        for i in range(count):
            moved = (load(words, b + 8 * i) >> bits) | (load(words, b + 8 * i + 1) << (64 - bits))
            store(words, out + 8 * i, _gate(operation, load(words, a + 8 * i), moved))
    else:
        for i in range(count):
            store(words, out + 8 * i, _gate(operation, load(words, a + 8 * i), load(words, b + 8 * i)))


@kernel
def play(instructions: np.ndarray, words: np.ndarray, stride: int, origin: int, pitch: int, rows: int) -> None:
    """Run the tape for `rows` rows of `pitch` words, which start at word `origin` of buffers `stride` words apart."""
    for i in range(len(instructions)):
        step = instructions[i]
        start = (origin + step[6] * pitch + (step[8] >> 6)) & -4
        count = (origin + (rows + step[7]) * pitch + (step[9] + 63 >> 6) - start + 7) >> 3
        out, a = step[1] * stride + start, step[2] * stride + start
        b, bits = step[3] * stride + start + step[4] * pitch + (step[5] >> 6), step[5] & 63
        # A loop for each operation keeps the choice out of the loop.
        if step[0] == AND:
            _sweep(AND, words, out, a, b, bits, count)
        elif step[0] == OR:
            _sweep(OR, words, out, a, b, bits, count)
        elif step[0] == XOR:
            _sweep(XOR, words, out, a, b, bits, count)
        else:
            _sweep(-1, words, out, a, b, bits, count)

"""Threshold units as a circuit of Boolean gates on whole maps.

A wire is a map seen from an offset, so shifting costs nothing, and a gate that was built once serves every shift of
itself: all the boxes of one size around one edge map share their ORs.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import gcd

Wire = tuple[int, int, int]  # its value at (r, c) is that of register [0] at (r + [1], c + [2])
Term = tuple[int, Sequence[Wire]]  # synapses of one efficacy

Gate = tuple[int, tuple[Wire, ...]]  # an operation, and its operands as seen from the first

AND, AND_NOT, OR, XOR, MAJORITY = range(5)  # AND, OR and XOR take two operands or three
EMPTY: Wire = (0, 0, 0)
INSIDE: Wire = (1, 0, 0)  # on wherever there is image


def shifted(wire: Wire, down: int, right: int) -> Wire:
    return wire if wire == EMPTY else (wire[0], wire[1] + down, wire[2] + right)


@dataclass(frozen=True)
class Sum:
    """A field as binary digits: `base + step * (digits[0] + 2 digits[1] + ...)`."""

    digits: list[Wire]
    step: int
    base: int


def logic(weights: Sequence[tuple[int, int]], threshold: int) -> str:
    """The cheapest form of "the field is above the threshold", given (efficacy, number of synapses) pairs."""
    most = sum(weight * count for weight, count in weights if weight > 0)
    least = sum(weight * count for weight, count in weights if weight < 0)
    if most <= threshold:
        return "never"
    if least > threshold:
        return "always"
    if least == 0:
        weakest = min(weight for weight, _ in weights)
        if weakest > threshold:
            return "or"
        if most - weakest <= threshold:
            return "and"
    return "count"


@lru_cache(maxsize=4096)
def _rectangles(offsets: frozenset[tuple[int, int]]) -> list[tuple[int, int, int, int]]:
    """Cover the offsets with (top, left, height, width): runs along rows, then equal runs on top of each other."""
    runs = set()
    for row, column in offsets:
        if (row, column - 1) not in offsets:
            runs.add((row, column, next(n for n in range(1, len(offsets) + 1) if (row, column + n) not in offsets)))
    return [
        (row, column, next(n for n in range(1, len(runs) + 1) if (row + n, column, width) not in runs), width)
        for row, column, width in sorted(runs)
        if (row - 1, column, width) not in runs
    ]


class Circuit:
    def __init__(self) -> None:
        self.gates: dict[int, Gate] = {}  # by the register that holds the result
        self.registers = 2
        self._known: dict[Gate, int] = {}
        self._clean = {EMPTY[0], INSIDE[0]}  # registers that are off outside the image

    def source(self) -> Wire:
        """A new register, to be filled from outside."""
        self.registers += 1
        self._clean.add(self.registers - 1)
        return (self.registers - 1, 0, 0)

    def gate(self, operation: int, *operands: Wire) -> Wire:
        wires = [wire for wire in operands if wire != EMPTY]
        if len(wires) == len(operands):
            return self._wire(operation, wires)
        if operation == MAJORITY:
            return self.gate(AND, *wires) if len(wires) == 2 else EMPTY
        if not wires or operation == AND or (operation == AND_NOT and operands[0] == EMPTY):
            return EMPTY
        return wires[0] if len(wires) == 1 else self._wire(operation, wires)

    def _wire(self, operation: int, wires: list[Wire]) -> Wire:
        # A register is laid out like its first operand, so one that is not shifted goes first.
        if operation != AND_NOT:
            wires = sorted(wires, key=lambda wire: wire[1:] != (0, 0))
        _, down, right = wires[0]
        gate = operation, tuple([(register, dy - down, dx - right) for register, dy, dx in wires])
        if gate not in self._known:
            register = self._known[gate] = self.registers
            self.registers += 1
            self.gates[register] = gate
            if all(map(self.is_clean, gate[1][:1] if operation in (AND, AND_NOT) else gate[1])):
                self._clean.add(register)
        return (self._known[gate], down, right)

    def is_clean(self, wire: Wire) -> bool:
        return wire[0] in self._clean and wire[1:] == (0, 0)

    def cleaned(self, wire: Wire) -> Wire:
        """The wire with nothing outside the image, where the layer has no units."""
        return wire if self.is_clean(wire) else self.gate(AND, INSIDE, wire)

    def seen_from(self, wire: Wire, down: int, right: int) -> Wire:
        """The same values on a wire with the given offset."""
        if wire == EMPTY or wire[1:] == (down, right):
            return wire
        return shifted(self._wire(OR, [EMPTY, shifted(wire, -down, -right)]), down, right)

    def _run(self, wire: Wire, length: int, down: int, right: int) -> Wire:
        """The OR of `length` steps along a line; each gate triples what is covered."""
        covered = 1
        while covered < length:
            steps = sorted({0, min(covered, length - covered), min(2 * covered, length - covered)})
            wire = self.gate(OR, *(shifted(wire, step * down, step * right) for step in steps))
            covered += steps[-1]
        return wire

    def any_of(self, wires: Iterable[Wire]) -> Wire:
        offsets = defaultdict(set)
        for register, down, right in wires:
            offsets[register].add((down, right))
        boxes = [
            shifted(self._run(self._run((register, 0, 0), width, 0, 1), height, 1, 0), top, left)
            for register, region in offsets.items()
            for top, left, height, width in _rectangles(frozenset(region))
        ]
        result = boxes[0]
        for k in range(1, len(boxes), 2):
            result = self.gate(OR, result, *boxes[k : k + 2])
        return result

    def total(self, terms: Sequence[Term]) -> Sum:
        """The field, by carry-save adders. An inhibitory synapse counts as excitatory from the absence of its input."""
        step = gcd(*(weight for weight, _ in terms)) or 1
        columns: dict[int, list[Wire]] = defaultdict(list)
        for weight, wires in terms:
            counted = wires if weight > 0 else [self.gate(AND_NOT, INSIDE, wire) for wire in wires]
            size = abs(weight) // step
            for place in range(size.bit_length()):
                columns[place] += counted if size >> place & 1 else []
        digits: list[Wire] = []
        while len(digits) in columns:
            column = [wire for wire in columns[len(digits)] if wire != EMPTY]
            digit, rest = column[0] if column else EMPTY, [*column[1:], EMPTY]
            for a, b in zip(rest[::2], rest[1::2], strict=False):
                columns[len(digits) + 1].append(self.gate(MAJORITY, digit, a, b))
                digit = self.gate(XOR, digit, a, b)
            digits.append(digit)
        return Sum(digits, step, sum(weight * len(wires) for weight, wires in terms if weight < 0))

    def above(self, terms: Sequence[Term], threshold: int) -> Wire:
        """Equation 11.1."""
        form = logic([(weight, len(wires)) for weight, wires in terms], threshold)
        wires = [wire for _, each in terms for wire in each]
        if form in ("never", "always"):
            return INSIDE if form == "always" else EMPTY
        if form == "or":
            return self.any_of(wires)
        if form == "and":
            result = wires[0]
            for k in range(1, len(wires), 2):
                result = self.gate(AND, result, *wires[k : k + 2])
            return result
        field = self.total(terms)
        limit, result = (threshold - field.base) // field.step, EMPTY
        for place, digit in enumerate(field.digits):  # from the lowest digit up
            result = self.gate(AND if limit >> place & 1 else OR, result, digit)
        return result

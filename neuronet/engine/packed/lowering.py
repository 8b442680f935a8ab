"""From the retinotopic layers behind a node to a circuit. Thresholds and efficacies alone decide its gates."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from neuronet.engine.nodes import Node, unpack
from neuronet.engine.packed.circuit import EMPTY, Circuit, Term, Wire, logic, shifted
from neuronet.engine.packed.tape import Tape, record
from neuronet.engine.packed.taps import active_taps
from neuronet.engine.units import Input


class Upstream:
    """The retinotopic nodes that the root's field comes from, back to inputs, clamps, selections and delays."""

    def __init__(self, root: Node, through: bool) -> None:
        self.nodes = [root]
        self.sources: list[bool] = []  # whether a node's activity is given, and not computed by the circuit
        self.modules: list[Node] = []
        past: list[Node] = []  # given too, or the circuit of a loop would grow with every step
        for node in self.nodes:
            given = (node.listed and not (node is root and through)) or node in past
            self.sources.append(node.images is not None or given)
            for feed in () if self.sources[-1] else node.feeds:
                past += [feed.node] * feed.link.projection.delayed
                group = self.nodes if feed.node.stage.layer.retinotopic else self.modules
                if feed.node not in group:
                    group.append(feed.node)

    def structure(self) -> Hashable:
        """Equal for the nodes of any steps and images that give the same circuit from the same module activity."""
        everything = self.nodes + self.modules
        return tuple(
            (node.stage, None if source else tuple((feed.link, everything.index(feed.node)) for feed in node.feeds))
            for node, source in zip(self.nodes, self.sources, strict=True)
        )


@dataclass(frozen=True)
class Program:
    tape: Tape
    sources: dict[int, np.ndarray]  # place in `Upstream.nodes` -> the buffer of each map, or -1 if it is not read
    gap: int  # the empty columns needed between images
    sums: list[tuple[int, int, int]]  # for each map whose field was asked for: its digits, step and base


class Lowering:
    """Builds only the maps that are asked for, and of a family such as Q only those that priming lets fire."""

    def __init__(self, upstream: Upstream, patterns: Sequence[np.ndarray]) -> None:
        self.upstream, self._words, self.circuit = upstream, patterns, Circuit()
        self.patterns = {
            node: unpack(words, node.stage.layer.size) for node, words in zip(upstream.modules, patterns, strict=True)
        }
        self.gap = 0
        self._wires: dict[tuple[Node, int], Wire] = {}
        self._biases: dict[Node, np.ndarray] = {}
        self._live: dict[Node, list[int]] = {}
        self._sources: list[tuple[int, int]] = []
        self._sums: list[tuple[int, int, int]] = []

    def again(self) -> Lowering:
        """An empty circuit under the same priming."""
        return Lowering(self.upstream, self._words)

    def bias(self, node: Node) -> np.ndarray:
        """What the modules add to the field of each map."""
        if node not in self._biases:
            self._biases[node] = np.zeros(node.stage.layer.size, np.int64)
            for feed in node.feeds:
                if feed.node in self.patterns:
                    self._biases[node] += feed.link.weight * active_taps(node, feed, self.patterns[feed.node][None])[0]
        return self._biases[node]

    def _is_source(self, node: Node) -> bool:
        return self.upstream.sources[self.upstream.nodes.index(node)]

    def live(self, node: Node) -> list[int]:
        """The maps that can fire at all."""
        layer = node.stage.layer
        if self._is_source(node):
            return list(range(layer.size))
        if node not in self._live:
            most = self.bias(node).copy()
            for feed in node.feeds:
                if feed.node not in self.patterns:
                    most += max(feed.link.weight, 0) * feed.link.wiring.fan_in(feed.node.stage.layer, layer)
            self._live[node] = np.flatnonzero(most > node.stage.threshold).tolist()
        return self._live[node]

    def region(self, node: Node, maps: Sequence[int], offsets: np.ndarray) -> list[Wire]:
        """A wire for each synapse from `maps` at `offsets` that can ever be active."""
        if len(maps) > 1:
            among = maps if isinstance(maps, range) else set(maps)
            maps = [index for index in self.live(node) if index in among]
        wires = [wire for wire in (self.output(node, int(index)) for index in maps) if wire != EMPTY]
        moves = offsets.tolist()
        if moves == [[0, 0]] or not wires:
            return wires
        self.gap = max(self.gap, *(abs(right) for _, right in moves))
        return [shifted(wire, down, right) for wire in map(self.circuit.cleaned, wires) for down, right in moves]

    def terms(self, node: Node, index: int) -> list[Term]:
        terms = []
        for feed in node.feeds:
            if feed.node not in self.patterns and feed.link.weight:
                taps = feed.link.wiring.taps(index, feed.node.stage.layer, node.stage.layer)
                terms.append((feed.link.weight, self.region(feed.node, *taps)))
        return [(weight, wires) for weight, wires in terms if wires]

    def output(self, node: Node, index: int) -> Wire:
        """Right inside the image; see `Circuit.cleaned`."""
        if (node, index) not in self._wires:
            if self._is_source(node):
                at_once = isinstance(node.stage.layer, Input) and node.stage.layer.by_words and not node.listed
                for each in range(node.stage.layer.size) if at_once else [index]:
                    self._wires[node, each] = self.circuit.source()
                    self._sources.append((self.upstream.nodes.index(node), each))
            else:
                self._wires[node, index] = self.circuit.above(self.terms(node, index), self._threshold(node, index))
        return self._wires[node, index]

    def _threshold(self, node: Node, index: int) -> int:
        return int(node.stage.thresholds(index) - self.bias(node)[index])

    def factors(self, node: Node, index: int) -> list[Wire]:
        """Wires whose AND is the map: its inputs if it needs them all, or else itself."""
        terms = [] if self._is_source(node) else self.terms(node, index)
        if terms and logic([(weight, len(wires)) for weight, wires in terms], self._threshold(node, index)) == "and":
            return [wire for _, wires in terms for wire in wires]
        return [self.output(node, index)]

    def field(self, node: Node, index: int) -> list[Wire]:
        """The binary digits of a map's field; the program will say what they stand for."""
        total = self.circuit.total(self.terms(node, index))
        self._sums.append((len(total.digits), total.step, total.base + int(self.bias(node)[index])))
        return total.digits

    def program(self, wires: Sequence[Wire], sideways: int | None = None) -> Program:
        """With `sideways`, the wires are read as they are, up to that many columns outside the image."""
        if sideways is None:
            wires, sideways = [self.circuit.cleaned(wire) for wire in wires], 0
        tape = record(self.circuit, wires, sideways)
        needed = {place for buffer, (place, _) in enumerate(self._sources, 2) if buffer in tape.read}
        sources = {place: np.full(self.upstream.nodes[place].stage.layer.size, -1) for place in needed}
        for buffer, (place, index) in enumerate(self._sources, 2):
            if place in sources:
                sources[place][index] = buffer
        return Program(tape, sources, max(self.gap, 2 * sideways), self._sums)

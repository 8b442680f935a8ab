"""The kernel that each layer gets, in words. The back end's own deciding functions are asked, and nothing is run."""

from itertools import product

import numpy as np

from neuronet.engine.build import Stage
from neuronet.engine.nodes import ONCE, Feed, Node, pack
from neuronet.engine.packed import family
from neuronet.engine.packed.backend import Packed
from neuronet.engine.packed.circuit import logic
from neuronet.engine.packed.gating import Windows, windows_of
from neuronet.engine.packed.lowering import Lowering, Upstream
from neuronet.engine.packed.plastic import Curve
from neuronet.engine.packed.windows import factored
from neuronet.engine.synapses import Synapses
from neuronet.engine.units import Input
from neuronet.engine.wiring import Window

_GATES = {"or": "OR", "and": "AND", "count": "count", "always": "always on"}


def _at_rest(stages: dict[str, Stage]) -> dict[str, Node]:
    """A node for each layer, known to be silent, so that no question about it computes anything."""
    nothing = np.zeros((0, 4), np.int64)
    nodes: dict[str, Node] = {}
    for name, stage in stages.items():
        node = nodes[name] = Node(stage, ONCE, images=() if isinstance(stage.layer, Input) else None, units=nothing)
        for link in stage.links:
            pre, rule = stages[link.pre], link.projection.rule
            source = Node(pre, ONCE, clamped=True, units=nothing) if link.projection.delayed else nodes[link.pre]
            node.add(
                link, source, Synapses(name, pre.layer.size, stage.layer.size, 1, rule, 0) if link.random else None
            )
    return nodes


def _forms(node: Node, biases: set[int]) -> set[str]:
    """What `logic` makes of the maps of a layer, with each of `biases` from the modules."""
    layer = node.stage.layer
    feeds = [feed for feed in node.feeds if feed.node.stage.layer.retinotopic and feed.link.weight]
    columns = [node.stage.threshold, *(feed.link.wiring.fan_in(feed.node.stage.layer, layer) for feed in feeds)]
    kinds = set(zip(*(np.broadcast_to(column, layer.size).tolist() for column in columns), strict=True))
    return {
        logic([(feed.link.weight, n) for feed, n in zip(feeds, counts, strict=True) if n], threshold - bias)
        for (threshold, *counts), bias in product(kinds, biases)
    }


def _priming(node: Node) -> set[int]:
    """All that the modules can add to the field of a map."""
    biases = {0}
    for feed in node.feeds:
        if not feed.node.stage.layer.retinotopic:
            biases |= {bias + feed.link.weight for bias in biases}
    return biases


def _needs_priming(node: Node) -> bool:
    biases = _priming(node)
    return len(biases) > 1 and _forms(node, {0}) == {"never"} != _forms(node, biases)


def _circuit(node: Node) -> str:
    forms = _forms(node, _priming(node))
    # Unprimed maps have no wires, so a unit that pools them may be left with just as many as it needs.
    pooled = [f for f in node.feeds if f.node.stage.layer.size > node.stage.layer.size and f.link.weight > 0]
    pooled = [feed for feed in pooled if feed.node.stage.layer.retinotopic and _needs_priming(feed.node)]
    if len(node.feeds) == len(pooled) == 1 and "count" in forms:
        weight, threshold = pooled[0].link.weight, int(node.stage.threshold.max())
        forms.add(logic([(weight, threshold // weight + 1)], threshold))
    gates = " or ".join(word for form, word in _GATES.items() if form in forms) or "never on"
    return gates + (", primed maps only" if _needs_priming(node) else " of the primed maps" if pooled else "")


def _windows(windows: Windows) -> str:
    upstream = Upstream(windows.source, through=False)
    unprimed = [pack(np.zeros((1, node.stage.layer.size), bool))[0] for node in upstream.modules]
    by_tables = set(windows.areas) <= {0} and factored(Lowering(upstream, unprimed), windows.source, windows.window)
    return f"windows of {windows.source.stage.name}" + (", by tables" if by_tables else "")


def _sum(feed: Feed) -> str:
    if feed.synapses is not None:
        return "2-bit sums" if Curve(feed.link, feed.synapses).coarse else "byte sums"
    return "window counts" if isinstance(feed.link.wiring, Window) else "count"


def kernels(stages: dict[str, Stage]) -> dict[str, str]:
    nodes, backend = _at_rest(stages), Packed(1)
    windows = {name: windows_of(node, backend) for name, node in nodes.items() if not node.stage.layer.retinotopic}

    def kernel(name: str) -> str:
        node, layer = nodes[name], stages[name].layer
        if isinstance(layer, Input):
            return "function, 64 pixels a word" if layer.by_words else "function"
        if not layer.retinotopic:
            found = windows[name]
            return _windows(found) if found else " + ".join(dict.fromkeys(map(_sum, node.feeds))) or "no input"
        readers = [stage for stage in stages.values() if any(link.pre == name for link in stage.links)]
        if family.is_gated_by_place(node) and not any(stage.layer.retinotopic for stage in readers):
            skipped = [(found := windows[stage.name]) and found.source.stage.name != name for stage in readers]
            return "indexed copies" + (", only if probed" if readers and all(skipped) else "")
        return _circuit(node)

    return {name: kernel(name) for name in stages}

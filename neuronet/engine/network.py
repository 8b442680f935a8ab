"""The description of a network: a graph of named layers and projections."""

import os
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from neuronet.engine import graphml
from neuronet.engine.rules import Rule
from neuronet.engine.units import Input, Layer, Number
from neuronet.engine.wiring import Random, Wiring
from neuronet.errors import SettingError, unknown
from neuronet.tabular import Table, Tabular
lazy from neuronet.engine.summary import Summary, summarize

SCENE = (240, 320)  # the image that a summary counts for, unless it is told another


@dataclass(frozen=True)
class Projection:
    """The synapses from one layer to another; see `Network.connect`."""

    wiring: Wiring
    efficacy: Number = 1
    rule: Rule | None = None
    inhibition: Number = 0
    delayed: bool = False
    teacher: bool = False


class Network(Tabular):
    """Layers and projections, with no activity and no synaptic state: a `Simulator` holds those.

    `graph` is a networkx multigraph, with a `layer` on each node and a `projection` on each edge.
    """

    def __init__(self) -> None:
        self.graph = nx.MultiDiGraph()

    def __getitem__(self, name: str) -> Layer:
        if name not in self.graph:
            raise unknown("layer", name, self.graph)
        return self.graph.nodes[name]["layer"]

    def add(self, name: str, layer: Layer) -> None:
        if name in self.graph:
            raise SettingError(f"there is already a layer {name!r}")
        self.graph.add_node(name, layer=layer)

    def connect(
        self,
        pre: str,
        post: str,
        wiring: Wiring,
        efficacy: Number = 1,
        *,
        rule: Rule | None = None,
        inhibition: Number = 0,
        delayed: bool = False,
        teacher: bool = False,
    ) -> None:
        """Let `pre` feed `post`.

        Parameters
        ----------
        efficacy
            Of each synapse; negative inhibits. With a rule it is the most that a synapse can reach.
        inhibition
            Feed-forward inhibition, taken off the efficacy of every synapse.
        delayed
            Read the step before. Every loop needs one such projection.
        teacher
            Silent except during learning, when the teacher projections alone decide the layer: a unit is on if they
            give it a positive field.
        """
        fault = wiring.fault(self[pre], self[post])
        if isinstance(self[post], Input):
            fault = "an input layer is computed from the image alone"
        elif rule is not None and not isinstance(wiring, Random):
            fault = "only Random wiring can learn; Random(1) joins every pair"
        elif isinstance(wiring, Random) and any(isinstance(p.wiring, Random) for p in self.projections(pre, post)):
            fault = "they already have Random wiring"
        if fault:
            raise SettingError(f"{wiring!r} cannot join {pre} to {post}: {fault}")
        self.graph.add_edge(pre, post, projection=Projection(wiring, efficacy, rule, inhibition, delayed, teacher))

    def projections(self, pre: str, post: str) -> list[Projection]:
        return [edge["projection"] for edge in self.graph.get_edge_data(pre, post, default={}).values()]

    def disconnect(self, pre: str, post: str) -> list[Projection]:
        """Take away the projections from `pre` to `post`, and return them."""
        if not (found := self.projections(pre, post)):
            raise unknown("projection", f"{pre} -> {post}", dict.fromkeys(f"{a} -> {b}" for a, b in self.graph.edges()))
        self.graph.remove_edges_from([(pre, post)] * len(found))
        return found

    def change(self, name: str, **changes: Any) -> None:
        """Give a layer another `threshold`, `select` or `update`."""
        if isinstance(self[name], Input):
            raise SettingError(f"{name} is computed by a function and has no {' or '.join(changes)}")
        self.graph.nodes[name]["layer"] = self[name].changed(**changes)

    def with_threshold(self, name: str, threshold: Number | np.ndarray) -> Network:
        """A copy in which one layer has another threshold."""
        other = self.copy()
        other.change(name, threshold=threshold)
        return other

    def copy(self) -> Network:
        other = Network()
        other.graph = self.graph.copy()
        return other

    def order(self) -> list[str]:
        """The order in which a step sweeps the layers."""
        prompt = nx.DiGraph()
        prompt.add_nodes_from(self.graph)
        prompt.add_edges_from((pre, post) for pre, post, p in self.graph.edges(data="projection") if not p.delayed)
        if not nx.is_directed_acyclic_graph(prompt):
            loop = [pre for pre, _ in nx.find_cycle(prompt)]
            raise SettingError(f"the loop {' -> '.join([*loop, loop[0]])} needs a delayed projection")
        return list(nx.lexicographical_topological_sort(prompt, key=list(self.graph).index))

    def summary(self, size: tuple[int, int] = SCENE) -> Summary:
        """Layers, units, synapses and the packed back end's kernels, on an image of (rows, columns)."""
        return summarize(self, size)

    def write_graphml(self, path: str | os.PathLike[str]) -> None:
        """Export the layers and projections, for `networkx.read_graphml`, Gephi or yEd."""
        graphml.write(self.graph, path)

    def _tables(self) -> list[Table]:
        try:
            return self.summary()._tables()
        except SettingError as error:  # an unfinished description can still be shown
            return [Table(repr(self), note=f"It cannot run: {error}")]

    def __repr__(self) -> str:
        return f"<Network of {', '.join(self.graph)} with {self.graph.number_of_edges()} projections>"

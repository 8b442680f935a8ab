"""A network in figures: its layers, units and synapses on an image of some size, and the kernel of each layer."""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from neuronet.engine.build import build
from neuronet.engine.network import Network, Projection
from neuronet.engine.packed.choices import kernels
from neuronet.engine.units import Input, Layer
from neuronet.engine.wiring import Aligned, Random, Window
from neuronet.errors import SettingError, require_whole
from neuronet.tabular import Table, Tabular, cell, counted


class LayerRow(NamedTuple):
    kind: str
    shape: str
    units: int
    synapses: int  # onto the layer
    threshold: str
    selection: str
    kernel: str


class ProjectionRow(NamedTuple):
    pre: str
    post: str
    wiring: str
    efficacy: str
    synapses: int  # for random wiring, the expected number
    notes: str


@dataclass(frozen=True, repr=False)
class Summary(Tabular):
    """`layers` are by name, in the order of a sweep. `size` is the image's (rows, columns)."""

    size: tuple[int, int]
    layers: dict[str, LayerRow]
    projections: list[ProjectionRow]

    @property
    def units(self) -> int:
        return sum(row.units for row in self.layers.values())

    @property
    def synapses(self) -> int:
        return sum(row.synapses for row in self.projections)

    def _tables(self) -> list[Table]:
        counts = (len(self.layers), "layer"), (self.units, "unit"), (self.synapses, "synapse")
        title = ", ".join(counted(*each) for each in counts)
        if any(row.kind != "module" for row in self.layers.values()):
            title += f" on an image of {self.size[0]} rows and {self.size[1]} columns"
        layers = Table(title, ("layer", *LayerRow._fields), [(name, *row) for name, row in self.layers.items()])
        header = ("from", "to", *ProjectionRow._fields[2:])
        return [layers, Table(counted(len(self.projections), "projection"), header, self.projections)]

    __repr__ = Tabular.__str__


def _synapses(projection: Projection, pre: Layer, post: Layer, size: tuple[int, int]) -> int:
    """Those whose unit would lie outside the image do not exist."""
    wiring, extent = projection.wiring, np.array(size)
    if isinstance(wiring, Random):
        return round(wiring.share * pre.size * post.size)
    if isinstance(wiring, Aligned):
        return wiring.fan_in(pre, post) * post.size * (prod(size) if pre.retinotopic or post.retinotopic else 1)

    def placings(offsets: np.ndarray) -> int:
        if post.retinotopic:
            return int(np.maximum(extent - abs(offsets), 0).prod(axis=1).sum())
        if pre.retinotopic and not wiring.centred:  # a module sums all the places
            return prod(size)
        return int(((offsets + extent // 2 >= 0) & (offsets + extent // 2 < extent)).all(axis=1).sum())

    alike = pre.size if isinstance(wiring, Window) else 1  # the copies at one point
    total, known = 0, dict[bytes, int]()
    for index in range(0, post.size, alike):
        maps, offsets = wiring.taps(index, pre, post)
        if (key := offsets.tobytes()) not in known:
            known[key] = placings(offsets)
        total += alike * len(maps) * known[key]
    return total


def _span(values: object) -> str:
    numbers = np.asarray(values, float)
    return " to ".join(map(cell, sorted({float(numbers.min()), float(numbers.max())})))


def _projection_row(
    network: Network, pre: str, post: str, projection: Projection, size: tuple[int, int]
) -> ProjectionRow:
    rule = projection.rule
    parts = [1] if rule is None else [rule.transfer(state) for state in range(rule.top + 1)]
    efficacy = _span([float(projection.efficacy) * float(part) - float(projection.inhibition) for part in parts])
    notes = {f"learns ({type(rule).__name__})": rule, "delayed": projection.delayed, "teacher": projection.teacher}
    synapses = _synapses(projection, network[pre], network[post], size)
    return ProjectionRow(pre, post, repr(projection.wiring), efficacy, synapses, ", ".join(filter(notes.get, notes)))


def summarize(network: Network, size: tuple[int, int]) -> Summary:
    if np.ndim(size) != 1 or len(size) != 2:
        raise SettingError(f"the size of an image is (rows, columns), not {size!r}")
    for name, value in zip(("rows", "columns"), size, strict=True):
        require_whole(f"an image's {name}", value, 1)
    size, chosen = (int(size[0]), int(size[1])), kernels(build(network, 0))
    edges = [edge for name in chosen for edge in network.graph.in_edges(name, data="projection")]
    projections = [_projection_row(network, pre, post, projection, size) for pre, post, projection in edges]

    def layer_row(name: str) -> LayerRow:
        layer = network[name]
        return LayerRow(
            layer.kind,
            " x ".join(map(str, layer.shape)) or "1",
            layer.size * (prod(size) if layer.retinotopic else 1),
            sum(row.synapses for row in projections if row.post == name),
            "" if isinstance(layer, Input) else _span(layer.threshold),
            ", ".join(type(each).__name__ for each in (layer.select, layer.update) if each is not None),
            chosen[name],
        )

    return Summary(size, {name: layer_row(name) for name in chosen}, projections)

"""From a description to whole numbers: each layer's efficacies and threshold on one exact integer scale."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import ceil, floor, isfinite, lcm

import numpy as np

from neuronet.engine.chance import stream
from neuronet.engine.damage import Damage, Thinning
from neuronet.engine.network import Network, Projection
from neuronet.engine.units import Layer, Number
from neuronet.engine.wiring import Random, Wiring
from neuronet.errors import SettingError

FAR = 2**62  # beyond any field


@dataclass(frozen=True, eq=False)
class Link:
    """A built projection."""

    pre: str
    post: str
    projection: Projection
    table: np.ndarray  # the efficacy for each stored byte: 0 is no synapse, s + 1 is state s
    gates: tuple[int, int]  # synapses rise while the field is below the first, and fall while it is above the second
    scale: int  # of the post-synaptic layer
    thinning: Thinning | None = None  # a lesion of its random synapses

    @property
    def wiring(self) -> Wiring:
        return self.projection.wiring

    @property
    def weight(self) -> int:
        """The efficacy of a projection that does not learn."""
        return int(self.table[1])

    @cached_property
    def random(self) -> bool:
        return isinstance(self.wiring, Random)


@dataclass(frozen=True, eq=False)
class Stage:
    """A built layer. Its integer fields are `scale` times the described ones."""

    name: str
    layer: Layer
    scale: int
    threshold: np.ndarray  # 0-d, or one for each map or module unit
    links: tuple[Link, ...]
    key: int
    taught: Stage | None = None  # what stands in for it during learning, if it has teacher projections
    damage: Damage | None = None

    @cached_property
    def _plain(self) -> Stage:
        return replace(self, layer=self.layer.changed(select=None, update=None), damage=None)

    @property
    def plain(self) -> Stage:
        """What a back end computes of the layer: all of it, or if it has an outcome the threshold alone."""
        return self if self.damage is None and self.layer.update is None else self._plain

    @property
    def every_link(self) -> tuple[Link, ...]:
        return self.links + (self.taught.links if self.taught else ())

    def thresholds(self, indices: np.ndarray | int) -> np.ndarray:
        return self.threshold[indices] if self.threshold.ndim else self.threshold


def exact(number: Number, name: str) -> Fraction:
    """A float is read as the simple fraction that it stands for: 0.1 as 1/10, and 1/3 as a third."""
    if not isinstance(number, float | np.floating):
        return Fraction(number.item() if isinstance(number, np.generic) else number)
    if not isfinite(number):
        raise SettingError(f"{name} must be finite, not {number}")
    simple = Fraction(str(number)).limit_denominator(10**9)
    return simple if type(number)(simple) == number else Fraction(float(number))


def _efficacies(projection: Projection, name: str) -> list[Fraction]:
    rule = projection.rule
    parts = [1] if rule is None else [rule.transfer(state) for state in range(rule.top + 1)]
    most, inhibition = exact(projection.efficacy, name), exact(projection.inhibition, name)
    return [most * exact(part, name) - inhibition for part in parts]


def _within_reach(value: int) -> int:
    return min(max(value, -FAR), FAR)


def _link(pre: str, post: str, projection: Projection, efficacies: list[Fraction], scale: int) -> Link:
    if max(map(abs, efficacies)) * scale >= 2**31:
        raise SettingError(f"the efficacies into {post} have no small common denominator; give simple fractions")
    below, above = projection.rule.gates if projection.rule else (None, None)
    name = f"a field limit of {pre} -> {post}"
    gates = (
        FAR if below is None else _within_reach(ceil(exact(below, name) * scale)),
        -FAR if above is None else _within_reach(floor(exact(above, name) * scale)),
    )
    return Link(pre, post, projection, np.array([0] + [int(each * scale) for each in efficacies]), gates, scale)


def _stage(network: Network, name: str, seed: int) -> Stage:
    layer = network[name]
    inputs = [
        (pre, projection, _efficacies(projection, f"the efficacy of {pre} -> {name}"))
        for pre, _, projection in network.graph.in_edges(name, data="projection")
    ]
    scale = lcm(*(each.denominator for _, _, efficacies in inputs for each in efficacies))
    links = [_link(pre, name, projection, efficacies, scale) for pre, projection, efficacies in inputs]
    # A whole field is above a threshold exactly when it is above its floor.
    values, where = np.unique(np.asarray(layer.threshold), return_inverse=True)
    floors = np.array([_within_reach(floor(exact(value, f"the threshold of {name}") * scale)) for value in values])
    threshold = floors[where.ravel()] if len(values) > 1 else np.array(floors[0])
    stage = Stage(name, layer, scale, threshold, (), stream(seed, name))
    teachers = tuple(link for link in links if link.projection.teacher)
    taught = None
    if teachers:
        plain = layer.changed(threshold=0, select=None, update=None)
        taught = replace(stage, layer=plain, threshold=np.array(0), links=teachers)
    return replace(stage, links=tuple(link for link in links if link not in teachers), taught=taught)


def build(network: Network, seed: int) -> dict[str, Stage]:
    """The stages, in the order of a sweep."""
    return {name: _stage(network, name, seed) for name in network.order()}

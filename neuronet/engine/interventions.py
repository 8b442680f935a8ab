"""What an experimenter does to a network, and how that changes the built layers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from neuronet.engine.build import Link, Stage
from neuronet.engine.chance import stream
from neuronet.engine.damage import Cut, Damage, Lesion, Noise, ThinnedWiring, Thinning
from neuronet.engine.network import Network
from neuronet.errors import SettingError, require_share, require_whole, unknown


@dataclass(frozen=True, eq=False)
class Freeze:
    projections: frozenset[tuple[str, str]]


Intervention = Lesion | Cut | Noise | Freeze


@dataclass(frozen=True, repr=False)
class Reversible:
    """An intervention in force. It ends with `undo`, or with the `with` block that it opens."""

    undo: Callable[[], None]

    def __enter__(self) -> Reversible:
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()


def _key(seeds: tuple[int, int], name: str) -> int:
    require_whole("seed", seeds[1], 0)
    return stream(seeds[0], f"{name} {seeds[1]}")


def _require_projection(pre: str, post: str, known: Sequence[tuple[str, str]], kind: str) -> None:
    if (pre, post) not in known:
        raise unknown(kind, f"{pre} -> {post}", dict.fromkeys(f"{a} -> {b}" for a, b in known))


def lesion(
    network: Network, name: str, post: str | None, share: float, units: ArrayLike | None, seeds: tuple[int, int]
) -> Lesion | Cut:
    if not isinstance(share, Real) or not 0 <= share <= 1:
        raise SettingError(f"a lesion's share must be from 0 to 1, not {share!r}")
    if post is not None:
        _require_projection(name, post, list(network.graph.edges()), "projection")
        if units is not None:
            raise SettingError(f"units chooses among those of one layer; it cannot cut {name} -> {post}")
        return Cut(name, post, _key(seeds, f"{name} -> {post} lesion"), float(share))
    layer = network[name]
    among = np.ones(layer.shape, bool) if units is None else np.array(units)
    if among.dtype != bool or among.shape != layer.shape:
        raise SettingError(f"units must be booleans in the shape of {name}, {layer.shape}")
    return Lesion(name, layer, _key(seeds, f"{name} lesion"), float(share), among.ravel())


def noise(network: Network, name: str, chance: float, seeds: tuple[int, int], earlier: Sequence[Intervention]) -> Noise:
    network[name]
    if chance != 0:
        require_share("the chance of noise", chance)
    # Two noises of one key would cancel.
    number = sum(isinstance(each, Noise) and each.name == name for each in earlier)
    return Noise(name, _key(seeds, f"{name} noise {number}"), chance)


def freeze(network: Network, pre: str | None, post: str | None) -> Freeze:
    learning = [(a, b) for a, b, projection in network.graph.edges(data="projection") if projection.rule]
    if pre is None and post is None:
        return Freeze(frozenset(learning))
    if pre is None or post is None:
        raise SettingError("freeze takes both layers of a projection, or neither to freeze all")
    _require_projection(pre, post, learning, "projection that learns")
    return Freeze(frozenset([(pre, post)]))


def _cut(link: Link, cuts: list[Cut]) -> Link:
    if not cuts:
        return link
    if link.random:
        return replace(link, thinning=Thinning(tuple(cuts)))
    wiring = link.wiring
    for cut in cuts:
        wiring = ThinnedWiring(wiring, cut)
    return replace(link, projection=replace(link.projection, wiring=wiring))


def damaged(stage: Stage, interventions: Sequence[Intervention]) -> Stage:
    """The layer as the interventions leave it; the same object if none touches it."""
    cuts = [each for each in interventions if isinstance(each, Cut) and each.post == stage.name and each.share]
    lesions = [each for each in interventions if isinstance(each, Lesion) and each.name == stage.name and each.share]
    noises = [each for each in interventions if isinstance(each, Noise) and each.name == stage.name and each.chance]
    if not (cuts or lesions or noises):
        return stage
    # Random synapses keep their link when all are cut, so that they can still be probed and taught.
    severed = {cut.pre for cut in cuts if cut.share == 1}
    links = [link for link in stage.links if link.random or link.pre not in severed]
    return replace(
        stage,
        links=tuple(_cut(link, [cut for cut in cuts if cut.pre == link.pre]) for link in links),
        taught=stage.taught and damaged(stage.taught, interventions),
        damage=Damage(stage.layer, tuple(lesions), tuple(noises)) if lesions or noises else None,
    )

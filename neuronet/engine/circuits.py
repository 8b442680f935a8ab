"""Ready-made recurrent circuits. Each adds units and synapses to a description, and the engine runs them as any other.

Pools and interneurons are named after the layer that they serve.
"""

from fractions import Fraction
from math import ceil

import numpy as np
from numpy.typing import ArrayLike

from neuronet.engine.build import exact
from neuronet.engine.network import Network
from neuronet.engine.rules import Hebbian, Ramp
from neuronet.engine.selection import LocalMaxima, RandomSubset, Strongest
from neuronet.engine.simulator import Simulator
from neuronet.engine.units import Layer, Maps, Module, Number
from neuronet.engine.updates import OneAtATime, StrongestFirst
from neuronet.engine.wiring import Broadcast, Converge, Groups, OneToOne, Random, Regions
from neuronet.errors import SettingError, require_whole

_MOST_PLACES = 1 << 20  # that a module is taken to sum, in sizing the inhibition that silences it


def _like(layer: Layer, threshold: Number = 0) -> Layer:
    return (Maps if layer.retinotopic else Module)(layer.shape, threshold)


def _around(layer: Layer, radius: int) -> Regions:
    square = np.argwhere(np.ones((2 * radius + 1,) * 2)) - radius
    return Regions(range(layer.size), [square] * layer.size)


def veto(network: Network, name: str) -> int:
    """An efficacy that, as inhibition, silences the layer whatever its present inputs give it."""
    layer, most = network[name], Fraction(0)
    for pre, _, each in network.graph.in_edges(name, data="projection"):
        parts = [1] if each.rule is None else list(map(each.rule.transfer, range(each.rule.top + 1)))
        strongest = max(exact(each.efficacy, name) * exact(part, name) - exact(each.inhibition, name) for part in parts)
        source, wiring = network[pre], each.wiring
        synapses = source.size if isinstance(wiring, Random) else int(np.max(wiring.fan_in(source, layer)))
        summed = source.retinotopic and not layer.retinotopic and not wiring.centred
        most += max(strongest, Fraction(0)) * synapses * (_MOST_PLACES if summed else 1) * (not each.teacher)
    return max(ceil(most - min(exact(value, name) for value in np.unique(np.asarray(layer.threshold)))), 1)


def add_pool(network: Network, name: str, count: int, *, strongest: bool = False, one_in: int = 1) -> None:
    """An inhibitory pool that holds a layer to `count` active units (section 11.3); with 1, a winner takes all.

    Units turn on one at a time, by lot or the `strongest` first. The pool fires once `count` are on, and then an
    interneuron for each silent unit keeps it off. With `one_in`, each run of so many units has a pool of its own too.
    """
    require_whole("count", count, 1)
    require_whole("one_in", one_in, 1)
    layer, pool, rivals, strong = network[name], f"{name} pool", f"{name} rivals", veto(network, name)
    if one_in > 1 and (layer.retinotopic or layer.size % one_in):
        raise SettingError(f"one_in needs a module whose size it divides, and {name} is not one")
    network.add(pool, Module(threshold=count - 1))
    network.connect(name, pool, Converge())
    network.add(rivals, _like(layer))
    network.connect(pool, rivals, Broadcast())
    network.connect(name, rivals, OneToOne(), -2)
    if one_in > 1:
        network.add(f"{name} local pools", Module(layer.size // one_in))
        network.connect(name, f"{name} local pools", Groups())
        network.connect(f"{name} local pools", rivals, Groups())
    network.connect(rivals, name, OneToOne(), -strong, delayed=True)
    network.change(name, select=None, update=StrongestFirst() if strongest else OneAtATime(afresh=False))


def add_lateral_inhibition(network: Network, name: str, radius: int) -> None:
    """A race in which a unit of a map fires unless one within `radius` has reached its threshold sooner."""
    require_whole("radius", radius, 0)
    layer, race, near = network[name], f"{name} race", f"{name} neighbours"
    if not layer.retinotopic:
        raise SettingError(f"lateral inhibition needs maps, and {name} is a module")
    network.add(race, layer.changed(select=None, update=StrongestFirst(together=True)))
    for pre in list(network.graph.predecessors(name)):
        for projection in network.disconnect(pre, name):
            network.graph.add_edge(pre, race, projection=projection)
    network.add(near, _like(layer))
    network.connect(race, near, _around(layer, radius))
    # On if it has arrived, and either no neighbour had before or it was on already.
    network.change(name, threshold=1, select=None)
    network.connect(race, name, OneToOne(), 2)
    network.connect(near, name, OneToOne(), -1, delayed=True)
    network.connect(name, name, OneToOne(), delayed=True)


def unfold(network: Network, name: str) -> None:
    """Replace a layer's selection by the dynamics that it is a short cut for. From rest, they settle to it."""
    match select := network[name].select:
        case Strongest(count, one_in):
            add_pool(network, name, count, strongest=True, one_in=one_in)
        case RandomSubset(count):
            add_pool(network, name, count)
        case LocalMaxima(radius) if network[name].retinotopic:
            add_lateral_inhibition(network, name, radius)
        case _:
            raise SettingError(f"there are no dynamics for the selection of {name}, which is {select!r}")


def add_relays(network: Network, name: str, steps: int, prefix: str) -> str:
    """A chain of copies of a layer, each a step later than the last. Returns the name of its end."""
    for step in range(1, steps + 1):
        network.add(f"{prefix} {step}", _like(network[name]))
        network.connect(name, f"{prefix} {step}", OneToOne(), delayed=True)
        name = f"{prefix} {step}"
    return name


def add_inhibition_of_return(network: Network, name: str, radius: int, dwell: int = 1) -> None:
    """After a unit has been on for `dwell` steps, all within `radius` of it are silenced, until a reset."""
    require_whole("radius", radius, 0)
    require_whole("dwell", dwell, 1)
    layer, visited, strong = network[name], f"{name} visited", veto(network, name)
    if not layer.retinotopic:
        raise SettingError(f"inhibition of return needs maps, and {name} is a module")
    network.add(visited, _like(layer))
    network.connect(add_relays(network, name, dwell - 1, f"{name} dwell"), visited, _around(layer, radius))
    network.connect(visited, visited, OneToOne(), delayed=True)
    network.connect(visited, name, OneToOne(), -strong, delayed=True)


def add_attractors(network: Network, name: str, efficacy: Number) -> None:
    """Recurrent synapses in a module, to be taught by `store`.

    Two units that share a pattern then excite each other by `efficacy`, and any others inhibit each other as much.
    """
    rule = Hebbian(transfer=Ramp(0, 0), top=1, depression=0)
    network.connect(name, name, Random(), 2 * efficacy, rule=rule, inhibition=efficacy, delayed=True)


def store(simulator: Simulator, name: str, patterns: ArrayLike) -> None:
    """Teach a module's recurrent synapses a stack of patterns, by one Hebbian presentation of each."""
    teacher = simulator.fork()
    teacher.reset()
    teacher.clamp(name, patterns)
    teacher.learn(name, name)

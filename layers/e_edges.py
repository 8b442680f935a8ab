"""E: the eight oriented edges (section 11.1). E_e(x) is on if an edge of type e lies at x."""

from neuronet.engine import Input, Network
from neuronet.layers.presets import Settings
from neuronet.vision.edges import Edges


def edges(settings: Settings) -> Edges:
    return Edges(settings.edge_tests, settings.edge_contrast)


def alone(function: Edges) -> Network:
    """A network that has only E so far."""
    network = Network()
    network.add("E", Input(function, 8))
    return network

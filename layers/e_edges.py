"""E: the eight oriented edges (section 11.1). E_e(x) is on if an edge of type e lies at x."""

from neuronet.engine import Input, Network
from neuronet.layers.presets import Settings
from neuronet.vision.edges import Edges


def add(network: Network, settings: Settings) -> None:
    network.add("E", Input(Edges(settings.edge_tests, settings.edge_contrast), 8))

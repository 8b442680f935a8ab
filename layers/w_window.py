"""W: the window that is recognized (sections 11.4 and 11.6). W(z, alpha) is on if that unit is on in any U_y."""

from neuronet.engine import Converge, Module, Network


def add(network: Network) -> None:
    network.add("W", Module(network["U"].shape))
    network.connect("U", "W", Converge())

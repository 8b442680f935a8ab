"""S: the detection layer (section 11.5). S(x) is on if at least tau of the Q layers are on at x."""

from neuronet.engine import Broadcast, Converge, Input, LocalMaxima, Maps, Module, Network, OneToOne
from neuronet.errors import SettingError
from neuronet.layers.presets import Settings
from neuronet.vision.blob import lone_blob


def add_sum(network: Network, tau: int, peak_radius: int) -> None:
    network.add("S", Maps(threshold=tau - 1, select=LocalMaxima(peak_radius) if peak_radius else None))
    network.connect("Q", "S", Converge())


def add(network: Network, settings: Settings) -> None:
    tau = settings.tau or settings.features
    if tau > settings.features:
        raise SettingError(f"tau must be at most features, which is {settings.features}, not {tau}")
    add_sum(network, tau, settings.peak_radius)

    # Bottom-up selection (section 11.6): while the unit "bottom-up" is clamped on, a lone blob pops out into S.
    network.add("blob", Input(lone_blob))
    network.add("bottom-up", Module())
    network.add("pop-out", Maps(threshold=1))
    network.connect("blob", "pop-out", OneToOne())
    network.connect("bottom-up", "pop-out", Broadcast())
    network.connect("pop-out", "S", OneToOne(), efficacy=settings.features + 1)

"""The mechanisms that chapter 11 names and does not describe, as units and synapses added to its network."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np

from neuronet.engine import (
    AtRandom,
    Broadcast,
    Converge,
    Maps,
    Network,
    OneAtATime,
    OneToOne,
    Regions,
    Simulator,
    Strongest,
    circuits,
)
from neuronet.errors import SettingError, require_share, require_whole
from neuronet.layers.presets import Settings
from neuronet.settings import changed
from neuronet.vision.regions import box
lazy from neuronet.layers.model import Model


@dataclass(frozen=True)
class Dynamics:
    """Which circuits to add. The defaults add none; docs/dynamics.md describes them for users."""

    select_by: Literal["cue", "edges", "motion"] = "cue"  # what S sums (section 11.6)
    tau: int | None = None  # the least field that S selects; None is the model's, or 1 for edges and motion
    competition: Literal["none", "peaks", "winner"] = "none"  # lateral inhibition in S, or a pool (section 11.5)
    dwell: int = 0  # the steps of a fixation, before inhibition of return ends it; 0 has no such inhibition
    radius: int | None = None  # of that inhibition; None is half the grid
    hold: bool = False  # the winner stays on when its input goes
    latency: int = 0  # the steps that S takes to gate U
    m_pool: bool = False  # the pool that holds M to n units (section 11.3)
    attractor: int = 0  # the field that a whole class subset gives its own units, and takes from the others
    a_update: Literal["together", "random", "single"] = "together"
    a_chance: float = 0.5  # that a unit of A updates at a step, if at random

    def __post_init__(self) -> None:
        for name, least in {"tau": 1, "dwell": 0, "radius": 0, "latency": 0, "attractor": 0}.items():
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), least)
        require_share("a_chance", self.a_chance)
        if self.hold and self.competition != "winner":
            raise SettingError("hold keeps a winner on, so it needs competition=winner")


def _select_bottom_up(network: Network, by: str, side: int) -> None:
    """S sums edges, or those that have just appeared, in nested lattices: most at the middle of a patch of them."""
    source = "E"
    if by == "motion":
        network.add(source := "onsets", Maps(network["E"].shape))
        network.connect("E", source, OneToOne())
        network.connect("E", source, OneToOne(), -1, delayed=True)
    network.add(by, Maps())
    network.connect(source, by, Converge())
    network.disconnect("Q", "S")
    for eighths in (3, 5, 7):
        network.connect(by, "S", Regions([0], [2 * box(eighths * side // 16 | 1)]))
    network.change("S", threshold=0, select=Strongest(1))


def _delay_gating(network: Network, steps: int) -> None:
    """U and its pool read a relay of S."""
    late = circuits.add_relays(network, "S", steps, "S relay")
    (priming,), _ = network.disconnect("S", "U"), network.disconnect("S", "pool")
    network.connect(late, "U", Broadcast(), priming.efficacy)
    network.connect(late, "pool", Converge())


def _attend(network: Network, dynamics: Dynamics, settings: Settings, side: int) -> None:
    if dynamics.select_by != "cue":
        _select_bottom_up(network, dynamics.select_by, side)
    if dynamics.tau is not None:
        network.change("S", threshold=dynamics.tau - 1)
    if dynamics.hold:
        network.connect("S", "S", OneToOne(), int(np.asarray(network["S"].threshold)) + 1, delayed=True)
    if dynamics.competition == "winner":
        circuits.add_pool(network, "S", 1, strongest=True)
    elif dynamics.competition == "peaks":
        circuits.add_lateral_inhibition(network, "S", settings.peak_radius)
    if dynamics.dwell:
        radius = side // 2 if dynamics.radius is None else dynamics.radius
        circuits.add_inhibition_of_return(network, "S", radius, dynamics.dwell)
    if dynamics.latency:
        _delay_gating(network, dynamics.latency)


def dynamic(model: Model, changes: Mapping[str, object]) -> Simulator:
    dynamics, network = changed(Dynamics(), changes), model.network()
    _attend(network, dynamics, model.settings, min(model.framing.grid))
    if dynamics.m_pool:
        if model.settings.complexity:
            raise SettingError("with a complexity, M holds the arrangements that it was taught, and has no pool")
        circuits.unfold(network, "M")
    if dynamics.attractor:
        circuits.add_attractors(network, "A", Fraction(dynamics.attractor, model.subsets.shape[1]))
    updates = {"together": None, "random": AtRandom(dynamics.a_chance), "single": OneAtATime()}
    network.change("A", update=updates[dynamics.a_update])
    simulator = model.simulator(network)
    if dynamics.attractor:
        circuits.store(simulator, "A", model.patterns(np.arange(len(model.labels))))
    return simulator

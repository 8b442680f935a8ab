"""Describe a network of binary threshold units, build it, and run it. Nothing here knows of chapter 11."""

from neuronet.engine.network import Network, Projection
from neuronet.engine.probes import Probe
from neuronet.engine.rules import FieldDependent, Hebbian, Ramp, Steps
from neuronet.engine.selection import LocalMaxima, RandomSubset, Selection, Strongest
from neuronet.engine.simulator import Simulator
from neuronet.engine.units import Input, Layer, Maps, Module, WordFunction
from neuronet.engine.why import Afferent, Why
from neuronet.engine.wiring import Broadcast, Converge, Groups, OneToOne, Random, Regions, Window, Wiring

__all__ = [
    "Afferent",
    "Broadcast",
    "Converge",
    "FieldDependent",
    "Groups",
    "Hebbian",
    "Input",
    "Layer",
    "LocalMaxima",
    "Maps",
    "Module",
    "Network",
    "OneToOne",
    "Probe",
    "Projection",
    "Ramp",
    "Random",
    "RandomSubset",
    "Regions",
    "Selection",
    "Simulator",
    "Steps",
    "Strongest",
    "Why",
    "Window",
    "Wiring",
    "WordFunction",
]

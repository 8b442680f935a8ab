"""Describe a network of binary threshold units, build it, and run it. Nothing here knows of chapter 11."""

from neuronet.engine.network import Network, Projection
from neuronet.engine.probes import Probe
from neuronet.engine.recording import Recording
from neuronet.engine.rules import FieldDependent, Hebbian, Ramp, Rule, Steps
from neuronet.engine.script import Phase, play
from neuronet.engine.selection import LocalMaxima, RandomSubset, Selection, Strongest
from neuronet.engine.simulator import Simulator
from neuronet.engine.units import Input, Layer, Maps, Module, WordFunction
from neuronet.engine.updates import AtRandom, OneAtATime, Restless, StrongestFirst, Update
from neuronet.engine.why import Afferent, Why
from neuronet.engine.wiring import HERE, Broadcast, Converge, Groups, OneToOne, Random, Regions, Window, Wiring

__all__ = [
    "HERE",
    "Afferent",
    "AtRandom",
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
    "OneAtATime",
    "OneToOne",
    "Phase",
    "Probe",
    "Projection",
    "Ramp",
    "Random",
    "RandomSubset",
    "Recording",
    "Regions",
    "Restless",
    "Rule",
    "Selection",
    "Simulator",
    "Steps",
    "Strongest",
    "StrongestFirst",
    "Update",
    "Why",
    "Window",
    "Wiring",
    "WordFunction",
    "play",
]

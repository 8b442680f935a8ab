"""A: the abstract module (sections 11.3 and 11.4). Each class is a subset A_c, and each unit a perceptron on W."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuronet.engine import FieldDependent, Hebbian, Module, Network, Ramp, Random, Simulator, Steps
from neuronet.engine.chance import stream
from neuronet.layers.presets import Settings


def units_per_class(settings: Settings, classes: int) -> int:
    """|A_c|."""
    if settings.overlap:
        return settings.units or max(round(settings.overlap * settings.all_units), 1)
    return settings.units or max(settings.all_units // classes, settings.least_units)


def all_units(settings: Settings, classes: int) -> int:
    """|A|."""
    return settings.all_units if settings.overlap else classes * units_per_class(settings, classes)


def subsets(settings: Settings, classes: int, seed: int) -> np.ndarray:
    """A_c, as a row of unit numbers for each class: disjoint, or drawn independently as in the book."""
    units, each = all_units(settings, classes), units_per_class(settings, classes)
    if not settings.overlap:
        return np.arange(units).reshape(classes, each)
    random = np.random.default_rng(stream(seed, "class subsets"))
    return np.array([np.sort(random.choice(units, each, replace=False)) for _ in range(classes)])


def rule(settings: Settings) -> Hebbian:
    """Equation 11.8, or 11.3."""
    low, high, theta = settings.low, settings.high, settings.a_threshold
    plain = Hebbian(
        transfer=Ramp(low, high) if settings.transfer == "ramp" else Steps((low, high)),
        top=settings.top,
        potentiation=settings.potentiation,
        depression=settings.depression,
        start=settings.start,
        chance=settings.chance,
    )
    if settings.rule == "plain":
        return plain
    floor = None if settings.depression_margin is None else theta - settings.depression_margin
    return FieldDependent(**vars(plain), potentiate_below=theta + settings.margin, depress_above=floor)


def modules(settings: Settings) -> list[str]:
    """A, and with boosting A2, A3 and so on. They share W; only A evokes object models."""
    return ["A", *(f"A{number}" for number in range(2, settings.networks + 1))]


def add(network: Network, settings: Settings, classes: int) -> None:
    for name in modules(settings):
        network.add(name, Module(all_units(settings, classes), threshold=settings.a_threshold))


def connect(network: Network, settings: Settings) -> None:
    """W -> A closes the loop, so it is the delayed projection: A votes on the window of the step before."""
    wiring, efficacy = Random(settings.wa_share), settings.wa_efficacy
    for name in modules(settings):
        network.connect("W", name, wiring, efficacy, rule=rule(settings), inhibition=settings.inhibition, delayed=True)


@dataclass(frozen=True, eq=False)
class Vote:
    """What A says, for each trial and class."""

    units: np.ndarray  # how many of A_c are on
    scores: np.ndarray  # that as a share from 0 to 1, with the summed field breaking ties

    @classmethod
    def read(cls, simulator: Simulator, names: Sequence[str], subsets: np.ndarray, settings: Settings) -> "Vote":
        """The vote of the named modules together."""

        def total(what: str) -> np.ndarray:
            return np.sum(
                [simulator.probe(name, what)[...].take(subsets, axis=1).sum(axis=2) for name in names], axis=0
            )

        units, size = total("output"), len(names) * subsets.shape[1]
        field = total("field") / size - settings.a_threshold
        less_than_a_vote = (1 + field / (abs(field) + max(abs(settings.margin), 1))) / 2
        return cls(units, (units + less_than_a_vote) / (size + 1))

    @classmethod
    def joined(cls, votes: Sequence["Vote"]) -> "Vote":
        return cls(np.concatenate([vote.units for vote in votes]), np.concatenate([vote.scores for vote in votes]))

    @property
    def winners(self) -> np.ndarray:
        """The number of the best class in each trial."""
        return self.scores.argmax(axis=1)

"""A: the abstract module (sections 11.3 and 11.4). Each class is a subset A_c, and each unit a perceptron on W."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
lazy from matplotlib.axes import Axes

from neuronet.engine import FieldDependent, Hebbian, Module, Network, Ramp, Random, Simulator, Steps
from neuronet.engine.chance import stream
from neuronet.errors import require_whole
from neuronet.layers.presets import Settings
from neuronet.limits import require_memory
from neuronet.tabular import MOST_ROWS, Table, Tabular, counted, left_out
lazy from neuronet.view.classes import plot_vote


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
    # `Model.patterns` has a row of A for each class.
    require_memory(classes * (units + 8 * each), f"{classes:,} classes in {units:,} units of A", "; lower units")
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


@dataclass(frozen=True, eq=False, repr=False)
class Vote(Tabular):
    """What A says, for each trial and class."""

    units: np.ndarray  # how many of A_c are on
    scores: np.ndarray  # that as a share from 0 to 1, with the summed field breaking ties
    size: int  # the most votes that a class can have
    labels: Sequence[str]

    @classmethod
    def read(
        cls, simulator: Simulator, names: Sequence[str], subsets: np.ndarray, settings: Settings, labels: Sequence[str]
    ) -> Vote:
        """The vote of the named modules together."""

        def total(what: str, silent: float) -> np.ndarray:
            parts = [simulator.probe(name, what)[...] for name in names]
            if not simulator.intact:  # a dead unit has no say in a tie either
                parts = [np.where(simulator.dead(name), silent, each) for name, each in zip(names, parts, strict=True)]
            return np.sum([each.take(subsets, axis=1).sum(axis=2) for each in parts], axis=0)

        units, size = total("output", 0), len(names) * subsets.shape[1]
        field = total("field", settings.a_threshold) / size - settings.a_threshold
        less_than_a_vote = (1 + field / (abs(field) + max(abs(settings.margin), 1))) / 2
        return cls(units, (units + less_than_a_vote) / (size + 1), size, labels)

    @classmethod
    def joined(cls, votes: Sequence[Vote]) -> Vote:
        units, scores = np.concatenate([each.units for each in votes]), np.concatenate([each.scores for each in votes])
        return replace(votes[0], units=units, scores=scores)

    @property
    def winners(self) -> np.ndarray:
        """The number of the best class in each trial."""
        return self.scores.argmax(axis=1)

    def _tables(self) -> list[Table]:
        rows = []
        for trial, scores in enumerate(self.scores[:MOST_ROWS]):
            best, *others = np.argsort(-scores, kind="stable")[:4]
            rest = ", ".join(f"{self.labels[k]}: {self.units[trial, k]}" for k in others)
            rows.append((trial, self.labels[best], self.units[trial, best], round(float(scores[best]), 3), rest))
        title = (
            f"The vote of A in {counted(len(self.units), 'trial')}, with {counted(self.size, 'unit')} for each class"
        )
        return [Table(title, ("trial", "winner", "units on", "score", "next"), rows, left_out(len(self.units)))]

    __repr__ = Tabular.__str__

    def plot(self, ax: Axes | None = None, *, trial: int = 0) -> Axes:
        """A bar for each class."""
        require_whole("trial", trial, 0, len(self.units) - 1)
        return plot_vote(self.units[trial], self.size, self.labels, int(self.winners[trial]), ax)

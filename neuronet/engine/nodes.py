"""The activity of one layer at one step, as a recipe that a back end works out when something asks for it.

A step reuses the node of the step before when its inputs are the same nodes, so nothing is computed twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from neuronet.engine.build import Link, Stage
from neuronet.engine.synapses import Synapses

Images = np.ndarray | Sequence[np.ndarray]

# Activity is held once for all trials, once for each image, or once for each gated trial.
SHARED, PER_IMAGE, PER_GATE = range(3)


@dataclass(frozen=True, eq=False)
class Trials:
    """The rows of a node's activity."""

    level: int
    shapes: np.ndarray  # (rows, columns) of each image
    source: np.ndarray  # the image of each row

    def __len__(self) -> int:
        return len(self.source)

    def rows_in(self, upstream: Trials) -> np.ndarray:
        """For each of these rows, the row of an upstream node that it reads."""
        if upstream.level == SHARED:
            return np.zeros(len(self), np.int64)
        return np.arange(len(self)) if upstream.level == self.level else self.source

    def shape(self, row: int) -> tuple[int, int]:
        rows, columns = self.shapes[self.source[row]].tolist()
        return rows, columns


ONCE = Trials(SHARED, np.ones((1, 2), np.int64), np.zeros(1, np.int64))


class Feed(NamedTuple):
    link: Link
    node: Node
    synapses: Synapses | None


@dataclass(eq=False, slots=True)
class Node:
    stage: Stage
    trials: Trials
    feeds: tuple[Feed, ...] = ()
    images: Images | None = None  # of an input layer
    clamped: bool = False
    settled: bool = False  # held like a clamp, because its recipe was dropped
    units: np.ndarray | None = None  # the active ones, as sorted rows of (row of `trials`, map or unit, row, column)
    strengths: np.ndarray | None = None  # the fields of those, where they were worked out
    bits: np.ndarray | None = None  # a module's activity, as (rows, words)
    fields: np.ndarray | None = None  # a module's, as (rows, units)
    depth: int = 0  # of the chain of recipes behind it
    versions: dict[Synapses, int] = field(default_factory=dict)  # of all the synapses upstream
    # Of a layer that is asynchronous, noisy or lesioned; see `outcome`.
    drive: Node | None = None
    before: Node | None = None  # its own activity at the step before
    draws: np.ndarray | None = None  # a random number for each row, new at every step
    restless: bool = False  # some unit was not as its field asks, before the update

    def add(self, link: Link, source: Node, synapses: Synapses | None) -> None:
        self.feeds += (Feed(link, source, synapses),)
        self.follow(source)
        if synapses is not None:
            self.versions.setdefault(synapses, synapses.version)

    def follow(self, source: Node) -> None:
        if source.trials.level > self.trials.level:
            self.trials = source.trials
        self.depth = max(self.depth, source.depth + 1)
        self.versions |= source.versions

    def same_recipe(self, other: Node) -> bool:
        same_inputs = self.images is other.images and self.feeds == other.feeds and self.versions == other.versions
        if self.drive is not None or other.drive is not None:
            same_past = self.drive is other.drive and self.before is other.before
            same_inputs = same_past and np.array_equal(self.draws, other.draws)  # type: ignore[arg-type]
        return same_inputs and self.stage is other.stage and self.trials is other.trials and not self.clamped

    @property
    def listed(self) -> bool:
        """Whether something other than the threshold alone decides the activity."""
        return self.clamped or self.drive is not None or self.stage.layer.select is not None

    @property
    def competes(self) -> bool:
        """Whether a selection or an update lies between its `drive` and its activity."""
        layer = self.stage.layer
        return self.drive is not None and not self.drive.clamped and (layer.select, layer.update) != (None, None)

    @property
    def stale(self) -> bool:
        return any(synapses.version != version for synapses, version in self.versions.items())

    def extent(self, row: int) -> tuple[int, int, int]:
        """(maps, rows, columns); a module is maps of one place."""
        layer = self.stage.layer
        return (layer.size, *self.trials.shape(row)) if layer.retinotopic else (layer.size, 1, 1)


def pack(on: np.ndarray) -> np.ndarray:
    """(rows, units) booleans as (rows, words), with unit 0 in the lowest bit."""
    words = np.zeros((len(on), -(-on.shape[1] // 64)), np.uint64)
    words.view(np.uint8)[:, : -(-on.shape[1] // 8)] = np.packbits(on, axis=1, bitorder="little")
    return words


def unpack(words: np.ndarray, count: int | None = None) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=-1, count=count, bitorder="little").view(bool)


def listed_units(on: np.ndarray) -> np.ndarray:
    """The active units of a module's (rows, units) booleans, in the form of `Node.units`."""
    units = np.zeros((np.count_nonzero(on), 4), np.int64)
    units[:, 0], units[:, 1] = np.nonzero(on)
    return units


def units_by_row(units: np.ndarray, held: Trials, trials: Trials) -> np.ndarray:
    """Units that are held for the rows of `held`, repeated for each of `trials` that reads them."""
    if held is trials:
        return units
    rows = trials.rows_in(held)
    starts, stops = np.searchsorted(units[:, 0], [rows, rows + 1])
    counts = stops - starts
    units = units[np.arange(counts.sum()) + np.repeat(stops - np.cumsum(counts), counts)]
    units[:, 0] = np.repeat(np.arange(len(rows)), counts)
    return units

"""What a back end must compute, and the part that clamps and selections make the same for all of them."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from neuronet.engine.nodes import Feed, Node, listed_units, unpack
from neuronet.engine.outcome import outcome

# The indices wanted along each axis: rows of the node's trials, maps or module units, image rows, image columns.
Block = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class Lesson(NamedTuple):
    pre_rows: np.ndarray  # the row of each presentation in the two nodes
    post_rows: np.ndarray
    chance: int  # of each change, out of CERTAIN
    reverse: bool  # swap on and off in the post-synaptic layer


class Backend(ABC):
    def __init__(self, threads: int) -> None:
        self.threads = threads

    @abstractmethod
    def above(self, node: Node, with_fields: bool) -> tuple[np.ndarray, np.ndarray]:
        """The units whose field is above the threshold, in the form of `Node.units`, and those fields if wanted.

        Units that the layer's selection will drop may be left out.
        """

    @abstractmethod
    def fields(self, node: Node, block: Block) -> np.ndarray:
        """The integer fields of a block of units."""

    @abstractmethod
    def fired(self, node: Node, block: Block) -> np.ndarray:
        """The output of a block of units of a node that is not `listed`."""

    @abstractmethod
    def learn(self, feed: Feed, post: Node, lesson: Lesson) -> None:
        """Change the synapses of `feed`, one presentation after another."""

    def active(self, node: Node) -> np.ndarray:
        if node.units is None and node.bits is not None:
            node.units = listed_units(unpack(node.bits, node.stage.layer.size))
        if node.units is None and node.drive is not None:
            node.units = outcome(self, node)
        if node.units is None:
            node.units = self.above(node, False)[0] if node.stage.layer.select is None else self.with_fields(node)[0]
        return node.units

    def with_fields(self, node: Node) -> tuple[np.ndarray, np.ndarray]:
        """The active units of a node that is not clamped, and their integer fields."""
        if node.drive is not None and node.strengths is None:
            node.strengths = self._fields_at(node.drive, self.active(node), node.trials.rows_in(node.drive.trials))
        if node.units is None or node.strengths is None:
            units, fields = self.above(node, with_fields=True)
            kept = (
                slice(None)
                if (select := node.stage.layer.select) is None
                else select.keep(units, fields, node.stage.key)
            )
            node.units, node.strengths = units[kept], fields[kept]
        return node.units, node.strengths

    def _fields_at(self, node: Node, units: np.ndarray, rows: np.ndarray) -> np.ndarray:
        fields = np.zeros(len(units), np.int64)
        for trial in np.unique(units[:, 0]):
            here = units[:, 0] == trial
            maps, ys, xs = (np.unique(axis, return_inverse=True) for axis in units[here, 1:].T)
            fields[here] = self.fields(node, (rows[[trial]], maps[0], ys[0], xs[0]))[0, maps[1], ys[1], xs[1]]
        return fields

    def outputs(self, node: Node, block: Block) -> np.ndarray:
        if not node.listed:
            return self.fired(node, block)
        units = self.active(node)
        axes, back = zip(*(np.unique(indices, return_inverse=True) for indices in block), strict=True)
        for k, axis in enumerate(axes):
            units = units[np.isin(units[:, k], axis)]
        on = np.zeros([len(axis) for axis in axes], bool)
        on[tuple(np.searchsorted(axis, units[:, k]) for k, axis in enumerate(axes))] = True
        return on[np.ix_(*back)]

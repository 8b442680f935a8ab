"""The literal back end, which is the specification: a row of a sparse matrix for each unit, an entry for each synapse.

Only the rows that a question needs are built, so single units of a full-size network can be checked too.
"""

from math import prod

import numpy as np
from scipy.sparse import csr_array

from neuronet.engine.backend import Backend, Block, Lesson
from neuronet.engine.chance import tosses
from neuronet.engine.nodes import Feed, Node
from neuronet.engine.probes import described
from neuronet.engine.rules import is_hebbian
from neuronet.engine.units import Input
from neuronet.limits import require_memory

_BYTES_PER_SYNAPSE = 64  # while a matrix is being built


def efficacies(node: Node, feed: Feed, trial: int, units: np.ndarray) -> csr_array:
    """J of equation 11.2: a row for each of `units`, and a column for each unit of the pre-synaptic layer."""
    link, pre, post = feed.link, feed.node.stage.layer, node.stage.layer
    source = feed.node.extent(node.trials.rows_in(feed.node.trials)[trial])
    _, height, width = source
    summed = pre.retinotopic and not post.retinotopic and not link.wiring.centred
    synapses = len(units) * int(np.max(link.wiring.fan_in(pre, post))) * (height * width if summed else 1)
    require_memory(_BYTES_PER_SYNAPSE * synapses, f"the literal matrix of {link.pre} -> {link.post}")
    if feed.synapses is not None:
        return csr_array(link.table[feed.synapses.read(units, np.arange(pre.size))])

    index, row, column = np.unravel_index(units, node.extent(trial))
    if not pre.retinotopic or summed:
        row, column = 0 * row, 0 * column
    elif not post.retinotopic:
        row, column = row + height // 2, column + width // 2
    receivers, senders = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    order = np.argsort(index, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(index[order])) + 1):
        maps, offsets = link.wiring.taps(int(index[group[0]]), pre, post)
        if summed:
            offsets = np.argwhere(np.ones((height, width)))
        r, c = row[group, None] + offsets[:, 0], column[group, None] + offsets[:, 1]
        inside = (r >= 0) & (r < height) & (c >= 0) & (c < width)
        receivers.append(np.tile(group[np.nonzero(inside)[0]], len(maps)))
        senders.append(np.add.outer(np.array(maps, np.int64) * height * width, (r * width + c)[inside]).ravel())
    i, j = np.concatenate(receivers), np.concatenate(senders)
    return csr_array((np.full(len(i), link.weight), (i, j)), shape=(len(units), prod(source)))


class Literal(Backend):
    def _field(self, node: Node, trial: int, units: np.ndarray) -> np.ndarray:
        field = np.zeros(len(units), np.int64)
        for feed in node.feeds:
            matrix = efficacies(node, feed, trial, units)
            senders, columns = np.unique(matrix.indices, return_inverse=True)
            if len(senders):
                if feed.link.projection.delayed:  # once and whole, lest a loop be traced back along every path
                    self.active(feed.node)
                on = self._output(feed.node, node.trials.rows_in(feed.node.trials)[trial], senders)
                field += csr_array((matrix.data, columns, matrix.indptr)) @ on.astype(np.int64)
        return field

    def _output(self, node: Node, trial: int, units: np.ndarray) -> np.ndarray:
        layer, extent = node.stage.layer, node.extent(trial)
        if node.listed or node.units is not None:
            active = self.active(node)
            return np.isin(units, np.ravel_multi_index(tuple(active[active[:, 0] == trial, 1:].T), extent))
        if isinstance(layer, Input) and node.images is not None:
            return layer.activity(node.images[trial]).ravel()[units]
        return self._field(node, trial, units) > node.stage.thresholds(units // prod(extent[1:]))  # equation 11.1

    def _units(self, node: Node, trial: int, block: Block) -> np.ndarray:
        return np.ravel_multi_index(np.ix_(*block[1:]), node.extent(trial)).ravel()

    def fields(self, node: Node, block: Block) -> np.ndarray:
        fields = [self._field(node, trial, self._units(node, trial, block)) for trial in block[0]]
        return np.reshape(fields, [len(axis) for axis in block])

    def fired(self, node: Node, block: Block) -> np.ndarray:
        outputs = [self._output(node, trial, self._units(node, trial, block)) for trial in block[0]]
        return np.reshape(outputs, [len(axis) for axis in block])

    def above(self, node: Node, with_fields: bool) -> tuple[np.ndarray, np.ndarray]:
        found, strengths = [np.zeros((0, 4), np.int64)], [np.zeros(0, np.int64)]
        for trial in range(len(node.trials)):
            extent = node.extent(trial)
            require_memory(_BYTES_PER_SYNAPSE * prod(extent), f"the literal units of {node.stage.name}")
            units = np.arange(prod(extent))
            field = self._field(node, trial, units)
            on = field > node.stage.thresholds(units // prod(extent[1:]))
            if node.images is not None:
                on = self._output(node, trial, units)
            found.append(np.insert(np.argwhere(on.reshape(extent)), 0, trial, axis=1))
            strengths.append(field[on])
        return np.concatenate(found), np.concatenate(strengths)

    def learn(self, feed: Feed, post: Node, lesson: Lesson) -> None:
        link, synapses, rule = feed.link, feed.synapses, feed.link.projection.rule
        assert synapses is not None and rule is not None
        require_memory(_BYTES_PER_SYNAPSE * synapses.pre * synapses.post, f"the literal matrix of {synapses.name}")
        inputs, units = np.arange(synapses.pre), np.arange(synapses.post)
        activities = [
            (self._output(feed.node, pre_row, inputs), self._output(post, post_row, units) ^ lesson.reverse)
            for pre_row, post_row in zip(lesson.pre_rows, lesson.post_rows, strict=True)
        ]
        stored = csr_array(synapses.read(units, inputs)).tocoo()
        b, a, state = stored.row.astype(np.int64), stored.col, stored.data.astype(np.int64) - 1
        for presentation, (u, v) in enumerate(activities, synapses.presentations):
            field = csr_array((link.table[state + 1], (b, a)), shape=stored.shape) @ u.astype(np.int64)
            if is_hebbian(rule):
                rises, falls = v & (field < link.gates[0]), ~v & (field > link.gates[1])
                change = u[a] * (rule.potentiation * rises[b] - rule.depression * falls[b])  # equations 11.3 and 11.8
                ranks = (np.cumsum(u) - u)[a]
            else:
                change = rule.after(state, 1 * u[a], 1 * v[b], described(field, link.scale)[b]) - state
                ranks = a.astype(np.int64)
            change *= tosses(synapses.learning_key, presentation, b, ranks, lesson.chance)
            state = np.where((state + change >= 0) & (state + change <= rule.top), state + change, state)
        synapses.tiles[b >> 6, a, b & 63] = state + 1
        synapses.changed()

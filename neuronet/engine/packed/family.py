"""Looking into a family of shifted copies, such as Q or U, where a few places are wanted from very many maps.

A circuit would need gates for each map. Here the maps that the family copies are read once, and indexed.
"""

from collections.abc import Iterator
from math import prod

import numpy as np

from neuronet.compiled import spans
from neuronet.engine.backend import Backend, Block
from neuronet.engine.nodes import Feed, Node
from neuronet.engine.wiring import Aligned, Window
from neuronet.limits import require_memory

_ONE = np.zeros(1, np.int64)
_VALUES_AT_ONCE = 1 << 24


def _copying(node: Node) -> list[Feed]:
    return [feed for feed in node.feeds if isinstance(feed.link.wiring, Window)]


def _gating(node: Node) -> list[Feed]:
    return [feed for feed in node.feeds if not isinstance(feed.link.wiring, Window)]


def is_family(node: Node) -> bool:
    """Whether the layer has one window as input, and otherwise only one synapse a unit from each layer."""
    sizes = (1, node.stage.layer.size)
    gates = all(isinstance(f.link.wiring, Aligned) and f.node.stage.layer.size in sizes for f in _gating(node))
    return len(_copying(node)) == 1 and gates


def is_gated_by_place(node: Node) -> bool:
    """Whether all the maps of a family are primed alike, as in U."""
    return is_family(node) and all(feed.node.stage.layer.size == 1 for feed in _gating(node))


def suits(node: Node, block: Block) -> bool:
    """Whether to index the block here. A circuit is quicker for many places of a few primed maps."""
    few_maps = len(block[1]) <= 512 and len(block[2]) * len(block[3]) >= 1024
    return is_family(node) and (is_gated_by_place(node) or not few_maps)


def _priming(backend: Backend, node: Node, block: Block) -> np.ndarray:
    """The field from everything but the window, in a shape that broadcasts to the block."""
    field = np.zeros((1, 1, 1, 1), np.int64)
    for feed in _gating(node):
        pre = feed.node.stage.layer
        trials = node.trials.rows_in(feed.node.trials)[block[0]]
        rows, columns = block[2:] if pre.retinotopic else (_ONE, _ONE)
        on = backend.outputs(feed.node, (trials, block[1] if pre.size > 1 else _ONE, rows, columns))
        field = field + feed.link.weight * on
    return field


def _counts(backend: Backend, node: Node, block: Block) -> np.ndarray:
    """How many of each unit's synapses from the window are active."""
    (feed,) = _copying(node)
    window, (_, maps, rows, columns) = feed.link.wiring, block
    assert isinstance(window, Window)
    point, source = np.divmod(maps, feed.node.stage.layer.size)
    trials, trial_at = np.unique(node.trials.rows_in(feed.node.trials)[block[0]], return_inverse=True)
    sources, source_at = np.unique(source, return_inverse=True)
    offsets = {z: window.points[z] + window.regions[z] for z in np.unique(point).tolist()}
    every = np.concatenate(list(offsets.values()))
    ys, xs = (np.unique(np.add.outer(axis, np.unique(every[:, k]))) for k, axis in enumerate((rows, columns)))
    height, width = node.trials.shape(block[0][0])
    (top, bottom), (left, right) = ys.searchsorted((0, height)), xs.searchsorted((0, width))
    on = np.zeros((len(trials), len(sources), len(ys), len(xs)), bool)
    if top < bottom and left < right:
        on[..., top:bottom, left:right] = backend.outputs(feed.node, (trials, sources, ys[top:bottom], xs[left:right]))

    counts = np.empty((len(trials), len(maps), len(rows), len(columns)), np.int32)
    for z, region in offsets.items():
        here = np.flatnonzero(point == z)
        copied = on if np.array_equal(source_at[here], np.arange(len(sources))) else on[:, source_at[here]]
        if len(rows) == len(columns) == 1:  # one place, as when gating: take its whole region at once
            taken = copied[:, :, ys.searchsorted(rows + region[:, 0]), xs.searchsorted(columns + region[:, 1])]
            counts[:, here, 0, 0] = taken.sum(axis=2)
            continue
        total = np.zeros((len(trials), len(here), len(rows), len(columns)), np.min_scalar_type(len(region)))
        for down in np.unique(region[:, 0]):
            line = copied[:, :, _picker(ys, rows + down)]
            for across in region[region[:, 0] == down, 1]:
                total += line[..., _picker(xs, columns + across)]
        counts[:, here] = total
    return counts[trial_at]


def _picker(held: np.ndarray, wanted: np.ndarray) -> np.ndarray | slice:
    places = held.searchsorted(wanted)
    return slice(places[0], places[-1] + 1) if (np.diff(places) == 1).all() else places


def fields(backend: Backend, node: Node, block: Block) -> np.ndarray:
    counted = np.multiply(_counts(backend, node, block), _copying(node)[0].link.weight, dtype=np.int64)
    return np.add(counted, _priming(backend, node, block), out=counted)


def _most(node: Node) -> int:
    (feed,) = _copying(node)
    return max(feed.link.weight, 0) * int(np.max(feed.link.wiring.fan_in(feed.node.stage.layer, node.stage.layer)))


def fired(backend: Backend, node: Node, block: Block) -> np.ndarray:
    trials, maps, rows, columns = block
    on = np.zeros([len(axis) for axis in block], bool)
    thresholds = np.broadcast_to(node.stage.thresholds(maps), maps.shape)
    for start, stop in spans(len(maps), _VALUES_AT_ONCE // on[:, 0].size or 1):
        part = np.arange(start, stop)
        primed = _priming(backend, node, (trials, maps[part], rows, columns)).max(axis=(0, 2, 3))
        if len(part := part[primed + _most(node) > thresholds[part]]):
            on[:, part] = fields(backend, node, (trials, maps[part], rows, columns)) > thresholds[part, None, None]
    return on


def open_blocks(backend: Backend, node: Node, trial: int, maps: np.ndarray) -> Iterator[Block]:
    """Blocks that cover every place where the gate lets a unit of `maps` fire."""
    trials, (height, width) = np.array([trial]), node.trials.shape(trial)
    primed = _priming(backend, node, (trials, _ONE, np.arange(height), np.arange(width)))[0, 0]
    live = np.broadcast_to(primed + _most(node) > node.stage.threshold.min(), (height, width))
    rows, columns = np.flatnonzero(live.any(axis=1)), np.flatnonzero(live.any(axis=0))
    for start, stop in spans(len(maps) if len(rows) else 0, _VALUES_AT_ONCE // max(len(rows) * len(columns), 1) or 1):
        yield trials, maps[start:stop], rows, columns


def above(backend: Backend, node: Node) -> tuple[np.ndarray, np.ndarray]:
    """For a family gated by place."""
    found, strengths = [np.zeros((0, 4), np.int64)], [np.zeros(0, np.int64)]
    for trial in range(len(node.trials)):
        blocks = list(open_blocks(backend, node, trial, np.arange(node.stage.layer.size)))
        possible = sum(map(len, found)) + sum(prod(map(len, block)) for block in blocks)
        require_memory(80 * possible, f"a list of the units of {node.stage.name} that may be on", "; probe a slice")
        for block in blocks:
            field = fields(backend, node, block)
            on = field > np.reshape(node.stage.thresholds(block[1]), (-1, 1, 1))
            found.append(np.column_stack([axis[index] for axis, index in zip(block, np.nonzero(on), strict=True)]))
            strengths.append(field[on])
    return np.concatenate(found), np.concatenate(strengths)


def counts(backend: Backend, node: Node, rows: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """How many units are on in each of `maps` of a family gated by place, as (rows, maps)."""
    totals = np.zeros((len(rows), len(maps)), np.int64)
    for total, trial in zip(totals, rows.tolist(), strict=True):
        if parts := [
            fired(backend, node, each).sum(axis=(0, 2, 3)) for each in open_blocks(backend, node, trial, maps)
        ]:
            total[:] = np.concatenate(parts)
    return totals

"""The packed back end. Maps go to `MapRunner`, random synapses to `Plastic`; here are the modules."""

from functools import partial

import numpy as np

from neuronet.compiled import spans
from neuronet.engine.backend import Backend, Block, Lesson
from neuronet.engine.damage import Damage
from neuronet.engine.nodes import Feed, Node, listed_units, pack, unpack
from neuronet.engine.packed import family
from neuronet.engine.packed.any_rule import learn_by_tables
from neuronet.engine.packed.gating import centres, windows_of
from neuronet.engine.packed.maps import MapRunner
from neuronet.engine.packed.plastic import Plastic
from neuronet.engine.packed.taps import active_taps, at_centre
from neuronet.engine.packed.windows import read_windows
from neuronet.engine.rules import is_hebbian
from neuronet.engine.wiring import Aligned, Window
from neuronet.limits import require_memory

_FIELDS_AT_ONCE = 1 << 24


class Packed(Backend):
    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._maps, self._plastic = MapRunner(self, self.bits), Plastic(threads)

    def _silent(self, node: Node) -> np.ndarray:
        words = -(-node.stage.layer.size // 64)
        require_memory(8 * words * len(node.trials), f"{node.stage.name} in {len(node.trials):,} trials")
        return np.zeros((len(node.trials), words), np.uint64)

    def bits(self, node: Node) -> np.ndarray:
        """A module's activity, as (rows, words)."""
        if node.bits is None:
            bits = self._silent(node)
            if node.drive is not None and node.stage.damage is not None and not node.competes:
                bits = self._damaged(node, node.drive, node.stage.damage, bits)
            elif node.listed:
                trial, unit = self.active(node)[:, :2].T
                np.bitwise_or.at(bits, (trial, unit >> 6), np.uint64(1) << (unit & 63).astype(np.uint64))
            elif windows := windows_of(node, self):
                for count, areas in windows.areas.items():
                    read_windows(self._maps, windows.source, windows.window, count, areas, bits)
            else:
                for rows in self._chunks(node):
                    bits[rows] = pack(self._module_fields(node, rows) > node.stage.threshold)
            node.bits = bits
        return node.bits

    def _damaged(self, node: Node, drive: Node, damage: Damage, silent: np.ndarray) -> np.ndarray:
        """`outcome` for a module with no competition, 64 units at a time."""
        if damage.total:
            return silent
        bits = self.bits(drive)[node.trials.rows_in(drive.trials)]
        if node.draws is not None:
            bits ^= damage.flips(node.draws, node.stage.layer.size)
        return bits & pack(~damage.of_module[None])

    def active(self, node: Node) -> np.ndarray:
        if node.drive is not None and not node.competes and not node.stage.layer.retinotopic:
            self.bits(node)
        return super().active(node)

    def _chunks(self, node: Node) -> list[np.ndarray]:
        return [np.arange(*span) for span in spans(len(node.trials), _FIELDS_AT_ONCE // node.stage.layer.size or 1)]

    def _module_fields(self, node: Node, rows: np.ndarray, units: np.ndarray | None = None) -> np.ndarray:
        """(rows, units). The fields of a whole module are kept, for its output and its field are often both wanted."""
        if node.fields is not None:
            return _taken(_taken(node.fields, rows, 0), units, 1)
        shape = len(rows), node.stage.layer.size if units is None else len(units)
        parts = [self._input(node, feed, rows, units) for feed in node.feeds]
        fields = np.broadcast_to(sum(parts[1:], parts[0]) if parts else 0, shape)
        whole = _is_all(rows, len(node.trials)) and (units is None or _is_all(units, node.stage.layer.size))
        if whole and not node.listed:
            node.fields = fields
        return fields

    def _input(self, node: Node, feed: Feed, rows: np.ndarray, units: np.ndarray | None) -> np.ndarray:
        """What one projection adds to the fields of a module; one column stands for all."""
        link, pre, size = feed.link, feed.node, feed.node.stage.layer.size
        sources = node.trials.rows_in(pre.trials)[rows]
        if feed.synapses is not None:
            return _taken(self._plastic.fields(link, feed.synapses, self.bits(pre), sources), units, 1)
        if isinstance(link.wiring, Window):
            areas = centres(node, pre)[rows]
            counts: np.ndarray = np.zeros((), np.int64)
            areas[:, 0] = np.arange(len(rows))
            for count in range(len(link.wiring.regions[0])):
                bits = np.zeros((len(rows), -(-node.stage.layer.size // 64)), np.uint64)
                read_windows(self._maps, pre, link.wiring, count, areas, bits)
                counts = counts + _taken(unpack(bits, node.stage.layer.size), units, 1)
            return link.weight * counts
        if link.wiring.centred and pre.stage.layer.retinotopic:
            return _taken(at_centre(self, node, feed, rows), units, 1)
        twins = size == node.stage.layer.size and isinstance(link.wiring, Aligned)
        wanted = units if twins and units is not None else np.arange(size)
        if not pre.stage.layer.retinotopic:
            counts = _taken(unpack(self.bits(pre)[sources], size), wanted, 1)
        elif pre.listed:
            trial, index = self.active(pre)[:, :2].T
            counts = np.bincount(trial * size + index, minlength=len(pre.trials) * size).reshape(-1, size)
            counts = counts[np.ix_(sources, wanted)]
        elif family.is_gated_by_place(pre):
            counts = family.counts(self, pre, sources, wanted)
        else:
            counts = self._maps.counts(pre, sources, wanted)
        if not twins:
            counts = active_taps(node, feed, counts)
            counts = counts if counts.shape[1] == 1 else _taken(counts, units, 1)
        return link.weight * counts

    def above(self, node: Node, with_fields: bool) -> tuple[np.ndarray, np.ndarray]:
        if node.stage.layer.retinotopic:
            return family.above(self, node) if family.is_gated_by_place(node) else self._maps.above(node, with_fields)
        if not with_fields:
            return listed_units(unpack(self.bits(node), node.stage.layer.size)), np.zeros(0, np.int64)
        found, strengths = [np.zeros((0, 4), np.int64)], [np.zeros(0, np.int64)]
        for rows in self._chunks(node):
            fields = self._module_fields(node, rows)
            on = fields > node.stage.threshold
            found.append(listed_units(on) + np.array([rows[0], 0, 0, 0]))
            strengths.append(fields[on])
        return np.concatenate(found), np.concatenate(strengths)

    def fields(self, node: Node, block: Block) -> np.ndarray:
        if node.stage.layer.retinotopic:
            return (
                family.fields(self, node, block) if family.suits(node, block) else self._maps.block(node, block, True)
            )
        return np.array(self._module_fields(node, block[0], block[1]))[..., None, None]

    def fired(self, node: Node, block: Block) -> np.ndarray:
        if node.stage.layer.retinotopic:
            return (
                family.fired(self, node, block) if family.suits(node, block) else self._maps.block(node, block, False)
            )
        return _taken(unpack(self.bits(node)[block[0]], node.stage.layer.size), block[1], 1)[..., None, None]

    def learn(self, feed: Feed, post: Node, lesson: Lesson) -> None:
        assert feed.synapses is not None
        rule = feed.link.projection.rule
        learn = self._plastic.learn if rule and is_hebbian(rule) else partial(learn_by_tables, threads=self.threads)
        learn(feed.link, feed.synapses, lesson, self.bits(feed.node), self.bits(post))


def _is_all(indices: np.ndarray, count: int) -> bool:
    return len(indices) == count and np.array_equal(indices, np.arange(count))


def _taken(array: np.ndarray, indices: np.ndarray | None, axis: int) -> np.ndarray:
    return array if indices is None or _is_all(indices, array.shape[axis]) else array.take(indices, axis)

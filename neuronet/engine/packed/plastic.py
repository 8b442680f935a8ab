"""Fields and learning of randomly wired synapses. Both read only the rows of the active inputs."""

from functools import partial
from math import gcd

import numpy as np

from neuronet.compiled import in_threads, spans
from neuronet.engine.backend import Lesson
from neuronet.engine.build import Link
from neuronet.engine.chance import CERTAIN
from neuronet.engine.nodes import pack
from neuronet.engine.packed import synapse_kernels as kernels
from neuronet.engine.rules import Hebbian
from neuronet.engine.synapses import Synapses
from neuronet.errors import SettingError
from neuronet.simd import aligned_zeros

_INPUTS_AT_ONCE = 1 << 24
_LISTED = 1 << 22  # in one list of active inputs; a larger one would be fresh memory each time


class Curve:
    """The efficacy of each stored byte, in multiples of `unit`, as a sum of ramps that vectors can evaluate."""

    def __init__(self, link: Link, synapses: Synapses) -> None:
        inputs = synapses.pre
        self.unit = gcd(*link.table.tolist()) or 1
        values = link.table // self.unit
        if int(abs(values).max()) * inputs >= 2**31 - 1:
            raise SettingError(f"the efficacies of {link.pre} -> {link.post} are too finely graded for {inputs} inputs")
        self.key = values.tobytes()  # networks that share the states need not share the efficacies
        slopes = np.diff(values)
        starts = np.flatnonzero(np.diff(slopes, prepend=slopes[0] + 1))
        ramps = np.column_stack([starts, np.diff(starts, append=len(slopes)), slopes[starts]])
        self.ramps = np.ascontiguousarray(ramps[ramps[:, 2] != 0])  # rows of (first byte, length, slope)
        self.least = int(values.min())
        # Two bits hold an efficacy, and there are enough inputs for a copy in that form to pay.
        self.coarse = int(values.max()) - self.least <= 3 and synapses.pre >= synapses.post
        self._codes = (values - self.least if self.coarse else np.arange(len(values))).astype(np.uint8)

    def changes(self, rule: Hebbian) -> np.ndarray:
        """For falling and for rising: the byte that follows each stored byte, and the bits of its code that flip."""
        stored = np.arange(rule.top + 2)
        after = stored + np.array([[-rule.depression], [rule.potentiation]])
        after = np.where((stored > 0) & (after > 0) & (after <= rule.top + 1), after, stored)
        return np.stack([after, self._codes[after] ^ self._codes], axis=1).astype(np.uint8)


class Plastic:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._curves: dict[Link, Curve] = {}

    def _curve(self, link: Link, synapses: Synapses) -> Curve:
        if link not in self._curves:
            self._curves[link] = Curve(link, synapses)
        return self._curves[link]

    def _blocks(self, curve: Curve, synapses: Synapses) -> tuple[np.ndarray, kernels.Code]:
        """What fields are summed from: two bits an efficacy where that is enough and pays, else the states."""
        if curve.key not in synapses.derived:
            blocks = tiles = _flat(synapses)
            if curve.coarse:
                blocks = aligned_zeros(-(-len(tiles) // 2) * 32 * synapses.pre, np.uint8).reshape(-1, 32 * synapses.pre)

                def make(block: int) -> None:
                    kernels.make_levels(tiles[2 * block : 2 * block + 2], curve.ramps, curve.least, blocks[block])

                in_threads(make, range(len(blocks)), self._threads)
            synapses.derived[curve.key] = blocks
        return synapses.derived[curve.key], (128 if curve.coarse else 64, curve.least, curve.ramps)

    def _lists(self, bits: np.ndarray, rows: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        pieces = [rows[slice(*span)] for span in spans(len(rows), -(-len(rows) // self._threads))]
        return in_threads(partial(kernels.list_active, bits), pieces, self._threads)

    def fields(self, link: Link, synapses: Synapses, bits: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The field that each of `rows` of `bits` gives each unit."""
        curve = self._curve(link, synapses)
        blocks, code = self._blocks(curve, synapses)
        out = np.empty((len(rows), len(blocks) * code[0]), np.int32)
        # Where most inputs are on, as in noise, the field is that of them all less that of the silent ones.
        active = np.bitwise_count(bits[rows[:: len(rows) // 16 + 1]]).sum(axis=1).mean() if len(rows) > 2 else 0
        every = pack(np.ones((1, synapses.pre), bool)) if active > synapses.pre / 2 else None

        def work(span: tuple[int, int]) -> None:
            words, some = bits, rows[slice(*span)]
            if every is not None:
                words, some = bits[some] ^ every, np.arange(len(some))
            kernels.fields(blocks, code, *kernels.list_active(words, some), out[slice(*span)])

        listed = int(min(active, synapses.pre - active)) + 1
        size = min(-(-len(rows) // self._threads), 512, max(_LISTED // listed, 32))
        in_threads(work, spans(len(rows), size or 1), self._threads)
        fields = np.multiply(out[:, : synapses.post], curve.unit, dtype=np.int64)
        return fields if every is None else self.fields(link, synapses, every, np.zeros(1, np.int64)) - fields

    def learn(self, link: Link, synapses: Synapses, lesson: Lesson, pre: np.ndarray, post: np.ndarray) -> None:
        """While the teacher is on, units learn independently: a thread streams all the examples past its own units."""
        rule, curve = link.projection.rule, self._curve(link, synapses)
        assert isinstance(rule, Hebbian)
        limits = np.clip([-(-link.gates[0] // curve.unit), link.gates[1] // curve.unit], -(2**31), 2**31 - 1).tolist()
        gates, steps = (*limits, synapses.post, int(lesson.reverse)), (rule.potentiation, rule.depression, rule.top)
        if lesson.chance == CERTAIN:
            blocks, code = _flat(synapses), (64, curve.least, curve.ramps)
        else:
            blocks, code = self._blocks(curve, synapses)
            by_unit, tables = synapses.by_unit(), curve.changes(rule)

        def work(span: tuple[int, int], first: int, lists: list[tuple[np.ndarray, np.ndarray]]) -> None:
            for inputs, bounds in lists:
                shown = gates, span, inputs, bounds, post[first:]
                if lesson.chance == CERTAIN:
                    kernels.learn_surely(blocks, code, steps, *shown)
                else:
                    draws = lesson.chance, synapses.learning_key, synapses.presentations + first
                    kernels.learn_by_chance(by_unit, blocks, code, tables, *draws, *shown)
                first += len(bounds)

        if not np.array_equal(lesson.post_rows, np.arange(len(post))):
            post = post[lesson.post_rows]
        jobs = spans(len(blocks), max(len(blocks) // (16 * self._threads), 1))
        synapses.changed()
        for start, stop in spans(len(post), _INPUTS_AT_ONCE // (synapses.pre // 16 + 8) or 1):
            lists = self._lists(pre, lesson.pre_rows[start:stop])
            in_threads(partial(work, first=start, lists=lists), jobs, self._threads)
        if lesson.chance < CERTAIN:
            synapses.derived[curve.key] = blocks


def _flat(synapses: Synapses) -> np.ndarray:
    return synapses.tiles.reshape(synapses.shape[0], -1)

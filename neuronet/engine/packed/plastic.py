"""Fields and learning of randomly wired synapses. Both read only the rows of the active inputs."""

from math import gcd

import numpy as np

from neuronet.compiled import in_threads, spans
from neuronet.engine.build import Link
from neuronet.engine.chance import CERTAIN, odds
from neuronet.engine.packed import synapse_kernels as kernels
from neuronet.engine.synapses import Synapses
from neuronet.errors import SettingError
from neuronet.simd import aligned_zeros

_NO_LEVELS = np.zeros((0, 0), np.uint8)
_INPUTS_AT_ONCE = 1 << 24


class Curve:
    """The efficacy of each stored byte, in multiples of `unit`, as a sum of ramps that vectors can evaluate."""

    def __init__(self, link: Link, inputs: int) -> None:
        self.unit = gcd(*link.table.tolist()) or 1
        values = link.table // self.unit
        if int(abs(values).max()) * inputs >= 2**31 - 1:
            raise SettingError(f"the efficacies of {link.pre} -> {link.post} are too finely graded for {inputs} inputs")
        slopes = np.diff(values)
        starts = np.flatnonzero(np.diff(slopes, prepend=slopes[0] + 1))
        ramps = np.column_stack([starts, np.diff(starts, append=len(slopes)), slopes[starts]])
        self.ramps = np.ascontiguousarray(ramps[ramps[:, 2] != 0])  # rows of (first byte, length, slope)
        self.least = int(values.min())
        self.few = int(values.max()) - self.least <= 3  # so two bits hold an efficacy
        self.levels = (values - self.least).astype(np.uint8)


class Plastic:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._curves: dict[Link, Curve] = {}

    def _curve(self, link: Link, synapses: Synapses) -> Curve:
        if link not in self._curves:
            self._curves[link] = Curve(link, synapses.pre)
        return self._curves[link]

    def _levels(self, curve: Curve, synapses: Synapses) -> np.ndarray:
        """The efficacies at two bits each, 256 units a cache line, where that pays; else an empty array."""
        if not curve.few or synapses.pre < synapses.post:
            return _NO_LEVELS
        if "levels" not in synapses.derived:
            tiles = _flat(synapses)
            levels = aligned_zeros(-(-len(tiles) // 4) * tiles.shape[1], np.uint8).reshape(-1, tiles.shape[1])
            in_threads(
                lambda block: kernels.make_levels(
                    tiles[4 * block : 4 * block + 4], curve.ramps, curve.least, levels[block]
                ),
                range(len(levels)),
                self._threads,
            )
            synapses.derived["levels"] = levels
        return synapses.derived["levels"]

    def fields(self, link: Link, synapses: Synapses, bits: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The field that each of `rows` of `bits` gives each unit."""
        curve, tiles = self._curve(link, synapses), _flat(synapses)
        levels = self._levels(curve, synapses)
        out = np.empty((len(rows), -(-len(tiles) // 4) * 256), np.int32)

        def work(span: tuple[int, int]) -> None:
            inputs, bounds = kernels.list_active(bits, rows[slice(*span)])
            kernels.fields(tiles, levels, curve.ramps, curve.least, inputs, bounds, out[slice(*span)])

        in_threads(work, spans(len(rows), min(-(-len(rows) // self._threads), 256) or 1), self._threads)
        return np.multiply(out[:, : synapses.post], curve.unit, dtype=np.int64)

    def learn(
        self,
        link: Link,
        synapses: Synapses,
        pre: tuple[np.ndarray, np.ndarray],
        post: tuple[np.ndarray, np.ndarray],
        reverse: bool,
    ) -> None:
        """`pre` and `post` are (bits, the row of each presentation).

        While the teacher is on, units learn independently: each thread streams all the examples past its own units.
        """
        rule, curve, tiles = link.projection.rule, self._curve(link, synapses), _flat(synapses)
        assert rule is not None
        chance = odds(rule.chance)
        # Few synapses change under a stochastic rule, so the two-bit copy is cheap to keep right.
        levels = self._levels(curve, synapses) if chance < CERTAIN else _NO_LEVELS
        gates = np.clip([-(-link.gates[0] // curve.unit), link.gates[1] // curve.unit], -(2**31), 2**31 - 1)
        settings = (*gates.tolist(), rule.potentiation, rule.depression, rule.top, chance, int(reverse), synapses.post)
        blocks = len(levels) or len(tiles)
        jobs = spans(blocks, max(blocks // (16 * self._threads), 1))
        try:
            for start, stop in spans(len(pre[1]), max(_INPUTS_AT_ONCE // (synapses.pre // 16 + 8), 1)):
                pieces = spans(stop - start, -(-(stop - start) // self._threads))
                rows = [pre[1][start + first : start + last] for first, last in pieces]
                lists = in_threads(lambda some: kernels.list_active(pre[0], some), rows, self._threads)

                def work(job: tuple[int, int], lists: list = lists, first: int = start) -> None:
                    for inputs, bounds in lists:
                        kernels.learn(
                            tiles, levels, curve.ramps, curve.least, curve.levels, *job, inputs, bounds,
                            post[0], post[1][first:], settings, synapses.learning_key, synapses.presentations + first,
                        )  # fmt: skip
                        first += len(bounds)

                in_threads(work, jobs, self._threads)
        finally:
            synapses.changed()
        if len(levels):
            synapses.derived["levels"] = levels


def _flat(synapses: Synapses) -> np.ndarray:
    return synapses.tiles.reshape(len(synapses.tiles), -1)

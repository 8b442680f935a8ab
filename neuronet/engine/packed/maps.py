"""The retinotopic half of the packed back end: questions about maps, answered by running circuits on patches."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Any

import numpy as np

from neuronet.compiled import in_threads, spans
from neuronet.engine.backend import Backend, Block
from neuronet.engine.nodes import SHARED, Node
from neuronet.engine.packed.canvas import Canvas, Patch, patches
from neuronet.engine.packed.circuit import EMPTY
from neuronet.engine.packed.lowering import Lowering, Program, Upstream
from neuronet.engine.packed.reading import find
from neuronet.engine.selection import LocalMaxima
from neuronet.engine.units import Input
from neuronet.limits import require_memory

Job = tuple[Patch, Callable[[Canvas], Any]]  # a patch, and what reads its canvas

_LARGE = 1 << 19  # pixels
_MAPS_AT_ONCE = 512
_PROGRAMS_KEPT = 1024
_WORTH_THREADS = 60_000_000  # gates times pixels: about half a millisecond, below which waking a thread costs more


class MapRunner:
    def __init__(self, backend: Backend, bits: Callable[[Node], np.ndarray]) -> None:
        self._backend, self._bits = backend, bits
        self._programs: dict[Hashable, Any] = {}

    def plans(
        self, upstream: Upstream, rows: np.ndarray, question: Hashable, lower: Callable[[Lowering], Any]
    ) -> Iterator[tuple[np.ndarray, Any]]:
        """`rows` in groups that are primed alike, each with what `lower` makes of the group's circuit."""
        root = upstream.nodes[0]
        bits = [self._bits(module) for module in upstream.modules]
        groups: dict[tuple[bytes, ...], Any] = {}
        if all(module.trials.level == SHARED for module in upstream.modules):
            groups[tuple(words.tobytes() for words in bits)] = rows
        else:
            sources = [root.trials.rows_in(module.trials) for module in upstream.modules]
            for row in rows.tolist():
                patterns = tuple(words[source[row]].tobytes() for words, source in zip(bits, sources, strict=True))
                groups.setdefault(patterns, []).append(row)
        for patterns, members in groups.items():
            key = (upstream.structure(), patterns, question)
            plan = self._programs.get(key)
            if plan is None:
                if len(self._programs) >= _PROGRAMS_KEPT:
                    self._programs = {}
                lowering = Lowering(upstream, [np.frombuffer(pattern, np.uint64) for pattern in patterns])
                plan = self._programs[key] = lower(lowering)
            yield np.asarray(members), plan

    def run(self, program: Program, upstream: Upstream, jobs: list[Job], threads: int = 0, extra: int = 0) -> list[Any]:
        """The result of each job. `extra` is the cost of all their reading, in gates times pixels."""
        for place in program.sources:
            self._list(upstream.nodes[place])
        pixels = sum(len(patch.trials) * patch.width * (patch.stop - patch.start) for patch, _ in jobs)
        if pixels * len(program.tape.instructions) + extra < _WORTH_THREADS:
            threads = 1
        return in_threads(lambda job: job[1](Canvas(program, upstream, job[0])), jobs, threads or self._backend.threads)

    def _list(self, node: Node) -> None:
        """Work out the units of a source, unless its function writes words itself."""
        layer = node.stage.layer
        if node.images is None or not isinstance(layer, Input):
            self._backend.active(node)
        elif node.units is None and not layer.by_words:
            each = [np.argwhere(layer.activity(image)) for image in node.images]
            trials = np.repeat(np.arange(len(each)), [len(units) for units in each])
            node.units = np.ascontiguousarray(np.column_stack([trials, np.concatenate(each)]))

    def above(self, node: Node, with_fields: bool) -> tuple[np.ndarray, np.ndarray]:
        def lower(lowering: Lowering) -> list[tuple[list[int], Program]]:
            live = lowering.live(node)
            return [part(live[start:stop], lowering.again()) for start, stop in spans(len(live), _MAPS_AT_ONCE)]

        def part(maps: list[int], lowering: Lowering) -> tuple[list[int], Program]:
            wires = []
            for index in maps:
                wires += [lowering.output(node, index), *(lowering.field(node, index) if with_fields else ())]
            return maps, lowering.program(wires)

        def read(canvas: Canvas, maps: list[int], program: Program) -> list[tuple[np.ndarray, np.ndarray]]:
            found, at = [], 0
            for index, (digits, step, base) in zip(maps, program.sums or [(0, 0, 0)] * len(maps), strict=True):
                buffers = canvas.outputs[at : at + 1 + digits]
                found.append(find(canvas.words, canvas.frame, canvas.patch.trials, index, buffers, step, base))
                at += 1 + digits
            return found

        def read_peaks(canvas: Canvas, own: Patch, **given: Any) -> list[tuple[np.ndarray, np.ndarray]]:
            found = []
            for units, fields in read(canvas, **given):
                kept = peaks.keep(units, fields, 0) & (units[:, 2] >= own.start) & (units[:, 2] < own.stop)
                found.append((units[kept], fields[kept]))
            return found

        def job(patch: Patch, **given: Any) -> Job:
            # Local maxima of a large image are taken strip by strip, lest all the units around them fill the memory.
            if not peaks.radius or len(patch.trials) > 1 or patch.height * patch.width < _LARGE:
                return patch, partial(read, **given)
            wider = patch._replace(start=patch.start - peaks.radius, stop=patch.stop + peaks.radius)
            return wider, partial(read_peaks, own=patch, **given)

        upstream, size, select = Upstream(node, through=True), node.stage.layer.size, node.stage.layer.select
        peaks = select if with_fields and isinstance(select, LocalMaxima) else LocalMaxima(0)
        found = [(np.zeros((0, 4), np.int64), np.zeros(0, np.int64))]
        for rows, parts in self.plans(upstream, np.arange(len(node.trials)), ("above", with_fields), lower):
            for maps, program in parts:
                jobs = [job(patch, maps=maps, program=program) for patch in patches(program, node.trials, rows)]
                for each in self.run(program, upstream, jobs):
                    found += each
                if len(parts) > 1:
                    expected = sum(len(values) for _, values in found) * 80
                    require_memory(expected, f"a list of the active units of {node.stage.name}", "; probe a slice")
        units, fields = (np.concatenate(each) for each in zip(*found, strict=True))
        groups = units[:, 0] * size + units[:, 1]
        if (groups[1:] < groups[:-1]).any():
            order = np.argsort(groups, kind="stable")
            units, fields = units[order], fields[order]
        return units, fields

    def _sweep(
        self,
        node: Node,
        rows: np.ndarray,
        maps: np.ndarray,
        fields: bool,
        keep: Callable[[Patch], bool],
        take: Callable[[Patch, slice, np.ndarray], None],
    ) -> None:
        """Hand `take` the (trial, map, row, column) values of each patch, for a slice of `maps` at a time."""

        def lower(lowering: Lowering, some: list[int]) -> Program:
            if fields:
                return lowering.program([digit for index in some for digit in lowering.field(node, index)])
            live = set(lowering.live(node))
            return lowering.program([lowering.output(node, index) if index in live else EMPTY for index in some])

        def read(canvas: Canvas, part: slice, program: Program) -> None:
            values = canvas.dense()
            if fields:
                digits, at = values, 0
                values = np.zeros((len(digits), len(program.sums), *digits.shape[2:]), np.int64)
                for k, (count, step, base) in enumerate(program.sums):
                    total = np.zeros(digits[:, 0].shape if count else (), np.min_scalar_type((1 << count) - 1))
                    for place in reversed(range(count)):  # in narrow numbers, which is several times as fast
                        total += total
                        total += digits[:, at + place]
                    values[:, k] = total
                    values[:, k] *= step
                    values[:, k] += base
                    at += count
            take(canvas.patch, part, values)

        upstream = Upstream(node, through=fields)
        for start, stop in spans(len(maps), _MAPS_AT_ONCE):
            some = maps[start:stop].tolist()
            for group, program in self.plans(upstream, rows, (fields, *some), partial(lower, some=some)):
                reading = partial(read, part=slice(start, stop), program=program)
                self.run(
                    program, upstream, [(each, reading) for each in patches(program, node.trials, group) if keep(each)]
                )

    def block(self, node: Node, block: Block, fields: bool) -> np.ndarray:
        """The fields or outputs of a block of units. Strips that hold none of its rows are skipped."""
        trials, back = np.unique(block[0], return_inverse=True)
        _, maps, rows, columns = block
        result = np.zeros((len(trials), len(maps), len(rows), len(columns)), np.int64 if fields else bool)

        def within(patch: Patch) -> np.ndarray:
            return np.flatnonzero((rows >= patch.start) & (rows < patch.stop))

        def take(patch: Patch, part: slice, values: np.ndarray) -> None:
            places, here = np.searchsorted(trials, patch.trials), within(patch)
            wanted = values[:, :, rows[here] - patch.start][..., columns]
            result[:, part].swapaxes(1, 2)[places[:, None], here] = wanted.swapaxes(1, 2)

        self._sweep(node, trials, maps, fields, lambda patch: bool(len(within(patch))), take)
        return result if np.array_equal(trials, block[0]) else result[back]

    def counts(self, node: Node, rows: np.ndarray, maps: np.ndarray) -> np.ndarray:
        """How many units are on in each of `maps`, as (rows, maps)."""
        trials, back = np.unique(rows, return_inverse=True)
        counts, sums = np.zeros((len(trials), len(maps)), np.int64), []
        self._sweep(node, trials, maps, False, bool, lambda *each: sums.append((*each[:2], each[2].sum(axis=(2, 3)))))
        for patch, part, values in sums:
            counts[np.searchsorted(trials, patch.trials), part] += values
        return counts[back]

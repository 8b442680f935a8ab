"""Running a program on a patch: a strip of a large image, or a row of small ones.

Each map is a flat string of bits, with rows padded to whole words and images set apart by empty columns, so that a
shift in two dimensions is one shift in one.
"""

import threading
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from neuronet.compiled import spans
from neuronet.engine.nodes import Node, Trials, unpack
from neuronet.engine.packed.lowering import Program, Upstream
from neuronet.engine.packed.tape import Reach, play
from neuronet.engine.packed.writing import Frame, lay_out, mark_images, scatter
from neuronet.simd import aligned_zeros

_CACHED_WORDS = 128 << 10  # what all the buffers of a patch should come to
_LEAST_WORDS = 2048  # but a buffer has at least these, or Python's share of the time shows
_FIRST = np.zeros(1, np.int64)
_scratch = threading.local()


class Patch(NamedTuple):
    trials: np.ndarray  # rows of the root node, side by side
    height: int
    width: int
    start: int  # the image rows to compute; they may lie outside the image
    stop: int


def scratch(name: str, count: int, dtype: type) -> np.ndarray:
    """This thread's working memory of that name: reusing it avoids page faults."""
    memory = getattr(_scratch, name, None)
    if memory is None or len(memory) < count:
        setattr(_scratch, name, memory := aligned_zeros(count, dtype))
    return memory


def patches(program: Program, trials: Trials, rows: np.ndarray, margin: int = 0) -> list[Patch]:
    """Cover the images of `rows`, largest first. `margin` counts rows that the caller adds to each strip."""
    tape, sizes = program.tape, trials.shapes[trials.source[rows]]
    words = max(_CACHED_WORDS // tape.buffers, _LEAST_WORDS)
    return _patches(rows.tobytes(), sizes.tobytes(), words, program.gap, margin + tape.reach[1] - tape.reach[0])


@lru_cache(maxsize=64)
def _patches(rows: bytes, sizes: bytes, words: int, gap: int, margin: int) -> list[Patch]:
    groups: dict[tuple[int, ...], list[int]] = defaultdict(list)
    each = np.frombuffer(rows, np.int64).tolist(), np.frombuffer(sizes, np.int64).reshape(-1, 2).tolist()
    for row, size in zip(*each, strict=True):
        groups[tuple(size)].append(row)
    found = []
    for (height, width), members in sorted(groups.items(), key=lambda group: -group[0][0] * group[0][1]):
        cell, group = width + gap, np.array(members)
        abreast = max(64 * words // (height * cell), 1)
        # A strip is much taller than the margin that it has to compute again.
        strips = max(round(height / max(64 * words // cell, 4 * margin, 1)), 1)
        for first, last in spans(len(group), abreast):
            found += [Patch(group[first:last], height, width, *strip) for strip in spans(height, -(-height // strips))]
    return found


@lru_cache(maxsize=1024)
def _frame(reach: Reach, gap: int, count: int, height: int, width: int, start: int, stop: int) -> Frame:
    top, bottom, left, right = reach
    pitch = -(-count * (width + gap) // 64)
    slack = max(-left, right) // 64 + 24
    origin = (slack - min(top, 0) * pitch + 7) & -8
    # An odd number of cache lines, lest the buffers compete for the same cache sets.
    stride = (origin + (stop - start + max(bottom, 0)) * pitch + slack + 7) & -8 | 8
    first = min(max(start + top, 0), height)
    last = max(min(stop + bottom, height), first)
    return pitch, width + gap, count, height, width, start, stop, origin, stride, first, last


class Canvas:
    """The buffers of a program after it has run on a patch. They last until this thread makes its next canvas."""

    def __init__(self, program: Program, upstream: Upstream, patch: Patch) -> None:
        tape, self.patch, self.outputs = program.tape, patch, program.tape.outputs
        self.frame = _frame(tape.reach, program.gap, len(patch.trials), *patch[1:])
        self.pitch, self.cell, _, _, _, start, stop, self.origin, self.stride, _, _ = self.frame
        self.words = scratch("words", (tape.buffers + 1) * self.stride, np.uint64)
        mark_images(self.words, self.frame)
        for place, buffers in program.sources.items():
            node, trials = upstream.nodes[place], upstream.nodes[0].trials
            rows = patch.trials if node.trials is trials else trials.source[patch.trials]
            if node.units is None:
                self._compute(node, rows, buffers, spare=tape.buffers)
            else:
                scatter(self.words, buffers, node.units, rows, self.frame)
        play(tape.instructions, self.words, self.stride, self.origin, self.pitch, stop - start)

    def _compute(self, node: Node, rows: np.ndarray, buffers: np.ndarray, spare: int) -> None:
        """Let an input layer's `WordFunction` fill its buffers."""
        function, stack = node.stage.layer.function, node.images  # type: ignore[attr-defined]
        assert stack is not None
        if not isinstance(stack, np.ndarray) and len(rows) == 1:
            stack, rows = stack[rows[0]][None], _FIRST
        elif not isinstance(stack, np.ndarray):
            stack, rows = np.stack([stack[row] for row in rows]), np.arange(len(rows))
            stack.flags.writeable = False  # like every other, so that the kernel is compiled once
        # The function looks `border` pixels around, so its pixels start that many rows and a word early.
        early = function.border * self.pitch + function.border // 64 + 1
        pixels = scratch("pixels", 64 * (self.stride + 2 * early), np.uint8)
        count, inside, maps = lay_out(
            self.words, buffers, spare, pixels, stack, rows, self.frame, function.border, early
        )
        function.words(pixels, 64 * self.pitch, early, early + count, inside, self.words, maps)

    def dense(self) -> np.ndarray:
        """Outputs as booleans of (trial, output, row of the patch, column)."""
        patch, buffers = self.patch, self.outputs
        count, height = len(patch.trials), patch.stop - patch.start
        words = self.words[buffers[:, None] * self.stride + self.origin + np.arange(height * self.pitch)]
        bits = unpack(words).reshape(len(buffers), height, 64 * self.pitch)[..., : count * self.cell]
        return bits.reshape(len(buffers), height, count, self.cell)[..., : patch.width].transpose(2, 0, 1, 3)

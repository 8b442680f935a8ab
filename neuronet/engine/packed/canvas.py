"""Running a program on a patch: a strip of a large image, or a row of small ones.

Each map is a flat string of bits, with rows padded to whole words and images set apart by empty columns, so that a
shift in two dimensions is one shift in one.
"""

import threading
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from neuronet.compiled import inlined, kernel, spans
from neuronet.engine.nodes import Node, Trials, unpack
from neuronet.engine.packed.lowering import Program, Upstream
from neuronet.engine.packed.tape import play
from neuronet.engine.units import Input
from neuronet.simd import aligned_zeros, load, store

_CACHED_WORDS = 64 << 10  # what all the buffers of a patch should come to
_LEAST_WORDS = 256  # but a buffer has at least these
_scratch = threading.local()

# pitch, cell, count, height, width, start, stop, origin, stride: a patch and its layout, for kernels.
Frame = tuple[int, int, int, int, int, int, int, int, int]


class Patch(NamedTuple):
    trials: np.ndarray  # rows of the root node, side by side
    height: int
    width: int
    start: int  # the image rows to compute; they may lie outside the image
    stop: int


def scratch(name: str, count: int, dtype: type) -> np.ndarray:
    """This thread's working memory of that name: reusing it avoids page faults."""
    if len(getattr(_scratch, name, ())) < max(count, 1):
        setattr(_scratch, name, aligned_zeros(max(count, 1), dtype))
    return getattr(_scratch, name)


def patches(program: Program, trials: Trials, rows: np.ndarray, margin: int = 0) -> list[Patch]:
    """Cover the images of `rows`, largest first. `margin` counts rows that the caller adds to each strip."""
    sizes = trials.shapes[trials.source[rows]]
    groups: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for row, size in zip(rows.tolist(), sizes.tolist(), strict=True):
        groups[tuple(size)].append(row)
    words = max(_CACHED_WORDS // program.tape.buffers, _LEAST_WORDS)
    margin += program.tape.reach[1] - program.tape.reach[0]
    found = []
    for (height, width), members in sorted(groups.items(), key=lambda group: -group[0][0] * group[0][1]):
        cell, group = width + program.gap, np.array(members)
        abreast = max(64 * words // (height * cell), 1)
        # A strip is much taller than the margin that it has to compute again.
        strips = max(round(height / max(64 * words // cell, 4 * margin, 1)), 1)
        for first, last in spans(len(group), abreast):
            found += [Patch(group[first:last], height, width, *strip) for strip in spans(height, -(-height // strips))]
    return found


class Canvas:
    """The buffers of a program after it has run on a patch. They last until this thread makes its next canvas."""

    def __init__(self, program: Program, upstream: Upstream, patch: Patch) -> None:
        tape, self.patch = program.tape, patch
        top, bottom, left, right = tape.reach
        self.cell = patch.width + program.gap
        self.pitch = pitch = -(-len(patch.trials) * self.cell // 64)
        slack = max(-left, right) // 64 + 24
        self.origin = (slack - min(top, 0) * pitch + 7) & -8
        # An odd number of cache lines, lest the buffers compete for the same cache sets.
        self.stride = (self.origin + (patch.stop - patch.start + max(bottom, 0)) * pitch + slack + 7) & -8 | 8
        self.words = scratch("words", (tape.buffers + 1) * self.stride, np.uint64)
        self.frame: Frame = (pitch, self.cell, len(patch.trials), *patch[1:], self.origin, self.stride)
        self.outputs = tape.outputs
        self._rows = max(patch.start + top, 0), max(min(patch.stop + bottom, patch.height), 0)
        self._spare = tape.buffers * self.stride

        self.words[: self.stride] = 0
        _mark_inside(self.words, self.stride, self.frame, *self._rows, 0)
        for place, buffers in program.sources.items():
            self._fill(upstream.nodes[place], upstream.nodes[0].trials, buffers)
        play(tape.instructions, self.words, self.stride, self.origin, pitch, patch.stop - patch.start)

    def _fill(self, node: Node, trials: Trials, buffers: np.ndarray) -> None:
        rows = self.patch.trials if node.trials is trials else trials.source[self.patch.trials]
        layer, (first, last) = node.stage.layer, self._rows
        if node.images is not None and isinstance(layer, Input) and hasattr(layer.function, "words"):
            function = layer.function
            if isinstance(node.images, np.ndarray):
                stack = node.images
            else:
                each = [node.images[row] for row in rows]
                stack, rows = np.stack(each) if len(each) > 1 else each[0][None], np.arange(len(rows))
                stack.flags.writeable = False
            # The function looks `border` pixels around, so its pixels start that many rows and a word early.
            early = function.border * self.pitch + function.border // 64 + 1
            count = max(last - first, 0) * self.pitch
            pixels = scratch("pixels", 64 * (count + 2 * early + 1), np.uint8)
            at = self.origin + (first - self.patch.start) * self.pitch - early
            bases = buffers * self.stride
            _prepare(
                self.words, bases, self._spare, pixels, stack, rows, self.frame, first, last, function.border, early
            )
            function.words(pixels, 64 * self.pitch, early, early + count, self._spare + at, self.words, bases + at)
            return
        assert node.units is not None
        _scatter(self.words, buffers, node.units, rows, self.frame, first, last)

    def dense(self, outputs: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Outputs as booleans of (trial, output, row of the patch, column)."""
        patch, buffers = self.patch, self.outputs[outputs]
        count, height = len(patch.trials), patch.stop - patch.start
        words = self.words[buffers[:, None] * self.stride + self.origin + np.arange(height * self.pitch)]
        bits = unpack(words).reshape(len(buffers), height, 64 * self.pitch)[..., : count * self.cell]
        return bits.reshape(len(buffers), height, count, self.cell)[..., : patch.width].transpose(2, 0, 1, 3)


@inlined
def _clear(words: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        words[np.uint64(i)] = 0


@kernel
def _mark_inside(words: np.ndarray, base: int, frame: Frame, first: int, last: int, border: int) -> None:
    """Set the pixels of rows `first` to `last` that lie at least `border` inside their image, and no others."""
    pitch, cell, count, height, width, start, _, origin, stride = frame
    _clear(words, base, base + stride)
    first, last = max(first, border), min(last, height - border)
    if first < last:
        at = base + origin + (first - start) * pitch
        for k in range(count):
            bit, end = k * cell + border, k * cell + width - border
            while bit < end:
                length = min(64 - (bit & 63), end - bit)
                words[at + (bit >> 6)] |= ~np.uint64(0) >> np.uint64(64 - length) << np.uint64(bit & 63)
                bit += length
        for row in range(1, last - first):
            for i in range(pitch):
                words[np.uint64(at + row * pitch + i)] = words[np.uint64(at + i)]


@kernel
def _prepare(
    words: np.ndarray,
    bases: np.ndarray,
    spare: int,
    pixels: np.ndarray,
    stack: np.ndarray,
    which: np.ndarray,
    frame: Frame,
    first: int,
    last: int,
    border: int,
    early: int,
) -> None:
    """Lay the pixels out like the bits, and clear what a word function will not write."""
    pitch, cell, count, height, width, start, _, origin, stride = frame
    _mark_inside(words, spare, frame, first, last, border)
    at = origin + (first - start) * pitch if first < last else 0
    for base in bases:
        _clear(words, base, base + at)
        _clear(words, base + at + max(last - first, 0) * pitch, base + stride)
    flat = stack.ravel()
    for row in range(max(first - border, 0), min(last + border, height) if first < last else 0):
        for k in range(count):
            source, target = (which[k] * height + row) * width, 64 * (early + (row - first) * pitch) + k * cell
            # What a whole vector copies too much lands between images, or is overwritten next.
            if source + width + 64 <= len(flat):
                for column in range(0, width, 64):
                    store(pixels, target + column, load(flat, source + column))
            else:
                for column in range(width):
                    pixels[target + column] = flat[source + column]


@kernel
def _scatter(
    words: np.ndarray, buffers: np.ndarray, units: np.ndarray, which: np.ndarray, frame: Frame, first: int, last: int
) -> None:
    pitch, cell, count, _, _, start, _, origin, stride = frame
    for buffer in buffers:
        if buffer >= 0:
            _clear(words, buffer * stride, (buffer + 1) * stride)
    for k in range(count):
        low, high = 0, len(units)
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if units[middle, 0] < which[k] else (low, middle)
        while low < len(units) and units[low, 0] == which[k]:
            buffer, row, bit = buffers[units[low, 1]], units[low, 2], k * cell + units[low, 3]
            if buffer >= 0 and first <= row < last:
                at = buffer * stride + origin + (row - start) * pitch + (bit >> 6)
                words[at] |= np.uint64(1) << np.uint64(bit & 63)
            low += 1

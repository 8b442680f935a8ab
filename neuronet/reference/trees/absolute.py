"""Absolute arrangements (section 9.2): local features, spread, at locations of the reference grid."""

import numpy as np

from neuronet.compiled import kernel, spans
from neuronet.reference.trees.bits import block, transpose, words_for
from neuronet.reference.trees.forest import Forest
from neuronet.reference.trees.planes import LocalFeatures, Sheet
from neuronet.reference.trees.settings import Settings
from neuronet.simd import load, store
from neuronet.vision.regions import grid_points


class Absolute:
    """The predictors X^s_alpha(z) of equation 9.6, numbered like the network's W: by row, column, then alpha.

    With several `spreads`, the same numbers follow for each smaller box. A packed row holds those listed in `pool`.
    """

    def __init__(self, family: LocalFeatures, settings: Settings, grid: tuple[int, int], pool: np.ndarray) -> None:
        self.family, self.pool, self._half = family, pool, (settings.spread + 1) // 2
        self.sheet = Sheet(*grid, max(family.reach, settings.spread // 2))
        self.words, self.query_count = words_for(len(self.pool)), len(self.pool)

        points = grid_points(grid, settings.stride).reshape(-1, 2) + np.array(grid) // 2
        size, place, alpha = np.unravel_index(pool, (settings.spreads, len(points), len(family.parts)))
        columns = np.argsort(alpha.astype(np.int16), kind="stable")
        self._starts = np.append(0, np.cumsum(np.bincount(alpha, minlength=len(family.parts))))
        sides = np.linspace(settings.spread, self._half, settings.spreads).astype(int)[size[columns]]
        corners = self.sheet.first + self.sheet.shifts(points)[place[columns]] - sides // 2 * (self.sheet.pitch + 1)
        targets = columns % 64 * block(self.words).shape[1] + columns // 64
        self._boxes = np.column_stack([corners, sides - self._half, targets]).astype(np.uint32)

    def rows(self, stack: np.ndarray) -> np.ndarray:
        """The packed predictors of a stack of images on the grid."""
        out, words, sheet = np.empty((len(stack), self.words), np.uint64), block(self.words), self.sheet
        layout = sheet.size, sheet.pitch, sheet.last
        for start, stop in spans(len(stack), 64):
            planes = self.family.planes(stack[start:stop], sheet).ravel()
            words.fill(0)
            _spread(planes, self.family.parts, *layout, self._half, self._starts, self._boxes, words.ravel())
            transpose(words)
            out[start:stop] = words[: stop - start, : self.words]
        return out

    def frequencies(self, rows: np.ndarray) -> np.ndarray:
        """How often each predictor of the pool is on."""
        counts = np.zeros((self.words, 64))
        for start, stop in spans(len(rows), 64):
            words = block(self.words)
            words[: stop - start, : self.words] = rows[start:stop]
            transpose(words)
            counts += np.bitwise_count(words[:, : self.words]).T
        return counts.ravel()[: len(self.pool)] / len(rows)

    def leaves(self, forest: Forest, rows: np.ndarray) -> np.ndarray:
        return forest.leaves(rows)


@kernel
def _spread(
    planes: np.ndarray,
    parts: np.ndarray,
    size: int,
    pitch: int,
    last: int,
    half: int,
    starts: np.ndarray,
    boxes: np.ndarray,
    out: np.ndarray,
) -> None:
    # Doubling gives each word the OR of the box of side `half` below and to its right. Four of those make any box
    # of up to twice that side.
    work = np.zeros(size + 2 * half * (pitch + 1), np.uint64)
    for alpha in range(len(parts)):
        if starts[alpha] == starts[alpha + 1]:
            continue
        one, other = parts[alpha, 0] * size, parts[alpha, 1] * size
        for at in range(0, last, 8):
            store(work, at, load(planes, one + at) & load(planes, other + at))
        covered = 1
        while covered < half:
            more = min(covered, half - covered)
            for at in range(0, last, 8):
                below = at + more * pitch
                store(work, at, load(work, at) | load(work, at + more) | load(work, below) | load(work, below + more))
            covered += more
        for k in range(np.uint64(starts[alpha]), np.uint64(starts[alpha + 1])):
            corner, right, down = np.uint64(boxes[k, 0]), np.uint64(boxes[k, 1]), boxes[k, 1] * np.uint64(pitch)
            out[boxes[k, 2]] = work[corner] | work[corner + right] | work[corner + down] | work[corner + down + right]

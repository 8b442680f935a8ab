"""Step I by both methods: where the field of S differs from the Hough count map, and S from the candidate centres."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from neuronet.compiled import spans
from neuronet.reference.counting import candidate_centres, count_map
from neuronet.view.comparison import CountWindow

PLACES_LISTED = 20  # of each kind of difference, in each image
_PIXELS_AT_ONCE = 1 << 21  # a probe gives 8 bytes a pixel, and needs as many again
_WINDOW = 240


class Difference(NamedTuple):
    """A place where the two sides give other counts, or where only one has a candidate centre."""

    kind: str  # "count" or "centre"
    label: str
    level: int
    row: int  # in that level of the pyramid
    column: int
    x: float  # in the image
    y: float
    network: int  # the count, or 1 for a centre and 0 for none
    counting: int


@dataclass
class Level:
    """One scale of one image. The numbers are summed over the object models."""

    scale: float
    width: int
    height: int
    network_centres: int = 0
    counting_centres: int = 0
    differing_counts: int = 0
    differing_centres: int = 0


@dataclass
class Agreement:
    """How step I of the two methods compares on one image."""

    levels: list[Level] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)

    @property
    def identical(self) -> bool:
        return not any(level.differing_counts or level.differing_centres for level in self.levels)


def agreement(network: Any, counting: Any, image: np.ndarray, cues: list[str]) -> tuple[Agreement, CountWindow]:
    """Run each object model by both sides at every scale. The window shows a difference, or else the highest count."""
    result, windows = Agreement(), []
    for pixels in network.scan(image).levels:
        result.levels.append(Level(pixels.shape[1] / image.shape[1], pixels.shape[1], pixels.shape[0]))
        for cue in cues:
            windows.append(_compare(network, counting, cue, pixels, image.shape, result))
            windows = [max(windows, key=lambda window: window.interest)]
    return result, windows[0]


def _compare(
    network: Any, counting: Any, label: str, pixels: np.ndarray, shape: tuple[int, ...], result: Agreement
) -> CountWindow:
    """Add to the last level of `result` what one object model gives there."""
    level = result.levels[-1]
    simulator, sparse = network.cued(label), counting.sparse_model(label)
    simulator.show(pixels)
    probe, counts = simulator.probe("S", "field"), count_map(sparse, pixels)
    differing: list[tuple[int, int]] = []

    def note(kind: str, flat: np.ndarray, by_network: np.ndarray, by_counting: np.ndarray) -> None:
        differing.extend(divmod(place, level.width) for place in flat[:1].tolist())
        room = PLACES_LISTED - sum(each.kind == kind for each in result.differences)
        for place, one, other in zip(flat[:room].tolist(), by_network, by_counting, strict=False):
            row, column = divmod(place, level.width)
            x, y = (column + 0.5) * shape[1] / level.width - 0.5, (row + 0.5) * shape[0] / level.height - 0.5
            where = len(result.levels) - 1, row, column, x, y
            result.differences.append(Difference(kind, label, *where, int(one), int(other)))

    for top, bottom in spans(level.height, max(_PIXELS_AT_ONCE // level.width, 1)):
        fields, votes = probe[0, top:bottom].ravel(), counts[top:bottom].ravel()
        wrong = np.flatnonzero(fields != votes)
        level.differing_counts += len(wrong)
        note("count", wrong + top * level.width, fields[wrong], votes[wrong])

    centres = simulator.active("S")[:, 1:], candidate_centres(sparse, counts)
    selected, voted = (each @ (level.width, 1) for each in centres)
    lone = np.setxor1d(selected, voted)
    level.network_centres += len(selected)
    level.counting_centres += len(voted)
    level.differing_centres += len(lone)
    note("centre", lone, np.isin(lone, selected), np.isin(lone, voted))

    middle = differing[0] if differing else divmod(int(counts.argmax()), level.width)
    corner = np.clip(np.subtract(middle, _WINDOW // 2), 0, np.maximum(np.subtract(counts.shape, _WINDOW), 0))
    rows, columns = (slice(first, first + _WINDOW) for first in corner.tolist())
    inside = (each[((each >= corner) & (each < corner + _WINDOW)).all(axis=1)] for each in centres)
    maps = probe[0, rows, columns], counts[rows, columns].astype(np.int64)
    return CountWindow(label, level.scale, (rows.start, columns.start), maps, tuple(inside), bool(differing))

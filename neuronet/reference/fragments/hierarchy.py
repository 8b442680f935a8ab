"""A hierarchy of fragments: its response from the leaves up, and the tracing of its parts from the root down."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neuronet.reference.fragments.correlation import Box, Sheet


@dataclass(eq=False, repr=False)
class Fragment:
    """A patch and its parts. The root's patch is the mean of the examples. A part never leaves its parent's window."""

    patch: np.ndarray
    roi: Box = Box()  # noqa: RUF009  the region of interest, counted from the parent's corner
    threshold: float = 0.0  # of the patch's own correlation
    information: float = 0.0  # between the class and that correlation reaching the threshold within the ROI
    weight: float = 1.0  # in the parent's sum
    bias: float = 0.0
    parts: tuple[Fragment, ...] = ()

    def family(self) -> list[Fragment]:
        """This fragment and all below it, level by level, so that the parts of each stand together."""
        family = [self]
        for fragment in family:
            family.extend(fragment.parts)
        return family


class Trace(NamedTuple):
    """Where a fragment lies in each image, as (images, 2: top, left), and its response there."""

    corners: np.ndarray
    responses: np.ndarray


def pooled(scores: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The maximum in every whole box of that size, by doubling."""
    for size in (rows, columns):
        covered = 1
        if size == len(scores):
            scores, covered = scores.max(axis=0, keepdims=True), size
        while covered < size:
            step = min(covered, size - covered)
            scores, covered = np.maximum(scores[:-step], scores[step:]), covered + step
        scores = scores.swapaxes(0, 1)
    return scores


def field(fragment: Fragment, sheet: Sheet, box: Box, maps: dict[Fragment, np.ndarray] | None = None) -> np.ndarray:
    """b + sum of w_i s_i at each place of a box, s_i being the best response of part i within its ROI.

    `maps` gets the response of every fragment below.
    """
    total = np.full((box.rows, box.columns, sheet.count), fragment.bias, np.float32)
    for part in fragment.parts:
        scores = response(part, sheet, box.plus(part.roi), maps)
        total += np.float32(part.weight) * pooled(scores, part.roi.rows, part.roi.columns)
    return total


def response(fragment: Fragment, sheet: Sheet, box: Box, maps: dict[Fragment, np.ndarray] | None = None) -> np.ndarray:
    """(rows, columns, images): a leaf's correlation, or tanh of any other fragment's field."""
    scores = np.tanh(field(fragment, sheet, box, maps)) if fragment.parts else sheet.correlation(fragment.patch, box)
    if maps is not None:
        maps[fragment] = scores
    return scores


def trace(root: Fragment, sheet: Sheet) -> dict[Fragment, Trace]:
    """Follow the maxima down from the root, in images that have its size."""
    maps: dict[Fragment, np.ndarray] = {}
    images, origin = np.arange(sheet.count), np.zeros((sheet.count, 2), np.int64)
    traces, within = {root: Trace(origin, response(root, sheet, Box(), maps)[0, 0])}, {root: origin}
    for parent in root.family():
        for part in parent.parts:
            # A part's map starts where its ROI does when the parent is at the start of its own map.
            regions = sliding_window_view(maps[part], part.roi[2:], (0, 1))[(*within[parent].T, images)]
            regions = regions.reshape(sheet.count, -1)
            best = regions.argmax(axis=1)
            steps = np.column_stack(np.divmod(best, part.roi.columns))
            within[part] = within[parent] + steps
            traces[part] = Trace(traces[parent].corners + part.roi[:2] + steps, regions[images, best])
    return traces

"""Comparison arrays (section 12.5): masks of which pixels should be lighter (+1) or darker (-1) than the centre."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from neuronet.compiled import spans

NEAR = 1  # pixels from a landmark within which its feature must fire
_PIXELS_A_STRIP = 1 << 11
_PLACES = 1500  # of each training image, at which false alarms are counted


def smoothed(image: np.ndarray, side: int) -> np.ndarray:
    """So that one noisy pixel at the centre of a mask of this side does not decide every comparison."""
    return ndimage.gaussian_filter(image.astype(np.float32), side / 13, mode="nearest")


@cache
def pool(side: int) -> np.ndarray:
    """Half-planes, corners of three angles, ridges and ridge ends at 16 turns, and a spot, each light and dark."""
    y, x = np.indices((side, side)) - side // 2
    distance, masks = np.hypot(x, y), []
    for turn in np.arange(16) * np.pi / 8:
        along, across = x * np.cos(turn) + y * np.sin(turn), np.abs(y * np.cos(turn) - x * np.sin(turn))
        for half in np.radians([90, 67.5, 45, 30]):
            depth = along * np.sin(half) - across * np.cos(half)
            masks.append((depth > 0.7) * 1 - (depth < -0.7))
        masks += [(across > 2) * -1, (along > 1) * (across < 0.8) * 1 - ((across > 2) | (along < -2))]
    masks.append((distance > 2) * -1)
    light = np.array(masks, np.int8) * (distance <= side / 2)
    return np.unique(np.concatenate([light, -light]), axis=0)


def windows(grey: np.ndarray, side: int) -> np.ndarray:
    """A view (rows, columns, side, side) of the square about each pixel."""
    return sliding_window_view(np.pad(grey, side // 2, "edge"), (side, side))


def shares(squares: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """(masks, 2, ...): the shares of agreeing signs on the +1 cells and on the -1 cells. No cells count as all."""
    cells, found = np.moveaxis(squares, (-2, -1), (0, 1)), []
    centre, wrong = cells[len(cells) // 2, len(cells) // 2], np.empty(cells.shape, np.float32)
    for sign, fails in ((1, np.less_equal), (-1, np.greater_equal)):
        wanted = (masks == sign).astype(np.float32)
        missed = np.tensordot(wanted, fails(cells, centre, out=wrong))
        found.append(1 - (missed.T / np.maximum(wanted.sum(axis=(1, 2)), 1)).T)
    return np.stack(found, axis=1)


def share_maps(grey: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """`shares` at every pixel, (masks, 2, rows, columns), a strip at a time."""
    squares, strips = windows(grey, masks.shape[1]), spans(len(grey), max(_PIXELS_A_STRIP // grey.shape[1], 1))
    return np.concatenate([shares(squares[top:bottom], masks) for top, bottom in strips], axis=2)


def choose_masks(
    greys: Sequence[np.ndarray], landmarks: np.ndarray, side: int, slack: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each landmark of (images, n, 2), a mask and its two thresholds.

    The mask is the one that the fewest other places match as well as the landmark does, on the mean over the images. It
    comes from the pool, or from the signs that the images themselves agree on. Its thresholds are the highest at which
    it fires near the landmark in every image, or all but one in twenty of many, less `slack`.
    """
    near, elsewhere, steps = [], [], np.indices((2 * NEAR + 1,) * 2).reshape(2, -1).T - NEAR
    for grey, marks in zip(greys, np.rint(landmarks).astype(int), strict=True):
        squares, last = windows(grey, side), np.subtract(grey.shape, 1)
        rows, columns = (marks[:, None, ::-1] + steps).clip(0, last).transpose(2, 0, 1)
        near.append(squares[rows, columns])
        spread = np.linspace(0, grey.size - 1, min(grey.size, _PLACES)).astype(int)
        elsewhere.append(squares[np.unravel_index(spread, grey.shape)])
    around = np.stack(near, axis=1)  # (n, images, steps, side, side)
    exact = around[:, :, len(steps) // 2]
    usual = np.sign(exact - exact[..., side // 2, side // 2, None, None]).mean(axis=1)
    own = [(np.sign(usual) * (np.abs(usual) >= agreement)).astype(np.int8) for agreement in (0.5, 0.8)]
    masks = np.concatenate([*own, pool(side)])
    others = shares(np.concatenate(elsewhere[:: -(-len(elsewhere) // 12)]), masks)
    ranked, chosen, thresholds = np.sort(others.mean(axis=1)), [], []
    for squares in around:
        agreed = shares(squares, masks)
        best = np.take_along_axis(agreed, agreed.mean(axis=1, keepdims=True).argmax(axis=3, keepdims=True), axis=3)[
            ..., 0
        ]
        scores = best.mean(axis=1)
        # Less some slack here too, or a mask that fits its few images exactly would seem to have no rivals.
        rivals = np.array([len(row) - row.searchsorted(own - slack) for row, own in zip(ranked, scores, strict=True)])
        chosen.append(np.lexsort([-scores.mean(axis=1), np.sqrt(rivals).mean(axis=1)])[0])
        thresholds.append(np.sort(best[chosen[-1]])[:, len(greys) // 40] - slack)
    return masks[chosen], np.array(thresholds)

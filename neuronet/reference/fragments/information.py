"""Mutual information between fragments and the class, in bits: thresholds, and greedy conditional selection."""

from functools import cache

import numpy as np
from scipy.special import xlogy

from neuronet.compiled import kernel

_DIGITS = 10  # informations that agree so far are equal


@cache
def _table(size: int) -> np.ndarray:
    """n log2 n."""
    return xlogy(np.arange(size), np.arange(size)) / np.log(2)


def _doubt(objects: np.ndarray, images: np.ndarray, among: int) -> np.ndarray:
    """What a group of `images`, of which so many are `objects`, adds to the entropy of the class."""
    table = _table(1 << among.bit_length())
    return (table[images] - table[objects] - table[images - objects]) / among


def _gain(hits: np.ndarray, fired: np.ndarray, objects: np.ndarray, images: np.ndarray, among: int) -> np.ndarray:
    """The fall in that entropy when a group is parted into those that `fired`, with so many `hits`, and the rest."""
    after = _doubt(hits, fired, among) + _doubt(objects - hits, images - fired, among)
    return np.maximum(_doubt(objects, images, among) - after, 0)


def information(fires: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """I(X; C) for each row of `fires` (fragments, images)."""
    count = len(truth)
    return _gain((fires & truth).sum(-1), fires.sum(-1), truth.sum(), np.array(count), count).round(_DIGITS)


def thresholds(scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `scores`: the lowest midpoint t that maximizes I([score >= t]; C), and that information."""
    levels, gains = np.empty((2, len(scores)))
    _best_cuts(
        np.ascontiguousarray(scores), np.argsort(scores), truth, _table(1 << len(truth).bit_length()), levels, gains
    )
    return levels, gains.round(_DIGITS)


@kernel
def _best_cuts(
    scores: np.ndarray, order: np.ndarray, truth: np.ndarray, table: np.ndarray, levels: np.ndarray, gains: np.ndarray
) -> None:
    count, objects = len(truth), 0
    for each in truth:
        objects += each
    before = table[count] - table[objects] - table[count - objects]
    for row in range(len(scores)):
        missed, least, high = 0, np.inf, np.float64(scores[row, order[row, 0]])
        levels[row] = high
        for below in range(1, count):
            missed += truth[order[row, below - 1]]
            low, high = high, np.float64(scores[row, order[row, below]])
            above, hits = count - below, objects - missed
            doubt = (
                table[below] - table[missed] - table[below - missed] + table[above] - table[hits] - table[above - hits]
            )
            if doubt < least - 1e-9 and low < high:  # no threshold parts equal scores
                least, levels[row] = doubt, (low + high) / 2
        gains[row] = max(before - least, 0) / count


def select(fires: np.ndarray, truth: np.ndarray, picks: int) -> tuple[np.ndarray, np.ndarray]:
    """Fleuret's greedy rule: the picks in order, and their gains min(I(X; C), min over picked Y of I(X; C | Y)).

    Of equal gains the first wins.
    """
    count, objects = len(truth), truth.sum()
    words = np.packbits(np.pad(fires, [(0, 0), (0, -count % 64)]), axis=1).view(np.uint64).T.copy()
    on_objects = words & np.packbits(np.pad(truth, (0, -count % 64))).view(np.uint64)[:, None]
    fired, hits, gains = fires.sum(axis=1), (fires & truth).sum(axis=1), information(fires, truth)
    chosen, gained = [], []
    for _ in range(min(picks, len(fires))):
        chosen.append(pick := int(gains.argmax()))
        gained.append(gains[pick])
        both, both_hit = (np.bitwise_count(each & words[:, [pick]]).sum(0, np.int64) for each in (words, on_objects))
        given = _gain(both_hit, both, hits[pick], fired[pick], count)
        given += _gain(hits - both_hit, fired - both, objects - hits[pick], count - fired[pick], count)
        gains = np.minimum(gains, given.round(_DIGITS))
        gains[pick] = -1
    return np.array(chosen, np.int64), np.array(gained)

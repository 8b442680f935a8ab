"""Choosing the query of one node (section 9.1), as pieces of the growing kernel.

A data point is the number `class << 32 | row`. Those of a node are `points[start:stop]`, in rising order, so that each
class is one run.
"""

from functools import cache
from typing import Any

import numpy as np

from neuronet.compiled import inlined
from neuronet.simd import chosen, filled, store

ROW = 0xFFFFFFFF
FINE = 2048  # the weight of a node that is small enough to be used whole is shared out in so many parts


@cache
def entropy_table(sample: int) -> np.ndarray:
    """n log n in whole numbers, whose sums do not depend on their order."""
    n = np.arange(max(sample, FINE) + 2)
    values = n * np.log(np.maximum(n, 1))
    return np.rint(values * (2**30 / values[-1])).astype(np.int32)


@inlined
def is_mixed(points: np.ndarray, start: int, stop: int, second: int) -> bool:
    """The stopping rule: whether two classes have at least `second` data points each."""
    large, at = 0, start
    while at + second <= stop:
        own = points[at] >> 32
        if points[at + second - 1] >> 32 == own:
            large += 1
            if large == 2:
                return True
        low, at = at, stop  # bisect for the end of the run
        while at - low > 1:
            middle = (low + at) >> 1
            low, at = (middle, at) if points[middle] >> 32 == own else (low, middle)
    return False


@inlined
def draw_sample(
    points: np.ndarray,
    weights: np.ndarray,
    start: int,
    stop: int,
    size: int,
    key: Any,
    drawn: np.ndarray,
    times: np.ndarray,
) -> int:
    """At most `size` points, at even steps of weight from a random start, and how many times each counts."""
    count, phase = 0, np.float64(key >> np.uint64(44)) / (1 << 20)
    if not len(weights):
        count = min(size, stop - start)
        step = (stop - start) / count
        for j in range(count):
            drawn[j], times[j] = points[start + int((j + phase) * step)], 1
        return count
    total = 0.0
    for at in range(np.uint64(start), np.uint64(stop)):
        total += weights[np.uint32(points[at])]
    step = total / (size if stop - start > size else max(size, FINE))
    ahead = -phase * step
    for at in range(np.uint64(start), np.uint64(stop)):
        ahead += weights[np.uint32(points[at])]
        if ahead > 1e-7 * step and count < size:  # the margin keeps rounding from adding a step
            steps = max(int(np.ceil(ahead / step - 1e-7)), 1)
            drawn[count], times[count] = points[at], steps
            ahead -= steps * step
            count += 1
    return count


@inlined
def class_runs(drawn: np.ndarray, times: np.ndarray, count: int, runs: np.ndarray) -> int:
    """Fill a row of `runs` for each class of the sample: where it ends, and how much it counts."""
    found, total = 0, 0
    for j in range(count):
        total += times[j]
        if j + 1 == count or drawn[j + 1] >> 32 != drawn[j] >> 32:
            runs[found, 0], runs[found, 1] = j + 1, total
            found, total = found + 1, 0
    return found


@inlined
def best_of_word(
    answers: np.ndarray,
    lanes: int,
    times: np.ndarray,
    runs: np.ndarray,
    found: int,
    table: np.ndarray,
    yes: np.ndarray,
    costs: np.ndarray,
) -> tuple[int, int]:
    """Of up to 64 queries, the one that lowers the entropy of equation 9.1 most, and by how much.

    `answers` holds a word for each point of the sample. A gain that rounding could explain is given as 0.
    """
    nothing = filled(np.uint16(0))
    everyone, first, total, before = nothing, 0, 0, 0
    for lane in range(64):
        costs[lane] = 0
    for run in range(found):
        last, size = runs[run, 0], runs[run, 1]
        own = nothing
        for j in range(np.uint64(first), np.uint64(last)):
            own = own + chosen(answers[j], filled(times[j]), nothing)
        everyone, total = everyone + own, total + size
        if last - first > 1:  # a lone point adds the same on either side
            store(yes, 0, own)
            before -= table[size]
            for lane in range(lanes):
                costs[lane] -= table[yes[lane]] + table[np.uint64(size - yes[lane])]
        first = last
    store(yes, 0, everyone)
    best, least = 0, 1 << 40
    for lane in range(lanes):
        cost = costs[lane] + table[yes[lane]] + table[np.uint64(total - yes[lane])]
        best, least = (lane, cost) if cost < least else (best, least)
    gain = before + table[total] - least
    return best, gain if gain > 2 * found + 2 else 0

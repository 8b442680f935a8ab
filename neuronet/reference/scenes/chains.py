"""The best chain of classified slices along a line, by dynamic programming (section 10.4)."""

import numpy as np

from neuronet.compiled import kernel


def best_chain(
    spans: np.ndarray, gains: np.ndarray, overlap: float, crowding: float, length: int | None = None
) -> np.ndarray:
    """The indices, from left to right, of the slices with the greatest sum of `gains`, less what crowding costs.

    `spans` are (left, right). Neighbours in a chain have rising centres. They share at most `overlap` of the narrower
    one's width, and pay `crowding` times that share. A chain has `length` slices; without one it has any number, and is
    empty unless it gains something. It is also empty if no chain is that long.
    """
    if not len(gains) or (length or 0) > len(gains):
        return np.zeros(0, np.int64)
    order = np.argsort(spans.sum(axis=1), kind="stable")
    lefts, rights = np.ascontiguousarray(spans[order].T, np.float64)
    # A row for each place in the chain, or a single one that extends itself.
    totals, before = np.empty((length or 1, len(order))), np.empty((length or 1, len(order)), np.int64)
    _extend(lefts, rights, gains[order].astype(np.float64), float(overlap), float(crowding), not length, totals, before)
    chain, row, last = [], len(totals) - 1, int(totals[-1].argmax())
    if totals[row, last] > (-np.inf if length else 0):
        while last >= 0:
            chain.append(last)
            last, row = before[row, last], max(row - 1, 0)
    return order[chain[::-1]]


@kernel
def _extend(
    lefts: np.ndarray,
    rights: np.ndarray,
    gains: np.ndarray,
    overlap: float,
    crowding: float,
    free: bool,
    totals: np.ndarray,
    before: np.ndarray,
) -> None:
    """totals[k, j] is the most that a chain can gain whose slice k is j, and before[k, j] its slice k - 1."""
    for row in range(len(totals)):
        for j in range(len(gains)):
            best, came = (-np.inf if row else 0.0), -1
            for i in range(j if free or row else 0):
                shared = max(min(rights[i], rights[j]) - max(lefts[i], lefts[j]), 0.0)
                shared /= min(rights[i] - lefts[i], rights[j] - lefts[j])
                total = totals[max(row - 1, 0), i] - crowding * shared
                if total > best and shared <= overlap and lefts[i] + rights[i] < lefts[j] + rights[j]:
                    best, came = total, i
            totals[row, j], before[row, j] = best + gains[j], came

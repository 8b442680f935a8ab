"""The kernel that splits nodes, for fixed predictors and for relational arrangements alike.

Splitting reorders a node's data points in place, 'no' before 'yes'. No two nodes divide at the same place, so that
place is a node's number, and threads can grow different branches of one tree into the same array. A leaf is
`~start`. All that is random at a node follows from the tree's key and the node's range.
"""

from typing import Any

import numpy as np

from neuronet.compiled import inlined, kernel
from neuronet.keys import keyed
from neuronet.reference.trees.instances import MOST_VERTICES, around, decoded, extend
from neuronet.reference.trees.splits import ROW, best_of_word, class_runs, draw_sample, is_mixed
from neuronet.simd import above, load, prefetch

# A task is a node yet to be split. SLOT is where its parent refers to it; the rest is its pending arrangement.
START, STOP, DEPTH, SLOT, VERTICES, LINKS = range(6)
TASK = LINKS + MOST_VERTICES
ROOT_SLOT = 1  # no node has the number 0
BUNDLE = 8  # relational queries that differ only in their new feature: the words of a vector
DRAWS = 8  # sets of Q queries that must all fail to lower the entropy before a node becomes a leaf
_AHEAD = 24  # data points whose features are being fetched


@inlined
def _below(key: Any, count: int) -> Any:
    return np.int64(key >> np.uint64(32)) * count >> 32


@inlined
def _fixed_answers(rows: np.ndarray, pitch: int, column: int, drawn: np.ndarray, count: int, out: np.ndarray) -> None:
    """The 64 predictors from `column` on, going round at the end of the row."""
    word, shift = (column >> 6) % pitch, np.uint64(column & 63)
    following, later = (word + 1) % pitch, (word + 8) % pitch
    for j in range(count):
        at = (drawn[j] & ROW) * pitch
        prefetch(rows, at + later)
        low, high = rows[np.uint64(at + word)], rows[np.uint64(at + following)]
        out[j] = low >> shift | high << np.uint64(1) << (np.uint64(63) - shift)


@inlined
def _bundle(key: Any, number: int, vertices: int, features: int, wedges: int) -> int:
    """The first query of a random bundle."""
    key = keyed(key, number)
    first, feature = _below(key, vertices or features), BUNDLE * _below(keyed(key, 0), features // BUNDLE)
    return (first * features + feature) * wedges + _below(keyed(key, 1), wedges)


@inlined
def _relational_answers(
    rows: np.ndarray,
    pitch: int,
    lists: np.ndarray,
    table: np.ndarray,
    vertices: int,
    key: Any,
    done: int,
    lanes: int,
    drawn: np.ndarray,
    count: int,
    out: np.ndarray,
) -> None:
    wedges = len(table) >> 11
    for j in range(count):
        out[j] = 0
    for lane in range(0, lanes, BUNDLE):
        first, feature, wedge = decoded(_bundle(key, done + lane, vertices, pitch, wedges), pitch, wedges)
        next_feature = decoded(_bundle(key, done + lane + BUNDLE, vertices, pitch, wedges), pitch, wedges)[1]
        for j in range(count):
            row = drawn[j] & ROW
            prefetch(rows, row * pitch + next_feature)
            cells = lists[np.uint64(row * MOST_VERTICES + first)] if vertices else rows[np.uint64(row * pitch + first)]
            out[j] |= above(load(rows, row * pitch + feature) & around(cells, wedge, table), 0) << np.uint64(lane)


@kernel
def split_nodes(
    rows: np.ndarray,
    pitch: int,
    wedge_table: np.ndarray | None,
    lists: np.ndarray,
    points: np.ndarray,
    spare: np.ndarray,
    weights: np.ndarray,
    nodes: np.ndarray,
    task: np.ndarray,
    protocol: tuple[int, int, int, int],
    entropies: np.ndarray,
    tree_key: int,
    put_off: np.ndarray,
) -> int:
    """Grow the branch below `task`. Small branches are left in `put_off` while it has room; returns their number."""
    queries, sample, second, deepest = protocol
    small, left = (task[STOP] - task[START]) // 16, 0
    drawn, times, answers = np.empty(sample, np.int64), np.empty(sample, np.uint16), np.empty(sample, np.uint64)
    runs, yes, costs = np.empty((sample, 2), np.int64), np.empty(64, np.uint16), np.empty(64, np.int64)
    stack, links, waiting = np.empty((64, TASK), np.int32), np.empty(MOST_VERTICES, np.int32), 1
    for k in range(TASK):
        stack[0, k] = task[k]

    start: Any
    stop: Any
    vertices: Any
    while waiting:
        waiting -= 1
        start, stop, depth = np.int64(stack[waiting, START]), np.int64(stack[waiting, STOP]), stack[waiting, DEPTH]
        slot, vertices = stack[waiting, SLOT], np.int64(stack[waiting, VERTICES])
        nodes[slot] = ~start
        if depth >= deepest or vertices == MOST_VERTICES or not is_mixed(points, start, stop, second):
            continue
        if stop - start <= small and left < len(put_off):
            for k in range(TASK):
                put_off[left, k] = stack[waiting, k]
            left += 1
            continue

        query, node_key = -1, keyed(tree_key, start << 32 | stop)
        count = draw_sample(points, weights, start, stop, sample, node_key, drawn, times)
        found = class_runs(drawn, times, count, runs)
        for draw in range(DRAWS if found > 1 else 0):
            key, most = keyed(node_key, draw), 0
            column = _below(key, 64 * pitch)
            for done in range(0, queries, 64):
                lanes = min(64, queries - done)
                if wedge_table is None:
                    _fixed_answers(rows, pitch, column + done, drawn, count, answers)
                else:
                    _relational_answers(
                        rows, pitch, lists, wedge_table, vertices, key, done, lanes, drawn, count, answers
                    )
                lane, gain = best_of_word(answers, lanes, times, runs, found, entropies, yes, costs)
                if gain > most:
                    most, query = gain, done + lane
            if most:
                if wedge_table is None:
                    query = (column + query) % (64 * pitch)
                else:
                    wedges = len(wedge_table) >> 11
                    query = _bundle(key, query - query % BUNDLE, vertices, pitch, wedges) + query % BUNDLE * wedges
                break
        if query < 0:
            continue

        middle, ayes, new = start, start, max(vertices, 1)
        if wedge_table is None:
            word, bit = query >> 6, np.uint64(query & 63)
        else:
            first, word, wedge = decoded(query, pitch, len(wedge_table) >> 11)
            parent = first if vertices else 0
            stack[waiting, LINKS + new] = parent << 8 | wedge
            for k in range(new):
                links[k] = stack[waiting, LINKS + k]
        for at in range(start, stop):
            point, soon = points[np.uint64(at)], points[np.uint64(min(at + _AHEAD, stop - 1))] & ROW
            row = point & ROW
            prefetch(rows, soon * pitch + word)
            value = rows[np.uint64(row * pitch + word)]
            if wedge_table is None:
                answer = np.int64(value >> bit & np.uint64(1))
            else:
                prefetch(lists, soon * MOST_VERTICES)
                if not vertices:
                    lists[row * MOST_VERTICES] = rows[row * pitch + first]
                answer = np.int64(extend(lists, row * MOST_VERTICES, links, new, parent, wedge, value, wedge_table))
            points[np.uint64(middle)] = spare[np.uint64(ayes)] = point
            middle, ayes = middle + 1 - answer, ayes + answer
        for at in range(stop - middle):
            points[np.uint64(middle + at)] = spare[np.uint64(start + at)]
        nodes[slot], nodes[3 * middle] = middle, query

        # The smaller child goes on top, which keeps the stack shallow.
        no, aye = (waiting + 1, waiting) if middle - start < stop - middle else (waiting, waiting + 1)
        for k in range(TASK):
            stack[waiting + 1, k] = stack[waiting, k]
        stack[no, STOP], stack[no, DEPTH], stack[no, SLOT] = middle, depth + 1, 3 * middle + 1
        stack[aye, START], stack[aye, DEPTH], stack[aye, SLOT] = middle, depth + 1, 3 * middle + 2
        if wedge_table is not None:
            stack[aye, VERTICES] = new + 1
        waiting += 2
    return left


@kernel
def count_leaves(
    points: np.ndarray,
    weights: np.ndarray,
    ends: np.ndarray,
    kept: int,
    sizes: np.ndarray,
    classes: np.ndarray,
    shares: np.ndarray,
    wrong: np.ndarray,
) -> int:
    """mu_t for the leaves that end at `ends`, commonest class first; and which rows they misclassify."""
    masses, start, filled = np.empty(kept + 1), 0, 0
    for leaf in range(len(ends)):
        size, mass, stop = 0, 0.0, ends[leaf]
        for at in range(start, stop):
            mass += weights[points[at] & ROW] if len(weights) else 1.0
            if at + 1 == stop or points[at + 1] >> 32 != points[at] >> 32:
                place = size
                while place and masses[place - 1] < mass:
                    masses[place], classes[filled + place] = masses[place - 1], classes[filled + place - 1]
                    place -= 1
                masses[place], classes[filled + place] = mass, points[at] >> 32
                size, mass = min(size + 1, kept), 0.0
        for k in range(size):
            mass += masses[k]
        for k in range(size):
            shares[filled + k] = masses[k] / mass
        for at in range(start, stop):
            wrong[points[at] & ROW] = points[at] >> 32 != classes[filled]
        sizes[leaf], start, filled = size, stop, filled + size
    return filled

"""Growing many trees, independently or by boosting (section 9.1)."""

from dataclasses import replace
from math import sqrt

import numpy as np

from neuronet.compiled import all_cores, in_threads, spans
from neuronet.data.checkpoint import NOWHERE, Checkpoint, State
from neuronet.errors import DataError, require_whole
from neuronet.progress import progress
from neuronet.reference.trees.bits import as_words, reordered, words_for
from neuronet.reference.trees.forest import Forest
from neuronet.reference.trees.instances import MOST_VERTICES, wedge_table
from neuronet.reference.trees.settings import Growth
from neuronet.reference.trees.splits import entropy_table
from neuronet.reference.trees.splitting import ROOT_SLOT, SLOT, START, STOP, TASK, count_leaves, split_nodes

_UNWEIGHTED = np.zeros(0)
_LEAST_WEIGHT = 1e-200  # so that no leaf is weightless
_WORTH_SHARING = 4000  # data points from which the branches of one tree go to several threads


class Grower:
    """Grows trees on rows of features that are in a random order, since a node's Q queries are neighbours.

    With `wedges`, a row holds the cells of each local feature, and the queries are relational.
    """

    def __init__(self, rows: np.ndarray, classes: np.ndarray, growth: Growth, wedges: int | None = None) -> None:
        self.rows, self.growth, self.class_count = rows, growth, int(classes.max()) + 1
        self.points = np.sort(classes.astype(np.int64) << 32 | np.arange(len(rows)))
        self.table, pitch = None if wedges is None else wedge_table(wedges), rows.shape[1]
        self.query_count = 64 * pitch if wedges is None else max(pitch, MOST_VERTICES) * pitch * wedges
        deepest = len(rows) if growth.depth is None else growth.depth
        second = growth.second or max(round(sqrt(len(rows) / self.class_count) / 4.5), 1)
        self.protocol = (min(growth.queries, self.query_count), growth.sample, second, deepest)

    def tree(self, key: int, weights: np.ndarray = _UNWEIGHTED, threads: int | None = 1) -> tuple[Forest, np.ndarray]:
        """One tree, and which rows it misclassifies."""
        count, points, spare = len(self.points), self.points.copy(), np.empty_like(self.points)
        lists = np.empty(0 if self.table is None else count * MOST_VERTICES, np.uint64)
        nodes = np.full((count, 3), -1, np.int32)
        data = (self.rows.ravel(), self.rows.shape[1], self.table, lists, points, spare, weights, nodes.ravel())
        rules = (self.protocol, entropy_table(self.growth.sample), key)

        root = np.zeros(TASK, np.int32)
        root[STOP], root[SLOT] = count, ROOT_SLOT
        branches = np.empty((256 if threads != 1 and count >= _WORTH_SHARING else 0, TASK), np.int32)
        branches = branches[: split_nodes(*data, root, *rules, branches)]
        largest_first = sorted(branches, key=lambda task: task[START] - task[STOP])
        in_threads(lambda task: split_nodes(*data, task, *rules, branches[:0]), largest_first, threads)
        return self._finished(nodes, points, weights, spare)

    def _finished(
        self, nodes: np.ndarray, points: np.ndarray, weights: np.ndarray, numbers: np.ndarray
    ) -> tuple[Forest, np.ndarray]:
        # The places where nodes divide are also the ends of the leaves.
        count, middles = len(points), np.flatnonzero(nodes[:, 0] >= 0)
        numbers[0], numbers[middles] = 0, np.arange(1, len(middles) + 1)
        used = nodes[np.append(0, middles)]
        references = used[:, 1:]
        references[...] = np.where(references < 0, ~numbers[~references], numbers[references] - 1)

        sizes, wrong = np.empty(len(used), np.int32), np.empty(count, bool)
        classes, shares = np.empty(count + 1, np.int32), np.empty(count, np.float32)
        filled = count_leaves(
            points, weights, np.append(middles, count), self.growth.kept, sizes, classes, shares, wrong
        )
        error = min(weights[wrong].sum(), 1.0) if len(weights) else np.count_nonzero(wrong) / count
        leaves = (sizes, classes[:filled].copy(), shares[:filled].copy())
        about = (self.class_count, self.query_count, self.growth.aggregate)
        return Forest(used[1:], used[0, 1:2].copy(), *leaves, np.array([error]), *about), wrong

    def forest(self, seed: int, threads: int | None = None, checkpoint: Checkpoint = NOWHERE) -> Forest:
        """The first trees of a larger forest are the same."""
        keys = (np.random.SeedSequence(seed).generate_state(self.growth.trees, np.uint64) >> np.uint64(1)).tolist()
        threads, trees = threads or all_cores(), []
        weights = np.full(len(self.points) * bool(self.growth.boost), 1 / len(self.points))
        if kept := checkpoint.resumed():
            trees = [Forest.from_arrays(kept[1], self.class_count, self.query_count, self.growth.aggregate)]
            keys, weights = keys[len(trees[0].roots) :], kept[1]["weights"].copy()

        def state() -> State:
            return {}, Forest.joined(trees).arrays() | {"weights": weights}

        if not self.growth.boost:
            for span in progress(spans(len(keys), 8 * threads), "Growing trees"):
                trees += in_threads(lambda key: self.tree(key)[0], keys[slice(*span)], threads)
                checkpoint.offer(state)
            return Forest.joined(trees)
        for key in progress(keys, "Growing boosted trees"):
            tree, wrong = self.tree(key, weights, threads)
            trees.append(tree)
            if error := tree.errors[0]:
                weights[wrong] *= max(error, 1e-50) ** -self.growth.boost
                weights /= weights.sum()
                np.maximum(weights, _LEAST_WEIGHT, out=weights)
            checkpoint.offer(state)
        return Forest.joined(trees)


def grow_forest(
    packed: np.ndarray,
    classes: np.ndarray,
    growth: Growth | None = None,
    *,
    features: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Forest:
    """Trees on any binary features. They are the same for any number of threads.

    Parameters
    ----------
    packed
        A row for each data point, from `pack` or from `np.packbits(..., bitorder="little")`.
    classes
        A number from 0 for each row.
    features
        How many bits of a row are features; by default all.
    """
    rows, classes, bits = as_words(packed), np.asarray(classes), 8 * packed.itemsize * packed.shape[1]
    if not rows.size:
        raise DataError("there are no data points, or no features, to grow trees on")
    if classes.shape != (len(rows),) or classes.dtype.kind not in "iub" or classes.min() < 0 or classes.max() > 1e7:
        raise DataError(f"classes must be {len(rows)} small whole numbers from 0, one for each row")
    features = bits if features is None else features
    require_whole("features", features, 1, bits)
    require_whole("seed", seed, 0)
    require_whole("threads", 1 if threads is None else threads, 1)
    columns = np.resize(np.random.default_rng(seed).permutation(features), 64 * words_for(features))
    forest = Grower(reordered(rows, columns, threads), classes, growth or Growth()).forest(seed, threads)
    forest.nodes[:, 0] = columns[forest.nodes[:, 0]]
    return replace(forest, query_count=features)

"""Grown trees, as a few arrays, and their aggregate (section 9.1)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuronet.compiled import in_threads, kernel, spans
from neuronet.errors import DataError
from neuronet.reference.trees.bits import as_words
from neuronet.reference.trees.settings import Aggregate

FLOOR = 0.01  # added to mu_t(c) under a logarithm, so that one tree cannot rule out a class
_AT_ONCE = 256
_KINDS = {
    "nodes": np.int32,
    "roots": np.int32,
    "sizes": np.int32,
    "classes": np.int32,
    "shares": np.float32,
    "errors": np.float64,
}


@dataclass(frozen=True, eq=False, repr=False)
class Forest:
    """Made by `grow_forest`. A reference below 0 is the leaf `~reference`; any other is a row of `nodes`."""

    nodes: np.ndarray  # (inner nodes, 3): the query, and references to the 'no' and the 'yes' child
    roots: np.ndarray  # a reference for each tree
    sizes: np.ndarray  # how many entries of `classes` and `shares` each leaf has
    classes: np.ndarray  # each leaf's, the commonest first
    shares: np.ndarray  # mu_t(c)
    errors: np.ndarray  # e_n: each tree's error on its weighted training data
    class_count: int
    query_count: int  # all queries are numbered below this
    rule: Aggregate = "average"

    def __repr__(self) -> str:
        return f"<Forest of {len(self.roots)} trees with {len(self.sizes)} leaves, for {self.class_count} classes>"

    @cached_property
    def starts(self) -> np.ndarray:
        return np.append(0, np.cumsum(self.sizes, dtype=np.int64))

    @cached_property
    def modes(self) -> np.ndarray:
        """The class that each leaf names."""
        return self.classes[self.starts[:-1]]

    @cached_property
    def betas(self) -> np.ndarray:
        """The weights of equation 9.5. If some e_n reaches a half they are log(1 / e_n), like the reweighting."""
        errors = self.errors.clip(1e-9, 1 - 1e-9)
        return np.log((1 - errors) / errors if errors.max() < 0.5 else 1 / errors)

    @cached_property
    def _terms(self) -> np.ndarray:
        return np.log1p(self.shares / np.float32(FLOOR)) if self.rule == "log" else self.shares

    def leaves(self, packed: np.ndarray) -> np.ndarray:
        """The leaf that each row of packed features reaches in each tree."""
        rows = as_words(packed)
        if 64 * rows.shape[1] < self.query_count:
            raise DataError(f"the trees ask about {self.query_count} features, but a row holds {64 * rows.shape[1]}")
        out = np.empty((len(rows), len(self.roots)), np.int32)
        _descend(rows, self.nodes, self.roots, out)
        return out

    def aggregate(self, leaves: np.ndarray) -> np.ndarray:
        """A_N(c) for each row of `leaves`. With fewer columns than trees, it is that of the first trees."""
        leaves = np.require(leaves, np.int32, ["C", "W"])
        if leaves.ndim != 2 or not 0 < leaves.shape[1] <= len(self.roots) or _outside(leaves, len(self.sizes)):
            raise DataError("these are not leaves of this forest")
        betas = self.betas[: leaves.shape[1]] if self.rule == "vote" else np.ones(leaves.shape[1])
        out = np.zeros((len(leaves), self.class_count))
        _add_leaves(leaves, self.starts, self.classes, self._terms, betas, self.rule == "vote", out)
        out /= betas.sum()
        if self.rule == "log":  # the geometric mean less the floor, as a distribution
            np.expm1(out, out=out)
            out /= out.sum(axis=1, keepdims=True).clip(1e-300)
        return out

    def probabilities(self, packed: np.ndarray, threads: int | None = None) -> np.ndarray:
        """The aggregate distribution on the classes, for each row of packed features."""
        jobs = spans(len(packed), _AT_ONCE) or [(0, 0)]
        return np.concatenate(in_threads(lambda span: self.aggregate(self.leaves(packed[slice(*span)])), jobs, threads))

    def levels(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each depth from 0, the references there, and how many answers on the way to each were 'yes'."""
        level, ayes = self.roots, np.zeros(len(self.roots), int)
        while len(level):
            yield level, ayes
            level, ayes = self.nodes[level[level >= 0], 1:].ravel(), (ayes[level >= 0, None] + [0, 1]).ravel()

    def depths(self) -> np.ndarray:
        """The depth of each leaf."""
        out = np.zeros(len(self.sizes), int)
        for depth, (level, _) in enumerate(self.levels()):
            out[~level[level < 0]] = depth
        return out

    @cached_property
    def _slots(self) -> np.ndarray:
        """By reference: twice its parent plus its answer, or -1 for a root."""
        slots = np.full(len(self.nodes) + len(self.sizes), -1)
        slots[self.nodes[:, 1:].ravel()] = np.arange(2 * len(self.nodes))
        return slots

    def path(self, leaf: int) -> list[tuple[int, bool]]:
        """The queries on the way from the root to a leaf, with their answers."""
        steps, slot = [], self._slots[~leaf]
        while slot >= 0:
            steps.append((int(self.nodes[slot // 2, 0]), bool(slot % 2)))
            slot = self._slots[slot // 2]
        return steps[::-1]

    @classmethod
    def joined(cls, forests: Sequence[Forest]) -> Forest:
        """All the trees of forests on the same queries and classes."""
        parts, inner, leaves = [], 0, 0
        for forest in forests:
            part = forest.arrays() | {"nodes": forest.nodes.copy(), "roots": forest.roots.copy()}
            for references in (part["nodes"][:, 1:], part["roots"]):
                references += np.where(references < 0, np.int32(-leaves), np.int32(inner))
            parts.append(part)
            inner, leaves = inner + len(forest.nodes), leaves + len(forest.sizes)
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in _KINDS}
        return cls(**arrays, class_count=forest.class_count, query_count=forest.query_count, rule=forest.rule)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in _KINDS}

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, np.ndarray], class_count: int, query_count: int, rule: Aggregate = "average"
    ) -> Forest:
        """The inverse of `arrays`. It refuses whatever would take a kernel out of bounds, or round in a circle."""
        own = {name: arrays[name].astype(kind, order="C", casting="safe") for name, kind in _KINDS.items()}
        nodes, roots, sizes, classes, shares, errors = own.values()
        if (
            nodes.shape[1:] != (3,)
            or any(each.ndim != 1 for each in (roots, sizes, classes, shares, errors))
            or not 0 < len(roots) == len(errors)
            or not len(sizes) == len(nodes) + len(roots)
            or not sizes.sum(dtype=np.int64) == len(classes) == len(shares)
            or sizes.min() < 1
        ):
            raise DataError("the arrays of its trees do not fit together")
        if _outside(nodes[:, 0], query_count) or _outside(classes, class_count):
            raise DataError("its trees name a feature or a class that it does not have")
        if not (np.all((shares >= 0) & (shares <= 1)) and np.all((errors >= 0) & (errors <= 1))):
            raise DataError("its trees hold frequencies that are not from 0 to 1")
        # A path from a root could only enter a circle at a node with two references.
        references = np.append(nodes[:, 1:], roots).astype(np.int64) + len(sizes)
        if _outside(references, len(references)) or np.bincount(references).max() > 1:
            raise DataError("its nodes do not form trees")
        return cls(**own, class_count=class_count, query_count=query_count, rule=rule)


def _outside(numbers: np.ndarray, count: int) -> bool:
    return bool(numbers.size and (numbers.min() < 0 or numbers.max() >= count))


@kernel
def _descend(rows: np.ndarray, nodes: np.ndarray, roots: np.ndarray, out: np.ndarray) -> None:
    # All the trees take a step together, so that the processor waits for many nodes at once.
    going = np.empty(len(roots), np.uint32)
    for row in range(len(rows)):
        count = 0
        for tree in range(len(roots)):
            out[row, tree], going[count] = roots[tree], tree
            count += roots[tree] >= 0
        while count:
            left = 0
            for k in range(count):
                tree = going[k]
                node = np.uint32(out[row, tree])
                query = np.uint64(nodes[node, 0])
                answer = rows[row, query >> np.uint64(6)] >> (query & np.uint64(63)) & np.uint64(1)
                out[row, tree] = child = nodes[node, np.uint64(1) + answer]
                going[np.uint64(left)] = tree
                left += child >= 0
            count = left
        for tree in range(len(roots)):
            out[row, tree] = ~out[row, tree]


@kernel
def _add_leaves(
    leaves: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    shares: np.ndarray,
    betas: np.ndarray,
    vote: bool,
    out: np.ndarray,
) -> None:
    for tree in range(leaves.shape[1]):
        for row in range(len(leaves)):
            leaf = leaves[row, tree]
            if vote:
                out[row, classes[starts[leaf]]] += betas[tree]
            else:
                for k in range(np.uint64(starts[leaf]), np.uint64(starts[leaf + 1])):
                    out[row, np.uint32(classes[k])] += shares[k]

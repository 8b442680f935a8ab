"""The instances of a relational arrangement in an image (section 9.3).

A feature's locations are clustered in 8x8 cells, which are the bits of one word. An arrangement grows by minimal
extensions, so its graph is a tree. The list of its instances is therefore kept in factored form: for each vertex, the
word of the cells at which some instance has that vertex. That answers every extension exactly, in a word a vertex,
however many instances there are.

A query is the number `(first * features + feature) * wedges + wedge`. It asks for `feature` in that wedge around the
vertex `first` of the pending arrangement or, while there is none, around the feature `first`.
"""

from functools import cache
from typing import Any

import numpy as np

from neuronet.compiled import inlined, kernel
from neuronet.simd import prefetch

CELLS = 8  # along a side
MOST_VERTICES = 24


def in_wedge(down: np.ndarray, right: np.ndarray, wedge: np.ndarray | int, wedges: int) -> np.ndarray:
    """Whether an offset lies in W_k, which spans one step of 2 pi / K_w on each side of k steps, anticlockwise."""
    steps = np.arctan2(-down, right) * wedges / (2 * np.pi) - wedge
    return (abs((steps + wedges / 2) % wedges - wedges / 2) <= 1 + 1e-9) & ((down != 0) | (right != 0))


@cache
def wedge_table(wedges: int) -> np.ndarray:
    """By wedge, row of cells and byte: the cells that lie in that wedge around any of the cells of the byte."""
    row, column = np.divmod(np.arange(CELLS**2), CELLS)
    inside = in_wedge(row - row[:, None], column - column[:, None], np.arange(wedges)[:, None, None], wedges)
    single = np.packbits(inside, axis=-1, bitorder="little").view(np.uint64).reshape(wedges, CELLS, CELLS)
    table = np.zeros((wedges, CELLS, 256), np.uint64)
    for bit in range(CELLS):
        table[..., 1 << bit : 2 << bit] = table[..., : 1 << bit] | single[..., bit, None]
    return table.ravel()


@inlined
def around(cells: Any, wedge: int, table: np.ndarray) -> Any:
    """The cells that lie in the wedge around any of `cells`."""
    reached = np.uint64(0)
    for row in range(CELLS):
        reached |= table[np.uint64(wedge * 2048 + row * 256) + (cells >> np.uint64(8 * row) & np.uint64(255))]
    return reached


@inlined
def decoded(query: int, features: int, wedges: int) -> tuple[Any, Any, Any]:
    """The query's first, feature and wedge."""
    pair = np.uint32(np.uint32(query) // np.uint32(wedges))  # unsigned division is the faster
    first = np.int64(pair // np.uint32(features))
    return first, np.int64(pair) - first * features, query - np.int64(pair) * wedges


@inlined
def extend(
    lists: np.ndarray, at: int, links: np.ndarray, vertices: int, parent: int, wedge: int, cells: Any, table: np.ndarray
) -> bool:
    """Add a vertex whose feature is at `cells` to the instances in `lists[at:]`, if any of them can take it.

    `links` holds `parent << 8 | wedge` for each vertex but the first. Instances that cannot be extended are dropped.
    """
    cells &= around(lists[at + parent], wedge, table)
    if not cells:
        return False
    lists[at + vertices] = cells
    wedges, narrowed = len(table) >> 11, 0
    while True:  # towards the first vertex, for as long as places are lost
        opposite = wedge + wedges // 2 if 2 * wedge < wedges else wedge - wedges // 2
        cells = lists[at + parent] & around(cells, opposite, table)
        if cells == lists[at + parent]:
            break
        lists[at + parent] = cells
        narrowed |= 1 << parent
        if not parent:
            break
        parent, wedge = links[parent] >> 8, links[parent] & 255
    for vertex in range(1, vertices if narrowed else 0):  # and out along the other branches
        parent = links[vertex] >> 8
        if narrowed >> parent & ~narrowed >> vertex & 1:
            lists[at + vertex] &= around(lists[at + parent], links[vertex] & 255, table)
            narrowed |= 1 << vertex
    return True


@kernel
def descend(
    cells: np.ndarray, nodes: np.ndarray, roots: np.ndarray, table: np.ndarray, leaves: np.ndarray, lists: np.ndarray
) -> None:
    """The leaf that each image reaches in each tree. `lists` is left with the instances at the last of them."""
    links = np.zeros(MOST_VERTICES, np.int32)
    for image in range(len(cells)):
        for tree in range(len(roots)):
            node, vertices = roots[tree], 0
            while node >= 0:
                prefetch(nodes, 3 * nodes[node, 1])
                prefetch(nodes, 3 * nodes[node, 2])
                first, feature, wedge = decoded(nodes[node, 0], cells.shape[1], len(table) >> 11)
                if not vertices:
                    lists[0], first = cells[image, first], 0
                new = max(vertices, 1)
                if extend(lists, 0, links, new, first, wedge, cells[image, feature], table):
                    links[new], vertices, node = first << 8 | wedge, new + 1, nodes[node, 2]
                else:
                    node = nodes[node, 1]
            leaves[image, tree] = ~node

"""Relational arrangements (section 9.3): local features in wedges around each other, anywhere and at any scale."""

from typing import Any

import numpy as np
lazy import networkx

from neuronet.compiled import kernel, spans
from neuronet.errors import DataError
from neuronet.reference.trees.forest import Forest
from neuronet.reference.trees.instances import CELLS, MOST_VERTICES, decoded, descend, in_wedge, wedge_table
from neuronet.reference.trees.planes import LocalFeatures, Sheet, feature_maps
from neuronet.reference.trees.settings import Settings
from neuronet.simd import trailing_zeros


class Relational:
    """A row holds a word for each feature in `pool`: the cells that it occupies.

    The 8x8 cells cover the smallest square around all the features of the image, so they move and grow with the object.
    """

    def __init__(self, family: LocalFeatures, settings: Settings, pool: np.ndarray) -> None:
        self.family, self.wedges, self.pool = family, settings.wedges, pool
        self.words, self._table = len(self.pool), wedge_table(settings.wedges)
        self.query_count = max(self.words, MOST_VERTICES) * self.words * self.wedges

    def _cells(self, planes: np.ndarray, sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
        """For each of the 64 images, the row of cells of each row of pixels; and the same for columns."""
        anywhere = sheet.pixels(np.bitwise_or.reduce(planes[np.unique(self.family.parts[:, 0])]))
        lanes, limits = np.arange(64, dtype=np.uint64)[:, None], []
        for axis in (1, 0):
            used = (np.bitwise_or.reduce(anywhere, axis) >> lanes & np.uint64(1)).astype(bool)
            limits.append((used.argmax(axis=1)[:, None], used.shape[1] - used[:, ::-1].argmax(axis=1)[:, None]))
        side = np.maximum(*(stop - start for start, stop in limits))
        down, across = (
            (2 * np.arange(length) + 1 - start - stop + side) * CELLS // (2 * side)
            for length, (start, stop) in zip((sheet.rows, sheet.columns), limits, strict=True)
        )
        return down, across

    def rows(self, stack: np.ndarray) -> np.ndarray:
        """The cells of a stack of images of any one size."""
        _, rows, columns = stack.shape
        out, sheet = np.zeros((len(stack), self.words), np.uint64), Sheet(rows, columns, self.family.reach)
        parts = self.family.parts[self.pool]
        for start, stop in spans(len(stack), 64):
            planes = self.family.planes(stack[start:stop], sheet)
            _occupy(planes, parts, sheet.first, sheet.pitch, *self._cells(planes, sheet), out[start:stop])
        return out

    def frequencies(self, rows: np.ndarray) -> np.ndarray:
        """Half of how often each feature is in an image: one that is in all of them still has a place to tell."""
        return (rows != 0).mean(axis=0) / 2

    def leaves(self, forest: Forest, rows: np.ndarray) -> np.ndarray:
        out = np.empty((len(rows), len(forest.roots)), np.int32)
        descend(rows, forest.nodes, forest.roots, self._table, out, np.empty(MOST_VERTICES, np.uint64))
        return out

    def check(self, forest: Forest) -> None:
        """Refuse trees that ask about a vertex which their pending arrangement lacks."""
        for level, ayes in forest.levels():
            first, ayes = forest.nodes[level[level >= 0], 0] // (self.words * self.wedges), ayes[level >= 0]
            if ((first >= np.where(ayes, ayes + 1, self.words)) | (ayes + 1 >= MOST_VERTICES)).any():
                raise DataError("its trees hold an impossible arrangement")

    def arrangement(self, forest: Forest, image: np.ndarray, tree: int, depth: int | None) -> Any:
        """The pending arrangement after `depth` queries, or at the leaf, with one instance, as a networkx graph."""
        rows, lists, leaf = self.rows(image[None]), np.zeros(MOST_VERTICES, np.uint64), np.empty((1, 1), np.int32)
        path = forest.path(self.leaves(forest, rows)[0, tree])[:depth]
        affirmed = [query for query, answer in path if answer]
        if affirmed:  # a tree of only those queries leaves their instances in `lists`
            chain = np.array([(query, -1, k + 1) for k, query in enumerate(affirmed)], np.int32)
            chain[-1, 2] = -1
            descend(rows, chain, np.zeros(1, np.int32), self._table, leaf, lists)
        graph = networkx.DiGraph(image=image, answers=[answer for _, answer in path])
        for query in affirmed:
            first, feature, wedge = map(int, decoded.py_func(query, self.words, self.wedges))  # type: ignore[attr-defined]
            if not graph:
                graph.add_node(0, feature=int(self.pool[first]))
                first = 0
            graph.add_node(new := len(graph), feature=int(self.pool[feature]))
            graph.add_edge(first, new, wedge=wedge, angle=2 * np.pi * wedge / self.wedges)

        sheet = Sheet(image.shape[0], image.shape[1], self.family.reach)
        down, across = (each[0] for each in self._cells(self.family.planes(image[None], sheet), sheet))
        maps, cells = feature_maps(self.family, image), np.indices((CELLS, CELLS)).reshape(2, -1)
        for vertex, about in graph.nodes.items():  # each vertex comes after the one that it is tied to
            possible = np.unpackbits(lists[vertex : vertex + 1].view(np.uint8), bitorder="little").astype(bool)
            for parent, _, wedge in graph.in_edges(vertex, "wedge"):
                row, column = graph.nodes[parent]["cell"]
                possible &= in_wedge(cells[0] - row, cells[1] - column, wedge, self.wedges)
            row, column = about["cell"] = tuple(cells[:, np.flatnonzero(possible)[possible.sum() // 2]].tolist())
            pixels = np.argwhere(maps[about["feature"]] & (down == row)[:, None] & (across == column))
            about["y"], about["x"] = pixels[len(pixels) // 2].tolist()
        return graph


@kernel
def _occupy(
    planes: np.ndarray, parts: np.ndarray, first: int, pitch: int, down: np.ndarray, across: np.ndarray, out: np.ndarray
) -> None:
    for feature in range(len(parts)):
        one, other = parts[feature, 0], parts[feature, 1]
        for row in range(down.shape[1]):
            for column in range(across.shape[1]):
                at = np.uint64(first + row * pitch + column)
                images = planes[one, at] & planes[other, at]
                while images:
                    image = trailing_zeros(images)
                    out[image, feature] |= np.uint64(1) << np.uint64(CELLS * down[image, row] + across[image, column])
                    images &= images - np.uint64(1)

"""Micro-image codes (section 9.2): the nodes of an unsupervised tree on small binary subimages."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neuronet.errors import DataError
from neuronet.reference.trees.planes import Sheet
from neuronet.vision.framing import Images
from neuronet.vision.regions import box

_ON = 128  # the grey level from which a pixel is 1
_IMAGES = 500


def unsupervised_tree(points: np.ndarray, depth: int) -> np.ndarray:
    """The query at each inner node: the column of `points` that comes closest to halving its data (equation 9.3).

    The children of node t are 2t + 1 for 'no' and 2t + 2 for 'yes'.
    """
    queries, at = np.zeros(2**depth - 1, np.int64), np.zeros(len(points), int)
    for node in range(len(queries)):
        here = points[at == node]
        queries[node] = abs(2 * here.sum(axis=0) - len(here)).argmin()
        at[at == node] = 2 * node + 1 + here[:, queries[node]]
    return queries


class MicroCodes:
    """Feature alpha is on where the micro-image is not constant and passes through node alpha + 1 of the tree."""

    def __init__(self, queries: np.ndarray, side: int) -> None:
        self.queries, self.side, self.reach = queries, side, side // 2
        self.parts = np.arange(1, 2 * len(queries) + 1).repeat(2).reshape(-1, 2)

    @classmethod
    def learn(cls, images: Images, side: int, depth: int) -> MicroCodes:
        padded = [np.pad(image >= _ON, side) for image in images[:: len(images) // _IMAGES + 1]]
        windows = (sliding_window_view(image, (side, side)).reshape(-1, side**2) for image in padded)
        mixed = np.concatenate([each[each.any(axis=1) & ~each.all(axis=1)] for each in windows])
        if not len(mixed):
            raise DataError(f"micro-image codes need binary images, but no pixel reaches the grey level {_ON}")
        return cls(unsupervised_tree(mixed, depth), side)

    def planes(self, stack: np.ndarray, sheet: Sheet) -> np.ndarray:
        ink = sheet.planes((stack >= _ON).view(np.uint8), 8)[0]
        pixels = np.array([ink[sheet.first + shift : sheet.last + shift] for shift in sheet.shifts(box(self.side))])
        planes = np.zeros((len(self.parts) + 1, sheet.size), np.uint64)
        nodes = planes[:, sheet.first : sheet.last]
        nodes[0] = np.bitwise_or.reduce(pixels) & ~np.bitwise_and.reduce(pixels)
        nodes[0].reshape(sheet.rows, sheet.pitch)[:, sheet.columns :] = 0
        first = 0
        while first < len(self.queries):  # a level of the tree at a time
            last = 2 * first + 1
            ayes = nodes[first:last] & pixels[self.queries[first:last]]
            nodes[last : 2 * last + 1 : 2], nodes[last + 1 : 2 * last + 1 : 2] = nodes[first:last] ^ ayes, ayes
            first = last
        return planes

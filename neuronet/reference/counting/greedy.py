"""Choosing the features of a model from registered edges: algorithm 6.4, and the edge model of step II."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from neuronet.reference.counting.settings import Settings
from neuronet.vision.regions import box, grid_points
from neuronet.vision.sparse import Arrangement


class Choice(NamedTuple):
    feature: Arrangement
    point: np.ndarray  # as an offset from the centre of the grid
    frequency: float  # the share of the examples that have an instance in its block
    merit: float  # that, less `rarity` times the same share of the background


class Instances(NamedTuple):
    """The places in one block at which an arrangement has matched so far, in many images."""

    images: int  # T
    owners: np.ndarray  # the image of each place, in order
    around: np.ndarray  # (places, regions): the types of edge in each region about it, as the bits of a byte

    def share(self) -> float:
        return len(np.unique(self.owners)) / self.images

    def shares(self) -> np.ndarray:
        """(regions, 8): the share of the images that would be left by each further part."""
        firsts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        by_image = np.bitwise_or.reduceat(self.around, firsts, axis=0)
        return np.unpackbits(by_image[..., None], axis=2, bitorder="little").sum(axis=0) / self.images

    def having(self, edge: int, region: int) -> Instances:
        kept = (self.around[:, region] >> edge & 1) > 0
        return Instances(self.images, self.owners[kept], self.around[kept])


def centre_edges(codes: np.ndarray, block: np.ndarray, regions: Sequence[np.ndarray]) -> list[Instances]:
    """For each type, its edges among the pixels `block` of each image of `codes`."""
    owners, where = np.nonzero(codes[:, block[:, 0], block[:, 1]])
    places, around = block[where], np.zeros((len(owners), len(regions)), np.uint8)
    for k, region in enumerate(regions):
        rows, columns = (places[:, None] + region).transpose(2, 0, 1)
        around[:, k] = np.bitwise_or.reduce(codes[owners[:, None], rows, columns], axis=1)
    own = codes[owners, places[:, 0], places[:, 1]]
    return [Instances(len(codes), owners[kept], around[kept]) for kept in (own >> np.arange(8)[:, None] & 1) > 0]


class Greedy:
    """Training on the stack `codes`, in whose middle the grid lies. `background` is a stack of pieces of edge maps."""

    def __init__(
        self,
        codes: np.ndarray,
        grid: tuple[int, int],
        background: np.ndarray,
        regions: Sequence[np.ndarray],
        settings: Settings,
    ) -> None:
        self._codes, self._grid, self._regions, self._settings = codes, grid, regions, settings
        self._elsewhere = centre_edges(background, box(settings.block) + np.array(background.shape[1:]) // 2, regions)
        self._first_shares = np.array([each.shares() for each in self._elsewhere])

    def _blocks(self, regions: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, list[Instances]]]:
        middle, side = np.array(self._codes.shape[1:]) // 2, self._settings.block
        for point in grid_points(self._grid, side).reshape(-1, 2):
            yield point, centre_edges(self._codes, box(side) + point + middle, regions)

    def _choice(self, feature: Arrangement, point: np.ndarray, here: Instances, elsewhere: Instances) -> Choice:
        return Choice(feature, point, here.share(), here.share() - self._settings.rarity * elsewhere.share())

    def _best_part(self, shares: np.ndarray, elsewhere: np.ndarray) -> list[int]:
        """The index of the greatest merit, among those above rho if there are any."""
        merits = np.where(shares > self._settings.rho, shares - self._settings.rarity * elsewhere, shares - 1e9)
        return [int(each) for each in np.unravel_index(merits.argmax(), merits.shape)]

    def _grown(self, point: np.ndarray, edges: list[Instances]) -> Choice:
        centre, region, edge = self._best_part(np.array([each.shares() for each in edges]), self._first_shares)
        here, elsewhere, parts = edges[centre], self._elsewhere[centre], []
        while True:
            parts.append((edge, region))
            here, elsewhere = here.having(edge, region), elsewhere.having(edge, region)
            if len(parts) == self._settings.complexity:
                return self._choice(Arrangement(centre, tuple(parts)), point, here, elsewhere)
            shares = here.shares()
            for used_edge, used_region in parts:
                shares[used_region, used_edge] = -1
            region, edge = self._best_part(shares, elsewhere.shares())

    def _plain(self) -> Iterator[list[Choice]]:
        for point, edges in self._blocks(()):
            yield [self._choice(Arrangement(e), point, edges[e], self._elsewhere[e]) for e in range(8)]

    def arrangements(self) -> list[Choice]:
        """The best arrangement of each block, the best first."""
        if not self._settings.complexity:
            return _ranked([_ranked(block)[0] for block in self._plain()])
        return _ranked([self._grown(point, edges) for point, edges in self._blocks(self._regions)])

    def edges(self) -> list[Choice]:
        """Each type of edge in each block, the best first."""
        return _ranked([each for block in self._plain() for each in block])


def _ranked(choices: list[Choice]) -> list[Choice]:
    return sorted(choices, key=lambda each: -each.merit)


def spaced(choices: list[Choice], block: int) -> list[Choice]:
    """The same, but with those that touch a better one's block moved to the end."""
    apart: list[Choice] = []
    touching = []
    for each in choices:
        if any(abs(each.point - other.point).max() <= block for other in apart):
            touching.append(each)
        else:
            apart.append(each)
    return apart + touching

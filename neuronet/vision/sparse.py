"""Sparse object models (chapters 6 and 8): what the counting detector and the network's S both look for."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neuronet.errors import SettingError, require_whole
from neuronet.vision.edges import Edges

_MOST = 1_000_000


class Arrangement(NamedTuple):
    """An edge of type `edge` at x, and for each (e, k) of `parts` an edge of type e somewhere in x + R_k.

    Its complexity n_r is the number of parts.
    """

    edge: int
    parts: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True, eq=False)
class SparseModel:
    """The count at x is the number of features X_i that lie somewhere in x + B_i, within the image (section 8.1)."""

    edges: Edges
    regions: tuple[np.ndarray, ...]  # R_k, each as (row, column) offsets
    features: tuple[Arrangement, ...]  # X_i
    points: np.ndarray  # z_i, as (row, column) offsets from the centre of the grid, the pixel `grid // 2`
    spreads: tuple[np.ndarray, ...]  # B_i, as offsets from that centre too
    tau: int  # the least count of a candidate centre
    peak_radius: int = 0  # a candidate has no higher count within so many rows and columns
    region_edges: int = 1  # how many edges a region R_k must hold

    def __post_init__(self) -> None:
        count = len(self.features)
        if not count or len(self.spreads) != count or np.shape(self.points) != (count, 2):
            raise SettingError("a sparse model needs at least one feature, and a point and a region B for each")
        for feature in self.features:
            require_whole("the type of an edge", feature.edge, 0, 7)
            for edge, region in feature.parts:
                require_whole("the type of an edge", edge, 0, 7)
                require_whole("the number of a region", region, 0, len(self.regions) - 1)
        require_whole("tau", self.tau, 1, _MOST)
        require_whole("peak_radius", self.peak_radius, 0, _MOST)
        require_whole("region_edges", self.region_edges, 1, _MOST)

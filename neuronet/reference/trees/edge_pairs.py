"""The 264 generic features of section 9.2, which are also the network's F."""

import numpy as np

from neuronet.compiled import kernel
from neuronet.reference.trees.planes import Sheet
from neuronet.reference.trees.settings import Settings
from neuronet.simd import load, store
from neuronet.vision.edges import Edges
from neuronet.vision.pairs import features
from neuronet.vision.regions import pair_boxes, pair_wedges


class EdgePairs:
    """The planes are the 8 edges, then each of them seen through each of the 4 regions."""

    def __init__(self, settings: Settings) -> None:
        self.edges = Edges(settings.edge_tests, settings.edge_contrast)
        if settings.regions == "wedges":
            regions = pair_wedges(settings.region_reach, np.radians(settings.wedge_angle))
        else:
            regions = pair_boxes(settings.region_reach, settings.region_side)
        self._offsets, self._starts = np.concatenate(regions), np.cumsum([0, *map(len, regions)])
        self.reach = int(abs(self._offsets).max())
        self.parts = np.array([(f.edge, f.edge if f.partner is None else 8 + f.partner) for f in features(True)])

    def planes(self, stack: np.ndarray, sheet: Sheet) -> np.ndarray:
        # The images are taken as one tall one, since no edge outside their own borders can see the next image.
        codes = self.edges.codes(stack.reshape(-1, sheet.columns)).reshape(stack.shape)
        codes[:, : Edges.border] = codes[:, -Edges.border :] = 0
        planes = sheet.planes(codes, 8 + 32)
        _see_regions(planes.ravel(), sheet.size, sheet.first, sheet.last, sheet.shifts(self._offsets), self._starts)
        return planes


@kernel
def _see_regions(planes: np.ndarray, size: int, first: int, last: int, shifts: np.ndarray, starts: np.ndarray) -> None:
    for edge in range(8):
        for region in range(4):
            source, target = edge * size, (8 + 4 * edge + region) * size
            for k in range(starts[region], starts[region + 1]):
                shifted = source + shifts[k]
                for at in range(first, last, 8):
                    store(planes, target + at, load(planes, target + at) | load(planes, shifted + at))

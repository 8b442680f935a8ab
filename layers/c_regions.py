"""C: complex cells (section 11.1). C_{e,k}(x) is on if E_e is on anywhere in x + R_k."""

import numpy as np

from neuronet.engine import Maps, Network, Regions
from neuronet.layers.presets import Settings
from neuronet.vision.regions import pair_boxes, pair_wedges, tiles, wedges


def regions(settings: Settings) -> list[np.ndarray]:
    """R_1 to R_4."""
    if settings.regions == "wedges":
        return pair_wedges(settings.region_reach, np.radians(settings.wedge_angle))
    return pair_boxes(settings.region_reach, settings.region_side)


def around(settings: Settings) -> list[np.ndarray]:
    """The 16 regions of richer arrangements, which lie on all sides (section 11.8)."""
    return wedges(settings.region_reach) if settings.regions == "wedges" else tiles(settings.region_side)


def add(network: Network, settings: Settings) -> None:
    network.add("C", Maps((8, 4), threshold=settings.c_threshold))
    network.connect("E", "C", Regions([e for e, _ in np.ndindex(8, 4)], regions(settings) * 8))

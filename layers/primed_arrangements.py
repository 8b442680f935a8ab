"""Richer features for detection (section 11.8): M primes the C layers, and F computes the arrangements of the model.

Each location z has C and F layers of its own, named Cz and Fz. The unit (z, k, e) of M primes the map of Cz that looks
for an edge of type e in the region R_k. R_0 is x itself, so (z, 0, e) names the central edge. Fz is on where all the
primed maps of z are, and Q spreads it over B_z. The fixed pairs of C and F still serve W.
"""

from collections.abc import Sequence

import numpy as np

from neuronet.engine import Broadcast, Groups, Maps, Network, Regions
from neuronet.engine.wiring import HERE
from neuronet.vision.sparse import Arrangement


def parts_shape(regions: Sequence[np.ndarray]) -> tuple[int, int]:
    """The units that M has for each location."""
    return len(regions) + 1, 8


def pattern(feature: Arrangement, regions: Sequence[np.ndarray]) -> np.ndarray:
    """The units of one location of M that stand for an arrangement."""
    on = np.zeros(parts_shape(regions), bool)
    on[0, feature.edge] = True
    for edge, region in feature.parts:
        on[region + 1, edge] = True
    return on


def arrangement(on: np.ndarray) -> Arrangement:
    """The inverse of `pattern`."""
    (_, edge), *parts = np.argwhere(on).tolist()
    return Arrangement(edge, tuple((second, k - 1) for k, second in parts))


def add(
    network: Network,
    regions: Sequence[np.ndarray],
    region_edges: int,
    complexity: int | np.ndarray,
    spreads: Sequence[np.ndarray],
) -> None:
    """Cz, Fz and Q, for an M of shape (*locations, *`parts_shape`). `spreads` holds B_z for each location."""
    shape, every = network["M"].shape, [HERE, *regions]
    # No region can reach the threshold alone; priming brings a unit to where its edges are enough.
    theta = max(map(len, every))
    edges_needed = np.array([1] + [region_edges] * len(regions))[:, None]
    network.add("Cz", Maps(shape, threshold=theta + edges_needed - 1))
    sources, looked_in = list(range(8)) * len(every), [region for region in every for _ in range(8)]
    network.connect("E", "Cz", Regions(sources * len(spreads), looked_in * len(spreads)))
    network.connect("M", "Cz", Broadcast(), efficacy=theta)

    network.add("Fz", Maps(shape[:-2], threshold=complexity))  # all n_r + 1 edges
    network.connect("Cz", "Fz", Groups())

    network.add("Q", Maps(shape[:-2]))
    network.connect("Fz", "Q", Regions(range(len(spreads)), spreads))

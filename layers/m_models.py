"""M: the object models (section 11.3). A unit (z, alpha) for each location of the grid and each feature."""

from fractions import Fraction

import numpy as np

from neuronet.engine import Hebbian, Module, Network, Ramp, Random, RandomSubset, Strongest, Window
from neuronet.layers.presets import Settings
from neuronet.vision.regions import box


def add(network: Network, settings: Settings, points: np.ndarray, units_per_class: int) -> None:
    features = network["F"].size
    # The book's inhibitory pool, which leaves n units on; or the n strongest, each at a location of its own.
    n = settings.features
    select = RandomSubset(n) if settings.selection == "random" else Strongest(n, one_in=features)
    whole_subset = Fraction(str(settings.am_share)) * units_per_class
    threshold = Fraction(str(settings.m_threshold)) * whole_subset
    network.add("M", Module((*points.shape[:2], features), threshold, select))

    # F drives M only during learning: in a search, whatever lies at the centre must not prime Q.
    network.connect("F", "M", Window(points, box(settings.model_spread)), teacher=True)
    rule = Hebbian(
        transfer=Ramp(settings.am_low, settings.am_high),
        top=settings.am_top,
        potentiation=settings.am_potentiation,
        depression=settings.am_depression,
    )
    network.connect("A", "M", Random(settings.am_share), rule=rule)


def add_taught(network: Network, shape: tuple[int, ...], units_per_class: int) -> None:
    """An M that the teacher clamps (section 11.8). A synapse is enabled for good once both its units are on."""
    network.add("M", Module(shape, threshold=units_per_class - 1))  # it takes the whole class subset
    network.connect("A", "M", Random(), rule=Hebbian(transfer=Ramp(0, 0), top=1, depression=0))

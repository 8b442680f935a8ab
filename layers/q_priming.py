"""Q: the primed layers (section 11.5). Q_{z,alpha}(x) is on if (z, alpha) is on in M and F_alpha is on in x + B_z."""

import numpy as np

from neuronet.engine import Broadcast, Maps, Network, Window
from neuronet.layers.presets import Settings
from neuronet.vision import regions


def spreads(settings: Settings, points: np.ndarray) -> list[np.ndarray]:
    """B_z for each location z (equation 8.1)."""
    # A feature was learned anywhere in the region that drives its unit of M, so it is sought there too.
    pose = settings.pose_scale, settings.pose_rotation
    return regions.spreads(points.reshape(-1, 2), *pose, settings.model_spread, settings.pose_boxes)


def add(network: Network, settings: Settings, points: np.ndarray) -> None:
    window = Window(points, [b - z for b, z in zip(spreads(settings, points), points.reshape(-1, 2), strict=True)])
    # No region can reach the threshold alone. Priming brings a unit just to it, so that one feature is enough.
    theta = max(map(len, window.regions))
    network.add("Q", Maps(network["M"].shape, threshold=theta))
    network.connect("F", "Q", window)
    network.connect("M", "Q", Broadcast(), efficacy=theta)

"""U: the gated copies (section 11.6). U_y(z, alpha) is on if F_alpha is on in N_s(y + z), unless S selects elsewhere.

Its field is count + K S(y) - K any(S), with K above any count. So U_y alone survives when S selects y, and all of U
does when S is silent.
"""

import numpy as np

from neuronet.engine import Broadcast, Converge, Maps, Module, Network, Window
from neuronet.layers.presets import Settings
from neuronet.vision.regions import box


def add(network: Network, settings: Settings, points: np.ndarray) -> None:
    neighbourhood = box(settings.spread)
    strong = len(neighbourhood) + 1  # K

    network.add("pool", Module())  # the inhibitory pool: any(S)
    network.connect("S", "pool", Converge())

    network.add("U", Maps((*points.shape[:2], network["F"].size)))
    network.connect("F", "U", Window(points, neighbourhood))
    network.connect("S", "U", Broadcast(), efficacy=strong)
    network.connect("pool", "U", Broadcast(), efficacy=-strong)

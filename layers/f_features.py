"""F: two-edge arrangements (section 11.1). F_alpha(x) is on if E_e(x) and C_{e',k}(x) both are."""

import numpy as np

from neuronet.engine import Maps, Network, Regions
from neuronet.layers.presets import Settings
from neuronet.vision.pairs import features


def add(network: Network, settings: Settings) -> None:
    alphas = features(settings.plain_edges)
    # A pair needs both of its inputs. A plain edge has only one.
    network.add("F", Maps(len(alphas), threshold=np.array([int(alpha.is_pair) for alpha in alphas])))
    network.connect("E", "F", Regions([alpha.edge for alpha in alphas]))
    network.connect("C", "F", Regions([alpha.partner for alpha in alphas]))

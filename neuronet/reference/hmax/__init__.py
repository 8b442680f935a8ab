"""HMAX, the memo's "standard model". Its scikit-learn estimators are in `estimators`, which nothing here imports."""

from neuronet.reference.hmax.model import HmaxModel
from neuronet.reference.hmax.prototypes import Matches, Prototypes
from neuronet.reference.hmax.s1_c1 import ANGLES, SIZES, STRIDES, gabors
from neuronet.reference.hmax.settings import Settings, preset
from neuronet.reference.hmax.training import train_hmax

__all__ = [
    "ANGLES",
    "SIZES",
    "STRIDES",
    "HmaxModel",
    "Matches",
    "Prototypes",
    "Settings",
    "gabors",
    "preset",
    "train_hmax",
]

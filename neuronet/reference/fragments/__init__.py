"""The fragment hierarchy of Epshtein and Ullman. Its estimator is in `estimators`, which nothing here imports."""

from neuronet.reference.fragments.detector_training import train_fragment_detector
from neuronet.reference.fragments.hierarchy import Fragment
from neuronet.reference.fragments.model import FragmentModel, Part
from neuronet.reference.fragments.settings import Settings, preset
from neuronet.reference.fragments.training import train_fragments

__all__ = ["Fragment", "FragmentModel", "Part", "Settings", "preset", "train_fragment_detector", "train_fragments"]

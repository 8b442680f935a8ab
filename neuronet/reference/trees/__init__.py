"""The randomized trees of chapter 9. Their scikit-learn estimators are in `estimators`, which nothing here imports."""

from neuronet.reference.trees.analysis import Diagnosis, diagnose
from neuronet.reference.trees.bits import pack
from neuronet.reference.trees.forest import Forest
from neuronet.reference.trees.growing import grow_forest
from neuronet.reference.trees.model import TreeModel
from neuronet.reference.trees.settings import Growth, Settings, preset
from neuronet.reference.trees.training import TrainingSet, train_trees

__all__ = [
    "Diagnosis",
    "Forest",
    "Growth",
    "Settings",
    "TrainingSet",
    "TreeModel",
    "diagnose",
    "grow_forest",
    "pack",
    "preset",
    "train_trees",
]
